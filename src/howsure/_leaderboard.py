"""Three systems or more, each held against every other on the primary metric."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from howsure._core.concurrency import gather
from howsure._core.document.blocks import Brief, Cell, Figure, Section, Status, Table
from howsure._core.document.charts import IntervalChart, dot_of, ticks_of
from howsure._core.document.tables import Draft, Entry, column, estimate_cell, table
from howsure._core.document.text import Text, capitalised, name, number, say, series, strong
from howsure._core.inference.comparisons import GOOD_SIGNS, Tested, judged_together, paired_test
from howsure._core.inference.estimates import Inference
from howsure._core.inference.multiplicity import plausible_ranks
from howsure._core.measures.base import Measure
from howsure._core.results import Comparison
from howsure._engine.analysis import Analysis, Context, OnCluster
from howsure._engine.page.phrases import direction, left_to_json
from howsure._engine.page.questions import BETTER
from howsure._engine.page.results import Results
from howsure._engine.record.base import Record
from howsure._engine.scoring import Measured


class PlausibleRanks(Record):
    """The best and the worst rank that the system may truly have. The ranges hold all at once."""

    system: str
    best: int
    worst: int


class Pair(Record):
    """The `first` system, which is listed higher, minus the `second`."""

    first: str
    second: str
    comparison: Comparison

    def is_told_apart(self, alpha: float) -> bool:
        """Also where the lead is within the margin, and the verdict is "equivalent"."""
        difference, p_value = self.comparison.difference, self.comparison.p_adjusted
        if difference.low is None or difference.high is None or p_value is None:
            return False
        return p_value <= alpha and not difference.low <= 0 <= difference.high


class Leaderboard(Record):
    """The best estimate comes first. All the pairs are one family under Holm's method."""

    standings: tuple[PlausibleRanks, ...]
    pairs: tuple[Pair, ...]


FEWEST_SYSTEMS, MOST_SYSTEMS = 3, 100


class LeaderboardPart(Record):
    leaderboard: Leaderboard | None = None


def leaderboard_of(
    whole: Measured,
    values: Mapping[str, float | None],
    margin: float | None,
    inference: Inference,
    assisted: Callable[[str, str], Tested | None] | None = None,
) -> Leaderboard | None:
    """The `values` order the systems. `assisted` tests a pair with a judge's help, if it can."""
    direction, sign = whole.metric.direction, GOOD_SIGNS.get(whole.metric.direction)
    measures = {
        name: each
        for name, each in whole.measures.items()
        if isinstance(each, Measure) and each.is_defined and name != whole.naive
    }
    if sign is None or not FEWEST_SYSTEMS <= len(measures) <= MOST_SYSTEMS:
        return None
    order = sorted(measures, key=lambda name: (-sign * (values[name] or 0), name))

    def test(first: str, second: str) -> Tested:
        found = assisted(first, second) if assisted else None
        return found or paired_test(measures[first], measures[second], direction, inference)

    places = list(combinations(range(len(order)), 2))
    tests = gather(lambda pair: replace(test(order[pair[0]], order[pair[1]]), rows=0), places)
    beats, pairs = np.zeros((len(order), len(order)), np.bool_), []
    for (a, b), tested, judged in zip(places, tests, judged_together(tests, margin), strict=True):
        # A lead within the margin is still a lead, so the ranks take no notice of that.
        verdict = tested.judged(judged.p_adjusted, None).verdict
        beats[a, b], beats[b, a] = verdict == "better", verdict == "worse"
        pairs.append(Pair(first=order[a], second=order[b], comparison=judged))
    ranks = zip(order, plausible_ranks(beats), strict=True)
    standings = [
        PlausibleRanks(system=name, best=best, worst=worst) for name, (best, worst) in ranks
    ]
    return Leaderboard(standings=tuple(standings), pairs=tuple(pairs))


_MOST_IN_MATRIX, _MOST_DRAWN = 7, 25


def section(results: Results) -> Section | None:
    found = results.of(LeaderboardPart).leaderboard
    if found is None:
        return None
    line = say("Ranges that overlap can hide a real difference: the order rests on paired tests.")
    details = _standings(results, found), _matrix(results, found)
    figure = _figure(results, found)
    finding = _finding(results, found)
    # The comparisons with the baselines set the status, and this follows them.
    brief = Brief(BETTER, Status("Ranked", "good"), say(finding, "."), -1, pinned=True)
    return Section("leaderboard", "Leaderboard", finding, (line,), figure, details, (brief,))


def _finding(results: Results, found: Leaderboard) -> Text:
    leader, *others = (each.system for each in found.standings if each.best == 1)
    top, rest = name(leader), [name(e) for e in others if not _is_beaten(results, e)]
    among = f"of {len(found.standings):,} systems on {results.primary.title}"
    if not others and found.standings[0].worst == 1:
        return say(top, f" is the best {among}")
    rivals = say(", but the best could also be ", series(rest, last="or")) if rest else ()
    leaders = (
        results.estimate(results.primary, results.system(each.system))
        for each in found.standings[:2]
    )
    is_tied = len({each.value for each in leaders if each}) == 1
    return say(top, f" {'is joint' if is_tied else 'comes'} first {among}", rivals)


def _is_beaten(results: Results, system: str) -> bool:
    """In the model's own comparisons, which are fewer than all the pairs, and so can say more."""
    return any(
        system == {"better": each.baseline, "worse": each.system}.get(each.verdict)
        for each in results.overall_comparisons([results.primary])
    )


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


def _run(context: Context) -> LeaderboardPart | None:
    if len(context.inputs.predictions.systems) < FEWEST_SYSTEMS or context.are_averaged:
        return None
    whole, assisted = context.rows.measure(context.wholes[0]), context.sharper_test
    values: dict[str, float | None]
    if assisted is None:
        values = {k: each.value for k, each in whole.measures.items() if isinstance(each, Measure)}
    else:
        values = {name: each.value for name, each in context.scores[0].estimates.items()}
    found = leaderboard_of(whole, values, context.plan.margin, context.for_metrics, assisted)
    return LeaderboardPart(leaderboard=found)


ANALYSIS = Analysis(
    run=_run,
    on_cluster=OnCluster(),
    saved=LeaderboardPart,
    part="performance",
    sections=[section],
    holds_anytime=True,
)
