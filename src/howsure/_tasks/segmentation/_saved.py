"""What a report saves of this."""

from howsure._core.results import Estimate
from howsure._engine.record.base import Record


class ClassOverlap(Record):
    """How many images have the class in both masks, in one alone, and in `neither`.

    The `scores`, by the name of the metric, leave out those last ones.
    """

    name: str
    both: int
    missed: int
    invented: int
    neither: int
    scores: dict[str, Estimate]


class SizeBand(Record):
    """The Dice of the images whose true regions have from `low` to `high` pixels."""

    low: float
    high: float
    dice: Estimate


class Regions(Record):
    """The model's masks. On `empty` images, neither mask has any class."""

    classes: tuple[ClassOverlap, ...]
    sizes: tuple[SizeBand, ...]
    empty: int


class RegionsPart(Record):
    regions: Regions | None = None
