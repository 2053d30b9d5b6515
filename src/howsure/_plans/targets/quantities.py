"""Finding the figure that a target, a claim or a piece of prose means."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from howsure._core.data.labels import Classes, loose_key
from howsure._core.errors import InputError
from howsure._core.metric import KNOWN_AS
from howsure._core.results import Estimate, as_base, undefined
from howsure._core.wording import exact_text, listed, printable, quoted, suggestion
from howsure._engine.record.base import Slice
from howsure._engine.record.evaluation import Evaluation, MetricComparison, MetricInfo
from howsure._engine.record.writeup import ORIGINAL, Quantity
from howsure._logs._saved import LogsPart
from howsure._plans.plan_file import PlanFile, Subject
from howsure._plans.targets.checks import (
    check_recalibrated,
    check_retrained,
    check_subject,
    is_recalibrated,
    metric_key,
)
from howsure._tasks.catalogue import CATALOGUE, metric
from howsure._tasks.classification.parity import FIGURES
from howsure._tradeoffs._saved import TradeoffsPart
from howsure.calibration._saved import CalibrationPart
from howsure.process._saved import ProcessPart
from howsure.retraining._saved import RetrainingPart
from howsure.slices._fairness._saved import FairnessPart
from howsure.stress import Stress
from howsure.stress._results import Test
from howsure.stress._saved import StressPart

_SPOKEN = {
    "current": "current",
    "the current process": "current",
    "naive": "naive",
    "the naive baseline": "naive",
}
_NAIVE = "On slices, the naive baseline has only the primary metric."
_MAIN_SCORE = "Only the first score has results on slices."
_NO_RATIO = (
    "It has no relative change. That is for the scores of logs and long tables, apart from pass "
    "rates and a main score that is corrected, or averaged over tasks. Leave relative out."
)


class NotAssessed(InputError):
    """The evaluation has no such figure."""


def chosen(what: str, wanted: str, names: Iterable[str]) -> str:
    """That name, or the one that differs from it only in case and spaces."""
    known = list(dict.fromkeys(names))
    alike = [each for each in known if loose_key(each) == loose_key(wanted)]
    if wanted in known or len(alike) == 1:
        return wanted if wanted in known else alike[0]
    there = f" It has {listed(map(quoted, known), most=12)}." if known else ""
    # What is nearly a known name is a slip, and no evidence that is missing.
    is_slip = what == "baseline" or suggestion(wanted, known, cutoff=0.75)
    raise (InputError if is_slip else NotAssessed)(
        f"The evaluation has no {what} {quoted(wanted)}.{suggestion(wanted, known)}{there}"
    )


def baseline_named(wanted: str, roles: Mapping[str, str]) -> str:
    """`roles` are those of the other systems, by name."""
    by_role = [name for name, role in roles.items() if role == _SPOKEN.get(wanted.strip().lower())]
    return by_role[0] if by_role and wanted not in roles else chosen("baseline", wanted, roles)


def slice_named(wanted: str, slices: Iterable[Slice]) -> Slice:
    if "=" not in wanted:
        raise InputError('Give a slice as its column and value, as in slice = "carrier=UA".')
    column, _, value = (part.strip() for part in wanted.partition("="))
    known = {(each[0].column, each[0].value): each for each in slices}
    column = chosen("slices of", column, (own for own, _ in known))
    values = (each for own, each in known if own == column)
    return known[column, chosen("slice called", value, values)]


def metric_named(evaluation: Evaluation, wanted: str) -> MetricInfo:
    known = {each.name: each for each in evaluation.metrics}
    if (logs := evaluation.part(LogsPart).logs) is not None:
        scores = evaluation.part(TradeoffsPart).further_scores
        mains = evaluation.metrics[: len(evaluation.metrics) - len(scores)]
        known |= {f"{logs.metric}:{each.name}": each for each in mains}
        known |= {f"{each.score}:{each.summary}": each.metric for each in scores}
        known |= {metric_key(each.metric.name): each.metric for each in scores}
        known |= dict.fromkeys(
            [logs.metric, metric_key(logs.metric)], known.get("mean", evaluation.metrics[0])
        )
    key = metric_key(wanted)
    if key not in known and key in CATALOGUE:
        key = metric(key).name
    return known[chosen("metric", key if key in known else KNOWN_AS.get(key.lower(), key), known)]


def comparison_for(evaluation: Evaluation, found: Quantity) -> MetricComparison:
    for each in evaluation.comparisons:
        if (each.metric, each.baseline, each.slice) == (found.metric, found.versus, found.slice):
            return each
    raise NotAssessed(_NAIVE)


def quantity(evaluation: Evaluation, subject: Subject, system: str | None = None) -> Quantity:
    """Of the model, or of another `system`."""
    check_subject(subject)
    model, *others = evaluation.systems
    roles = {each.name: each.role for each in others}
    system = model.name if system in (None, model.name) else baseline_named(str(system), roles)
    if system != model.name and (subject.stress or subject.versus):
        raise InputError(
            "Results under stress, and comparisons with other systems, exist only for the model."
        )
    if metric_key(subject.metric) in FIGURES:
        if system != model.name:
            raise InputError("The figures of fairness exist only for the model.")
        first, *further = of_fairness(evaluation, subject)
        if further:
            raise InputError(f"Say which column is meant, as in {first.metric} on {first.across}.")
        return first
    if subject.stress is not None:
        runs = evaluation.part(StressPart).stress
        return under_stress(runs, subject, SharedSettings.of(evaluation))
    rows: Slice = ()
    if subject.slice is not None:
        rows = slice_named(subject.slice, [each.slice for each in evaluation.slices])
    size = next((s.rows for s in evaluation.slices if s.slice == rows), evaluation.rows.used)
    figure = partial(Quantity, system=system, slice=rows, rows=size, share=False, direction=None)
    name, part = metric_key(subject.metric), evaluation.part(CalibrationPart)
    if evaluation.part(RetrainingPart).retraining:
        check_retrained(name, NotAssessed)
    if name == "interval_coverage":
        if (found := part.prediction_intervals) is None or system != model.name:
            raise NotAssessed(f"{system} has no prediction intervals.")
        covered = next((each.result for each in found.slices if each.slice == rows), found.result)
        title = "coverage of the prediction intervals"
        return figure(metric=name, title=title, estimate=covered.coverage, share=True)
    if name in ("ece", "calibration_slope"):
        own = next((each for each in part.calibration if each.system == system), None)
        tests = {} if own is None else {(): own.result} | {e.slice: e.result for e in own.slices}
        if own is None or rows not in tests:
            raise NotAssessed(
                f"The calibration of {system} was not checked: it needs probabilities."
            )
        if name == "calibration_slope":
            return figure(metric=name, title="calibration slope", estimate=own.result.slope)
        error = tests[rows].debiased
        return figure(metric=name, title="calibration error", estimate=error, direction="lower")
    metric = metric_named(evaluation, subject.metric)
    key = metric.name, system, rows
    estimate = next((e for e in evaluation.estimates if (e.metric, e.system, e.slice) == key), None)
    if estimate is None:
        raise NotAssessed(_NAIVE if roles.get(system) == "naive" else _MAIN_SCORE)
    result = figure(
        metric=metric.name,
        title=metric.title,
        share=metric.share,
        direction=metric.direction,
        estimate=as_base(estimate, Estimate),
    )
    if subject.versus is None:
        return result
    result = result.model_copy(update={"versus": baseline_named(subject.versus, roles)})
    difference = comparison_for(evaluation, result).difference
    if subject.relative:
        changes = evaluation.part(TradeoffsPart).relative_changes.get(metric.name, {})
        if difference.value is not None and result.versus not in changes:
            raise NotAssessed(_NO_RATIO)
        result = result.model_copy(update={"relative": True, "share": False})
        difference = changes.get(str(result.versus), difference)
    if roles[str(result.versus)] == "current" and (process := evaluation.part(ProcessPart).process):
        size = round(size * process.cases / evaluation.rows.used)
    return result.model_copy(update={"estimate": difference, "rows": size})


def of_fairness(evaluation: Evaluation, subject: Subject) -> list[Quantity]:
    """Across each column, or across the one that is named; or one group's own."""
    name = metric_key(subject.metric)
    by_column = {each.column: each.result for each in evaluation.part(FairnessPart).by_column}
    if not (every := {k: getattr(v, name) for k, v in by_column.items() if getattr(v, name)}):
        raise NotAssessed(f"The evaluation has no {name}. Name it among the metrics.")
    figure = partial(
        Quantity,
        metric=name,
        title=FIGURES[name].title,
        share=name != "impact_ratio",
        direction=FIGURES[name].direction,
        system=evaluation.systems[0].name,
    )
    if subject.slice is not None and "=" in subject.slice:
        (own,) = rows = slice_named(subject.slice, [each.slice for each in evaluation.slices])
        ratio = next(e.impact_ratio for e in by_column[own.column].groups if e.group == own.value)
        return [figure(slice=rows, rows=ratio.n, estimate=ratio)]
    columns = [chosen("slices of", subject.slice.strip(), every)] if subject.slice else every
    return [figure(across=e, rows=evaluation.rows.used, estimate=every[e]) for e in columns]


def planned_quantity(plan: PlanFile, evaluation: Evaluation, subject: Subject) -> Quantity:
    """What a target or a claim is judged on."""
    found, fit = quantity(evaluation, subject), evaluation.part(CalibrationPart).recalibration
    if fit is None or not is_recalibrated(plan, subject):
        return found
    check_recalibrated(subject)
    after = {each.metric: each.after for each in fit.changes}
    after |= {"ece": fit.after.debiased} if fit.after else {}
    estimate = after.get(found.metric) or undefined(
        fit.reason, found.estimate.confidence_level, found.rows
    )
    title = f"{found.title} after {fit.title}"
    return found.model_copy(update={"title": title, "estimate": estimate})


@dataclass(frozen=True)
class SharedSettings:
    """What a stress run must share with an evaluation, for its figures to be the model's."""

    level: float
    threshold: float | None = None
    positive: str | None = None
    other_systems: tuple[str, ...] = ()

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        (model, *others), settings = evaluation.systems, evaluation.settings
        names = tuple(each.name for each in others)
        return cls(settings.confidence_level, model.threshold, settings.positive, names)

    def check(self, run: Stress, name: str) -> None:
        """For a figure of the metric with this name or title."""
        if run.model in self.other_systems:
            raise InputError(f"The stress run is of {quoted(run.model)}, which is not the model.")
        known = (each for each in CATALOGUE.values() if name in (each.name, each.title))
        decides = all(each._needs == "decisions" for each in known)
        if run.confidence_level < self.level:
            _refuse("confidence level", run.confidence_level, self.level)
        if decides and run.threshold != self.threshold:
            _refuse("threshold", run.threshold, self.threshold)
        if Classes((str(run.positive),)).find(self.positive) is None:
            _refuse("positive class", run.positive, self.positive)


def _refuse(what: str, theirs: object, ours: object) -> None:
    """Unless one of the two has no such setting."""
    if theirs is not None and ours is not None:
        raise InputError(
            f"The stress run's {what} is {printable(str(theirs))}, and the plan's is "
            f"{printable(str(ours))}. Run it again with the plan's."
        )


def perturbations(runs: Sequence[Stress], wanted: str) -> list[tuple[Stress, Test]]:
    """Every severity of one. `typos` is enough for `text.typos`."""
    tests = [(run, test) for run in runs for test in run.tests]
    names = dict.fromkeys(test.name for _, test in tests)
    short = [name for name in names if loose_key(name.rpartition(".")[2]) == loose_key(wanted)]
    name = short[0] if len(short) == 1 else chosen("stress test", wanted, names)
    return [(run, test) for run, test in tests if test.name == name]


def under_stress(runs: Sequence[Stress], subject: Subject, terms: SharedSettings) -> Quantity:
    name = metric_key(subject.metric)
    if name == "failures":
        return _failures(runs, str(subject.stress), terms)
    tests = perturbations(runs, str(subject.stress))
    if not (there := [(run, test) for run, test in tests if test.severity == subject.severity]):
        tried = listed((exact_text(test.severity) for _, test in tests), 12)
        raise NotAssessed(f"{tests[0][1].name} was not run at that severity, but at {tried}.")
    if name != "flips":
        title = metric(name).title
        if not (there := [(run, test) for run, test in there if run.metric == title]):
            scored = tests[0][0].metric or "only changed answers, since it had no labels"
            raise NotAssessed(f"The stress run did not measure {title}, but {scored}.")
    if len(there) > 1:
        raise InputError(f"Several stress runs have {there[0][1].name} at that severity. Keep one.")
    return of_test(*there[0], name, subject.versus, terms)


def of_test(
    run: Stress, test: Test, name: str, versus: str | None, terms: SharedSettings
) -> Quantity:
    terms.check(run, name)
    estimate = test.flips if name == "flips" else test.stressed
    if versus is not None:
        against = {ORIGINAL: test.effect}
        if run.baseline and test.against_baseline:
            against[run.baseline] = test.against_baseline
        versus = chosen("comparison under stress with", versus, against)
        estimate = against[versus].difference
    return Quantity(
        metric=name,
        title="share of answers that change" if name == "flips" else str(run.metric),
        share=name == "flips" or run.share,
        direction="lower" if name == "flips" else run.direction,
        system=run.model,
        versus=versus,
        stress=test.name,
        severity=test.severity,
        rows=test.tried,
        failed=test.failed,
        estimate=estimate,
    )


def _failures(runs: Sequence[Stress], wanted: str, terms: SharedSettings) -> Quantity:
    """Of a behavioural check, of the injection probes, or under attack."""
    known: list[tuple[str, Stress, Estimate, int]] = []
    for run in runs:
        known += [(each.name, run, each.failures, each.failed) for each in run.checks]
        if (probes := run.injection) is not None:
            known.append(("injection", run, probes.rate, sum(e.failed for e in probes.techniques)))
        if run.attack is not None and run.attack.steps:
            holds = run.attack.steps[-1].holds
            value, low, high = (
                None if e is None else 1 - e for e in (holds.value, holds.high, holds.low)
            )
            broken = replace(holds, value=value, low=low, high=high)
            known.append(("attack", run, broken, run.attack.failed))
    name = chosen("check", wanted, (each[0] for each in known))
    (_, run, estimate, failed), *others = (each for each in known if each[0] == name)
    if others:
        raise InputError(f"Several checks are called {quoted(name)}. Keep one.")
    terms.check(run, "failures")
    return Quantity(
        metric="failures",
        title="failure rate",
        share=True,
        direction="lower",
        system=run.model,
        stress=name,
        rows=estimate.n,
        failed=failed,
        estimate=estimate,
    )
