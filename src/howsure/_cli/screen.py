"""Sentences and warnings on the terminal."""

import shutil
import textwrap
from collections.abc import Iterable

import typer

from howsure._core.wording import counted, printable


def screen_width() -> int:
    return max(min(shutil.get_terminal_size((100, 24)).columns, 120), 40)


def say(text: str, *, err: bool = False, indent: str = "") -> None:
    """Paths and hashes stay whole, so that they can be copied."""
    lines = textwrap.fill(
        printable(text),
        screen_width(),
        initial_indent=indent,
        subsequent_indent=indent + "  " * bool(indent),
        break_long_words=False,
        break_on_hyphens=False,
    )
    typer.echo(lines, err=err)


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        typer.echo(f"Warning: {printable(message)}", err=True)


def warn_of_apostrophes(cells: int) -> None:
    if cells:
        message = (
            f"An apostrophe now starts {counted(cells, 'cell')} that a spreadsheet would have run "
            "as a formula. For the exact text, write .parquet."
        )
        warn([message])
