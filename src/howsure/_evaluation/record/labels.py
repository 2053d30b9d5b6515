"""Where the labels came from: a drawn sample, and a judge beside the people."""

from howsure._core.results import Verdict
from howsure._evaluation.record.base import Record, SavedEstimate

# Reasons for leaving rows out that follow from how the labels were got, which is told elsewhere.
NOT_DRAWN = "they were not drawn for labelling"
UNLABELLED = "they were drawn, but got no label"
JUDGED_ONLY = "they have no human label, and count only through the judge"
WITHOUT_LABEL = (NOT_DRAWN, UNLABELLED, JUDGED_ONLY)
VALIDATION_ROWS = "they are the validation rows"
OUT_OF_SCOPE = "they are out of scope, and count only for abstention and detection"
SET_ASIDE = (*WITHOUT_LABEL, VALIDATION_ROWS, OUT_OF_SCOPE)


class StratumInfo(Record):
    """`weight` is the number of rows of the pool that each labelled row stands for."""

    name: str
    pool: int
    drawn: int
    labelled: int
    weight: float


class SampleInfo(Record):
    """`method` completes "The rows are ...". `drawn_share` is that of the pool's correction."""

    method: str
    rounds: int
    group: str | None = None
    strata: tuple[StratumInfo, ...]
    drawn_share: float | None = None


class JudgeCheck(Record):
    """The judge beside the people, on one metric of one system.

    `bias` is the judge's value minus the people's, on the labelled rows. `agreement` is the share
    of those rows on which the two say the same, and `correlation` that of their scores.
    """

    system: str
    metric: str
    judge_alone: SavedEstimate
    labels_alone: SavedEstimate
    bias: SavedEstimate
    agreement: SavedEstimate
    correlation: SavedEstimate

    def worth(self, final: SavedEstimate | None) -> float:
        """The further labels that would have narrowed the interval to the `final` one."""
        if final is None or final.method != "prediction-powered" or final.effective_n is None:
            return 0.0
        alone = self.labels_alone
        return max(alone.n * (final.effective_n / (alone.effective_n or alone.n) - 1), 0)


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
