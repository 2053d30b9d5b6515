"""Each flag of `howsure report` changes what it says it does."""

import hashlib
import math
from pathlib import Path

import polars as pl
import pytest

import howsure as hs

BASE = "test.csv --label late --model new"
ACCURACY = f"{BASE} --metric accuracy"
pytestmark = pytest.mark.usefixtures("rows")


def values(report, system=None):
    system = system or report["systems"][0]["name"]
    whole = (each for each in report["estimates"] if not each["slice"])
    return {each["metric"]: each["value"] for each in whole if each["system"] == system}


def limits(report):
    return report["estimates"][0]["low"], report["estimates"][0]["high"]


def test_probabilities_get_the_usual_metrics_and_the_naive_baseline(saved):
    report = saved(BASE)
    losses = {0.9: 85, 0.4: 15}  # The probability that was given to the truth, and how often.
    expected = {
        "accuracy": 0.85,
        "precision": 30 / 35,
        "recall": 0.75,
        "f1": 0.8,
        "roc_auc": 1 - 10 * 5 / (40 * 60),
        "average_precision": 0.75 + 0.25 * 40 / 45,
        "brier": sum((1 - p) ** 2 * n for p, n in losses.items()) / 100,
        "log_loss": -sum(math.log(p) * n for p, n in losses.items()) / 100,
    }
    assert next(iter(values(report))) == "roc_auc"
    assert values(report) == pytest.approx(expected)
    assert values(report, "naive")["accuracy"] == 0.6


def test_the_flags_give_what_evaluate_gives(saved):
    report = saved(f"{BASE} --baseline old --slice city --group crew --margin 0.05")
    roles = {"label": "late", "model": "new", "baselines": "old", "slices": "city"}
    in_python = hs.evaluate("test.csv", group="crew", margin=0.05, **roles).to_dict()
    for part in ("estimates", "comparisons", "slice_tests", "curves", "confusion", "settings"):
        assert report[part] == in_python[part]


def test_metrics_keep_their_order_and_the_margin_is_the_firsts(saved):
    report = saved(f"{BASE} --baseline old --metric recall --metric accuracy --margin 0.5")
    assert list(values(report)) == ["recall", "accuracy"]
    verdicts = [
        (c["margin"], c["verdict"]) for c in report["comparisons"] if c["baseline"] == "old"
    ]
    assert verdicts == [(0.5, "equivalent"), (None, "better")]


def test_systems_take_names_and_thresholds_of_their_own(saved):
    report = saved(
        "test.csv --label late --model mine=new --baseline theirs=old --metric recall "
        "--threshold 0.8 --threshold mine=0.4"
    )
    assert (values(report, "mine"), values(report, "theirs")) == ({"recall": 1}, {"recall": 0})


def test_the_positive_class_can_be_named(saved, rows):
    rows.with_columns(late=pl.col("late").replace_strict({1: "delayed", 0: "prompt"})).write_csv(
        "test.csv"
    )
    assert values(saved(f"{BASE} --metric recall --positive delayed")) == {"recall": 0.75}


def test_scores_for_the_other_class_are_not_flipped_unasked(saved, refused):
    assert "--class new=1" in refused(f"report {ACCURACY} --positive 0")
    assert values(saved(f"{ACCURACY} --positive 0 --class new=1")) == {"accuracy": 0.85}
    assert values(saved(f"{ACCURACY} --positive 0 --class new=0")) == {"accuracy": 0.15}


def test_one_mistyped_probability_is_pointed_out(howsure, rows):
    rows[10, "new"] = 90
    rows.write_csv("test.csv")
    result = howsure(f"report {BASE} -o r.md")
    assert "line 12" in result.err


def test_logits_give_what_their_probabilities_give(saved, rows):
    expected = values(saved(BASE))
    rows.with_columns(new=(pl.col("new") / (1 - pl.col("new"))).log()).write_csv("test.csv")
    assert values(saved(f"{BASE} --logits")) == pytest.approx(expected)
    assert list(values(saved(BASE))) == ["roc_auc", "average_precision"]


def test_a_column_per_class_and_a_label_with_its_confidence(saved):
    Path("pets.csv").write_text(
        "pet,p_dog,p_cat,p_fish,said,sure\n"
        "cat,0.1,0.8,0.1,cat,0.8\ndog,0.6,0.3,0.1,cat,0.5\n"
        "fish,0.1,0.2,0.7,fish,0.7\nfish,0.5,0.1,0.4,dog,0.5\n"
    )
    report = saved("pets.csv --label pet --model 'net=p_*' --baseline llm=said@sure")
    assert report["task"] == "multiclass"
    assert (values(report, "net")["accuracy"], values(report, "llm")["accuracy"]) == (0.75, 0.5)


def test_the_task_settles_what_whole_numbers_mean(saved, refused):
    Path("stars.csv").write_text("stars,guess\n1,1\n2,2\n3,5\n5,5\n")
    flags = "stars.csv --label stars --model guess"
    assert "--task multiclass or --task regression" in refused(f"report {flags}")
    assert values(saved(f"{flags} --task multiclass"))["accuracy"] == 0.75
    assert values(saved(f"{flags} --task regression"))["mae"] == 0.5


@pytest.mark.parametrize(
    ("flag", "verdict"),
    [("", "higher"), ("--better higher", "better"), ("--better lower", "worse")],
)
def test_ready_made_scores_take_a_direction(saved, flag, verdict):
    Path("judge.csv").write_text("a,b\n" + "5,3\n4,4\n4,2\n" * 20)
    report = saved(f"judge.csv --metric mean --model a --baseline b {flag}")
    assert report["comparisons"][0]["difference"]["value"] == pytest.approx(4 / 3)
    assert report["comparisons"][0]["verdict"] == verdict


def test_bounds_give_perfect_scores_an_interval(saved):
    Path("judge.csv").write_text("id,a\n" + "x,5\n" * 30)
    assert limits(saved("judge.csv --task scores --model a")) == (None, None)
    low, high = limits(saved("judge.csv --task scores --model a --bounds 1 5"))
    assert 4 < low < high == 5


@pytest.mark.parametrize(
    ("policy", "accuracy", "used"), [("wrong", 0.8, 100), ("drop", 80 / 95, 95)]
)
def test_missing_predictions_count_as_asked(saved, rows, policy, accuracy, used):
    rows.with_columns(new=pl.when(pl.col("id") >= "r005").then("new")).write_csv("test.csv")
    report = saved(f"{ACCURACY} --missing {policy}")
    assert values(report) == pytest.approx({"accuracy": accuracy})
    assert (report["rows"]["read"], report["rows"]["used"]) == (100, used)


def test_a_critical_slice_is_reported_and_reaches_the_summary(howsure, saved):
    report = saved(f"{ACCURACY} --critical city=zürich")
    marked = {each["slice"][0]["value"]: each["critical"] for each in report["slices"]}
    assert marked == {"São Paulo": False, "Zürich": True}
    summary = howsure(f"report {ACCURACY} --critical city -o r.md").out
    assert "Zürich" in summary
    assert "São Paulo" in summary


@pytest.mark.parametrize(
    ("flag", "count", "units"), [("group", "groups", 25), ("time", "blocks", 10)]
)
def test_related_rows_widen_the_interval(saved, rows, flag, count, units):
    rows.with_columns(crew=pl.int_range(100) // 4).write_csv("test.csv")
    report, plain = saved(f"{ACCURACY} --{flag} crew"), limits(saved(ACCURACY))
    assert (report["design"][flag], report["design"][count]) == ("crew", units)
    assert limits(report)[0] < plain[0] < plain[1] < limits(report)[1]


def test_weights_and_strata(saved, rows):
    rows.with_columns(w=3 - 2 * pl.col("late")).write_csv("test.csv")
    report = saved(f"{ACCURACY} --weight w --stratum late")
    assert values(report) == pytest.approx({"accuracy": (30 + 3 * 55) / (40 + 3 * 60)})
    assert report["design"]["strata"] == 2
    assert report["design"]["effective_rows"] == pytest.approx(220**2 / (40 + 9 * 60))


@pytest.mark.parametrize(("flag", "factor"), [("", 2), ("--adjust bh", 1)])
def test_the_adjustment_of_two_equal_tests(saved, flag, factor):
    first = saved(f"{ACCURACY} --baseline a=old --baseline b=old {flag}")["comparisons"][0]
    assert first["p_value"] == pytest.approx(math.erfc(math.sqrt(15 / 2)))  # McNemar: 15 to 0.
    assert first["p_adjusted"] == pytest.approx(factor * first["p_value"])


def test_a_textbook_method_at_another_level(saved):
    reach = 1.6448536 * math.sqrt(0.85 * 0.15 / 100)
    report = saved(f"{ACCURACY} --method wald --confidence-level 0.9")
    assert limits(report) == pytest.approx((0.85 - reach, 0.85 + reach))


def test_the_seed_and_the_number_of_resamples_fix_the_draws(saved):
    def drawn(flags):
        return limits(saved(f"{BASE} --metric roc_auc --method bootstrap {flags}"))

    assert drawn("--seed 1") == drawn("--seed 1")
    assert drawn("--seed 1") != drawn("--seed 2")
    assert drawn("--seed 1") != drawn("--seed 1 --n-resamples 200")


def test_the_title_the_description_and_the_provenance_are_kept(saved):
    flags = f"{ACCURACY} --title 'Late & <early>' --about 'All of May.'"
    report = saved(flags)
    assert (report["title"], report["about"]) == ("Late & <early>", "All of May.")
    assert report["provenance"]["command"] == f"howsure report {flags} -o saved.json"
    digest = hashlib.sha256(Path("test.csv").read_bytes()).hexdigest()
    assert [each["sha256"] for each in report["provenance"]["sources"]] == [digest]
