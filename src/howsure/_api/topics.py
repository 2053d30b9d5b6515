"""The arguments of `evaluate` that ask for more than the metrics."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from howsure._api.stress_runs import stress_run
from howsure._api.studies import study_at
from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.extras import needed
from howsure._core.paths import path_from
from howsure._core.wording import listed, option_name
from howsure._evaluation.plan import Plan
from howsure.calibration._bins import Binning
from howsure.calibration._calibrators import CALIBRATORS
from howsure.calibration._thresholds import Aim, checked_costs
from howsure.leakage._sides import checked_similarity
from howsure.stress import Stress

MOST_DETECTORS = 10
_RUN = "stress takes the result of a stress run, or the path of a saved one."

# An argument does nothing without one of these.
_NEEDS = {
    "rater": ["current"],
    "seconds": ["current"],
    "cost": ["current"],
    "detectors": ["out_of_scope"],
    "interval_level": ["interval"],
    "min_recall": ["validation"],
    "min_precision": ["validation"],
    "validation": [
        *("calibrate", "error_costs", "min_recall", "min_precision", "min_accuracy", "train")
    ],
    "embedding": ["train"],
    "text_similarity": ["text"],
    "embedding_similarity": ["embedding"],
}


def with_topics(plan: Plan, given: Mapping[str, Any]) -> Plan:
    def is_given(name: str) -> bool:
        value = plan.detectors if name == "detectors" else given[name]
        return value is not None and not (isinstance(value, list | dict) and not value)

    def share(name: str) -> float | None:
        return checks.share(name, given[name]) if is_given(name) else None

    for name, needs in _NEEDS.items():
        if is_given(name) and not any(map(is_given, needs)):
            names = listed((option_name(each) for each in needs), len(needs), last="or")
            why = ", since a choice cannot be tested on the rows that it was made on" * (
                "min_" in name
            )
            raise InputError(f"{option_name(name)} needs {names}{why}.")
    if len(plan.detectors) > MOST_DETECTORS:
        raise InputError(f"A report takes at most {MOST_DETECTORS} detectors.")
    aim = Aim.checked(given["error_costs"], given["min_recall"], given["min_precision"])
    if aim and is_given("validation") and None in plan.thresholds:
        raise InputError(
            f"The threshold is to be chosen for {aim}, and {option_name('threshold')} sets it "
            "too. Leave that out, or give it for one system by name."
        )
    method = given["calibrate"]
    return replace(
        _with_other_rows(plan, given),
        validation=given["validation"],
        binning=Binning.checked(given["bins"], given["bin_strategy"], "bin_strategy"),
        calibrate=None if method is None else checks.one_of("calibrate", method, [*CALIBRATORS]),
        interval=_two_columns(given["interval"]),
        interval_level=share("interval_level"),
        error_costs=checked_costs(given["error_costs"]) if is_given("error_costs") else None,
        aim=aim if is_given("validation") else None,
        min_accuracy=share("min_accuracy"),
        seconds=_amounts("seconds", given["seconds"]),
        cost=_amounts("cost", given["cost"]),
    )


def _with_other_rows(plan: Plan, given: Mapping[str, Any]) -> Plan:
    """The search for slices, the examples, and the tables that the test rows are held against."""
    edges, similarities = given["edge_cases"], ("text_similarity", "embedding_similarity")
    if isinstance(edges, Mapping) and all(map(_is_table, edges.values())):
        edges = [(str(name), table) for name, table in edges.items()]
    runs = _sources(given["stress"])
    studies = [
        _path(each, "study takes the path of a study, or of its saved analysis.")
        for each in _sources(given["study"])
    ]
    closeness: dict[str, Any] = {
        name: checked_similarity(name, given[name])
        for name in similarities
        if given[name] is not None
    }
    plan = replace(
        plan,
        find_slices=checks.flag("find_slices", given["find_slices"]),
        redact=checks.flag("redact", given["redact"]),
        shift=given["shift"],
        edge_cases=_sources(edges),
        train=_sources(given["train"]),
        stress=[stress_run(e if isinstance(e, Stress) else _path(e, _RUN)) for e in runs],
        studies=[study_at(each) for each in studies],
        included_files=[
            *(_path(each, _RUN) for each in runs if not isinstance(each, Stress)),
            *studies,
        ],
        **closeness,
    )
    if plan.image is not None and not plan.redact:
        needed("PIL", "Thumbnails")
    uses_inputs = plan.find_slices or plan.shift is not None or plan.train
    return replace(plan, inputs=["*"]) if uses_inputs and not plan.inputs else plan


def _sources(given: object) -> list[object]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _path(given: object, otherwise: str) -> Path:
    if not isinstance(given, str | PathLike):
        raise InputError(otherwise)
    return path_from(given)


def _is_table(given: object) -> bool:
    return isinstance(given, str | PathLike | Mapping) or hasattr(given, "columns")


def _two_columns(names: object) -> tuple[str, str] | None:
    if names is None:
        return None
    if isinstance(names, Sequence) and not isinstance(names, str) and len(names) == 2:
        return str(names[0]), str(names[1])
    raise InputError("interval must name two columns: the lower ends, and the upper ones.")


def _amounts(name: str, given: object) -> dict[str | None, str | float]:
    by_system = given if isinstance(given, Mapping) else {None: given}
    return {
        None if system is None else str(system): (
            value if isinstance(value, str) else checks.number(name, value)
        )
        for system, value in by_system.items()
        if value is not None
    }
