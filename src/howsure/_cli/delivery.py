"""Handing a report over: its files, its summary and its warnings."""

import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from howsure._cli.help import flag
from howsure._cli.screen import screen_width, warn, warn_of_apostrophes
from howsure._core.errors import InputError
from howsure._core.wording import listed, printable

if TYPE_CHECKING:
    from howsure._api.report import Report
    from howsure._api.saved_pages import Page

DEFAULT_OUTPUT = "howsure-report.html"
_TRACKERS = {"mlflow": "MLflow", "wandb": "Weights & Biases"}


def outputs_flag(default: str, *, with_card: bool, group: str = "Options") -> Any:
    last = ", .tex (tables) or .yaml (model card)" if with_card else " or .tex (tables)"
    text = f"Where to write: .html, .pdf, .md, .json{last}."
    return flag("-o --output", "FILE", text, default, group)


def open_flag(group: str = "Options") -> Any:
    return flag("--open", None, "Open the page in a browser.", group=group)


def paper_flag(group: str = "Options") -> Any:
    return flag("--paper", "a4|letter", "The paper size of a PDF.", group=group)


def charts_flag(group: str = "Options") -> Any:
    text = "Also save each chart as .pdf, .svg or .png: fig.pdf gives fig-summary.pdf and so on."
    return flag("--charts", "FILE", text, group=group)


def summary_flag(group: str = "Options") -> Any:
    text = "Also write a pull request's comment, of at most 20 lines, to this .md file."
    return flag("--summary", "FILE", text, group=group)


def tracker_flag(name: str, group: str = "Options") -> Any:
    text = f"Also put the estimates and the page into a run of {_TRACKERS[name]}."
    return flag(f"--{name}", None, text, group=group)


def checked_trackers(**asked: bool) -> list[str]:
    from howsure._core.checks import needed

    names = [name for name, is_asked in asked.items() if is_asked]
    for name in names:
        # This process is howsure's, which sends no telemetry.
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        needed(name, f"The runs of {_TRACKERS[name]}")
    return names


Outputs = Annotated[list[str] | None, outputs_flag(DEFAULT_OUTPUT, with_card=True)]
Opens = Annotated[bool, open_flag()]
Paper = Annotated[str, paper_flag()]


def checked_outputs(
    outputs: Sequence[str] | None,
    inputs: Sequence[str],
    kind: str | None = "report",
    charts: str | None = None,
) -> list[str]:
    """A bad name is better found before the work than after it."""
    from howsure._core.outputs import REPORT_ENDINGS
    from howsure._writers.files import ENDINGS_WITHOUT_CARD, checked_target

    if charts is not None:
        from howsure._writers.charts import checked_charts

        checked_charts(charts)
    names = list(outputs or [DEFAULT_OUTPUT])
    endings = REPORT_ENDINGS if kind in ("report", None) else ENDINGS_WITHOUT_CARD
    for name in names:
        checked_target(name, map(Path, inputs), endings, kind)
    return names


def checked_summary(
    summary: str | None, outputs: Sequence[str], inputs: Sequence[str]
) -> list[Path]:
    from howsure._core.files import path_from
    from howsure._core.outputs import checked_output

    if summary is None:
        return []
    if path_from(summary).resolve() in (path_from(each).resolve() for each in outputs):
        raise InputError("--summary and -o name the same file. Give each its own.")
    return [checked_output(summary, map(Path, inputs), (".md",))]


def deliver(
    report: "Report | Page",
    outputs: Sequence[str],
    failures: str | None = None,
    summary: str | None = None,
    *,
    opens: bool = False,
    paper: str = "a4",
    charts: str | None = None,
    trackers: Sequence[str] = (),
) -> None:
    from howsure._core.outputs import all_or_none
    from howsure._writers.files import FontWarning

    catching = warnings.catch_warnings(record=True, action="always", category=FontWarning)
    with catching as raised, all_or_none():
        guarded = 0 if failures is None else cast("Report", report)._save_failures(failures)
        if summary is not None:
            cast("Report", report)._save_summary(summary)
        for output in outputs:
            report.save(output, paper=paper)
        drawn = [] if charts is None else report.save_charts(charts)
    said = [each.message for each in report._warnings]
    warn([*said, *(str(each.message) for each in raised)])
    warn_of_apostrophes(guarded)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    typer.echo(report._summary(screen_width(), colour, said).rstrip())
    written = [*outputs, *filter(None, [failures, summary]), *map(str, drawn)]
    typer.echo(f"\nWrote {listed(map(printable, written))}.")
    for name in trackers:
        typer.echo(f"Logged to the {_TRACKERS[name]} run {getattr(report, f'log_to_{name}')()}.")
    if opens:
        _open(outputs)


def _open(outputs: Sequence[str]) -> None:
    import webbrowser

    from howsure._core.files import path_from

    page = min(outputs, key=lambda each: not each.lower().endswith(".html"))
    if not webbrowser.open(path_from(page).absolute().as_uri()):
        warn([f"No browser could be started here. Open {page} yourself."])
