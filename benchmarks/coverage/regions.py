"""Made-up images of discs with two systems' masks. The true values are worked out directly."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import binary_erosion, distance_transform_edt

from benchmarks.coverage.designs import Groups, Independent
from benchmarks.coverage.human import People
from benchmarks.coverage.items import study

IMAGES, SIDE = 600, 48


@dataclass(frozen=True)
class Discs(People):
    """Each class is in its share of the images. A disc is `missed` or invented in the hardest."""

    shares: tuple[float, ...]
    missed: float = 0

    @cache  # noqa: B019 (there are only the few populations below)
    def items(self) -> np.ndarray:
        rng, masks = np.random.default_rng(0), np.zeros((3, IMAGES, SIDE, SIDE), np.uint8)
        down, across = np.indices((SIDE, SIDE))
        for at, hardness in enumerate((np.arange(IMAGES) + 0.5) / IMAGES):
            for value, share in enumerate(self.shares, 1):
                disc = np.array([*rng.uniform(12, 36, 2), min(2 + rng.lognormal(1.3, 0.6), 16)])
                is_there = rng.random() < share
                for mask, noise in zip(masks[:, at], (0, 1, 1.2), strict=True):
                    x, y, radius = disc + rng.normal(0, noise * (0.3 + hardness), 3)
                    is_lost = noise and hardness > 1 - 2 * self.missed and rng.random() < 0.5
                    if is_there != bool(is_lost):
                        mask[np.hypot(down - y, across - x) < max(radius, 1)] = value
        return masks


def _distance(true: np.ndarray, said: np.ndarray) -> float:
    if not (true.any() and said.any()):
        return SIDE * 2**0.5
    one, other = (each ^ binary_erosion(each) for each in (true, said))
    ways = distance_transform_edt(~one)[other], distance_transform_edt(~other)[one]
    return np.percentile(np.concatenate(ways), 95)


def _references(truth: np.ndarray, outputs: np.ndarray) -> list[float]:
    true, said = (
        e[:, None] == np.arange(1, truth.max() + 1)[:, None, None] for e in (truth, outputs)
    )
    both, either = (true & said).sum((2, 3)), np.ma.masked_equal((true | said).sum((2, 3)), 0)
    distances = [[*map(_distance, *pair)] for pair in zip(true, said, strict=True)]
    return [
        (2 * both / (both + either)).mean(1).mean(),
        (both / either).mean(1).mean(),
        (2 * both.sum(0) / (both + either).sum(0)).mean(),
        (both.sum(0) / either.sum(0)).mean(),
        np.ma.array(distances, mask=np.ma.getmaskarray(either)).mean(1).mean(),
    ]


_ONE, _SEVERAL = Discs("one region", (1,)), Discs("three classes, one rare", (0.9, 0.5, 0.1), 0.1)
LAYOUT = {
    study("segmentation", ["dice", "iou", "dice_pooled", "iou_pooled", "hd95"], _references): (
        (_ONE, Independent(20)),
        (_ONE, Independent(200)),
        (Discs("one region, missed in 5%", (1,), 0.05), Independent(30)),
        (Discs("half the masks empty, 10% wrongly so or not", (0.5,), 0.1), Independent(50)),
        (_SEVERAL, Independent(30)),
        (_SEVERAL, Independent(200)),
        (_ONE, Groups(15, 8, 0.3)),
    )
}
