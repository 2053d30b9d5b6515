"""How far raters agree, who stands apart, and which items they dispute."""

from bisect import bisect
from collections.abc import Mapping

from howsure._core.document.blocks import Brief, Cell, Figure, Section, Status, Table
from howsure._core.document.charts import IntervalChart
from howsure._core.document.numbers import PLAIN, Unit, in_percent, interval_of, rounded, written
from howsure._core.document.tables import (
    Draft,
    Entry,
    change_cell,
    column,
    count_cell,
    estimate_cell,
    p_cell,
    table,
)
from howsure._core.document.text import (
    Text,
    Words,
    joined,
    name,
    number,
    say,
    sentence,
    series,
    strong,
)
from howsure._core.results import Estimate
from howsure._engine.page.phrases import left_to_json, why
from howsure.human._results import Agreement
from howsure.human._sections.common import AGREEMENT, dots

_TITLES = {
    "raw": ("Raw agreement", "the share of pairs of raters who agree"),
    "krippendorff_alpha": ("Krippendorff's alpha", ""),
    "cohen_kappa": ("Cohen's kappa", ""),
    "weighted_kappa": ("Weighted kappa", "quadratic"),
    "weighted_kappa_linear": ("Weighted kappa", "linear"),
    "fleiss_kappa": ("Fleiss' kappa", ""),
    "gwet_ac1": ("Gwet's AC1", ""),
    "icc_1": ("ICC(1,1)", "one rating, raters not told apart"),
    "icc_2": ("ICC(2,1)", "one rating, by any rater"),
    "icc_3": ("ICC(3,1)", "one rating, leniency aside"),
    "icc_1k": ("ICC(1,k)", "an item's mean rating"),
    "icc_2k": ("ICC(2,k)", "an item's mean rating"),
    "icc_3k": ("ICC(3,k)", "an item's mean rating"),
}
# Krippendorff's advice: rely on 0.8, and draw tentative conclusions from 0.667.
_RELIABLE, _TENTATIVE = 0.8, 0.667
_SCALE = f"where 0 is chance and {_RELIABLE} or more counts as good"
_MOST_CRITERIA, _MOST_RATERS, _MOST_ITEMS = 6, 10, 5


def section(named: Mapping[str, Agreement], *, by_name: bool) -> Section:
    """`named` has each criterion's agreement. The one that is least agreed on leads."""
    rated = {key: each for key, each in named.items() if each.n_items}
    if not rated:
        finding = say("No item was rated by two people, so agreement is not known")
        brief = Brief(AGREEMENT, Status("Not known", "plain"), say(finding, "."))
        return Section("agreement", "Agreement", finding, briefs=(brief,))
    alphas = {key: each["krippendorff_alpha"] for key, each in rated.items()}
    key = min(rated, key=lambda each: 1 if (a := alphas[each].value) is None else a)
    alpha, raw, about = alphas[key], rated[key]["raw"], say(" on ", name(key)) if by_name else ()
    words, status = _reading(alpha)
    finding = say("Agreement between the raters", about, f" is {words}")
    same = say("They give the same answer in ", in_percent(raw), " of cases.")
    size = say(why(alpha.reason))
    if alpha.value is not None:
        size = say("Krippendorff's alpha", about, " is ", written(alpha).in_full(), f", {_SCALE}.")
    paradox = [sentence(w.message) for w in rated[key].warnings if w.code == "prevalence"]
    brief = Brief(AGREEMENT, status, joined([say(finding, "."), size, *[same] * bool(paradox)]))
    lines: list[Words] = [size, () if raw.value is None else same, *paradox, _outliers(named)]
    shown = dict(list(rated.items())[:_MOST_CRITERIA])
    more = left_to_json(len(shown), len(rated), "criteria")
    chart = IntervalChart(
        "Krippendorff's alpha", "higher is better", dots(alphas, PLAIN), _RELIABLE, mark="good"
    )
    figure = None if alpha.value is None else Figure((chart,), ())
    details = tuple(filter(None, [_coefficients(shown, more), _raters(shown), _disputed(shown)]))
    said = tuple(say(each) for each in lines if each)
    return Section("agreement", "Agreement", finding, said, figure, details, (brief,))


def _reading(alpha: Estimate) -> tuple[str, Status]:
    """By the bands that its interval reaches into."""
    if (ends := interval_of(alpha)) is None:
        return "not known", Status("Not known", "plain")
    low, high = (bisect((_TENTATIVE, _RELIABLE), each) for each in ends)
    words = " to ".join(dict.fromkeys(("poor", "fair", "good")[each] for each in (low, high)))
    if high - low == 2:
        return "too uncertain to call good or poor", Status("Uncertain", "mixed")
    return words, Status(words.capitalize(), "good" if low == 2 else "mixed" if high else "bad")


def _outliers(named: Mapping[str, Agreement]) -> Text:
    apart = dict.fromkeys(r.name for each in named.values() for r in each.raters if r.outlying)
    who, verb = ("Rater ", " disagrees") if len(apart) == 1 else ("Raters ", " disagree")
    names = series([*map(name, apart)])
    return names and say(who, names, verb, " far more than the others do.")


def _coefficients(named: Mapping[str, Agreement], more: Text) -> Table:
    lines = []
    for key, (title, detail) in _TITLES.items():
        if any(key in each for each in named.values()):
            cells = (estimate_cell(e.get(key), Unit(share=key == "raw")) for e in named.values())
            lines.append(Draft([Cell(say(title), say(detail)), *cells]))
    columns = [column("Coefficient", numeric=False)]
    columns += [
        column(name(key), f"{each.scale}, {each.n_items:,} items") for key, each in named.items()
    ]
    warnings = [w for each in named.values() for w in each.warnings]
    notes = [sentence(w.message) for w in warnings if w.code != "outlying_raters"]
    reading = "Except in raw agreement, 0 is what chance gives, and 1 is perfect."
    return table(
        "Agreement, by each measure", columns, lines, [reading, *dict.fromkeys(notes), more]
    )


def _raters(named: Mapping[str, Agreement]) -> Table | None:
    lines, is_ordered = [], any(each.scale != "nominal" for each in named.values())
    for key, found in named.items():
        for each in found.raters[:_MOST_RATERS]:
            others = "" if each.among_others is None else number(rounded(each.among_others))
            rater = joined([name(each.name), strong("outlying") if each.outlying else ""])
            cells: list[Entry] = [rater, count_cell(each.ratings), estimate_cell(each.disagreement)]
            cells += [others, *[change_cell(each.offset) if each.offset else ""] * is_ordered]
            lines.append(Draft([*cells, p_cell(each.p_adjusted)], name(key) * (len(named) > 1)))
    if not lines:
        return None
    unit = "mean gap" if is_ordered else "share of ratings"
    columns = [column("Rater", numeric=False), column("Ratings"), column("Against others", unit)]
    columns += [column("Among others", unit), *[column("Rates higher by")] * is_ordered]
    columns.append(column("Adjusted p"))
    listed = sum(len(each.raters) for each in named.values())
    caution = "A rater who stands apart may be careless, or the only one who is right."
    more = left_to_json(len(lines), listed, "rows", "those who disagree most")
    return table("How much each rater disagrees", columns, lines, [caution, more])


def _disputed(named: Mapping[str, Agreement]) -> Table | None:
    most, lines = _MOST_ITEMS * (2 if len(named) == 1 else 1), []
    for key, found in named.items():
        for each in found.disputed[:most]:
            given = [say(name(w), f" ({n:,} times)" * (n > 1)) for w, n in each.ratings.items()]
            lines.append(Draft([name(each.item), series(given, 8)], name(key) * (len(named) > 1)))
    columns = [column("Item", numeric=False), column("Ratings", numeric=False)]
    return table("The most disputed items", columns, lines) if lines else None
