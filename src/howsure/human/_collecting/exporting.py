"""The answers as a file."""

from pathlib import Path

from howsure._core.errors import InputError
from howsure._core.tables import read_table, written
from howsure._core.tables.names import NameIndex, folded
from howsure._core.wording import listed, quoted, suggestion
from howsure.human._collecting.description import Description, Task
from howsure.human._collecting.results import Columns

_OF_AN_ARM = ("rater", "answer", "label", "advice", "seconds")


def one_arm(study: Description, columns: Columns, arm: str) -> Columns:
    """The items go by their own table's id column, so that the two can be joined."""
    if not isinstance(study, Task):
        raise InputError(f"A {study.kind} study has no arms. Leave --arm out.")
    arms = list(study.arms)
    if not (found := NameIndex(arms).matching(arm)):
        hint = suggestion(arm, arms) or f" There are {listed(map(quoted, arms))}."
        raise InputError(f"The study has no arm {quoted(arm)}.{hint}")
    rows = [row for row, name in enumerate(columns["arm"]) if name == arms[found[0]]]
    id = "item" if folded(study.items.id) in _OF_AN_ARM else study.items.id
    sources = {id: "item"} | {name: name for name in _OF_AN_ARM}
    return {name: [columns[source][row] for row in rows] for name, source in sources.items()}


def as_file(columns: Columns, target: Path) -> tuple[bytes, int]:
    """Also the number of cells that got an apostrophe, so that no spreadsheet runs them."""
    if not columns["rater"]:
        raise InputError("There are no answers to export yet.")
    return written(read_table([columns], names=list(columns)), {}, target.suffix.lower())
