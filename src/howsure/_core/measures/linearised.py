"""A statistic outside the catalogue, known by its value and by how each row moves it."""

from dataclasses import dataclass, field
from typing import ClassVar

from howsure._core.arrays import Floats
from howsure._core.data.design import Influence
from howsure._core.measures.base import Family, Measure


@dataclass(frozen=True, eq=False)
class Smooth(Measure):
    """`slopes` are those of the value in each row's weight.

    Rows that happen to agree understate the doubt, and two things guard against that:
    `least_variance`, which theory expects of independent rows, and `unseen`, how far down and
    up one row of a kind that the sample lacks could move the value, times the number of rows.
    """

    family: ClassVar[Family] = "smooth"

    slopes: Floats
    given: float = field(kw_only=True)
    least_variance: float = field(default=0.0, kw_only=True)
    unseen: tuple[float, float] = field(default=(0.0, 0.0), kw_only=True)
    if_undefined: str = field(default="", kw_only=True)

    def _value(self) -> float:
        return self.given

    def why_undefined(self) -> str:
        return self.if_undefined

    def _influence(self) -> Influence:
        return self.design.influence(self.slopes)
