"""Every system on every dataset and on average, with the tests behind the bold and the marks."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations, compress

from howsure._core.arrays import Ints
from howsure._core.errors import InputError
from howsure._core.inference.comparisons import GOOD_SIGNS, judged_together, tested
from howsure._core.inference.estimates import Inference, Inferred, infer
from howsure._core.measures.base import Measure, contrast
from howsure._core.metric import Metric
from howsure._core.results import undefined
from howsure._core.wording import listed, option, printable
from howsure._datasets._saved import DatasetResult, DatasetTable
from howsure._datasets.average import Term, average
from howsure._datasets.ranks import average_ranks
from howsure._engine.adjusting import comparisons_of, estimates_of
from howsure._engine.evaluation import metric_info
from howsure._engine.plan import Plan
from howsure._engine.record.base import Condition, Slice
from howsure._engine.record.evaluation import MetricComparison
from howsure._engine.scoring import Scores

# One system's figure, or the first's minus the second's.
Figures = Callable[..., Inferred]
# Beyond this ratio between datasets, an average would be that of the largest alone.
_UNLIKE_SCALES = 10


@dataclass(frozen=True)
class OnDataset:
    """One metric on one dataset, by system. Text stands for a system that cannot give it."""

    name: str
    metric: Metric
    measures: Mapping[str, Measure | str]
    rows: int
    inference: Inference
    groups: Ints | None = None
    is_averaged: bool = True

    def term(self, *systems: str) -> Term:
        found = [self.measures.get(each, f"{each} was not run.") for each in systems]
        if len(measures := [each for each in found if isinstance(each, Measure)]) < len(found):
            reason = next(each for each in found if isinstance(each, str))
            absent = undefined(reason, self.inference.confidence_level, self.rows)
            return Term(self.name, Inferred(absent, None, (-math.inf, math.inf)), None)
        inferred = infer(measures, self.inference)
        influence = contrast([each.influence for each in measures]) if inferred.interval else None
        return Term(
            self.name, inferred, influence, self.groups, not self.inference.estimator.rows_suffice
        )


def averaged(parts: Sequence[OnDataset], metric: Metric, systems: Sequence[str]) -> Scores:
    """For a metric beside the one in the table."""
    return _scores(metric, (), systems, _averages(parts, [each.term for each in parts]))


def tabulated(
    column: str,
    parts: Sequence[OnDataset],
    metric: Metric,
    systems: Sequence[str],
    plan: Plan,
    geometric: Figures | None = None,
) -> tuple[DatasetTable, Scores]:
    """With the averages, whose `metric` this is. The model is the first of the `systems`."""
    for each in (each.metric for each in parts if each.metric.direction not in GOOD_SIGNS):
        remedy = "Choose another metric" if each.direction else f"Give {option('better')}"
        raise InputError(
            f"A table of datasets needs to know whether a higher or a lower {each.title} is "
            f"better. {remedy}."
        )
    terms = [cache(each.term) for each in parts]
    figures = [partial(_found, each) for each in terms]
    scores = [
        _scores(part.metric, (Condition(column=column, value=part.name),), systems, own)
        for part, own in zip(parts, figures, strict=True)
    ]
    compared = _compared(scores, systems[0], plan)
    results = []
    for part, own, found in zip(parts, scores, figures, strict=True):
        comparisons = tuple(each for each in compared if each.slice == own.slice)
        results.append(
            DatasetResult(
                name=part.name,
                metric=metric_info(part.metric, plan),
                rows=part.rows,
                estimates=tuple(e for e in estimates_of([own]) if e.system in part.measures),
                comparisons=comparisons,
                best=_best(own, found, comparisons),
                averaged=part.is_averaged,
            )
        )
    kept = [each.is_averaged for each in parts]
    parts, terms, scores = (
        [*compress(parts, kept)],
        [*compress(terms, kept)],
        [*compress(scores, kept)],
    )
    averages = geometric or _averages(parts, terms)
    means = _scores(metric, (), systems, averages)
    table = DatasetTable(
        column=column,
        results=tuple(results),
        best=_best(means, averages, comparisons_of([means], systems[0], None, plan)),
        no_average=None if geometric else _why_no_average(parts),
        geometric=geometric is not None,
        ranks=average_ranks(_complete(scores, systems), plan.inference.alpha),
    )
    return table, means


def _found(term: Callable[..., Term], *systems: str) -> Inferred:
    return term(*systems).found


def _averages(parts: Sequence[OnDataset], terms: Sequence[Callable[..., Term]]) -> Figures:
    if reason := _why_no_average(parts):
        level, rows = parts[0].inference.confidence_level, sum(each.rows for each in parts)
        return lambda *_: Inferred(undefined(reason, level, rows), None, (-math.inf, math.inf))
    return cache(lambda *systems: average([term(*systems) for term in terms]))


def _why_no_average(parts: Sequence[OnDataset]) -> str | None:
    """Unlike metrics have one only if they run the same way up to the same bound, as in GLUE."""
    metrics = {each.metric.title: each.metric for each in parts}
    (_, top), *others = {(each.direction, each.bounds[1]) for each in metrics.values()}
    if len(metrics) > 1 and (others or math.isinf(top)):
        return f"The scales of {listed(metrics)} differ, so they have no average."
    (first, *_), sizes = metrics.values(), {}
    if first._task.has_classes or first._is_share or math.isfinite(top):
        return None
    for part in parts:
        own = [abs(e.value) for e in part.measures.values() if isinstance(e, Measure)]
        if size := max(filter(math.isfinite, own), default=0):
            sizes[size] = printable(part.name)
    if not sizes or max(sizes) <= _UNLIKE_SCALES * min(sizes):
        return None
    return (
        f"The {first.title} is over {_UNLIKE_SCALES} times as large on {sizes[max(sizes)]} as on "
        f"{sizes[min(sizes)]}, so an average would hide the smaller."
    )


def _scores(metric: Metric, rows: Slice, systems: Sequence[str], figures: Figures) -> Scores:
    model, *others = systems
    estimates = {each: figures(each).estimate for each in systems}
    tests = {each: tested(figures(model, each), metric.direction) for each in others}
    return Scores(metric, rows, estimates, tests)


def _compared(scores: Sequence[Scores], model: str, plan: Plan) -> list[MetricComparison]:
    """Whatever their metrics, the marks on all the datasets are one family."""
    members = [(each, *test) for each in scores for test in each.tests.items()]
    judged = judged_together([test for *_, test in members], None, plan.adjust)
    size = sum(each.p_value is not None for each in judged)
    return [
        MetricComparison(
            **vars(result),
            system=model,
            baseline=baseline,
            metric=each.metric.name,
            slice=each.slice,
            family="the datasets against the baselines",
            family_size=size,
        )
        for (each, baseline, _), result in zip(members, judged, strict=True)
    ]


def _best(scores: Scores, figures: Figures, marks: Iterable[MetricComparison]) -> tuple[str, ...]:
    """Best first. The leader is known only from these rows, so every pair is tested."""
    direction = scores.metric.direction
    values = {k: each.value for k, each in scores.estimates.items() if each.value is not None}
    pairs = list(combinations(values, 2))
    judged = judged_together([tested(figures(*pair), direction) for pair in pairs])
    verdicts = [*zip(pairs, judged, strict=True), *(((e.system, e.baseline), e) for e in marks)]
    beaten = {
        pair[each.verdict == "better"]
        for pair, each in verdicts
        if each.verdict in ("better", "worse")
    }
    order = sorted(values, key=lambda name: -GOOD_SIGNS[direction] * values[name])
    return tuple(each for each in order if each not in beaten)


def _complete(scores: Sequence[Scores], systems: Sequence[str]) -> dict[str, list[float]]:
    """The figures of the systems that have them all, turned so that higher is better."""
    found = {
        system: [
            value * GOOD_SIGNS[each.metric.direction]
            for each in scores
            if (value := each.estimates[system].value) is not None
        ]
        for system in systems
    }
    return {system: own for system, own in found.items() if len(own) == len(scores)}


def as_average(metrics: Sequence[Metric]) -> Metric:
    first = metrics[0]
    if len(titles := dict.fromkeys(each.title for each in metrics)) == 1:
        title = "average " + first.title.removeprefix("mean ")
        return replace(first, title=title if first.name == "mean" else f"average {first.title}")
    return replace(
        first,
        name="mean",
        title="average score",
        description=f"The mean over the datasets of each one's {listed(titles, 9, last='or')}.",
        _is_share=all(each._is_share for each in metrics),
    )
