"""A few human labels beside a simulated judge: what is asked, and the truth.

The rows of the sample are the judged ones. Their scores are cut from a latent, or left as they are.
"""

from dataclasses import dataclass

import numpy as np

import howsure as hs
from benchmarks.coverage.designs import Groups, Independent
from benchmarks.coverage.human import People
from benchmarks.coverage.topics import Findings, Sample, Study

_GAIN, _LIKENESS = 0.25, 0.7


@dataclass(frozen=True)
class Judged(People):
    """`skill` correlates the judge's latent with the people's. It is too kind by `bias`.

    `labelled` rows are drawn at random, or half of them from the fifth that the judge likes least.
    """

    cuts: tuple[float, ...]
    skill: float
    labelled: int
    bias: float = 0.3
    in_strata: bool = False

    def scores(self, latent: np.ndarray) -> np.ndarray:
        return np.digitize(latent, self.cuts).astype(float) if self.cuts else np.exp(0.7 * latent)

    def latents(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        other = _LIKENESS * sample.y + np.sqrt(1 - _LIKENESS**2) * sample.scores
        return sample.y, other - _GAIN


def _truths(sample: Sample, judged: Judged) -> dict[str, float]:
    new, old = (judged.scores(each).mean() for each in judged.latents(sample))
    return {"mean with a judge": new, "difference with a judge": new - old}


def _ask(sample: Sample, judged: Judged, _: object) -> Findings:
    rng, count = np.random.default_rng(sample.options["seed"]), len(sample.y)
    latents, options = judged.latents(sample), dict(sample.options)
    noises = sample.spare, rng.normal(size=count)
    said = [
        judged.skill * own + np.sqrt(1 - judged.skill**2) * noise + judged.bias
        for own, noise in zip(latents, noises, strict=True)
    ]
    rows = rng.choice(count, judged.labelled, replace=False)
    if judged.in_strata:
        is_low = said[0] + rng.normal(size=count) / 2 < -0.6
        parts = [np.flatnonzero(is_low), np.flatnonzero(~is_low)]
        rows = np.concatenate([rng.choice(p, judged.labelled // 2, replace=False) for p in parts])
        options |= {"strata": is_low, "sample_weight": np.where(is_low, *map(len, parts))}
    if len(judged.cuts) > 1:
        options["bounds"] = 0, len(judged.cuts)
    has_label = np.isin(np.arange(count), rows)
    people = [np.where(has_label, judged.scores(each), np.nan) for each in latents]
    judge = [judged.scores(each) for each in said]
    mean = hs.labels.assisted_mean(people[0], judge[0], **options)
    gain = hs.labels.assisted_compare(*people, *judge, **options)
    # Swapped row by row, the systems do not differ; the judge still favours the first.
    swap = rng.random(count) < 0.5
    twins = [np.where(swap, a, b) for a, b in (people, people[::-1], said, said[::-1])]
    judges = judged.scores(twins[2] + 0.3), judged.scores(twins[3])
    none = hs.labels.assisted_compare(*twins[:2], *judges, **options)
    return {
        "mean with a judge": (mean.low, mean.high),
        "difference with a judge": (gain.difference.low, gain.difference.high),
        "difference with a judge: false alarm": none.p_value <= 0.05,
        "difference with a judge: power": gain.p_value <= 0.05,
    }


_FIVE = (-1.3, -0.5, 0.4, 1.2)
LAYOUT = {
    Study("judge", _truths, _ask): (
        (Judged("80% pass, a good judge", (-0.84,), 0.9, 100), Independent(2000)),
        (Judged("80% pass, a useless judge", (-0.84,), 0, 100), Independent(2000)),
        (Judged("97% pass, a good judge", (-1.88,), 0.9, 60), Independent(2000)),
        (Judged("half pass, a nearly perfect judge", (0,), 0.998, 80, bias=0), Independent(5000)),
        (
            Judged("90% pass, a nearly perfect judge", (-1.28,), 0.995, 200, bias=0.05),
            Independent(5000),
        ),
        (Judged("five points, 20 labels", _FIVE, 0.8, 20), Independent(500)),
        (Judged("five points, half labelled", _FIVE, 0.9, 500), Independent(1000)),
        (Judged("skewed costs, a nearly perfect judge", (), 0.995, 50), Independent(2000)),
        (Judged("skewed costs", (), 0.9, 100), Independent(2000)),
        (Judged("80% pass, in strata", (-0.84,), 0.9, 150, in_strata=True), Independent(3000)),
        (Judged("five points, in strata", _FIVE, 0.8, 100, in_strata=True), Independent(3000)),
        (Judged("five points, 150 labels", _FIVE, 0.85, 150), Groups(15, 80, 0.3)),
        (Judged("80% pass, 200 labels", (-0.84,), 0.9, 200), Groups(80, 25, 0.3)),
    )
}
