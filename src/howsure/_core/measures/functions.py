"""A user's own function as a metric."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.data.design import Design
from howsure._core.errors import InputError
from howsure._core.measures.resampled import Resampled


@dataclass(frozen=True, eq=False)
class Function(Resampled):
    needs_whole_rows: ClassVar[bool] = True

    y_true: NDArray[Any]
    y_pred: NDArray[Any]
    function: Callable[..., Any] = field(kw_only=True)
    name: str = field(kw_only=True)
    # On the whole sample a failure is the user's to see; on a part it only makes it undefined.
    is_whole: bool = field(default=True, kw_only=True)

    def _value(self) -> float:
        everything = np.arange(self.design.n)
        if not self.is_whole:
            return self._on_rows(everything)
        try:
            return self._call(everything)
        except Exception as error:
            raise InputError(
                f"The metric {self.name}(y_true, y_pred) must return one number, but it failed "
                f"with {type(error).__name__}: {error}\nIt gets the predictions as they are: if it "
                "needs labels and they are scores, apply the threshold inside it."
            ) from error

    def value_under(self, weights: Floats) -> float:
        """A function takes rows, so each is repeated. Its sampling weight is passed on apart."""
        own = self.design.weights
        times = weights if own is None else np.rint(weights / own)
        return self._on_rows(np.repeat(np.arange(self.design.n), times.astype(np.intp)))

    def _on_rows(self, rows: Ints) -> float:
        """NaN if the function cannot score these rows, as when they lack a class."""
        try:
            with np.errstate(all="ignore"):
                return self._call(rows) if len(rows) else math.nan
        except Exception:
            return math.nan

    def _call(self, rows: Ints) -> float:
        weights = self.design.weights
        extra = {} if weights is None else {"sample_weight": weights[rows]}
        value = self.function(self.y_true[rows], self.y_pred[rows], **extra)
        return math.nan if value is None else float(np.asarray(value).item())

    def take(self, rows: Ints, design: Design) -> Self:
        return replace(super().take(rows, design), is_whole=False)

    def swapped(self, other: Self, rows: Mask) -> Self:
        return replace(super().swapped(other, rows), is_whole=False)

    def why_undefined(self) -> str:
        return f"{self.name} gives no finite number for these rows."
