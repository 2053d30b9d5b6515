"""Ways of sampling rows.

A row is a few standard normal numbers, which a population turns into a label and predictions.
Every design here leaves those numbers standard normal in the population, so that a metric's true
value is the same under all of them.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

# The label, the difficulty that the systems share, one for each of three systems, and a spare.
LATENTS = 6
LABEL, DIFFICULTY = 0, 1

Sample = tuple[np.ndarray, dict[str, np.ndarray]]


@dataclass(frozen=True)
class Independent:
    family: ClassVar[str] = "independent rows"

    n: int

    def __str__(self) -> str:
        return f"n={self.n}"

    def draw(self, rng: np.random.Generator) -> Sample:
        return rng.normal(size=(self.n, LATENTS)), {}


@dataclass(frozen=True)
class ForHeavyTails(Independent):
    """Independent rows too. No method holds its level on these, so they are shown apart."""

    family: ClassVar[str] = "heavy tails"


@dataclass(frozen=True)
class Groups:
    """Lognormal sizes. `link` correlates a group's size with its difficulty."""

    family: ClassVar[str] = "groups"

    count: int
    size: int
    correlation: float
    spread: float = 0.8
    link: float = 0.0

    def __str__(self) -> str:
        shape = f"{self.count} groups of {self.size} (sd {self.spread}), icc {self.correlation}"
        return shape + (", size tied to difficulty" if self.link else "")

    def draw(self, rng: np.random.Generator) -> Sample:
        return self.rows(rng.normal(size=(self.count, LATENTS)), rng)

    def rows(self, effects: np.ndarray, rng: np.random.Generator) -> Sample:
        bigness = self.link * effects[:, DIFFICULTY]
        bigness += np.sqrt(1 - self.link**2) * rng.normal(size=self.count)
        sizes = 1 + rng.poisson(
            (self.size - 1) * np.exp(self.spread * bigness - self.spread**2 / 2)
        )
        # Large groups hold more of the rows, so theirs are the effects that must average 0.
        effects[:, DIFFICULTY] -= self.link * self.spread * (self.size - 1) / self.size
        groups = np.repeat(np.arange(self.count), sizes)
        own = rng.normal(size=(len(groups), LATENTS))
        latents = np.sqrt(self.correlation) * effects[groups] + np.sqrt(1 - self.correlation) * own
        return latents, {"groups": groups}


@dataclass(frozen=True)
class Weights:
    """The top `rare` share by a proxy of one latent makes up `sampled` of the rows."""

    family: ClassVar[str] = "weights"
    fixed: ClassVar[bool] = False

    n: int
    on: int
    rare: float
    sampled: float
    proxy: float = 0.8

    def __str__(self) -> str:
        what = "label" if self.on == LABEL else "difficulty"
        return f"n={self.n}, top {self.rare:.0%} by {what} is {self.sampled:.0%} of the rows"

    def draw(self, rng: np.random.Generator) -> Sample:
        chance = (np.arange(self.n) + 0.5) / self.n if self.fixed else rng.random(self.n)
        is_rare, within = chance < self.sampled, rng.random(self.n)
        place = np.where(is_rare, 1 - self.rare * within, (1 - self.rare) * (1 - within))
        latents = rng.normal(size=(self.n, LATENTS))
        latents[:, self.on] *= np.sqrt(1 - self.proxy**2)
        latents[:, self.on] += self.proxy * ndtri(place)
        weights = np.where(is_rare, self.rare / self.sampled, (1 - self.rare) / (1 - self.sampled))
        return latents, {"sample_weight": weights} | ({"strata": is_rare} if self.fixed else {})


@dataclass(frozen=True)
class Strata(Weights):
    """The same, with the number of rows from each stratum fixed and the strata declared."""

    family: ClassVar[str] = "strata"
    fixed: ClassVar[bool] = True


@dataclass(frozen=True)
class WeightedGroups:
    """Whole groups are oversampled, and each row has a further weight that means nothing."""

    family: ClassVar[str] = "weights with groups"

    groups: Groups
    on: int
    rare: float
    sampled: float

    def __str__(self) -> str:
        return f"{self.groups}, top {self.rare:.0%} is {self.sampled:.0%} of the groups"

    def draw(self, rng: np.random.Generator) -> Sample:
        effects, chosen = Weights(self.groups.count, self.on, self.rare, self.sampled).draw(rng)
        latents, options = self.groups.rows(effects, rng)
        weights = chosen["sample_weight"][options["groups"]] * rng.lognormal(0, 0.5, len(latents))
        return latents, options | {"sample_weight": weights}


@dataclass(frozen=True)
class Series:
    """A share `correlation` of each latent is an AR(1) series with this `memory`."""

    family: ClassVar[str] = "autocorrelated rows"

    n: int
    memory: float
    correlation: float

    def __str__(self) -> str:
        return f"n={self.n}, AR({self.memory}) is {self.correlation:.0%} of the variance"

    def draw(self, rng: np.random.Generator) -> Sample:
        shocks, own = rng.normal(size=(2, self.n, LATENTS))
        shocks[1:] *= np.sqrt(1 - self.memory**2)
        series = lfilter([1], [1, -self.memory], shocks, axis=0)
        latents = np.sqrt(self.correlation) * series + np.sqrt(1 - self.correlation) * own
        return latents, {"time": np.arange(self.n)}


Design = Independent | Groups | Weights | WeightedGroups | Series
