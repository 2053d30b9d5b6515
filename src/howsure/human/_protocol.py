"""How a study was run: what a report has to repeat beside its results."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["rubric", "pairwise", "task"]


@dataclass(frozen=True)
class Attention:
    """One rater's attention checks."""

    rater: str
    answered: int
    passed: int


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """`raters` says who they are, and `outside` whether any is from outside the team.

    `assigned` and `answered` count screens, without attention checks and the raters who were
    `withdrawn`. `scales` has each criterion's points, and `unaided` names the arm without advice.
    """

    title: str
    kind: Kind
    raters: str
    outside: bool
    consent: str | None = None
    ethics: str | None = None
    seed: int
    subjects: Literal["between", "within"] | None = None
    assigned: int
    answered: int
    withdrawn: int = 0
    attention: tuple[Attention, ...] = ()
    scales: dict[str, tuple[float, ...]] = field(default_factory=dict)
    unaided: str | None = None
