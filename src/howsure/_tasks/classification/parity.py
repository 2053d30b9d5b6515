"""The figures of fairness. They are named like metrics, but are of a column's groups together."""

from dataclasses import dataclass

from howsure._core.results import Direction

FOUR_FIFTHS = 0.8


@dataclass(frozen=True)
class ParityFigure:
    title: str
    meaning: str
    needs_truth: bool = False
    direction: Direction = "lower"
    # Of a target. A ratio to a reference group can pass 1, but 80 is a slip for 0.8.
    bounds: tuple[float, float] = (0, 1)


FIGURES = {
    "impact_ratio": ParityFigure(
        "impact ratio",
        "the lowest rate of the favourable outcome, over the reference group's or the highest",
        direction="higher",
        bounds=(0, 2),
    ),
    "demographic_parity_difference": ParityFigure(
        "demographic parity difference", "the widest gap in the rate of the favourable outcome"
    ),
    "equal_opportunity_difference": ParityFigure(
        "equal opportunity difference", "the widest gap in the true positive rate", needs_truth=True
    ),
    "equalized_odds_difference": ParityFigure(
        "equalised odds difference",
        "the widest gap in the true or the false positive rate",
        needs_truth=True,
    ),
}
_KNOWN_AS = {
    "adverse_impact_ratio": "impact_ratio",
    "disparate_impact": "impact_ratio",
    "equalised_odds_difference": "equalized_odds_difference",
}


def figure_named(name: object) -> str | None:
    key = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    return key if key in FIGURES else _KNOWN_AS.get(key)
