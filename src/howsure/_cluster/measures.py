"""The usual metrics, laid over the totals that the workers give."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np

from howsure._cluster import bins
from howsure._cluster.cells import Binned, Discrete
from howsure._cluster.chunk_rows import Subset, measure_on
from howsure._cluster.design import CellDesign, Whole
from howsure._cluster.influence import RowInfluence
from howsure._cluster.limits import scored_classes, unsupported
from howsure._cluster.summaries import summarised
from howsure._core.arrays import Floats, Ints
from howsure._core.concurrency import gather, start
from howsure._core.data.predictions import Predictions
from howsure._core.measures.base import Measure
from howsure._core.measures.means import Mean
from howsure._core.measures.one_versus_rest import OneVersusRest
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.rankings import Auc, AveragePrecision, Ranked, Ranking
from howsure._core.measures.sums import Totalled
from howsure._core.measures.tables import ConfusionTable
from howsure._core.metric import Metric
from howsure._tasks.classification.metrics import in_top_k

# From each bin's weight of positive and of negative rows, to how far it can move a figure.
BinErrors = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class _OnBins(Ranked):
    def is_like(self, other: Self) -> bool:
        """Two systems' cells do not line up, so the workers compare the rows' ranks."""
        if abs(self.value - other.value) > 1e-12:
            return False
        pairs = zip(_ranks_by_row(self), _ranks_by_row(other), strict=True)
        asked = [(own - theirs).ask() for own, theirs in pairs]
        return not any(moments().squares.any() for moments in asked)


def _ranks_by_row(measure: Ranked) -> Iterator[RowInfluence]:
    for each in measure.rankings() if isinstance(measure, OneVersusRest) else [measure]:
        yield cast(CellDesign, each.design).by_row(cast(Ranking, each).ranks.astype(np.float64))


@dataclass(frozen=True, eq=False)
class _Auc(_OnBins, Auc):
    pass


@dataclass(frozen=True, eq=False)
class _AveragePrecision(_OnBins, AveragePrecision):
    pass


@dataclass(frozen=True, eq=False)
class _EachClass(_OnBins, OneVersusRest):
    """Every class has bins of its own. `ranks` is `None`, so that code which reads it fails."""

    parts: Sequence[Ranking] = field(kw_only=True)

    def rankings(self) -> list[Ranking]:
        return [each.under(self.design) for each in self.parts]

    def _value(self) -> float:
        return float(self._one_by_one("value"))


@dataclass
class RemoteTable:
    """`example` is one row that shows how the table was read.

    `error` is the most that bins can have moved any rank figure so far.
    """

    whole: Whole
    example: Predictions
    edges: Mapping[bins.Axis, Floats]
    error: float = 0.0
    has_bins: bool = False
    # The names of the metrics that were worked out on bins.
    ranked: set[str] = field(default_factory=set)

    def counted(self, subset: Subset, systems: tuple[int, ...] = ()) -> Predictions:
        """An entry for each combination of the true class and these systems' decisions."""
        design, truth = self.whole.in_cells(subset, Discrete(systems)), self.example.truth
        codes, *said = design.totals.low.astype(np.intp)
        outputs = [each.take(np.zeros_like(codes)) for each in self.example.systems]
        for at, decisions in zip(systems, said, strict=True):
            outputs[at] = replace(outputs[at], decisions=decisions)
        truth = replace(truth, codes=codes) if truth.task.has_classes else truth
        return replace(self.example, truth=truth, systems=tuple(outputs), design=design)

    def decided(self, subset: Subset) -> Predictions:
        able = (at for at, each in enumerate(self.example.systems) if each.has("decisions"))
        return self.counted(subset, tuple(able))

    def measures(
        self, subset: Subset, metric: Metric, examples: Mapping[int, Measure]
    ) -> list[Measure]:
        """What the `examples`, by system, are on one row."""
        first = next(iter(examples.values()))
        if isinstance(first, Mean | Totalled):
            return gather(lambda e: summarised(self.whole, subset, metric, *e), examples.items())
        if isinstance(first, Ranking | OneVersusRest):
            return gather(lambda each: self._ranked(subset, metric, *each), examples.items())
        if isinstance(first, Proportion | ConfusionTable) and metric._needs == "decisions":
            cells = self.decided(subset)
            return [self._on_cells(cells, metric, system) for system in examples]
        if isinstance(first, Proportion):
            return list(self._shares(subset, metric, examples))
        raise unsupported([metric.title])

    def _on_cells(self, cells: Predictions, metric: Metric, system: int) -> Measure:
        return measure_on(cells, metric, system, self.whole.passes.setup.naive.get(metric.name))

    def _shares(
        self, subset: Subset, metric: Metric, examples: Mapping[int, Measure]
    ) -> Iterator[Measure]:
        design = self.whole.in_cells(subset, Discrete(tuple(examples), metric))
        columns = (e == 1 if np.isin(e, (0, 1)).all() else e for e in design.totals.low[1:])
        for system, example in examples.items():
            arrays: dict[str, Any] = {name: next(columns) for name in example._arrays()}
            if "k" in metric._settings and system < len(self.example.systems):
                yield in_top_k(design, arrays["hits"], **metric._settings)  # It counts the ties.
            else:
                yield replace(example, design=design, **arrays)

    def _ranked(self, subset: Subset, metric: Metric, system: int, example: Measure) -> Measure:
        if system == len(self.example.systems):
            return self._on_cells(self.counted(subset), metric, system)
        self.ranked.add(metric.name)
        is_auc = cast(Ranked, example).counts_pairs

        def errors(positives: Floats, negatives: Floats) -> Floats:
            if is_auc:
                return bins.auc_errors(positives, negatives)
            return bins.precision_errors(positives, negatives, positives)

        def ranking(code: int | None) -> Ranking:
            design = self.binned(subset, bins.Scores(system, code), errors)
            kind = _Auc if is_auc else _AveragePrecision
            return kind(design, design.totals.sides == 1, design.totals.places)

        codes = scored_classes(self.example, self.example.systems[system])
        if not isinstance(example, OneVersusRest):
            return replace(ranking(codes[0]), notes=example.notes)
        counted = start(self.counted, subset)
        parts, classes = [e for e in gather(ranking, codes) if e.positive.any()], counted()
        return _EachClass(
            *(classes.design, classes.truth.codes, cast(Ints, None)),
            each=example.each,
            names=example.names,
            parts=parts,
        )

    def binned(
        self, subset: Subset, axis: bins.Axis, errors: BinErrors | None = None
    ) -> CellDesign:
        """With `errors`, bins are split until they cannot move a figure by more than is allowed."""
        design = self.whole.in_cells(subset, Binned(axis, self.edges[axis]))
        self.has_bins |= axis.is_score and bool(design.totals.is_mixed.any())
        while errors is not None:
            totals = design.totals
            own = errors(totals.mass_on(1), totals.mass_on(0)) * totals.is_mixed
            if own.sum() <= bins.MOST_ERROR:
                self.error = max(self.error, float(own.sum()))
                break
            design = self.refined(design, bins.parts_for(own))
        return design

    def refined(self, design: CellDesign, parts: Ints) -> CellDesign:
        """With each bin in so many parts."""
        coarse, ends = cast(Binned, design.partition), design.totals.bins
        edges = bins.split(coarse.edges, ends.low[0], ends.high[0], parts)
        return self.whole.in_cells(design.subset, Binned(coarse.axis, edges, shared=False))

    def exact_at(self, design: CellDesign, shares: Floats, *, weighted: bool) -> CellDesign:
        """With bins split until those that reach these shares of the rows hold one value."""
        while True:
            totals = design.totals
            own = totals.mass_on(0, weighted=weighted)
            reached = np.searchsorted(own.cumsum(), shares * own.sum())
            parts = np.ones(len(own), np.intp)
            parts[np.minimum(reached, len(own) - 1)] = bins.VALUES
            if not (parts[totals.is_mixed] > 1).any():
                return design
            design = self.refined(design, parts)
