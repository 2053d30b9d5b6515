"""`howsure register`: record a plan before its results are seen."""

from typing import Annotated

import typer

from howsure._cli.help import flag
from howsure._cli.plans import DEFAULT_PLAN, PlanPath
from howsure._cli.screen import say
from howsure._core.wording import counted


def register(
    plan: PlanPath = DEFAULT_PLAN,
    amend: Annotated[
        str | None, flag("--amend", "REASON", "Record a change to a registered plan, and why.")
    ] = None,
) -> None:
    """Record a plan before you see its results.

    The record goes into the decision log, beside the plan. Commit that to git.
    """
    from howsure._plans.log_lines import registration_lines
    from howsure._plans.registration.registering import register

    done = register(plan, amend)
    for warning in done.warnings:
        say(f"Warning: {warning}", err=True)
    deed = "Registered" if done.entry.kind == "registration" else "Amended"
    looks = f", after {counted(done.looks, 'look')} at the results" if done.looks else ""
    if done.is_new:
        say(f"{deed} {plan} in {done.log}{looks}.")
    else:
        say(f"{plan} is registered already, since {done.entry.time}, and has not changed.")
    for line in registration_lines(done.entry, done.paths):
        say(line, indent="  ")
    for forecast in done.forecasts:
        say(forecast)
    if done.is_new:
        typer.echo(
            "Commit the log to git now: that is what shows others when the plan was registered."
        )
