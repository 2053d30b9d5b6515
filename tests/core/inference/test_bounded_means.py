"""Equal groups get the least allowance for one that was missed, so they are tried apart."""

import pytest

from benchmarks.coverage.bounds import LEAST_COVERAGE
from benchmarks.coverage.designs import Groups
from benchmarks.coverage.scenarios import NEAR_PERFECT, ORDINARY, POPULATIONS, Scenario
from benchmarks.coverage.simulate import Cell, simulate


@pytest.mark.parametrize(
    ("ratings", "groups"),
    [(ORDINARY, Groups(5, 20, 0.3, 0.0)), (NEAR_PERFECT, Groups(15, 20, 0.6, 0.0))],
    ids=["mid-scale", "near the top"],
)
def test_ratings_in_a_few_equal_groups_are_covered(ratings, groups):
    scenario = Scenario(POPULATIONS[3][ratings], groups)
    (found,) = simulate(scenario, [Cell("mean", "estimate")], 1500, 2**17)
    assert found.covered >= LEAST_COVERAGE
