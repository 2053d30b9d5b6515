"""`howsure init`: a first plan for a data file."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from howsure._cli.delivery import flag
from howsure._cli.plans import DEFAULT_PLAN
from howsure._cli.screen import say
from howsure._core.errors import InputError
from howsure._core.wording import printable


def init(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="The test set and any predictions, or the logs of a harness."
        ),
    ],
    label: Annotated[str | None, flag("--label", "COL", "The truth.")] = None,
    model: Annotated[
        str | None, flag("--model", "SPEC", "The predictions, which need not be there yet.")
    ] = None,
    id: Annotated[str | None, flag("--id", "COL", "Names each row.")] = None,
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="PLAN", help="Where to write the plan.")
    ] = DEFAULT_PLAN,
) -> None:
    """Write a commented plan for a data file. No result is computed."""
    from howsure._core.outputs import checked_output, write_whole
    from howsure._core.paths import path_from
    from howsure._evaluation.registration.starter import starter_plan

    if os.path.lexists(path_from(output)):
        raise InputError(f"{printable(output)} exists already. Name another file with -o.")
    target = checked_output(output, (), (".toml",))
    paths = {e: Path(os.path.relpath(path_from(e), target.parent)).as_posix() for e in files}
    text, remarks = starter_plan(paths, {"id": id, "label": label, "model": model})
    write_whole(target, text.encode())
    for remark in remarks:
        say(remark)
    command = shlex.join(["howsure", "register", *[output] * (output != DEFAULT_PLAN)])
    say(f"Wrote {output}. Set its targets, and then register it with: {command}")
