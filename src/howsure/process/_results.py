"""What a comparison with the current process hands back."""

from dataclasses import dataclass

from howsure._core.results import Comparison, Estimate, Note


@dataclass(frozen=True, kw_only=True)
class Effort:
    """The mean time and cost of an item, where they were given."""

    seconds: Estimate | None = None
    cost: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class Overlap:
    """Shares of the rows, by who is wrong on them.

    If their errors were independent, `both_wrong` would be `by_chance`. `mended` is the share of
    the model's errors that the current process gets right.
    """

    both_wrong: Estimate
    only_model_wrong: Estimate
    only_current_wrong: Estimate
    by_chance: float
    mended: Estimate


@dataclass(frozen=True, kw_only=True)
class Handover:
    """The model hands over the rows with a confidence under `threshold`: the share `workload`.

    The comparisons are of the pair against either alone, adjusted for the number of such points.
    """

    workload: float
    threshold: float
    quality: Estimate
    versus_model: Comparison
    versus_current: Comparison
    effort: Effort

    @property
    def beats_both(self) -> bool:
        """Whether the two together are clearly better than either alone."""
        return self.versus_model.verdict == self.versus_current.verdict == "better"


@dataclass(frozen=True, kw_only=True)
class Teamwork:
    """How the two work, alone and together. `rows` are those that the current process did.

    `handover` is in the metric `handover_metric`. `alone` has that metric for the model and for
    the current process.
    """

    rows: int
    people: int | None
    model_effort: Effort
    current_effort: Effort
    overlap: Overlap | None
    handover_metric: str | None
    alone: tuple[Estimate, Estimate] | None
    handover: tuple[Handover, ...]


@dataclass(frozen=True, kw_only=True)
class ProcessComparison(Teamwork):
    """The model against the current process.

    `model` and `current` are their scores, and `comparison` is the first minus the second.
    """

    model: Estimate
    current: Estimate
    comparison: Comparison
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        lines = [f"Model: {self.model}", f"Current process: {self.current}", str(self.comparison)]
        return "\n".join([*lines, *map(str, self.warnings)])
