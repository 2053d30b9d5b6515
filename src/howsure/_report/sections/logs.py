"""What the logs say beside the score: their own headline, tasks, repeats, time and cost."""

from collections.abc import Sequence

from howsure._core.results import Estimate
from howsure._core.wording import counted
from howsure._evaluation.record.logs import LoggedSystem, LogsInfo
from howsure._report.document import Block, Finding, Heading, Paragraph, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import in_percent, rounded, written, written_difference
from howsure._report.phrases import left_to_json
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
from howsure._report.text import Text, capitalised, joined, name, number, say, series

_MOST_SYSTEMS = 12


def section(results: Results) -> Section | None:
    found = results.evaluation.logs
    if found is None:
        return None
    shown = found.systems[:_MOST_SYSTEMS]
    blocks: list[Block] = [Finding(_checked(found)), _runs(results, found, shown)]
    if found.tasks > 1:
        blocks += [Heading(say("Tasks")), _averages(results, found, shown)]
    if repeated := [each for each in shown if each.repeats]:
        about = "Repeats of an item make one score, and count as one piece of evidence."
        blocks += [Heading(say("Repeats")), Paragraph(say(about)), *_repeats(results, repeated)]
    return Section("runs", "The runs", tuple(blocks))


def headlines(results: Results) -> list[Text]:
    found = results.evaluation.logs
    if found is None:
        return []
    model, said = found.systems[0], [_scored_faults(found)]
    if model.macro is not None:
        opening = f"That counts each item once. With each of {found.tasks:,} tasks once, it is "
        said.append(say(opening, written(model.macro).in_full(), "."))
    if model.repeats is not None:
        said.append(
            say(
                "The repeats of ",
                name(model.system),
                " differ on ",
                in_percent(model.repeats.varying),
                " of the items.",
            )
        )
    return [each for each in said if each]


def _scored_faults(found: LogsInfo) -> Text:
    """These count as the log scored them, so whoever reads the score must know of them."""
    sentences = []
    for key, what in (
        ("invalid", "The filter found no answer in"),
        ("scored_errors", "An error ended"),
    ):
        counts = [
            say(
                f"{getattr(each, key):,} of the {counted(each.samples, 'sample')} of ",
                name(each.system),
            )
            for each in found.systems
            if getattr(each, key)
        ]
        if counts:
            sentences.append(say(what, " ", series(counts, most=3), "."))
    return joined([*sentences, "They count as the log scored them."]) if sentences else ()


def _checked(found: LogsInfo) -> Text:
    every = [each for system in found.systems for each in system.headlines]
    if not every:
        return say("There is no logged figure to check the scores against.")
    figures = counted(len(every), "logged figure")
    if differing := sum(bool(each.explanation) for each in every):
        return say(f"Of {figures}, {differing:,} counted the samples in another way.")
    return say(f"The scores add up to the {figures.removeprefix('1 ')}.")


def _optional(estimate: Estimate | None) -> Entry:
    return "not logged" if estimate is None else estimate_cell(estimate)


def _runs(results: Results, found: LogsInfo, shown: Sequence[LoggedSystem]) -> Table:
    amounts = {
        k: t
        for k, t in (("seconds", "Seconds"), ("cost", "Cost"))
        if any(getattr(e, k) for e in shown)
    }
    counts = ["samples", "errors", "unscored", *["invalid"] * any(e.invalid for e in shown)]
    lines = [
        Draft(
            [
                name(each.system),
                estimate_cell(results.estimate(results.primary, results.system(each.system))),
                *(_optional(getattr(each, key)) for key in amounts),
                *(count_cell(getattr(each, key)) for key in counts),
            ]
        )
        for each in shown
    ]
    columns = [column("System", numeric=False), column(capitalised(results.primary.title))]
    columns += [
        *(column(title, "per call") for title in amounts.values()),
        *(column(key.capitalize()) for key in counts),
    ]
    notes = [
        say(
            name(system.system),
            f": logged {each.logged:.6g}, recomputed {each.recomputed:.6g}. {each.explanation}",
        )
        for system in shown
        for each in [own for own in system.headlines if own.explanation][:3]
    ]
    notes.append(left_to_json(len(shown), len(found.systems), "systems"))
    return table(f"Each run, with {results.level} CIs", columns, lines, notes)


def _averages(results: Results, found: LogsInfo, shown: Sequence[LoggedSystem]) -> Table:
    lines = []
    for each in shown:
        gap, micro = (
            each.macro_versus_model,
            results.estimate(results.primary, results.system(each.system)),
        )
        versus = (
            judged_cell(gap, written_difference(gap.difference, results.primary)) if gap else ""
        )
        lines.append(
            Draft([name(each.system), estimate_cell(micro), estimate_cell(each.macro), versus])
        )
    columns = [
        column("System", numeric=False),
        column("Micro", "each item once"),
        column("Macro", "each task once"),
    ]
    columns.append(
        column(
            say(name(results.model.name), " minus it"),
            "macro" + ", in points" * results.primary.share,
        )
    )
    note = (
        "Both speak of further items of these very tasks. The slices have each task's own figure."
    )
    return table(
        f"Averages over {found.tasks:,} tasks, with {results.level} CIs", columns, lines, [note]
    )


def _repeats(results: Results, shown: Sequence[LoggedSystem]) -> list[Block]:
    steadiness, passing = [], []
    for system, own in ((name(each.system), each.repeats) for each in shown if each.repeats):
        count = joined(dict.fromkeys([f"{own.least:,}", f"{own.most:,}"]), " to ")
        varying = percent_cell(own.varying)
        steadiness.append(Draft([system, count, varying, number(rounded(own.spread))]))
        passing += [
            Draft([f"k = {e.k}", estimate_cell(e.any), estimate_cell(e.all)], system)
            for e in own.passing
        ]
    columns = [
        column("System", numeric=False),
        column("Repeats"),
        column("Items that vary"),
        column("Spread", "within an item"),
    ]
    blocks: list[Block] = [
        table(f"Variation between repeats, with {results.level} CIs", columns, steadiness)
    ]
    columns = [
        column("Attempts", numeric=False),
        column("pass@k", "at least one passes"),
        column("pass^k", "all pass"),
    ]
    return [
        *blocks,
        *(
            [table(f"Several attempts, with {results.level} CIs", columns, passing)]
            if passing
            else []
        ),
    ]
