"""Made-up queries with two systems' results. The true values are pytrec_eval's."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytrec_eval

from benchmarks.coverage.designs import DIFFICULTY, Groups, Independent, Weights
from benchmarks.coverage.human import People
from benchmarks.coverage.items import study

QUERIES, DOCUMENTS = 1000, 60
_IN_TREC_EVAL = {
    "ndcg@10": "ndcg_cut_10",
    "ndcg": "ndcg",
    "map": "map",
    "mrr": "recip_rank",
    "precision@10": "P_10",
    "recall@10": "recall_10",
    "hit_rate@10": "success_10",
}


@dataclass(frozen=True)
class Searches(People):
    """A query has up to `most` relevant documents, whose scores stand out by about `skill`."""

    most: int
    skill: float

    @cache  # noqa: B019 (there are only the few populations below)
    def items(self) -> tuple[list[dict[str, float]], ...]:
        rng, rows = np.random.default_rng(0), []
        for hardness in (np.arange(QUERIES) + 0.5) / QUERIES:
            grades = rng.integers(1, 3, rng.integers(self.most) + 1)
            signal = rng.normal(size=DOCUMENTS)
            signal[: len(grades)] += self.skill * (1.5 - hardness)
            new, old = signal + rng.normal(size=(2, DOCUMENTS)) * [[0.4], [0.6]]
            rows.append(
                [{f"d{k}": v for k, v in enumerate(e.tolist())} for e in (grades, new, old)]
            )
        return tuple(map(list, zip(*rows, strict=True)))


def _references(truth: list[dict[str, int]], results: list[dict[str, float]]) -> list[float]:
    judgements, run = ({str(k): v for k, v in enumerate(each)} for each in (truth, results))
    scores = pytrec_eval.RelevanceEvaluator(judgements, {*_IN_TREC_EVAL.values()}).evaluate(run)
    return [np.mean([each[name] for each in scores.values()]) for name in _IN_TREC_EVAL.values()]


_DEEP = Searches("up to 15 relevant documents", 15, 1.5)
LAYOUT = {
    study("ranking", list(_IN_TREC_EVAL), _references): (
        (_DEEP, Independent(25)),
        (_DEEP, Independent(250)),
        (Searches("one relevant document, nearly always first", 1, 5), Independent(50)),
        (Searches("one relevant document, seldom found", 1, 0.2), Independent(50)),
        (_DEEP, Groups(15, 8, 0.3)),
        (_DEEP, Weights(100, DIFFICULTY, 0.1, 0.6)),
    )
}
