"""The topics' own intervals and tests: what each asks of a test set, and what is true.

A study turns a test set into findings by name: an interval, or whether a test raised an alarm.
True values come from NumPy and scikit-learn on a very large sample.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import howsure as hs
from benchmarks.coverage.populations import Population

Limits = tuple[float | None, float | None]
Findings = dict[str, Limits | bool]
COSTS, BENEFIT_AT, KEEP = (1, 5), 0.2, 0.95


@dataclass(frozen=True)
class Sample:
    """`spare` is standard normal and says nothing of the label. `options` describe the design."""

    y: np.ndarray
    scores: np.ndarray
    spare: np.ndarray
    options: dict[str, Any]

    @property
    def forecast(self) -> tuple[np.ndarray, np.ndarray]:
        """Outcomes and their probabilities: of the positive class, or of the top label."""
        if self.scores.ndim == 1:
            return self.y == 1, self.scores
        return self.answers

    @property
    def answers(self) -> tuple[np.ndarray, np.ndarray]:
        if self.scores.ndim == 1:
            return (self.scores >= 0.5) == self.y, np.maximum(self.scores, 1 - self.scores)
        return self.scores.argmax(axis=1) == self.y, self.scores.max(axis=1)


@dataclass(frozen=True)
class Study:
    """`truths` has a value for each interval. `ask` is told them too."""

    name: str
    truths: Callable[[Sample, Population], dict[str, Any]]
    ask: Callable[[Sample, Population, dict[str, Any]], Findings]


def _limits(estimate: hs.Estimate) -> Limits:
    return estimate.low, estimate.high


def _calibration_truths(whole: Sample, population: Population) -> dict[str, Any]:
    y, p = whole.forecast
    best = IsotonicRegression().fit_transform(p, y)
    errors = {
        name: np.abs(np.bincount(bins, y - p)).sum() / len(y)
        for name, bins in (
            ("ECE", np.minimum(p * 10, 9).astype(int)),
            ("ECE, equal mass", np.searchsorted(np.quantile(p, np.arange(1, 10) / 10), p)),
        )
    }
    x = logit(np.clip(p, 1e-16, 1 - 1e-16))
    errors |= {
        "miscalibration": np.mean((y - p) ** 2 - (y - best) ** 2),
        "observed minus predicted": np.mean(y - p),
        "calibration intercept": brentq(lambda a: np.mean(y - expit(a + x)), -9, 9),
    }
    slope = LogisticRegression(C=np.inf, tol=1e-8).fit(x[:, None], y).coef_[0, 0]
    if population.is_calibrated:
        errors, slope = dict.fromkeys(errors, 0.0), 1.0
    called = p >= BENEFIT_AT
    return errors | {
        "calibration slope": slope,
        "discrimination": np.var(y) - np.mean((y - best) ** 2),
        "net benefit": np.mean(called * np.where(y, 1, -BENEFIT_AT / (1 - BENEFIT_AT))),
        "expected cost": np.mean(np.where(y, COSTS[1], COSTS[0]) * ((p >= 0.5) != y)),
    }


def _calibration(sample: Sample, population: Population, _: dict[str, Any]) -> Findings:
    y, scores, options = sample.y, sample.scores, sample.options
    strategy = "quantile" if population.name.endswith("equal mass") else "uniform"
    found = hs.calibration.assess(y, scores, strategy=strategy, **options | population.options)
    question = "false alarm" if population.is_calibrated else "power"
    findings: Findings = {
        "ECE" if strategy == "uniform" else "ECE, equal mass": _limits(found.debiased),
        "miscalibration": _limits(found.decomposition.miscalibration),
        "discrimination": _limits(found.decomposition.discrimination),
        "observed minus predicted": _limits(found.excess),
        "calibration intercept": _limits(found.intercept),
        "calibration slope": _limits(found.slope),
        f"calibration test: {question}": found.miscalibrated,
    }
    if scores.ndim > 1:
        return findings | {f"any class: {question}": any(c.miscalibrated for c in found.classes)}
    curve = hs.calibration.net_benefit(y, scores, **options)
    at = curve.thresholds.index(BENEFIT_AT)
    cost = hs.estimate(hs.calibration.expected_cost(*COSTS), y, scores, **options)
    return findings | {
        "net benefit": (curve.low[at], curve.high[at]),
        "expected cost": _limits(cost),
    }


def _recalibration(sample: Sample, population: Population, _: dict[str, Any]) -> Findings:
    names = {"groups": "group", "sample_weight": "weight"}
    design = {names[k]: v for k, v in sample.options.items() if k in names}
    table = {"y": sample.y, "p": sample.scores} | design
    roles = {"label": "y", "model": "p", "metrics": "brier"} | {name: name for name in design}
    report = hs.evaluate(table, calibrate="temperature", n_resamples=100, **roles)
    found = report.to_dict()["recalibration"]
    changes, temperature = found["changes"], found["temperature"] or {}
    question = "false alarm" if population.is_calibrated else "power"
    gained = any(each["comparison"]["verdict"] == "better" for each in changes)
    limits = temperature.get("low"), temperature.get("high")
    return {f"cross-fitted gain: {question}": gained, "temperature": limits}


def _abstention_truths(whole: Sample, _: Population) -> dict[str, Any]:
    correct, confidence = whole.answers
    distinct, level = np.unique(-confidence, return_inverse=True)
    mass = np.bincount(level)
    accuracy = np.bincount(level, correct).cumsum() / mass.cumsum()
    return {
        "area under the coverage curve": np.average(accuracy, weights=mass),
        "accuracy at a coverage": 0.0,  # Its limits are given relative to the truth.
        "curve": (distinct, accuracy),
        "aim": min(float(np.interp(0.7 * len(correct), mass.cumsum(), accuracy)), 0.99),
    }


def _abstention(sample: Sample, _: Population, truths: dict[str, Any]) -> Findings:
    def accuracy_from(threshold: float) -> float:
        return float(np.interp(-threshold, *truths["curve"]))

    correct, confidence = sample.answers
    curve = hs.abstention.coverage_curve(correct, confidence, **sample.options)
    at = int(np.searchsorted(curve.coverage, 0.8))
    true = accuracy_from(curve.threshold[at])
    cut = hs.abstention.certify(correct, confidence, truths["aim"], **sample.options).threshold
    # The hardest case: the confidence says nothing, and the accuracy is just under the aim.
    flat = hs.abstention.certify(ndtr(sample.spare) < 0.8999, confidence, 0.9, **sample.options)
    return {
        "area under the coverage curve": _limits(curve.area),
        "accuracy at a coverage": (curve.low[at] - true, curve.high[at] - true),
        "certificate: false alarm": cut is not None and accuracy_from(cut) < truths["aim"],
        "certificate: power": cut is not None,
        "certificate on a flat curve: false alarm": flat.threshold is not None,
    }


def _right_answers(sample: Sample) -> np.ndarray:
    return (sample.y == 0) & (sample.spare > -1.2)


def _detection_truths(whole: Sample, _: Population) -> dict[str, Any]:
    outside, scores, correct = whole.y == 1, whole.scores, _right_answers(whole)
    kept = scores <= np.quantile(scores[~outside], KEEP, method="inverted_cdf")
    flagged = -scores <= np.quantile(-scores[outside], KEEP, method="inverted_cdf")
    return {
        "out-of-scope caught": np.mean(~kept[outside]),
        "in-scope lost": np.mean(flagged[~outside]),
        "accuracy of what is kept": correct[kept].mean(),
        "gain in accuracy": correct[kept].mean() - correct.mean(),
    }


def _detection(sample: Sample, *_: object) -> Findings:
    if not 0 < sample.y.sum() < len(sample.y):
        return {}
    right = _right_answers(sample)
    found = hs.abstention.detection(sample.y, sample.scores, correct=right, **sample.options)
    return {
        "out-of-scope caught": _limits(found.caught),
        "in-scope lost": _limits(found.rejected),
        "accuracy of what is kept": _limits(found.accuracy),
        "gain in accuracy": _limits(found.gain),
    }


def _people(count: int, each_case: int) -> Study:
    """Simulated people of unequal skill, on average as often right as the calibrated model."""

    def ask(sample: Sample, *_: object) -> Findings:
        rng, cases = np.random.default_rng(sample.options["seed"]), len(sample.y)
        raters = rng.random((cases, count)).argsort(axis=1)[:, :each_case].ravel()
        case = np.arange(cases).repeat(each_case)
        parts = sample.spare[case], rng.normal(size=count)[raters], rng.normal(size=len(case))
        luck = ndtr(np.sqrt([0.4, 0.1, 0.5]) @ np.array(parts))
        judged = replace(sample, y=sample.y[case], scores=sample.scores[case])
        answers = np.where(luck < judged.answers[1], judged.y, 1 - judged.y)
        options = {k: v[case] if np.ndim(v) else v for k, v in sample.options.items()}
        found = hs.process.compare(
            "accuracy", judged.y, judged.scores, answers, ids=case, raters=raters, **options
        )
        return {
            "people's accuracy": _limits(found.current),
            "model minus people": _limits(found.comparison.difference),
            "errors that people mend": _limits(found.overlap.mended),
            "together beats both: false alarm": any(each.beats_both for each in found.handover),
        }

    def truths(whole: Sample, _: Population) -> dict[str, Any]:
        correct, confidence = whole.answers
        return {
            "people's accuracy": confidence.mean(),
            "model minus people": 0.0,
            "errors that people mend": confidence[~correct].mean(),
        }

    return Study(f"{count} simulated people, {each_case} to a case", truths, ask)


CALIBRATION = Study("calibration", _calibration_truths, _calibration)
RECALIBRATION = Study(
    "recalibration", lambda _, each: {"temperature": each.sharpness}, _recalibration
)
ABSTENTION = Study("abstention", _abstention_truths, _abstention)
DETECTION = Study("detection", _detection_truths, _detection)
FEW_PEOPLE, MANY_PEOPLE, ONE_EACH = _people(5, 3), _people(40, 4), _people(15, 1)
