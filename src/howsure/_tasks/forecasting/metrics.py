"""The metrics of forecasts. Every series counts equally, and within one, every cutoff."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design, Influence, Support
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.sampling import renumbered
from howsure._core.errors import InputError
from howsure._core.measures.base import Measure
from howsure._core.measures.means import FROM_ZERO, Mean
from howsure._core.measures.sums import Entries
from howsure._core.metric import BEFORE_NUMBER, NUMBER, Metric
from howsure._core.wording import option
from howsure._tasks.forecasting.past import Past
from howsure._tasks.forecasting.reading import NO_SCALE, Beside
from howsure._tasks.regression.task import Regression


@dataclass(frozen=True, eq=False)
class Actuals(Truth):
    """`places` are the rows' own among those that were read."""

    past: Past = field(kw_only=True)
    places: Ints = field(kw_only=True)
    beside: Beside = field(kw_only=True)

    def take(self, rows: Ints) -> Self:
        return replace(super().take(rows), past=self.past.take(rows), places=self.places[rows])


@dataclass(frozen=True, eq=False)
class Forecast(Output):
    quantiles: dict[float, Floats] = field(default_factory=dict)

    def take(self, rows: Ints) -> Self:
        return replace(
            super().take(rows), quantiles={k: v[rows] for k, v in self.quantiles.items()}
        )


@dataclass(frozen=True, eq=False)
class SeriesMean(Mean):
    """The mean over series, of that over a series' windows, of that over a window's rows."""

    series: Ints
    windows: Ints
    counted: Mask

    @cached_property
    def _shares(self) -> Floats:
        """With a mean of 1."""
        windows, series = renumbered(self.windows), renumbered(self.series)
        shares = self.counted / np.maximum(sums_by(windows, self.counted), 1)[windows]
        shares /= np.maximum(sums_by(series, shares), 1)[series]
        return np.asarray(shares / self.design.mean(shares)) if shares.any() else shares + np.nan

    @cached_property
    def total(self) -> float:
        return self.design.total(self._shares * self.values)

    def slopes(self, anchors: tuple[float, ...]) -> Floats:
        return super().slopes(anchors) * self._shares

    @cached_property
    def base_influence(self) -> Influence:
        return self.design.influence(self.slopes(self.anchors), among=self.counted)

    def _support(self) -> Support:
        return self.design.support(self.counted)

    @property
    def reported(self) -> Support:
        return self.support

    def why_undefined(self) -> str:
        return super().why_undefined() if self.counted.any() else f"No series counts: {NO_SCALE}."

    def without(self, rows: Ints) -> None:
        return None

    def entries(self) -> Entries:
        return Entries.of_columns(self._shares * self.values, self._shares)


@dataclass(frozen=True, eq=False)
class SeriesRoot(SeriesMean):
    """Of each window's root mean square. Its `values` average that root, and have its slopes."""

    squares: Floats

    def rooted(self) -> Self:
        windows, weights = renumbered(self.windows), self.design.weighted(np.ones(self.design.n))
        roots = np.sqrt(sums_by(windows, weights * self.squares) / sums_by(windows, weights))[
            windows
        ]
        return replace(self, values=(roots + self.squares / np.where(roots > 0, roots, 1)) / 2)

    def take(self, rows: Ints, design: Design) -> Self:
        return super().take(rows, design).rooted()


def by_series(
    truth: Actuals, design: Design, values: Floats, counted: Mask | None = None, **more: Any
) -> SeriesMean:
    counted = np.ones(design.n, np.bool_) if counted is None else counted
    more.setdefault("bounds", FROM_ZERO)
    more.setdefault("is_loss", True)
    return SeriesMean(design, values, truth.past.series, truth.past.windows, counted, **more)


def _root(own: SeriesMean) -> SeriesRoot:
    arrays = own.values, own.series, own.windows, own.counted, own.values
    return SeriesRoot(own.design, *arrays, bounds=FROM_ZERO, is_loss=True).rooted()


def _scaled(truth: Actuals, output: Output, design: Design, power: int) -> SeriesMean:
    if not truth.beside.has_history:
        raise InputError(
            f"MASE and RMSSE are scaled by the past. Give it with {option('history')}."
        )
    scales = truth.past.scales if power == 1 else truth.past.squared_scales
    errors = np.abs(output.need_values() - truth.values) ** power
    return by_series(truth, design, errors / np.where(scales > 0, scales, np.inf), scales > 0)


def _of_regression(name: str, **changes: Any) -> Metric:
    own = Regression().catalogue()[name]

    def over(truth: Actuals, output: Output, design: Design) -> Measure:
        rows = own._over(truth, output, design)
        assert isinstance(rows, Mean)
        # A series that is 0 and is forecast to be 0 has no error.
        values = np.nan_to_num(rows.values, posinf=0) if name == "smape" else rows.values
        more = {each: getattr(rows, each) for each in ("bounds", "is_loss", "if_infinite")}
        found = by_series(truth, design, values, **more)
        return _root(found) if name == "rmse" else found

    return replace(own, _measure=over, **changes)


def quantiles_of(output: Output) -> dict[float, Floats]:
    return output.quantiles if isinstance(output, Forecast) else {}


def ranges_of(output: Output) -> list[float]:
    """The coverage that each of its prediction intervals claims, in percent and rising."""
    levels = quantiles_of(output)
    lows = [each for each in levels if each < 0.5 and round(1 - each, 9) in levels]
    return sorted(round(100 - 200 * each, 6) for each in lows)


def _needed(output: Output, levels: tuple[float, ...]) -> list[Floats]:
    own = quantiles_of(output)
    if not levels or not {*levels} <= {*own}:
        raise InputError(
            f"{output.name} lacks the quantiles that this needs. A report finds them in columns "
            f"such as {output.name}-lo-80 and {output.name}-hi-80, or {output.name}-q-10."
        )
    return [own[each] for each in levels]


def _pinball(truth: Actuals, output: Output, design: Design, levels: tuple[float, ...]) -> Mean:
    pinball, total = Regression().catalogue()["pinball"], np.zeros(design.n)
    for level, values in zip(levels, _needed(output, levels), strict=True):
        rows = pinball._with(alpha=level)._over(truth, Output(output.name, values=values), design)
        assert isinstance(rows, Mean)
        total += rows.values
    return by_series(truth, design, total / len(levels))


def coverage(truth: Actuals, output: Output, design: Design, level: float | None) -> Mean:
    ends = () if level is None else tuple(round(0.5 + e * level / 200, 9) for e in (-1, 1))
    low, high = _needed(output, ends)
    inside = (low <= truth.values) & (truth.values <= high)
    return by_series(truth, design, inside.astype(np.float64), bounds=(0, 1), is_loss=False)


def _with_level(metric: Metric) -> Metric:
    if (level := metric._settings["level"]) is None:
        return metric
    if not isinstance(level, int | float) or not 1 <= level < 100:
        raise InputError(f"The level of coverage is in percent, such as 80, and not {level!r}.")
    return replace(metric, name=f"coverage_{level:g}", title=f"coverage of the {level:g}% range")


def _of_errors(name: str, measure: Callable[..., Mean], description: str, plainly: str) -> Metric:
    own = Metric(name, name.upper(), description, "lower", FROM_ZERO, measure)
    return replace(own, _plainly=plainly, _steadier="sMAPE")


METRICS = (
    _of_errors(
        "mase",
        partial(_scaled, power=1),
        "Each series' mean absolute error, divided by its history's mean absolute change over a "
        "season.",
        "its errors, in units of how much each series usually changed in the past",
    ),
    _of_errors(
        "rmsse",
        lambda truth, output, design: _root(_scaled(truth, output, design, 2)),
        "Each series' RMSE, divided by its history's root mean squared change over a season.",
        "like MASE, but large errors count more",
    ),
    _of_regression(
        "smape",
        description="The mean size of an error, as a share of the mean size of truth and forecast. "
        "It is 0 where both are.",
    ),
    Regression().catalogue()["wape"],
    *map(_of_regression, ("mae", "rmse", "mape", "bias")),
    Metric(
        "pinball",
        "pinball loss",
        "The pinball loss, averaged over the quantiles that the model gives.",
        "lower",
        FROM_ZERO,
        _pinball,
        _settings={"levels": ()},
        _plainly="the error of its quantiles",
    ),
    Metric(
        "coverage",
        "coverage",
        "The share of true values within the prediction interval. Unless a level is named, as in "
        "coverage_80, that is the model's widest.",
        None,
        (0, 1),
        coverage,
        _settings={"level": None},
        _spelled=rf"coverage{BEFORE_NUMBER}(?P<level>{NUMBER})",
        _is_share=True,
        _checked=_with_level,
    ),
)
