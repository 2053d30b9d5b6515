"""What the decision log says of a plan as it is now."""

from collections.abc import Sequence
from dataclasses import dataclass

from howsure._engine.record.writeup import (
    Amendment,
    Departure,
    FileStatus,
    RegistrationStatus,
    Remark,
)
from howsure._plans.registration.changes import data_changes, new_columns, plan_changes
from howsure._plans.registration.commitment import PlanState
from howsure._plans.registration.entries import Entry, Fingerprint, NoteEntry, Registration, Run
from howsure._plans.registration.log import Log


@dataclass(frozen=True)
class Audit:
    """The `registration` in force, the departures from it, and the data that is new to it."""

    registration: Registration | None
    departures: tuple[Departure, ...]
    first_used: dict[str, Fingerprint]


def audit(log: Log, now: PlanState) -> Audit:
    registration, runs = in_force(log.entries)
    if registration is None:
        return Audit(None, (), {})
    bound = {role: [each] for role, each in registration.commitment.data.items()}
    for role, each in (item for run in runs for item in run.first_used.items()):
        bound.setdefault(role, []).append(each)
    changed, first_used = data_changes(bound, now, after_a_look=bool(runs)), {}
    for role, whole in now.commitment.data.items():
        fresh = new_columns(bound.get(role, []), whole)
        if role not in bound or (fresh and role not in changed):
            first_used[role] = whole
        elif fresh and not runs:
            first_used[role] = now.contents[role].fingerprint(fresh)
    of_plan = plan_changes(registration.commitment, now.commitment)
    of_data = (each for own in changed.values() for each in own)
    return Audit(registration, (*of_plan, *of_data), first_used)


def in_force(entries: Sequence[Entry]) -> tuple[Registration | None, list[Run]]:
    """The last registration or amendment, and the runs since."""
    registration, runs = None, list[Run]()
    for each in entries:
        if isinstance(each, Registration):
            registration, runs = each, []
        elif isinstance(each, Run):
            runs.append(each)
    return registration, runs


def chooses_primary(log: Log) -> bool:
    """A plan keeps the rule that it was registered under."""
    registration = in_force(log.entries)[0]
    return registration is None or registration.chooses_primary


def looks_in(entries: Sequence[Entry]) -> int:
    """Runs, and experiments that were scored on the test set."""
    tried = (each.result for each in entries if isinstance(each, NoteEntry))
    on_test_set = sum(each.on_test_set for each in tried if each)
    return on_test_set + sum(isinstance(each, Run) for each in entries)


def status_of(log: Log, now: PlanState, run: Run) -> RegistrationStatus:
    """Once the `run` is the log's last entry."""
    entries, (last, since) = log.entries, in_force(log.entries)
    fixed = [(at, each) for at, each in enumerate(entries) if isinstance(each, Registration)]
    elsewhere = sum(isinstance(each, Run) and each.test_set != run.test_set for each in entries)

    def held(role: str, found: Fingerprint) -> FileStatus:
        records = [(last.time, last.commitment.data)] if last else []
        records += [(each.time, each.first_used) for each in since]
        times = (t for t, data in records if role in data and data[role].digest == found.digest)
        name, time = now.sources[role].path, next(times, None)
        return FileStatus(role=role, name=name, rows=found.rows, digest=found.digest, since=time)

    in_git = [commit for each in entries if (commit := log.git.citation(each.hash))]
    return RegistrationStatus(
        log=log.path.name,
        time=run.time,
        exploratory=run.exploratory,
        registered=fixed[0][1].time if fixed else None,
        could_have_met=bool(fixed) and fixed[0][1].could_have_met,
        model=now.commitment.model,
        data=tuple(held(*each) for each in now.commitment.data.items()),
        departures=run.departures,
        amendments=tuple(
            Amendment(
                time=each.time,
                reason=each.reason or "",
                changes=each.changes,
                faults=each.faults,
                looks=looks_in(entries[:at]),
                could_have_met=each.could_have_met,
            )
            for at, each in fixed
            if each.kind == "amendment"
        ),
        faults=tuple(log.faults),
        looks=looks_in(entries),
        looks_before_registration=looks_in(entries[: fixed[0][0]]) if fixed else 0,
        looks_at_other_rows=elsewhere,
        remarks=tuple(
            Remark(time=e.time, kind=e.kind, text=e.text, why=e.why, result=e.result)
            for e in entries
            if isinstance(e, NoteEntry)
        ),
        registered_in=log.git.citation(last.hash) if last else None,
        logged_in=in_git[-1] if in_git else None,
        git_fault=log.git.fault,
        head=run.hash,
    )
