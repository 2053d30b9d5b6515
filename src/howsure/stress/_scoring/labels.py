"""The models' answers against the labels: a metric, and a check that they are not misread."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from howsure._array_options import Given
from howsure._core.arrays import Ints
from howsure._core.columns.array_column import ArrayColumn, derived
from howsure._core.columns.column import finite_numbers
from howsure._core.data.design import Design
from howsure._core.data.labels import recoded, respelling_note
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.errors import InputError
from howsure._core.measures.base import Measure
from howsure._core.metric import Metric
from howsure._core.results import Note
from howsure._core.wording import listed, quoted
from howsure._tasks.classification.mistakes import counted_as_wrong
from howsure._tasks.classification.reading.misreadings import mixed_up_notes, refuse_misread_scores
from howsure._tasks.classification.reading.outputs import how_to_name
from howsure._tasks.classification.reading.truth import describe_classes, read_class_truth
from howsure._tasks.classification.task import Classification
from howsure._tasks.regression.task import Regression
from howsure.stress._scoring.answers import Answer, Answers
from howsure.stress._scoring.session import System

_NO_CHANCES = "This metric needs the probability of every class, and the model gives only labels."


class Scorer:
    """The classes are those of the labels and of the first scores, whatever is scored later."""

    def __init__(
        self, metric: Metric, y_true: ArrayColumn, originals: Sequence[Answers], positive: object
    ) -> None:
        self.metric = metric
        answers = [each for own in originals for each in own if each is not None]
        self._is_quantity = any(each.value is not None for each in answers)
        if self._is_quantity:
            self._truth = Truth(Regression(), values=finite_numbers(y_true))
            return
        scored = list(dict.fromkeys(name for each in answers for name in each.chances))
        roles = Roles(Classification(), y_true, [], classes=scored, positive=positive)
        self._truth = read_class_truth(y_true, roles)[0]

    def measure(self, answers: Answers, sources: Ints, design: Design) -> Measure:
        """There is an answer for each of the `sources`. One that is absent counts as wrong."""
        truth = self._truth.take(sources)
        if self._is_quantity:
            values = np.array([np.nan if each is None else each.value for each in answers])
            return self.metric._over(truth, Output("the model", values=values), design)
        return self.metric._over(truth, self._output(answers, truth), design)

    def is_right(self, answer: Answer, source: int) -> bool:
        return bool(self._code(answer.label) == self._truth.codes[source])

    def _code(self, label: str | None) -> int:
        found = None if label is None else self._truth.classes.find(label)
        return len(self._truth.classes) if found is None else found

    def _output(self, answers: Answers, truth: Truth) -> Output:
        labels = [None if each is None else each.label for each in answers]
        place_of = cache(self._code)
        chances: Any = None
        if all(each is None or each.label is None or each.chances for each in answers):
            chances = np.zeros((len(answers), len(truth.classes) + 1))
            for row, each in zip(chances, answers, strict=True):
                for name, chance in each.chances.items() if each else ():
                    row[place_of(name)] += chance
            is_flat = truth.is_binary and truth.positive is not None
            chances = chances[:, truth.positive] if is_flat else chances[:, :-1]
        output = Output(
            "the model",
            decisions=np.array(list(map(place_of, labels)), np.intp),
            scores=chances,
            probabilities=chances,
            gives_labels=chances is None,
            why_not={"scores": _NO_CHANCES, "probabilities": _NO_CHANCES},
        )
        absent = np.array([label is None for label in labels])
        return counted_as_wrong(output, absent, truth) if absent.any() else output


def check_against_labels(
    system: System, role: str, y_true: ArrayColumn, design: Design, options: Given
) -> list[Note]:
    """Stops where the answers are all but certainly misread. `role` is model or baseline."""
    reader, answers = system.reader, system.originals
    if reader.is_quantity:
        return []
    truth = read_class_truth(y_true, Roles(Classification(), y_true, []))[0]
    if reader.is_probability:
        if len(truth.classes) == 2 and not reader.is_stated:
            chances = [each.chances[reader.names[1]] if each else np.nan for each in answers]
            given = replace(_columns(role, chances), threshold=options.get("threshold"))
            truth = replace(truth, positive=truth.classes.find(reader.positive))
            column, scores = given.columns[0], np.array(chances)
            refuse_misread_scores(given, column, scores, truth, reader.logits, design)
        return []
    given = _columns(role, [each.label if each else None for each in answers])
    said = [
        *dict.fromkeys(e for each in answers if each for e in each.chances or [each.label] if e)
    ]
    if said and all(truth.classes.find(each) is None for each in said):
        raise InputError(
            f"The {role} answers {listed(map(quoted, said))}, but "
            f"{describe_classes(y_true, truth.classes, truth.codes)} "
            + how_to_name(given.columns[0], truth)
        )
    return _of_labels(replace(given, is_named=bool(reader.meanings)), truth)


def _columns(role: str, values: list[float] | list[str | None]) -> SystemColumns:
    column = derived(ArrayColumn(values, f"the {role}'s answers"), values)
    column.name = role
    return SystemColumns(f"the {role}", [column])


def _of_labels(given: SystemColumns, truth: Truth) -> list[Note]:
    column, classes = given.columns[0], truth.classes
    texts = column.texts()
    found = [classes.find(level) for level in texts.levels]
    pairs = list(zip(texts.levels, found, strict=True))
    odd = {level: at for at, level in enumerate(e for e, code in pairs if code is None)}
    codes = recoded(texts, [len(classes) + odd[e] if code is None else code for e, code in pairs])
    notes = mixed_up_notes(given, codes, [*classes.names, *odd], truth)
    if odd:
        message = (
            f"{(codes >= len(classes)).sum():,} of {(codes >= 0).sum():,} answers to unchanged "
            f"inputs are not among the labels' classes, such as {quoted(next(iter(odd)))}. They "
            "count as wrong."
        )
        notes.append(Note("unknown_labels", message))
    if any(code is not None and level != classes.names[code] for level, code in pairs):
        notes.append(respelling_note(column, texts, found, classes))
    return notes
