"""The small edits that an attack may make to one input. A state is a set of them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from howsure.stress._inputs.images import ImageInputs
from howsure.stress._inputs.tables import Row, TableInputs, is_ordinary
from howsure.stress._perturbations.text import WORD, with_typo

_SHORTEST_WORD = 3


class Edits(ABC):
    is_possible = True

    @abstractmethod
    def fresh(self, rng: Generator) -> Any:
        """A random state that uses all that the bounds allow."""

    @abstractmethod
    def near(self, state: Any, progress: float, rng: Generator) -> Any:
        """A state a little unlike this one. `progress` is the share of the budget that is spent."""

    @abstractmethod
    def item(self, state: Any) -> Any: ...


class TextEdits(Edits):
    """One typo in each of a few words, and never in a word's first letter."""

    def __init__(self, text: str, share: float) -> None:
        words = [each.span() for each in WORD.finditer(text)]
        self._text, self._most = text, max(int(share * len(words)), 1)
        self._words = [(start, end) for start, end in words if end - start >= _SHORTEST_WORD]
        self.is_possible = bool(self._words)

    def fresh(self, rng: Generator) -> dict[int, tuple[int, float]]:
        chosen = rng.permutation(len(self._words))[: self._most].tolist()
        return {word: self._typo(word, rng) for word in chosen}

    def near(self, state: Any, progress: float, rng: Generator) -> Any:
        word = int(rng.integers(len(self._words)))
        if word not in state and len(state) >= self._most:
            dropped = rng.choice(list(state))
            state = {each: typo for each, typo in state.items() if each != dropped}
        return state | {word: self._typo(word, rng)}

    def _typo(self, word: int, rng: Generator) -> tuple[int, float]:
        start, end = self._words[word]
        return int(rng.integers(start + 1, end)), rng.random()

    def item(self, state: Any) -> str:
        text = self._text
        for at, kind in sorted(state.values(), reverse=True):
            text = with_typo(text, at, kind)
        return text


class ImageEdits(Edits):
    """Each colour moves up or down by the bound, in stripes and then in ever smaller squares.

    That is the random search of Andriushchenko, Croce, Flammarion and Hein (2020).
    """

    def __init__(self, images: ImageInputs, item: Any, share: float) -> None:
        self._images, self._item = images, item
        pixels = images.editable(item)
        self._shape, self._step = np.atleast_3d(pixels).shape, share * (images.high - images.low)
        self._step = math.floor(self._step + 1e-9) if pixels.dtype.kind in "iu" else self._step
        self._colours = 3 if self._shape[2] > 2 else 1
        self.is_possible = self._step > 0

    def fresh(self, rng: Generator) -> Any:
        signs = np.zeros(self._shape, np.int8)
        signs[..., : self._colours] = rng.choice([-1, 1], (self._shape[1], self._colours))
        return signs

    def near(self, state: Any, progress: float, rng: Generator) -> Any:
        height, width, _ = self._shape
        side = min(max(round(math.sqrt(0.1 * 0.05**progress * height * width)), 1), height, width)
        top, left = rng.integers([height - side + 1, width - side + 1])
        signs = state.copy()
        square = signs[top : top + side, left : left + side, : self._colours]
        wanted = rng.choice([-1, 1], self._colours)
        square[:] = -wanted if (square == wanted).all() else wanted
        return signs

    def item(self, state: Any) -> Any:
        images, pixels = self._images, self._images.editable(self._item)
        moved = np.clip(
            pixels + float(self._step) * state.reshape(pixels.shape), images.low, images.high
        )
        return images.checked(moved, self._item)


class TableEdits(Edits):
    """Each quantity moves up or down by its bound, and stays within its column's range."""

    def __init__(self, table: TableInputs, row: Row, bounds: Mapping[str, float]) -> None:
        self._table, self._row = table, row
        steps = {n: math.floor(b) if table.quantities[n].is_whole else b for n, b in bounds.items()}
        self._steps = {
            name: step for name, step in steps.items() if step and is_ordinary(row[name])
        }
        self.is_possible = bool(self._steps)

    def fresh(self, rng: Generator) -> Any:
        return rng.choice([-1, 1], len(self._steps))

    def near(self, state: Any, progress: float, rng: Generator) -> Any:
        signs = state.copy()
        for at in rng.integers(len(signs), size=rng.integers(1, 3)):
            signs[at] = rng.choice([each for each in (-1, 0, 1) if each != signs[at]])
        return signs

    def item(self, state: Any) -> Row:
        row = dict(self._row)
        for (name, step), sign in zip(self._steps.items(), state.tolist(), strict=True):
            quantity = self._table.quantities[name]
            value = min(max(row[name] + sign * step, quantity.low), quantity.high)
            row[name] = quantity.fitted(value, row[name])
        return row
