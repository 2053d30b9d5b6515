"""Prediction intervals of a regression: how often they hold the truth, and how wide they are."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from howsure._array_options import (
    DesignOptions,
    Values,
    check_names,
    inference_from,
    input_notes,
    predictions_from,
)
from howsure._core import checks
from howsure._core.arrays import Floats, Mask
from howsure._core.columns.indexes import by_index
from howsure._core.data.design import Design
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.means import FROM_ZERO, Mean
from howsure._core.measures.proportions import Proportion
from howsure._core.results import Estimate, Note
from howsure._tasks.regression.task import Regression


@dataclass(frozen=True, kw_only=True)
class IntervalCoverage:
    """The shares of true values inside, `below` and `above` their intervals, and the mean width.

    `p_value` tests the `claimed` coverage, where one was given.
    """

    coverage: Estimate
    width: Estimate
    below: Estimate
    above: Estimate
    claimed: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        lines = [f"Coverage: {self.coverage}", f"Mean width: {self.width}"]
        return "\n".join([*lines, *map(str, self.warnings)])


@by_index
def intervals(
    y_true: Values,
    low: Values,
    high: Values,
    *,
    level: float | None = None,
    **options: Unpack[DesignOptions],
) -> IntervalCoverage:
    """How often prediction intervals contain the truth, and how wide they are.

    Both ends count as inside. `level` is the coverage that they claim. Returns an
    `IntervalCoverage`.

    >>> intervals([1, 5, 9, 4], [0, 5, 2, 3], [2, 8, 6, 6]).coverage.value
    0.75
    """
    check_names(options, Regression(), "prediction intervals", DesignOptions)
    inference = inference_from(options)
    claimed = None if level is None else checks.share("level", level)
    predictions = predictions_from(Regression(), y_true, {"low": low, "high": high}, options)
    lows, highs = (each.need_values() for each in predictions.systems)
    notes = crossing_notes(lows, highs)
    found = covered(predictions.truth.values, lows, highs, predictions.design, claimed, inference)
    return replace(found, warnings=(*input_notes(predictions), *notes))


def crossing_notes(lows: Floats, highs: Floats) -> tuple[Note, ...]:
    """Two quantile models may cross now and then. Where they mostly do, they were swapped."""
    crossed = int(np.count_nonzero(lows > highs))
    found = (
        f"The prediction interval's lower end is above its upper end on {crossed:,} of "
        f"{len(lows):,} rows."
    )
    if 2 * crossed > len(lows):
        raise InputError(f"{found} Give the lower end first.")
    message = f"{found} Those intervals count as empty, and so as misses."
    return (Note("crossed_intervals", message),) if crossed else ()


def against_claim(
    inside: Mask, design: Design, claimed: float | None, inference: Inference
) -> tuple[Estimate, float | None]:
    """The coverage, and the p-value of the one that was `claimed`."""
    found = infer([Proportion(design, inside)], inference)
    if claimed is None or found.interval is None:
        return found.estimate, None
    return found.estimate, found.interval.less(claimed).p_value()


def covered(
    truth: Floats,
    lows: Floats,
    highs: Floats,
    design: Design,
    claimed: float | None,
    inference: Inference,
) -> IntervalCoverage:
    below = truth < lows
    above = ~below & (truth > highs)
    coverage, p_value = against_claim(~(below | above), design, claimed, inference)
    widths = Mean(design, np.maximum(highs - lows, 0), bounds=FROM_ZERO)
    return IntervalCoverage(
        coverage=coverage,
        width=infer([widths], inference).estimate,
        below=infer([Proportion(design, below)], inference).estimate,
        above=infer([Proportion(design, above)], inference).estimate,
        claimed=claimed,
        p_value=p_value,
        p_adjusted=p_value,
    )
