"""Thresholds and net benefit against trying every score in turn."""

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score

import howsure as hs
from howsure.calibration import choose_threshold, expected_cost, net_benefit

RNG = np.random.default_rng(0)
P = RNG.random(300).round(2)
Y = (RNG.random(300) < P**2).astype(int)
W = RNG.uniform(0.5, 2, 300)
CANDIDATES = np.unique(P)[::-1]


def cost(threshold):
    return np.average(np.where(Y, 4, 1) * ((threshold <= P) != Y), weights=W)


def test_the_cheapest_threshold():
    found = choose_threshold(Y, P, error_costs=(1, 4), sample_weight=W)
    assert found == min(CANDIDATES, key=cost)
    estimate = hs.estimate(expected_cost(1, 4), Y, P, threshold=found, sample_weight=W)
    assert estimate.value == pytest.approx(cost(found))


@pytest.mark.parametrize("wanted", [0.5, 0.9, 1])
def test_the_highest_threshold_with_a_recall(wanted):
    expected = max(t for t in CANDIDATES if recall_score(Y, t <= P) >= wanted)
    assert choose_threshold(Y, P, min_recall=wanted) == expected


def test_the_most_recall_at_a_precision():
    meeting = [t for t in CANDIDATES if precision_score(Y, t <= P) >= 0.7]
    expected = max(meeting, key=lambda t: recall_score(Y, t <= P))
    assert choose_threshold(Y, P, min_precision=0.7) == expected


def test_a_threshold_from_logits_decides_as_it_did_when_chosen():
    logits = RNG.normal(3 * Y - 2, 2)
    for wanted in np.linspace(0.1, 1, 19):
        cut = choose_threshold(Y, logits, min_recall=wanted, logits=True)
        assert hs.estimate("recall", Y, logits, logits=True, threshold=cut).value >= wanted - 1e-9


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({}, "exactly one"),
        ({"min_recall": 0.9, "error_costs": (1, 2)}, "exactly one"),
        ({"min_recall": 90}, "between 0 and 1"),
        ({"error_costs": (0, 1)}, "above 0"),
        ({"min_precision": 0.9}, "No threshold"),
        ({"error_costs": (100, 1)}, "calling no row positive"),
    ],
)
def test_an_aim_that_cannot_be_met_is_named(given, words):
    with pytest.raises(hs.InputError, match=words):
        choose_threshold([1, 0, 1, 0], [0.1, 0.2, 0.3, 0.4], **given)


def test_net_benefit_by_its_definition():
    curve = net_benefit(Y, P, sample_weight=W, groups=np.arange(300) // 5)
    for t, found, low, high in zip(
        curve.thresholds, curve.benefit, curve.low, curve.high, strict=True
    ):
        expected = np.average((t <= P) * np.where(Y, 1, -t / (1 - t)), weights=W)
        assert found == pytest.approx(expected, abs=1e-8)
        assert low < found < high
