"""Numbers as they are written: no more digits than the interval can bear."""

import math
from dataclasses import dataclass

from howsure._core.results import Estimate
from howsure._core.wording import decimals, p_text, percent
from howsure._evaluation.record import MetricInfo, SavedEstimate
from howsure._report.text import Text, number

# The topics' results are saved as they are returned.
AnyEstimate = SavedEstimate | Estimate

# Magnitudes outside this range take an exponent.
_PLAIN_RANGE = (1e-4, 1e10)
_MOST_DIGITS = 12


@dataclass(frozen=True)
class Written:
    """An estimate in digits. `interval` is "" where there is none, and "exact" needs none."""

    value: str
    interval: str
    level: str
    unit: str = ""

    @property
    def brief(self) -> str:
        """What stands under the value in a table."""
        return self.interval or "no interval"

    def in_full(self, aside: str = "") -> Text:
        """`0.850 (95% CI 0.812 to 0.882)`."""
        bracket = self.brief
        if self.interval not in ("", "exact"):
            bracket = f"{self.level} CI {self.interval}{aside}"
        return number(f"{self.value}{self.unit} ({bracket})")


def written(estimate: AnyEstimate) -> Written:
    return _written(estimate, scale=1, signed=False)


def written_difference(difference: AnyEstimate, metric: MetricInfo) -> Written:
    return _written(difference, scale=difference_scale(metric), signed=True)


def written_signed(difference: AnyEstimate) -> Written:
    return _written(difference, scale=1, signed=True)


def written_change(difference: AnyEstimate, *, share: bool, signed: bool = True) -> Written:
    """That of a `share` is in points."""
    return _written(difference, scale=100 if share else 1, signed=signed)


def written_percent(share: AnyEstimate) -> Written:
    digits = _written(share, scale=100, signed=False)
    if share.value is None:
        return digits
    interval = digits.interval and digits.interval.replace(" to ", "% to ") + "%"
    return Written(digits.value + "%", interval, digits.level)


def in_percent(share: AnyEstimate) -> Text:
    """`67.6% (95% CI 62.8% to 71.9%)`."""
    return written_percent(share).in_full()


def written_points(difference: AnyEstimate) -> Written:
    """A difference of two shares."""
    return written_change(difference, share=True)


def difference_scale(metric: MetricInfo) -> int:
    """Differences of shares are given in points."""
    return 100 if metric.share else 1


def interval_of(estimate: AnyEstimate) -> tuple[float, float] | None:
    return None if estimate.low is None or estimate.high is None else (estimate.low, estimate.high)


def margin_text(margin: float, metric: MetricInfo) -> Text:
    size = f"{margin * difference_scale(metric):,.10g}"
    unit = " point" if size == "1" else " points"
    return number(size + unit if metric.share else size)


def rounded(value: float, *, signed: bool = False, digits: int = 3) -> str:
    """A number that has no interval to guide it, to about this many digits."""
    return _digits([value], _places_alone(value) + digits - 3, signed=signed)[0]


def share_text(share: float) -> str:
    """`12.5%`, and never `0.0%` or `100.0%` for what is only near them."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    return "over 99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def p_digits(p_value: float | None) -> str:
    """`0.058` or `< 0.001`, for a column that is already headed p."""
    return "none" if p_value is None else p_text(p_value).removeprefix("p ").removeprefix("= ")


def _written(estimate: AnyEstimate, *, scale: int, signed: bool) -> Written:
    level = percent(estimate.confidence_level)
    if estimate.value is None:
        return Written("undefined", "", level)
    numbers = [estimate.value]
    if estimate.low is not None and estimate.high is not None:
        numbers += [estimate.low, estimate.high]
    places = _places(numbers, keep_signs=signed) - round(math.log10(scale))
    scaled = [each * scale for each in numbers]
    value, *ends = _digits(scaled, places, signed=signed)
    if _is_lopsided(numbers):
        value, *ends = (rounded(each, signed=signed) for each in scaled)
    exact = estimate.method == "exact" and estimate.low == estimate.high
    interval = "exact" if exact else " to ".join(ends)
    return Written(value, interval, level, " points" if scale == 100 else "")


def _is_lopsided(numbers: list[float]) -> bool:
    """Whether one end is so far off that rounding to suit it would wipe out the value."""
    if len(numbers) == 1:
        return False
    value, low, high = numbers
    return high - low >= 10 and min(value - low, high - value) < (high - low) / 50


def _places(numbers: list[float], *, keep_signs: bool) -> int:
    value, *ends = numbers
    width = ends[1] - ends[0] if ends else 0
    if 0 < width < math.inf:
        # `decimals` stops at whole numbers, but a wide interval blurs the tens and hundreds too.
        places = decimals(value, *ends) or min(0, 2 - math.floor(math.log10(width)))
    else:
        places = _places_alone(value)
    if abs(value) <= 1 and width < 10:
        places = max(places, 3)
    # Which side of 0 an end lies on decides a verdict, so it is worth a digit or two.
    for _ in range(2):
        places += keep_signs and any(end and not round(end, places) for end in ends)
    return places


def _places_alone(value: float) -> int:
    if _PLAIN_RANGE[1] <= abs(value) < math.inf:
        return 2 - math.floor(math.log10(abs(value)))
    return decimals(value, None, None)


def _digits(numbers: list[float], places: int, *, signed: bool) -> list[str]:
    largest = min(max(map(abs, numbers)), 1e308)
    exponent = math.floor(math.log10(max(largest, 1e-300))) if largest else 0
    places = min(places, _MOST_DIGITS - exponent)
    if largest == 0 or _PLAIN_RANGE[0] <= largest < _PLAIN_RANGE[1]:
        return [_fixed(each, places, signed) for each in numbers]
    places = max(places + exponent, 1)
    leads = [each / 10.0**exponent for each in numbers]
    return [f"{_fixed(e, places, signed)}e{exponent}" if round(e, places) else "0" for e in leads]


def _fixed(value: float, places: int, signed: bool) -> str:
    value = round(value, places)
    return f"{value:{'+' if signed and value else ''}z,.{max(places, 0)}f}"
