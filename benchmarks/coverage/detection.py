"""Made-up images with two detectors' boxes: what is asked, and the truth.

Objects stand apart, so each box's overlap is known without matching. The truth is the mean, over
the classes that occur in the test set, of each class's value on a very large sample.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

import howsure as hs
from benchmarks.coverage.designs import DIFFICULTY, Groups, Independent, Weights
from benchmarks.coverage.human import People
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._array_options import inference_from, roles_from
from howsure._core.data.assemble import assemble
from howsure._core.inference.comparisons import paired_test
from howsure._core.inference.estimates import infer

_LEVELS = np.linspace(0.5, 0.95, 10)
_METRICS = {"map": _LEVELS, "map_50": _LEVELS[:1], "mar_100": _LEVELS}
_MOST_IMAGES = 400_000


@dataclass(frozen=True)
class Detectors(People):
    """The k-th class has a share like 1 / k ** `skew`. Rare classes and busy images are harder.

    The old detector is a little worse, and keeps only its boxes that score over `old_cut`.
    """

    classes: int
    skew: float
    skill: float = 1.0
    false_boxes: float = 2.0
    old_cut: float = -np.inf

    def boxes(self, hardness: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """Of the truth and each system: every box's image, class, slot, overlap and score."""
        n, shares = len(hardness), 1 / np.arange(1, self.classes + 1) ** self.skew
        shares /= shares.sum()
        image = np.repeat(np.arange(n), rng.poisson(2.5 * np.exp(0.4 * hardness)))
        # Most of an image's objects are of one class.
        main, own = (rng.choice(self.classes, size, p=shares) for size in (n, len(image)))
        label = np.where(rng.random(len(image)) < 0.6, main[image], own)
        ease = self.skill + 0.5 * np.sin(5 * label) - label / self.classes - 0.5 * hardness[image]
        ease += rng.normal(size=len(image))
        slot = np.arange(len(image))
        found = [np.column_stack([image, label, slot, np.ones((len(image), 2))])]
        for lag, cut in ((0, -np.inf), (0.2, self.old_cut)):
            seen, placed, scored = rng.normal(size=(3, len(image)))
            seen = ease - lag + 0.5 * seen
            overlap, score = expit(0.8 + 0.7 * seen + 0.5 * placed), seen + 0.7 * scored
            real = np.column_stack([image, label, slot, overlap, score])[seen > -1]
            at = np.repeat(np.arange(n), rng.poisson(self.false_boxes * np.exp(0.3 * hardness)))
            taken_for = rng.choice(self.classes, len(at), p=(shares + 1 / self.classes) / 2)
            score = rng.normal(-0.3 + 0.3 * hardness[at])
            false = np.column_stack(
                [at, taken_for, -np.ones(len(at)), np.full(len(at), 0.4), score]
            )
            both = np.vstack([real, false])
            found.append(both[both[:, 4] > cut])
        return found


def _truths(whole: Sample, detectors: Detectors) -> dict[str, np.ndarray]:
    """Of each metric, by system and class."""
    objects, *systems = detectors.boxes(whole.y[:_MOST_IMAGES], np.random.default_rng(2))
    truths = {name: np.zeros((2, detectors.classes)) for name in _METRICS}
    for at, boxes in enumerate(systems):
        boxes = boxes[np.argsort(-boxes[:, 4])]
        for label, total in enumerate(np.bincount(objects[:, 1].astype(int))):
            hits = (boxes[boxes[:, 1] == label, 3] >= _LEVELS[:, None]).cumsum(1)
            precisions = hits / np.arange(1, hits.shape[1] + 1)
            best = np.maximum.accumulate(precisions[:, ::-1], axis=1)[:, ::-1]
            areas = [
                np.append(own, 0)[np.searchsorted(found / total, np.linspace(0, 1, 101))].mean()
                for own, found in zip(best, hits, strict=True)
            ]
            figures = np.mean(areas), areas[0], hits.max(1, initial=0).mean() / total
            for name, figure in zip(_METRICS, figures, strict=True):
                truths[name][at, label] = figure
    return truths


def _cells(boxes: np.ndarray, images: int) -> np.ndarray:
    cells = np.fromiter(([] for _ in range(images)), object, images)
    for image, label, slot, overlap, score in boxes.tolist():
        box = [300 * slot, 0, 100 * overlap, 100]
        cells[int(image)].append({"category_id": label, "bbox": box, "score": score})
    return cells


def _ask(sample: Sample, detectors: Detectors, truths: dict[str, np.ndarray]) -> Findings:
    """As `hs.estimate` and `hs.compare` would, but matching once. The truth is taken off."""
    boxes = detectors.boxes(sample.y, np.random.default_rng([sample.options["seed"], 24]))
    objects, new, old = (_cells(each, len(sample.y)) for each in boxes)
    twins = np.where(sample.spare > 0, (new, old), (old, new))
    systems = dict(zip("abcd", (new, old, *twins), strict=True))
    metrics = [hs.metric(name, task="detection") for name in _METRICS]
    rows = assemble(*roles_from(metrics[0]._task, objects, systems, sample.options))
    inference, present = inference_from(sample.options), np.unique(boxes[0][:, 1]).astype(int)
    found: Findings = {}
    for metric in metrics:
        first, second, *alike = (metric._over(rows.truth, e, rows.design) for e in rows.systems)
        own, other = truths[metric.name][:, present].mean(1)
        for title, measures, truth in (
            (metric.title, [first], own),
            (f"difference in {metric.title}", [first, second], own - other),
        ):
            estimate = infer(measures, inference).estimate
            found[title] = estimate.low - truth, estimate.high - truth
        if metric.name == "map":
            alarm = paired_test(*alike, "higher", inference).p_value <= 0.05
            found["difference in mAP: false alarm"] = alarm
    return found


def _with_zeros(whole: Sample, detectors: Detectors) -> dict[str, object]:
    titles = [hs.metric(name, task="detection").title for name in _METRICS]
    zeros = dict.fromkeys([*titles, *(f"difference in {each}" for each in titles)], 0.0)
    return _truths(whole, detectors) | zeros


_FEW = Detectors("5 classes", 5, 0.5)
_RARE = Detectors("60 classes, most of them rare", 60, 1.1)
_CUT = Detectors(
    "60 classes, most of them rare, and a baseline of sure boxes", 60, 1.1, old_cut=1.5
)
LAYOUT = {
    Study("object detection", _with_zeros, _ask): (
        (Detectors("one class, nearly always found", 1, 0, 4, 0.2), Independent(20)),
        (_FEW, Independent(20)),
        (_FEW, Independent(150)),
        (_RARE, Independent(30)),
        (_CUT, Independent(200)),
        (_RARE, Groups(20, 5, 0.5)),
        (_FEW, Weights(80, DIFFICULTY, 0.1, 0.6)),
    )
}
