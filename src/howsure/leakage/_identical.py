"""Test rows that share an id, a group, a time or their whole content with other rows.

Cells, rows and files are compared as 64-bit keys. A key of 0 is nothing.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.data.images import image_files
from howsure._core.data.sampling import moments_in
from howsure._core.data.slices import numbers_in
from howsure._core.errors import InputError
from howsure._core.files import sha256_of
from howsure._core.tables import TableColumn
from howsure._core.tables.match_keys import Keys, name_keys, text_keys
from howsure._core.wording import counted, listed, option, quoted
from howsure.leakage._results import Check
from howsure.leakage._sides import Holders, NotRun, Sides, TableRows

# Fewer rows than this say nothing of chance, nor of what a column is for.
_ENOUGH = 10
_TRIALS = 4000
_ID_LIKE = re.compile(r"(?i)(.*[ _.-])?(id|uuid|guid|index|idx|row)|unnamed: ?\d+")


def shared_ids(sides: Sides) -> Check:
    holders = sides.holders("id")
    own = sides.test.table.column(holders.column)
    starts = [_counts_from(column) for column, _ in holders.parts() if column is not own]
    doubt = ""
    if starts and None not in (*starts, _counts_from(own)):
        doubt = "Both tables just number their rows, so equal ids do not mean equal rows."
    matches = _matches(sides, holders, name_keys)
    return holders.check("ids", matches, f"Compared {quoted(own.name)}.", doubt)


def shared_groups(sides: Sides) -> Check:
    holders = sides.holders("group")
    detail = f"Compared {quoted(holders.column)}."
    return holders.check("groups", _matches(sides, holders, name_keys), detail)


def too_early(sides: Sides) -> Check:
    holders = sides.holders("time")
    own, parts = sides.test.table.column(holders.column), holders.parts()
    for column, _ in parts:
        if _kind_of_time(column) != _kind_of_time(own):
            raise NotRun(f"Times are written in another way in {column.describe()}.")
    seen = np.concatenate([moments_in(column)[rows] for column, rows in parts])
    if np.isnan(seen).all():
        raise NotRun(f"No training row has a time in {quoted(holders.column)}.")
    last = int(np.nanargmax(seen))
    matches = np.where(moments_in(own)[sides.test.rows] < seen[last], last, -1)
    return holders.check(
        "time", matches, f"Compared {quoted(own.name)} with its latest value in training."
    )


def _kind_of_time(column: TableColumn) -> tuple[bool, bool]:
    return column.dates() is None, column.numeric_share() > 0.5


def identical_texts(sides: Sides) -> Check:
    holders = sides.holders("text")
    detail = f"Compared {quoted(holders.column)}, ignoring letter case and spacing."
    return holders.check("texts", _matches(sides, holders, text_keys), detail)


def identical_images(sides: Sides) -> Check:
    holders = sides.holders("image")
    own = _files(sides.test.table.column(holders.column), sides.test.rows)
    seen = [path for part in holders.parts() for path in _files(*part)]
    keys = _file_keys([*own, *seen])
    matches = _found_among(keys[: len(own)], keys[len(own) :])
    lost = own.count(None) + seen.count(None)
    detail = (
        "Compared the files byte for byte."
        + f" {counted(lost, 'row')} had no file to read." * bool(lost)
    )
    return holders.check("images", matches, detail)


def identical_rows(sides: Sides) -> Check:
    if not sides.seen:
        raise NotRun("It needs the training rows.")
    columns, own, seen, left = [], [], [], []
    for column in _content(sides):
        if (keys := _on_both_sides(column, sides)) is None:
            left.append(quoted(column.name))
        else:
            columns.append(column)
            own.append(keys[0])
            seen.append(keys[1])
    if not columns:
        raise NotRun("The two tables have no input column in common.")
    theirs = _combined(seen)
    matches = _found_among(_combined(own), theirs)
    aside = f" The tables cannot be compared by {listed(left, 12, 'or')}." * bool(left)
    doubt = _chance_doubt(columns, own, theirs, int(np.count_nonzero(matches >= 0)), sides.seed)
    holders = Holders("", sides.seen, sides.places(sides.seen), aside)
    return holders.check("rows", matches, _by(columns), doubt)


def _on_both_sides(column: TableColumn, sides: Sides) -> tuple[Keys, Keys] | None:
    """`None` also for a column that nobody named, and that only says which side a row is on."""
    try:
        parts = [(each.table.column(column.name), each.rows) for each in sides.seen]
        own, *others = _cell_keys([(column, sides.test.rows), *parts])
    except InputError:
        return None
    theirs = np.concatenate(others)
    is_fixed = any(len(each) >= _ENOUGH and (each == each[0]).all() for each in (own, theirs))
    is_mark = is_fixed and not sides.inputs_are_named and not np.isin(own, theirs).any()
    return None if is_mark else (own, theirs)


def repeats(sides: Sides) -> Check:
    """Each test row whose content is that of an earlier one. For inputs, label and time too."""
    test, doubt = sides.test, ""
    if sides.text or sides.image:
        columns = [test.table.column(name) for name in (sides.text, sides.image) if name]
        cells = [text_keys(columns[0], test.rows)] if sides.text else []
        cells += [_file_keys(_files(columns[-1], test.rows))] if sides.image else []
    else:
        further = [test.table.column(e).comparable() for e in (sides.label, sides.time) if e]
        columns = list(dict.fromkeys([*_content(sides), *further]))
        cells = [_cell_keys([(column, test.rows)])[0] for column in columns]
    if not (keys := _combined(cells)).any():
        raise NotRun("The test rows have nothing in those columns.")
    firsts = _found_among(keys, keys)
    rows = np.flatnonzero((firsts >= 0) & (firsts != np.arange(len(keys))))
    if not len(rows):
        return Check("repeats", "clear", _by(columns))
    if not (sides.text or sides.image):
        doubt = _chance_doubt(columns, cells, keys, len(rows), sides.seed)
    detail = f"{_by(columns)} {doubt}".strip()
    return Check("repeats", "unclear" if doubt else "found", detail, rows, firsts[rows])


def _content(sides: Sides) -> list[TableColumn]:
    """The inputs, without an index that would make every row look new."""
    if (sides.text or sides.image) and not sides.inputs_are_named:
        raise NotRun(
            f"Texts or images were compared in place of input columns, unless {option('inputs')} "
            "names some."
        )
    columns = [c for c in sides.inputs if sides.inputs_are_named or not _is_index(c, sides.test)]
    if not columns:
        raise NotRun(f"Name the input columns with {option('inputs')}.")
    if sides.text and (text := sides.test.table.column(sides.text)) not in columns:
        columns.append(text)
    return columns


def _is_index(column: TableColumn, test: TableRows) -> bool:
    if len(column) >= _ENOUGH and _counts_from(column) is not None:
        return True
    if not _ID_LIKE.fullmatch(column.name):
        return False
    return len(np.unique(name_keys(column, test.rows))) == len(test.rows)


def _counts_from(column: TableColumn) -> int | None:
    """Where it starts, if it numbers its table's rows from 0 or 1."""
    if column.numeric_share() < 1 or np.isnan(numbers := column.numbers()).any():
        return None
    start = numbers.min()
    is_count = start in (0, 1) and np.array_equal(np.sort(numbers), start + np.arange(len(numbers)))
    return int(start) if is_count else None


def _by(columns: Sequence[TableColumn]) -> str:
    return f"Compared {listed((quoted(each.name) for each in columns), most=12)}."


def _chance_doubt(
    columns: Sequence[TableColumn], cells: Sequence[Keys], theirs: Keys, found: int, seed: int
) -> str:
    count, kinds = len(cells[0]), len(np.unique(_combined(cells)))
    if count < 2 * _ENOUGH or not found:
        return ""
    if len(cells) == 1:
        is_words = columns[0].dates() is None and numbers_in(columns[0]) is None
        is_crowded = not is_words or 2 * kinds <= count
    else:
        is_crowded = kinds**2 <= count or 3 * _by_chance(cells, theirs, seed) >= found
    return (
        "These columns have so few different values that rows would match by chance." * is_crowded
    )


def _matches(sides: Sides, holders: Holders, keys_of: Callable[[TableColumn, Ints], Keys]) -> Ints:
    own = keys_of(sides.test.table.column(holders.column), sides.test.rows)
    return _found_among(own, np.concatenate([keys_of(*part) for part in holders.parts()]))


def _files(column: TableColumn, rows: Ints) -> list[Path | None]:
    files = image_files(column, rows)
    if not any(files):
        example = next(filter(None, column.spelled(rows)), "")
        raise InputError(
            f"None of the files in {column.describe()} was found, such as {quoted(example)}. "
            "Give paths that are absolute, or relative to the table's folder."
        )
    return files


def _found_among(own: Keys, theirs: Keys) -> Ints:
    """For each key, its first place among the others, or -1."""
    distinct, firsts = np.unique(theirs, return_index=True)
    places = np.minimum(np.searchsorted(distinct, own), len(distinct) - 1)
    return np.where((distinct[places] == own) & (own != 0), firsts[places], -1)


def _cell_keys(parts: Sequence[tuple[TableColumn, Ints]]) -> list[Keys]:
    """One column of several tables. Numbers and dates match however they are written."""
    if all(column.dates() is not None for column, _ in parts):
        values = [moments_in(column)[rows] for column, rows in parts]
    elif all(numbers_in(column) is not None for column, _ in parts):
        values = [column.numbers()[rows] + 0.0 for column, rows in parts]
    else:
        return [text_keys(*part) for part in parts]
    with np.errstate(over="ignore"):  # One file may hold singles, and the other doubles.
        values = [np.where(v == np.floor(v), v, v.astype(np.float32)) for v in values]
    return [np.where(np.isnan(each), 0, ~each.view(np.int64)) for each in values]


def _combined(cells: Sequence[Keys]) -> Keys:
    """A key for each row, which is 0 only if all its cells are empty."""
    return np.asarray(sum(_scrambled(column, place) for place, column in enumerate(cells)))


def _scrambled(cells: Keys, place: int) -> Keys:
    """Differently for each column, so that their sum tells the order of a row's values."""
    keys = cells.view(np.uint64) * np.uint64(2 * place + 1)
    for shift in (32, 29, 32):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(0x9E3779B97F4A7C15)
    return keys.view(np.int64)


def _by_chance(cells: Sequence[Keys], theirs: Keys, seed: int) -> int:
    """About how many rows would match even if none were a copy.

    Give a row another row's value in one column, and it is a copy of nothing. If it still has a
    match, such rows are so crowded that a match says little.
    """
    count, keys = len(cells[0]), _combined(cells)
    rows, donors = np.random.default_rng(seed).integers(count, size=(2, _TRIALS))
    known, rates = np.unique(theirs), [0.0]
    for place, column in enumerate(cells):
        altered = keys[rows] - _scrambled(column[rows], place) + _scrambled(column[donors], place)
        altered = altered[(altered != keys[rows]) & (altered != keys[donors])]
        nearest = known[np.minimum(np.searchsorted(known, altered), len(known) - 1)]
        rates.append(np.count_nonzero(nearest == altered) / max(len(altered), _ENOUGH))
    return round(count * max(rates))


def _file_keys(files: Sequence[Path | None]) -> Keys:
    """Only files that share their size with another are read."""
    keys = np.zeros(len(files), np.int64)
    try:
        sizes = np.array([-1 if path is None else path.stat().st_size for path in files])
        _, alike, counts = np.unique(sizes, return_inverse=True, return_counts=True)
        for place, path in enumerate(files):
            if path is not None and counts[alike[place]] == 1:
                keys[place] = place + 1
            elif path is not None:
                keys[place] = int.from_bytes(bytes.fromhex(sha256_of(path))[:8], signed=True)
    except OSError as error:
        raise InputError(f"Cannot read {quoted(error.filename)}: {error.strerror}.") from error
    return keys
