"""From a study's database, a table of answers or a saved analysis to the analysis."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.paths import path_from
from howsure._core.saved import on_trial
from howsure._core.wording import printable
from howsure._report.own_pages import compose_study
from howsure._study import is_study, read_study
from howsure.human._study import KIND, Study, analysed, load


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
