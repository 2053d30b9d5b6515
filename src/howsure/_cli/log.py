"""`howsure log`: add to a plan's decision log, show it, and verify it."""

from typing import TYPE_CHECKING, Annotated

import typer

from howsure._cli.help import flag
from howsure._cli.plans import DEFAULT_PLAN, PlanPath
from howsure._cli.screen import say
from howsure._core.errors import Unregistered
from howsure._core.wording import counted, printable

if TYPE_CHECKING:
    from howsure._plans.registration.log import Log

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Add to, show or verify a plan's decision log.",
)


@app.command()
def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A note, or what was tried.")],
    plan: PlanPath = DEFAULT_PLAN,
    why: Annotated[
        str | None,
        flag("--why", "TEXT", "Why it did not help. This makes the entry an experiment."),
    ] = None,
    report: Annotated[
        str | None,
        flag(
            "--report",
            "FILE",
            "The experiment's report, saved as .json. This too makes it an experiment.",
        ),
    ] = None,
    metric: Annotated[
        str | None,
        flag("--metric", "NAME", "Which metric of --report to quote.", "its primary one"),
    ] = None,
    baseline: Annotated[
        str | None,
        flag(
            "--baseline",
            "NAME",
            "Which baseline of --report to quote the comparison with, by its name there.",
            "its first",
        ),
    ] = None,
) -> None:
    """Add a note, or an experiment that did not help."""
    from howsure._api.log_notes import add_note
    from howsure._plans.log_lines import entry_lines

    entry = add_note(plan, text, why, report, metric, baseline)
    say(f"Logged the {entry.kind}.")
    for line in entry_lines(entry):
        say(line, indent="  ")


@app.command()
def show(plan: PlanPath = DEFAULT_PLAN) -> None:
    """Show every entry, the oldest first."""
    from howsure._plans.log_lines import entry_lines

    log = _read(plan)
    for number, entry in enumerate(log.entries, 1):
        say(f"{number}. {entry.time}, {entry.kind}, hash {entry.hash[:12]}")
        for line in entry_lines(entry):
            say(line, indent="   ")
    _refuse_faults(log)


@app.command()
def verify(plan: PlanPath = DEFAULT_PLAN) -> None:
    """Check that no entry was changed or removed.

    This follows the chain of hashes, and looks in git for entries that the log lacks.
    """
    from howsure._plans.log_lines import verified

    log = _read(plan)
    _refuse_faults(log)
    say(f"{log.path} verifies: {counted(len(log.entries), 'entry', 'entries')}.")
    for line in verified(log):
        say(line)


def _read(plan: str) -> "Log":
    """It needs no plan, so that a log can be read when that is damaged or gone."""
    from howsure._core.files import path_from
    from howsure._plans.registration.log import log_of, read_log

    path = path_from(plan)
    log = read_log(path if path.suffix == ".jsonl" or not path.name else log_of(path))
    if not log.entries and not log.faults:
        raise Unregistered(
            f"There is no log in {printable(str(log.path))}. howsure register starts it."
        )
    return log


def _refuse_faults(log: "Log") -> None:
    if log.faults:
        faults = "".join(f"\n  {each}" for each in log.faults)
        raise Unregistered(f"{printable(str(log.path))} does not verify:{faults}")
