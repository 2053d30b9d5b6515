"""The first screen: the answer, and what a reader must know before trusting it."""

from howsure._core.results import ROUTINE_CODES
from howsure._core.wording import counted
from howsure._evaluation.record.labels import WITHOUT_LABEL
from howsure._report.document import Block, Fact, Facts, Finding, Paragraph, Section
from howsure._report.lookup import Results
from howsure._report.phrases import capped, fact, left_out_sentences, slice_name, system_name
from howsure._report.sections import (
    abstention,
    calibration,
    decisions,
    edge_cases,
    handover,
    judge,
    leaderboard,
    leakage,
    logs,
    out_of_scope,
    prediction_intervals,
    sample,
    search,
    shift,
    slice_gaps,
    study,
    timeline,
    too_small,
)
from howsure._report.sections import slice_sentences as slices
from howsure._report.sections.comparison_sentences import comparison_sentences, is_hollow
from howsure._report.sections.comparisons import comparison_finding, exploratory_losses
from howsure._report.sections.performance import (
    metrics_table,
    result_sentence,
    tail_sentence,
    thresholds_sentence,
)
from howsure._report.sections.stress.sentences import headlines as stress_headlines
from howsure._report.text import Text, Words, abridged, joined, name, say, sentence, series

_MOST_SYSTEMS = 5
_MOST_FLAGGED = 2
_MOST_CRITICAL = 8
_MOST_CAVEATS = 8
_MOST_NOTES = 6
_IN_HEADLINE = ("classes_mixed_up", "related_rows")
_SAID_ELSEWHERE = ("unanswered", *_IN_HEADLINE)
_ON_CONFIDENCE = (calibration, prediction_intervals, abstention, out_of_scope)


def section(results: Results) -> Section:
    topics = [abridged(gap.topic) for gap in results.evaluation.not_assessed]
    topics += [f"Too small to judge: {small}"] if (small := too_small.counts(results)) else []
    absent = fact("Not assessed", [" ".join(map(sentence, topics[:12]))])
    # Caveats come early, so that no run of findings can push them off the first screen.
    cautions = fact("Caveats", caveats(results))
    facts = Facts((*_result(results), *cautions, *_findings(results), *absent))
    return Section("verdict", "Verdict", (Finding(_headline(results)), facts))


def summary(results: Results) -> tuple[Block, ...]:
    """The verdict with the main table and what was inferred, for a terminal."""
    told = {note.message: note.code == "columns_guessed" for note in results.evaluation.notes}
    notes = capped(
        [sentence(k) for k, is_guess in told.items() if not is_guess], _MOST_NOTES, "note"
    )
    small_print = (*fact("Caveats", caveats(results)), *fact("Inferred", notes))
    return (
        *(Paragraph(say(message)) for message, is_guess in told.items() if is_guess),
        Finding(_headline(results)),
        Facts((*_result(results), *_findings(results))),
        metrics_table(results, results.foremost_systems(_MOST_SYSTEMS), with_methods=False),
        *([Facts(small_print)] if small_print else []),
    )


def standing(results: Results) -> Text:
    """Beating a recall of 0 makes no headline."""
    planned = results.overall_comparisons([results.primary])
    return comparison_finding(results, [each for each in planned if not is_hollow(results, each)])


def _headline(results: Results) -> Text:
    flagged = len(slices.flagged_tests(results, results.primary))
    compared = standing(results) or result_sentence(results)
    if flagged:
        how = slices.flagged_words(results.primary)
        compared = say(compared, f" On {counted(flagged, 'slice')} it is ", how, " elsewhere.")
    return joined([compared, reservations(results)])


def reservations(results: Results) -> Text:
    """What changes the meaning of the answer, and so is said in the same breath."""
    doubts = [each.message for each in results.evaluation.warnings if each.code in _IN_HEADLINE]
    others = _idle_threshold(results), judge.changed_verdict(results), tail_sentence(results)
    return joined([*doubts[:_MOST_FLAGGED], *others])


def _idle_threshold(results: Results) -> str:
    confusion, threshold = results.evaluation.confusion, results.model.threshold
    if confusion is None or threshold is None:
        return ""
    positive = results.evaluation.settings.positive
    calls = {each.predicted == positive for each in confusion.cells}
    if len(calls) > 1 or results.model.unanswered:
        return ""
    return f"{'Every' if True in calls else 'No'} row reaches the threshold of {threshold:.10g}."


def _findings(results: Results) -> tuple[Fact, ...]:
    shown = results.foremost_systems(_MOST_SYSTEMS)
    compared = [c for each in shown[1:] if (c := results.comparison(results.primary, each))]
    baselines = comparison_sentences(results, compared)
    if more := len(results.evaluation.systems) - len(shown):
        baselines.append(say(f"The comparisons go on with {counted(more, 'more baseline')}."))
    if losses := exploratory_losses(results):
        baselines.append(say("Exploratory: ", losses))
    critical = capped(slices.critical_sentences(results), _MOST_CRITICAL, "critical slice")
    return (
        *fact("Baselines", baselines or ["None was given, so nothing says whether this is good."]),
        *fact("Ranking", [leaderboard.headline(results)]),
        *fact("Slices", _slice_entries(results) if results.evaluation.slices else []),
        *fact("Critical", critical),
        *fact("Gaps", [slice_gaps.headline(results)]),
        *fact("Search", search.headlines(results)),
        *fact("Shift", [shift.headline(results), timeline.in_verdict(results)]),
        *fact("Edge cases", [edge_cases.headline(results)]),
        *fact(
            "Stress", [h for run in results.evaluation.stress[:2] for h in stress_headlines(run)]
        ),
        *fact("People", [study.told(each).headlines[0] for each in results.evaluation.studies[:2]]),
        *fact("Threshold", [decisions.choice_sentence(results)]),
        *fact("Confidence", [module.headline(results) for module in _ON_CONFIDENCE]),
        *fact("Together", [handover.headline(results)]),
    )


def _result(results: Results) -> tuple[Fact, ...]:
    positive = results.evaluation.settings.positive
    parts: list[Words] = [
        # With no comparison to lead with, the result is the headline already.
        result_sentence(results) if standing(results) else "",
        "" if positive is None else say("The positive class is ", name(positive), "."),
        thresholds_sentence(results.evaluation.systems) if results.primary.uses_decisions else "",
    ]
    # A leak undermines the result itself, so it is said at once.
    return (
        *fact("Result", [joined(parts), *logs.headlines(results)]),
        *fact("Leakage", [leakage.in_verdict(results)]),
        *fact("Labels", [sample.headline(results), judge.headline(results)]),
    )


def _slice_entries(results: Results) -> list[Text]:
    flagged = slices.flagged_tests(results, results.primary)
    entries = [joined([slices.slice_finding(results), slices.worst_sentence(results)])]
    entries += [slices.flagged_sentence(results, test) for test in flagged[:_MOST_FLAGGED]]
    if others := [slice_name(test.slice) for test in flagged[_MOST_FLAGGED:]]:
        entries.append(say("Also flagged: ", series(others), "."))
    if losses := slices.slice_losses(results):
        entries.append(slices.losses_sentences(results, losses))
    return [*entries, slices.other_metrics_sentence(results)]


def caveats(results: Results) -> tuple[Text, ...]:
    evaluation = results.evaluation
    lost = tuple(each for each in evaluation.rows.left_out if each.reason not in WITHOUT_LABEL)
    found: list[Words] = [
        *left_out_sentences(evaluation.rows.model_copy(update={"left_out": lost}))
    ]
    unanswered = [
        say(name(system.name), f" on {counted(system.unanswered, 'row')}")
        for system in evaluation.systems
        if system.unanswered
    ]
    if unanswered:
        found.append(say("Missing predictions were counted as wrong: ", series(unanswered), "."))
    estimate = results.estimate(results.primary)
    warnings = [each for each in evaluation.warnings if each.code not in _SAID_ELSEWHERE]
    warnings += [w for w in estimate.warnings if w.code not in ROUTINE_CODES] if estimate else ()
    found += dict.fromkeys(sentence(warning.message) for warning in warnings)
    said = {*ROUTINE_CODES, *(warning.code for warning in warnings)}
    for comparison in results.overall_comparisons([results.primary]):
        against = say("Against ", system_name(results.system(comparison.baseline)), ": ")
        found += [
            say(against, sentence(each.message))
            for each in comparison.difference.warnings
            if each.code not in said
        ]
    return capped(found, _MOST_CAVEATS, "caveat")
