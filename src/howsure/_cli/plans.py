"""What the commands on a plan share."""

import textwrap
from typing import Annotated

import typer

from howsure._cli.screen import screen_width
from howsure._core.wording import printable

DEFAULT_PLAN = "plan.toml"

PlanPath = Annotated[
    str, typer.Argument(metavar="PLAN", help="The plan, as howsure init wrote it.")
]


def paragraph(text: str, *, err: bool = False, indent: str = "") -> None:
    lines = textwrap.wrap(
        printable(text),
        screen_width(),
        initial_indent=indent,
        subsequent_indent=indent + "  " * bool(indent),
        break_long_words=False,
        break_on_hyphens=False,
    )
    typer.echo("\n".join(lines), err=err)
