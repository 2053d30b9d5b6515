"""Table rows as inputs, with what is usual in each column."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar

import numpy as np

from howsure._core.concurrency import cached_property
from howsure._core.errors import InputError
from howsure._core.tables.records import frame_like, is_polars
from howsure._core.wording import listed, quoted, shortened, suggestion
from howsure.stress._inputs.base import Inputs, Kind

Row = dict[str, Any]

# Whole numbers with no more different values than this are codes, and no quantities.
_MOST_CODES = 6


@dataclass(frozen=True)
class Quantity:
    low: float
    high: float
    spread: float
    is_whole: bool

    def fitted(self, value: float, like: Any) -> float | int:
        """Whole if the column is, and then of the type that it is stored in."""
        return type(like)(round(value)) if self.is_whole else float(value)


class TableInputs(Inputs):
    """A row is a dict, in which `None` is missing. `frame` is of pandas, polars or NumPy."""

    kind: ClassVar[Kind] = "table"

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        # The columns that the user named. Examples give the values of no others.
        self.shown: set[str] = set()
        if isinstance(frame, np.ndarray):
            self.names, columns = list(map(str, range(frame.shape[1]))), frame.T.tolist()
        elif is_polars(frame):
            self.names, columns = frame.columns, [each.to_list() for each in frame]
        else:
            self.names = list(map(str, frame.columns))
            columns = [c.astype(object).where(c.notna(), None).tolist() for _, c in frame.items()]
        if len(set(self.names)) < len(self.names):
            raise InputError("Two columns of the inputs have one name. Rename one of them.")
        rows = zip(*(map(_plain, column) for column in columns), strict=True)
        super().__init__([dict(zip(self.names, row, strict=True)) for row in rows])

    def _values(self, name: str) -> list[Any]:
        return [row[name] for row in self.given if is_ordinary(row[name])]

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        found = {}
        for name in self.names:
            if (values := self._values(name)) and all(type(e) in (int, float) for e in values):
                is_whole = all(each == round(each) for each in values)
                most_codes = min(_MOST_CODES, max(len(values) // 4, 1)) if is_whole else 1
                if len(set(values)) > most_codes:
                    spread = float(np.std(values))
                    found[name] = Quantity(min(values), max(values), spread, is_whole)
        return found

    @cached_property
    def categories(self) -> dict[str, list[Any]]:
        """Each column's values, the rarest first."""
        found = {}
        for name in (each for each in self.names if each not in self.quantities):
            values = self._values(name)
            if values and all(isinstance(each, str | int | float) for each in values):
                counts = Counter(values)
                found[name] = sorted(counts, key=lambda value: (counts[value], str(value)))
        return found

    def columns(self, wanted: Sequence[str] | None) -> list[str]:
        for name in wanted or ():
            if name not in self.names:
                known = listed(map(quoted, self.names), 20)
                near = suggestion(name, self.names)
                raise InputError(
                    f"The inputs have no column {quoted(name)}.{near} They are {known}."
                )
        return list(wanted or self.names)

    def _content(self, item: Any) -> bytes:
        cells = [(k, float(v) if type(v) is int and abs(v) < 2**53 else v) for k, v in item.items()]
        return repr(cells).encode(errors="surrogatepass")

    def editable(self, item: Any) -> Row:
        return dict(item)

    def checked(self, edited: Any, original: Any) -> Row:
        if not isinstance(edited, Mapping) or set(edited) != set(self.names):
            raise ValueError("a row is a dict with a value for each column")
        return {name: _plain(edited[name]) for name in self.names}

    @contextmanager
    def batch(self, items: Sequence[Any]) -> Iterator[Any]:
        frame = self._frame
        if is_polars(frame):
            yield frame_like(frame, items)
        elif isinstance(frame, np.ndarray):
            rows = [[np.nan if v is None else v for v in row.values()] for row in items]
            yield np.array(rows, None if frame.dtype.kind in "biu" else frame.dtype)
        else:
            yield self._pandas(items)

    def _pandas(self, items: Sequence[Row]) -> Any:
        """With the types that the columns had, in so far as the values still fit them."""
        frame, columns = self._frame, {}
        for place, (name, dtype) in enumerate(zip(self.names, frame.dtypes, strict=True)):
            values = [np.nan if row[name] is None else row[name] for row in items]
            columns[place] = _typed(values, dtype, sys.modules["pandas"].Series)
        return type(frame)(columns).set_axis(frame.columns, axis=1)

    def fields(self, item: Any) -> dict[str, Any]:
        return dict(item)

    def words(self, item: Any, beside: Any) -> str:
        def said(value: object) -> str:
            if isinstance(value, float):
                return f"{value:.6g}"
            return "(missing)" if value is None else shortened(str(value), 40)

        changed = [name for name in self.names if item[name] != beside[name]]
        shown = [name for name in changed or self.names if name in self.shown]
        parts = [f"{name} = {said(item[name])}" for name in shown]
        if (number := self._numbers.get(id(item))) is not None:
            return ": ".join(filter(None, [f"row {number}", listed(parts, most=6)]))
        parts += [
            f"{name} = (missing)" if item[name] is None else f"another {name}"
            for name in changed
            if name not in self.shown
        ]
        return listed(parts, most=6)

    @cached_property
    def _numbers(self) -> dict[int, int]:
        """Of the rows as they were given, by identity: a changed row is a copy."""
        return {id(row): number for number, row in enumerate(self.given, 1)}


def is_ordinary(cell: Any) -> bool:
    """Neither missing nor infinite."""
    return cell is not None and not (isinstance(cell, float) and math.isinf(cell))


def _typed(values: list[Any], dtype: Any, series: Any) -> Any:
    if dtype == np.float64 and all(isinstance(each, int | float) for each in values):
        return np.array(values, np.float64)
    column = series(values)
    if hasattr(dtype, "categories"):
        new = column.dropna()[~column.dropna().isin(dtype.categories)].unique()
        dtype = type(dtype)([*dtype.categories, *new], dtype.ordered)
    if column.dtype == dtype:
        return column
    try:
        cast = column.astype(dtype)
    except (TypeError, ValueError, OverflowError):
        return column
    is_kept = cast.isna().equals(column.isna()) and (cast == column)[column.notna()].all()
    return cast if is_kept or dtype.kind == "f" else column


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.number | np.bool_ | np.ndarray) else value
    value = float(value) if isinstance(value, Decimal) else value
    return None if isinstance(value, float) and math.isnan(value) else value
