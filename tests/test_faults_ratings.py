"""Mistakes that other tools have made with ratings and votes, on cases to be worked by hand."""

import math

import pytest
from answers import long
from pytest import approx  # noqa: PT013
from samples import codes, limits

import howsure as hs
from howsure.human import agreement, rank


def votes(winners, swap=True):
    sides = ["BA" if swap and at % 2 else "AB" for at in range(len(winners))]
    return {"left": [s[0] for s in sides], "right": [s[1] for s in sides], "winner": winners}


def test_one_category_leaves_chance_corrected_agreement_undefined():
    found = agreement(long([["ok"] * 6] * 2))
    assert found["raw"].value == 1
    for name in ("cohen_kappa", "fleiss_kappa", "krippendorff_alpha"):
        assert found[name].value is None
        assert "one category" in found[name].reason


def test_a_negative_kappa_beside_high_agreement_is_explained():
    found = agreement(long([[1] * 9 + [0], [1] * 8 + [0, 1]]))
    names = "raw", "cohen_kappa", "krippendorff_alpha", "gwet_ac1"
    assert [found[name].value for name in names] == approx([0.8, -1 / 9, -1 / 18, 31 / 41])
    assert "prevalence" in codes(found["cohen_kappa"])


@pytest.mark.parametrize("levels", [None, [1, 2, 3, 4, 5], [*"vwxyz"]])
def test_unused_points_keep_their_place_on_the_scale(levels):
    rows = [[1, 2, 5, 5, 1, 2], [2, 1, 5, 2, 1, 5]]
    rows = [[levels[each - 1] for each in row] for row in rows] if levels else rows
    assert agreement(long(rows), scale="ordinal", levels=levels)["weighted_kappa"].value == approx(
        11 / 26
    )


def test_raters_and_items_go_by_name():
    rows = [[1, 1, 2, 2, 3], [1, 1, 2, 2, 3], [1, 1, 2, 3, 3]]
    wide = dict(zip("abc", rows, strict=True))
    for found in (agreement(long(rows)), agreement(wide, rating=[*"abc"])):
        assert found["krippendorff_alpha"].value == approx(30 / 37)


def test_kappas_interval_is_not_built_from_the_error_meant_for_a_test():
    table = long([[0] * 43 + [1] * 7, [0] * 40 + [1] * 3 + [0] * 3 + [1] * 4])
    textbook = agreement(table, method="textbook")["cohen_kappa"]
    assert (textbook.value, (textbook.high - textbook.value) / 1.959964) == approx(
        (0.501661, 0.176337), abs=1e-6
    )
    default = agreement(table)["cohen_kappa"]
    assert default.high - default.low == approx(2 * 1.96 * 0.176337, rel=0.1)


@pytest.mark.parametrize("winners", ["AAAAAABBBB", "BBBBAAAAAA"])
def test_the_order_of_votes_does_not_matter(winners):
    found = rank(votes([*winners])).strengths
    assert (found["A"].value - found["B"].value) * 400 / math.log(10) == approx(70.4365, abs=1e-4)


def test_a_clean_sweep_has_no_finite_gap():
    found = rank(votes([*"AAAA"]))
    assert [each.value for each in found.strengths.values()] == [None, None]
    assert limits(found.pairs[0].win_rate) == approx((0.510, 1), abs=5e-4)


def test_systems_that_never_met_are_not_ranked_together():
    with pytest.raises(hs.InputError, match='no vote links "A" and "B" to "C" and "D"'):
        rank({"left": [*"ABCD"], "right": [*"BADC"], "winner": ["left"] * 4})


def test_ties_are_not_losses():
    (pair,) = rank(votes([*"AAA", *["tie"] * 6, "B"])).pairs
    assert (pair.wins, pair.ties, pair.losses) == (3, 6, 1)
    assert (pair.win_rate.value, pair.p_value) == approx((0.6, 0.625))


def test_preference_cannot_be_told_from_a_fixed_position():
    found = rank(votes(["left"] * 8, swap=False))
    assert "position_confounded" in codes(found)
    assert found.position.value is None
    assert found.ranks == {"A": (1, 2), "B": (1, 2)}
    assert not found.pairs[0].is_decided
