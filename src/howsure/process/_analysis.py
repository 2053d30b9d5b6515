"""The current process in a report: one more system, on the rows that it did."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from howsure._array_options import with_notes
from howsure._core.arrays import rows_by_code
from howsure._core.columns.column import refuse_rows
from howsure._core.data.assemble import MissingValue, assemble
from howsure._core.data.predictions import Predictions
from howsure._core.errors import InputError
from howsure._core.inference.estimates import infer
from howsure._core.results import Note
from howsure._core.wording import listed, option, option_name, quoted, suggestion
from howsure._engine.analysis import Analysis, Context
from howsure._engine.dataset import Dataset
from howsure._engine.inputs import Inputs, PartialRows
from howsure._engine.plan import Plan
from howsure._engine.record.base import Condition, MetricEstimate
from howsure._engine.scoring import measured, score_all_rows, score_rows
from howsure._engine.validation import with_cuts
from howsure.process._compare import CASES_NOT_NAMED, people_in
from howsure.process._options import Options
from howsure.process._saved import Process, ProcessPart
from howsure.process._section import section
from howsure.process._teamwork import Amount, Spending, Work, amount, teamwork

_FURTHER = "they are further judgements of a case, and count only for the current process"


def _check(plan: Plan) -> Plan:
    options = plan.of(Options)
    within = [options.rater] if options.rater else plan.id_within
    return replace(plan, partial_system=options.current, id_within=within)


def _read(plan: Plan, dataset: Dataset) -> Dataset:
    """A long table repeats what is known of a case on each of its rows."""
    table = dataset.table
    if plan.of(Options).rater is None or not table.repeats.any():
        return dataset
    names = [plan.label, plan.group, plan.stratum, plan.weight, plan.time, *plan.slices]
    for _, each, value in plan.given():
        names += [name for name in each.form.columns(value) if each.of_case and table.has(name)]
    names += [c.name for e in dataset.roles.systems for c in (*e.columns, e.confidence) if c]
    for column in (table.column(name) for name in names if name):
        refuse_rows(
            column,
            column.changes() & table.repeats,
            "a value that differs between the judgements of one case",
            f"Correct it, or give the case as {option('group')} and not {option('id')}.",
        )
    return dataset.without(table.repeats, _FURTHER)


def _fit(inputs: Inputs) -> Inputs:
    plan, dataset, test = inputs.plan, inputs.dataset, inputs.predictions
    options = plan.of(Options)
    if dataset.partial is None:
        return inputs
    table, roles = dataset.table, dataset.roles
    place = np.full(table.rows, -1)
    place[test.rows] = np.arange(test.design.n)
    place = place[~table.repeats][np.cumsum(~table.repeats) - 1]
    rater, sampling = table.column(options.rater) if options.rater else None, roles.sampling
    if table.repeats.any() and plan.id is not None and sampling.group is None:
        sampling = replace(sampling, group=table.column(plan.id))
    roles = replace(
        roles,
        systems=[roles.systems[0], dataset.partial],
        sampling=replace(sampling, rater=rater),
        set_aside=[(place < 0, "they are not test rows")],
    )
    rows = assemble(roles)
    # What the ledger leaves out beyond the rows that nobody did.
    lost = [(n, why) for n, why in rows.left_out if isinstance(why, MissingValue)]
    notes = [
        Note("rows_left_out", f"{n:,} judgements were left out because {why}.") for n, why in lost
    ]
    notes += [note for note in rows.notes if note.code != "groups_of_one"]
    notes += [] if rater is None or plan.id or plan.group else [CASES_NOT_NAMED]
    seconds, cost = (
        _amounts(name, getattr(options, name), dataset, rows) for name in ("seconds", "cost")
    )
    inputs.keep(Work(people_in(rater, rows), *map(Spending, seconds, cost)))
    rows = with_cuts(replace(rows, notes=tuple(notes)), inputs.cuts)
    inputs = inputs.adding([*notes, *rows.systems[1].notes])
    return replace(inputs, partial=PartialRows(rows, place[rows.rows]))


def _amounts(
    name: str, given: Mapping[str | None, str | float], dataset: Dataset, rows: Predictions
) -> list[Amount | None]:
    """The model's, and the current process's."""
    found: list[Amount | None] = [None, None]
    systems = [each.name for each in rows.systems]
    keys = [each.casefold() for each in systems]
    for system, value in given.items():
        if system is not None and system.casefold() not in keys:
            raise InputError(
                f"{option_name(name)} is for {listed(map(quoted, systems), last='or')}, not "
                f"{quoted(system)}.{suggestion(system, systems)}"
            )
        source = dataset.table.column(value) if isinstance(value, str) else value
        at = 1 if system is None else keys.index(system.casefold())
        found[at] = amount(name, source, rows.rows)
    return found


def _run(context: Context) -> ProcessPart | None:
    """Adds the current process's estimates and tests to the scores, and gives all the rest."""
    current, work = context.inputs.partial, context.inputs.kept(Work)
    if current is None or work is None:
        return None
    wholes, inference = context.wholes, context.for_metrics
    rows, design = current.predictions, wholes[0].model.design
    model, name = (each.name for each in rows.systems)
    pairs = [measured(whole.metric, rows, None) for whole in wholes]
    if all(isinstance(each.measures[name], str) for each in pairs):
        raise InputError(
            f"{name} cannot be scored on any of the metrics. {pairs[0].measures[name]}"
        )
    overall = [score_all_rows(each, inference) for each in pairs]
    others = np.flatnonzero(np.bincount(current.cases, minlength=design.n) == 0)
    cases, notes = design.n - len(others), []
    if len(others):
        message = f"This is based on the {cases:,} of {design.n:,} rows that {name} did."
        notes.append(Note("current_subset", message))
    own = {(each.metric.name, each.slice): each for each in overall}
    for slicing in context.inputs.slicings:
        parts = rows_by_code(slicing.codes[current.cases], len(slicing.values))
        for value, part in zip(slicing.values, parts, strict=True):
            conditions = (Condition(column=slicing.column, value=value),)
            own |= {
                (p.metric.name, conditions): score_rows(p, conditions, part, inference)
                for p in pairs
            }
    for scores in context.scores:
        found, extra = own[scores.metric.name, scores.slice], () if scores.slice else notes
        estimate, test = found.estimates[name], found.tests[name]
        test = test if (work.people or 1) == 1 else replace(test, rows=0)
        scores.estimates[name] = with_notes(estimate, tuple(extra))
        scores.tests[name] = replace(test, difference=with_notes(test.difference, tuple(extra)))
        if (naive := wholes[0].naive) in scores.tests:  # It stays last.
            scores.estimates[naive] = scores.estimates.pop(naive)
            scores.tests[naive] = scores.tests.pop(naive)
    elsewhere = wholes[0].model.take(others, design.take(others)) if len(others) else None
    process = Process(
        system=name,
        cases=cases,
        model_there=tuple(
            MetricEstimate(**vars(each.estimates[model]), system=model, metric=each.metric.name)
            for each in overall
        ),
        model_elsewhere=infer([elsewhere], inference).estimate if elsewhere else None,
        result=teamwork(rows, wholes[0].metric, None, work, inference),
    )
    return ProcessPart(process=process)


ANALYSIS = Analysis(
    check=_check,
    read=_read,
    fit=_fit,
    run=_run,
    phase="estimate",
    saved=ProcessPart,
    part="performance",
    sections=[section],
    holds_anytime=True,
)
