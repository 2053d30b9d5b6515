"""What a chart shows, apart from how it is drawn."""

from dataclasses import dataclass
from typing import Literal

from howsure._report.numbers import AnyEstimate, written

# Each role has a shape or a dash of its own as well as a colour.
Role = Literal["model", "baseline", "current", "naive", "flagged"]
Range = tuple[float, float]


@dataclass(frozen=True)
class Dot:
    """A row of an interval chart. `remark` stands at its right, also when there is no value."""

    label: str
    value: float | None
    low: float | None
    high: float | None
    remark: str
    role: Role = "model"
    group: str = ""


def dot_of(label: str, estimate: AnyEstimate, role: Role = "model", group: str = "") -> Dot:
    remark = written(estimate).value
    return Dot(label, estimate.value, estimate.low, estimate.high, remark, role, group)


@dataclass(frozen=True)
class IntervalChart:
    """Dots with interval bars on one axis, against a `reference` line and a shaded `band`.

    The axis holds the dots, or else the `extent` of the chart that this one is a part of.
    """

    title: str
    subtitle: str
    dots: tuple[Dot, ...]
    reference: float | None = None
    band: Range | None = None
    full_width: bool = False
    extent: tuple[float, ...] = ()


@dataclass(frozen=True)
class Axis:
    title: str
    limits: Range | None = None


@dataclass(frozen=True)
class Line:
    """A line with a `label` is listed in the chart's key."""

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    role: Role = "model"


@dataclass(frozen=True)
class Area:
    x: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    x_interval: Range | None = None
    y_interval: Range | None = None
    role: Role = "model"


@dataclass(frozen=True)
class Plot:
    """Areas, lines and points on two axes."""

    title: str
    subtitle: str
    x: Axis
    y: Axis
    areas: tuple[Area, ...] = ()
    lines: tuple[Line, ...] = ()
    points: tuple[Point, ...] = ()


Chart = IntervalChart | Plot
