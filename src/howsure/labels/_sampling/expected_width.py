"""How wide the interval will be, found by labelling the sample with made-up errors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.data.design import Design
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.proportions import Proportion
from howsure.labels._sampling.record import Record

# Of the luck that makes a row an error, its group is assumed to hold this share.
WITHIN_GROUPS = 0.2
_TRIALS, _MOST_CELLS = 200, 4_000_000


@dataclass(frozen=True)
class Width:
    """The expected width of a 95% interval: with this design, and with as many rows at random."""

    design: float
    random: float


def expected_widths(record: Record, design: Design, strata: Ints) -> dict[str, Width]:
    """For the accuracy and, where models were compared, for its difference. `strata` are by row."""
    rng, shares = (
        np.random.default_rng(0),
        np.array([each.rows for each in record.strata]) / record.pool_rows,
    )
    risks = np.array([each.risk for each in record.strata])
    disputed = np.array([bool(each.disputed) for each in record.strata])
    trials = range(min(_TRIALS, max(_MOST_CELLS // design.n, 5)))

    def widths(own: Design, cells: Ints) -> Floats:
        luck = rng.normal(size=own.n)
        if own.groups is not None:
            luck = (
                np.sqrt(1 - WITHIN_GROUPS) * luck
                + np.sqrt(WITHIN_GROUPS) * rng.normal(size=own.n_groups)[own.groups]
            )
        is_right: Mask = luck > ndtri(risks[cells])
        either = disputed[cells] & (rng.random(own.n) < 0.5)
        asked = [[is_right], [either, disputed[cells] & ~either]]
        found = [
            infer([Proportion(own, hits) for hits in each], Inference()).estimate
            for each in asked[: 1 + has_pair]
        ]
        return np.array([1.0 if e.low is None or e.high is None else e.high - e.low for e in found])

    # With whole groups, not every row of a disputed one is disputed.
    has_pair = bool(disputed.any()) and record.group is None
    own = np.mean([widths(design, strata) for _ in trials], axis=0)
    plain = np.mean(
        [widths(Design(design.n), rng.choice(len(shares), design.n, p=shares)) for _ in trials],
        axis=0,
    )
    names = ("accuracy", "difference in accuracy")
    return {name: Width(float(a), float(b)) for name, a, b in zip(names, own, plain, strict=False)}
