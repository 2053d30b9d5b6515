"""Scores on a rubric, and the differences between systems."""

from collections.abc import Mapping

from howsure._core.wording import counted
from howsure._report.charts import IntervalChart
from howsure._report.document import Block, Figure, Table
from howsure._report.lookup import foremost
from howsure._report.numbers import written, written_signed
from howsure._report.phrases import left_to_json
from howsure._report.sections.study import agreement
from howsure._report.sections.study.parts import (
    MOST_ROWS,
    SHOWN,
    Told,
    compared_cells,
    dots,
    in_words,
    level_of,
    pair_name,
    size,
)
from howsure._report.tables import Draft, column, estimate_cell, judged_cell, table
from howsure._report.text import Text, name, say
from howsure.human._results import Criterion, Rubric

_MOST_CRITERIA = 6


def told(found: Rubric) -> Told:
    every = foremost(list(found.criteria.items()), _MOST_CRITERIA, lambda pair: _least_p(pair[1]))
    scored = {key: each for key, each in every if each.scores}
    agreed = {key: each.agreement for key, each in (*every, *found.criteria.items())}
    is_named = len(agreed) > 1 or "rating" not in agreed
    headlines = [_headline(each, key if is_named else None) for key, each in scored.items()]
    headlines += [
        agreement.headline(each.agreement, key if is_named else None) for key, each in every
    ]
    more = left_to_json(len(every), len(agreed), "criteria", "those with the clearest differences")
    scores: list[Block] = [_scores(scored, more)] if scored else []
    agreement_blocks = agreement.blocks(agreed)
    return Told(
        size(
            "Rubric study" if scored else "Agreement",
            counted(found.n_ratings, "rating"),
            found.n_raters,
            found.n_items,
        ),
        [*headlines, *filter(None, [agreement.outliers(agreed), more])],
        [
            ("Scores", scores and [_figure(scored), *scores, *_differences(scored)]),
            ("Agreement", agreement_blocks),
        ],
        scores or agreement_blocks[:1],
    )


def _least_p(found: Criterion) -> float:
    return min((each.comparison.p_adjusted or 1 for each in found.differences), default=1)


def _headline(found: Criterion, criterion: str | None) -> Text:
    opening = say("On ", name(criterion), ", ") if criterion else ()
    top, score = next(iter(found.scores.items()))
    if not found.differences:
        return say(opening, name(top), " scores ", written(score).in_full(), ".")
    first, count = found.differences[0], len(found.differences)
    text = say(opening, in_words(name(first.first), name(first.second), first.comparison), ".")
    shown = sum(each.comparison.verdict in SHOWN for each in found.differences)
    own = sum(
        bool(d.for_these_raters and d.for_these_raters.verdict in SHOWN) for d in found.differences
    )
    if count > 1:
        also = f"; for just these raters, {own:,}" * (own > shown)
        return say(text, f" Of {count:,} pairs, {shown or 'none'} can be told apart{also}.")
    if own > shown and first.for_these_raters:
        return say(text, f" For just these raters, it is {first.for_these_raters.verdict}.")
    return text


def _figure(scored: Mapping[str, Criterion]) -> Figure:
    charts = [
        IntervalChart(
            key,
            "" if c.bounds is None else "from {:g} to {:g}".format(*c.bounds),
            tuple(dots(c.scores, written)),
        )
        for key, c in scored.items()
    ]
    caption = "Mean ratings. Two systems' intervals can overlap although their difference is clear."
    return Figure(tuple(charts), say(caption))


def _scores(scored: Mapping[str, Criterion], more: Text) -> Table:
    systems = list(dict.fromkeys(system for each in scored.values() for system in each.scores))
    lines = [
        Draft([name(system), *(estimate_cell(each.scores.get(system)) for each in scored.values())])
        for system in systems[:MOST_ROWS]
    ]
    level = level_of(next(iter(scored.values())).scores[systems[0]])
    columns = [column("System", numeric=False), *(column(name(key)) for key in scored)]
    notes = [more, left_to_json(len(lines), len(systems), "systems")]
    return table(f"Mean ratings, with {level} CIs", columns, lines, notes)


def _differences(scored: Mapping[str, Criterion]) -> list[Block]:
    every = [each for own in scored.values() for each in own.differences]
    if not every:
        return []
    has_fixed, lines = any(each.for_these_raters for each in every), []
    for key, own in scored.items():
        for each in own.differences[: MOST_ROWS // len(scored)]:
            cells, fixed = (
                [pair_name(each), *compared_cells(each.comparison)],
                each.for_these_raters,
            )
            if has_fixed:
                cells.append(judged_cell(fixed, written_signed(fixed.difference)) if fixed else "")
            lines.append(Draft(cells, name(key) if len(scored) > 1 else ()))
    columns = [column("Systems", numeric=False), column("Difference"), column("Adjusted p")]
    columns += [column("For just these raters")] * has_fixed
    caption = f"Paired differences, with {level_of(every[0].comparison.difference)} CIs"
    return [table(caption, columns, lines, [left_to_json(len(lines), len(every), "differences")])]
