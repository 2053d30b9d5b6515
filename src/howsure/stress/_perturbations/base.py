"""A way of changing inputs, at several severities."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Ints
from howsure._core.errors import InputError
from howsure._core.wording import is_quotable, printable, shortened
from howsure.stress._inputs.base import Inputs, Kind, generator_for
from howsure.stress._models.awaiting import awaited
from howsure.stress._models.base import Failed
from howsure.stress._models.calls import Caller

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
        found = sorted(checks.number("severities", e) for e in checks.several(self.severities))
        if not 0 < len(found) <= MOST_SEVERITIES or len(set(found)) < len(found):
            raise InputError(f"Give from 1 to {MOST_SEVERITIES} different severities.")
        object.__setattr__(self, "severities", tuple(found))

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
    return Perturbation(name, lambda item, _, __: awaited(change(item)))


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


# Images are large, so they are made this many at a time, and made again when they are needed.
_IMAGES_AT_ONCE = 128


@dataclass(eq=False)
class PerturbedInputs:
    """At one severity. A `rewriter` is the model that makes the changes, where no function does."""

    test: Perturbation
    severity: float
    inputs: Inputs
    keys: Sequence[bytes]
    seed_keys: Sequence[bytes]
    variants: int
    seed: int
    rewriter: Caller | None = None
    _kept: tuple[Ints, list[Any]] | None = None

    @property
    def tried(self) -> int:
        return len(self.inputs.items) * (1 if self.rewriter else self.variants)

    def changed(self) -> Iterator[tuple[Ints, list[Any]]]:
        """Some at a time: the inputs that really changed, and what each became."""
        if self.inputs.kind == "image":
            yield from map(self._made, range(0, self.tried, _IMAGES_AT_ONCE))
            return
        if self._kept is None:
            rewriter = self.rewriter
            self._kept = self._rewritten(rewriter) if rewriter else self._made(0, self.tried)
        yield self._kept

    def _made(self, start: int, count: int = _IMAGES_AT_ONCE) -> tuple[Ints, list[Any]]:
        apply, pairs = self.test._bound_to(self.inputs), []
        for at in range(start, min(start + count, self.tried)):
            source, variant = divmod(at, self.variants)
            item = self.inputs.items[source]
            rng = generator_for(self.seed, self.test.name, self.seed_keys[source], variant)
            new = perturbed(self.test.name, apply, self.inputs, item, self.severity, rng)
            pairs += [(source, new)] * (self.inputs.key(new) != self.keys[source])
        return np.array([source for source, _ in pairs], np.intp), [new for _, new in pairs]

    def _rewritten(self, rewriter: Caller) -> tuple[Ints, list[Any]]:
        """A text that cannot be paraphrased, or only gains or loses spaces, has not changed."""
        texts = self.inputs.items
        for _ in range(int(self.severity)):
            replies = rewriter.ask(texts)
            said = [None if isinstance(e, Failed) else rewriter.model._read(e) for e in replies]
            if any(each is not None and not isinstance(each, str) for each in said):
                raise InputError(f"{rewriter.model.name} has to give a text for each text.")
            texts = [(new or "").strip() or old for new, old in zip(said, texts, strict=True)]
        pairs = enumerate(zip(self.inputs.items, texts, strict=True))
        sources = [at for at, (old, new) in pairs if "".join(old.split()) != "".join(new.split())]
        return np.array(sources, np.intp), [texts[at] for at in sources]
