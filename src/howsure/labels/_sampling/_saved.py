"""What a report saves of this."""

from howsure._engine.record.base import Record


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


class SamplePart(Record):
    sample: SampleInfo | None = None
