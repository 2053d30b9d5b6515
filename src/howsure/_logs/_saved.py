"""What logs hold beside the scores: errors, repeats, tasks, time and cost."""

from pydantic import Field

from howsure._core.results import Comparison, Estimate
from howsure._engine.record.base import Record


class Headline(Record):
    """The log's own figure for a task, the mean of its items, and why the two differ if they do."""

    task: str
    logged: float
    recomputed: float
    explanation: str | None = None


class Passing(Record):
    """The chance that at least one of `k` attempts at an item passes, and that all do."""

    k: int
    any: Estimate
    all: Estimate


class Repeats(Record):
    """`varying` is the share of items whose repeats differ; `spread`, a standard deviation."""

    least: int
    most: int
    varying: Estimate
    spread: float
    passing: tuple[Passing, ...]


class LoggedSystem(Record):
    """`samples` counts every repeat. `macro` weights tasks equally.

    The log has a score for `scored_errors` of the `errors`, and for the `invalid` replies, in which
    its filter found no answer. `model` is the name that the log gives it. `seconds` and `cost` are
    of all its items that have them, and a further score is of those that the systems share.
    """

    system: str
    tool: str
    model: str | None = None
    samples: int
    errors: int
    unscored: int
    scored_errors: int = 0
    invalid: int = 0
    headlines: tuple[Headline, ...]
    repeats: Repeats | None = None
    macro: Estimate | None = None
    macro_versus_model: Comparison | None = None
    seconds: Estimate | None = None
    cost: Estimate | None = None


class LogsInfo(Record):
    """`macro_versus_model` of a baseline is the model's macro average minus that baseline's."""

    metric: str
    model_graded: bool
    tasks: int
    task_names: tuple[str, ...] = ()
    systems: tuple[LoggedSystem, ...]
    task_metrics: dict[str, str] = Field(default_factory=dict)
    # By task, where the log names it: its `type`, `config` and `split` on the Hugging Face Hub.
    hub_datasets: dict[str, dict[str, str]] = Field(default_factory=dict)


class LogsPart(Record):
    logs: LogsInfo | None = None
