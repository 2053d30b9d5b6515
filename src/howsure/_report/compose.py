"""An evaluation as a document: which sections, in which order."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from howsure._core.wording import counted
from howsure._evaluation.record import Evaluation
from howsure._evaluation.record.writeup import Part, WriteUp
from howsure._report.document import Document, Finding, Section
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
    judge,
    leaderboard,
    leakage,
    logs,
    methods,
    not_assessed,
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
from howsure._report.sections.writeup import (
    checklist,
    limitations,
    negatives,
    opening,
    prose,
    standing,
    targets,
)
from howsure._report.text import Text, abridged, name, say, series

# A section with nothing to show gives None.
_Writer = Callable[[Results], Section | None]

# The topics, each under the key that a plan has for prose on it.
_TOPICS: dict[Part, tuple[_Writer, ...]] = {
    "data": (data.section, sample.section, judge.section, leakage.section),
    "performance": (
        *(performance.section, comparisons.section, leaderboard.section, logs.section),
        process.section,
    ),
    "slices": (slices.section, slice_gaps.section, search.section),
    "calibration": (calibration.section, curves.section, prediction_intervals.section),
    "robustness": (stress.section, shift.section, timeline.section, edge_cases.section),
    "abstention": (abstention.section, out_of_scope.section),
    "human": (study.section,),
    "errors": (confusion.section, residuals.section, failures.section),
}
_OF_A_REPORT: tuple[_Writer, ...] = (
    verdict.section,
    *(performance.section, comparisons.section, leaderboard.section, logs.section),
    *(judge.section, process.section, study.section),
    *_TOPICS["slices"],
    *_TOPICS["calibration"],
    *_TOPICS["abstention"],
    *_TOPICS["errors"],
    *(shift.section, timeline.section, edge_cases.section, stress.section, leakage.section),
    *(not_assessed.section, sample.section, data.section, methods.section),
)
_CLOSING: tuple[_Writer, ...] = (
    *(negatives.section, limitations.section, standing.section, methods.section),
    checklist.section,
)
_TITLES: dict[Part, str] = {"human": "Human evaluation"}
_TASKS = {
    "binary": "Binary classification",
    "multiclass": "Multiclass classification",
    "regression": "Regression",
    "scores": "Ready-made scores",
    "text": "Generated text",
}


def compose(evaluation: Evaluation) -> Document:
    results, writeup = Results(evaluation), evaluation.writeup
    if writeup is None:
        sections = [write(results) for write in _OF_A_REPORT]
    else:
        sections = list(_written_up(results, writeup))
    return Document(
        title=say(abridged(evaluation.title.strip(), 200) or "Evaluation"),
        subtitle=_subtitle(evaluation),
        sections=tuple(filter(None, sections)),
        summary=opening.blocks(results, writeup) if writeup else verdict.summary(results),
    )


def compose_summary(evaluation: Evaluation) -> Document:
    """The verdict alone, short enough for a comment on a pull request."""
    whole = compose(evaluation)
    return replace(whole, sections=whole.sections[:1])


def _written_up(results: Results, writeup: WriteUp) -> Iterator[Section | None]:
    yield opening.section(results, writeup)
    yield targets.section(results)
    yield replace(verdict.section(results), anchor="findings", title="Findings in brief")
    for part, writers in _TOPICS.items():
        own = [section for write in writers if (section := write(results))]
        if not own and prose.said(results, part):
            unassessed = Finding(
                say("This was not assessed, so what follows is the authors' word.")
            )
            own = [Section(part, _TITLES.get(part, part.capitalize()), (unassessed,))]
        parts: list[Part] = ["sampling", part] if part == "data" else [part]
        yield from (prose.with_prose(results, first, *parts) for first in own[:1])
        yield from own[1:]
    yield from (write(results) for write in _CLOSING)


def _subtitle(evaluation: Evaluation) -> Text:
    label, design = evaluation.settings.label, evaluation.design
    authors = evaluation.writeup.authors if evaluation.writeup else ()
    return say(
        _TASKS[evaluation.task],
        say(" against " if evaluation.task == "text" else " of ", name(label)) if label else "",
        f", on {counted(evaluation.rows.used, 'row')}",
        f" in {counted(design.groups, 'group')}" if design.groups else "",
        f" in {counted(design.blocks, 'block')} of time" if design.blocks else "",
        ", weighted" if design.weight else "",
        say(". By ", series([*map(name, authors)], 20)) if authors else "",
    )
