"""From a plan's file to the plan that is run."""

from collections.abc import Collection, Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.logs import is_log
from howsure._core.wording import speaking_to
from howsure._engine.plan import Plan
from howsure._plans.plan_file import PlanFile, read_plan_file
from howsure._plans.registration.commitment import PlanState
from howsure._plans.targets.checks import (
    check_targets,
    leads_with_cost,
    metrics_of,
    slices_of,
    with_catalogue_names,
)
from howsure._plans.targets.claims import parsed
from howsure._registry.arguments import plan_from

_NO_ARGUMENTS = ("test", "labels", "predictions", "name", "file", "commit")


@contextmanager
def opened_plan(given: str) -> Iterator[tuple[PlanFile, Path]]:
    """Meanwhile its folder is the working one, so that no report holds a path of this machine."""
    path = path_from(given)
    plan = with_catalogue_names(read_plan_file(path))
    with chdir(path.absolute().parent), speaking_to("plan"):
        check_targets(plan)
        for claim in plan.claims:
            parsed(claim)
        yield plan, Path(path.name)


def plan_of(now: PlanState, awaited: Collection[str] = ()) -> Plan:
    """Checked as far as it can be without the `awaited` files."""
    file, data = now.plan, now.plan.data
    given: dict[str, Any] = {key.partition(".")[2]: each for key, each in file.settings().items()}
    given = {name: value for name, value in given.items() if name not in _NO_ARGUMENTS}
    given |= {"metrics": metrics_of(file), "slices": slices_of(file), "redact": file.writeup.redact}
    given |= {"title": file.title, "about": None}
    tables = [*data.test, *data.labels, *data.predictions]
    if data.test and any(is_log(path_from(each)) for each in data.predictions):
        raise InputError("A harness's logs hold their own test items, so leave out test.")
    for name in ("stress", "study"):
        given[name] = [each for each in given[name] if each not in awaited]
    if given["sample"] in awaited:
        given |= {"sample": None, "finite_population": False}
    if set(tables) & set(awaited) and (data.label is None or data.score is not None):
        # They may turn out to be logs, which name their own systems and metrics.
        given |= {"model": given["model"] or "model", "metrics": [], "system": None, "score": None}
    plan = plan_from(tables, None, **given)
    unshared = [e for e in (plan.logs.notes if plan.logs else ()) if e.code == "items_not_shared"]
    if unshared and plan.missing != "drop":  # Or a run that broke off early could pass a gate.
        raise InputError(
            f"{unshared[0].message.partition('). ')[0]}). Complete the runs, or judge the targets "
            'on the items that they share with missing = "drop".'
        )
    if now.chooses_primary and leads_with_cost(file):
        plan = replace(plan, metrics=[*plan.added_metrics, *plan.metrics])
    return replace(
        plan, with_usual_metrics=not file.analysis.metrics, in_listed_order=not now.chooses_primary
    )
