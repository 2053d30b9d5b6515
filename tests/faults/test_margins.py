"""Claims about a margin are adjusted with their family, and agree with the verdict."""

import numpy as np
import pytest
from scipy.stats import false_discovery_control, norm

import howsure as hs
from howsure._core.inference.comparisons import Tested as Difference
from howsure._core.inference.comparisons import judged_together
from howsure._core.inference.interval import symmetric


def by_slice(only_new, only_old, rows, margin, **options):
    """Twenty slices that are all alike."""
    rest = [1] * (rows - only_new - only_old)
    new, old = [1] * only_new + [0] * only_old + rest, [0] * only_new + [1] * only_old + rest
    table = {"new": new * 20, "old": old * 20, "site": np.repeat([*"abcdefghijklmnopqrst"], rows)}
    roles = {"model": "new", "baselines": "old", "slices": "site", "task": "scores"}
    report = hs.evaluate(table, **roles, better="higher", margin=margin, **options)
    return report.comparison("mean", slice={"site": "a"})


def normal_test(value):
    interval = symmetric("wald", value, 1)
    low, high = interval.limits(0.05)
    found = hs.Estimate(value=value, low=low, high=high, confidence_level=0.95, n=9, method="wald")
    return Difference(found, interval.p_value(), 1, "higher", 9, None, interval)


def test_an_inconclusive_slice_does_not_exceed_the_margin():
    found = by_slice(12, 2, 100, 0.01)
    assert found.difference.low > 0.01
    assert (found.verdict, found.exceeds_margin) == ("inconclusive", False)


def test_a_better_slice_exceeds_the_margin_only_once_that_is_adjusted_too():
    found = by_slice(20, 2, 100, 0.08)
    assert found.difference.low > 0.08
    assert (found.verdict, found.exceeds_margin) == ("better", False)
    assert by_slice(20, 2, 100, 0.02).exceeds_margin


def test_equivalence_on_a_slice_is_adjusted():
    found = by_slice(5, 5, 200, 0.04)
    assert -0.04 < found.difference.low < found.difference.high < 0.04
    assert found.verdict == "inconclusive"
    assert found.rows_needed > 400
    assert by_slice(5, 5, 200, 0.07).verdict == "equivalent"
    assert by_slice(5, 5, 200, 0.04, adjust="bh").verdict == "equivalent"


@pytest.mark.parametrize("how", ["holm", "bh"])
def test_both_claims_are_those_of_adjusted_normal_tests(how):
    values, margin = np.linspace(-9, 9.3, 40), 4

    def rejected(deviates):
        p_values = np.minimum(2 * norm.sf(deviates), 1)
        if how == "bh":
            return (false_discovery_control(p_values) <= 0.05).tolist()
        ordered = np.sort(p_values)
        return (p_values < ordered[ordered > 0.05 / np.arange(40, 0, -1)][0]).tolist()

    found = judged_together([normal_test(each) for each in values], margin, how)
    assert [each.exceeds_margin for each in found] == rejected(np.abs(values) - margin)
    assert [each.verdict == "equivalent" for each in found] == rejected(margin - np.abs(values))


def test_opposite_biases_that_give_no_verdict_do_not_exceed_the_margin():
    truth = np.zeros(200)
    noise = np.tile([-1.0, 1.0], 100)
    found = hs.compare("bias", truth, noise + 1, noise - 1, margin=0.5)
    assert (found.verdict, found.exceeds_margin) == ("inconclusive", False)


def test_a_leaderboard_adjusts_its_pairs():
    scores = {name: (np.arange(200) // 5 != at) * 1 for at, name in enumerate("abcdef")}
    roles = {"model": "a", "baselines": [*"bcdef"], "task": "scores", "better": "higher"}
    pairs = hs.evaluate(scores, **roles, margin=0.04).to_dict()["leaderboard"]["pairs"]
    assert max(each["comparison"]["difference"]["high"] for each in pairs) < 0.04
    assert {each["comparison"]["verdict"] for each in pairs} == {"inconclusive"}
