"""Case 36: pandas columns are matched by an index that says which rows belong together."""

import numpy as np
import pandas as pd
import pytest

import howsure as hs

TRUTH = pd.Series([1, 1, 0, 0], [*"abcd"])


def frame(rows=80):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    p, q = ((0.3 * y + 0.7 * rng.random(rows)).round(3) for _ in range(2))
    columns = {"y": y, "p": p, "q": q, "w": 1 + rng.random(rows), "g": np.arange(rows) // 2}
    return pd.DataFrame(columns, index=[f"r{i}" for i in range(rows)]).assign(
        right=lambda f: (f.p >= 0.5) == f.y, low=lambda f: f.p - 0.4, high=lambda f: f.p + 0.4
    )


def test_the_same_index_in_another_order():
    assert hs.estimate("accuracy", TRUTH, pd.Series([0, 0, 1, 1], [*"dcba"])).value == 1


CALLS = {
    "estimate": lambda a, b: hs.estimate("brier", a.y, b.p, sample_weight=b.w, groups=a.g),
    "a matrix": lambda a, b: hs.estimate("brier", a.y, pd.DataFrame({0: 1 - b.p, 1: b.p})),
    "compare": lambda a, b: hs.compare("brier", a.y, a.p, b.q),
    "estimate_mean": lambda a, b: hs.estimate_mean(a.p, sample_weight=b.w),
    "compare_means": lambda a, b: hs.compare_means(a.p, b.q),
    "evaluate": lambda a, b: hs.evaluate({"y": a.y, "p": b.p}).estimate("brier"),
    "assess": lambda a, b: hs.calibration.assess(a.y, b.p),
    "intervals": lambda a, b: hs.calibration.intervals(a.q, b.low, b.high),
    "fit": lambda a, b: hs.calibration.PlattScaling().fit(a.p, b.y).transform([0.2]).tolist(),
    "coverage_curve": lambda a, b: str(hs.abstention.coverage_curve(a.right, b.p)),
    "detection": lambda a, b: hs.abstention.detection(a.y, b.p),
    "process": lambda a, b: hs.process.compare("accuracy", a.y, b.p, b.q),
}


@pytest.mark.parametrize("name", CALLS)
def test_every_call_gives_what_it_would_in_one_order(name):
    rows = frame()
    assert CALLS[name](rows, rows.sample(frac=1, random_state=1)) == CALLS[name](rows, rows)


def test_indexes_that_are_not_the_same_set_go_by_position():
    assert hs.estimate("accuracy", TRUTH, pd.Series([1, 1, 0, 1])).value == 0.75
    held_out = pd.Series([1, 1, 0, 0], [7, 2, 9, 4])
    assert hs.estimate("accuracy", held_out, pd.Series([1, 1, 0, 1])).value == 0.75


def test_a_shuffle_of_a_new_index_could_mean_either():
    shuffled = pd.Series([0, 0, 1, 1], [3, 2, 1, 0])
    for pair in ((TRUTH.reset_index(drop=True), shuffled), (shuffled, pd.Series([0, 0, 1, 1]))):
        with pytest.raises(hs.InputError, match=r"sort_index\(\).*to_numpy\(\)"):
            hs.estimate("accuracy", *pair)


def test_a_list_beside_two_orders_could_follow_either():
    with pytest.raises(hs.InputError, match="sample_weight could follow either"):
        hs.estimate("accuracy", TRUTH, TRUTH[::-1], sample_weight=[1, 2, 3, 4])


def test_an_index_with_repeats_cannot_match_rows():
    truth = pd.Series([1, 1, 0, 0], [*"aabb"])
    with pytest.raises(hs.InputError, match="repeats"):
        hs.estimate("accuracy", truth, truth[::-1])
