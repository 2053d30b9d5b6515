"""The options of a report for studies, and the flags of the command that analyses one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from howsure._engine.options import (
    COLUMN,
    CONDITIONS,
    NAME,
    NUMBER,
    PAGE,
    PAIR,
    SAVED,
    SWITCH,
    TEXT,
    option,
)

EVERY_KIND = "For every kind of study"
_RATINGS = "Ratings on a scale"
_VOTES = "Votes between two outputs"
_TASK = "A task done with or without the model's advice"
_STATISTICS = "Statistics"


@dataclass(frozen=True)
class Options:
    study: Sequence[Any] = option(SAVED.repeated(), CONDITIONS, "evidence", default=())
    """Include a human study, or its saved analysis."""


@dataclass(frozen=True, kw_only=True)
class Flags:
    """Those of `howsure study report`."""

    item: list[str] | None = option(COLUMN.repeated(), EVERY_KIND)
    """What was rated, such as a prompt or a case."""
    rater: str | None = option(COLUMN, EVERY_KIND)
    """Who gave the rating, vote or answer."""
    group: str | None = option(COLUMN, EVERY_KIND)
    """Marks items that were sampled together. It is never found by its name."""
    rating: list[str] | None = option(COLUMN.repeated(), _RATINGS)
    """The ratings: a column for each criterion or, without --rater, for each rater."""
    system: str | None = option(COLUMN, _RATINGS)
    """The column that says which system's output was rated."""
    baseline: str | None = option(NAME, _RATINGS, default_words="every pair is compared")
    """The system to compare the others with: a value in the --system column, not a column."""
    criterion: str | None = option(COLUMN, _RATINGS)
    """The column that says which criterion a rating is for."""
    scale: str | None = option(
        TEXT.shown_as("KIND"),
        _RATINGS,
        default_words="ordinal with levels or systems; nominal for words or two values",
    )
    """nominal (categories), ordinal (ordered categories), interval or ratio (amounts)."""
    levels: str | None = option(TEXT.shown_as("A,B,C"), _RATINGS)
    """The points of the scale, from the lowest up."""
    bounds: tuple[float, float] | None = option(PAIR, _RATINGS)
    """The two ends of a sliding scale."""
    better: str | None = option(TEXT.shown_as("higher|lower"), _RATINGS, default_words="higher")
    """Which ratings are better."""
    left: str | None = option(COLUMN, _VOTES)
    """The name of the system shown on the left."""
    right: str | None = option(COLUMN, _VOTES)
    """The name of the system shown on the right."""
    winner: str | None = option(COLUMN, _VOTES)
    """The vote: left, right, tie or a system's name."""
    left_length: str | None = option(COLUMN, _VOTES)
    """The length of the left output, to check for a bias towards long ones."""
    right_length: str | None = option(COLUMN, _VOTES)
    """The length of the right output."""
    left_text: str | None = option(COLUMN, _VOTES)
    """The left output itself, from which its length and formatting are counted."""
    right_text: str | None = option(COLUMN, _VOTES)
    """The right output itself."""
    style_control: bool = option(SWITCH, _VOTES, default=False)
    """Also rank with length and formatting held equal, and show both orders."""
    answer: str | None = option(COLUMN, _TASK)
    """The answer that the person gave. The correct one is --label, and the model's is --advice."""
    label: str | None = option(COLUMN, _TASK)
    """The correct answer."""
    advice: str | None = option(COLUMN, _TASK)
    """The model's answer, whether or not the person saw it."""
    arm: str | None = option(COLUMN, _TASK)
    """The condition that the person was in, such as with or without advice."""
    unaided: str | None = option(NAME, _TASK, default_words="unaided")
    """The value in the --arm column that means no advice."""
    seconds: str | None = option(COLUMN, _TASK)
    """How long each answer took."""
    understanding: str | None = option(COLUMN, _TASK)
    """A score for how well the person understood the advice."""
    metric: str | None = option(NAME, _TASK, default_words="accuracy")
    """How to score the answers."""
    positive: str | None = option(TEXT.shown_as("LABEL"), _TASK)
    """If answers are probabilities: the class that they are for."""
    margin: float | None = option(NUMBER.shown_as("M"), _STATISTICS)
    """The largest difference that does not matter."""
    fixed_raters: bool = option(SWITCH, _STATISTICS, default=False)
    """Give intervals for these raters only, not for other people like them."""
    missing: str | None = option(
        TEXT.shown_as("refuse|wrong|drop"), _STATISTICS, default_words="refuse"
    )
    """What to do with a missing vote or answer."""
    confidence_level: float | None = option(
        NUMBER.shown_as("LEVEL"), _STATISTICS, default_words="0.95"
    )
    """The confidence level of every interval and test."""
    title: str | None = option(TEXT, PAGE)
    """The report's title."""
