"""Whether a stated 80% comes true 80% of the time."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar, Unpack

import numpy as np

from howsure._array_options import (
    ScoreOptions,
    Values,
    check_names,
    inference_from,
    input_notes,
    predictions_from,
)
from howsure._core import checks
from howsure._core.arrays import Ints, rows_by_code, sums_by
from howsure._core.columns.indexes import by_index
from howsure._core.concurrency import gather, start
from howsure._core.data.predictions import Predictions
from howsure._core.inference.estimates import MOST_RESAMPLES, Inference, infer
from howsure._core.inference.multiplicity import Adjustment, adjusted
from howsure._core.measures.proportions import Proportion
from howsure._tasks.classification.task import Classification
from howsure.calibration._bins import Binning, Strategy, equal_width
from howsure.calibration._buckets import FEW_VALUES, buckets_of
from howsure.calibration._decomposition import split_brier
from howsure.calibration._ece import binned_error
from howsure.calibration._forecast import Forecast, answered, class_forecast, forecast_of
from howsure.calibration._logistic import calibration_line
from howsure.calibration._results import Bin, Calibration, CalibrationTest

_Test = TypeVar("_Test", bound=CalibrationTest)

HISTOGRAM_BINS = 20


@by_index
def assess(
    y_true: Values,
    y_prob: Values,
    *,
    bins: int = 10,
    strategy: Strategy = "uniform",
    top_label: bool = False,
    **options: Unpack[ScoreOptions],
) -> Calibration:
    """Check whether probabilities match how often things happen. Returns a `Calibration`.

    With a positive class, its probability is checked. Otherwise, or with `top_label`, it is the
    confidence in the predicted class. `strategy="quantile"` gives bins with equally many rows.

    >>> result = assess([1, 1, 1, 1, 1, 1, 0, 0], [0.75] * 4 + [0.25] * 4)
    >>> result.ece, result.miscalibrated
    (0.25, False)
    """
    check_names(options, Classification(), "calibration", ScoreOptions)
    binning, inference = Binning.checked(bins, strategy), inference_from(options)
    predictions = predictions_from(Classification(), y_true, {"y_prob": y_prob}, options)
    own = answered(predictions, predictions.systems[0])
    forecast = forecast_of(own, top_label=checks.flag("top_label", top_label))
    return replace(
        assessment(forecast, binning, inference),
        classes=by_class(own, binning, inference, "holm"),
        warnings=input_notes(predictions),
    )


def assessment(forecast: Forecast, binning: Binning, inference: Inference) -> Calibration:
    design, codes = forecast.design, binning.codes(forecast)
    binned = start(binned_error, forecast, codes, inference)
    line = start(calibration_line, forecast, inference)
    bins = start(_bins, forecast, codes, binning, inference)
    buckets = start(
        lambda: buckets_of(forecast, inference) if forecast.ranks.max() < FEW_VALUES else ()
    )
    split = split_brier(forecast, lambda: binned().design_effect, inference)
    intercept, slope = line()
    histogram = sums_by(equal_width(forecast.scores, HISTOGRAM_BINS), design.mass, HISTOGRAM_BINS)
    return Calibration(
        **vars(binned().test),
        event=forecast.event,
        strategy=binning.strategy,
        bins=tuple(bins()),
        histogram=tuple((histogram / design.total()).tolist()),
        isotonic=split.curve,
        intercept=intercept,
        slope=slope,
        predicted_total=design.total(forecast.scores),
        observed_total=design.total(forecast.outcomes),
        brier=split.brier,
        miscalibration=split.miscalibration,
        miscalibration_floor=split.floor,
        discrimination=split.discrimination,
        uncertainty=split.uncertainty,
        decomposition=split.decomposition,
        buckets=buckets(),
    )


def error_test(
    forecast: Forecast, binning: Binning, inference: Inference, family: int = 1
) -> CalibrationTest:
    """In a large family, only a p-value finer than the usual draws can give is significant."""
    codes, randomness = binning.codes(forecast), inference.randomness
    test = binned_error(forecast, codes, inference).test
    needed = min(math.ceil(4 * family / inference.alpha), MOST_RESAMPLES)
    if needed <= randomness.n_resamples or test.p_value > 3 / randomness.n_resamples:
        return test
    finer = replace(inference, randomness=replace(randomness, n_resamples=needed))
    return binned_error(forecast, codes, finer).test


def as_family(tests: Sequence[_Test], how: Adjustment) -> tuple[_Test, ...]:
    p_values = adjusted([each.p_value for each in tests], how)
    return tuple(
        replace(each, p_adjusted=p or 0.0) for each, p in zip(tests, p_values, strict=True)
    )


def by_class(
    predictions: Predictions, binning: Binning, inference: Inference, how: Adjustment
) -> tuple[CalibrationTest, ...]:
    classes = len(predictions.truth.classes)
    if predictions.systems[0].probabilities is None or classes <= 2:
        return ()
    forecasts = (class_forecast(predictions, code) for code in range(classes))
    return as_family([error_test(each, binning, inference, classes) for each in forecasts], how)


def _bins(forecast: Forecast, codes: Ints, binning: Binning, inference: Inference) -> list[Bin]:
    def of_bin(code: int, rows: Ints) -> Bin:
        part = forecast.take(rows)
        ends = code / binning.count, (code + 1) / binning.count
        if binning.strategy == "quantile":
            ends = float(part.scores.min()), float(part.scores.max())
        return Bin(
            low=ends[0],
            high=ends[1],
            share=part.design.total() / forecast.design.total(),
            mean_score=float(np.clip(part.design.mean(part.scores), 0, 1)),
            observed=infer([Proportion(part.design, part.outcomes)], inference).estimate,
        )

    filled = (each for each in enumerate(rows_by_code(codes, 0)) if len(each[1]))
    return gather(lambda each: of_bin(*each), filled)
