"""The search for weak slices, gaps between slices, and shift: what each is asked, and the truth.

A row is an error where its spare latent is in the lowest part of its range, so errors have any
rate that a study wants, and still follow the design's groups and time order.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtr

import howsure as hs
from benchmarks.coverage.topics import Findings, Limits, Sample, Study

USUAL, PLANTED = 0.12, 0.4
SLICE_SHARES = (0.3, 0.2, 0.15, 0.1, 0.1, 0.06, 0.05, 0.04)
SLICE_RATES = np.array([0.1, 0.1, 0.25, 0.1, 0.15, 0.1, 0.05, 0.1])
# For the reference and the other setting: the shares of three slices, and their error rates.
MIXES = np.array([[0.6, 0.3, 0.1], [0.3, 0.3, 0.4]])
RATES = np.array([[0.05, 0.15, 0.4], [0.1, 0.2, 0.4]])


def _around(estimate: hs.Estimate, truth: float = 0.0) -> Limits:
    """Limits relative to a true value that differs from one test set to the next."""
    return (None, None) if estimate.low is None else (estimate.low - truth, estimate.high - truth)


def _generator(sample: Sample, purpose: int) -> np.random.Generator:
    return np.random.default_rng([sample.options["seed"], purpose])


def _uniform(sample: Sample, rng: np.random.Generator, *, whole_units: bool) -> np.ndarray:
    """Noise that may follow the groups or the time, which is the hard case."""
    rows, groups = len(sample.y), sample.options.get("groups")
    if whole_units and groups is not None:
        return rng.random(groups.max() + 1)[groups]
    if whole_units and "time" in sample.options:
        return (np.arange(rows) / rows + rng.random()) % 1
    return rng.random(rows)


def _table(sample: Sample) -> dict[str, np.ndarray]:
    """Ten columns: five of numbers and five of categories, four of them alike within a unit."""
    rng, letters = _generator(sample, 0), np.array(list("abcdefghijkl"))
    table = {f"x{i}": _uniform(sample, rng, whole_units=i > 2) for i in range(5)}
    for i, levels in enumerate((5, 2, 12, 3, 8)):
        table[f"c{i}"] = letters[(levels * _uniform(sample, rng, whole_units=i > 2)).astype(int)]
    return table


def _found(search: hs.slices.Search, weak: np.ndarray) -> hs.slices.Finding | None:
    """A finding counts if it and the planted slice share at least half of their joint rows."""
    hits = (f for f in search.findings if 2 * (f.mask & weak).sum() >= (f.mask | weak).sum())
    return next(hits, None)


def _search(sample: Sample, *_: object) -> Findings:
    table, luck, options = _table(sample), ndtr(sample.spare), sample.options
    name = f"search of 5,000 rows{' in groups' * ('groups' in options)}"
    weak = (table["c0"] == "b") & (table["x0"] > 0.6)
    rates = np.where(weak, PLANTED, USUAL)
    noise = hs.slices.find(table, luck < USUAL, **options)
    planted = _found(hs.slices.find(table, luck < rates, **options), weak)
    findings: Findings = {
        f"{name}: false alarm": bool(noise.findings),
        f"{name}: power": bool(planted),
    }
    if planted:
        own, others = rates[planted.mask].mean(), rates[~planted.mask].mean()
        findings |= {
            "loss on a found slice": _around(planted.loss, own),
            "gap of a found slice": _around(planted.gap, own - others),
            "loss that a slice explains": _around(planted.explained, 1 - others / rates.mean()),
        }
    faint = (table["c0"] == "b") & (table["x0"] > 0.75)
    errors = luck < USUAL + faint * noise.missable[1].gap
    found = _found(hs.slices.find(table, errors, **options), faint)
    findings["search at the gap that it says it could miss: power"] = bool(found)
    return findings


def _noise(sample: Sample, *_: object) -> Findings:
    table, options, own = _table(sample), sample.options, sample.spare
    other = 0.7 * own + np.sqrt(0.51) * _generator(sample, 1).normal(size=len(own))
    skewed = hs.slices.find(table, np.exp(own), **options)
    paired = hs.slices.find(table, own < -1, baseline=other < -1, **options)
    return {
        "search of a skewed loss: false alarm": bool(skewed.findings),
        "search against a baseline: false alarm": bool(paired.findings),
    }


def _gaps(sample: Sample, *_: object) -> Findings:
    rng, luck = _generator(sample, 0), ndtr(sample.spare)
    chance = _uniform(sample, rng, whole_units=sample.options["seed"] % 2 == 0)
    by = np.searchsorted(np.cumsum(SLICE_SHARES)[:-1], chance)
    none, some = (
        hs.slices.gaps("mean", None, luck < rates, by, **sample.options)
        for rates in (0.05, SLICE_RATES[by])
    )
    if some.reference is None:
        return {}
    judged = [each for each in some.slices if each.difference or each.slice == some.reference]
    rates = {each.slice: SLICE_RATES[int(each.slice)] for each in judged}
    ends = np.array(
        [
            _around(s.difference, rates[s.slice] - rates[some.reference])
            for s in judged
            if s.difference
        ]
    )
    return {
        "largest gap: false alarm": bool(none.largest.low),
        "largest gap: power": bool(some.largest.low),
        "largest gap": _around(some.largest, np.ptp(list(rates.values()))),
        "all gaps from the reference at once": (ends[:, 0].max(), ends[:, 1].min()),
    }


def _shift(sample: Sample, *_: object) -> Findings:
    """Every other test set has settings of whole groups; in the rest they cut across groups."""
    rng, options = _generator(sample, 2), sample.options | {"n_resamples": 200}
    there = _uniform(sample, rng, whole_units=options["seed"] % 2 == 0) < 0.35
    if not 5 < there.sum() < len(there) - 5:
        return {}

    def compared(metric: str, y: Any, scores: np.ndarray, **more: Any) -> Any:
        return hs.slices.shift(metric, y, scores, there, reference=0, **options, **more).settings[0]

    # Columns that follow the time differ between periods, so they would be no true null.
    table = _table(replace(sample, options={k: v for k, v in options.items() if k != "time"}))
    table = {name: table[name] for name in ("x0", "x4", "c0", "c4")} | {"z": sample.spare}
    same = compared("roc_auc", sample.y, sample.scores, inputs=table)
    part = (rng.random(len(there))[:, None] > MIXES[there * 1].cumsum(axis=1)).sum(axis=1)
    errors = ndtr(sample.spare) < RATES[there * 1, part]
    moved = compared("mean", None, errors, inputs={"part": part}, slices="part")
    cost = compared("mean", None, np.exp(sample.spare) * np.where(there, 1.5, 1))
    within, whole = MIXES[0] @ (RATES[1] - RATES[0]), np.diff((MIXES * RATES).sum(axis=1))[0]
    changes = {
        "change in AUC": (same.metrics[0], 0),
        "change in observed minus predicted": (same.calibration[0], 0),
        "change in ECE": (same.calibration[1], 0),
        "change in an error rate": (moved.metrics[0], whole),
        "change in a skewed mean": (cost.metrics[0], 0.5 * np.exp(0.5)),
    }
    findings: Findings = {k: _around(c.comparison.difference, v) for k, (c, v) in changes.items()}
    return findings | {
        "change within slices": _around(moved.mixes[0].within, within),
        "change from the mix": _around(moved.mixes[0].mix, whole - within),
        "change in a metric: false alarm": _is_shown(same.metrics[0]),
        "change in a metric: power": _is_shown(moved.metrics[0]),
        "an input moved: false alarm": any(map(_is_shown, same.inputs)),
        "an input moved: power": any(map(_is_shown, moved.inputs)),
        "the labels moved: false alarm": _is_shown(same.labels),
    }


def _is_shown(change: Any) -> bool:
    return change is not None and change.comparison.verdict != "inconclusive"


class _Zeros(dict[str, float]):
    """Every interval here is given relative to its truth."""

    def __missing__(self, name: str) -> float:
        return 0.0


SEARCH, NOISE, GAPS, SHIFT = (
    Study(name, lambda *_: _Zeros(), ask)
    for name, ask in (("search", _search), ("noise", _noise), ("gaps", _gaps), ("shift", _shift))
)
