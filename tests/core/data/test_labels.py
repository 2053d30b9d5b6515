"""Which spellings are one class, which class is positive, and what may hold a column."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import codes, numbers

import howsure as hs
from howsure._core.data.labels import natural_order

CONTAINERS = {
    "tuple": tuple,
    "iterator": iter,
    "objects": lambda values: np.array(values, object),
    "column": lambda values: np.array(values)[:, None],
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "pandas nullable": lambda values: pd.Series(values).convert_dtypes(),
    "pandas categorical": lambda values: pd.Series(values, dtype="category"),
    "pandas on arrow": lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow in chunks": lambda values: pa.chunked_array([values[:2], values[2:]]),
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
}


@pytest.mark.parametrize("holder", CONTAINERS.values(), ids=CONTAINERS)
@pytest.mark.parametrize("names", [(0, 1), (False, True), ("no", "yes"), (-1.0, 1.0)])
def test_any_container_gives_the_same_result(holder, names):
    y = [names[i] for i in (1, 1, 1, 0, 1)] + [None, names[0]]
    scores, groups = [0.9, 0.2, 0.8, 0.6, None, 0.5, 0.1], [*"abbcdde"]
    result = hs.estimate("recall", holder(y), holder(scores), groups=holder(groups), missing="drop")
    expected = hs.estimate("recall", [1, 1, 1, 0, 0], [1, 0, 1, 1, 0], groups=[*"abbce"])
    assert (result.value, result.n) == (2 / 3, 3)
    assert numbers(result) == numbers(expected)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frames_columns_name_their_classes(frame):
    matrix = frame({"owl": [0.7, 0.1], "auk": [0.2, 0.3], "tit": [0.1, 0.6]})
    result = hs.estimate("log_loss", ["owl", "auk"], matrix)
    assert result.value == pytest.approx(-np.log(0.7 * 0.3) / 2)


def test_a_masked_value_is_missing():
    masked = np.ma.array([1.0, 2.0, 99.0], mask=[0, 0, 1])
    assert hs.estimate_mean(masked, missing="drop").value == 1.5


@pytest.mark.parametrize(
    ("label", "answer", "same"),
    [
        ("cat", " Cat ", True),
        ("caf\u00e9", "cafe\u0301", True),
        (1, "1.0", True),
        (1, True, True),
        ("TRUE", 1.0, True),
        (b"cat", "cat", True),
        ("NA", "NA", True),
        ("nan", "nan", True),
        ("007", "7", False),
        ("250.10", "250.1", False),
        ("1e3", "1000", False),
        (2**53 + 1, 2**53, False),
    ],
)
def test_what_counts_as_the_same_label(label, answer, same):
    result = hs.estimate("accuracy", ["x", "y", "x", label], ["x", "y", "x", answer])
    assert result.value == (1 if same else 0.75)


def test_classes_of_the_truth_are_never_merged():
    result = hs.estimate("accuracy", ["US", "us", "fr"], ["us", "us", "FR"])
    assert result.value == 2 / 3
    assert "lookalike_classes" in codes(result)
    assert '"US" / "us"' in str(result)


def test_ids_and_groups_are_text():
    names = ["007", "7", "250.10", "250.1"]
    assert hs.estimate_mean([1, 2, 3, 4], ids=names).n == 4
    assert hs.estimate_mean(range(8), groups=names * 2).n_groups == 4


@pytest.mark.parametrize(
    ("no", "yes"), [(0, 1), (-1, 1), (False, True), ("No", "YES"), ("false", "true"), (0.0, 1.0)]
)
def test_conventional_labels_need_no_positive_class(no, yes):
    y, predicted = [yes, yes, no, no], [yes, no, no, no]
    assert hs.estimate("recall", y, predicted).value == 0.5
    assert hs.estimate("recall", y, predicted, pos_label=no).value == 1


@pytest.mark.parametrize("names", [(1, 2), ("neg", "pos"), ("n", "y"), (0, 2), (-1, 0)])
def test_other_labels_need_one_only_where_it_matters(names):
    y, predicted = [*names, *names], [*names, names[0], names[0]]
    assert hs.estimate("accuracy", y, predicted).value == 0.75
    with pytest.raises(hs.InputError, match="pos_label"):
        hs.estimate("recall", y, predicted)


def test_a_score_is_never_flipped():
    assert hs.estimate("roc_auc", [1, 1, 0, 0], [0.1, 0.2, 0.8, 0.9]).value == 0
    assert hs.estimate("roc_auc", [1, 1, 0, 0], [0.1, 0.2, 0.8, 0.9], pos_label=0).value == 1


def test_an_answer_that_is_no_class_is_wrong_for_every_metric():
    y, predicted = ["yes", "yes", "no", "no"], ["yes", "unsure", "no", "unsure"]
    for metric in ("accuracy", "recall", "specificity", "precision", "f1", "balanced_accuracy"):
        result = hs.estimate(metric, y, predicted)
        assert result.value == 0.5
        assert "unknown_labels" in codes(result)


def test_a_frames_own_names_outrank_the_order_of_labels():
    matrix = pl.DataFrame({"a": [0.9, 0.1], "b": [0.1, 0.9]})
    assert hs.estimate("accuracy", ["a", "b"], matrix, labels=["b", "a"]).value == 1


def test_bands_that_pandas_cuts_are_in_order_of_size():
    bands = ["(-inf, -2.5]", "(-2.5, 9.0]", "[9.0, 10.0)", "(10.0, inf]", "(other)", "none"]
    assert sorted(set(bands), key=natural_order) == bands


@pytest.mark.parametrize("mark", ["?", ".", "---"])
@pytest.mark.parametrize("scores", [("0.9", "0.2"), ("1.0", "0.2", "0.7", "0.1"), ("90%", "2%")])
def test_a_placeholder_in_both_columns_makes_no_labels_of_the_scores(mark, scores):
    said = [*scores * (20 // len(scores)), mark]
    with pytest.raises(hs.InputError, match=r"21|20"):
        hs.evaluate({"y": ["1", "0"] * 10 + [mark], "p": said}, label="y", model="p")


def test_classes_with_decimals_are_still_labels():
    assert (
        hs.estimate("accuracy", ["1.1", "1.2", "x"] * 2, ["1.1", "1.3", "1.4"] * 2).value == 1 / 3
    )


@pytest.mark.parametrize(
    ("word", "warns"), [("NA", True), ("nan", True), ("?", True), ("None", False)]
)
def test_a_class_that_looks_like_a_gap_is_kept_with_a_warning(word, warns):
    result = hs.estimate("accuracy", ["1", "0", word, word], ["0", "1", word, word])
    assert (result.value, "missing_as_label" in codes(result)) == (0.5, warns)


@pytest.mark.parametrize("names", [(0, 1), ("no", "yes"), ("well", "ill")])
def test_two_labels_serve_as_scores_whatever_their_names(names):
    y, said = ([names[at] for at in each] for each in ([1, 1, 1, 0, 0, 0], [1, 0, 0, 0, 0, 0]))
    result = hs.estimate("roc_auc", y, said, pos_label=names[1])
    assert (result.value, "hard_labels" in codes(result)) == (pytest.approx(2 / 3), True)
