"""An evaluation as a document: which sections, in which order."""

from howsure._core.wording import counted
from howsure._evaluation.record import Evaluation
from howsure._report.document import Document
from howsure._report.lookup import Results
from howsure._report.sections import (
    abstention,
    calibration,
    comparisons,
    confusion,
    curves,
    data,
    edge_cases,
    failures,
    gaps,
    judge,
    leaderboard,
    leakage,
    logs,
    methods,
    out_of_scope,
    performance,
    prediction_intervals,
    process,
    residuals,
    sample,
    search,
    shift,
    slice_gaps,
    slices,
    stress,
    study,
    timeline,
    verdict,
)
from howsure._report.text import Text, abridged, name, say

# A section with nothing to show gives None.
_SECTIONS = (
    verdict.section,
    performance.section,
    comparisons.section,
    leaderboard.section,
    logs.section,
    judge.section,
    process.section,
    study.section,
    slices.section,
    slice_gaps.section,
    search.section,
    calibration.section,
    curves.section,
    prediction_intervals.section,
    abstention.section,
    out_of_scope.section,
    confusion.section,
    residuals.section,
    failures.section,
    shift.section,
    timeline.section,
    edge_cases.section,
    stress.section,
    leakage.section,
    gaps.section,
    sample.section,
    data.section,
    methods.section,
)
_TASKS = {
    "binary": "Binary classification",
    "multiclass": "Multiclass classification",
    "regression": "Regression",
    "scores": "Ready-made scores",
    "text": "Generated text",
}


def compose(evaluation: Evaluation) -> Document:
    results = Results(evaluation)
    return Document(
        title=say(abridged(evaluation.title.strip(), 200) or "Evaluation"),
        subtitle=_subtitle(evaluation),
        sections=tuple(section for write in _SECTIONS if (section := write(results))),
        summary=verdict.summary(results),
    )


def _subtitle(evaluation: Evaluation) -> Text:
    label, design = evaluation.settings.label, evaluation.design
    return say(
        _TASKS[evaluation.task],
        say(" against " if evaluation.task == "text" else " of ", name(label)) if label else "",
        f", on {counted(evaluation.rows.used, 'row')}",
        f" in {counted(design.groups, 'group')}" if design.groups else "",
        f" in {counted(design.blocks, 'block')} of time" if design.blocks else "",
        ", weighted" if design.weight else "",
    )
