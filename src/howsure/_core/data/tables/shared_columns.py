"""Merges a column that several joined files repeat, such as the label in each predictions file."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from howsure._core.arrays import Ints, Mask
from howsure._core.data.tables.cells import as_text, of_one_type
from howsure._core.data.tables.numbers import loose_numbers

# A copy's values in the table's order, and which rows its file has.
Copy = tuple[pl.Series, Mask]


def disagreements(copies: Sequence[Copy]) -> Ints:
    """The rows on which two files that both have the row give different values."""
    differ = np.zeros(len(copies[0][0]), dtype=np.bool_)
    for (one, one_has), (other, other_has) in combinations(copies, 2):
        shared = np.flatnonzero(one_has & other_has)
        differ[shared] |= _differ(one.gather(shared), other.gather(shared))
    return np.flatnonzero(differ)


def coalesced(copies: Sequence[Copy]) -> pl.Series:
    merged, *others = of_one_type([values for values, _ in copies])
    for other in others:
        merged = merged.zip_with(merged.is_not_null(), other)
    return merged


def _differ(one: pl.Series, other: pl.Series) -> Mask:
    if one.dtype.is_nested() or other.dtype.is_nested():
        return np.ones(len(one), dtype=np.bool_)
    if one.equals(other, check_dtypes=True):
        return np.zeros(len(one), dtype=np.bool_)
    texts = as_text(one), as_text(other)
    differ = _as_label(texts[0]) != _as_label(texts[1])
    if one.dtype.is_float() or other.dtype.is_float():  # a float has no spelling of its own
        differ &= (loose_numbers(texts[0]) != loose_numbers(texts[1])).fill_null(True)
    return differ.to_numpy()


def _as_label(text: pl.Series) -> pl.Series:
    """Text in which 1, 1.0 and True are alike, as are other case and outer spaces."""
    text = text.fill_null("").str.strip_chars().str.to_lowercase()
    return text.replace({"true": "1", "false": "0"}).str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
