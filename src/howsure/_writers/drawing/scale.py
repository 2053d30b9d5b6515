"""An axis: round ticks, and where a value falls between two pixels."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from howsure._core.document.charts import Ticks


@dataclass(frozen=True)
class Scale:
    """Charts place their marks themselves, so that labels and marks share one frame of pixels."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Iterable[float | None], start: float, end: float) -> "Scale":
        """A scale that holds the values with a little room to spare."""
        known = [max(-1e300, min(value, 1e300)) for value in values if value is not None] or [0, 1]
        low, high = min(known), max(known)
        room = (high - low) * 0.04
        if room <= max(abs(high) * 1e-12, 1e-300):
            room = max(abs(high) * 0.1, 1e-300) if high else 1
        return cls(low - room, high + room, start, end)

    def __call__(self, value: float) -> float:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.start + share * (self.end - self.start), 1)

    def ticks(self, spacing: float, kind: Ticks = "plain") -> list[tuple[float, str]]:
        """The pixel and the label of each round value, about `spacing` pixels apart or more."""
        least = (self.high - self.low) * spacing / abs(self.end - self.start)
        exponent = math.floor(math.log10(least))
        factor = next(each for each in (1, 2, 5, 10) if each * 10.0**exponent >= least * 0.999)
        step, exponent = factor * 10.0**exponent, exponent + (factor == 10)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        values = [count * step for count in range(first, last + 1)]
        return [(self(value), tick_label(value, exponent, kind)) for value in values]


def tick_label(value: float, exponent: int, kind: Ticks) -> str:
    """Down to the digit for this power of ten."""
    if kind == "plain":
        return _label(value, exponent)
    return _label(100 * value, exponent + 2) + "%" * (kind == "percent")


def _label(value: float, exponent: int) -> str:
    if not value:
        return "0"
    if -5 <= exponent < 6:
        text = f"{value:,.{max(0, -exponent)}f}"
    else:
        digits, power = f"{value:.11e}".split("e")
        text = f"{digits.rstrip('0').rstrip('.')}e{int(power)}"
    return text.replace("-", "\N{MINUS SIGN}")
