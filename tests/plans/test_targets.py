"""Targets, claims and quotes, on figures that can be counted by hand.

Of 100 rows, 40 are late. `new` finds 30 with 5 false alarms, and `old` 20 with 10.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from plans.conftest import add, edit, section
from report.documents import in_order
from scipy.stats import binom
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

import howsure as hs
from benchmarks import targets as simulation
from benchmarks.in_process import without_workers
from howsure._core.inference.requirements import Requirement


def target(**keys):
    add("[[targets]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))


def page():
    hs.load("out.json").save("out.md")
    return Path("out.md").read_text("utf-8")


def test_the_edges_of_the_interval_decide_and_a_miss_outranks_the_undecided(plan, run):
    low, high = proportion_confint(30, 40, method="wilson")
    target(metric="recall", at_least=low - 1e-6)
    assert run("--exploratory")[0] == 0
    target(metric="recall", at_least=low + 1e-6)
    target(metric="recall", at_least=high - 1e-6)
    assert run("--exploratory")[0] == 4
    target(metric="recall", at_least=high + 1e-6)
    target(metric="false_negative_rate", at_most=1 - high - 1e-6)
    target(metric="recall", at_least=0.5, at_most=0.8)
    code, writeup, said = run("--exploratory")
    outcomes = ["met", "met", "undecided", "undecided", "missed", "missed", "undecided"]
    assert (code, [each["outcome"] for each in writeup["targets"]]) == (3, outcomes)
    assert "Of 7 targets, 2 are missed, 3 are undecided and 2 are met." in said
    assert f"{low:.2%} to" in page()  # At 59.8%, it would seem to miss the second bar.


def test_targets_are_judged_on_the_intervals_that_the_report_prints(plan, run):
    edit("plan.toml", 'baselines = ["old"]', 'current = "old"')
    target(metric="accuracy", versus="current", at_least=-0.02)
    target(metric="roc_auc", versus="naive", at_least=0.1)
    target(metric="Recall", slice="CITY = zürich", at_least=0.1)
    target(metric="ece", at_most=0.5)
    target(metric="calibration_slope", at_least=0.8, at_most=1.2)
    found = [each["found"]["estimate"] for each in run("--exploratory")[1]["targets"][1:]]
    report = hs.load("out.json")
    calibration = report._evaluation.calibration[0].result
    printed = [
        report.comparison("accuracy", "old").difference,
        report.comparison("roc_auc", "naive").difference,
        report.estimate("recall", slice="city=Zürich"),
        calibration.debiased,
        calibration.slope,
    ]
    assert [(e["low"], e["high"]) for e in found] == [(e.low, e.high) for e in printed]


def test_a_miss_has_its_gap_its_causes_and_what_would_close_it(plan, run):
    late = pl.int_range(100).is_between(30, 39)
    plan.select(
        "id",
        "late",
        city=pl.when(late | (pl.int_range(100) > 89)).then(pl.lit("far")).otherwise(pl.lit("near")),
    ).write_csv("test.csv")
    target(metric="recall", at_least=0.9)
    shortfall = run("--exploratory")[1]["targets"][1]["shortfall"]
    low, high = proportion_confint(30, 40, method="wilson")
    assert [shortfall["gap"][k] for k in ("value", "low", "high")] == pytest.approx(
        [0.15, 0.9 - high, 0.9 - low]
    )
    where, kind = shortfall["causes"]
    assert (where["slice"][0]["value"], where["rows"], where["then"], where["weaker"]) == (
        "far",
        20,
        1,
        True,
    )
    assert (kind["errors"], kind["rows"], kind["closes"]) == (
        "Missed positives",
        10,
        pytest.approx(0.25 / 0.15),
    )
    assert (shortfall["errors"], shortfall["to_mend"]) == (10, 6)
    assert (shortfall["retuned"]["threshold"], shortfall["retuned"]["precision"]["value"]) == (
        0.4,
        40 / 45,
    )
    assert "(clearly weaker)" in page()
    assert "if about 6 of 10 errors were put right" in page()
    assert in_order(section("limitations"), "Do not use for", "recall to be at least 90%")


@pytest.mark.parametrize("name", ["mae", "roc_auc", "log_loss", "f1_macro", "mean"])
def test_mending_that_many_rows_reaches_the_bar_by_another_librarys_count(howsure, run, name):
    rng = np.random.default_rng(0)
    y, classes = rng.integers(2, size=300), rng.integers(3, size=300)
    p = np.clip(0.3 * y + 0.7 * rng.random(300), 0.01, 0.99)
    guess = np.where(rng.random(300) < 0.5, classes, 0)
    truth, said, score, bar, ranked = {
        "mae": (y + 0.5, p, metrics.mean_absolute_error, ("at_most", 0.3), np.abs(y + 0.5 - p)),
        "roc_auc": (y, p, metrics.roc_auc_score, ("at_least", 0.97), None),
        "log_loss": (y, p, metrics.log_loss, ("at_most", 0.2), np.abs(y - p)),
        "f1_macro": (
            classes,
            guess,
            lambda a, b: metrics.f1_score(a, b, average="macro"),
            ("at_least", 0.9),
            None,
        ),
        "mean": (np.ones(300), p, lambda _, b: b.mean(), ("at_least", 0.7), 1 - p),
    }[name]
    pl.DataFrame({"y": truth, "p": said}).write_csv("t.csv")
    role = '[analysis]\nbetter = "higher"\nbounds = [0, 1]' if name == "mean" else 'label = "y"'
    Path("plan.toml").write_text(
        f'format = 1\n[data]\ntest = "t.csv"\n{role}\n[systems]\nmodel = "p"\n'
    )
    target(metric=name, **dict([bar]))
    shortfall = run("--exploratory")[1]["targets"][0]["shortfall"]
    if name == "f1_macro":
        mended = np.where(classes == 1, 1, guess)
        then = next(
            e["then"] for e in shortfall["causes"] if e["errors"] == 'Class "1" taken for "0"'
        )
        assert then == pytest.approx(score(truth, mended))
        return
    if name == "roc_auc":
        ranked = np.array(
            [np.mean((p[y != own] > at) == own) for own, at in zip(y, p, strict=True)]
        )
    order, sign = np.argsort(-ranked, kind="stable"), 1 if bar[0] == "at_least" else -1

    def lead(count):
        return sign * (
            score(truth, np.where(np.isin(np.arange(300), order[:count]), truth, said)) - bar[1]
        )

    spare = name == "roc_auc"  # Its rows tie.
    assert lead(shortfall["to_mend"] + spare) >= 0 > lead(shortfall["to_mend"] - 1 - spare)


@pytest.mark.parametrize(
    ("rows", "right", "bar"), [(100, 85, 0.8), (400, 380, 0.93), (200, 120, 0.64)]
)
def test_the_rows_needed_decide_it_about_four_times_in_five(rows, right, bar):
    found = hs.estimate("accuracy", [1] * rows, [1] * right + [0] * (rows - right))
    needed = Requirement(bar, 1).rows_to_decide(found, rows, is_flat=False)
    counts = np.arange(needed + 1)
    low, high = proportion_confint(counts, needed, method="wilson")
    decided = low >= bar if right / rows > bar else high < bar
    assert 0.75 < binom.pmf(counts[decided], needed, right / rows).sum() < 0.92


def test_a_target_that_is_just_missed_is_called_met_at_most_one_time_in_twenty():
    asked = simulation.targets(400_000)
    rates = simulation.called_met(simulation.Setting(100), 80, asked)
    assert np.mean(list(rates.values())) <= 0.05
    assert max(rates.values()) * 80 <= binom.ppf(0.99, 80, 0.05)
    easy = {"Accuracy": asked["Accuracy"] | {"at_least": 0.5}}
    assert simulation.called_met(simulation.Setting(100), 3, easy) == {"Accuracy": 1}


@pytest.fixture
def stressed(plan):
    """A model that is right on clean numbers, and less so the more noise there is."""
    x = np.random.default_rng(0).normal(size=400)

    def save(predict, **options):
        tests = hs.stress.perturbation("table.noise", [0.01, 2.0])
        hs.stress.run(predict, {"x": x}, x > 0, tests=tests, metric="accuracy", **options).save(
            "s.json"
        )

    save(lambda rows: np.asarray(rows["x"]) > 0)
    add('[evidence]\nstress = "s.json"\n')
    return save


def test_targets_under_stress(stressed, run, refused):
    target(metric="accuracy", stress="noise", severity=2, versus="original", at_least=-0.05)
    target(metric="flips", stress="table.noise", severity=0.01, at_most=0.05)
    target(metric="accuracy", stress="table.noise", severity=0.01, at_least=0.9)
    _, missed, flips, level = run("--exploratory")[1]["targets"]
    mild, hard = hs.stress.load("s.json").tests
    assert (missed["found"]["estimate"]["low"], missed["shortfall"]["met_at"]) == (
        hard.effect.difference.low,
        0.01,
    )
    assert (flips["outcome"], flips["found"]["estimate"]["high"]) == ("met", mild.flips.high)
    assert level["found"]["estimate"]["low"] == mild.stressed.low
    assert in_order(section("limitations"), "Do not use for", "200% noise")
    stressed(lambda rows: np.asarray(rows["x"]) > 0, confidence_level=0.8)
    assert "confidence level is 0.8, and the plan's is 0.95" in refused("run --exploratory")


def test_a_figure_that_leaves_out_failed_calls_is_not_called_met(stressed, run):
    saved = json.loads(Path("s.json").read_text())
    saved["result"]["tests"][0]["failed"] = 7
    Path("s.json").write_text(json.dumps(saved))
    target(metric="accuracy", stress="table.noise", severity=0.01, at_least=0.9)
    code, _, said = run("--exploratory")
    assert code == 4
    assert "7 of 398 calls failed" in said
    assert "leaves out 7 calls that failed" in section("targets")


def test_each_claim_is_supported_not_shown_or_contradicted(stressed, run):
    claims = {
        'that = "Better than old."': "supported",
        'that = "better than old"\nmetric = "specificity"\nslice = "city=Zürich"': "not shown",
        'that = "better than old"\nmetric = "mcc"': "not shown",
        'that = "no worse than old"\nwithin = 0.01': "supported",
        'that = "no worse than old"': "not shown",
        'that = "equivalent to old"\nwithin = 0.02': "contradicted",
        'that = "equivalent to old"\nwithin = 0.4': "supported",
        'that = "calibrated"': "contradicted",
        'that = "calibrated"\nwithin = 0.5': "supported",
        'that = "calibrated"\nwithin = 0.15': "not shown",
        'that = "robust to noise"': "contradicted",
        'that = "robust to noise"\nwithin = 0.05': "contradicted",
        'that = "robust to noise"\nwithin = 0.05\nseverity = 0.01': "supported",
        'that = "robust to noise"\nseverity = 0.01': "not shown",
        'that = "robust to typos"\nwithin = 0.5': "not shown",
    }
    add("".join(f"[[claims]]\n{each}\n" for each in claims))
    edit("plan.toml", '["accuracy"]', '["accuracy", "specificity", "f1", "recall"]')
    code, writeup, _ = run("--exploratory")
    assert (code, dict(zip(claims, (e["outcome"] for e in writeup["claims"]), strict=True))) == (
        0,
        claims,
    )


def test_the_reverse_of_a_supported_claim_is_contradicted(plan, run):
    edit("plan.toml", 'model = "new"\nbaselines = ["old"]', 'model = "old"\nbaselines = ["new"]')
    edit("plan.toml", "format = 1", 'format = 1\nclaims = ["better than new", "no worse than new"]')
    assert [each["outcome"] for each in run("--exploratory")[1]["claims"]] == ["contradicted"] * 2
    assert in_order(section("targets"), "no worse than new on accuracy", "does not hold")
    assert in_order(section("summary"), "claim", "better than new", "does not hold")


def test_a_met_target_does_not_hide_a_loss_to_the_baseline(plan, run):
    edit("plan.toml", 'model = "new"\nbaselines = ["old"]', 'model = "old"\nbaselines = ["new"]')
    edit("plan.toml", "at_least = 0.7", "at_least = 0.5")
    code, _, said = run("--exploratory")
    assert code == 0
    assert "On accuracy, it is worse than new" in said


def test_prose_quotes_live_results_and_stays_whole_and_plain(plan, run):
    long = "word " * 900 + "end"
    add(
        '[writeup]\nsummary = "{accuracy}; {accuracy of old}; '
        '{accuracy versus old}; {rows} {{x}}"\n'
        f'slices = """<b>{{accuracy on city=Zürich}}</b>\n\n{long}"""\nhuman = "We asked around."\n'
    )
    said = run("--exploratory")[2]
    assert "85.0% (76.7% to 90.7%); 70.0% (60.4% to 78.1%); +15.0 points" in said
    assert "100 {x}" in said
    assert long in page()
    assert r"\<b\>84.0% (" in page()
    assert in_order(section("human"), "not checked", "authors", "We asked around.")
    edit("predictions.csv", "r035,0.4", "r035,0.9")
    assert "86.0% (" in run("--exploratory")[2].partition("The authors add")[2]


def test_a_stress_run_must_be_of_the_model_as_the_plan_uses_it(stressed, run, refused):
    def old(rows):
        return 1 / (1 + np.exp(-np.asarray(rows["x"])))

    target(metric="accuracy", stress="noise", severity=0.01, at_least=0.5)
    stressed(old)
    assert 'The stress run is of "old", which is not the model.' in refused("run --exploratory")
    old.__name__ = "predict"
    stressed(old, threshold=0.8)
    assert "threshold is 0.8, and the plan's is 0.5" in refused("run --exploratory")
    stressed(old)
    assert "The stress tests are of predict, which is taken to be new." in run("--exploratory")[2]


def test_a_claim_is_told_with_its_scope_and_a_slip_in_it_is_refused(plan, run, refused):
    add('[[claims]]\nthat = "better than old"\nslice = "city=Zürich"\n')
    run("--exploratory")
    assert in_order(section("targets"), "etter than old on accuracy", "Zürich", "not registered")
    add('metric = "acuracy"')
    assert 'Did you mean "accuracy"?' in refused("run --exploratory")
    edit("plan.toml", 'metric = "acuracy"', '[[claims]]\nthat = "better than odl"')
    assert 'Did you mean "old"?' in refused("run --exploratory")


def test_a_large_slice_that_holds_the_whole_gap_is_named_and_a_bar_may_be_out_of_reach(plan, run):
    place = pl.int_range(100)
    plan.select("id", "late", city=place < 90, crew=pl.format("c{}", place // 4)).write_csv(
        "test.csv"
    )
    edit("plan.toml", '["city"]', '["city", "crew"]')
    target(metric="accuracy", at_least=0.99)
    target(metric="accuracy", versus="old", at_least=0.4)
    run("--exploratory")
    assert "Without the rows where `city` is `true`, the estimate would reach the bar." in page()
    assert "Nothing would: on these rows, it would be missed with every error put right." in page()


@pytest.mark.parametrize(("bar", "is_ruled_out"), [(None, False), (0.3, False), (0.9, True)])
def test_a_weak_slice_is_ruled_out_only_by_a_missed_target(plan, run, bar, is_ruled_out):
    plan.select("id", "late", city=pl.int_range(100).is_between(20, 59)).write_csv("test.csv")
    if bar:
        target(metric="accuracy", slice="city=true", at_least=bar)
    run("--exploratory")
    assert "worse where city is true" in section("summary")
    assert in_order(section("limitations"), "Do not use for", "city is true") == is_ruled_out


def test_a_plan_on_a_cluster_is_judged_alike_and_held_to_its_files(rows, howsure, run):
    Path("plan.toml").write_text(
        'format = 1\n[data]\ntest = "test.csv"\nlabel = "late"\nslices = "crew"\n'
        '[systems]\nmodel = "new"\n[analysis]\n'
    )
    target(metric="recall", at_least=0.95)
    local = run("--exploratory")[1]["targets"][0]
    edit("plan.toml", "[analysis]", '[analysis]\nscheduler = "here"')
    with without_workers():
        assert howsure("register").code == 0
        code, writeup, _ = run()
        found = writeup["targets"][0]
        assert (code, found["shortfall"]["gap"]) == (3, local["shortfall"]["gap"])
        assert found["shortfall"]["causes"] == local["shortfall"]["causes"][:-1] != []
        edit("test.csv", "r035,1", "r035,0")
        assert run()[0] == 5
