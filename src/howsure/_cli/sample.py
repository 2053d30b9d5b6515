"""`howsure sample`: choose the rows to label, and write the labeller's sheet."""

import shlex
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from howsure._cli.delivery import flag
from howsure._cli.screen import screen_width, warn
from howsure._core.results import ROUTINE_CODES
from howsure._core.wording import printable

if TYPE_CHECKING:
    from howsure.labels._record import Record

_OWN = ("files", "budget", "show", "ask", "sheet", "record", "dry_run")


def sample(
    files: Annotated[
        list[str],
        typer.Argument(metavar="POOL", help="The unlabelled rows, joined on --id; or logs."),
    ],
    budget: Annotated[int, flag("--budget", "N", "How many rows can be labelled.")],
    id: Annotated[str | None, flag("--id", "COL", "What names each row.")] = None,
    group: Annotated[str | None, flag("--group", "COL", "Draw these groups whole.")] = None,
    stratify: Annotated[
        list[str] | None, flag("--stratify", "COL", "Draw from each of its slices. Repeatable.")
    ] = None,
    minimum: Annotated[int | None, flag("--minimum", "N", "The fewest rows of each slice.")] = None,
    allocation: Annotated[
        str | None,
        flag("--allocation", "proportional|optimal", "Optimal draws more where errors are likely."),
    ] = None,
    oversample: Annotated[
        str | None, flag("--oversample", "COL[=VALUE]", "Rare rows that must be well covered.")
    ] = None,
    share: Annotated[
        float | None,
        flag("--share", "S", "Of the labels, for those or disputed rows.  [default: 0.5]"),
    ] = None,
    model: Annotated[
        list[str] | None,
        flag("--model", "SPEC", "A model's predictions. Repeat it for disagreement."),
    ] = None,
    by: Annotated[
        str | None,
        flag("--by", "uncertainty|disagreement", "Favour the rows where the models show it."),
    ] = None,
    uncertainty: Annotated[
        str | None, flag("--uncertainty", "COL", "Favour the rows where this is high.")
    ] = None,
    threshold: Annotated[
        float | None, flag("--threshold", "T", "Where a probability decides.  [default: 0.5]")
    ] = None,
    expected: Annotated[
        float | None,
        flag("--expected", "A", "The accuracy to plan for.  [default: the model's own, or 0.9]"),
    ] = None,
    extend: Annotated[
        str | None, flag("--extend", "FILE", "The record of the rounds so far.")
    ] = None,
    seed: Annotated[int, flag("--seed", "N", "Of the random draw.")] = 0,
    show: Annotated[
        list[str] | None, flag("--show", "COL", "What the labeller needs to see. Repeatable.")
    ] = None,
    ask: Annotated[
        list[str] | None, flag("--ask", "COL", "A column to fill in. Repeatable.  [default: label]")
    ] = None,
    sheet: Annotated[
        str | None,
        flag("--sheet", "FILE", "For the labeller: .xlsx or .csv.  [default: sheet-1.xlsx]"),
    ] = None,
    record: Annotated[
        str | None,
        flag("--record", "FILE", "The design, for the report.  [default: sample-1.json]"),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the design, and write nothing.")
    ] = False,
) -> None:
    """Choose which rows to label, and write a sheet for the labeller.

    \b
    howsure sample pool.csv --id id --budget 400 --model p --by uncertainty --show text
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
