"""A mean whose values stay on the workers. They give the figures that its intervals ask for."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, cast

import numpy as np

from howsure._cluster.asking import Question
from howsure._cluster.moves import Source
from howsure._cluster.shard import Among
from howsure._cluster.tallied import Tallied
from howsure._core.arrays import Floats
from howsure._core.measures.means import ExplainedShare, Mean, Mistakes, RootMean, greatest


@dataclass(frozen=True)
class Values:
    """Those of one metric and system, by their places."""

    metric: int
    system: int
    negated: bool = False

    def on(self, among: Among) -> Mean:
        measure = among.measure(self.metric, self.system)
        assert isinstance(measure, Mean)
        return measure.negated() if self.negated else measure


@dataclass(frozen=True)
class _Pooled:
    """A weight, a mean and a variance, which merge without loss (Chan, Golub and LeVeque 1983)."""

    weight: float
    mean: float
    variance: float = 0.0

    def __add__(self, other: "_Pooled") -> "_Pooled":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        own, theirs = self.weight / weight, other.weight / weight
        variance = own * self.variance + theirs * other.variance + own * theirs * gap * gap
        return _Pooled(weight, self.mean + theirs * gap, variance)


@dataclass(frozen=True)
class Figures:
    total: float
    ends: tuple[float, float]
    rows_at_ends: tuple[int, int]
    largest: tuple[float, ...]
    heaviest: tuple[float, ...]
    mistakes: Mistakes | None
    plain: _Pooled
    truth: _Pooled

    def __add__(self, other: "Figures") -> "Figures":
        both, mistakes = (self, other), None
        ends = min(self.ends[0], other.ends[0]), max(self.ends[1], other.ends[1])
        at_ends = [sum(e.rows_at_ends[at] for e in both if e.ends[at] == ends[at]) for at in (0, 1)]
        if (own := self.mistakes) and (theirs := other.mistakes):
            cost, share = (
                (_Pooled(self.truth.weight, first) + _Pooled(other.truth.weight, second)).mean
                for first, second in ((own.cost, theirs.cost), (own.share, theirs.share))
            )
            mistakes = Mistakes(cost, max(own.dearest, theirs.dearest), share)
        return Figures(
            *(self.total + other.total, ends, (at_ends[0], at_ends[1])),
            greatest(np.array(self.largest + other.largest)),
            greatest(np.array(self.heaviest + other.heaviest)),
            *(mistakes, self.plain + other.plain, self.truth + other.truth),
        )


@dataclass(frozen=True, eq=False)
class Summary(Question[Figures]):
    values: Values

    def answer(self, among: Among) -> Figures:
        mean, design = self.values.on(among), among.design
        truth = mean.truth_moments if isinstance(mean, ExplainedShare) else (0.0, 0.0)
        return Figures(
            *(mean.total, mean.ends, mean.rows_at_ends, mean.largest, mean.heaviest, mean.mistakes),
            plain=_Pooled(design.n, float(mean.values.mean()), mean.scatter),
            truth=_Pooled(design.total(), *truth),
        )


@dataclass(frozen=True)
class _Gaps:
    ties: int
    widest: float
    squares: float

    def __add__(self, other: "_Gaps") -> "_Gaps":
        widest = max(self.widest, other.widest)
        squares = sum(each.squares * (each.widest / (widest or 1)) ** 2 for each in (self, other))
        return _Gaps(self.ties + other.ties, widest, squares)


@dataclass(frozen=True, eq=False)
class _Between(Question[_Gaps]):
    first: Values
    second: Values

    def answer(self, among: Among) -> _Gaps:
        first, second = self.first.on(among), self.second.on(among)
        return _Gaps(first.ties_with(second), *first.gaps_to(second))


@dataclass(frozen=True, eq=False)
class _Slopes(Source):
    values: Values
    anchors: tuple[float, ...]

    def on(self, among: Among) -> tuple[Floats, None]:
        return self.values.on(among).slopes(self.anchors), None


@dataclass(frozen=True, eq=False)
class Distant(Mean):
    """Its arrays are `None`, so that code which reaches for them fails rather than misleads."""

    source: Values = field(kw_only=True)
    figures: Figures = field(kw_only=True)

    def __post_init__(self) -> None:
        known = self.figures
        vars(self).update(
            total=known.total,
            ends=known.ends,
            rows_at_ends=known.rows_at_ends,
            largest=known.largest,
            heaviest=known.heaviest,
            mistakes=known.mistakes,
            scatter=known.plain.variance,
            truth_moments=(known.truth.mean, known.truth.variance),
        )

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        return cast(Floats, _Slopes(self.source, anchors))

    def _between(self, other: Self) -> _Gaps:
        assert isinstance(self.design, Tallied)
        question = _Between(self.design.rows, self.source, other.source)
        return self.design.whole.survey.ask(question, lambda: _Gaps(0, 1, 9))

    def ties_with(self, other: Self) -> int:
        return self._between(other).ties

    def gaps_to(self, other: Self) -> tuple[float, float]:
        return (found := self._between(other)).widest, found.squares

    def is_like(self, other: Self) -> bool:
        return self.ties_with(other) == self.design.n

    def negated(self) -> Self:
        known, (lowest, highest) = self.figures, self.figures.ends
        turned = replace(
            known,
            total=-known.total,
            ends=(-highest, -lowest),
            rows_at_ends=known.rows_at_ends[::-1],
        )
        source = replace(self.source, negated=not self.source.negated)
        return replace(self, source=source, figures=turned)


@dataclass(frozen=True, eq=False)
class _DistantRoot(Distant, RootMean):
    pass


@dataclass(frozen=True, eq=False)
class _DistantShare(Distant, ExplainedShare):
    pass


_KINDS: dict[type[Mean], type[Distant]] = {
    Mean: Distant,
    RootMean: _DistantRoot,
    ExplainedShare: _DistantShare,
}


def distant(example: Mean, source: Values, figures: Figures, design: Tallied) -> Mean:
    """The metric that `example` is on one row, on the design's rows."""
    settings: dict[str, Any] = {each.name: getattr(example, each.name) for each in fields(example)}
    settings |= dict.fromkeys(example._arrays()) | {"design": design}
    return _KINDS[type(example)](**settings, source=source, figures=figures)
