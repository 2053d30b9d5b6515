"""`howsure calibrate`: fit a calibrator and save it, or apply a saved one to new files."""

from typing import Annotated

import typer

from howsure._cli.delivery import flag
from howsure._cli.screen import screen_width, warn, warn_of_apostrophes
from howsure._core.errors import InputError
from howsure._core.wording import printable

DEFAULT_CALIBRATOR = "calibrator.json"
DEFAULT_TABLE = "calibrated.csv"


def calibrate(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="Validation rows or, with --apply, any new rows."),
    ],
    apply: Annotated[
        str | None, flag("--apply", "JSON", "Apply this saved calibrator, and fit none.")
    ] = None,
    label: Annotated[str | None, flag("--label", "COL", "The truth.")] = None,
    model: Annotated[
        str | None,
        flag("--model", "SPEC", "The scores: a column, or 'p_*' for a column per class."),
    ] = None,
    method: Annotated[
        str | None,
        flag("--method", "NAME", "temperature, platt or isotonic.  [default: temperature]"),
    ] = None,
    logits: Annotated[
        bool, typer.Option("--logits", help="The scores are logits, or any real numbers.")
    ] = False,
    positive: Annotated[str | None, flag("--positive", "LABEL", "The positive class.")] = None,
    classes: Annotated[
        list[str] | None,
        flag(
            "--class", "[SAID=]CLASS", "The class of each of the scores, in order, as in cat,dog."
        ),
    ] = None,
    id: Annotated[str | None, flag("--id", "COL", "Names each row; files join on it.")] = None,
    group: Annotated[str | None, flag("--group", "COL", "Marks related rows.")] = None,
    weight: Annotated[str | None, flag("--weight", "COL", "Sampling weights.")] = None,
    missing: Annotated[
        str | None, flag("--missing", "refuse|drop", "What to do with rows that lack a value.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help=f"[default: {DEFAULT_CALIBRATOR}; with --apply, {DEFAULT_TABLE}]",
        ),
    ] = None,
) -> None:
    """Fit a calibrator and save it, or apply one to new rows.

    \b
    howsure calibrate validation.csv --label late --model p -o calibrator.json
    howsure calibrate new.csv --apply calibrator.json -o calibrated.csv
    """
    from howsure._api import calibrating

    fitting: dict[str, object] = {"label": label, "method": method, "logits": logits or None}
    fitting |= {"positive": positive, "class": classes or None}
    fitting |= {"group": group, "weight": weight, "missing": missing}
    if apply is None:
        if model is None or label is None:
            raise InputError(
                "To fit a calibrator, name the truth with --label and the scores with --model. To "
                "use a saved one, give --apply."
            )
        output = output or DEFAULT_CALIBRATOR
        done = calibrating.fit(files, model, id, fitting, output, screen_width())
    else:
        if idle := next((name for name, value in fitting.items() if value is not None), None):
            raise InputError(f"--{idle} is for fitting, and --apply fits nothing. Leave it out.")
        output = output or DEFAULT_TABLE
        done = calibrating.apply(files, apply, model, id, output)
    warn(done.warnings)
    warn_of_apostrophes(done.guarded)
    typer.echo(f"{done.summary.rstrip()}\n\nWrote {printable(output)}.")
