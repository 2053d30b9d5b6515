"""Whether the probabilities can be taken at their word."""

from collections.abc import Callable, Sequence

from howsure._core.document.blocks import (
    Block,
    Brief,
    Cell,
    Figure,
    Heading,
    Section,
    Status,
    Table,
)
from howsure._core.document.charts import Area, Axis, Line, Plot, Point
from howsure._core.document.numbers import PERCENT, in_percent, interval_of, share_text, side_of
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
from howsure._core.document.text import Text, joined, name, number, plain, say, series
from howsure._core.wording import counted
from howsure._engine.page.phrases import (
    left_to_json,
    methods_note,
    positives,
    slice_label,
    system_name,
)
from howsure._engine.page.questions import CONFIDENCE
from howsure._engine.page.results import Results
from howsure.calibration import Calibration
from howsure.calibration._saved import CalibrationPart, SystemCalibration
from howsure.calibration._sections.details import (
    ERROR,
    PLAIN_ERROR,
    before_and_after,
    buckets,
    by_class,
    by_slice,
    off_cell,
)

_MOST_SYSTEMS, _MOST_BINS = 4, 30
_UNIT = (0.0, 1.0)
# Under the first, an error is small. Up to the second, finding none means something.
SMALL, DETECTABLE = 0.05, 0.1


def section(results: Results) -> Section | None:
    every = results.of(CalibrationPart).calibration
    if not every:
        return None
    first, shown = every[0], every[:_MOST_SYSTEMS]
    is_weighted = bool(results.evaluation.design.weight)
    details: list[Block] = [
        *(block for each in shown for block in buckets(each, is_weighted)),
        _summary(results, shown),
        _fit(first),
        *([] if first.result.buckets else [_bins(results, first)]),
        *by_class(first, len(results.evaluation.classes)),
        *by_slice(first),
    ]
    if after := results.of(CalibrationPart).recalibration:
        details += [Heading(say(f"After {after.title}")), *before_and_after(after)]
    finding, brief = _finding(results, first)
    lines = [_totals(results, first.result), _where(results, first)]
    is_model = first.system == results.model.name
    return Section(
        "calibration",
        "Calibration",
        finding if is_model else say(finding, ", for ", system_name(results.system(first.system))),
        tuple(filter(None, lines)),
        _figure(first),
        tuple(details),
        (brief,) if is_model else (),
    )


def _fault(result: Calibration) -> tuple[str, str]:
    """In a sentence, and in a word or two."""
    level, spread = side_of(result.excess), side_of(result.slope, 1)
    if side_of(result.slope) < 0:
        return "Its probabilities point the wrong way", "Reversed"
    # A shift of them all also bends the slope, so it is named where it is most of the error.
    is_shifted = level and 2 * abs(result.excess.value or 0) > result.ece
    if sureness := (level or spread) if result.label is None else spread * (not is_shifted):
        word = "overconfident" if sureness < 0 else "underconfident"
        return f"It is {word}", word.capitalize()
    if level:
        way = "high" if level < 0 else "low"
        return f"Its probabilities run {way}", f"Runs {way}"
    return "Its probabilities are off", "Off"


def _finding(results: Results, found: SystemCalibration) -> tuple[Text, Brief]:
    result, most = found.result, found.result.debiased.high or 0
    off = PERCENT.change(result.debiased, signed=False)
    target, status = _target(results, result)
    if not result.miscalibrated:
        finding = say("No sign that its probabilities are off")
        text = say(finding, ": the average error is under ", PERCENT.gap(most), target, ".")
        usual = Status("No fault found", "good")
        if most > DETECTABLE or result.debiased.high is None:
            finding = say("There are too few rows to tell whether its probabilities are off")
            text, usual = say(finding, target, "."), Status("Too few rows", "plain")
        if side := side_of(result.excess):  # One test can miss what another sees.
            way = "high" if side < 0 else "low"
            finding = say(f"Its probabilities may run {way}")
            reach = max(most, *map(abs, interval_of(result.excess) or (0,)))
            text = say(finding, ", but by at most ", PERCENT.gap(reach), target, ".")
            usual = Status(f"May run {way}", "mixed")
        if flagged := sum(each.result.miscalibrated for each in found.slices):
            text = say(text, f" They are off on {counted(flagged, 'slice')}.")
            usual = Status("Off in places", "mixed")
        return finding, Brief(CONFIDENCE, status or usual, text, 1)
    fault, word = _fault(result)
    # The size is that of errors either way, and not of the shift that the fault may name.
    opening = f"{fault}, with an average error of"
    finding = say(f"{opening} about ", off.alone)
    text = say(f"{opening} ", off.in_full(), target, ".")
    if result.label is None and side_of(result.excess):
        sure, right = map(share_text, (result.predicted, _observed(result)))
        text = say(f"{fault}: on average it is {sure} sure, and {right} right", target, ".")
    usual = Status(word, "mixed" if most < SMALL else "bad")
    return finding, Brief(CONFIDENCE, status or usual, text, 1)


def _target(results: Results, result: Calibration) -> tuple[Text, Status | None]:
    """A target on the same figure goes into the same sentence, and sets the status."""
    own = [each for each in results.targets if each.found.metric == "ece" and not each.found.slice]
    if not own or own[0].at_most is None:
        return (), None
    target, bar = own[0], PERCENT.bar(own[0].at_most, change=True)
    words, status = {
        "met": ("within", Status("Within target", "good")),
        "missed": ("beyond", Status("Misses target", "bad")),
        "undecided": ("perhaps beyond", Status("Undecided", "mixed")),
    }[target.outcome]
    mended = results.of(CalibrationPart).recalibration
    link = ", which is"
    if mended is not None and target.found.estimate != result.debiased:
        link = f". After {mended.title}, the error is"
    return say(f"{link} {words} your target of ", bar), status


def _observed(result: Calibration) -> float:
    return result.predicted + (result.excess.value or 0)


def _totals(results: Results, result: Calibration) -> Text:
    said, seen = map(share_text, (result.predicted, _observed(result)))
    meaning = "Calibrated means that when it says 80%, it is right 80% of the time."
    if result.label is None:
        gap = PERCENT.change(result.debiased, signed=False).in_full()
        return say(meaning, " It is off by ", gap, " on average.")
    expects = say(f"It expects {said} ", positives(results), f", and there are {seen}. ")
    return say(expects, meaning)


def _where(results: Results, found: SystemCalibration) -> Text:
    off = [each for each in found.slices if each.result.miscalibrated]
    off.sort(key=lambda each: -(each.result.debiased.value or 0))
    places = series([slice_label(results, each.slice) for each in off], 3)
    return places and say("The slices where they are clearly off: ", places, ".")


def _axes(result: Calibration) -> tuple[Axis, Axis]:
    across = "How sure it says it is" if result.label is None else "Predicted probability"
    up = "How often it is right" if result.label is None else "How often it happens"
    return Axis(across, _UNIT, "percent"), Axis(up, _UNIT, "percent")


def _figure(found: SystemCalibration) -> Figure:
    points = tuple(
        Point(
            *(each.mean_score, each.observed.value, None, interval_of(each.observed)),
            tip=f"Says {share_text(each.mean_score)}: {plain(in_percent(each.observed))} of "
            + counted(each.observed.n, "row"),
        )
        for each in found.result.bins
        if each.observed.value is not None
    )
    lines = (Line("calibrated", _UNIT, _UNIT, "naive"),)
    plot = Plot("What it says, and what happens", "", *_axes(found.result), (), lines, points)
    fullest = max(found.result.bins, key=lambda each: each.observed.n)
    most = fullest.observed.n / found.result.n
    caption = f"The dot near {fullest.mean_score:.0%} holds {most:.0%} of the rows, so counts most."
    return Figure((plot,), say(caption * (0.5 < most < 0.995)))


def _fit(found: SystemCalibration) -> Figure:
    result, curve = found.result, found.result.isotonic
    across, up = _axes(result)
    lines = Line(found.system, curve.scores, curve.fitted), Line("", _UNIT, _UNIT, "naive")
    band = Area(curve.scores, curve.low, curve.high)
    smooth = Plot("The same without bins", "", across, up, (band,), lines)
    count = len(result.histogram)
    x = tuple((place + side) / count for place in range(count) for side in (0, 1))
    heights = tuple(share for share in result.histogram for _ in range(2))
    bars, outline = Area(x, (0,) * len(x), heights), Line("", x, heights)
    rows = Axis("Share of rows", ticks="percent")
    histogram = Plot("Where the rows are", "", across, rows, (bars,), (outline,))
    caption = (
        "The line is the rising curve that best fits the rows. If the probabilities were right, it "
        "would mostly stay in the shading."
    )
    return Figure((smooth, histogram), say(caption))


def _summary(results: Results, shown: Sequence[SystemCalibration]) -> Table:
    def part(field: str) -> Callable[[Calibration], Entry]:
        return lambda result: estimate_cell(getattr(result.decomposition, field))

    first = shown[0].result
    gap, brier = "How far off the probabilities are", "Their mean squared error (Brier score)"
    brier += ", for the predicted class alone" * (first.label is None)
    slope = Cell(say("Calibration slope"), say("1 is right, and under 1 overconfident"))
    figures: list[tuple[str, Entry, Callable[[Calibration], Entry]]] = [
        (gap, "Rows", lambda r: count_cell(r.n)),
        (gap, ERROR, off_cell),
        (gap, PLAIN_ERROR, lambda r: PERCENT.gap(r.ece)),
        (
            gap,
            Cell(say("p"), say("for whether they are off at all")),
            lambda r: p_cell(r.p_adjusted),
        ),
        (gap, "Observed minus predicted", lambda r: change_cell(r.excess, PERCENT)),
        (gap, slope, lambda r: estimate_cell(r.slope)),
        (brier, "If it were equally sure of every row", part("uncertainty")),
        (brier, "Less what it gains by telling rows apart", part("discrimination")),
        (brier, "Plus what it loses by being off", part("miscalibration")),
        (brier, "Which makes its own score", lambda r: estimate_cell(r.brier)),
    ]
    lines = [
        Draft([title, *(cell(each.result) for each in shown)], say(group))
        for group, title, cell in figures
    ]
    columns = [column("Figure", numeric=False)]
    columns += [column(name(each.system), _event(each.result)) for each in shown]
    kind = "width" if first.strategy == "uniform" else "numbers of rows"
    notes = [
        say(
            "ECE (expected calibration error) is the average gap between what it says and what "
            f"happens, over bins of equal {kind}. On a sample, even right probabilities have some."
        ),
        say("Errors either way add to that, but cancel in observed minus predicted."),
        say(
            "The slope says how far to trust strong odds: at a slope of 0.5, odds that it gives as "
            "9 to 1 are really about 3 to 1."
        ),
        methods_note(results, "Intervals", [first.debiased.method, first.slope.method]),
        left_to_json(len(shown), len(results.of(CalibrationPart).calibration), "systems"),
    ]
    return table("Calibration in figures", columns, lines, notes)


def _event(result: Calibration) -> Text:
    if result.label is None:
        return say("confidence in the predicted class")
    return say("probability of class ", name(result.label))


def _bins(results: Results, found: SystemCalibration) -> Table:
    bins = found.result.bins
    lines = [
        Draft(
            [
                number(f"{100 * each.low:.4g}% to {100 * each.high:.4g}%"),
                count_cell(each.observed.n),
                PERCENT.value(each.mean_score),
                estimate_cell(each.observed, PERCENT),
            ]
        )
        for each in bins[:_MOST_BINS]
    ]
    columns = [column("Bin", numeric=False), *map(column, ("Rows", "Predicted", "Observed"))]
    notes = [
        methods_note(results, "Intervals", [each.observed.method for each in bins]),
        left_to_json(_MOST_BINS, len(bins), "bins"),
    ]
    return table(say("The bins of ", name(found.system)), columns, lines, [joined(notes)])
