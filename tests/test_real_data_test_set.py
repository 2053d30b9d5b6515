"""Shift, gaps and leakage on public data, against reference values."""

import pytest

import howsure as hs


def page(report, tmp_path):
    report.save(tmp_path / "page.md")
    return (tmp_path / "page.md").read_text("utf-8")


def test_heart_drops_from_cleveland_to_the_va_hospital(real_data, tmp_path):
    files = [real_data / "heart" / name for name in ("predictions.csv", "patients.csv")]
    roles = {"id": "id", "label": "disease", "model": "p_logreg", "metrics": "roc_auc"}
    report = hs.evaluate(files, shift="site", **roles)
    found = report.to_dict()
    va = found["shift"]["result"]["settings"][-1]
    (auc,) = va["metrics"]
    assert (auc["reference"]["value"], auc["other"]["value"]) == pytest.approx(
        (0.8720, 0.7375), abs=5e-5
    )
    assert (va["inputs"][0]["name"], va["labels"]["other"]["value"]) == ("ca is missing", 0.745)
    assert "AUC is worse in `va` than in `cleveland`" in page(report, tmp_path)
    assert [each["column"] for each in found["leakage"]["predictors"]] == ["num"]


def test_bike_hourly_drifts(real_data, tmp_path):
    (path,) = (real_data / "bike_hourly").glob("*.csv")
    report = hs.evaluate(path, label="cnt", model="pred_gbm", time="time")
    errors = [each["estimate"]["value"] for each in report.to_dict()["timeline"]["periods"]]
    assert errors == pytest.approx([44.3228, 70.9327, 92.2327, 103.7280, 112.9177], abs=5e-5)
    assert "MAE gets worse over time" in page(report, tmp_path)


def test_compas_has_its_gap_in_false_positives(real_data):
    (path,) = (real_data / "compas").glob("*.csv")
    report = hs.evaluate(path, label="two_year_recid", model="pred_high", slices="race").to_dict()
    rate = report["gaps"][0]["figures"][1]
    white = next(each for each in rate["slices"] if each["slice"] == "Caucasian")["difference"]
    assert (rate["metric"], rate["reference"]) == ("false positive rate", "African-American")
    assert white["value"] == pytest.approx(349 / 1488 - 805 / 1795)
    assert white["high"] < -0.15
    assert [each["slice"][0]["value"] for each in report["too_small"]] == [
        "Asian",
        "Native American",
    ]


@pytest.mark.parametrize("role", ["shift", "time"])
def test_the_jump_in_compas_labels_is_not_called_drift(real_data, tmp_path, role):
    (path,) = (real_data / "compas").glob("*.csv")
    roles = {"label": "two_year_recid", "model": "pred_high", role: "screening_quarter"}
    report = hs.evaluate(path, metrics=["precision", "accuracy"], **roles)
    rates = [each["labels"]["value"] for each in report.to_dict()["timeline"]["periods"]]
    assert rates == pytest.approx([0.384, 0.354, 0.355, 0.353, 0.352, 0.991, 1, 1], abs=5e-4)
    text = page(report, tmp_path)
    assert (
        "99.1% (2014Q2), 100.0% (2014Q3) and 100.0% (2014Q4). Such a jump often comes from" in text
    )
    assert "drift" not in text.lower()


def test_clinc150_has_two_test_texts_in_training(real_data):
    train, test = (real_data / "clinc150" / name for name in ("train.csv", "test.csv"))
    assert hs.leakage.check(train, test, text="text").exact.tolist() == [599, 938]
    roles = {
        "label": "label",
        "model": "pred",
        "out_of_scope": "is_oos",
        "detectors": "confidence:lower",
    }
    found = hs.evaluate(test, text="text", train=train, **roles).to_dict()["leakage"]
    exact = next(each for each in found["checks"] if each["name"] == "texts")
    assert [each["text"] for each in exact["examples"]] == [
        "where did you grow up",
        "what's your designation",
    ]
