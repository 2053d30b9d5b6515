"""Reads text as numbers, in the ways that people write them."""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import Protocol

import polars as pl

from howsure._core.errors import InputError
from howsure._core.wording import quoted

NO_VALUE = ("", "na", "n/a", "nan", "null", "none", "<na>", "nat")

_RESPELLINGS = {
    "\u2212": "-",
    "\u2013": "-",
    "\xa0": " ",
    "\u202f": " ",
    "\u2009": " ",
    "\u2019": "'",
}
_WORDS = {"true": "1", "false": "0", "∞": "inf", "-∞": "-inf"}
# As Excel, pandas and Python write one. 1:30 could be hours or minutes.
_DURATION = r"^(?:([0-9]+) days?,? )?([0-9]+):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?)$"
_THOUSANDS_OR_DECIMALS = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"


class DecimalCommas(IntEnum):
    """What a file as a whole shows of writing 0,5 for a half. Combine files with `min`."""

    NO = 0
    PERHAPS = 1  # no number shows it, but the columns are separated as where it is the custom
    IN_TEXT = 2  # it may also hold typed numbers, and those have a point
    THROUGHOUT = 3


class Reporter(Protocol):
    """How a reader of values speaks of the column that it is reading."""

    def refusal(self, rows: pl.Series, problem: str, remedy: str) -> InputError: ...

    def note(self, code: str, finding: str) -> None: ...


def decimal_commas_in(
    cells: Iterable[str], *, typed: bool, semicolons: bool = False
) -> DecimalCommas:
    """Whether some cells can only have a decimal comma, and none can only have a decimal point."""
    marks = {
        found[1]
        for cell in map(str.strip, cells)
        if (found := re.fullmatch(r"[-+]?(?:\d+|\d[\d.]*(?=,))([.,])\d+ ?%?", cell))
        and not re.fullmatch(_THOUSANDS_OR_DECIMALS, cell)
    }
    if marks != {","}:
        return DecimalCommas.PERHAPS if semicolons and not marks else DecimalCommas.NO
    return DecimalCommas.IN_TEXT if typed else DecimalCommas.THROUGHOUT


def read_numbers(text: pl.Series, in_file: DecimalCommas, reporter: Reporter) -> pl.Series:
    """Floats, null or NaN where missing."""
    plain = text.cast(pl.Float64, strict=False)
    if in_file is DecimalCommas.NO and plain.null_count() == text.null_count():
        return plain
    digits, percent = _digits(text)
    if (is_duration := digits.str.contains(_DURATION)).any() and is_duration.all():
        reporter.note("durations", "has durations, which are read as seconds")
        fields = digits.str.extract_groups(_DURATION).struct.unnest().cast(pl.Float64)
        days, hours, minutes, seconds = fields.get_columns()
        return ((days.fill_null(0) * 24 + hours) * 60 + minutes) * 60 + seconds
    point, comma = _both_readings(digits, percent)
    if (unread := digits.is_not_null() & point.is_null() & comma.is_null()).any():
        remedy = "Write a plain number there, or leave the cell empty if there is none."
        if text.filter(unread)[0].lstrip().startswith("#"):
            remedy = "That is a spreadsheet's error: fix the formula, or empty the cell."
        raise reporter.refusal(unread, "is not a number", remedy)

    either = (point != comma).fill_null(False) & point.is_not_nan()
    use_commas = _uses_commas(digits, point, comma, either, in_file)
    if use_commas is None:
        first = int(either.arg_true()[0])
        small, large = sorted((point[first], comma[first]), key=abs)
        raise reporter.refusal(
            either,
            f"could be {small:g} or {large:g}",
            "The column does not show whether the mark is for decimals or thousands. Write its "
            "numbers, and the file's others, with a decimal point and no thousands mark.",
        )
    values = comma.fill_null(point) if use_commas else point
    if use_commas and digits.str.contains(",", literal=True).any():
        reporter.note("decimal_comma", "has decimal commas")
    read = digits.filter(comma.is_not_null()) if use_commas else digits
    if read.str.contains("[. ']" if use_commas else "[, ']").any():
        reporter.note("thousands_separator", "has thousands separators")
    if percent.any():
        _check_percentages(text, values, percent, reporter)
        reporter.note("percent", "has percent signs, so 85% is read as 0.85")
    return values


def loose_numbers(text: pl.Series) -> pl.Series:
    """Floats under any reading, and null where there is none."""
    point, comma = _both_readings(*_digits(text))
    return point.fill_null(comma)


def numeric_share(text: pl.Series) -> float:
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count():
        return float(plain.is_not_nan().any())
    seen = text.rename("text").value_counts(name="rows")
    present = seen["rows"].filter(_digits(seen["text"])[0].is_not_null()).sum()
    numeric = seen["rows"].filter(loose_numbers(seen["text"]).is_not_null()).sum()
    return float(numeric) / float(present) if present else 0.0


def _uses_commas(
    digits: pl.Series, point: pl.Series, comma: pl.Series, either: pl.Series, in_file: DecimalCommas
) -> bool | None:
    """Whether to read with decimal commas, or `None` if nothing settles the values in `either`."""
    comma_only = point.is_null() & comma.is_not_null()
    if not either.any():
        return comma_only.any()
    if (comma.is_null() & point.is_not_null()).any():
        return None if comma_only.any() else False
    has_point = digits.str.contains(".", literal=True)
    if not (either & has_point).any():  # such as 1,234
        return True if comma_only.any() or in_file >= DecimalCommas.IN_TEXT else None
    if comma_only.any():  # 1.234 beside 0,5 is a thousand, unless it may be a typed number
        return (
            True if in_file is DecimalCommas.THROUGHOUT or (comma_only & has_point).any() else None
        )
    return False if in_file is DecimalCommas.NO and not (either & ~has_point).any() else None


def _digits(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each value without its percent sign, null if it is missing; and which had the sign."""
    text = text.str.strip_chars().str.to_lowercase().str.replace_many(_RESPELLINGS)
    text = text.replace({**_WORDS, **dict.fromkeys(NO_VALUE)})
    percent = text.str.ends_with("%").fill_null(False)
    return text.str.strip_suffix("%").str.strip_chars_end(), percent


def _both_readings(digits: pl.Series, percent: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The values with a decimal point, and with a decimal comma; null where that cannot be."""
    return _reading(digits, percent, ".", ","), _reading(digits, percent, ",", ".")


def _reading(digits: pl.Series, percent: pl.Series, decimal: str, thousands: str) -> pl.Series:
    marks = f"[{thousands} ']"
    has_marks = digits.str.contains(marks)
    if has_marks.any():
        # Groups of three, or of two before the last as in India.
        groups = f"(?:[1-9][0-9]{{0,2}}(?:{marks}[0-9]{{3}})*|[1-9][0-9]?(?:,[0-9]{{2}})+)"
        grouped = digits.str.contains(f"^[-+]?{groups}{marks}[0-9]{{3}}(?:[{decimal}][0-9]*)?$")
        digits = digits.set(has_marks & ~grouped, None).str.replace_all(marks, "")
    digits = digits.str.replace(decimal, ".", literal=True)
    if percent.any():
        # Moving the exponent gives the very float that 0.07 would; dividing 7 by 100 may not.
        pieces = digits.str.splitn("e", 2)
        exponent = pieces.struct[1].fill_null("0").cast(pl.Int32, strict=False).cast(pl.Int64) - 2
        digits = (pieces.struct[0] + "e" + exponent.cast(pl.String)).zip_with(percent, digits)
    return digits.cast(pl.Float64, strict=False)


def _check_percentages(
    text: pl.Series, values: pl.Series, percent: pl.Series, reporter: Reporter
) -> None:
    """Bare numbers among percentages must plainly be fractions: 0.9 beside 85%, not 90 or 0.5%."""
    size = values.abs()
    bare = (~percent & (size > 0) & values.is_finite()).fill_null(False)
    small_percentages = (percent & (size > 0) & (size <= 0.01)).any()
    unclear = bare if small_percentages else bare & (size > 1)
    if unclear.any():
        raise reporter.refusal(
            unclear,
            f"has no percent sign, unlike {quoted(text.filter(percent)[0])}",
            "Write all of the column's values with the sign, or all without it.",
        )
