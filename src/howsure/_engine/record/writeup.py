"""What the run of a plan adds to a report: its targets, its claims, its history and its prose."""

from typing import Literal

from howsure._core.inference.requirements import Decision
from howsure._core.results import Comparison, Direction, Estimate
from howsure._engine.record.base import Record, Slice

Part = Literal[
    "summary",
    "sampling",
    "data",
    "performance",
    "slices",
    "calibration",
    "robustness",
    "abstention",
    "human",
    "errors",
    "negative_results",
    "limitations",
    "do_not_use_for",
]


# What a stress test's effect is measured against.
ORIGINAL = "original"


class Quantity(Record):
    """One figure of an evaluation, and what it is of.

    With `versus` it is a difference: from that system, or under `stress` from the "original"
    inputs. `rows` are those behind it, and `failed` the calls that gave no answer under stress.
    A figure of fairness is `across` a column's slices, and so is one slice that is the worst there.
    A `relative` difference is a share of the other system's figure.
    """

    metric: str
    title: str
    share: bool
    direction: Direction | None
    system: str
    versus: str | None = None
    relative: bool = False
    slice: Slice = ()
    across: str | None = None
    stress: str | None = None
    severity: float | None = None
    rows: int
    failed: int = 0
    estimate: Estimate


class Cause(Record):
    """Some rows, and the figure if a slice were left out or a kind of error were put right.

    That `closes` this share of the gap. A slice is `weaker` if its adjusted test says so.
    """

    slice: Slice = ()
    errors: str | None = None
    rows: int
    then: float
    closes: float
    weaker: bool | None = None


class Retuned(Record):
    """The nearest threshold at which the estimate would reach the bar, on these rows."""

    threshold: float
    precision: Estimate
    recall: Estimate


class Shortfall(Record):
    """Why a target is missed. All but the `gap` is picked after the fact, and is exploratory.

    The estimate would reach the bar with `to_mend` rows put right: the worst, or any of this many
    `errors`. Under stress, the target is met up to the milder severity `met_at`.
    """

    gap: Estimate
    causes: tuple[Cause, ...] = ()
    # Against several raters, each of their judgements counts as a row.
    are_judgements: bool = False
    # Whether the estimate would reach the bar with every error put right.
    is_within_reach: bool | None = None
    errors: int | None = None
    to_mend: int | None = None
    retuned: Retuned | None = None
    met_at: float | None = None


class TargetResult(Record):
    """If the estimate holds, about `rows_needed` rows would show what it `leans` to."""

    name: str | None = None
    at_least: float | None = None
    at_most: float | None = None
    found: Quantity
    outcome: Decision
    leans: Literal["met", "missed"] | None = None
    rows_needed: int | None = None
    shortfall: Shortfall | None = None


class ClaimResult(Record):
    """`found` is the figure that decides it. The `reason` is what that figure leaves unsaid."""

    claim: str
    within: float | None = None
    # The hardest severity that it speaks of.
    up_to: float | None = None
    registered: bool
    outcome: Literal["supported", "not shown", "contradicted"]
    found: Quantity | None = None
    reason: str | None = None


class Passage(Record):
    """A paragraph by the authors, with the results that it quotes in their places."""

    part: Part
    pieces: tuple[str | Quantity, ...]


class Departure(Record):
    """`old` or `new` is null where there was, or is, no such thing."""

    what: str
    old: str | None
    new: str | None


class Amendment(Record):
    """It was made after this many `looks`, and accepted these `faults` of the log."""

    time: str
    reason: str
    changes: tuple[Departure, ...]
    faults: tuple[str, ...] = ()
    looks: int
    could_have_met: bool


class Paired(Record):
    """A comparison from another report, on the `data` that it names."""

    system: str
    baseline: str
    title: str
    share: bool
    comparison: Comparison
    data: tuple[str, ...]
    on_test_set: bool


class Remark(Record):
    """A note in the log, or an experiment: what was tried, its result, and why it did not help."""

    time: str
    kind: Literal["note", "experiment"]
    text: str
    why: str | None = None
    result: Paired | None = None


class Commit(Record):
    hash: str
    time: str


class ModelIdentity(Record):
    """The `commit` is taken at the authors' word, and `sha256` is of the `file`."""

    name: str
    file: str | None = None
    sha256: str | None = None
    commit: str | None = None


class FileStatus(Record):
    """A table or file as this run found it, and `since` when the log has held just that."""

    role: str
    name: str
    rows: int | None
    digest: str
    since: str | None


class RegistrationStatus(Record):
    """How this run stands to its registration, by the decision log.

    `looks` counts this run too, and those at other rows. If `could_have_met`, the labels and the
    predictions both existed at registration. `registered_in` is the first commit that holds the
    registration or its last amendment, and `logged_in` the last commit of the log. `head` is this
    run's entry.
    """

    log: str
    time: str
    exploratory: bool
    registered: str | None = None
    could_have_met: bool = False
    model: ModelIdentity
    data: tuple[FileStatus, ...]
    departures: tuple[Departure, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    faults: tuple[str, ...] = ()
    looks: int
    looks_before_registration: int = 0
    looks_at_other_rows: int = 0
    remarks: tuple[Remark, ...] = ()
    registered_in: Commit | None = None
    logged_in: Commit | None = None
    git_fault: str | None = None
    head: str

    @property
    def is_broken(self) -> bool:
        return bool(self.departures or self.faults)


class WriteUp(Record):
    """`hub_task` and `hub_dataset` are for a model card."""

    authors: tuple[str, ...] = ()
    standing: RegistrationStatus
    targets: tuple[TargetResult, ...] = ()
    claims: tuple[ClaimResult, ...] = ()
    prose: tuple[Passage, ...] = ()
    hub_task: str | None = None
    hub_dataset: str | None = None
