from collections import Counter, defaultdict
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np
import pytest
from human.study.made_up import ARMS, KINDS, SYSTEMS, described, item_table
from hypothesis import given
from hypothesis import strategies as st

from howsure.human._study.assignment import coloured, lay_out, williams_square
from howsure.human._study.description import DESCRIPTION
from howsure.human._study.items import Item

THREE = [*SYSTEMS, "secret_third"]
every_seed = pytest.mark.parametrize("seed", range(4))


def laid_out(kind, rows, **changes):
    items = [Item(r["case"], r, ("1", "fog"), "0") for r in item_table(rows).iter_rows(named=True)]
    return lay_out(DESCRIPTION.validate_python(described(kind, **changes)), items, Path())


def is_even(pairs, values):
    """Whether each key comes with all the values equally often, within 1."""
    counts = defaultdict(lambda: dict.fromkeys(values, 0))
    for key, value in pairs:
        counts[key][value] += 1
    return bool(counts) and all(np.ptp(list(each.values())) <= 1 for each in counts.values())


def numbered(screens):
    return [(rater, each) for rater, own in enumerate(screens) for each in own]


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 8)), min_size=1, max_size=120),
    st.integers(1, 5),
)
def test_every_vertex_has_the_colours_equally(edges, colours):
    found = coloured(edges, colours, np.random.default_rng(0))
    for side in zip(*edges, strict=True):
        assert is_even(zip(side, found, strict=True), range(colours))


@pytest.mark.parametrize("size", range(2, 7))
def test_each_arm_takes_each_place_and_follows_each_other_equally_often(size):
    rows = williams_square(size)
    places = Counter(each for row in rows for each in enumerate(row))
    follows = Counter(each for row in rows for each in pairwise(row))
    assert (len(places), len(follows)) == (size * size, size * (size - 1))
    assert len(set(places.values())) == len(set(follows.values())) == 1


@every_seed
def test_a_rater_rates_all_of_an_items_outputs_in_balanced_rounds(seed):
    raters = {"count": 7, "per_item": 3}
    screens = laid_out("rubric", 41, seed=seed, checks=[], items={"systems": THREE}, raters=raters)
    ratings = Counter((each.item, each.systems) for _, each in numbered(screens))
    assert (len(ratings), set(ratings.values())) == (41 * 3, {3})
    assert {len(own) for own in screens} == {17 * 3, 18 * 3}
    for own in screens:
        assert len({(each.item, each.systems) for each in own}) == len(own)
        assert set(Counter(each.item for each in own).values()) == {3}
    turns = [
        (r, 3 * at // len(own), s) for r, own in enumerate(screens) for at, s in enumerate(own)
    ]
    assert is_even((((rater, turn), s.systems[0]) for rater, turn, s in turns), THREE)
    assert is_even((((s.item, turn), s.systems[0]) for _, turn, s in turns), THREE)


@every_seed
@pytest.mark.parametrize("per_item", [2, 3])
def test_sides_are_even_for_each_rater_and_each_item(seed, per_item):
    raters = {"count": 5, "per_item": per_item}
    screens = laid_out(
        "pairwise", 37, seed=seed, checks=[], items={"systems": THREE}, raters=raters
    )
    votes = [(r, s.item, frozenset(s.systems), s.systems) for r, s in numbered(screens)]
    assert len({each[:3] for each in votes}) == len(votes) == 37 * 3 * per_item
    assert is_even((((r, pair), a < b) for r, _, pair, (a, b) in votes), [True, False])
    assert is_even((((item, pair), a < b) for _, item, pair, (a, b) in votes), [True, False])
    assert np.ptp([len(own) for own in screens]) <= 1
    words = {"secret_old": "poor", "secret_new": "very", "secret_third": "middling"}
    for _, each in numbered(screens):
        assert [p.content.split()[0] for p in each.panels[1:]] == [words[s] for s in each.systems]


@every_seed
@pytest.mark.parametrize("subjects", ["between", "within"])
def test_every_item_is_in_every_arm_and_nobody_sees_one_twice(seed, subjects):
    screens = laid_out("task", 31, seed=seed, checks=[], subjects=subjects, raters={"count": 12})
    trials = Counter((each.item, each.arm) for _, each in numbered(screens))
    assert (len(trials), set(trials.values())) == (31 * 3, {2})
    assert all(len({each.item for each in own}) == len(own) for own in screens)
    orders = Counter(tuple(dict.fromkeys(each.arm for each in own)) for own in screens)
    if subjects == "between":
        assert orders == {(arm,): 4 for arm in ARMS}
    else:
        assert orders == dict.fromkeys(permutations(ARMS), 2)
        assert is_even(((rater, each.arm) for rater, each in numbered(screens)), ARMS)
        assert all(sum(a.arm != b.arm for a, b in pairwise(own)) == 2 for own in screens)


def test_an_arm_shows_its_own_columns_and_advice_in_the_words_of_the_choices():
    screens = laid_out("task", 6, checks=[])
    shown = {(s.arm, *(p.heading for p in s.panels)) for _, s in numbered(screens)}
    assert shown == {
        ("secret_alone", "Prompt"),
        ("secret_told", "Prompt", "The model's advice"),
        ("secret_shown", "Prompt", "The model's advice", "Why"),
    }
    assert {s.panels[1].content for _, s in numbered(screens) if s.panels[1:]} == {
        ("plain", "On time")
    }


def test_the_order_does_not_tell_the_system():
    screens = laid_out("rubric", 400, checks=[])
    stays = [a.systems == b.systems for own in screens for a, b in pairwise(own)]
    assert np.mean(stays) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_alone_decides(kind):
    assert laid_out(kind, 20, seed=1) == laid_out(kind, 20, seed=1) != laid_out(kind, 20, seed=2)


@pytest.mark.parametrize("kind", KINDS)
def test_checks_are_spread_out_and_look_like_the_screen_before(kind):
    checks, firsts = described(kind)["checks"] * 2, set()
    for own in laid_out(kind, 60, checks=checks):
        first, second = (at for at, each in enumerate(own) if each.is_check)
        assert 0 < first <= len(own) / 2 <= second
        assert [p[:2] for p in own[first].panels] == [p[:2] for p in own[first - 1].panels]
        if kind == "pairwise":
            assert own[first].expected != own[second].expected
        firsts.add(first)
    assert len(firsts) > 1
