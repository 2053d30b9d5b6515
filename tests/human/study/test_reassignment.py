"""However raters come and go, the design stays sound and every item gets its ratings."""

import random
from collections import Counter
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import polars as pl
import pytest
from human.study.made_up import DATABASE, SYSTEMS, answer_all, assignments, item_table

from howsure import InputError
from howsure.human._study.reassignment import add, leave, shortfall
from howsure.human._study.screens import by_rater
from howsure.human._study.store import opened

THREE = {"systems": [*SYSTEMS, "secret_third"]}
DESIGNS = {
    "rubric": ("rubric", {"items": THREE}),
    "pairwise": ("pairwise", {"items": THREE}),
    "between": ("task", {"subjects": "between", "raters": {"count": 7}}),
    "within": ("task", {"raters": {"count": 7}}),
}


def answer(store, rater, screens):
    for _ in range(screens):
        if (progress := store.progress(rater.id)).due <= progress.total:
            own = store.assignment(rater.id, progress.due)
            store.save(
                own, [q.options[0].value for q in store.description.questions(own.screen.arm)], 1
            )


def subject(screen):
    return screen.item, frozenset(screen.systems), screen.arm


def check_design(store, design):
    every = store.assignments()
    for own in by_rater(every).values():
        real = [each.screen for each in own if not each.screen.is_check]
        seen = [each.item if each.arm else subject(each) for each in real]
        assert len(seen) == len(set(seen))
        blocks = [arm for arm, _ in groupby(each.screen.arm for each in own)]
        assert len(blocks) == (len(set(blocks)) if design == "within" else 1)
    for screen in (each.screen for each in every):
        outputs = [store.text(each.content) for each in screen.panels if each.role == "output"]
        words = dict(zip(THREE["systems"], ["poor", "very good", "middling"], strict=True))
        if not screen.is_check:
            assert outputs == [f"{words[each]} {int(screen.item[6:])}" for each in screen.systems]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("seed", range(4))
def test_every_item_gets_its_ratings_whoever_comes_and_goes(created, design, seed):
    created(DESIGNS[design][0], table=item_table(12), seed=seed, **DESIGNS[design][1])
    chance, planned = random.Random(seed), {subject(each.screen) for each in assignments()}
    planned = {each for each in planned if each[0]}
    with opened(DATABASE) as store:
        for _ in range(6):
            with suppress(InputError), store.transaction(writing=True):
                for rater in store.raters():
                    answer(store, rater, chance.choice([0, 1, 4, 9]))
                opened_by = {
                    r.id: [e for e in store.assignments() if e.rater == r.id][
                        : store.progress(r.id).due
                    ]
                    for r in store.raters()
                }
                if store.raters() and chance.random() < 0.6:
                    leave(store, gone := chance.choice(store.raters()), erase=chance.random() < 0.5)
                    del opened_by[gone.id]
                else:
                    add(store, [], chance.randint(1, 2))
                now = by_rater(store.assignments())
                assert all(now.get(r, [])[: len(own)] == own for r, own in opened_by.items())
            check_design(store, design)
        while shortfall(store, store.assignments()).waiting:
            with store.transaction(writing=True):
                add(store, [], 1)
        check_design(store, design)
        stopped = store.stopped()
    answer_all()
    real = [each for each in assignments() if not each.screen.is_check]
    counts = Counter(subject(each.screen) for each in real)
    assert counts.keys() == planned
    if design == "rubric":  # Each item has two people who rated all three of its outputs.
        rated = Counter((each.screen.item, each.rater) for each in real)
        assert list(Counter(item for (item, _), n in rated.items() if n == 3).values()) == [2] * 12
    else:
        assert set(counts.values()) == {2}
    if design == "pairwise":
        assert set(Counter((e.screen.item, e.screen.systems) for e in real).values()) == {1}
    for rater, own in by_rater(assignments()).items():
        assert rater in stopped or sum(each.screen.is_check for each in own) == 1


def test_work_and_sides_stay_even_for_each_rater(howsure, created):
    created("pairwise", table=item_table(60), raters={"count": 6}, checks=[])
    for line, loads in (("withdraw study.db rater2", 24), ("add study.db --count 3", 15)):
        assert howsure(f"study {line}").code == 0
        for own in by_rater(assignments()).values():
            left = sum(each.screen.systems[0] == SYSTEMS[0] for each in own)
            assert abs(len(own) - loads) <= 1
            assert abs(2 * left - len(own)) <= 2


def test_status_and_report_say_what_is_short_until_it_is_made_up(howsure, created, refused):
    created("pairwise", raters={"count": 4, "per_item": 4})
    answer_all()
    assert "nothing is left" in refused("study add study.db")
    assert "6 screens have no rater" in howsure("study withdraw study.db rater4").out
    assert "18 of 24 planned screens" in howsure("study status study.db").out
    howsure("study report study.db -o report.md")
    assert "18 of 24 planned screens are answered, and 6 have no" in Path("report.md").read_text(
        "utf-8"
    )
    assert "blank or taken" in refused("study add study.db RATER1")
    assert "rater5 +7" in howsure("study add study.db").out
    answer_all()
    assert "24 of 24 planned screens" in howsure("study status study.db").out


def test_a_late_spreadsheet_keeps_the_rows_that_are_still_its_raters(howsure, created):
    created("pairwise", checks=[])
    codes = [each.code for each in assignments() if each.rater == 1]
    pl.DataFrame({"Row code": codes, "Your answer": "A"}).write_csv("late.csv")
    howsure("study add study.db")
    assert "3 new answers, 1 left out, as they" in howsure("study import study.db late.csv").out
    assert "rater1" not in howsure("study sheets study.db").out
