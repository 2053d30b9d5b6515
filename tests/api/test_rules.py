"""Rules that hold for every metric under every design."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from samples import CASES, DESIGNS, SMOOTH, design, name_of, numbers, sample

every_case = pytest.mark.parametrize("case", CASES, ids=name_of)
every_design = pytest.mark.parametrize("parts", DESIGNS, ids=name_of)


@every_case
@every_design
def test_intervals_hold_the_estimate_and_widen_with_the_level(case, parts):
    rows, options = sample(*case), design(parts)
    narrow, wide = (rows.estimate(confidence_level=level, **options) for level in (0.8, 0.99))
    least, most = rows.bounds
    assert least <= wide.low < narrow.low < narrow.value < narrow.high < wide.high <= most
    assert wide.value == narrow.value


@every_case
@every_design
def test_the_interval_touches_zero_at_the_level_of_the_p_value(case, parts):
    rows, options = sample(*case, skills=(1.4, 1.0)), design(parts)
    p = rows.compare(**options).p_value
    assert 0 < p <= 1
    for alpha in (p * 0.98, p * 1.02):
        alpha = min(max(alpha, 1e-9), 0.5)
        difference = rows.compare(confidence_level=1 - alpha, **options).difference
        assert (difference.low > 0 or difference.high < 0) == (p <= alpha)
        assert difference.low <= difference.value <= difference.high


@every_case
@every_design
def test_a_system_does_not_differ_from_itself(case, parts):
    rows = sample(*case)
    result = replace(rows, baseline=rows.model.copy()).compare(**design(parts))
    assert (result.difference.value, result.p_value, result.verdict) == (0, 1, "inconclusive")
    assert result.difference.low <= 0 <= result.difference.high


@every_case
@pytest.mark.parametrize("method", ["wald", "bootstrap", "bca", "permutation"])
def test_nor_does_it_by_a_textbook_method(case, method):
    rows = sample(*case, n=60)
    result = replace(rows, baseline=rows.model.copy()).compare(method=method)
    assert (result.difference.value, result.p_value, result.verdict) == (0, 1, "inconclusive")


@every_case
@pytest.mark.parametrize("method", ["wald", "bootstrap", "bca", "permutation"])
def test_textbook_tests_agree_with_their_intervals(case, method):
    rows = sample(*case, n=60)
    for level in (0.6, 0.9):
        result = rows.compare(method=method, confidence_level=level, n_resamples=200)
        excludes_zero = result.difference.low > 0 or result.difference.high < 0
        assert excludes_zero == (result.p_value <= 1 - level)


@every_case
def test_the_difference_is_model_minus_baseline(case):
    rows, options = sample(*case), design(["groups", "sample_weight"])
    turned = replace(rows, model=rows.baseline, baseline=rows.model)
    forth, back = rows.compare(**options).difference, turned.compare(**options).difference
    assert forth.value == approx(rows.estimate(**options).value - turned.estimate(**options).value)
    drawn = 0.2 * (forth.high - forth.low) if forth.method.startswith("dirichlet") else 1e-9
    assert numbers(back) == approx((-forth.value, -forth.high, -forth.low), abs=drawn)


@every_case
@pytest.mark.parametrize("scale", [1e-200, 7, 1e200])
def test_the_scale_of_the_weights_changes_nothing(case, scale):
    rows, weights = sample(*case), design(["sample_weight"])["sample_weight"]
    for call in (rows.estimate, lambda **options: rows.compare(**options).difference):
        assert numbers(call(sample_weight=weights * scale)) == approx(
            numbers(call(sample_weight=weights))
        )


@every_case
def test_a_design_that_says_nothing_changes_nothing(case):
    rows, n = sample(*case), 120
    idle = {"sample_weight": np.full(n, 4.0), "groups": np.arange(n), "strata": ["all"] * n}
    assert numbers(rows.estimate(**idle)) == numbers(rows.estimate())


@every_case
@pytest.mark.parametrize("method", ["auto", "bootstrap"])
@pytest.mark.parametrize("parts", [DESIGNS[0], DESIGNS[-1]], ids=name_of)
def test_with_ids_the_order_of_rows_changes_nothing(case, method, parts):
    rows = sample(*case)
    options = design(parts) | {"ids": np.array([f"row {i}" for i in range(120)])}
    order = np.random.default_rng(1).permutation(120)
    shuffled = {name: values[order] for name, values in options.items()}
    mixed = rows.take(order)
    assert mixed.estimate(method=method, **shuffled) == rows.estimate(method=method, **options)
    assert mixed.compare(method=method, **shuffled) == rows.compare(method=method, **options)


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("case", SMOOTH, ids=name_of)
@pytest.mark.parametrize("method", ["auto", "wald", "bootstrap"])
@pytest.mark.parametrize("part", ["groups", "time"])
def test_copies_of_a_row_are_no_new_evidence(case, method, part):
    rows, original = sample(*case, n=100), np.arange(100).repeat(9)
    copied, declared = rows.take(original), {part: original, "method": method}
    for call in ("estimate", "compare"):
        naive, aware = getattr(copied, call)(method=method), getattr(copied, call)(**declared)
        naive, aware = (getattr(each, "difference", each) for each in (naive, aware))
        assert aware.value == approx(naive.value)
        assert width(aware) > (2.2 if part == "groups" else 1.3) * width(naive)
        assert aware.n_groups <= 100


# A percentile is interpolated only under equal weights.
@pytest.mark.parametrize("case", [c for c in CASES if c[1] != "percentile"], ids=name_of)
@pytest.mark.parametrize("method", ["auto", "wald", "bootstrap"])
def test_rows_of_next_to_no_weight_are_no_evidence(case, method):
    rows = sample(*case, n=1000)
    weighted = {"sample_weight": np.where(np.arange(1000) < 200, 1, 1e-9), "method": method}
    part = rows.take(np.arange(200))
    pairs = [
        (rows.estimate(**weighted), part.estimate(method=method)),
        (rows.compare(**weighted).difference, part.compare(method=method).difference),
    ]
    for by_weight, by_rows in pairs:
        assert by_weight.value == approx(by_rows.value, abs=1e-6)
        assert width(by_weight) == approx(width(by_rows), rel=0.3)


@pytest.mark.parametrize(
    "case",
    [
        ("binary", "accuracy"),
        ("binary", "recall"),
        ("binary", "mcc"),
        ("binary", "roc_auc"),
        ("binary", "brier"),
        ("multiclass", "f1_macro"),
        ("regression", "mae"),
        ("regression", "function"),
    ],
    ids=name_of,
)
@pytest.mark.parametrize("method", ["auto", "wald", "bootstrap"])
def test_strata_that_explain_the_errors_narrow_the_interval(case, method):
    rows = sample(*case, n=600)
    if case[0] == "multiclass":
        strata = 4 * rows.truth + rows.model.argmax(axis=1)
    else:
        errors = rows.model - rows.truth
        strata = np.digitize(errors, [-1.5, -0.5, 0, 0.5, 1.5])
    plain, stratified = rows.estimate(method=method), rows.estimate(method=method, strata=strata)
    assert stratified.value == approx(plain.value)
    assert width(stratified) < 0.85 * width(plain)


@every_case
def test_one_group_gives_a_value_and_no_interval(case):
    rows = sample(*case)
    result = rows.estimate(groups=["only"] * 120)
    assert numbers(result) == (approx(rows.estimate().value), None, None)
    assert "one group" in result.reason
    comparison = rows.compare(groups=["only"] * 120)
    assert (comparison.p_value, comparison.verdict) == (None, "inconclusive")
