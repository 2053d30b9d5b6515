"""Cuts delimited text into records and fields, and keeps each record's line number.

The CSV reader of polars cannot do this for us: it pads short rows, knows no line numbers, and
takes the quote in `5" disk` to open a field. Its regular expressions take linear time.
"""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from howsure._core.arrays import Ints, Mask

_QUOTED = r' *"(?:[^"]|"")*" *'


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotes: bool  # whether a field can be quoted
    padded: bool = False  # whether a space follows every separator

    def records(self, text: str) -> tuple[pl.Series, Ints]:
        """Each record as written, and the line on which it starts."""
        if not self.quotes:
            records = pl.Series([text]).str.split("\n")[0]
            return records, np.arange(1, len(records) + 1)
        separator = re.escape(self.separator)
        field = f"(?:{_QUOTED}|[^{separator}\n]*)"
        # Fields that open no quote, or close it and go on, are taken first. Else a last field
        # such as "Dear Bo,<line end>..." would be cut at its comma.
        sure = (
            f'(?:{_QUOTED}| *(?:(?:"[^"{separator}\n]*" *)?[^" {separator}\n][^{separator}\n]*)?)'
        )
        record = f"(?:{sure}{separator})*(?:{sure}\n|(?:{field}{separator})*{field}\n)"
        whole = pl.Series([text + "\n"]).str.extract_all(record)[0]
        spans = whole.str.count_matches("\n", literal=True).to_numpy().astype(np.intp)
        return whole.str.strip_suffix("\n"), np.cumsum(spans) - spans + 1

    def empty(self, records: pl.Series) -> Mask:
        """Which records hold nothing. A lone `""` is how a single column writes a missing value."""
        gap = f"[\\s\x1a{re.escape(self.separator)}]"
        empty = records.str.contains(f'^{gap}*$|^{gap}*""(?:{gap}+(?:"")?)+$')
        return empty.to_numpy()

    def split(self, records: pl.Series) -> pl.Series:
        """A list for each record, whose fields `cells` can read."""
        if not self.quotes:
            return records.str.split(self.separator)
        separator = re.escape(self.separator)
        pattern = f"{_QUOTED}{separator}|[^{separator}]*{separator}"
        return (records + self.separator).str.extract_all(pattern)

    def cells(self, fields: pl.Series) -> pl.Series:
        """The text that fields stand for."""
        if self.padded:
            fields = fields.str.strip_prefix(" ")
        if not self.quotes:
            return fields
        fields = fields.str.strip_suffix(self.separator)
        is_quoted = fields.str.contains(f"^{_QUOTED}$")
        if not is_quoted.any():
            return fields
        inside = fields.str.strip_chars(" ").str.strip_prefix('"').str.strip_suffix('"')
        return inside.str.replace_all('""', '"', literal=True).zip_with(is_quoted, fields)

    def rows(self, records: pl.Series) -> list[list[str]]:
        """A few records as lists of text."""
        fields = self.split(records).to_list()
        cells = iter(
            self.cells(pl.Series([each for row in fields for each in row], dtype=pl.String))
        )
        return [[next(cells) for _ in row] for row in fields]

    def unclosed(self, records: pl.Series) -> Mask:
        """Which records have a field that opens a quote and never closes it."""
        separator = re.escape(self.separator)
        plain = f'[^{separator}"]*'
        # Quotes are text where they come in pairs (`"Hi" she said`) or do not open the field.
        field = f'(?:{_QUOTED}| *(?:[^{separator}" ][^{separator}]*)?|(?:{plain}"{plain}")+{plain})'
        return ~records.str.contains(f"^(?:{field}{separator})*{field}$").to_numpy()
