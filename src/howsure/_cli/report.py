"""`howsure report`, whose flags are the declared options, and `render`, which draws one again."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from howsure._cli.delivery import (
    DEFAULT_OUTPUT,
    Opens,
    Outputs,
    Paper,
    charts_flag,
    checked_outputs,
    checked_summary,
    checked_trackers,
    deliver,
    open_flag,
    outputs_flag,
    paper_flag,
    summary_flag,
    tracker_flag,
)
from howsure._cli.help import flag, with_flags
from howsure._core.errors import InputError
from howsure._engine.options import HEADINGS, MAIN, PAGE, WEAK_SPOTS
from howsure._registry import every_option, option_classes

REPORT_DETAILS = """\
FILE can be CSV, TSV, JSON or JSON Lines, perhaps compressed; Parquet, Arrow, xlsx, .npz or .npy; or
a dash for standard input. A folder or a quoted pattern is one table in parts. Several files are
joined on --id.

If a column's name is a whole SPEC, such as pass@1, that column is used.
"""


@with_flags(*option_classes(), headings=HEADINGS)
def report(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE",
            help="A table with a row for each item, such as CSV, Excel or Parquet; or the logs of "
            "lm-evaluation-harness, Inspect or promptfoo, the model's first.",
        ),
    ],
    *,
    output: Annotated[
        list[str] | None, outputs_flag(DEFAULT_OUTPUT, with_card=True, group=MAIN)
    ] = None,
    opens: Annotated[bool, open_flag(MAIN)] = False,
    failures: Annotated[
        str | None,
        flag(
            "--failures",
            "FILE",
            "Also write every failure to this .csv or .parquet file.",
            group=WEAK_SPOTS,
        ),
    ] = None,
    charts: Annotated[str | None, charts_flag(PAGE)] = None,
    summary: Annotated[str | None, summary_flag(PAGE)] = None,
    paper: Annotated[str, paper_flag(PAGE)] = "a4",
    mlflow: Annotated[bool, tracker_flag("mlflow", PAGE)] = False,
    wandb: Annotated[bool, tracker_flag("wandb", PAGE)] = False,
    **flags: Any,
) -> None:
    """Evaluate a model's predictions and write a report.

    \b
    howsure report test.csv
    howsure report test.csv --label late --model p_new --baseline p_old
    howsure report test.csv --metric recall --slice carrier --group day --open
    """
    from howsure._api.evaluate import report_for
    from howsure._core.outputs import TABLE_ENDINGS, checked_output
    from howsure._registry.running import plan_from

    given = {
        name: option.form.from_flag(name, flags[name])
        for name, option in every_option().items()
        if flags[name] is not None
    }
    plan = plan_from(files, shlex.join(["howsure", *context.obj]), **given)
    outputs = checked_outputs(output, files, charts=charts)
    checked_summary(summary, outputs, files)
    trackers = checked_trackers(mlflow=mlflow, wandb=wandb)
    if failures is not None:
        if plan.redact:
            raise InputError("--failures writes rows, and --redact withholds them. Keep one.")
        if plan.scheduler is not None:
            raise InputError("--failures writes rows, and a cluster run keeps none. Leave it out.")
        checked_output(failures, map(Path, files), TABLE_ENDINGS)
    deliver(
        report_for(plan),
        outputs,
        failures,
        summary,
        opens=opens,
        paper=paper,
        charts=charts,
        trackers=trackers,
    )


def render(
    saved: Annotated[
        str, typer.Argument(metavar="REPORT.json", help="A saved report, stress run or study.")
    ],
    output: Outputs = None,
    opens: Opens = False,
    charts: Annotated[str | None, charts_flag()] = None,
    paper: Paper = "a4",
) -> None:
    """Draw a saved report again, without its data."""
    from howsure._api.saved_pages import opened

    outputs = checked_outputs(output, [saved], kind=None, charts=charts)
    deliver(opened(saved), outputs, opens=opens, paper=paper, charts=charts)
