"""First contact with a model: its unchanged answers, and whether it gives them again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from howsure._core.data.design import Design
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference
from howsure._core.results import Note
from howsure._core.wording import counted
from howsure.stress._answers import Reading
from howsure.stress._caller import Caller, sayable
from howsure.stress._models import Failed, Question
from howsure.stress._programme import Programme
from howsure.stress._session import Subject, joined_by, share_of


def refresh(
    caller: Caller, repeated: Sequence[Question], spot_checks: Sequence[Question], notes: list[Note]
) -> list[Any]:
    """Fresh answers to the `repeated` questions. A cache that proves outdated is dropped."""
    asked = [*repeated, *spot_checks]
    cached = {
        at: caller.ask([each.item])[0]
        for at, each in enumerate(asked)
        if caller.knows(replace(each, again=""))
    }
    fresh = caller.ask_afresh(asked)
    changed = sum(_differ(said, fresh[at]) for at, said in cached.items())
    # A model that has changed repeats its new answers, and one that samples does not.
    if changed and not any(map(_differ, fresh, caller.ask_afresh(asked))):
        message = (
            f"{caller.model.name} no longer gives {changed:,} of the answers that were cached, so "
            "they were all dropped."
        )
        notes.append(Note("cache_outdated", message))
        caller.forget()
    return fresh[: len(repeated)]


def subject_of(
    caller: Caller,
    programme: Programme,
    again: Sequence[Any],
    read: Callable[[Sequence[Any]], Reading],
    inference: Inference,
    notes: list[Note],
) -> Subject:
    """`again` are its fresh answers to the programme's repeated inputs."""
    model, first = caller.model, caller.ask(each.item for each in programme.repeated)
    said = caller.ask(programme.base)
    outputs = [model._read(each) for each in said if not isinstance(each, Failed)]
    if said and not outputs:
        raise InputError(
            f"{model.name} failed on every unchanged input. The last time: "
            f"{sayable(said[-1].reason)}"
        )
    if outputs and all(each is None for each in outputs):
        raise InputError(f"No reply of {model.name} holds an answer by the rule that was given.")
    reading = read(outputs)
    pairs = zip(reading.answers(model, first), reading.answers(model, again), strict=True)
    keys = (each.key for each in programme.repeated)
    answered = [(key, a, b) for key, (a, b) in zip(keys, pairs, strict=True) if a and b]
    flips = [reading.flipped(one, other) for _, one, other in answered]
    design = joined_by(Design(len(flips)), [key for key, *_ in answered])
    floor = share_of(flips, design, inference, "") if flips else None
    if any(flips):
        message = (
            f"{model.name} is not deterministic: asked again, it changed "
            f"{counted(sum(flips), 'answer')} of {len(flips):,}. That many answers can change "
            "without any stress."
        )
        notes.append(Note("model_samples", message))
    subject = Subject(caller, reading, [], floor)
    return replace(subject, originals=subject.answers(programme.base))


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
