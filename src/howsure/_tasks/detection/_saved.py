"""What a report saves of this."""

from howsure._core.results import Comparison, Estimate
from howsure._engine.record.base import Record


class BoxErrors(Record):
    """A system's errors of one kind, and the share of the images that have any."""

    system: str
    kind: str
    boxes: int
    images: Estimate


class ObjectScores(Record):
    """The model's usual metrics on the objects of one size or class, by the metric's name.

    `baseline` is the first baseline's average precision, and `comparison` the model's against it.
    """

    name: str
    objects: int
    estimates: dict[str, Estimate]
    baseline: Estimate | None = None
    comparison: Comparison | None = None


class Detections(Record):
    """Errors are counted among a system's detections from its score in `least_scores` up."""

    least_scores: dict[str, float | None]
    errors: tuple[BoxErrors, ...]
    sizes: tuple[ObjectScores, ...]
    classes: tuple[ObjectScores, ...]


class DetectionsPart(Record):
    detections: Detections | None = None
