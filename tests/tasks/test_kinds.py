"""What the tasks that count things of several kinds share."""

import tracemalloc

import numpy as np
import pytest
from sklearn.metrics import f1_score

import howsure as hs


def test_a_slice_has_the_values_of_its_own_rows():
    rng = np.random.default_rng(0)
    true, said, part = (
        rng.random((200, 5)) < 0.3,
        rng.random((200, 5)) < 0.3,
        rng.integers(2, size=200),
    )
    table = {"y": true, "p": said, "part": part}
    report = hs.evaluate(table, label="y", model="p", slices="part", task="multilabel")
    for kind in ("micro", "macro"):
        expected = f1_score(true[part == 1], said[part == 1], average=kind)
        assert report.estimate(f"f1_{kind}", slice="part=1").value == pytest.approx(expected)


def test_copies_of_a_row_in_its_group_narrow_nothing():
    rng = np.random.default_rng(0)
    true = rng.random((150, 4)) < 0.3
    said, groups = true ^ (rng.random(true.shape) < 0.15), np.arange(150).repeat(8)
    for metric in ("f1_micro", "f1_macro"):
        once = hs.estimate(metric, true, said, task="multilabel")
        copied = hs.estimate(metric, true[groups], said[groups], task="multilabel", groups=groups)
        assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.1)


def test_memory_does_not_grow_with_rows_times_kinds():
    true = [[f"k{at % 2000}", f"k{at * 7 % 2000}"] for at in range(10_000)]
    tracemalloc.start()
    found = hs.estimate("f1_macro", true, [each[:1] for each in true], task="multilabel")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.value == pytest.approx(2 / 3, abs=0.01)
    assert peak < 10_000 * 2000


def test_a_kind_is_called_weak_only_beyond_the_luck_of_being_one_of_many():
    rng = np.random.default_rng(0)
    true = rng.random((600, 60)) < 0.1
    said = true ^ (rng.random(true.shape) < 0.05)

    def summary():
        table = {"y": true, "p": said}
        return repr(hs.evaluate(table, label="y", model="p", metrics="f1_micro", task="multilabel"))

    assert "weakest" not in summary()
    said[:500, 7] = False
    assert "weakest on the label 7" in summary()
