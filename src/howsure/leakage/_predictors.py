"""Columns that alone predict the label almost perfectly, as one that was filled in later does."""

from collections.abc import Iterator

import numpy as np

from howsure._core.arrays import Floats, Ints, Mask, sums_by
from howsure._core.columns.column import LARGEST_VALUE
from howsure._core.data.design import Design
from howsure._core.data.features import Feature, feature_of, kind_of
from howsure._core.data.ranks import dense_ranks
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.means import ExplainedShare
from howsure._core.measures.proportions import Proportion
from howsure._core.wording import counted, option
from howsure.leakage._results import Check, Predictor
from howsure.leakage._sides import NotRun, Sides, TableRows

# The share of a constant's errors, or squared errors, that may be left.
_LEFT_OF_ERRORS, _LEFT_OF_VARIANCE = 0.1, 0.03
_FEWEST_ERRORS = 10
_MOST_ROWS = 50_000
_FOLDS = 4
# A label of numbers with more values than this is a quantity, unless the task is known.
_MOST_CLASSES = 20


def predictors(sides: Sides, inference: Inference) -> tuple[Check, tuple[Predictor, ...]]:
    if sides.label is None:
        raise NotRun(f"Name the label with {option('label')}.")
    label = sides.test.table.column(sides.label)
    names = [each.name for each in sides.inputs if each.name != label.name]
    if not names:
        raise NotRun("There are no input columns to try.")
    if label.comparable() is not label:
        raise NotRun("The truth holds lists, which no one column could give away.")
    is_quantity = sides.label_is_quantity
    if is_quantity is None:
        is_quantity = kind_of(label) == "number" and len(label.texts().levels) > _MOST_CLASSES
    found: dict[str, Predictor] = {}
    tried = False
    for side in (sides.test, *sides.seen):
        if side.table.has(sides.label) and (trial := _Trial.of(side, sides, is_quantity)):
            tried = True
            for each in trial.winners([name for name in names if name not in found], inference):
                found[each.column] = each
    if not tried:
        raise NotRun("The label varies on too few rows or groups to tell.")
    detail = f"Tried {counted(len(names), 'column')}, each on rows that it was not fitted to."
    return Check("predictors", "found" if found else "clear", detail), tuple(found.values())


class _Trial:
    """Each row gets the label of the rows in other folds whose value is the same, or nearest."""

    def __init__(
        self, side: TableRows, truth: Floats, groups: Ints | None, is_quantity: bool
    ) -> None:
        self._side, self._truth, self._is_quantity = side, truth, is_quantity
        count = 0 if groups is None else int(groups.max()) + 1
        self._design = Design(len(truth), groups=groups, n_groups=count)
        self._folds = (np.arange(len(truth)) if groups is None else groups) % _FOLDS
        self._constant = float(self._typical(np.zeros(len(truth), np.intp), truth)[0])

    @classmethod
    def of(cls, side: TableRows, sides: Sides, is_quantity: bool) -> "_Trial | None":
        label = side.table.column(str(sides.label))
        truth = feature_of([(label, side.rows)], "number" if is_quantity else "category").values
        known = np.flatnonzero(np.abs(truth) < LARGEST_VALUE)
        kept = np.random.default_rng(sides.seed).permutation(known)[:_MOST_ROWS]
        side, truth, groups = TableRows(side.name, side.table, side.rows[kept]), truth[kept], None
        if len(truth) - np.unique(truth, return_counts=True)[1].max(initial=0) < _FEWEST_ERRORS:
            return None
        if sides.group and side.table.has(sides.group):
            groups = dense_ranks(side.table.column(sides.group).texts().codes[side.rows])
            if groups.max() + 1 < _FOLDS:
                return None
        return cls(side, truth, groups, is_quantity)

    def winners(self, names: list[str], inference: Inference) -> Iterator[Predictor]:
        table, truth = self._side.table, self._truth
        for column in (table.column(name) for name in names if table.has(name)):
            try:
                feature = feature_of([(column, self._side.rows)])
            except InputError:  # The test rows' column is readable, and has been tried.
                continue
            if feature is None:
                continue
            guesses = np.empty(len(truth))
            for held_out in (self._folds == fold for fold in range(_FOLDS)):
                guesses[held_out] = self._guesses(feature, held_out)
            measure: ExplainedShare | Proportion
            if self._is_quantity:
                errors, naive, left = (guesses - truth) ** 2, 0.0, _LEFT_OF_VARIANCE
                measure = ExplainedShare(self._design, errors, truth, bounds=(-np.inf, 1))
            else:
                naive, left = float(np.mean(truth == self._constant)), _LEFT_OF_ERRORS
                measure = Proportion(self._design, guesses == truth)
            if 1 - measure.value <= left * (1 - naive):
                yield Predictor(
                    column=column.name,
                    table=self._side.name,
                    metric="R²" if self._is_quantity else "accuracy",
                    score=infer([measure], inference).estimate,
                    naive=naive,
                )

    def _guesses(self, feature: Feature, held_out: Mask) -> Floats:
        values = np.nan_to_num(feature.values, nan=-1e305)
        known, codes = np.unique(values[~held_out], return_inverse=True)
        typical, asked = self._typical(codes, self._truth[~held_out]), values[held_out]
        nearest = np.searchsorted(known[:-1] / 2 + known[1:] / 2, asked)
        is_new = (known[nearest] != asked) & (feature.kind == "category")
        return np.where(is_new, self._constant, typical[nearest])

    def _typical(self, codes: Ints, truth: Floats) -> Floats:
        """For each code, the mean or the commonest class."""
        if self._is_quantity:
            return sums_by(codes, truth) / sums_by(codes, None)
        classes = int(truth.max()) + 1
        pairs, counts = np.unique(codes * classes + truth.astype(np.intp), return_counts=True)
        ordered = pairs[np.lexsort((-counts, pairs // classes))]
        firsts = np.unique(ordered // classes, return_index=True)[1]
        return np.asarray(ordered[firsts] % classes, np.float64)
