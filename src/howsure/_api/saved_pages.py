"""A stress run or a study where a report would stand: on a page, and in the terminal."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from howsure import stress
from howsure._api.report import Report, load
from howsure._core.document.blocks import Document
from howsure._core.files import path_from
from howsure._core.results import Note
from howsure._core.saved import OtherKind
from howsure._report.caveats import ALERT_CODES
from howsure._writers.charts import write_charts
from howsure._writers.files import ENDINGS_WITHOUT_CARD, checked_target, write_document
from howsure._writers.terminal import to_terminal
from howsure.human._results import Study
from howsure.human._saved import KIND, save
from howsure.human._sections.page import caveats, compose_study
from howsure.human._studies import study_at
from howsure.stress._analysis import compose_stress, stress_run


@dataclass(frozen=True)
class Page:
    _compose: Callable[[], Document]
    _save_json: Callable[[Path], None]
    _warnings: tuple[Note, ...]
    _inputs: tuple[Path, ...]

    def save(self, path: str | os.PathLike[str], *, paper: str = "a4") -> None:
        target = checked_target(path, self._inputs, ENDINGS_WITHOUT_CARD)
        if target.suffix.lower() == ".json":
            self._save_json(target)
        else:
            write_document(self._compose(), target, paper)

    def save_charts(self, path: str | os.PathLike[str]) -> list[Path]:
        return write_charts(self._compose(), path)

    def _summary(self, width: int, colour: bool, said: Collection[str] = ()) -> str:
        return to_terminal(self._compose(), width=width, colour=colour, said=said)


def stress_page(run: stress.Stress, inputs: Iterable[Path] = ()) -> Page:
    warnings = tuple(each for each in run.warnings if each.code not in ALERT_CODES)
    return Page(partial(compose_stress, run), run.save, warnings, tuple(inputs))


def study_page(study: Study, inputs: Iterable[Path] = ()) -> Page:
    return Page(partial(compose_study, study), partial(save, study), caveats(study), tuple(inputs))


def opened(path: str) -> Report | Page:
    """Whichever of the three a saved file holds."""
    try:
        return load(path)
    except OtherKind as other:
        if other.kind == "stress run":
            return stress_page(stress_run(path_from(path)))
        if other.kind == KIND:
            return study_page(study_at(path_from(path)))
        raise
