"""The usual metrics, laid over cells: of all the rows, of a slice, or of the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self, cast

import numpy as np

from howsure._cluster import grids, views
from howsure._cluster.asking import Rows, at_once, together
from howsure._cluster.census import scored_classes
from howsure._cluster.means import Summary, Values, distant
from howsure._cluster.tallied import Tallied, Whole
from howsure._cluster.tallies import Count
from howsure._core.arrays import Floats, Ints
from howsure._core.data.predictions import Output, Predictions
from howsure._core.measures.base import Measure
from howsure._core.measures.means import Mean
from howsure._core.measures.one_versus_rest import OneVersusRest
from howsure._core.measures.rankings import Auc, AveragePrecision, Ranked, Ranking
from howsure._core.metric import Metric
from howsure._engine.scoring import Measured
from howsure._tasks.classification.metrics import in_top_k


@dataclass(frozen=True, eq=False)
class _OnBins(Ranked):
    def is_like(self, other: Self) -> bool:
        """Two systems' cells do not line up, so the workers compare the rows' ranks."""
        if abs(self.value - other.value) > 1e-12:
            return False
        pairs = zip(_ranks_by_row(self), _ranks_by_row(other), strict=True)
        return not sum(self.design.sum_of_squares(own - theirs) for own, theirs in pairs)


def _ranks_by_row(measure: Ranked) -> list[Floats]:
    rankings = (
        measure.rankings() if isinstance(measure, OneVersusRest) else [cast(Ranking, measure)]
    )
    return [
        each.design.row_influence(each.ranks.astype(np.float64), None, None) for each in rankings
    ]


@dataclass(frozen=True, eq=False)
class _Auc(_OnBins, Auc):
    pass


@dataclass(frozen=True, eq=False)
class _AveragePrecision(_OnBins, AveragePrecision):
    pass


@dataclass(frozen=True, eq=False)
class _EachClass(_OnBins, OneVersusRest):
    """Every class has bins of its own."""

    parts: Sequence[Ranking] = field(kw_only=True)

    def rankings(self) -> list[Ranking]:
        return [each.under(self.design) for each in self.parts]


@dataclass
class Cells:
    """`example` is one row that shows how the table was read, and `naive` has one for each metric.

    `error` is the most that bins can have moved any rank figure so far.
    """

    whole: Whole
    example: Predictions
    edges: Mapping[views.Axis, Floats]
    metrics: Sequence[Metric] = ()
    naive: Mapping[str, Output] = field(default_factory=dict)
    error: float = 0.0
    has_bins: bool = False

    def counted(self, rows: Rows, view: views.View | None = None) -> Predictions:
        """A row for each cell of the view; with none, for each true class."""
        design = self.whole.tallied(Count(rows, view or views.Discrete()))
        truth, systems, (codes, *said) = self.example.truth, self.example.systems, design.tally.low
        if truth.task.has_classes:
            truth = replace(truth, codes=codes.astype(np.intp))
        systems = tuple(each.take(np.zeros(len(codes), np.intp)) for each in systems)
        if isinstance(view, views.Decisions):
            own = dict(zip(view.systems, said, strict=True))
            systems = tuple(_saying(e, own[at]) if at in own else e for at, e in enumerate(systems))
        return replace(self.example, truth=truth, systems=systems, design=design)

    def decided(self, rows: Rows) -> Predictions:
        """A row for each combination of the truth and the systems' decisions."""
        able = (
            at
            for at, e in enumerate(self.example.systems)
            if e.decisions is not None or e.values is not None
        )
        return self.counted(rows, views.Decisions(tuple(able)))

    def measured(self, example: Measured, rows: Rows) -> Measured:
        """What the example holds for one row, for these."""
        able = [name for name, each in example.measures.items() if isinstance(each, Measure)]
        found = self.measures(example, able, rows)
        return replace(
            example, measures={**example.measures, **dict(zip(able, found, strict=True))}
        )

    def measures(self, example: Measured, names: Sequence[str], rows: Rows) -> list[Measure]:
        metric, known = example.metric, [each.name for each in self.example.systems]
        places = [known.index(name) if name in known else len(known) for name in names]
        likes = [each for name in names if isinstance(each := example.measures[name], Measure)]
        pairs = list(zip(places, likes, strict=True))
        if isinstance(example.model, Mean):
            return together(partial(self._mean, metric, *pair, rows) for pair in pairs)
        if isinstance(example.model, Ranked):
            return together(partial(self._ranked, metric, *pair, rows) for pair in pairs)
        if metric._needs != "scores":
            cells = self.decided(rows)
            return [self._over(metric, place, cells) for place in places]
        view = views.Credits(self.metrics.index(metric), tuple(places))
        design = self.whole.tallied(Count(rows, view))
        found = [in_top_k(design, each, **metric._settings) for each in design.tally.low[1:]]
        return [
            replace(e, notes=()) if at == len(known) else e
            for at, e in zip(places, found, strict=True)
        ]

    def _over(self, metric: Metric, system: int, cells: Predictions) -> Measure:
        if system < len(cells.systems):
            return metric._over(cells.truth, cells.systems[system], cells.design)
        output = self.naive[metric.name].take(np.zeros(len(cells.truth.codes), np.intp))
        return replace(metric._over(cells.truth, output, cells.design), notes=())

    def _mean(self, metric: Metric, system: int, like: Measure, rows: Rows) -> Measure:
        assert isinstance(like, Mean)
        values = Values(self.metrics.index(metric), system)
        at_once(partial(self.whole.survey.ask, Summary(rows, values)), partial(self.counted, rows))
        design = self.whole.tallied(Count(rows, views.Discrete()))
        return distant(like, values, self.whole.survey.ask(Summary(rows, values)), design)

    def _ranked(self, metric: Metric, system: int, like: Measure, rows: Rows) -> Measure:
        if system == len(self.example.systems):
            return self._over(metric, system, self.counted(rows))
        each = like.each if isinstance(like, OneVersusRest) else type(like)
        codes = scored_classes(self.example, self.example.systems[system]) or []
        steps = [partial(self.ranking, views.Scores(system, c), each is Auc, rows) for c in codes]
        if not isinstance(like, OneVersusRest):
            return replace(steps[0](), notes=like.notes)
        at_once(*steps, partial(self.counted, rows))
        classes = self.counted(rows)
        return _EachClass(
            *(classes.design, classes.truth.codes, np.empty(0, np.intp)),
            each=like.each,
            names=like.names,
            parts=[part for step in steps if (part := step()).positive.any()],
        )

    def ranking(self, axis: views.Axis, is_auc: bool, rows: Rows) -> Ranking:
        def errors(positives: Floats, negatives: Floats) -> Floats:
            if is_auc:
                return grids.auc_errors(positives, negatives)
            return grids.precision_errors(positives, negatives, positives)

        design = self.finely(axis, rows, errors)
        kind = _Auc if is_auc else _AveragePrecision
        return kind(design, design.tally.sides == 1, design.tally.places)

    def binned(self, axis: views.Axis, rows: Rows) -> Tallied:
        design = self.whole.tallied(Count(rows, views.Binned(axis, self.edges[axis])))
        bins = design.tally.bins
        is_score = not isinstance(axis, views.Numbers | views.Quantity)
        self.has_bins |= is_score and bool((bins.low < bins.high).any())
        return design

    def finely(
        self, axis: views.Axis, rows: Rows, errors_of: Callable[[Floats, Floats], Floats]
    ) -> Tallied:
        """In bins that are split until they cannot move a figure by more than is allowed."""

        def errors(design: Tallied) -> Floats:
            tally = design.tally
            # Rows with one and the same score tie in the whole, too.
            is_mixed = tally.bins.low[0] < tally.bins.high[0]
            return np.asarray(errors_of(tally.mass_on(1), tally.mass_on(0)) * is_mixed)

        design = self.binned(axis, rows)
        while (own := errors(design)).sum() > grids.MOST_ERROR:
            design = self.refined(design, grids.parts_for(own))
        self.error = max(self.error, float(own.sum()))
        return design

    def refined(self, design: Tallied, parts: Ints) -> Tallied:
        view, bins = design.asked.view, design.tally.bins
        assert isinstance(view, views.Binned)
        edges = grids.split(view.edges, bins.low[0], bins.high[0], parts)
        return self.whole.tallied(design.asked.on(edges))


def _saying(output: Output, said: Floats) -> Output:
    if output.decisions is None:
        return replace(output, values=said)
    return replace(output, decisions=said.astype(np.intp))
