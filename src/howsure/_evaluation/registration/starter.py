"""A first plan for a data file, with comments on what else a plan can say."""

import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from howsure._core.data.logs import is_log
from howsure._core.data.slices import MOST_LEVELS
from howsure._core.data.specs import possible_columns
from howsure._core.data.tables import Table, read_table
from howsure._core.data.tables.names import folded
from howsure._core.errors import InputError
from howsure._core.paths import path_from
from howsure._core.wording import in_toml, listed, quoted, shortened

_NAMES = {
    "id": r"(\w+_)?id|uid|uuid",
    "label": r"(true_|gold_)?(label|class)|y|y_true|truth|ground_truth|target|gold|actual|outcome",
    "model": r"y_(pred|prob|score)\w*|pred(icted|iction)?(_\w+)?|p|p_\w+|prob(a|ability)?|score",
}
_MOST_SHOWN = 30


def starter_plan(data: str, shown: str, given: dict[str, str | None]) -> tuple[str, list[str]]:
    """Its text, and what was guessed or is still to be filled in. `shown` is the plan's path to it.

    Columns are told by their names and their number of values. No result is computed.
    """
    if is_log(path_from(data)):
        lines = {
            "files": f"predictions = [{in_toml(shown)}]  # the model's log, then its baselines'",
            "id": "",
            "label": "",
            "slices": '# slices = ["subject"]  # fields of the items',
            "model": "",
        }
        return _filled(data, "a harness's log", "mean", lines), []
    names = [name for each in given.values() if each for name in possible_columns(each)]
    table, remarks = read_table([data], names=names, keep_all=True), list[str]()
    lines = {role: _line(table, role, given[role], remarks) for role in _NAMES}
    taken = {folded(name) for name in names} | {
        folded(name) for r in _NAMES for name in _guesses(table, r)
    }
    few = [
        name for name in table.names[:200] if folded(name) not in taken and _has_few(table, name)
    ]
    lines["slices"] = f"# slices = {in_toml(few[:5] or ['site'])}  # where it may do worse"
    lines["files"] = (
        f"test = {in_toml(shown)}  # fingerprinted at registration\n"
        '# predictions = "predictions.csv"  # joined on id; need not exist yet\n'
        '# labels = "labels.csv"  # likewise'
    )
    columns = listed(map(quoted, table.names), _MOST_SHOWN)
    return _filled(
        data, f"{table.rows:,} rows, with the columns {columns}", "accuracy", lines
    ), remarks


def _filled(data: str, about: str, metric: str, lines: dict[str, str]) -> str:
    template = files(__package__).joinpath("starter.toml").read_text("utf-8")
    title = in_toml(f"Evaluation on {shortened(Path(data).name)}")
    text = Template(template).substitute(lines, title=title, about=about, metric=in_toml(metric))
    return re.sub(r"\n\n+(?![\n\[]|# ?\[)", "\n", text)


def _guesses(table: Table, role: str) -> list[str]:
    found = [name for name in table.names if re.fullmatch(_NAMES[role], folded(name))]
    return [name for name in found if role != "id" or _values(table, name) == table.rows]


def _line(table: Table, role: str, given: str | None, remarks: list[str]) -> str:
    if given is not None:
        if role == "id":
            table.column(given)
        elif not any(map(table.any_named, possible_columns(given))):
            remarks.append(f"There is no column {quoted(given)} yet. It may arrive later.")
        return f"{role} = {in_toml(given)}"
    found: Sequence[str] = _guesses(table, role)
    if len(found) == 1:
        remarks.append(f"Took {quoted(found[0])} as the {role}, from its name. Check that.")
        return f"{role} = {in_toml(found[0])}  # guessed from its name"
    if role != "id":
        remarks.append(
            f"Fill in {role}: the column of the {'truth' if role == 'label' else 'predictions'}."
        )
    perhaps = f"  # perhaps {listed(map(quoted, found), last='or')}" if found else ""
    return f'# {role} = "COLUMN"{perhaps}'


def _values(table: Table, name: str) -> int:
    try:
        return len(table.column(name).texts().levels)
    except InputError:  # It holds lists, or its name stands twice.
        return 0


def _has_few(table: Table, name: str) -> bool:
    return 1 < _values(table, name) <= min(2 * MOST_LEVELS, table.rows // 10)
