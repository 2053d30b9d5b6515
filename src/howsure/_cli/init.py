"""`howsure init`: a first plan for a data file."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from howsure._cli.help import flag
from howsure._cli.plans import DEFAULT_PLAN
from howsure._cli.screen import say
from howsure._core.errors import InputError
from howsure._core.wording import printable


def init(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE", help="The test set and any predictions, or the logs of a harness."
        ),
    ],
    label: Annotated[
        str | None, flag("--label", "COL", "The column of true values.", "found by its name")
    ] = None,
    model: Annotated[
        str | None,
        flag(
            "--model",
            "SPEC",
            "The model's predictions, as in howsure report. They may arrive later.",
            "found by its name",
        ),
    ] = None,
    id: Annotated[
        str | None, flag("--id", "COL", "Identifies each row.", "found by its name")
    ] = None,
    output: Annotated[
        str, flag("-o --output", "PLAN", "Where to write the plan. It is never overwritten.")
    ] = DEFAULT_PLAN,
) -> None:
    """Write a plan to fill in, with your targets.

    No result is computed.

    \b
    howsure init test.csv --label late --model p_new
    """
    from howsure._core.files import path_from
    from howsure._core.outputs import checked_output, write_whole
    from howsure._plans.registration.starter import starter_plan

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
