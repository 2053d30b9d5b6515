"""A mean over rows, and the figures that are a function of one."""

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, dot
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design, Influence, KnownInfluence
from howsure._core.data.moments import Moments
from howsure._core.measures.base import Family
from howsure._core.measures.sums import Entries, Summable
from howsure._core.wording import counted

UNBOUNDED = (-math.inf, math.inf)
FROM_ZERO = (0.0, math.inf)
# What is left when equal numbers are summed in another order.
_ROUNDING = 1e-13
# The most values that a tail is read from.
TAIL_ROWS = 100


def greatest(values: Floats) -> tuple[float, ...]:
    """Those of a tail and the one that it starts from, in falling order."""
    start = max(len(values) - TAIL_ROWS - 1, 0)
    return tuple(np.sort(np.partition(values, start)[start:])[::-1].tolist())


def _powers(values: Floats) -> Floats:
    """The sums of the values, their squares and their cubes."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([values.sum(), dot(values, values), np.einsum("i,i,i", *[values] * 3)])


@dataclass(frozen=True)
class Mistakes:
    """The mean and the greatest loss of a second choice, and the share of rows that lose it."""

    cost: float
    dearest: float
    share: float


@dataclass(frozen=True, eq=False)
class Mean(Summable):
    """The mean of `values`. Subclasses report a monotone function of a `base` quantity.

    Intervals see the values only through the figures below, which a cluster merges from its parts.
    """

    family: ClassVar[Family] = "mean"
    # Whether the base is a log of the mean, and whether the value falls as the base rises.
    base_is_log: ClassVar[bool] = False
    falls_with_base: ClassVar[bool] = False

    values: Floats
    is_loss: bool = field(default=False, kw_only=True)
    # What each row would lose if the system's second choice were the true class.
    if_mistaken: Floats | None = field(default=None, kw_only=True)
    # Why the mean is undefined where some values are infinite. Their number fills in {rows}.
    if_infinite: str = field(default="The value is too large to hold on {rows}.", kw_only=True)

    @property
    def is_error(self) -> bool:
        """Whether the values stop at 0, and have their long tail above."""
        return self.is_loss

    @property
    def is_fixed_if_constant(self) -> bool:
        """Even odds on every class lose the same whichever is true."""
        return self.mistakes is not None and {*self.ends} == {self.mistakes.dearest}

    @cached_property
    def mean(self) -> float:
        if self._source is not self:
            return self._source.mean
        if not math.isfinite(mean := self.total / self.design.total()):
            return mean
        lowest, highest = self.ends
        return 0.0 if abs(mean) < _ROUNDING * -lowest else min(max(mean, lowest), highest)

    @cached_property
    def total(self) -> float:
        return self.design.total(self.values)

    @cached_property
    def ends(self) -> tuple[float, float]:
        return float(self.values.min()), float(self.values.max())

    @cached_property
    def rows_at_ends(self) -> tuple[int, int]:
        lowest, highest = self.ends
        return self.design.count(self.values == lowest), self.design.count(self.values == highest)

    @cached_property
    def scatter(self) -> float:
        """The variance of the values, without weights."""
        return float(self.values.var())

    @cached_property
    def largest(self) -> tuple[float, ...]:
        return greatest(self.values)

    @cached_property
    def heaviest(self) -> tuple[float, ...]:
        """The most that single rows add to the total."""
        design = self.design
        return self.largest if design.mass is None else greatest(design.weighted(self.values))

    @cached_property
    def mistakes(self) -> Mistakes | None:
        if (costs := self.if_mistaken) is None:
            return None
        design = self.design
        return Mistakes(design.mean(costs), float(costs.max()), design.mean(self.values >= costs))

    def without(self, rows: Ints) -> Self | None:
        """Not if they hold an end of the values, most of the largest, or most of the spread."""
        if not math.isfinite(self.mean) or (kept := self.design.n - len(rows)) < 2:
            return None
        own, (whole, top) = self.values[rows], self._powers_and_top
        at_ends = [
            n - int((own == e).sum()) for n, e in zip(self.rows_at_ends, self.ends, strict=True)
        ]
        top = top[rows[np.searchsorted(rows, top).clip(max=len(rows) - 1)] != top][: TAIL_ROWS + 1]
        first, second, third = (whole - _powers(own - self.mean)).tolist()
        shift = first / kept
        squares, cubes = second - first * shift, third - 3 * shift * second + 2 * first * shift**2
        is_steady = 1e-100 < whole[1] < min(100 * squares, 1e100)
        if 0 in at_ends or len(top) <= min(TAIL_ROWS, kept - 1) or not is_steady:
            return None
        rest = replace(self, design=Design(kept), values=own[:0], if_mistaken=None)
        rest._knowing(total=(self.mean + shift) * kept, ends=self.ends, rows_at_ends=tuple(at_ends))
        scale, mistakes = 1 / math.sqrt(kept * (kept - 1)), self.mistakes
        low, high = ((each - rest.mean) * scale for each in self.ends)
        lean = cubes / squares / math.sqrt(squares)
        moments = Moments(np.zeros(1), np.array([squares * scale**2]), lean, (low, high))
        if mistakes is not None and self.if_mistaken is not None:
            costs, n = self.if_mistaken[rows], self.design.n
            cost, count = mistakes.cost * n - costs.sum(), mistakes.share * n - (own >= costs).sum()
            mistakes = replace(mistakes, cost=float(cost / kept), share=round(count) / kept)
        return rest._knowing(
            largest=tuple(self.values[top].tolist()),
            mistakes=mistakes,
            base_influence=KnownInfluence(rest.design, moments),
        )

    @cached_property
    def _powers_and_top(self) -> tuple[Floats, Ints]:
        """Those of the deviations, and the rows of twice a tail's values, in falling order."""
        start = max(len(self.values) - 2 * TAIL_ROWS - 2, 0)
        top = np.argpartition(self.values, start)[start:]
        return _powers(self.values - self.mean), top[np.argsort(-self.values[top])]

    def row_values(self) -> Floats | None:
        return self.values if type(self) is Mean else None

    def ties_with(self, other: Self) -> int:
        return self.design.count(self.values == other.values)

    def gaps_to(self, other: Self) -> tuple[float, float]:
        """The widest weighted gap on a row, and the sum of all the squared gaps in units of it."""
        gaps = self.design.weighted(self.values - other.values)
        widest = float(np.abs(gaps).max())
        return widest, float(np.square(gaps / (widest or 1)).sum())

    def negated(self) -> Self:
        return replace(self, values=-self.values)

    @property
    def base(self) -> float:
        """The quantity whose sampling distribution is closest to that of a plain mean."""
        return self.mean

    @cached_property
    def base_influence(self) -> Influence:
        return self.design.influence(self.slopes(self.anchors))

    @property
    def anchors(self) -> tuple[float, ...]:
        """All that a row's slope needs to know of the other rows."""
        return self.design.total(), self.mean

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        weight, mean = anchors
        slopes = self.values - mean
        slopes /= weight
        return slopes

    def from_base(self, base: float) -> float:
        return base

    @property
    def sensitivity(self) -> float:
        """How far the value moves with the mean."""
        return 1.0

    def _value(self) -> float:
        return self.from_base(self.base)

    def _influence(self) -> Influence:
        return self.base_influence

    def why_undefined(self) -> str:
        return self.if_infinite.format(rows=counted(self.rows_at_ends[1], "row"))

    def entries(self) -> Entries:
        return Entries.of_columns(self.values, np.ones(self.design.n))

    def from_totals(self, totals: Floats) -> Floats:
        return np.asarray(totals[..., 0] / totals[..., 1])


@dataclass(frozen=True, eq=False)
class RootMean(Mean):
    def from_base(self, base: float) -> float:
        return math.sqrt(max(base, 0))

    @property
    def sensitivity(self) -> float:
        return 1 / (2 * self.value) if self.value else 0.0

    def _influence(self) -> Influence:
        return self.base_influence * self.sensitivity

    def from_totals(self, totals: Floats) -> Floats:
        return np.sqrt(np.maximum(super().from_totals(totals), 0))


@dataclass(frozen=True, eq=False)
class RelativeMean(Mean):
    """Errors, measured against the size or the spread of the `truth`."""

    truth: Floats

    @property
    def is_error(self) -> bool:
        return True

    @cached_property
    def truth_moments(self) -> tuple[float, float]:
        """The mean and the variance of the truth."""
        if self.truth.min() == self.truth.max():
            return float(self.truth[0]), 0.0
        centre = self.design.mean(self.truth)
        return centre, self.design.mean((self.truth - centre) ** 2)

    def without(self, rows: Ints) -> None:
        return None


@dataclass(frozen=True, eq=False)
class Ratio(RelativeMean):
    """The total of the values over that of the `truth`, which is never negative."""

    if_empty: str = field(default="", kw_only=True)

    @property
    def sensitivity(self) -> float:
        return 1 / (self.truth_moments[0] or math.nan)

    @property
    def base(self) -> float:
        return self.mean * self.sensitivity

    @property
    def anchors(self) -> tuple[float, ...]:
        return self.design.total() * self.truth_moments[0], self.base

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        total, ratio = anchors
        return (self.values - ratio * self.truth) / total

    def why_undefined(self) -> str:
        return super().why_undefined() if self.truth_moments[0] else self.if_empty

    def entries(self) -> Entries:
        return Entries.of_columns(self.values, self.truth)


@dataclass(frozen=True, eq=False)
class ExplainedShare(RelativeMean):
    """R², from squared errors and the truth. Its base is the log of the unexplained share."""

    base_is_log: ClassVar[bool] = True
    falls_with_base: ClassVar[bool] = True

    @property
    def is_fixed_if_constant(self) -> bool:
        return self.value == 0

    @property
    def _spread(self) -> float:
        return self.truth_moments[1] or math.nan

    @property
    def base(self) -> float:
        ratio = self.mean / self._spread
        return 0.0 if abs(ratio - 1) < _ROUNDING else math.log(ratio) if ratio else -math.inf

    @property
    def anchors(self) -> tuple[float, ...]:
        return self.design.total(), self.mean, self.truth_moments[0], self._spread

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        weight, mean, centre, spread = anchors
        slopes = self.values / (mean or math.inf) - (self.truth - centre) ** 2 / spread
        slopes[(np.abs(slopes) < 1e3 * _ROUNDING) | (mean == 0)] = 0
        return slopes / weight

    def from_base(self, base: float) -> float:
        return 1 - math.exp(min(base, 700)) if not math.isnan(base) else base

    @property
    def sensitivity(self) -> float:
        return 1 / self._spread

    def _influence(self) -> Influence:
        return self.base_influence * (self.value - 1)

    def why_undefined(self) -> str:
        return "The true values do not vary, so there is nothing to explain."

    def entries(self) -> Entries:
        deviations = self.truth - self.truth_moments[0]
        return Entries.of_columns(self.values, np.ones(self.design.n), deviations, deviations**2)

    def from_totals(self, totals: Floats) -> Floats:
        errors, weight, first, second = np.moveaxis(totals, -1, 0)
        spread = second - first**2 / weight
        return np.where(spread > 1e3 * _ROUNDING * second, 1 - errors / spread, np.nan)


# Beyond this, a square of the value would overflow.
_MOST_NATS = 300


@dataclass(frozen=True, eq=False)
class Perplexity(Mean):
    """e to the mean of losses in nats."""

    def from_base(self, base: float) -> float:
        return math.exp(min(base, _MOST_NATS))

    @property
    def sensitivity(self) -> float:
        return self.value

    def _influence(self) -> Influence:
        return self.base_influence * self.value

    def from_totals(self, totals: Floats) -> Floats:
        return np.exp(np.minimum(super().from_totals(totals), _MOST_NATS))
