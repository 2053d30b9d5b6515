"""`howsure sample`: choose the rows to label, and write the labeller's sheet."""

import shlex
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from howsure._cli.help import flags_under
from howsure._cli.screen import screen_width, warn
from howsure._core.results import ROUTINE_CODES
from howsure._core.wording import printable

if TYPE_CHECKING:
    from howsure.labels._sampling.record import Record

_OWN = ("files", "budget", "show", "ask", "sheet", "record", "dry_run")

_main = flags_under("Most used")
_slices = flags_under("Covering every slice")
_guided = flags_under("Letting a model guide the choice")
_rounds = flags_under("Files and further rounds")


def sample(
    files: Annotated[
        list[str],
        typer.Argument(metavar="POOL", help="The unlabelled rows, or a harness's logs."),
    ],
    budget: Annotated[
        int,
        _main(
            "--budget",
            "N",
            "How many rows you can have labelled in this round: a number of rows, not money.",
        ),
    ],
    id: Annotated[
        str | None,
        _main("--id", "COL", "Identifies each row, so that the labels can be joined back."),
    ] = None,
    show: Annotated[
        list[str] | None,
        _main(
            "--show",
            "COL",
            "A column that the labeller needs to see.",
            "those of the round before, or only the id",
        ),
    ] = None,
    ask: Annotated[
        list[str] | None,
        _main(
            "--ask",
            "COL",
            "An empty column for the labeller to fill in.",
            "those of the round before, or label",
        ),
    ] = None,
    group: Annotated[
        str | None,
        _main("--group", "COL", "Draw related rows together, such as all of one patient's."),
    ] = None,
    dry_run: Annotated[
        bool, _main("--dry-run", None, "Show how the rows would be drawn, and write nothing.")
    ] = False,
    stratify: Annotated[
        list[str] | None,
        _slices("--stratify", "COL", "Draw separately from each value of this column."),
    ] = None,
    minimum: Annotated[
        int | None,
        _slices("--minimum", "N", "Draw at least this many rows from each of those slices."),
    ] = None,
    allocation: Annotated[
        str | None,
        _slices(
            "--allocation",
            "proportional|optimal",
            "Share the labels out by the slices' sizes, or give more where errors are likely.",
            "optimal when drawing by uncertainty, else proportional",
        ),
    ] = None,
    oversample: Annotated[
        str | None, _slices("--oversample", "COL[=VALUE]", "Draw extra from these rare rows.")
    ] = None,
    share: Annotated[
        float | None,
        _slices(
            "--share", "S", "The share of the labels for --oversample or --by disagreement.", "0.5"
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        _guided(
            "--model",
            "SPEC",
            "A model's predictions, as in howsure report. For --by disagreement, give two or more.",
        ),
    ] = None,
    by: Annotated[
        str | None,
        _guided(
            "--by",
            "uncertainty|disagreement",
            "Draw more where the model is unsure, or where the models disagree.",
        ),
    ] = None,
    uncertainty: Annotated[
        str | None, _guided("--uncertainty", "COL", "Draw more where this column is high.")
    ] = None,
    threshold: Annotated[
        float | None,
        _guided(
            "--threshold", "T", "The model predicts positive from a probability of T up.", "0.5"
        ),
    ] = None,
    expected: Annotated[
        float | None,
        _guided(
            "--expected",
            "A",
            "The accuracy that you expect, to forecast the interval's width.",
            "what the model's confidence implies, or 0.9",
        ),
    ] = None,
    sheet: Annotated[
        str | None,
        _rounds(
            "--sheet",
            "FILE",
            "The sheet to write for the labeller: .xlsx or .csv.",
            "sheet-1.xlsx, numbered by round",
        ),
    ] = None,
    record: Annotated[
        str | None,
        _rounds(
            "--record",
            "FILE",
            "The record of the draw, for howsure report --sample.",
            "sample-1.json, numbered by round",
        ),
    ] = None,
    extend: Annotated[
        str | None, _rounds("--extend", "FILE", "Draw a further round, after those in this record.")
    ] = None,
    seed: Annotated[int, _rounds("--seed", "N", "The seed of the random draw.")] = 0,
) -> None:
    """Choose which rows to label, and write a sheet to fill in.

    \b
    howsure sample pool.csv --id id --budget 400 --show text
    howsure sample pool.csv --id id --budget 400 --model p --by uncertainty
    """
    given = {k: v for k, v in locals().items() if k not in _OWN}
    from howsure import labels
    from howsure._core.outputs import all_or_none

    drawn = labels.sample(files, budget, **given)
    turn = len(drawn._record.rounds)
    sheet, record = sheet or f"sheet-{turn}.xlsx", record or f"sample-{turn}.json"
    warnings = [each.message for each in drawn.warnings if each.code not in ROUTINE_CODES]
    if not dry_run:
        drawn._new_file(record, (".json",))
        with all_or_none():
            drawn.write_sheet(sheet, show=show or (), ask=ask or ())
            drawn.save(record)
        warnings += _of_sheet(drawn._record.shown, oversample)
    warn(warnings)
    for line in str(drawn).split("\n"):
        typer.echo(line if "  " in line else textwrap.fill(line, screen_width()))
    if not dry_run:
        typer.echo(f"\nWrote {printable(sheet)} for the labeller, and {printable(record)} for you.")
        typer.echo("When the sheet is filled in:")
        arguments = _for_report(drawn._record, files, sheet, record, (model or ["SPEC"])[0])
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
