"""Three systems or more: their order, how sure it is, and every paired difference."""

from howsure._evaluation.record.leaderboard import Leaderboard
from howsure._report.charts import IntervalChart, dot_of, ticks_of
from howsure._report.document import Cell, Figure, Section, Table
from howsure._report.lookup import Results
from howsure._report.phrases import direction, left_to_json
from howsure._report.tables import Draft, Entry, column, estimate_cell, table
from howsure._report.text import Text, capitalised, name, number, say, series, strong

_MOST_IN_MATRIX, _MOST_DRAWN = 7, 25


def section(results: Results) -> Section | None:
    found = results.evaluation.leaderboard
    if found is None:
        return None
    line = say("Ranges that overlap can hide a real difference: the order rests on paired tests.")
    details = _standings(results, found), _matrix(results, found)
    figure = _figure(results, found)
    return Section("leaderboard", "Leaderboard", headline(results), (line,), figure, details)


def headline(results: Results) -> Text:
    found = results.evaluation.leaderboard
    if found is None:
        return ()
    top, *others = (name(each.system) for each in found.standings if each.best == 1)
    among = f"of {len(found.standings):,} systems on {results.primary.title}"
    if not others and found.standings[0].worst == 1:
        return say(top, f" is the best {among}")
    rivals = say(", but the best could also be ", series(others, last="or")) if others else ()
    leaders = (
        results.estimate(results.primary, results.system(each.system))
        for each in found.standings[:2]
    )
    is_tied = len({each.value for each in leaders if each}) == 1
    return say(top, f" {'is joint' if is_tied else 'comes'} first {among}", rivals)


def _figure(results: Results, found: Leaderboard) -> Figure:
    metric, dots = results.primary, []
    for each in found.standings[:_MOST_DRAWN]:
        system = results.system(each.system)
        if own := results.estimate(metric, system):
            dots.append(dot_of(each.system, own, results.unit(metric), system.role))
    title, ticks = capitalised(metric.title), ticks_of(results.unit(metric))
    chart = IntervalChart(title, direction(metric), tuple(dots), ticks=ticks)
    return Figure((chart,), left_to_json(len(dots), len(found.standings), "systems", "the best"))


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
                estimate_cell(
                    results.estimate(results.primary, results.system(each.system)),
                    results.unit(results.primary),
                ),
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
        column(capitalised(results.primary.title)),
    ]
    columns += [column("Plausible ranks"), column("Too close to call against", numeric=False)]
    note = (
        f"The ranks allow for all {len(found.pairs):,} comparisons at once, and so ask more of a "
        "difference than a comparison with one baseline does."
    )
    return table("The order of the systems", columns, lines, [note])


def _matrix(results: Results, found: Leaderboard) -> Table:
    shown = [each.system for each in found.standings[:_MOST_IN_MATRIX]]
    pairs = {(each.first, each.second): each for each in found.pairs}

    def cell(first: str, second: str) -> Entry:
        if (pair := pairs.get((first, second))) is None:
            return ""
        digits = results.unit(results.primary).change(pair.comparison.difference)
        value = strong(digits.value) if pair.is_told_apart(results.alpha) else number(digits.value)
        return Cell(value, number(digits.brief))

    lines = [Draft([name(row), *(cell(row, each) for each in shown[1:])]) for row in shown[:-1]]
    columns = [column("System", numeric=False), *(column(name(each)) for each in shown[1:])]
    notes = [
        say("Differences in bold stay clear after allowing for the number of comparisons."),
        left_to_json(len(shown), len(found.standings), "systems", "the best"),
    ]
    unit = ", in points" * results.primary.share
    return table(
        f"Each row's system minus each column's{unit}",
        columns,
        lines,
        notes,
    )
