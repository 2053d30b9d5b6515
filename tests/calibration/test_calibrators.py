"""Calibrators against scikit-learn and SciPy, their files, and fault 4."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import howsure as hs
from howsure.calibration import IsotonicCalibration, PlattScaling, TemperatureScaling, assess, load

SAVED = Path(__file__).parents[1] / "formats"
RNG = np.random.default_rng(0)
Z = RNG.normal(0, 3, 500)
Y = (RNG.random(500) < expit(Z / 2 + 0.4)).astype(int)
WEIGHTS = RNG.uniform(0.5, 3, 500)
LOGITS = RNG.normal(0, 3, (500, 4))
CLASSES = (softmax(LOGITS / 2, axis=1).cumsum(axis=1) < RNG.random((500, 1))).sum(axis=1)
every_kind = pytest.mark.parametrize(
    "kind", [TemperatureScaling, PlattScaling, IsotonicCalibration]
)


def test_the_simulation_of_the_lesson():
    rng = np.random.default_rng(5)
    logits = rng.normal(0, 2.2, 4000)
    y = rng.random(4000) < expit(logits / 2)
    fitted = TemperatureScaling(logits=True).fit(logits, y)
    after = fitted.transform(logits)
    assert round(assess(y, logits, logits=True).ece, 3) == 0.093
    assert round(fitted.temperature_, 1) == 1.9
    assert 0.014 <= round(assess(y, after).ece, 3) <= 0.015
    assert roc_auc_score(y, after) == roc_auc_score(y, logits)


def test_a_temperature_beyond_any_grid():
    logits, y = [12] * 4 + [-12] * 4, [1, 1, 1, 0, 0, 0, 0, 1]
    fitted = TemperatureScaling(logits=True).fit(logits, y)
    assert fitted.temperature_ == pytest.approx(12 / np.log(3), rel=1e-10)
    assert log_loss(y, fitted.transform(logits)) == pytest.approx(0.562335, abs=1e-6)


@pytest.mark.parametrize("kind", [TemperatureScaling, PlattScaling])
@pytest.mark.parametrize("y", [[1, 0], [0, 1]])
def test_no_finite_optimum_is_said(kind, y):
    with pytest.raises(hs.InputError, match="cannot be fitted"):
        kind(logits=True).fit([2, -2], y)


@pytest.mark.parametrize("as_logits", [True, False])
def test_a_multiclass_temperature_is_scipys(as_logits):
    def loss(t):
        return log_loss(CLASSES, softmax(LOGITS / t, axis=1), sample_weight=WEIGHTS)

    best = minimize_scalar(loss, bounds=(0.5, 9), options={"xatol": 1e-9}).x
    scores = LOGITS if as_logits else softmax(LOGITS, axis=1)
    fitted = TemperatureScaling(as_logits).fit(scores, CLASSES, sample_weight=WEIGHTS)
    assert fitted.temperature_ == pytest.approx(best, rel=1e-5)
    assert fitted.transform(scores) == pytest.approx(softmax(LOGITS / best, axis=1), abs=1e-5)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e6, 1e7), (1e-6, 0)])
def test_platt_is_logistic_regression_on_any_scale(scale, shift):
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(Z[:, None], Y, WEIGHTS)
    ours = PlattScaling(logits=True).fit(Z * scale + shift, Y, sample_weight=WEIGHTS)
    expected = theirs.predict_proba(Z[:, None])[:, 1]
    assert ours.transform(Z * scale + shift) == pytest.approx(expected, abs=1e-6)


def test_isotonic_is_scikit_learns():
    p, new = expit(Z).round(2), np.linspace(0, 1, 999)
    theirs = IsotonicRegression(out_of_bounds="clip").fit(p, Y, WEIGHTS).predict(new)
    assert IsotonicCalibration().fit(p, Y, sample_weight=WEIGHTS).transform(new) == pytest.approx(
        theirs
    )


@every_kind
def test_scores_of_exactly_0_and_1_can_be_fitted_and_keep_their_order(kind):
    p = expit(3 * Z).round(2)
    after = kind().fit(p, Y).transform([0, 0.001, 0.5, 1, None])
    assert (np.diff(after[:4]) >= 0).all()
    assert np.isnan(after[4])


@every_kind
def test_two_columns_are_one_score(kind):
    p, names = expit(Z), np.array(["spam", "ham"])[1 - Y]
    both = np.column_stack([p, 1 - p])
    found = kind().fit(both, names, labels=["spam", "ham"]).transform(both)
    assert found[:, 0] == pytest.approx(kind().fit(p, Y).transform(p), abs=1e-6)
    assert found.sum(axis=1) == pytest.approx(1)


@every_kind
def test_columns_are_matched_by_name(kind):
    frame = pd.DataFrame(softmax(LOGITS, axis=1), columns=list("dcba"))
    fitted = kind().fit(frame, np.array(list("dcba"))[CLASSES])
    expected = kind().fit(frame.to_numpy(), CLASSES).transform(frame.to_numpy())
    assert fitted.transform(frame.to_numpy()) == pytest.approx(expected)
    assert fitted.transform(frame[list("abcd")]) == pytest.approx(expected[:, ::-1])
    with pytest.raises(hs.InputError, match="needs a column for each"):
        fitted.transform(frame.rename(columns={"a": "z"}))


@every_kind
def test_a_saved_calibrator_gives_the_same_numbers(kind, tmp_path):
    fitted = kind(logits=True).fit(LOGITS, CLASSES)
    fitted.save(tmp_path / "fit.json")
    loaded = load(tmp_path / "fit.json")
    assert type(loaded) is kind
    assert np.array_equal(loaded.transform(LOGITS), fitted.transform(LOGITS))


@pytest.mark.parametrize(
    ("method", "expected"),
    [("temperature", 0.75), ("platt", expit(0.5 + 2 * logit(0.9))), ("isotonic", 0.7)],
)
def test_calibrators_of_format_1_open(method, expected):
    assert load(SAVED / f"calibrator-1-{method}.json").transform([0.9]) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, "Upgrade howsure"),
        ({"kind": "report"}, "not a saved howsure calibrator"),
        ({"positive": "maybe"}, "damaged"),
        ({"map": {"method": "temperature", "temperature": 0}}, "damaged"),
        ({"map": {"method": "platt", "maps": []}}, "damaged"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(change, words, tmp_path):
    content = json.loads((SAVED / "calibrator-1-platt.json").read_text()) | change
    (tmp_path / "fit.json").write_text(json.dumps(content))
    with pytest.raises(hs.InputError, match=words):
        load(tmp_path / "fit.json")


def test_misuse_is_named():
    with pytest.raises(hs.InputError, match="same outcome"):
        IsotonicCalibration().fit([0.2, 0.7], [1, 1])
    with pytest.raises(hs.InputError, match="not fitted"):
        PlattScaling().transform([0.5])
    with pytest.raises(hs.InputError, match="logits=True"):
        PlattScaling().fit(Z, Y)
    with pytest.raises(hs.InputError, match="not probabilities"):
        PlattScaling().fit(expit(Z), Y).transform(Z)
