"""What a report says around its numbers: the data, the settings, and what it did not assess."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from howsure._core.data.predictions import Predictions
from howsure._core.wording import current_audience, flag_of, option
from howsure._evaluation.inputs import Inputs
from howsure._evaluation.naive import class_shares
from howsure._evaluation.plan import Plan
from howsure._evaluation.record import (
    ClassInfo,
    DesignInfo,
    Gap,
    LeftOut,
    Provenance,
    Rows,
    Settings,
    Source,
    SystemInfo,
)
from howsure.calibration._forecast import gives_forecast


def rows_of(plan: Plan, predictions: Predictions) -> Rows:
    earlier = plan.logs.left_out if plan.logs else ()
    return Rows(
        read=predictions.rows_read + sum(count for count, _ in earlier),
        used=predictions.design.n,
        left_out=tuple(LeftOut(rows=n, reason=why) for n, why in (*earlier, *predictions.left_out)),
    )


def classes_of(predictions: Predictions) -> list[ClassInfo]:
    truth = predictions.truth
    if truth.kind != "classes":
        return []
    counts = np.bincount(truth.codes, predictions.design.counts, len(truth.classes))
    shares = class_shares(truth, predictions.design)
    return [
        ClassInfo(name=name, rows=int(rows), share=float(share))
        for name, rows, share in zip(truth.classes.names, counts, shares, strict=True)
    ]


def design_of(plan: Plan, predictions: Predictions) -> DesignInfo:
    design = predictions.design
    support, by_time = design.support(), design.layers()[1 if design.crossing else 0]
    groups = None if plan.group is None else design.n if design.groups_are_blocks else support.units
    stratum, weight = plan.stratum, plan.weight
    if plan.sample is not None:
        stratum, weight = (
            None if e is None else "the sample's record" for e in (design.strata, design.weights)
        )
    return DesignInfo(
        group=plan.group,
        groups=groups,
        effective_groups=groups
        if groups == design.n or groups is None
        else support.effective_units,
        time=plan.time,
        blocks=by_time.n_groups if by_time.groups_are_blocks else None,
        stratum=stratum,
        strata=None if design.stratum_sizes is None else len(design.stratum_sizes),
        weight=weight,
        effective_rows=None if weight is None else support.effective_rows,
    )


def settings_of(plan: Plan, inputs: Inputs) -> Settings:
    truth, inference = inputs.predictions.truth, plan.inference
    return Settings(
        label=plan.label and (inputs.people.columns[0].name if inputs.people else plan.label),
        id=plan.id,
        positive=None if truth.positive is None else truth.classes.names[truth.positive],
        confidence_level=inference.confidence_level,
        margin=plan.margin,
        adjust=plan.adjust,
        method=inference.method,
        missing=plan.missing,
        n_resamples=inference.randomness.n_resamples,
        seed=inference.randomness.seed,
        redact=plan.redact,
    )


def systems_info(inputs: Inputs) -> list[SystemInfo]:
    pairs = list(zip(inputs.sheet.roles.systems, inputs.predictions.systems, strict=True))
    if inputs.sheet.current and inputs.judged:
        pairs.append((inputs.sheet.current, inputs.judged.predictions.systems[1]))
    return [
        SystemInfo(
            name=output.name,
            role="current" if system.is_current else "baseline" if index else "model",
            description=output.description,
            columns=tuple({c.name: None for c in (*system.columns, system.confidence) if c}),
            threshold=output.threshold,
            unanswered=output.unanswered,
        )
        for index, (system, output) in enumerate(pairs)
    ]


def provenance_of(plan: Plan, inputs: Inputs) -> Provenance:
    sources = tuple(
        Source(name=each.name, format=each.format, rows=each.rows, sha256=each.sha256)
        for table in inputs.tables
        for each in table.sources
    )
    versions = {name: version(name) for name in ("howsure", "numpy", "scipy")}
    return Provenance(sources=sources, command=plan.command, versions=versions)


def gaps_of(plan: Plan, inputs: Inputs) -> Iterator[Gap]:
    model, kind = inputs.predictions.systems[0], inputs.predictions.truth.kind
    if not plan.baselines and not plan.current:
        yield Gap(
            topic="A real baseline",
            reason="The model was not compared with another system or the current process.",
            remedy=f"Add that system's predictions with {_key('baselines')}, or today's with "
            f"{_key('current')}.",
        )
    elif plan.margin is None:
        yield Gap(
            topic="Practical importance",
            reason="No margin was set, so the report cannot say whether a difference is large "
            "enough to matter.",
            remedy=f"Give the largest difference that would not matter with {_key('margin')}.",
        )
    if not inputs.slicings and not plan.find_slices:
        yield Gap(
            topic="Where it is weaker",
            reason="No slices were declared, so an overall figure may hide a poorly served group.",
            remedy=f"Name the columns that matter with {_key('slices')}, or search with "
            f"{_key('find_slices')}.",
        )
    if plan.group is None and plan.time is None and plan.sample is None:
        yield Gap(
            topic="Related rows",
            reason="Rows were assumed to be independent. If they are not, the intervals are too "
            "narrow.",
            remedy=(
                f"If several rows share a person or source, name it with {_key('group')}; if "
                f"they follow one another in time, use {_key('time')}."
            ),
        )
    if kind == "classes" and not model.has("decisions"):
        yield Gap(
            topic="Decisions",
            reason="The scores are not probabilities and have no threshold: they were only ranked.",
            remedy=f"Give {_key('threshold')}, or {_key('logits')} if they are logits.",
        )
    if kind == "classes" and not gives_forecast(model) and not model.gives_labels:
        yield Gap(
            topic="Calibration",
            reason="The scores are not probabilities, so their calibration could not be checked.",
            remedy=f"Give {_key('logits')} if they are logits, or convert them with "
            "howsure calibrate.",
        )
    if kind == "quantity" and plan.interval is None:
        yield Gap(
            topic="Prediction intervals",
            reason="No prediction intervals were given, so the uncertainty of single predictions "
            "was not checked.",
            remedy=f"Name the columns of each row's lower and upper limit with {_key('interval')}.",
        )
    if plan.out_of_scope is None:
        yield Gap(
            topic="Out-of-scope inputs",
            reason="It was not checked whether the system notices inputs that it is not meant for.",
            remedy=f"Add such rows, and mark them with {_key('out_of_scope')}.",
        )
    if not plan.train:
        yield Gap(
            topic="Leakage",
            reason="The training rows were not given, so overlap with the test rows could not be "
            "checked.",
            remedy=f"Give them with {_key('train')}.",
        )
    if plan.shift is None:
        yield Gap(
            topic="Changed conditions",
            reason="The model was not tested on data from elsewhere, where results may differ.",
            remedy=f"Compare with rows from where the model will be used, with {_key('shift')}.",
        )
    if not plan.stress:
        yield Gap(
            topic="Robustness",
            reason="The model was not tried on noisy, altered or hostile inputs.",
            remedy=f"Run howsure stress, and give the .json that it saves with {_key('stress')}.",
        )


def _key(name: str) -> str:
    """A report is read apart from the call that made it, so it names flags, or a plan's keys."""
    return option(name) if current_audience() == "plan" else flag_of(name)
