"""sacrebleu's TER and chrF++, which lm-evaluation-harness reports beside BLEU and chrF."""

from functools import lru_cache
from typing import Any

import numpy as np

from howsure._core.checks import needed
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Truth
from howsure._core.measures.means import FROM_ZERO
from howsure._core.measures.sums import Pooled
from howsure._core.metric import Metric
from howsure._tasks.text.formulas import chrf, ratio


@lru_cache(2)
def _scorer(name: str) -> Any:
    metrics = needed("sacrebleu.metrics", "TER and chrF++")
    return metrics.TER() if name == "ter" else metrics.CHRF(word_order=2)


@lru_cache(2**14)
def _counts(name: str, text: str, references: tuple[str, ...]) -> tuple[float, ...]:
    return tuple(_scorer(name)._extract_corpus_statistics([text], [[e] for e in references])[0])


def _of_rows(name: str, truth: Truth, output: Output) -> Any:
    pairs = zip(output.need_values(), truth.values, strict=True)
    return np.array([_counts(name, *each) for each in pairs], np.float64)


def _ter(truth: Truth, output: Output, design: Design) -> Pooled:
    counts = _of_rows("ter", truth, output) * (100, 1)
    return Pooled(design, counts, formula=ratio, needed=1, bounds=FROM_ZERO, whole=100)


def _chrf_with_words(truth: Truth, output: Output, design: Design) -> Pooled:
    counts = _of_rows("chrf++", truth, output)
    return Pooled(design, counts, formula=chrf, needed=1, bounds=(0, 100))


METRICS = (
    Metric(
        "chrf++",
        "chrF++",
        "Corpus chrF as sacrebleu gives it, with single words and pairs of words counted too.",
        *("higher", (0, 100), _chrf_with_words),
    ),
    Metric(
        "ter",
        "TER",
        "The translation edit rate as sacrebleu gives it: the words to change, add, remove or "
        "move, for each 100 words of the references.",
        *("lower", FROM_ZERO, _ter),
    ),
)
