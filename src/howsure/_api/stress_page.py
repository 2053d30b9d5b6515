"""A stress run where a report would stand: on a page, and in the terminal."""

import os
from collections.abc import Iterable
from pathlib import Path

from howsure import stress
from howsure._api.pages import page_of
from howsure._api.report import Report, load
from howsure._core.outputs import REPORT_ENDINGS, checked_output, write_whole
from howsure._core.results import Note
from howsure._core.saved import OtherKind
from howsure._report.compose_stress import compose_stress
from howsure._report.terminal import to_terminal
from howsure.stress import Stress


class StressPage:
    def __init__(self, run: Stress, inputs: Iterable[Path] = ()) -> None:
        self._run, self._inputs = run, tuple(inputs)

    @property
    def _warnings(self) -> tuple[Note, ...]:
        return self._run.warnings

    def save(self, path: str | os.PathLike[str]) -> None:
        target = checked_output(path, self._inputs, REPORT_ENDINGS)
        if target.suffix.lower() == ".json":
            self._run.save(target)
        else:
            page = page_of(compose_stress(self._run), target.suffix.lower())
            write_whole(target, page.encode(errors="replace"))

    def _summary(self, width: int, colour: bool) -> str:
        return to_terminal(compose_stress(self._run), width=width, colour=colour)


def opened(path: str) -> Report | StressPage:
    """Whichever of the two a saved file holds."""
    try:
        return load(path)
    except OtherKind as other:
        if other.kind != "stress run":
            raise
    return StressPage(stress.load(path))
