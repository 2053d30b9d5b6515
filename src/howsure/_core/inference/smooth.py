"""The interval of a statistic that is known only by its slopes."""

from collections.abc import Sequence

from howsure._core.inference.bands import padded
from howsure._core.inference.effective import kish_freedom, left_by_groups
from howsure._core.inference.interval import Interval, NoInterval, Randomness
from howsure._core.inference.skewed import hall, skewness_of
from howsure._core.metrics.smooth import Smooth


def default(systems: Sequence[Smooth], _: Randomness) -> Interval:
    (measure,) = systems
    value, kept = measure.value, min(left_by_groups(systems), 1)
    variance = max(measure.variance, measure.least_variance / kept)
    if variance == 0 and not any(measure.unseen):
        raise NoInterval(f"Every {measure.design.unit_name} gives the same value.")
    skewness = skewness_of(measure.influence, measure.design)
    skewed = hall(value, variance, skewness, kish_freedom(measure))
    down, up = (each / (measure.support.effective_rows * kept) for each in measure.unseen)

    def limits(alpha: float) -> tuple[float, float]:
        low, high = skewed.limits(alpha)
        return (
            value - float(padded(value - low, down, alpha)),
            value + float(padded(high - value, up, alpha)),
        )

    return Interval("linearised", limits)
