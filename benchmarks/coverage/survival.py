"""Made-up patients with censored times: what is asked, and the truth.

The true values are counted on pairs of a very large sample. Only Harrell's C sees its censoring.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from benchmarks.coverage.designs import DIFFICULTY, Groups, Independent, Weights
from benchmarks.coverage.forecasts import false_alarm, intervals
from benchmarks.coverage.human import People
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._array_options import inference_from, predictions_from
from howsure._tasks.survival._analysis import risk_groups
from howsure._tasks.survival.task import Survival

TITLES = {
    "c_index": "Harrell's C",
    "uno_c": "Uno's C",
    "roc_auc": "AUC at a horizon",
    "brier": "Brier score at a horizon",
}
_OBSERVED = "Kaplan-Meier risk"


@dataclass(frozen=True)
class Patients(People):
    """Lognormal times with a median of 1. Follow-up ends evenly between 0 and `longest`."""

    signal: float
    longest: float
    horizon: float

    def rows(self, latents: np.ndarray, _: np.random.Generator) -> tuple[np.ndarray, list]:
        return latents, [latents[:, 2]]

    def times(self, latents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the events, and of the ends of follow-up."""
        logs = np.sqrt(1 - self.signal**2) * latents[:, 0] - self.signal * latents[:, 1]
        return np.exp(logs), self.longest * ndtr(latents[:, 5])

    def risks(self, latents: np.ndarray) -> list[np.ndarray]:
        """Calibrated: those of the model, of a worse one, and of the model's twin."""

        def risk(column: int, fidelity: float) -> np.ndarray:
            seen = fidelity * latents[:, 1] + np.sqrt(1 - fidelity**2) * latents[:, column]
            link = fidelity * self.signal
            return ndtr((np.log(self.horizon) + link * seen) / np.sqrt(1 - link**2))

        return [risk(2, 0.95), risk(3, 0.8), risk(4, 0.95)]


def _truths(sample: Sample, patients: Patients) -> dict[str, float]:
    (times, ends), horizon = patients.times(sample.y), patients.horizon
    others = [np.random.default_rng(seed).permutation(len(times)) for seed in range(3)]

    def figures(risks: np.ndarray) -> np.ndarray:
        def ordered(first: np.ndarray, bar: np.ndarray | float, later: np.ndarray) -> float:
            return np.mean([(risks > risks[e])[first & (later[e] > bar)].mean() for e in others])

        return np.array(
            [
                ordered(times < ends, times, np.minimum(times, ends)),
                ordered(times < horizon, times, times),
                ordered(times < horizon, horizon, times),
                np.mean((risks - (times < horizon)) ** 2),
            ]
        )

    new, old = map(figures, patients.risks(sample.y)[:2])
    gaps = {f"difference in {t}": gap for t, gap in zip(TITLES.values(), new - old, strict=True)}
    risk = ndtr(np.log(horizon))
    return dict(zip(TITLES.values(), new, strict=True)) | gaps | {_OBSERVED: risk}


def _ask(sample: Sample, patients: Patients, _: object) -> Findings:
    (times, ends), (new, old, twin) = patients.times(sample.y), patients.risks(sample.y)
    options = sample.options | {"event": times < ends, "horizon": patients.horizon}
    systems = {"new": new, "old": old, "twin": twin}
    rows = predictions_from(Survival(), np.minimum(times, ends), systems, options)
    groups = risk_groups(rows, inference_from(options))
    return intervals(rows, TITLES, options) | {
        _OBSERVED: (groups.all.observed.low, groups.all.observed.high),
        "difference in Harrell's C: false alarm": false_alarm(rows, "c_index", options),
        "calibration at a horizon: false alarm": (groups.p_value or 1) <= 0.05,
    }


_USUAL = Patients("C 0.7, 37% censored", 0.6, 4, 1.2)
LAYOUT = {
    Study("survival", _truths, _ask): (
        (_USUAL, Independent(50)),
        (_USUAL, Independent(400)),
        (Patients("C 0.85, 78% censored", 0.9, 1, 0.6), Independent(150)),
        (_USUAL, Groups(25, 10, 0.3)),
        (_USUAL, Weights(300, DIFFICULTY, 0.1, 0.5)),
    )
}
