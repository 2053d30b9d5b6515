"""The tables of docs/evidence/coverage.md, and the README's headline, from the finished cells."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, median

from benchmarks import pages
from benchmarks.coverage import bootstrap_t, bounds, conformal
from benchmarks.coverage.bounds import INTERVALS
from benchmarks.coverage.designs import ForHeavyTails
from benchmarks.coverage.scenarios import FRESH, HEAVY_TAILS, LAYOUT
from benchmarks.coverage.store import Row
from benchmarks.coverage.topic_cells import TOPIC_CASES, name_of

PAGE = "docs/evidence/coverage.md"
DESIGNS = tuple(dict.fromkeys(design.family for _, design, _ in LAYOUT))
_BESIDE = ("Cells", "howsure", "Wald", "Percentile")
_BESIDE += ("howsure's width", "Wald's width", "Percentile's width")


def write_tables(every: Sequence[Row]) -> None:
    heavy = [row for row in every if row.design == ForHeavyTails.family]
    rows = [row for row in every if row.design != ForHeavyTails.family]
    intervals = [row for row in rows if row.level == 0.95 and row.question in INTERVALS]
    metrics = sorted({row.metric for row in intervals})
    fresh = set(map(str, FRESH))

    def beside(title: str, parts: Iterable[tuple[str, Callable[[Row], bool]]]) -> str:
        lines = [(name, *_beside_peers([*filter(keep, intervals)])) for name, keep in parts]
        return pages.table((title, *_BESIDE), lines)

    by_design = [(name, lambda row, name=name: row.design == name) for name in DESIGNS]
    by_design += [("all", lambda _: True)]
    by_metric = [(f"`{name}`", lambda row, name=name: row.metric == name) for name in metrics]
    pages.fill(PAGE, "designs", beside("Design", by_design))
    pages.fill(PAGE, "metrics", beside("Metric", by_metric))
    coverages = bounds.by_metric_and_design(rows)
    for question in INTERVALS:
        lines = [
            (f"`{m}`", *(_spread(coverages[question, m, d]) for d in DESIGNS)) for m in metrics
        ]
        pages.fill(PAGE, question, pages.table(("Metric", *DESIGNS), lines))
    pages.fill(PAGE, "levels", _levels(rows))
    pages.fill(PAGE, "fresh", _fresh([row for row in rows if row.scenario in fresh]))
    pages.fill(PAGE, "topic intervals", _topic_intervals(rows))
    pages.fill(PAGE, "topic tests", _topic_tests(rows))
    pages.fill(PAGE, "judged truth", _judged_truth(rows))
    pages.fill(PAGE, "prediction sets", _prediction_sets(rows))
    pages.fill(PAGE, "tests", _tests(rows, metrics))
    pages.fill(PAGE, "named tests", _named_tests(rows))
    pages.fill(PAGE, "slices", _slices(rows))
    pages.fill(PAGE, "width", _width(rows))
    pages.fill(PAGE, "ideal", _against_ideal(rows))
    short = list(bounds.shortfalls(every))
    pages.fill(
        PAGE, "shortfalls", pages.table(("What", "Where", "Result"), short) if short else "None."
    )
    pages.fill(PAGE, "heavy tails", _heavy_tails(heavy))
    pages.fill("README.md", "coverage", f"{_headline(intervals)} {_heavy_headline(heavy)}")


def _spread(shares: Sequence[float], worst: Callable[[Sequence[float]], float] = min) -> str:
    return f"{100 * fmean(shares):.1f} ({100 * worst(shares):.1f})"


def _of(rows: Sequence[Row], method: str) -> list[Row]:
    return [row for row in rows if row.method == method]


def _beside_peers(rows: Sequence[Row]) -> tuple[str, ...]:
    own = {row.key[:-1]: row for row in _of(rows, "auto")}
    peers = [_of(rows, method) for method in ("wald", "bootstrap")]
    coverages = [_spread([row.covered for row in each]) for each in (own.values(), *peers)]
    judged = {row.key[:-1] for row, _ in bounds.over_ideal(rows)}
    widths = [
        median(row.width / own[row.key[:-1]].ideal for row in each if row.key[:-1] in judged)
        for each in (own.values(), *peers)
    ]
    return str(len(own)), *coverages, *(f"{each:.2f}" for each in widths)


def _against_ideal(rows: Sequence[Row]) -> str:
    alarms = {row.key[:3]: row.rejected for row in _of(rows, "auto") if row.question == "null"}
    lines = [
        (
            *(f"`{row.metric}` {row.question}", row.scenario, f"{100 * row.covered:.1f}"),
            f"{100 * alarms[row.key[:3]]:.1f}" * (row.question == "difference"),
            *(f"{ratio:.2f}", f"{most:.2f}"),
        )
        for row, ratio, most in bounds.held_to_ideal(rows)
    ]
    return pages.table(("What", "Where", "Coverage", "False alarms", "Width", "Bound"), lines)


def _levels(rows: Sequence[Row]) -> str:
    lines = []
    for level in sorted({row.level for row in rows}):
        cells = [r for r in _of(rows, "auto") if r.level == level and r.question in INTERVALS]
        spreads = [_spread([r.covered for r in cells if r.question == q]) for q in INTERVALS]
        lines.append((f"{level:.0%}", str(len(cells)), *spreads))
    return pages.table(("Level", "Cells", "Estimates", "Differences"), lines)


def _fresh(rows: Sequence[Row]) -> str:
    lines = []
    for scenario in FRESH:
        own = [row for row in _of(rows, "auto") if row.scenario == str(scenario)]
        covered = _spread([row.covered for row in own if row.question in INTERVALS])
        alarms = _spread([row.rejected for row in own if row.question == "null"], max)
        lines.append((str(scenario), covered, alarms))
    return pages.table(("Scenario", "Coverage", "False alarms"), lines)


def _heavy_tails(rows: Sequence[Row]) -> str:
    lines = []
    for scenario in map(str, HEAVY_TAILS):
        own = {row.key[2:]: row for row in rows if row.scenario == scenario}
        for metric in sorted({row.metric for row in own.values()}):
            estimate, null = own[metric, "estimate", "auto"], own[metric, "null", "auto"]
            peers = [own.get((metric, "estimate", m)) for m in (bootstrap_t.METHOD, "bootstrap")]
            shares = (
                *(row and row.covered for row in (estimate, *peers)),
                *(estimate.unwarned_misses, own[metric, "difference", "auto"].covered),
                null.rejected,
            )
            figures = ("" if each is None else f"{100 * each:.1f}" for each in shares)
            lines.append((scenario, f"`{metric}`", *figures))
    header = ("Scenario", "Metric", "howsure", "Bootstrap-t", "Percentile", "Missed unwarned")
    return pages.table((*header, "Difference", "False alarms"), lines)


def _topic_intervals(rows: Sequence[Row]) -> str:
    figures = [row for row in rows if row.question == bounds.FIGURE]
    lines = []
    for name in dict.fromkeys(row.metric for row in sorted(figures, key=_topic_order)):
        own = [row for row in figures if row.metric == name]
        parts = ([row.covered for row in own if row.design == each] for each in DESIGNS)
        lines.append((name, *(_spread(each) if each else "" for each in parts)))
    return pages.table(("Figure", *DESIGNS), lines)


def _of_study(rows: Sequence[Row], name: str) -> dict[str, list[Row]]:
    """By scenario, in the order of the layout."""
    cases = [case for case in TOPIC_CASES if case[0].name == name]
    found = {str(case[1]): [r for r in rows if r.scenario == name_of(*case)] for case in cases}
    return {scenario: own for scenario, own in found.items() if own}


def _judged_truth(rows: Sequence[Row]) -> str:
    lines = []
    for scenario, own in _of_study(rows, "judged truth").items():
        cells, figures = {(row.metric, row.question): row for row in own}, []
        alone = [row for row in own if row.metric.endswith(" by its labels alone")]
        for row in sorted(alone, key=lambda each: len(each.metric)):
            name = row.metric.replace("by its labels alone", "with a judge")
            helped = cells[name, bounds.FIGURE]
            figures += [f"{100 * helped.covered:.1f}", f"{helped.width / row.width:.2f}"]
        lines.append((scenario, *figures, f"{100 * cells[name, 'false alarm'].rejected:.1f}"))
    header = ("Scenario", "Coverage", "Width", "Difference's coverage", "Its width", "False alarms")
    return pages.table(header, lines)


def _prediction_sets(rows: Sequence[Row]) -> str:
    lines = []
    for scenario, own in _of_study(rows, "prediction sets").items():
        covered = {row.question: f"{100 - 100 * row.rejected:.1f}" for row in own}
        lines.append((scenario, covered["false alarm"], covered[conformal.IGNORED]))
    return pages.table(("Validation rows", "Coverage", "With the design ignored"), lines)


def _topic_order(row: Row) -> tuple[int, str]:
    return [study.name for study, _ in TOPIC_CASES].index(row.task), row.metric.casefold()


def _topic_tests(rows: Sequence[Row]) -> str:
    tests = sorted((r for r in rows if r.question in ("false alarm", "power")), key=_topic_order)
    lines = []
    for name in dict.fromkeys(row.metric for row in tests):
        alarms, found = (
            [row.rejected for row in tests if (row.metric, row.question) == (name, question)]
            for question in ("false alarm", "power")
        )
        power = f"{100 * fmean(found):.0f}" if found else ""
        lines.append(
            (name, str(len(alarms or found)), _spread(alarms, max) if alarms else "", power)
        )
    return pages.table(("Test", "Cells", "False alarms", "Power"), lines)


def _rates(rows: Sequence[Row]) -> tuple[str, str]:
    """False alarms and power, on the scenarios that have both."""
    nulls = [row for row in rows if row.question == "null"]
    tried = {(row.scenario, row.level) for row in nulls}
    found = [
        r.rejected for r in rows if r.question == "difference" and (r.scenario, r.level) in tried
    ]
    return _spread([row.rejected for row in nulls], max), f"{100 * fmean(found):.0f}"


def _tests(rows: Sequence[Row], metrics: Sequence[str]) -> str:
    own = _of(rows, "auto")
    lines = [(f"`{name}`", *_rates([row for row in own if row.metric == name])) for name in metrics]
    return pages.table(("Metric", "False alarms", "Power"), lines)


def _named_tests(rows: Sequence[Row]) -> str:
    nulls = [row for row in rows if row.question == "null" and row.method != "auto"]
    tried, lines = {row.scenario for row in nulls}, []
    for metric, method in sorted({(row.metric, row.method) for row in nulls}):
        same = [row for row in rows if row.metric == metric and row.scenario in tried]
        lines.append(
            (f"`{method}`", f"`{metric}`", *_rates(_of(same, method)), *_rates(_of(same, "auto")))
        )
    header = (
        "Method",
        "Metric",
        "False alarms",
        "Power",
        "Default's false alarms",
        "Default's power",
    )
    return pages.table(header, lines)


def _slices(rows: Sequence[Row]) -> str:
    found = {(r.scenario, r.metric): r.rejected for r in rows if r.question == "a weak slice"}
    lines = [
        (
            f"`{r.metric}`",
            r.scenario,
            f"{100 * r.rejected:.1f}",
            f"{100 * found[r.scenario, r.metric]:.0f}",
        )
        for r in rows
        if r.question == "no weak slice"
    ]
    return pages.table(("Metric", "Scenario", "False alarms", "Power"), lines)


def _width(rows: Sequence[Row]) -> str:
    ratios = bounds.width_ratios(rows)
    widest, most = max(ratios, key=lambda pair: pair[1])
    return (
        f"In the {len(ratios)} such cells, the default is {median(r for _, r in ratios) - 1:.0%} "
        f"wider at the median, and at most {most - 1:.0%} (the {widest.question} of "
        f"`{widest.metric}`; {widest.scenario})."
    )


def _headline(intervals: Sequence[Row]) -> str:
    own, peer = ([row.covered for row in _of(intervals, name)] for name in ("auto", "bootstrap"))
    return (
        f"In {len(own):,} simulated settings, howsure's 95% intervals covered the truth "
        f"{fmean(own):.1%} of the time, and {min(own):.1%} in the worst setting. The percentile "
        f"bootstrap covered {fmean(peer):.1%}, "
        f"and {min(peer):.0%} in its worst."
    )


def _heavy_headline(rows: Sequence[Row]) -> str:
    own = [row.covered for row in _of(rows, "auto") if row.question in INTERVALS]
    peer = [row.covered for row in _of(rows, bootstrap_t.METHOD)]
    return (
        f"Heavy-tailed errors are the exception, for every method: in {len(own)} further settings "
        f"with them, howsure covered {fmean(own):.1%}, and {min(own):.1%} in the worst. The "
        f"bootstrap-t covered {min(peer):.1%} in its worst."
    )
