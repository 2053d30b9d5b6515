"""Slices in a report, beyond their tests: the search, the gaps, and what is too small to judge."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace

from howsure._core.concurrency import gather
from howsure._core.data.slices import Slicing
from howsure._core.errors import InputError
from howsure._core.inference.cautions import FEW_ROWS
from howsure._core.inference.comparisons import rounded_up
from howsure._core.inference.estimates import Inference
from howsure._core.inference.estimators import OneTestSet
from howsure._core.metric import Metric
from howsure._core.results import Estimate, Note
from howsure._core.sizing import sample_size
from howsure._core.wording import listed, on_a_page, option
from howsure._engine.adjusting import slice_tests_of
from howsure._engine.analysis import Analysis, Context, OnCluster, left_out
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import NotChecked
from howsure._engine.rows import Rows
from howsure._engine.scoring import Measured, Scores, measured
from howsure._engine.shown_cells import named_columns
from howsure._tasks.catalogue import CATALOGUE
from howsure._tasks.classification.confusion import Confusion, ConfusionPart
from howsure._tasks.classification.task import RATES
from howsure.slices._class_mix import harder_rows
from howsure.slices._fairness._analysis import reference_in
from howsure.slices._gaps import Gaps, gaps_of
from howsure.slices._options import Options
from howsure.slices._saved import ColumnGaps, SliceSearch, SlicesPart, TooSmall
from howsure.slices._search.bins import binned
from howsure.slices._search.confirm import Losses
from howsure.slices._search.results import Effort, Finding, WeakSlice
from howsure.slices._search.search import searched
from howsure.slices._sections import fairness
from howsure.slices._sections.gaps import section as gaps_section
from howsure.slices._sections.search import section as search_section
from howsure.slices._sections.slices import section as slices_section

# An interval is narrow enough within this share of a metric's range, either way. A mean is held
# to what this many typical rows give, which for a share near a half comes to the same.
_NARROW, _TYPICAL_ROWS = 0.1, 100


def searches(
    plan: Plan, inputs: Inputs, inference: Inference
) -> tuple[list[SliceSearch], Sequence[Finding], list[Note]]:
    """Each errs at half the level, on one side, so that the two together keep the level.

    The findings of the first, which is against the other rows, come with their rows as well.
    """
    if not plan.of(Options).find_slices:
        return [], [], []
    test = inputs.predictions
    if (loss := test.task.metric_loss(test, inputs.metrics[0])) is None:
        remedy = option("better") if not test.task.has_truth else option("threshold")
        raise InputError(f"The search needs to know which rows went badly. Give {remedy}.")
    every = (inputs.feature([(each, slice(None))]) for each in inputs.columns)
    features = binned(every, named_columns(inputs))
    own, *others = loss.values
    found, findings, notes = [], [], list[Note]()
    for baseline in (None, *others[:1]):
        theirs = None if baseline is None else loss.values[baseline]
        losses = Losses.of(test.design, loss.values[own], theirs, loss.bounds)
        result = searched(features, test.positions, losses, inference)
        notes += result.warnings
        findings.append(result.findings)
        found.append(
            SliceSearch(
                loss=loss.title,
                share=loss.is_error,
                baseline=baseline,
                effort=Effort(**{f.name: getattr(result, f.name) for f in fields(Effort)}),
                findings=tuple(
                    WeakSlice(**{f.name: getattr(each, f.name) for f in fields(WeakSlice)})
                    for each in result.findings
                ),
            )
        )
    return found, findings[0], notes


def gap_metrics(inputs: Inputs) -> Sequence[Metric]:
    """The rates of a classifier's decisions, or else the primary metric."""
    if not inputs.predictions.systems[0].has("decisions"):
        return inputs.metrics[:1]
    if inputs.predictions.truth.positive is None:
        return [RATES["error_rate"]]
    errors = [CATALOGUE[f"false_{kind}_rate"] for kind in ("positive", "negative")]
    return [RATES["error_rate"], *errors, CATALOGUE["selection_rate"]]


def gaps(rows: Rows, inference: Inference) -> list[ColumnGaps]:
    test, slicings = rows.inputs.predictions, rows.inputs.slicings
    columns = [at for at, each in enumerate(slicings) if len(each.values) > 1]
    if not columns or inference.is_anytime:
        return []
    alone = replace(test, systems=test.systems[:1])
    wholes = [measured(each, alone, None, inference.estimator) for each in gap_metrics(rows.inputs)]

    def of_column(at: int) -> ColumnGaps:
        slicing, parts = slicings[at], rows.slices(at)

        def of_metric(whole: Measured) -> Gaps:
            found = gather(lambda part: part.measure(whole).model, parts)
            apart = [each.under(each.design.unstratified) for each in found]
            title, named = whole.metric.title, reference_in(rows.inputs, slicing)
            return gaps_of(title, apart, slicing.values, inference, len(columns), named)

        figures = tuple(gather(of_metric, wholes))
        return ColumnGaps(column=slicing.column, share=wholes[0].metric._is_share, figures=figures)

    return gather(of_column, [at for at in columns if not _is_too_wide(rows, slicings[at])])


def _is_too_wide(rows: Rows, slicing: Slicing) -> bool:
    """Gaps need all of a column's slices at once; in a rank metric, each with its ranking."""
    is_ranked = gap_metrics(rows.inputs)[0]._needs == "scores"
    return is_ranked and len(slicing.values) > rows.most_slices


def too_small(
    primary: Measured, results: Sequence[Scores], every: Rows, confusion: Confusion | None
) -> Iterator[TooSmall]:
    """Slices are judged on the primary metric, and classes on their recall."""
    name, (least, most) = every.systems[0].name, primary.model.bounds
    overall, *sliced = (each for each in results if each.metric is primary.metric)
    whole, rows = overall.estimates[name], every.used
    aim = _NARROW * (most - least)
    if primary.model.family == "mean" or math.isinf(aim):
        aim = _reach(whole) * math.sqrt((whole.effective_n or rows) / _TYPICAL_ROWS)
    sizes = [int(size) for each in every.inputs.slicings for size in each.sizes]
    judged = [(size, each.estimates[name]) for size, each in zip(sizes, sliced, strict=True)]
    # What a tiny slice would need is best seen in the smallest one that has a usable interval.
    usable = [(n, e) for n, e in judged if e.n >= FEW_ROWS and math.isfinite(_reach(e))]
    guide_rows, guide = min(usable, key=lambda pair: pair[0], default=(rows, whole))
    for scores, (size, own) in zip(sliced, judged, strict=True):
        if 0 < aim < _reach(own):
            as_guide = guide_rows * (_reach(guide) / aim) ** 2
            yield TooSmall(
                slice=scores.slice,
                rows=size,
                metric=primary.metric.title,
                estimate=own,
                aim=aim,
                rows_needed=_rows_needed(own, size, aim, primary.metric._is_share, as_guide),
            )
    for each in confusion.classes if confusion else ():
        if _reach(recall := each.recall) > _NARROW:
            yield TooSmall(
                label=each.name,
                rows=recall.n,
                metric="recall",
                estimate=recall,
                aim=_NARROW,
                rows_needed=_rows_needed(recall, recall.n, _NARROW, True, 0),
            )


def _reach(estimate: Estimate) -> float:
    if estimate.low is None or estimate.high is None:
        return math.inf
    return (estimate.high - estimate.low) / 2


def _rows_needed(
    own: Estimate, rows: int, aim: float, is_share: bool, as_guide: float
) -> int | None:
    """Widths shrink as the root of the rows. A few rows are no guide, and the worst is assumed."""
    needed = rows * (_reach(own) / aim) ** 2 if math.isfinite(_reach(own)) else 0
    if own.n < FEW_ROWS and is_share and (own.n or not rows):
        expected = min(max(0.5, own.low or 0), 1 if own.high is None else own.high)
        counted = sample_size(
            expected=expected, half_width=aim, confidence_level=own.confidence_level
        )
        needed = max(needed, counted * (rows / own.n if rows else 1))
    elif own.n < FEW_ROWS or not needed:
        needed = max(needed, as_guide)
    return rounded_up(needed) if rows < needed < math.inf else None


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    if not inputs.slicings and not inputs.plan.of(Options).find_slices:
        yield NotChecked(
            topic="Where it is weaker",
            reason="No slices were declared, so an overall figure may hide a poorly served group.",
            remedy=f"Name the columns that matter with {on_a_page('slices')}, or search with "
            f"{on_a_page('find_slices')}.",
        )


def _not_on_cluster(rows: Rows) -> Iterator[NotChecked]:
    slicings = rows.inputs.slicings
    if slicings and rows.inputs.predictions.truth.classes.names:
        reason = "A cluster run does not check whether a weak slice has another mix of classes."
        yield left_out("Harder rows", reason)
    if wide := [each.column for each in slicings if _is_too_wide(rows, each)]:
        yield NotChecked(
            topic="Gaps between slices",
            reason=f"The slices of {listed(wide)} are too many to compare on a ranking metric in "
            "a cluster run.",
            remedy="Give --threshold, for the gaps in the error rates, or merge some slices.",
        )


def _run(context: Context) -> SlicesPart:
    rows, inputs, inference, wholes = (
        context.rows,
        context.inputs,
        context.inference,
        context.wholes,
    )
    found, findings, notes = searches(context.plan, inputs, inference)
    context.notes += notes
    by_column, scores = gaps(rows, inference), context.scores
    tests = slice_tests_of(scores, inputs.predictions.model.name, context.plan)
    confusion = context.found(ConfusionPart).confusion
    if not isinstance(inference.estimator, OneTestSet):  # The recalls would be of one run.
        confusion = None
    small = tuple(too_small(wholes[0], scores, rows, confusion))
    if not inference.estimator.rows_suffice:
        small = tuple(each.model_copy(update={"rows_needed": None}) for each in small)
    return SlicesPart(
        searches=tuple(found),
        harder_rows=tuple(harder_rows(tests, findings, wholes, inputs) if rows.are_here else ()),
        gaps=tuple(by_column),
        too_small=small,
    )


ANALYSIS = Analysis(
    check=lambda plan: plan.with_every_column() if plan.of(Options).find_slices else plan,
    run=_run,
    on_cluster=OnCluster(),
    not_on_cluster=_not_on_cluster,
    saved=SlicesPart,
    not_checked=_not_checked,
    part="slices",
    sections=[fairness.section, slices_section, gaps_section, search_section],
    alerts=[fairness.favourable_outcome],
    holds_anytime=True,
)
