"""ROUGE-1, ROUGE-2 and ROUGE-L, as rouge-score gives them without stemming, but in any script."""

import unicodedata
from collections import Counter
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.checks import needed
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.measures.means import Mean

# Scripts without spaces, in which each character, with its marks, stands for a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_LETTER = r"[\p{L}\p{Nd}]"
_WORD = rf"(?V1)[{_LETTER}--[{_UNSPACED}]][[{_LETTER}\p{{M}}]--[{_UNSPACED}]]*|{_LETTER}\p{{M}}*"

# A report asks for a system's scores several times, and all three kinds share the words.
_SCORED: WeakKeyDictionary[Output, tuple[Truth, Floats]] = WeakKeyDictionary()


def rouge(truth: Truth, output: Output, design: Design, *, kind: str) -> Mean:
    if (known := _SCORED.get(output)) is None or known[0] is not truth:
        known = _SCORED[output] = truth, _scores(truth, output)
    return Mean(design, known[1]["12L".index(kind)])


def _scores(truth: Truth, output: Output) -> Floats:
    """Each kind's F-measure of each row, against the reference that gives the highest."""
    words_in = needed("regex", "ROUGE scores").compile(_WORD).findall
    longest_shared = needed("rapidfuzz.distance.LCSseq", "ROUGE scores").similarity

    def f_measures(own: list[str], wanted: list[str]) -> tuple[float, float, float]:
        words = (Counter(own) & Counter(wanted)).total()
        pairs = (Counter(pairwise(own)) & Counter(pairwise(wanted))).total()
        mean = max(len(own) + len(wanted), 1) / 2
        return words / mean, pairs and pairs / (mean - 1), longest_shared(own, wanted) / mean

    def best(*texts: str) -> list[float]:
        own, *wanted = (words_in(unicodedata.normalize("NFC", each.lower())) for each in texts)
        return [*map(max, zip(*(f_measures(own, each) for each in wanted), strict=True))]

    rows = zip(output.need_values(), truth.values, strict=True)
    return np.array([best(text, *references) for text, references in rows], np.float64).T.copy()
