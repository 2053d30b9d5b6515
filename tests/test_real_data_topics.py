"""Calibration, abstention and the current process on public data, against reference values."""

import polars as pl
import pytest
from report.documents import answer, in_order

import howsure as hs
from howsure._engine.page.questions import CONFIDENCE
from howsure._report.compose import compose


def split(result):
    return result.brier.value, result.miscalibration, result.discrimination, result.uncertainty


@pytest.mark.parametrize(
    ("forecast", "expected"),
    [
        ("Logistic", (0.20574617, 0.01707606, 0.05554066, 0.24421078)),
        ("EMOS", (0.23202518, 0.01828294, 0.03046854, 0.24421078)),
        ("ENS", (0.26616767, 0.06607223, 0.04411533, 0.24421078)),
        ("EPC", (0.23428176, 0.02234975, 0.03227877, 0.24421078)),
    ],
)
def test_niamey_rain_gives_its_decomposition(real_data, forecast, expected):
    days = pl.read_csv(real_data / "niamey_rain/niamey.csv")
    assert split(hs.calibration.assess(days["obs"], days[forecast])) == pytest.approx(
        expected, abs=1e-8
    )


@pytest.mark.parametrize(("bins", "ece"), [(10, 0.032160), (15, 0.032588)])
def test_cifar10_top_label_ece(real_data, bins, ece):
    path = real_data / "cifar10_probs/predictions.parquet"
    report = hs.evaluate(path, label="label", model="p_*", metrics="accuracy", bins=bins)
    result = report.to_dict()["calibration"][0]["result"]
    assert (result["ece"], result["predicted"]) == pytest.approx((ece, 0.961472), abs=1e-6)
    assert len(result["classes"]) == 10


def test_clinc150_abstention_and_detection(real_data):
    roles = {"label": "label", "model": "pred@confidence", "out_of_scope": "is_oos"}
    report = hs.evaluate(real_data / "clinc150/test.csv", metrics="accuracy", **roles)
    accuracy, saved = report.estimate("accuracy"), report.to_dict()
    assert (accuracy.value, accuracy.low) == pytest.approx((0.915111, 0.906609), abs=1e-6)
    found = saved["out_of_scope"]["detectors"][0]["result"]
    ranked = found["auroc"]["value"], found["average_precision"]["value"]
    assert ranked == pytest.approx((0.933571, 0.749033), abs=1e-6)
    curve = {each["coverage"]: each["accuracy"] for each in saved["abstention"]["points"]}
    assert [curve[at] for at in (0.5, 0.8, 1)] == pytest.approx(
        [0.981455, 0.900455, 0.748727], abs=1e-6
    )


def test_a_certificate_that_fails_on_shifted_rows_says_so(real_data):
    roles = {"label": "label", "model": "pred@confidence", "out_of_scope": "is_oos"}
    tuning = {"validation": real_data / "clinc150/val.csv", "min_accuracy": 0.95}
    report = hs.evaluate(real_data / "clinc150/test.csv", metrics="accuracy", **roles, **tuning)
    status, words = answer(compose(report._evaluation), CONFIDENCE)
    assert status.tone == "bad"
    for text in (words, " ".join(repr(report).split())):
        assert in_order(text, "at least 95%", "test rows", "93.5% (92.7% to 94.3%)")


def test_support2_against_the_physicians(real_data):
    roles = {"label": "died_180d", "model": "p_model", "current": "p_physician", "missing": "drop"}
    path = real_data / "support2/predictions.csv"
    report = hs.evaluate(path, metrics="roc_auc", method="delong", **roles)
    found, saved = report.comparison("roc_auc"), report.to_dict()
    limits = found.difference.low, found.difference.high
    assert (found.difference.n, found.p_value) == (7472, pytest.approx(0.8255605948))
    assert limits == pytest.approx((-0.0128153151, 0.0102244804))
    assert saved["process"]["model_there"][0]["value"] == pytest.approx(0.7852335453)
    physicians = saved["calibration"][1]["result"]
    parts = physicians["miscalibration"], physicians["discrimination"]
    assert parts == pytest.approx((0.005048, 0.062991), abs=1e-6)


def test_compas_against_people_allows_for_cases_and_people(real_data):
    def lead(**design):
        roles = {"label": "label", "model": "compas_decile", "current": "human_prob"}
        path, cut = real_data / "human_vs_compas/judgements.csv", {"compas_decile": 5}
        report = hs.evaluate(path, metrics="accuracy", threshold=cut, **roles, **design)
        difference = report.comparison("accuracy").difference
        return round(difference.value, 3), round((difference.high - difference.low) / 3.92, 3)

    assert lead(id="case", rater="participant") == (0.034, 0.018)
    assert lead() == (0.034, 0.008)
