"""From columns with roles to `Predictions`, with every row accounted for."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.columns.column import Column, finite_numbers, found_in
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.data.sampling import SamplingValues
from howsure._core.data.thresholds import DEFAULT_THRESHOLD
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import current_audience, option, option_name, quoted

_MANY_UNLABELLED = 0.5


NO_WEIGHT = "their weight is 0"


class Reason(str):
    """Why rows were left out. `step` is its place among all that were looked for."""

    step = 0


class MissingValue(Reason):
    """One that says which value they lack."""


class NoRowsLeft(InputError):
    """In one part of a table this is no fault, and the count stands."""

    def __init__(self, left_out: Sequence[tuple[int, str]]) -> None:
        super().__init__(left_out)
        self.left_out = left_out

    def __str__(self) -> str:
        reasons = "; ".join(f"{count:,} because {why}" for count, why in self.left_out)
        return f"No rows are left to evaluate. Left out: {reasons}."


def assemble(roles: Roles, order: Ints | None = None) -> Predictions:
    """Read each column by its role and apply the policy for missing values.

    `order` puts the rows in an order that does not depend on the one that they came in.
    """
    task, n = roles.task, len(roles.systems[0].columns[0])
    truth, unlabelled, notes = Truth(task), np.zeros(n, np.bool_), list[Note]()
    if roles.label is not None:
        truth, unlabelled, notes = task.read_truth(roles.label, roles)
    read = [task.read_output(system, truth, roles) for system in roles.systems]
    _refuse_idle_options(roles, [output for output, _ in read])
    sampling = SamplingValues(roles.sampling)

    ledger = _Ledger(n, roles)
    for rows_aside, reason in roles.set_aside:
        ledger.record(rows_aside, reason)
    for system, (_, absent) in zip(roles.systems, read, strict=True):
        if system.is_partial:
            ledger.record(absent, f"{system.name} did not do them")
    if roles.label is not None:
        excused = False if roles.need_no_label is None else roles.need_no_label
        ledger.leave_out(roles.label, "label", unlabelled & ~np.asarray(excused))
    for column, role in roles.extras:
        ledger.leave_out(column, role, np.isnan(finite_numbers(column)))
    for column, role, absent in sampling.absent:
        ledger.leave_out(column, role, absent)
    if sampling.weights is not None:
        ledger.record(sampling.weights == 0, NO_WEIGHT)
    outputs = []
    for system, (output, absent) in zip(roles.systems, read, strict=True):
        if roles.missing == "wrong" and (absent & ledger.kept).any():
            output = task.counted_as_wrong(output, absent, truth, roles)
            output = _with_unanswered(output, absent & ledger.kept, ledger.kept)
        else:
            ledger.leave_out(_column_with_gap(system, absent), "prediction", absent)
        outputs.append(output)

    rows = ledger.rows(order)
    if not isinstance(rows, slice):
        truth, outputs = truth.take(rows), [output.take(rows) for output in outputs]
    design = sampling.design(int(ledger.kept.sum()), rows)
    notes = [*notes, *sampling.notes]
    return Predictions(truth, tuple(outputs), design, rows, n, tuple(ledger.left_out), tuple(notes))


def _other_causes() -> str:
    """Where most labels are missing, dropping the rows may give a figure that is quietly wrong."""
    if current_audience() == "arrays":
        return ""
    drawn = f" If howsure drew the labelled rows, give its record with {option('sample')} instead."
    aligned = " If pandas put the table together, check that its parts had the same index."
    return drawn + aligned * (current_audience() == "tables")


class _Ledger:
    """Which rows stay, and why each of the others went. A row is counted under its first reason."""

    def __init__(self, n: int, roles: Roles) -> None:
        self.kept = np.ones(n, np.bool_)
        self.left_out: list[tuple[int, str]] = []
        self._roles, self._steps = roles, 0

    def leave_out(self, column: Column, what: str, absent: Mask) -> None:
        absent = absent & self.kept
        if self._roles.missing == "refuse" and absent.any():
            remedy = f"Leave them out with {option('missing', 'drop')}."
            if what == "prediction" and self._roles.task.has_worst_answer(self._roles):
                remedy = (
                    f"Count them as wrong with {option('missing', 'wrong')}, or leave them out "
                    f"with {option('missing', 'drop')}."
                )
            if what == "label" and absent.mean() > _MANY_UNLABELLED:
                remedy += _other_causes()
            raise InputError(f"{found_in(column, absent, f'no {what}')} {remedy}")
        self.record(absent, MissingValue(f"they have no {what} in {quoted(column.name)}"))

    def record(self, gone: Mask, reason: str) -> None:
        self._steps += 1
        if count := int(np.count_nonzero(gone & self.kept)):
            why = reason if isinstance(reason, Reason) else Reason(reason)
            why.step = self._steps
            self.left_out.append((count, why))
            self.kept &= ~gone

    def rows(self, order: Ints | None) -> Ints | slice:
        if not self.kept.any():
            raise NoRowsLeft(self.left_out)
        if order is not None:
            return order[self.kept[order]]
        return np.flatnonzero(self.kept) if self.left_out else slice(None)


def _refuse_idle_options(roles: Roles, outputs: list[Output]) -> None:
    """An option that changes nothing is a misunderstanding, and better found out now."""
    # The default threshold may always be spelled out, and labels of 0 and 1 bear any other.
    cuts = [s.threshold for s in roles.systems if s.threshold not in (None, DEFAULT_THRESHOLD)]
    harmless = all(each.has("probabilities") for each in outputs) and all(
        0 < (t or 0) <= 1 for t in cuts
    )
    idle = {
        "threshold": cuts and not harmless and all(each.threshold is None for each in outputs),
        "logits": roles.logits and not any(each.scores_are_logits for each in outputs),
    }
    doubtful = [each for each in outputs if "logits_in_unit_range" in {n.code for n in each.notes}]
    if 0 < len(doubtful) < sum(each.scores_are_logits for each in outputs):
        raise InputError(
            f"{option('logits', True)} applies to every system, but the scores of "
            f"{doubtful[0].name} all lie from 0 to 1. Give all as logits, or all as probabilities."
        )
    for name in filter(idle.get, idle):
        raise InputError(
            f"{option_name(name)} is for a classifier's scores, and {outputs[0].name} gives "
            f"{outputs[0].description}. Leave it out."
        )


def _column_with_gap(system: SystemColumns, absent: Mask) -> Column:
    """The column to name in a message: the first that lacks a value on the first such row."""
    row = int(absent.argmax())
    if system.confidence is not None and system.columns[0].texts().codes[row] >= 0:
        return system.confidence
    if system.is_matrix and absent.any() and all(c.numeric_share() for c in system.columns):
        return next((c for c in system.columns if np.isnan(c.numbers()[row])), system.columns[0])
    return system.columns[0]


def _with_unanswered(output: Output, unanswered: Mask, kept: Mask) -> Output:
    notes = unanswered_notes(output.name, int(unanswered.sum()), int(kept.sum()))
    return replace(output, absent=unanswered, notes=output.notes + notes)


def unanswered_notes(name: str, count: int, rows: int) -> tuple[Note, ...]:
    message = f"{name} left {count:,} of {rows:,} rows unanswered. They count as wrong."
    return (Note("unanswered", message),) if count else ()
