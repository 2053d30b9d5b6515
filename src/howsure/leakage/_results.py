"""What a leakage check hands back."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.results import Estimate, Note
from howsure._core.wording import counted, printable

Name = Literal[
    "ids",
    "groups",
    "time",
    "rows",
    "texts",
    "images",
    "near_texts",
    "near_embeddings",
    "repeats",
    "predictors",
]
Status = Literal["found", "clear", "unclear", "not run"]

TITLES: dict[Name, str] = {
    "ids": "Shared ids",
    "groups": "Shared groups",
    "time": "Dated before training ended",
    "rows": "Identical inputs",
    "texts": "Identical texts",
    "images": "Identical image files",
    "near_texts": "Near-duplicate texts",
    "near_embeddings": "Near-duplicate embeddings",
    "repeats": "Duplicates inside the test set",
    "predictors": "A column that gives the label away",
}
# The checks that look at the test rows alone.
WITHIN: tuple[Name, ...] = ("repeats", "predictors")


def _no_rows() -> Ints:
    return np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Check:
    """One check. `detail` says what was compared, or why nothing could be.

    `rows` are the positions of the test rows that it flags. `matches` has a row that each is like:
    among the training rows followed by the validation rows or, for repeats, among the test rows.
    The status is "unclear" where there are matches, but chance or numbering would explain them.
    """

    name: Name
    status: Status
    detail: str
    rows: Ints = field(default_factory=_no_rows)
    matches: Ints = field(default_factory=_no_rows)

    def __str__(self) -> str:
        count = f", {counted(len(self.rows), 'row')}" if len(self.rows) else ""
        return f"{TITLES[self.name]}: {self.status}{count}. {self.detail}"


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """A column that alone predicts the label almost perfectly, on held-out rows of `table`.

    `score` is its accuracy or R², as `metric` says, and `naive` that of a constant.
    """

    column: str
    table: str
    metric: Literal["accuracy", "R²"]
    score: Estimate
    naive: float

    def __str__(self) -> str:
        return f"{printable(self.column)} alone, in {self.table}: {self.metric} {self.score}"


@dataclass(frozen=True, eq=False)
class Leakage:
    """Every check by name, whether it ran or not. Positions are of test rows, rising."""

    checks: dict[Name, Check]
    predictors: tuple[Predictor, ...] = ()
    warnings: tuple[Note, ...] = ()

    @property
    def exact(self) -> Ints:
        """The rows whose inputs, text or image file occur in training."""
        return self._rows_of("rows", "texts", "images")

    @property
    def near(self) -> Ints:
        """The other rows whose text or embedding is close to one in training."""
        return np.setdiff1d(self._rows_of("near_texts", "near_embeddings"), self.exact)

    @property
    def leaked(self) -> Ints:
        """The rows that any check against training has found, leaving out unclear ones."""
        found = [each.name for each in self.checks.values() if each.status == "found"]
        return self._rows_of(*(name for name in found if name not in WITHIN))

    def _rows_of(self, *names: Name) -> Ints:
        return np.unique(np.concatenate([_no_rows(), *(self.checks[name].rows for name in names)]))

    def __str__(self) -> str:
        return "\n".join(map(str, (*self.checks.values(), *self.predictors, *self.warnings)))
