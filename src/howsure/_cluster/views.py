"""Which rows are alike for some purpose. Such rows share a cell, which is known by its key."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from howsure._cluster.asking import Known
from howsure._cluster.grids import scrambled
from howsure._core.arrays import Floats, Ints
from howsure._core.caching import cached_property
from howsure._core.data.predictions import Predictions
from howsure._core.data.ranks import dense_ranks
from howsure._core.measures.proportions import Proportion
from howsure.calibration._forecast import Forecast, class_forecast, forecast_of

if TYPE_CHECKING:
    from howsure._cluster.shard import Shard

Keys = NDArray[np.uint64]
# A bin has a cell for each side: 1 where the event happened, and 2 more without a prediction.
SIDES = 4
# Beyond these, different logits round to one probability, so they stand on the axis themselves.
_LOGITS_KEPT = (-700, 20)


@dataclass(frozen=True)
class Along:
    """Each row's value and side, and further values that its cell adds up."""

    values: Floats
    sides: NDArray[Any]
    summed: Sequence[Floats] = ()

    @cached_property
    def in_order(self) -> tuple[Floats, Ints]:
        """The different values, and each row's place among them. One sort serves every grid."""
        ranks = dense_ranks(self.values)
        distinct = np.empty(int(ranks.max()) + 1)
        distinct[ranks] = self.values
        return distinct, ranks


class Axis(ABC):
    """A continuous value that every row has."""

    @abstractmethod
    def along(self, shard: "Shard") -> Along: ...


@dataclass(frozen=True)
class Scores(Axis):
    """A system's scores of the positive class or, of several columns, those of the class `code`."""

    system: int
    code: int | None

    def along(self, shard: "Shard") -> Along:
        truth, scores = shard.rows.truth, shard.rows.systems[self.system].need_scores()
        if self.code is None:
            return Along(scores, truth.is_positive)
        return Along(scores[:, self.code], truth.codes == self.code)


@dataclass(frozen=True)
class Claims(Axis):
    """A system's probabilities of the event that calibration is about, or of the class `code`."""

    system: int
    code: int | None = None

    def forecast(self, rows: Predictions) -> Forecast:
        alone = replace(rows, systems=(rows.systems[self.system],))
        return forecast_of(alone) if self.code is None else class_forecast(alone, self.code)

    def along(self, shard: "Shard") -> Along:
        forecast, absent = self.forecast(shard.rows), shard.rows.systems[self.system].absent
        if absent is not None and forecast.label is None:
            forecast = replace(forecast, scores=np.where(absent, 0, forecast.scores))
        sides = forecast.outcomes if absent is None else forecast.outcomes + 2 * absent
        values, logits = forecast.scores, forecast.logits
        if forecast.source is not None and forecast.source.scores_are_logits:
            values = np.where(
                (logits < _LOGITS_KEPT[0]) | (logits > _LOGITS_KEPT[1]), logits, values
            )
        return Along(values, sides, [forecast.scores, logits])

    @staticmethod
    def probabilities(values: Floats) -> Floats:
        return np.where((values < 0) | (values > 1), expit(values), values)


@dataclass(frozen=True)
class Confidence(Axis):
    """The model's, in its own decisions."""

    def along(self, shard: "Shard") -> Along:
        truth, model = shard.rows.truth, shard.rows.systems[0]
        values = model.confidence_in_decisions(truth)
        values = values if model.absent is None else np.where(model.absent, -np.inf, values)
        return Along(values, model.need_decisions() == truth.codes)


@dataclass(frozen=True)
class Quantity(Axis):
    """The truth of a regression."""

    def along(self, shard: "Shard") -> Along:
        values = shard.rows.truth.values
        return Along(values, np.zeros(len(values), np.bool_), [values])


@dataclass(frozen=True)
class Numbers(Axis):
    """A slice column's. A row that has none is on the other side."""

    column: int

    def along(self, shard: "Shard") -> Along:
        numbers = shard.slice_columns[self.column].numbers()[shard.rows.rows]
        return Along(np.where(np.isnan(numbers), 0, numbers), np.isnan(numbers))


class View(Known, ABC):
    @abstractmethod
    def cells(self, shard: "Shard") -> tuple[Keys, Ints]:
        """The rising keys of the cells that may occur, and each row's place among them."""

    def places_of(self, wanted: Keys, keys: Keys) -> Ints:
        """Among a piece's keys; past their end for a cell that it lacks."""
        places = np.searchsorted(keys, wanted)
        return np.where(keys[np.minimum(places, len(keys) - 1)] == wanted, places, len(keys))


@dataclass(frozen=True, eq=False)
class Binned(View):
    axis: Axis
    edges: Floats

    def cells(self, shard: "Shard") -> tuple[Keys, Ints]:
        along = shard.along(self.axis)
        distinct, ranks = along.in_order
        bins = np.bincount(np.searchsorted(distinct, self.edges), minlength=len(distinct)).cumsum()
        places = (SIDES * bins).take(ranks) + along.sides
        return np.arange(SIDES * (len(self.edges) + 1), dtype=np.uint64), places

    def places_of(self, wanted: Keys, keys: Keys) -> Ints:
        return wanted.astype(np.intp)


@dataclass(frozen=True, eq=False)
class Discrete(View):
    """Rows are alike if they agree in some columns of few values. Here, in their true class."""

    def columns(self, shard: "Shard") -> list[NDArray[Any]]:
        truth = shard.rows.truth
        return [truth.codes if truth.task.has_classes else np.zeros(shard.rows.design.n)]

    def cells(self, shard: "Shard") -> tuple[Keys, Ints]:
        keys = np.zeros(shard.rows.design.n, np.uint64)
        for column in self.columns(shard):
            keys = scrambled(keys + (column + 0.0).view(np.uint64) + np.uint64(1))
        distinct = np.unique(keys)
        return distinct, np.searchsorted(distinct, keys)


@dataclass(frozen=True, eq=False)
class Decisions(Discrete):
    """And in what these systems decided, or in their ready-made scores of 0 and 1."""

    systems: tuple[int, ...]

    def columns(self, shard: "Shard") -> list[NDArray[Any]]:
        outputs = (shard.rows.systems[at] for at in self.systems)
        said = (
            each.need_values() if each.decisions is None else each.decisions for each in outputs
        )
        return [*super().columns(shard), *said]


@dataclass(frozen=True, eq=False)
class Credits(Discrete):
    """And in the credit that a top-k metric gives these systems."""

    metric: int
    systems: tuple[int, ...]

    def columns(self, shard: "Shard") -> list[NDArray[Any]]:
        measures = [shard.measure(self.metric, at) for at in self.systems]
        return [*super().columns(shard), *(e.hits for e in measures if isinstance(e, Proportion))]
