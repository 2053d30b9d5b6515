"""How the test set was drawn from its pool."""

from howsure._evaluation.record.labels import SampleInfo
from howsure._report.document import Block, Finding, Paragraph, Section, Table
from howsure._report.lookup import Results, foremost
from howsure._report.numbers import rounded, share_text
from howsure._report.phrases import left_to_json
from howsure._report.tables import Draft, column, count_cell, table
from howsure._report.text import Text, joined, name, number, quote, say

_MOST_STRATA = 40


def section(results: Results) -> Section | None:
    found = results.evaluation.sample
    if found is None:
        return None
    rounds = f" in {found.rounds:,} rounds" * (found.rounds > 1)
    groups = say(" Each ", name(found.group), " was drawn whole.") if found.group else ()
    scope = (
        "Intervals speak of the pool and of further rows like it, with no credit for the share of "
        "the pool that was labelled."
    )
    if found.drawn_share is not None:
        scope = (
            "The metrics' intervals and comparisons speak of this pool alone. They are narrowed "
            f"for the {share_text(found.drawn_share)} or more of every stratum that was labelled. "
            "All else, with the tests of whether a slice is weaker, speaks of further rows too."
        )
    how = say(f"The rows were drawn{rounds} as ", quote(found.method), ".", groups)
    weights = "Every row had a known chance, and each figure is weighted back to the pool."
    blocks: list[Block] = [Finding(headline(results)), Paragraph(joined([how, weights, scope]))]
    return Section("sample", "How the test set was sampled", (*blocks, _strata(found)))


def headline(results: Results) -> Text:
    found, estimate = results.evaluation.sample, results.estimate(results.primary)
    if found is None:
        return ()
    pool, labelled = (sum(getattr(s, name) for s in found.strata) for name in ("pool", "labelled"))
    text = f"{labelled:,} rows were drawn at random from a pool of {pool:,}, and labelled."
    if len(found.strata) > 1:
        text = f"{labelled:,} labelled rows in {len(found.strata):,} strata stand for {pool:,}."
    if (
        estimate
        and estimate.effective_n
        and estimate.n == labelled
        and not results.evaluation.judge
    ):
        worth = f"{estimate.effective_n:,.0f}"
        text += f" Their effective size for {results.primary.title} is {worth}."
    return say(text)


def _strata(found: SampleInfo) -> Table:
    shown = foremost(found.strata, _MOST_STRATA, lambda each: each.labelled / each.drawn)
    lines = [
        Draft(
            [
                quote(e.name),
                *map(count_cell, (e.pool, e.drawn, e.drawn - e.labelled)),
                number(rounded(e.weight)),
            ]
        )
        for e in shown
    ]
    columns = [column("Stratum", numeric=False), column("In the pool"), column("Drawn")]
    columns += [column("Left unlabelled"), column("Weight", "rows that a label stands for")]
    more = left_to_json(len(shown), len(found.strata), "strata", "those with the most unlabelled")
    return table("The design", columns, lines, [more])
