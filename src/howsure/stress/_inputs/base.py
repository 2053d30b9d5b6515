"""What a model takes: texts, images or table rows, one item at a time or as a batch."""

import copy
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, ClassVar, Literal, Self

import numpy as np

from howsure._core.wording import shortened

Kind = Literal["text", "image", "table"]

_LONGEST_TEXT = 400


class Inputs:
    """Texts. The other kinds of input differ from these where they have to."""

    kind: ClassVar[Kind] = "text"

    def __init__(self, items: Sequence[Any]) -> None:
        # What is usual is judged on all that were `given`, whichever of them are tested.
        self.items = self.given = list(items)

    def take(self, positions: Iterable[int]) -> Self:
        kept = copy.copy(self)
        kept.items = [self.items[at] for at in positions]
        return kept

    def seed_keys(self, items: Iterable[Any] | None = None) -> list[bytes]:
        """What seeds each item's random changes: its key, and for a further copy its number too."""
        met, seed_keys = Counter[bytes](), []
        for key in map(self.key, self.items if items is None else items):
            seed_keys.append(hashlib.sha256(key + b"%d" % met[key]).digest() if met[key] else key)
            met[key] += 1
        return seed_keys

    def key(self, item: Any) -> bytes:
        """The same just for items that a model cannot tell apart."""
        return hashlib.sha256(self._content(item)).digest()

    def _content(self, item: Any) -> bytes:
        return str(item).encode(errors="surrogatepass")

    def editable(self, item: Any) -> Any:
        """The item as a perturbation takes it: a copy that it may change."""
        return item

    def checked(self, edited: Any, original: Any) -> Any:
        """What a perturbation gave back, as an item. Raises `ValueError` if it is none."""
        if not isinstance(edited, str):
            raise ValueError(f"a {type(edited).__name__} is not text")
        return edited

    @contextmanager
    def batch(self, items: Sequence[Any]) -> Iterator[Any]:
        """In the form in which the inputs were given."""
        yield list(items)

    def fields(self, item: Any) -> dict[str, Any]:
        """What a prompt can name, and what a file of inputs holds."""
        return {"text": item}

    def words(self, item: Any, beside: Any) -> str:
        """The item for a reader, who sees it `beside` another."""
        return shortened(item, _LONGEST_TEXT)

    def picture(self, item: Any) -> str | None:
        return None


@lru_cache(16)
def any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Whole words in any case, the longest first. The 3 of 3.5 is none, nor the C of C++."""
    choices = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    before, after = r"(?<!\w)(?!(?:(?<=\d[.,])|(?<=\B-))\d)", r"(?![\w+#])(?!(?<=\d)[.,]\d)"
    return re.compile(f"{before}(?:{choices}){after}", re.IGNORECASE)


def generator_for(seed: int, purpose: str, key: bytes, variant: int = 0) -> np.random.Generator:
    """By an input's content and not its place, so the order of the inputs changes nothing."""
    name = int.from_bytes(purpose.encode(errors="replace"))
    return np.random.default_rng([seed, variant, int.from_bytes(key[:16]), name])
