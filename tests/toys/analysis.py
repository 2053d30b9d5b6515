"""A whole analysis, with one option: how many scores reach some level."""

from dataclasses import dataclass

from howsure._core.document.blocks import Brief, Section, Status
from howsure._core.document.text import say
from howsure._engine.analysis import Analysis
from howsure._engine.options import CALIBRATION, SHARE, option
from howsure._engine.page.questions import CONFIDENCE
from howsure._engine.record.base import Record


@dataclass(frozen=True)
class Options:
    bold_from: float | None = option(SHARE, CALIBRATION, "analysis")
    """Count the scores that are at least this high."""


class Saved(Record):
    bold_rows: int | None = None


def run(context):
    if (level := context.plan.of(Options).bold_from) is None:
        return None
    return Saved(bold_rows=int((context.inputs.predictions.model.scores >= level).sum()))


def section(results):
    if (rows := results.of(Saved).bold_rows) is None:
        return None
    finding = say(f"It is bold on {rows} rows")
    brief = Brief(CONFIDENCE, Status("Bold", "mixed"), say(finding, "."))
    return Section("bold", "Boldness", finding, briefs=(brief,))


ANALYSIS = Analysis(run=run, saved=Saved, part="calibration", sections=[section])
