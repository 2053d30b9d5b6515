"""The saved evaluation as a whole, with its comparisons and what it says of the data."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

import pydantic
from pydantic import Field

from howsure._core.results import Comparison, Direction, Estimate, Note
from howsure._core.saved import damaged, read_saved
from howsure._engine.record.base import Condition, MetricEstimate, Record, Slice
from howsure._engine.record.writeup import WriteUp

_Part = TypeVar("_Part", bound=Record)


@dataclass(frozen=True, kw_only=True)
class MetricComparison(Comparison):
    """With the family of tests that it was adjusted in."""

    system: str
    baseline: str
    metric: str
    slice: Slice = ()
    family: str
    family_size: int


class SliceTest(Record):
    """Whether the model does worse on a slice than on the rest of the rows.

    Where the metric has no known direction, the test has two sides and the verdict is "higher"
    or "lower". `low` and `high` are the slice's interval, widened to hold for all the slices of
    its family at once: the one to quote for a slice that was picked because it looks worst.
    """

    system: str
    metric: str
    slice: Slice
    rest: Estimate
    low: float | None
    high: float | None
    p_value: float | None
    p_adjusted: float | None
    verdict: Literal["weaker", "higher", "lower", "inconclusive", "untested"]
    method: str
    reason: str | None = None
    family_size: int


class SliceInfo(Record):
    slice: Slice
    rows: int
    critical: bool = False


class MetricInfo(Record):
    """`title` fits mid-sentence. A `share` is a fraction of rows, whose changes are in points.

    It is `requested` if its user named it.
    """

    name: str
    title: str
    description: str
    direction: Direction | None
    share: bool = False
    uses_decisions: bool = False
    requested: bool = False


class SystemInfo(Record):
    """`unanswered` counts the rows without a prediction that were counted as wrong.

    A naive baseline that is no constant has a `title`.
    """

    name: str
    role: Literal["model", "baseline", "current", "naive"]
    description: str
    columns: tuple[str, ...] = ()
    threshold: float | None = None
    unanswered: int = 0
    title: str | None = None


class LeftOut(Record):
    """`reason` completes "N rows were left out because ..."."""

    rows: int
    reason: str


class RowCounts(Record):
    read: int
    used: int
    left_out: tuple[LeftOut, ...] = ()


class ClassInfo(Record):
    """A class of the labels. Here and in every chart, a share allows for sampling weights."""

    name: str
    rows: int
    share: float


class DesignInfo(Record):
    """The columns that say how the rows were sampled, and what was made of them.

    The effective counts are Kish's: what unequal weights or sizes leave of the plain count.
    """

    group: str | None = None
    groups: int | None = None
    effective_groups: float | None = None
    time: str | None = None
    blocks: int | None = None
    stratum: str | None = None
    strata: int | None = None
    weight: str | None = None
    effective_rows: float | None = None


class ClusterInfo(Record):
    """The table was read in so many `pieces`, by the workers of a cluster.

    Where scores were `binned`, no rank figure is further than `rank_error` from its exact value.
    Where groups were too many to keep apart, the intervals rest on `group_units` sets of them.
    """

    pieces: int
    binned: bool
    rank_error: float
    group_units: int | None = None


class MethodInfo(Record):
    """A method that some estimate or test names."""

    name: str
    title: str
    description: str
    reference: str


class NotChecked(Record):
    """Evidence that this evaluation lacks, and how to get it."""

    topic: str
    reason: str
    remedy: str


class Source(Record):
    """A table that was read. `sha256` is of the file's bytes; a data frame has none."""

    name: str
    format: str
    rows: int
    sha256: str | None = None


class Settings(Record):
    """`margin` is in the units of the primary metric, and applies to that metric alone."""

    label: str | None = None
    id: str | None = None
    positive: str | None = None
    confidence_level: float
    margin: float | None = None
    adjust: Literal["holm", "bh"]
    method: str
    missing: Literal["refuse", "wrong", "drop"]
    n_resamples: int
    seed: int
    redact: bool = False


class Provenance(Record):
    """`versions` has howsure's and those of the libraries that its numbers depend on."""

    sources: tuple[Source, ...]
    command: str | None = None
    versions: dict[str, str]


class Evaluation(Record):
    """A howsure report.

    The first metric is the primary one. The first system is the model; its baselines follow, then
    the current process, and last the naive baseline, which ready-made scores do not have. `notes`
    say what was inferred from the input; `warnings` are about the input as a whole.
    """

    format: Literal[1] = 1
    title: str
    about: str | None = None
    task: str
    rows: RowCounts
    classes: tuple[ClassInfo, ...] = ()
    design: DesignInfo
    cluster: ClusterInfo | None = None
    settings: Settings
    systems: tuple[SystemInfo, ...]
    metrics: tuple[MetricInfo, ...]
    slices: tuple[SliceInfo, ...] = ()
    estimates: tuple[MetricEstimate, ...]
    comparisons: tuple[MetricComparison, ...] = ()
    slice_tests: tuple[SliceTest, ...] = ()
    writeup: WriteUp | None = None
    not_assessed: tuple[NotChecked, ...] = ()
    refused: dict[str, str] = Field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    warnings: tuple[Note, ...] = ()
    methods: tuple[MethodInfo, ...] = ()
    provenance: Provenance

    def part(self, saved: type[_Part]) -> _Part:
        """The fields of one analysis."""
        assert isinstance(self, saved)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Its class is made at run time, so pickle cannot find it by name.
        return _unfilled, (type(self).__bases__,), self.__getstate__()


def with_parts(*parts: type[Record]) -> type[Evaluation]:
    """A report that has the fields of these analyses too."""
    return _joined((*(each for each in reversed(parts) if each is not Record), Evaluation))


@cache
def _joined(bases: Any) -> type[Evaluation]:
    made: Any = pydantic.create_model("Evaluation", __base__=bases, __doc__=Evaluation.__doc__)
    return cast(type[Evaluation], made)


def _unfilled(bases: tuple[type, ...]) -> Evaluation:
    return object.__new__(_joined(bases))


def methods_in(part: object) -> Iterator[str]:
    """Those of every estimate and test, at any depth."""
    if isinstance(part, Estimate | SliceTest):
        yield part.method
    if isinstance(part, Comparison):
        yield part.difference.method
    if isinstance(part, Estimate | Comparison | Condition):
        return
    yield from getattr(part, "further_methods", ())
    if isinstance(part, Record) or is_dataclass(part):
        part = vars(part)
    if isinstance(part, dict):
        part = tuple(part.values())
    for each in part if isinstance(part, tuple) else ():
        if not isinstance(each, str | float | int | None):
            yield from methods_in(each)


FORMAT = 1


def read_evaluation(path: Path, kind: type[Evaluation], tasks: Collection[str]) -> Evaluation:
    remedy = "A report is saved for this with -o report.json, or report.save('report.json')."
    evaluation = read_saved(path, kind, FORMAT, "report", remedy)
    unknown = "this howsure does not know its task" * (evaluation.task not in tasks)
    if fault := unknown or _inconsistency(evaluation):
        raise damaged(path, "report", fault)
    return evaluation


def _inconsistency(evaluation: Evaluation) -> str:
    """Results must be there for just what the report lists, or a page could not be drawn."""
    systems, metrics = evaluation.systems, [each.name for each in evaluation.metrics]
    if not metrics or not systems or systems[0].role != "model":
        return "it lacks a metric or its model"
    if not all(0 <= n < 2**63 for e in evaluation.estimates for n in (e.n, e.n_groups or 0)):
        return "it has an impossible number of rows"
    model, slices = systems[0].name, [(), *(each.slice for each in evaluation.slices)]
    possible = {(each.name, m, part) for each in systems for m in metrics for part in slices}
    naive = {each.name for each in systems if each.role == "naive"}
    needed = {key for key in possible if key[0] not in naive or not key[2]}
    found = {
        "estimates": ({(e.system, e.metric, e.slice) for e in evaluation.estimates}, needed),
        "comparisons": (
            {(c.baseline, c.metric, c.slice) for c in evaluation.comparisons},
            {key for key in needed if key[0] != model},
        ),
        "slice tests": (
            {(t.system, t.metric, t.slice) for t in evaluation.slice_tests},
            {key for key in needed if key[0] == model and key[2]},
        ),
    }
    wrong = [name for name, (present, wanted) in found.items() if not wanted <= present <= possible]
    return f"its {wrong[0]} do not match its systems, metrics and slices" if wrong else ""
