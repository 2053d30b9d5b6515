"""What the commands on a plan share."""

from typing import Annotated

import typer

DEFAULT_PLAN = "plan.toml"

PlanPath = Annotated[
    str, typer.Argument(metavar="PLAN", help="The plan, as howsure init wrote it.")
]
