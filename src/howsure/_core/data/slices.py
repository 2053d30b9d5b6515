"""Cutting a column into slices: categories as they are, numbers in bands, dates in periods."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, rows_by_code
from howsure._core.columns.column import MISSING, Column, Texts, is_like_id
from howsure._core.concurrency import cached_property
from howsure._core.data.labels import loose_key, natural_order, recoded
from howsure._core.data.sampling import moments_in
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import listed, option, quoted

MOST_SLICES = 500
# Numbers with more distinct values than this are banded, and dates get no more periods than this.
MOST_LEVELS = 12
BANDS = 4
_POSTAL = re.compile(r"(?i)(\b|_)(zip5?|plz|fips|zcta5?|(zip|post|postal|pin)[ _-]?code|postal)$")


@dataclass(frozen=True)
class Slicing:
    """Row `i` is in the slice `values[codes[i]]`. Every slice has rows."""

    column: str
    values: tuple[str, ...]
    codes: Ints
    notes: tuple[Note, ...] = ()
    # Categories and periods whose every row was left out.
    lost: tuple[str, ...] = ()

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def rows_of(self) -> list[Ints]:
        """Each slice's, in rising order."""
        return rows_by_code(self.codes, len(self.values))

    def on(self, rows: Ints) -> "Slicing":
        """The same slices among some of the rows, which are those that have a label."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        values, notes = tuple(self.values[at] for at in used), self.notes
        if lost := [value for value in self.values if value not in values]:
            names = listed(f"{self.column} = {quoted(value)}" for value in lost)
            notes += (Note("slice_left_out", f"Could not test {names}: no row has a human label."),)
        return Slicing(self.column, values, codes, notes, (*self.lost, *lost))


def cut(
    column: Column,
    rows: Ints | slice,
    *,
    as_categories: bool = False,
    copies: Ints | None = None,
    most: int = MOST_SLICES,
) -> Slicing:
    """The slices that `rows` of the column fall into. Each may stand for several `copies`."""
    notes: list[Note] = []
    lost: list[str] = []
    if as_categories:
        texts = _categories(column, rows, notes, copies, most)
    elif (dates := column.dates()) is not None:
        whole = _periods(dates)
        texts = Texts(whole.codes[rows], whole.levels)
        counts = np.bincount(texts.codes + 1, minlength=len(texts.levels) + 1)[1:]
        lost = [level for level, count in zip(texts.levels, counts, strict=True) if not count]
    elif (numbers := numbers_to_band(column)) is not None:
        texts = _bands(numbers[rows], copies)
    else:
        texts = _categories(column, rows, notes, copies, most)
        kept = {loose_key(level) for level in (*texts.levels, MISSING)}
        lost = [level for level in column.texts().levels if loose_key(level) not in kept]
    if lost:
        names = listed(f"{column.name} = {quoted(level)}" for level in lost)
        notes.append(Note("slice_left_out", f"Could not test {names}: every row was left out."))
    codes = np.where(texts.codes < 0, len(texts.levels), texts.codes)
    occurs = np.bincount(codes, minlength=len(texts.levels) + 1) > 0
    values = tuple(v for v, has in zip([*texts.levels, MISSING], occurs, strict=True) if has)
    return Slicing(column.name, values, (occurs.cumsum() - 1)[codes], tuple(notes), tuple(lost))


def banded(numbers: Floats, bands: int, copies: Ints | None = None) -> Ints:
    """About equally many rows in each band, and equal numbers in the same one."""
    position = np.unique(numbers, return_inverse=True)[1]
    counts = np.bincount(position, copies)
    middles = (counts.cumsum() - counts / 2) / counts.sum()
    return np.unique((middles * bands).astype(np.intp), return_inverse=True)[1][position]


def numbers_to_band(column: Column) -> Floats | None:
    numbers = quantities_in(column)
    return None if numbers is None or has_few(numbers, MOST_LEVELS) else numbers


def quantities_in(column: Column) -> Floats | None:
    """The column's numbers, unless they name things, as postal codes do."""
    numbers = numbers_in(column)
    if numbers is None:
        return None
    known = numbers[~np.isnan(numbers)]
    if not len(known) or known.min() < 0 or (known != np.floor(known)).any():
        return numbers
    if _POSTAL.search(column.name):
        return None
    if known.min() < 10_000 or known.max() > 99_999:
        return numbers
    # Amounts that repeat are round, and counts of days leave few gaps.
    values = np.unique(known)
    repeat = len(values) <= min(MOST_SLICES, len(known) / 3)
    are_codes = repeat and (values % 10 > 0).mean() > 0.5 and np.ptp(values) > 2 * len(values)
    return None if are_codes else numbers


def numbers_in(column: Column) -> Floats | None:
    """The column's numbers, unless it holds words, or codes such as 00501."""
    if column.is_typed_number:
        return column.numbers()
    if column.numeric_share() < 0.9:
        return None
    if column.numeric_share() < 1 and len(column.texts().levels) <= MOST_SLICES:
        return None
    numbers = column.numbers()
    if np.array_equal(numbers, np.floor(numbers), equal_nan=True):
        levels = column.texts().levels
        if any(level[:1] == "0" and level[1:2].isdigit() for level in levels):
            return None
    return numbers


def has_few(numbers: Floats, most: int) -> bool:
    """Whether they take at most this many different values."""
    known = numbers[~np.isnan(numbers)]
    return len(np.unique(known[:10_000])) <= most and len(np.unique(known)) <= most


def periods_of(column: Column, rows: Ints | slice, copies: Ints | None = None) -> Slicing:
    """Stretches of time in their order, from dates, numbers or periods such as 2024Q1."""
    if column.dates() is not None:
        return cut(column, rows)
    moments = moments_in(column)[rows]
    known = np.flatnonzero(~np.isnan(moments))
    codes = np.full(len(moments), -1)
    copies = np.ones(len(known), np.intp) if copies is None else copies[known]
    bands = 2 * int(copies.sum()) if has_few(moments, MOST_LEVELS) else MOST_LEVELS
    codes[known] = banded(moments[known], bands, copies)
    texts, names = column.texts(), []
    for part in (known[each] for each in rows_by_code(codes[known], 0)):
        ends = part[[moments[part].argmin(), moments[part].argmax()]]
        names.append(" to ".join(dict.fromkeys(texts.levels[c] for c in texts.codes[rows][ends])))
    values = (*names, *[MISSING] * (len(known) < len(codes)))
    return Slicing(column.name, values, np.where(codes < 0, len(names), codes))


def _bands(numbers: Floats, copies: Ints | None) -> Texts:
    known = ~np.isnan(numbers)
    codes = np.full(len(numbers), -1)
    codes[known] = banded(numbers[known], BANDS, None if copies is None else copies[known])
    parts = [numbers[codes == band] for band in range(codes.max() + 1)]
    ends = [(float(part.min()), float(part.max())) for part in parts]
    # As few digits as keep neighbouring bands apart.
    for digits in range(3, 18):
        spelled = [(_spelled(low, digits), _spelled(high, digits)) for low, high in ends]
        if all(before[1] != after[0] for before, after in pairwise(spelled)):
            break
    return Texts(codes, [low if low == high else f"{low} to {high}" for low, high in spelled])


def _spelled(number: float, digits: int) -> str:
    if abs(number) < 1e15 and (number.is_integer() or abs(number) >= 10**digits):
        return str(round(number))
    return f"{number:.{digits}g}"


def _periods(dates: NDArray[np.datetime64]) -> Texts:
    """The shortest of days, weeks, months, quarters and years that gives few enough periods."""
    known = ~np.isnat(dates)
    days, position = np.unique(dates[known].astype("datetime64[D]"), return_inverse=True)
    months = [str(month) for month in days.astype("datetime64[M]")]
    weeks = np.busday_offset(days, 0, "backward", weekmask="Mon")
    candidates = (
        (str(day) for day in days),
        (f"week of {monday}" for monday in weeks),
        (month for month in months),
        (f"{month[:-3]}Q{(int(month[-2:]) + 2) // 3}" for month in months),
        (month[:-3] for month in months),
    )
    for candidate in candidates:
        names, of_day = np.unique(np.array(list(candidate), np.str_), return_inverse=True)
        if len(names) <= MOST_LEVELS:
            break
    codes = np.full(len(dates), -1)
    codes[known] = of_day[position]
    return Texts(codes, names.tolist())


def _categories(
    column: Column, rows: Ints | slice, notes: list[Note], copies: Ints | None, most: int
) -> Texts:
    """Values that differ only in case or spaces are one slice, under the commonest spelling."""
    whole = column.texts()
    texts = Texts(whole.codes[rows], whole.levels)
    counts = np.bincount(texts.codes + 1, copies, len(texts.levels) + 1)[1:]
    if is_like_id(distinct := int(np.count_nonzero(counts)), counts.sum()):
        raise InputError(
            f"Found {distinct:,} different values in {counts.sum():,.0f} rows of "
            f"{column.describe()}, so it looks like an id or free text. Name a column that splits "
            f"the rows into at most {most:,} slices, with several rows in each."
        )
    if distinct > most:
        raise InputError(
            f"Found {distinct:,} different values in {column.describe()}, which may have at "
            f"most {most:,} slices. Merge rare values or, if it names related rows, give it "
            f"as {option('group', column.name)}."
        )
    spellings: dict[str, list[str]] = {loose_key(MISSING): []}
    for code in np.argsort(-counts, kind="stable")[:distinct]:
        spellings.setdefault(loose_key(texts.levels[code]), []).append(texts.levels[code])
    del spellings[loose_key(MISSING)]
    if merged := [" / ".join(map(quoted, same)) for same in spellings.values() if len(same) > 1]:
        message = f"In {column.describe()}, these count as one slice: {listed(merged, most=3)}."
        notes.append(Note("slices_merged", message))
    names = {
        key: key if key.lstrip("-").isdigit() and "." in same[0] else same[0].strip()
        for key, same in spellings.items()
    }
    keys = sorted(names, key=lambda key: natural_order(names[key]))
    position = {key: index for index, key in enumerate(keys)}
    codes = [
        position.get(loose_key(level)) if count else None
        for level, count in zip(texts.levels, counts, strict=True)
    ]
    return Texts(recoded(texts, codes), [names[key] for key in keys])
