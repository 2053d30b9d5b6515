"""What a report adds for search: wins and losses by query, and the results that nobody judged."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from howsure._core.arrays import Floats, Mask, quantiles
from howsure._core.data.design import Design
from howsure._core.data.predictions import Output
from howsure._core.inference.estimates import infer
from howsure._core.measures.means import Mean
from howsure._core.measures.proportions import Proportion
from howsure._core.tables import Table
from howsure._engine.analysis import Analysis, Context
from howsure._engine.plan import Plan, Request
from howsure._tasks.files import from_files
from howsure._tasks.ranking._saved import Queries, QueriesPart, Unjudged, WinsAndLosses
from howsure._tasks.ranking.files import JUDGEMENTS, from_long_tables, read_trec
from howsure._tasks.ranking.section import section
from howsure._tasks.ranking.task import Ranking

_QUERY = ("query", "query_id", "qid", "topic", "topic_id")
_MOST_BARS = 200
_TIED = 1e-12


def _request(request: Request) -> Request:
    if request.options["item"] is not None:
        return from_long_tables(request)
    return from_files(request, Ranking(), read_trec, _QUERY)


def _set_aside(plan: Plan, table: Table) -> Iterator[tuple[Mask, str]]:
    """A run often holds more queries than were judged, and trec_eval passes over them."""
    if table.sources[0].format == JUDGEMENTS and plan.label:
        yield table.column(plan.label).cells.is_null().to_numpy(), "they were not judged"


def _run(context: Context) -> QueriesPart | None:
    test, metric, inference = (
        context.inputs.predictions,
        context.inputs.metrics[0],
        context.inference,
    )
    if test.task != Ranking():
        return None
    if metric._is_function:
        metric = test.task.usual_metrics(test)[0]
    design, depth = test.design, metric._settings["k"] or 10
    own, *others = (
        cast(Floats, metric._over(test.truth, each, design).row_values()).astype(np.float64)
        for each in test.systems
    )
    gaps = [np.where(np.abs(own - each) < _TIED, 0, own - each) for each in others]
    contests = (
        WinsAndLosses(
            baseline=system.name,
            wins=int((gap > 0).sum()),
            losses=int((gap < 0).sum()),
            won=infer([Proportion(design, gap > 0)], inference).estimate,
            lost=infer([Proportion(design, gap < 0)], inference).estimate,
        )
        for system, gap in zip(test.systems[1:], gaps, strict=True)
    )
    shares = (infer([_unjudged(e, depth, design)], inference).estimate for e in test.systems)
    bars = min(design.n, _MOST_BARS)
    levels = ((np.arange(bars) + 0.5) / bars).tolist()[::-1]
    found = Queries(
        by_query=tuple(quantiles(gaps[0] if gaps else own, levels, design.weights)),
        at_zero=infer([Proportion(design, own == 0)], inference).estimate,
        contests=tuple(contests),
        depth=depth,
        unjudged=tuple(
            Unjudged(system=each.name, share=share)
            for each, share in zip(test.systems, shares, strict=True)
        ),
        lists_irrelevant=any(min(each.values()) <= 0 for each in test.truth.values),
    )
    return QueriesPart(queries=found)


def _unjudged(output: Output, depth: int, design: Design) -> Mean:
    """Of a query without results, none is."""
    tops = (each.grades[:depth] for each in output.need_values())
    return Mean(design, np.array([np.isnan(each).sum() / (len(each) or 1) for each in tops]))


ANALYSIS = Analysis(
    request=_request,
    set_aside=_set_aside,
    run=_run,
    saved=QueriesPart,
    part="errors",
    sections=[section],
    holds_anytime=True,
)
