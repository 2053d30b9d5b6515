"""A metric of the models' answers, against the labels."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.data.array_column import ArrayColumn
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.roles import Roles
from howsure._core.data.truth import describe_classes, finite_numbers, read_class_truth
from howsure._core.data.unanswered import counted_as_wrong
from howsure._core.errors import InputError
from howsure._core.metrics import Metric
from howsure._core.metrics.base import Measure
from howsure._core.results import Note
from howsure._core.wording import listed, quoted
from howsure.stress._answers import Answer, Answers

_NO_CHANCES = "This metric needs the probability of every class, and the model gives only labels."
_FEW_STRANGERS = 0.05


class Scorer:
    """The classes are those of the labels and of the first scores, whatever is scored later."""

    def __init__(
        self, metric: Metric, y_true: ArrayColumn, originals: Sequence[Answers], positive: object
    ) -> None:
        self.metric, self._roles = metric, Roles("classes", y_true, [], positive=positive)
        self.notes: list[Note] = []
        answers = [each for own in originals for each in own if each is not None]
        self._is_quantity = any(each.value is not None for each in answers)
        if self._is_quantity:
            self._truth = Truth("quantity", values=finite_numbers(y_true))
            return
        scored = list(dict.fromkeys(name for each in answers for name in each.chances))
        for own in originals:
            self.notes += _strangers(y_true, [e for e in own if e and e.label is not None])
        roles = Roles("classes", y_true, [], classes=scored, positive=positive)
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
        return counted_as_wrong(output, absent, truth, self._roles) if absent.any() else output


def _strangers(y_true: ArrayColumn, answers: Sequence[Answer]) -> list[Note]:
    """Answers that are no class of the labels: refused if all are, and noted if many are."""
    truth = read_class_truth(y_true, Roles("classes", y_true, []))[0]
    said = list(dict.fromkeys(name for each in answers for name in each.chances or [each.label]))
    odd = {each for each in said if truth.classes.find(each) is None}
    if said and len(odd) == len(said):
        raise InputError(
            f"The model answers {listed(map(quoted, said))}, but "
            f"{describe_classes(y_true, truth.classes, truth.codes)} Have it give those, or the "
            "probability of one of two."
        )
    given = [each.label for each in answers if each.label in odd]
    if len(given) <= _FEW_STRANGERS * len(answers):
        return []
    message = (
        f"{len(given):,} of {len(answers):,} answers to unchanged inputs are no class of the "
        f"labels, such as {quoted(given[0])}. They count as wrong."
    )
    return [Note("unknown_labels", message)]
