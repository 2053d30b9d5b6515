"""What each perturbation does to the model, severity by severity, and where it breaks."""

from collections.abc import Sequence
from itertools import groupby

from howsure._core.wording import listed, percent
from howsure._report.charts import Axis, Line, Plot, Point
from howsure._report.document import Block, Bullets, Cell, Figure, Table
from howsure._report.numbers import interval_of, p_digits, written, written_change
from howsure._report.phrases import left_to_json
from howsure._report.sections.stress.examples import examples_table
from howsure._report.sections.stress.sentences import called
from howsure._report.tables import (
    Draft,
    Entry,
    column,
    count_cell,
    estimate_cell,
    judged_cell,
    percent_cell,
    table,
)
from howsure._report.text import Text, capitalised, name, number, say
from howsure.stress import Stress
from howsure.stress._catalogue import PARAPHRASE
from howsure.stress._results import Curve, Test

_MOST_CHARTS, _MOST_TESTS = 8, 80


def blocks(run: Stress) -> list[Block]:
    if not run.tests:
        return []
    by_name = {key: list(own) for key, own in groupby(run.tests, lambda test: test.name)}
    charts = [
        plot for each in run.curves if (plot := _chart(run, each, by_name.get(each.name, [])))
    ]
    what = f"The change in {run.metric}" if run.metric else "The share of answers that flip"
    caption = f"{what} by severity, with {percent(run.confidence_level)} confidence intervals."
    caption += " The dashed line is the margin." * (
        run.margin is not None and run.direction in ("higher", "lower")
    )
    shown = [(called(t), t.examples[:1]) for own in by_name.values() for t in _clearest(own)]
    return [
        *([Figure(tuple(charts[:_MOST_CHARTS]), say(caption))] if charts else []),
        *([Bullets(limits)] if (limits := _limits(run, by_name)) else []),
        _effects(run),
        *([_versus(run)] if run.baseline else []),
        *examples_table("Before and after, with the mildest flips first", shown[:12]),
    ]


def _clearest(tests: Sequence[Test]) -> list[Test]:
    """The mildest severity at which an answer flips."""
    return [each for each in tests if each.flips.value][:1] or [t for t in tests if t.examples][-1:]


def _chart(run: Stress, curve: Curve, tests: Sequence[Test]) -> Plot | None:
    scale = 100 if run.share or run.metric is None else 1
    points = []
    for test in tests:
        found = test.effect.difference if run.metric else test.flips
        if found.value is not None and (ends := interval_of(found)):
            limits, is_worse = (scale * ends[0], scale * ends[1]), test.effect.verdict == "worse"
            points.append(
                Point(
                    test.severity,
                    scale * found.value,
                    None,
                    limits,
                    "flagged" if is_worse else "model",
                )
            )
    if len(points) < 2:
        return None
    span = points[0].x, points[-1].x
    lines = [
        Line("", tuple(p.x for p in points), tuple(p.y for p in points)),
        Line("", span, (0, 0), "naive"),
    ]
    if run.margin is not None and run.direction in ("higher", "lower"):
        mark = scale * run.margin * (-1 if run.direction == "higher" else 1)
        lines.append(Line("", span, (mark, mark), "baseline"))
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
                return f"is estimated to stay within the margin of {margin}, but that is not shown."
            return f"stays within the margin of {margin} at every severity that changed an input."
        passing = f"to pass the margin of {margin} at {curve.passes:g}"
        if curve.shown == curve.passes:
            return f"is shown {passing}."
        if curve.shown is None:
            return f"is estimated {passing}, but that is not shown."
        return f"is estimated {passing}, and is shown to at {curve.shown:g}."

    return tuple(
        say(name(each.name), ": the loss ", limit(each)) for each in run.curves[:_MOST_TESTS]
    )


def _group(run: Stress, test: Test) -> Text:
    measure = next((each.measure for each in run.curves if each.name == test.name), "severity")
    return say(name(test.name), f" ({measure})" * (measure != "severity"))


def summary_table(run: Stress) -> Table:
    """For a terminal, which has no room for the rest."""
    columns = [column("Test", numeric=False), column("Changed"), column("Flipped")]
    columns += [column(capitalised(run.metric or ""), "points" * run.share)] * bool(run.metric)
    lines = []
    for test in run.tests[:_MOST_TESTS]:
        digits = written_change(test.effect.difference, share=run.share)
        cells = [percent_cell(test.flips), judged_cell(test.effect, digits)][: len(columns) - 2]
        lines.append(Draft([called(test), count_cell(test.changed), *cells]))
    caption = f"Changes, with {percent(run.confidence_level)} confidence intervals"
    return table(caption, columns, lines)


def _effects(run: Stress) -> Table:
    tests, has_confidence = run.tests[:_MOST_TESTS], any(each.confidence for each in run.tests)
    columns = [column("Severity", numeric=False), column("Changed"), column("Flipped")]
    if run.metric:
        columns += [
            column(capitalised(run.metric), "before, after"),
            column("Change", "in points" * run.share),
            column("Adjusted p"),
        ]
    columns += [column("Confidence", "change")] * has_confidence

    def line(test: Test) -> Draft:
        failed = say(f"{test.failed:,} failed") if test.failed else say(f"of {test.tried:,}")
        cells: list[Entry] = [
            number(f"{test.severity:g}"),
            Cell(count_cell(test.changed).text, failed),
            percent_cell(test.flips),
        ]
        if run.metric:
            both = f"{written(test.original).value}, {written(test.stressed).value}"
            change = judged_cell(
                test.effect, written_change(test.effect.difference, share=run.share)
            )
            cells += [
                number(both) if test.stressed.n else "",
                change,
                number(p_digits(test.effect.p_adjusted)),
            ]
        if has_confidence:
            own = test.confidence
            cells.append(
                "" if own is None else estimate_cell(own, written_change(own, share=False))
            )
        return Draft(cells, _group(run, test))

    note = "Each figure is on the inputs that really changed, beside their own originals."
    note += " All these tests are one family, adjusted by Holm's method." * bool(run.metric)
    if any(each.name == PARAPHRASE for each in tests):
        note += " A paraphrase that changes the meaning counts against the model: read some."
    caption = f"Each perturbation, with {percent(run.confidence_level)} confidence intervals"
    return table(
        caption,
        columns,
        [*map(line, tests)],
        [note, left_to_json(len(tests), len(run.tests), "tests")],
    )


def _versus(run: Stress) -> Table:
    is_share, lines = run.share or run.metric is None, []
    for test in run.tests[:_MOST_TESTS]:
        if (theirs := test.baseline) is None or (gap := test.against_baseline) is None:
            continue
        own = [
            judged_cell(each.effect, written_change(each.effect.difference, share=is_share))
            if run.metric
            else percent_cell(each.flips)
            for each in (test, theirs)
        ]
        between = judged_cell(gap, written_change(gap.difference, share=is_share))
        lines.append(
            Draft(
                [number(f"{test.severity:g}"), *own, between, number(p_digits(gap.p_adjusted))],
                _group(run, test),
            )
        )
    what = "its own change" if run.metric else "flips"
    columns = [
        column("Severity", numeric=False),
        *(column(name(n or ""), what) for n in (run.model, run.baseline)),
    ]
    columns += [column("Under stress", "first minus second"), column("Adjusted p")]
    caption = (
        f"The two models under the same stress: {run.metric or 'flips'}" + ", in points" * is_share
    )
    return table(caption, columns, lines)
