"""Where a missed target's gap comes from, and what would close it."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.slices import Slicing
from howsure._core.data.thresholds import decided_at
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.interval import Randomness
from howsure._core.inference.requirements import Requirement
from howsure._core.measures.base import Measure, contrast
from howsure._core.metric import Metric
from howsure._engine.inputs import Inputs
from howsure._engine.record.base import Condition
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.record.writeup import Cause, Quantity, Retuned, Shortfall
from howsure._tasks.catalogue import CATALOGUE
from howsure.calibration._saved import CalibrationPart

_MOST_CAUSES = 3
# What closes less of the gap than this is not worth naming.
_LEAST_SHARE = 0.02
_THRESHOLDS = 200


@dataclass(frozen=True)
class _Errors:
    """Those that are equally bad are in a random order, as all are if they `are_plain` ones."""

    worst_first: Ints
    kinds: dict[str, Mask]
    are_plain: bool


def _errors_of(rows: Predictions, metric: Metric, randomness: Randomness) -> _Errors | None:
    task, model, n = rows.task, rows.model, rows.design.n
    if metric._needs == "scores" and model.need_scores().ndim == 1:
        loss = task.row_loss(replace(rows, systems=(replace(model, decisions=None),)), metric)
    else:
        find = task.row_loss if metric._needs == "decisions" else task.metric_loss
        loss = find(replace(rows, systems=(model,)), metric)
    if loss is None:
        return None
    losses, shuffled = loss.values[model.name], randomness.generator().permutation(n)
    order = shuffled[np.argsort(-losses[shuffled], kind="stable")]
    order = order[losses[order] > min(losses.min(), 0)]
    if (kinds := task.kinds_of_error(rows.truth, model)) is None:
        worst = np.zeros(n, np.bool_)
        worst[order if loss.is_error else order[: math.ceil(n / 10)]] = True
        kinds = {"Failed items" if loss.is_error else "The worst tenth of the rows": worst}
    return _Errors(order, {name: own for name, own in kinds.items() if own.any()}, loss.is_error)


@dataclass(frozen=True)
class _Case:
    """The rows that a target is about, and the systems on them: the model and any baseline."""

    rows: Predictions
    slicings: Sequence[Slicing]
    metric: Metric
    measures: list[Measure]
    bar: Requirement
    # With a judge, the estimate is not quite that of the labelled rows.
    offset: float

    def figure(self, model: Output | None = None) -> float:
        """With these outputs in place of the model's."""
        own = self.measures[0]
        if model is not None:
            own = self.metric._over(self.rows.truth, model, self.rows.design)
        return contrast([own.value, *(each.value for each in self.measures[1:])]) + self.offset

    def figure_on(self, rows: Ints) -> float:
        design = self.rows.design.take(rows)
        return contrast([each.take(rows, design).value for each in self.measures]) + self.offset

    def mended(self, rows: Ints | Mask) -> float:
        return self.figure(self.rows.task.corrected(self.rows, self.metric, rows))

    def is_met_with(self, mended: Ints) -> bool:
        return self.bar.lead(self.mended(mended)) >= -1e-12

    def closes(self, figure: float) -> float:
        """The share of the gap; 0 for a figure that is undefined."""
        left = self.bar.lead(figure) / self.bar.lead(self.figure())
        return 1 - left if np.isfinite(left) else 0


def explained(
    shortfall: Shortfall,
    found: Quantity,
    bar: Requirement,
    evaluation: Evaluation,
    inputs: Inputs | None,
) -> Shortfall:
    if found.metric == "ece":
        causes = () if found.slice or bar.sign > 0 else tuple(_bins(evaluation, found, bar))
        return shortfall.model_copy(update={"causes": causes})
    case, slices = _case(inputs, found, bar) if inputs else None, list[Cause]()
    if not (found.versus or found.slice):
        slices = _foremost(_tested_slices(evaluation, found, bar), found.rows)
    elif case is not None:
        slices = _foremost(_slices(case), case.rows.design.n)
    if inputs is None or case is None:
        return shortfall.model_copy(update={"causes": tuple(slices)})
    errors = _errors_of(case.rows, case.metric, inputs.plan.inference.randomness)
    kinds, helpful = _kinds(case, errors) if errors else ([], np.empty(0, np.intp))
    update = {
        "causes": (*slices, *kinds),
        "is_within_reach": errors and case.is_met_with(errors.worst_first),
        "errors": len(helpful) if errors and errors.are_plain else None,
        "are_judgements": _are_judgements(inputs, found),
        "to_mend": _to_mend(case, helpful),
        "retuned": _retuned(case, replace(inputs.plan.inference, strict=False)),
    }
    return shortfall.model_copy(update=update)


def _are_judgements(inputs: Inputs, found: Quantity) -> bool:
    if (current := inputs.partial) is None or found.versus != current.predictions.systems[1].name:
        return False
    return len(np.unique(current.cases)) < len(current.cases)


def _case(inputs: Inputs, found: Quantity, bar: Requirement) -> _Case | None:
    metric = next((each for each in inputs.metrics if each.name == found.metric), None)
    if metric is None or found.estimate.value is None:
        return None
    rows, slicings, current = inputs.predictions, inputs.slicings, inputs.partial
    if current is not None and found.versus == current.predictions.systems[1].name:
        rows = current.predictions
        slicings = [replace(each, codes=each.codes[current.cases]) for each in slicings]
    systems = [rows.systems[0], *(each for each in rows.systems[1:] if each.name == found.versus)]
    if found.versus is not None and len(systems) == 1:
        naive = rows.task.naive(found.versus, rows, inputs.metrics, None)
        assert naive is not None
        systems.append(naive[1][metric.name])
    rows = replace(rows, systems=tuple(systems))
    for condition in found.slice:
        own = next(each for each in slicings if each.column == condition.column)
        inside = np.flatnonzero(own.codes == own.values.index(condition.value))
        rows = rows.take(inside)
        slicings = [replace(each, codes=each.codes[inside]) for each in slicings if each is not own]
    measures = [metric._over(rows.truth, each, rows.design) for each in rows.systems]
    offset = found.estimate.value - contrast([each.value for each in measures])
    return _Case(rows, slicings, metric, measures, bar, offset) if np.isfinite(offset) else None


def _tested_slices(evaluation: Evaluation, found: Quantity, bar: Requirement) -> Iterator[Cause]:
    """The model's own figure without each slice is in the report already."""
    sizes, lead = {e.slice: e.rows for e in evaluation.slices}, bar.lead(found.estimate.value or 0)
    for test in evaluation.slice_tests:
        if test.metric == found.metric and (then := test.rest.value) is not None:
            is_tested = found.direction and test.verdict != "untested"
            yield Cause(
                slice=test.slice,
                rows=sizes[test.slice],
                then=then,
                closes=1 - bar.lead(then) / lead,
                weaker=test.verdict == "weaker" if is_tested else None,
            )


def _slices(case: _Case) -> Iterator[Cause]:
    n = case.rows.design.n
    for slicing in case.slicings:
        for code, value in enumerate(slicing.values):
            others = np.flatnonzero(slicing.codes != code)
            if 0 < len(others) < n and np.isfinite(then := case.figure_on(others)):
                rows = (Condition(column=slicing.column, value=value),)
                yield Cause(slice=rows, rows=n - len(others), then=then, closes=case.closes(then))


def _foremost(slices: Iterable[Cause], n: int) -> list[Cause]:
    """Ranked by how far they drag the whole down, which favours no slice for its size alone."""
    found = [each for each in slices if each.closes >= _LEAST_SHARE]
    first = sorted(found, key=lambda each: -each.closes * (n - each.rows))[:_MOST_CAUSES]
    whole = sorted((each for each in found if each.closes >= 1), key=lambda each: each.rows)
    return first if any(each in whole for each in first) else [*first, *whole[:1]]


def _kinds(case: _Case, errors: _Errors) -> tuple[list[Cause], Ints]:
    """The kinds of error that matter most, and every error but those of kinds that do not."""
    causes, idle = [], np.zeros(case.rows.design.n, np.bool_)
    for name, rows in errors.kinds.items():
        closes = case.closes(then := case.mended(rows))
        idle |= rows & (closes <= 1e-12)
        if closes >= _LEAST_SHARE:
            causes.append(Cause(errors=name, rows=int(rows.sum()), then=then, closes=closes))
    causes.sort(key=lambda each: -each.closes)
    return causes[:_MOST_CAUSES], errors.worst_first[~idle[errors.worst_first]]


def _to_mend(case: _Case, worst_first: Ints) -> int | None:
    if not len(worst_first) or not case.is_met_with(worst_first):
        return None
    counts = range(len(worst_first))
    return bisect_left(counts, True, lo=1, key=lambda n: case.is_met_with(worst_first[:n]))


def _retuned(case: _Case, inference: Inference) -> Retuned | None:
    truth, model, design = case.rows.truth, case.rows.systems[0], case.rows.design
    if case.metric._needs != "decisions" or truth.positive is None:
        return None
    if (threshold := model.threshold) is None:
        return None
    scale = model.need_scores() if model.probabilities is None else model.probabilities
    if scale.ndim > 1 or not np.isfinite(scale).any():
        return None
    levels = np.quantile(scale[np.isfinite(scale)], np.linspace(0, 1, _THRESHOLDS))
    for cut in sorted({float(f"{e:.3g}") for e in levels}, key=lambda e: (abs(e - threshold), e)):
        if case.bar.lead(case.figure(moved := decided_at(truth, model, cut))) >= 0:
            precision, recall = (
                infer([CATALOGUE[name]._over(truth, moved, design)], inference).estimate
                for name in ("precision", "recall")
            )
            return Retuned(threshold=cut, precision=precision, recall=recall)
    return None


def _bins(evaluation: Evaluation, found: Quantity, bar: Requirement) -> Iterator[Cause]:
    """Each bin's part of the calibration error, scaled to the debiased figure."""
    result = evaluation.part(CalibrationPart).calibration[0].result
    value = found.estimate.value or 0
    parts = [(b.share * abs((b.observed.value or 0) - b.mean_score), b) for b in result.bins]
    for part, each in sorted(parts, key=lambda pair: -pair[0])[:_MOST_CAUSES]:
        removed = value * part / result.ece
        side = "high" if each.mean_score > (each.observed.value or 0) else "low"
        yield Cause(
            errors=f"Probabilities from {each.low:.3g} to {each.high:.3g}, which run {side}",
            rows=each.observed.n,
            then=value - removed,
            closes=removed / -bar.lead(value),
        )
