"""What the slices show, in words that allow for how many were looked at."""

from collections.abc import Sequence

from howsure._core.wording import counted, listed
from howsure._evaluation.record import MetricComparison, MetricInfo, SliceInfo, SliceTest
from howsure._report.lookup import Results
from howsure._report.numbers import written, written_difference
from howsure._report.phrases import p_clause, sample, slice_name, system_name, why
from howsure._report.sections.comparison_sentences import is_hollow
from howsure._report.text import Text, joined, name, number, say, series, strong


def is_flagged(test: SliceTest | None) -> bool:
    return test is not None and test.verdict in ("weaker", "higher", "lower")


def flagged_tests(results: Results, metric: MetricInfo) -> list[SliceTest]:
    """The slices that an adjusted test picked out, the furthest from the other rows first."""

    def gap(test: SliceTest) -> float:
        return abs((_value(results, test) or 0) - (test.rest.value or 0))

    return sorted(filter(is_flagged, _tests(results, metric)), key=gap, reverse=True)


def slice_losses(results: Results) -> list[MetricComparison]:
    """Where a baseline beats the model on a slice, those on the primary metric first."""
    lost = [c for c in results.evaluation.comparisons if c.slice and c.verdict == "worse"]
    lost = [c for c in lost if not is_hollow(results, c)]
    return sorted(lost, key=lambda c: (c.metric != results.primary.name, c.p_adjusted or 0))


def slice_finding(results: Results) -> Text:
    """How many slices stand out on the primary metric."""
    metric = results.primary
    total = len(results.evaluation.slices)
    tested = sum(test.verdict != "untested" for test in _tests(results, metric))
    if not tested:
        return say(f"No slice could be tested on {metric.title}, of {total:,} declared.")
    untested = f"{total - tested:,} more could not be tested." if total > tested else ""
    flagged = len(flagged_tests(results, metric))
    among = f"Of {counted(tested, 'slice')} tested on {metric.title}, "
    if flagged:
        count = f"{flagged:,} {'is' if flagged == 1 else 'are'} "
        return joined([say(among, count, flagged_words(metric), " the other rows."), untested])
    claim = "be weaker" if metric.direction else "differ from the other rows"
    found = say(
        strong(f"No slice is shown to {claim}"), f" on {metric.title}, of {tested:,} tested."
    )
    return joined([found, untested])


def flagged_words(metric: MetricInfo) -> Text:
    return say(strong("weaker"), " than") if metric.direction else say(strong("different"), " from")


def flagged_sentence(results: Results, test: SliceTest) -> Text:
    p_value = p_clause(test.p_adjusted, test.family_size)
    return say(slice_name(test.slice), ": ", against_rest(results, test, picked=True), p_value, ".")


def worst_sentence(results: Results) -> Text:
    """The slice that looks worst, when none is flagged, and why that means little."""
    metric = results.primary
    tests = [t for t in _tests(results, metric) if t.verdict != "untested"]
    valued = [(value, test) for test in tests if (value := _value(results, test)) is not None]
    if metric.direction is None or len(valued) < 2 or any(map(is_flagged, tests)):
        return ()
    if len({value for value, _ in valued}) == 1:
        return ()
    sign = -1 if metric.direction == "higher" else 1
    _, test = max(valued, key=lambda e: abs(e[0]) if metric.direction == "zero" else sign * e[0])
    return say(
        say("The one that looks worst is ", slice_name(test.slice), ": "),
        against_rest(results, test, picked=True),
        f". That is within chance for {counted(test.family_size, 'slice')}.",
    )


def critical_sentences(results: Results) -> list[Text]:
    """Every critical slice, whatever its result: the flagged first, then the untested."""
    critical = [each for each in results.evaluation.slices if each.critical]

    def rank(info: SliceInfo) -> int:
        test = results.slice_test(results.primary, info.slice)
        return 0 if is_flagged(test) else 2 if test and test.verdict == "inconclusive" else 1

    return [_critical_sentence(results, info) for info in sorted(critical, key=rank)]


def loss_sentence(results: Results, comparison: MetricComparison) -> Text:
    metric = results.metric(comparison.metric)
    planned = metric.name == results.primary.name
    return say(
        say(
            "Where " if planned else "Exploratory: where ",
            slice_name(comparison.slice),
            ", ",
            name(comparison.system),
            " is ",
        ),
        say(strong("worse"), " than ", system_name(results.system(comparison.baseline))),
        say(f" on {metric.title}: ", written_difference(comparison.difference, metric).in_full()),
        say(p_clause(comparison.p_adjusted, comparison.family_size), "."),
    )


def losses_sentences(results: Results, losses: Sequence[MetricComparison]) -> Text:
    """The first loss in full, and the other slices on which there is one."""
    first = losses[0]
    _, *others = dict.fromkeys(each.slice for each in losses)
    opening = loss_sentence(results, first)
    if not others:
        return opening
    where = series([slice_name(rows) for rows in others[:2]])
    if len(others) > 2:
        where = say(f"on {len(others):,} more slices")
    return say(
        opening,
        " A baseline also wins",
        ", on this or another metric," if any(c.metric != first.metric for c in losses) else "",
        " where " if len(others) <= 2 else " ",
        where,
        ".",
    )


def other_metrics_sentence(results: Results) -> Text:
    """Names the slices that are flagged on a metric other than the primary one."""
    metrics: dict[Text, list[str]] = {}
    for metric in results.every_metric[1:]:
        for test in flagged_tests(results, metric):
            metrics.setdefault(slice_name(test.slice), []).append(metric.title)
    if not metrics:
        return ()
    most_first = sorted(metrics.items(), key=lambda item: -len(item[1]))
    named = [say(rows, " (", series(titles, most=3), ")") for rows, titles in most_first]
    verb = "is" if len(named) == 1 else "are"
    lead = f"Exploratory: {counted(len(named), 'slice')} {verb} flagged on other metrics: "
    return say(lead, series(named, most=2), ".")


def _critical_sentence(results: Results, info: SliceInfo) -> Text:
    metric, subject = results.primary, slice_name(info.slice)
    test = results.slice_test(metric, info.slice)
    if test is None or test.verdict == "untested":
        estimate = results.estimate(metric, rows=info.slice)
        seen = say(counted(info.rows, "row"))
        if estimate and estimate.value is not None:
            seen = say(
                f"{metric.title} ", written(estimate).in_full(), ", ", sample(results, estimate)
            )
        reason = why(test.reason if test else None)
        return say(subject, " ", strong("could not be tested"), ": ", seen, ". ", reason)
    unshown = "not shown to be weaker" if metric.direction else "not shown to differ"
    answer = strong(test.verdict if is_flagged(test) else unshown)
    others = [
        other.title
        for other in results.evaluation.metrics[1:]
        if (found := results.slice_test(other, info.slice)) and is_flagged(found)
    ]
    also = f" It is flagged on {listed(others)}, which is exploratory." if others else ""
    return say(subject, " is ", answer, ": ", against_rest(results, test, picked=False), ".", also)


def against_rest(results: Results, test: SliceTest, *, picked: bool) -> Text:
    """A slice that was `picked` for its result gets the interval that holds for all at once."""
    metric = results.metric(test.metric)
    estimate = results.estimate(metric, rows=test.slice)
    if estimate is None:
        return say(f"{metric.title} not computed")
    digits = written(estimate).in_full()
    if picked and test.family_size > 1 and test.low is not None and test.high is not None:
        widened = estimate.model_copy(update={"low": test.low, "high": test.high})
        digits = written(widened).in_full(f", widened for {test.family_size:,} slices")
    rest = say(", against ", number(written(test.rest).value), " on the other rows")
    return say(f"{metric.title} ", digits, ", ", sample(results, estimate), rest)


def _tests(results: Results, metric: MetricInfo) -> Sequence[SliceTest]:
    return [test for test in results.evaluation.slice_tests if test.metric == metric.name]


def _value(results: Results, test: SliceTest) -> float | None:
    estimate = results.estimate(results.metric(test.metric), rows=test.slice)
    return estimate.value if estimate else None
