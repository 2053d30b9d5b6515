"""Extracted fields as a task. An empty record is an answer, and what is no JSON a wrong one."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from howsure._core import checks
from howsure._core.arrays import Mask
from howsure._core.columns.column import Column, refuse_rows
from howsure._core.columns.objects import unpacked
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.errors import InputError
from howsure._core.measures.base import Measure
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.tallies import INVENTED, MISSED, RIGHT
from howsure._core.metric import Metric
from howsure._core.results import Note
from howsure._core.wording import shortened
from howsure._tasks.fields.matching import WRONG, Alike, matches
from howsure._tasks.fields.records import (
    DEEPEST,
    Bag,
    are_printed,
    bag_of,
    is_record,
    json_in,
    leaves,
)
from howsure._tasks.kinds.task import (
    Counting,
    Matcher,
    Things,
    all_right,
    answers,
    is_normalised,
    shared_metrics,
)

_LONGEST_VALUE = 60


@dataclass(frozen=True, slots=True)
class Record:
    """`unread` is what stood in its place, if that was no record."""

    fields: Bag = ()
    unread: str | None = None

    def leaves(self) -> list[tuple[str, str]]:
        return [leaf for each in self.fields for leaf in leaves(each)]


def _not_json(truth: Truth, output: Output, design: Design, normalise: bool) -> Measure:
    unread = answers(output).unread
    assert unread is not None
    return Proportion(design, unread if output.absent is None else unread | output.absent)


def _checked(metric: Metric) -> Metric:
    if not checks.flag("normalise", metric._settings["normalise"]) or metric.direction == "lower":
        return metric
    how = "Amounts and dates are compared by value, and other text without case and punctuation."
    return replace(metric, description=f"{metric.description.removesuffix(' ' + how)} {how}")


_COMMON: dict[str, Any] = {"_settings": {"normalise": False}, "_checked": _checked}
_share: Callable[..., Metric] = partial(
    Metric, bounds=(0, 1), _is_share=True, _rests_on="row", **_COMMON
)
*_MICRO, _MACRO = shared_metrics("fields", "field", **_COMMON)


class Fields(Counting):
    name = "fields"
    title = "Extracted fields"
    purpose = "extracted fields"
    preposition = "against"
    gives = "records"
    kind, things = "field", "fields"
    unit = ("record", "records")
    takes_columns = True
    metrics = (
        *_MICRO,
        _share(
            "exact_match",
            "exact match",
            "The share of records with every field right, and none added.",
            direction="higher",
            _measure=all_right,
        ),
        _share(
            "invalid_json",
            "invalid JSON rate",
            "The share of outputs that hold no JSON record. Their fields count as missed.",
            direction="lower",
            _measure=_not_json,
        ),
        _MACRO,
    )
    outcomes = (RIGHT, WRONG, MISSED, INVENTED)
    explanation = "A wrong value counts against both precision and recall."

    def holds(self, cells: Sequence[Any]) -> bool:
        return all(isinstance(each, Mapping) for each in cells)

    def read_truth(self, label: Column, roles: Roles) -> tuple[Truth, Mask, list[Note]]:
        cells = _of_columns(roles.label_columns) if roles.label_columns else _cells(label)
        records = [Record() if each is None else _record(unpacked(each), each) for each in cells]
        remedy = f'Give each an object, as in {{"total": "9.00"}}, at most {DEEPEST} levels deep.'
        refuse_rows(label, np.array([e.unread is not None for e in records]), "no record", remedy)
        truth = self.things_of(records, (name for each in records for name, _ in each.leaves()))
        return truth, np.array([each is None for each in cells]), []

    def read_output(self, system: SystemColumns, truth: Truth, roles: Roles) -> tuple[Output, Mask]:
        if system.confidence is not None or (system.is_matrix and not system.class_names):
            raise InputError(f"{system.name} has several columns. Give one with each row's record.")
        by_name = dict(zip(system.class_names or (), system.columns, strict=False))
        cells = _of_columns(by_name) if by_name else _cells(system.columns[0])
        is_printed = are_printed(cells)
        found = [
            json_in(e) if isinstance(e, str) and not is_printed else (unpacked(e), False)
            for e in cells
        ]
        records = [
            Record() if e is None else _record(own, e)
            for (own, _), e in zip(found, cells, strict=True)
        ]
        unread, notes = np.array([each.unread is not None for each in records]), list[Note]()
        if count := int(unread.sum()):
            share = f"{count:,} of {len(cells):,} outputs ({count / len(cells):.1%})"
            notes.append(
                Note(
                    "invalid_json",
                    f"{system.name} gave no JSON record in {share}. They count as wrong.",
                )
            )
        if count := sum(is_wrapped and own is not None for own, is_wrapped in found):
            notes.append(
                Note(
                    "cells_read",
                    f"The JSON of {system.name} was taken from a code fence or from prose "
                    f"in {count:,} of {len(cells):,} outputs.",
                )
            )
        output = self.answers_of(system.name, truth, records, unread=unread, notes=tuple(notes))
        return output, np.array([each is None for each in cells])

    def matcher(self, truth: Things, said: NDArray[Any], normalise: bool) -> Matcher:
        alike = _alike(truth.values, said, normalise)
        return lambda true, own: (each[:2] for each in matches(true.fields, own.fields, alike))

    def usual_metrics(self, rows: Predictions) -> list[Metric]:
        has_unread = any(np.any(answers(each).unread) for each in rows.systems)
        return list(self.catalogue().values())[: 4 + has_unread]

    def shown_in_full(
        self, truth: Truth, output: Output | None, row: int, metric: Metric, text: str | None
    ) -> str:
        """Of an output only what is not right, since a record can be long."""
        true = truth.values[row]
        if output is None:
            return (
                "; ".join(f"{k}: {shortened(v, _LONGEST_VALUE)}" for k, v in true.leaves())
                or "(no field)"
            )
        if (own := output.need_values()[row]).unread is not None:
            return f"(not JSON) {own.unread}"
        whole, said = answers(output).whole
        found = matches(true.fields, own.fields, _alike(whole.values, said, is_normalised(metric)))
        errors = [
            f"{e.field}: {shortened(e.said, _LONGEST_VALUE)} ({e.outcome.name})"
            if e.said
            else f"{e.field} (missed)"
            for e in found
            if e.outcome != RIGHT
        ]
        return "; ".join(errors) or "(all right)"


def _cells(column: Column) -> list[Any]:
    return [
        None if isinstance(each, str) and not each.strip() else each for each in column.objects()
    ]


def _of_columns(columns: Mapping[str, Column]) -> list[Any]:
    rows = zip(*(map(unpacked, each.objects()) for each in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _record(found: Any, cell: Any) -> Record:
    try:
        return Record(bag_of(found)) if is_record(found) else Record(unread=str(cell))
    except RecursionError:
        return Record(unread="(nested too deeply)")


def _alike(true: NDArray[Any], said: NDArray[Any], normalise: bool) -> Alike:
    """The order of day and month is the truth's, or else the output's."""
    if not normalise:
        return operator.eq
    from howsure._tasks.fields.values import are_alike, day_first

    @cache
    def order() -> bool | None:
        found = (
            day_first(text for each in side for _, text in each.leaves()) for side in (true, said)
        )
        return next((each for each in found if each is not None), None)

    return partial(are_alike, order)
