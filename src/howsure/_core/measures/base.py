"""What every measure offers to inference."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design, Influence, Support
from howsure._core.results import Note

if TYPE_CHECKING:
    from howsure._core.kernels import Weights

Family = Literal[
    "proportion",
    "table",
    "ranks",
    "mean",
    "pooled",
    "resampled",
    "class_mean",
    "smooth",
    "micro",
    "macro",
    "quantile",
    "correlation",
    "operating point",
]
_Number = TypeVar("_Number", float, Floats, Influence)


@dataclass(frozen=True, eq=False)
class Measure(ABC):
    """A metric of one system on some rows. Every array field has one entry per row.

    Items of uneven size, such as an image's boxes, go in an array of objects: one array for each.
    Inference sees only the `family`, and what is declared here and in that family's first class.
    """

    family: ClassVar[Family]
    # Whether a system chooses the rows that count, so that two systems rest on different ones.
    picks_own_rows: ClassVar[bool] = False
    # Whether a row can only be repeated in a resample, and not be given a part of a weight.
    needs_whole_rows: ClassVar[bool] = False
    # What a reader is told, beside their number, where the positive rows are few.
    if_few_positives: ClassVar[str] = ""
    # What a row of each of its `sides` is called.
    side_names: ClassVar[tuple[str, str]] = ("positive", "negative")

    design: Design
    bounds: tuple[float, float] = field(default=(0.0, 1.0), kw_only=True)
    notes: tuple[Note, ...] = field(default=(), kw_only=True)
    # Where there is no upper bound: the value of outputs that are wholly wrong.
    whole: float = field(default=1.0, kw_only=True)

    @cached_property
    def value(self) -> float:
        """NaN or infinite where `why_undefined` applies."""
        if self._source is not self:
            return self._source.value
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(self._value())

    @property
    def _source(self) -> Self:
        """The same under its weights alone. What groups cannot change is worked out once, there."""
        bare = self.design.weights_only()
        return self if bare is self.design else self.under(bare)

    @abstractmethod
    def _value(self) -> float: ...

    @abstractmethod
    def why_undefined(self) -> str: ...

    @cached_property
    def influence(self) -> Influence:
        """How far each unit of the design moves the value. Differences of these pair systems."""
        return self._influence()

    @abstractmethod
    def _influence(self) -> Influence: ...

    @cached_property
    def variance(self) -> float:
        return self.influence.variance

    @cached_property
    def support(self) -> Support:
        """The evidence behind the value; where one class limits it, that of the scarcer one."""
        return self._support()

    def _support(self) -> Support:
        return self.design.support()

    @property
    def reported(self) -> Support:
        """The rows and groups that a reader is told the value rests on."""
        return self.design.support()

    @property
    def leverage(self) -> float:
        """How many times its share a row can move the value, as one of a rare class does."""
        return 1.0

    @property
    def sides(self) -> tuple[Support, ...]:
        """The evidence in the positive and the negative rows, if the value compares the two."""
        return ()

    @property
    def subsets(self) -> tuple[Mask | None, ...]:
        """Further sets of rows whose support is read, so that a cluster can ask for it early."""
        return ()

    @property
    def rows_by_class(self) -> dict[str, float]:
        """If every class counts in the value, however rare it is."""
        return {}

    @property
    def possible(self) -> tuple[float, float]:
        """What limits are cut to. It is narrower than the `bounds` only if no method is to know."""
        return self.bounds

    @property
    def kind(self) -> str:
        """What those classes are called."""
        return "class"

    @property
    def is_defined(self) -> bool:
        return math.isfinite(self.value)

    @property
    def is_fixed_if_constant(self) -> bool:
        """Given that the outputs are the best constant: whether any rows would give this value."""
        return False

    def row_values(self) -> Floats | None:
        """Each row's own score, if the value is simply their mean."""
        return None

    def negated(self) -> Self | None:
        """Minus the value, for a metric that is best at 0."""
        return None

    def value_under(self, weights: Floats) -> float:
        """With a weight for each row, or NaN. Their scale says nothing, and some may be 0."""
        raise NotImplementedError

    def for_pairing(self) -> "Measure":
        """The same value, in the form in which two systems are compared by default."""
        return self

    def resampled(self, weights: "Weights") -> Floats:
        """The value in every resample."""
        raise NotImplementedError

    def under(self, design: Design) -> Self:
        """The same rows under a part of their design. Kept, as several methods ask for it."""
        if design is not self.design and design not in self._relatives:
            if (own := self.design.like(design)) is self.design:
                return self
            self._relatives[design] = replace(self, design=own)
        return self._relatives.get(design, self)

    @cached_property
    def _relatives(self) -> dict[Design, Self]:
        return {}

    def take(self, rows: Ints, design: Design) -> Self:
        """The same metric on some of the rows; `design` is theirs."""
        return replace(self, design=design, **{k: v[rows] for k, v in self._arrays().items()})

    def without(self, rows: Ints) -> Self | None:
        """On all the other plain rows, if the whole less these gives that without visiting them.

        It serves for a default interval and a test against the slice, and for nothing else.
        """
        return None

    def swapped(self, other: Self, rows: Mask) -> Self:
        """This system, but with the other's outputs on `rows`."""
        theirs = other._arrays()
        mixed: dict[str, Any] = {}
        for name, own in self._arrays().items():
            mixed[name] = np.where(rows.reshape(-1, *[1] * (own.ndim - 1)), theirs[name], own)
        return replace(self, **mixed)

    def differs_from(self, other: Self) -> Mask:
        """The rows that the two systems do not treat alike."""
        theirs, differs = other._arrays(), np.zeros(self.design.n, np.bool_)
        for name, own in self._arrays().items():
            if own is not theirs[name]:
                differs |= _unequal_rows(own, theirs[name])
        return differs

    def is_like(self, other: Self) -> bool:
        return not self.differs_from(other).any()

    def disagreements(self, other: Self) -> int | None:
        """The rows on which the metric sees different decisions; `None` if it sees none."""
        return None

    def _knowing(self, **figures: Any) -> Self:
        """With these cached properties filled in."""
        vars(self).update(figures)
        return self

    def _arrays(self) -> dict[str, Any]:
        values = ((name, getattr(self, name)) for name in self.__dataclass_fields__)
        return {name: value for name, value in values if isinstance(value, np.ndarray)}


def _unequal_rows(first: NDArray[Any], second: NDArray[Any]) -> Mask:
    if first.shape != second.shape:
        return np.ones(len(first), np.bool_)
    if first.dtype == object and isinstance(first[0], np.ndarray):
        return ~np.array([np.array_equal(*pair) for pair in zip(first, second, strict=True)])
    return np.asarray((first != second).reshape(len(first), -1).any(1))


def contrast(parts: Sequence[_Number]) -> _Number:
    """One system's figure, or the first system's minus the second's."""
    return parts[0] if len(parts) == 1 else parts[0] - parts[1]
