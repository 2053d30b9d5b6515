"""Inputs that could give a confident wrong answer, and what they give instead."""

import numpy as np
import pytest
from report.documents import in_order

import howsure as hs

RNG = np.random.default_rng(0)
Y = RNG.random(300) < 0.5
P = np.clip(0.3 + 0.4 * Y + RNG.normal(0, 0.2, 300), 0.01, 0.99)
ACCURACY = np.mean((P >= 0.5) == Y)


def words(yes, no, mask=Y):
    return np.where(mask, yes, no)


def test_a_function_gets_booleans_from_a_boolean_column():
    def among_positives(y, p):
        return p[y].mean()

    report = hs.evaluate({"y": Y, "p": P}, label="y", model="p", metrics=among_positives)
    assert report.estimate("among_positives").value == pytest.approx(P[Y].mean())


@pytest.mark.parametrize("positive", ["yes", "no"])
@pytest.mark.parametrize("predicted", [P >= 0.5, (P >= 0.5) * 1])
def test_true_and_one_are_yes_whichever_class_is_positive(predicted, positive):
    result = hs.estimate("accuracy", words("yes", "no"), predicted, pos_label=positive)
    assert result.value == pytest.approx(ACCURACY)


def test_classes_numbered_in_an_unknown_order_are_refused():
    with pytest.raises(hs.InputError, match="share no class"):
        hs.estimate("accuracy", words("dog", "cat"), (P >= 0.5) * 1, pos_label="cat")


def test_a_star_leaves_out_a_column_with_another_role_or_for_no_class():
    table = {"y": words("spam", "ham"), "p_spam": P, "p_ham": 1 - P, "p_old": P**2}
    given = {"label": "y", "model": "p_*", "positive": "spam"}
    report = hs.evaluate(table, baselines="p_old", **given)
    assert report.estimate("accuracy").value == pytest.approx(ACCURACY)
    assert hs.evaluate(table, **given).estimate("accuracy").value == pytest.approx(ACCURACY)


def test_a_probability_is_not_taken_for_the_confidence_in_a_label():
    with pytest.raises(hs.InputError, match="not the confidence in that label"):
        hs.evaluate({"y": Y, "d": P >= 0.5, "p": P}, label="y", model="d@p")


def test_logits_are_not_mixed_with_probabilities_or_cut_at_probability_zero():
    logits = np.log(P / (1 - P))
    with pytest.raises(hs.InputError, match="applies to every system"):
        hs.compare("accuracy", Y, logits, P, logits=True)
    with pytest.raises(hs.InputError, match="A logit of 0"):
        hs.estimate("accuracy", Y, logits, logits=True, threshold=0)


def test_the_truth_is_no_prediction():
    with pytest.raises(hs.InputError, match="both as the truth"):
        hs.evaluate({"y": Y}, label="y", model="y")


@pytest.mark.parametrize("wrong_elsewhere", [0, 18])
def test_three_groups_that_agree_do_not_make_a_weak_slice_among_many(wrong_elsewhere):
    group = np.arange(40).repeat(25)
    part = np.where(group < 3, "few", np.where(group % 2, "odd", "even"))
    table = {"right": (group >= 3 + wrong_elsewhere) * 1, "group": group, "part": part}
    given = {"task": "scores", "better": "higher", "group": "group", "slices": "part"}
    tests = hs.evaluate(table, model="right", **given).to_dict()["slice_tests"]
    p_value = next(test["p_value"] for test in tests if test["slice"][0]["value"] == "few")
    chance = np.prod([(3 + wrong_elsewhere - i) / (40 - i) for i in range(3)])
    assert p_value >= chance / 2  # The exact mid-p.


def test_a_slice_where_the_naive_baseline_wins_is_named_beside_other_baselines():
    site = np.arange(300) < 100
    y = np.where(site, np.arange(300) >= 4, Y | (np.arange(300) % 7 == 0))
    table = {"y": y, "p": P, "q": P**1.1, "site": words("a", "b", site)}
    report = hs.evaluate(table, label="y", model="p", baselines="q", slices="site", threshold=0.5)
    assert report.comparison("accuracy", "naive", {"site": "a"}).verdict == "worse"
    assert "site is a, its accuracy is worse than that of a constant" in " ".join(
        str(report).split()
    )


def test_a_slice_that_lost_all_its_rows_is_named():
    site = np.arange(300) < 100
    table = {"y": Y, "p": np.where(site, np.nan, P), "site": words("a", "b", site)}
    report = hs.evaluate(table, label="y", model="p", critical="site=a", missing="drop")
    assert 'Could not test site = "a"' in " ".join(str(report).split())


def test_the_summary_gives_each_threshold_and_the_page_the_heaviest_mistake(tmp_path):
    table = {"y": Y * 1, "p": P, "q": P, "w": np.where(Y, 1, 100)}
    given = {"baselines": "q", "threshold": {"p": 0.6}, "weight": "w"}
    report = hs.evaluate(table, label="y", model="p", **given)
    assert "0.6 for p" in str(report)
    assert "0.5 for q" in " ".join(str(report).split())
    assert 1 < np.sum(Y & (P < 0.6)) / np.sum(~Y & (P >= 0.6)) < 100
    report.save(tmp_path / "report.md")
    page = (tmp_path / "report.md").read_text().replace("`", "").replace("*", "")
    assert in_order(page, "## Errors", "false alarms", "misses")


def _three_classes():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(12, 3))
    shares = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    table = {"y": list("abc") * 4}
    for prefix, matrix in (("z", logits), ("p", shares)):
        table |= {f"{prefix}_{name}": matrix[:, i] for i, name in enumerate("abc")}
    return table, logits


def test_class_probabilities_beside_class_logits_are_refused():
    with pytest.raises(hs.InputError, match="they are probabilities"):
        hs.evaluate(_three_classes()[0], label="y", model="z_*", baselines="p_*", logits=True)


def test_a_few_probabilities_beside_logits_are_refused():
    table = {"y": [0, 1] * 3, "z": [-2, 3, -1, 1, 0, 2], "p": [0.1, 0.9, 0.3, 0.6, 0.5, 0.7]}
    with pytest.raises(hs.InputError, match="all as logits"):
        hs.evaluate(table, label="y", model="z", baselines="p", logits=True)


def test_a_stray_column_among_logits_is_named():
    table, logits = _three_classes()
    with pytest.raises(hs.InputError, match='"z_max"'):
        hs.evaluate(table | {"z_max": logits.max(axis=1)}, label="y", model="z_*", logits=True)


def test_a_period_that_loses_all_its_rows_is_named():
    days = ["2024-01-05", "2024-01-06", "2024-01-07"] * 4
    table = {"y": [0, 1] * 6, "p": [0.2, 0.7, None] * 4, "day": days}
    report = hs.evaluate(table, label="y", model="p", slices="day", missing="drop").to_dict()
    (message,) = [w["message"] for w in report["warnings"] if w["code"] == "slice_left_out"]
    assert "2024-01-07" in message
    assert len(report["slices"]) == 2


@pytest.mark.parametrize("role", ["groups", "time"])
def test_scores_that_run_the_wrong_way_by_the_luck_of_a_few_groups_are_scored(role):
    y, design = np.repeat([0, 1], 240), {role: np.arange(480) // 40}
    p = np.repeat([0.9, 0.8, 0.6, 0.5, 0.3, 0.2, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1], 40)
    with pytest.raises(hs.InputError, match="lower for the positive class"):
        hs.estimate("roc_auc", y, p)
    assert hs.estimate("roc_auc", y, p, **design).value < 0.5
    assert hs.abstention.detection(y, p, **design).auroc.value < 0.5


def test_reversed_scores_are_refused_on_a_few_groups_too():
    with pytest.raises(hs.InputError, match="lower for the positive class"):
        hs.estimate("roc_auc", Y, 1 - P, groups=np.arange(300) // 50)
