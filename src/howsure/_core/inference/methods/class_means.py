"""Intervals for a mean over classes, which reach from it to the value without its bias."""

from collections.abc import Iterator, Sequence

import numpy as np

from howsure._core.inference.interval import (
    Interval,
    NoInterval,
    Randomness,
    symmetric,
    t_for,
    union,
)
from howsure._core.inference.methods.proportions import plain_wilson
from howsure._core.measures.class_means import ClassMean
from howsure._core.results import Note

# The binomial's variance counts for as much as this many errors.
_PRIOR_ERRORS = 1.0
_NOTICEABLE = 0.01


def default(systems: Sequence[ClassMean], _: Randomness) -> Interval:
    """Wilson's limits on the effective size. With few errors, that leans on the binomial's."""
    (measure,) = systems
    value, size, freedom = measure.value, _binomial_size(measure), _freedom(measure)
    size *= (value * (1 - value) * size + _PRIOR_ERRORS) / (
        measure.variance * size**2 + _PRIOR_ERRORS
    )

    def limits(alpha: float) -> tuple[float, float]:
        low, high = plain_wilson(value, size, t_for(alpha, freedom))
        return low - max(measure.optimism, 0), high - min(measure.optimism, 0)

    return Interval("class-mean", limits)


def paired(systems: Sequence[ClassMean], _: Randomness) -> Interval:
    first, second = systems
    value, variance = first.value - second.value, (first.influence - second.influence).variance
    # For a unit on which they differ and that the sample lacks. It fades as such units are seen.
    step = 1 / _binomial_size(first)
    variance += step**2 / (1 + variance / step**2 / 2)
    seen, sober = (
        symmetric("", value - bias, variance, _freedom(first))
        for bias in (0, first.optimism - second.optimism)
    )
    both = union("class-mean-paired", seen, sober)
    # Where the two lie on either side of 0, no level leaves it out.
    return Interval(both.method, both.limits)


def cautions(systems: Sequence[ClassMean]) -> Iterator[Note]:
    if len(systems) == 1 and systems[0].optimism > max(systems[0].variance ** 0.5, _NOTICEABLE):
        message = "Rare classes make the score read high. The default interval allows for that."
        yield Note("reads_high", message)


def _binomial_size(measure: ClassMean) -> float:
    """That of one proportion which varies as the mean of the classes' proportions would."""
    return float(len(measure.class_sizes) ** 2 / (1 / measure.class_sizes).sum())


def _freedom(measure: ClassMean) -> float:
    """Satterthwaite's: the rarest classes add the most variance, and show the least of it."""
    if measure.in_classes.units < 2:
        unit = measure.design.unit_name
        raise NoInterval(f"Only one {unit} has such objects, and an interval needs at least two.")
    parts = 1 / measure.class_sizes
    own = parts.sum() ** 2 / (parts**2 / np.maximum(measure.class_sizes - 1, 1)).sum()
    return min(float(own), measure.design.degrees_of_freedom(measure.in_classes.effective_units))
