"""Out-of-scope detectors and their assessment; fault 27."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax
from scipy.stats import entropy
from sklearn.covariance import LedoitWolf
from sklearn.metrics import average_precision_score, roc_auc_score

import howsure as hs
from howsure.abstention import (
    ConfidenceDetector,
    DistanceDetector,
    ScopeClassifier,
    compare_detectors,
    detection,
)

RNG = np.random.default_rng(0)
LABELS = np.arange(300) % 3
TRAIN = RNG.normal(size=(300, 5)) + 4 * np.eye(5)[LABELS]
NEW = RNG.normal(size=(40, 5))


def test_both_conventions_are_given_in_words():
    result = detection([0] * 20 + [1] * 5, [*range(1, 21), 5.5, 19.5, 25, 26, 27])
    assert result.auroc.value == pytest.approx(0.84)
    assert (result.kept, result.caught.value, result.rejected.value) == (0.95, 0.8, 0.75)
    assert "caught when 95% of in-scope ones are kept" in str(result)


def test_no_threshold_is_interpolated():
    result = detection([1] * 4 + [0] * 4, [0.9, 0.8, 0.7, 0.5, 0.5, 0.5, 0.2, 0.1])
    assert result.rejected.value == 0.5
    assert (result.kept, result.caught.value) == (1, 0.75)


def test_the_figures_with_weights_are_scikit_learns_or_counted():
    outside, weights = RNG.random(500) < 0.2, RNG.uniform(1, 3, 500)
    scores, right = RNG.normal(2 * outside), RNG.random(500) < 0.9
    result = detection(outside, scores, correct=right, sample_weight=weights)
    for found, theirs in (
        (result.auroc, roc_auc_score),
        (result.average_precision, average_precision_score),
    ):
        assert found.value == pytest.approx(theirs(outside, scores, sample_weight=weights))
    cut = np.quantile(scores[~outside], 0.95, weights=weights[~outside], method="inverted_cdf")
    kept, right = scores <= cut, right & ~outside
    assert result.caught.value == pytest.approx(np.average(~kept[outside], 0, weights[outside]))
    gain = np.average(right[kept], 0, weights[kept]) - np.average(right, 0, weights)
    assert result.gain.value == pytest.approx(gain)


def test_a_score_that_points_the_wrong_way_is_questioned_and_not_flipped():
    rows = [0] * 50 + [1] * 50, range(100, 0, -1)
    with pytest.raises(hs.InputError, match="higher_is_ood=False"):
        detection(*rows)
    assert [detection(*rows, higher_is_ood=way).auroc.value for way in (True, False)] == [0, 1]


def test_detectors_are_compared_as_aucs_are():
    outside = np.arange(200) < 50
    first, second = RNG.normal(2 * outside), RNG.normal(outside)
    found, expected = (
        compare_detectors(outside, first, second),
        hs.compare("roc_auc", outside, first, second),
    )
    assert (found.p_value, found.difference.low) == (expected.p_value, expected.difference.low)


def test_the_confidence_detectors_by_their_formulas():
    chances = softmax(NEW, axis=1)
    assert ConfidenceDetector().score(chances) == pytest.approx(1 - chances.max(axis=1))
    assert ConfidenceDetector("entropy", True).score(NEW) == pytest.approx(entropy(chances, axis=1))
    assert ConfidenceDetector("energy", True).score(NEW) == pytest.approx(-logsumexp(NEW, axis=1))
    sure, surer = ConfidenceDetector(logits=True).score([[50, 0], [60, 0]])
    assert sure > surer > 0


def test_the_distances_are_scipys():
    third = np.sort(cdist(NEW, TRAIN, "cosine"))[:, 2]
    assert DistanceDetector(k=3).fit(TRAIN).score(NEW) == pytest.approx(third)
    means = np.array([TRAIN[code == LABELS].mean(axis=0) for code in range(3)])
    inverse = LedoitWolf(assume_centered=True).fit(TRAIN - means[LABELS]).precision_
    nearest = cdist(NEW, means, "mahalanobis", VI=inverse).min(axis=1)
    assert DistanceDetector("mahalanobis").fit(TRAIN, LABELS).score(NEW) == pytest.approx(nearest)


def test_the_classifier_learns_what_it_is_shown():
    fitted = ScopeClassifier().fit(TRAIN[:150], LABELS[:150] == 2)
    assert roc_auc_score(LABELS[150:] == 2, fitted.score(TRAIN[150:])) > 0.99


def test_a_threshold_keeps_its_share_of_new_inputs():
    rng, detector = np.random.default_rng(1), ConfidenceDetector(logits=True)
    flagged = [
        detector.fit(rng.normal(size=39)).flag(rng.normal(size=100)).mean() for _ in range(400)
    ]
    assert np.mean(flagged) == pytest.approx(0.05, abs=0.006)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: detection([0, 0], [1, 2]), "No row is out of scope"),
        (lambda: ConfidenceDetector("energy"), "needs logits"),
        (lambda: ConfidenceDetector().score(NEW), "logits=True"),
        (lambda: ConfidenceDetector().fit([0.9] * 18), "at least 19 rows"),
        (lambda: ConfidenceDetector().flag([0.9]), "no threshold"),
        (lambda: DistanceDetector().score(NEW), "not fitted"),
        (lambda: DistanceDetector().fit(TRAIN).score(NEW[0]), "even for one"),
        (lambda: DistanceDetector().fit([[1, 2], [3]]), "equally many"),
        (lambda: DistanceDetector().fit([[1, 2], [np.nan, 1]]), "position 1"),
        (lambda: DistanceDetector().fit([[1, 2], [0, 0]]), "all zeros"),
        (lambda: ScopeClassifier().fit(TRAIN, [0] * 300), "rows that are not"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(hs.InputError, match=words):
        call()
