"""Other conditions in a report: periods, sites or sources, the course of time, and edge cases."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from howsure._core.data.features import Feature
from howsure._core.data.marks import split_mark
from howsure._core.data.predictions import Predictions
from howsure._core.data.sampling import tells_time
from howsure._core.data.slices import MISSING, periods_of
from howsure._core.data.tables import TableColumn
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.metrics.means import UNBOUNDED, Mean
from howsure._core.metrics.proportions import Proportion
from howsure._core.results import Estimate, Note
from howsure._core.wording import listed, option_name, quoted
from howsure._evaluation.companions import Companion
from howsure._evaluation.examples import named_columns
from howsure._evaluation.inputs import Inputs
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import EdgeCases, MetricEstimate, Period, SavedShift, Timeline
from howsure._evaluation.scoring import measured
from howsure.slices._changes import Question, Sample, changes_in, shared_parts, shifted
from howsure.slices._labels import class_notes, jump_notes
from howsure.slices._privacy import with_rare_pooled
from howsure.slices._shift import reference_in, samples_of, settings_in


def shift_of(
    plan: Plan, inputs: Inputs, inference: Inference
) -> tuple[SavedShift | None, list[Note]]:
    if plan.shift is None:
        return None, []
    table, test, other = inputs.sheet.table, inputs.predictions, inputs.companions.other_setting
    column, notes = shift_column(plan, inputs), list[Note]()
    if column is not None:
        slicing = settings_in(column, test.rows)
        reference = reference_in(slicing, column, split_mark(table, str(plan.shift))[1])
        samples, notes = samples_of(test, slicing, reference), list(slicing.notes)
    else:
        assert other is not None
        _refuse_lost_design(plan, other)
        samples = _two_samples(test, other)
    # That these differ between the settings goes without saying.
    by = None if column is None else column.name
    given = {table.column(name).name for name in (plan.time, by) if name}
    named = named_columns(inputs)

    def features(columns: Sequence[TableColumn]) -> Iterator[Feature]:
        wanted = [each for each in columns if each.name not in given]
        if other and (lacking := [c.name for c in wanted if not other.table.has(c.name)]):
            message = f"There is no {listed(map(quoted, lacking), last='or')} in {other.name}."
            notes.append(Note("column_not_used", f"{message} That input is not compared."))
            wanted = [each for each in wanted if each.name not in lacking]
        for each in wanted:
            theirs = [(other.table.column(each.name), other.predictions.rows)] if other else []
            try:
                feature = inputs.feature([(each, test.rows), *theirs])
                yield feature if each.name in named else with_rare_pooled(feature)
            except InputError as fault:
                why = (
                    fault
                    if each.name in named
                    else "The two tables hold different kinds of value there."
                )
                notes.append(Note("column_not_used", f"{quoted(each.name)} is not compared. {why}"))

    sliced = [table.column(each.column) for each in inputs.slicings]
    sliced = [each for each in sliced if other is None or other.table.has(each.name)]
    question = Question(
        samples=samples,
        one_sample=other is None,
        over_time=column is not None and tells_time(column),
        metrics=inputs.metrics,
        label=plan.label or "",
        features=features(inputs.columns),
        slices=[each for each in features(sliced) if each.kind != "date"],
        binning=plan.binning,
        adjust=plan.adjust,
    )
    found = shifted(question, inference)
    return SavedShift(column=by, result=found), [*notes, *found.warnings]


def shift_column(plan: Plan, inputs: Inputs) -> TableColumn | None:
    if plan.shift is None or inputs.companions.other_setting is not None:
        return None
    return inputs.sheet.table.column(split_mark(inputs.sheet.table, str(plan.shift))[0])


def _refuse_lost_design(plan: Plan, other: Companion) -> None:
    """Related rows that are taken as independent would show changes that are not there."""
    for role, name in (("group", plan.group), ("time", plan.time)):
        if name is not None and not other.table.has(name):
            raise InputError(
                f"There is no column {quoted(name)} in {other.name}, but {option_name(role)} "
                "names it as the column that marks related rows. Add it there. If those rows are "
                "unrelated, give each a value of its own."
            )


def _two_samples(test: Predictions, other: Companion) -> list[Sample]:
    own, theirs = (
        replace(each, systems=each.systems[:1], design=each.design.unstratified)
        for each in (test, other.predictions)
    )
    rows = np.arange(own.design.n + theirs.design.n)
    return [
        Sample(rows[: own.design.n], own.design, "the test rows", own),
        Sample(
            rows[own.design.n :], theirs.design, other.name, theirs if other.is_scored else None
        ),
    ]


def timeline_of(
    plan: Plan, inputs: Inputs, inference: Inference
) -> tuple[Timeline | None, list[Note]]:
    """By the time order, or else by a shift column that tells the time."""
    column = inputs.sheet.table.column(plan.time) if plan.time else shift_column(plan, inputs)
    if column is None or not (plan.time or tells_time(column)):
        return None, []
    test, metric = inputs.predictions, inputs.metrics[0]
    slicing = periods_of(column, test.rows)
    samples = [each for each in samples_of(test, slicing, 0) if each.name != MISSING]
    scored = [(each.name, each.scored) for each in samples if each.scored is not None]
    if len(scored) < 2:
        return None, []
    whole = metric._over(test.truth, test.systems[0], test.design)
    periods = [
        Period(
            name=each.name,
            rows=each.design.n,
            estimate=infer([whole.take(each.rows, each.design)], inference).estimate,
            labels=_label_level(own, inference),
        )
        for each, (_, own) in zip(samples, scored, strict=True)
    ]
    ends = np.cumsum([each.rows for each in periods])
    middle = int(np.abs(ends[:-1] - ends[-1] / 2).argmin()) + 1
    halves = samples[:middle], samples[middle:]
    rows = [np.sort(np.concatenate([each.rows for each in half])) for half in halves]
    measures = [whole.take(each, test.design.take(each)) for each in rows]
    parts = [test.take(each) for each in rows]
    shared = shared_parts(metric, parts)
    (change,) = changes_in(metric.name, measures, metric.direction, inference, shared=shared)
    earlier, later = (_span(half[0].name, half[-1].name) for half in halves)
    timeline = Timeline(
        column=column.name, periods=tuple(periods), earlier=earlier, later=later, change=change
    )
    notes = class_notes([(earlier, parts[0]), (later, parts[1])], [metric])
    return timeline, [*jump_notes(scored, inference, over_time=True), *notes]


def _span(first: str, last: str) -> str:
    return " to ".join(dict.fromkeys([first.split(" to ")[0], last.split(" to ")[-1]]))


def _label_level(rows: Predictions, inference: Inference) -> Estimate | None:
    if rows.truth.kind == "quantity":
        return infer([Mean(rows.design, rows.truth.values, bounds=UNBOUNDED)], inference).estimate
    if rows.truth.positive is None:
        return None
    return infer([Proportion(rows.design, rows.truth.is_positive)], inference).estimate


def edge_cases_of(inputs: Inputs, inference: Inference) -> Iterator[EdgeCases]:
    for each in inputs.companions.edge_cases:
        try:
            wholes = [measured(metric, each.predictions, None) for metric in inputs.metrics]
        except InputError as fault:
            raise InputError(f"Among the edge cases of {each.name}: {fault}") from fault
        estimates = tuple(
            MetricEstimate(
                **asdict(infer([measure], inference).estimate),
                system=name,
                metric=whole.metric.name,
            )
            for whole in wholes
            for name, measure in whole.measures.items()
            if not isinstance(measure, str)
        )
        yield EdgeCases(name=each.name, rows=each.predictions.design.n, estimates=estimates)
