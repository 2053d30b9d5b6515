"""Studies that draw their test sets from a fixed list of items, such as queries or images.

A row's difficulty picks its item, each equally often, so the true values are those of the whole
list. The items are scored once, and each test set takes its own.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from scipy.special import ndtr

import howsure as hs
from benchmarks.coverage.topics import Findings, Sample, Study
from howsure._array_options import inference_from, predictions_from
from howsure._core.inference.comparisons import paired_test
from howsure._core.inference.estimates import infer
from howsure._tasks import task_named


def study(
    task: str,
    names: Sequence[str],
    references: Callable[[Any, Any], Sequence[float]],
    name: str = "",
) -> Study:
    """A population's `items` are the truth and two systems' outputs, the easiest first."""
    metrics = [hs.metric(each, task=task) for each in names]

    @cache
    def measures(population: Any) -> list[list[Any]]:
        truth, new, old = population.items()
        rows = predictions_from(task_named(task), truth, {"new": new, "old": old}, {})
        return [[m._over(rows.truth, each, rows.design) for each in rows.systems] for m in metrics]

    def truths(_: Sample, population: Any) -> dict[str, float]:
        truth, *systems = population.items()
        found = {}
        for metric, new, old in zip(metrics, *(references(truth, e) for e in systems), strict=True):
            found |= {metric.title: new, f"difference in {metric.title}": new - old}
        return found

    def ask(sample: Sample, population: Any, _: object) -> Findings:
        every, found = measures(population), Findings()
        rows = (ndtr(sample.y) * every[0][0].design.n).astype(int)
        design = predictions_from(task_named("scores"), None, {"": sample.y}, sample.options).design
        inference = inference_from(sample.options)
        for metric, systems in zip(metrics, every, strict=True):
            new, old = (each.take(rows, design) for each in systems)
            own = infer([new], inference).estimate
            gap = paired_test(new, old, metric.direction, inference).difference
            found[metric.title] = own.low, own.high
            found[f"difference in {metric.title}"] = gap.low, gap.high
            if metric is metrics[0]:
                twins = new.swapped(old, sample.spare > 0), old.swapped(new, sample.spare > 0)
                p_value = paired_test(*twins, metric.direction, inference).p_value
                found[f"difference in {metric.title}: false alarm"] = np.less_equal(p_value, 0.05)
        return found

    return Study(name or task, truths, ask)
