"""COCO's twelve figures, from detections that are matched already."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.concurrency import cached_property
from howsure._core.data.design import ArrayInfluence, Design, Influence, Support
from howsure._core.data.predictions import Output, Truth
from howsure._core.measures.class_means import ClassMean
from howsure._core.metric import Metric
from howsure._tasks.detection.boxes import SIZES, THRESHOLDS, joined
from howsure._tasks.detection.matching import MOST_DETECTIONS

_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, eq=False)
class _Ranked:
    """Boxes in order of class and falling score, with their bits for one range of sizes or all."""

    rows: Ints
    labels: Ints
    ranks: Ints
    hit: NDArray[np.uint16]
    counted: NDArray[np.uint16]

    @classmethod
    def of(cls, images: NDArray[Any]) -> Self:
        boxes, rows = joined(images)
        order = np.lexsort((boxes["image_order"], -boxes["score"], boxes["label"]))
        return cls(rows[order], *(boxes[k][order] for k in ("label", "rank", "hit", "counted")))

    def __getitem__(self, which: Ints | slice) -> "_Ranked":
        return _Ranked(*(each[which] for each in vars(self).values()))

    def within(self, size: str, most: int) -> "_Ranked":
        at = list(SIZES).index(size)
        own = replace(self, hit=self.hit[:, at], counted=self.counted[:, at])
        return own[np.flatnonzero((own.counted > 0) & (own.ranks < most))]

    def on(self, places: Ints) -> "_Ranked":
        """`places` are the rows' new ones, and -1 for a row that is left out."""
        rows = places[self.rows]
        return replace(self, rows=rows)[np.flatnonzero(rows >= 0)]

    def of_class(self, label: int) -> "_Ranked":
        own = self[slice(*np.searchsorted(self.labels, [label, label + 1]))]
        return replace(own, labels=own.labels - label)


# The truth and each system are sorted once, for all the metrics.
_SORTED: WeakKeyDictionary[Truth | Output, _Ranked] = WeakKeyDictionary()


def _sorted(source: Truth | Output) -> _Ranked:
    if source not in _SORTED:
        assert source.values is not None
        _SORTED[source] = _Ranked.of(source.values)
    return _SORTED[source]


@dataclass(frozen=True)
class Rule:
    """`levels` are places among the thresholds of overlap."""

    size: str = "all"
    levels: tuple[int, ...] = tuple(range(len(THRESHOLDS)))
    most: int = MOST_DETECTIONS
    is_recall: bool = False


@dataclass(frozen=True, eq=False)
class MeanOverClasses(ClassMean):
    images: NDArray[Any]
    rule: Rule = field(kw_only=True)
    objects: _Ranked = field(kw_only=True)
    found: _Ranked = field(kw_only=True)

    def _figures(self, weights: Floats) -> tuple[float, float, Floats, Floats]:
        from howsure._core.kernels.boxes import mean_precision

        found, objects, design = self.found, self.objects, self.design
        classes = np.arange(objects.labels.max(initial=0) + 2, dtype=np.int32)
        return mean_precision(
            *(np.searchsorted(found.labels, classes), found.rows, found.hit, found.counted),
            *(np.searchsorted(objects.labels, classes), objects.rows, np.array(weights)),
            np.arange(design.n) if design.groups is None else design.groups.astype(np.intp),
            design.n_units,
            _RECALLS[: 0 if self.rule.is_recall else None],
            1 << np.array(self.rule.levels),
        )

    @cached_property
    def _own(self) -> tuple[float, float, Floats, Floats]:
        return self._figures(self.design.weighted(np.ones(self.design.n)))

    def value_under(self, weights: Floats) -> float:
        return self._figures(weights)[0]

    def _value(self) -> float:
        return self._own[0]

    @property
    def optimism(self) -> float:
        return self._own[1]

    def _influence(self) -> Influence:
        return ArrayInfluence(self.design, self._own[2])

    @property
    def class_sizes(self) -> Floats:
        sizes = self._own[3]
        return sizes[sizes > 0]

    @cached_property
    def in_classes(self) -> Support:
        return self.design.support(np.bincount(self.objects.rows, minlength=self.design.n) > 0)

    def why_undefined(self) -> str:
        if self.rule.size == "all":
            return "These images have no objects."
        return f"No object is known to be {self.rule.size}."

    def take(self, rows: Ints, design: Design) -> Self:
        places = np.full(self.design.n, -1)
        places[rows] = np.arange(len(rows))
        objects, found = self.objects.on(places), self.found.on(places)
        return replace(super().take(rows, design), objects=objects, found=found)

    def swapped(self, other: Self, rows: Mask) -> Self:
        images = np.where(rows, other.images, self.images)
        found = _Ranked.of(images).within(self.rule.size, self.rule.most)
        return replace(self, images=images, found=found)

    def is_like(self, other: Self) -> bool:
        return all(map(np.array_equal, vars(self.found).values(), vars(other.found).values()))

    def of_class(self, label: int) -> Self:
        return replace(self, objects=self.objects.of_class(label), found=self.found.of_class(label))


def measure(rule: Rule, truth: Truth, output: Output, design: Design) -> MeanOverClasses:
    objects, found = (_sorted(each).within(rule.size, rule.most) for each in (truth, output))
    return MeanOverClasses(design, output.need_values(), rule=rule, objects=objects, found=found)


_AP = (
    "mAP",
    "mean average precision",
    "The area under the precision-recall curve, as a mean over the classes that have objects.",
)
_AR = (
    "mAR",
    "mean average recall",
    "The share of objects found, as a mean over classes and overlaps from 0.5 to 0.95.",
)
_AREAS = {"small": "up to 32²", "medium": "32² to 96²", "large": "at least 96²"}
RULES = {
    "map": Rule(),
    "map_50": Rule(levels=(0,)),
    "map_75": Rule(levels=(5,)),
    **{f"mar_{most}": Rule(most=most, is_recall=True) for most in (100, 10, 1)},
    **{f"map_{size}": Rule(size) for size in _AREAS},
    **{f"mar_{size}": Rule(size, is_recall=True) for size in _AREAS},
}


def _metric(name: str, rule: Rule) -> Metric:
    title, plainly, words = _AR if rule.is_recall else _AP
    if len(rule.levels) == 1:
        overlap = THRESHOLDS[rule.levels[0]]
        title, which = f"{title}{100 * overlap:.0f}", f"at an overlap (IoU) of {overlap:g}"
    elif rule.size != "all":
        title, which = f"{title} ({rule.size})", f"on objects of {_AREAS[rule.size]} pixels"
    elif rule.is_recall:
        title, which = f"{title}{rule.most}", f"with up to {rule.most} boxes a class and image"
    else:
        which = "over classes and overlaps (IoU) from 0.5 to 0.95"
    plainly += f" {which}"
    description = f"COCO's {plainly}. {words}"
    own = partial(measure, rule)
    return Metric(name, title, description, "higher", (0, 1), own, _plainly=plainly)


METRICS = tuple(_metric(*each) for each in RULES.items())
USUAL = ("map", "map_50", "map_75", "mar_100")
