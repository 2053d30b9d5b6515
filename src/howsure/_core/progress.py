"""Progress on standard error, for work that keeps someone waiting."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Told what is being done, and how many of its steps are finished out of how many.
Progress = Callable[[str, int, int], None]

QUIET_SECONDS = 2.0
# A log gets a line now and then, where a terminal gets a bar.
SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if sys.stderr is not None and sys.stderr.isatty():
        with _bar() as progress:
            yield progress
        return
    next_line = time.monotonic() + QUIET_SECONDS

    def log(stage: str, done: int, steps: int) -> None:
        nonlocal next_line
        if time.monotonic() >= next_line and steps > 1:
            print(f"{stage}: {done:,} of {steps:,} steps done", file=sys.stderr, flush=True)
            next_line = time.monotonic() + SECONDS_BETWEEN_LINES

    yield log


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, steps: bar.update(
            task, description=stage, completed=done, total=steps + 1
        )
