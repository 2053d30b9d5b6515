"""Which classes the model mistakes for which."""

import math
from bisect import bisect
from collections.abc import Sequence
from statistics import median

from howsure._core.wording import counted
from howsure._evaluation.record import ClassScores, Confusion, ConfusionCell
from howsure._report.charts import Dot, IntervalChart, dot_of
from howsure._report.document import (
    Block,
    Brief,
    Cell,
    Figure,
    Footnote,
    Row,
    Section,
    Status,
    Table,
)
from howsure._report.lookup import Results
from howsure._report.numbers import PERCENT, share_text, side_of
from howsure._report.phrases import left_to_json, methods_note
from howsure._report.questions import WEAKER
from howsure._report.sections import failures
from howsure._report.tables import Draft, column, count_cell, estimate_cell, table
from howsure._report.text import Text, joined, name, number, plain, say, series

_LARGEST_MATRIX = 12
_MOST_CLASSES = 20
_MOST_MISTAKES, _MOST_DRAWN = 15, 8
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
    blocks: list[Block] = [_recalls(confusion, classes)] if len(classes) > 2 else []
    if len(confusion.classes) <= _LARGEST_MATRIX:
        blocks.append(_matrix(results, confusion))
    elif mistakes:
        blocks.append(_commonest(results, confusion, mistakes))
    details = *blocks, _class_table(results, confusion, classes), *failures.blocks(results)
    if not mistakes:
        finding = "No mistake is common" if confusion.cells_omitted else "It makes no mistake here"
        return Section("errors", "Errors", say(finding), details=details)
    finding_of = _of_two_classes if results.evaluation.task == "binary" else _of_many_classes
    headline, briefs = finding_of(results, confusion, mistakes)
    lines = tuple(filter(None, [failures.turnover_sentence(results)]))
    return Section("errors", "Errors", headline, lines, _figure(results, mistakes), details, briefs)


def _answer(predicted: str | None) -> Text:
    return say("no class") if predicted is None else name(predicted)


def _kind(results: Results, cell: ConfusionCell) -> Text:
    positive = results.evaluation.settings.positive
    if results.evaluation.task == "binary" and positive is not None and cell.predicted is not None:
        return say("misses" if cell.truth == positive else "false alarms")
    return say(name(cell.truth), " taken for ", _answer(cell.predicted))


def _of_two_classes(
    results: Results, confusion: Confusion, mistakes: Sequence[ConfusionCell]
) -> tuple[Text, tuple[Brief, ...]]:
    counts = [say(_kind(results, each), f" ({each.rows:,})") for each in mistakes[:3]]
    unweighted = ", before weighting" * bool(results.evaluation.design.weight)
    return say("Its mistakes are ", series(counts), unweighted), ()


def _of_many_classes(
    results: Results, confusion: Confusion, mistakes: Sequence[ConfusionCell]
) -> tuple[Text, tuple[Brief, ...]]:
    """A class is weak if its whole interval lies under the middle class's recall."""
    known = [each for each in confusion.classes if each.recall.value is not None]
    middle = median(each.recall.value or 0 for each in known)
    lowest = min(known, key=lambda each: each.recall.high or 1)
    counts = [say(_kind(results, e), f" ({counted(e.rows, 'row')})") for e in mistakes[:3]]
    text = say("Commonest confusions: ", joined(counts, ", "), ".")
    if side_of(lowest.recall, middle) >= 0:
        finding = say("Its commonest mistake is ", _kind(results, mistakes[0]))
        return finding, (Brief(WEAKER, Status("Confusions", "plain"), text, -1),)
    right = say(", of which it gets ", PERCENT.level(lowest.recall).alone, " right")
    finding = say("It is weakest on the class ", name(lowest.name), right)
    return finding, (Brief(WEAKER, Status("Weak classes", "mixed"), say(finding, ". ", text)),)


def _figure(results: Results, mistakes: Sequence[ConfusionCell]) -> Figure:
    dots = tuple(
        Dot(
            *(plain(_kind(results, each)), each.rows, None, None, f"{each.rows:,}"),
            tip=f"{counted(each.rows, 'row')}, {share_text(each.share)} of the class {each.truth}",
        )
        for each in mistakes[:_MOST_DRAWN]
    )
    threshold = results.model.threshold
    at = "" if threshold is None else f"at a threshold of {threshold:.10g}"
    title = "Commonest mistakes" if mistakes[_MOST_DRAWN:] else "Mistakes"
    return Figure((IntervalChart(f"{title}, in rows", at, dots, bars=True),), ())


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


def _recalls(confusion: Confusion, classes: Sequence[ClassScores]) -> Figure:
    dots = sorted((dot_of(c.name, c.recall, PERCENT) for c in classes), key=lambda d: d.value or 0)
    chart = IntervalChart("Recall by class", "the share found", tuple(dots), ticks="percent")
    return Figure((chart,), _selection_note(confusion, classes))


def _class_table(results: Results, confusion: Confusion, classes: Sequence[ClassScores]) -> Table:
    titles = ["True rows", "Recall", "Predicted rows", "Precision"]
    lines = [
        Draft(
            [
                name(each.name),
                *(count_cell(each.recall.n), estimate_cell(each.recall, PERCENT)),
                *(count_cell(each.precision.n), estimate_cell(each.precision, PERCENT)),
            ]
        )
        for each in classes
    ]
    methods = [found.method for each in classes for found in (each.recall, each.precision)]
    return table(
        "Each class",
        [column("Class", numeric=False), *map(column, titles)],
        lines,
        [methods_note(results, "Intervals", methods), _selection_note(confusion, classes)],
    )
