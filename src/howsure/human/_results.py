"""What the analyses of people's answers hand back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from howsure._core.results import Comparison, Direction, Estimate, Note
from howsure._core.wording import printable

ScaleName = Literal["nominal", "ordinal", "interval", "ratio"]


def _lines(named: Mapping[str, object], notes: tuple[Note, ...] = ()) -> str:
    """A line for each entry. Warnings follow once, below them all."""
    parts = {printable(name): str(each).split("\n") for name, each in named.items()}
    width = max(map(len, parts), default=0)
    own = [w for each in named.values() for w in getattr(each, "warnings", ())]
    lines = [f"{name:<{width}}  {text[0]}" for name, text in parts.items()]
    return "\n".join([*lines, *dict.fromkeys(map(str, (*own, *notes)))])


@dataclass(frozen=True, kw_only=True)
class Rater:
    """How one rater compares with the others who rated the same things.

    `disagreement` is the share of their ratings that differ from this rater's or, on an ordered
    scale, the mean gap; `among_others` is the same between the others. `offset` is how much higher
    this rater rates. A rater is `outlying` if they clearly disagree far more than the others do.
    """

    name: str
    ratings: int
    disagreement: Estimate
    among_others: float | None
    offset: Estimate | None
    p_adjusted: float | None
    outlying: bool


@dataclass(frozen=True)
class Disputed:
    """An item, the mean disagreement of two of its raters, and how often each rating was given."""

    item: str
    disagreement: float
    ratings: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class Agreement(Mapping[str, Estimate]):
    """Maps the name of each coefficient that applies to its `Estimate`.

    - `raw`, the share of pairs of raters who agree, and `krippendorff_alpha`: on any scale.
    - `fleiss_kappa`, `gwet_ac1` and, with two raters, `cohen_kappa`: on nominal and ordinal scales.
    - `weighted_kappa` (quadratic), `weighted_kappa_linear`: on ordered scales, with two raters.
    - `icc_1`, `icc_2`, `icc_3` and, for an item's mean rating, `icc_1k`, `icc_2k`, `icc_3k`: on
      ordered scales. `icc` is `icc_2`, or `icc_1` if too few raters share items.

    `n_items` and `n_ratings` count only the items that at least two people rated.
    """

    coefficients: dict[str, Estimate]
    scale: ScaleName
    n_items: int
    n_ratings: int
    raters: tuple[Rater, ...] = ()
    disputed: tuple[Disputed, ...] = ()
    warnings: tuple[Note, ...] = ()

    def __getitem__(self, name: str) -> Estimate:
        return self.coefficients[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.coefficients)

    def __len__(self) -> int:
        return len(self.coefficients)

    def __str__(self) -> str:
        return _lines(self.coefficients, self.warnings)


@dataclass(frozen=True)
class Difference:
    """The `first` system or arm, minus the `second`.

    With few raters, `for_these_raters` is the same comparison for these raters only.
    """

    first: str
    second: str
    comparison: Comparison
    for_these_raters: Comparison | None = None


def _differences(found: tuple[Difference, ...]) -> dict[str, Comparison]:
    return {f"{each.first} - {each.second}": each.comparison for each in found}


@dataclass(frozen=True, kw_only=True)
class Criterion:
    """Each system's mean score, highest first, and the differences on the items that two share."""

    scores: dict[str, Estimate]
    differences: tuple[Difference, ...]
    agreement: Agreement
    bounds: tuple[float, float] | None = None

    def __str__(self) -> str:
        alpha = {"krippendorff_alpha": self.agreement["krippendorff_alpha"]}
        return _lines({**self.scores, **_differences(self.differences), **alpha})


@dataclass(frozen=True, kw_only=True)
class Rubric:
    """The results for each of the `criteria`, by its name."""

    criteria: dict[str, Criterion]
    n_items: int
    n_raters: int
    n_ratings: int
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        parts = [f"{printable(name)}\n{each}" for name, each in self.criteria.items()]
        return "\n\n".join([*parts, *map(str, self.warnings)])


@dataclass(frozen=True, kw_only=True)
class Record:
    """How a system fared against one `opponent`, or against all. A tie is half a win."""

    system: str
    opponent: str | None = None
    wins: int
    ties: int
    losses: int
    win_rate: Estimate
    p_value: float | None = None
    p_adjusted: float | None = None

    @property
    def is_decided(self) -> bool:
        """Whether the system clearly wins more often than it loses."""
        alpha, low = 1 - self.win_rate.confidence_level, self.win_rate.low
        return self.p_adjusted is not None and self.p_adjusted <= alpha and (low or 0) > 0.5


@dataclass(frozen=True, kw_only=True)
class StyleControl:
    """Strengths and ranks between outputs of equal length and formatting, strongest first.

    `effects` has each feature that was held equal, with the chance that an output with twice as
    much of it wins, all else being equal.
    """

    strengths: dict[str, Estimate]
    ranks: dict[str, tuple[int, int]]
    effects: dict[str, Estimate]

    def __str__(self) -> str:
        return _lines(self.strengths)


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """Bradley-Terry `strengths`, strongest first, with each system's best and worst plausible rank.

    In each of the `pairs`, the system is the one that won more often. `position` and `length` are
    the chance that the left output, or the longer one, wins between systems of equal strength.
    `style` has the order with length and formatting held equal, if that was asked for.
    """

    strengths: dict[str, Estimate]
    ranks: dict[str, tuple[int, int]]
    records: dict[str, Record]
    pairs: tuple[Record, ...]
    position: Estimate
    length: Estimate | None = None
    style: StyleControl | None = None
    agreement: Agreement | None = None
    n_votes: int
    n_items: int | None = None
    n_raters: int | None = None
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        return _lines(self.strengths, self.warnings)


@dataclass(frozen=True, kw_only=True)
class Arm:
    """How people did under one condition, and the `model` alone on the same cases.

    `over_reliance` is the share of wrong advice that the answer followed, `under_reliance` that of
    right advice which it did not, and `errors_caught` that of wrong advice where the answer was
    right. In the unaided arm nobody saw the advice, so these show what chance alone gives.
    `beats_both` says whether the arm clearly beats both the unaided arm and the model.
    """

    participants: int
    score: Estimate
    seconds: Estimate | None = None
    understanding: Estimate | None = None
    model: Estimate | None = None
    versus_model: Comparison | None = None
    over_reliance: Estimate | None = None
    under_reliance: Estimate | None = None
    errors_caught: Estimate | None = None
    beats_both: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Task:
    """The `arms` by name. `differences` compares them on each figure of an `Arm` that has any."""

    metric: str
    direction: Direction | None
    share: bool
    arms: dict[str, Arm]
    differences: dict[str, tuple[Difference, ...]]
    unaided: str | None = None
    n_answers: int
    n_raters: int
    n_items: int | None = None
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        scores = {name: arm.score for name, arm in self.arms.items()}
        return _lines({**scores, **_differences(self.differences["score"])}, self.warnings)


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

    `assigned` counts the planned screens, without attention checks: some are `answered`, and some
    may be `waiting` for a rater, as when others have `withdrawn`.
    `scales` has each criterion's points, and `unaided` names the arm without advice.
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
    waiting: int = 0
    withdrawn: int = 0
    attention: tuple[Attention, ...] = ()
    scales: dict[str, tuple[float, ...]] = field(default_factory=dict)
    unaided: str | None = None


@dataclass(frozen=True, kw_only=True)
class Study:
    """It has just one of the three results. `columns` says which column had which role."""

    title: str
    confidence_level: float
    protocol: Protocol | None = None
    columns: dict[str, tuple[str, ...]]
    rubric: Rubric | None = None
    ranking: Ranking | None = None
    task: Task | None = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.rubric, self.ranking, self.task)) != 1:
            raise ValueError("a study has one of rubric, ranking and task")

    @property
    def warnings(self) -> tuple[Note, ...]:
        found = self.rubric or self.ranking or self.task
        assert found is not None
        return found.warnings
