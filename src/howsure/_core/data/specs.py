"""From a SPEC, such as `new=p_*` or `pred@conf`, to a system's columns."""

from howsure._core.data.roles import SystemColumns
from howsure._core.data.tables import Table
from howsure._core.errors import InputError
from howsure._core.wording import quoted


def possible_columns(spec: str) -> list[str]:
    """Every name that the spec may mean, before the table's header is known."""
    source = spec.partition("=")[2] or spec
    return list(dict.fromkeys(filter(None, [spec, source, *source.rpartition("@")[::2]])))


def system_named(spec: str, table: Table, taken: set[str]) -> SystemColumns:
    name, equals, source = spec.partition("=")
    if table.has(spec) or not (equals and name.strip() and source):
        name, source = spec, spec
    name = name.strip()
    if not table.has(source):
        if source.count("*") == 1:
            matched = table.expand(source)
            # A star leaves alone the columns that have a role of their own.
            columns = {k: c for k, c in matched.items() if c.name.casefold() not in taken}
            if len(columns) < 2:
                only = next(iter((columns or matched).values()))
                raise InputError(
                    f"{quoted(source)} matches only {only.describe()}, and a star stands for a "
                    "column per class. For one score per row, name the column itself."
                )
            return SystemColumns(name, list(columns.values()), list(columns))
        label, at, confidence = source.rpartition("@")
        if at and table.has(label):
            return SystemColumns(name, [table.column(label)], confidence=table.column(confidence))
    return SystemColumns(name, [table.column(source)])
