"""The metrics of a predicted quantity."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.measures.base import Measure
from howsure._core.measures.correlations import Correlation, Kendall, Pearson, Spearman
from howsure._core.measures.means import FROM_ZERO, UNBOUNDED, ExplainedShare, Mean, Ratio, RootMean
from howsure._core.measures.quantiles import Quantile
from howsure._core.metric import BEFORE_NUMBER, NUMBER, Metric, named_by
from howsure._core.results import Direction


def _of_errors(
    name: str,
    title: str,
    description: str,
    measure: Callable[[Floats, Floats, Design], Measure],
    direction: Direction = "lower",
    bounds: tuple[float, float] = FROM_ZERO,
    naive_quantile: float | None = None,
    plainly: str = "",
    steadier: str = "MAE",
) -> Metric:
    def over(truth: Truth, output: Output, design: Design) -> Measure:
        return measure(output.need_values() - truth.values, truth.values, design)

    own = Metric(name, title, description, direction, bounds, over, _naive_quantile=naive_quantile)
    return replace(own, _plainly=plainly, _steadier=steadier)


def _relative(
    name: str, title: str, description: str, measure: Callable[..., Mean], top: float = math.inf
) -> Metric:
    own = Metric(name, title, description, "lower", (0, top), measure, _is_share=True)
    return replace(own, _naive_quantile=0.5, _steadier="WAPE" if name == "mape" else "sMAPE")


def _shares_of(sizes: Floats, truth: Truth, output: Output) -> Floats:
    """Infinite where the size is 0."""
    errors = np.abs(output.need_values() - truth.values)
    return np.asarray(np.divide(errors, sizes, out=np.full(len(sizes), np.inf), where=sizes > 0))


def _mape(truth: Truth, output: Output, design: Design) -> Mean:
    why = "The true value is 0 on {rows}, and an error is no percentage of 0. Use wape or mae."
    shares = _shares_of(np.abs(truth.values), truth, output)
    return Mean(design, shares, bounds=FROM_ZERO, is_loss=True, if_infinite=why)


@dataclass(frozen=True, eq=False)
class _AtMostTwo(Mean):
    """Its errors lie far under that bound, and an interval that reached for it would say little."""

    @property
    def possible(self) -> tuple[float, float]:
        return 0, 2


def _smape(truth: Truth, output: Output, design: Design) -> Mean:
    why = (
        "The true value and the prediction are both 0 on {rows}, and an error is no percentage "
        "of 0. Use wape or mae."
    )
    shares = 2 * _shares_of(np.abs(truth.values) + np.abs(output.need_values()), truth, output)
    return _AtMostTwo(design, shares, bounds=FROM_ZERO, is_loss=True, if_infinite=why)


def _wape(truth: Truth, output: Output, design: Design) -> Mean:
    why = "Every true value is 0, and an error is no percentage of 0. Use mae."
    errors = np.abs(output.need_values() - truth.values)
    return Ratio(design, errors, np.abs(truth.values), bounds=FROM_ZERO, if_empty=why)


def _rmsle(truth: Truth, output: Output, design: Design) -> Mean:
    why = "The true value or the prediction is -1 or less on {rows}, where it has no logarithm."
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = (np.log1p(output.need_values()) - np.log1p(truth.values)) ** 2
    squares[np.isnan(squares)] = np.inf
    return RootMean(design, squares, bounds=FROM_ZERO, is_loss=True, if_infinite=why)


def _pinball(truth: Truth, output: Output, design: Design, *, alpha: float) -> Mean:
    short = truth.values - output.need_values()
    losses = np.abs(short) * np.where(short > 0, alpha, 1 - alpha)
    return Mean(design, losses, bounds=FROM_ZERO, is_loss=True)


def _with_alpha(metric: Metric) -> Metric:
    own = named_by("alpha", "pinball_", 1)(metric)
    return replace(own, _naive_quantile=own._settings["alpha"])


def _correlation(name: str, title: str, description: str, kind: type[Correlation]) -> Metric:
    def measure(truth: Truth, output: Output, design: Design) -> Correlation:
        return kind(design, truth.values, output.need_values(), bounds=(-1, 1))

    return Metric(name, title, description, "higher", (-1, 1), measure)


METRICS = (
    _of_errors(
        "mae",
        "MAE",
        "The mean absolute error.",
        lambda errors, _, design: Mean(design, np.abs(errors), bounds=FROM_ZERO, is_loss=True),
        naive_quantile=0.5,
        plainly="the average size of its errors",
        steadier="The median absolute error",
    ),
    _of_errors(
        "mse",
        "MSE",
        "The mean squared error.",
        lambda errors, _, design: Mean(design, errors**2, bounds=FROM_ZERO, is_loss=True),
    ),
    _of_errors(
        "rmse",
        "RMSE",
        "The square root of the mean squared error.",
        lambda errors, _, design: RootMean(design, errors**2, bounds=FROM_ZERO, is_loss=True),
        plainly="like the average error, but large errors count more",
    ),
    _of_errors(
        "r2",
        "R²",
        "The share of the variance that is explained: 0 for predicting the mean, 1 for perfect.",
        lambda errors, truth, design: ExplainedShare(
            design, errors**2, truth, bounds=(-math.inf, 1)
        ),
        "higher",
        (-math.inf, 1),
        plainly="the share of the variation that it explains, where 1 is perfect",
    ),
    _of_errors(
        "bias",
        "bias",
        "The mean of prediction minus truth: below 0, the predictions run low.",
        lambda errors, _, design: Mean(design, errors, bounds=UNBOUNDED),
        "zero",
        UNBOUNDED,
        plainly="prediction minus truth, on average",
        steadier="The median error",
    ),
    _of_errors(
        "median_absolute_error",
        "median absolute error",
        "The size that half of the errors stay under.",
        lambda errors, _, design: Quantile(design, np.abs(errors), level=0.5, bounds=FROM_ZERO),
        naive_quantile=0.5,
    ),
    _relative(
        "mape",
        "MAPE",
        "The mean size of an error, as a share of the true value. It is undefined if one is 0.",
        _mape,
    ),
    _relative(
        "smape",
        "sMAPE",
        "The mean size of an error, as a share of the mean size of truth and prediction. It is "
        "undefined if both are 0 on a row.",
        _smape,
        top=2,
    ),
    _relative(
        "wape", "WAPE", "The total size of the errors, as a share of that of the truth.", _wape
    ),
    Metric(
        "rmsle",
        "RMSLE",
        "The RMSE of the logarithms, so that errors count by their ratio. It adds 1 to each value.",
        "lower",
        FROM_ZERO,
        _rmsle,
        _naive_quantile=0.5,
        _steadier="The median absolute error",
    ),
    Metric(
        "pinball",
        "pinball loss at {alpha:g}",
        "The mean loss of a prediction of the {alpha:g} quantile. A unit too low costs {alpha:g}, "
        "and a unit too high the rest of 1.",
        "lower",
        FROM_ZERO,
        _pinball,
        _settings={"alpha": 0.5},
        _spelled=rf"(?:mean_)?(?:pinball|quantile)(?:_loss)?{BEFORE_NUMBER}(?P<alpha>{NUMBER})",
        _checked=_with_alpha,
        _steadier="The median absolute error",
    ),
    _correlation(
        "pearson",
        "Pearson correlation",
        "How nearly predictions and truth lie on a line, where 0 is not at all and 1 is perfectly.",
        Pearson,
    ),
    _correlation(
        "spearman",
        "Spearman correlation",
        "How well it ranks the rows, where 0 is guessing and 1 is perfect. It is Pearson's "
        "correlation of the ranks.",
        Spearman,
    ),
    _correlation(
        "kendall",
        "Kendall's tau",
        "The share of pairs of rows that it orders rightly, less the share that it reverses. It "
        "is tau-b, which allows for ties.",
        Kendall,
    ),
)
