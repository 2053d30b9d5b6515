"""The figures of fairness, with intervals that hold although the worst group was picked."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from howsure._array_options import (
    Options,
    Values,
    check_names,
    inference_from,
    input_notes,
    refuse_method,
    roles_from,
)
from howsure._core import checks
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.columns.indexes import by_index
from howsure._core.data.assemble import assemble
from howsure._core.data.labels import Classes
from howsure._core.data.slices import Slicing, cut
from howsure._core.document.text import capitalised
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.unpaired import Unpaired
from howsure._core.measures.base import Measure
from howsure._core.results import Estimate, Note, undefined
from howsure._core.wording import listed, quoted, suggestion
from howsure._tasks.classification.parity import FIGURES
from howsure._tasks.classification.task import Classification
from howsure._tasks.scores.task import ReadyMadeScores
from howsure.slices._fairness.outcomes import Outcome, without_truth


@dataclass(frozen=True, kw_only=True)
class GroupRates:
    """Each rate takes the favourable outcome as positive. Without a truth, there is only the first.

    The upper limits of the groups' impact ratios hold together.
    """

    group: str
    impact_ratio: Estimate
    favourable_rate: Estimate
    true_positive_rate: Estimate | None = None
    false_positive_rate: Estimate | None = None
    precision: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class Fairness:
    """How evenly the `favourable` outcome is given. Every group counts, however small.

    - `impact_ratio`: the lowest group's rate of it, over that of the `reference`, or else over the
      highest group's.
    - `demographic_parity_difference`: the highest rate minus the lowest.
    - `equal_opportunity_difference`: the same for the true positive rates.
    - `equalized_odds_difference`: the larger of that and the same for the false positive rates.
    - `groups`: each one's rates, and its own `impact_ratio`.

    The intervals allow for the worst group having been picked.
    """

    favourable: str
    reference: str | None
    impact_ratio: Estimate
    demographic_parity_difference: Estimate
    equal_opportunity_difference: Estimate | None = None
    equalized_odds_difference: Estimate | None = None
    groups: tuple[GroupRates, ...]
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        lines = [f"With {quoted(self.favourable)} as the favourable outcome:"]
        lines += [f"{capitalised(FIGURES[k].title)}: {v}" for k, v in figures_in(self).items()]
        return "\n".join([*lines, *map(str, self.warnings)])


def figures_in(found: Fairness) -> dict[str, Estimate]:
    return {name: getattr(found, name) for name in FIGURES if getattr(found, name)}


@by_index
def fairness(
    y_true: Values,
    y_pred: Values,
    by: Values,
    *,
    reference: object = None,
    favourable: object = None,
    **options: Unpack[Options],
) -> Fairness:
    """The impact ratio and the usual differences between the groups of `by`.

    The `favourable` outcome is the positive class, unless you name another, as for a risk score.
    Where there is no truth, give `None` as `y_true`.

    >>> hired, sex = [1] * 60 + [0] * 40 + [1] * 30 + [0] * 70, ["m"] * 100 + ["f"] * 100
    >>> print(fairness(None, hired, sex).impact_ratio)
    0.500 (95% CI 0.344 to 0.706), n = 200
    """
    refuse_method(options)
    task = ReadyMadeScores() if y_true is None else Classification()
    idle = {"threshold": None} if y_true is None else {}
    check_names({**options, **idle}, task, "fairness" + " without y_true" * bool(idle))
    roles, order = roles_from(task, y_true, {"y_pred": y_pred}, options)
    column, outcome = ArrayColumn(by, "by"), None
    checks.same_length({"y_pred": len(roles.systems[0].columns[0]), "by": len(column)})
    if y_true is None:
        roles, outcome = without_truth(roles, favourable)
    rows = assemble(roles, order)
    outcome, slicing = outcome or Outcome.of(rows.truth, favourable), cut(column, rows.rows)
    designs = [rows.design.take(each) for each in slicing.rows_of]
    measures = {}
    for key, metric in outcome.rates(rows.truth).items():
        whole = metric._over(rows.truth, rows.model, rows.design)
        measures[key] = [*map(whole.take, slicing.rows_of, designs)]
    found = fairness_of(measures, slicing, reference, outcome.name, inference_from(options))
    return replace(found, warnings=(*input_notes(rows), *slicing.notes))


def place_of(reference: object, slicing: Slicing) -> int | None:
    if reference is None:
        return None
    if (place := Classes(slicing.values).find(reference)) is None:
        raise InputError(
            f"The reference group {quoted(reference)} is not among those of "
            f"{quoted(slicing.column)}: {listed(map(quoted, slicing.values), 12)}."
            + suggestion(str(reference), slicing.values)
        )
    return place


def fairness_of(
    measures: Mapping[str, Sequence[Measure]],
    slicing: Slicing,
    reference: object,
    favourable: str,
    inference: Inference,
    columns: int = 1,
) -> Fairness:
    """From each rate on each slice. That a disparity is clear allows for this many `columns`."""
    measures = {k: [m.under(m.design.unstratified) for m in own] for k, own in measures.items()}
    rates = {k: [infer([m], inference).estimate for m in own] for k, own in measures.items()}
    place, selected = place_of(reference, slicing), measures["favourable_rate"]
    lowest, ratios = _ratios(selected, place, inference, columns)
    figures = {"demographic_parity_difference": _widest([selected], inference, columns)}
    if "true_positive_rate" in measures:
        errors = [measures["true_positive_rate"], measures["false_positive_rate"]]
        # Both allow for the two rates, so that the first is never clear without the second.
        figures["equal_opportunity_difference"] = _widest(errors[:1], inference, 2 * columns)
        figures["equalized_odds_difference"] = _widest(errors, inference, 2 * columns)
    groups = (
        GroupRates(group=name, impact_ratio=ratios[at], **{k: own[at] for k, own in rates.items()})
        for at, name in enumerate(slicing.values)
    )
    return Fairness(
        favourable=favourable,
        reference=None if place is None else slicing.values[place],
        impact_ratio=lowest,
        groups=tuple(groups),
        warnings=(),
        **figures,
    )


_TOO_FEW = "Fewer than two groups have the kind of row that it needs."


def _widest(rates: Sequence[Sequence[Measure]], inference: Inference, among: int) -> Estimate:
    """The largest gap in any of the rates. A group that lacks a rate could have any."""
    n = sum(each.support.rows for rate in rates for each in rate if each.is_defined)
    blank, found = undefined(_TOO_FEW, inference.confidence_level, n), []
    for rate in rates:
        if len(known := [each for each in rate if each.is_defined]) < 2:
            return blank
        apart = Unpaired(known, inference, among=math.comb(len(known), 2) * among, exact=True)
        (low, high), value = apart.largest(), np.ptp([each.value or 0 for each in apart.estimates])
        found.append((value, low, high if len(known) == len(rate) else 1))
    value, low, high = np.max(found, axis=0).tolist()
    return replace(blank, value=value, low=low, high=high, method=apart.method, reason=None)


def _ratios(
    rates: Sequence[Measure], reference: int | None, inference: Inference, columns: int
) -> tuple[Estimate, list[Estimate]]:
    """The lowest of the groups' ratios, and each one's.

    A rate over the highest is the least of its ratios to all the rates, its own among them.
    """
    count, level = len(rates), inference.confidence_level
    pairs = math.comb(count, 2) if reference is None else count - 1
    apart = Unpaired(rates, inference, among=max(pairs, 1) * columns, exact=True)
    values, sizes = [e.value or 0 for e in apart.estimates], [e.n for e in apart.estimates]
    over = list(range(count)) if reference is None else [reference]
    top = max(values[at] for at in over)
    if count < 2 or not top:
        whom = "any group" if reference is None else "the reference group"
        reason = f"No row of {whom} gets the favourable outcome." if count > 1 else _TOO_FEW
        return undefined(reason, level, sum(sizes)), [undefined(reason, level, n) for n in sizes]

    def ratio(value: float, low: float, high: float, n: int) -> Estimate:
        if math.isinf(high):
            return undefined("The reference group has too little data for it.", level, n, value)
        ends = min(low, value), max(high, value)
        return Estimate(
            value=value, low=ends[0], high=ends[1], confidence_level=level, n=n, method="ratios"
        )

    lows, highs = (each[:, over].min(axis=1) for each in apart.ratios())
    figures = np.column_stack([np.divide(values, top), lows, highs]).tolist()
    value, low, high = np.min([e for at, e in enumerate(figures) if at != reference], 0).tolist()
    each = [
        ratio(value, low, high, n) for (value, low, high), n in zip(figures, sizes, strict=True)
    ]
    return ratio(value, low, high, sum(sizes)), each
