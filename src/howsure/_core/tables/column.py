"""A column of a table, read as text, numbers or dates on request."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.column import MISSING, Texts
from howsure._core.columns.printed_values import ONE_NUMBER, opens_container
from howsure._core.concurrency import cached_property
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables.cells.dates import has_moments, read_dates
from howsure._core.tables.cells.numbers import numeric_share, read_numbers
from howsure._core.tables.cells.series import SCORED_LABELS, as_text, in_utc
from howsure._core.tables.join import Aligned, some_ids
from howsure._core.tables.names import tidied
from howsure._core.wording import listed, quoted

_Scalar = TypeVar("_Scalar", bound=np.generic)
_MANY_ROWS = 5000
_SPREADSHEET_ERRORS = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]


@dataclass(eq=False, repr=False)
class TableColumn:
    """Implements `Column`. Each row's value comes from the first input that has the row."""

    name: str
    header: str  # its name without the stem of its file
    cells: pl.Series  # the values as they were read
    _origins: Sequence[Aligned]
    _ids: pl.Series | None
    _add_note: Callable[[Note], None]

    def __len__(self) -> int:
        return len(self.cells)

    def describe(self) -> str:
        files = listed(origin.source.name for origin in self._origins)
        return f"column {quoted(self.header)} of {files}"

    def locate(self, rows: Ints) -> str:
        rows = np.asarray(rows, dtype=np.intp)
        phrases = []
        for origin in self._origins:
            own = rows if origin.rows is None else origin.rows[rows]
            if (own >= 0).any():
                phrases.append(
                    origin.source.locate(own[own >= 0], name_file=len(self._origins) > 1)
                )
            rows = rows[own < 0]
        if len(rows) and self._ids is not None:
            lack = "it lacks" if len(self._origins) == 1 else "they lack"
            phrases.append(f"{some_ids(self._ids.gather(np.sort(rows)))}, which {lack}")
        return ", and ".join(phrases)

    def texts(self) -> Texts:
        return self._texts

    def numbers(self) -> Floats:
        # A cast is quick, and a thousand columns of float32 are not worth keeping twice.
        is_cast = self.is_typed_number
        return _frozen(self.cells.cast(pl.Float64).to_numpy()) if is_cast else self._numbers

    def numeric_share(self) -> float:
        return self._numeric_share

    def containers(self) -> NDArray[Any] | None:
        values = self.cells
        if values.dtype == pl.String:
            first = next((each for each in values.drop_nulls().head(1000) if each.strip()), "")
            if not opens_container(first):
                return None
            values = values.set(values.str.strip_chars() == "", None)
        elif not values.dtype.is_nested() or self._lone_items is not None:
            return None
        elif values.dtype == SCORED_LABELS:
            values = values.list.eval(pl.element().struct.rename_fields(["label", "score"]))
        elif (lists := self._lists) is not None and not lists.has_nulls():
            width, *others = lists.list.len().unique()
            if width and not others:
                return lists.list.to_array(width).to_numpy()
        return np.fromiter(values.to_list(), object, len(values))

    def objects(self, first: int | None = None) -> list[Any]:
        cells = self.cells[:first]
        return (cells if cells.dtype.is_nested() else as_text(cells)).to_list()

    def dates(self) -> NDArray[np.datetime64] | None:
        return self._dates

    def crossed(self, others: Sequence["TableColumn"]) -> "TableColumn":
        """Each row's values in all of them, as in Asian+Female."""
        every = [self, *others]
        texts = [as_text(each.cells).str.strip_chars().replace("", None) for each in every]
        cells = pl.select(pl.concat_str([e.fill_null(MISSING) for e in texts], separator="+"))
        name, header = ("+".join(getattr(e, key) for e in every) for key in ("name", "header"))
        return replace(self, name=name, header=header, cells=cells.to_series())

    @property
    def class_names(self) -> Sequence[str]:
        """What its 0, 1, 2 and so on stand for, where its file says."""
        source = self._origins[0].source
        named = source.class_names.items()
        return next((e for at, e in named if tidied(source.headers[at]) == self.header), ())

    @property
    def folder(self) -> Path:
        """That of its file, from which the paths that it holds are counted."""
        paths = self._origins[0].source.record.paths
        return paths[0].parent if paths else Path()

    def spelled(self, rows: Ints) -> list[str | None]:
        return self.text.gather(rows).to_list()

    def without(self, rows: Mask) -> "TableColumn":
        """The same column, with these rows empty."""
        places = pl.int_range(len(self), eager=True).set(pl.Series(rows), None)
        return replace(self, cells=self.cells.gather(places))

    def with_texts(self, rows: Ints, texts: Sequence[str | None]) -> "TableColumn":
        """The same column, with these texts on these rows, and the others empty."""
        empty = pl.Series(dtype=pl.String).clear(len(self))
        return replace(self, cells=empty.scatter(rows, pl.Series(texts, dtype=pl.String)))

    def comparable(self) -> "TableColumn":
        """For telling which rows are alike: a list, such as a truth's boxes, is a short text."""
        with suppress(InputError):
            if not self.cells.dtype.is_nested() or self.text is not None:
                return self
        return replace(
            self, cells=self.cells.hash().cast(pl.String).set(self.cells.is_null(), None)
        )

    def changes(self) -> Mask:
        """The rows whose value is not that of the row before."""
        return np.asarray(self.cells.ne_missing(self.cells.shift()).to_numpy())

    def refusal(self, rows: pl.Series, problem: str, remedy: str) -> InputError:
        """An error about the marked rows, which quotes the first of them."""
        marked = np.flatnonzero(rows.fill_null(False).to_numpy())
        first, others = marked[:1], marked[1:]
        also = f" (see also {self.locate(others)})" if len(others) else ""
        return InputError(
            f"In {self.describe()}, {quoted(self.text[int(first[0])])} on {self.locate(first)} "
            f"{problem}{also}. {remedy}"
        )

    def note(self, code: str, finding: str) -> None:
        self._add_note(Note(code, f"The {self.describe()} {finding}."))

    @cached_property
    def text(self) -> pl.Series:
        if self._lone_items is not None:
            return as_text(self._lone_items)
        if (lists := self._lists) is not None and _are_one_hot(lists):
            return as_text(lists.list.arg_max())
        if self.cells.dtype.is_nested():
            rows = np.flatnonzero(self.cells.is_not_null().to_numpy())
            raise InputError(
                f"The {self.describe()} holds lists or other nested values"
                + (f" ({self.locate(rows)})" if len(rows) else "")
                + ". Give each value a column of its own, such as one per class."
            )
        return as_text(self.cells)

    @cached_property
    def _lists(self) -> pl.Series | None:
        """The cells, if they are lists of numbers."""
        dtype = self.cells.dtype
        if not isinstance(dtype, pl.List | pl.Array):
            return None
        is_flat = dtype.inner.is_numeric() or dtype.inner == pl.Boolean
        return self.cells.cast(pl.List(dtype.inner)) if is_flat else None

    @cached_property
    def _lone_items(self) -> pl.Series | None:
        """Lists of one number, as a model with one output gives them, stand for that number."""
        lists = self._lists
        return lists.list.first() if lists is not None and lists.list.len().max() == 1 else None

    @cached_property
    def _bare(self) -> pl.Series:
        """The text, without what NumPy and torch print around a number."""
        text = self.text
        if self.cells.dtype != pl.String:
            return text
        has_brackets = (text.str.ends_with("]") | text.str.ends_with(")")).any()
        return text.str.replace(ONE_NUMBER, "${1}") if has_brackets else text

    @cached_property
    def _texts(self) -> Texts:
        if self.cells.dtype.is_integer():  # Only the different numbers need be spelled.
            numbers = self.cells.unique().drop_nulls()
            numbers = numbers.gather(as_text(numbers).arg_sort())
            places = pl.int_range(len(numbers), eager=True)
            codes = self.cells.replace_strict(numbers, places, default=-1, return_dtype=pl.Int64)
            return Texts(_frozen(codes.to_numpy()), tuple(as_text(numbers).to_list()))
        levels = self._distinct.filter(self._distinct.str.strip_chars() != "")
        if len(errors := levels.filter(levels.is_in(_SPREADSHEET_ERRORS))):
            shown = listed(map(quoted, errors))
            self.note("spreadsheet_error", f"has a spreadsheet's errors, read as missing: {shown}")
            levels = levels.filter(~levels.is_in(_SPREADSHEET_ERRORS))
        codes = self._bare.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int64)
        return Texts(_frozen(codes.fill_null(-1).to_numpy()), tuple(levels.to_list()))

    @cached_property
    def _numbers(self) -> Floats:
        if self.cells.dtype == pl.Duration:
            self.note("durations", "has durations, which are read as seconds")
            values = self.cells.dt.total_microseconds() / 1e6
        else:
            commas = min(origin.source.decimal_commas for origin in self._origins)
            values = read_numbers(self._bare, commas, self)
        return _frozen(values.to_numpy())

    @cached_property
    def _numeric_share(self) -> float:
        if self.is_typed_number:
            return float(not np.isnan(self.numbers()).all())
        dtype = self.cells.dtype
        if dtype == pl.Duration:
            return float(self.cells.is_not_null().any())
        if dtype.is_temporal() or (dtype.is_nested() and self._lone_items is None):
            return 0.0
        return numeric_share(self._bare) if self._could_be_figures else 0.0

    @cached_property
    def _dates(self) -> NDArray[np.datetime64] | None:
        if self.cells.dtype in (pl.Date, pl.Datetime):
            return _frozen(in_utc(self.cells).to_numpy())
        is_text = self.cells.dtype == pl.String and self._could_be_figures
        moments = read_dates(self.cells, self) if is_text else None
        return None if moments is None else _frozen(moments.to_numpy())

    @cached_property
    def _could_be_figures(self) -> bool:
        """One quick pass, which spares a column of plain words or of a few names the slow ones."""
        if len(self) > _MANY_ROWS and self.text.head(_MANY_ROWS).n_unique() < _MANY_ROWS / 5:
            return bool(numeric_share(self._distinct)) or has_moments(self._distinct)
        return bool(self.text.str.contains("(?i)[0-9∞]|true|false|inf").any())

    @cached_property
    def _distinct(self) -> pl.Series:
        return self._bare.unique().drop_nulls().sort()

    @property
    def is_typed_number(self) -> bool:
        """Decimals go through text, which rounds them to the nearest float."""
        dtype = self.cells.dtype
        return dtype.is_float() or dtype.is_integer() or dtype == pl.Boolean


def _are_one_hot(lists: pl.Series) -> bool:
    marks = lists.cast(pl.List(pl.Float64)).list
    return bool(((marks.count_matches(0) == marks.len() - 1) & (marks.sum() == 1)).all())


def _frozen(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """Every caller gets the same cached array, so none may change it."""
    view = array.view()
    view.flags.writeable = False
    return view
