"""What a chart shows, apart from how it is drawn."""

from dataclasses import dataclass
from typing import Literal

from howsure._core.document.numbers import PLAIN, Unit
from howsure._core.results import Estimate

# Each role has a shape or a dash of its own as well as a colour.
Role = Literal["model", "baseline", "current", "naive", "flagged", "good"]
Range = tuple[float, float]
Ticks = Literal["plain", "percent", "points"]


@dataclass(frozen=True)
class Dot:
    """A row of an interval chart. `remark` stands at its right, and `tip` shows on hover.

    The values that it is the mean of, its `parts`, are drawn as small dots.
    """

    label: str
    value: float | None
    low: float | None
    high: float | None
    remark: str
    role: Role = "model"
    group: str = ""
    tip: str = ""
    parts: tuple[float, ...] = ()


def dot_of(
    label: str,
    estimate: Estimate,
    unit: Unit = PLAIN,
    role: Role = "model",
    group: str = "",
    *,
    change: bool = False,
) -> Dot:
    digits = unit.change(estimate) if change else unit.level(estimate)
    ends = estimate.value, estimate.low, estimate.high
    return Dot(label, *ends, digits.value + digits.unit, role, group, digits.in_full()[0].text)


@dataclass(frozen=True)
class IntervalChart:
    """Dots with intervals on one axis, against a `reference` line and a shaded `band`.

    `mark` names the line. With `bars`, the values are counts, and are drawn from 0. The axis holds
    the dots, or else the `extent` of the chart that this one is a part of.
    """

    title: str
    subtitle: str
    dots: tuple[Dot, ...]
    reference: float | None = None
    band: Range | None = None
    mark: str = ""
    ticks: Ticks | None = "plain"
    bars: bool = False
    extent: tuple[float, ...] = ()


@dataclass(frozen=True)
class Axis:
    title: str
    limits: Range | None = None
    ticks: Ticks = "plain"


def ticks_of(unit: Unit, *, change: bool = False) -> Ticks:
    return "plain" if not unit.share else "points" if change else "percent"


@dataclass(frozen=True)
class Line:
    """Its `label` stands beside it."""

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
    tip: str = ""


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


@dataclass(frozen=True)
class Panels:
    """Charts whose dots have the same labels, each on an axis of its own."""

    title: str
    subtitle: str
    panels: tuple[IntervalChart, ...]


@dataclass(frozen=True)
class RankDiagram:
    """Names with their average ranks, best first. A bar joins each range that is `alike`."""

    title: str
    subtitle: str
    ranks: tuple[tuple[str, float], ...]
    critical: float
    alike: tuple[Range, ...]


Chart = IntervalChart | Plot | Panels | RankDiagram
