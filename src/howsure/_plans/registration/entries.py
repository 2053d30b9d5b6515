"""What a line of the decision log holds."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue, TypeAdapter

from howsure._core.inference.requirements import Decision
from howsure._engine.record.base import Record
from howsure._engine.record.writeup import Departure, ModelIdentity, Paired, Quantity

FORMAT = 1


class Fingerprint(Record):
    """`digest` is of a table's `columns` together, or of a file that is no table.

    A column's own digest pairs each value with the row's `id`, if there is one.
    """

    digest: str
    rows: int | None = None
    id: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)


class Commitment(Record):
    """All that is fixed. `settings` are the plan's keys, and `data` is by the key that names it."""

    settings: dict[str, JsonValue]
    targets: dict[str, str]
    claims: tuple[str, ...]
    model: ModelIdentity
    data: dict[str, Fingerprint]


class _Entry(Record):
    format: Literal[1] = 1
    time: str = ""
    previous: str | None = None
    hash: str = ""


class Registration(_Entry):
    """With a `reason`, it amends the one before: by these `changes`, and despite these `faults`.

    Unless it `chooses_primary`, which 0.1.0 did not, the primary metric is the first of the
    catalogue's that the plan names, or else the first of the usual ones.
    """

    kind: Literal["registration", "amendment"]
    commitment: Commitment
    could_have_met: bool
    chooses_primary: bool = False
    reason: str | None = None
    changes: tuple[Departure, ...] = ()
    faults: tuple[str, ...] = ()


class TargetOutcome(Record):
    target: str
    outcome: Decision
    found: Quantity


class Run(_Entry):
    """`test_set` tells these rows from others. `first_used` is the data that it fingerprinted."""

    kind: Literal["run"] = "run"
    exploratory: bool
    test_set: str
    first_used: dict[str, Fingerprint]
    departures: tuple[Departure, ...] = ()
    primary: Quantity
    targets: tuple[TargetOutcome, ...]
    exit_code: int
    howsure: str


class NoteEntry(_Entry):
    kind: Literal["note", "experiment"]
    text: str
    why: str | None = None
    result: Paired | None = None


Entry = Registration | Run | NoteEntry
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
