"""How well inputs that the system is not meant for are noticed."""

from howsure._core.wording import percent
from howsure._evaluation.record import NamedDetection, OutOfScope
from howsure._report.charts import IntervalChart, dot_of
from howsure._report.document import Block, Figure, Finding, Paragraph, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import in_percent, p_digits, written, written_points, written_signed
from howsure._report.phrases import ADJUSTMENTS, left_to_json, methods_note
from howsure._report.tables import Draft, Entry, column, estimate_cell, judged_cell, table
from howsure._report.text import Text, Words, joined, name, number, say, sentence, series

_MOST_DETECTORS = 13
_MOST_PAIRS = 30


def section(results: Results) -> Section | None:
    found = results.evaluation.out_of_scope
    if found is None or not found.detectors:
        return None
    detectors = found.detectors[:_MOST_DETECTORS]
    keep = percent(detectors[0].result.keep)
    about = [
        f"{found.rows_out_of_scope:,} rows are out of scope, and {found.rows_in_scope:,} in.",
        "Out of scope is the positive class.",
        say("Answering every row, the accuracy is ", written(found.accuracy).in_full(), ".")
        if found.accuracy
        else "",
        *(
            say(name(each.detector), ": ", sentence(note.message))
            for each in detectors
            for note in each.result.warnings
        ),
    ]
    charts = tuple(
        IntervalChart(
            title, subtitle, tuple(dot_of(e.detector, getattr(e.result, field)) for e in detectors)
        )
        for title, subtitle, field in (
            ("AUROC", "0.5 is chance", "auroc"),
            ("Share caught", f"keeping {keep} of in-scope inputs", "caught"),
        )
    )
    blocks: list[Block] = [
        Finding(headline(results)),
        Paragraph(joined(about)),
        Figure(charts, say(f"Each detector, with {results.level} confidence intervals.")),
        _detectors(results, detectors, keep),
        *([_pairs(results, found)] if found.comparisons else []),
    ]
    return Section("out-of-scope", "Out-of-scope inputs", tuple(blocks))


def headline(results: Results) -> Text:
    """Of the first detector, since the one that looks best was picked by looking."""
    found = results.evaluation.out_of_scope
    if found is None or not found.detectors:
        return ()
    first = found.detectors[0]
    result = first.result
    caught = say(
        say(f"While {percent(result.keep)} of in-scope inputs are kept, ", name(first.detector)),
        say(" catches ", in_percent(result.caught), " of out-of-scope ones."),
    )
    better = [
        name(each.detector)
        for each in found.comparisons
        if each.baseline == first.detector and each.result.verdict == "better"
    ]
    return joined(
        [caught, say("On AUROC, it is beaten by ", series(better), ".") if better else ""]
    )


def _detectors(results: Results, detectors: tuple[NamedDetection, ...], keep: str) -> Table:
    has_gain = detectors[0].result.gain is not None
    columns = [
        column("Detector", numeric=False),
        column("AUROC"),
        column("Caught", f"keeping {keep}"),
    ]
    columns += [column("Accuracy", "on what is kept"), column("Gain", "in points")] * has_gain
    columns.append(column("In-scope lost", f"catching {keep}"))
    lines = []
    for each in detectors:
        found = each.result
        gains: list[Entry] = []
        if has_gain and found.gain is not None:
            gains = [
                estimate_cell(found.accuracy),
                estimate_cell(found.gain, written_points(found.gain)),
            ]
        cells = [estimate_cell(found.auroc), estimate_cell(found.caught), *gains]
        lines.append(Draft([name(each.detector), *cells, estimate_cell(found.rejected)]))
    first = detectors[0].result
    notes: list[Words] = [
        f"Caught: the share of out-of-scope inputs that are flagged when at least {keep} of "
        "in-scope ones are kept. Lost: the share of in-scope inputs that are flagged when at "
        f"least {keep} of out-of-scope ones are caught. Intervals allow for the doubt in those "
        "thresholds.",
        methods_note(results, "Intervals", [first.auroc.method, first.caught.method]),
    ]
    return table(f"Detectors, with {results.level} confidence intervals", columns, lines, notes)


def _pairs(results: Results, found: OutOfScope) -> Table:
    lines = [
        Draft(
            [
                name(each.detector),
                name(each.baseline),
                judged_cell(each.result, written_signed(each.result.difference)),
                number(p_digits(each.result.p_adjusted)),
            ]
        )
        for each in found.comparisons[:_MOST_PAIRS]
    ]
    columns = [column("Detector", numeric=False), column("Against", numeric=False)]
    columns += [column("Difference", f"{results.level} CI")]
    notes: list[Words] = [
        f"The p-values are adjusted by {ADJUSTMENTS[results.evaluation.settings.adjust]}.",
        left_to_json(_MOST_PAIRS, len(found.comparisons), "pairs"),
    ]
    return table("Paired differences in AUROC", [*columns, column("Adjusted p")], lines, notes)
