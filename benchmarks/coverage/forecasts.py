"""Made-up time series with two forecasts of each: what is asked, and the truth."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.coverage.designs import Groups, Independent, Series
from benchmarks.coverage.human import People
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._array_options import inference_from, predictions_from
from howsure._core.data.predictions import Predictions
from howsure._core.inference.comparisons import paired_test
from howsure._core.inference.estimates import infer
from howsure._tasks.forecasting.task import Forecasting

_PAST, _AHEAD, _TRUE_SERIES = 12, 6, 400_000
TITLES = {"mase": "MASE", "rmsse": "RMSSE", "smape": "sMAPE by series", "wape": "WAPE by series"}

OF_QUANTILES = {"pinball": "pinball loss by series", "coverage": "coverage of a range"}
# The 10% and 90% quantiles lie this far from a forecast, whatever the series' size.
_REACH = 4.0


def _measures(rows: Predictions, name: str, systems: tuple) -> list:
    metric = rows.task.adapted(rows.task.catalogue()[name], systems, None, None)
    return [metric._over(rows.truth, each, rows.design) for each in systems]


def intervals(rows: Predictions, titles: dict[str, str], options: dict) -> Findings:
    """Those of `estimate` and `compare` for the first two systems, on rows that are read once."""
    found, inference = {}, inference_from(options)
    for name, title in titles.items():
        pair = _measures(rows, name, rows.systems[:2])
        own, gap = (infer(each, inference).estimate for each in (pair[:1], pair))
        found |= {title: (own.low, own.high), f"difference in {title}": (gap.low, gap.high)}
    return found


def false_alarm(rows: Predictions, name: str, options: dict) -> bool:
    """The third system is as good as the first."""
    found = paired_test(*_measures(rows, name, rows.systems[::2]), None, inference_from(options))
    return found.p_value is not None and found.p_value <= 0.05


@dataclass(frozen=True)
class Walks(People):
    """Each row of latents is a random walk, forecast 3 to 6 steps ahead."""

    def rows(self, latents: np.ndarray, _: np.random.Generator) -> tuple[np.ndarray, list]:
        return latents, [latents[:, 2]]

    def draw(self, latents: np.ndarray, seed: int) -> tuple[np.ndarray, ...]:
        """The histories, the true values, two forecasts of them, and the steps that are tested."""
        rng, size = np.random.default_rng([seed, len(latents)]), np.exp(0.5 * latents[:, :1])
        steps = rng.normal(size=(len(latents), _PAST + _AHEAD))
        steps[:, _PAST:] *= np.exp(0.4 * latents[:, 1:2])
        past, future = np.split(size * (20 + steps.cumsum(axis=1)), [_PAST], axis=1)
        drifts = size * np.arange(1, _AHEAD + 1)
        new, old = (past[:, -1:] + e * drifts * latents[:, [at]] for at, e in ((2, 0.3), (3, 0.5)))
        return past, future, new, old, np.arange(_AHEAD) < rng.integers(3, 7, (len(latents), 1))


def _truths(sample: Sample, walks: Walks) -> dict[str, float]:
    past, future, *systems, tested = walks.draw(sample.y[:_TRUE_SERIES], 0)

    def figures(forecast: np.ndarray) -> np.ndarray:
        errors, changes = np.abs(forecast - future), np.abs(np.diff(past))
        by_series = [
            errors.mean(1, where=tested) / changes.mean(1),
            np.sqrt((errors**2).mean(1, where=tested) / (changes**2).mean(1)),
            (2 * errors / (np.abs(future) + np.abs(forecast))).mean(1, where=tested),
        ]
        return np.append(np.mean(by_series, 1), errors[tested].sum() / np.abs(future[tested]).sum())

    new, old = map(figures, systems)
    gaps = {f"difference in {t}": gap for t, gap in zip(TITLES.values(), new - old, strict=True)}
    return dict(zip(TITLES.values(), new, strict=True)) | gaps


def _true_quantiles(sample: Sample, walks: Walks) -> dict[str, float]:
    _, future, *systems, tested = walks.draw(sample.y[:_TRUE_SERIES], 0)
    found = []
    for errors in (future - each for each in systems):
        beyond = np.maximum(np.abs(errors) - _REACH, 0)
        rows = 0.1 * _REACH + beyond / 2, beyond == 0
        found.append(np.array([each.mean(1, where=tested).mean() for each in rows]))
    titles = [*OF_QUANTILES.values(), *(f"difference in {e}" for e in OF_QUANTILES.values())]
    return dict(zip(titles, [*found[0], *(found[0] - found[1])], strict=True))


def _ask(sample: Sample, walks: Walks, _: object) -> Findings:
    rows, options = _read(sample, walks)
    return intervals(rows, TITLES, options)


def _ask_of_quantiles(sample: Sample, walks: Walks, _: object) -> Findings:
    rows, options = _read(sample, walks)
    systems = tuple(
        replace(e, quantiles={0.1: e.values - _REACH, 0.9: e.values + _REACH}) for e in rows.systems
    )
    return intervals(replace(rows, systems=systems), OF_QUANTILES, options)


def _read(sample: Sample, walks: Walks) -> tuple[Predictions, dict]:
    past, *values, tested = walks.draw(sample.y, sample.options["seed"] + 1)
    (series, steps), (y, new, old) = np.nonzero(tested), (each[tested] for each in values)
    owners, times = np.indices(past.shape).reshape(2, -1)
    options = {k: v[series] for k, v in sample.options.items() if k == "groups"}
    options |= {"series": series, "time": _PAST + steps}
    options["history"] = {"unique_id": owners, "ds": times, "y": past.ravel()}
    return predictions_from(Forecasting(), y, {"new": new, "old": old}, options), options


@dataclass(frozen=True)
class Rolling(Walks):
    """One series, forecast anew at every time. An error adds up the shocks since its cutoff.

    Half of each shock is common to the forecasters, and all are AR(1) with this `memory`.
    """

    ahead: int
    memory: float

    def errors(self, latents: np.ndarray, column: int) -> np.ndarray:
        """By cutoff and step."""
        shocks = (latents[:, 1] + latents[:, column]) / np.sqrt(2)
        return sliding_window_view(shocks, self.ahead).cumsum(axis=1)

    def design(self, cutoffs: int) -> Series:
        return Series(cutoffs + self.ahead - 1, self.memory, 1.0)


def _true_errors(_: Sample, rolling: Rolling) -> dict[str, float]:
    steps = np.arange(rolling.ahead)
    links = rolling.memory ** np.abs(steps[:, None] - steps)
    mae = np.sqrt(2 / np.pi * links.cumsum(0).cumsum(1).diagonal()).mean()
    return {"MAE of one series": mae, "difference in MAE of one series": -0.2 * mae}


def _ask_of_one(sample: Sample, rolling: Rolling, _: object) -> Findings:
    new, twin = (rolling.errors(sample.y, column) for column in (2, 3))
    cutoffs, steps = np.indices(new.shape).reshape(2, -1)
    options = {"cutoff": cutoffs, "time": cutoffs + steps + 1}
    y, new, twin = np.zeros(new.size), new.ravel(), twin.ravel()
    rows = predictions_from(
        Forecasting(), y, {"new": new, "old": 1.2 * twin, "twin": twin}, options
    )
    alarm = {"difference in MAE of one series: false alarm": false_alarm(rows, "mae", options)}
    return intervals(rows, {"mae": "MAE of one series"}, options) | alarm


_WALKS = Walks("random walks of unequal length")
_ROLLING = (
    (Rolling("1 step ahead", 1, 0.6), 100),
    (Rolling("1 to 6 steps ahead", 6, 0.5), 60),
    (Rolling("1 to 6 steps ahead", 6, 0.5), 500),
    (Rolling("1 to 12 steps ahead", 12, 0.8), 200),
)
LAYOUT = {
    Study("forecasts", _truths, _ask): (
        (_WALKS, Independent(20)),
        (_WALKS, Independent(150)),
        (_WALKS, Groups(20, 5, 0.3)),
    ),
    Study("quantile forecasts", _true_quantiles, _ask_of_quantiles): (
        (_WALKS, Independent(20)),
        (_WALKS, Groups(20, 5, 0.3)),
    ),
    Study("one series", _true_errors, _ask_of_one): tuple(
        (each, each.design(cutoffs)) for each, cutoffs in _ROLLING
    ),
}
