"""From a study's database, a table of answers or a saved analysis to a `Study`."""

from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.saved import refusing_misfits
from howsure._core.wording import listed, option, option_name, printable
from howsure.human._ranking.rank import rank
from howsure.human._reading.table import ROLES, SourceTable
from howsure.human._results import Kind, Protocol, Study
from howsure.human._rubric import rubric
from howsure.human._saved import KIND, load
from howsure.human._sections.page import compose_study
from howsure.human._study.database import is_study
from howsure.human._study.export import read_study
from howsure.human._task_study import task

# For each kind of study: its function, the field of a `Study` for the result, and its roles.
_KINDS: dict[Kind, tuple[Callable[..., Any], str, tuple[str, ...]]] = {
    "pairwise": (rank, "ranking", ("winner", "left", "right")),
    "task": (task, "task", ("answer", "arm", "advice")),
    "rubric": (rubric, "rubric", ("rating", "criterion", "system")),
}


def analysed(
    table: object, title: str, protocol: Protocol | None, given: Mapping[str, Any]
) -> Study:
    """`given` has the columns' roles and the settings, with `None` for what was not said."""
    said = {name: value for name, value in given.items() if checks.is_given(value)}
    source = SourceTable(table, {role: said.get(role) for role in ROLES})
    kind = protocol.kind if protocol else _kind_of(source, said)
    analyse, field, _ = _KINDS[kind]
    if idle := [option_name(name) for name in said if name not in signature(analyse).parameters]:
        raise InputError(f"This is a {kind} study, so it does not take {listed(idle, last='or')}.")
    if protocol and kind == "rubric":
        said["levels"] = said.get("levels") or protocol.scales
    if protocol and kind == "task" and protocol.unaided in source.keys("arm").names:
        said["unaided"] = said.get("unaided") or protocol.unaided
    found, level = {field: analyse(source, **said)}, said.get("confidence_level", 0.95)
    return Study(
        **found, title=title, confidence_level=level, protocol=protocol, columns=source.used
    )


def _kind_of(source: SourceTable, given: Mapping[str, Any]) -> Kind:
    """By the roles that were named; failing those, by the names of the columns."""
    found = [kind for kind, (*_, roles) in _KINDS.items() if given.keys() & roles]
    if not found and source.questions:
        return "rubric"
    found = found or [kind for kind, (*_, roles) in _KINDS.items() if source.has(roles[0])]
    if len(found) != 1:
        raise InputError(
            f"Say what people gave, by naming its column with exactly one of {option('rating')} "
            f"(a score or category), {option('winner')} (the better of two) and "
            f"{option('answer')} (their answer to a task)."
        )
    return found[0]


def analysis_of(files: Sequence[str], title: str | None, given: Mapping[str, Any]) -> Study:
    path = path_from(files[0])
    if not is_study(path):
        return analysed(list(files), title or "Human evaluation", None, given)
    if len(files) > 1:
        raise InputError("A study is analysed on its own. To join its answers, export them first.")
    protocol, columns = read_study(path, with_texts=bool(given.get("style_control")))
    if not protocol.answered:
        raise InputError(
            f"{printable(files[0])} has no answers yet, so there is nothing to report."
        )
    return analysed(columns, title or protocol.title, protocol, given)


def study_at(path: Path) -> Study:
    if is_study(path):
        return analysis_of([str(path)], None, {})
    study = load(path)
    with refusing_misfits(path, KIND):
        compose_study(study)
    return study
