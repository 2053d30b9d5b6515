"""Means and functions of sums, from summaries that add up. The values stay on the workers."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, make_dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np

from howsure._cluster.cells import Discrete
from howsure._cluster.chunk_rows import Selection, Subset
from howsure._cluster.design import CellDesign, Whole
from howsure._cluster.influence import RowValues
from howsure._cluster.passes import Question
from howsure._core.arrays import Floats
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Influence
from howsure._core.kernels.cells import ByRow
from howsure._core.measures.base import Measure
from howsure._core.measures.means import Mean, Mistakes, RelativeMean, greatest
from howsure._core.measures.sums import Totalled
from howsure._core.metric import Metric


@dataclass(frozen=True)
class _Source:
    """How a worker gets the measure of its own rows."""

    metric: Metric
    system: int
    negated: bool = False

    def on(self, rows: Selection) -> Any:
        measure: Any = rows.measure(self.metric, self.system)
        return measure.negated() if self.negated else measure


@dataclass(frozen=True)
class _Spread:
    """A weight, a mean and a variance, which merge without loss (Chan, Golub and LeVeque 1983)."""

    weight: float
    mean: float
    variance: float = 0.0

    def __add__(self, other: "_Spread") -> "_Spread":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        own, theirs = self.weight / weight, other.weight / weight
        variance = own * self.variance + theirs * other.variance + own * theirs * gap * gap
        return _Spread(weight, self.mean + theirs * gap, variance)


@dataclass(frozen=True)
class _MeanSummary:
    total: float
    ends: tuple[float, float]
    rows_at_ends: tuple[int, int]
    largest: tuple[float, ...]
    heaviest: tuple[float, ...]
    mistakes: Mistakes | None
    plain: _Spread
    truth: _Spread

    @classmethod
    def of(cls, mean: Mean) -> "_MeanSummary":
        truth = mean.truth_moments if isinstance(mean, RelativeMean) else (0.0, 0.0)
        return cls(
            *(mean.total, mean.ends, mean.rows_at_ends, mean.largest, mean.heaviest, mean.mistakes),
            plain=_Spread(mean.design.n, float(mean.values.mean()), mean.scatter),
            truth=_Spread(mean.design.total(), *truth),
        )

    def __add__(self, other: "_MeanSummary") -> "_MeanSummary":
        both, mistakes = (self, other), None
        ends = min(self.ends[0], other.ends[0]), max(self.ends[1], other.ends[1])
        at_ends = [sum(e.rows_at_ends[at] for e in both if e.ends[at] == ends[at]) for at in (0, 1)]
        if (own := self.mistakes) and (theirs := other.mistakes):
            cost, share = (
                (_Spread(self.truth.weight, first) + _Spread(other.truth.weight, second)).mean
                for first, second in ((own.cost, theirs.cost), (own.share, theirs.share))
            )
            mistakes = Mistakes(cost, max(own.dearest, theirs.dearest), share)
        return _MeanSummary(
            *(self.total + other.total, ends, (at_ends[0], at_ends[1])),
            greatest(np.array(self.largest + other.largest)),
            greatest(np.array(self.heaviest + other.heaviest)),
            *(mistakes, self.plain + other.plain, self.truth + other.truth),
        )


@dataclass(frozen=True, eq=False)
class _Summary(Question[Any]):
    source: _Source

    def answer(self, rows: Selection) -> _MeanSummary | Floats:
        measure: Mean | Totalled = self.source.on(rows)
        return _MeanSummary.of(measure) if isinstance(measure, Mean) else measure.totals


@dataclass(frozen=True)
class _Gaps:
    """Between two systems: the rows on which they tie, and what `Mean.gaps_to` gives."""

    ties: int
    widest: float = 0.0
    squares: float = 0.0

    def __add__(self, other: "_Gaps") -> "_Gaps":
        widest = max(self.widest, other.widest)
        squares = sum(each.squares * (each.widest / (widest or 1)) ** 2 for each in (self, other))
        return _Gaps(self.ties + other.ties, widest, squares)


@dataclass(frozen=True, eq=False)
class _Between(Question[_Gaps]):
    first: _Source
    second: _Source

    def answer(self, rows: Selection) -> _Gaps:
        first, second = self.first.on(rows), self.second.on(rows)
        if isinstance(first, Mean):
            return _Gaps(first.ties_with(second), *first.gaps_to(second))
        return _Gaps(rows.design.count(~first.differs_from(second)))


@dataclass(frozen=True, eq=False)
class _Slopes(RowValues):
    source: _Source
    anchors: tuple[float, ...]

    def on(self, rows: Selection) -> ByRow:
        slopes = rows.recent(self.key, lambda: self.source.on(rows).slopes(self.anchors))
        return rows.every, rows.every, slopes, np.zeros(len(slopes), np.uint16)


@dataclass(frozen=True, eq=False)
class _Summarised(Measure):
    """Its arrays are `None`, so that code which reaches for them fails rather than misleads."""

    design: CellDesign
    source: _Source = field(kw_only=True)
    summary: Any = field(kw_only=True)

    def influence_given(self, anchors: tuple[float, ...]) -> Influence:
        return self.design.influence(_Slopes(self.source, anchors))

    def _between(self, other: Self) -> _Gaps:
        question = _Between(self.design.subset, self.source, other.source)
        return self.design.whole.passes.ask(question)()

    def is_like(self, other: Self) -> bool:
        return self._between(other).ties == self.design.n


@dataclass(frozen=True, eq=False)
class _SummarisedSums(_Summarised, Totalled):
    def __post_init__(self) -> None:
        self._knowing(totals=self.summary)

    def _influence(self) -> Influence:
        return self.influence_given(self.anchors)


@dataclass(frozen=True, eq=False)
class _SummarisedMean(_Summarised, Mean):
    def __post_init__(self) -> None:
        known: _MeanSummary = self.summary
        self._knowing(
            total=known.total,
            ends=known.ends,
            rows_at_ends=known.rows_at_ends,
            largest=known.largest,
            heaviest=known.heaviest,
            mistakes=known.mistakes,
            scatter=known.plain.variance,
            truth_moments=(known.truth.mean, known.truth.variance),
        )

    @cached_property
    def base_influence(self) -> Influence:
        return self.influence_given(self.anchors)

    def ties_with(self, other: Self) -> int:
        return self._between(other).ties

    def gaps_to(self, other: Self) -> tuple[float, float]:
        return (found := self._between(other)).widest, found.squares

    def negated(self) -> Self:
        known, (lowest, highest) = self.summary, self.summary.ends
        turned = replace(
            known,
            total=-known.total,
            ends=(-highest, -lowest),
            rows_at_ends=known.rows_at_ends[::-1],
        )
        source = replace(self.source, negated=not self.source.negated)
        return replace(self, source=source, summary=turned)


@cache
def _summarised(kind: type[Measure]) -> Callable[..., Measure]:
    """So that a subclass, such as the root of a mean, keeps its own formulas."""
    mixin = _SummarisedMean if issubclass(kind, Mean) else _SummarisedSums
    return make_dataclass(kind.__name__, [], bases=(mixin, kind), frozen=True, eq=False)


def summarised(
    whole: Whole, subset: Subset, metric: Metric, system: int, example: Measure
) -> Measure:
    """What the `example` is on one row, on all those of the subset."""
    source = _Source(metric, system)
    summary = whole.passes.ask(_Summary(subset, source))
    settings: dict[str, Any] = {each.name: getattr(example, each.name) for each in fields(example)}
    settings |= dict.fromkeys(example._arrays()) | {"design": whole.in_cells(subset, Discrete())}
    return _summarised(type(example))(**settings, source=source, summary=summary())
