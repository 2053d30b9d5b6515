"""howsure: predictions go in, and an evaluation that a sceptical reviewer can trust comes out."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from howsure._core import forks as _forks  # noqa: F401 (it must be there before any fork)

if TYPE_CHECKING:
    from howsure import (
        abstention,
        calibration,
        human,
        labels,
        leakage,
        process,
        slices,
        stress,
        testing,
    )
    from howsure._api.arrays import compare, compare_means, estimate, estimate_mean
    from howsure._api.report import Report, load
    from howsure._api.tables import evaluate
    from howsure._core.errors import InputError
    from howsure._core.inference.sizing import power, sample_size
    from howsure._core.metrics import Metric, metric
    from howsure._core.results import Comparison, Estimate

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "Estimate",
    "InputError",
    "Metric",
    "Report",
    "abstention",
    "calibration",
    "compare",
    "compare_means",
    "estimate",
    "estimate_mean",
    "evaluate",
    "human",
    "labels",
    "leakage",
    "load",
    "metric",
    "power",
    "process",
    "sample_size",
    "slices",
    "stress",
    "testing",
]

# Names load on first use, so that importing the package and asking for help are instant.
_HOMES = {
    "Comparison": "_core.results",
    "Estimate": "_core.results",
    "InputError": "_core.errors",
    "Metric": "_core.metrics",
    "Report": "_api.report",
    "compare": "_api.arrays",
    "compare_means": "_api.arrays",
    "estimate": "_api.arrays",
    "estimate_mean": "_api.arrays",
    "evaluate": "_api.tables",
    "load": "_api.report",
    "metric": "_core.metrics",
    "power": "_core.inference.sizing",
    "sample_size": "_core.inference.sizing",
}


_TOPICS = (
    "abstention",
    "calibration",
    "human",
    "labels",
    "leakage",
    "process",
    "slices",
    "stress",
    "testing",
)


def __getattr__(name: str) -> object:
    if name in _TOPICS:
        return _import_module(f"howsure.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'howsure' has no attribute {name!r}")
    value = globals()[name] = getattr(_import_module(f"howsure.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
