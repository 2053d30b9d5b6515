"""The model against the way that the job is done today, and the two together."""

from howsure._core.document.blocks import Block, Heading, Paragraph, Section, Table
from howsure._core.document.numbers import in_percent, share_text
from howsure._core.document.tables import (
    Draft,
    change_cell,
    column,
    estimate_cell,
    percent_cell,
    table,
)
from howsure._core.document.text import Text, capitalised, joined, name, say
from howsure._core.wording import counted
from howsure._engine.page.comparisons import evidence, standings, verdict_cell
from howsure._engine.page.results import Results
from howsure.process._results import Overlap
from howsure.process._saved import Process, ProcessPart
from howsure.process._sections import handover


def section(results: Results) -> Section | None:
    found = results.of(ProcessPart).process
    if found is None:
        return None
    blocks: list[Block] = [Paragraph(_basis(results, found)), _side_by_side(results, found)]
    if overlap := found.result.overlap:
        blocks += [
            Heading(say("Do they make the same errors?")),
            *_overlap(results, found, overlap),
        ]
    title = results.primary.title
    compared = results.overall_comparisons([results.primary], [results.system(found.system)])
    finding = say(f"On {title}, it is ", standings(results, compared), ", the current process")
    together = joined([handover.told(results, found), handover.doubt(results, found)])
    lines = filter(None, [*(evidence(results, each) for each in compared), together])
    details = *blocks, *handover.blocks(results, found)
    figure = handover.figure(results, found)
    return Section("process", "Current process", finding, tuple(lines), figure, details)


def _basis(results: Results, found: Process) -> Text:
    rows, people, used = found.result.rows, found.result.people, results.evaluation.rows.used
    parts: list[Text | str] = [
        f"Both are scored by the same rules, on the same {counted(found.cases, 'row')}."
    ]
    named = bool(results.evaluation.settings.id or results.evaluation.design.group)
    if people is not None:
        parts.append(
            f"There are {counted(rows, 'judgement')} by {counted(people, 'person', 'people')}, and "
            "each counts once."
            + " The intervals allow for both the cases and the people."
            * (people > 1 and named)
        )
    if found.model_elsewhere is not None:
        parts += [
            say(f"On the other {used - found.cases:,}, which ", name(found.system), " did not do,"),
            say(
                f"the model's {results.primary.title} is ",
                results.unit(results.primary).level(found.model_elsewhere).in_full(),
            ),
        ]
        return say(
            joined(parts),
            ". Unless the rows were picked at random, the comparison may not hold there.",
        )
    return joined(parts)


def _side_by_side(results: Results, found: Process) -> Table:
    current, there = results.system(found.system), {each.metric: each for each in found.model_there}
    lines = []
    for metric in results.metrics:
        if compared := results.comparison(metric, current):
            cells = [
                estimate_cell(there.get(metric.name), results.unit(metric)),
                estimate_cell(results.estimate(metric, current), results.unit(metric)),
            ]
            title = capitalised(metric.title)
            lines.append(
                Draft(
                    [
                        title,
                        *cells,
                        change_cell(compared.difference, results.unit(metric)),
                        verdict_cell(results, compared),
                    ]
                )
            )
    for label, field in (("Seconds per item", "seconds"), ("Cost per item", "cost")):
        pair = [
            getattr(each, field)
            for each in (found.result.model_effort, found.result.current_effort)
        ]
        if any(pair):
            spent = [estimate_cell(each) if each else say("not given") for each in pair]
            lines.append(Draft([label, *spent, "", ""]))
    columns = [column("Figure", numeric=False), column(name(results.model.name))]
    columns += [column(name(found.system)), column("Difference"), column("Verdict", numeric=False)]
    return table("On the rows that both did", columns, lines)


def _overlap(results: Results, found: Process, overlap: Overlap) -> list[Block]:
    model, current = name(results.model.name), name(found.system)
    mended: Text = say(model, " makes no error on these rows.")
    if overlap.mended.value is not None:
        mended = say(
            say("Of the errors of ", model, ", ", current, " gets "),
            say(in_percent(overlap.mended), " right."),
        )
    chance = (
        f"Both are wrong on {share_text(overlap.both_wrong.value or 0)} of the rows; if their "
        f"errors were unrelated, that would be {share_text(overlap.by_chance)}."
    )
    lines = [
        Draft(["Both", percent_cell(overlap.both_wrong)]),
        Draft([say("Only ", model), percent_cell(overlap.only_model_wrong)]),
        Draft([say("Only ", current), percent_cell(overlap.only_current_wrong)]),
    ]
    columns = [
        column("Who is wrong", numeric=False),
        column("Share of rows"),
    ]
    return [Paragraph(joined([mended, chance])), table("The overlap of errors", columns, lines)]
