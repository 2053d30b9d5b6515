"""The table of systems by datasets, its figure, and the ranks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from howsure._core.document.blocks import (
    Answer,
    Brief,
    Cell,
    Figure,
    Opening,
    Section,
    Status,
    Table,
)
from howsure._core.document.charts import (
    Dot,
    IntervalChart,
    Panels,
    RankDiagram,
    dot_of,
    ticks_of,
)
from howsure._core.document.numbers import Unit
from howsure._core.document.tables import Draft, Entry, Noted, column, estimate_cell, table
from howsure._core.document.text import (
    Span,
    Text,
    capitalised,
    joined,
    name,
    number,
    say,
    series,
    strong,
)
from howsure._core.results import Estimate
from howsure._core.wording import p_text
from howsure._datasets._saved import AverageRanks, DatasetsPart, DatasetTable
from howsure._datasets.average import ALLOWED_FOR
from howsure._datasets.ranks import alike
from howsure._datasets.splitting import ON_ONE
from howsure._engine.page.phrases import ADJUSTMENTS, direction
from howsure._engine.page.questions import BETTER, GOOD, NOT_CHECKED
from howsure._engine.page.results import Results
from howsure._engine.record.evaluation import MetricComparison, MetricInfo, SystemInfo

# By the model's verdict against the system.
_MARKS = {"better": ("†", "Worse"), "worse": ("‡", "Better")}
_ARROWS = {"higher": " ↑", "lower": " ↓"}
_MOST_ACROSS, _NONE = 6, "\N{EN DASH}"


@dataclass(frozen=True)
class _Line:
    """A dataset, or the average: a column of the table or, if there are many, a row."""

    title: Text
    metric: MetricInfo
    rows: int
    unit: Unit
    estimates: Mapping[str, Estimate]
    comparisons: Sequence[MetricComparison]
    best: Sequence[str]


def _lines(results: Results, found: DatasetTable) -> list[_Line]:
    metric, lines = results.primary, []
    # Unless the scales differ, every cell has the unit and the digits of the headline.
    means = {e.name: mean for e in _systems(results) if (mean := results.estimate(metric, e))}
    common = results.unit(metric)
    common = Unit.of(means.values(), share=metric.share) if common.places is None else common
    for each in found.results:
        unit = Unit.of(each.estimates, share=each.metric.share) if found.no_average else common
        own = {e.system: e for e in each.estimates}
        lines.append(
            _Line(name(each.name), each.metric, each.rows, unit, own, each.comparisons, each.best)
        )
    if found.no_average:
        return lines
    title = say("Geometric mean" if found.geometric else "Average")
    compared = results.overall_comparisons([metric])
    return [*lines, _Line(title, metric, 0, common, means, compared, found.best)]


def _systems(results: Results) -> list[SystemInfo]:
    return [results.model, *results.baselines]


def is_split(results: Results) -> bool:
    """Whether each dataset was read alone, with a task of its own, and no other analysis ran."""
    return bool(results.of(DatasetsPart).datasets) and "slices" in results.evaluation.refused


def lacks_average(results: Results) -> bool:
    """Whether the table is all there is to tell of the model's results."""
    own = (results.estimate(each) for each in results.metrics)
    return bool(results.of(DatasetsPart).datasets) and all(not e or e.value is None for e in own)


def opening(results: Results, first: Opening) -> Opening:
    """The first screen, with the table on it."""
    if (found := results.of(DatasetsPart).datasets) is None:
        return first
    count, lines = f"{found.count:,}", _lines(results, found)
    new = "new rows and training runs on" if found.retrained else "new rows of"
    scope = say(f"The {count} datasets count equally. Ranges are for {new} the same datasets.")
    first = replace(first, table=_table(results, found, lines))
    if is_split(results):
        first = replace(first, answers=tuple(map(_for_one_dataset, first.answers)))
    own = results.estimate(results.primary)
    if (own is None or own.value is None) and not results.targets:
        reason = found.no_average or (own and own.reason) or ""
        lacking = say(name(results.model.name), " has no average. ") * (not found.no_average)
        first = replace(first, headline=say(_finding(results, found), "."))
        first = replace(first, explanation=say(lacking, reason))
    if found.no_average:
        return replace(first, figure=first.figure if results.targets else None)
    return replace(first, explanation=joined([first.explanation, scope]))


def _for_one_dataset(answer: Answer) -> Answer:
    if answer.status != NOT_CHECKED or answer.question == BETTER:
        return answer
    return replace(answer, briefs=(replace(answer.briefs[0], text=say(ON_ONE)),))


def _finding(results: Results, found: DatasetTable) -> Text:
    if not results.baselines:
        return say(name(results.model.name), " is scored on each dataset alone")
    over = f"over {found.count:,} datasets"
    if found.best:
        top, *others = map(name, found.best)
        rivals = say(", but the best could also be ", series(others, last="or")) if others else ()
        return say(top, f" has the best {results.primary.title} {over}", rivals)
    if len(bests := {each.best for each in found.results}) == 1 == len(best := bests.pop()):
        return say(name(best[0]), " is the best on every dataset")
    ranks = found.ranks.ranks
    if not (top_ones := [name(k) for k, rank in ranks.items() if rank == min(ranks.values())]):
        return say("No system has a figure on every dataset")
    has = "has" if len(top_ones) == 1 else "have"
    return say(series(top_ones), f" {has} the best average rank {over}, which may be luck")


def _table(results: Results, found: DatasetTable, lines: Sequence[_Line]) -> Table:
    names, ranks = [each.name for each in _systems(results)], found.ranks
    metrics = {each.metric.title: each.metric for each in found.results}

    def detail(line: _Line) -> Text:
        own = _titled(line) + _ARROWS.get(line.metric.direction or "", "")
        return joined([own * (len(metrics) > 1), f"n = {line.rows:,}"], ", ") if line.rows else ()

    heads = [Cell(each.title, detail(each)) for each in lines]
    grid = [[_cell(line, each) for each in names] for line in lines]
    if len(names) > 1 and (found.no_average or ranks.p_value is not None):
        heads.append(Cell(say("Average rank")))
        grid.append([number(f"{ranks.ranks[e]:.2f}") if e in ranks.ranks else _NONE for e in names])
    others, corner = [Cell(name(each)) for each in names], "Dataset"
    if len(found.results) <= max(_MOST_ACROSS, len(names)):
        heads, others, corner, grid = others, heads, "System", [*map(list, zip(*grid, strict=True))]
    columns = [column(corner, numeric=False), *(column(e.text, e.detail) for e in others)]
    first, *more = metrics.values()
    what = "Results" if more else capitalised(_titled(lines[0]))
    caption = (
        f"{what} on {len(found.results):,} datasets, with {results.level} confidence intervals"
        + f". {capitalised(direction(first))}" * (not more)
        + "."
    )
    rows = [Draft([head, *cells]) for head, cells in zip(heads, grid, strict=True)]
    if corner == "Dataset":
        count = len(found.results)
        rows[count:] = [replace(each, group=say("All datasets")) for each in rows[count:]]
    return table(caption, columns, rows, [_legend(results, found, lines)])


def _titled(line: _Line) -> str:
    return line.metric.title + " (%)" * line.unit.share


def _cell(line: _Line, system: str) -> Entry:
    if (own := line.estimates.get(system)) is None:
        return "not run"
    if own.value is None:
        return estimate_cell(own) if line.rows else _NONE
    digits, compared = line.unit.level(own), (e for e in line.comparisons if e.baseline == system)
    value = digits.value.replace("%", "")
    is_bold = system in line.best and len(line.estimates) > 1
    text = strong(value.replace("-", "\N{MINUS SIGN}")) if is_bold else number(value)
    marks = tuple(Span(_MARKS[e.verdict][0], "mark") for e in compared if e.verdict in _MARKS)
    cell = Cell(text + marks, number(digits.brief.replace("%", "")))
    notes = (each for each in estimate_cell(own).notes if each.code not in ALLOWED_FOR)
    return Noted(cell, tuple(notes) if line.rows else ())


def _legend(results: Results, found: DatasetTable, lines: Sequence[_Line]) -> Text:
    verdicts = {each.verdict for line in lines for each in line.comparisons}
    kinds = [
        f"{mark}\N{NO-BREAK SPACE}{word}"
        for verdict, (mark, word) in _MARKS.items()
        if verdict in verdicts
    ]
    bold = (
        "Bold: the best, and those that no system clearly beats, in paired tests of all pairs at "
        f"the {results.alpha:.10g} level with Holm's method."
    )
    marks = say(
        say(series(kinds, last="or"), " than ", name(results.model.name)),
        ", in paired tests that are adjusted over all the datasets by ",
        f"{ADJUSTMENTS[results.evaluation.settings.adjust]}.",
    )
    average = say("The average counts each dataset once.") * (not found.no_average)
    if apart := [name(each.name) for each in found.results if not each.averaged]:
        average = say("Averages leave out ", series(apart, 9), ", which some systems lack.")
    return joined([bold * bool(results.baselines), marks * bool(kinds), average])


def sections(results: Results) -> list[Section]:
    if (found := results.of(DatasetsPart).datasets) is None:
        return []
    lines, model = _lines(results, found), name(results.model.name)
    panels = tuple(_panel(each, [e.name for e in _systems(results)]) for each in lines)
    key = "filled: the best, or too close to call" * bool(results.baselines)
    figure = Figure((Panels(f"Results with {results.level} intervals", key, panels),), ())
    briefs: tuple[Brief, ...] = ()
    if lacks_average(results):
        each_one = say("It has a figure for each dataset, and none for them all.")
        briefs = (Brief(GOOD, Status("No average", "plain"), each_one, tabulated=True),)
    if not results.baselines:
        finding = say("Its figure on each dataset")
        return [Section("datasets", "Datasets", finding, (), figure, (), briefs)]
    said = []
    beaters = {c.baseline for e in found.results for c in e.comparisons if c.verdict == "worse"}
    for system in sorted(results.baselines, key=lambda each: each.name not in beaters):
        own = [
            (e.name, c) for e in found.results for c in e.comparisons if c.baseline == system.name
        ]
        clauses = [
            say(f"{verdict} on ", series(where))
            for verdict in ("worse", "better")
            if (where := [name(dataset) for dataset, c in own if c.verdict == verdict])
        ]
        if clauses:
            against = say("Against ", name(system.name), ", ", model, " is ")
            said.append(say(against, joined(clauses, "; "), "."))
    none = say("On no single dataset does ", model, " clearly differ from another system.")
    finding = _finding(results, found)
    shown = tuple(said[:_MOST_ACROSS]) or (none,)
    if briefs:
        status = Status("By dataset", "mixed" if beaters else "plain")
        briefs += (Brief(BETTER, status, joined(shown[:2]), tabulated=True),)
    elif len(results.baselines) > 1 and found.best:
        briefs = (Brief(BETTER, Status("Ranked", "good"), say(finding, "."), -1, pinned=True),)
    first = Section("datasets", "Datasets", finding, shown, figure, (), briefs)
    return [first, *_ranks(results, found.ranks)]


def _panel(line: _Line, systems: Sequence[str]) -> IntervalChart:
    def dot(system: str) -> Dot:
        if (own := line.estimates.get(system)) is None:
            return Dot(system, None, None, None, "not run")
        return dot_of(system, own, line.unit, "model" if system in line.best else "naive")

    title = line.metric.title if line.rows else line.metric.title.removeprefix("average ")
    subtitle = title + ", %" * line.unit.share + " ↓" * (line.metric.direction == "lower")
    ticks = ticks_of(line.unit, change=True)
    return IntervalChart(line.title[0].text, subtitle, tuple(map(dot, systems)), ticks=ticks)


def _ranks(results: Results, found: AverageRanks) -> list[Section]:
    if found.p_value is None or found.critical_difference is None:
        return []
    (top, best), *others = found.ranks.items()
    finding = say("The average ranks are too close to call")
    if found.p_value <= results.alpha:
        finding = say("The ranks differ, but no two systems are clearly apart")
        if behind := [name(k) for k, rank in others if rank - best >= found.critical_difference]:
            finding = say(name(top), " clearly ranks above ", series(behind))
    lines = (
        say("Unlike the average, ranks speak of other datasets like these, if they are unrelated."),
        say(
            f"Friedman's test gives {p_text(found.p_value)}. By Nemenyi's, average ranks differ "
            f"if they are {found.critical_difference:.2f} or more apart (Demšar 2006)."
        ),
    )
    ranks, bars = tuple(found.ranks.items()), tuple(alike(found, results.alpha))
    key = "a bar joins those too close to call"
    chart = RankDiagram("Average rank", key, ranks, found.critical_difference, bars)
    return [Section("ranks", "Ranks", finding, lines, Figure((chart,), ()))]
