"""What did not help, and what was looked for and not found."""

from collections.abc import Iterator

from howsure._core.wording import counted, p_text
from howsure._evaluation.record.writeup import Remark
from howsure._report.document import Block, Bullets, Facts, Finding, Heading, Section
from howsure._report.lookup import Results
from howsure._report.numbers import written_change, written_difference, written_signed
from howsure._report.phrases import capped, fact, why
from howsure._report.sections.comparison_sentences import STANDINGS, is_hollow, standings
from howsure._report.sections.writeup.figures import demand, result_digits
from howsure._report.sections.writeup.prose import with_prose
from howsure._report.sections.writeup.standing import when
from howsure._report.text import (
    Text,
    abridged,
    joined,
    name,
    number,
    say,
    sentence,
    series,
    strong,
)

_MOST_EXPERIMENTS, _MOST_RESULTS = 50, 20


def section(results: Results) -> Section | None:
    if (writeup := results.evaluation.writeup) is None:
        return None
    tried = [each for each in writeup.standing.remarks if each.kind == "experiment"]
    own = list(_of_this_run(results))
    logged = f"The log has {counted(len(tried), 'experiment')} that the authors set aside."
    found = f"This run has {counted(len(own), 'negative or null result')}."
    finding = [
        logged if tried else "The log has no experiment that did not help.",
        found if own else "This run has no negative or null result.",
    ]
    blocks: list[Block] = [Finding(joined(finding))]
    for each in tried[:_MOST_EXPERIMENTS]:
        facts = (
            *fact("Tried", [f"{sentence(each.text)} Logged on {when(each.time)}."]),
            *fact("Result", [outcome(each)]),
            *fact("Why, by the authors", [each.why or "No reason was given."]),
        )
        blocks.append(Facts(facts))
    if own:
        blocks += [Heading(say("In this run")), Bullets(capped(own, _MOST_RESULTS, "result"))]
    written = Section("negative-results", "Negative and null results", tuple(blocks))
    return with_prose(results, written, "negative_results")


def outcome(remark: Remark) -> Text:
    if (paired := remark.result) is None:
        return say("No paired result was recorded.")
    found, title = paired.comparison, abridged(paired.title)
    if found.difference.value is None:
        return say(f"The difference in {title} is undefined. ", why(found.difference.reason))
    words, link = STANDINGS[found.verdict]
    return say(
        say(name(paired.system), " is ", strong(words), f" {link} ", name(paired.baseline)),
        say(f" on {title}: ", written_change(found.difference, share=paired.share).in_full()),
        "" if found.p_value is None else say(", ", number(p_text(found.p_value))),
        say(
            ", ", number(f"n = {found.difference.n:,}"), ", in ", series([*map(name, paired.data)])
        ),
        ". That is this test set, so it counts as a look." if paired.on_test_set else ".",
    )


def _of_this_run(results: Results) -> Iterator[Text]:
    evaluation = results.evaluation
    for place, each in enumerate(evaluation.writeup.targets if evaluation.writeup else (), 1):
        if each.outcome != "met":
            opening = say(f"Target {place} (", demand(results, each), ") is ", strong(each.outcome))
            yield say(opening, ": ", result_digits(each).in_full(), ".")
    for compared in results.overall_comparisons(results.every_metric):
        is_gain = compared.verdict in ("better", "higher", "lower")
        if not (is_gain or compared.difference.low is None or is_hollow(results, compared)):
            metric = results.metric(compared.metric)
            size = written_difference(compared.difference, metric).in_full()
            standing = standings(results, [compared])
            yield say(name(compared.system), " is ", standing, f" on {metric.title}: ", size, ".")
    if (mended := evaluation.recalibration) is not None:
        for change in (each for each in mended.changes[:1] if each.comparison.verdict != "better"):
            size = written_signed(change.comparison.difference).in_full()
            title = mended.title[:1].upper() + mended.title[1:]
            yield say(f"{title} is not shown to improve the {change.title}: ", size, ".")
