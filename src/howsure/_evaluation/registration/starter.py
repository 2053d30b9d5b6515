"""A first plan for a data file, with comments on what else a plan can say."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from howsure._core.data.logs import is_log, read_logs
from howsure._core.data.logs.run import Keeping
from howsure._core.data.logs.scores import first_metric, names_of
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


def starter_plan(paths: Mapping[str, str], given: dict[str, str | None]) -> tuple[str, list[str]]:
    """Its text, and what was guessed or is still to be filled in.

    `paths` are as given, each with the plan's own way to it. Columns are told by their
    names and their number of values. No result is computed.
    """
    (first, *others), shown = paths, list(paths.values())
    if is_log(path_from(first)):
        return _for_logs(list(paths), shown), []
    names = [name for each in given.values() if each for name in possible_columns(each)]
    table, remarks = read_table([first], names=names, keep_all=True), list[str]()
    lines = {role: _line(table, role, given[role], remarks) for role in ("id", "label")}
    scored = read_table(others[:1], names=names, keep_all=True) if others else table
    lines["systems"] = (
        f"{_line(scored, 'model', given['model'], remarks)}\n"
        '# baselines = ["p_old"]\n# current = "staff"  # how the job is done today\n'
        "# threshold = 0.5"
    )
    taken = {*map(folded, [*names, *(name for role in _NAMES for name in _guesses(table, role))])}
    few = [e for e in table.names[:200] if folded(e) not in taken and _has_few(table, e)]
    predictions = '# predictions = "predictions.csv"  # joined on id; need not exist yet'
    lines["files"] = (
        f"test = {in_toml(shown[0])}  # fingerprinted at registration\n"
        f"{f'predictions = {in_toml(shown[1:])}  # joined on id' if others else predictions}\n"
        '# labels = "labels.csv"  # if they come in a file of their own'
    )
    lines["label"] += '\n# positive = "spam"  # unless the labels are 0/1, true/false or yes/no'
    lines["slices"] = in_toml(few[:5] or ["site"])
    lines["about"] = (
        f"{table.rows:,} rows, with the columns {listed(map(quoted, table.names), _MOST_SHOWN)}"
    )
    return _filled(first, "accuracy", "p_old", lines), remarks


def _for_logs(paths: Sequence[str], shown: Sequence[str]) -> str:
    runs = read_logs(paths, Keeping.of(()))
    model, *baselines = names = names_of(runs)
    lines = {
        "about": f"the logs of {listed(map(quoted, names), _MOST_SHOWN)}",
        "files": f"predictions = {in_toml(shown)}  # the model's log, then its baselines'",
        "id": "",
        "label": "",
        "slices": in_toml([*runs[0].field_names][:5] or ["subject"]),
        "systems": f"model = {in_toml(model)}",
    }
    metric = first_metric(runs[0], model, [])
    return _filled(paths[0], metric, baselines[0] if baselines else "old", lines)


def _filled(data: str, metric: str, baseline: str, lines: dict[str, str]) -> str:
    template = files(__package__).joinpath("starter.toml").read_text("utf-8")
    spelled = {
        "title": f"Evaluation on {shortened(Path(data).name)}",
        "metric": metric,
        "baseline": baseline,
        "claim": f"better than {baseline}",
        "summary": f"The model reaches {{{metric}}} on {{rows}} rows.",
    }
    text = Template(template).substitute(lines, **{k: in_toml(v) for k, v in spelled.items()})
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
