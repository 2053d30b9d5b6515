"""Bradley-Terry strengths and biases, against logistic regressions."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from answers import votes_table
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from samples import codes, limits
from scipy import stats
from scipy.special import expit

import howsure as hs
from howsure.human import rank
from howsure.human._ranking.bradley_terry import Matches, Uncertainty

CENTRING = np.eye(4)[:, :3] - 1 / 4


def regression(table, *cues):
    left, right = (table[side].to_numpy()[:, None] == list("ABC") for side in ("left", "right"))
    won = table["winner"].replace_strict({"left": 1.0, "tie": 0.5, "right": 0.0})
    terms = np.column_stack([left.astype(float) - right, *cues])
    return sm.GLM(won.to_numpy(), terms, sm.families.Binomial()).fit()


def strengths(found, field="value"):
    return np.array([getattr(found.strengths[name], field) for name in "ABCD"])


def test_strengths_and_biases_are_those_of_a_logistic_regression():
    table = votes_table(left=0.5, length=0.6)
    found, ones = rank(table), np.ones(len(table))
    longer = (table["left_length"] - table["right_length"]).sign()
    assert strengths(found) == approx(CENTRING @ regression(table).params)
    assert found.position.value == approx(expit(regression(table, ones).params[-1]))
    assert found.length.value == approx(expit(regression(table, ones, longer).params[-1]))
    assert min(found.position.low, found.length.low) > 0.5


def test_independent_votes_get_the_regressions_errors():
    table = votes_table().filter(pl.col("winner") != "tie").drop("item", "rater")
    errors = np.sqrt(np.diag(CENTRING @ regression(table).cov_params() @ CENTRING.T))
    found = rank(table)
    assert strengths(found, "high") - strengths(found) == approx(1.96 * errors, rel=0.01)
    assert codes(found) == {"votes_taken_as_independent"}


def test_shared_prompts_get_the_errors_of_a_jackknife():
    table = votes_table(prompts=15, each=25, luck=1.2).drop("rater")
    without = [regression(table.filter(pl.col("item") != q)).params for q in set(table["item"])]
    errors = np.sqrt(14 * (np.array(without) @ CENTRING.T).var(axis=0))
    found, naive = rank(table), rank(table.drop("item"))
    reach = strengths(found, "high") - strengths(found)
    assert reach == approx(stats.t.ppf(0.975, 14) * errors, rel=0.08)
    assert reach.mean() > 1.4 * (strengths(naive, "high") - strengths(naive)).mean()


def test_plausible_ranks_part_only_what_the_votes_part():
    found = rank(votes_table(prompts=60))
    assert found.ranks == {"A": (1, 1), "B": (2, 3), "C": (2, 3), "D": (4, 4)}
    assert sum(each.wins + each.ties + each.losses for each in found.pairs) == 1200


def test_the_p_values_of_leads_are_those_of_a_logistic_regression():
    table = votes_table(prompts=60).filter(pl.col("winner") != "tie")
    for count in range(60, 300, 48):
        fit = regression(table.head(count))
        terms, covariance = CENTRING @ fit.params, CENTRING @ fit.cov_params() @ CENTRING.T
        gaps, others = terms[:, None] - terms, ~np.eye(4, dtype=bool)
        variances = covariance.diagonal()[:, None] + covariance.diagonal() - 2 * covariance
        p_values = 2 * stats.norm.sf(np.abs(gaps[others]) / np.sqrt(variances[others]))
        expected = np.where((gaps[others] > 0) & (p_values < 0.05), p_values.clip(1e-4), 1)
        votes = Matches(
            4,
            *(np.searchsorted(list("ABCD"), table[e][:count].to_list()) for e in ("left", "right")),
            fit.model.endog,
            np.ones(count),
            np.empty((count, 0)),
        )
        leads = Uncertainty(votes, terms, None, None).leads(terms, 0.05, 1e-4)
        assert leads[others] == approx(expected, rel=0.1)


def test_the_bootstrap_is_near_the_default_on_many_prompts():
    table = votes_table(prompts=80, luck=0.5).drop("rater")
    drawn, default = rank(table, method="bootstrap", n_resamples=500), rank(table)
    assert strengths(drawn, "low") == approx(strengths(default, "low"), abs=0.04)


def test_an_unbeaten_system_spoils_no_other_strength():
    table = votes_table().select("left", "right", "winner")
    sweep = pl.DataFrame({"left": ["Z", "A"] * 10, "right": ["A", "Z"] * 10, "winner": "Z"})
    found = rank(pl.concat([table, sweep]))
    assert strengths(found) == approx(strengths(rank(table)))
    assert (next(iter(found.strengths)), found.strengths["Z"].value) == ("Z", None)
    assert found.ranks["A"][0] == 2


def test_a_system_that_is_always_longer_says_nothing_of_length():
    sizes = {f"{s}_length": pl.col(s).replace_strict({"A": 9, "B": 1}) for s in ("left", "right")}
    table = votes_table().filter(pl.col("left") < "C", pl.col("right") < "C").with_columns(**sizes)
    assert "cannot be separated" in rank(table).length.reason


def test_a_side_that_wins_is_a_warning_only_where_sides_are_unbalanced():
    table = votes_table(left=1.0)
    lopsided = table.filter((pl.col("right") != "A") | (pl.int_range(pl.len()) % 4 == 0))
    assert ("position_bias" in codes(rank(table)), "position_bias" in codes(rank(lopsided))) == (
        False,
        True,
    )


@pytest.mark.parametrize("left_wins", [0.8, 1])
@pytest.mark.parametrize("pairs", [["AB", "AC", "BC"] * 100, ["AB"] * 200 + ["BA"]])
def test_a_favoured_side_makes_no_winner(pairs, left_wins):
    wins = np.random.default_rng(0).random(len(pairs)) < left_wins
    left, right = zip(*pairs, strict=True)
    found = rank({"left": left, "right": right, "winner": np.where(wins, "left", "right")})
    assert set(found.ranks.values()) == {(1, len(found.ranks))}
    assert not any(each.is_decided for each in found.pairs)


def test_a_pair_that_one_of_several_raters_saw_alone_is_not_decided():
    table = votes_table().with_columns(
        rater=pl.min_horizontal("left", "right") + pl.max_horizontal("left", "right")
    )
    assert {each.p_value for each in rank(table).pairs} == {None}


def test_what_beats_the_winner_of_others_beats_them_too():
    found = rank({"left": [*"ABBC"] * 15, "right": [*"BACB"] * 15, "winner": [*"AABB"] * 15})
    assert found.ranks == {"A": (1, 1), "B": (2, 2), "C": (3, 3)}


def test_copied_votes_and_a_side_that_always_wins_are_pointed_out():
    table = votes_table()
    assert "repeated_answers" in codes(rank(pl.concat([table, table.head(3)])))
    assert "left output won all 600" in str(rank(table.with_columns(winner=pl.lit("left"))))


def test_names_sides_and_the_order_of_rows_change_nothing():
    table = votes_table()
    names = {"A": "z", "B": "y", "C": "a", "D": "b"}
    winner = pl.when(winner="left").then("left").when(winner="right").then(pl.lit("model_b"))
    other = table.reverse().with_columns(pl.col("left", "right").replace(names))
    other = other.with_columns(winner=winner.otherwise(pl.lit("Tie"))).rename({"right": "model_b"})
    found, expected = rank(other, right="model_b"), rank(table)
    for own, theirs in (
        (found.strengths["z"], expected.strengths["A"]),
        (found.agreement["krippendorff_alpha"], expected.agreement["krippendorff_alpha"]),
    ):
        assert (own.value, *limits(own)) == approx((theirs.value, *limits(theirs)))


@given(
    st.lists(
        st.tuples(
            st.permutations("ABC"),
            st.sampled_from(["left", "right", "tie"]),
            st.integers(0, 2),
            st.integers(0, 2),
        ),
        min_size=1,
        max_size=12,
    )
)
def test_any_few_votes_give_intervals_or_reasons(votes):
    rows = [(*sides[:2], winner, item, rater, item, rater) for sides, winner, item, rater in votes]
    names = ["left", "right", "winner", "item", "rater", "left_length", "right_length"]
    found = rank(pl.DataFrame(rows, names, orient="row"))
    rates = [each.win_rate for each in (*found.pairs, *found.records.values())]
    for each in (*found.strengths.values(), found.position, found.length, *rates):
        assert each.reason or (each.low <= each.value <= each.high and each.low < each.high)
    assert all(best <= worst for best, worst in found.ranks.values())


def test_every_vote_is_accounted_for():
    table = {"left": [*"AABA"], "right": [*"BBAA"], "winner": ["A", None, "A", "tie"]}
    with pytest.raises(hs.InputError, match="no winner"):
        rank(table)
    found = rank(table, missing="drop")
    assert found.n_votes == 2
    assert sum(each.code == "rows_left_out" for each in found.warnings) == 2


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"left": ["A"], "right": ["B"], "winner": ["C"]}, r'unknown winner \("C"\)'),
        ({"left": ["A", "C"], "right": ["B", "A"], "winner": ["C", "C"]}, "unknown winner"),
        ({"left": ["Tie"], "right": ["B"], "winner": ["tie"]}, "a side or a system"),
        ({"left": ["A"], "right": ["A"], "winner": ["tie"]}, "No vote is left"),
        (
            {"left": range(600), "right": range(600, 1200), "winner": ["tie"] * 600},
            "limit is 1,000",
        ),
    ],
)
def test_bad_input_names_its_cause(table, message):
    with pytest.raises(hs.InputError, match=message):
        rank(table)
