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
from howsure._core.data.truth import finite_numbers, read_class_truth
from howsure._core.data.unanswered import counted_as_wrong
from howsure._core.measures.base import Measure
from howsure._core.metric import Metric
from howsure.stress._answers import Answer, Answers

_NO_CHANCES = "This metric needs the probability of every class, and the model gives only labels."


class Scorer:
    """The classes are those of the labels and of the first scores, whatever is scored later."""

    def __init__(
        self, metric: Metric, y_true: ArrayColumn, originals: Sequence[Answers], positive: object
    ) -> None:
        self.metric, self._roles = metric, Roles("classes", y_true, [], positive=positive)
        answers = [each for own in originals for each in own if each is not None]
        self._is_quantity = any(each.value is not None for each in answers)
        if self._is_quantity:
            self._truth = Truth("quantity", values=finite_numbers(y_true))
            return
        scored = list(dict.fromkeys(name for each in answers for name in each.chances))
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
