"""The commands, put together."""

from typing import Annotated

import typer

import howsure
from howsure._cli import log, study
from howsure._cli.calibrate import calibrate
from howsure._cli.demo import demo
from howsure._cli.endings import Commands
from howsure._cli.help import RefusingRepeats
from howsure._cli.plans import init, register, run
from howsure._cli.report import REPORT_DETAILS, render, report
from howsure._cli.sample import sample
from howsure._cli.size import size
from howsure._cli.stress import stress

_CONVENTIONS = """\
The summary goes to standard output. Errors, progress and warnings about the input go to standard
error. NO_COLOR turns colour off. A flag can be given only once, unless it is marked repeatable.

A file is written whole or not at all. It replaces only a file that howsure wrote and that nobody
has added to.

The exit code is 0 when done, whatever the verdict; 1 for a bug in howsure; 2 for bad input or a
file that cannot be written; and 130 if interrupted. howsure run also uses 3, 4 and 5.
"""

app = typer.Typer(
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    epilog=_CONVENTIONS,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command(epilog=REPORT_DETAILS)(report)
for _command in (demo, init, register, run, size, calibrate, stress, sample, render):
    app.command()(_command)
app.add_typer(log.app, name="log")
app.add_typer(study.app, name="study")
for _each in (each for group in (app, log.app, study.app) for each in group.registered_commands):
    _each.cls = RefusingRepeats


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"howsure {howsure.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """A model's predictions go in; an evaluation that a reviewer can trust comes out.

    \b
    howsure demo --open        # See an example.
    howsure report test.csv    # Evaluate your own predictions.
    howsure report --help      # See a command's flags; -h works too.
    """
