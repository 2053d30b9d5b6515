"""Other conditions in a report: periods, sites or sources, the course of time, and edge cases."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from howsure._core.arrays import Mask
from howsure._core.columns.column import MISSING
from howsure._core.concurrency import gather, start
from howsure._core.data.design import Design
from howsure._core.data.features import Feature
from howsure._core.data.marked_rows import edge_sets, is_mark, split_mark
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.sampling import tells_time
from howsure._core.errors import InputError
from howsure._core.inference.estimates import infer
from howsure._core.measures.base import Measure
from howsure._core.measures.means import UNBOUNDED, Mean
from howsure._core.measures.proportions import Proportion
from howsure._core.metric import Metric
from howsure._core.results import Estimate, Note
from howsure._core.tables import Table, TableColumn
from howsure._core.wording import listed, on_a_page, option_name, quoted
from howsure._engine.analysis import Analysis, Context, OnCluster
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.base import MetricEstimate
from howsure._engine.record.evaluation import NotChecked
from howsure._engine.rows import Rows
from howsure._engine.scoring import Measured, measured
from howsure._engine.shown_cells import named_columns
from howsure.calibration._analysis import binning_of
from howsure.slices._search.bins import with_rare_pooled
from howsure.slices._shift._options import Options
from howsure.slices._shift._saved import EdgeCases, Period, SavedShift, ShiftPart, Timeline
from howsure.slices._shift.changes import Sample, ShiftProblem, changes_in, shared_parts, shifted
from howsure.slices._shift.labels import class_notes, jump_notes, on_shared_classes
from howsure.slices._shift.other_rows import OtherRows, RowSet, read_other_rows
from howsure.slices._shift.sections import edge_cases, shift, timeline
from howsure.slices._shift.settings import reference_in, samples_of, settings_in


def _shift(
    context: Context, samples: list[Sample], column: TableColumn | None, other: RowSet | None
) -> SavedShift:
    """The settings are the values of the `column`, or the test rows and the `other` table."""
    plan, inputs, table = context.plan, context.inputs, context.inputs.dataset.table
    by, named, notes = None if column is None else column.name, named_columns(inputs), context.notes
    # That these differ between the settings goes without saying.
    given = {table.column(name).name for name in (plan.time, by) if name}

    def features(columns: Sequence[TableColumn]) -> Iterator[Feature]:
        wanted = [each for each in columns if each.name not in given]
        if other and (lacking := [c.name for c in wanted if not other.table.has(c.name)]):
            message = f"There is no {listed(map(quoted, lacking), last='or')} in {other.name}."
            notes.append(Note("column_not_used", f"{message} That input is not compared."))
            wanted = [each for each in wanted if each.name not in lacking]
        for each in wanted:
            theirs = [(other.table.column(each.name), other.predictions.rows)] if other else []
            try:
                feature = inputs.feature([(each, inputs.predictions.rows), *theirs])
                yield feature if each.name in named else with_rare_pooled(feature)
            except InputError as fault:
                unquoted = "The two tables hold different kinds of value there."
                why = fault if each.name in named else unquoted
                notes.append(Note("column_not_used", f"{quoted(each.name)} is not compared. {why}"))

    sliced = [table.column(each.column) for each in inputs.slicings]
    sliced = [each for each in sliced if other is None or other.table.has(each.name)]
    question = ShiftProblem(
        samples=samples,
        one_sample=other is None,
        over_time=column is not None and tells_time(column),
        metrics=inputs.metrics,
        label=plan.label or "",
        features=features(inputs.columns),
        slices=[each for each in features(sliced) if each.kind != "date"],
        binning=binning_of(plan),
        adjust=plan.adjust,
    )
    found = shifted(question, context.inference)
    notes.extend(found.warnings)
    return SavedShift(column=by, result=found)


def _two_samples(plan: Plan, test: Predictions, other: RowSet) -> list[Sample]:
    # Related rows that are taken as independent would show changes that are not there.
    for role, name in (("group", plan.group), ("time", plan.time)):
        if name is not None and not other.table.has(name):
            raise InputError(
                f"There is no column {quoted(name)} in {other.name}, but {option_name(role)} "
                "names it as the column that marks related rows. Add it there. If those rows are "
                "unrelated, give each a value of its own."
            )
    own, theirs = (
        replace(each, systems=each.systems[:1], design=each.design.unstratified)
        for each in (test, other.predictions)
    )
    first, second = np.split(np.arange(own.design.n + theirs.design.n), [own.design.n])
    return [
        Sample(first, own.design, "the test rows", own),
        Sample(second, theirs.design, other.name, theirs if other.is_scored else None),
    ]


def _timeline(context: Context, column: TableColumn) -> Timeline | None:
    test, inference = context.inputs.predictions, context.inference
    (slicing, between), whole = context.rows.periods(column), context.wholes[0].model_alone()
    metric, names = whole.metric, [each for each in slicing.values if each != MISSING]
    if len(names) < 2:
        return None
    has_level = test.task.is_quantity or test.truth.positive is not None
    level = measured(_LABELS, test, None).model_alone() if has_level else None

    def estimate(rows: Rows, figure: Measured) -> Estimate:
        measure = rows.measure(figure).model
        return infer([measure.under(measure.design.unstratified)], inference).estimate

    def period(at: int) -> Period:
        rows, size = between(at, at), int(slicing.sizes[at])
        labels = start(lambda: estimate(rows, level) if level else None)
        return Period(name=names[at], rows=size, estimate=estimate(rows, whole), labels=labels())

    def jumps() -> list[Note]:
        settings = gather(lambda at: (names[at], between(at, at).counted()), range(len(names)))
        return jump_notes(settings, inference, over_time=True)

    periods, notes = start(gather, period, range(len(names))), start(jumps)
    ends = slicing.sizes[: len(names)].cumsum()
    middle = int(np.abs(ends[:-1] - ends[-1] / 2).argmin()) + 1
    halves = between(0, middle - 1), between(middle, len(names) - 1)
    measures = start(gather, lambda half: half.measure(whole).model, halves)
    parts = gather(lambda half: half.decided(), halves)
    can_share = context.rows.are_here or metric._needs == "decisions"
    if not can_share and on_shared_classes(metric, parts) is not None:
        context.rows.leave_out("Over time", _OTHER_CLASSES)
        context.notes += notes()
        return None
    shared = shared_parts(metric, parts)
    (change,) = changes_in(metric.name, measures(), metric.direction, inference, shared=shared)
    earlier, later = _span(names[0], names[middle - 1]), _span(names[middle], names[-1])
    context.notes += [*notes(), *class_notes([(earlier, parts[0]), (later, parts[1])], [metric])]
    return Timeline(
        column=column.name, periods=tuple(periods()), earlier=earlier, later=later, change=change
    )


def _span(first: str, last: str) -> str:
    return " to ".join(dict.fromkeys([first.split(" to ")[0], last.split(" to ")[-1]]))


def _label_level(truth: Truth, _: Output, design: Design) -> Measure:
    if truth.task.is_quantity:
        return Mean(design, truth.values, bounds=UNBOUNDED)
    return Proportion(design, truth.is_positive)


_LABELS = Metric("label level", "labels", "", None, UNBOUNDED, _label_level)
_OTHER_CLASSES = (
    "The earlier and the later rows have different classes, and a cluster run cannot rank just "
    "those that they share."
)


def _edge_cases(context: Context, cases: RowSet) -> EdgeCases:
    try:
        wholes = [measured(metric, cases.predictions, None) for metric in context.inputs.metrics]
    except InputError as fault:
        raise InputError(f"Among the edge cases of {cases.name}: {fault}") from fault
    estimates = tuple(
        MetricEstimate(
            **vars(infer([measure], context.for_metrics).estimate),
            system=name,
            metric=whole.metric.name,
        )
        for whole in wholes
        for name, measure in whole.measures.items()
        if not isinstance(measure, str)
    )
    return EdgeCases(name=cases.name, rows=cases.predictions.design.n, estimates=estimates)


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    if inputs.plan.of(Options).shift is None:
        yield NotChecked(
            topic="Changed conditions",
            reason="The model was not tested on data from elsewhere, where results may differ.",
            remedy=f"Compare with rows from where the model will be used, with "
            f"{on_a_page('shift')}.",
        )


def _set_aside(plan: Plan, table: Table) -> Iterator[tuple[Mask, str]]:
    marks = [str(each) for each in plan.of(Options).edge_cases if is_mark(table, each)]
    if sets := [rows for mark in marks for _, rows in edge_sets(table, mark)]:
        yield np.any(sets, axis=0), "they are edge cases, which are reported apart"


def _run(context: Context) -> ShiftPart:
    plan, test, table = context.plan, context.inputs.predictions, context.inputs.dataset.table
    others, column, found = context.inputs.kept(OtherRows) or OtherRows(), None, None
    if other := others.other_setting:
        found = _shift(context, _two_samples(plan, test, other), None, other)
    elif (mark := plan.of(Options).shift) is not None:
        name, wanted = split_mark(table, str(mark))
        column = table.column(name)
        slicing = settings_in(column, test.rows)
        context.notes += slicing.notes
        samples = samples_of(test, slicing, reference_in(slicing, column, wanted))
        found = _shift(context, samples, column, None)
    over_time = None
    if plan.time and context.inputs.dataset.roles.sampling.time is not None:
        over_time = _timeline(context, table.column(plan.time))
    elif column is not None and tells_time(column):
        over_time = _timeline(context, column)
    edges = tuple(_edge_cases(context, each) for each in others.edge_cases)
    return ShiftPart(shift=found, timeline=over_time, edge_cases=edges)


ANALYSIS = Analysis(
    check=lambda plan: plan if plan.of(Options).shift is None else plan.with_every_column(),
    set_aside=_set_aside,
    fit=read_other_rows,
    run=_run,
    on_cluster=OnCluster(),
    saved=ShiftPart,
    not_checked=_not_checked,
    part="robustness",
    sections=[shift.section, timeline.section, edge_cases.section],
)
