"""The corpus metrics, each from the totals of what its rows count."""

import numpy as np

from howsure._core.arrays import Floats

ORDERS = 4


def bleu(totals: Floats) -> Floats:
    """From both lengths, and then the matches and the n-grams of each order.

    An order without a match gets half of one, and the next such order a quarter.
    """
    length, wanted = totals[..., 0], totals[..., 1]
    matches, grams = totals[..., 2 : 2 + ORDERS], totals[..., 2 + ORDERS :]
    smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(smoothed / grams).mean(axis=-1) + np.minimum(1 - wanted / length, 0)
    return np.where((matches[..., 0] > 0) & (grams[..., -1] > 0), 100 * np.exp(logs), 0)


def chrf(totals: Floats) -> Floats:
    """From each order's n-grams of the output, the reference, and both. Recall counts double."""
    own, wanted, matches = (totals[..., at::3] for at in range(3))
    occurs = (own > 0) & (wanted > 0)
    orders = np.maximum(occurs.sum(axis=-1), 1)
    precision, recall = (
        (matches / np.where(occurs, e, np.inf)).sum(axis=-1) / orders for e in (own, wanted)
    )
    return np.asarray(500 * precision * recall / np.maximum(4 * precision + recall, 1e-300))


def ratio(totals: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(totals[..., 0] / totals[..., 1])
