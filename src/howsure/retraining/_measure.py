"""A metric of a system that was trained several times."""

import math
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Self

import numpy as np

from howsure._core.arrays import Floats, Ints, rows_by_code
from howsure._core.concurrency import cached_property
from howsure._core.data.design import Design, Influence, Support
from howsure._core.inference.cautions import FEW_EVENTS, FEW_ROWS
from howsure._core.measures.base import Measure
from howsure._core.measures.class_means import ClassMean
from howsure._core.measures.rankings import Ranked


@dataclass(frozen=True, eq=False)
class Retrained(Measure):
    """The mean over runs, or over the folds of all repeats. Each of `given` has every row once.

    So no count of rows includes a repeat. `folds` has a column for each repeat, which numbers its
    `fold_counts` folds from 0.
    """

    given: tuple[Measure, ...]
    folds: Ints | None = None
    fold_counts: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        self._knowing(family=self.given[0].family, picks_own_rows=self.given[0].picks_own_rows)

    @cached_property
    def runs(self) -> list[Measure]:
        return [replace(each, design=self.design) for each in self.given]

    @cached_property
    def by_run(self) -> Floats:
        return np.array([each.value for each in self.runs])

    @cached_property
    def by_fold(self) -> Floats | None:
        """`None` if any fold is too small for the metric.

        An AUC is unbiased on any fold that has every class, but too low if the scores of different
        models are ranked together. So it does with small folds, and skips those that lack a class.
        """
        if self.folds is None:
            return None
        is_auc = isinstance(self.given[0], Ranked) and self.given[0].counts_pairs
        values, fewest = [], 1 if is_auc else FEW_EVENTS
        for run, codes, count in zip(self.runs, self.folds.T, self.fold_counts, strict=True):
            if np.bincount(codes, minlength=count).min() < (FEW_EVENTS if is_auc else FEW_ROWS):
                return None
            classes = [name for name, rows in run.rows_by_class.items() if rows]
            for rows in rows_by_code(codes, count):
                fold = run.take(rows, self.design.take(rows))
                # On a few groups it would be an AUC within groups, which is another figure.
                groups = rows if self.design.groups is None else self.design.groups[rows]
                if len(rows) < FEW_ROWS and len(np.unique(groups)) < FEW_EVENTS:
                    return None
                if _reads_higher(fold, run):
                    return None
                sizes = [each.rows for each in (fold.support, *fold.sides)]
                by_class = [fold.rows_by_class.get(name, 0) for name in classes]
                if fold.is_defined and min(sizes + by_class) >= fewest:
                    values.append(fold.value)
                elif not is_auc:
                    return None
        return np.array(values) if 2 * len(values) > sum(self.fold_counts) else None

    @property
    def values(self) -> Floats:
        return self.by_run if self.by_fold is None else self.by_fold

    def _value(self) -> float:
        # The mean of equal values need not be that value, to the last digit.
        return float(self.values.mean() if np.ptp(self.values) else self.values[0])

    def why_undefined(self) -> str:
        lacking = [each for each in self.runs if not math.isfinite(each.value)]
        where = f" That is so in {len(lacking)} of the {len(self.runs)} runs."
        return lacking[0].why_undefined() + where * (len(lacking) < len(self.runs))

    def _influence(self) -> Influence:
        return reduce(add, (each.influence for each in self.runs)) / len(self.runs)

    def _support(self) -> Support:
        return self.runs[0].support

    @property
    def reported(self) -> Support:
        return self.runs[0].reported

    @property
    def is_fixed_if_constant(self) -> bool:
        return self.runs[0].is_fixed_if_constant and float(np.ptp(self.values)) < 1e-12

    def negated(self) -> Self | None:
        turned = [each.negated() for each in self.given]
        return None if None in turned else replace(self, given=tuple(filter(None, turned)))

    def take(self, rows: Ints, design: Design) -> Self:
        given = tuple(each.take(rows, design) for each in self.given)
        return replace(super().take(rows, design), given=given)

    def disagreements(self, other: Self) -> int | None:
        is_single = len(self.runs) == len(other.runs) == 1
        return self.runs[0].disagreements(other.runs[0]) if is_single else None


def _reads_higher(fold: Measure, run: Measure) -> bool:
    """Whether a fold has more bias than the interval of all the rows would hide."""
    if not isinstance(fold, ClassMean) or not isinstance(run, ClassMean):
        return False
    return bool(fold.optimism - run.optimism > math.sqrt(run.variance) / 2)
