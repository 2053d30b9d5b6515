"""Scores on a rubric, and the differences between systems."""

from collections.abc import Mapping

from howsure._core.document.blocks import Brief, Figure, Section, Status, Table
from howsure._core.document.charts import IntervalChart
from howsure._core.document.numbers import Unit
from howsure._core.document.tables import Draft, column, estimate_cell, table
from howsure._core.document.text import Text, name, say
from howsure._core.wording import counted
from howsure._engine.page.phrases import left_to_json
from howsure._engine.page.results import foremost
from howsure.human._results import Criterion, Rubric
from howsure.human._sections import agreement
from howsure.human._sections.common import (
    MOST_ROWS,
    SHOWN,
    WHICH,
    StudySections,
    differences_table,
    dots,
    in_words,
    range_of,
    size,
    status_of,
)

_MOST_CRITERIA = 6


def sections_of(found: Rubric) -> StudySections:
    every = foremost(list(found.criteria.items()), _MOST_CRITERIA, lambda pair: _least_p(pair[1]))
    scored = {key: each for key, each in every if each.scores}
    agreed = {key: each.agreement for key, each in (*every, *found.criteria.items())}
    is_named = len(agreed) > 1 or "rating" not in agreed
    more = left_to_json(len(every), len(agreed), "criteria", "those with the clearest differences")
    kind = "Rubric study" if scored else "Agreement"
    agreeing = agreement.section(agreed, by_name=is_named)
    sections = [_section(scored, more, by_name=is_named), agreeing] if scored else [agreeing]
    tables = (each for each in sections[0].details if isinstance(each, Table))
    answers = counted(found.n_ratings, "rating")
    return StudySections(
        size(kind, answers, found.n_raters, found.n_items), sections, next(tables, None)
    )


def _section(scored: Mapping[str, Criterion], more: Text, *, by_name: bool) -> Section:
    clearest = sorted(scored.items(), key=lambda pair: _least_p(pair[1]))
    findings = [_finding(each, key if by_name else None) for key, each in clearest]
    (finding, line, status), *others = findings
    lines = [line, *(say(claim, ". ", detail) for claim, detail, _ in others)]
    briefs = [
        Brief(WHICH, status, say(claim, ". ", detail), -at)
        for at, (claim, detail, _) in enumerate(findings)
    ]
    first, *rest = (_chart(key, each) for key, each in clearest)
    groups = [
        (name(k) if len(scored) > 1 else (), c.differences, _unit(c)) for k, c in scored.items()
    ]
    charts = [Figure(tuple(rest), ())] * bool(rest)
    details = _scores(scored, more), *differences_table("systems", groups), *charts
    figure = Figure((first,), say("Ranges can overlap although a difference is clear."))
    return Section("scores", "Scores", finding, tuple(lines), figure, details, tuple(briefs))


def _unit(found: Criterion) -> Unit:
    return Unit.of(found.scores.values(), share=False)


def _least_p(found: Criterion) -> float:
    return min((each.comparison.p_adjusted or 1 for each in found.differences), default=1)


def _finding(found: Criterion, criterion: str | None) -> tuple[Text, Text, Status]:
    opening = say("On ", name(criterion), ", ") if criterion else ()
    top, score = next(iter(found.scores.items()))
    if not found.differences:
        finding = say(opening, name(top), " scores ", _unit(found).level(score).alone)
        return finding, range_of("mean", score, _unit(found)), Status("Rated", "plain")
    first, count = found.differences[0], len(found.differences)
    claim, line = in_words(first, _unit(found))
    shown = sum(each.comparison.verdict in SHOWN for each in found.differences)
    own = sum(
        bool(d.for_these_raters and d.for_these_raters.verdict in SHOWN) for d in found.differences
    )
    if count > 1:
        also = f"; for just these raters, {own:,}" * (own > shown)
        line = say(line, f" Of {count:,} pairs, {shown or 'none'} can be told apart{also}.")
    elif own > shown and first.for_these_raters:
        line = say(line, f" For just these raters, it is {first.for_these_raters.verdict}.")
    return say(opening, claim), line, status_of(first.comparison)


def _chart(key: str, found: Criterion) -> IntervalChart:
    scale = "" if found.bounds is None else "from {:g} to {:g}".format(*found.bounds)
    return IntervalChart(f"Mean {key}", scale, dots(found.scores, _unit(found)))


def _scores(scored: Mapping[str, Criterion], more: Text) -> Table:
    systems = list(dict.fromkeys(system for each in scored.values() for system in each.scores))
    lines = []
    for system in systems[:MOST_ROWS]:
        cells = (estimate_cell(each.scores.get(system), _unit(each)) for each in scored.values())
        lines.append(Draft([name(system), *cells]))
    columns = [column("System", numeric=False), *(column(name(key)) for key in scored)]
    notes = [more, left_to_json(len(lines), len(systems), "systems")]
    return table("Mean ratings", columns, lines, notes)
