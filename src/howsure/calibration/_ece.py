"""The expected calibration error, with its noise floor, its test and an interval."""

import math
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.concurrency import start
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.interval import edge, t_for
from howsure._core.inference.methods.bands import padded
from howsure._core.measures.linearised import Smooth
from howsure._core.results import Note
from howsure.calibration._bins import equal_width
from howsure.calibration._forecast import Forecast
from howsure.calibration._noise import Cells, Spread
from howsure.calibration._results import CalibrationTest

# Above this floor, a miscalibration that matters can hide in the noise.
HIGH_FLOOR = 0.03
# Rows are drawn as if all in a cell had its mean score, so no cell is wider than a tenth.
_PARTS = 10


@dataclass(frozen=True)
class Binned:
    """`design_effect` is the factor by which groups raise the variance of the noise."""

    test: CalibrationTest
    design_effect: float


def binned_error(forecast: Forecast, bins: Ints, inference: Inference) -> Binned:
    design, rng = forecast.design, inference.randomness.generator()
    total, size = design.total(), inference.randomness.n_resamples
    cells = Cells.of(forecast, bins * _PARTS + equal_width(forecast.scores, _PARTS))
    starts = np.flatnonzero(np.diff(cells.codes // _PARTS, prepend=-1))

    def errors(observed: Floats) -> Floats:
        gaps = (observed - cells.scores[:, None]) * cells.mass[:, None]
        return np.asarray(np.abs(np.add.reduceat(gaps, starts)).sum(axis=0) / total)

    ece = float(errors(cells.observed[:, None])[0])
    ece = ece if ece > 1e-14 else 0.0
    inferred = start(infer, [excess_of(forecast)], inference)
    spread = Spread.of(forecast, bins, rng, size)
    as_seen = np.sort(np.abs(spread.draws).sum(axis=0) / total)
    nulls = [np.sort(errors(cells.if_calibrated(rng, size)))]
    nulls += [as_seen] * (design.groups is not None or design.weights is not None)
    floor = max(float(each.mean()) for each in nulls)
    p_value = max((1 + np.count_nonzero(each >= ece * (1 - 1e-9))) / (size + 1) for each in nulls)

    excess = inferred().estimate
    value, low = math.sqrt(max(ece**2 - floor**2, 0)), 0.0
    if p_value <= inference.alpha:
        critical = max(float(np.quantile(each, 1 - inference.alpha)) for each in nulls)
        far = max(critical, float(np.quantile(as_seen, 1 - inference.alpha / 2)))
        low = _lower_limit(ece, critical, far)
    variance = max(spread.variance, float(forecast.noise(forecast.scores).sum()))
    high = ece + _upper_reach(forecast, math.sqrt(variance) / total, inference.alpha)
    debiased = replace(
        excess,
        value=value,
        low=min(low, value),
        high=min(high, 1.0),
        method="ece-inverted",
        warnings=(*excess.warnings, *_floor_notes(floor)),
    )
    test = CalibrationTest(
        label=forecast.label,
        n=design.n,
        ece=ece,
        noise_floor=floor,
        p_value=float(p_value),
        p_adjusted=float(p_value),
        debiased=debiased if excess.low is not None else replace(debiased, low=None, high=None),
        predicted=design.mean(forecast.scores),
        excess=excess,
    )
    by_row = float(nulls[0].mean())
    return Binned(test, (floor / by_row) ** 2 if by_row else 1.0)


def _lower_limit(ece: float, critical: float, far: float) -> float:
    """The least true error that noise could lift this far. Noise grows with the true error."""
    return edge(
        lambda true: true + math.sqrt(critical**2 + true / ece * (far**2 - critical**2)) <= ece,
        0.0,
        ece,
    )


def _upper_reach(forecast: Forecast, error: float, alpha: float) -> float:
    design = forecast.design
    units = min(layer.support().effective_units for layer in design.layers())
    freedom = math.inf if design.groups is None else max(units - 1, 1)
    step = 1 / design.support().effective_rows
    return float(padded(t_for(alpha, freedom) * error, step, alpha))


def excess_of(forecast: Forecast) -> Smooth:
    """The observed share, minus the mean probability."""
    design, total = forecast.design, forecast.design.total()
    value = design.mean(forecast.residuals)
    predicted = design.mean(forecast.scores)
    return Smooth(
        design,
        (forecast.residuals - value) / total,
        given=value if abs(value) > 1e-14 else 0.0,
        least_variance=float(forecast.noise(forecast.scores).sum()) / total**2,
        # A confident mistake that was not seen lies opposite to where the scores do.
        unseen=(0.25 + predicted / 2, 0.75 - predicted / 2),
        bounds=(-1, 1),
    )


def _floor_notes(floor: float) -> tuple[Note, ...]:
    message = (
        f"A perfectly calibrated model would score an ECE of about {floor:.2f} on this many rows, "
        "so moderate miscalibration could go unnoticed."
    )
    return (Note("high_noise_floor", message),) if floor > HIGH_FLOOR else ()
