"""What a report saves of this."""

from howsure._core.results import Estimate, Verdict
from howsure._engine.record.base import Record


class JudgeCheck(Record):
    """The judge beside the people, on one metric of one system.

    `bias` is the judge's value minus the people's, on the labelled rows. `agreement` is the share
    of those rows on which the two say the same, and `correlation` that of their scores.
    """

    system: str
    metric: str
    judge_alone: Estimate
    labels_alone: Estimate
    bias: Estimate
    agreement: Estimate
    correlation: Estimate

    def worth(self, final: Estimate | None, labelled: int) -> float:
        """The further labels that would have narrowed the interval to the `final` one."""
        if final is None or final.method != "prediction-powered" or final.effective_n is None:
            return 0.0
        alone = self.labels_alone
        return max(labelled * (final.effective_n / (alone.effective_n or alone.n) - 1), 0)


class JudgeVerdict(Record):
    """How the model would compare with a baseline on the primary metric, by the judge alone."""

    baseline: str
    verdict: Verdict


class JudgeInfo(Record):
    """`metrics` are those that the judge helps with. `columns` hold the people's labels."""

    rows: int
    labelled: int
    columns: tuple[str, ...]
    metrics: tuple[str, ...]
    checks: tuple[JudgeCheck, ...]
    verdicts_alone: tuple[JudgeVerdict, ...] = ()


class JudgePart(Record):
    judge: JudgeInfo | None = None
