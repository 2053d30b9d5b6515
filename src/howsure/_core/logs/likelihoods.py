"""The metrics of lm-evaluation-harness whose samples hold a log-likelihood, and no score."""

import math
from dataclasses import dataclass

from howsure._core.logs.run import finite


@dataclass(frozen=True)
class Likelihood:
    """An item's score is its loss per `unit`, or as a whole, and it weighs as many as it has.

    A perplexity is e to the mean of those losses in nats. Otherwise they are in bits.
    """

    title: str
    unit: str | None
    is_perplexity: bool = True

    def loss_and_size(self, logged: object) -> tuple[float, float] | None:
        """`None` if the value has another shape than the harness gives this metric."""
        pair = [logged, 1] if self.unit is None else logged
        if not isinstance(pair, list) or len(pair) != 2 or (size := finite(pair[1])) is None:
            return None
        if not isinstance(pair[0], int | float | None):
            return None
        if (log := finite(pair[0])) is None:
            return math.nan, size
        return -log / (size or 1) / (1 if self.is_perplexity else math.log(2)), size

    def figure(self, mean: float) -> float:
        return math.exp(min(mean, 700)) if self.is_perplexity else mean


LIKELIHOODS = {
    "perplexity": Likelihood("perplexity", None),
    "word_perplexity": Likelihood("word perplexity", "words"),
    "byte_perplexity": Likelihood("byte perplexity", "bytes"),
    "bits_per_byte": Likelihood("bits per byte", "bytes", is_perplexity=False),
}
