"""Logistic regression on one score: the calibration line, Platt scaling and a temperature."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import expit

from howsure._core.arrays import Floats, Mask, dot
from howsure._core.concurrency import gather
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.linearised import Smooth
from howsure._core.measures.means import UNBOUNDED
from howsure._core.results import Estimate, Note
from howsure._core.wording import counted
from howsure.calibration._forecast import Forecast

_MOST_STEPS = 200
# A fit on this many rows starts a larger one two or three steps from its end.
_PILOT_ROWS = 20_000


def why_no_line(x: Floats, y: Mask) -> str | None:
    """Why a slope and an intercept have no finite optimum, if they have none."""
    if y.all() or not y.any():
        return "the rows all have the same outcome"
    if x.min() == x.max():
        return "the rows all have the same score"
    if len(x) > _PILOT_ROWS and why_no_line(x[:_PILOT_ROWS], y[:_PILOT_ROWS]) is None:
        return None
    within, without = x[y], x[~y]
    if within.min() >= without.max() or within.max() <= without.min():
        return "a threshold separates the outcomes perfectly, so a steeper line is always better"
    return None


def fit_line(x: Floats, y: Mask, weights: Floats | None) -> tuple[float, float]:
    """The intercept and slope of log odds in `x`, by Newton's method. They must be finite."""
    line, step = np.zeros(2), len(x) // _PILOT_ROWS
    if step > 1 and why_no_line(x[::step], y[::step]) is None:
        line[:] = fit_line(x[::step], y[::step], None if weights is None else weights[::step])
    # Centred and scaled, so that scores of any size are as easy.
    centre, scale = float(x.mean()), float(x.std())
    x = (x - centre) / scale
    line = np.array([line[0] + line[1] * centre, line[1] * scale])
    gradient, curvature = _derivatives(line, x, y, weights)
    for _ in range(_MOST_STEPS):
        move = np.linalg.lstsq(curvature, gradient, rcond=1e-15)[0]
        if np.abs(move).max() < 1e-5:  # The error left is about the square of this step.
            line += move
            break
        while True:
            gradient_after, curvature = _derivatives(line + move, x, y, weights)
            # The loss is convex, so it has fallen unless its slope along the move has turned.
            if gradient_after @ move >= -0.1 * (gradient @ move):
                break
            move /= 2
        line, gradient = line + move, gradient_after
    return float(line[0] - line[1] * centre / scale), float(line[1] / scale)


def _derivatives(line: Floats, x: Floats, y: Mask, weights: Floats | None) -> tuple[Floats, Floats]:
    chances = _chances(line[0], line[1], x)
    residuals, spread = y - chances, chances * (1 - chances)
    if weights is not None:
        residuals *= weights
        spread *= weights
    return np.array([residuals.sum(), dot(residuals, x)]), _moments(spread, x)


def _chances(intercept: float, slope: float, x: Floats) -> Floats:
    odds = x * slope
    odds += intercept
    return np.asarray(expit(odds, out=odds))


def _moments(mass: Floats, x: Floats) -> Floats:
    first, second = dot(mass, x), float(np.einsum("i,i,i", mass, x, x))
    return np.array([[mass.sum(), first], [first, second]])


def _fit_shift(forecast: Forecast) -> float:
    """What must be added to the logits for the predicted total to be the observed one."""
    design, x = forecast.design, forecast.logits
    wanted = design.total(forecast.outcomes)
    even = math.log(wanted / design.total(~forecast.outcomes))
    low, high = even - float(x.max()), even - float(x.min())
    shift = min(max(0.0, low), high)
    for _ in range(_MOST_STEPS):
        chances = _chances(shift, 1, x)
        lack = wanted - design.total(chances)
        move = lack / max(design.total(chances * (1 - chances)), 1e-300)
        if abs(move) < 1e-5:
            return shift + move
        low, high = (shift, high) if lack > 0 else (low, shift)
        shift = shift + move if low < shift + move < high else (low + high) / 2
    return shift


def calibration_line(forecast: Forecast, inference: Inference) -> tuple[Estimate, Estimate]:
    """Cox's intercept, with the slope held at 1, and his slope. Calibrated, they are 0 and 1."""
    finite, notes = np.isfinite(forecast.logits), []
    if finite.any() and not finite.all():
        rows = counted(forecast.design.count(~finite), "row")
        message = f"This leaves out {rows} with a probability of exactly 0 or 1."
        notes.append(Note("certain_rows", message))
        kept = np.flatnonzero(finite)
        forecast = forecast.take(kept)
    y = forecast.outcomes
    blank = Smooth(forecast.design, forecast.scores, given=math.nan, bounds=UNBOUNDED)
    blank = replace(blank, notes=tuple(notes))
    why = why_no_line(forecast.logits, y) if finite.any() else "every probability is 0 or 1"
    intercept = slope = replace(blank, if_undefined=f"No line can be fitted: {why}.")
    if finite.any() and y.any() and not y.all():
        intercept = _coefficient(blank, forecast, _fit_shift(forecast), None)
    if why is None:
        line = fit_line(forecast.logits, y, forecast.design.mass)
        slope = _coefficient(blank, forecast, *line)
    first, second = gather(lambda each: infer([each], inference).estimate, (intercept, slope))
    return first, second


def _coefficient(
    blank: Smooth, forecast: Forecast, intercept: float, slope: float | None
) -> Smooth:
    """The slope or, where none was fitted, the intercept."""
    x = forecast.logits
    chances = _chances(intercept, 1 if slope is None else slope, x)
    spread = forecast.design.weighted(chances * (1 - chances))
    lever = np.ones(len(x)) if slope is None else x - dot(spread, x) / (spread.sum() or 1)
    curvature = float(np.einsum("i,i,i", spread, lever, lever))
    if curvature < 1e-100:
        return replace(blank, if_undefined="The scores are too extreme to fit a line to.")
    lever /= curvature
    return replace(
        blank,
        slopes=(forecast.outcomes - chances) * lever,
        given=intercept if slope is None else slope,
        least_variance=float(np.einsum("i,i,i", forecast.noise(chances), lever, lever)),
    )
