"""A new mean, share or function of sums works on a cluster with no code of its own."""

from dataclasses import dataclass

import numpy as np
import pytest
from on_cluster import in_parts, made_up

import howsure as hs
from howsure._core.measures.means import FROM_ZERO, Mean
from howsure._core.measures.proportions import Proportion
from howsure._core.measures.resampled import Resampled
from howsure._core.measures.sums import Pooled
from howsure._core.metric import Metric
from howsure._tasks.regression.task import Regression


def new_metric(name, measure):
    def over(truth, output, design):
        return measure(design, np.abs(output.values - truth.values), truth.values)

    return Metric(name, name, "A toy.", "lower", FROM_ZERO, over, _task=Regression())


@dataclass(frozen=True, eq=False)
class CubeRoot(Mean):
    def from_base(self, base):
        return float(np.cbrt(base))

    def _influence(self):
        return self.base_influence / (3 * self.value**2)


def relative_error(design, errors, truth):
    counts = np.column_stack([errors, np.abs(truth)])
    return Pooled(
        design, counts, formula=lambda t: t[..., 0] / t[..., 1], needed=1, bounds=FROM_ZERO
    )


METRICS = [
    new_metric("relative", relative_error),
    *map(hs.metric, ["wape", "mape", "smape", "pinball_0.9", "pearson"]),
    new_metric("capped", lambda design, e, _: Mean(design, np.minimum(e, 2), bounds=(0, 2))),
    new_metric("cubic", lambda design, e, _: CubeRoot(design, e**3, bounds=FROM_ZERO)),
    new_metric("far_off", lambda design, e, y: Proportion(design, (e > 1) & (y > 90), y > 90)),
    hs.row_metric(lambda y, p: abs(p - y) ** 1.5),
]
ROLES = {"label": "amount", "model": "fit", "baselines": ["rough", "same=fit"], "slices": "hard"}


@pytest.mark.parametrize(
    "design", [{}, {"weight": "w", "stratum": "region"}, {"weight": "w", "group": "user"}]
)
def test_it_has_the_local_numbers(design, agreed, tmp_path):
    report = agreed(in_parts(made_up(0, 300), tmp_path), **ROLES, **design, metrics=METRICS)
    for each in METRICS:
        found = report.estimate(each.name)
        assert found.low < found.value < found.high
    assert len(report.to_dict()["slice_tests"]) == 2 * len(METRICS)


def test_the_further_metrics_of_a_classifier_have_the_local_numbers(agreed, tmp_path):
    names = ["cohen_kappa_quadratic", "f1_weighted", "f2", "positive_likelihood_ratio"]
    roles = {"label": "y", "model": "p", "baselines": "old", "slices": "hard", "group": "user"}
    report = agreed(in_parts(made_up(0, 300), tmp_path), **roles, metrics=names)
    assert all(report.comparison(name).p_value for name in names)


@pytest.mark.parametrize(
    ("name", "roles"),
    [
        ("spearman", {"label": "amount", "model": "fit"}),
        ("median_absolute_error", {"label": "amount", "model": "fit"}),
        ("p95", {"model": "fit"}),
        ("recall_at_precision", {"label": "y", "model": "p"}),
    ],
)
def test_those_that_need_the_rows_in_order_are_refused(name, roles, on_cluster, tmp_path):
    with pytest.raises(hs.InputError, match=f"does not support {hs.metric(name).title}"):
        on_cluster(in_parts(made_up(0, 30), tmp_path), **roles, metrics=name)


@dataclass(frozen=True, eq=False)
class Worst(Resampled):
    errors: np.ndarray

    def value_under(self, weights):
        return self.errors[weights > 0].max()


def test_one_that_is_resampled_is_refused(on_cluster, tmp_path):
    worst = new_metric("worst", lambda design, errors, _: Worst(design, errors, bounds=FROM_ZERO))
    with pytest.raises(hs.InputError, match="cluster run does not support worst"):
        on_cluster(in_parts(made_up(0, 30), tmp_path), **ROLES, metrics=worst)
