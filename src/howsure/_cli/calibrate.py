"""`howsure calibrate`: fit a calibrator and save it, or apply a saved one to new files."""

from typing import Annotated

import typer

from howsure._cli.help import flags_under
from howsure._cli.screen import screen_width, warn, warn_of_apostrophes
from howsure._core.errors import InputError
from howsure._core.wording import printable

DEFAULT_CALIBRATOR = "calibrator.json"
DEFAULT_TABLE = "calibrated.csv"

_main = flags_under("Most used")
_reading = flags_under("Reading the rows")


def calibrate(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="Validation rows or, with --apply, any new rows."),
    ],
    label: Annotated[str | None, _main("--label", "COL", "The column of true values.")] = None,
    model: Annotated[
        str | None,
        _main(
            "--model",
            "SPEC",
            "The scores to calibrate: a column, or 'p_*' for a column for each class.",
            "with --apply, the columns that it was fitted on",
        ),
    ] = None,
    method: Annotated[
        str | None,
        _main(
            "--method",
            "NAME",
            "The kind of calibrator to fit: temperature, platt or isotonic.",
            "temperature",
        ),
    ] = None,
    apply: Annotated[
        str | None, _main("--apply", "JSON", "Apply this saved calibrator, and do not fit one.")
    ] = None,
    output: Annotated[
        str | None,
        _main(
            "-o --output",
            "FILE",
            "The calibrator, as .json; with --apply, the rows, as .csv or .parquet.",
            f"{DEFAULT_CALIBRATOR}; with --apply, {DEFAULT_TABLE}",
        ),
    ] = None,
    logits: Annotated[
        bool, _reading("--logits", None, "The scores are logits, or any other real numbers.")
    ] = False,
    positive: Annotated[
        str | None,
        _reading("--positive", "LABEL", "The class that counts as positive.", "1, true or yes"),
    ] = None,
    classes: Annotated[
        list[str] | None,
        _reading(
            "--class", "[SAID=]CLASS", "The class of each score in a list, in order (cat,dog)."
        ),
    ] = None,
    id: Annotated[
        str | None, _reading("--id", "COL", "Identifies each row. Files are joined on it.")
    ] = None,
    group: Annotated[
        str | None, _reading("--group", "COL", "Marks related rows, such as one patient's.")
    ] = None,
    weight: Annotated[
        str | None,
        _reading("--weight", "COL", "Sampling weights: how many cases each row stands for."),
    ] = None,
    missing: Annotated[
        str | None,
        _reading(
            "--missing",
            "refuse|drop",
            "For rows that lack a value: stop, or leave them out.",
            "refuse",
        ),
    ] = None,
) -> None:
    """Correct a model's probabilities: fit or apply a calibrator.

    \b
    howsure calibrate validation.csv --label late --model p -o calibrator.json
    howsure calibrate new.csv --apply calibrator.json -o calibrated.csv
    """
    from howsure.calibration import _command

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
        done = _command.fit(files, model, id, fitting, output, screen_width())
    else:
        if idle := next((name for name, value in fitting.items() if value is not None), None):
            raise InputError(f"--{idle} is for fitting, and --apply fits nothing. Leave it out.")
        output = output or DEFAULT_TABLE
        done = _command.apply(files, apply, model, id, output)
    warn(done.warnings)
    warn_of_apostrophes(done.guarded)
    typer.echo(f"{done.summary.rstrip()}\n\nWrote {printable(output)}.")
