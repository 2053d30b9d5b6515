"""Columns with their roles, and the options that say how to read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from howsure._core.arrays import Mask
from howsure._core.columns.column import Column
from howsure._core.data.sampling import Sampling

if TYPE_CHECKING:
    from howsure._core.task import Task

Missing = Literal["refuse", "wrong", "drop"]
MISSING_POLICIES: tuple[Missing, ...] = ("refuse", "wrong", "drop")


@dataclass(frozen=True)
class SystemColumns:
    """One column, one column per class, or a column of labels with its confidence."""

    name: str
    columns: Sequence[Column]
    class_names: Sequence[str] | None = None
    confidence: Column | None = None
    threshold: float | None = None
    # People give no logits, and may have done only some of the rows.
    is_partial: bool = False
    # Whether the columns were unpacked from lists, whose places stand for 0, 1, 2 and so on.
    in_cells: bool = False
    # The class that a single score is said to be for.
    scored_class: str | None = None
    # Whether its user has said what its answers or columns stand for.
    is_named: bool = False
    # Whether it is known to be read as it was meant, however poorly it does on these rows.
    is_vetted: bool = False
    # The columns of all its runs, if it was trained several times. It holds one of those.
    runs: tuple[str, ...] = ()
    # For messages: the option that named it, and a column that may hold its predicted label.
    role: str = "model"
    label_beside: str | None = None

    @property
    def is_matrix(self) -> bool:
        return len(self.columns) > 1


@dataclass(frozen=True)
class Roles:
    task: "Task"
    label: Column | None
    systems: Sequence[SystemColumns]
    sampling: Sampling = field(default_factory=Sampling)
    # Where the truth is a column for each label or field: those by name. `label` is the first.
    label_columns: Mapping[str, Column] = field(default_factory=dict)
    # Of text: further references, beside the label.
    references: Sequence[Column] = ()
    classes: Sequence[object] = ()
    positive: object = None
    logits: bool = False
    missing: Missing = "refuse"
    bounds: tuple[float, float] | None = None
    greater_is_better: bool | None = None
    # Rows that have another use, each with what completes "left out because ...".
    set_aside: Sequence[tuple[Mask, str]] = ()
    # Rows that are out of scope, and so need no label.
    need_no_label: Mask | None = None
    # Further columns that must have a number on every row, each with what that number is.
    extras: Sequence[tuple[Column, str]] = ()
    # What else the task reads, in a form of its own: events beside times, say.
    beside: Any = None
