"""From two measures on the same rows to a `Comparison` and its verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from howsure._core.inference.estimates import Inference, Inferred, infer
from howsure._core.inference.interval import z_for
from howsure._core.inference.multiplicity import Adjustment, adjusted
from howsure._core.metrics.base import Measure
from howsure._core.metrics.means import Mean
from howsure._core.results import Comparison, Direction, Estimate, Note, Verdict

# The normal deviate for the power that `rows_needed` promises, 80%.
POWER_DEVIATE = z_for(0.4)
# Past this multiple of the rows at hand, the observed difference is too near 0 to plan for.
_MOST_GROWTH = 10_000
GOOD_SIGNS: dict[Direction | None, int] = {"higher": 1, "lower": -1}


@dataclass(frozen=True)
class Tested:
    """A difference and its test. The verdict waits until the family's p-values are adjusted."""

    difference: Estimate
    p_value: float | None
    # The sign of a difference that is good for the model; 0 if that is not known.
    good_sign: int
    direction: Direction | None
    # 0 where more rows alone would not settle it.
    rows: int
    disagreements: int | None

    def judged(self, p_adjusted: float | None, margin: float | None) -> Comparison:
        value, low, high = self.difference.value, self.difference.low, self.difference.high
        result = Comparison(
            difference=self.difference,
            p_value=self.p_value,
            p_adjusted=p_adjusted,
            verdict="inconclusive",
            margin=margin,
            disagreements=self.disagreements,
        )
        if value is None or low is None or high is None or p_adjusted is None:
            return result
        if margin is not None:
            result = replace(result, exceeds_margin=low > margin or high < -margin)
            if -margin <= low and high <= margin:
                return replace(result, verdict="equivalent")
        if (low > 0 or high < 0) and p_adjusted <= 1 - self.difference.confidence_level:
            return replace(result, verdict=self._verdict(1 if low > 0 else -1))
        rows, aim = self._rows_needed(value, (low, high), p_adjusted, margin)
        return replace(result, rows_needed=rows, rows_needed_for=aim)

    def _verdict(self, sign: int) -> Verdict:
        if self.direction is None:
            return "higher" if sign > 0 else "lower"
        if self.good_sign == 0:
            return "inconclusive"
        return "better" if sign == self.good_sign else "worse"

    def _rows_needed(
        self, value: float, limits: tuple[float, float], p_adjusted: float, margin: float | None
    ) -> tuple[int | None, Literal["difference", "equivalence"] | None]:
        """If the observed difference is the true one, and errors shrink as the root of the rows."""
        p_value, alpha = self.p_value or 1.0, 1 - self.difference.confidence_level
        growth: dict[Literal["difference", "equivalence"], float] = {}
        error = (limits[1] - limits[0]) / (2 * z_for(alpha))
        if value != 0 and error > 0:
            bar = z_for(alpha * p_value / p_adjusted)
            # Near the line, the test's own statistic is a better guide than the interval's width.
            seen = z_for(p_value) if p_value < 0.3 else abs(value) / error
            growth["difference"] = ((bar + POWER_DEVIATE) / seen) ** 2
        if margin is not None and abs(value) < margin:
            # Both limits must clear the margin; where the difference is small, either may fail.
            deviate = z_for(0.2) if abs(value) < margin / 4 else POWER_DEVIATE
            growth["equivalence"] = ((z_for(alpha) + deviate) * error / (margin - abs(value))) ** 2
        aim = min(growth, key=growth.__getitem__, default=None)
        if aim is None or growth[aim] > _MOST_GROWTH or not self.rows:
            return None, None
        return rounded_up(self.rows * max(growth[aim], 1.1)), aim


def judged_together(
    family: Sequence[Tested], margin: float | None = None, how: Adjustment = "holm"
) -> list[Comparison]:
    """The verdicts of one family of tests, each on its adjusted p-value."""
    p_values = adjusted([each.p_value for each in family], how)
    return [each.judged(p, margin) for each, p in zip(family, p_values, strict=True)]


def paired_test(
    model: Measure, baseline: Measure, direction: Direction | None, inference: Inference
) -> Tested:
    inferred = infer([model, baseline], inference)
    difference, p_value = inferred.estimate, None
    if inferred.interval is not None:
        p_value = 1.0 if difference.value == 0 else inferred.interval.p_value()
    good_sign = GOOD_SIGNS.get(direction, 0)
    if direction == "zero" and isinstance(baseline, Mean):
        good_sign = _towards_zero(model, baseline, inference)
        if good_sign == 0 and p_value is not None and p_value <= inference.alpha:
            note = Note(
                "opposite_biases", "The biases differ, but neither is shown to be nearer 0."
            )
            difference = replace(difference, warnings=(*difference.warnings, note))
    rows = model.design.n
    return Tested(difference, p_value, good_sign, direction, rows, model.disagreements(baseline))


def tested(difference: Inferred, direction: Direction | None) -> Tested:
    """A difference that was found in another way than from two measures of the same rows."""
    estimate, interval = difference.estimate, difference.interval
    p_value = None if interval is None else 1.0 if estimate.value == 0 else interval.p_value()
    return Tested(estimate, p_value, GOOD_SIGNS.get(direction, 0), direction, 0, None)


def against_constant(
    model: Inferred, constant: float, direction: Direction | None, rows: int
) -> Tested:
    """Against a value that is known exactly, the difference has just the model's own interval."""
    own, interval = model.estimate, model.interval

    def shifted(number: float | None) -> float | None:
        return None if number is None else number - constant

    difference = replace(
        own, value=shifted(own.value), low=shifted(own.low), high=shifted(own.high)
    )
    p_value = None if interval is None else interval.less(constant).p_value()
    p_value = 1.0 if difference.value == 0 and p_value is not None else p_value
    return Tested(difference, p_value, GOOD_SIGNS.get(direction, 0), direction, rows, None)


def _towards_zero(model: Measure, baseline: Mean, inference: Inference) -> int:
    """|a| < |b| just when a - b and a + b have opposite signs, so the sum's must be shown too."""
    total = infer([model, baseline.negated()], inference).estimate
    if total.low is None or total.high is None:
        return 0
    return int(total.high < 0) - int(total.low > 0)


def rounded_up(rows: float) -> int:
    """To two digits: more would be false precision."""
    step = 10 ** max(math.floor(math.log10(rows)) - 1, 0)
    return int(math.ceil(rows / step) * step)
