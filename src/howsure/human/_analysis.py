"""From a study's database, a table of answers or a saved analysis to the analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.saved import on_trial
from howsure._core.wording import listed, option, option_name, printable
from howsure._engine.analysis import Analysis, Context
from howsure._engine.plan import Plan
from howsure.human import _rubric, _task
from howsure.human._options import Options
from howsure.human._ranking import rank
from howsure.human._reading.table import SourceTable
from howsure.human._results import Kind, Protocol, Study
from howsure.human._saved import KIND, StudiesPart, load, without_items
from howsure.human._sections.page import compose_study, sections
from howsure.human._study.database import is_study
from howsure.human._study.export import read_study


def analysis_of(files: Sequence[str], title: str | None, given: Mapping[str, Any]) -> Study:
    path = path_from(files[0])
    if not is_study(path):
        return analysed(list(files), title or "Human evaluation", None, given)
    if len(files) > 1:
        raise InputError("A study is analysed on its own. To join its answers, export them first.")
    protocol, columns = read_study(path)
    if not protocol.answered:
        raise InputError(
            f"{printable(files[0])} has no answers yet, so there is nothing to report."
        )
    return analysed(columns, title or protocol.title, protocol, given)


def study_at(path: Path) -> Study:
    if is_study(path):
        return analysis_of([str(path)], None, {})
    study = load(path)
    with on_trial(path, KIND):
        compose_study(study)
    return study


def _check(plan: Plan) -> Plan:
    given = plan.of(Options).study
    if not all(isinstance(each, str | PathLike) for each in given):
        raise InputError("study takes the path of a study, or of its saved analysis.")
    paths = [*map(path_from, given)]
    plan = plan.with_options(Options([*map(study_at, paths)]))
    return replace(plan, included_files=[*plan.included_files, *paths])


def _run(context: Context) -> StudiesPart:
    studies = context.plan.of(Options).study
    return StudiesPart(
        studies=tuple(map(without_items, studies) if context.plan.redact else studies)
    )


ANALYSIS = Analysis(check=_check, run=_run, saved=StudiesPart, part="human", sections=[sections])


_KINDS: dict[Kind, Any] = {"pairwise": rank, "task": _task, "rubric": _rubric}
ROLES = tuple(dict.fromkeys(role for each in _KINDS.values() for role in each.ROLES))
# Any one of these columns tells the kind of a table.
_SIGNS: dict[Kind, tuple[str, ...]] = {
    "pairwise": ("winner", "left", "right"),
    "task": ("answer", "arm", "advice"),
    "rubric": ("rating", "criterion", "system"),
}


def analysed(
    table: object, title: str, protocol: Protocol | None, given: Mapping[str, Any]
) -> Study:
    """`given` has the columns' roles and the settings, with `None` for what was not said."""
    given = {name: value for name, value in given.items() if value is not None}
    source = SourceTable(table, {role: given.get(role) for role in ROLES})
    kind = protocol.kind if protocol else _kind_of(source, given)
    module = _KINDS[kind]
    known = [each.name for each in fields(module.Settings)]
    if idle := [option_name(name) for name in given if name not in (*known, *module.ROLES)]:
        raise InputError(f"This is a {kind} study, so it does not take {listed(idle, last='or')}.")
    settings = module.Settings(**{name: given[name] for name in known if name in given})
    if protocol and kind == "rubric":
        settings = replace(settings, levels=settings.levels or protocol.scales)
    if protocol and kind == "task":
        present = source.keys("arm").names
        settings = replace(
            settings,
            unaided=settings.unaided or (protocol.unaided if protocol.unaided in present else None),
        )
    return Study(
        rubric=_rubric.rubric_of(source, settings) if kind == "rubric" else None,
        ranking=rank.ranking_of(source, settings) if kind == "pairwise" else None,
        task=_task.task_of(source, settings) if kind == "task" else None,
        title=title,
        confidence_level=settings.confidence_level,
        protocol=protocol,
        columns=source.used,
    )


def _kind_of(source: SourceTable, given: Mapping[str, Any]) -> Kind:
    """By the roles that were named; failing those, by the names of the columns."""
    found = [kind for kind, signs in _SIGNS.items() if any(role in given for role in signs)]
    if not found and source.questions:
        return "rubric"
    found = found or [kind for kind, signs in _SIGNS.items() if source.has(signs[0])]
    if len(found) != 1:
        raise InputError(
            f"Say what people gave, by naming its column with exactly one of {option('rating')} "
            f"(a score or category), {option('winner')} (the better of two) and "
            f"{option('answer')} (their answer to a task)."
        )
    return found[0]
