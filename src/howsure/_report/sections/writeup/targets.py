"""Each target against its interval, and for one that is not met, what it would take."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from howsure._core.wording import counted
from howsure._evaluation.record.writeup import Cause, Quantity, Shortfall, TargetResult
from howsure._report.charts import Dot, IntervalChart, Role
from howsure._report.document import (
    Block,
    Cell,
    Figure,
    Finding,
    Heading,
    Paragraph,
    Section,
    Table,
)
from howsure._report.lookup import Results
from howsure._report.numbers import rounded, written, written_change
from howsure._report.phrases import slice_name, why
from howsure._report.sections.writeup import claims
from howsure._report.sections.writeup.figures import (
    demand,
    digits,
    is_in_points,
    requirement,
    result_digits,
    subject,
)
from howsure._report.tables import Draft, column, count_cell, estimate_cell, table
from howsure._report.text import Text, abridged, joined, name, number, plain, say, strong

_MOST_CHARTS = 12
_RULE = (
    "A target is met if its whole interval clears the bar, missed if none of it does, and "
    "otherwise undecided."
)


def tally(targets: Sequence[TargetResult]) -> Text:
    counts = Counter(each.outcome for each in targets)
    if not targets:
        return say("No target was set.")
    if len(counts) == 1:
        every = {1: "The target is ", 2: "Both targets are "}.get(len(targets))
        return say(every or f"All {len(targets)} targets are ", strong(targets[0].outcome), ".")
    parts = [
        say(f"{counts[kind]} {'is' if counts[kind] == 1 else 'are'} ", strong(kind))
        for kind in ("missed", "undecided", "met")
        if counts[kind]
    ]
    return say(f"Of {len(targets)} targets, ", joined(parts[:-1], ", "), " and ", parts[-1], ".")


def targets_table(results: Results, targets: Sequence[TargetResult]) -> Table:
    lines = []
    for place, each in enumerate(targets, 1):
        shown, what = result_digits(each), subject(results, each.found, opening=True)
        shown = replace(shown, value=shown.value + shown.unit)
        label = Cell(say(f"{place}. ", what), name(each.name) if each.name else ())
        outcome = say(each.outcome) if each.outcome == "met" else strong(each.outcome)
        lines.append(
            Draft([label, outcome, requirement(each), estimate_cell(each.found.estimate, shown)])
        )
    columns = [column(title, numeric=False) for title in ("Target", "Verdict", "Must be")]
    columns.append(column("Result", f"{results.level} CI"))
    return table("The targets", columns, lines, [_RULE])


def section(results: Results) -> Section | None:
    writeup = results.evaluation.writeup
    if writeup is None or not (writeup.targets or writeup.claims):
        return None
    numbered = list(enumerate(writeup.targets, 1))
    blocks: list[Block] = [Finding(joined([tally(writeup.targets), claims.tally(writeup.claims)]))]
    drawn = [(place, each) for place, each in numbered if each.found.estimate.value is not None]
    if charts := tuple(_chart(results, *each) for each in drawn[:_MOST_CHARTS]):
        caption = f"Each target's {results.level} interval. The line, or the band, is its bar."
        blocks.append(Figure(charts, say(caption)))
    for outcome in ("missed", "undecided"):
        for place, each in (pair for pair in numbered if pair[1].outcome == outcome):
            blocks.append(Heading(say(f"Target {place} is {outcome}: ", demand(results, each))))
            blocks += (
                _missed(results, each) if each.shortfall else [Paragraph(_undecided(results, each))]
            )
    blocks += claims.blocks(results, writeup.claims)
    return Section("targets", "Targets and claims" if writeup.claims else "Targets", tuple(blocks))


def _chart(results: Results, place: int, target: TargetResult) -> IntervalChart:
    found, scale = target.found.estimate, 100 if is_in_points(target.found) else 1
    value, low, high = (
        None if e is None else e * scale for e in (found.value, found.low, found.high)
    )
    bars = [each * scale for each in (target.at_least, target.at_most) if each is not None]
    role: Role = "model" if target.outcome == "met" else "flagged"
    bar = plain(requirement(target)).replace("-", "\N{MINUS SIGN}")
    if len(bars) == 2:
        bar = bar.removeprefix("at least ").replace("and at most", "to")
    return IntervalChart(
        f"{place}. {plain(subject(results, target.found, opening=True))}",
        "",
        (Dot(bar, value, low, high, target.outcome, role),),
        reference=bars[0] if len(bars) == 1 else None,
        band=(bars[0], bars[1]) if len(bars) == 2 else None,
    )


def outlook(results: Results, target: TargetResult, called: str = "The target") -> Text:
    """How far off a missed target is, or what would decide an undecided one."""
    if target.shortfall is None:
        return say(f"{called} is undecided. ", _to_decide(results, target))
    gap = written_change(target.shortfall.gap, share=is_in_points(target.found), signed=False)
    return say(f"{called} is missed by ", gap.in_full(), ".")


def _to_decide(results: Results, target: TargetResult) -> Text:
    found, estimate = target.found, target.found.estimate
    if estimate.low is None:
        return say("It has no interval to be judged on. ", why(estimate.reason))
    if target.leans is None:
        return say(
            f"Its interval clears the bar, but leaves out {counted(found.failed, 'call')} that "
            "failed. Mend those, and run the stress test again."
        )
    if target.rows_needed is None:
        return say(
            "The estimate is so near the bar that no practical number of rows would decide it."
        )
    design, unit = results.evaluation.design, "inputs" if found.stress else "rows"
    unit += " of this slice" * bool(found.slice)
    groups = ", in as many times the groups," if design.groups or design.blocks else ""
    return say(
        f"If the estimate holds, about {target.rows_needed:,} {unit} in place of {found.rows:,}"
        f"{groups} would show it {target.leans} 80% of the time."
    )


def _found(results: Results, target: TargetResult) -> Text:
    if target.found.estimate.value is None:
        return ()
    return say("The ", subject(results, target.found), " is ", result_digits(target).in_full(), ".")


def _undecided(results: Results, target: TargetResult) -> Text:
    return joined([_found(results, target), outlook(results, target)])


def _missed(results: Results, target: TargetResult) -> list[Block]:
    assert target.shortfall is not None
    shortfall, found = target.shortfall, target.found
    blocks: list[Block] = [
        Paragraph(joined([_undecided(results, target), _where(results, target)]))
    ]
    blocks += [_causes(results, target, shortfall.causes)] if shortfall.causes else []
    closing = (
        _under_stress(found, shortfall) if found.stress else _closing(results, target, shortfall)
    )
    return [*blocks, Paragraph(say(strong("To close it."), " ", closing))]


def _where(results: Results, target: TargetResult) -> Text:
    causes = target.shortfall.causes if target.shortfall else ()
    if target.found.stress is not None or target.found.metric == "ece":
        return ()
    if not results.evaluation.slices:
        return say("No slices were declared, so nothing says on which rows the gap lies.")
    if not causes:
        return ()
    if whole := [slice_name(each.slice) for each in causes if each.slice and each.closes >= 1]:
        return say("Without the rows where ", whole[0], ", the estimate would reach the bar.")
    return say("No one slice accounts for all of the gap.")


def _causes(results: Results, target: TargetResult, causes: Sequence[Cause]) -> Table:
    found = target.found
    places, scale = len(digits(found).value.partition(".")[2]), 100 if is_in_points(found) else 1
    weaker = f"shown to be weaker on {abridged(found.title)}"
    tests = {True: weaker, False: f"not {weaker}", None: ""}
    lines = [
        Draft(
            [
                Cell(slice_name(each.slice) or say(each.errors or ""), say(tests[each.weaker])),
                count_cell(each.rows),
                number(f"{each.then * scale:{'+' * bool(found.versus)}z,.{places}f}"),
                "all" if each.closes >= 1 else number(f"{min(each.closes, 0.99):.0%}"),
            ],
            say("If these rows were left out" if each.slice else "If these were put right"),
        )
        for each in causes
    ]
    unit = "judgements" if target.shortfall and target.shortfall.are_judgements else ""
    columns = [column("Rows", numeric=False), column("How many", unit)]
    columns += [column("The estimate", "would be"), column("Share of the gap", "that is closed")]
    note = (
        "Exploratory: these were picked because they look worst on these rows, so they have no "
        "intervals. They can overlap, and need not add up."
    )
    return table(
        say("What accounts for the gap in ", subject(results, found)), columns, lines, [note]
    )


def _under_stress(found: Quantity, shortfall: Shortfall) -> Text:
    if found.severity is None:
        return say("The model must get such cases right. The section on stress has examples.")
    limit = "It is not met at any milder severity that was tried."
    if shortfall.met_at is not None:
        limit = f"It is met up to a severity of {shortfall.met_at:g}."
    return say(limit, " The model must cope with such inputs, or they must be kept from it.")


def _closing(results: Results, target: TargetResult, shortfall: Shortfall) -> Text:
    more = "More test rows would narrow the interval, but are unlikely to lift it over the bar."
    if target.found.metric in ("ece", "calibration_slope"):
        return say(_recalibrated(results), " ", more)
    if target.found.metric == "interval_coverage":
        return say("The prediction intervals must be fitted again, on other rows. ", more)
    if shortfall.is_within_reach is False:
        return say("Nothing would: on these rows, it would be missed with every error put right.")
    mend, noun = "", "judgement" if shortfall.are_judgements else "row"
    if shortfall.to_mend is not None:
        which = f"{counted(shortfall.to_mend, noun)}, the worst, were predicted perfectly"
        if shortfall.errors is not None:
            which = f"{shortfall.to_mend:,} of {counted(shortfall.errors, 'error')} were put right"
            which += ", counting one for each judgement" * shortfall.are_judgements
        mend = (
            f"The estimate would reach the bar if about {which}; to be shown met, it must pass it."
        )
    retuned: Text = ()
    if (moved := shortfall.retuned) is not None:
        retuned = say(
            say(
                "A threshold of ", number(rounded(moved.threshold)), " would reach it too, with a "
            ),
            say("precision of ", written(moved.precision).in_full(), " and a recall of "),
            say(written(moved.recall).in_full(), ". That was found on these very rows, so choose "),
            "any new threshold on validation rows, and test it on fresh ones.",
        )
    return joined([mend, retuned, more])


def _recalibrated(results: Results) -> Text:
    found = results.evaluation.recalibration
    if found is None or found.after is None:
        return say("Fit a calibrator on other rows; the key calibrate shows what one would gain.")
    after = written(found.after.debiased).in_full()
    return say(f"After {found.title}, the calibration error would be ", after, ".")
