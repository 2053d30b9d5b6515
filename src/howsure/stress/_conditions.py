"""The changed inputs of each perturbation at each severity."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.errors import InputError
from howsure.stress._caller import Caller
from howsure.stress._inputs import Inputs
from howsure.stress._models import Failed
from howsure.stress._perturbation import Perturbation, generator_for, perturbed

# Images are large, so they are made this many at a time, and made again when they are needed.
_IMAGES_AT_ONCE = 128


@dataclass(eq=False)
class Condition:
    """A `rewriter` is the model that makes the changes, where no function does."""

    test: Perturbation
    severity: float
    inputs: Inputs
    keys: Sequence[bytes]
    lots: Sequence[bytes]
    variants: int
    seed: int
    rewriter: Caller | None = None
    _kept: list[tuple[Ints, list[Any]]] = field(default_factory=list)

    @property
    def tried(self) -> int:
        return len(self.inputs.items) * (1 if self.rewriter else self.variants)

    def changed(self) -> Iterator[tuple[Ints, list[Any]]]:
        """Some at a time: the inputs that really changed, and what each became."""
        if self.inputs.kind == "image":
            yield from map(self._made, range(0, self.tried, _IMAGES_AT_ONCE))
            return
        self._kept = self._kept or [
            self._rewritten() if self.rewriter else self._made(0, self.tried)
        ]
        yield from self._kept

    def _made(self, start: int, count: int = _IMAGES_AT_ONCE) -> tuple[Ints, list[Any]]:
        apply, pairs = self.test._bound_to(self.inputs), []
        for source, variant in (
            divmod(at, self.variants) for at in range(start, min(start + count, self.tried))
        ):
            item = self.inputs.items[source]
            rng = generator_for(self.seed, self.test.name, self.lots[source], variant)
            new = perturbed(self.test.name, apply, self.inputs, item, self.severity, rng)
            pairs += [(source, new)] * (self.inputs.key(new) != self.keys[source])
        return np.array([source for source, _ in pairs], np.intp), [new for _, new in pairs]

    def _rewritten(self) -> tuple[Ints, list[Any]]:
        """A text that cannot be paraphrased, or only gains or loses spaces, has not changed."""
        assert self.rewriter is not None
        texts = self.inputs.items
        for _ in range(int(self.severity)):
            said = [
                None if isinstance(s, Failed) else self.rewriter.model._read(s)
                for s in self.rewriter.ask(texts)
            ]
            if any(each is not None and not isinstance(each, str) for each in said):
                raise InputError(f"{self.rewriter.model.name} has to give a text for each text.")
            texts = [(new or "").strip() or old for new, old in zip(said, texts, strict=True)]
        pairs = enumerate(zip(self.inputs.items, texts, strict=True))
        sources = [at for at, (old, new) in pairs if "".join(old.split()) != "".join(new.split())]
        return np.array(sources, np.intp), [texts[at] for at in sources]
