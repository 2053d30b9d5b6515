"""What a column's cells hold, in forms that can be matched between tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints
from howsure._core.columns.column import refuse_rows
from howsure._core.errors import InputError
from howsure._core.tables.cells.series import UNREAD
from howsure._core.tables.column import TableColumn

# A 64-bit hash of each value, and 0 where there is none. They hold within one process only.
Keys = NDArray[np.int64]

# These scripts put no spaces between words, so each of their characters counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\w&&[^{_UNSPACED}]]"
# A number keeps its sign and inner marks, and a name its last ones: -1.5, 1/2, C++.
_WORD = rf"[{_UNSPACED}]|(?:\B-)?\d+(?:[.,/:]\d+)*{_LETTER}*|{_LETTER}+(?:[+#]+\B)?"
_TEXTS_AT_ONCE = 50_000


def name_keys(column: TableColumn, rows: Ints) -> Keys:
    """Ids and groups: text, but for outer spaces and the ".0" that a float adds."""
    names = column.text.gather(rows).str.strip_chars().str.normalize("NFC")
    return _keys(names.str.replace(r"^(-?[0-9]+)\.0$", "${1}"))


def text_keys(column: TableColumn, rows: Ints) -> Keys:
    """Texts, whatever their letter case and spacing."""
    return np.concatenate(
        [
            _keys(texts.str.replace_all(r"\s{2,}|[^\S ]", " ").str.strip_chars())
            for texts in _folded(column, rows)
        ]
    )


def words_in(column: TableColumn, rows: Ints) -> Iterator[tuple[Keys, Ints]]:
    """For many texts at a time: their words end to end, and where each text starts and ends."""
    for texts in _folded(column, rows):
        words = texts.fill_null("").str.extract_all(_WORD)
        counts = words.list.len().to_numpy()
        flat = words.filter(counts > 0).explode() if counts.any() else pl.Series(dtype=pl.String)
        yield _keys(flat), np.append(0, counts.cumsum(dtype=np.intp))


def blanks_in(column: TableColumn, rows: Ints) -> int:
    cells = column.cells.gather(rows)
    if cells.dtype.is_nested():
        return cells.null_count()
    return int((column.text.gather(rows).str.strip_chars().fill_null("") == "").sum())


def lengths_in(column: TableColumn) -> Floats:
    """In characters, and NaN where there is no text."""
    return np.asarray(column.text.str.len_chars().replace(0, None).cast(pl.Float64).to_numpy())


def vectors_in(columns: Sequence[TableColumn], rows: Ints) -> NDArray[np.float32]:
    """From a column for each dimension, or one of lists. A row without a vector holds NaN."""
    if len(columns) > 1:
        return np.column_stack([each.numbers()[rows].astype(np.float32) for each in columns])
    (column,) = columns
    lists, what = column.cells, "an embedding, a list of numbers that is as long on every row"
    if lists.dtype == pl.String:
        lists = lists.str.extract_all(r"[^\s,;\[\]()]+")
    if not isinstance(lists.dtype, pl.List | pl.Array) or lists.dtype == UNREAD:
        raise InputError(f"The {column.describe()} does not hold {what}.")
    lists = lists.cast(pl.List(pl.Float32), strict=False)
    widths = lists.list.len().fill_null(0).to_numpy()
    width = int(np.bincount(widths[widths > 0], minlength=2).argmax())
    numbers = lists.list.drop_nulls().list.len().fill_null(0).to_numpy()
    odd = (widths > 0) & ((widths != width) | (numbers != width))
    refuse_rows(column, odd, "no embedding", f"It has to hold {what}.")
    vectors, present = np.full((len(rows), max(width, 1)), np.nan, np.float32), widths[rows] > 0
    if present.any():
        vectors[present] = lists.gather(rows[present]).list.to_array(width).to_numpy()
    return vectors


def _folded(column: TableColumn, rows: Ints) -> Iterator[pl.Series]:
    for start in range(0, len(rows), _TEXTS_AT_ONCE):
        texts = column.text.gather(rows[start : start + _TEXTS_AT_ONCE])
        texts = texts.str.replace_all("[²³¹⁰⁴-⁹]+", "^$0")  # Or 10² would become 102.
        yield texts.str.normalize("NFKC").str.to_lowercase()


def _keys(texts: pl.Series) -> Keys:
    is_empty = (texts.fill_null("") == "").to_numpy()
    return np.where(is_empty, 0, texts.hash().to_numpy().view(np.int64))
