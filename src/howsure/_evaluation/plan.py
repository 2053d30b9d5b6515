"""What to evaluate, in the words of the command line's flags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from howsure._core.data.roles import Missing
from howsure._core.inference.estimates import Inference
from howsure._core.inference.multiplicity import Adjustment
from howsure._core.metrics import Metric
from howsure._core.results import Direction
from howsure._evaluation.record import Task


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The values are checked; whether they fit the data is found out when it is read."""

    tables: Sequence[object]
    model: str
    label: str | None = None
    baselines: Sequence[str] = ()
    metrics: Sequence[Metric] = ()
    slices: Sequence[str] = ()
    critical: Sequence[str] = ()
    id: str | None = None
    group: str | None = None
    stratum: str | None = None
    weight: str | None = None
    time: str | None = None
    task: Task | None = None
    positive: object = None
    # By system name; under `None`, the threshold of all the others.
    thresholds: Mapping[str | None, float] = field(default_factory=dict)
    logits: bool = False
    missing: Missing = "refuse"
    better: Direction | None = None
    bounds: tuple[float, float] | None = None
    margin: float | None = None
    adjust: Adjustment = "holm"
    inference: Inference = field(default_factory=Inference)
    title: str | None = None
    about: str | None = None
    command: str | None = None
