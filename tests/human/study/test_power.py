"""What `create` promises is what the analysis delivers, on simulated raters."""

from pathlib import Path

import numpy as np
import pytest
from human.study.made_up import described, item_table

import howsure as hs
from howsure.human._study.assignment import lay_out
from howsure.human._study.description import DESCRIPTION
from howsure.human._study.items import Item
from howsure.human._study.power import ACCURACY, SHARES, detectable

ARMS = {"alone": [], "told": ["secret_p"]}


def judgements(random, tries, chance, items, raters, shares):
    """Binomial. Each copies its item's draw, or its rater's, often enough to give these shares."""
    own, of_item, of_rater = (random.binomial(tries, chance, len(items)) for _ in range(3))
    source = np.searchsorted(np.cumsum(np.sqrt(shares)), random.random(len(items)))
    return np.choose(source, [of_item[items], of_rater[raters], own])


def simulated_power(design, rows, count, per_item, repeats):
    kind = design if design in ("rubric", "pairwise") else "task"
    more = {"subjects": design, "arms": ARMS} if kind == "task" else {}
    people = {"count": count, "per_item": per_item}
    study = DESCRIPTION.validate_python(described(kind, checks=[], raters=people, **more))
    cases = enumerate(item_table(rows).iter_rows(named=True))
    laid = lay_out(study, [Item(str(i), row, ("1", "fog"), "1") for i, row in cases], Path())
    cells = [(r, int(s.item), s.arm or s.systems[0]) for r, own in enumerate(laid) for s in own]
    raters, items, names = map(np.array, zip(*cells, strict=True))
    is_first, size = names == names[0], detectable(study, rows)
    random, table = np.random.default_rng(0), {"item": items, "rater": raters}

    def draw(tries, chance):
        return judgements(random, tries, chance, items, raters, SHARES[design])

    def apart(tries, middle):
        gap = size * np.sqrt(middle * (1 - middle) / tries)
        return np.where(is_first, draw(tries, middle + gap / 2), draw(tries, middle - gap / 2))

    def p_value():
        if kind == "rubric":
            found = hs.human.rubric(table | {"system": names, "rating": 1 + apart(4, 0.5)})
            return found.criteria["rating"].differences[0].comparison.p_value
        if kind == "task":
            answers = {"arm": names, "answer": apart(1, ACCURACY), "label": np.ones_like(items)}
            return hs.human.task(table | answers).differences["score"][0].comparison.p_value
        sides = {"left": np.where(is_first, "a", "b"), "right": np.where(is_first, "b", "a")}
        winners = np.where(draw(1, 0.5 + size / 2), "a", "b")
        return hs.human.rank(table | sides | {"winner": winners}).pairs[0].p_value

    return np.mean([p_value() < 0.05 for _ in range(repeats)])


@pytest.mark.parametrize(
    ("design", "rows", "count", "per_item"),
    [("rubric", 60, 6, 3), ("pairwise", 100, 6, 4), ("within", 60, 12, 3), ("between", 40, 24, 6)],
)
def test_the_stated_difference_is_found_about_four_times_in_five(design, rows, count, per_item):
    assert 0.7 <= simulated_power(design, rows, count, per_item, repeats=100) <= 0.93


@pytest.mark.parametrize(
    ("kind", "changes", "said"),
    [
        ("rubric", {"items": {"systems": ["secret_new"]}}, "no difference to detect"),
        ("pairwise", {"raters": {"count": 1, "per_item": 1}}, "unlikely to detect any difference"),
        ("task", {"table": item_table(2)}, "unlikely to detect any difference"),
    ],
)
def test_a_study_that_can_detect_nothing_says_so(created, kind, changes, said):
    assert said in created(kind, **changes).out
