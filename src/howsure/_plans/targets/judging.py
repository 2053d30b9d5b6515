"""Judging each target on its interval."""

import math
from collections.abc import Iterator
from dataclasses import replace

from howsure._core.document.numbers import interval_of
from howsure._core.errors import InputError
from howsure._core.inference.comparisons import rounded_up
from howsure._core.inference.interval import z_for
from howsure._core.inference.requirements import Decision, Requirement
from howsure._engine.inputs import Inputs
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.record.writeup import Quantity, Shortfall, TargetResult
from howsure._plans.plan_file import PlanFile, Target
from howsure._plans.targets.checks import about, bounds_of, is_recalibrated, metric_key
from howsure._plans.targets.quantities import (
    chosen,
    comparison_for,
    of_fairness,
    perturbations,
    planned_quantity,
    quantity,
)
from howsure._plans.targets.shortfall import explained
from howsure._tasks.classification.parity import FIGURES
from howsure.retraining._saved import RetrainingPart
from howsure.stress._saved import StressPart


def bars_of(target: Target | TargetResult) -> list[Requirement]:
    sides = ((target.at_least, 1), (target.at_most, -1))
    return [Requirement(value, sign) for value, sign in sides if value is not None]


def decision(bars: list[Requirement], found: Quantity) -> Decision:
    """A figure that leaves out failed calls can miss a bar, but cannot show that it is met."""
    outcomes = {bar.outcome(found.estimate) for bar in bars}
    if "missed" in outcomes:
        return "missed"
    return "met" if outcomes == {"met"} and not found.failed else "undecided"


def deciding(plan: PlanFile, evaluation: Evaluation, target: Target) -> Quantity:
    """The target's figure. Where it must hold for several, the one that is furthest from that."""
    bars = bars_of(target)
    if metric_key(target.metric) in FIGURES:
        every = of_fairness(evaluation, target)
    elif target.slice is None or "=" in target.slice:
        return planned_quantity(plan, evaluation, target)
    else:
        every = list(_on_each_slice(plan, evaluation, target))

    def room(found: Quantity) -> tuple[int, float]:
        outcome, estimate = decision(bars, found), found.estimate
        # A miss is as sure as its better end is far off. Short of that, the worse end decides.
        ends = [[bar.lead(end) for end in interval_of(estimate) or ()] for bar in bars]
        lead = min((max if outcome == "missed" else min)(each, default=-math.inf) for each in ends)
        return ("missed", "undecided", "met").index(outcome), lead

    return min(every, key=room)


def _on_each_slice(plan: PlanFile, evaluation: Evaluation, target: Target) -> Iterator[Quantity]:
    """Any slice could miss by chance, so the limit that shows a miss is at Bonferroni's level.

    All must meet the target, so the other limit needs no correction (Berger 1982).
    """
    every = [each.slice[0] for each in evaluation.slices]
    column = chosen("slices of", str(target.slice).strip(), (each.column for each in every))
    values = [each.value for each in every if each.column == column]
    alpha = 1 - evaluation.settings.confidence_level
    wider = z_for(alpha / len(values)) / z_for(alpha)
    tests = {(each.metric, each.slice): each for each in evaluation.slice_tests}
    for name in values:
        one = target.model_copy(update={"slice": f"{column}={name}"})
        found = planned_quantity(plan, evaluation, one)
        estimate, test = found.estimate, tests.get((found.metric, found.slice))
        if estimate.value is not None and (ends := interval_of(estimate)):
            low, high = (estimate.value + wider * (end - estimate.value) for end in ends)
            if test and not found.versus and test.low is not None and test.high is not None:
                low, high = min(low, test.low), max(high, test.high)
            else:  # The short side of a skewed interval grows faster than that.
                reach = max(estimate.value - low, high - estimate.value)
                low, high = estimate.value - reach, estimate.value + reach
            least, most = bounds_of(plan, target) or (-math.inf, math.inf)
            low = ends[0] if target.at_most is None else max(low, min(least, ends[0]))
            high = ends[1] if target.at_least is None else min(high, max(most, ends[1]))
            if found.share and not found.versus:
                low, high = max(low, 0), min(high, 1)
            estimate = replace(estimate, low=low, high=high)
        yield found.model_copy(update={"across": column, "estimate": estimate})


def judged_targets(
    plan: PlanFile, evaluation: Evaluation, inputs: Inputs | None
) -> tuple[TargetResult, ...]:
    results = []
    for number, target in enumerate(plan.targets, 1):
        with about(f"Target {number}"):
            found = deciding(plan, evaluation, target)
        outcome, shortfall = decision(bars_of(target), found), None
        if outcome == "missed":
            shortfall = _shortfall(plan, evaluation, inputs, target, found)
        stated = target.model_dump(include={"name", "at_least", "at_most"})
        result = TargetResult(**stated, found=found, outcome=outcome, shortfall=shortfall)
        results.append(_with_outlook(evaluation, result) if outcome == "undecided" else result)
    return tuple(results)


def _with_outlook(evaluation: Evaluation, result: TargetResult) -> TargetResult:
    found, estimate = result.found, result.found.estimate
    open_bars = [bar for bar in bars_of(result) if bar.outcome(estimate) == "undecided"]
    if estimate.value is None or estimate.low is None or not open_bars:
        return result
    failing = [bar for bar in open_bars if bar.lead(estimate.value) < 0]
    is_flat = found.share and found.versus is None and estimate.value in (0, 1)
    is_flat &= found.metric not in FIGURES
    if found.share and found.versus is not None and found.stress is None:
        is_flat = comparison_for(evaluation, found).disagreements == 0
    needed = [b.rows_to_decide(estimate, found.rows, is_flat=is_flat) for b in failing or open_bars]
    rows = None if None in needed else max(rounded_up(found.rows * 1.1), *filter(None, needed))
    if (retrained := evaluation.part(RetrainingPart).retraining) and retrained.fold is None:
        rows = None  # More rows do nothing about the differences between runs.
    return result.model_copy(update={"leans": "missed" if failing else "met", "rows_needed": rows})


def _shortfall(
    plan: PlanFile, evaluation: Evaluation, inputs: Inputs | None, target: Target, found: Quantity
) -> Shortfall:
    estimate = found.estimate
    bar = next(each for each in bars_of(target) if each.outcome(estimate) == "missed")
    value, low, high = (each or 0.0 for each in (estimate.value, estimate.low, estimate.high))
    worst, best = (low, high)[:: bar.sign]
    gap = replace(estimate, value=-bar.lead(value), low=-bar.lead(best), high=-bar.lead(worst))
    shortfall = Shortfall(gap=gap)
    if found.metric in FIGURES:
        return shortfall
    if is_recalibrated(plan, target):  # The rows and slices are those before the calibrator.
        return shortfall
    # The errors of one run do not explain a mean, nor do differences a ratio.
    if evaluation.part(RetrainingPart).retraining or found.relative:
        inputs = None
    if found.stress is None:
        return explained(shortfall, found, bar, evaluation, inputs)
    return shortfall.model_copy(update={"met_at": _met_at(evaluation, target, found)})


def _met_at(evaluation: Evaluation, target: Target, found: Quantity) -> float | None:
    """The hardest severity up to which the target is met."""
    if found.severity is None:
        return None
    met_at, tests = None, perturbations(evaluation.part(StressPart).stress, str(found.stress))
    for severity in sorted({test.severity for _, test in tests if test.severity < found.severity}):
        try:
            milder = quantity(evaluation, target.model_copy(update={"severity": severity}))
        except InputError:
            continue
        if decision(bars_of(target), milder) != "met":
            break
        met_at = severity
    return met_at
