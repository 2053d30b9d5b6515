"""`howsure stress`: perturbations, checklists and attacks on a model."""

from contextlib import nullcontext
from typing import Annotated, Any

import typer

from howsure._cli.delivery import checked_outputs, deliver, open_flag, outputs_flag, paper_flag
from howsure._cli.help import with_flags
from howsure._core.errors import InputError
from howsure._core.wording import counted, printable, withholding
from howsure._engine.options import MAIN, PAGE
from howsure.stress._options import Flags

DEFAULT_OUTPUT = "howsure-stress.html"


@with_flags(Flags)
def stress(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="FILE",
            help="A table of inputs. Checklists with templates, and injection, need none.",
        ),
    ] = None,
    *,
    output: Annotated[
        list[str] | None, outputs_flag(DEFAULT_OUTPUT, with_card=False, group=MAIN)
    ] = None,
    opens: Annotated[bool, open_flag(MAIN)] = False,
    paper: Annotated[str, paper_flag(PAGE)] = "a4",
    **given: Any,
) -> None:
    """Test a model on noisy, altered or hostile inputs.

    \b
    howsure stress reviews.csv --text review --label y --model app:predict
    howsure stress rows.csv --label y --model app:predict --test table.missing
    howsure stress reviews.csv --text review --write changed.jsonl
    """
    from howsure._api.saved_pages import stress_page
    from howsure.stress._command import run_by_flags, write_by_flags

    flags = Flags(**given)
    read = [each for each in (file, flags.returned, flags.words) if each is not None]
    hiding = withholding() if flags.redact else nullcontext()
    if flags.write is None:
        outputs = checked_outputs(output or [DEFAULT_OUTPUT], read, "stress run")
        with hiding:
            result, files = run_by_flags(file, flags)
        deliver(stress_page(result, files), outputs, opens=opens, paper=paper)
        return
    if flags.model or flags.baseline or flags.returned or output:
        raise InputError(
            "--write calls no model, and takes no --model, --baseline, --returned or -o."
        )
    with hiding:
        count = write_by_flags(flags.write, file, flags, read)
    typer.echo(
        f"Wrote {counted(count, 'input')} to {printable(flags.write)}. Add a column of "
        "predictions, then run this again with --returned FILE --model COLUMN in place of --write."
    )
