"""Finding a figure in the saved stress runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from howsure._core.data.labels import Classes, loose_key
from howsure._core.errors import InputError
from howsure._core.results import Estimate
from howsure._core.wording import exact_text, listed, printable, quoted
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.record.writeup import Quantity
from howsure._plans.plan_file import Subject
from howsure._plans.targets.checks import ORIGINAL, metric_key
from howsure._plans.targets.names import NotAssessed, chosen
from howsure._tasks.catalogue import CATALOGUE, metric
from howsure.stress import Stress
from howsure.stress._results import Test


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
        differences = {
            "confidence level": (
                run.confidence_level < self.level,
                run.confidence_level,
                self.level,
            ),
            "threshold": (
                decides and run.threshold != self.threshold,
                run.threshold,
                self.threshold,
            ),
            "positive class": (
                Classes((str(run.positive),)).find(self.positive) is None,
                *(run.positive, self.positive),
            ),
        }
        for what, (differs, theirs, ours) in differences.items():
            if differs and theirs is not None and ours is not None:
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
