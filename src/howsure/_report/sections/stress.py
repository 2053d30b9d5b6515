"""A stress run: what each perturbation does to the model, and where it breaks."""

from collections.abc import Sequence
from itertools import groupby

from howsure._core.results import Estimate
from howsure._core.wording import counted, listed, percent
from howsure._report.charts import Axis, Line, Plot, Point
from howsure._report.document import (
    Block,
    Bullets,
    Cell,
    Figure,
    Finding,
    Heading,
    Paragraph,
    Section,
    Table,
)
from howsure._report.lookup import Results
from howsure._report.numbers import (
    in_percent,
    interval_of,
    p_digits,
    rounded,
    written,
    written_change,
    written_percent,
)
from howsure._report.phrases import left_to_json, p_words
from howsure._report.sections import stress_behaviour
from howsure._report.sections.stress_examples import examples_table
from howsure._report.tables import (
    Draft,
    Entry,
    column,
    count_cell,
    estimate_cell,
    judged_cell,
    table,
)
from howsure._report.text import (
    Text,
    Words,
    capitalised,
    joined,
    name,
    number,
    say,
    sentence,
    series,
)
from howsure.stress import Stress
from howsure.stress._catalogue import PARAPHRASE
from howsure.stress._results import Curve, Test

_MOST_RUNS, _MOST_CHARTS, _MOST_TESTS = 5, 8, 80


def section(results: Results) -> Section | None:
    runs, parts = results.evaluation.stress, list[Block]()
    for at, each in enumerate(runs[:_MOST_RUNS]):
        opening = joined(headlines(each))
        parts += (
            [Heading(say("Another run")), Paragraph(opening)]
            if at
            else [Finding(headlines(each)[0])]
        )
        parts += [
            *(Paragraph(text) for text in (about(each), _against_baseline(each)) if text),
            *(Paragraph(say(sentence(w.message))) for w in each.warnings),
        ]
        parts += blocks(each)
        for title, own in stress_behaviour.parts(each):
            parts += [Heading(say(title)), *own]
    parts += [Paragraph(left_to_json(_MOST_RUNS, len(runs), "runs"))] * (len(runs) > _MOST_RUNS)
    return Section("stress", "Stress", tuple(parts)) if parts else None


def headlines(run: Stress) -> list[Text]:
    """One for each kind of test that was run."""
    found = [headline(run), _against_baseline(run), *stress_behaviour.headlines(run)]
    return list(filter(None, found)) or [say("Nothing was tested.")]


def headline(run: Stress) -> Text:
    tested = [
        each
        for each in run.tests
        if each.flips.value is not None or each.effect.p_value is not None
    ]
    broken = max(run.tests, key=lambda each: each.failed / (each.changed or 1), default=None)
    crashes: Words = ""
    if broken is not None and broken.failed:
        count = f"{broken.failed:,} of {counted(broken.changed, 'changed input')}"
        crashes = say("Under ", _named(broken), f", calls failed on {count}.")
    if not tested:
        return joined([say("No perturbation could be tested.") if run.tests else "", crashes])
    return joined([_flips(tested) if run.metric is None else _losses(run, tested), crashes])


def _against_baseline(run: Stress) -> Text:
    gaps = [(t, gap) for t in run.tests if (gap := t.against_baseline) and gap.p_value is not None]
    differing = [(t, gap) for t, gap in gaps if gap.verdict not in ("inconclusive", "equivalent")]
    model, baseline, what = name(run.model), name(run.baseline or ""), run.metric or "flips"
    if not differing:
        unshown = say(
            "Under stress, ", model, " and ", baseline, f" are not shown to differ in {what}."
        )
        return unshown if gaps else ()
    test, gap = max(differing, key=lambda pair: abs(pair[1].difference.value or 0))
    change = written_change(gap.difference, share=run.share or run.metric is None)
    return say(
        say(
            "Under stress, ", model, " and ", baseline, f" differ in {what} in {len(differing)} of "
        ),
        say(counted(len(gaps), "test"), ". The most is under ", _named(test), ", where ", model),
        say(f" is {gap.verdict}: ", change.in_full(), "."),
    )


def _named(test: Test) -> Text:
    return say(name(test.name), " at ", number(f"{test.severity:g}"))


def _flips(tested: Sequence[Test]) -> Text:
    most = max(tested, key=lambda each: each.flips.low or 0)
    if not any(each.flips.value for each in tested):
        return say("No perturbation flipped an answer.")
    return say("The most answers flip under ", _named(most), ": ", in_percent(most.flips), ".")


def _losses(run: Stress, tested: Sequence[Test]) -> Text:
    title, names = capitalised(run.metric or ""), list(dict.fromkeys(each.name for each in tested))
    changed = [each for each in tested if each.effect.verdict in ("worse", "higher", "lower")]
    if not changed:
        how = "worse" if run.direction else "different"
        return say(
            f"{title} is not shown to be {how} under ", series([*map(name, names)], last="or"), "."
        )
    worst = max(changed, key=lambda each: abs(each.effect.difference.value or 0))
    effect, kinds = worst.effect, list(dict.fromkeys(each.name for each in changed))
    return say(
        say(f"{title} is {'worse' if run.direction else 'different'} under {len(kinds)} of "),
        say(
            counted(len(names), "perturbation"),
            ". The largest change is under ",
            _named(worst),
            ": ",
        ),
        say(written_change(effect.difference, share=run.share).in_full()),
        say(p_words(effect.p_value or 0, effect.p_adjusted or 0), "."),
    )


def about(run: Stress) -> Text:
    floor: Words = "It was not asked anything twice, so flips may be due to its own sampling."
    if run.floor is not None:
        floor = say("Asked again, unchanged inputs flip at a rate of ", in_percent(run.floor), ".")
    kind = {"text": "text", "image": "image", "table": "row"}[run.kind]
    moved = (
        f"A flip is a move of over {rounded(run.tolerance)}." if run.tolerance is not None else ""
    )
    if not (run.inputs or run.checks):
        return ()
    return joined(
        [
            say(
                name(run.model),
                " was tested",
                f" on {counted(run.inputs, kind)}" * bool(run.inputs),
                ".",
            ),
            floor if run.tests or run.checks or run.attack else "",
            moved,
        ]
    )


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
    shown = [(_named(t), t.examples[:1]) for own in by_name.values() for t in _clearest(own)]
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


def _share(found: Estimate | None) -> Entry:
    return "" if found is None else estimate_cell(found, written_percent(found))


def summary_table(run: Stress) -> Table:
    """For a terminal, which has no room for the rest."""
    columns = [column("Test", numeric=False), column("Changed"), column("Flipped")]
    columns += [column(capitalised(run.metric or ""), "points" * run.share)] * bool(run.metric)
    lines = []
    for test in run.tests[:_MOST_TESTS]:
        digits = written_change(test.effect.difference, share=run.share)
        cells = [_share(test.flips), judged_cell(test.effect, digits)][: len(columns) - 2]
        lines.append(Draft([_named(test), count_cell(test.changed), *cells]))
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
            _share(test.flips),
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
            else _share(each.flips)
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
