"""The current process in a report: one more system, on the rows that it did."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from howsure._core.arrays import Ints, rows_by_code
from howsure._core.data.assemble import assemble
from howsure._core.data.predictions import Predictions
from howsure._core.data.slices import Slicing
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.options import with_notes
from howsure._core.results import Note
from howsure._core.wording import listed, option_name, quoted, suggestion
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import Condition, MetricEstimate, Process
from howsure._evaluation.scoring import Measured, Scores, measured, score_all_rows, score_rows
from howsure._evaluation.sheet import Sheet
from howsure.process._compare import CASES_NOT_NAMED, people_in
from howsure.process._effort import Amount, Spending, amount
from howsure.process._teamwork import teamwork


@dataclass(frozen=True)
class Judged:
    """The model and the current process. `cases` has each row's place among the test rows."""

    predictions: Predictions
    cases: Ints
    people: int | None
    spending: tuple[Spending, Spending]


def read_judged(plan: Plan, sheet: Sheet, test: Predictions) -> Judged | None:
    if sheet.current is None:
        return None
    table, roles = sheet.table, sheet.roles
    place = np.full(table.rows, -1)
    place[test.rows] = np.arange(test.design.n)
    place = place[~table.repeats][np.cumsum(~table.repeats) - 1]
    rater, sampling = None if plan.rater is None else table.column(plan.rater), roles.sampling
    if table.repeats.any() and plan.id is not None and sampling.group is None:
        sampling = replace(sampling, group=table.column(plan.id))
    roles = replace(
        roles,
        systems=[roles.systems[0], sheet.current],
        sampling=replace(sampling, rater=rater),
        set_aside=[(place < 0, "they are not test rows")],
    )
    rows = assemble(roles)
    # What the ledger leaves out beyond the rows that nobody did.
    lost = [(n, why) for n, why in rows.left_out if why.startswith("they have no")]
    notes = [
        Note("rows_left_out", f"{n:,} judgements were left out because {why}.") for n, why in lost
    ]
    notes += [note for note in rows.notes if note.code != "groups_of_one"]
    notes += [] if plan.rater is None or plan.id or plan.group else [CASES_NOT_NAMED]
    names = [each.name for each in rows.systems]
    seconds, cost = (
        _amounts(name, given, sheet, rows, names)
        for name, given in (("seconds", plan.seconds), ("cost", plan.cost))
    )
    return Judged(
        replace(rows, notes=tuple(notes)),
        place[rows.rows],
        None if rater is None else people_in(rater, rows),
        (Spending(seconds[0], cost[0]), Spending(seconds[1], cost[1])),
    )


def _amounts(
    name: str,
    given: Mapping[str | None, str | float],
    sheet: Sheet,
    rows: Predictions,
    systems: list[str],
) -> list[Amount | None]:
    found: list[Amount | None] = [None, None]
    for system, value in given.items():
        keys = [each.casefold() for each in systems]
        if system is not None and system.casefold() not in keys:
            raise InputError(
                f"{option_name(name)} is for {listed(map(quoted, systems), last='or')}, not "
                f"{quoted(system)}.{suggestion(system, systems)}"
            )
        source = sheet.table.column(value) if isinstance(value, str) else value
        found[1 if system is None else keys.index(system.casefold())] = amount(
            name, source, rows.rows
        )
    return found


def joined(
    judged: Judged,
    wholes: Sequence[Measured],
    slicings: Sequence[Slicing],
    results: Sequence[Scores],
    inference: Inference,
) -> Process:
    """Adds the current process's estimates and tests to `results`, and gives all the rest."""
    rows, design = judged.predictions, wholes[0].model.design
    model, name = (each.name for each in rows.systems)
    pairs = [measured(whole.metric, rows, None) for whole in wholes]
    if all(isinstance(each.measures[name], str) for each in pairs):
        raise InputError(
            f"{name} cannot be scored on any of the metrics. {pairs[0].measures[name]}"
        )
    overall = [score_all_rows(each, inference) for each in pairs]
    others = np.flatnonzero(np.bincount(judged.cases, minlength=design.n) == 0)
    cases, notes = design.n - len(others), []
    if len(others):
        message = f"This is based on the {cases:,} of {design.n:,} rows that {name} did."
        notes.append(Note("current_subset", message))
    own = {(each.metric.name, each.slice): each for each in overall}
    for slicing in slicings:
        parts = rows_by_code(slicing.codes[judged.cases], len(slicing.values))
        for value, part in zip(slicing.values, parts, strict=True):
            conditions = (Condition(column=slicing.column, value=value),)
            own |= {
                (p.metric.name, conditions): score_rows(p, conditions, part, inference)
                for p in pairs
            }
    for scores in results:
        found, extra = own[scores.metric.name, scores.slice], () if scores.slice else notes
        estimate, test = found.estimates[name], found.tests[name]
        test = test if (judged.people or 1) == 1 else replace(test, rows=0)
        scores.estimates[name] = with_notes(estimate, tuple(extra))
        scores.tests[name] = replace(test, difference=with_notes(test.difference, tuple(extra)))
        if (naive := wholes[0].naive) in scores.tests:  # It stays last.
            scores.estimates[naive] = scores.estimates.pop(naive)
            scores.tests[naive] = scores.tests.pop(naive)
    elsewhere = wholes[0].model.take(others, design.take(others)) if len(others) else None
    return Process(
        system=name,
        cases=cases,
        model_there=tuple(
            MetricEstimate(**asdict(each.estimates[model]), system=model, metric=each.metric.name)
            for each in overall
        ),
        model_elsewhere=infer([elsewhere], inference).estimate if elsewhere else None,
        result=teamwork(rows, wholes[0].metric, None, judged.spending, judged.people, inference),
    )
