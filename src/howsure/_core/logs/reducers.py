"""Inspect's ways to make one score of an item's epochs, by the names that it logs."""

import math
import re

import polars as pl

from howsure._core.logs.run import MARK

_KNOWN = re.compile(r"max|min|median|mode|majority|(?:at_least|pass_at|pass_k)_[1-9]\d{0,2}")


def is_known(reducer: str) -> bool:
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
