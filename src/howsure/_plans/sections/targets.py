"""Each target and claim against its interval, and what an unmet target would take."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from howsure._core.document.blocks import Block, Cell, Figure, Heading, Paragraph, Section, Table
from howsure._core.document.charts import Dot, IntervalChart, Role
from howsure._core.document.numbers import PERCENT, rounded
from howsure._core.document.tables import Draft, column, count_cell, table, written_cell
from howsure._core.document.text import (
    Text,
    Words,
    abridged,
    capital,
    joined,
    name,
    number,
    plain,
    say,
    sentence,
    series,
    strong,
)
from howsure._core.wording import counted, listed
from howsure._engine.page.phrases import capped, more_data, positives, slice_name, where, why
from howsure._engine.page.results import Results
from howsure._engine.record.writeup import ClaimResult, Quantity, Shortfall, TargetResult
from howsure._plans.sections.quantities import (
    amount,
    demand,
    digits,
    requirement,
    result_digits,
    subject,
    unit_of,
)
from howsure._tasks.classification.parity import FIGURES
from howsure.calibration._saved import CalibrationPart

_MOST_CHARTS, _MOST_TOLD = 5, 6
_ROLES: dict[str, Role] = {"missed": "flagged", "undecided": "baseline", "met": "good"}
_RULE = "A target is met if its whole interval clears the bar, and missed if none of it does."
_OUTCOMES = {"supported": "holds", "contradicted": "does not hold"}


def tally(targets: Sequence[TargetResult]) -> Text:
    counts = Counter[str](each.outcome for each in targets)
    if len(counts) == 1:
        every = {1: "The target is", 2: "Both targets are"}.get(len(targets))
        return say(every or f"All {len(targets)} targets are", f" {targets[0].outcome}")
    parts = [
        f"{counts[kind]} {'is' if counts[kind] == 1 else 'are'} {kind}"
        for kind in _ROLES
        if counts[kind]
    ]
    return say(f"Of {len(targets)} targets, {listed(parts)}")


def worst_first(targets: Sequence[TargetResult]) -> list[TargetResult]:
    return sorted(targets, key=lambda each: [*_ROLES].index(each.outcome))


def shortfall(results: Results, target: TargetResult) -> Text:
    """`it finds 46.2% of the late rows, and needs 60%`."""
    found, digits = target.found, result_digits(results, target)
    figure = digits.alone if target.outcome == "missed" else digits.in_full()
    is_plain = not (found.versus or found.stress) and found.estimate.value is not None
    if found.metric == "recall" and is_plain and target.at_most is None:
        place = say(" ", where(results, found.slice)) if found.slice else ()
        needs = amount(found, target.at_least or 0)
        return say(
            "it finds ", figure, " of the ", positives(results), place, ", and needs ", needs
        )
    whose = "the " if found.versus or found.system != results.model.name else "its "
    return say(
        whose, subject(results, found), " is ", figure, ", and must be ", requirement(target)
    )


def targets_table(results: Results) -> Table:
    lines = []
    for each in results.targets:
        what = subject(results, each.found, opening=True)
        label = Cell(what, name(each.name) if each.name else ())
        outcome = say(each.outcome) if each.outcome == "met" else strong(each.outcome)
        result = written_cell(each.found.estimate, result_digits(results, each))
        lines.append(Draft([label, outcome, requirement(each), result]))
    columns = [column(title, numeric=False) for title in ("Target", "Verdict", "Must be")]
    return table("", [*columns, column("Result")], lines)


def figure(results: Results) -> Figure | None:
    drawn = [each for each in worst_first(results.targets) if each.found.estimate.value is not None]
    charts = tuple(_chart(results, each) for each in drawn[:_MOST_CHARTS])
    left = len(results.targets) - len(charts)
    caption = f"{counted(left, 'more target is', 'more targets are')} below." * bool(left)
    return Figure(charts, say(caption)) if charts else None


def section(results: Results) -> Section | None:
    writeup = results.evaluation.writeup
    if writeup is None or not (writeup.targets or writeup.claims):
        return None
    unmet = [each for each in worst_first(writeup.targets) if each.outcome != "met"]
    lines = [*capped([_outlook(results, each) for each in unmet], _MOST_TOLD, "target")]
    lines += [say(_RULE)] * bool(writeup.targets) + claim_sentences(results, writeup.claims)
    details: list[Block] = []
    if writeup.targets:
        details.append(replace(targets_table(results), caption=say("The targets")))
    for each in unmet:
        if each.shortfall and each.found.metric not in FIGURES:  # Those have their own section.
            details += _missed(results, each, each.shortfall)
    details += _claims_table(results, writeup.claims)
    finding = say("It meets every target" if writeup.targets else "The plan sets no target")
    if unmet:
        names = [subject(results, each.found) for each in unmet if each.outcome == unmet[0].outcome]
        opening = "It falls short on " if unmet[0].shortfall else "It may fall short on "
        finding = say(opening, series(names, 2))
    return Section("targets", "Targets", finding, tuple(lines), None, tuple(details))


def _chart(results: Results, target: TargetResult) -> IntervalChart:
    found, digits = target.found.estimate, result_digits(results, target)
    bars = [each for each in (target.at_least, target.at_most) if each is not None]
    ends, tip = (found.value, found.low, found.high), plain(digits.in_full())
    label = "Undecided" if target.outcome == "undecided" else f"Target {target.outcome}"
    dot = Dot(label, *ends, plain(digits.alone), _ROLES[target.outcome], tip=tip)
    needs = f"needs {plain(requirement(target))}".replace("-", "\N{MINUS SIGN}")
    title = plain(subject(results, target.found, opening=True))
    band = (bars[0], bars[1]) if len(bars) == 2 else None
    return IntervalChart(title, "", (dot,), bars[0], band, mark=needs, ticks=None)


def _outlook(results: Results, target: TargetResult) -> Text:
    """How far off a missed target is, or what would decide an undecided one."""
    what = subject(results, target.found, opening=True)
    if target.shortfall is None:
        return say(what, " is undecided. ", to_decide(target))
    gap = unit_of(target.found, results).change(target.shortfall.gap, signed=False)
    moved = target.shortfall.retuned
    retuned = moved and say(
        say(" At a threshold of ", number(rounded(moved.threshold)), " it would be undecided, "),
        say("with a recall of ", PERCENT.level(moved.recall).alone),
        say(" and a precision of ", PERCENT.level(moved.precision).alone, "."),
    )
    return say(what, " misses by ", gap.in_full(), ".", retuned or ())


def to_decide(target: TargetResult) -> Text:
    found, estimate = target.found, target.found.estimate
    if estimate.low is None:
        return say("It has no interval to be judged on. ", why(estimate.reason))
    if target.leans is None:
        return say(
            f"Its interval clears the bar, but leaves out {counted(found.failed, 'call')} that "
            "failed. Mend those, and run the stress test again."
        )
    if more := more_data(target.rows_needed, found.rows):
        return say(f"It would take {more} to settle.")
    return say("Its estimate is near the bar, so settling it could take far more data.")


def _missed(results: Results, target: TargetResult, shortfall: Shortfall) -> list[Block]:
    found = target.found
    blocks: list[Block] = [Heading(say("Missed: ", demand(results, target)))]
    if whole := [e.slice for e in shortfall.causes if e.slice and e.closes >= 1]:
        rows = say("Without the rows ", where(results, whole[0]))
        blocks.append(Paragraph(say(rows, ", the estimate would reach the bar.")))
    blocks += [_causes(results, found, shortfall)] if shortfall.causes else []
    closing = (
        _under_stress(found, shortfall) if found.stress else _closing(results, found, shortfall)
    )
    return [*blocks, Paragraph(say(strong("To close it."), " ", closing))]


def _causes(results: Results, found: Quantity, shortfall: Shortfall) -> Table:
    tests, lines = {True: "clearly weaker", False: "no clear weakness", None: ""}, []
    for each in shortfall.causes:
        alone = replace(found.estimate, value=each.then, low=None, high=None)
        then = digits(found.model_copy(update={"estimate": alone}), results).alone
        rows = Cell(slice_name(each.slice) or say(each.errors or ""), say(tests[each.weaker]))
        closed = "all" if each.closes >= 1 else number(f"{min(each.closes, 0.99):.0%}")
        group = say("If these rows were left out" if each.slice else "If these were put right")
        lines.append(Draft([rows, count_cell(each.rows), then, closed], group))
    unit = "judgements" if shortfall.are_judgements else ""
    columns = [column("Rows", numeric=False), column("How many", unit)]
    columns += [column("The estimate", "would be"), column("Share of the gap", "that is closed")]
    note = (
        "These were picked because they look worst on these rows, so they have no "
        "intervals. They can overlap, and need not add up."
    )
    caption = say("What accounts for the gap in ", subject(results, found))
    return table(caption, columns, lines, [note])


def _under_stress(found: Quantity, shortfall: Shortfall) -> Text:
    if found.severity is None:
        return say("The model must get such cases right. The section on stress has examples.")
    limit = "It is not met at any milder severity that was tried."
    if shortfall.met_at is not None:
        limit = f"It is met up to a severity of {shortfall.met_at:g}."
    return say(limit, " The model must cope with such inputs, or they must be kept from it.")


def _closing(results: Results, found: Quantity, shortfall: Shortfall) -> Text:
    more = "More test rows would narrow the interval, but are unlikely to lift it over the bar."
    if found.metric in ("ece", "calibration_slope"):
        return say(_recalibrated(results), " ", more)
    if found.metric == "interval_coverage":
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
            f"The estimate would reach the bar if about {which}. Meeting the target takes more, "
            "since the whole range must clear the bar."
        )
    retuned = "Choose any new threshold on validation rows." * (shortfall.retuned is not None)
    return joined([mend, retuned, more])


def _recalibrated(results: Results) -> Text:
    found = results.of(CalibrationPart).recalibration
    if found is None or found.after is None:
        return say(
            'Fit a calibrator on other rows; the plan\'s key "calibrate" shows what one would gain.'
        )
    after = PERCENT.change(found.after.debiased, signed=False).in_full()
    return say(f"After {found.title}, the calibration error would be ", after, ".")


def claim_sentences(results: Results, claims: Sequence[ClaimResult]) -> list[Text]:
    """One for each claim that does not hold or may not; and for those that do, if none is such."""
    told = [each for each in claims if each.outcome != "supported"] or claims[:3]
    said = ((_stated(results, e), _OUTCOMES.get(e.outcome, "is undecided")) for e in told)
    return [say("The authors' claim that it is ", claim, f" {verdict}.") for claim, verdict in said]


def _stated(results: Results, claim: ClaimResult) -> Text:
    parts: list[Words] = [claim.claim]
    if claim.up_to is not None:
        parts.append(f" up to a severity of {claim.up_to:g}")
    elif claim.found is not None and claim.found.severity is not None:
        parts.append(" at every severity")
    if (found := claim.found) is not None:
        parts.append(f" on {abridged(found.title)}" * (found.metric != "ece"))
        parts.append(say(" ", where(results, found.slice)) if found.slice else "")
        if claim.within is not None:
            parts.append(say(" to within ", amount(found, claim.within, signed=False)))
    return say(*parts)


def _claims_table(results: Results, claims: Sequence[ClaimResult]) -> list[Block]:
    lines = []
    for each in claims:
        stated = Cell(
            capital(_stated(results, each)), say("not registered" * (not each.registered))
        )
        verdict = _OUTCOMES.get(each.outcome, "undecided")
        lines.append(Draft([stated, verdict, _evidence(results, each)]))
    columns = [column(title, numeric=False) for title in ("Claim", "Verdict", "Evidence")]
    note = "Unlike a target, a claim does not decide whether the model is ready."
    caption = "The authors' claims against the evidence"
    return [table(caption, columns, lines, [note])] if claims else []


def _evidence(results: Results, claim: ClaimResult) -> Text:
    reason = sentence(claim.reason or "")
    if (found := claim.found) is None:
        return say(reason)
    what = subject(results, found, opening=True)
    if found.estimate.low is None:
        return say(what, " has no interval. ", why(found.estimate.reason))
    bars = () if claim.within is None else (claim.within, -claim.within)
    failed = f"That leaves out {found.failed:,} failed calls." * bool(found.failed)
    return joined([say(what, ": ", digits(found, results, bars).in_full(), "."), failed, reason])
