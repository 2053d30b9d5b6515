"""What to evaluate, in the words of the command line's flags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from howsure._core.data.class_names import ClassNames
from howsure._core.data.logs.table import Logs
from howsure._core.data.roles import Missing
from howsure._core.inference.estimates import Inference
from howsure._core.inference.multiplicity import Adjustment
from howsure._core.metrics import Metric
from howsure._core.results import Direction, Note
from howsure._evaluation.record import Task
from howsure.calibration._bins import Binning
from howsure.calibration._thresholds import Aim
from howsure.human._study import Study
from howsure.labels._record import Record
from howsure.leakage._sides import EMBEDDING_SIMILARITY, TEXT_SIMILARITY
from howsure.stress import Stress


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The values are checked; whether they fit the data is found out when it is read."""

    tables: Sequence[object]
    # What the tables were made from, if from logs.
    logs: Logs | None = None
    model: str
    label: str | None = None
    references: Sequence[str] = ()
    baselines: Sequence[str] = ()
    metrics: Sequence[Metric] = ()
    # Whether the task's usual metrics follow those.
    with_usual_metrics: bool = False
    # Whether the first of the usual metrics is primary whatever the rows, as 0.1.0 registered it.
    in_listed_order: bool = False
    slices: Sequence[str] = ()
    critical: Sequence[str] = ()
    id: str | None = None
    group: str | None = None
    stratum: str | None = None
    weight: str | None = None
    time: str | None = None
    task: Task | None = None
    positive: object = None
    classes: ClassNames = ()
    # By system name; under `None`, the threshold of all the others.
    thresholds: Mapping[str | None, float] = field(default_factory=dict)
    logits: bool = False
    missing: Missing = "refuse"
    better: Direction | None = None
    bounds: tuple[float, float] | None = None
    margin: float | None = None
    adjust: Adjustment = "holm"
    inference: Inference = field(default_factory=Inference)
    # Rows to tune on: a table, or what marks them in this one.
    validation: object = None
    binning: Binning = field(default_factory=Binning)
    calibrate: str | None = None
    interval: tuple[str, str] | None = None
    interval_level: float | None = None
    error_costs: tuple[float, float] | None = None
    aim: Aim | None = None
    min_accuracy: float | None = None
    out_of_scope: str | None = None
    detectors: Sequence[str] = ()
    # For those whose user has said so: which scores mean out of scope.
    detector_directions: Mapping[str, Direction] = field(default_factory=dict)
    current: str | None = None
    rater: str | None = None
    # A number or a column, by system name; under `None`, that of the current process.
    seconds: Mapping[str | None, str | float] = field(default_factory=dict)
    cost: Mapping[str | None, str | float] = field(default_factory=dict)
    # Columns or patterns; "*" is every column that has no other role.
    inputs: Sequence[str] = ()
    text: str | None = None
    image: str | None = None
    embedding: str | None = None
    find_slices: bool = False
    error_category: str | None = None
    redact: bool = False
    # Each of these is a table, or what marks rows in this one. Edge cases may come with a name.
    shift: object = None
    edge_cases: Sequence[object] = ()
    train: Sequence[object] = ()
    text_similarity: float = TEXT_SIMILARITY
    embedding_similarity: float = EMBEDDING_SIMILARITY
    stress: Sequence[Stress] = ()
    studies: Sequence[Study] = ()
    # The files that those two, and the record below, were read from.
    included_files: Sequence[Path] = ()
    # The record of how the rows were drawn; and people's labels, where the table's are a judge's.
    sample: Record | None = None
    finite_population: bool = False
    human: object = None
    human_columns: Sequence[str] = ()
    # Where to run, if not here: "local", a Dask scheduler's address, or a `distributed.Client`.
    scheduler: object = None
    title: str | None = None
    about: str | None = None
    command: str | None = None
    # Says which columns were taken for the truth and the systems, where nobody named them.
    guessed: Note | None = None

    def requests(self, metric: Metric) -> bool:
        return any(each.name == metric.name for each in self.metrics)
