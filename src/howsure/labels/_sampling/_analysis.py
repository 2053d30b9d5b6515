"""A test set that was drawn by `howsure sample`: its weights and strata, from the record."""

from dataclasses import replace
from os import PathLike

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.columns.array_column import ArrayColumn
from howsure._core.data.marked_rows import split_mark
from howsure._core.data.roles import Roles
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.results import Note
from howsure._core.tables.names import folded
from howsure._core.wording import counted, listed, option, printable, quoted
from howsure._engine.analysis import Analysis
from howsure._engine.dataset import Dataset
from howsure._engine.plan import Plan, refuse_beside
from howsure._engine.record.base import NOT_DRAWN, OUT_OF_SCOPE, UNLABELLED
from howsure.abstention._options import Options as AbstentionOptions
from howsure.labels import Sample
from howsure.labels._sampling._options import Options
from howsure.labels._sampling._saved import SampleInfo, SamplePart, StratumInfo
from howsure.labels._sampling.record import Record, load
from howsure.labels._sampling.section import section


def has_label(roles: Roles) -> Mask:
    """Where a label is a list or the like, an empty one can be an answer."""
    if roles.label is not None and roles.task.takes_objects:
        found = ~roles.task.read_truth(roles.label, roles)[1]
        if found.all() and any(each is None or each == "" for each in roles.label.objects()):
            raise InputError(
                f"An empty cell in {roles.label.describe()} says that no label applies. Keep only "
                "the rows that people labelled in that table."
            )
        return found
    if roles.label is not None and not roles.task.is_quantity:
        return roles.label.texts().codes >= 0
    columns = [roles.label] if roles.label else [each.columns[0] for each in roles.systems]
    return np.asarray(np.any([~np.isnan(each.numbers()) for each in columns], axis=0))


def _as_drawn(plan: Plan, dataset: Dataset) -> Dataset:
    """The labelled rows of a stratum stand for those that were left unlabelled too."""
    if (record := plan.of(Options).sample) is None:
        return dataset
    assert plan.id is not None
    ids, notes = dataset.table.column(plan.id).text, [*dataset.notes]
    strata = ids.replace_strict(record.strata_by_id(), default=-1).to_numpy().astype(np.intp)
    if (strata < 0).all():
        raise InputError(
            "None of the sample's ids is in the table. Give the pool that it was drawn from."
        )
    is_drawn, with_label = strata >= 0, has_label(dataset.roles)
    apart = _known_apart(plan, dataset, is_drawn)
    is_labelled = np.any([with_label, *(rows for rows, _ in dataset.roles.set_aside)], axis=0)
    excused, labelled = (
        np.bincount(strata[is_drawn & rows & ~dataset.table.repeats], minlength=len(record.strata))
        for rows in (apart, is_labelled)
    )
    drawn, names = record.rows_drawn, _names(plan, record)
    _account_for_unlabelled(plan, names, drawn - excused, labelled - excused, notes)
    if (strays := int((with_label & ~is_drawn & ~apart).sum())) and not is_labelled.all():
        message = (
            f"{counted(strays, 'labelled row was', 'labelled rows were')} not drawn by this "
            "record, and cannot be used. If there was a further round, give its record."
        )
        notes.append(Note("labels_not_drawn", message))
    weights = record.weights * np.maximum(drawn - excused, 1) / np.maximum(labelled - excused, 1)
    share = float(1 / weights.max()) if plan.of(Options).finite_population else None
    sampling = replace(
        dataset.roles.sampling,
        weight=ArrayColumn(
            np.where(apart, record.weights[strata], weights[strata]), "the sample's weights"
        ),
        stratum=ArrayColumn(strata, "the sample's strata") if len(weights) > 1 else None,
        drawn_share=share or 0.0,
    )
    parts = zip(
        names, record.strata, drawn.tolist(), labelled.tolist(), weights.tolist(), strict=True
    )
    found = SampleInfo(
        method="a random sample in strata" if plan.redact and len(names) > 1 else record.method,
        rounds=len(record.rounds),
        group=record.group,
        strata=tuple(
            StratumInfo(name=name, pool=s.rows, drawn=d, labelled=n, weight=w)
            for name, s, d, n, w in parts
        ),
        drawn_share=share,
    )
    dataset = replace(dataset, roles=replace(dataset.roles, sampling=sampling), notes=notes)
    dataset.keep(found)
    return dataset.without(~is_labelled, UNLABELLED).without(~is_drawn, NOT_DRAWN)


def _known_apart(plan: Plan, dataset: Dataset, is_drawn: Mask) -> Mask:
    """The rows that need no label. If the labeller marks them, any blank row might be one too."""
    table, aside = dataset.table, dataset.roles.set_aside
    mark = plan.of(AbstentionOptions).out_of_scope
    if mark and (table.column(split_mark(table, mark)[0]).texts().codes[is_drawn] < 0).any():
        aside = [each for each in aside if each[1] is not OUT_OF_SCOPE]
    return np.asarray(np.any([np.zeros_like(is_drawn), *(rows for rows, _ in aside)], axis=0))


def _names(plan: Plan, record: Record) -> list[str]:
    """A stratum's name holds values of the rows."""
    named = enumerate(record.strata, 1)
    return [f"stratum {at}" if plan.redact else printable(each.name) for at, each in named]


def _account_for_unlabelled(
    plan: Plan, names: list[str], drawn: Ints, labelled: Ints, notes: list[Note]
) -> None:
    if not (lacking := drawn - labelled).any():
        return
    if not labelled.any():
        raise InputError(
            "None of the drawn rows has a label. Give the filled sheet beside the pool."
        )
    worst = [at for at in np.argsort(labelled / np.maximum(drawn, 1), kind="stable") if lacking[at]]
    where = "; ".join(f"{lacking[at]:,} of {drawn[at]:,} in {names[at]}" for at in worst[:4])
    where = f" ({where}{'; and more' * (len(worst) > 4)})" * (len(names) > 1)
    found = (
        f"{lacking.sum():,} of the {counted(int(drawn.sum()), 'drawn row')} have no label{where}."
    )
    if empty := [names[at] for at in worst if not labelled[at]]:
        raise InputError(
            f"{found} No row is labelled in {listed(empty, 3)}: label some rows there."
        )
    if plan.missing == "refuse":
        raise InputError(
            f"{found} Label them, or go on without them with {option('missing', 'drop')}."
        )
    message = (
        f"{found} The other labelled rows of each stratum count in their place, which biases the "
        "result if the hard ones were skipped."
    )
    notes.append(Note("unlabelled_rows", message))


def _check(plan: Plan) -> Plan:
    if (given := plan.of(Options).sample) is None:
        return plan
    why = "the record already says how the rows were drawn"
    plan = refuse_beside(plan, "sample", ("weight", "stratum"), why)
    if isinstance(given, Sample):
        record = given._record
    elif isinstance(given, str | PathLike):
        record = load(path := path_from(given))
        plan = replace(plan, included_files=[*plan.included_files, path])
    else:
        raise InputError("sample takes the result of labels.sample, or the path of its record.")
    if record.id is None:
        raise InputError(
            "That sample was drawn without an id. Draw it with one, or give its rows' weight and "
            "stratum as columns."
        )
    if plan.logs is not None and {*plan.logs.names} != {*record.systems}:
        raise InputError(
            f"The sample was drawn for {listed(map(quoted, record.systems)) or 'a table'}, which "
            "decides whose replies were scored. Give the same logs."
        )
    if plan.id is not None and folded(plan.id) != folded(record.id):
        raise InputError(
            f"The sample identifies its rows by {quoted(record.id)}, not {quoted(plan.id)}."
        )
    plan = plan.with_options(replace(plan.of(Options), sample=record))
    return replace(
        plan, drawn=record.shown, id=plan.id or record.id, group=plan.group or record.group
    )


ANALYSIS = Analysis(
    check=_check,
    read=_as_drawn,
    run=lambda context: SamplePart(sample=context.inputs.kept(SampleInfo)),
    saved=SamplePart,
    sections=[section],
    holds_anytime=True,
)
