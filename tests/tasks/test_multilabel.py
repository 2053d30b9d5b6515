"""Multi-label classification: its values against scikit-learn, and every form of its input."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

import howsure as hs

NAMES = ["cat", "dog", "sea lion"]
TRUE = [["cat"], ["cat", "dog"], [], ["sea lion"], ["dog", "sea lion"], ["cat"]] * 4
SAID = [["cat"], ["dog"], [], [], ["cat", "dog", "sea lion"], ["cat"]] * 4
# 20 labels are right, 8 missed and 4 invented.
F1 = 40 / 52


def marks(rows):
    return np.array([[name in row for name in NAMES] for row in rows], int)


def value(metric, true, said, **options):
    return hs.estimate(metric, true, said, task="multilabel", **options).value


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.integers(4, 40), st.integers(2, 5), st.booleans())
def test_the_values_are_scikit_learns(seed, rows, labels, is_weighted):
    rng = np.random.default_rng(seed)
    true = (rng.random((rows, labels)) < 0.35).astype(int)
    true[:2] = [[1], [0]]
    scores = rng.integers(1, 10, true.shape) / 10  # With ties, some of them at the threshold.
    scores[0] = 0.5
    said, weights = scores >= 0.5, {"sample_weight": rng.random(rows) + 0.5} if is_weighted else {}
    expected = {
        "f1_micro": sk.f1_score(true, said, average="micro", **weights),
        "f1_macro": sk.f1_score(true, said, average="macro", **weights),
        "f1_samples": sk.f1_score(true, said, average="samples", zero_division=1, **weights),
        "precision_micro": sk.precision_score(true, said, average="micro", **weights),
        "recall_micro": sk.recall_score(true, said, average="micro", **weights),
        "subset_accuracy": sk.accuracy_score(true, said, **weights),
        "hamming_loss": sk.hamming_loss(true, said, **weights),
        "roc_auc": sk.roc_auc_score(true, scores, **weights),
        "average_precision": sk.average_precision_score(true, scores, **weights),
    }
    assert {k: value(k, true, scores, **weights) for k in expected} == pytest.approx(expected)


FORMS = {
    "lists": lambda rows: rows,
    "sets": lambda rows: [*map(set, rows)],
    "bars": lambda rows: ["|".join(each) for each in rows],
    "commas": lambda rows: [", ".join(each) for each in rows],
    "printed": lambda rows: [*map(str, rows)],
    "printed arrays": lambda rows: [str(np.array(each)) for each in rows],
    "polars": pl.Series,
    "frame": lambda rows: pd.DataFrame(marks(rows), columns=NAMES)[NAMES[::-1]],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_truth_goes_with_every_form_of_an_answer(form):
    scores = [dict(zip(NAMES, each * 0.8 + 0.1, strict=True)) for each in marks(SAID)]
    shouted = [[name.upper() for name in each] for each in SAID]
    for said in (*(each(SAID) for each in FORMS.values()), scores, shouted):
        assert value("f1_micro", FORMS[form](TRUE), said) == pytest.approx(F1)


def test_lists_and_marks_need_no_task_but_one_hot_rows_stay_classes():
    assert hs.estimate("f1_macro", TRUE, SAID).value == value("f1_macro", marks(TRUE), marks(SAID))
    assert hs.estimate("f1_macro", marks(TRUE), marks(SAID)).method == "jackknife-by-kind"
    one_hot = np.eye(3)[[0, 1, 2, 0]]
    assert hs.estimate("f1_macro", one_hot, one_hot * 0.7 + 0.1).method == "dirichlet-two-prior"
    with pytest.raises(hs.InputError, match="subset_accuracy"):
        hs.estimate("accuracy", TRUE, SAID)


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet", "xlsx"])
def test_an_empty_set_is_an_answer_in_every_file(ending, tmp_path):
    path, form = tmp_path / f"t.{ending}", FORMS["bars" if ending in ("csv", "xlsx") else "lists"]
    frame = pl.DataFrame({"id": range(24), "y": form(TRUE), "p": form(SAID)})
    write = {"jsonl": "ndjson", "xlsx": "excel"}.get(ending, ending)
    getattr(frame, f"write_{write}")(path)
    task = {"task": "multilabel"} if form is FORMS["bars"] else {}
    found = hs.evaluate(path, label="y", model="p", **task).estimate("f1_micro")
    assert (found.value, found.n) == (pytest.approx(F1), 24)


def test_a_row_that_a_file_lacks_is_missing_and_then_wrong_in_every_metric():
    tables = [{"id": [1, 2, 3], "y": ["a|b", "", "a"]}, {"id": [1, 3], "p": ["a|b", ""]}]
    roles = {"label": "y", "model": "p", "id": "id", "task": "multilabel"}
    with pytest.raises(hs.InputError, match="no prediction"):
        hs.evaluate(tables, **roles)
    report = hs.evaluate(tables, **roles, missing="wrong")
    found = [report.estimate(e).value for e in ("subset_accuracy", "f1_samples", "hamming_loss")]
    assert found == pytest.approx([1 / 3, 1 / 3, 1 / 2])


def test_a_column_for_each_label_with_a_threshold_and_calibration():
    rng = np.random.default_rng(0)
    chances = rng.random((1500, 2))
    true = rng.random((1500, 2)) < chances
    table = {
        "y_a": true[:, 0],
        "y_b": true[:, 1],
        "y_p_b": chances[:, 1] ** 3,
        "y_p_a": chances[:, 0],
    }
    report = hs.evaluate(table, label="y_*", model="y_p_*", task="multilabel", threshold=0.3)
    said = chances ** [1, 3] >= 0.3
    assert report.estimate("f1_micro").value == pytest.approx(
        sk.f1_score(true, said, average="micro")
    )
    saved = report.to_dict()
    each = {e["name"]: e["f1"]["value"] for e in saved["by_kind"]["kinds"]}
    assert [each["a"], each["b"]] == pytest.approx(sk.f1_score(true, said, average=None))
    assert [e["p_adjusted"] < 0.05 for e in saved["label_calibration"]["tests"]] == [False, True]
    assert "off on 1 of 2 labels" in repr(report)


def test_the_macro_mean_is_over_the_truths_labels():
    found = hs.estimate("f1_macro", [["a"], ["a", "b"]], [["a", "??"], ["a"]], task="multilabel")
    assert found.value == 0.5
    assert "unknown_labels" in [each.code for each in found.warnings]


def test_the_precision_of_a_few_answers_is_not_certain():
    true = [["a", "b"]] * 2000
    found = hs.estimate("precision_micro", true, [["a"]] * 4 + [[]] * 1996, task="multilabel")
    assert found.value == 1
    assert found.low < 0.45  # As low as Clopper and Pearson's for 4 of 4, nearly.


@pytest.mark.parametrize("method", ["bootstrap", "permutation", "wald"])
def test_the_textbook_methods_agree_on_macro_f1(method):
    rng = np.random.default_rng(0)
    true = rng.random((400, 4)) < 0.3
    new, old = (true ^ (rng.random(true.shape) < rate) for rate in (0.1, 0.11))
    own, other = (
        hs.compare("f1_macro", true, new, old, method=e).difference for e in ("auto", method)
    )
    assert (own.low, own.high) == pytest.approx((other.low, other.high), abs=0.008)


@pytest.mark.parametrize(
    ("true", "said", "message"),
    [
        (TRUE, marks(SAID) * 0.9, "does not say which"),
        (marks(TRUE), marks(SAID)[:, :2], "2 values a row"),
        (marks(TRUE), marks(SAID) * 4 - 1.5, "logits"),
        (marks(TRUE) * 0.9, marks(SAID), "neither 0 nor 1"),
        (TRUE, [["LABEL_7"]] * 24, "Write them alike"),
        (TRUE, [{"cat": 0.3, "dog": 0.2}] * 24, "sea lion"),
        (TRUE, ["cat", None] * 12, "empty text"),
        (TRUE, [["cat", None], []] * 12, "missing value"),
    ],
)
def test_bad_input_is_refused(true, said, message):
    with pytest.raises(hs.InputError, match=message):
        value("f1_micro", true, said)


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("p_lr_*", [0.586130, 0.435617, 0.509551, 0.468952, 0.107768, 0.865458, 0.572237]),
        ("p_nb_*", [0.444183, 0.214598, 0.338032, 0.318592, 0.124510, 0.790403, 0.431525]),
        ("lr_labels", [0.586130, 0.435617, 0.509551, 0.468952, 0.107768]),
    ],
)
def test_goemotions_gives_its_reference_values(real_data, system, expected):
    report = hs.evaluate(real_data / "goemotions/predictions.parquet", label="labels", model=system)
    assert [e["value"] for e in report.to_dict()["estimates"]] == pytest.approx(expected, abs=1e-6)


def test_the_calibration_of_each_label_is_explained_and_drawn(tmp_path):
    table = {f"p_{k}": 0.1 + 0.8 * own for k, own in zip(NAMES, marks(SAID).T, strict=True)}
    hs.evaluate(table | {"y": TRUE}, label="y", model="p_*").save(tmp_path / "page.md")
    section = (tmp_path / "page.md").read_text().split("## Calibration")[1].split("<details>")[0]
    assert "average gap between its probability" in section
    assert "Chart: Calibration error by label" in section
