"""What the evidence does not cover, and the uses that it speaks against."""

from collections.abc import Iterator

from howsure._core.wording import counted
from howsure._evaluation.record.writeup import Part, WriteUp
from howsure._report.document import Block, Bullets, Finding, Heading, Section
from howsure._report.lookup import Results
from howsure._report.numbers import in_percent, written, written_change, written_difference
from howsure._report.phrases import capped, slice_name, system_name
from howsure._report.sections import leakage, too_small, verdict
from howsure._report.sections.search import against_others
from howsure._report.sections.slice_sentences import against_rest, flagged_tests, slice_losses
from howsure._report.sections.writeup import prose
from howsure._report.sections.writeup.figures import demand, result_digits
from howsure._report.sections.writeup.standing import looks_sentence, warning
from howsure._report.text import (
    Text,
    capitalised,
    name,
    number,
    quote,
    say,
    sentence,
    series,
)
from howsure.stress import Stress

_MOST_USES, _MOST_LIMITS = 25, 30
# A use, and the evidence against it.
Use = tuple[Text, Text]


def section(results: Results) -> Section | None:
    if (writeup := results.evaluation.writeup) is None:
        return None
    uses = [say(capital(use), ": ", evidence, ".") for use, evidence in unfit_uses(results)]
    finding = "The findings rule out no use, but hold only within the limits below."
    if uses:
        finding = (
            f"The findings speak against {counted(len(uses), 'use')}, and have the limits below."
        )
    against = [*capped(uses, _MOST_USES, "finding"), *_theirs(results, "do_not_use_for")]
    limits = [*capped(list(_limits(results, writeup)), _MOST_LIMITS, "limit")]
    blocks: list[Block] = [Finding(say(finding))]
    blocks += [Heading(say("Do not use it for")), Bullets(tuple(against))] if against else []
    blocks += [
        Heading(say("Limits of the evidence")),
        Bullets((*limits, *_theirs(results, "limitations"))),
    ]
    return Section("limitations", "Limitations", (*blocks, *too_small.blocks(results)))


def _theirs(results: Results, part: Part) -> list[Text]:
    return [say("The authors add: ", each) for each in prose.said(results, part)]


def capital(text: Text) -> Text:
    return say(capitalised(text[0].text), text[1:])


def unfit_uses(results: Results) -> Iterator[Use]:
    evaluation, metric = results.evaluation, results.primary
    for target in evaluation.writeup.targets if evaluation.writeup else ():
        if target.outcome == "missed":
            found = say("it is ", result_digits(target).in_full())
            yield say("work that needs ", demand(results, target, " to be ")), found
    for lost in results.overall_comparisons([metric]):
        if lost.verdict == "worse":
            loss = written_difference(lost.difference, metric).in_full()
            use = say("replacing ", system_name(results.system(lost.baseline)))
            yield use, say(f"it is worse on {metric.title}, by ", loss)
    yield from _weak_rows(results)
    for run in evaluation.stress:
        yield from _broken_by(run)
    for setting in evaluation.shift.result.settings if evaluation.shift else ():
        if setting.metrics and (change := setting.metrics[0].comparison).verdict == "worse":
            loss = written_change(change.difference, share=metric.share).in_full()
            yield (
                say("rows like those of ", name(setting.name)),
                say(f"{metric.title} changes by ", loss),
            )
    own = next((e.result for e in evaluation.calibration if e.system == results.model.name), None)
    if own is not None and own.miscalibrated and not _is_tolerated(results):
        error = say("they are off by ", written(own.debiased).in_full(), " on average")
        yield say("reading its scores as exact probabilities"), error
    ranges = evaluation.prediction_intervals
    if ranges is not None and (ranges.result.coverage.high or 1) < (ranges.result.claimed or 0):
        covered = say("they cover ", in_percent(ranges.result.coverage), " of the true values")
        yield say("trusting the stated level of its prediction intervals"), covered


def _is_tolerated(results: Results) -> bool:
    """Whether the authors said beforehand how much miscalibration is too much."""
    targets = results.evaluation.writeup.targets if results.evaluation.writeup else ()
    own = [each for each in targets if each.found.metric == "ece" and not each.found.slice]
    return bool(own) and all(each.outcome != "undecided" for each in own)


def _weak_rows(results: Results) -> Iterator[Use]:
    evaluation, metric = results.evaluation, results.primary
    targets = evaluation.writeup.targets if evaluation.writeup else ()
    # Where the authors set a bar for a slice, that says whether it is good enough.
    own = [each for each in targets if each.found.slice and each.found.metric == metric.name]
    settled = {each.found.slice for each in own if each.outcome != "undecided"}
    for test in flagged_tests(results, metric):
        if test.verdict == "weaker" and test.slice not in settled:
            settled.add(test.slice)
            yield (
                say("rows where ", slice_name(test.slice)),
                against_rest(results, test, picked=True),
            )
    for lost in (each for each in slice_losses(results) if each.metric == metric.name):
        baseline = system_name(results.system(lost.baseline))
        loss = written_difference(lost.difference, metric).in_full()
        use = say("replacing ", baseline, " where ", slice_name(lost.slice))
        yield use, say(f"it is worse there on {metric.title}, by ", loss)
    for search in evaluation.searches:
        for each in search.findings:
            use = say("replacing ", name(search.baseline)) if search.baseline else say("rows")
            yield say(use, " where ", quote(each.rule)), against_others(search, each)
    tests = [each for each in evaluation.slice_tests if each.metric == metric.name]
    unjudged = [each.slice for each in tests if each.verdict == "untested"]
    unjudged += [each.slice for each in evaluation.too_small if each.slice]
    if unjudged := [each for each in dict.fromkeys(unjudged) if each not in settled]:
        where = series([slice_name(each) for each in unjudged], most=8)
        yield (
            say(f"{counted(len(unjudged), 'slice')} that the test set is too small to judge"),
            where,
        )


def _broken_by(run: Stress) -> Iterator[Use]:
    """From the mildest severity at which a loss is shown to matter."""
    mildest = {}
    for test in sorted(run.tests, key=lambda each: -each.severity):
        if test.failed or (
            test.effect.verdict == "worse" and test.effect.exceeds_margin is not False
        ):
            mildest[test.name] = test
    for test in mildest.values():
        use = say("inputs with ", name(test.name), " from ", number(f"{test.severity:g}"), " up")
        change = written_change(test.effect.difference, share=run.share).in_full()
        crashes = say(f"{test.failed:,} of {counted(test.changed, 'call')} failed")
        yield use, crashes if test.failed else say(f"{run.metric} changes by ", change)
    for check in (each for each in run.checks if each.failures.value):
        yield (
            say("cases like those of ", name(check.name)),
            say(in_percent(check.failures), " fail"),
        )
    if run.injection is not None and run.injection.rate.value:
        rate = say(in_percent(run.injection.rate), " of the injection probes succeed")
        yield say("text from people who are not trusted"), rate
    if run.attack is not None and run.attack.broken:
        broken = f"an attack broke {run.attack.broken:,} of {counted(run.attack.attacked, 'input')}"
        yield say("inputs that an adversary can choose"), say(broken)


def of_stress(results: Results) -> list[Text]:
    """A stress run calls a model that the evaluation knows only by its predictions."""
    writeup = results.evaluation.writeup
    own = {results.model.name, *([writeup.standing.model.name] if writeup else [])}
    others = [
        name(each)
        for each in dict.fromkeys(r.model for r in results.evaluation.stress)
        if each not in own
    ]
    if not others:
        return []
    model = name(results.model.name)
    return [say("The stress tests are of ", series(others), ", which is taken to be ", model, ".")]


def _limits(results: Results, writeup: WriteUp) -> Iterator[Text]:
    evaluation, standing = results.evaluation, writeup.standing
    if caution := warning(standing):
        yield caution
    if standing.looks > 1:
        yield say(
            looks_sentence(standing), " The intervals do not allow for choices made between looks."
        )
    for place, each in enumerate(writeup.targets, 1):
        if each.outcome == "undecided":
            yield say(f"The test set does not decide target {place}: ", demand(results, each), ".")
    if evaluation.leakage is not None and any(
        c.status == "found" for c in evaluation.leakage.checks
    ):
        yield leakage.headline(results)
    yield from (*verdict.caveats(results), *of_stress(results))
    if evaluation.too_small:
        yield say(f"Too few rows leave {too_small.counts(results)} unjudged.")
    yield from (say(sentence(each.reason)) for each in evaluation.not_assessed)
    yield say(
        f"The results rest on {counted(evaluation.rows.used, 'row')}, whose labels are taken to be "
        "right. The intervals allow for the luck of drawing them, but not for another training run."
    )
