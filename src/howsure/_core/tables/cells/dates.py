"""Reads text as dates and times, and refuses those that can be read in two ways."""

import re
from datetime import date

import polars as pl

from howsure._core.tables.cells.numbers import NO_VALUE, Reporter

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, month in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (month, month[:3], month[:4])
}
_ORDINAL = "[0-9]{1,2}(?:st|nd|rd|th)?"
_DAY = "|".join(
    [
        "[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
        "[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}",
        r"[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}",
        rf"{_ORDINAL}\.?[- ][a-z]{{3,9}}\.?,?[- ](?:[0-9]{{4}}|[0-9]{{2}})",
        rf"[a-z]{{3,9}}\.? {_ORDINAL},? [0-9]{{4}}",
        "[12][0-9]{3}[-/][0-9]{2}|[a-z]{3,9}[- ][12][0-9]{3}",
    ]
)
_MOMENT = (
    f"^(?<day>{_DAY})(?:(?:t|,? +)(?<hour>[0-9]{{1,2}})"
    r"(?::(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?)?)?"
    r"\s?(?:(?<half>[ap])\.?m\.?)? ?(?<utc>z|utc|gmt)?"
    r"(?:(?<sign>[-+])(?<zone_hour>[01][0-9])(?::?(?<zone_minute>[0-5][0-9]))?)?)?$"
)
_ISO_FORMATS = {
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$": "%Y-%m-%d",
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{6}[0-5][0-9](?:\.[0-9]+)?$": "%Y-%m-%d %H:%M:%S%.f",
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{6}[0-5][0-9](?:\.[0-9]+)?$": "%Y-%m-%dT%H:%M:%S%.f",
    r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{6}[0-5][0-9](?:\.[0-9]+)?Z$": "%Y-%m-%dT%H:%M:%S%.fZ",
}
_PAIRS = r"^([0-9]{2})[-/.]([0-9]{2})[-/.]([0-9]{2})(?:[^0-9]|$)"
_USE_ISO = "Write the dates with the whole year first, as in 2024-01-31."


def both_days(text: str) -> tuple[date | None, date | None]:
    """A lone date in lower case, read with the day first and with the month first."""
    found = re.fullmatch(rf"({_DAY})(?:[t ]00:00(?::00)?z?)?", text)
    if not found or len(re.findall("[0-9]+|[a-z]{3,}", found[1])) < 3:
        return None, None
    return _day(found[1], True), _day(found[1], False)


def has_moments(text: pl.Series) -> bool:
    return bool(text.str.strip_chars().str.to_lowercase().str.contains(_MOMENT).any())


def read_dates(text: pl.Series, reporter: Reporter) -> pl.Series | None:
    """Datetimes in UTC, or `None` unless most of the values are dates."""
    if (moments := _clean_iso(text)) is not None:
        return moments
    text = text.str.strip_chars().str.to_lowercase().replace(dict.fromkeys(NO_VALUE))
    present = text.is_not_null()
    if text.str.contains(_MOMENT).sum() * 2 <= present.sum():
        return None
    distinct = text.drop_nulls().unique()
    fields = distinct.str.extract_groups(_MOMENT).struct.unnest()
    day_first, month_first = (
        text.replace_strict(distinct, _moments(fields, day_first=order), default=None)
        for order in (True, False)
    )
    unread = present & day_first.is_null() & month_first.is_null()
    if unread.sum() * 2 >= present.sum():
        return None
    if unread.any():
        remedy = "Write a date such as 2024-01-31 there, or leave the cell empty."
        raise reporter.refusal(unread, "is not a date", remedy)
    if (in_pairs := text.str.contains(_PAIRS)).any():
        spelled = text.filter(in_pairs).str.replace(_PAIRS + ".*", "20$1-$2-$3")
        if not spelled.str.to_date("%Y-%m-%d", strict=False).has_nulls():
            raise reporter.refusal(in_pairs, "could have the year first or last", _USE_ISO)
    if fields.select(_has_zone().any() & ~_has_zone().all()).item():
        if (fields["zone_hour"] + fields["zone_minute"].fill_null("")).str.contains("[1-9]").any():
            bare = text.is_in(distinct.filter(fields.select(~_has_zone()).to_series()).implode())
            remedy = "Give every time its zone, as in 2024-01-31 09:00+01:00."
            raise reporter.refusal(bare, "has no time zone, unlike other times there", remedy)
        reporter.note("time_zone", "marks only some times as UTC; the rest are taken as UTC too")
    if day_first.equals(month_first):
        return day_first
    return _settle_order(text, day_first, month_first, reporter)


def _clean_iso(text: pl.Series) -> pl.Series | None:
    """The quick way, for a column that a program wrote."""
    for pattern, format in _ISO_FORMATS.items():
        if text.head(100).str.contains(pattern).any() and text.str.contains(pattern).all():
            moments = text.str.to_datetime(format, time_unit="us", strict=False)
            if moments.null_count() == text.null_count():
                return moments
    return None


def _settle_order(
    text: pl.Series, day_first: pl.Series, month_first: pl.Series, reporter: Reporter
) -> pl.Series:
    not_day_first, not_month_first = (
        text.is_not_null() & reading.is_null() for reading in (day_first, month_first)
    )
    if not_day_first.any() and not_month_first.any():
        mostly_day_first = not_day_first.sum() <= not_month_first.sum()
        odd, order = (not_day_first, "month") if mostly_day_first else (not_month_first, "day")
        raise reporter.refusal(odd, f"has the {order} first, unlike other dates there", _USE_ISO)
    if not_day_first.any():
        reporter.note("date_order", "has dates with the month first")
        return month_first
    # No country writes the month first with points.
    unclear = (day_first != month_first) & ~text.str.contains(r"^[0-9]+\.")
    if not not_month_first.any() and unclear.any():
        raise reporter.refusal(unclear, "could have the day or the month first", _USE_ISO)
    reporter.note("date_order", "has dates with the day first")
    return day_first


def _has_zone() -> pl.Expr:
    return pl.col("utc").is_not_null() | pl.col("sign").is_not_null()


def _moments(fields: pl.DataFrame, *, day_first: bool) -> pl.Series:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    written = fields["day"].drop_nulls().unique()
    days = pl.Series([_day(each, day_first) for each in written], dtype=pl.Date)
    hour, half = number("hour"), pl.col("half")
    hour = (
        pl.when(half.is_null() & (hour < 24))
        .then(hour)
        .when(hour.is_between(1, 12))
        .then(hour % 12 + (half == "p") * 12)
    )
    offset = number("zone_hour") * 60 + number("zone_minute")
    minutes = (
        hour * 60
        + number("minute")
        + pl.when(pl.col("sign") == "-").then(offset).otherwise(-offset)
    )
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    time = ((minutes * 60 + number("second")) * 10**6 + fraction).cast(pl.Duration("us"))
    day = pl.col("day").replace_strict(written, days, default=None).cast(pl.Datetime("us"))
    return fields.select(day + time).to_series()


def _day(written: str, day_first: bool) -> date | None:
    pieces = re.findall(r"[0-9]+|[a-z]{3,}", written)
    numbers = [piece for piece in pieces if piece.isdigit()]
    if words := [piece for piece in pieces if not piece.isdigit()]:
        day, year = ["1", *numbers][-2:]
        month = str(_MONTHS.get(words[0], 0))
    elif len(numbers[0]) == 4:
        year, month, day = [*numbers, "1"][:3]
    else:
        day, month, year = numbers if day_first else (numbers[1], numbers[0], numbers[2])
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
