"""`howsure run`: judge a registered plan's targets, and write the evaluation up."""

import shlex
from typing import Annotated

import typer

from howsure._cli.delivery import Opens, Outputs, Paper, checked_outputs, deliver
from howsure._cli.help import flag
from howsure._cli.plans import DEFAULT_PLAN, PlanPath
from howsure._core.errors import InputError


def run(
    context: typer.Context,
    plan: PlanPath = DEFAULT_PLAN,
    exploratory: Annotated[
        bool, flag("--exploratory", None, "Run a plan that is not registered. The report says so.")
    ] = False,
    summary: Annotated[
        str | None,
        flag("--summary", "FILE", "Also write the verdict alone to this .md file, for CI to post."),
    ] = None,
    failures: Annotated[
        str | None,
        flag("--failures", "FILE", "Also write every failure to this .csv or .parquet file."),
    ] = None,
    output: Outputs = None,
    opens: Opens = False,
    paper: Paper = "a4",
) -> None:
    """Check a plan's targets, and write the evaluation up.

    The exit code is 0 if every target is met, 3 if one is missed, and 4 if one is undecided. It
    is 5 if the plan is not registered, has changed since, or has a damaged log.
    """
    from howsure._api.running import run_plan
    from howsure._core.files import path_from
    from howsure._core.outputs import TABLE_ENDINGS, checked_output

    outputs = checked_outputs(output, [plan])
    if summary in outputs:
        raise InputError("--summary and -o name the same file. Give each its own.")
    others = {summary: (".md",), failures: TABLE_ENDINGS}
    writes = [checked_output(path, (), endings) for path, endings in others.items() if path]
    writes += map(path_from, outputs)
    command = shlex.join(["howsure", *context.obj])
    report, code = run_plan(plan, writes, exploratory=exploratory, command=command)
    deliver(report, outputs, failures, summary, opens=opens, paper=paper)
    raise typer.Exit(code)
