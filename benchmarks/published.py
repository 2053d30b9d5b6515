"""What howsure's own constructions add to the published methods that they start from.

python -m benchmarks.published

Each is taken out in turn, on the cells in which howsure or the Wald interval covers least. Where
the published method holds there, it is tried on the other cells until it fails in one.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any
from unittest import mock

import numpy as np
from scipy.special import expit, logit

from benchmarks import pages
from benchmarks.coverage import bounds, store
from benchmarks.coverage.run import RESULTS
from benchmarks.coverage.scenarios import HEAVY_TAILS, Scenario, scenarios
from benchmarks.coverage.simulate import Cell, simulate
from howsure._core.data import design
from howsure._core.inference import choice, effective_size
from howsure._core.inference.effective_size import kish_freedom
from howsure._core.inference.interval import Interval, crossing, symmetric, z_for
from howsure._core.inference.methods import bootstrap, proportions, tables
from howsure._core.inference.skewed import hall, skewness_of
from howsure._core.measures.base import contrast

SETS, CELLS_OF_EACH, TRUTH_ROWS = 500, 2, 2**16
CLEAR_MISS = 0.87


def _student(systems: Sequence[Any], _: object) -> Interval:
    variance = contrast([each.influence for each in systems]).variance
    return symmetric(
        "wald", contrast([e.value for e in systems]), variance, kish_freedom(systems[0])
    )


def _hall(systems: Sequence[Any], _: object) -> Interval:
    moves, value = (
        contrast([getattr(e, part) for e in systems]) for part in ("influence", "value")
    )
    found = hall(value, moves.variance, skewness_of(moves), kish_freedom(systems[0]))
    return replace(found, test=lambda: 1)


def _newcombe(systems: Sequence[Any], _: object) -> Interval:
    value, variance = systems[0].value, systems[0].typical_variance

    def limit(z: float, end: float) -> float:
        return crossing(lambda at: z * math.sqrt(variance(at)) - abs(value - at), value, end)

    return Interval("wald", lambda alpha: (limit(z_for(alpha), 0), limit(z_for(alpha), 1)))


def _boyd(systems: Sequence[Any], _: object) -> Interval:
    value, positives = min(systems[0].value, 1 - 1e-9), systems[0].sides[0].effective_rows
    error = 1 / math.sqrt(positives * value * (1 - value))
    return Interval(
        "wald", lambda a: tuple(expit(logit(value) + s * z_for(a) * error) for s in (-1, 1))
    )


def _default(family: Any, method: Callable[..., Interval]) -> AbstractContextManager[Any]:
    return mock.patch.dict(choice.DEFAULTS, {family: choice.Defaults(method, method)})


@dataclass(frozen=True)
class Rival:
    ours: str
    published: str
    patch: AbstractContextManager[Any]
    metrics: tuple[str, ...]
    question: Any = "estimate"
    designs: tuple[str, ...] = ("independent rows",)
    task: str | None = None


_OF_TABLES, _OF_RANKS = ("balanced_accuracy", "mcc", "f1_macro"), ("roc_auc", "average_precision")
_LOSSES, _RATES = ("log_loss", "mae", "mse"), ("accuracy", "recall", "precision", "top_k_accuracy")
_ONE_PRIOR = mock.patch.object(tables, "_AGAINST", 1e-9)
RIVALS = (
    Rival(
        "The score interval of AUC",
        "Newcombe's (2006)",
        _default("ranks", _newcombe),
        ("roc_auc",),
        task="binary",
    ),
    Rival(
        "That of average precision",
        "The logit interval of Boyd, Eng and Page (2013)",
        _default("ranks", _boyd),
        ("average_precision",),
        task="binary",
    ),
    Rival(
        "Padded DeLong", "DeLong's, with t", _default("ranks", _student), _OF_RANKS, "difference"
    ),
    Rival("Allowances for a loss", "Student's and Hall's", _default("mean", _hall), _LOSSES),
    Rival(
        "Allowances for a difference of means",
        "Student's and Hall's",
        _default("mean", _hall),
        (*_LOSSES, "brier", "mean"),
        "difference",
    ),
    Rival(
        "Widened draws for two classes",
        "Dirichlet draws",
        mock.patch.object(tables, "_class_freedom", return_value=math.inf),
        _OF_TABLES,
        designs=("groups", "weights with groups", "weights", "strata", "independent rows"),
        task="binary",
    ),
    Rival(
        "Two priors for their difference",
        "Dirichlet draws",
        _ONE_PRIOR,
        (*_OF_TABLES, "f1", "precision"),
        "difference",
        ("groups", "weights with groups", "weights", "strata", "independent rows"),
        task="binary",
    ),
    Rival(
        "Two priors for more classes",
        "The jackknife",
        _default("table", _student),
        _OF_TABLES,
        task="multiclass",
    ),
    Rival(
        "The padded jackknife",
        "The jackknife",
        _default("table", _student),
        _OF_TABLES,
        "difference",
        task="multiclass",
    ),
    Rival(
        "The reduced size of few groups",
        "Korn and Graubard's size",
        mock.patch.object(effective_size, "shrunk_size", lambda size, _: size),
        _RATES,
        designs=("groups",),
    ),
    Rival(
        "The guards for strata and weights",
        "Korn and Graubard's size",
        mock.patch.multiple(
            proportions,
            _safe_rows=lambda _: 1e-9,
            _worth=lambda _, spread, variance, __: spread / max(variance, 1e-12),
            _guarded=lambda share, size, _, alpha: proportions.wilson(share * size, size, alpha),
        ),
        _RATES,
        designs=("strata", "weights"),
    ),
    Rival(
        "Neighbouring blocks of time",
        "Batch means",
        mock.patch.object(design, "MOST_BLOCK_CORRELATION", 0.0),
        ("accuracy", "roc_auc", "log_loss", "mean"),
        designs=("autocorrelated rows",),
    ),
    Rival(
        "The allowance for your own function",
        "Hesterberg's and Hall's",
        mock.patch.multiple(bootstrap, _TAIL_ROWS=0),
        ("function",),
    ),
)


def hardest(rival: Rival) -> Iterator[tuple[Scenario, store.Row]]:
    rows = store.read(RESULTS)
    named = {str(e): e for e in scenarios() if e.level == 0.95 and e not in HEAVY_TAILS}
    own = [
        row
        for row in rows.values()
        if (row.method, row.level, row.question) == ("auto", 0.95, rival.question)
        if row.scenario in named and row.metric in rival.metrics and row.design in rival.designs
        if rival.task in (None, row.task)
    ]
    by_own = sorted(own, key=lambda row: row.covered)
    by_wald = sorted(own, key=lambda row: rows[*row.key[:-1], "wald"].covered)
    for row in dict.fromkeys([*by_own[:CELLS_OF_EACH], *by_wald[:CELLS_OF_EACH], *by_wald]):
        yield named[row.scenario], row


def line(rival: Rival) -> tuple[str, ...]:
    found, widths = [], []
    for scenario, row in hardest(rival):
        for sets in (SETS, bounds.SETS):  # A near miss may be the simulation's own noise.
            with rival.patch:
                (theirs,) = simulate(scenario, [Cell(row.metric, rival.question)], sets, TRUTH_ROWS)
            if not CLEAR_MISS < theirs.covered < bounds.LEAST_COVERAGE:
                break
        found.append((theirs.covered, row))
        widths.append(theirs.width / row.width)
        if len(found) >= 2 * CELLS_OF_EACH and min(e for e, _ in found) < bounds.LEAST_COVERAGE:
            break
    covered, row = min(found, key=lambda each: each[0])
    shares = f"{covered:.1%}", f"{row.covered:.1%}", f"{np.median(widths):.2f}"
    print(rival.ours, *shares, flush=True)
    return rival.ours, rival.published, *shares, f"`{row.metric}`: {row.scenario}"


if __name__ == "__main__":
    header = ("Our own", "Published", "It covers", "Ours covers", "Its width", "Where")
    pages.fill("docs/evidence/methods.md", "published", pages.table(header, map(line, RIVALS)))
