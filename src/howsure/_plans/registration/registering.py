"""Fixing a plan in its decision log, and amending it."""

from dataclasses import dataclass

from howsure._core.data.system_specs import possible_columns
from howsure._core.errors import InputError, Unregistered
from howsure._core.inference.comparisons import GOOD_SIGNS
from howsure._core.tables.names import Wanted
from howsure._core.wording import printable, quoted, suggestion
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.run import rehearsed
from howsure._plans.plan_file import PlanFile
from howsure._plans.registration.commitment import PlanState, opened_plan, plan_of
from howsure._plans.registration.history import audit, chooses_primary, looks_in, told
from howsure._plans.registration.log import Log, Registration, check_text, locked, log_of, read_log
from howsure._plans.registration.power import KnownRows, forecasts
from howsure._plans.targets.checks import about, check_recalibrated, is_recalibrated, metric_key
from howsure._plans.targets.judging import bars_of
from howsure._plans.targets.quantities import SharedSettings, baseline_named, under_stress
from howsure._tasks.catalogue import catalogued
from howsure._tasks.classification.parity import FIGURES
from howsure.labels._sampling._options import Options as SampleOptions
from howsure.stress._options import Options as StressOptions


@dataclass(frozen=True)
class Registered:
    """The `entry` in force, which `is_new` or was there already, after this many `looks`."""

    entry: Registration
    is_new: bool
    looks: int
    log: str
    paths: dict[str, str]
    forecasts: list[str]
    warnings: list[str]


def register(path: str, reason: str | None = None) -> Registered:
    """With a `reason`, as an amendment."""
    if reason is not None:
        check_text(reason, "An amendment's reason")
    with opened_plan(path) as (plan, name):
        now = PlanState.of(plan, chooses_primary(read_log(log_of(name))))
        if (model := now.commitment.model).file and not model.sha256:
            file = printable(model.file)
            raise InputError(f"The model's file, {file}, does not exist or is empty.")
        known = _checked(now)
        found = list(forecasts(plan, known)) if known else []
        with locked(log_of(name)) as log:
            count = len(log.entries)
            entry = _entered(log, now, reason)
        too_few = [text for text, warns in found if warns]
        return Registered(
            *(entry, len(log.entries) > count, looks_in(log.entries), printable(log.path.name)),
            paths={role: each.path for role, each in now.sources.items()},
            forecasts=[text for text, warns in found if not warns],
            warnings=[*too_few, *_lacking(now), *_doubts(plan, known)],
        )


def _entered(log: Log, now: PlanState, reason: str | None) -> Registration:
    """The registration in force, which is added if it is new."""
    before = audit(log, now)
    if reason is None:
        if log.faults:
            raise Unregistered(
                f"{printable(log.path.name)} does not verify. {' '.join(log.faults)} Restore it, "
                'or put the damage on record with --amend "REASON".'
            )
        if before.departures:
            changes = "".join(f"\n  {told(each)}" for each in before.departures)
            raise InputError(
                f"The plan is registered already, and has changed since:{changes}\n"
                'Undo that, or put it on record with --amend "REASON".'
            )
        if before.registration:
            return before.registration
    elif not (before.departures or log.faults):
        fault = "has not changed" if before.registration else "is not registered yet"
        raise InputError(f"The plan {fault}, so there is nothing to amend.")
    entry = Registration(
        kind="registration" if reason is None else "amendment",
        commitment=now.commitment,
        could_have_met=_could_have_met(now),
        chooses_primary=now.chooses_primary,
        reason=reason,
        changes=before.departures,
        faults=tuple(log.faults),
    )
    return log.append(entry)


def _holds(now: PlanState, spec: str | None) -> bool:
    """Whether a column that this may mean has any values yet."""
    prints = [now.commitment.data[e.role] for e in now.joined if e.role in now.commitment.data]
    if spec is None or any(each.rows is None for each in prints) or now.plan.data.score:
        return bool(prints)
    names = possible_columns(spec)
    wanted = Wanted([*names, *(name.partition(".")[2] for name in names)], "")
    return any(column in wanted for each in prints for column in each.columns)


def _could_have_met(now: PlanState) -> bool:
    systems = now.plan.systems
    models = systems.candidates or [systems.model]
    return _holds(now, now.plan.data.label) and any(_holds(now, each) for each in models)


def _checked(now: PlanState) -> KnownRows | None:
    """Refuses what a run would, as far as the files that are there can tell. Nothing is scored."""
    file = now.plan
    awaited = [each.path for role, each in now.sources.items() if role not in now.contents]
    plan = plan_of(now, awaited)
    if file.data.test and now.joined[0].path in awaited:
        raise InputError(
            f"The test set, {printable(now.joined[0].path)}, does not exist. Predictions and "
            "labels may arrive later, but the test rows must be there to be registered."
        )
    if file.data.dataset is not None:  # A forecast is for one test set.
        return None
    is_ready = not awaited and _could_have_met(now) and plan.scheduler is None
    inputs = rehearsed(plan) if is_ready else None
    there = [e.path for e in now.joined if e.role in now.contents and now.contents[e.role].table]
    runs = plan.of(StressOptions).stress
    known = KnownRows.of_inputs(inputs) if inputs else None
    if inputs is None and there and not (file.evidence.sample in awaited or file.data.score):
        known = KnownRows.of_tables(file, there, plan.of(SampleOptions).sample)
    for number, target in enumerate(file.targets, 1):
        with about(f"Target {number}"):
            if is_recalibrated(file, target):
                check_recalibrated(target)
            if target.stress is not None and len(runs) == len(file.evidence.stress):
                under_stress(runs, target, _terms(plan, inputs))
            if known is not None:
                known.rows_of(target.slice)
            if inputs is not None and target.versus and target.stress is None:
                roles = {each.name: "baseline" for each in inputs.predictions.systems[1:]}
                if inputs.partial is not None:
                    roles[inputs.partial.predictions.systems[1].name] = "current"
                baseline_named(target.versus, roles | {"naive": "naive"})
    return known


def _terms(plan: Plan, inputs: Inputs | None) -> SharedSettings:
    level = plan.inference.confidence_level
    if inputs is None:
        return SharedSettings(level, plan.threshold.get(None))
    model, *others = inputs.predictions.systems
    return SharedSettings(level, model.threshold, other_systems=tuple(each.name for each in others))


def _lacking(now: PlanState) -> list[str]:
    """A column that is not there may be still to come, or be misspelt."""
    if any(each.role not in now.contents for each in now.joined):
        return []
    known = [name for each in now.joined for name in now.commitment.data[each.role].columns]
    return [
        f"No column {quoted(spec)} has values yet, so it must arrive before the run."
        + suggestion(spec, known, cutoff=0.75)
        for spec in (now.plan.data.label, now.plan.systems.model, *now.plan.systems.candidates)
        if spec is not None and not _holds(now, spec)
    ]


def _doubts(plan: PlanFile, known: KnownRows | None) -> list[str]:
    doubts = []
    if not plan.targets:
        doubts.append("The plan has no targets, so its run cannot miss any.")
    elif known is None:
        doubts.append("The test rows were not read, so their number was not checked.")
    if not (plan.model.file or plan.model.commit):
        doubts.append(
            "The model is identified only by its name. Give a file or commit under [model]."
        )
    for number, target in enumerate(plan.targets, 1):
        name, (bar, *other) = metric_key(target.metric), bars_of(target)
        metric = FIGURES.get(name) or catalogued(name)
        if name in FIGURES and plan.data.favourable is None:
            doubts.append(
                f"Target {number} takes a positive prediction as good for the person. If it is "
                "bad, as with a risk score, name the good one with the key favourable."
            )
        if metric and not other and GOOD_SIGNS.get(metric.direction) == -bar.sign:
            doubts.append(
                f"Target {number} would be met by a poor model, as {metric.direction} is better "
                f"for {name}. Was {'at_most' if bar.sign > 0 else 'at_least'} meant?"
            )
    return doubts
