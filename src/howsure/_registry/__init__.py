"""The list of analyses. The flags, the plan file, the saved report and the page follow from it."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from howsure._engine.common_options import CommonOptions
from howsure._engine.options import Option, declared
from howsure._tasks import TASKS
from howsure._tasks._options import Options as TaskOptions

if TYPE_CHECKING:
    from howsure._engine.analysis import Analysis

# The module with each `ANALYSIS`, and that with its `Options` if it has any. They are named and
# not imported, so that `--help` loads only the options. After the tasks' own, they run and are
# shown in this order.
ANALYSES: dict[str, str | None] = {
    "howsure.retraining._analysis": "howsure.retraining._options",
    "howsure._candidates._analysis": "howsure._candidates._options",
    "howsure.labels._judge._analysis": "howsure.labels._judge._options",
    "howsure.labels._sampling._analysis": "howsure.labels._sampling._options",
    "howsure._logs._analysis": "howsure._logs._options",
    "howsure._datasets._analysis": "howsure._datasets._options",
    "howsure._tradeoffs._analysis": None,
    "howsure._leaderboard": None,
    "howsure.slices._fairness._analysis": "howsure.slices._fairness._options",
    "howsure.slices._analysis": "howsure.slices._options",
    "howsure._related_rows": None,
    "howsure.calibration._analysis": "howsure.calibration._options",
    "howsure.calibration._by_label": None,
    "howsure.calibration._conformal._analysis": "howsure.calibration._conformal._options",
    "howsure.calibration._thresholds._analysis": "howsure.calibration._thresholds._options",
    "howsure.abstention._analysis": "howsure.abstention._options",
    "howsure.process._analysis": "howsure.process._options",
    "howsure.leakage._analysis": "howsure.leakage._options",
    "howsure.slices._shift._analysis": "howsure.slices._shift._options",
    "howsure.stress._analysis": "howsure.stress._options",
    "howsure.human._analysis": "howsure.human._options",
    "howsure._failures._analysis": "howsure._failures._options",
}


def _listed() -> dict[str, str | None]:
    return {each.analysis: each.options for each in TASKS.values() if each.analysis} | ANALYSES


def analyses() -> tuple["Analysis", ...]:
    return tuple(resolve_name(f"{module}:ANALYSIS") for module in _listed())


def option_classes() -> list[type]:
    own = (resolve_name(f"{module}:Options") for module in _listed().values() if module)
    return [TaskOptions, CommonOptions, *own]


def options_for_one_look() -> list[str]:
    """Those whose intervals do not hold over repeated looks."""
    return [
        name
        for analysis, module in zip(analyses(), _listed().values(), strict=True)
        if module
        for name, each in declared(resolve_name(f"{module}:Options")).items()
        if each.for_one_look or not analysis.holds_anytime
    ]


def every_option() -> dict[str, Option]:
    return {name: each for kind in option_classes() for name, each in declared(kind).items()}
