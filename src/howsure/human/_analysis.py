"""From a study's database, a table of answers or a saved analysis to the analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.saved import on_trial
from howsure._core.wording import printable
from howsure._engine.analysis import Analysis, Context
from howsure._engine.plan import Plan
from howsure.human._collecting import is_study, read_study
from howsure.human._options import Options
from howsure.human._saved import StudiesPart
from howsure.human._sections import sections
from howsure.human._sections.page import compose_study
from howsure.human._study import KIND, Study, analysed, load, without_items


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
