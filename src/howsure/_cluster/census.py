"""What the table holds: how it was read, its rows, names and slices, and where its values lie."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np

from howsure._cluster import grids, scope, slicing, views
from howsure._cluster.reading import Reader
from howsure._cluster.sampling import Names
from howsure._cluster.shard import Setting, Shard
from howsure._cluster.workers import added
from howsure._core.arrays import Floats, is_zero_one, sums_by
from howsure._core.columns.column import ID_DOUBT
from howsure._core.data.assemble import unanswered_notes
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions, View
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.tables import chunks
from howsure._core.tables.chunks import Chunk
from howsure._core.tables.input_table import condensed
from howsure._core.tables.raw_table import RawTable
from howsure._core.wording import listed, option
from howsure._engine.reading import slice_columns
from howsure._tasks.classification.naive import mistakes_by_class
from howsure.abstention._analysis import gives_confidence

# These notes count or weigh rows, and so come from each piece as it reads without the witnesses.
_COUNTING = {
    "unknown_labels",
    "tied_decisions",
    "not_probabilities",
    "classes_mixed_up",
    "labels_matched",
}
# And these a piece cannot tell of the whole.
_OF_THE_WHOLE = {"unanswered", "groups_of_one", "strata_not_used", "lonely_strata"}
_FEWEST_VALUES = 1024


@dataclass(frozen=True)
class Form:
    """How a piece was read, as one row of it shows. Every piece has to agree.

    Unless `is_own`, the rows that its messages count take in the witnesses.
    """

    piece: str
    example: Predictions
    slices: tuple[slicing.Kind, ...]
    is_own: bool = False

    def _described(self) -> list[object]:
        truth = self.example.truth
        return [
            f"the truth as classes {listed(truth.classes.names)}"
            if truth.task.has_classes
            else "the truth as a quantity",
            *_systems_in(self.example),
            *(f"a slice column as {each}" for each in self.slices),
        ]

    def agrees_with(self, other: "Form") -> bool:
        same_classes = self.example.truth.classes == other.example.truth.classes
        return same_classes and self._described() == other._described()

    def __add__(self, other: "Form") -> "Form":
        if self.agrees_with(other):
            return self if self.is_own or not other.is_own else other
        pairs = zip(self._described(), other._described(), strict=True)
        own, theirs = next((e for e in pairs if e[0] != e[1]), ("some classes", "others"))
        raise InputError(
            f"The files are not read the same way: {self.piece} gives {own}, and {other.piece} "
            f"gives {theirs}. Say what they hold with {option('task')}, or correct the odd one."
        )


@dataclass(frozen=True)
class Weights:
    low: float
    high: float
    total: float

    def __add__(self, other: "Weights") -> "Weights":
        ends = min(self.low, other.low), max(self.high, other.high)
        return Weights(*ends, self.total + other.total)


@dataclass(frozen=True)
class Census:
    """`notes` are alike in the pieces that have them; `counting` ones are each piece's own."""

    left_out: dict[str, int]
    levels: dict[int, slicing.Levels]
    rows: int = 0
    form: Form | None = None
    weights: Weights | None = None
    names: Names | None = None
    # The raw weight of each class, and of the model's mistakes.
    classes: Floats | None = None
    mistakes: Floats | None = None
    # Each system's rows without an answer, and with one that is no class.
    unanswered: list[int] | None = None
    unknown: list[int] | None = None
    # The rows of the pieces whose labels look like ids.
    like_ids: int = 0
    # How many pieces have ready-made scores other than 0 and 1.
    graded: int = 0
    sketches: dict[views.Axis, grids.Sketch] = field(default_factory=dict)
    notes: dict[Note, int] = field(default_factory=dict)
    table_notes: dict[Note, int] = field(default_factory=dict)
    counting: tuple[tuple[bool, Note], ...] = ()

    def __add__(self, other: "Census") -> "Census":
        return Census(**added(vars(self), vars(other)))

    def notes_of_the_whole(self, systems: Sequence[Output]) -> Iterator[Note]:
        if 2 * self.like_ids > self.rows:
            yield ID_DOUBT
        for output, count in zip(systems, self.unanswered or (), strict=True):
            yield from unanswered_notes(output.name, count, self.rows)
        # The pieces' own notes are cut short, and may leave out the worst of them.
        if sum(note.code == "unknown_labels" for _, note in self.counting) > 1:
            for output, count in zip(systems, self.unknown or (), strict=True):
                rows = f"{count:,} of {self.rows:,} rows"
                message = (
                    f"In all the parts, {output.name} gives an answer that is not a class on "
                    f"{rows}."
                )
                yield from [Note("unknown_labels", message)] * bool(count)

    def counting_notes(self) -> list[Note]:
        """One that counts the witnesses too is a last resort."""
        notes = condensed([note for is_own, note in self.counting if is_own])
        rough = {note.code: note for _, note in reversed(self.counting)}
        return [*notes, *(e for e in rough.values() if e.code not in {n.code for n in notes})]


def taken(reader: Reader, piece: Chunk) -> Census:
    part = chunks.read_piece(piece, reader.wanted)
    read = reader.told_best(piece, part, reader.assembled)
    left_out = Counter[str]()
    for count, reason in read.left_out:
        left_out[reason] += count
    rows, columns = read.rows, slice_columns(reader.plan, read.dataset.table)
    kinds = tuple(map(slicing.kind_of, columns))
    kept = np.empty(0, np.intp) if rows is None else rows.rows
    levels = {
        at: slicing.Levels.of(column, kind, kept)
        for at, (column, kind) in enumerate(zip(columns, kinds, strict=True))
        if kind != "numbers"
    }
    if rows is None:
        return Census(dict(left_out), levels)
    if len(rows.truth.classes) > scope.MOST_CLASSES:
        raise InputError(f"A cluster run takes at most {scope.MOST_CLASSES:,} classes.")
    shard = Shard(Setting(reader), read, rows)
    weights, truth, notes = shard.raw_weights, rows.truth, _notes_of(rows)
    form, counting = _on_its_own(
        reader, piece, part, Form(piece.name, _example(rows), kinds), notes
    )
    return Census(
        *(dict(left_out), levels, rows.design.n, form),
        weights=None if weights is None else Weights(weights.min(), weights.max(), weights.sum()),
        names=Names.of(shard),
        classes=sums_by(truth.codes, weights, len(truth.classes)) if len(truth.codes) else None,
        mistakes=mistakes_by_class(rows, weights) if len(truth.codes) else None,
        unanswered=[each.unanswered for each in rows.systems],
        unknown=[_unknown(each, len(truth.classes)) for each in rows.systems],
        like_ids=rows.design.n * truth.task.looks_like_ids(truth),
        graded=not truth.task.has_truth
        and not all(is_zero_one(e.need_values()) for e in rows.systems),
        sketches={
            axis: grids.Sketch.of(axis.along(shard).values, size) for axis, size in axes_of(form)
        },
        notes={each: 1 for each in notes if each.code not in _COUNTING},
        table_notes={e: 1 for e in read.dataset.table.notes if e not in part.notes},
        counting=counting,
    )


def _unknown(output: Output, classes: int) -> int:
    if output.decisions is None:
        return 0
    answered = True if output.absent is None else ~output.absent
    return int(np.count_nonzero((output.decisions >= classes) & answered))


def _notes_of(rows: Predictions) -> list[Note]:
    every = (*rows.notes, *(note for each in rows.systems for note in each.notes))
    return [each for each in every if each.code not in _OF_THE_WHOLE]


def _example(rows: Predictions) -> Predictions:
    one = replace(rows, design=Design(rows.design.n)).take(np.zeros(1, np.intp))
    systems = tuple(replace(each, absent=None, notes=()) for each in one.systems)
    return Predictions(one.truth, systems, Design(1), slice(None), 0)


def _on_its_own(
    reader: Reader, piece: Chunk, part: RawTable, form: Form, notes: list[Note]
) -> tuple[Form, tuple[tuple[bool, Note], ...]]:
    """The form and the counting notes, without the witnesses if the piece reads alike so."""
    codes, rows = {each.code for each in notes} & (_COUNTING | {"ranking_scores"}), None
    if codes:
        with suppress(InputError):
            rows = reader.assembled(reader.alone(piece, part), 0, form.example).rows
    rough = f"In {part.name} and a few rows of the other parts: "
    found = [(False, Note(e.code, rough + e.message)) for e in notes if e.code in _COUNTING]
    if rows is not None and _systems_in(rows) == _systems_in(form.example):
        systems = zip(form.example.systems, rows.systems, strict=True)
        told = tuple(replace(each, why_not=alone.why_not) for each, alone in systems)
        form = replace(form, example=replace(form.example, systems=told), is_own=True)
        # Two spellings of a class may meet only across pieces.
        found = [each for each in found if each[1].code == "labels_matched"]
        found += [
            (True, e if part.name in e.message else Note(e.code, f"In {part.name}: {e.message}"))
            for e in _notes_of(rows)
            if e.code in codes & _COUNTING
        ]
    return form, tuple(found)


def _systems_in(rows: Predictions) -> list[str]:
    def views_of(output: Output) -> str:
        return listed(each for each in get_args(View) if output.has(each))

    return [f"{each.name} as {each.description} ({views_of(each)})" for each in rows.systems]


def scored_classes(rows: Predictions, output: Output) -> list[int | None] | None:
    """The columns that a rank metric looks at; `None` if they are too many."""
    truth, count = rows.truth, len(rows.truth.classes)
    if output.need_scores().ndim == 1:
        return [None]
    if truth.positive is not None or truth.is_binary:
        return [1 if truth.positive is None else truth.positive]
    return list(range(count)) if goes_by_class(rows) else None


def goes_by_class(rows: Predictions) -> bool:
    columns = sum(each.has("scores") and each.need_scores().ndim > 1 for each in rows.systems)
    return len(rows.truth.classes) * max(columns, 1) <= scope.MOST_APART


def claimed_classes(rows: Predictions, output: Output) -> range:
    """Those whose probabilities are assessed one by one."""
    count = len(rows.truth.classes)
    return range(count if output.has("probabilities") and count > 2 and goes_by_class(rows) else 0)


def axes_of(form: Form) -> Iterator[tuple[views.Axis, int]]:
    """Each axis that may be binned, with how many of its values start the bins."""
    rows = form.example
    shared = max(grids.VALUES // max(len(rows.truth.classes), 1), min(_FEWEST_VALUES, grids.VALUES))
    for at, output in enumerate(rows.systems):
        codes = (scored_classes(rows, output) or []) if output.has("scores") else []
        yield from (
            (views.Scores(at, c), shared if len(codes) > 1 else grids.RANKED_VALUES) for c in codes
        )
        if output.gives_forecast:
            yield views.Claims(at), grids.VALUES
            yield from ((views.Claims(at, code), shared) for code in claimed_classes(rows, output))
    if gives_confidence(rows.systems[0]):
        yield views.Confidence(), grids.VALUES
    if rows.task.is_quantity:
        yield views.Quantity(), grids.VALUES
    numeric = (at for at, kind in enumerate(form.slices) if kind == "numbers")
    yield from ((views.Numbers(at), grids.VALUES) for at in numeric)
