"""What a report says around its numbers: the data, the settings, and what it did not assess."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from howsure._core.arrays import Floats
from howsure._core.data.predictions import Output, Predictions, class_shares
from howsure._core.files import sha256_of
from howsure._core.tables import Table
from howsure._core.tables.input_table import TableSource, record_of
from howsure._core.wording import on_a_page
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import (
    ClassInfo,
    DesignInfo,
    LeftOut,
    NotChecked,
    Provenance,
    RowCounts,
    Settings,
    Source,
    SystemInfo,
)
from howsure._engine.systems import unused_name


def rows_of(plan: Plan, predictions: Predictions) -> RowCounts:
    earlier = plan.logs.left_out if plan.logs else ()
    return RowCounts(
        read=predictions.rows_read + sum(count for count, _ in earlier),
        used=predictions.design.n,
        left_out=tuple(LeftOut(rows=n, reason=why) for n, why in (*earlier, *predictions.left_out)),
    )


def classes_of(predictions: Predictions) -> list[ClassInfo]:
    truth = predictions.truth
    if not truth.task.has_classes:
        return []
    counts = np.bincount(truth.codes, predictions.design.counts, len(truth.classes))
    shares = class_shares(truth, predictions.design)
    return [
        ClassInfo(name=name, rows=int(rows), share=float(share))
        for name, rows, share in zip(truth.classes.names, counts, shares, strict=True)
    ]


def design_of(plan: Plan, predictions: Predictions) -> DesignInfo:
    design = predictions.design
    support, by_time = design.support(), design.layers()[1 if design.crossing else 0]
    groups = None if plan.group is None else design.n if design.groups_are_blocks else support.units
    stratum, weight = plan.stratum, plan.weight
    if plan.drawn is not None:
        stratum, weight = (
            None if e is None else "the sample's record" for e in (design.strata, design.weights)
        )
    return DesignInfo(
        group=plan.group,
        groups=groups,
        effective_groups=groups
        if groups == design.n or groups is None
        else support.effective_units,
        time=plan.time,
        blocks=by_time.n_groups if by_time.groups_are_blocks else None,
        stratum=stratum,
        strata=None if design.stratum_sizes is None else len(design.stratum_sizes),
        weight=weight,
        effective_rows=None if weight is None else support.effective_rows,
    )


def settings_of(plan: Plan, inputs: Inputs) -> Settings:
    truth, inference, label = inputs.predictions.truth, plan.inference, inputs.dataset.roles.label
    return Settings(
        label=label.name if inputs.pool and label else plan.label,
        id=plan.id,
        positive=None if truth.positive is None else truth.classes.names[truth.positive],
        confidence_level=inference.confidence_level,
        margin=plan.margin,
        adjust=plan.adjust,
        method=inference.method,
        missing=plan.missing,
        n_resamples=inference.randomness.n_resamples,
        seed=inference.randomness.seed,
        redact=plan.redact,
    )


def systems_info(inputs: Inputs) -> list[SystemInfo]:
    pairs = list(zip(inputs.dataset.roles.systems, inputs.predictions.systems, strict=True))
    if inputs.dataset.partial and inputs.partial:
        pairs.append((inputs.dataset.partial, inputs.partial.predictions.systems[1]))
    return [
        SystemInfo(
            name=output.name,
            role="current" if system.is_partial else "baseline" if index else "model",
            description=output.description,
            columns=system.runs
            or tuple({c.name: None for c in (*system.columns, system.confidence) if c}),
            threshold=output.threshold,
            unanswered=output.unanswered,
        )
        for index, (system, output) in enumerate(pairs)
    ]


def with_naive(
    inputs: Inputs, rows: Predictions, mistakes: Floats | None = None
) -> tuple[list[SystemInfo], dict[str, Output]]:
    """All the systems, and for each metric the output of the naive one on these rows."""
    systems = systems_info(inputs)
    name = unused_name("naive", [each.name for each in systems])
    if (naive := rows.task.naive(name, rows, inputs.metrics, mistakes)) is None:
        return systems, {}
    description, outputs = naive
    own = SystemInfo(name=name, role="naive", description=description, title=rows.task.naive_title)
    return [*systems, own], outputs


def provenance_of(plan: Plan, inputs: Inputs) -> Provenance:
    sources = tuple(
        Source(name=each.name, format=each.format, rows=each.rows, sha256=each.sha256)
        for table in inputs.tables
        for each in (*table.sources, *_named_files(inputs, table))
    )
    versions = {name: version(name) for name in ("howsure", "numpy", "scipy")}
    return Provenance(sources=sources, command=plan.command, versions=versions)


def _named_files(inputs: Inputs, table: Table) -> Iterator[TableSource]:
    """Those that the truth and the systems give by their paths, such as masks."""
    roles, read = inputs.dataset.roles, {e.absolute() for k in table.sources for e in k.paths}
    for column in (roles.label, *(each.columns[0] for each in roles.systems)):
        if column is not None and table.has(column.name):
            own = table.column(column.name)
            if not {*(files := [*filter(None, roles.task.files_in(own))])} <= read:
                digests = [*map(sha256_of, files)]
                yield record_of(own.describe(), ["the files it names"], len(files), digests, files)


def gaps_of(plan: Plan, inputs: Inputs) -> Iterator[NotChecked]:
    if not plan.baselines and not plan.partial_system:
        yield NotChecked(
            topic="A real baseline",
            reason="The model was not compared with another system or the current process.",
            remedy=f"Add that system's predictions with {on_a_page('baselines')}, or today's with "
            f"{on_a_page('current')}.",
        )
    elif plan.margin is None:
        yield NotChecked(
            topic="Practical importance",
            reason="No margin was set, so the report cannot say whether a difference is large "
            "enough to matter.",
            remedy=f"Give the largest difference that would not matter with {on_a_page('margin')}.",
        )
    later = f"Check that once you have stopped, without {on_a_page('method')}."
    if plan.inference.is_anytime and (inputs.predictions.task.has_classes or inputs.slicings):
        yield NotChecked(
            topic="Calibration, abstention and gaps between slices",
            reason="Their intervals would not hold over repeated looks.",
            remedy=later,
        )
    for each in plan.analyses:
        for gap in each.not_checked(inputs):
            is_refused = plan.inference.is_anytime and not each.holds_anytime
            yield gap.model_copy(update={"remedy": later}) if is_refused else gap
