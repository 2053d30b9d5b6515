"""Whether the test set is large enough to decide each target, from its size and labels alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaincinv

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.columns.column import Column
from howsure._core.columns.vectors import one_hot_decoded
from howsure._core.data.assemble import assemble
from howsure._core.data.design import Design
from howsure._core.data.marked_rows import edge_sets, marked, marks_a_column
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import Sampling
from howsure._core.data.slices import Slicing, cut
from howsure._core.inference.anytime import at_one_look
from howsure._core.inference.cautions import FEW_ROWS
from howsure._core.inference.comparisons import POWER_DEVIATE, rounded_up
from howsure._core.inference.effective_size import shrunk_size
from howsure._core.inference.interval import edge, t_for
from howsure._core.inference.methods.proportions import plain_wilson, tango
from howsure._core.inference.requirements import Requirement
from howsure._core.logs.further_scores import ScoreSpec
from howsure._core.measures.rankings import newcombe_variance
from howsure._core.metric import RestsOn
from howsure._core.sizing.paired import USUAL_POWER
from howsure._core.tables import Table, read_table
from howsure._core.wording import counted
from howsure._engine.inputs import Inputs
from howsure._engine.record.base import Condition, Slice
from howsure._plans.plan_file import PlanFile, Target
from howsure._plans.registration.commitment import stated
from howsure._plans.registration.sources import has_classes, tasks_of, words_of
from howsure._plans.targets.checks import metric_key, slices_of
from howsure._plans.targets.judging import bars_of
from howsure._plans.targets.quantities import chosen, slice_named
from howsure._tasks.catalogue import catalogued
from howsure._tasks.classification.parity import FIGURES
from howsure._tasks.classification.reading.truth import read_class_truth
from howsure._tasks.classification.task import Classification
from howsure._tasks.scores.task import ReadyMadeScores
from howsure.labels._sampling.record import Record
from howsure.retraining._estimators import OverRetraining, widening

# A model that must be further than this beyond its target is held to another one in effect.
_FAIR_LEAD = 0.05
# Assumed of two systems: the share of rows on which they disagree, and their AUC.
_DISAGREEMENT, _AUC = 0.1, 0.8
# The mean of p(1 - p) for a calibrated model with typical scores.
_SPREAD = 0.17


@dataclass(frozen=True)
class KnownRows:
    """`classes` has each row's code, if there are labels. `awaited` slice columns are not there."""

    design: Design
    classes: Ints | None
    positive: int | None
    slicings: Sequence[Slicing]
    awaited: Sequence[str] = ()
    # Until the predictions are there, take the usual split.
    fold_counts: Sequence[int] = (5,)

    @classmethod
    def of_inputs(cls, inputs: Inputs) -> Self:
        truth = inputs.predictions.truth
        classes = truth.codes if truth.task.has_classes else None
        known = cls(inputs.predictions.design, classes, truth.positive, inputs.slicings)
        if isinstance(estimator := inputs.plan.inference.estimator, OverRetraining):
            return replace(known, fold_counts=estimator.fold_counts)
        return known

    @classmethod
    def of_tables(cls, plan: PlanFile, paths: Sequence[str], sample: Record | None) -> Self:
        data, id = plan.data, plan.data.id or (sample.id if sample else None)
        group = data.group or (sample.group if sample else None)
        names, echoed = [*words_of(plan), *filter(None, [group])], sample.shown if sample else ()
        within = [*filter(None, [plan.systems.rater, data.repeat, data.fold])]
        table = read_table(paths, names=names, id=id, within=within, echoed=echoed)
        design = (group, data.stratum, data.weight, data.time)
        sampling = Sampling(*(table.column(e) if e and table.has(e) else None for e in design))
        aside = list(_marked(plan, table))
        if sample is not None:
            weights = _weights(sample, table.column(str(id)))
            aside.append(weights == 0)
            sampling = replace(sampling, weight=ArrayColumn(weights, "the sample's weights"))
        nothing, truth = SystemColumns("none", [ArrayColumn(np.zeros(table.rows), "none")]), None
        label = table.column(data.label) if data.label and table.has(data.label) else None
        if label is not None and label.cells.dtype.is_nested() and not has_classes(plan):
            aside.append(label.cells.is_null().to_numpy())
        elif label is not None and label.texts().levels:
            aside.append(label.texts().codes < 0)
            if has_classes(plan):
                roles = Roles(Classification(), one_hot_decoded(label), [], positive=data.positive)
                truth = read_class_truth(label, roles)[0]
        set_aside = [(rows, "they are not test rows") for rows in (*aside, table.repeats)]
        rows = assemble(
            Roles(ReadyMadeScores(), None, [nothing], sampling, missing="drop", set_aside=set_aside)
        )
        return cls(
            rows.design,
            None if truth is None else truth.codes[rows.rows],
            None if truth is None else truth.positive,
            [cut(table.column(name), rows.rows) for name in slices_of(plan) if table.has(name)],
            [name for name in slices_of(plan) if not table.has(name)],
        )

    def rows_of(self, wanted: str | None) -> Mask | None:
        """Those of a slice, which is refused if its column has no such value.

        Of a whole column, they are those of its smallest slice.
        """
        if wanted is None:
            return np.ones(self.design.n, np.bool_)
        if wanted.partition("=")[0].strip() in self.awaited:
            return None
        known: dict[Slice, tuple[Slicing, int]] = {
            (Condition(column=each.column, value=value),): (each, code)
            for each in self.slicings
            for code, value in enumerate(each.values)
        }
        if "=" not in wanted:
            columns = {each.column: each for each in self.slicings}
            slicing = columns[chosen("slices of", wanted.strip(), columns)]
            return np.asarray(slicing.codes == slicing.sizes.argmin())
        slicing, code = known[slice_named(wanted, known)]
        return np.asarray(slicing.codes == code)


def _marked(plan: PlanFile, table: Table) -> Iterator[Mask]:
    """The rows that have another use."""
    data = plan.data
    marks: dict[str, Sequence[str | None]] = {
        "validation": [data.validation],
        "train": data.train,
        "out_of_scope": [data.out_of_scope],
    }
    for key, own in marks.items():
        yield from (marked(table, e, key) for e in own if e and marks_a_column(table, e))
    for mark in (each for each in data.edge_cases if marks_a_column(table, each)):
        yield from (rows for _, rows in edge_sets(table, mark))


def _weights(sample: Record, ids: Column) -> Floats:
    """0 for a row that was not drawn."""
    weights = {
        id: stratum.rows / drawn
        for at, (stratum, drawn) in enumerate(zip(sample.strata, sample.rows_drawn, strict=True))
        for each in sample.rounds
        for id in each.ids[at]
    }
    return np.array([weights.get(each, 0.0) for each in ids.texts().levels])[ids.texts().codes]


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


def forecasts(plan: PlanFile, known: KnownRows) -> Iterator[tuple[str, bool]]:
    """A sentence on each target, and whether it warns that the test set is too small."""
    for number, target in enumerate(plan.targets, 1):
        if target.stress is None and (inside := known.rows_of(target.slice)) is not None:
            evidence = _evidence(plan, known, inside, _rests_on(plan, target))
            found = [_forecast(plan, target, bar, evidence) for bar in bars_of(target)]
            text, warns = max(found, key=lambda each: each[1])
            fault = "is unlikely to be decided with only" if warns else "will be judged on"
            least = " in the smallest slice" * ("=" not in (target.slice or "="))
            words = f"{stated(target)}, {fault} {evidence.words}{least}"
            yield f"Target {number}, {words}. {text}", warns


def _rests_on(plan: PlanFile, target: Target) -> RestsOn | None:
    is_amount = target.relative or ScoreSpec.parsed(target.metric).kind
    if is_amount or metric_key(target.metric) in FIGURES:
        return None
    if plan.data.label is None:
        bounds, bars = plan.analysis.bounds, [abs(bar.value) for bar in bars_of(target)]
        return "row" if bounds == [0, 1] or (bounds is None and max(bars) <= 1) else None
    if metric := catalogued(target.metric):
        is_meant = metric._task in {each.general for each in tasks_of(plan)}
        return metric._rests_on if is_meant else None
    return "row" if metric_key(target.metric) == "interval_coverage" else None


def _evidence(plan: PlanFile, known: KnownRows, inside: Mask, kind: RestsOn | None) -> _Evidence:
    design, among, noun = known.design, inside, "row"
    if kind not in (None, "row") and known.classes is not None:
        sizes = np.bincount(known.classes[inside], minlength=known.classes.max() + 1)
        if kind in ("rarest", "pair") or known.positive is None:
            among, noun = inside & (known.classes == sizes.argmin()), "row of the rarest class"
        else:
            among = inside & ((known.classes == known.positive) == (kind == "positive"))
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
    if kind not in (None, "row") and known.classes is None:
        words, own, others = f"{words} (if half are positive)", own / 2, own / 2
    alpha = 1 - plan.analysis.confidence_level
    alpha = at_one_look(alpha, support.units) if plan.is_anytime else alpha
    factor = widening(known.fold_counts) if plan.data.fold else 1
    found = _Evidence(words, own, others, t_for(alpha, freedom) * factor)
    if design.groups is None:
        return found
    groups = support.effective_units
    return replace(found, if_alike=replace(found, worth=groups, others=min(others, groups)))


def _forecast(
    plan: PlanFile, target: Target, bar: Requirement, seen: _Evidence
) -> tuple[str, bool]:
    kind = _rests_on(plan, target)
    if not seen.worth or (kind == "pair" and not seen.others):
        return "The figure will be undefined.", True
    if metric_key(target.metric) == "ece" and bar.sign < 0:
        reach = math.sqrt(2 / math.pi * plan.analysis.bins) + seen.deviate + POWER_DEVIATE
        limit = reach * math.sqrt(_SPREAD / seen.worth)
        text = f"Even for a perfectly calibrated model, the interval could reach about {limit:.2g}"
        text += ", or more if errors cluster within groups" * bool(seen.if_alike)
        return f"{text}.", limit > bar.value
    if kind is None:
        return "How wide its interval is will depend on the results.", seen.worth < FEW_ROWS
    needed, room = _needed(kind, target, bar, seen)
    if needed is None:
        return "Even a perfect model would not meet it on so few rows.", True
    text = (
        f"For an 80% chance of meeting it, the true {'difference' if target.versus else 'value'} "
        f"must be about {needed:.3f} or {'more' if bar.sign > 0 else 'less'}"
    )
    if seen.if_alike is not None:
        worst = _needed(kind, target, bar, seen.if_alike)[0]
        enough = "no value is enough" if worst is None else f"{worst:.3f}"
        text += f"; if errors cluster within groups, {enough}"
    are_runs = plan.systems.runs or (plan.data.repeat and not plan.data.fold)
    text += ", even if all its runs agree." if are_runs else "."
    expected = target.expected
    if expected is None and target.versus is not None and bar.lead(0) > 0:
        expected = 0  # Non-inferiority is asked of a model that is just as good.
    if expected is None:
        return text, bar.lead(needed) > min(_FAIR_LEAD, room / 2)
    if bar.lead(expected) <= 0:
        return f"{text} The expected {expected:g} would not meet it.", True
    if (growth := (bar.lead(needed) / max(bar.lead(expected), 1e-9)) ** 2) > 1:
        times = rounded_up(growth * 10) / 10
        text += f" If it is {expected:g}, you need about {times:,g} times as much data."
    return text, growth > 1


def _needed(
    kind: RestsOn, target: Target, bar: Requirement, seen: _Evidence
) -> tuple[float | None, float]:
    """The true value that clears the bar 80% of the time, and how far beyond it one can be."""
    metric = catalogued(target.metric)
    can_be_negative = target.versus or (metric and metric.bounds == (-1, 1))
    best = 1.0 if bar.sign > 0 else -1.0 if can_be_negative else 0.0
    if target.versus is not None:
        needed = _needed_difference(kind, bar, seen)
        return needed if abs(needed) < 1 else None, bar.lead(best)
    if kind == "pair":
        return _needed_auc(bar, seen), bar.lead(best)
    if not can_be_negative:
        return _needed_share(bar, seen.worth, seen.deviate), bar.lead(best)
    # A correlation is about twice a share of agreements less 1. A rare class limits their number.
    rows = min(seen.worth + seen.others, 3 * seen.worth)
    share = _needed_share(replace(bar, value=(bar.value + 1) / 2), rows, seen.deviate)
    return None if share is None else 2 * share - 1, bar.lead(best)


def _needed_difference(kind: RestsOn, bar: Requirement, seen: _Evidence) -> float:
    rows = seen.worth
    if kind == "pair":  # Two AUCs that correlate by a half.
        error = math.sqrt(newcombe_variance(_AUC, rows, seen.others))
        return bar.value + bar.sign * (seen.deviate + POWER_DEVIATE) * error

    def is_shown(gap: float) -> bool:
        apart = max(_DISAGREEMENT, abs(gap))
        limits = tango((apart + gap) * rows / 2, (apart - gap) * rows / 2, rows, seen.deviate)
        return bar.lead(limits[bar.sign < 0]) >= 0

    shown = edge(is_shown, bar.sign, -bar.sign, 6)
    return shown + bar.sign * POWER_DEVIATE * math.sqrt(max(_DISAGREEMENT, abs(shown)) / rows)


def _needed_share(bar: Requirement, rows: float, deviate: float) -> float | None:
    """By the binomial law: only a whole number of rows can be right."""

    def is_shown(share: float) -> bool:
        return bar.lead(plain_wilson(share, rows, deviate)[bar.sign < 0]) >= 0

    if not is_shown(best := float(bar.sign > 0)):
        return None
    slips = math.floor(abs(best - edge(is_shown, best, 1 - best)) * rows)
    short = float(betaincinv(slips + 1, rows - slips, 1 - USUAL_POWER)) if slips < rows else 1.0
    return abs(best - short)


def _needed_auc(bar: Requirement, seen: _Evidence) -> float | None:
    def error(value: float) -> float:
        return math.sqrt(max(newcombe_variance(max(value, 0), seen.worth, seen.others), 0))

    shown = bar.value + bar.sign * seen.deviate * error(bar.value)
    if not 0 <= shown <= 1:
        return None
    best = float(bar.sign > 0)
    return edge(lambda true: bar.sign * (true - shown) >= POWER_DEVIATE * error(true), best, shown)
