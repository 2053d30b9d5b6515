"""Adjusting each family of tests, and giving the verdicts that follow."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from howsure._core.inference.comparisons import judged_together
from howsure._core.inference.multiplicity import adjusted
from howsure._engine.plan import Plan
from howsure._engine.record.base import MetricEstimate
from howsure._engine.record.evaluation import MetricComparison, SliceTest
from howsure._engine.scoring import Scores


def estimates_of(results: Sequence[Scores]) -> list[MetricEstimate]:
    return [
        MetricEstimate(**vars(estimate), system=name, metric=each.metric.name, slice=each.slice)
        for each in results
        for name, estimate in each.estimates.items()
    ]


def comparisons_of(
    results: Sequence[Scores], model: str, naive: str | None, plan: Plan
) -> list[MetricComparison]:
    """The naive baseline has families of its own, so that showing it costs the others nothing."""
    primary, families = results[0].metric.name, defaultdict(list)
    for each in results:
        for baseline, tested in each.tests.items():
            family = "the primary metric" if each.metric.name == primary else "the other metrics"
            if each.slice:
                family = f"{each.metric.title} on the slices"
            family += " against the " + ("naive baseline" if baseline == naive else "baselines")
            families[family].append((each, baseline, tested))
    records = []
    for family, members in families.items():
        tests = [tested for _, _, tested in members]
        margin = plan.margin if members[0][0].metric.name == primary else None
        judged = judged_together(tests, margin, plan.adjust)
        size = sum(each.p_value is not None for each in tests)
        for (each, baseline, _), result in zip(members, judged, strict=True):
            records.append(
                MetricComparison(
                    **vars(result),
                    system=model,
                    baseline=baseline,
                    metric=each.metric.name,
                    slice=each.slice,
                    family=family,
                    family_size=size,
                )
            )
    return records


def slice_tests_of(results: Sequence[Scores], model: str, plan: Plan) -> list[SliceTest]:
    """Each metric's slices are one family."""
    families = defaultdict(list)
    for each in results:
        if each.gap is not None:
            families[each.metric.name].append((each, each.gap))
    records = []
    for members in families.values():
        p_values = [gap.test.p_value for _, gap in members]
        for (each, gap), p in zip(members, adjusted(p_values, plan.adjust), strict=True):
            verdict: Literal["weaker", "higher", "lower", "inconclusive", "untested"]
            verdict = "untested" if p is None else "inconclusive"
            if p is not None and p <= plan.inference.alpha:
                above = (each.estimates[model].value or 0) > (gap.rest.value or 0)
                verdict = "weaker" if each.metric.direction else "higher" if above else "lower"
            records.append(
                SliceTest(
                    system=model,
                    metric=each.metric.name,
                    slice=each.slice,
                    rest=gap.rest,
                    low=gap.limits[0],
                    high=gap.limits[1],
                    p_value=gap.test.p_value,
                    p_adjusted=p,
                    verdict=verdict,
                    method=gap.test.method,
                    reason=gap.test.reason,
                    family_size=len(p_values) - p_values.count(None),
                )
            )
    return records
