"""How well inputs that the system is not meant for are noticed."""

from howsure._core.document.blocks import Brief, Figure, Paragraph, Section, Status, Table
from howsure._core.document.charts import IntervalChart, dot_of
from howsure._core.document.numbers import PERCENT, in_percent, p_digits
from howsure._core.document.tables import (
    Draft,
    Entry,
    change_cell,
    column,
    estimate_cell,
    judged_cell,
    percent_cell,
    table,
)
from howsure._core.document.text import Words, joined, name, number, say, sentence, series
from howsure._core.wording import percent
from howsure._engine.page.phrases import left_to_json, methods_note
from howsure._engine.page.questions import CONDITIONS
from howsure._engine.page.results import Results
from howsure.abstention._saved import AbstentionPart, NamedDetection, OutOfScope

_MOST_DETECTORS = 13
_MOST_PAIRS = 30


def section(results: Results) -> Section | None:
    found = results.of(AbstentionPart).out_of_scope
    if found is None or not found.detectors:
        return None
    detectors = found.detectors[:_MOST_DETECTORS]
    keep = percent(detectors[0].result.keep)
    about = [
        f"{found.rows_out_of_scope:,} rows are out of scope, and {found.rows_in_scope:,} in.",
        say("Answering every row, the accuracy is ", in_percent(found.accuracy), ".")
        if found.accuracy
        else "",
        *(
            say(name(each.detector), ": ", sentence(note.message))
            for each in detectors
            for note in each.result.warnings
        ),
    ]
    dots = tuple(dot_of(each.detector, each.result.caught, PERCENT) for each in detectors)
    subtitle = f"keeping {keep} of the others"
    chart = IntervalChart("Out-of-scope inputs caught", subtitle, dots, ticks="percent")
    details = Paragraph(joined(about)), _detectors(results, detectors, keep)
    # Of the first detector, since the one that looks best was picked by looking.
    first, caught = detectors[0].detector, detectors[0].result.caught
    finding = say("It catches ", PERCENT.level(caught).alone, " of out-of-scope inputs")
    how = say("That is by ", name(first), f", while it keeps {keep} of the others: ")
    better = [
        name(each.detector)
        for each in found.comparisons
        if each.baseline == first and each.result.verdict == "better"
    ]
    rivals = say(" Better detectors: ", series(better), ".") if better else ()
    text = say(finding, f", while keeping {keep} of the others.")
    return Section(
        "out-of-scope",
        "Out of scope",
        finding,
        (say(how, in_percent(caught), ".", rivals),),
        Figure((chart,), ()),
        (*details, *([_pairs(found)] if found.comparisons else [])),
        (Brief(CONDITIONS, Status("Measured", "plain"), text),),
    )


def _detectors(results: Results, detectors: tuple[NamedDetection, ...], keep: str) -> Table:
    has_gain = detectors[0].result.gain is not None
    columns = [
        column("Detector", numeric=False),
        column("AUROC"),
        column("Caught", f"keeping {keep}"),
    ]
    columns += [column("Accuracy", "on what is kept"), column("Gain")] * has_gain
    columns.append(column("In-scope lost", f"catching {keep}"))
    lines = []
    for each in detectors:
        found = each.result
        gains: list[Entry] = []
        if has_gain and found.gain is not None:
            gains = [
                percent_cell(found.accuracy),
                change_cell(found.gain, PERCENT),
            ]
        cells = [estimate_cell(found.auroc), percent_cell(found.caught), *gains]
        lines.append(Draft([name(each.detector), *cells, percent_cell(found.rejected)]))
    first = detectors[0].result
    notes: list[Words] = [
        "AUROC: the chance that an out-of-scope input scores above one in scope.",
        f"Caught: the share of out-of-scope inputs that are flagged when at least {keep} of "
        "in-scope ones are kept. Lost: the share of in-scope inputs that are flagged when at "
        f"least {keep} of out-of-scope ones are caught. Intervals allow for the doubt in those "
        "thresholds.",
        methods_note(results, "Intervals", [first.auroc.method, first.caught.method]),
    ]
    return table("Each detector", columns, lines, notes)


def _pairs(found: OutOfScope) -> Table:
    lines = [
        Draft(
            [
                name(each.detector),
                name(each.baseline),
                judged_cell(each.result),
                number(p_digits(each.result.p_adjusted)),
            ]
        )
        for each in found.comparisons[:_MOST_PAIRS]
    ]
    columns = [column("Detector", numeric=False), column("Against", numeric=False)]
    columns += [column("Difference")]
    notes: list[Words] = [
        left_to_json(_MOST_PAIRS, len(found.comparisons), "pairs"),
    ]
    return table("Paired differences in AUROC", [*columns, column("Adjusted p")], lines, notes)
