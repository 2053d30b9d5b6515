"""A bucket for each distinct score, in exact fractions."""

from dataclasses import replace
from fractions import Fraction
from typing import Unpack

import numpy as np

from howsure._array_options import (
    ScoreOptions,
    Values,
    check_names,
    inference_from,
    input_notes,
    predictions_from,
    with_notes,
)
from howsure._core.arrays import Ints, rows_by_code
from howsure._core.columns.indexes import by_index
from howsure._core.concurrency import gather
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.proportions import Proportion
from howsure._tasks.classification.task import Classification
from howsure.calibration._forecast import Forecast, answered, forecast_of
from howsure.calibration._results import Bucket

MOST_BUCKETS = 10_000
# An assessment has buckets where the scores take no more values than this.
FEW_VALUES = 25


@by_index
def buckets(y_true: Values, scores: Values, **options: Unpack[ScoreOptions]) -> tuple[Bucket, ...]:
    """One bucket for each distinct score, rising. Scores may be written 3/4 or 0.75.

    >>> print(*buckets([1, 1, 0, 0, 1, 0, 0, 0], ["3/4"] * 4 + [0.25] * 4), sep="\\n")
    score 1/4: 1 of 4 positive, observed 1/4, gap 0, matches exactly
    score 3/4: 2 of 4 positive, observed 1/2, gap 1/4, does not match
    """
    check_names(options, Classification(), "buckets", ScoreOptions)
    inference = inference_from(options)
    predictions = predictions_from(Classification(), y_true, {"scores": scores}, options)
    forecast = forecast_of(answered(predictions, predictions.systems[0]))
    if (count := int(forecast.ranks.max()) + 1) > MOST_BUCKETS:
        raise InputError(
            f"The scores take {count:,} values, and the limit is {MOST_BUCKETS:,} buckets. Round "
            "them, or put them in bins with assess."
        )
    notes = input_notes(predictions)
    found = buckets_of(forecast, inference)
    return tuple(replace(each, estimate=with_notes(each.estimate, notes)) for each in found)


def buckets_of(forecast: Forecast, inference: Inference) -> tuple[Bucket, ...]:
    values = np.empty(int(forecast.ranks.max()) + 1)
    values[forecast.ranks] = forecast.scores
    if forecast.source is None or forecast.source.scores is not forecast.scores:
        values = values.round(15)  # These were computed: 1 - 0.7 is 0.30000000000000004.
    fractions = [as_fraction(value) for value in values.tolist()]
    scores = sorted(set(fractions))
    position = {score: index for index, score in enumerate(scores)}
    codes = np.array([position[each] for each in fractions])[forecast.ranks]

    def bucket(score: Fraction, rows: Ints) -> Bucket:
        share = Proportion(forecast.design.take(rows), forecast.outcomes[rows])
        size, positives = share.design.n, share.design.count(forecast.outcomes[rows])
        observed = Fraction(positives, size)
        if share.design.weights is not None:
            observed = Fraction(share.value).limit_denominator(10**6)
        return Bucket(
            score=score,
            rows=size,
            positives=positives,
            negatives=size - positives,
            observed=observed,
            gap=abs(score - observed),
            matches=score == observed,
            estimate=infer([share], inference).estimate,
        )

    return tuple(gather(lambda e: bucket(*e), zip(scores, rows_by_code(codes, 0), strict=True)))


# A float that needs more digits than this was computed, not typed.
_TYPED_DIGITS = 12


def as_fraction(value: float) -> Fraction:
    """What was meant: 1/10 for 0.1, even from a float32, and 1/3 for the float nearest it."""
    if float(f"{value:.{_TYPED_DIGITS}g}") == value:
        return Fraction(repr(value))
    is_narrow = float(np.float32(value)) == value
    simple = Fraction(value).limit_denominator(1000 if is_narrow else 10**7)
    if float(np.float32(simple) if is_narrow else simple) == value:
        return simple
    return Fraction(str(np.float32(value)) if is_narrow else repr(value))
