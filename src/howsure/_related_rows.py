"""Rows that were taken as independent, although a column shows that they belong together."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from howsure._core.arrays import Floats, Ints, sums_by
from howsure._core.columns.column_names import GROUP
from howsure._core.data.labels import categories
from howsure._core.data.sampling import renumbered
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.base import Measure
from howsure._core.results import Estimate, Note
from howsure._core.tables import read_table
from howsure._core.wording import (
    decimals,
    on_a_page,
    option,
    printable,
)
from howsure._engine.analysis import Analysis, Context
from howsure._engine.inputs import Inputs
from howsure._engine.record.evaluation import NotChecked
from howsure._engine.scoring import Measured

_MOST_COLUMNS = 10
_FEWEST_GROUPS = 5
# The variance must grow by this much, and chance must explain that no more often than this.
_GROWTH, _LEVEL = 1.2, 0.001


def related_rows(inputs: Inputs, primary: Measured, inference: Inference) -> list[Note]:
    """A note on the column that widens the primary metric's interval most, if any does."""
    model = replace(primary.model)  # A copy, so that its working arrays go.
    if model.design.groups is not None or inputs.pool is not None or not model.is_defined:
        return []
    found: dict[str, Estimate] = {}
    for name, groups in _candidates(inputs):
        if err_alike(model.influence.values, groups):
            found[name] = infer([_in_groups(model, groups)], inference).estimate
    limits = {k: (e.low, e.high) for k, e in found.items() if e.low is not None and e.high}
    if not limits:
        return []
    name, (low, high) = max(limits.items(), key=lambda each: each[1][1] - each[1][0])
    places = decimals(high, low, high)
    message = (
        f"Rows with the same {printable(name)} tend to have similar errors, so the intervals here "
        f"are too narrow. With {option('group', name)}, the interval of the "
        f"{primary.metric.title} is {low:.{places}f} to {high:.{places}f}."
    )
    return [Note("related_rows", message)]


def err_alike(influence: Floats, groups: Ints) -> bool:
    """By the products of rows within a group, which average 0 if the rows are independent."""
    moves = influence / (np.abs(influence).max() or 1)
    squares = sums_by(groups, moves**2)
    excess = float((sums_by(groups, moves) ** 2 - squares).sum())
    if excess <= (_GROWTH - 1) * squares.sum():
        return False
    if not (pairs := np.maximum(squares**2 - sums_by(groups, np.square(moves**2)), 0)).any():
        return False
    # Satterthwaite's chi-square, since a few large groups give a skewed sum.
    freedom = pairs.sum() ** 3 / (pairs**1.5).sum() ** 2
    return bool(chdtrc(freedom, freedom + excess * np.sqrt(freedom / pairs.sum())) < _LEVEL)


def _candidates(inputs: Inputs) -> Iterator[tuple[str, Ints]]:
    plan, table = inputs.plan, inputs.dataset.table
    roles = [plan.id, plan.label, plan.stratum, *plan.id_within, *plan.slices]
    taken = {table.column(name).header for name in roles if name and table.has(name)}
    names = [e for e in dict.fromkeys(GROUP.among(table.headers)) if e not in taken][:_MOST_COLUMNS]
    if not names or plan.drawn is not None:
        return
    with suppress(InputError):  # A stream that can be read only once.
        wanted = [*plan.columns(), *names]
        table = read_table(plan.tables, names=wanted, id=plan.id, within=plan.id_within)
    for name in names:
        with suppress(InputError, LookupError):
            codes = categories(table.column(name))[0].codes[inputs.predictions.rows]
            # A row without a value belongs with no other.
            codes = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
            groups = renumbered(codes)
            if _FEWEST_GROUPS <= groups.max() + 1 < len(codes):
                yield name, groups


def _in_groups(model: Measure, groups: Ints) -> Measure:
    design = replace(model.design.unstratified, groups=groups, n_groups=int(groups.max()) + 1)
    return replace(model, design=design)


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    if inputs.plan.group is None and inputs.plan.time is None and inputs.plan.drawn is None:
        yield NotChecked(
            topic="Related rows",
            reason="Rows were assumed to be independent. If they are not, the intervals are too "
            "narrow.",
            remedy=(
                f"If several rows share a person or source, name it with {on_a_page('group')}; if "
                f"they follow one another in time, use {on_a_page('time')}."
            ),
        )


def _run(context: Context) -> None:
    context.notes += related_rows(context.inputs, context.wholes[0], context.inference)


ANALYSIS = Analysis(run=_run, not_checked=_not_checked, holds_anytime=True)
