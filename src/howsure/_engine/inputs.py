"""What was read for a plan."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar, cast

from howsure._core.arrays import Ints
from howsure._core.data.features import ColumnRows, Feature, feature_of
from howsure._core.data.predictions import Predictions
from howsure._core.data.slices import Slicing
from howsure._core.metric import Metric
from howsure._core.results import Note
from howsure._core.tables import Table, TableColumn
from howsure._engine.dataset import Dataset
from howsure._engine.plan import Plan
from howsure._engine.validation import Validation

_Kept = TypeVar("_Kept")


@dataclass(frozen=True)
class PartialRows:
    """The model and a system that did only some rows. `cases` are their places in the test set."""

    predictions: Predictions
    cases: Ints


@dataclass(frozen=True)
class Inputs:
    """`dataset` holds the test rows, and `predictions` is what they say."""

    plan: Plan
    dataset: Dataset
    predictions: Predictions
    validation: Validation | None = None

    # What analyses may add as they fit. The `cuts` are thresholds that were chosen, by system.
    notes: Sequence[Note] = ()
    other_tables: Sequence[Table] = ()
    cuts: Mapping[str, float] = field(default_factory=dict)
    partial: PartialRows | None = None
    # Where a judge has labelled more rows than people have: all of those, by its labels.
    pool: Predictions | None = None
    # The rows as right or wrong choices, where only that form has the model's confidence.
    choices: Predictions | None = None

    # What follows from all that. `critical` has the column and value of each marked slice.
    metrics: Sequence[Metric] = ()
    slicings: Sequence[Slicing] = ()
    pool_slicings: Sequence[Slicing] = ()
    critical: Set[tuple[str, str]] = frozenset()
    # What the model saw, and with that the slices and the text: all that describes a row.
    model_inputs: Sequence[TableColumn] = ()
    columns: Sequence[TableColumn] = ()

    @property
    def tables(self) -> list[Table]:
        own = [self.validation.dataset.table] if self.validation else []
        return list(dict.fromkeys([self.dataset.table, *own, *self.other_tables]))

    @property
    def with_confidence(self) -> Predictions:
        return self.choices or self.predictions

    def adding(self, notes: Iterable[Note] = (), tables: Iterable[Table] = ()) -> Self:
        more = [*self.other_tables, *tables]
        return replace(self, notes=[*self.notes, *notes], other_tables=more)

    def keep(self, value: object) -> None:
        self.dataset.keep(value)

    def kept(self, kind: type[_Kept]) -> _Kept | None:
        """What an analysis has kept for a later step."""
        return cast(_Kept | None, self.dataset.kept.get(kind))

    def feature(self, parts: Sequence[ColumnRows]) -> Feature:
        """One of the `columns`. Where content is withheld, only declared slices show values."""
        name, text = parts[0][0].name, self.plan.text
        is_text = text is not None and self.dataset.table.column(text).name == name
        found = feature_of(parts, "length" if is_text else None)
        is_open = not self.plan.redact or name in (each.column for each in self.slicings)
        return found if is_open else found.withheld()
