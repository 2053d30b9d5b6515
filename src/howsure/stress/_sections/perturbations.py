"""What each perturbation does to the model, severity by severity, and where it breaks."""

from collections.abc import Sequence
from itertools import groupby

from howsure._core.document.blocks import (
    Block,
    Brief,
    Bullets,
    Cell,
    Figure,
    Question,
    Section,
    Status,
    Table,
)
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
from howsure._core.document.numbers import PERCENT, Unit, in_percent, interval_of, rounded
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
from howsure._core.document.text import (
    Text,
    Words,
    capital,
    capitalised,
    joined,
    name,
    number,
    plain,
    say,
)
from howsure._core.results import Estimate
from howsure._core.wording import counted, listed
from howsure._engine.page.phrases import left_to_json
from howsure._engine.page.results import foremost
from howsure.stress._results import PARAPHRASE, Curve, Stress, Test
from howsure.stress._sections.examples import examples_table

PERTURBED = Question("Does it cope with altered inputs?", "Altered inputs")

# Each takes the severity as a number and as a percentage.
_IN_WORDS = {
    "text.typos": "typos in {1} of the letters",
    "text.lowercase": "{1} of the words in lower case",
    "text.uppercase": "{1} of the words in capitals",
    "text.punctuation": "{1} of the punctuation dropped",
    "text.dialect": "{1} of the regional words swapped",
    "text.paraphrase": "paraphrase, {0} deep",
    "image.noise": "{1} noise in the picture",
    "image.blur": "a blur of {0} pixels",
    "image.jpeg": "JPEG quality cut by {0}",
    "image.rotation": "a rotation of {0} degrees",
    "image.lighting": "lighting off by {1}",
    "image.contrast": "{1} of the contrast lost",
    "table.missing": "{1} of the fields blank",
    "table.unusual": "{1} of the fields unusual",
    "table.out_of_range": "a value {0} SD out of range",
    "table.unseen": "{1} of the categories unseen",
    "table.noise": "{1} noise in the numbers",
    "table.units": "one value {0} times too large",
}
_MOST_CHARTS, _MOST_TESTS, _MOST_DRAWN = 8, 80, 12
_NOISE = "Noise of 100% moves each number by about as much as its column usually varies."


def _under(test: Test) -> Text:
    return under_test(test.name, test.severity)


def under_test(test: str, severity: float | None) -> Text:
    return say("under ", name(test)) if severity is None else say("with ", _altered(test, severity))


def _altered(test: str, severity: float) -> Text:
    """`10% of the fields blank`."""
    if test in _IN_WORDS:
        return say(_IN_WORDS[test].format(f"{severity:g}", f"{100 * severity:g}%"))
    return say(name(test), " at ", number(f"{severity:g}"))


def _unit_of(run: Stress) -> Unit:
    if run.metric is None:
        return PERCENT
    return Unit.of([each.stressed for each in run.tests][-1:], share=run.share)


def _matters(test: Test) -> bool:
    """A clear change that is no gain, unless it could be within the margin."""
    effect = test.effect
    return effect.verdict in ("worse", "higher", "lower") and effect.exceeds_margin is not False


def _figure_of(run: Stress, test: Test) -> Estimate:
    return test.effect.difference if run.metric else test.flips


def _size(run: Stress, test: Test) -> float:
    return abs(_figure_of(run, test).value or 0)


def _summary(run: Stress) -> tuple[Text, Brief, tuple[Text, ...]]:
    """The finding, what goes to the first screen, and the lines under the finding."""
    tested = [t for t in run.tests if t.flips.value is not None or t.effect.p_value is not None]
    finding, line, status = (
        say("No alteration could be tested"),
        say(),
        Status("Not tested", "plain"),
    )
    if tested:
        finding, line, status = _flips(run, tested) if run.metric is None else _losses(run, tested)
    broken, crashes = max(run.tests, key=lambda each: each.failed / (each.changed or 1)), say()
    if broken.failed:
        count = f"{broken.failed:,} of {counted(broken.changed, 'call')}"
        crashes = say(capital(_under(broken)), f", {count} failed.")
        status = Status("Calls fail", "bad")
    text = joined([say(finding, "."), crashes])
    lines = (line, crashes, _against_baseline(run), _about(run))
    return finding, Brief(PERTURBED, status, text, 0.1), tuple(filter(None, lines))


def _flips(run: Stress, tested: Sequence[Test]) -> tuple[Text, Text, Status]:
    most = max(tested, key=lambda each: each.flips.low or 0)
    if not any(each.flips.value for each in tested):
        return say("No alteration flipped an answer"), (), Status("Holds", "good")
    share = PERCENT.level(most.flips).alone
    finding = say(capital(_under(most)), ", ", "up to " * (run.same_by == "words"), share)
    finding = say(finding, " of its answers flip")
    line = say("That is the most of any alteration: ", in_percent(most.flips), ".")
    return finding, line, Status("Answers flip", "mixed")


def _losses(run: Stress, tested: Sequence[Test]) -> tuple[Text, Text, Status]:
    title, kinds = capitalised(run.metric or ""), {each.name for each in tested}
    changed = [each for each in tested if each.effect.verdict in ("worse", "higher", "lower")]
    among = counted(len(kinds), "kind") + " of altered input"
    verb, link = ("suffer", "from") if run.direction else ("change", "with")
    if not changed:
        finding = say(f"{title} does not clearly {verb} {link} {among}")
        return finding, (), Status("No clear loss", "good")
    worst = max(changed, key=lambda each: _size(run, each))
    unit, way = _unit_of(run), "falls" if (worst.effect.difference.value or 0) < 0 else "rises"
    both = say(" from ", unit.level(worst.original).alone, " to ", unit.level(worst.stressed).alone)
    spread = f" It {verb}s {link} {len({each.name for each in changed})} of {among}."
    change = unit.change(worst.effect.difference).in_full()
    line = say("That is the largest change, ", change, ".", spread * (len(kinds) > 1))
    is_bad = any(map(_matters, changed))
    status = Status("Gets worse", "bad") if is_bad else Status("Small losses", "mixed")
    return say(f"{title} {way}", both, " ", _under(worst)), line, status


def _against_baseline(run: Stress) -> Text:
    gaps = [(t, gap) for t in run.tests if (gap := t.against_baseline) and gap.p_value is not None]
    differing = [(t, gap) for t, gap in gaps if gap.verdict not in ("inconclusive", "equivalent")]
    baseline, what = name(run.baseline or ""), run.metric or "flips"
    if not gaps:
        return ()
    if not differing:
        return say(f"Under stress, no clear difference in {what} from ", baseline, ".")
    test, gap = max(differing, key=lambda pair: abs(pair[1].difference.value or 0))
    change = _unit_of(run).change(gap.difference).in_full()
    return say(
        say("It differs from ", baseline, f" in {len(differing)} of {counted(len(gaps), 'test')}"),
        say(", most ", _under(test), f", where it is {gap.verdict} in {what}: ", change, "."),
    )


def _about(run: Stress) -> Text:
    floor: Words = "It was not asked anything twice, so flips may be due to its own sampling."
    if run.floor is not None:
        flips = say("Asked again, unchanged inputs flip too: ", in_percent(run.floor), ".")
        floor = flips if run.floor.value else ""
    moved = "" if run.tolerance is None else f"A flip is a move of over {rounded(run.tolerance)}."
    texts = {
        "words": "Its answers are free text. The same words in another order or sentence are no "
        "flip, but a synonym is, so flips are overcounted. A function given as --same can judge.",
        "function": "Your function judged whether two answers mean the same.",
    }
    return joined([floor, moved, texts.get(run.same_by or "", "")])


def section(run: Stress) -> Section | None:
    if not run.tests:
        return None
    by_name = {key: list(own) for key, own in groupby(run.tests, lambda test: test.name)}
    charts = [plot for e in run.curves if (plot := _chart(run, e, by_name.get(e.name, [])))]
    clearest = (each for own in by_name.values() for each in _clearest(own))
    shown = [(capital(_under(each)), each.examples[:1]) for each in clearest]
    details: list[Block] = [
        *([Bullets(limits)] if (limits := _limits(run, by_name)) else []),
        _effects(run),
        *([Figure(tuple(charts[:_MOST_CHARTS]), ())] if charts else []),
        *([_versus(run)] if run.baseline else []),
        *examples_table("Examples, before and after", shown[:12]),
    ]
    finding, brief, lines = _summary(run)
    figure = _figure(run, by_name)
    return Section("stress", "Stress", finding, lines, figure, tuple(details), (brief,))


def _figure(run: Stress, by_name: dict[str, list[Test]]) -> Figure:
    """Every severity or, where those are many, each perturbation at its hardest."""
    tests = run.tests if len(run.tests) <= _MOST_DRAWN else [own[-1] for own in by_name.values()]
    tests = [each for each in tests if each.changed]
    unit, noise = _unit_of(run), _NOISE * ("table.noise" in by_name)
    dots = tuple(
        dot_of(_label(each), _figure_of(run, each), unit, _role(each), change=bool(run.metric))
        for each in foremost(tests, _MOST_DRAWN, lambda each: -_size(run, each))
    )
    if run.metric is None:
        chart = IntervalChart("Answers that flip", "lower is better", dots, 0, ticks="percent")
        return Figure((chart,), say(noise))
    band = None if run.margin is None else (-run.margin, run.margin)
    chart = IntervalChart(
        f"Change in {run.metric}", "", dots, 0, band, ticks=ticks_of(unit, change=True)
    )
    inside = "A change is too small to matter if its whole range is in the band." * bool(band)
    return Figure((chart,), joined([inside, noise]))


def _label(test: Test) -> str:
    return plain(_altered(test.name, test.severity))


def _role(test: Test) -> Role:
    return "flagged" if _matters(test) else "model"


def _clearest(tests: Sequence[Test]) -> list[Test]:
    """The mildest severity at which an answer flips."""
    return [each for each in tests if each.flips.value][:1] or [t for t in tests if t.examples][-1:]


def _chart(run: Stress, curve: Curve, tests: Sequence[Test]) -> Plot | None:
    scale = 100 if run.share or run.metric is None else 1
    points = []
    for test in tests:
        found = _figure_of(run, test)
        if found.value is not None and (ends := interval_of(found)):
            limits = scale * ends[0], scale * ends[1]
            tip = f"{plain(_under(test))}: {plain(_unit_of(run).change(found).in_full())}"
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
        start = plain(_altered(curve.name, curve.passes))
        if curve.shown == curve.passes:
            return f"passes the margin of {margin}, starting with {start}."
        clear = (
            ""
            if curve.shown is None
            else f", and clearly does with {plain(_altered(curve.name, curve.shown))}"
        )
        return f"seems to pass the margin of {margin}, starting with {start}{clear}."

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
        cells = [percent_cell(test.flips), judged_cell(test.effect, _unit_of(run))]
        lines.append(Draft([_label(test), count_cell(test.changed), *cells[: len(columns) - 2]]))
    return table("", columns, lines)


def _effects(run: Stress) -> Table:
    tests, has_confidence = run.tests[:_MOST_TESTS], any(each.confidence for each in run.tests)
    columns = [
        column("Severity", numeric=False),
        column("Inputs changed"),
        column("Answers changed"),
    ]
    if run.metric:
        columns.append(column(capitalised(run.metric), "before, after"))
        columns += [column("Change"), column("Adjusted p")]
    columns += [column("Confidence", "change")] * has_confidence

    def line(test: Test) -> Draft:
        failed = say(f"{test.failed:,} failed") if test.failed else say(f"of {test.tried:,}")
        changed = Cell(count_cell(test.changed).text, failed)
        cells: list[Entry] = [number(f"{test.severity:g}"), changed, percent_cell(test.flips)]
        if run.metric:
            both = ", ".join(_unit_of(run).level(e).value for e in (test.original, test.stressed))
            cells.append(number(both) if test.stressed.n else "")
            cells += [judged_cell(test.effect, _unit_of(run)), p_cell(test.effect.p_adjusted)]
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
    unit, lines = _unit_of(run), []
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
