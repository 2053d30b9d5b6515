"""Cases 38 to 40 and 46: outputs that can be scored, but not as what they are taken for."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

import howsure as hs
from howsure._tasks.classification.reading.misreadings import CLEARLY, association, likely_meanings


def binary(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    return y, expit(1.5 * (y - 0.5) + rng.normal(size=rows))


def three_classes(rows=300):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=rows)
    return y, np.where(rng.random(rows) < 0.9, y, (y + rng.integers(1, 3, rows)) % 3)


def value(report, metric):
    return next(e["value"] for e in report["estimates"] if e["metric"] == metric and not e["slice"])


def test_a_confidence_is_not_taken_for_a_probability(refused, saved):
    y, p = binary()
    columns = {"prediction_label": (p >= 0.5) * 1, "prediction_score": np.maximum(p, 1 - p)}
    pl.DataFrame({"y": y} | columns).write_csv("t.csv")
    line = "t.csv --label y --model prediction_score"
    assert "--model prediction_label@prediction_score" in refused(f"report {line}")
    for right in ("t.csv --label y --model prediction_label@prediction_score", "t.csv"):
        assert value(saved(right), "accuracy") == np.mean((p >= 0.5) == y)
    assert value(saved(f"{line} --threshold 0.5"), "accuracy") == 0.5
    baseline = "report t.csv --label y --model prediction_label --baseline prediction_score"
    assert "looks like the confidence" in refused(baseline)


@pytest.mark.parametrize(
    "call",
    [
        lambda y, p: hs.estimate("roc_auc", y, p),
        lambda y, p: hs.calibration.assess(y, p),
        lambda y, p: hs.calibration.PlattScaling().fit(p, y),
    ],
)
def test_calls_on_arrays_stop_as_well(call):
    y, p = binary()
    with pytest.raises(hs.InputError, match="looks like the confidence"):
        call(y, np.maximum(p, 1 - p))
    with pytest.raises(hs.InputError, match="lower for the positive class"):
        call(y, 1 - p)


def test_high_probabilities_that_rank_well_are_taken_as_they_are():
    y, p = binary()
    assert hs.estimate("roc_auc", y, 0.5 + p / 2).value == pytest.approx(roc_auc_score(y, p))


def test_a_weak_model_of_a_common_outcome_is_not_stopped():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        p = rng.uniform(0.7, 0.9, 300)
        y = rng.random(300) < p
        assert hs.estimate("roc_auc", y, p).value == pytest.approx(roc_auc_score(y, p))


def test_scores_for_the_other_class_stop_with_both_ways_out(refused, saved):
    y, p = binary()
    pl.DataFrame({"y": y, "p": 1 - p}).write_csv("t.csv")
    other, same = re.findall(r"--class \S+=\d", refused("report t.csv"))
    assert value(saved(f"t.csv {other}"), "roc_auc") == pytest.approx(roc_auc_score(y, p))
    assert value(saved(f"t.csv {same}"), "roc_auc") == pytest.approx(1 - roc_auc_score(y, p))


@pytest.mark.parametrize("stray", [-1, 85, 999])
def test_a_stray_score_among_probabilities_is_named(stray):
    y, p = binary()
    p[7] = stray
    with pytest.raises(hs.InputError, match=f"such as {stray}"):
        hs.estimate("roc_auc", y, p)


def test_scores_that_run_on_past_1_are_ranked():
    y, p = binary()
    assert hs.estimate("roc_auc", y, 1.2 * p).value == pytest.approx(roc_auc_score(y, p))


@pytest.mark.parametrize(("labels", "answers"), [(0, 1), (1, 0)])
def test_classes_counted_from_elsewhere_stop_with_the_mapping(refused, saved, labels, answers):
    y, said = three_classes()
    pl.DataFrame({"y": y + labels, "pred": said + answers}).write_csv("t.csv")
    message = refused("report t.csv")
    assert f"{'higher' if answers else 'lower'} by 1" in message
    mapping = re.search(r"say (--class \S+)\.", message)[1]
    assert value(saved(f"t.csv {mapping}"), "accuracy") == np.mean(y == said)


@pytest.mark.parametrize("as_matrix", [False, True])
def test_rotated_classes_reach_the_headline(howsure, saved, as_matrix):
    y, said = three_classes()
    turned = (said + 1) % 3
    matrix = {f"p_{k}": np.where(turned == k, 0.8, 0.1) for k in range(3)}
    pl.DataFrame({"y": y} | (matrix if as_matrix else {"pred": turned})).write_csv("t.csv")
    headline = " ".join(howsure("report t.csv").out.split())
    assert "look mixed up" in headline
    assert f"accuracy {np.mean(y == said):.2f}" in headline
    mapping = re.search(r"say (--class \S+)\.", headline)[1]
    assert value(saved(f"t.csv {mapping}"), "accuracy") == np.mean(y == said)


def test_numbered_labels_of_a_hugging_face_model():
    y, said = three_classes()
    answers, names = [f"LABEL_{k}" for k in said], np.array(["sad", "calm", "glad"])
    right = np.mean(y == said)
    assert hs.estimate("accuracy", y, answers).value == right
    for classes in (list(names), {f"LABEL_{k}": name for k, name in enumerate(names)}):
        assert hs.estimate("accuracy", names[y], answers, labels=classes).value == right
    with pytest.raises(hs.InputError, match='"LABEL_0": "sad"'):
        hs.estimate("accuracy", names[y], answers)


def test_a_model_that_knows_nothing_is_never_stopped():
    rng = np.random.default_rng(0)
    for _ in range(500):
        rows, classes = rng.choice([20, 100, 1000]), rng.integers(2, 6)
        shares = rng.dirichlet(np.ones(classes), 2)
        y, said = (rng.choice(classes, rows, p=each) for each in shares)
        assert not likely_meanings(said, y, classes)
        assert abs(association(rng.random(rows), y == 0)) < CLEARLY


def test_a_column_that_is_for_no_class_is_skipped_or_refused(refused, saved):
    y, said = three_classes()
    logits = 3 * np.eye(3)[said] + np.random.default_rng(0).normal(size=(300, 3))
    for name, scores in (("logits", logits), ("shares", softmax(logits, axis=1))):
        columns = {f"p_{k}": scores[:, k] for k in range(3)} | {"p_max": scores.max(axis=1)}
        pl.DataFrame({"y": y} | columns).write_csv(f"{name}.csv")
    assert '"p_max"' in refused("report logits.csv --label y --model 'p_*' --logits")
    found = value(saved("shares.csv --label y --model 'p_*'"), "accuracy")
    assert found == np.mean(logits.argmax(axis=1) == y)


def test_the_label_that_pytorch_ignores_is_no_class():
    y, said = three_classes()
    padded = np.where(np.arange(300) < 30, -100, y)
    with pytest.raises(hs.InputError, match="-100, which stands for no label"):
        hs.estimate("accuracy", padded, said)
    assert hs.estimate("accuracy", padded, said, missing="drop").value == np.mean((y == said)[30:])


@pytest.mark.parametrize("form", ["Spam.", '"spam"', "**Spam**", "`spam`.", "“spam”", "*spam.*"])
def test_decoration_around_a_class_is_ignored_and_counted(form):
    found = hs.estimate("accuracy", ["spam", "ham"] * 20, [form, "ham"] * 20)
    assert found.value == 1
    assert "20 rows" in next(e.message for e in found.warnings if e.code == "labels_matched")


@pytest.mark.parametrize("answer", ["It is spam.", "not spam", "spam or ham", "spam?", "spam..."])
def test_a_sentence_stays_wrong(answer):
    assert hs.estimate("accuracy", ["spam", "ham"] * 20, [answer, "ham"] * 20).value == 0.5


def test_labels_that_differ_by_their_marks_stay_apart():
    assert hs.estimate("accuracy", ["A*", "A", "No.", "No"], ["A", "A", "No", "No"]).value == 0.5


@pytest.mark.parametrize(
    "names", [("true", "fake"), ("yes", "maybe"), ("1", "01"), ("false", "0.5"), ("a", "b")]
)
def test_a_function_sees_labels_that_differ_where_the_users_do(names):
    def share_right(y_true, y_pred):
        return np.mean(y_true == y_pred)

    y, said = np.random.default_rng(0).choice(names, (2, 200))
    report = hs.evaluate(
        {"y": y, "said": said},
        label="y",
        model="said",
        metrics=[share_right, "accuracy"],
        n_resamples=100,
    )
    assert report.estimate("share_right").value == report.estimate("accuracy").value < 0.6
