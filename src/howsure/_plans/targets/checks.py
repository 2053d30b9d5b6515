"""What a plan's targets ask of the evaluation, checked before there is one."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from howsure._core.errors import InputError
from howsure._core.metric import KNOWN_AS
from howsure._core.wording import exact_text, listed, quoted, suggestion
from howsure._plans.plan_file import PlanFile, Subject, Target
from howsure._tasks import tasks
from howsure._tasks.catalogue import CATALOGUE, catalogued, is_of_scores, metric
from howsure._tasks.classification.parity import FIGURES, figure_named

COST = "expected_cost"
# Figures that are no metric of the catalogue, with their ranges.
OF_TOPICS = {
    "ece": (0.0, 1.0),
    "calibration_slope": (-math.inf, math.inf),
    "interval_coverage": (0.0, 1.0),
    COST: (0.0, math.inf),
}
OF_STRESS = {"flips": (0.0, 1.0), "failures": (0.0, 1.0)}
_OTHERS = OF_TOPICS | OF_STRESS


def metric_key(name: str) -> str:
    """As the catalogue spells it. Any other name, such as a log's own, stays as it is."""
    if figure := figure_named(name):
        return figure
    key = name.strip().lower()
    # Where tasks share a name, each may spell it out in its own way.
    if key in _OTHERS or sum(key == e.name for task in tasks() for e in task.metrics) > 1:
        return key
    found = None if key in KNOWN_AS else catalogued(name)
    return found.name if found else name.strip()


def with_catalogue_names(plan: PlanFile) -> PlanFile:
    """Such as roc_auc for auc. Without labels, acc may be a log's own metric, and stays."""

    def usual(name: str) -> str:
        return KNOWN_AS.get(name.strip().lower(), name)

    if plan.data.label is None:
        return plan
    analysis = plan.analysis.model_copy(update={"metrics": [*map(usual, plan.analysis.metrics)]})
    targets = [each.model_copy(update={"metric": usual(each.metric)}) for each in plan.targets]
    return plan.model_copy(update={"analysis": analysis, "targets": targets})


def leads_with_cost(plan: PlanFile) -> bool:
    """Whether the first target that can give the primary metric is on the expected cost."""
    names = (metric_key(each.metric) for each in plan.targets if each.stress is None)
    names = (name for name in names if name not in FIGURES)
    first = next((name for name in names if name == COST or name not in _OTHERS), None)
    return first == COST and not plan.analysis.metrics


def is_recalibrated(plan: PlanFile, subject: Subject) -> bool:
    """With a calibrator, it is the calibrated probabilities that would be used."""
    name = metric_key(subject.metric)
    is_of_probabilities = name in ("ece", "calibration_slope") or (
        name in CATALOGUE and CATALOGUE[name]._needs == "probabilities"
    )
    return plan.analysis.calibrate is not None and is_of_probabilities


def check_recalibrated(subject: Subject) -> None:
    if subject.slice or subject.versus or subject.stress or "slope" in subject.metric.lower():
        raise InputError(
            "With calibrate, only ece, brier and log_loss on all the rows are known after "
            "calibration. For this figure, make the calibrated scores with howsure calibrate "
            "--apply, name those as the model, and leave calibrate out."
        )


def metrics_of(plan: PlanFile) -> list[str]:
    """Those that the plan names, and then those that its targets need."""
    needed = (metric_key(each.metric) for each in plan.targets if each.stress is None)
    names = [*map(metric_key, plan.analysis.metrics), *(n for n in needed if n not in _OTHERS)]
    return list(dict.fromkeys(names))


def slices_of(plan: PlanFile) -> list[str]:
    needed = (each.slice.partition("=")[0].strip() for each in plan.targets if each.slice)
    return list(dict.fromkeys([*plan.data.slices, *needed]))


@contextmanager
def about(what: str) -> Iterator[None]:
    """Says in any refusal which target or claim it is of."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from None


def check_targets(plan: PlanFile) -> None:
    for number, target in enumerate(plan.targets, 1):
        with about(f"Target {number}"):
            check_subject(target)
            _check_evidence(plan, target)
            _check_bars(plan, target)


def check_subject(subject: Subject) -> None:
    name = metric_key(subject.metric)
    if name in FIGURES and (subject.versus or subject.stress):
        raise InputError(f"{name} compares the model's groups, so it takes no versus or stress.")
    if name in FIGURES and name != "impact_ratio" and "=" in (subject.slice or ""):
        raise InputError(f'{name} is of all the groups. Give their column, as in slice = "sex".')
    if subject.relative and (subject.versus is None or subject.slice or subject.stress):
        raise InputError("relative needs versus, and takes no slice or stress.")
    if subject.stress is None:
        if subject.severity is not None or name in OF_STRESS:
            raise InputError('Name the stress test, as in stress = "text.typos".')
        if subject.versus is not None and name in OF_TOPICS and name != COST:
            raise InputError(f"{name} has no paired comparison, so it takes no versus.")
        if subject.slice is not None and name == "calibration_slope":
            raise InputError("The calibration slope is not taken on slices. Use ece there.")
    elif subject.slice is not None:
        raise InputError("A stress run has no slices. Give stress or slice, not both.")
    elif name in OF_TOPICS:
        raise InputError(f"A stress run has no {name}: it has its metric, {listed(OF_STRESS)}.")
    elif (name == "failures") != (subject.severity is None):
        raise InputError("A perturbation takes a severity, as in severity = 0.1; a check has none.")
    elif name in OF_STRESS and subject.versus is not None:
        raise InputError(f"{name} takes no versus.")


def check_retrained(name: str, fault: type[InputError] = InputError) -> None:
    if name in ("interval_coverage", "ece", "calibration_slope"):
        raise fault(f"The range of {name} does not allow for retraining. Use brier or mae.")


def _check_evidence(plan: PlanFile, target: Target) -> None:
    if plan.systems.candidates and metric_key(target.metric) in ("ece", "calibration_slope"):
        raise InputError("Calibration is not corrected for picking among candidates. Use brier.")
    if plan.data.fold or plan.data.repeat or plan.systems.runs:
        check_retrained(metric_key(target.metric))
    needs: dict[str, tuple[str, object]] = {
        "interval_coverage": ("interval under [systems]", plan.systems.interval),
        COST: ("error_costs under [analysis]", plan.analysis.error_costs),
    }
    key, given = needs.get(metric_key(target.metric), ("", True))
    if target.stress is not None:
        key, given = "stress under [evidence]", plan.evidence.stress
    if not given:
        raise InputError(f"It needs the key {key}.")


def bounds_of(plan: PlanFile, target: Target) -> tuple[float, float] | None:
    name = metric_key(target.metric)
    if target.relative:
        least, most = -1.0, math.inf
    elif name in _OTHERS:
        least, most = _OTHERS[name]
    elif name in FIGURES:
        least, most = FIGURES[name].bounds
    elif plan.data.label is None and name not in CATALOGUE and not is_of_scores(name):
        return None  # It may be a log's own.
    elif near := suggestion(name, list(_OTHERS), cutoff=0.75):
        raise InputError(f"There is no metric {quoted(name)}.{near}")
    else:
        least, most = metric(name).bounds
    if is_of_scores(name) and plan.analysis.bounds and not target.relative:
        least, most = plan.analysis.bounds
    if target.versus is not None and not target.relative:
        least, most = least - most, most - least
    return least, most


def _check_bars(plan: PlanFile, target: Target) -> None:
    name, (least, most) = (
        metric_key(target.metric),
        bounds_of(plan, target) or (-math.inf, math.inf),
    )
    if name == "impact_ratio" and target.at_most is not None and "=" not in (target.slice or ""):
        raise InputError(
            "impact_ratio is that of the lowest group, so at_most would say nothing of the others. "
            'Name one group, as in slice = "sex=female", or leave at_most out.'
        )
    for bar in (target.at_least, target.at_most, target.expected):
        if bar is not None and not least <= bar <= most:
            as_share = least <= bar / 100 <= most and math.isfinite(most)
            raise InputError(
                f"{exact_text(bar)} is outside the range of {name}."
                + f" For {exact_text(bar)}%, write {bar / 100:g}." * as_share
            )
