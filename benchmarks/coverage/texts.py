"""Made-up sentences with two systems' versions of them: what is asked, and the truth.

A row's difficulty picks its sentence from a fixed list, each equally often. So the true values
are those of the whole list, by sacrebleu and jiwer.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache

import jiwer
import numpy as np
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from scipy.special import ndtr

import howsure as hs
from benchmarks.coverage.designs import (
    DIFFICULTY,
    Groups,
    Independent,
    Series,
    Strata,
    WeightedGroups,
    Weights,
)
from benchmarks.coverage.everyday import intervals_of
from benchmarks.coverage.human import People
from benchmarks.coverage.items import study
from benchmarks.coverage.topics import Findings, Sample, Study

SENTENCES, WORDS = 600, 300
_METRICS = ("bleu", "chrf", "exact_match", "token_f1", "wer")
_ROUGE = ("rouge1", "rouge2", "rougeL")
FURTHER = (*_ROUGE, "cer")


@dataclass(frozen=True)
class Writers(People):
    """About the share `slips` of the words are changed, dropped or doubled; more in hard rows.

    In the hardest rows, the share `garbled`, every word is.
    """

    slips: float
    garbled: float = 0

    @cache  # noqa: B019 (there are only the few populations below)
    def texts(self) -> np.ndarray:
        """The references, and the new and the old system's outputs."""
        rng, rows = np.random.default_rng(0), []
        words = ["".join(rng.choice([*"aeioubdklmnrst"], n)) for n in rng.integers(2, 8, WORDS)]

        def version(sentence: list[str], rate: float) -> str:
            slips = (rng.random(len(sentence)) < rate) * rng.integers(1, 5, len(sentence))
            other = rng.choice(words, len(sentence))
            ways = (
                (w, o, o, "", f"{w} {o}")[s] for w, o, s in zip(sentence, other, slips, strict=True)
            )
            return " ".join(" ".join(ways).split())

        for hardness in (np.arange(SENTENCES) + 0.5) / SENTENCES:
            sentence = list(rng.choice(words, 3 + int(rng.lognormal(2.2, 0.7))))
            rate = 1 if hardness > 1 - self.garbled else 3 * self.slips * hardness**2
            rows.append(
                [" ".join(sentence), version(sentence, rate), version(sentence, 1.2 * rate)]
            )
        return np.array(rows, object).T

    items = texts


def _truths(_: Sample, writers: Writers) -> dict[str, float]:
    references, *systems = map(list, writers.texts())

    def f1(reference: str, output: str) -> float:
        wanted, own = Counter(reference.split()), Counter(output.split())
        return 2 * (wanted & own).total() / (wanted + own).total()

    new, old = (
        [
            sacrebleu.corpus_bleu(each, [references]).score,
            sacrebleu.corpus_chrf(each, [references]).score,
            np.mean(np.equal(each, references)),
            np.mean(list(map(f1, references, each))),
            jiwer.wer(references, each),
        ]
        for each in systems
    )
    return _by_title(_METRICS, new, old)


def _further_truths(_: Sample, writers: Writers) -> dict[str, float]:
    (references, *systems), score = map(list, writers.texts()), RougeScorer(_ROUGE).score

    def values(outputs: list[str]) -> list[float]:
        rows = list(map(score, references, outputs))
        means = [np.mean([row[kind].fmeasure for row in rows]) for kind in _ROUGE]
        return [*means, jiwer.cer(references, outputs)]

    return _by_title(FURTHER, *map(values, systems))


def _by_title(names: tuple[str, ...], new: list[float], old: list[float]) -> dict[str, float]:
    titles = [hs.metric(name).title for name in names]
    gaps = {f"difference in {t}": a - b for t, a, b in zip(titles, new, old, strict=True)}
    return dict(zip(titles, new, strict=True)) | gaps


def _ask_further(sample: Sample, writers: Writers, _: object) -> Findings:
    references, new, old = writers.texts()[:, (ndtr(sample.y) * SENTENCES).astype(int)]
    return intervals_of([*map(hs.metric, FURTHER)], references, (new, old), sample.options)


def _ask(sample: Sample, writers: Writers, _: object) -> Findings:
    references, new, old = writers.texts()[:, (ndtr(sample.y) * SENTENCES).astype(int)]
    found: Findings = {}
    for metric in map(hs.metric, _METRICS):
        own = hs.estimate(metric, references, new, **sample.options)
        gap = hs.compare(metric, references, new, old, **sample.options).difference
        found |= {
            metric.title: (own.low, own.high),
            f"difference in {metric.title}": (gap.low, gap.high),
        }
    twins = np.where(sample.spare > 0, (new, old), (old, new))
    alarm = hs.compare("bleu", references, *twins, **sample.options).p_value <= 0.05
    return found | {"difference in BLEU: false alarm": alarm}


def _of_translations(references: np.ndarray, outputs: np.ndarray) -> list[float]:
    texts = list(outputs), [list(references)]
    return [sacrebleu.corpus_ter(*texts).score, sacrebleu.corpus_chrf(*texts, word_order=2).score]


_ROUGH, _CLOSE = (
    Writers("a quarter of the words wrong", 0.25),
    Writers("2% of the words wrong", 0.02),
)
LAYOUT = {
    study("text", ["ter", "chrf++"], _of_translations, "translation"): (
        (_ROUGH, Independent(20)),
        (_ROUGH, Independent(300)),
        (Writers("right, but a tenth of the rows garbled", 0, 0.1), Independent(20)),
        (_ROUGH, Groups(15, 8, 0.3)),
    ),
    Study("text", _truths, _ask): (
        (_ROUGH, Independent(20)),
        (_ROUGH, Independent(300)),
        (_CLOSE, Independent(50)),
        (Writers("right, but a tenth of the rows garbled", 0, 0.1), Independent(20)),
        (Writers("1% of the words wrong, and 3% of the rows garbled", 0.01, 0.03), Independent(80)),
        (_ROUGH, Groups(15, 8, 0.3)),
        (_ROUGH, Weights(100, DIFFICULTY, 0.1, 0.6)),
        (_CLOSE, Strata(100, DIFFICULTY, 0.1, 0.5)),
        (_ROUGH, WeightedGroups(Groups(30, 4, 0.3), DIFFICULTY, 0.2, 0.5)),
        (_ROUGH, Series(200, 0.7, 0.8)),
    ),
    Study("summaries", _further_truths, _ask_further): (
        (_ROUGH, Independent(20)),
        (_CLOSE, Independent(100)),
        (_ROUGH, Groups(15, 5, 0.3)),
    ),
}
