"""Whether the test set is large enough to decide each target, from its size and labels alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Mask
from howsure._core.inference.cautions import FEW_ROWS
from howsure._core.inference.comparisons import POWER_DEVIATE, rounded_up
from howsure._core.inference.effective_size import shrunk_size
from howsure._core.inference.interval import edge, t_for
from howsure._core.inference.methods.proportions import plain_wilson
from howsure._core.inference.requirements import Requirement
from howsure._core.measures.rankings import newcombe_variance
from howsure._core.wording import counted
from howsure._plans.plan_file import PlanFile, Target
from howsure._plans.registration.commitment import bar_of, subject_of
from howsure._plans.registration.known_rows import KnownRows
from howsure._plans.targets.checks import metric_key
from howsure._plans.targets.judging import bars_of

# The rows that a figure from 0 to 1 rests on. That of a whole confusion table is a rough guide.
_RESTS_ON = {
    **dict.fromkeys(("accuracy", "exact_match", "interval_coverage", "mean", "top"), "row"),
    **dict.fromkeys(("recall", "false_negative_rate", "precision"), "positive"),
    **dict.fromkeys(("f1", "average_precision"), "positive"),
    **dict.fromkeys(
        ("specificity", "false_positive_rate", "negative_predictive_value"), "negative"
    ),
    **dict.fromkeys(("roc_auc", "balanced_accuracy", "f1_macro", "mcc"), "rarest"),
}
# A model that must be further than this beyond its target is held to another one in effect.
_FAIR_LEAD = 0.05
# Assumed of two systems: the share of rows on which they disagree, and their AUC.
_DISAGREEMENT, _AUC = 0.1, 0.8
# The mean of p(1 - p) for a calibrated model with typical scores.
_SPREAD = 0.17


@dataclass(frozen=True)
class Forecast:
    """A sentence on one target. It `warns` if the test set is too small to decide that."""

    text: str
    warns: bool


@dataclass(frozen=True)
class _Evidence:
    """`worth` is in independent rows, and `others` that of the rows of the other class.

    Those are the best case. `if_alike` is the worst, in which a group counts as one row.
    """

    words: str
    worth: float
    others: float
    deviate: float
    if_alike: "_Evidence | None" = None


def forecasts(plan: PlanFile, material: KnownRows) -> Iterator[Forecast]:
    for number, target in enumerate(plan.targets, 1):
        if target.stress is None and (inside := material.rows_of(target.slice)) is not None:
            evidence = _evidence(plan, material, inside, _rests_on(plan, target))
            found = [_forecast(plan, target, bar, evidence) for bar in bars_of(target)]
            text, warns = max(found, key=lambda each: each[1])
            opening = f"Target {number}, {subject_of(target)} {bar_of(target)},"
            fault = " is unlikely to be decided with only" if warns else " will be judged on"
            yield Forecast(f"{opening}{fault} {evidence.words}. {text}", warns)


def _rests_on(plan: PlanFile, target: Target) -> str | None:
    name = metric_key(target.metric)
    if plan.data.label is None:
        bounds, bars = plan.analysis.bounds, [abs(bar.value) for bar in bars_of(target)]
        return "row" if bounds == [0, 1] or (bounds is None and max(bars) <= 1) else None
    return _RESTS_ON.get("top" if name.startswith("top_") else name)


def _evidence(plan: PlanFile, material: KnownRows, inside: Mask, kind: str | None) -> _Evidence:
    design, among, noun = material.design, inside, "row"
    if kind not in (None, "row") and material.classes is not None:
        sizes = np.bincount(material.classes[inside], minlength=material.classes.max() + 1)
        if kind == "rarest" or material.positive is None:
            among, noun = inside & (material.classes == sizes.argmin()), "row of the rarest class"
        else:
            among = inside & ((material.classes == material.positive) == (kind == "positive"))
            noun = str(kind)
    if not among.any():
        return _Evidence(f"no {noun}", 0, 0, 1)

    def worth(rows: Mask) -> float:
        support = design.support(rows)
        is_plain = design.groups is None or not support.rows
        size = support.effective_rows if support.rows else 0
        return size if is_plain else shrunk_size(size, support.effective_units)

    support, plural = design.support(among), noun.replace("row", "rows") if " " in noun else None
    words, own, freedom = counted(support.rows, noun, plural), worth(among), math.inf
    if design.groups is not None:
        words += f" in {counted(support.units, design.unit_name)}"
        freedom = max(support.effective_units - 1, 1)
    others = worth(inside & ~among)
    if kind not in (None, "row") and material.classes is None:
        words, own, others = f"{words} (if half are positive)", own / 2, own / 2
    found = _Evidence(words, own, others, t_for(1 - plan.analysis.confidence_level, freedom))
    if design.groups is None:
        return found
    groups = support.effective_units
    return replace(found, if_alike=replace(found, worth=groups, others=min(others, groups)))


def _forecast(
    plan: PlanFile, target: Target, bar: Requirement, seen: _Evidence
) -> tuple[str, bool]:
    name = metric_key(target.metric)
    if not seen.worth or (name == "roc_auc" and not seen.others):
        return "The figure will be undefined.", True
    if name == "ece" and bar.sign < 0:
        reach = math.sqrt(2 / math.pi * plan.analysis.bins) + seen.deviate + POWER_DEVIATE
        limit = reach * math.sqrt(_SPREAD / seen.worth)
        text = f"Even for a perfectly calibrated model, the interval could reach about {limit:.2g}"
        return text + ", or more if errors cluster within groups" * bool(
            seen.if_alike
        ) + ".", limit > bar.value
    if _rests_on(plan, target) is None:
        return "How wide its interval is will depend on the results.", seen.worth < FEW_ROWS
    needed, room = _needed(name, target, bar, seen)
    if needed is None:
        return "Even a perfect model would not meet it on so few rows.", True
    text = (
        f"For an 80% chance of meeting it, the true {'difference' if target.versus else 'value'} "
        f"must be about {needed:.3f} or {'more' if bar.sign > 0 else 'less'}"
    )
    if seen.if_alike is not None:
        worst = _needed(name, target, bar, seen.if_alike)[0]
        text += (
            "; if errors cluster within groups, "
            f"{'no value is enough' if worst is None else f'{worst:.3f}'}"
        )
    text += "."
    expected = target.expected
    if expected is None and target.versus is not None and bar.lead(0) > 0:
        expected = 0  # Non-inferiority is asked of a model that is just as good.
    if expected is None:
        return text, bar.lead(needed) > min(_FAIR_LEAD, room / 2)
    if bar.lead(expected) <= 0:
        return f"{text} The expected {expected:g} would not meet it.", True
    if (growth := (bar.lead(needed) / max(bar.lead(expected), 1e-9)) ** 2) > 1:
        text += (
            f" If it is {expected:g}, you need about {rounded_up(growth * 10) / 10:,g} times as "
            "much data."
        )
    return text, growth > 1


def _needed(
    name: str, target: Target, bar: Requirement, seen: _Evidence
) -> tuple[float | None, float]:
    """The true value that clears the bar 80% of the time, and how far beyond it one can be."""
    best = 1.0 if bar.sign > 0 else -1.0 if target.versus or name == "mcc" else 0.0
    if target.versus is not None:
        variance = _DISAGREEMENT / seen.worth
        if name == "roc_auc":  # Two AUCs that correlate by a half.
            variance = newcombe_variance(_AUC, seen.worth, seen.others)
        needed = bar.value + bar.sign * (seen.deviate + POWER_DEVIATE) * math.sqrt(variance)
        return needed if abs(needed) <= 1 else None, bar.lead(best)

    def error(value: float) -> float:
        value = max(value, 0)
        if name == "roc_auc":
            return math.sqrt(max(newcombe_variance(value, seen.worth, seen.others), 0))
        return math.sqrt(value * (1 - value) / seen.worth)

    def is_shown(value: float) -> bool:
        if name == "roc_auc":
            return bar.lead(value) >= seen.deviate * error(bar.value)
        return bar.lead(plain_wilson(max(value, 0), seen.worth, seen.deviate)[bar.sign < 0]) >= 0

    if not is_shown(best):
        return None, bar.lead(best)
    shown = edge(is_shown, best, bar.value)
    needed = edge(
        lambda true: bar.sign * (true - shown) >= POWER_DEVIATE * error(true), best, shown
    )
    return needed, bar.lead(best)
