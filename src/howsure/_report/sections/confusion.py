"""Which classes the model mistakes for which."""

import math
from bisect import bisect
from collections.abc import Sequence

from howsure._core.wording import counted
from howsure._evaluation.record import ClassScores, Confusion, ConfusionCell
from howsure._report.charts import IntervalChart, dot_of
from howsure._report.document import Block, Cell, Figure, Finding, Footnote, Row, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import share_text
from howsure._report.phrases import left_to_json, methods_note
from howsure._report.tables import Draft, column, count_cell, estimate_cell, table
from howsure._report.text import Text, joined, name, number, say

_LARGEST_MATRIX = 12
_MOST_CLASSES = 20
_MOST_MISTAKES = 15
# Close together at the low end, so that rare mistakes still show beside the diagonal.
_SHADE_STEPS = (0.01, 0.03, 0.1, 0.3, 0.6)


def section(results: Results) -> Section | None:
    confusion = results.evaluation.confusion
    if confusion is None:
        return None
    mistakes = [cell for cell in confusion.cells if cell.predicted != cell.truth]
    if results.evaluation.design.weight:
        sizes = {each.name: each.share for each in results.evaluation.classes}
        mistakes.sort(key=lambda cell: -cell.share * sizes.get(cell.truth, 0))
    classes = list(confusion.classes)
    if len(classes) > _MOST_CLASSES:
        classes.sort(key=lambda each: math.inf if each.recall.value is None else each.recall.value)
        del classes[_MOST_CLASSES:]
    blocks: list[Block] = [Finding(_finding(results, confusion, mistakes))]
    if len(classes) > 2:
        blocks.append(_figure(results, confusion, classes))
    if len(confusion.classes) <= _LARGEST_MATRIX:
        blocks.append(_matrix(results, confusion))
    elif mistakes:
        blocks.append(_commonest(results, confusion, mistakes))
    return Section("errors", "Errors", (*blocks, _class_table(results, confusion, classes)))


def _answer(predicted: str | None) -> Text:
    return say("no class") if predicted is None else name(predicted)


def _finding(results: Results, confusion: Confusion, mistakes: Sequence[ConfusionCell]) -> Text:
    system = name(confusion.system)
    if not mistakes:
        if confusion.cells_omitted:
            return say("No mistake of ", system, " is common enough to have been kept.")
        return say(system, " makes no mistake on these rows, which does not mean it never will.")
    first = mistakes[0]
    tied = sum(cell.rows == first.rows for cell in mistakes) > 1
    threshold = results.system(confusion.system).threshold
    weighted = " by weight" if results.evaluation.design.weight else ""
    return say(
        "Here" if threshold is None else f"At its threshold of {threshold:.10g}",
        ", one of the commonest mistakes of " if tied else ", the commonest mistake of ",
        say(system, " is to predict ", _answer(first.predicted)),
        say(" when the truth is ", name(first.truth)),
        f": {counted(first.rows, 'row')}, {share_text(first.share)} of that class{weighted}.",
    )


def _counting_note(results: Results) -> str:
    weighted = " Shares allow for the sampling weights." if results.evaluation.design.weight else ""
    return f"These are counts of the test rows; the table of classes has the intervals.{weighted}"


def _matrix(results: Results, confusion: Confusion) -> Table:
    truths = [each.name for each in confusion.classes]
    answers = list(dict.fromkeys([*truths, *(cell.predicted for cell in confusion.cells)]))
    shown = answers[: _LARGEST_MATRIX + 2]
    cells = {(cell.truth, cell.predicted): cell for cell in confusion.cells}

    roomy = len(truths) <= 4

    def entry(cell: ConfusionCell | None) -> Cell:
        if cell is None:
            return count_cell(0)
        share = number(share_text(cell.share)) if roomy else ()
        shade = bisect(_SHADE_STEPS, cell.share)
        return Cell(count_cell(cell.rows).text, share, shade)

    rows = [
        Row((Cell(name(truth)), *(entry(cells.get((truth, answer))) for answer in shown)))
        for truth in truths
    ]
    columns = [
        column("True class", numeric=False),
        *(column(_answer(each), "predicted" * roomy) for each in shown),
    ]
    reading = "Each row is a true class and each column a prediction; darker is more of the row."
    omitted = left_to_json(len(shown), len(answers), "predicted classes")
    note = Footnote("", joined([reading, _counting_note(results), omitted]))
    caption = say("Confusion matrix of ", name(confusion.system))
    return Table(caption, tuple(columns), tuple(rows), (note,), matrix=True)


def _commonest(results: Results, confusion: Confusion, mistakes: Sequence[ConfusionCell]) -> Table:
    columns = [
        column("True class", numeric=False),
        column("Predicted", numeric=False),
        column("Rows"),
        column("Share of the class"),
    ]
    lines = [
        Draft(
            [name(c.truth), _answer(c.predicted), count_cell(c.rows), number(share_text(c.share))]
        )
        for c in mistakes[:_MOST_MISTAKES]
    ]
    cut = f", but for {confusion.cells_omitted:,} rare cells" if confusion.cells_omitted else ""
    note = f"The JSON report has the matrix of all {len(confusion.classes):,} classes{cut}."
    return table(
        "The commonest mistakes", columns, lines, [joined([note, _counting_note(results)])]
    )


def _selection_note(confusion: Confusion, classes: Sequence[ClassScores]) -> Text:
    omitted = left_to_json(len(classes), len(confusion.classes), "classes", "of lowest recall")
    curse = "Picked for looking worst, these are likely to do better on fresh rows."
    return omitted and joined([omitted, curse])


def _figure(results: Results, confusion: Confusion, classes: Sequence[ClassScores]) -> Figure:
    dots = tuple(dot_of(c.name, c.recall) for c in classes)
    chart = IntervalChart("Recall by class", "higher is better", dots, full_width=True)
    caption = (
        f"The share of each class that is found, with its {results.level} confidence interval."
    )
    return Figure((chart,), joined([caption, _selection_note(confusion, classes)]))


def _class_table(results: Results, confusion: Confusion, classes: Sequence[ClassScores]) -> Table:
    titles = ["True rows", "Recall", "Predicted rows", "Precision"]
    lines = [
        Draft(
            [
                name(each.name),
                *(count_cell(each.recall.n), estimate_cell(each.recall)),
                *(count_cell(each.precision.n), estimate_cell(each.precision)),
            ]
        )
        for each in classes
    ]
    methods = [found.method for each in classes for found in (each.recall, each.precision)]
    return table(
        f"Each class, with {results.level} confidence intervals",
        [column("Class", numeric=False), *map(column, titles)],
        lines,
        [methods_note(results, "Intervals", methods), _selection_note(confusion, classes)],
    )
