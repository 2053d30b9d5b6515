"""The further metrics on generated inputs with ties and empty items, and how they are asked for."""

import json
import warnings
from pathlib import Path

import jiwer
import numpy as np
import polars as pl
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from rouge_score.rouge_scorer import RougeScorer
from samples import limits, numbers
from scipy import stats
from sklearn import metrics as sk

import howsure as hs
from benchmarks.coverage.everyday import recall_at_precision, recall_at_specificity

ROUGE = ["rouge1", "rouge2", "rougeL"]
WEIGHTS = st.sampled_from([1, 1, 2, 0.5])
TEXTS = st.lists(st.sampled_from(["a", "b", "Cat", "cat's", "3.5", "x_y", "?", " "]), max_size=8)


def value(*arguments, **options):
    return hs.estimate(*arguments, **options).value


def columns(*kinds, least=1):
    rows = st.lists(st.tuples(*kinds), min_size=least, max_size=25)
    return rows.map(lambda each: [*map(np.array, zip(*each, strict=True))])


def or_none(reference, *arguments, **options):
    with warnings.catch_warnings(action="ignore"):
        found = reference(*arguments, **options)
    return approx(found, abs=1e-12) if np.isfinite(found) else None


@settings(max_examples=25)
@given(columns(st.integers(0, 3), st.integers(0, 3), WEIGHTS, least=2))
def test_averages_and_kappa_are_scikit_learns(table):
    y, said, w = table
    assume(len({*y}) > 1 and {*y} & {*said})
    for name in ("precision", "recall", "f1"):
        for average in ("macro", "micro", "weighted"):
            # A class that is only predicted is untested, and so is no part of a macro average.
            labels = np.unique(y) if average == "macro" else None
            theirs = getattr(sk, f"{name}_score")(
                y, said, labels=labels, average=average, sample_weight=w, zero_division=0
            )
            assert value(f"{name}_{average}", y, said, sample_weight=w, labels=range(4)) == approx(
                theirs
            )
    for name, kind in {"cohen_kappa": None, "cohen_kappa_quadratic": "quadratic"}.items():
        assert value(name, y, said, sample_weight=w, labels=range(4)) == or_none(
            sk.cohen_kappa_score, y, said, labels=range(4), weights=kind, sample_weight=w
        )


@settings(max_examples=25)
@given(columns(st.integers(0, 1), st.sampled_from([0.1, 0.3, 0.6, 0.7, 0.9]), WEIGHTS, least=2))
def test_the_metrics_of_two_classes_are_scikit_learns(table):
    y, p, w = table
    assume(len({*y}) > 1)
    options, said = {"sample_weight": w, "labels": {"y_pred": "1"}}, p >= 0.5
    for beta in (0.5, 2):
        theirs = sk.fbeta_score(y, said, beta=beta, sample_weight=w)
        assert value(f"f{beta}", y, p, **options) == approx(theirs)
    for at, kind in enumerate(["positive", "negative"]):
        assert value(f"{kind}_likelihood_ratio", y, p, **options) == or_none(
            lambda at: sk.class_likelihood_ratios(y, said, sample_weight=w)[at], at
        )
    for reference in (recall_at_precision, recall_at_specificity):
        for bar in (0.5, 0.75):
            found = hs.estimate(f"{reference.__name__}_{bar}", y, p, **options)
            assert found.value == approx(reference(y, p, bar, sample_weight=w))
            assert found.reason or 0 <= found.low <= found.value <= found.high <= 1


AMOUNTS = st.sampled_from([0.5, 1, 1.5, 2, 7.25, 100])


@settings(max_examples=25)
@given(columns(AMOUNTS, AMOUNTS, WEIGHTS, least=2))
def test_the_metrics_of_a_quantity_are_scikit_learns_and_scipys(table):
    y, p, w = table
    for name in (
        "median_absolute_error",
        "mean_absolute_percentage_error",
        "root_mean_squared_log_error",
        "mean_pinball_loss",
    ):
        theirs = getattr(sk, name)(y, p, sample_weight=w)
        assert value(name, y, p, sample_weight=w) == approx(theirs)
    assert value("pinball_0.9", y, p) == approx(sk.mean_pinball_loss(y, p, alpha=0.9))
    for name in ("pearsonr", "spearmanr", "kendalltau"):
        theirs = or_none(lambda name: getattr(stats, name)(y, p).statistic, name)
        assert value(name, y, p) == theirs
    for name, q in {"median": 50, "p95": 95, "p99.9": 99.9}.items():
        assert value(name, None, p) == approx(np.percentile(p, q))


def test_pearson_keeps_its_digits_far_from_zero():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    near, far = (hs.estimate("pearson", x + shift, x + noise + shift) for shift in (0, 1e9))
    assert numbers(far) == approx(numbers(near), abs=1e-6)


@pytest.mark.parametrize(("n", "q"), [(6, 50), (101, 50), (72, 95), (1000, 99)])
def test_a_percentile_has_scipys_limits(n, q):
    scores = np.random.default_rng(n).lognormal(size=n)
    theirs = stats.quantile_test(scores, p=q / 100).confidence_interval()
    assert limits(hs.estimate(f"p{q}", None, scores)) == (theirs.low, theirs.high)


def test_too_few_rows_for_a_percentile_give_no_interval_unless_the_scale_ends():
    scores = np.arange(71.0)
    assert "too few" in hs.estimate("p95", None, scores).reason
    assert hs.estimate("p95", None, scores, bounds=(0, 100)).high == 100


def test_choosing_the_threshold_widens_the_interval():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.5
    scores = rng.normal(size=2000) + 1.5 * y
    chosen = hs.estimate("recall_at_specificity_0.95", y, scores)
    fixed = hs.estimate("recall", y, scores > np.quantile(scores[~y], 0.95, method="inverted_cdf"))
    assert chosen.value == approx(fixed.value)
    assert np.ptp(limits(chosen)) > 1.5 * np.ptp(limits(fixed))


def test_quadratic_kappa_keeps_unused_points_of_the_scale():
    assert value("qwk", [1, 2, 5, 5, 1, 2], [2, 1, 5, 2, 1, 5]) == approx(11 / 26)
    y, said = [1, 2, 10, 10, 1, 2], [2, 3, 10, 9, 1, 2]  # No label is 3 or 9.
    theirs = sk.cohen_kappa_score(y, said, labels=range(11), weights="quadratic")
    assert value("qwk", y, said) == approx(theirs)


def test_quadratic_kappa_of_words_needs_their_order():
    order = ["low", "mid", "high"]
    y, said = (np.take(order, each) for each in ([0, 1, 2, 2, 0, 1], [1, 1, 2, 0, 0, 2]))
    with pytest.raises(hs.InputError, match="order of the classes"):
        hs.estimate("qwk", y, said)
    theirs = sk.cohen_kappa_score(y, said, labels=order, weights="quadratic")
    report = hs.evaluate(
        {"y": y, "said": said}, label="y", model="said", metrics="qwk", classes=order
    )
    assert report.estimate("qwk").value == approx(theirs)
    for stray in ("unsure", None):  # It is as far off as can be.
        found = value("qwk", y, [*said[:3], stray, *said[4:]], labels=order, missing="wrong")
        assert found == approx(theirs)


@settings(max_examples=25)
@given(st.lists(st.tuples(TEXTS, st.lists(TEXTS, min_size=1, max_size=2)), min_size=1, max_size=4))
@example([([], [["a"]]), (["a"], [["?"]]), (["a"], [["a"]])])
def test_rouge_is_rouge_scores_and_the_character_error_rate_jiwers(rows):
    outputs = [" ".join(words) for words, _ in rows]
    references = [[" ".join(words) + "." for words in own] for _, own in rows]
    theirs = list(map(RougeScorer(ROUGE).score_multi, references, outputs))
    for name in ROUGE:
        assert value(name, references, outputs) == approx(np.mean([e[name][2] for e in theirs]))
    firsts = [own[0] for own in references]
    assert value("cer", firsts, outputs) == approx(jiwer.cer(firsts, outputs))


@pytest.mark.parametrize(
    ("reference", "output", "shared", "total"),
    [
        ("Кошка спит дома.", "кошка ест дома", 2, 6),
        ("बिल्ली घर में है।", "बिल्ली बाहर है", 2, 7),
        ("猫在家里睡觉。", "猫在GPU上睡觉", 4, 12),
        ("ねこがいる", "いぬがいる", 3, 10),
        ("กินข้าว", "กินน้ำ", 2, 9),
        ("고양이가 집에 있다", "개가 집에 있다", 2, 6),
        ("القطة في البيت", "الكلب في البيت", 2, 6),
        ("caf\u00e9 noir", "cafe\u0301 cr\u00e8me", 1, 4),
    ],
)
def test_rouge_finds_the_words_of_any_script(reference, output, shared, total):
    assert value("rouge1", [reference], [output]) == approx(2 * shared / total)
    assert [value(name, [reference], [reference]) for name in ROUGE] == [1, 1, 1]


def test_the_news_summaries_get_their_reference_values(real_data):
    table = pl.read_csv(real_data / "cnndm_summaries/summaries.csv")
    report = hs.evaluate(table, label="reference", model="bart", baselines="lead", metrics=ROUGE)
    known = {"bart": (0.319710, 0.128555, 0.229283), "lead": (0.281432, 0.105340, 0.194329)}
    for system, values in known.items():
        assert [report.estimate(e, system=system).value for e in ROUGE] == approx(values, abs=5e-7)


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("f2", ["F2", "fbeta", "fbeta_score", "fbeta_2", "f2_score", "fbeta@2.0"]),
        ("f0.5", ["f.5", "fbeta=0.5"]),
        ("f1", ["f1.0", "fbeta_1"]),
        ("pinball_0.9", ["pinball@0.9", "pinball_loss_0.90", "mean_pinball_loss@.9"]),
        ("recall_at_precision_0.9", ["recall_at_precision", "recall@precision=0.9"]),
        ("recall_at_specificity_0.8", ["sensitivity-at-specificity-0.8"]),
        ("p99.9", ["P99.9", "percentile_99.9"]),
        ("rougeL", ["rougel", "ROUGE-L"]),
    ],
)
def test_a_number_in_a_name_is_a_setting(name, spellings):
    assert {hs.metric(each) for each in spellings} == {hs.metric(name)}
    assert hs.metric(name).name == name


@pytest.mark.parametrize(
    ("name", "task", "message"),
    [
        ("p100", None, "between 0 and 100"),
        ("pinball_90", None, "between 0 and 1,"),
        ("rouge", None, r'mean "rouge1", "rouge2" or "rougeL"\?$'),
        ("likelihood_ratio", None, '"positive_likelihood_ratio" or "negative_likelihood_ratio"'),
        ("zzz", "scores", r"there are mean, median and p95\.$"),
        ("zzz", None, "Name the task"),
    ],
)
def test_a_bad_name_gets_only_what_helps(name, task, message):
    with pytest.raises(hs.InputError, match=message):
        hs.metric(name, task=task)


def test_a_long_table_takes_percentiles():
    times = np.random.default_rng(0).lognormal([0, 1], size=(200, 2))
    table = {"item": np.arange(200).repeat(2), "by": ["new", "old"] * 200, "ms": times.ravel()}
    roles = {"id": "item", "system": "by", "score": "ms", "better": "lower"}
    report = hs.evaluate(table, **roles, metrics=["p90", "median"])
    assert report.estimate("p90").value == approx(np.percentile(times[:, 0], 90))
    assert report.estimate("median", system="old").value == approx(np.median(times[:, 1]))
    assert report.comparison("p90").verdict == "better"


@pytest.mark.parametrize("name", ["mape", "wape", "pinball_0.8"])
def test_no_constant_beats_the_constant_guess(name):
    y = np.random.default_rng(0).lognormal(size=41)
    report = hs.evaluate({"y": y, "p": y + 0.1}, label="y", model="p", metrics=["rmse", name])
    best = min(value(name, y, np.full(41, each)) for each in y)
    assert report.estimate(name, system="naive").value == approx(best)


def test_a_log_gives_percentiles_of_its_latency():
    log = Path(__file__).parents[1] / "logs/written/promptfoo.json"
    results = json.loads(log.read_bytes())["results"]["results"]
    report = hs.evaluate(log, metrics=["median", "latency"], missing="drop")
    first = [each for each in results if each["promptIdx"] == 0]
    times = pl.DataFrame([{"test": str(e["vars"]), "ms": e["latencyMs"]} for e in first])
    by_item = times.group_by("test").mean()["ms"] / 1000
    assert report.estimate("median").value == approx(by_item.median())
    assert report.estimate("mean").value == approx(by_item.mean())
