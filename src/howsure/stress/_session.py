"""What every kind of test works with: the inputs, the models and how to read them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.data.design import Design
from howsure._core.inference.estimates import Inference, infer
from howsure._core.metrics.proportions import Proportion
from howsure._core.results import Estimate
from howsure.stress._answers import Answer, Answers, Reading
from howsure.stress._caller import Caller
from howsure.stress._inputs import Inputs
from howsure.stress._results import Example, Seen

EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Subject:
    """A model, with its answers to the unchanged inputs and whether it is seen to sample."""

    caller: Caller
    reading: Reading
    originals: Answers
    floor: Estimate | None = None

    def answers(self, items: Sequence[Any], again: str = "") -> Answers:
        return self.reading.answers(self.caller.model, self.caller.ask(items, again))


@dataclass(frozen=True, eq=False)
class Session:
    """The first subject is the model, and any second its baseline. `truth` has the labels."""

    inputs: Inputs
    design: Design
    truth: Sequence[Any] | None
    subjects: Sequence[Subject]
    inference: Inference

    def design_of(self, sources: Ints) -> Design:
        """That of items which were made from these inputs. Variants of one input are one group."""
        design = self.design
        if design.groups is None and len(np.unique(sources)) < len(sources):
            design = replace(design, groups=np.arange(design.n), n_groups=design.n)
        return design.take(sources)

    def example(
        self, items: tuple[Any, Any], answers: tuple[Answer | None, Answer | None], expected: Any
    ) -> Example:
        """From an input and its changed form. Without the first, there is only the second."""

        def seen(own: int) -> Seen:
            item, other = items[own], items[1] if items[0] is None else items[1 - own]
            said = "(failed)" if answers[own] is None else str(answers[own])
            return Seen(self.inputs.words(item, other), said, self.inputs.picture(item))

        before = None if items[0] is None else seen(0)
        return Example(
            before=before, after=seen(1), expected=None if expected is None else str(expected)
        )


def share_of(
    hits: Sequence[bool] | Mask, design: Design, inference: Inference, if_none: str
) -> Estimate:
    if not len(hits):
        return untested(if_none, inference)
    return infer([Proportion(design, np.asarray(hits, np.bool_))], inference).estimate


def untested(reason: str, inference: Inference) -> Estimate:
    level = inference.confidence_level
    return Estimate(
        value=None, low=None, high=None, confidence_level=level, n=0, method="none", reason=reason
    )
