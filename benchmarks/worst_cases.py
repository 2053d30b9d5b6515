"""Intervals that must hold however the truth lies, where they are too wide and where they are not.

python -m benchmarks.worst_cases [ece] [gap] [ranks]
"""

import sys
from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit, logit

import howsure as hs
from benchmarks import pages
from benchmarks.coverage.human import Voters

PAGE = "docs/evidence/coverage.md"
SETS, SETS_OF_VOTES = 250, 100
ROWS, PROMPTS = 2000, 13
NARROWER = 0.8
HEADER = ("In truth", "Coverage", "Width", "Coverage if a fifth narrower")

Line = tuple[str, ...]

# The true chance at each score.
CHANCES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "calibrated": lambda p: p,
    "20% overconfident": lambda p: expit(logit(p) / 1.2),
    "three times overconfident": lambda p: expit(logit(p) / 3),
    "one bin is 30 points off": lambda p: p + 0.3 * ((p >= 0.3) & (p < 0.4)),
}
# Each slice's error rate, and its rows.
SLICES = {
    "8 equal slices": ([0.3] * 8, [250] * 8),
    "8 unlike slices of 80 to 600 rows": (
        [0.1, 0.1, 0.25, 0.1, 0.15, 0.1, 0.05, 0.1],
        [600, 400, 300, 200, 200, 120, 100, 80],
    ),
    "2 of 8 slices lie far out": ([0.05, 0.55] + [0.3] * 6, [250] * 8),
}
# How far the best is above the average, and how many systems have most votes on two prompts.
SYSTEMS = {
    "20 equal systems": (0, 0),
    "20 equal systems, 7 mostly seen on two prompts": (0, 7),
    "20 systems, evenly spread": (0.8, 0),
}


def line(name: str, found: list[hs.Estimate], truth: float) -> Line:
    low, value, high = np.array([(each.low, each.value, each.high) for each in found]).T
    whole, narrowed = (
        np.mean(
            (value - share * (value - low) <= truth) & (truth <= value + share * (high - value))
        )
        for share in (1 + 1e-9, NARROWER)
    )
    ideal = np.ptp(np.quantile(value, [0.025, 0.975]))
    return (
        name,
        f"{whole:.1%}",
        f"{np.median(high - low) / ideal:.2f}",
        f"{narrowed:.1%}" if truth else "",
    )


def of_calibration() -> Iterator[Line]:
    rng, scale = np.random.default_rng(0), (np.arange(100_000) + 0.5) / 100_000
    for name, chance in CHANCES.items():
        gaps = chance(scale) - scale
        found = [
            hs.calibration.assess(rng.random(ROWS) < chance(p), p, n_resamples=500, seed=seed)
            for seed, p in enumerate(rng.random((SETS, ROWS)))
        ]
        truth = np.abs(gaps.reshape(10, -1).mean(axis=1)).mean()
        yield line(f"ECE: {name}", [each.debiased for each in found], truth)
        if (np.diff(chance(scale)) >= 0).all():
            parts = [each.decomposition.miscalibration for each in found]
            yield line(f"Miscalibration: {name}", parts, np.mean(gaps**2))


def of_gaps() -> Iterator[Line]:
    rng = np.random.default_rng(0)
    for name, (rates, rows) in SLICES.items():
        by = np.arange(len(rows)).repeat(rows)
        errors = rng.random((SETS, len(by))) < np.array(rates)[by]
        found = [hs.slices.gaps("mean", None, each, by).largest for each in errors]
        yield line(name, found, np.ptp(rates))


def votes_of(voters: Voters, lopsided: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    votes = voters.draw(PROMPTS, voters.votes, voters.pool, rng)
    is_scarce = (np.minimum(votes["left"], votes["right"]) < lopsided) & (votes["item"] > 1)
    kept = ~is_scarce | (rng.random(len(is_scarce)) < 0.1)
    return {name: votes[name][kept] for name in ("item", "rater", "winner", "left", "right")}


def of_ranks() -> Iterator[Line]:
    """A range covers if it holds every place that its system shares with its equals."""
    rng, count = np.random.default_rng(0), 20
    for name, (spread, lopsided) in SYSTEMS.items():
        voters = Voters(name, count, 200, 60, 0.6, 0.3, ties=0.5, spread=spread)
        found = [hs.human.rank(votes_of(voters, lopsided, rng)) for _ in range(SETS_OF_VOTES)]
        names = [*map(str, range(count))]
        best, worst = np.array([[each.ranks[name] for name in names] for each in found]).T
        seen = np.array([[[*each.ranks].index(name) + 1 for name in names] for each in found])
        first, last = (
            ([1, 1, *range(3, count + 1)], [2, 2, *range(3, count + 1)]) if spread else (1, count)
        )
        covered = np.mean((first >= best.T) & (last <= worst.T))
        ideal = np.ptp(np.quantile(seen, [0.025, 0.975], axis=0), axis=0).mean() + 1
        yield name, f"{covered:.1%}", f"{np.mean(worst - best + 1):.1f}", f"{ideal:.1f}"


TABLES = {
    "ece": (HEADER, of_calibration),
    "gap": (HEADER, of_gaps),
    "ranks": (("In truth", "Coverage", "Ranks in a range", "Ideal"), of_ranks),
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or TABLES:
        header, lines = TABLES[wanted]
        print(text := pages.table(header, lines()))
        pages.fill(PAGE, f"worst cases: {wanted}", text)
