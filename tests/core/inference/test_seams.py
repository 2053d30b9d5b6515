"""Inference knows no particular metric, so a new measure or estimator needs no change to it."""

import ast
import inspect
import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import howsure
from howsure._core.arrays import quantiles
from howsure._core.data.design import Design
from howsure._core.inference.comparisons import paired_test
from howsure._core.inference.estimates import Inference, infer
from howsure._core.inference.estimators import OneTestSet
from howsure._core.inference.interval import Randomness, symmetric
from howsure._core.inference.methods.resampling import resample
from howsure._core.inference.slice_gaps import gap_test
from howsure._core.measures.base import Measure, contrast
from howsure._core.measures.means import UNBOUNDED
from howsure._core.measures.rankings import Auc
from howsure._core.measures.resampled import Resampled
from howsure._tasks.catalogue import CATALOGUE

SOURCE = Path(howsure.__file__).parent
CHOOSERS = [*sorted((SOURCE / "_core/inference").rglob("*.py")), SOURCE / "_engine/scoring.py"]


def kinds_under(kind):
    return [each for child in kind.__subclasses__() for each in (child, *kinds_under(child))]


KINDS = [each for each in kinds_under(Measure) if each.__module__.startswith("howsure")]


def names_in(tree):
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


# These also name a family, a bootstrap and a curve.
OF_METRICS = {*CATALOGUE} - {"mean", "percentile", "pearson"}


@pytest.mark.parametrize("path", CHOOSERS, ids=lambda path: path.stem)
def test_no_method_is_chosen_by_a_metrics_class_or_name(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    concrete = {each.__name__ for each in KINDS if not inspect.isabstract(each)}
    families = {each.__name__ for each in KINDS if "family" in vars(each)}
    assert not names_in(tree) & (concrete - families)
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            assert node.func.id != "type"
            if node.func.id in ("isinstance", "issubclass"):
                assert not names_in(node.args[1]) & concrete
        elif isinstance(node, ast.Constant):
            assert node.value not in OF_METRICS
        elif isinstance(node, ast.ImportFrom):
            assert not {each.name for each in node.names} & {*OF_METRICS, "CATALOGUE", "metric"}


@dataclass(frozen=True, eq=False)
class Median(Resampled):
    values: np.ndarray

    def value_under(self, weights):
        return quantiles(self.values, [0.5], weights)[0]


def median_of(values, design=None):
    return Median(design or Design(len(values)), values, bounds=UNBOUNDED)


def sliced(measure, rows):
    return measure.take(rows, measure.design.take(rows))


@pytest.mark.parametrize("size", [1, 8], ids=["rows", "groups"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_median_resampled_by_weights_agrees_with_a_naive_bootstrap(size, is_weighted):
    rng, units = np.random.default_rng(0), 100
    groups = np.arange(units).repeat(size)
    values = rng.normal(size=units)[groups] + rng.normal(size=len(groups))
    weights = np.where(values > 0, 3, 1) if is_weighted else np.ones(len(groups), int)
    design = Design(len(groups), weights * 1.0 if is_weighted else None)
    if size > 1:
        design = replace(design, groups=groups, n_groups=units)

    def naive(picks):
        rows = (picks[:, None] * size + np.arange(size)).ravel()
        return np.quantile(values[rows].repeat(weights[rows]), 0.5, method="inverted_cdf")

    measure = median_of(values, design)
    theirs = [naive(picks) for picks in rng.integers(units, size=(1000, units))]
    assert stats.ks_2samp(resample([measure], Randomness(1000))[0], theirs).pvalue > 0.001
    found = infer([measure], Inference(randomness=Randomness(1000))).estimate
    low, high = np.quantile(theirs, [0.025, 0.975])
    assert (found.value, found.method) == (naive(np.arange(units)), "bootstrap-expanded")
    assert 0.95 < (found.high - found.low) / (high - low) < 1.5


def test_a_median_gets_a_paired_test_and_a_test_of_a_slice():
    rng, inference = np.random.default_rng(1), Inference(randomness=Randomness(300))
    values = rng.lognormal(size=400) + 2 * (np.arange(400) < 80)
    slow, fast = median_of(values), median_of(values * rng.uniform(0.7, 0.9, 400))
    assert paired_test(fast, slow, "lower", inference).judged(0, None).verdict == "better"
    assert paired_test(fast, slow, "lower", inference).p_value < 0.01
    assert paired_test(slow, slow, "lower", inference).p_value == 1

    def p_value(inside):
        sides = np.flatnonzero(inside), np.flatnonzero(~inside)
        part, rest = (slow.take(rows, slow.design.take(rows)) for rows in sides)
        return gap_test(part, rest, "lower", inference).p_value

    assert p_value(np.arange(400) < 80) < 0.001
    assert p_value(np.arange(400) % 5 == 0) > 0.05


@dataclass(frozen=True, eq=False)
class WordDelay(Resampled):
    """The median delay over all the words of all the utterances."""

    delays: np.ndarray

    @classmethod
    def of(cls, utterances):
        delays = np.fromiter(map(np.array, utterances), object)
        return cls(Design(len(delays)), delays, bounds=UNBOUNDED)

    def value_under(self, weights):
        by_word = weights.repeat([len(each) for each in self.delays])
        words = np.concatenate(self.delays)
        return quantiles(words, [0.5], by_word)[0] if by_word.any() else math.nan


def test_items_of_uneven_size_are_taken_and_swapped_whole():
    first = WordDelay.of([[1.0, 2.0, 3.0], [], [9.0], [4.0, 5.0]])
    second = WordDelay.of([[1.0, 2.0, 3.0], [7.0, 7.0], [8.0], [4.0]])
    assert (first.value, sliced(first, np.array([1, 2, 3])).value) == (3, 5)
    assert first.differs_from(second).tolist() == [False, True, True, True]
    mixed = first.swapped(second, np.array([False, True, False, True]))
    assert [each.tolist() for each in mixed.delays] == [[1, 2, 3], [7, 7], [9], [4]]
    assert first.is_like(WordDelay.of(first.delays))


@pytest.mark.parametrize("method", ["auto", "bootstrap", "permutation"])
def test_items_of_uneven_size_are_paired(method):
    rng, inference = np.random.default_rng(2), Inference(method, randomness=Randomness(200))
    levels = rng.normal(size=60)
    old, new = (
        WordDelay.of([rng.normal(level + shift, 0.1, rng.integers(3, 7)) for level in levels])
        for shift in (0, -0.5)
    )
    found = paired_test(new, old, "lower", inference)
    assert found.difference.n == 60
    assert found.difference.low < -0.5 < found.difference.high < 0
    assert found.p_value < 0.05


@dataclass(frozen=True, eq=False)
class Folded(Design):
    folds: np.ndarray = field(kw_only=True)

    def take(self, rows):
        return replace(super().take(rows), folds=self.folds[rows])


class OverFolds(OneTestSet):
    """The mean over folds, with the corrected t of Nadeau and Bengio (2003)."""

    def by_fold(self, measure):
        folds = measure.design.folds
        return np.array([sliced(measure, np.flatnonzero(folds == k)).value for k in set(folds)])

    def value(self, measure):
        return float(self.by_fold(measure).mean())

    def interval(self, systems, method, randomness):
        values = contrast([self.by_fold(each) for each in systems])
        k = len(values)
        return symmetric("folds", values.mean(), values.var(ddof=1) * (1 / k + 1 / (k - 1)), k - 1)


@pytest.mark.parametrize("rows", [np.arange(300), np.arange(130)], ids=["all", "slice"])
def test_an_estimator_over_folds_gives_the_estimate_and_the_test(rows):
    rng, folds, inference = np.random.default_rng(3), np.arange(300) % 5, Inference()
    positive = rng.random(300) < 0.5
    ranks = [stats.rankdata(rng.normal(positive * gap + folds), "dense") for gap in (1.2, 0.8)]
    pair = [sliced(Auc(Folded(300, folds=folds), positive, each), rows) for each in ranks]

    def auc(own, fold):
        sides = [own[rows][(folds[rows] == fold) & (positive[rows] == side)] for side in (1, 0)]
        return (sides[0][:, None] > sides[1]).mean()

    first, second = (np.array([auc(own, fold) for fold in range(5)]) for own in ranks)
    over_folds = replace(inference, estimator=OverFolds())
    found = infer(pair[:1], over_folds).estimate
    assert (found.value, found.method) == (approx(first.mean()), "folds")
    assert found.value > infer(pair[:1], inference).estimate.value + 0.05
    assert found.value - found.low == approx(stats.t.ppf(0.975, 4) * 1.5 * stats.sem(first))
    tested = paired_test(*pair, "higher", over_folds)
    statistic = stats.ttest_rel(first, second).statistic / 1.5
    assert tested.difference.value == approx((first - second).mean())
    assert tested.p_value == approx(2 * stats.t.sf(abs(statistic), 4))
