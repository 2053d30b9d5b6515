"""One score per row, for the positive class: a probability, a logit, or only a rank."""

import math
import re

import numpy as np
from scipy.special import expit, logit

from howsure._core.arrays import Floats
from howsure._core.columns.column import LARGEST_VALUE, Column, found_in, refuse_rows
from howsure._core.data.labels import Classes
from howsure._core.data.predictions import Output, Truth, View
from howsure._core.data.roles import SystemColumns
from howsure._core.data.thresholds import DEFAULT_THRESHOLD, decided
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import option, quoted

# Fewer logits than this may all lie from 0 to 1 by chance.
ENOUGH_TO_DOUBT = 5
_FLOAT_ERROR = 1e-6
_FRACTION = re.compile(r"\s*([0-9]{1,15})\s*[/\u2044]\s*([0-9]{1,15})\s*")
_DECIMAL = re.compile(r"\s*([0-9]*[.,]?[0-9]+)\s*(%?)\s*")
_NO_VALUE = ("na", "n/a", "nan", "null", "none")


def from_scores(
    system: SystemColumns, column: Column, scores: Floats, truth: Truth, logits: bool
) -> Output:
    if truth.positive is None:
        raise InputError(truth.why_no_positive)
    outside = (scores < 0) | (scores > 1)
    if not logits and outside.any() and not (np.abs(scores - 0.5) > 0.5 + _FLOAT_ERROR).any():
        scores, outside = scores.clip(0, 1), np.zeros_like(outside)
    why_not: dict[View, str] = {}
    notes = []
    threshold, probabilities, description = system.threshold, None, "ranking scores"
    if logits or not outside.any():
        probabilities = expit(scores) if logits else scores
        description = "logits" if logits else "probabilities"
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        if not 0 <= threshold <= 1 or (logits and threshold in (0, 1)):
            raise InputError(
                f"The threshold for {system.name} is a probability, so it cannot be {threshold:g}."
                + " A logit of 0 is a probability of 0.5." * logits
            )
    else:
        found = found_in(column, outside, f"scores outside 0 to 1, such as {scores[outside][0]:g},")
        remedy = f"If they are logits, say so with {option('logits', True)}"
        message = f"The scores of {system.name} reach outside 0 to 1, so are not probabilities."
        notes.append(Note("ranking_scores", message))
        why_not["probabilities"] = f"This metric needs probabilities. {found} {remedy}."
        why_not["decisions"] = (
            f"This metric needs decisions. {found} {remedy}; if not, say from which score a row "
            f"counts as positive with {option('threshold', 5)} or the like."
        )
    if logits and not outside.any() and len(scores) >= ENOUGH_TO_DOUBT:
        notes.append(unit_range_note(system.name))
    decisions = None
    if threshold is not None:
        decisions = decided(scores, logit(threshold) if logits else threshold, truth.positive)
    return Output(
        system.name,
        description,
        decisions=decisions,
        scores=scores,
        probabilities=probabilities,
        scores_are_logits=logits,
        threshold=threshold,
        why_not=why_not,
        notes=tuple(notes),
    )


def unit_range_note(name: str) -> Note:
    message = f"All the logits of {name} lie from 0 to 1. Are they probabilities?"
    return Note("logits_in_unit_range", message)


def refuse_vast_logits(column: Column, values: Floats, logits: bool) -> None:
    if logits:
        vast = np.isfinite(values) & (np.abs(values) > LARGEST_VALUE)
        refuse_rows(column, vast, "a logit beyond 1e50", "Correct it.")


def fraction_scores(column: Column, classes: Classes) -> Floats | None:
    """The scores, if some are written like 3/4. In other columns that may be a date or a label."""
    if column.numeric_share() == 1:
        return None
    texts = column.texts()
    written = [level for level in texts.levels if _FRACTION.fullmatch(level)]
    if not written or len(classes) < 2 or any(classes.find(each) is not None for each in written):
        return None
    scores = [_score(level) for level in texts.levels]
    unread = np.array([*(score is None for score in scores), False])[texts.codes]
    if unread.any():
        what = f"a score that is not a number, such as {quoted(texts.levels[scores.index(None)])},"
        refuse_rows(column, unread, what, "Write it like 3/4 or 0.75.")
    return np.array([*scores, math.nan], np.float64)[texts.codes]


def _score(text: str) -> float | None:
    if parts := _FRACTION.fullmatch(text):
        return int(parts[1]) / int(parts[2]) if int(parts[2]) else None
    if parts := _DECIMAL.fullmatch(text):
        return float(parts[1].replace(",", ".") + ("e-2" if parts[2] else ""))
    return math.nan if text.strip().lower() in _NO_VALUE else None
