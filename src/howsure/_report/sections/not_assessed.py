"""What this report says nothing about, and how to find it out."""

from howsure._report.document import Fact, Facts, Finding, Section
from howsure._report.lookup import Results
from howsure._report.sections import too_small
from howsure._report.text import capitalised, joined, say, sentence

_MOST_GAPS = 30


def section(results: Results) -> Section | None:
    gaps = results.evaluation.not_assessed[:_MOST_GAPS]
    if not gaps and not results.evaluation.too_small:
        return None
    facts = tuple(
        Fact(say(capitalised(gap.topic)), (joined([sentence(gap.reason), sentence(gap.remedy)]),))
        for gap in gaps
    )
    finding = say("This report is no evidence, for or against, on what is listed here.")
    blocks = Finding(finding), *([Facts(facts)] if facts else []), *too_small.blocks(results)
    return Section("not-assessed", "Not assessed", blocks)
