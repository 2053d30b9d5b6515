"""Public ratings, votes and task answers, against their published or reference values."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from samples import limits

import howsure as hs

CRITERIA = ["coherence", "consistency", "fluency", "relevance"]


@pytest.mark.parametrize(
    ("scale", "alpha"),
    [
        ("nominal", 0.74342105),
        ("ordinal", 0.8153875),
        ("interval", 0.84910714),
        ("ratio", 0.79740277),
    ],
)
def test_krippendorffs_example(real_data, scale, alpha):
    found = hs.human.agreement(real_data / "krippendorff_example/ratings.csv", scale=scale)
    assert found["krippendorff_alpha"].value == approx(alpha, abs=1e-8)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("icc_1", (0.1657418, -0.13293232, 0.7225601)),
        ("icc", (0.2897638, 0.01878651, 0.7610844)),
        ("icc_3", (0.7148407, 0.34246477, 0.9458583)),
        ("icc_1k", (0.4427971, -0.88444216, 0.9124154)),
        ("icc_2k", (0.6200505, 0.07113682, 0.9272320)),
        ("icc_3k", (0.9093155, 0.67567471, 0.9858917)),
    ],
)
def test_shrout_and_fleiss(real_data, name, expected):
    path = real_data / "shrout_fleiss/ratings.csv"
    found = hs.human.agreement(path, scale="interval", method="textbook")[name]
    assert (found.value, *limits(found)) == approx(expected, abs=1e-6)


def test_llmfao_gives_evalicas_scores(real_data):
    path = real_data / "llmfao/crowd.csv"
    found = hs.human.rank(path, item="prompt", rater="worker")
    naive = hs.human.rank(pl.read_csv(path, columns=["left", "right", "winner"]))
    published = pl.read_csv(real_data / "llmfao/published_scores.csv").filter(
        algorithm="bradley_terry"
    )
    own = np.exp([found.strengths[name].value for name in published["item"]])
    assert own / own.sum() == approx(
        (published["score"] / published["score"].sum()).to_numpy(), abs=1e-9
    )
    assert sum(each.ties for each in found.pairs) == 3471
    best = found.strengths["GPT 4"]
    assert best.n_groups == 13
    assert np.ptp(limits(best)) > 1.5 * np.ptp(limits(naive.strengths["GPT 4"]))


def test_explanations_recidivism(real_data):
    found = hs.human.task(
        real_data / "explanations_recidivism/decisions.csv",
        rater="participant",
        arm="condition",
        item="case",
        unaided="no_ai",
        answer="human_prob",
        advice="ai_prob",
        metric="brier",
    )
    published = {
        "no_ai": (0.7108422940, 0.7964767),
        "ai_only": (0.7552974910, 0.7907384),
        "diverse_counterfactual": (0.7498539326, 0.7974719),
        "selective_counterfactual": (0.7432187500, 0.7964549),
    }
    for name, expected in published.items():
        arm = found.arms[name]
        assert (1 - arm.score.value, 1 - arm.model.value) == approx(expected, abs=1e-7)
        assert not arm.beats_both
    tests = {(each.first, each.second): each.comparison for each in found.differences["score"]}
    assert tests["ai_only", "no_ai"].verdict == "better"
    assert tests["diverse_counterfactual", "ai_only"].p_value == approx(0.464795, abs=0.06)


@pytest.mark.parametrize(
    ("pool", "scale", "alphas"),
    [
        ("expert", "interval", (0.575580, 0.898861, 0.737534, 0.493491)),
        ("expert", "ordinal", (0.574386, 0.814564, 0.612295, 0.447255)),
        ("turker", "interval", (0.453010, 0.435904, 0.443682, 0.435148)),
        ("turker", "ordinal", (0.459372, 0.451927, 0.451853, 0.438151)),
    ],
)
def test_summeval(real_data, pool, scale, alphas):
    table = pl.read_csv(real_data / "summeval/ratings.csv").filter(pool=pool)
    found = hs.human.rubric(table, item="doc", rating=CRITERIA, scale=scale, baseline="M11")
    criteria = found.criteria.values()
    assert [each.agreement["krippendorff_alpha"].value for each in criteria] == approx(
        alphas, abs=1e-6
    )
    if pool == "expert":
        means = [each.scores["M22"].value for each in criteria]
        assert means == approx([4.18, 4.9433, 4.8967, 4.25], abs=1e-4)


def test_label_studio_taxonomies(real_data):
    found = hs.human.agreement(real_data / "labelstudio_a/export.json")
    extracted = hs.human.agreement(real_data / "labelstudio_a/expected_ratings.csv")
    assert found["krippendorff_alpha"].value == approx(0.119530, abs=1e-6)
    assert (found.n_ratings, found.disputed) == (386, extracted.disputed)


def test_label_studios_own_choices(real_data):
    found = hs.human.rubric(real_data / "labelstudio_choices/export.json")
    assert (list(found.criteria), found.n_items, found.n_ratings) == (["uri_selection"], 1, 1)
