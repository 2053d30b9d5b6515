"""Test rows that share an id, a group, a time or their whole content with other rows."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.data.images import image_files
from howsure._core.data.sampling import moments_in
from howsure._core.data.slices import numbers_in
from howsure._core.errors import InputError
from howsure._core.tables import TableColumn
from howsure._core.tables.match_keys import Keys, name_keys, text_keys
from howsure._core.wording import counted, listed, option, quoted
from howsure.leakage._keys import (
    ENOUGH,
    by_chance,
    cell_keys,
    combined,
    file_keys,
    found_among,
    later_copies,
)
from howsure.leakage._results import Check
from howsure.leakage._sides import Holders, NotRun, Sides, TableRows

_ID_LIKE = re.compile(r"(?i)(.*[ _.-])?(id|uuid|guid|index|idx|row)|unnamed: ?\d+")


def shared_ids(sides: Sides) -> Check:
    holders = sides.holders("id")
    own = sides.test.table.column(holders.column)
    starts = [_counts_from(column) for column, _ in holders.parts() if column is not own]
    doubt = ""
    if starts and None not in (*starts, _counts_from(own)):
        doubt = "Both tables just number their rows, so equal ids do not mean equal rows."
    return holders.check("ids", _same_names(sides, holders), f"Compared {quoted(own.name)}.", doubt)


def shared_groups(sides: Sides) -> Check:
    holders = sides.holders("group")
    return holders.check(
        "groups", _same_names(sides, holders), f"Compared {quoted(holders.column)}."
    )


def too_early(sides: Sides) -> Check:
    holders = sides.holders("time")
    own, parts = sides.test.table.column(holders.column), holders.parts()
    for column, _ in parts:
        if (column.dates() is None, column.numeric_share() > 0.5) != (
            own.dates() is None,
            own.numeric_share() > 0.5,
        ):
            raise NotRun(f"Times are written in another way in {column.describe()}.")
    seen = np.concatenate([moments_in(column)[rows] for column, rows in parts])
    if np.isnan(seen).all():
        raise NotRun(f"No training row has a time in {quoted(holders.column)}.")
    last = int(np.nanargmax(seen))
    matches = np.where(moments_in(own)[sides.test.rows] < seen[last], last, -1)
    return holders.check(
        "time", matches, f"Compared {quoted(own.name)} with its latest value in training."
    )


def identical_texts(sides: Sides) -> Check:
    holders = sides.holders("text")
    own = text_keys(sides.test.table.column(holders.column), sides.test.rows)
    seen = np.concatenate([text_keys(*part) for part in holders.parts()])
    detail = f"Compared {quoted(holders.column)}, ignoring letter case and spacing."
    return holders.check("texts", found_among(own, seen), detail)


def identical_images(sides: Sides) -> Check:
    holders = sides.holders("image")
    own = _files(sides.test.table.column(holders.column), sides.test.rows)
    seen = [path for part in holders.parts() for path in _files(*part)]
    keys = file_keys([*own, *seen])
    matches = found_among(keys[: len(own)], keys[len(own) :])
    lost = own.count(None) + seen.count(None)
    detail = (
        "Compared the files byte for byte."
        + f" {counted(lost, 'row')} had no file to read." * bool(lost)
    )
    return holders.check("images", matches, detail)


def identical_rows(sides: Sides) -> Check:
    if not sides.seen:
        raise NotRun(f"It needs the training rows: give {option('train')}.")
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
    theirs = combined(seen)
    matches = found_among(combined(own), theirs)
    aside = f" The tables cannot be compared by {listed(left, 12, 'or')}." * bool(left)
    doubt = _chance_doubt(columns, own, theirs, int(np.count_nonzero(matches >= 0)), sides.seed)
    holders = Holders("", sides.seen, sides.places(sides.seen), aside)
    return holders.check("rows", matches, _by(columns), doubt)


def _on_both_sides(column: TableColumn, sides: Sides) -> tuple[Keys, Keys] | None:
    """`None` also for a column that nobody named, and that only says which side a row is on."""
    try:
        parts = [(each.table.column(column.name), each.rows) for each in sides.seen]
        own, *others = cell_keys([(column, sides.test.rows), *parts])
    except InputError:
        return None
    theirs = np.concatenate(others)
    is_fixed = any(len(each) >= ENOUGH and (each == each[0]).all() for each in (own, theirs))
    is_mark = is_fixed and not sides.inputs_are_named and not np.isin(own, theirs).any()
    return None if is_mark else (own, theirs)


def repeats(sides: Sides) -> Check:
    """Each test row whose content is that of an earlier one. For inputs, label and time too."""
    test, doubt = sides.test, ""
    if sides.text or sides.image:
        columns = [test.table.column(name) for name in (sides.text, sides.image) if name]
        cells = [text_keys(columns[0], test.rows)] if sides.text else []
        cells += [file_keys(_files(columns[-1], test.rows))] if sides.image else []
    else:
        further = [test.table.column(name) for name in (sides.label, sides.time) if name]
        columns = list(dict.fromkeys([*_content(sides), *further]))
        cells = [cell_keys([(column, test.rows)])[0] for column in columns]
    if not (keys := combined(cells)).any():
        raise NotRun("The test rows have nothing in those columns.")
    rows, firsts = later_copies(keys)
    if not len(rows):
        return Check("repeats", "clear", _by(columns))
    if not (sides.text or sides.image):
        doubt = _chance_doubt(columns, cells, keys, len(rows), sides.seed)
    detail = f"{_by(columns)} {doubt}".strip()
    return Check("repeats", "unclear" if doubt else "found", detail, rows, firsts)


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
    if len(column) >= ENOUGH and _counts_from(column) is not None:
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
    count, kinds = len(cells[0]), len(np.unique(combined(cells)))
    if count < 2 * ENOUGH or not found:
        return ""
    if len(cells) == 1:
        is_words = columns[0].dates() is None and numbers_in(columns[0]) is None
        is_crowded = not is_words or 2 * kinds <= count
    else:
        is_crowded = kinds**2 <= count or 3 * by_chance(cells, theirs, seed) >= found
    return (
        "These columns have so few different values that rows would match by chance." * is_crowded
    )


def _same_names(sides: Sides, holders: Holders) -> Ints:
    own = name_keys(sides.test.table.column(holders.column), sides.test.rows)
    return found_among(own, np.concatenate([name_keys(*part) for part in holders.parts()]))


def _files(column: TableColumn, rows: Ints) -> list[Path | None]:
    files = image_files(column, rows)
    if not any(files):
        example = next(filter(None, column.spelled(rows)), "")
        raise InputError(
            f"None of the files in {column.describe()} was found, such as {quoted(example)}. "
            "Give paths that are absolute, or relative to the table's folder."
        )
    return files
