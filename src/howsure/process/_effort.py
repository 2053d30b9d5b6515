"""Time and cost per item."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.column import Column, finite_numbers, refuse_rows
from howsure._core.data.design import Design
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.means import FROM_ZERO, Mean
from howsure._core.results import Estimate, Note
from howsure._core.wording import option_name
from howsure.process._results import Effort

# One figure for every row, or one for each, with NaN where it was not recorded.
Amount = float | Floats


def amount(name: str, given: Column | float | None, rows: Ints | slice) -> Amount | None:
    if given is None:
        return None
    if isinstance(given, int | float):
        if checks.number(name, given) < 0:
            raise InputError(f"{option_name(name)} cannot be negative.")
        return float(given)
    values = finite_numbers(given)
    refuse_rows(given, values < 0, "a negative value", "Correct it, or leave the cell empty.")
    if np.isnan(values[rows]).all():
        raise InputError(f"Found no value in {given.describe()} on the rows that are compared.")
    return values[rows]


@dataclass(frozen=True)
class Spending:
    seconds: Amount | None = None
    cost: Amount | None = None

    def with_help(self, helper: Self, rows: Mask) -> "Spending":
        """This system does every row, and the helper these. Unknown if the helper's part is."""

        def both(own: Amount | None, theirs: Amount | None) -> Floats | None:
            # A row that lacks a figure goes, handed over or not, or the rest would be lopsided.
            return None if theirs is None else (0 if own is None else own) + theirs * rows

        return Spending(both(self.seconds, helper.seconds), both(self.cost, helper.cost))

    def per_item(self, design: Design, inference: Inference) -> Effort:
        seconds, cost = (_mean(each, design, inference) for each in (self.seconds, self.cost))
        return Effort(seconds=seconds, cost=cost)


def _mean(values: Amount | None, design: Design, inference: Inference) -> Estimate | None:
    if values is None:
        return None
    if isinstance(values, float):
        level = inference.confidence_level
        return Estimate(
            value=values,
            low=values,
            high=values,
            confidence_level=level,
            n=design.n,
            method="exact",
        )
    known, notes = np.flatnonzero(~np.isnan(values)), []
    if not len(known):
        return None
    if len(known) < design.n:
        message = (
            f"This was recorded on {len(known):,} of {design.n:,} rows, and is based on those."
        )
        notes.append(Note("partly_recorded", message))
    measure = Mean(
        design.take(known), values[known], bounds=FROM_ZERO, is_loss=True, notes=tuple(notes)
    )
    return infer([measure], inference).estimate
