"""Running a plan against its registration."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from howsure._core.errors import InputError, Unregistered
from howsure._core.outputs import checked_output
from howsure._core.wording import printable
from howsure._engine.record.writeup import TargetResult, WriteUp
from howsure._engine.run import Outcome
from howsure._plans.plan_file import Subject
from howsure._plans.registration.commitment import PlanState, opened_plan, plan_of, stated
from howsure._plans.registration.history import audit, chooses_primary, in_force, status_of
from howsure._plans.registration.log import (
    Log,
    Registration,
    Run,
    TargetOutcome,
    locked,
    log_of,
    read_log,
)
from howsure._plans.registration.sources import PICKED, UNNAMED
from howsure._plans.targets.claims import judged_claim
from howsure._plans.targets.judging import judged_targets
from howsure._plans.targets.prose import passages
from howsure._plans.targets.quantities import quantity
from howsure._registry.running import outcome_of
from howsure._tradeoffs._saved import with_further_scores

MISSED, UNDECIDED = 3, 4


def run_plan(
    path: str, writes: Sequence[Path], *, exploratory: bool, command: str
) -> tuple[Outcome, int]:
    """The write-up and the exit code. The look is in the log before anything of it is shown."""
    writes = [each.absolute() for each in writes]
    with opened_plan(path) as (file, name):
        registered_claims = _registered(log := read_log(log_of(name)), exploratory)
        now = PlanState.of(file, chooses_primary(log))
        _refuse_wasted_look(now, writes)
        outcome = outcome_of(replace(plan_of(now), command=command))
        evaluation = with_further_scores(outcome.evaluation)
        if outcome.failures is None and any(each.suffix.lower() == ".csv" for each in writes):
            raise InputError(
                "To find the failures, say whether higher or lower scores are better, with the "
                "key better."
            )
        targets = judged_targets(file, evaluation, outcome.inputs)
        claims = tuple(judged_claim(file, evaluation, e, registered_claims) for e in file.claims)
        prose = tuple(passages(file, evaluation))
        outcomes = tuple(
            TargetOutcome(target=stated(target), outcome=each.outcome, found=each.found)
            for target, each in zip(file.targets, targets, strict=True)
        )
        with locked(log_of(name)) as log:
            _registered(log, exploratory)
            found = audit(log, now)
            is_broken = found.departures or log.faults
            entry = Run(
                exploratory=exploratory,
                test_set=now.test_set,
                first_used=found.first_used,
                departures=found.departures,
                primary=quantity(evaluation, Subject(metric=evaluation.metrics[0].name)),
                targets=outcomes,
                exit_code=Unregistered.exit_code if is_broken else _exit_code(targets),
                howsure=version("howsure"),
            )
            standing = status_of(log, now, log.append(entry))
        if standing.model.name in (UNNAMED, PICKED):
            model = standing.model.model_copy(update={"name": evaluation.systems[0].name})
            standing = standing.model_copy(update={"model": model})
        writeup = WriteUp(
            authors=tuple(file.writeup.authors),
            standing=standing,
            targets=targets,
            claims=claims,
            prose=prose,
            hub_task=file.writeup.hub_task,
            hub_dataset=file.writeup.hub_dataset,
        )
        read = (*outcome.files, name, *map(Path, filter(None, [file.model.file])))
        files = tuple(each.absolute() for each in read)  # The working folder is about to change.
        written_up = outcome.evaluation.model_copy(update={"writeup": writeup})
        return replace(outcome, evaluation=written_up, files=files), entry.exit_code


def _registered(log: Log, exploratory: bool) -> tuple[str, ...]:
    """The claims of the first registration: one that an amendment brought may follow a look."""
    if in_force(log.entries)[0] is None and not exploratory:
        faults = "".join(f"{each} " for each in log.faults)
        raise Unregistered(
            f"{printable(log.path.name)} holds no registration. {faults}Register the plan first "
            "with howsure register, or run it with --exploratory, marked as such."
        )
    first = next((each for each in log.entries if isinstance(each, Registration)), None)
    return first.commitment.claims if first else ()


def _refuse_wasted_look(now: PlanState, writes: Sequence[Path]) -> None:
    read = [*(each.path for each in now.sources.values()), *filter(None, [now.plan.model.file])]
    hides_rows = now.plan.writeup.redact or now.plan.analysis.scheduler
    for each in writes:
        checked_output(each, map(Path, read), [each.suffix.lower()])
        if each.suffix.lower() == ".csv" and hides_rows:
            raise InputError(
                "--failures writes out rows, so it cannot be used with redact or on a cluster."
            )


def _exit_code(targets: tuple[TargetResult, ...]) -> int:
    outcomes = {each.outcome for each in targets}
    return MISSED if "missed" in outcomes else UNDECIDED if "undecided" in outcomes else 0
