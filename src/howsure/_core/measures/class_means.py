"""A mean over classes that reads high where they are rare, as mean average precision does."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from howsure._core.arrays import Floats
from howsure._core.data.design import Support
from howsure._core.measures.base import Family
from howsure._core.measures.resampled import Resampled


@dataclass(frozen=True, eq=False)
class ClassMean(Resampled):
    """From 0 to 1. The noise of the classes averages out, and their bias does not.

    Resamples lose classes and repeat the bias, so the default interval draws none.
    """

    family: ClassVar[Family] = "class_mean"

    @property
    @abstractmethod
    def optimism(self) -> float:
        """How far the value lies above what endless rows would give for the same classes."""

    @property
    @abstractmethod
    def class_sizes(self) -> Floats:
        """The effective number of units behind each class in the mean."""

    @property
    @abstractmethod
    def in_classes(self) -> Support:
        """The rows that have anything of those classes. The others count too, by their errors."""
