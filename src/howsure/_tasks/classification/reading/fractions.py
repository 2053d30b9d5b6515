"""Scores that are written as fractions, and the exact fraction that a float stands for."""

import math
import re

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.data.labels import Classes
from howsure._core.wording import quoted

_FRACTION = re.compile(r"\s*([0-9]{1,15})\s*[/\u2044]\s*([0-9]{1,15})\s*")
_DECIMAL = re.compile(r"\s*([0-9]*[.,]?[0-9]+)\s*(%?)\s*")
_NO_VALUE = ("na", "n/a", "nan", "null", "none")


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
