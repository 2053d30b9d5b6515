"""What a report saves of this."""

from typing import Annotated, Literal

from pydantic import Field

from howsure._core.results import Estimate
from howsure._engine.record.base import Record


class Example(Record):
    """One test row. `row` is its id, or without ids its number. `thumbnail` is a JPEG in base64."""

    row: str
    text: str | None = None
    image: str | None = None
    thumbnail: Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]+$")] | None = None
    truth: str | None = None
    prediction: str
    confidence: float | None = None
    baseline: str | None = None
    category: str | None = None


class FailureSet(Record):
    """Some of the test rows: how many, their share of them all, and a few examples."""

    rows: int
    share: Estimate
    examples: tuple[Example, ...] = ()


class FixedAndBroken(Record):
    """The rows on which only the baseline fails, and those on which only the model does."""

    baseline: str
    fixed: FailureSet
    broken: FailureSet


class Category(Record):
    """`share` is of the failures that have a category."""

    name: str
    rows: int
    share: Estimate


class Failures(Record):
    """A failure is a `wrong` answer or, where none is plainly wrong, among the `worst` tenth.

    The examples of `all` are drawn at random. Those in `extreme` are the most confident, or
    the worst. `everyone` are the rows on which the model and all its baselines fail.
    """

    kind: Literal["wrong", "worst"]
    loss: str
    all: FailureSet
    extreme: tuple[Example, ...] = ()
    turnover: tuple[FixedAndBroken, ...] = ()
    everyone: FailureSet | None = None
    categories: tuple[Category, ...] = ()


class FailuresPart(Record):
    failures: Failures | None = None
