"""Accuracy on what is answered, as the least confident rows are given up."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from howsure._array_options import DesignOptions, Values, inference_from, input_notes
from howsure._core.arrays import Floats, Ints, dot
from howsure._core.columns.indexes import by_index
from howsure._core.concurrency import start
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.methods.bands import fix_edges, wilson_band
from howsure._core.measures.linearised import Smooth
from howsure._core.results import Estimate, Note
from howsure.abstention._answers import Answers, read_marked

# The design's effect is worked out at this many points, and read off between them.
GRID_POINTS = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class CoverageCurve:
    """A point for each distinct confidence. Rows from `threshold` up are answered.

    `low` and `high` hold at each point on its own: to pick a point, use `certify`. `area` is the
    mean accuracy over all coverages.
    """

    coverage: Floats
    accuracy: Floats
    low: Floats
    high: Floats
    threshold: Floats
    area: Estimate
    warnings: tuple[Note, ...] = ()


@by_index
def coverage_curve(
    correct: Values, confidence: Values, **options: Unpack[DesignOptions]
) -> CoverageCurve:
    """Accuracy against coverage (the share of rows answered), from the most confident rows down.

    Any score that is higher for more confident rows will do. Returns a `CoverageCurve`.

    >>> curve = coverage_curve([1, 1, 0, 0], [0.9, 0.7, 0.7, 0.2])
    >>> curve.coverage.tolist(), curve.accuracy.round(2).tolist()
    ([0.25, 0.75, 1.0], [1.0, 0.67, 0.5])
    """
    inference = inference_from(options)
    right, rows = read_marked(("correct", correct), {"confidence": confidence}, options, "a curve")
    answers = Answers(rows.design, right, rows.systems[0].need_values())
    curve = traced(answers, np.arange(len(answers.mass)), inference)
    return replace(curve, warnings=input_notes(rows))


def traced(answers: Answers, levels: Ints, inference: Inference) -> CoverageCurve:
    area = start(infer, [_area(answers)], inference)
    accuracy, rows = answers.accuracy[levels], answers.rows[levels]
    grid = answers.grid(GRID_POINTS)
    grid = np.union1d(grid, levels[:1])
    found, at = answers.down_to(grid), answers.rows[grid]
    size = rows * np.interp(rows, at, found.sizes_as_shares() / at)
    quantile = np.interp(rows, at, found.quantile(inference.alpha))
    low, high = wilson_band(accuracy, size, quantile)
    if found.units is None:
        fix_edges(low, high, accuracy, size, inference.alpha)
    return CoverageCurve(
        coverage=answers.answered[levels] / answers.answered[-1],
        accuracy=accuracy,
        low=low,
        high=high,
        threshold=answers.thresholds[levels],
        area=area().estimate,
    )


def _area(answers: Answers) -> Smooth:
    """A row counts at its own coverage, and changes the accuracy at every larger one."""
    total, accuracy = float(answers.answered[-1]), answers.accuracy
    area = min(dot(answers.mass, accuracy) / total, 1.0)
    pull = answers.mass / answers.answered
    if_right = pull[::-1].cumsum()[::-1]
    if_wrong = accuracy - area - (pull * accuracy)[::-1].cumsum()[::-1]
    slopes = if_wrong[answers.levels] + if_right[answers.levels] * answers.correct
    # A confident mistake costs the most, and a good sample is the likeliest to lack one.
    return Smooth(answers.design, slopes / total, given=area, unseen=(area, 1 - area))
