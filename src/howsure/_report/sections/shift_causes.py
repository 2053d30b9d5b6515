"""What differs between settings beside the results: labels, inputs and the mix of slices."""

from collections.abc import Sequence

from howsure._report.document import Block, Cell, Heading, Paragraph
from howsure._report.lookup import Results
from howsure._report.numbers import p_digits, written_change
from howsure._report.phrases import left_to_json, methods_note
from howsure._report.tables import Draft, column, estimate_cell, judged_cell, percent_cell, table
from howsure._report.text import Text, Words, joined, name, number, quote, say, series
from howsure.slices._shift_results import Move, Setting

_MOST_LINES = 48


def moved_sentence(settings: Sequence[Setting]) -> Text:
    inputs = sorted(
        (m for s in settings for m in s.inputs if _is_shown(m)), key=_size, reverse=True
    )
    names = [name(each) for each in dict.fromkeys(each.column for each in inputs)]
    if any(each.labels and _is_shown(each.labels) for each in settings):
        names.insert(0, say("the labels"))
    return say("Shown to have moved: ", series(names), ".") if names else ()


def _is_shown(move: Move) -> bool:
    return move.comparison.verdict != "inconclusive"


def _size(move: Move) -> float:
    return abs(move.comparison.difference.value or 0)


def moves(results: Results, settings: Sequence[Setting]) -> list[Block]:
    compared = {move.column for each in settings for move in each.inputs}
    if not compared and not any(each.labels for each in settings):
        return []
    room = min(max(_MOST_LINES // len(settings) - 1, 3), 8)
    shown = [
        (s, m)
        for s in settings
        for m in filter(None, [s.labels, *[*filter(_is_shown, s.inputs)][:room]])
    ]
    total = sum(bool(s.labels) + sum(map(_is_shown, s.inputs)) for s in settings)
    lines = [
        Draft(
            [
                Cell(quote(move.name), say("the label" * (move is setting.labels))),
                *(percent_cell(e) for e in (move.reference, move.other)),
                judged_cell(
                    move.comparison, written_change(move.comparison.difference, share=True)
                ),
                number(p_digits(move.comparison.p_adjusted)),
            ],
            name(setting.name),
        )
        for setting, move in shown
    ]
    still = compared - {move.column for each in settings for move in each.inputs if _is_shown(move)}
    opening = joined(
        [
            moved_sentence(settings),
            say("Not shown to have moved: ", series([*map(name, sorted(still))], 8), ".")
            if still
            else "",
        ]
    )
    columns = [column("Share of rows with", numeric=False), column("Reference"), column("There")]
    columns += [column("Change", "in points"), column("Adjusted p")]
    notes: list[Words] = [
        "For each column, this is the category or range whose share most surely changed; its "
        "interval and test allow for that choice. The labels are one family of tests, and all the "
        "inputs another.",
        methods_note(results, "Changes", [move.comparison.difference.method for _, move in shown]),
        left_to_json(len(shown), total, "moves", "the largest"),
    ]
    caption = f"Labels, and the inputs that moved, with {results.level} confidence intervals"
    found = [table(caption, columns, lines, [joined(notes)])] if lines else []
    return [Heading(say("What moved")), *([Paragraph(opening)] if opening else []), *found]


def mixes(results: Results, settings: Sequence[Setting]) -> list[Block]:
    """A metric that does not depend on the mix of classes, such as AUC, has no such part."""
    metric, label = results.primary, results.evaluation.settings.label
    pairs = [(s, m) for s in settings for m in s.mixes if m.column != label or m.mix.value != 0]
    if not pairs:
        return []
    lines = [
        Draft(
            [
                name(mix.column),
                *(
                    estimate_cell(part, written_change(part, share=metric.share))
                    for part in (setting.metrics[0].comparison.difference, mix.mix, mix.within)
                ),
            ],
            name(setting.name),
        )
        for setting, mix in pairs[:_MOST_LINES]
    ]
    unit = "in points" * metric.share
    columns = [column("Slices of", numeric=False), column("Whole change", unit)]
    columns += [column("From the mix", unit), column("Within slices", unit)]
    notes: list[Words] = [
        "Within slices: the change that would remain if the rows there had the reference's mix of "
        "this column. The columns are taken one at a time, so their parts do not add up.",
        methods_note(results, "Intervals", [mix.mix.method for _, mix in pairs]),
        left_to_json(len(lines), len(pairs), "splits"),
    ]
    caption = f"The change in {metric.title}, split, with {results.level} confidence intervals"
    heading = Heading(say("Another mix, or a change within slices?"))
    return [heading, table(caption, columns, lines, [joined(notes)])]
