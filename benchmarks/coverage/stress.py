"""Stress runs and checklists on a made-up model: what each is asked, and the truth.

An input is its row's number. The model is right where a standard normal latent is under a cut.
A perturbation changes most inputs, mixes fresh noise into their latents, and may lower the cut.
"""

import contextlib
import io
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import multivariate_normal

import howsure as hs
from benchmarks.coverage.topics import Findings, Sample, Study

ACCURACY, STRESSED, CHANGED, KEPT = 0.9, 0.8, 0.7, 0.8
FAILURES, SHARED, WORDS = 0.15, 0.4, 20


def _quiet_run(*arguments: Any, **options: Any) -> hs.stress.Stress:
    with contextlib.redirect_stderr(io.StringIO()):
        return hs.stress.run(*arguments, repeats=0, batch_size=10**6, **options)


def _perturbation(name: str, accuracy: float) -> hs.stress.Perturbation:
    def change(text: str, _: float, rng: np.random.Generator) -> str:
        return f"{text} {accuracy} {rng.normal()}" if rng.random() < CHANGED else text

    return hs.stress.Perturbation(name, change)


def _effect_truths(*_: object) -> dict[str, float]:
    cuts = ndtri([ACCURACY, STRESSED])
    both = multivariate_normal(cov=[[1, KEPT], [KEPT, 1]], seed=0).cdf(cuts)
    # The mean of Phi(cut - Z) is Phi(cut / sqrt 2).
    sureness = 0.5 + ndtr(cuts / np.sqrt(2)) / 2
    return {
        "change in accuracy under stress": STRESSED - ACCURACY,
        "flips under stress": ACCURACY + STRESSED - 2 * both,
        "change in confidence under stress": sureness[1] - sureness[0],
    }


def _effects(sample: Sample, *_: object) -> Findings:
    """Every other test set has three variants of each input."""

    def answer(text: str) -> dict[str, Any]:
        row, *change = text.split()
        cut, latent = ndtri(ACCURACY), sample.spare[int(row)]
        if change:
            cut = ndtri(float(change[0]))
            latent = KEPT * latent + np.sqrt(1 - KEPT**2) * float(change[1])
        label = sample.y[int(row)] if latent < cut else 1 - sample.y[int(row)]
        return {"label": str(label), "score": 0.5 + ndtr(cut - latent) / 2}

    def tests(*perturbations: hs.stress.Perturbation) -> Any:
        texts, variants = list(map(str, range(len(sample.y)))), 1 + 2 * (sample.options["seed"] % 2)
        options = sample.options | {"tests": perturbations, "variants": variants}
        return _quiet_run(lambda batch: map(answer, batch), texts, sample.y, **options).tests

    (harmful,) = tests(_perturbation("harmful", STRESSED))
    harmless = tests(*(_perturbation(name, ACCURACY) for name in "abc"))
    figures = harmful.effect.difference, harmful.flips, harmful.confidence
    return {
        **{name: (e.low, e.high) for name, e in zip(_EFFECTS, figures, strict=True)},
        "a family of perturbations: false alarm": any(
            each.effect.verdict != "inconclusive" for each in harmless
        ),
        "a family of perturbations: power": harmful.effect.verdict == "worse",
    }


def _checks(sample: Sample, *_: object) -> Findings:
    """Each row of the sample is a template, whose cases share much of their luck."""
    rng, count = np.random.default_rng(sample.options["seed"]), len(sample.spare)
    own = np.sqrt(1 - SHARED) * rng.normal(size=(count, WORDS))
    passes = np.sqrt(SHARED) * sample.spare[:, None] + own > ndtri(FAILURES)
    templates, words = [f"{at} {{word}}" for at in range(count)], {"word": list(range(WORDS))}
    check = hs.stress.Check("check", "minimum", templates=templates, words=words, expect=1)
    (found,) = _quiet_run(
        lambda batch: [int(passes[tuple(map(int, text.split()))]) for text in batch], tests=check
    ).checks
    return {"failures of a check, over templates": (found.failures.low, found.failures.high)}


_EFFECTS = _effect_truths()
EFFECTS = Study("stress", lambda *_: _EFFECTS, _effects)
CHECKS = Study("checklist", lambda *_: {"failures of a check, over templates": FAILURES}, _checks)
