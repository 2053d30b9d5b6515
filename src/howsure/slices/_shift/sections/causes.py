"""What differs between settings beside the results: labels, inputs and the mix of slices."""

from collections.abc import Sequence

from howsure._core.document.blocks import Block, Cell, Heading, Paragraph
from howsure._core.document.numbers import PERCENT, p_digits
from howsure._core.document.tables import (
    Draft,
    change_cell,
    column,
    judged_cell,
    percent_cell,
    table,
)
from howsure._core.document.text import Text, Words, joined, name, number, quote, say, series
from howsure._engine.page.phrases import left_to_json, methods_note, period_name
from howsure._engine.page.results import Results
from howsure.slices._shift._saved import SavedShift
from howsure.slices._shift.results import Move, Setting

_MOST_LINES = 48


def called(found: SavedShift, setting: str) -> Text:
    among = [found.result.reference, *(each.name for each in found.result.settings)]
    spelled = period_name(setting, among)
    is_ours = spelled != setting or (found.column is None and setting == among[0])
    return say(spelled) if is_ours else name(setting)


def moved_sentence(found: SavedShift) -> Text:
    """The largest change in the labels, and the inputs that changed."""
    settings, parts = found.result.settings, []
    labels = [(s, s.labels) for s in settings if s.labels and _is_shown(s.labels)]
    for setting, move in sorted(labels, key=lambda each: -_size(each[1]))[:1]:
        there, before = (PERCENT.level(each).alone for each in (move.other, move.reference))
        parts.append(
            say(
                say("Rows where ", quote(move.name), " are ", there, " in "),
                say(called(found, setting.name), ", against ", before, " in "),
                say(called(found, found.result.reference), "."),
            )
        )
    inputs = sorted(
        (m for s in settings for m in s.inputs if _is_shown(m)), key=_size, reverse=True
    )
    names = series([name(each) for each in dict.fromkeys(each.column for each in inputs)])
    return joined([*parts, names and say("These inputs changed: ", names, ".")])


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
                judged_cell(move.comparison, PERCENT),
                number(p_digits(move.comparison.p_adjusted)),
            ],
            name(setting.name),
        )
        for setting, move in shown
    ]
    still = compared - {move.column for each in settings for move in each.inputs if _is_shown(move)}
    opening = still and say("No clear change in ", series([*map(name, sorted(still))], 8), ".")
    columns = [column("Share of rows with", numeric=False), column("Reference"), column("There")]
    columns += [column("Change"), column("Adjusted p")]
    notes: list[Words] = [
        "For each column, this is the category or range whose share most clearly changed. Its "
        "interval and test allow for that choice.",
        methods_note(results, "Changes", [move.comparison.difference.method for _, move in shown]),
        left_to_json(len(shown), total, "changes", "the largest"),
    ]
    caption = "The labels, and the inputs that changed"
    found = [table(caption, columns, lines, [joined(notes)])] if lines else []
    return [Heading(say("What else changed")), *([Paragraph(opening)] if opening else []), *found]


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
                    change_cell(part, results.unit(metric))
                    for part in (setting.metrics[0].comparison.difference, mix.mix, mix.within)
                ),
            ],
            name(setting.name),
        )
        for setting, mix in pairs[:_MOST_LINES]
    ]
    columns = [column("Slices of", numeric=False), column("Whole change")]
    columns += [column("From the mix"), column("Within slices")]
    notes: list[Words] = [
        "Within slices: the change that would remain if the rows there had the reference's mix of "
        "this column. The columns are taken one at a time, so their parts do not add up.",
        methods_note(results, "Intervals", [mix.mix.method for _, mix in pairs]),
        left_to_json(len(lines), len(pairs), "splits"),
    ]
    caption = f"The change in {metric.title}, in two parts"
    heading = Heading(say("Another mix, or a change within slices?"))
    return [heading, table(caption, columns, lines, [joined(notes)])]
