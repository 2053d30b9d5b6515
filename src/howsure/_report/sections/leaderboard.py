"""Three systems or more: their order, how sure it is, and every paired difference."""

from howsure._evaluation.record.leaderboard import Leaderboard
from howsure._report.charts import IntervalChart, Role, dot_of
from howsure._report.document import Cell, Figure, Finding, Section, Table
from howsure._report.lookup import Results
from howsure._report.numbers import written_difference
from howsure._report.phrases import direction, left_to_json
from howsure._report.tables import Draft, Entry, column, estimate_cell, table
from howsure._report.text import Text, capitalised, name, number, say, series, strong

_MOST_IN_MATRIX = 7


def section(results: Results) -> Section | None:
    found = results.evaluation.leaderboard
    if found is None:
        return None
    blocks = Finding(headline(results)), _figure(results, found), _standings(results, found)
    return Section("leaderboard", "Leaderboard", (*blocks, _matrix(results, found)))


def headline(results: Results) -> Text:
    found = results.evaluation.leaderboard
    if found is None:
        return ()
    top, *others = (name(each.system) for each in found.standings if each.best == 1)
    among = f"of {len(found.standings):,} systems on {results.primary.title}"
    if not others and found.standings[0].worst == 1:
        return say(top, f" is the best {among}.")
    rivals = say(", but the best could also be ", series(others, last="or")) if others else ()
    leaders = (
        results.estimate(results.primary, results.system(each.system))
        for each in found.standings[:2]
    )
    is_tied = len({each.value for each in leaders if each}) == 1
    return say(top, f" {'is joint' if is_tied else 'comes'} first {among}", rivals, ".")


def _figure(results: Results, found: Leaderboard) -> Figure:
    dots = []
    for each in found.standings:
        if own := results.estimate(results.primary, results.system(each.system)):
            role: Role = "model" if each.system == results.model.name else "baseline"
            dots.append(dot_of(each.system, own, role))
    chart = IntervalChart(
        capitalised(results.primary.title), direction(results.primary), tuple(dots), full_width=True
    )
    return Figure(
        (chart,),
        say("Bars that overlap can hide a real difference: the ranks rest on paired tests."),
    )


def _standings(results: Results, found: Leaderboard) -> Table:
    alike: dict[str, list[Text]] = {each.system: [] for each in found.standings}
    for pair in found.pairs:
        if not pair.is_told_apart(results.alpha):
            alike[pair.first].append(name(pair.second))
            alike[pair.second].append(name(pair.first))
    lines = [
        Draft(
            [
                name(each.system),
                estimate_cell(results.estimate(results.primary, results.system(each.system))),
                number(
                    str(each.best) if each.best == each.worst else f"{each.best} to {each.worst}"
                ),
                series(alike[each.system], 3) or "none",
            ]
        )
        for each in found.standings
    ]
    columns = [
        column("System", numeric=False),
        column(capitalised(results.primary.title), f"{results.level} CI"),
    ]
    columns += [column("Plausible ranks"), column("Not told apart from", numeric=False)]
    note = (
        f"The ranges hold all at once. They rest on {len(found.pairs):,} paired tests under Holm's "
        "method, which asks more of a difference than the planned comparisons do."
    )
    return table("The order of the systems", columns, lines, [note])


def _matrix(results: Results, found: Leaderboard) -> Table:
    shown = [each.system for each in found.standings[:_MOST_IN_MATRIX]]
    pairs = {(each.first, each.second): each for each in found.pairs}

    def cell(first: str, second: str) -> Entry:
        if (pair := pairs.get((first, second))) is None:
            return ""
        digits = written_difference(pair.comparison.difference, results.primary)
        value = strong(digits.value) if pair.is_told_apart(results.alpha) else number(digits.value)
        return Cell(value, number(digits.brief))

    lines = [Draft([name(row), *(cell(row, each) for each in shown[1:])]) for row in shown[:-1]]
    columns = [column("System", numeric=False), *(column(name(each)) for each in shown[1:])]
    notes = [
        say("Bold differences are shown after adjustment. The intervals are not adjusted."),
        left_to_json(len(shown), len(found.standings), "systems", "the best"),
    ]
    unit = ", in points" * results.primary.share
    return table(
        f"Each row's system minus each column's{unit}, with {results.level} CIs",
        columns,
        lines,
        notes,
    )
