"""A test set that was drawn by `howsure sample`: its weights and strata, from the record."""

from dataclasses import replace

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.data.array_column import ArrayColumn
from howsure._core.data.marks import split_mark
from howsure._core.data.roles import Roles
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, listed, option, printable
from howsure._evaluation.plan import Plan
from howsure._evaluation.record.labels import NOT_DRAWN, UNLABELLED, SampleInfo, StratumInfo
from howsure._evaluation.sheet import Sheet
from howsure.labels._record import Record


def has_label(roles: Roles) -> Mask:
    if roles.label is not None and roles.kind != "quantity":
        return roles.label.texts().codes >= 0
    columns = [roles.label] if roles.label else [each.columns[0] for each in roles.systems]
    return np.asarray(np.any([~np.isnan(each.numbers()) for each in columns], axis=0))


def as_drawn(
    plan: Plan, record: Record, sheet: Sheet, notes: list[Note]
) -> tuple[Sheet, SampleInfo]:
    """The labelled rows of a stratum stand for those that were left unlabelled too."""
    assert plan.id is not None
    by_id = record.strata_by_id()
    strata = (
        sheet.table.column(plan.id)
        .text.replace_strict(by_id, default=-1)
        .to_numpy()
        .astype(np.intp)
    )
    if (strata < 0).all():
        raise InputError(
            "None of the sample's ids is in the table. Give the pool that it was drawn from."
        )
    is_drawn, with_label, apart = (
        strata >= 0,
        has_label(sheet.roles),
        _known_apart(plan, sheet, strata >= 0),
    )
    is_labelled = with_label | apart | (False if sheet.outside is None else sheet.outside)
    excused, labelled = (
        np.bincount(strata[is_drawn & rows & ~sheet.table.repeats], minlength=len(record.strata))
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
    by_design = np.array([each.units for each in record.strata]) / record.units_drawn
    weights = by_design * np.maximum(drawn - excused, 1) / np.maximum(labelled - excused, 1)
    share = float(1 / weights.max()) if plan.finite_population else None
    sampling = replace(
        sheet.roles.sampling,
        weight=ArrayColumn(
            np.where(apart, by_design[strata], weights[strata]), "the sample's weights"
        ),
        stratum=ArrayColumn(strata, "the sample's strata") if len(weights) > 1 else None,
        drawn_share=share or 0.0,
    )
    sheet = replace(sheet, roles=replace(sheet.roles, sampling=sampling))
    parts = zip(
        names, record.strata, drawn.tolist(), labelled.tolist(), weights.tolist(), strict=True
    )
    return sheet.without(~is_labelled, UNLABELLED).without(strata < 0, NOT_DRAWN), SampleInfo(
        method="a random sample in strata" if plan.redact and len(names) > 1 else record.method,
        rounds=len(record.rounds),
        group=record.group,
        strata=tuple(
            StratumInfo(name=name, pool=s.rows, drawn=d, labelled=n, weight=w)
            for name, s, d, n, w in parts
        ),
        drawn_share=share,
    )


def _known_apart(plan: Plan, sheet: Sheet, is_drawn: Mask) -> Mask:
    """The rows that need no label. If the labeller marks them, any blank row might be one too."""
    apart = [rows for rows, _ in sheet.roles.set_aside if rows is not sheet.table.repeats]
    if plan.out_of_scope is not None and sheet.outside is not None:
        column = sheet.table.column(split_mark(sheet.table, plan.out_of_scope)[0])
        apart += [sheet.outside] * bool((column.texts().codes[is_drawn] >= 0).all())
    return np.asarray(np.any([np.zeros_like(is_drawn), *apart], axis=0))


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
