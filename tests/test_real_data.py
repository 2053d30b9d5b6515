"""Public data sets give their published figures, or those of other software."""

import polars as pl
import pytest
from report.documents import shown

import howsure as hs
from howsure._report.compose import compose


def limits(estimate):
    return estimate.low, estimate.high


def triple(estimate):
    return estimate.value, estimate.low, estimate.high


def width(estimate):
    return estimate.high - estimate.low


def test_340_of_400():
    labels, predictions = [1] * 400, [1] * 340 + [0] * 60
    assert triple(hs.estimate("accuracy", labels, predictions)) == pytest.approx(
        (0.850, 0.812, 0.882), abs=5e-4
    )
    wald = hs.estimate("accuracy", labels, predictions, method="wald")
    assert limits(wald) == pytest.approx((0.815, 0.885), abs=5e-4)


# The file and its label, for each set that has figures from R's pROC 1.19.1.
RANKED = {
    "asah": ("asah/asah.csv", "poor"),
    "compas": ("compas/compas.csv", "two_year_recid"),
    "sst2": ("sst2/dev.csv", "label"),
}


@pytest.mark.parametrize(
    ("name", "score", "expected"),
    [
        ("asah", "wfns", (0.8236788618, 0.7485348878, 0.8988228358)),
        ("asah", "ndka", (0.611957994579946, 0.501244999271703, 0.722670989888189)),
        ("asah", "s100b", (0.7313685637, 0.6301182118, 0.8326189156)),
        ("compas", "decile_score", (0.7021662544, 0.6902318782, 0.7141006306)),
        ("compas", "v_decile_score", (0.6721113704, 0.6598738054, 0.6843489353)),
        ("compas", "priors_count", (0.6703926112, 0.6580781720, 0.6827070504)),
        ("sst2", "p_logreg", (0.9113096742, 0.8927274215, 0.9298919268)),
        ("sst2", "p_nb", (0.9075734613, 0.8885095679, 0.9266373547)),
    ],
)
def test_delong_intervals_are_procs(real_data, name, score, expected):
    file, label = RANKED[name]
    rows = pl.read_csv(real_data / file)
    auc = hs.estimate("roc_auc", rows[label], rows[score], method="delong")
    assert triple(auc) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "model", "baseline", "p_value", "interval"),
    [
        ("asah", "wfns", "s100b", 0.0271757822291882, (0.0104061769564846, 0.174214419249478)),
        ("asah", "wfns", "ndka", 0.00514557970691098, (0.0634011709, 0.3600405635)),
        ("asah", "ndka", "s100b", 0.164295175223054, (-0.2876917446, 0.0488706064)),
        ("compas", "decile_score", "v_decile_score", 1.885700483e-12, (0.021690675, 0.038419093)),
        ("compas", "decile_score", "priors_count", 5.2285616e-06, (0.0181030158, 0.0454442706)),
        ("compas", "v_decile_score", "priors_count", 0.8343647373, (-0.0143912068, 0.0178287251)),
        ("sst2", "p_logreg", "p_nb", 0.4915857777, (-0.0069107218, 0.0143831475)),
    ],
)
def test_paired_delong_tests_are_procs(real_data, name, model, baseline, p_value, interval):
    file, label = RANKED[name]
    report = hs.evaluate(
        real_data / file,
        label=label,
        model=model,
        baselines=baseline,
        metrics="roc_auc",
        method="delong",
    )
    comparison = report.comparison("roc_auc")
    assert comparison.p_value == pytest.approx(p_value, rel=1e-7, abs=0)
    assert limits(comparison.difference) == pytest.approx(interval, abs=1e-9)


def test_asah_with_its_own_words_for_the_classes_and_holms_adjustment(real_data):
    report = hs.evaluate(
        real_data / "asah/asah.csv",
        label="outcome",
        positive="Poor",
        model="wfns",
        baselines=["s100b", "ndka"],
        method="delong",
    )
    assert report.estimate("roc_auc").value == pytest.approx(0.8236788618)
    assert report.comparison("roc_auc", "ndka").p_adjusted == pytest.approx(2 * 0.00514557970691098)
    assert report.comparison("roc_auc", "s100b").p_adjusted == pytest.approx(0.0271757822291882)


@pytest.fixture(scope="module")
def compas(real_data):
    return hs.evaluate(
        real_data / "compas/compas.csv",
        label="two_year_recid",
        model="pred_high",
        metrics=["recall", "false_positive_rate", "false_negative_rate"],
        slices="race",
    )


# The first three rows are ProPublica's, from "Machine Bias" (2016).
@pytest.mark.parametrize(
    ("race", "tn", "fp", "fn", "tp"),
    [
        (None, 2681, 1282, 1216, 2035),
        ("African-American", 990, 805, 532, 1369),
        ("Caucasian", 1139, 349, 461, 505),
        ("Asian", 21, 2, 3, 6),
        ("Hispanic", 318, 87, 129, 103),
        ("Native American", 5, 3, 1, 9),
        ("Other", 208, 36, 90, 43),
    ],
)
def test_compas_error_rates_by_race(compas, race, tn, fp, fn, tp):
    for metric, errors, rows in [
        ("false_positive_rate", fp, fp + tn),
        ("false_negative_rate", fn, fn + tp),
    ]:
        rate = compas.estimate(metric, slice=race and {"race": race})
        assert (rate.value, rate.n) == (pytest.approx(errors / rows), rows)


def test_compas_flags_each_slice_on_the_metric_shown(compas):
    weaker = {
        (each["metric"], each["slice"][0]["value"]): each
        for each in compas.to_dict()["slice_tests"]
        if each["verdict"] == "weaker"
    }
    assert compas.estimate("recall", slice="race=Other").value == pytest.approx(0.32, abs=0.005)
    assert weaker["recall", "Other"]["rest"]["value"] == pytest.approx(0.64, abs=0.005)
    assert {race for metric, race in weaker if metric == "recall"} == {
        "Other",
        "Hispanic",
        "Caucasian",
    }
    assert {race for metric, race in weaker if metric == "false_positive_rate"} == {
        "African-American"
    }
    assert "Other" in shown(compose(compas._evaluation), "slices", folds=False)


@pytest.fixture(scope="module")
def bikes(real_data):
    def evaluate(model="pred_gbm", **options):
        file = real_data / "bike_hourly/predictions.csv"
        return hs.evaluate(file, label="cnt", model=model, slices="time", **options)

    return {
        "plain": evaluate(),
        "in time": evaluate(time="time"),
        "last week": evaluate("pred_last_week", missing="drop", metrics="mae"),
        "compared": evaluate(time="time", baselines="pred_last_week", missing="drop"),
    }


@pytest.mark.parametrize(
    ("period", "rows", "errors", "last_week"),
    [
        (None, 10937, (84.7656, 123.3086, -78.7210), 58.5589),
        ("2011Q4", 2203, (44.3228, 64.8990, -30.1809), 50.4666),
        ("2012Q1", 2176, (70.9327, 103.2947, -68.4484), 54.7019),
        ("2012Q2", 2182, (92.2327, 126.3730, -87.1196), 61.3986),
        ("2012Q3", 2208, (103.7280, 140.7715, -99.6309), 55.9977),
        ("2012Q4", 2168, (112.9177, 159.5643, -108.6067), 70.5993),
    ],
)
def test_bike_errors_by_quarter(bikes, period, rows, errors, last_week):
    part = period and {"time": period}
    found = [bikes["in time"].estimate(metric, slice=part) for metric in ("mae", "rmse", "bias")]
    assert [each.value for each in found] == pytest.approx(errors, abs=1e-4)
    assert found[0].n == rows
    assert bikes["last week"].estimate("mae", slice=part).value == pytest.approx(
        last_week, abs=1e-4
    )


def test_time_order_makes_the_bike_interval_about_four_times_wider(bikes):
    in_time, plain = bikes["in time"].estimate("mae"), bikes["plain"].estimate("mae")
    assert 3.4 < width(in_time) / width(plain) < 5
    assert "drift" in [note.code for note in in_time.warnings]


def test_the_bike_model_loses_to_last_weeks_count(bikes):
    report = bikes["compared"]
    assert report.comparison("mae").verdict == "worse"
    assert report.comparison("mae", "naive").verdict == "better"
    assert [each["rows"] for each in report.to_dict()["rows"]["left_out"]] == [52]


def test_the_worst_bike_quarter_has_an_interval_that_agrees_with_its_flag(bikes):
    tests = bikes["compared"].to_dict()["slice_tests"]
    last = next(t for t in tests if (t["metric"], t["slice"][0]["value"]) == ("mae", "2012Q4"))
    assert last["verdict"] == "weaker"
    assert last["low"] > last["rest"]["value"]


@pytest.fixture(scope="module")
def cifar(real_data):
    return hs.evaluate(real_data / "cifar10_probs/predictions.parquet", label="label", model="p_*")


def test_cifar10_from_a_column_per_class(cifar):
    expected = {"accuracy": 0.9294, "f1_macro": 0.929491, "log_loss": 0.249171, "brier": 0.109952}
    assert {name: cifar.estimate(name).value for name in expected} == pytest.approx(
        expected, abs=1e-6
    )
    assert cifar.estimate("accuracy", system="naive").value == pytest.approx(0.1)
    cells = cifar.to_dict()["confusion"]["cells"]
    assert sum(cell["rows"] for cell in cells if cell["truth"] == cell["predicted"]) == 9294


@pytest.fixture(scope="module")
def sst2(real_data):
    return hs.evaluate(
        real_data / "sst2/dev.csv", label="label", model="p_logreg", baselines="p_nb"
    )


def test_sst2_cannot_tell_its_two_models_apart(sst2):
    assert triple(sst2.estimate("accuracy")) == pytest.approx(
        (709 / 872, 0.785845, 0.837556), abs=1e-6
    )
    assert triple(sst2.estimate("accuracy", "p_nb")) == pytest.approx(
        (705 / 872, 0.781038, 0.833228), abs=1e-6
    )
    assert sst2.estimate("recall").n == 444
    comparison = sst2.comparison("accuracy")
    assert (comparison.verdict, comparison.disagreements) == ("inconclusive", 47 + 43)
    assert comparison.rows_needed > 872


def test_sst2_exact_mcnemar(real_data):
    rows = pl.read_csv(real_data / "sst2/dev.csv")
    columns = rows["label"], rows["p_logreg"], rows["p_nb"]
    exact = hs.compare("accuracy", *columns, method="mcnemar-exact")
    assert exact.p_value == pytest.approx(0.752033, abs=1e-6)


@pytest.fixture(scope="module")
def heart(real_data):
    files = [real_data / "heart/predictions.csv", real_data / "heart/patients.csv"]
    roles = {"id": "id", "label": "disease", "slices": "site"}
    return {
        "models": hs.evaluate(
            files, model="p_logreg", baselines="p_gbm", metrics=["roc_auc", "accuracy"], **roles
        ),
        "rule": hs.evaluate(files, model="st_rule", metrics="accuracy", missing="drop", **roles),
    }


@pytest.mark.parametrize(
    ("site", "rows", "without_rule", "expected"),
    [
        ("cleveland", 303, 0, (0.8720, 0.8178, 0.7855, 0.6964)),
        ("hungarian", 294, 0, (0.8772, 0.8777, 0.8129, 0.7959)),
        ("switzerland", 123, 6, (0.7565, 0.7636, 0.7480, 0.4188)),
        ("va", 200, 56, (0.7375, 0.7235, 0.7550, 0.6736)),
    ],
)
def test_heart_by_hospital(heart, site, rows, without_rule, expected):
    part = {"site": site}
    found = [
        heart["models"].estimate("roc_auc", slice=part),
        heart["models"].estimate("roc_auc", "p_gbm", part),
        heart["models"].estimate("accuracy", slice=part),
        heart["rule"].estimate("accuracy", slice=part),
    ]
    assert [each.value for each in found] == pytest.approx(expected, abs=1e-4)
    assert [each.n for each in found] == [rows, rows, rows, rows - without_rule]


def test_heart_stops_at_the_rules_missing_decisions(real_data):
    file = real_data / "heart/predictions.csv"
    with pytest.raises(hs.InputError, match=r'"st_rule".* 62 of 920 rows'):
        hs.evaluate(file, label="disease", model="p_logreg", baselines="st_rule")


def test_each_report_makes_a_page_under_a_megabyte(compas, bikes, cifar, sst2, heart, tmp_path):
    page = tmp_path / "report.html"
    for report in (compas, bikes["compared"], cifar, sst2, heart["models"]):
        report.save(page)
        assert "<svg" in page.read_text("utf-8")
        assert page.stat().st_size < 1_000_000
