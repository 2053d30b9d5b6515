"""A whole metric, for regression."""

from howsure._core.measures.proportions import Proportion
from howsure._core.metric import Metric


def measure(truth, output, design):
    return Proportion(design, abs(output.values - truth.values) < 0.2)


NEAR = Metric("near", "near hits", "The share that is off by under 0.2.", "higher", (0, 1), measure)
