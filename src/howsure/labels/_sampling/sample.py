"""A sample that has been drawn."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtri

from howsure._core import checks
from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.proportions import Proportion
from howsure._core.outputs import checked_output, write_whole
from howsure._core.results import Note
from howsure._core.tables.cells.series import UNREAD
from howsure._core.tables.names import folded
from howsure._core.tables.records import typed_frame
from howsure._core.tables.writing import MOST_CELL_CHARACTERS, as_csv, new_workbook, write_text
from howsure._core.wording import aligned, counted, on_tables, option, printable, quoted
from howsure.labels._sampling.pool import Pool
from howsure.labels._sampling.record import Record

_ADDED = ("weight", "stratum")
_MOST_SHOWN = 12
_MOST_ROWS = 1_048_575
# Of the luck that makes a row an error, its group is assumed to hold this share.
WITHIN_GROUPS = 0.2
_TRIALS, _MOST_CELLS = 200, 4_000_000


@dataclass(frozen=True)
class Width:
    """The expected width of a 95% interval: with this design, and with as many rows at random."""

    design: float
    random: float


class Sample:
    """The rows to label. `positions` are their places in the pool, sorted by id if there is one."""

    def __init__(
        self, record: Record, pool: Pool, strata: Ints, rounds: list[Ints], warnings: list[Note]
    ) -> None:
        self._record, self._pool, self._latest = record, pool, rounds[-1]
        self.positions: Ints = np.concatenate(rounds)
        self._strata = strata[self.positions]
        self.warnings = tuple(warnings)

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The rows drawn in every round, with the pool's columns, a `weight` and a `stratum`."""
        table = self._pool.table
        columns = [
            each for each in map(table.column, table.every_name()) if each.cells.dtype != UNREAD
        ]
        drawn = typed_frame(columns)[self.positions]
        drawn = drawn.rename({name: f"{name} in the pool" for name in _ADDED if name in drawn})
        names = pl.Series([each.name for each in self._record.strata])
        return drawn.with_columns(
            weight=self._record.weights[self._strata], stratum=names.gather(self._strata)
        )

    @property
    def strata(self) -> pl.DataFrame:
        """Each `stratum`, its rows in the `pool`, those `drawn`, and their `weight`."""
        strata, drawn = self._record.strata, self._record.rows_drawn
        sizes = {
            "pool": [each.rows for each in strata],
            "drawn": drawn,
            "weight": self._record.weights,
        }
        return pl.DataFrame({"stratum": [each.name for each in strata], **sizes})

    @cached_property
    def expected(self) -> dict[str, Width]:
        """The expected width of each 95% interval with this `design`, and with `random` rows."""
        record, weights = self._record, self._record.weights[self._strata]
        _, firsts, groups = np.unique(self._pool.units[self.positions], True, True)
        by_unit = self._strata if record.group is None else self._strata[firsts]
        design = Design(
            len(weights),
            None if np.ptp(weights) == 0 else weights / weights.mean(),
            groups=None if record.group is None else groups,
            n_groups=0 if record.group is None else len(firsts),
            strata=by_unit if len(record.strata) > 1 else None,
            stratum_sizes=record.units_drawn if len(record.strata) > 1 else None,
        )
        return _expected_widths(record, design, self._strata)

    @on_tables()
    def save(self, path: str | os.PathLike[str]) -> None:
        """The record of the design, as `.json`. A report needs it; labellers must not see it."""
        self._id()
        content = self._record.model_dump_json() + "\n"
        write_whole(self._new_file(path, (".json",)), content.encode())

    @on_tables()
    def write_sheet(
        self,
        path: str | os.PathLike[str],
        *,
        show: str | Iterable[str] = (),
        ask: str | Iterable[str] = (),
    ) -> None:
        """This round's rows, shuffled: the id, the columns to `show`, and blanks to `ask` for.

        They default to those of the round before, and at first to a blank called "label".
        """
        table, record = self._pool.table, self._record
        asked = [checks.column("ask", each) for each in checks.several(ask) or record.asked]
        names = [checks.column("show", each) for each in checks.several(show) or record.shown]
        if record.systems:  # What is to be scored is always shown.
            names += [each for each in record.shown if re.fullmatch(r"reply( \d+)?", each)]
        shown = {each.name: each for name in (self._id(), *names) for each in table.select(name)}
        if swaying := next((name for name in shown if name in self._record.steered_by), None):
            raise InputError(
                f"{quoted(swaying)} is a model's prediction, and would bias the labeller. Hide it."
            )
        if len({*map(folded, [*shown, *asked])}) < len(shown) + len(asked):
            raise InputError(
                f"Each column to fill in needs a name of its own. Give one with {option('ask')}."
            )
        target = self._new_file(path, (".csv", ".xlsx"))
        columns = [each.text.gather(self._latest).rename(each.header) for each in shown.values()]
        write_whole(target, _sheet_of(columns, asked, target.suffix.lower()))
        self._record = record.model_copy(update={"shown": tuple(shown)[1:], "asked": tuple(asked)})

    def _new_file(self, path: str | os.PathLike[str], endings: Sequence[str]) -> Path:
        """An old sheet may hold labels, and an old record is the key to them."""
        if path_from(path).is_file():
            raise InputError(
                f"{printable(os.fspath(path))} exists, and labels may depend on it. Choose another "
                "name, or remove it."
            )
        return checked_output(path, (), endings)

    def _id(self) -> str:
        if self._record.id is None:
            raise InputError(
                f"Labels are matched to their rows by id. Draw the sample with {option('id')}."
            )
        return self._record.id

    def __str__(self) -> str:
        record, groups = self._record, counted(int(self._record.units_drawn.sum()), "whole group")
        opening = (
            f"Drew {len(self.positions):,} of {counted(record.pool_rows, 'row')}"
            + f" in {groups}" * (record.group is not None)
            + f": {printable(record.method)}."
            + f" This round adds {len(self._latest):,}." * (len(record.rounds) > 1)
        )
        parts = [opening, *[self._strata_text()] * (len(record.strata) > 1), self._forecast_text()]
        return "\n\n".join(parts)

    def _strata_text(self) -> str:
        shown = self.strata[:_MOST_SHOWN].rows()
        cells = [("Stratum", "In the pool", "Drawn", "Weight")]
        cells += [(n, f"{p:,}", f"{d:,}", f"{w:,.1f}") for n, p, d, w in shown]
        lines, more = aligned(cells, numeric=True), len(self._record.strata) - len(shown)
        return "\n".join([*lines, *[f"and {more:,} more"] * (more > 0)])

    def _forecast_text(self) -> str:
        record, lines = self._record, []
        is_plain = len(record.strata) == 1 and record.group is None
        for figure, width in self.expected.items():
            beside = f", against {100 * width.random:.1f} from as many rows at random"
            lines.append(
                f"Expect the 95% interval of the {figure} to be {100 * width.design:.1f} points "
                f"wide{beside * (not is_plain)}."
            )
        alike = ", and that rows of a group are somewhat alike" * (record.group is not None)
        return "\n".join([*lines, f"That assumes {record.assumption}{alike}."])

    __repr__ = __str__


def _sheet_of(columns: Sequence[pl.Series], asked: Sequence[str], ending: str) -> bytes:
    """The first of the columns, which are text, has the ids."""
    blanks = [pl.Series(name, [None] * len(columns[0]), pl.String) for name in asked]
    if ending == ".xlsx":
        return _workbook(columns, blanks)
    if as_csv([columns[0], *blanks])[1]:
        raise InputError(
            "Some ids or headers look like spreadsheet formulas, and would be changed in a CSV "
            "file. Write the sheet as .xlsx."
        )
    return codecs.BOM_UTF8 + as_csv([*columns, *blanks])[0]


def _workbook(columns: Sequence[pl.Series], blanks: Sequence[pl.Series]) -> bytes:
    for each in columns:
        if len(each) > _MOST_ROWS or (each.str.len_chars() > MOST_CELL_CHARACTERS).any():
            raise InputError(
                f"A workbook holds {_MOST_ROWS:,} rows, and {MOST_CELL_CHARACTERS:,} characters "
                f"in a cell, which is too little for {quoted(each.name)}. Write the sheet as "
                ".csv."
            )
    content = io.BytesIO()
    with new_workbook(content) as book:
        sheet = book.add_worksheet("Labels")
        plain = {"num_format": "@", "text_wrap": True, "valign": "top"}
        text, bold = book.add_format(plain), book.add_format(plain | {"bold": True})
        sheet.freeze_panes(1, 0)
        for at, each in enumerate([*columns, *blanks]):
            longest = max(len(each.name), each.str.len_chars().fill_null(0).to_numpy().max())
            sheet.set_column(at, at, min(max(int(longest) + 2, 14), 70), text)
            write_text(sheet, 0, at, each.name, bold)
            for row, cell in enumerate(each, 1):
                if cell:
                    write_text(sheet, row, at, cell, text)
    return content.getvalue()


def _expected_widths(record: Record, design: Design, strata: Ints) -> dict[str, Width]:
    """Found by labelling the sample with made-up errors. `strata` are by row."""
    rng = np.random.default_rng(0)
    shares = np.array([each.rows for each in record.strata]) / record.pool_rows
    risks = np.array([each.risk for each in record.strata])
    disputed = np.array([bool(each.disputed) for each in record.strata])
    trials = range(min(_TRIALS, max(_MOST_CELLS // design.n, 5)))

    def widths(own: Design, cells: Ints) -> Floats:
        luck = rng.normal(size=own.n)
        if own.groups is not None:
            shared = rng.normal(size=own.n_groups)[own.groups]
            luck = np.sqrt(1 - WITHIN_GROUPS) * luck + np.sqrt(WITHIN_GROUPS) * shared
        is_right: Mask = luck > ndtri(risks[cells])
        either = disputed[cells] & (rng.random(own.n) < 0.5)
        asked = [[is_right], [either, disputed[cells] & ~either]]
        found = [
            infer([Proportion(own, hits) for hits in each], Inference()).estimate
            for each in asked[: 1 + has_pair]
        ]
        return np.array([1.0 if e.low is None or e.high is None else e.high - e.low for e in found])

    # With whole groups, not every row of a disputed one is disputed.
    has_pair = bool(disputed.any()) and record.group is None
    own = np.mean([widths(design, strata) for _ in trials], axis=0)
    at_random = (rng.choice(len(shares), design.n, p=shares) for _ in trials)
    plain = np.mean([widths(Design(design.n), cells) for cells in at_random], axis=0)
    names = ("accuracy", "difference in accuracy")
    return {name: Width(float(a), float(b)) for name, a, b in zip(names, own, plain, strict=False)}
