"""Tiny, constant and extreme inputs give a sound result, or the reason why there is none."""

import math
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from samples import CASES, DESIGNS, design, name_of, numbers, sample

import howsure as hs

TEXTBOOK = [
    "wald",
    "wilson",
    "clopper-pearson",
    "delong",
    "mcnemar-exact",
    "bootstrap",
    "bca",
    "permutation",
]
FLAWS = ["one class", "constant", "perfect", "all wrong", "coarse", "huge", "tiny", "twins"]


def spoiled(rows, task, flaw):
    truth, model = rows.truth, rows.model
    if flaw == "one class" and truth is not None:
        return replace(rows, truth=np.full_like(truth, truth[0]))
    if flaw == "constant":
        return replace(rows, model=model[np.zeros(len(model), int)])
    if flaw == "twins":
        return replace(rows, baseline=model)
    if flaw in ("perfect", "all wrong") and truth is not None:
        answers = truth if flaw == "perfect" else (truth + 1) % (2 if task == "binary" else 4)
        return replace(rows, model=np.eye(4)[answers] if task == "multiclass" else answers * 1.0)
    if flaw == "coarse" and task != "multiclass":
        return replace(rows, model=model.round(), baseline=rows.baseline.round())
    if flaw in ("huge", "tiny") and task in ("regression", "scores"):
        unit = 1e20 if flaw == "huge" else 1e-60
        truth = None if truth is None else truth * unit
        return replace(rows, truth=truth, model=model * unit, baseline=rows.baseline * unit)
    return rows


def check(estimate, span, is_default):
    value, low, high = numbers(estimate)
    for number in (value, low, high, estimate.effective_n):
        assert number is None or math.isfinite(number)
    assert (low is None) == (high is None) == bool(estimate.reason)
    assert value is not None or low is None
    assert value is None or span[0] <= value <= span[1]
    if low is not None:
        assert low <= high
        if is_default:
            assert span[0] <= low <= value <= high <= span[1]
            assert low < high or not math.isfinite(span[1] - span[0])
    assert "nan" not in str(estimate).split()


def check_comparison(result, span, is_default):
    check(result.difference, (span[0] - span[1], span[1] - span[0]), is_default)
    low, high = result.difference.low, result.difference.high
    assert result.p_value is None or 0 < result.p_value <= 1
    if low is None:
        assert result.verdict == "inconclusive"
    elif abs(result.p_value - 0.05) > 1e-9:
        assert (low > 0 or high < 0) == (result.p_value <= 0.05)
    assert result.rows_needed is None or result.rows_needed > result.difference.n
    assert str(result)


def awkward_settings(case):
    """Each metric gets draws of its own, so that together they cover many more combinations."""
    chance = random.Random(name_of(case))
    for _ in range(50):
        yield {
            "n": chance.choice([1, 2, 3, 4, 5, 8, 13, 40]),
            "seed": chance.randrange(100),
            "flaws": chance.sample(FLAWS, chance.randrange(3)),
            "parts": chance.choice(DESIGNS),
            "lopsided": chance.random() < 0.3,
            "method": chance.choice(["auto"] * 8 + TEXTBOOK),
            "margin": chance.choice([None, 0, 0.1]),
        }


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_any_rows_give_a_sound_result(case):
    for settings in awkward_settings(case):
        try:
            check_rows(case, **settings)
        except Exception as error:
            error.add_note(str(settings))
            raise


@pytest.mark.parametrize("case", CASES, ids=name_of)
@pytest.mark.parametrize("method", ["auto", "bootstrap"])
def test_forty_rows_without_a_flaw_get_a_value_an_interval_and_a_test(case, method):
    for parts in DESIGNS if method == "auto" else [()]:
        rows, options = sample(*case, n=40), design(parts, 40) | {"method": method}
        compared = rows.compare(**options)
        found = [*numbers(rows.estimate(**options)), *numbers(compared.difference)]
        assert None not in [*found, compared.p_value], parts


def plain_value(metric, rows):
    truth, model = rows.truth, rows.model
    if metric == "mean":
        return model.mean()
    if metric == "accuracy":
        return np.mean(truth == (model.argmax(axis=1) if model.ndim == 2 else model >= 0.5))
    return np.mean(np.abs(truth - model) ** (1 if metric == "mae" else 2))


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("n", [1, 2, 5, 13])
@pytest.mark.parametrize(
    "case",
    [
        ("binary", "accuracy"),
        ("multiclass", "accuracy"),
        ("binary", "brier"),
        ("regression", "mae"),
        ("regression", "mse"),
        ("scores", "mean"),
    ],
    ids=name_of,
)
def test_a_mean_has_its_value_whatever_the_flaw(case, n, flaw):
    rows = spoiled(sample(*case, n=n), case[0], flaw)
    found = rows.estimate(**{"labels": range(4)} if case[0] == "multiclass" else {})
    assert found.value == pytest.approx(plain_value(case[1], rows), rel=1e-9, abs=0)


def check_rows(case, n, seed, flaws, parts, lopsided, method, margin):
    rows, options = sample(*case, n=n, seed=seed), design(parts, n, seed)
    for flaw in flaws:
        rows = spoiled(rows, case[0], flaw)
    if lopsided and "sample_weight" in options:
        options["sample_weight"] **= 20
    options |= {"method": method, "n_resamples": 100}
    options |= {"labels": range(4)} if case[0] == "multiclass" else {}
    # The default method fits all of these rows; a named one may be refused.
    with suppress(*[hs.InputError] * (method != "auto")):
        check(rows.estimate(**options), rows.bounds, method == "auto")
    with suppress(*[hs.InputError] * (method != "auto")):
        check_comparison(rows.compare(margin=margin, **options), rows.bounds, method == "auto")


@pytest.mark.parametrize("metric", ["mae", "rmse", "bias", "mse", "r2"])
@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_a_change_of_unit_only_rescales_the_result(metric, unit):
    rows = sample("regression", metric)
    factor = unit ** {"mse": 2, "r2": 0}.get(metric, 1)
    scaled = replace(
        rows, truth=rows.truth * unit, model=rows.model * unit, baseline=rows.baseline * unit
    )
    assert np.divide(numbers(scaled.estimate()), factor) == pytest.approx(numbers(rows.estimate()))
    assert scaled.compare().p_value == pytest.approx(rows.compare().p_value)


def test_a_large_offset_does_not_swamp_the_spread():
    scores = sample("scores", "mean").model
    shifted = np.subtract(numbers(hs.estimate_mean(scores + 1e9)), 1e9)
    assert shifted == pytest.approx(numbers(hs.estimate_mean(scores)), abs=1e-4)


@pytest.mark.parametrize("case", CASES, ids=name_of)
@pytest.mark.parametrize("level", [0.5, 1 - 1e-12])
def test_extreme_levels_give_a_sound_result(case, level):
    rows = sample(*case, n=16)
    for parts in ((), ("groups", "sample_weight")):
        options = design(parts, 16) | {"confidence_level": level}
        check(rows.estimate(**options), rows.bounds, is_default=True)
        assert str(rows.compare(**options))


@pytest.mark.parametrize("metric", ["mae", "rmse", "bias"])
def test_rounding_noise_is_not_variation(metric):
    y = np.linspace(0, 1, 30)
    assert numbers(hs.estimate(metric, y, y + 0.1)) == (pytest.approx(0.1), None, None)


def test_logits_too_large_to_square_are_refused():
    with pytest.raises(hs.InputError, match="logit"):
        hs.estimate("log_loss", [0, 1, 1, 0], [1e300, 1e200, -5, 1], logits=True)


def test_weights_too_small_to_square_are_refused():
    weights = [1e-200, 1, 1e-200, 1e-200]
    with pytest.raises(hs.InputError, match="a weight under 1e-30 of the largest"):
        hs.estimate("roc_auc", [0, 1, 1, 0], [0.1, 0.5, 0.6, 0.55], sample_weight=weights)
