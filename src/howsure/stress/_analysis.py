"""Including saved stress runs in a report."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.saved import refusing_misfits
from howsure._core.wording import on_a_page
from howsure._engine.analysis import Analysis, Context, OnCluster
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import NotChecked
from howsure.stress._options import Options
from howsure.stress._results import Stress, load, without_content
from howsure.stress._saved import StressPart
from howsure.stress._sections.page import compose_stress, sections


def stress_run(given: Stress | Path) -> Stress:
    run, name = (given, "This") if isinstance(given, Stress) else (load(given), given)
    with refusing_misfits(name, "stress run"):
        compose_stress(run)
    return run


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    if not inputs.plan.of(Options).stress:
        yield NotChecked(
            topic="Robustness",
            reason="The model was not tried on noisy, altered or hostile inputs.",
            remedy=f"Run howsure stress, and give the .json that it saves with "
            f"{on_a_page('stress')}.",
        )


def _check(plan: Plan) -> Plan:
    given = plan.of(Options).stress
    if not all(isinstance(each, Stress | str | PathLike) for each in given):
        raise InputError("stress takes the result of a stress run, or the path of a saved one.")
    sources = [each if isinstance(each, Stress) else path_from(each) for each in given]
    files = [*plan.included_files, *(each for each in sources if isinstance(each, Path))]
    return replace(plan.with_options(Options([*map(stress_run, sources)])), included_files=files)


def _run(context: Context) -> StressPart:
    runs = tuple(context.plan.of(Options).stress)
    return StressPart(stress=without_content(runs) if context.plan.redact else runs)


ANALYSIS = Analysis(
    check=_check,
    run=_run,
    on_cluster=OnCluster(Options),
    saved=StressPart,
    not_checked=_not_checked,
    part="robustness",
    sections=[sections],
)
