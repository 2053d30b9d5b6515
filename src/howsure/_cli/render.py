"""`howsure render`: draw a saved report again, without its data."""

from typing import Annotated

import typer

from howsure._cli.delivery import Opens, Outputs, Paper, checked_outputs, deliver


def render(
    saved: Annotated[
        str, typer.Argument(metavar="REPORT.json", help="A saved report, stress run or study.")
    ],
    output: Outputs = None,
    opens: Opens = False,
    paper: Paper = "a4",
) -> None:
    """Draw a saved report again, without its data."""
    from howsure._api.saved_pages import opened

    outputs = checked_outputs(output, [saved], kind=None)
    deliver(opened(saved), outputs, opens=opens, paper=paper)
