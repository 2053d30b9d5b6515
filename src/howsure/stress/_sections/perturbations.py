"""What each perturbation does to the model, severity by severity, and where it breaks."""

from collections.abc import Sequence
from itertools import groupby

from howsure._core.document.blocks import Block, Bullets, Cell, Figure, Section, Table
from howsure._core.document.charts import (
    Axis,
    IntervalChart,
    Line,
    Plot,
    Point,
    Role,
    dot_of,
    ticks_of,
)
from howsure._core.document.numbers import PERCENT, interval_of
from howsure._core.document.tables import (
    Draft,
    Entry,
    change_cell,
    column,
    count_cell,
    judged_cell,
    p_cell,
    percent_cell,
    table,
)
from howsure._core.document.text import Text, capital, capitalised, joined, name, number, plain, say
from howsure._core.wording import listed
from howsure._engine.page.phrases import left_to_json
from howsure._engine.page.results import foremost
from howsure.stress._perturbations.catalogue import PARAPHRASE
from howsure.stress._results import Curve, Stress, Test
from howsure.stress._sections.examples import examples_table
from howsure.stress._sections.findings import figure_of, matters, size, summary, under, unit_of

_MOST_CHARTS, _MOST_TESTS, _MOST_DRAWN = 8, 80, 12
_NOISE = "Noise of 100% moves each number by about as much as its column usually varies."


def section(run: Stress) -> Section | None:
    if not run.tests:
        return None
    by_name = {key: list(own) for key, own in groupby(run.tests, lambda test: test.name)}
    charts = [
        plot for each in run.curves if (plot := _chart(run, each, by_name.get(each.name, [])))
    ]
    shown = [
        (capital(under(t)), t.examples[:1]) for own in by_name.values() for t in _clearest(own)
    ]
    details: list[Block] = [
        *([Bullets(limits)] if (limits := _limits(run, by_name)) else []),
        _effects(run),
        *([Figure(tuple(charts[:_MOST_CHARTS]), ())] if charts else []),
        *([_versus(run)] if run.baseline else []),
        *examples_table("Before and after, with the mildest flips first", shown[:12]),
    ]
    finding, brief, lines = summary(run)
    figure = _figure(run, by_name)
    return Section("stress", "Stress", finding, lines, figure, tuple(details), (brief,))


def _figure(run: Stress, by_name: dict[str, list[Test]]) -> Figure:
    """Every severity or, where those are many, each perturbation at its hardest."""
    tests = run.tests if len(run.tests) <= _MOST_DRAWN else [own[-1] for own in by_name.values()]
    tests = [each for each in tests if each.changed]
    unit, noise = unit_of(run), _NOISE * ("table.noise" in by_name)
    dots = tuple(
        dot_of(_label(each), figure_of(run, each), unit, _role(each), change=bool(run.metric))
        for each in foremost(tests, _MOST_DRAWN, lambda each: -size(run, each))
    )
    if run.metric is None:
        chart = IntervalChart("Answers that flip", "lower is better", dots, 0, ticks="percent")
        return Figure((chart,), say(noise))
    band = None if run.margin is None else (-run.margin, run.margin)
    chart = IntervalChart(
        f"Change in {run.metric}", "", dots, 0, band, ticks=ticks_of(unit, change=True)
    )
    inside = "Inside the band, a change is too small to matter." * bool(band)
    return Figure((chart,), joined([inside, noise]))


def _label(test: Test) -> str:
    return plain(under(test)).removeprefix("with ")


def _role(test: Test) -> Role:
    return "flagged" if matters(test) else "model"


def _clearest(tests: Sequence[Test]) -> list[Test]:
    """The mildest severity at which an answer flips."""
    return [each for each in tests if each.flips.value][:1] or [t for t in tests if t.examples][-1:]


def _chart(run: Stress, curve: Curve, tests: Sequence[Test]) -> Plot | None:
    scale = 100 if run.share or run.metric is None else 1
    points = []
    for test in tests:
        found = figure_of(run, test)
        if found.value is not None and (ends := interval_of(found)):
            limits = scale * ends[0], scale * ends[1]
            tip = f"{plain(under(test))}: {plain(unit_of(run).change(found).in_full())}"
            points.append(Point(test.severity, scale * found.value, None, limits, _role(test), tip))
    if len(points) < 2:
        return None
    span = points[0].x, points[-1].x
    lines = [
        Line("", tuple(p.x for p in points), tuple(p.y for p in points)),
        Line("", span, (0, 0), "naive"),
    ]
    if run.margin is not None and run.direction in ("higher", "lower"):
        mark = scale * run.margin * (-1 if run.direction == "higher" else 1)
        lines.append(Line("margin", span, (mark, mark), "naive"))
    y = "Flips, %" if run.metric is None else f"Change in {run.metric}" + ", points" * run.share
    return Plot(
        curve.name, "", Axis(curve.measure), Axis(y), lines=tuple(lines), points=tuple(points)
    )


def _limits(run: Stress, by_name: dict[str, list[Test]]) -> tuple[Text, ...]:
    """Where each perturbation's loss passes the margin."""
    if run.margin is None or run.direction not in ("higher", "lower"):
        return ()
    margin = f"{100 * run.margin:.6g} points" if run.share else f"{run.margin:.6g}"

    def limit(curve: Curve) -> str:
        own = by_name.get(curve.name, [])
        effects = [t.effect.difference for t in own if t.effect.p_value is not None]
        if not effects:
            return "was not tested."
        if curve.passes is None:
            worst = max(
                -(e.low or 0) if run.direction == "higher" else e.high or 0 for e in effects
            )
            if failing := [f"{t.severity:g}" for t in own if t.failed]:
                at = listed(failing)
                return f"is not seen to pass the margin of {margin}, but calls failed at {at}."
            if worst > (run.margin or 0):
                return f"seems to stay within the margin of {margin}, but could pass it."
            return f"stays within the margin of {margin} at every severity that changed an input."
        if curve.shown == curve.passes:
            return f"passes the margin of {margin} from a severity of {curve.passes:g}."
        clear = "" if curve.shown is None else f", and clearly does from {curve.shown:g}"
        return f"seems to pass the margin of {margin} from a severity of {curve.passes:g}{clear}."

    return tuple(
        say(name(each.name), ": the loss ", limit(each)) for each in run.curves[:_MOST_TESTS]
    )


def _group(run: Stress, test: Test) -> Text:
    measure = next((each.measure for each in run.curves if each.name == test.name), "severity")
    return say(name(test.name), f" ({measure})" * (measure != "severity"))


def summary_table(run: Stress) -> Table:
    """For a terminal, which has no room for the rest."""
    columns = [column("Test", numeric=False), column("Inputs"), column("Answers flipped")]
    columns += [column(f"Change in {run.metric}")] * bool(run.metric)
    lines = []
    for test in run.tests[:_MOST_TESTS]:
        cells = [percent_cell(test.flips), judged_cell(test.effect, unit_of(run))]
        lines.append(Draft([_label(test), count_cell(test.changed), *cells[: len(columns) - 2]]))
    return table("", columns, lines)


def _effects(run: Stress) -> Table:
    tests, has_confidence = run.tests[:_MOST_TESTS], any(each.confidence for each in run.tests)
    columns = [column("Severity", numeric=False), column("Changed"), column("Flipped")]
    if run.metric:
        columns.append(column(capitalised(run.metric), "before, after"))
        columns += [column("Change"), column("Adjusted p")]
    columns += [column("Confidence", "change")] * has_confidence

    def line(test: Test) -> Draft:
        failed = say(f"{test.failed:,} failed") if test.failed else say(f"of {test.tried:,}")
        changed = Cell(count_cell(test.changed).text, failed)
        cells: list[Entry] = [number(f"{test.severity:g}"), changed, percent_cell(test.flips)]
        if run.metric:
            both = ", ".join(unit_of(run).level(e).value for e in (test.original, test.stressed))
            cells.append(number(both) if test.stressed.n else "")
            cells += [judged_cell(test.effect, unit_of(run)), p_cell(test.effect.p_adjusted)]
        if has_confidence:
            own = test.confidence
            cells.append("" if own is None else change_cell(own, PERCENT))
        return Draft(cells, _group(run, test))

    note = "Each figure is on the inputs that really changed, beside their own originals."
    note += " The adjusted p allows for all these tests." * bool(run.metric)
    if any(each.name == PARAPHRASE for each in tests):
        note += " A paraphrase that changes the meaning counts against the model: read some."
    omitted = left_to_json(len(tests), len(run.tests), "tests")
    return table("Each perturbation", columns, [*map(line, tests)], [note, omitted])


def _versus(run: Stress) -> Table:
    unit, lines = unit_of(run), []
    for test in run.tests[:_MOST_TESTS]:
        if (theirs := test.baseline) is None or (gap := test.against_baseline) is None:
            continue
        own = [
            judged_cell(each.effect, unit) if run.metric else percent_cell(each.flips)
            for each in (test, theirs)
        ]
        cells = [number(f"{test.severity:g}"), *own, judged_cell(gap, unit), p_cell(gap.p_adjusted)]
        lines.append(Draft(cells, _group(run, test)))
    what = "its own change" if run.metric else "flips"
    columns = [column("Severity", numeric=False)]
    columns += [column(name(each or ""), what) for each in (run.model, run.baseline)]
    columns += [column("Under stress", "first minus second"), column("Adjusted p")]
    caption = f"The two models under the same stress: {run.metric or 'flips'}"
    return table(caption, columns, lines)
