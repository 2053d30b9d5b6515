"""First contact with a model: its unchanged answers, and whether it gives them again."""

from dataclasses import replace
from typing import Any

import numpy as np

from howsure._core.data.array_column import ArrayColumn
from howsure._core.data.design import Design
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference
from howsure._core.options import Given
from howsure._core.results import Note
from howsure._core.wording import counted
from howsure.stress._answers import Reading
from howsure.stress._caller import Caller
from howsure.stress._models import Failed
from howsure.stress._programme import AGAIN, Programme
from howsure.stress._session import Subject, share_of

# A model that seldom samples can differ from the cache this often, and yet repeat itself.
_SURELY_CHANGED = 5


def subject_of(
    caller: Caller,
    programme: Programme,
    y_true: ArrayColumn | None,
    is_quantity: bool | None,
    tolerance: float | None,
    options: Given,
    inference: Inference,
    notes: list[Note],
) -> Subject:
    model, repeated = caller.model, programme.repeated
    was_cached = [caller.knows(caller.question(each)) for each in repeated]
    first, again = caller.ask(repeated), caller.ask_afresh(repeated, AGAIN)
    changed = sum(c and _differ(*pair) for c, *pair in zip(was_cached, first, again, strict=True))
    # A model that has changed repeats its new answers, and one that samples does not.
    if changed and not any(map(_differ, again, caller.ask_afresh(repeated, "third"))):
        message = f"{model.name} no longer gives {changed:,} of the answers that were cached"
        if changed < min(_SURELY_CHANGED, len(repeated)):
            notes.append(Note("cache_outdated", f"{message}. If it was changed, delete the cache."))
        else:
            notes.append(Note("cache_outdated", f"{message}, so they were all dropped."))
            caller.forget()
            first = caller.ask(repeated)
    said = caller.ask(programme.base)
    outputs = [model._read(each) for each in said if not isinstance(each, Failed)]
    if said and not outputs:
        raise InputError(
            f"{model.name} failed on every unchanged input. The last time: {said[-1].reason}"
        )
    if outputs and all(each is None for each in outputs):
        raise InputError(f"No reply of {model.name} holds an answer by the rule that was given.")
    reading = Reading.of(outputs, y_true, is_quantity, options)
    reading = reading if tolerance is None else replace(reading, tolerance=tolerance)
    pairs = zip(reading.answers(model, first), reading.answers(model, again), strict=True)
    flips = [reading.flipped(one, other) for one, other in pairs if one and other]
    floor = share_of(flips, Design(len(flips)), inference, "") if flips else None
    if any(flips):
        message = (
            f"{model.name} samples: asked again, it changed {counted(sum(flips), 'answer')} of "
            f"{len(flips):,}. Flips up to that rate are not due to any test."
        )
        notes.append(Note("model_samples", message))
    return Subject(caller, reading, reading.answers(model, said), floor)


def _differ(one: Any, other: Any) -> bool:
    """Beyond the last digits, which can depend on the batch that an input is in."""
    if isinstance(one, Failed) or isinstance(other, Failed):
        return False
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return any(_differ(one[key], other[key]) for key in one)
    if (
        isinstance(one, float | list)
        and isinstance(other, float | list)
        and np.shape(one) == np.shape(other)
    ):
        return not np.allclose(one, other, rtol=1e-3, atol=1e-4)
    return bool(one != other)
