"""Spells pandas Periods, which Arrow and Parquet store as counts from 1970, as pandas does."""

import re
from functools import partial

import numpy as np
import polars as pl

from howsure._core.arrays import Ints

_FREQUENCY = re.compile(r'"freq":\s*"\d*([A-Za-z]+)(?:-([A-Z]+))?"')
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
# NumPy's name for each unit. Before pandas 2.2, most had a single capital.
_UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_UNITS |= {unit: unit for unit in ("Y", "M", "D", "h", "s", "ms", "us", "ns")}


def with_periods(frame: pl.LazyFrame) -> pl.LazyFrame:
    """The same frame, with text such as 2024-01 or 2024Q1 for each column of Periods."""
    for index, dtype in enumerate(frame.collect_schema().dtypes()):
        if isinstance(dtype, pl.BaseExtension) and dtype.ext_name() == "pandas.period":
            found = _FREQUENCY.search(dtype.ext_metadata() or "")
            if found and found[1] in (*_UNITS, "Q", "W", "B"):
                spell = partial(_as_text, unit=found[1], anchor=found[2])
                frame = frame.with_columns(
                    pl.nth(index).ext.storage().map_batches(spell, pl.String)
                )
    return frame


def _as_text(counts: pl.Series, unit: str, anchor: str | None) -> pl.Series:
    distinct = counts.drop_nulls().unique()
    spelled = pl.Series(_spelled(distinct.to_numpy(), unit, anchor), dtype=pl.String)
    return counts.replace_strict(distinct, spelled, default=None, return_dtype=pl.String)


def _spelled(counts: Ints, unit: str, anchor: str | None) -> list[str]:
    if unit == "Q":
        return [f"{1970 + count // 4}Q{count % 4 + 1}" for count in counts]
    if unit == "W":
        last = _WEEKDAYS.index(anchor) if anchor in _WEEKDAYS else 0
        return [f"{end - 6}/{end}" for end in (7 * counts - 4 + last).astype("datetime64[D]")]
    if unit == "B":
        return list(map(str, np.busday_offset(np.datetime64(0, "D"), counts)))
    moments = counts.astype(f"datetime64[{_UNITS[unit]}]")
    return [str(each).replace("T", " ") + ":00" * (_UNITS[unit] == "h") for each in moments]
