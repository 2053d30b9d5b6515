"""The arguments of `evaluate` that say where the labels came from."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from howsure._api.given import is_given
from howsure._core import checks
from howsure._core.data.tables.names import folded
from howsure._core.errors import InputError
from howsure._core.paths import path_from
from howsure._core.wording import listed, option, option_name, quoted
from howsure._evaluation.plan import Plan
from howsure.labels import Sample
from howsure.labels._record import load


def with_labels(plan: Plan, given: Mapping[str, Any]) -> Plan:
    plan = replace(
        plan,
        finite_population=checks.flag("finite_population", given["finite_population"]),
        human=given["human"],
        human_columns=[
            checks.column("human_columns", c) for c in checks.several(given["human_columns"])
        ],
    )
    if given["sample"] is not None:
        _refuse_beside(
            plan,
            "sample",
            ("weight", "stratum"),
            "the sample's record already says how the rows were drawn",
        )
        plan = _with_record(plan, given["sample"])
    elif plan.finite_population:
        raise InputError(
            f"{option_name('finite_population')} needs {option_name('sample')}, which says how "
            "large the pool is."
        )
    if plan.human is not None:
        others = ("current", "edge_cases", "shift", "finite_population")
        _refuse_beside(
            plan,
            "human",
            others,
            "that would use the judge's labels uncorrected, or ignore their uncertainty",
        )
        if plan.sample is None:
            why = "without a sample's record, it is not known how many rows each label stands for"
            _refuse_beside(plan, "human", ("out_of_scope",), why)
        if plan.id is None:
            raise InputError(
                f"People's labels are joined by id. Name its column with {option('id')}."
            )
        if plan.inference.method != "auto":
            raise InputError("The method cannot be chosen for a judge's scores. Leave it out.")
    elif plan.human_columns:
        raise InputError(f"{option_name('human_columns')} needs {option_name('human')}.")
    return plan


def _with_record(plan: Plan, given: object) -> Plan:
    if isinstance(given, Sample):
        record = given._record
    elif isinstance(given, str | PathLike):
        record = load(path := path_from(given))
        plan = replace(plan, included_files=[*plan.included_files, path])
    else:
        raise InputError("sample takes the result of labels.sample, or the path of its record.")
    if record.id is None:
        raise InputError(
            "That sample was drawn without an id. Draw it with one, or give its rows' weight and "
            "stratum as columns."
        )
    if plan.logs is not None and {*plan.logs.names} != {*record.systems}:
        raise InputError(
            f"The sample was drawn for {listed(map(quoted, record.systems)) or 'a table'}, which "
            "decides whose replies were scored. Give the same logs."
        )
    if plan.id is not None and folded(plan.id) != folded(record.id):
        raise InputError(
            f"The sample identifies its rows by {quoted(record.id)}, not {quoted(plan.id)}."
        )
    return replace(plan, sample=record, id=plan.id or record.id, group=plan.group or record.group)


def _refuse_beside(plan: Plan, name: str, others: tuple[str, ...], why: str) -> None:
    if clashing := [option_name(e) for e in others if is_given(getattr(plan, e))]:
        raise InputError(
            f"{option_name(name)} does not go with {listed(clashing, last='or')}: {why}."
        )
