"""Abstention in a report: the model's curve and certificate, and the out-of-scope detectors."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import entr, logsumexp

from howsure._core.arrays import Floats, Mask
from howsure._core.columns.column import Texts
from howsure._core.data.labels import loose_key
from howsure._core.data.predictions import Output, Predictions
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.multiplicity import adjusted
from howsure._core.measures.proportions import Proportion
from howsure._core.results import Note
from howsure._core.wording import on_a_page, option
from howsure._engine.analysis import Analysis, Context, OnCluster
from howsure._engine.dataset import Dataset
from howsure._engine.inputs import Inputs
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import NotChecked
from howsure._engine.systems import unused_name
from howsure._engine.validation import with_cuts
from howsure.abstention._answers import Answers, gives_confidence
from howsure.abstention._coverage import GRID_POINTS, certified, traced
from howsure.abstention._detection import Scope, contrasted, detected, oriented
from howsure.abstention._options import Options, with_direction
from howsure.abstention._saved import (
    Abstention,
    AbstentionPart,
    CoveragePoint,
    DetectorComparison,
    NamedDetection,
    OutOfScope,
)
from howsure.abstention._scope import in_or_out_of_scope, outside, set_aside
from howsure.abstention._sections import coverage_section, scope_section

MOST_DETECTORS = 10


def _run(context: Context) -> AbstentionPart:
    """The curve and the detectors both rest on all the test rows, in scope or not."""
    plan, inputs, inference = context.plan, context.inputs, context.inference
    dataset, rows = inputs.dataset, inputs.with_confidence
    if (marks := outside(dataset)) is not None:
        columns = [dataset.table.column(name) for name in _detectors(plan)]
        rows = with_cuts(in_or_out_of_scope(dataset, columns), inputs.cuts)
        context.notes += [
            Note("rows_left_out", f"Abstention leaves out {count:,} rows, because {reason}.")
            for count, reason in rows.left_out
            if (count, reason) not in inputs.predictions.left_out
        ]
    if plan.of(Options).min_accuracy is not None:
        rows.model.need_decisions()
    correct, declines = _marked(plan, dataset, rows)
    if context.rows.are_here:
        answers = _answers(rows, correct)
    else:
        from howsure.abstention._binned import binned_answers

        answers = binned_answers(context.rows)
    scope = None
    if marks is not None:
        scores = _own_scores(dataset, rows, answers, declines)
        scope = _out_of_scope(
            plan, dataset, rows, Scope(rows.design, marks[rows.rows]), scores, correct, inference
        )
    curve = _abstention(inputs, rows.model, answers, inference) if answers else None
    return AbstentionPart(abstention=curve, out_of_scope=scope)


def _detectors(plan: Plan) -> dict[str, bool | None]:
    return dict(map(with_direction, plan.of(Options).detectors))


def _answers(rows: Predictions, correct: Mask | None) -> Answers | None:
    model = rows.model
    if correct is None or not gives_confidence(model) or model.unanswered == rows.design.n:
        return None
    confidence = model.confidence_in_decisions(rows.truth)
    return Answers(rows.design, correct, confidence, bool(model.unanswered))


def _marked(plan: Plan, dataset: Dataset, rows: Predictions) -> tuple[Mask | None, Mask]:
    """Which answers are right, and which are a label that only out-of-scope rows have."""
    model, system = rows.model, dataset.roles.systems[0]
    declines = np.zeros(rows.design.n, np.bool_)
    if model.decisions is None:
        return None, declines
    correct: Mask = model.decisions == rows.truth.codes
    if (marks := outside(dataset)) is None or plan.label is None or dataset.roles.label is None:
        return correct, declines
    every, inside = (
        c.texts().levels for c in (dataset.table.column(plan.label), dataset.roles.label)
    )
    others = set(map(loose_key, every)) - set(map(loose_key, inside))
    said = Texts(np.minimum(model.decisions, len(rows.truth.classes)), rows.truth.classes.names)
    if not system.is_matrix and (model.gives_labels or system.confidence is not None):
        texts = system.columns[0].texts()
        said = Texts(texts.codes[rows.rows], texts.levels)
    declines = np.array([*(loose_key(each) in others for each in said.levels), False])[said.codes]
    return np.where(marks[rows.rows], declines, correct), declines


def _confidence_words(model: Output) -> str:
    if model.has("probabilities"):
        return "the probability of the predicted class"
    if model.confidence is not None:
        return "the stated confidence"
    return (
        "the highest score" if model.need_scores().ndim > 1 else "the distance from the threshold"
    )


def _abstention(
    inputs: Inputs, model: Output, answers: Answers, inference: Inference
) -> Abstention:
    grid = answers.grid(GRID_POINTS)
    curve = traced(answers, grid, inference)
    cuts = [answers.cut_at(level) for level in grid.tolist()]
    columns = np.array(cuts), curve.coverage, curve.accuracy, curve.low, curve.high
    points = tuple(
        CoveragePoint(threshold=t, coverage=c, accuracy=a, low=low, high=high)
        for t, c, a, low, high in np.column_stack(columns).tolist()
    )
    found = partial(
        Abstention,
        confidence=_confidence_words(model),
        n=answers.design.n,
        points=points,
        area=curve.area,
    )
    if (wanted := inputs.plan.of(Options).min_accuracy) is None:
        return found()
    if inputs.validation is None:
        return found(certificate=certified(answers, wanted, inference), certified_on="test")
    dataset = inputs.validation.dataset
    rows = with_cuts(in_or_out_of_scope(dataset, []), inputs.cuts)
    if (tuning := _answers(rows, _marked(inputs.plan, dataset, rows)[0])) is None:
        raise InputError(
            f"On the validation rows, {model.name} gives no confidence, so no threshold can be "
            "set on it."
        )
    certificate = certified(tuning, wanted, inference)
    found = partial(found, certificate=certificate, certified_on="validation")
    if certificate.threshold is None:
        return found()
    kept, reason = answers.confidence >= certificate.threshold, "No test row is that confident."
    right = Proportion(answers.design, answers.correct & kept, kept, if_empty=reason)
    return found(
        test_coverage=infer([Proportion(answers.design, kept)], inference).estimate,
        test_accuracy=infer([right], inference).estimate,
    )


def _out_of_scope(
    plan: Plan,
    dataset: Dataset,
    rows: Predictions,
    scope: Scope,
    scores: dict[str, Floats],
    correct: Mask | None,
    inference: Inference,
) -> OutOfScope:
    for name, is_higher in _detectors(plan).items():
        column = dataset.table.column(name)
        own = oriented(scope, column.numbers()[rows.rows], name, is_higher)
        scores[unused_name(column.name, list(scores))] = own
    if not scores:
        raise InputError(
            f"{rows.model.name} gives no confidence to detect out-of-scope inputs by. Name a "
            f"column that is higher for them with {option('detector')}."
        )
    pairs = [(later, earlier) for earlier, later in combinations(scores, 2)]
    tests = [contrasted(scope, scores[one], scores[other], inference) for one, other in pairs]
    p_values = adjusted([each.p_value for each in tests], plan.adjust)
    accuracy = None if correct is None else infer([Proportion(rows.design, correct)], inference)
    return OutOfScope(
        rows_in_scope=int(np.count_nonzero(~scope.outside)),
        rows_out_of_scope=int(np.count_nonzero(scope.outside)),
        accuracy=accuracy.estimate if accuracy else None,
        detectors=tuple(
            NamedDetection(detector=name, result=detected(scope, own, 0.95, correct, inference))
            for name, own in scores.items()
        ),
        comparisons=tuple(
            DetectorComparison(detector=one, baseline=other, result=test.judged(p, None))
            for (one, other), test, p in zip(pairs, tests, p_values, strict=True)
        ),
    )


def _own_scores(
    dataset: Dataset, rows: Predictions, answers: Answers | None, declines: Mask
) -> dict[str, Floats]:
    """The detectors that the model's output gives by itself."""
    model, scores = rows.model, {}
    if answers is not None and declines.any():
        doubt = np.where(declines, 1 - answers.confidence.min(), -answers.confidence)
        scores["its own answer, or low confidence"] = doubt
    elif answers is not None:
        scores["low confidence"] = -answers.confidence
    elif declines.any():
        scores["its own answer"] = declines.astype(np.float64)
    if model.probabilities is None or model.probabilities.ndim == 1 or model.unanswered:
        return scores
    scores["entropy"] = entr(model.probabilities).sum(axis=1)
    if model.scores_are_logits:
        logits = [column.numbers()[rows.rows] for column in dataset.roles.systems[0].columns]
        scores["energy"] = -logsumexp(logits, axis=0)
    return scores


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    if inputs.plan.of(Options).out_of_scope is None:
        yield NotChecked(
            topic="Out-of-scope inputs",
            reason="It was not checked whether the system notices inputs that it is not meant for.",
            remedy=f"Add such rows, and mark them with {on_a_page('out_of_scope')}.",
        )


def _check(plan: Plan) -> Plan:
    if len(_detectors(plan)) > MOST_DETECTORS:
        raise InputError(f"A report takes at most {MOST_DETECTORS} detectors.")
    return plan


ANALYSIS = Analysis(
    check=_check,
    set_aside=set_aside,
    run=_run,
    on_cluster=OnCluster(axes="howsure.abstention._binned:axes"),
    saved=AbstentionPart,
    not_checked=_not_checked,
    part="abstention",
    sections=[coverage_section, scope_section],
)
