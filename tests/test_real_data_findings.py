"""On public data sets, the first screen and the terminal say the finding."""

import polars as pl
import pytest
from report.documents import in_order, report_of, shown

import howsure as hs
from howsure._report.compose import compose

COMPAS_PLAN = """
format = 1
[data]
test = '{}'
label = "two_year_recid"
slices = ["race", "sex"]
[systems]
model = "decile_score"
threshold = 5
[analysis]
metrics = ["roc_auc"]
[[targets]]
metric = "roc_auc"
at_least = 0.65
"""


def says(report, *phrases):
    for text in (shown(compose(report._evaluation), "summary"), " ".join(repr(report).split())):
        assert [each for each in phrases if each not in text] == []


@pytest.mark.parametrize("is_planned", [False, True])
def test_compas_wrongly_flags_more_african_americans(is_planned, real_data, tmp_path):
    """ProPublica's table has 805 of 1,795, and 349 of 1,488."""
    file, plan = real_data / "compas/compas.csv", tmp_path / "plan.toml"
    plan.write_text(COMPAS_PLAN.format(file))
    roles = {"label": "two_year_recid", "model": "decile_score", "slices": ["race", "sex"]}
    report = report_of(plan) if is_planned else hs.evaluate(file, **roles, threshold=5)
    says(
        report, "race is African-American", f"flags {805 / 1795:.1%}", f"{349 / 1488:.1%} for Cauc"
    )


def test_bike_rentals_are_predicted_too_low(real_data):
    file = real_data / "bike_hourly/predictions.csv"
    roles = {"label": "cnt", "model": "pred_gbm", "baselines": "pred_last_week", "time": "time"}
    rows = pl.read_csv(file, infer_schema_length=None).drop_nulls("pred_last_week")
    assert round((rows["cnt"] - rows["pred_gbm"]).mean()) == 79
    says(hs.evaluate(file, **roles, missing="drop"), "low, by 79", "worse than pred_last_week")


def test_cifar10_is_overconfident_and_confuses_cats_with_dogs(real_data):
    report = hs.evaluate(real_data / "cifar10_probs/predictions.parquet", metrics="accuracy")
    confusions = "cat taken for dog (78", "dog taken for cat (76", "airplane taken for ship (31"
    says(report, "overconfident", *confusions)
    assert in_order(" ".join(repr(report).split()), *confusions)


def test_pubmedqa_names_what_ran_and_the_answers_that_could_not_be_parsed(real_data):
    report = hs.evaluate([real_data / "lmeval_pubmedqa" / run for run in ("level1", "baseline")])
    says(report, "Meditron3-8B on pubmedqa_generation", "could not be parsed", "32%", "159 of 500")
