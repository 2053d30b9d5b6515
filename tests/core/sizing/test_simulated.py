"""Test sets of the advised size, judged by howsure's default methods, do what was promised.

Run with `-rP` to see the measured figures.
"""

import math

import numpy as np
import pytest
from scipy.special import ndtri

import howsure as hs
from benchmarks.coverage.designs import Independent
from benchmarks.coverage.populations import Binary, Regression

# 80%, less two standard errors of 1,000 test sets.
LEAST_POWER = 0.775
GROUPS = {"group_size": 10, "icc": 0.2}
FEW_GROUPS = {"group_size": 50, "icc": 0.02}
RARE_GROUPS = {"group_size": 20, "icc": 0.02, "prevalence": 0.2}
AUC = {"metric": "roc_auc", "expected": 0.8, "prevalence": 0.3}


class Simulation:
    """Draws test sets of n rows in which rows of one group have the correlation `icc`."""

    def __init__(self, n, group_size=1, icc=0.0, **assumed):
        self.rng = np.random.default_rng(0)
        self.n, self.size, self.icc, self.assumed = n, group_size, icc, assumed
        self.options = {"groups": np.arange(n) // group_size} if group_size > 1 else {}

    def per_group(self, draw):
        return draw(size=self.n // self.size).repeat(self.size)

    def uniform(self):
        # Two rows that both take their group's draw are identical, and otherwise independent.
        copies = self.rng.random(self.n) < math.sqrt(self.icc)
        return np.where(copies, self.per_group(self.rng.random), self.rng.random(self.n))

    def normal(self):
        shared, own = self.per_group(self.rng.normal), self.rng.normal(size=self.n)
        return math.sqrt(self.icc) * shared + math.sqrt(1 - self.icc) * own

    def labels(self):
        return (self.per_group(self.rng.random) < self.assumed.get("prevalence", 0.5)).astype(int)

    def estimate(self):
        if "sd" in self.assumed:
            return hs.estimate_mean(self.assumed["sd"] * self.normal(), **self.options)
        metric, expected = self.assumed.get("metric", "accuracy"), self.assumed["expected"]
        y = self.labels()
        if metric == "roc_auc":
            return hs.estimate(metric, y, scores(y, expected, self.normal()), **self.options)
        return hs.estimate(metric, y, np.where(self.uniform() < expected, y, 1 - y), **self.options)

    def compare(self):
        gain = self.assumed["difference"]
        if "sd" in self.assumed:
            old = self.rng.normal(size=self.n)
            new = old + gain + self.assumed["sd"] * self.normal()
            return hs.compare_means(new, old, **self.options)
        metric, y = self.assumed.get("metric", "accuracy"), self.labels()
        if metric == "roc_auc":
            r = 2 * math.sin(math.pi * self.assumed["correlation"] / 6)
            noise = self.normal()
            old = scores(y, self.assumed["expected"], noise)
            related = r * noise + math.sqrt(1 - r**2) * self.normal()
            new = scores(y, self.assumed["expected"] + gain, related)
        else:
            draw, apart = self.uniform(), self.assumed["disagreement"]
            old = np.where(draw < (apart + gain) / 2, 1 - y, y)
            new = np.where(draw > 1 - (apart - gain) / 2, 1 - y, y)
        return hs.compare(metric, y, new, old, **self.options)


def scores(y, auc, noise):
    return noise + y * math.sqrt(2) * ndtri(auc)


def named(assumed):
    return " ".join(f"{name}={value}" for name, value in assumed.items())


@pytest.mark.parametrize(
    "assumed",
    [
        {"expected": 0.85, "half_width": 0.04},
        {"expected": 0.99, "half_width": 0.01},
        {"metric": "recall", "expected": 0.8, "prevalence": 0.2, "half_width": 0.08},
        {"sd": 2, "half_width": 0.4},
        AUC | {"half_width": 0.05},
        AUC | {"expected": 0.97, "half_width": 0.01},
        GROUPS | {"expected": 0.85, "half_width": 0.04},
        GROUPS | {"expected": 0.7, "half_width": 0.15},
        GROUPS | {"metric": "recall", "expected": 0.8, "prevalence": 0.4, "half_width": 0.08},
        GROUPS | {"sd": 2, "half_width": 0.6},
        GROUPS | AUC | {"half_width": 0.06},
        FEW_GROUPS | {"expected": 0.9, "half_width": 0.05},
        FEW_GROUPS | {"sd": 1, "half_width": 0.2},
        FEW_GROUPS | AUC | {"half_width": 0.05},
    ],
    ids=named,
)
def test_the_typical_interval_is_as_narrow_as_asked(assumed):
    simulation = Simulation(hs.sample_size(**assumed), **assumed)
    estimates = [simulation.estimate() for _ in range(200)]
    ratio = np.median([(each.high - each.low) / 2 for each in estimates]) / assumed["half_width"]
    print(f"{simulation.n} rows: the median half-width is {ratio:.2f} of that asked for")
    # Newcombe's variance is more than normal scores need at a very high AUC.
    assert (0.8 if assumed.get("expected") == 0.97 else 0.9) < ratio < 1.06


@pytest.mark.parametrize(
    "assumed",
    [
        {"difference": 0.06, "disagreement": 0.1},
        {"metric": "recall", "difference": 0.1, "disagreement": 0.2, "prevalence": 0.3},
        {"difference": 0.3, "sd": 1},
        {"difference": 1, "sd": 1},
        {"difference": 2, "sd": 1},
        AUC | {"difference": 0.06, "correlation": 0.6},
        GROUPS | {"difference": 0.06, "disagreement": 0.1},
        GROUPS | {"difference": 0.5, "sd": 1},
        GROUPS | AUC | {"difference": 0.06, "correlation": 0.6},
        FEW_GROUPS | {"difference": 0.08, "disagreement": 0.15},
        FEW_GROUPS | {"difference": 0.3, "sd": 1},
        FEW_GROUPS | AUC | {"difference": 0.06, "correlation": 0.6},
        AUC | {"expected": 0.6, "prevalence": 0.1, "difference": 0.25, "correlation": 0},
        AUC | {"difference": 0.05, "correlation": 0.95},
        RARE_GROUPS | {"metric": "recall", "difference": 0.2, "disagreement": 0.3},
        AUC | RARE_GROUPS | {"difference": 0.12, "correlation": 0.5},
    ],
    ids=named,
)
def test_the_difference_is_found_as_often_as_asked(assumed):
    simulation = Simulation(hs.power(**assumed), **assumed)
    p_values = [simulation.compare().p_value for _ in range(1000)]
    found = np.mean([p is not None and p < 0.05 for p in p_values])
    print(f"{simulation.n} rows: found {found:.0%} of the time")
    assert LEAST_POWER < found < 0.9


LOSSES = {
    "brier": lambda y, p: (p - y) ** 2,
    "log_loss": lambda y, p: -np.log(np.where(y, p, 1 - p)),
    "mae": lambda y, p: abs(p - y),
    "mse": lambda y, p: (p - y) ** 2,
}


@pytest.mark.parametrize(
    ("metric", "sized_as", "population", "most"),
    [
        ("brier", "brier", Binary("", 0.4, (0.85, 0.7)), 0.9),
        ("log_loss", "log_loss", Binary("", 0.4, (0.85, 0.7)), 0.9),
        ("mae", "mae", Regression("", "lognormal", (1, 1.3)), 0.9),
        ("mse", "mse", Regression("", "lognormal", (1, 1.3)), 0.95),
        ("mse", "mean", Regression("", "normal", (1, 1.3)), 0.9),
    ],
    ids=["brier", "log_loss", "mae", "mse", "mse of normal errors, as a mean"],
)
def test_a_difference_of_losses_is_found_as_often_as_asked(metric, sized_as, population, most):
    rng = np.random.default_rng(0)

    def draw(rows):
        y, (new, old, _) = population.rows(Independent(rows).draw(rng)[0], rng)
        return y, new, old

    y, new, old = draw(400_000)
    gaps = LOSSES[metric](y, new) - LOSSES[metric](y, old)
    n = hs.power(metric=sized_as, difference=gaps.mean(), sd=gaps.std())
    found = np.mean([hs.compare(metric, *draw(n)).p_value < 0.05 for _ in range(1000)])
    print(f"{n} rows: found {found:.0%} of the time")
    assert LEAST_POWER < found < most
