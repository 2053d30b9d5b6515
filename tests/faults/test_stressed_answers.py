"""A stress run reads a model's answers as a report reads them, or stops."""

import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cli.conftest import howsure  # noqa: F401

# ruff: noqa: F811
from pytest import approx  # noqa: PT013
from sklearn.metrics import log_loss

import howsure as hs

ROWS = np.arange(120)
TEXTS, Y = [f"row {at}" for at in ROWS], ROWS % 3
# Right on nine rows of ten; in upper case, on six.
SAID = np.where(ROWS % 10 < 9, Y, (Y + 1) % 3)
LOUD = np.where(ROWS % 10 < 6, Y, (Y + 1) % 3)
NAMES = np.array(["ham", "spam", "phish"])


def model(words):
    def predict(texts):
        return [words(int((LOUD if e.isupper() else SAID)[int(e[4:])])) for e in texts]

    return predict


def run(predict, y=Y, inputs=TEXTS, tests="text.uppercase", **options):
    return hs.stress.run(predict, inputs, y, tests=tests, **options)


def figures(result):
    last = result.tests[-1]
    return approx([last.original.value, last.stressed.value, last.flips.value])


def chances(at):
    return np.roll([0.7, 0.2, 0.1], at)


class Tensor:
    """As TensorFlow's: an array, but without `tolist`."""

    __module__ = "tensorflow.python"

    def __init__(self, values):
        self.values = np.asarray(values)

    def __array__(self, dtype=None, copy=None):
        return self.values


RIGHT = [0.9, 0.6, 0.3]


@pytest.mark.parametrize(
    ("words", "y", "labels"),
    [
        (lambda at: f"{NAMES[at].title()}.", NAMES[Y], None),
        (lambda at: f"**{NAMES[at]}**", NAMES[Y], None),
        (lambda at: ["a", "A", "a."][at], np.array(["a", "A", "a."])[Y], None),
        (lambda at: f"LABEL_{at}", Y, None),
        (lambda at: f"LABEL_{at}", NAMES[Y], list(NAMES)),
        (lambda at: str(NAMES[at]), Y, list(NAMES)),
        (lambda at: at + 1, Y, {1: 0, 2: 1, 3: 2}),
        (lambda at: {"label": f"LABEL_{at}", "score": 0.8}, Y, None),
        (lambda at: {"label": f"LABEL_{at}", "score": 0.8}, NAMES[Y], list(NAMES)),
        (lambda at: {f"LABEL_{k}": p for k, p in enumerate(chances(at))}, NAMES[Y], list(NAMES)),
        (chances, NAMES[Y], list(NAMES)),
        (chances, Y, list(NAMES)),
        (chances, NAMES[Y], dict(enumerate(NAMES))),
        (chances, np.eye(3)[Y], None),
        (Tensor, Tensor(Y), None),
        (lambda at: Tensor(chances(at)), Y, None),
        (lambda at: {"label": at, "score": Tensor(0.8)}, Y, None),
    ],
)
def test_answers_are_read_in_the_words_of_the_labels(words, y, labels):
    assert figures(run(model(words), y, labels=labels)) == RIGHT


def test_a_batch_may_be_one_tensor():
    assert figures(run(lambda texts: Tensor(model(chances)(texts)))) == RIGHT


def test_decorated_answers_are_counted_and_a_sentence_stays_wrong():
    result = run(model(lambda at: ["Ham.", "spam", "It is phish."][at]), NAMES[Y])
    said = {each.code: each.message for each in result.warnings}
    assert f"({(SAID == 0).sum()} rows)" in said["labels_matched"]
    assert result.tests[-1].original.value == approx(((SAID == Y) & (Y < 2)).mean())


@pytest.mark.parametrize(
    "words",
    [
        lambda at: at + 1,
        lambda at: {"label": at + 1, "score": 0.9},
        lambda at: dict(zip("123", chances(at), strict=True)),
        lambda at: "xyz"[at],
    ],
)
def test_other_names_stop_the_run_with_the_option_that_mends_it(words):
    with pytest.raises(hs.InputError, match="labels=") as stop:
        run(model(words))
    labels = json.loads(re.search(r"labels=({.*})", str(stop.value))[1])
    assert figures(run(model(words), labels=labels)) == RIGHT


def test_many_classes_counted_from_one_are_no_quantity():
    with pytest.raises(hs.InputError, match="higher by 1"):
        run(lambda texts: [int(e[4:]) % 30 + 1 for e in texts], ROWS % 30)


def test_a_baseline_is_held_to_the_labels_too():
    with pytest.raises(hs.InputError, match="the baseline numbers the classes"):
        run(model(int), baseline=model(lambda at: at + 1))


def test_the_command_names_the_shift_and_says_when_classes_look_mixed_up(
    howsure, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    pl.DataFrame({"text": TEXTS, "y": Y}).write_csv("in.csv")
    (tmp_path / "numbered_models.py").write_text(
        "def shifted(texts): return [int(e[4:]) % 3 + 1 for e in texts]\n"
        "def rotated(texts): return [(int(e[4:]) + 1) % 3 for e in texts]\n"
    )
    command = "stress in.csv --text text --label y --test text.uppercase -o out.json --model"
    stopped = howsure(f"{command} numbered_models:shifted")
    assert stopped.code == 2
    assert "--class 1=0,2=1,3=2" in " ".join(stopped.err.split())
    howsure(f"{command} numbered_models:shifted --class 1=0,2=1,3=2")
    assert hs.stress.load("out.json").tests[-1].original.value == 1
    said = " ".join(howsure(f"{command} numbered_models:rotated").out.split())
    assert "The classes of the model look mixed up" in said


def of_two(chance):
    """`chance` is from the probability of class 1."""
    ones = np.where(ROWS % 2, 0.6, 0.1) + ROWS / 400
    return lambda texts: [float(chance(ones[int(e[4:])])) for e in texts]


def test_a_confidence_is_not_taken_for_a_probability():
    def sure(texts):
        return [0.5 + int(e[4:]) / 250 for e in texts]

    with pytest.raises(hs.InputError, match="looks like the confidence"):
        run(sure, ROWS % 2)
    assert run(sure, ROWS % 2, threshold=0.5).tests[-1].original.value == 0.5


def test_the_other_classs_probability_stops_the_run_until_it_is_named():
    with pytest.raises(hs.InputError, match=re.escape('labels={"model": "0"}')):
        run(of_two(lambda p: 1 - p), ROWS % 2)
    result = run(of_two(lambda p: 1 - p), ROWS % 2, labels={"model": "0"}, metric="roc_auc")
    assert (result.positive, result.tests[-1].original.value) == ("1", 1)


def test_a_pipelines_top_few_classes_are_not_taken_for_all():
    top = model(lambda at: [{"label": (at + k) % 3, "score": p} for k, p in enumerate([0.6, 0.3])])
    assert figures(run(top)) == RIGHT
    with pytest.raises(hs.InputError, match="probability of every class"):
        run(top, metric="log_loss")


@pytest.mark.parametrize("is_table", [False, True])
def test_pandas_labels_are_matched_by_their_index(is_table):
    frame = pd.DataFrame({"text": TEXTS, "x": ROWS * 1.0, "y": Y}, index=ROWS + 1000)
    shuffled = frame["y"].sample(frac=1, random_state=0)
    if is_table:
        nudge = hs.stress.Perturbation("nudge", lambda row, *_: {"x": row["x"] + 0.1}, (1,))
        result = run(lambda rows: SAID[rows["x"].astype(int)], shuffled, frame[["x"]], nudge)
    else:
        result = run(model(int), shuffled, frame["text"])
    assert result.tests[-1].original.value == approx(0.9)
    with pytest.raises(hs.InputError, match="sort_index"):
        run(model(int), shuffled.set_axis(shuffled.index - 1000), pd.Series(TEXTS))


def test_answers_that_a_model_sorted_are_not_matched_by_position():
    with pytest.raises(hs.InputError, match="same index in different orders"):
        hs.stress.run(
            lambda rows: rows["x"].sort_values(), pd.DataFrame({"x": -ROWS / 7}), -ROWS / 7
        )


@pytest.mark.parametrize(
    ("cell", "ending"),
    [
        (str, ".csv"),
        (lambda p: f"tensor({p.tolist()})", ".csv"),
        (
            lambda p: str([{"label": f"LABEL_{k}", "score": e} for k, e in enumerate(p.tolist())]),
            ".csv",
        ),
        (np.ndarray.tolist, ".parquet"),
    ],
)
def test_returned_cells_may_hold_arrays(tmp_path, cell, ending):
    hs.stress.write(tmp_path / "in.csv", TEXTS, tests="text.uppercase")
    asked, back = pl.read_csv(tmp_path / "in.csv"), tmp_path / f"back{ending}"
    cells = pl.Series([cell(each) for each in model(chances)(asked["text"])])
    getattr(asked.with_columns(prediction=cells), f"write_{ending[1:]}")(back)
    found = run(hs.stress.Returned(back), metric="log_loss").tests[-1]
    assert found.stressed.value == approx(log_loss(Y, [*map(chances, LOUD)]))


def test_returned_bands_stay_classes(tmp_path):
    bands = np.array(["(0, 10]", "(10, 20]", "(20, 30]"])
    hs.stress.write(tmp_path / "in.csv", TEXTS, tests="text.uppercase")
    asked = pl.read_csv(tmp_path / "in.csv")
    back = asked.with_columns(prediction=bands[model(int)(asked["text"])])
    assert figures(run(hs.stress.Returned(back), bands[Y])) == RIGHT


def checked(expected, **options):
    check = hs.stress.Check("c", "minimum", templates=["fine"], expect=expected)
    result = hs.stress.run(lambda texts: ["LABEL_1"] * len(texts), tests=check, **options)
    return result.checks[0].failures.value


def test_a_check_knows_a_numbered_class_or_stops():
    assert (checked("1"), checked("0")) == (0, 1)
    with pytest.raises(hs.InputError, match="labels="):
        checked("spam")
    assert checked("spam", labels=["ham", "spam"]) == 0


@pytest.mark.parametrize(("broken", "verdict"), [(1, "equivalent"), (60, "inconclusive")])
def test_a_change_that_breaks_many_calls_is_not_within_the_margin(broken, verdict):
    def predict(texts):
        return [None if e.isupper() and int(e[4:]) < broken else Y[int(e[4:])] for e in texts]

    assert run(predict, margin=0.1).tests[-1].effect.verdict == verdict
