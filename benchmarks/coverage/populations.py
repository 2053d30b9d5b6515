"""Populations: from a row's latent numbers to its truth and three systems' outputs.

The first system is the model and the second a weaker baseline. The third is the model's twin:
just as good, but with errors of its own, so that their true difference is 0.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri, softmax, stdtrit

from benchmarks.coverage.designs import DIFFICULTY, LABEL

Rows = tuple[np.ndarray | None, list[np.ndarray]]


@dataclass(frozen=True)
class _Population:
    name: str
    # The correlation between two systems' errors.
    likeness: float = field(default=0.7, kw_only=True)

    def __str__(self) -> str:
        return self.name

    @property
    def is_calibrated(self) -> bool:
        return self.name.startswith("calibrated")

    @property
    def options(self) -> dict[str, object]:
        return {}

    def errors(self, latents: np.ndarray) -> list[np.ndarray]:
        shared = np.sqrt(self.likeness) * latents[:, DIFFICULTY]
        return [shared + np.sqrt(1 - self.likeness) * latents[:, own] for own in (2, 3, 4)]


@dataclass(frozen=True)
class Binary(_Population):
    """Normal scores. `hard` positives look just like negatives; `sharpness` is overconfidence."""

    task: ClassVar[str] = "binary"

    prevalence: float
    aucs: tuple[float, float]
    positive_sd: float = 1.0
    hard: float = 0.0
    sharpness: float = 1.0
    steps: int = 0

    def rows(self, latents: np.ndarray, rng: np.random.Generator) -> Rows:
        y = latents[:, LABEL] > -ndtri(self.prevalence)
        easy = y & (ndtr(latents[:, 5]) >= self.hard)
        systems = []
        for auc, error in zip((*self.aucs, self.aucs[0]), self.errors(latents), strict=True):
            gap = ndtri(auc) * np.hypot(1, self.positive_sd)
            score = np.where(easy, gap - self.positive_sd * error, error)
            odds = gap * (score - gap / 2) + logit(self.prevalence)
            p = expit(np.clip(self.sharpness * odds, -30, 30))
            systems.append((np.floor(p * self.steps) + 0.5) / self.steps if self.steps else p)
        return y.astype(int), systems


@dataclass(frozen=True)
class Multiclass(_Population):
    """The true class's logit stands `leads` above normal noise; rare classes lose up to `fall`."""

    task: ClassVar[str] = "multiclass"

    shares: tuple[float, ...]
    leads: tuple[float, float]
    fall: float = 0.0

    @property
    def options(self) -> dict[str, object]:
        return {"labels": range(len(self.shares))}

    def rows(self, latents: np.ndarray, rng: np.random.Generator) -> Rows:
        n, classes = len(latents), len(self.shares)
        y = np.searchsorted(np.cumsum(self.shares)[:-1], ndtr(latents[:, LABEL]))
        noise, systems = rng.normal(size=(4, n, classes)), []
        for own, (lead, error) in enumerate(
            zip((*self.leads, self.leads[0]), self.errors(latents), strict=True)
        ):
            logits = np.sqrt(self.likeness) * noise[3] + np.sqrt(1 - self.likeness) * noise[own]
            logits[np.arange(n), y] = lead * (1 - self.fall * y / classes) - error
            systems.append(softmax(lead * logits, axis=1))
        return y, systems


@dataclass(frozen=True)
class Regression(_Population):
    task: ClassVar[str] = "regression"

    shape: str
    scales: tuple[float, float]

    def rows(self, latents: np.ndarray, rng: np.random.Generator) -> Rows:
        y = 10 + 2 * latents[:, LABEL]
        bend = {
            "normal": lambda z: z + 0.2,
            "t5": lambda z: stdtrit(5, ndtr(z)),
            "lognormal": lambda z: np.exp(0.7 * z) - 1,
            "t3": lambda z: stdtrit(3, ndtr(z)),
            "lognormal 1.5": lambda z: np.exp(1.5 * z),
        }[self.shape]
        scales = (*self.scales, self.scales[0])
        return y, [
            y + s * bend(error) for s, error in zip(scales, self.errors(latents), strict=True)
        ]


@dataclass(frozen=True)
class Scores(_Population):
    """Ratings that lose a point at each of the `cuts`, or without cuts a lognormal cost."""

    task: ClassVar[str] = "scores"

    cuts: tuple[float, ...]
    handicap: float
    # Under 1, the twin's costs have the same mean but are less spread and less skewed.
    twin_spread: float = 1.0
    log_sd: float = 1.0

    @property
    def options(self) -> dict[str, object]:
        return {"bounds": (1, len(self.cuts) + 1)} if len(self.cuts) > 1 else {}

    def rows(self, latents: np.ndarray, rng: np.random.Generator) -> Rows:
        errors = self.errors(latents)
        errors[1] = errors[1] + self.handicap
        if not self.cuts:
            errors[2] = self.twin_spread * errors[2] + (1 - self.twin_spread**2) / 2
            return None, [np.exp(self.log_sd * error) for error in errors]
        top = 1 if len(self.cuts) == 1 else len(self.cuts) + 1
        return None, [top - np.searchsorted(ndtri(self.cuts), error) * 1.0 for error in errors]


Population = Binary | Multiclass | Regression | Scores
