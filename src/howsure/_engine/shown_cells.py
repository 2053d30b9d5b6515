"""The cells of the table that a report may show."""

from contextlib import suppress

from howsure._core.arrays import Ints
from howsure._core.errors import InputError
from howsure._core.tables import Table
from howsure._core.wording import shortened
from howsure._engine.inputs import Inputs

_LONGEST_TEXT = 300


def named_columns(inputs: Inputs) -> set[str]:
    """Those whose cells may be shown: named by the user, and not just read with all the others."""
    names = [name for name in inputs.plan.columns() if name != "*"]
    if (logs := inputs.plan.logs) is not None and logs.has_texts:  # They are what was scored.
        names += ["prompt", "target", *(logs.numbered("reply", e.name) for e in logs.systems)]
    found = set[str]()
    for name in names:
        with suppress(InputError):  # Two columns of one name: neither was used.
            found |= {each.name for each in inputs.dataset.table.any_named(name)}
    return found


def row_names(table: Table, id: str | None, rows: Ints) -> list[str]:
    """Their ids, or else their numbers among the rows of data, from 1."""
    named = zip(cells(table, id, rows), rows, strict=True)
    return [name or str(row + 1) for name, row in named]


def cells(table: Table, column: str | None, rows: Ints) -> list[str | None]:
    if column is None or not table.has(column):
        return [None] * len(rows)
    texts = table.column(column).spelled(rows)
    return [brief(each or "") for each in texts]


def brief(text: str) -> str | None:
    return shortened(" ".join(text.split()), _LONGEST_TEXT) or None
