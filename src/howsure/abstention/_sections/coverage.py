"""What is gained by answering only the surest rows, and what can be promised of those."""

from collections.abc import Sequence

from howsure._core.document.blocks import Brief, Cell, Figure, Paragraph, Section, Status, Table
from howsure._core.document.charts import Area, Axis, Line, Plot
from howsure._core.document.numbers import PERCENT, Written, in_percent, share_text, side_of
from howsure._core.document.tables import Draft, column, table
from howsure._core.document.text import Text, Words, joined, number, say, sentence
from howsure._core.wording import exact_text, percent
from howsure._engine.page.phrases import system_label, why
from howsure._engine.page.questions import CONFIDENCE
from howsure._engine.page.results import Results
from howsure.abstention._saved import Abstention, AbstentionPart, CoveragePoint

_TABULATED = (0.2, 0.5, 0.8, 0.9, 1.0)
_MOST_POINTS = 200


def section(results: Results) -> Section | None:
    found = results.of(AbstentionPart).abstention
    if found is None or not found.points:
        return None
    points = found.points[:_MOST_POINTS]
    nearest = (min(points, key=lambda each: abs(each.coverage - at)) for at in _TABULATED)
    tabulated = list(dict.fromkeys(nearest))
    scope = results.of(AbstentionPart).out_of_scope
    about: list[Words] = [
        "Rows that it is equally sure of stay together.",
        "At a threshold other than 0.5, its answer can be the less likely class."
        * (results.model.threshold not in (None, 0.5) and 0 < points[-1].threshold < 0.5),
        f"The curve is of all {found.n:,} rows. An answer to one that is out of scope is wrong, "
        "unless it says so."
        if scope
        else "",
        say("Averaged over the whole curve, the accuracy is ", in_percent(found.area), "."),
        *dict.fromkeys(sentence(note.message) for note in found.area.warnings),
    ]
    promise = _promise(results, found)
    finding, gain = _gain(points)
    return Section(
        "abstention",
        "Abstention",
        say(finding),
        tuple(filter(None, [gain, promise.text if promise else ()])),
        _figure(results, found, points),
        (Paragraph(joined(about)), _table(tabulated)),
        (promise,) if promise else (),
    )


def _promise(results: Results, found: Abstention) -> Brief | None:
    if (certificate := found.certificate) is None:
        return None
    aim = f"at least {percent(certificate.accuracy)} accurate"
    if certificate.threshold is None or certificate.coverage is None:
        text = say(f"No level of confidence guarantees that it is {aim}. ", why(certificate.reason))
        return Brief(CONFIDENCE, Status("No guarantee", "mixed"), text)
    cut = say("a confidence of ", number(exact_text(certificate.threshold)), " or more")
    share = PERCENT.level(found.test_coverage or certificate.coverage).alone
    text = say(
        "On its surest ", share, " of rows (", cut, f"), it is {aim}, even allowing for chance."
    )
    if (tested := found.test_accuracy) is not None:
        chosen = say(f"On {certificate.n:,} validation rows, answers with ", cut, f" were {aim}. ")
        there = say("On the test rows, ", share, " have that confidence, and ", in_percent(tested))
        text = say(
            chosen, why(tested.reason) if tested.value is None else say(there, " are right.")
        )
        if side_of(tested, certificate.accuracy) < 0:
            text = say(text, " The two sets of rows probably differ.")
            return Brief(CONFIDENCE, Status("Does not hold", "bad"), text)
    return Brief(CONFIDENCE, Status("Guaranteed", "good"), text, -1)


def _accuracy(point: CoveragePoint) -> Written:
    return Written(share_text(point.accuracy), f"{point.low:.1%} to {point.high:.1%}")


def _gain(points: Sequence[CoveragePoint]) -> tuple[str, Text]:
    if len(points) == 1:
        return "It is equally sure of every row, so it cannot pick any out", ()
    part, whole = min(points[:-1], key=lambda each: abs(each.coverage - 0.8)), points[-1]
    finding = "Skipping its least sure rows would not clearly help"
    if part.low > whole.accuracy:
        finding = "It is right more often when it is sure"
    return finding, say(
        say(f"On its surest {part.coverage:.0%} of rows it is ", _accuracy(part).in_full()),
        say(" accurate, against ", _accuracy(whole).alone),
        " on all." if whole.coverage == 1 else " on all that it answered.",
    )


def _figure(results: Results, found: Abstention, points: Sequence[CoveragePoint]) -> Figure:
    x, y, low, high = (
        tuple(getattr(each, field) for each in points)
        for field in ("coverage", "accuracy", "low", "high")
    )
    # The first few rows have a wide band, which would flatten the rest of the curve.
    aims = [found.certificate.accuracy] if found.certificate else []
    least = min(*y, *aims, *(end for at, end in zip(x, low, strict=True) if at >= 0.1), 0.99)
    lines = [Line(system_label(results.model), x, y)]
    lines += [Line(f"aim: {percent(aim)}", (0, 1), (aim, aim), "naive") for aim in aims]
    band = Area(x, tuple(max(each, least) for each in low), high)
    axes = Axis("Rows answered, surest first", (0, 1), "percent")
    up = Axis("Accuracy", (least, 1), "percent")
    plot = Plot("Accuracy on what it answers", "", axes, up, (band,), tuple(lines))
    return Figure((plot,), say(f"How sure it is: {found.confidence}."))


def _table(points: Sequence[CoveragePoint]) -> Table:
    lines = [
        Draft(
            [
                number(share_text(each.coverage)),
                number(exact_text(each.threshold)),
                Cell(_accuracy(each).alone, number(_accuracy(each).interval)),
            ]
        )
        for each in points
    ]
    columns = [column("Answered", numeric=False), column("From a confidence of")]
    columns.append(column("Accuracy"))
    note = "Each interval holds on its own. For a point with a guarantee, give --min-accuracy."
    return table("Accuracy on what is answered", columns, lines, [note])
