"""Reading the scores of new rows, which have no labels, as those of a fit were read."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from howsure._core.arrays import Mask
from howsure._core.columns.column import refuse_rows
from howsure._core.data.labels import Classes
from howsure._core.data.predictions import Output, Truth
from howsure._core.data.roles import SystemColumns
from howsure._core.errors import InputError
from howsure._core.wording import counted, listed, option, quoted
from howsure._tasks.classification.reading.cells import unpacked
from howsure._tasks.classification.reading.matrices import read_matrix
from howsure._tasks.classification.reading.scores import (
    fraction_scores,
    from_scores,
    refuse_vast_logits,
)
from howsure._tasks.classification.reading.truth import matrix_class_names
from howsure._tasks.classification.task import Classification


def positive_code(truth: Truth) -> int | None:
    if not truth.is_binary:
        return None
    return 1 if truth.positive is None else truth.positive


@dataclass(frozen=True)
class ScoreColumns:
    """The `classes` are in the order of the columns that were fitted."""

    classes: tuple[str, ...]
    positive: str | None
    logits: bool

    @classmethod
    def of(cls, truth: Truth, system: SystemColumns | None, logits: bool) -> Self:
        names, positive = truth.classes.names, positive_code(truth)
        scored = system and system.scored_class
        if scored is not None and truth.classes.find(scored) != positive:
            raise InputError(
                "A fit takes scores for the positive class. Say "
                f"{option('positive', scored)} to make it that one."
            )
        order = list(names)
        if system is not None and system.is_matrix:
            columns = matrix_class_names(system, truth.classes)
            order = [names[truth.classes.find(each) or 0] for each in columns]
        return cls(tuple(order), None if positive is None else names[positive], logits)

    def named(self, system: SystemColumns) -> SystemColumns:
        """Columns without the classes' names are in the order that they were fitted in."""
        system, classes = unpacked(system), self.classes
        names = list(system.class_names or ())
        known = [Classes(classes).find(name) is not None for name in names]
        is_numbered = names == [*map(str, range(len(names)))] and not all(known)
        is_unnamed = is_numbered or not any(known)
        fits = system.is_matrix and len(system.columns) == len(classes)
        return replace(system, class_names=classes) if is_unnamed and fits else system

    def read(self, system: SystemColumns, who: str) -> tuple[Truth, Output, Mask]:
        """With the rows that have no scores. `who` was fitted, and opens a message."""
        classes, first = Classes(self.classes), system.columns[0]
        positive = classes.find(self.positive) if self.positive is not None else None
        truth = Truth(Classification(), classes, np.full(len(first), -1), positive=positive)
        names = list(system.class_names or ())
        codes = [classes.find(name) for name in names]
        is_whole = len(codes) == len(classes) and set(codes) == set(range(len(classes)))
        if (system.is_matrix or len(classes) > 2) and not is_whole:
            has = counted(len(system.columns), "column")
            has += f", for {listed(map(quoted, names), 10)}" * bool(names)
            raise InputError(
                f"{who} needs a column for each of {listed(map(quoted, self.classes), 10)}, and "
                f"{system.name} has {has}."
            )
        remedy = f"{who} takes probabilities. For logits, fit one on logits."
        if system.is_matrix:
            output, absent = read_matrix(system, truth, self.logits)
        else:
            scores = fraction_scores(first, classes)
            scores = first.numbers() if scores is None else scores
            refuse_vast_logits(first, scores, self.logits)
            outside = ((scores < 0) | (scores > 1)) & (not self.logits)
            refuse_rows(first, outside, "scores that are not probabilities", remedy)
            output = from_scores(system, first, scores, truth, self.logits)
            absent = np.isnan(scores)
        if not output.has("probabilities"):
            fault = f"The scores of {system.name} are not probabilities: they do not add up to 1."
            raise InputError(f"{fault} {remedy}")
        return truth, output, absent
