"""The checks of leakage, as they are saved."""

from howsure._core.results import Estimate
from howsure._engine.record.base import Record
from howsure.leakage import Predictor
from howsure.leakage._results import Name, Status


class Match(Record):
    """A test row, and the row that it is like, in the table `source`."""

    row: str
    text: str | None = None
    source: str
    other_row: str
    other_text: str | None = None


class Flagged(Record):
    """Some test rows, with the primary metric on them and without them."""

    rows: int
    on_them: Estimate
    without: Estimate | None


class LeakCheck(Record):
    name: Name
    title: str
    status: Status
    detail: str
    flagged: Flagged | None = None
    examples: tuple[Match, ...] = ()


class SavedLeakage(Record):
    """`leaked` are the rows that any check found among the `seen` ones of training and tuning."""

    seen: int
    checks: tuple[LeakCheck, ...]
    leaked: Flagged | None = None
    predictors: tuple[Predictor, ...] = ()


class LeakagePart(Record):
    leakage: SavedLeakage | None = None
