"""How the threshold was chosen, and what acting on the probabilities is worth."""

from howsure._core.document.blocks import Block, Cell, Figure, Heading, Paragraph
from howsure._core.document.charts import Area, Axis, Line, Plot
from howsure._core.document.numbers import in_percent
from howsure._core.document.tables import Draft, Entry, column, table
from howsure._core.document.text import Text, joined, name, number, say, series
from howsure._core.inference.requirements import Requirement
from howsure._core.wording import exact_text, percent
from howsure._engine.page.results import Results
from howsure.calibration import NetBenefit
from howsure.calibration._saved import CalibrationPart
from howsure.calibration._thresholds._saved import ThresholdsPart

_MOST_SYSTEMS = 3
_TABULATED = (0.1, 0.2, 0.3, 0.5, 0.7)


def choice_sentence(results: Results) -> Text:
    choice = results.of(ThresholdsPart).threshold_choice
    if choice is None or not choice.systems:
        return ()
    cuts = [
        say(number(exact_text(results.system(each).threshold or 0)), " for ", name(each))
        for each in choice.systems
    ]
    chosen = say(
        f"The threshold was chosen for {choice.aim} on {choice.rows:,} validation rows: ",
        series(cuts),
        ".",
    )
    reached, required = choice.reached, choice.required
    if reached is None or required is None:
        return chosen
    standing = {"met": "reaches", "missed": "falls short of", "undecided": "may or may not reach"}
    outcome = standing[Requirement(required, 1).outcome(reached)]
    return say(
        say(chosen, f" On the test rows its {choice.metric}, ", in_percent(reached)),
        f", {outcome} {percent(required)}.",
    )


def net_benefit_blocks(results: Results) -> list[Block]:
    curves = {
        c.system: c.net_benefit for c in results.of(CalibrationPart).calibration if c.net_benefit
    }
    own = curves.get(results.model.name)
    if own is None:
        return []
    # The current process may have done other rows, on which the curves would differ.
    shown = {k: v for k, v in list(curves.items())[:_MOST_SYSTEMS] if v.n == own.n}
    caption = (
        "Net benefit is the true positives per row, less the false ones at the odds of the "
        "threshold: whoever acts from 0.2 up holds one miss to be as bad as four false alarms. The "
        "shading is the model's confidence interval."
    )
    columns = [
        column("Threshold", numeric=False),
        *(column(name(each)) for each in shown),
        column("Act on all"),
    ]
    places = [place for place, at in enumerate(own.thresholds) if at in _TABULATED]
    lines = [
        Draft(
            [
                number(f"{own.thresholds[place]:g}"),
                *(_cell(each, place) for each in shown.values()),
                number(f"{own.all_positive[place]:.3f}"),
            ]
        )
        for place in places
    ]
    return [
        Heading(say("Net benefit")),
        Paragraph(_benefit_sentence(results, own)),
        Figure((_plot(results, own, shown),), say(caption)),
        table("Net benefit by threshold", columns, lines),
    ]


def _cell(curve: NetBenefit, place: int) -> Entry:
    interval = f"{curve.low[place]:z.3f} to {curve.high[place]:z.3f}"
    return Cell(number(f"{curve.benefit[place]:z.3f}"), number(interval))


def _benefit_sentence(results: Results, curve: NetBenefit) -> Text:
    ahead = [
        at
        for at, own, every in zip(curve.thresholds, curve.benefit, curve.all_positive, strict=False)
        if own > max(every, 0) + 1e-9
    ]
    where = "at none of the thresholds"
    if ahead:
        where = f"at {len(ahead)} of {len(curve.thresholds)} thresholds"
        where += f", from {ahead[0]:g} to {ahead[-1]:g}"
    opening = say("On these rows, acting on ", name(results.model.name))
    return joined([opening, f"did better than acting on all or on none {where}."])


def _plot(results: Results, own: NetBenefit, curves: dict[str, NetBenefit]) -> Plot:
    top = max(*own.high, *own.all_positive, 0.01)
    bottom = -top / 5

    def inside(values: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(min(max(each, bottom), top) for each in values)

    lines = [
        Line(system, each.thresholds, inside(each.benefit), results.system(system).role)
        for system, each in curves.items()
    ]
    best = tuple(max(each, 0) for each in own.all_positive)
    lines.append(Line("the better of all and none", own.thresholds, best, "naive"))
    band = Area(own.thresholds, inside(own.low), inside(own.high))
    axes = Axis("Threshold", (0, 1)), Axis("Net benefit", (bottom, top))
    return Plot("Net benefit", "higher is better", *axes, (band,), tuple(lines))
