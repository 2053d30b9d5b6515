"""What a report saves of survival."""

from howsure._core.results import Estimate
from howsure._engine.record.base import Record


class RiskGroup(Record):
    """`curve` is Kaplan and Meier's share without an event, at every `step` from time 0.

    `observed` is their risk by the horizon, and `excess` is that minus the mean predicted one.
    """

    rows: int
    events: int
    mean_risk: float
    curve: tuple[float, ...]
    observed: Estimate | None = None
    excess: Estimate | None = None


class RiskGroups(Record):
    """From the model's lowest risks to its highest. `p_value` tests that no `excess` is real."""

    horizon: float | None
    step: float
    all: RiskGroup
    groups: tuple[RiskGroup, ...]
    p_value: float | None = None


class SurvivalPart(Record):
    risk_groups: RiskGroups | None = None
