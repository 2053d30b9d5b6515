"""The inputs that take part in a run, with their labels and how they were sampled."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np

from howsure._array_options import DesignOptions, Given, Values, input_notes, roles_from
from howsure._core.data.array_column import ArrayColumn
from howsure._core.data.assemble import assemble
from howsure._core.data.class_cells import one_hot_decoded
from howsure._core.data.class_names import class_names_from
from howsure._core.data.design import Design
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure.stress._inputs import Inputs


@dataclass(frozen=True)
class Labelled:
    inputs: Inputs
    design: Design
    y_true: ArrayColumn | None = None
    notes: tuple[Note, ...] = ()

    @classmethod
    def of(cls, inputs: Inputs, y_true: Values, options: Given) -> Self:
        count = len(inputs.items)
        if not count:
            if y_true is not None:
                raise InputError("There are labels, but no inputs for them.")
            return cls(inputs, Design(0))
        sampling = {k: v for k, v in options.items() if k in DesignOptions.__annotations__}
        roles, order = roles_from("scores", None, {"inputs": np.zeros(count)}, sampling)
        labels = None if y_true is None else _labels(y_true, options)
        if labels is not None:
            if len(labels) != count:
                raise InputError(f"There are {count:,} inputs, and {len(labels):,} labels.")
            gaps = labels.with_values(np.where(labels.texts().codes < 0, np.nan, 0))
            roles = replace(roles, extras=[(gaps, "label")])
        rows = assemble(roles, order)
        labels = labels and labels.take(rows.positions)
        return cls(inputs.take(rows.positions), rows.design, labels, input_notes(rows))


def _labels(y_true: Values, options: Given) -> ArrayColumn:
    names = class_names_from(options.get("labels"))
    order = [*map(str, getattr(y_true, "columns", () if isinstance(names, Mapping) else names))]
    return cast(ArrayColumn, one_hot_decoded(ArrayColumn(y_true, "y_true"), order))
