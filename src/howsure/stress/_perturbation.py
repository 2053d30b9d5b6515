"""A way of changing inputs, at several severities."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.wording import is_quotable, printable, shortened
from howsure.stress._inputs import Inputs, Kind

Apply = Callable[[Any, float, np.random.Generator], Any]

MOST_SEVERITIES = 20


@dataclass(frozen=True)
class Perturbation:
    """`apply(item, severity, rng)` gives one changed input: a text, an array or a dict of a row.

    `measure` says what the severities are of. All randomness has to come from `rng`.

    >>> shout = Perturbation("text.shout", lambda text, n, rng: text + "!" * int(n), (1, 3))
    >>> shout.severities
    (1.0, 3.0)
    """

    name: str
    apply: Apply
    severities: Sequence[float] = (1,)
    measure: str = "severity"

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not callable(self.apply):
            raise InputError("A perturbation is a name, a function, and its severities.")
        object.__setattr__(self, "severities", checked_severities(self.severities))

    def _bound_to(self, inputs: Inputs) -> Apply:
        return self.apply


@dataclass(frozen=True)
class BuiltIn(Perturbation):
    """One of ours. Its function takes the inputs as a whole first, and last its `settings`."""

    apply: Callable[..., Any]
    kind: Kind = "text"
    most: float = 1.0
    settings: dict[str, Any] = field(default_factory=dict)

    def _bound_to(self, inputs: Inputs) -> Apply:
        return lambda item, severity, rng: self.apply(inputs, item, severity, rng, **self.settings)


def from_function(change: Callable[[Any], Any]) -> Perturbation:
    """A function of one input has one severity, and no randomness."""
    name = getattr(change, "__name__", "custom").strip("<>")
    return Perturbation(name, lambda item, _, __: change(item))


def checked_severities(given: Iterable[float] | float) -> tuple[float, ...]:
    found = sorted(checks.number("severities", each) for each in checks.several(given))
    if not 0 < len(found) <= MOST_SEVERITIES or any(a == b for a, b in pairwise(found)):
        raise InputError(f"Give from 1 to {MOST_SEVERITIES} different severities.")
    return tuple(found)


def generator_for(seed: int, purpose: str, key: bytes, variant: int = 0) -> np.random.Generator:
    """By an input's content and not its place, so the order of the inputs changes nothing."""
    name = int.from_bytes(purpose.encode(errors="replace"))
    return np.random.default_rng([seed, variant, int.from_bytes(key[:16]), name])


def perturbed(
    name: str, apply: Apply, inputs: Inputs, item: Any, severity: float, rng: np.random.Generator
) -> Any:
    try:
        return inputs.checked(apply(inputs.editable(item), severity, rng), item)
    except InputError:
        raise
    except Exception as fault:  # A user's function can raise anything.
        what = type(fault).__name__ + printable(shortened(f": {fault}", 200)) * is_quotable(fault)
        raise InputError(f"The perturbation {name} failed at {severity:g} ({what}).") from fault
