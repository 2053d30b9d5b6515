"""Dense ranks, which large inputs get by another route than small ones."""

import numpy as np
import pytest
from scipy.stats import rankdata

from howsure._core.data.ranks import dense_ranks


@pytest.mark.parametrize("spread", [1e-15, 1e-9, 1, 1e300])
def test_many_scores_are_ranked_as_scipy_ranks_them(spread):
    rng = np.random.default_rng(0)
    close = rng.choice([-1, 0, 1], 9000) + spread * rng.normal(size=9000).round(3)
    scores = rng.permutation([*close, 0.0, -0.0, np.inf, -np.inf])
    assert np.array_equal(dense_ranks(scores) + 1, rankdata(scores, "dense"))
