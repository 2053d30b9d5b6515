"""Metrics that are no plain mean: lm-evaluation-harness's likelihoods, and Inspect's reducers."""

import math
import re
from dataclasses import dataclass

import polars as pl

from howsure._core.logs.run import MARK, finite


@dataclass(frozen=True)
class Likelihood:
    """An item's score is its loss per `unit`, or as a whole, and it weighs as many as it has.

    A perplexity is e to the mean of those losses in nats. Otherwise they are in bits.
    """

    title: str
    unit: str | None
    is_perplexity: bool = True

    def loss_and_size(self, logged: object) -> tuple[float, float] | None:
        """`None` if the value has another shape than the harness gives this metric."""
        pair = [logged, 1] if self.unit is None else logged
        if not isinstance(pair, list) or len(pair) != 2 or (size := finite(pair[1])) is None:
            return None
        if not isinstance(pair[0], int | float | None):
            return None
        if (log := finite(pair[0])) is None:
            return math.nan, size
        return -log / (size or 1) / (1 if self.is_perplexity else math.log(2)), size

    def figure(self, mean: float) -> float:
        return math.exp(min(mean, 700)) if self.is_perplexity else mean


LIKELIHOODS = {
    "perplexity": Likelihood("perplexity", None),
    "word_perplexity": Likelihood("word perplexity", "words"),
    "byte_perplexity": Likelihood("byte perplexity", "bytes"),
    "bits_per_byte": Likelihood("bits per byte", "bytes", is_perplexity=False),
}


_KNOWN = re.compile(r"max|min|median|mode|majority|(?:at_least|pass_at|pass_k)_[1-9]\d{0,2}")


def is_known_reducer(reducer: str) -> bool:
    return bool(_KNOWN.fullmatch(reducer))


def reduced(scores: pl.Expr, reducer: str | None) -> pl.Expr:
    """For a group of one item's attempts. Without a reducer it is their mean."""
    if reducer is None:
        return scores.sort().mean()
    if reducer in ("max", "min", "median"):
        return {"max": scores.max(), "min": scores.min(), "median": scores.median()}[reducer]
    if reducer in ("mode", "majority"):
        # Of equally common scores, the earliest epoch's wins.
        given = scores.sort_by(pl.col(MARK + "epoch").cast(pl.Int64, strict=False)).drop_nulls()
        counts = given.unique_counts()
        ranked = given.unique(maintain_order=True).sort_by(
            counts, descending=True, maintain_order=True
        )
        least = pl.len() // 2 + 1 if reducer == "majority" else 1
        return pl.when(counts.max() >= least).then(ranked.first())
    kind, k = reducer.rpartition("_")[0], int(reducer.rpartition("_")[2])
    tries, passes = scores.count().cast(pl.Float64), (scores >= 1).sum().cast(pl.Float64)
    if kind == "at_least":
        return pl.when(tries > 0).then((passes >= k).cast(pl.Float64))
    wanted = passes if kind == "pass_k" else tries - passes
    every = math.prod(((wanted - at).clip(0) / (tries - at) for at in range(k)), start=pl.lit(1.0))
    return pl.when(tries >= k).then(every if kind == "pass_k" else 1 - every)
