"""Copies of a row, declared as its group, are no new evidence."""

import numpy as np
import pytest

import howsure as hs
from howsure._tasks.catalogue import CATALOGUE

ROWS, COPIES = 30, 50
METRICS = [
    n
    for n, m in CATALOGUE.items()
    if (m._task.has_classes or m._task.is_quantity) and "top_k" not in n
]


def width(result):
    estimate = getattr(result, "difference", result)
    return estimate.high - estimate.low


@pytest.mark.parametrize("noise", [0, 0.01, 0.3])
@pytest.mark.parametrize("metric", METRICS)
def test_copies_narrow_no_interval(metric, noise):
    rng = np.random.default_rng(0)
    y = np.arange(ROWS) % 2
    model = np.clip(0.1 + 0.8 * y + rng.normal(0, 0.1, ROWS), 0.01, 0.99)
    baseline = np.clip(model + rng.normal(0, noise, ROWS), 0.01, 0.99)
    if metric == "positive_likelihood_ratio":
        y[1] = 0  # It needs a false alarm.
    if metric == "mape":
        y, model, baseline = y + 1, model + 1, baseline + 1
    groups = np.arange(ROWS).repeat(COPIES)
    for call, columns in ((hs.estimate, (y, model)), (hs.compare, (y, model, baseline))):
        copied = call(metric, *(each.repeat(COPIES) for each in columns), groups=groups)
        assert width(copied) >= 0.9 * width(call(metric, *columns))


def test_two_groups_cannot_show_a_difference():
    assert hs.compare_means([1] * 40, [0] * 40, groups=[0] * 20 + [1] * 20).p_value > 0.1
    ratings = np.tile([2, 3, 4, 3], 15)
    assert hs.compare_means(ratings + 1, ratings, groups=np.arange(60) // 20).p_value > 0.1
