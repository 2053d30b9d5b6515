"""`howsure sample`: choose the rows to label, and write the labeller's sheet."""

import shlex
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from howsure._cli.help import flag, with_flags
from howsure._cli.screen import screen_width, warn
from howsure._core.results import ROUTINE_CODES
from howsure._core.wording import printable
from howsure._engine.options import (
    COLUMN,
    MAIN,
    MARK,
    NUMBER,
    SAVED,
    SPEC,
    SWITCH,
    WHOLE,
    choice,
    option,
)

if TYPE_CHECKING:
    from howsure.labels._sampling.record import Record

_SLICES = "Covering every slice"
_GUIDED = "Letting a model guide the choice"
_LONG = "A table with a row for each item and system"
_ROUNDS = "Files and further rounds"
_BUDGET = "How many rows you can have labelled in this round: a number of rows, not money."


@dataclass(frozen=True, kw_only=True)
class Flags:
    id: str | None = option(COLUMN, MAIN)
    """Identifies each row, so that the labels can be joined back."""
    show: list[str] | None = option(
        COLUMN.repeated(), MAIN, default_words="those of the round before, or only the id"
    )
    """A column that the labeller needs to see."""
    ask: list[str] | None = option(
        COLUMN.repeated(), MAIN, default_words="those of the round before, or label"
    )
    """An empty column for the labeller to fill in."""
    group: str | None = option(COLUMN, MAIN)
    """Draw related rows together, such as all of one patient's."""
    dry_run: bool = option(SWITCH, MAIN, default=False)
    """Show how the rows would be drawn, and write nothing."""
    stratify: list[str] | None = option(COLUMN.repeated(), _SLICES)
    """Draw separately from each value of this column."""
    minimum: int | None = option(WHOLE, _SLICES)
    """Draw at least this many rows from each of those slices."""
    allocation: str | None = option(
        choice("proportional", "optimal"),
        _SLICES,
        default_words="optimal when drawing by uncertainty, else proportional",
    )
    """Share the labels out by the slices' sizes, or give more where errors are likely."""
    oversample: str | None = option(MARK, _SLICES)
    """Draw extra from these rare rows."""
    share: float | None = option(NUMBER.shown_as("S"), _SLICES, default_words="0.5")
    """The share of the labels for --oversample or --by disagreement."""
    model: list[str] | None = option(SPEC.repeated(), _GUIDED)
    """A model's predictions, as in howsure report. For --by disagreement, give two or more."""
    by: str | None = option(choice("uncertainty", "disagreement"), _GUIDED)
    """Draw more where the model is unsure, or where the models disagree."""
    uncertainty: str | None = option(COLUMN, _GUIDED)
    """Draw more where this column is high."""
    threshold: float | None = option(NUMBER.shown_as("T"), _GUIDED, default_words="0.5")
    """The model predicts positive from a probability of T up."""
    expected: float | None = option(
        NUMBER.shown_as("A"), _GUIDED, default_words="what the model's confidence implies, or 0.9"
    )
    """The accuracy that you expect, to forecast the interval's width."""
    system: str | None = option(COLUMN, _LONG)
    """The column of the systems' names. Items are drawn, each with every system's reply."""
    score: str | None = option(COLUMN, _LONG)
    """The column of the judge's scores, which the labeller does not see."""
    reply: str | None = option(COLUMN, _LONG)
    """The column of the replies to be scored."""
    sheet: str | None = option(SAVED, _ROUNDS, default_words="sheet-1.xlsx, numbered by round")
    """The sheet to write for the labeller: .xlsx or .csv."""
    record: str | None = option(SAVED, _ROUNDS, default_words="sample-1.json, numbered by round")
    """The record of the draw, for howsure report --sample."""
    extend: str | None = option(SAVED, _ROUNDS)
    """Draw a further round, after those in this record."""
    seed: int = option(WHOLE, _ROUNDS, default=0)
    """The seed of the random draw."""


@with_flags(Flags)
def sample(
    files: Annotated[
        list[str], typer.Argument(metavar="POOL", help="The unlabelled rows, or a harness's logs.")
    ],
    budget: Annotated[int, flag("--budget", "N", _BUDGET, group=MAIN)],
    **flags: Any,
) -> None:
    """Choose which rows to label, and write a sheet to fill in.

    \b
    howsure sample pool.csv --id id --budget 400 --show text
    howsure sample pool.csv --id id --budget 400 --model p --by uncertainty
    """
    from howsure import labels
    from howsure._core.outputs import all_or_none

    show, ask, sheet, record, dry_run = map(
        flags.pop, ("show", "ask", "sheet", "record", "dry_run")
    )
    drawn = labels.sample(files, budget, **flags)
    turn = len(drawn._record.rounds)
    sheet, record = sheet or f"sheet-{turn}.xlsx", record or f"sample-{turn}.json"
    warnings = [each.message for each in drawn.warnings if each.code not in ROUTINE_CODES]
    if not dry_run:
        drawn._new_file(record, (".json",))
        with all_or_none():
            drawn.write_sheet(sheet, show=show or (), ask=ask or ())
            drawn.save(record)
        warnings += _of_sheet(drawn._record.shown, flags["oversample"])
    warn(warnings)
    for line in str(drawn).split("\n"):
        typer.echo(line if "  " in line else textwrap.fill(line, screen_width()))
    if not dry_run:
        typer.echo(f"\nWrote {printable(sheet)} for the labeller, and {printable(record)} for you.")
        typer.echo("When the sheet is filled in:")
        if flags["system"] is not None:
            files = [*files, *(e for k in ("id", "system", "score") for e in (f"--{k}", flags[k]))]
        arguments = _for_report(
            drawn._record, files, sheet, record, (flags["model"] or ["SPEC"])[0]
        )
        typer.echo(printable(shlex.join(["howsure", "report", *arguments])))


def _for_report(
    drawn: "Record", files: list[str], sheet: str, record: str, model: str
) -> list[str]:
    is_first = len(drawn.rounds) == 1
    if drawn.systems:  # The pool is logs, whose scores the people's labels correct.
        return [*files, "--human", sheet if is_first else "FOLDER_OF_SHEETS", "--sample", record]
    sheets = [sheet] if is_first else ["EARLIER_SHEETS", sheet]
    return [*files, *sheets, "--sample", record, "--label", drawn.asked[0], "--model", model]


def _of_sheet(shown: tuple[str, ...], oversample: str | None) -> list[str]:
    if not shown:
        return ["The sheet shows only ids. Add what the labeller needs with --show."]
    marked = [e for e in shown if e.casefold() == (oversample or "").partition("=")[0].casefold()]
    return [
        f"The sheet shows {each}. If that is a prediction, it will bias the labeller."
        for each in marked
    ]
