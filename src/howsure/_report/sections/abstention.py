"""What is gained by answering only the surest rows, and what can be promised of those."""

from collections.abc import Sequence

from howsure._core.wording import exact_text, percent
from howsure._evaluation.record import Abstention, CoveragePoint
from howsure._report.charts import Area, Axis, Line, Plot
from howsure._report.document import Block, Cell, Figure, Finding, Paragraph, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import in_percent, share_text, written
from howsure._report.phrases import why
from howsure._report.tables import Draft, column, table
from howsure._report.text import Text, Words, joined, name, number, say, sentence, strong

_TABULATED = (0.2, 0.5, 0.8, 0.9, 1.0)
_MOST_POINTS = 200


def section(results: Results) -> Section | None:
    found = results.evaluation.abstention
    if found is None or not found.points:
        return None
    points = found.points[:_MOST_POINTS]
    nearest = (min(points, key=lambda each: abs(each.coverage - at)) for at in _TABULATED)
    tabulated = list(dict.fromkeys(nearest))
    scope = results.evaluation.out_of_scope
    about: list[Words] = [
        f"Rows are ordered by {found.confidence}, and ties stay together.",
        f"The curve is of all {found.n:,} rows. An answer to one that is out of scope is wrong, "
        "unless it says so."
        if scope
        else "",
        say(
            "The mean accuracy over all coverages, the area, is ",
            written(found.area).in_full(),
            ".",
        ),
        *dict.fromkeys(sentence(note.message) for note in found.area.warnings),
    ]
    promise = headline(results)
    blocks: list[Block] = [
        Finding(promise or _gain(results, points)),
        Paragraph(joined([_gain(results, points) if promise else "", *about])),
        _figure(results, found, points),
        _table(results, tabulated),
    ]
    return Section("abstention", "Abstention", tuple(blocks))


def headline(results: Results) -> Text:
    found = results.evaluation.abstention
    if found is None or (certificate := found.certificate) is None:
        return ()
    aim = f"at least {percent(certificate.accuracy)} accurate"
    rows = (
        f"{certificate.n:,} validation rows" if found.certified_on == "validation" else "these rows"
    )
    if certificate.threshold is None or certificate.coverage is None:
        return say(
            say(strong("No threshold"), " certifies that ", name(results.model.name)),
            f" is {aim} on what it answers, from {rows}. {why(certificate.reason)}",
        )
    cut, model = number(exact_text(certificate.threshold)), name(results.model.name)
    share = in_percent(found.test_coverage or certificate.coverage)
    sure = f"with {results.level} confidence"
    if (tested := found.test_accuracy) is None:
        return say(
            say("From a confidence of ", cut, " up, ", model, f" is {aim}, certified {sure}."),
            say(" It then answers ", share, " of the rows."),
        )
    chosen = say(
        f"On {rows}, a confidence of ", cut, f" or more was certified to be {aim}, {sure}."
    )
    if tested.value is None:
        return say(chosen, " ", why(tested.reason))
    there = say("it answers ", share, " with an accuracy of ", in_percent(tested))
    if tested.high is not None and tested.high < certificate.accuracy:
        failed = say(" That ", strong("does not hold"), " on the test rows, where ", there)
        return say(chosen, failed, ". The two sets of rows probably differ.")
    return say(chosen, " On the test rows ", there, ".")


def _interval(point: CoveragePoint) -> str:
    return f"{point.low:.3f} to {point.high:.3f}"


def _gain(results: Results, points: Sequence[CoveragePoint]) -> Text:
    whole = points[-1]
    if len(points) == 1:
        return say(
            name(results.model.name), " is equally sure of every row, so it cannot pick any out."
        )
    part = min(points[:-1], key=lambda each: abs(each.coverage - 0.8))
    return say(
        say(f"On the {share_text(part.coverage)} of rows that it is surest of, "),
        say("the accuracy of ", name(results.model.name), " is "),
        number(f"{part.accuracy:.3f} ({results.level} CI {_interval(part)})"),
        say(
            ", against ",
            number(f"{whole.accuracy:.3f}"),
            " on all." if whole.coverage == 1 else " on all that it answered.",
        ),
    )


def _figure(results: Results, found: Abstention, points: Sequence[CoveragePoint]) -> Figure:
    x, y, low, high = (
        tuple(getattr(each, field) for each in points)
        for field in ("coverage", "accuracy", "low", "high")
    )
    # The first few rows have a wide band, which would flatten the rest of the curve.
    aims = [found.certificate.accuracy] if found.certificate else []
    least = min(*y, *aims, *(end for at, end in zip(x, low, strict=True) if at >= 0.1), 0.99)
    lines = [Line(results.model.name, x, y)]
    lines += [Line(f"aim: {percent(aim)}", (0, 1), (aim, aim), "naive") for aim in aims]
    band = Area(x, tuple(max(each, least) for each in low), high)
    axes = Axis("Coverage: the share of rows answered", (0, 1)), Axis("Accuracy", (least, 1))
    plot = Plot("Accuracy by coverage", "higher is better", *axes, (band,), tuple(lines))
    caption = f"The shading is a {results.level} confidence interval at each point on its own."
    remedy = "" if aims else " To pick a point with a guarantee, give --min-accuracy."
    return Figure((plot,), say(caption + remedy))


def _table(results: Results, points: Sequence[CoveragePoint]) -> Table:
    lines = [
        Draft(
            [
                number(share_text(each.coverage)),
                number(exact_text(each.threshold)),
                Cell(number(f"{each.accuracy:.3f}"), number(_interval(each))),
            ]
        )
        for each in points
    ]
    columns = [column("Answered", numeric=False), column("From a confidence of")]
    columns.append(column("Accuracy", f"{results.level} CI"))
    note = "Intervals: Wilson's, on the effective size. Strata earn no credit."
    return table("Accuracy on what is answered", columns, lines, [note])
