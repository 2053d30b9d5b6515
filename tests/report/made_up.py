"""Evaluations with made-up numbers, to reach the cases that data seldom does."""

from dataclasses import replace
from itertools import product

from howsure._core.results import Estimate, Note
from howsure._engine.record.base import Condition, MetricEstimate
from howsure._engine.record.evaluation import (
    ClassInfo,
    DesignInfo,
    LeftOut,
    MethodInfo,
    MetricComparison,
    MetricInfo,
    NotChecked,
    Provenance,
    RowCounts,
    Settings,
    SliceInfo,
    SliceTest,
    Source,
    SystemInfo,
)
from howsure._registry.running import report_type
from howsure._report.compose import compose
from howsure._tasks.classification.confusion import ClassScores, Confusion, ConfusionCell
from howsure._writers.terminal import to_terminal
from howsure.calibration._thresholds._saved import Curve, OperatingPoint

ACCURACY = MetricInfo(
    name="accuracy", title="accuracy", description="Share right.", direction="higher", share=True
)
LOSS = MetricInfo(name="log_loss", title="log loss", description="Surprise.", direction="lower")


def estimate(value=0.85, low=0.8117, high=0.8817, **changes):
    fields = {"confidence_level": 0.95, "n": 400, "method": "wilson-modified"} | changes
    return Estimate(value=value, low=low, high=high, **fields)


def where(value, column="site"):
    return (Condition(column=column, value=value),)


def scored(system="new", metric="accuracy", rows=(), found=None):
    return MetricEstimate(system=system, metric=metric, slice=rows, **vars(found or estimate()))


def compared(verdict="better", interval=(0.06, 0.012, 0.104), p=0.012, **changes):
    fields = {
        "system": "new",
        "baseline": "old",
        "metric": "accuracy",
        "difference": estimate(*interval),
        "p_value": p,
        "p_adjusted": p,
        "family": "primary",
        "family_size": 1,
    }
    return MetricComparison(verdict=verdict, **fields | changes)


def slice_test(rows, verdict="inconclusive", **changes):
    fields = {
        "system": "new",
        "metric": "accuracy",
        "rest": estimate(0.87, 0.83, 0.9),
        "low": 0.41,
        "high": 0.91,
        "p_value": 0.0001 if verdict == "weaker" else 0.2,
        "p_adjusted": 0.002 if verdict == "weaker" else 0.6,
        "method": "fisher",
        "family_size": 3,
    }
    return SliceTest(slice=rows, verdict=verdict, **fields | changes)


def system(name, role="baseline", **changes):
    return SystemInfo(name=name, role=role, **{"description": "Probabilities"} | changes)


def settings(**changes):
    fields = {"confidence_level": 0.95, "adjust": "holm", "method": "auto", "missing": "refuse"}
    return Settings(n_resamples=2000, seed=0, **fields | changes)


def evaluation(**changes):
    """A model and a baseline on one metric, with any fields replaced."""
    fields = {
        "title": "Late arrivals",
        "task": "binary",
        "rows": RowCounts(read=400, used=400),
        "design": DesignInfo(),
        "settings": settings(),
        "systems": [system("new", "model"), system("old")],
        "metrics": [ACCURACY],
        "estimates": [scored(), scored("old", found=estimate(0.79, 0.747, 0.827))],
        "comparisons": [compared()],
        "provenance": Provenance(sources=[], versions={"howsure": "0.1.0"}),
    }
    return report_type()(**fields | changes)


def crowded(slices=3, metrics=2, baselines=1, classes=3, call=lambda text: text):
    """Every section, at any size. `call` turns each plain name into what the user called it."""
    names = [call(f"system{i}") for i in range(baselines + 1)]
    measures = [
        each.model_copy(update={"name": f"m{i}", "title": call(f"metric{i}")})
        for i, each in zip(range(metrics), [ACCURACY, LOSS] * metrics, strict=False)
    ]
    parts = [where(call(f"value{i}"), call(f"column{i // 10}")) for i in range(slices)]
    labels = [call(f"class{i}") for i in range(classes)]
    note = Note("few", call("a warning"))
    found = estimate(warnings=[note], method=call("method"))
    point = OperatingPoint(x=found, y=found)
    steps = [i / 199 for i in range(200)]
    cells = [
        ConfusionCell(truth=truth, predicted=labels[i - shift], rows=9 - shift, share=0.4)
        for shift in (0, 1)
        for i, truth in enumerate(labels)
    ]
    everywhere = list(product(measures, [(), *parts]))
    model, template = scored(found=found), compared("worse", (-0.06, -0.1, -0.02), margin=0.01)
    return evaluation(
        title=call("title"),
        about=call("about"),
        rows=RowCounts(read=403, used=400, left_out=[LeftOut(rows=3, reason=call("reason"))]),
        classes=[ClassInfo(name=each, rows=17, share=1 / classes) for each in labels],
        design=DesignInfo(group=call("group"), groups=40, weight=call("weight")),
        settings=settings(label=call("label"), id=call("id"), positive=labels[0]),
        systems=[
            system(each, "baseline" if i else "model", threshold=0.5, columns=[call("read")])
            for i, each in enumerate(names)
        ],
        metrics=measures,
        slices=[SliceInfo(slice=s, rows=400, critical=s == parts[-1]) for s in parts],
        estimates=[
            replace(model, system=each, metric=metric.name, slice=rows)
            for metric, rows in everywhere
            for each in names
        ],
        comparisons=[
            replace(template, system=names[0], baseline=each, metric=metric.name, slice=rows)
            for metric, rows in everywhere
            for each in names[1:]
        ],
        slice_tests=[
            slice_test(
                rows,
                "weaker" if rows == parts[-2] else "inconclusive",
                system=names[0],
                metric=metric.name,
                family_size=slices,
            )
            for metric, rows in product(measures, parts)
        ],
        curves=[
            Curve(system=each, kind=kind, x=steps, y=steps, operating_point=point)
            for each, kind in product(names, ["roc", "precision-recall"])
        ],
        confusion=Confusion(
            system=names[0],
            cells=cells,
            classes=[ClassScores(name=each, recall=found, precision=found) for each in labels],
        ),
        not_assessed=[NotChecked(topic=call("topic"), reason=call("why"), remedy=call("remedy"))],
        notes=[Note("inferred", call("a note"))],
        warnings=[note],
        methods=[
            MethodInfo(
                name=found.method, title=call("way"), description=call("how"), reference=call("who")
            )
        ],
        provenance=Provenance(
            sources=[Source(name=call("file"), format="CSV", rows=403, sha256="ab" * 32)],
            command=call("command"),
            versions={call("package"): call("version")},
        ),
    )


def summary_of(record):
    """The terminal's summary, with no line wrapped."""
    return to_terminal(compose(record), width=5000)
