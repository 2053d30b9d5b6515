"""Where the test rows are: here, or on a cluster's workers. A plan is run the same on both."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar, Self

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.columns.column import Column
from howsure._core.concurrency import Starter, cached_property
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output, Predictions
from howsure._core.data.slices import Slicing, periods_of
from howsure._core.measures.base import Measure
from howsure._core.metric import Metric
from howsure._core.progress import Progress
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.reading import read_inputs
from howsure._engine.record.evaluation import Evaluation, SystemInfo
from howsure._engine.scoring import Measured
from howsure._engine.summary import with_naive


@dataclass(frozen=True, kw_only=True)
class Rows(ABC):
    """All the test rows, or a slice of them.

    Unless they `are_here`, the predictions of the `inputs` are only one row, as an example.
    """

    are_here: ClassVar[bool]

    inputs: Inputs
    systems: Sequence[SystemInfo]
    # The naive baseline's output, by metric.
    naive: Mapping[str, Output]
    # How many rows the whole test set has.
    used: int
    # Runs one of the large steps of a plan, beside the others.
    submit: Starter

    @abstractmethod
    def slice(self, column: int, code: int, *, rest: bool = False) -> Self:
        """By its places among the `slicings` of the inputs; or all the other rows."""

    def slices(self, column: int) -> list[Self]:
        """For work that needs all of a column's slices at once."""
        return [self.slice(column, at) for at in range(len(self.inputs.slicings[column].values))]

    @abstractmethod
    def periods(self, column: Column) -> tuple[Slicing, Callable[[int, int], Self]]:
        """Those of a column that tells the time, and what gives the rows from one to another."""

    @abstractmethod
    def measure(self, whole: Measured) -> Measured:
        """A metric that was laid over the predictions of the inputs, on these rows."""

    @abstractmethod
    def decided(self) -> Predictions:
        """The truth and the decisions. An entry may stand for many rows that agree in those."""

    def counted(self) -> Predictions:
        """The same, for the true classes alone."""
        return self.decided()

    @property
    def most_slices(self) -> float:
        """How many slices' rankings can be held at once."""
        return math.inf

    def goes_by_class(self, what: str) -> bool:
        """Whether the classes are few enough for this. If not, the report will say so."""
        return True

    def leave_out(self, topic: str, reason: str) -> None:
        """For the report to say that this needs the rows to be here."""
        raise NotImplementedError

    def completed(self, evaluation: Evaluation) -> Evaluation:
        """With what there is to say of where it was run."""
        return evaluation


@dataclass(frozen=True, kw_only=True)
class LocalRows(Rows):
    are_here: ClassVar[bool] = True

    # The rising places of a slice among the test rows; `None` for them all.
    inside: Ints | None = None
    is_rest: bool = False

    def slice(self, column: int, code: int, *, rest: bool = False) -> Self:
        return replace(self, inside=self.inputs.slicings[column].rows_of[code], is_rest=rest)

    @cached_property
    def places(self) -> Ints | None:
        if self.inside is None or not self.is_rest:
            return self.inside
        return np.delete(np.arange(self.used), self.inside)

    @cached_property
    def design(self) -> Design:
        whole = self.inputs.predictions.design
        return whole if self.places is None else whole.take(self.places)

    def periods(self, column: Column) -> tuple[Slicing, Callable[[int, int], Self]]:
        slicing = periods_of(column, self.inputs.predictions.rows)
        return slicing, lambda first, last: replace(
            self, inside=np.flatnonzero((slicing.codes >= first) & (slicing.codes <= last))
        )

    def measure(self, whole: Measured) -> Measured:
        measures = {k: m if isinstance(m, str) else self._of(m) for k, m in whole.measures.items()}
        return replace(whole, measures=measures)

    def _of(self, whole: Measure) -> Measure:
        if self.inside is None:  # A copy, so that the working arrays go when the caller is done.
            return replace(whole)
        is_plain = whole.design.is_plain and self.inputs.plan.inference.method == "auto"
        if self.is_rest and is_plain and (rest := whole.without(self.inside)):
            return rest
        assert self.places is not None
        return whole.take(self.places, self.design)

    def decided(self) -> Predictions:
        every = self.inputs.predictions
        return every if self.places is None else every.take(self.places)


@contextmanager
def rows_here(plan: Plan, progress: Progress) -> Iterator[Rows]:
    progress("Reading", 0, 1)
    inputs = read_inputs(plan)
    (systems, naive), design = with_naive(inputs, inputs.predictions), inputs.predictions.design
    with starter_for(design.n, inputs.metrics) as submit:
        yield LocalRows(inputs=inputs, systems=systems, naive=naive, used=design.n, submit=submit)


# With fewer rows, threads would only queue for the interpreter.
_ROWS_WORTH_THREADS = 50_000
# Each thread holds working arrays as long as the table.
_MOST_THREADS = 4


@contextmanager
def starter_for(rows: int, metrics: Sequence[Metric]) -> Iterator[Starter]:
    # Nothing says that a user's function may be called from two threads at once.
    if rows < _ROWS_WORTH_THREADS or any(each._is_function for each in metrics):
        yield cache  # A step is taken when its result is first wanted, so progress can be shown.
        return
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        # In the caller's context, which says how its messages spell an option.
        yield lambda step: pool.submit(copy_context().run, step).result
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
