"""The first screen of a write-up: whether it went by the plan, and how the targets fared."""

from howsure._evaluation.record.writeup import WriteUp
from howsure._report.document import Block, Facts, Finding, Section
from howsure._report.lookup import Results
from howsure._report.phrases import capped, fact
from howsure._report.sections import leakage, verdict
from howsure._report.sections.performance import result_sentence, thresholds_sentence
from howsure._report.sections.writeup import (
    checklist,
    claims,
    limitations,
    prose,
    standing,
    targets,
)
from howsure._report.text import Text, joined, say, sentence

_MOST_OUTLOOKS, _MOST_CLAIMS, _MOST_USES, _MOST_ABSENT = 6, 8, 4, 5


def section(results: Results, writeup: WriteUp) -> Section:
    return Section("verdict", "Verdict", blocks(results, writeup))


def blocks(results: Results, writeup: WriteUp) -> tuple[Block, ...]:
    tally = targets.tally(writeup.targets)
    headline = joined([standing.warning(writeup.standing), tally, verdict.reservations(results)])
    outlooks = [
        targets.outlook(results, each, f"Target {place}")
        for place, each in enumerate(writeup.targets, 1)
        if each.outcome != "met"
    ]
    facts = (
        *fact("Not met", capped(outlooks, _MOST_OUTLOOKS, "target")),
        *fact("Result", [_result(results, writeup)]),
        *fact("Leakage", [leakage.in_verdict(results)]),
        *fact("Registered", [standing.in_verdict(writeup.standing)]),
        *fact("Caveats", [*verdict.caveats(results), *limitations.of_stress(results)]),
        *fact("Do not use for", [_uses(results)]),
        *fact("Claims", capped(claims.in_verdict(results, writeup.claims), _MOST_CLAIMS, "claim")),
        *fact("Absent", [_absent(results)]),
        *prose.facts(results, "summary"),
    )
    return (
        Finding(headline),
        *standing.irregularities(writeup.standing),
        *([targets.targets_table(results, writeup.targets)] if writeup.targets else []),
        Facts(facts),
    )


def _result(results: Results, writeup: WriteUp) -> Text:
    metrics = {results.primary.name, *(each.found.metric for each in writeup.targets)}
    decides = any(each.uses_decisions for each in results.every_metric if each.name in metrics)
    thresholds = thresholds_sentence(results.evaluation.systems) if decides else ()
    return joined([result_sentence(results), verdict.standing(results), thresholds])


def _absent(results: Results) -> str:
    kinds = checklist.absent(results)
    if len(kinds) > _MOST_ABSENT + 1:
        kinds[_MOST_ABSENT:] = [f"The checklist has {len(kinds) - _MOST_ABSENT} more"]
    return " ".join(map(sentence, kinds))


def _uses(results: Results) -> Text:
    uses = [use for use, _ in limitations.unfit_uses(results)]
    theirs = len(prose.said(results, "do_not_use_for"))
    if not uses:
        return joined(prose.said(results, "do_not_use_for")[:_MOST_USES])
    more = max(len(uses) - _MOST_USES, 0) + theirs
    rest = f"; and {more} more, under Limitations." if more else "."
    return say(limitations.capital(joined(uses[:_MOST_USES], "; ")), rest)
