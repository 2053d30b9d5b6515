"""Weak slices that nobody declared: those that were confirmed, or what could have been missed."""

from howsure._core.results import Estimate
from howsure._core.wording import counted
from howsure._evaluation.record import SliceSearch
from howsure._report.document import Block, Cell, Finding, Heading, Paragraph, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import (
    Written,
    p_digits,
    rounded,
    share_text,
    written,
    written_change,
    written_percent,
)
from howsure._report.phrases import methods_note
from howsure._report.tables import Draft, column, estimate_cell, percent_cell, table
from howsure._report.text import Text, capitalised, joined, name, number, quote, say, series
from howsure.slices._results import WeakSlice
from howsure.slices._search import are_too_few

_NOT_RUN = say(
    "No search for weak slices was made: it needs 30 rows to search and 30 others to test."
)


def section(results: Results) -> Section | None:
    searches = results.evaluation.searches
    if not searches:
        return None
    if _did_not_run(searches[0]):
        return Section("search", "Search for weak slices", (Finding(_NOT_RUN),))
    blocks: list[Block] = []
    for each in searches:
        if each.baseline is None:
            blocks += [Finding(_finding(each)), Paragraph(_how(each))]
        else:
            blocks += [Heading(say("Worse than the baseline")), Paragraph(_finding(each))]
        blocks += [_table(results, each)] if each.findings else []
        blocks.append(Paragraph(_missable(each)))
    return Section("search", "Search for weak slices", tuple(blocks))


def headlines(results: Results) -> list[Text]:
    """That nothing was found against the baseline is left to the section."""
    if any(map(_did_not_run, results.evaluation.searches)):
        return [_NOT_RUN]
    return [
        joined([_finding(each), () if each.findings else _missable(each, brief=True)])
        for each in results.evaluation.searches
        if each.findings or each.baseline is None
    ]


def _did_not_run(search: SliceSearch) -> bool:
    return are_too_few(search.effort.rows_searched, search.effort.rows_confirming)


def _level(search: SliceSearch, estimate: Estimate) -> Written:
    return written_percent(estimate) if search.share else written(estimate)


def _finding(search: SliceSearch) -> Text:
    what = say("weak slice") if search.baseline is None else say("slice")
    than = (
        () if search.baseline is None else say(" on which it is worse than ", name(search.baseline))
    )
    if not search.findings:
        return say("The search confirmed no ", what, than, ".")
    first, count = search.findings[0], len(search.findings)
    return say(
        say(f"The search confirmed {count} ", what, "s" * (count > 1), than, ". "),
        say("Where ", quote(first.rule), f" ({share_text(first.share)} of the rows), "),
        say(against_others(search, first), "."),
    )


def against_others(search: SliceSearch, found: WeakSlice) -> Text:
    whose = say("elsewhere") if search.baseline is None else say("for ", name(search.baseline))
    own, others = _level(search, found.loss).in_full(), _level(search, found.others).value
    return say(f"the {search.loss} is ", own, ", against ", number(others), " ", whose)


def _how(search: SliceSearch) -> Text:
    effort = search.effort
    return say(
        f"Rules of up to three conditions were sought on {effort.rows_searched:,} rows, in ",
        series([name(each) for each in effort.columns], most=12),
        ". ",
        f"{counted(effort.candidates, 'was', 'were')} then tested on "
        f"{effort.rows_confirming:,} other rows. " * bool(effort.candidates),
        "The figures here are from those, and a rule says where the model is weak but not why."
        * bool(search.findings),
    )


def _missable(search: SliceSearch, *, brief: bool = False) -> Text:
    def size(gap: float) -> str:
        return f"{rounded(100 * gap, digits=2)} points" if search.share else rounded(gap, digits=2)

    def listing(gaps: list[tuple[float, float | None]]) -> Text:
        parts = [
            f"{'any gap' if gap is None else f'a gap under {size(gap)}'} in {share:.0%} of the rows"
            for share, gap in gaps
        ]
        return series(parts, last="or")

    found = search.effort.missable[1:2] if brief else search.effort.missable
    across = listing([(each.share, each.gap) for each in found])
    whole = listing([(each.share, each.gap_of_groups) for each in found])
    groups = (
        say("; in a slice of whole groups or blocks of time, ", whole) if whole != across else ()
    )
    return say(f"In the {search.loss}, it may well have missed ", across, groups, ".")


def _table(results: Results, search: SliceSearch) -> Table:
    lines = [
        Draft(
            [
                Cell(quote(each.rule), say(f"{each.rows:,} rows, {share_text(each.share)}")),
                estimate_cell(each.loss, _level(search, each.loss)),
                estimate_cell(each.others, _level(search, each.others)),
                estimate_cell(each.gap, written_change(each.gap, share=search.share)),
                percent_cell(each.explained),
                number(p_digits(each.p_adjusted)),
            ]
        )
        for each in search.findings
    ]
    columns = [
        column("Slice", numeric=False),
        column("On the slice"),
        column("Elsewhere" if search.baseline is None else name(search.baseline)),
        column("Gap", "in points" * search.share),
        column("Explains"),
        column("Adjusted p"),
    ]
    notes = [
        say("Merged into ", quote(each.rule), ": ", joined(map(quote, each.merged), "; "), ".")
        for each in search.findings
        if each.merged
    ]
    methods = [e.method for each in search.findings for e in (each.loss, each.gap, each.explained)]
    meaning = (
        "Explains: the share of all the model's loss that closing the gap would remove. Slices "
        "can overlap, so these need not add up."
    )
    return table(
        f"{capitalised(search.loss)} on held-out rows, with {results.level} confidence intervals",
        columns,
        lines,
        [joined([meaning, methods_note(results, "Intervals", methods)]), *notes],
    )
