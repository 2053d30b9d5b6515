"""Who sees what, in which order and on which side: all drawn from the study's seed."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from math import comb
from pathlib import Path
from typing import TypeVar

import numpy as np

from howsure._core.errors import InputError
from howsure.human._study.description import Description, PairwiseStudy, RubricStudy, TaskStudy
from howsure.human._study.items import Item, file_cell, text_cell
from howsure.human._study.screens import Cell, Panel, Role, Screen, Typed

MOST_SCREENS = 200_000
ADVICE_HEADING = "The model's advice"

Screens = list[Screen[Cell]]


def check_size(study: Description, items: int) -> None:
    ways = len(study.arms if isinstance(study, TaskStudy) else study.items.systems)
    per_item = study.raters.per_item * (comb(ways, 2) if isinstance(study, PairwiseStudy) else ways)
    screens = items * per_item + len(study.checks) * len(study.raters.everyone)
    if screens > MOST_SCREENS:
        raise InputError(
            f"The study would have {screens:,} screens, and the limit is {MOST_SCREENS:,}. Use a "
            "sample of the items, or lower per_item in [raters]."
        )


def lay_out(study: Description, items: Sequence[Item], folder: Path) -> list[Screens]:
    """Each rater's screens. The files of attention checks are found from `folder`."""
    layout = _Layout(study, items, folder)
    if isinstance(study, RubricStudy):
        return layout.rubric(study)
    return layout.pairwise(study) if isinstance(study, PairwiseStudy) else layout.task(study)


class _Layout:
    def __init__(self, study: Description, items: Sequence[Item], folder: Path) -> None:
        self.study, self.folder = study, folder
        self.random = np.random.default_rng(study.seed)
        self.items = shuffled(items, self.random)
        self.people, self.per_item = len(study.raters.everyone), study.raters.per_item

    def rubric(self, study: RubricStudy) -> list[Screens]:
        """A rater of an item rates all its outputs, one in each round, so leniency cancels."""
        systems = study.items.systems
        pairs = self._dealt(len(self.items), self.people, self.per_item)
        rounds: list[list[Screens]] = [[[] for _ in systems] for _ in range(self.people)]
        firsts = coloured(pairs, len(systems), self.random)
        for (rater, at), first in zip(pairs, firsts, strict=True):
            item = self.items[at]
            for turn, screens in enumerate(rounds[rater]):
                system = systems[(first + turn) % len(systems)]
                panels = self._panels(item.cells, {"Output": item.cells[system]})
                screens.append(Screen(item=item.id, systems=(system,), panels=panels))

        def check(number: int, rater: int, arm: str | None) -> Screen[Cell]:
            own = study.checks[number]
            outputs = {"Output": self._cell(systems[0], own.output)}
            expected = tuple(own.expect.get(each.name, []) for each in study.criteria)
            panels = self._panels(self._cells(own.cells), outputs)
            return Screen(item=None, panels=panels, expected=expected)

        return self._ordered(rounds, check)

    def pairwise(self, study: PairwiseStudy) -> list[Screens]:
        matches = [
            (pair, item)
            for pair in combinations(study.items.systems, 2)
            for item in shuffled(self.items, self.random)
        ]
        votes = self._dealt(len(matches), self.people, self.per_item)
        sides = coloured([((rater, matches[at][0]), at) for rater, at in votes], 2, self.random)
        screens: list[Screens] = [[] for _ in range(self.people)]
        for (rater, at), is_swapped in zip(votes, sides, strict=True):
            pair, item = matches[at]
            a, b = pair[::-1] if is_swapped else pair
            panels = self._panels(item.cells, {"A": item.cells[a], "B": item.cells[b]})
            screens[rater].append(Screen(item=item.id, systems=(a, b), panels=panels))
        turns = self.random.integers(2, size=self.people)

        def check(number: int, rater: int, arm: str | None) -> Screen[Cell]:
            own, is_swapped = study.checks[number], (number + turns[rater]) % 2
            outputs = [self._cell(study.items.systems[0], each) for each in (own.better, own.worse)]
            a, b = outputs[::-1] if is_swapped else outputs
            panels = self._panels(self._cells(own.cells), {"A": a, "B": b})
            return Screen(item=None, panels=panels, expected=(["right" if is_swapped else "left"],))

        return self._ordered([[each] for each in screens], check)

    def task(self, study: TaskStudy) -> list[Screens]:
        """Nobody sees an item twice. Within subjects, each arm is one block of screens."""
        arms, people = list(study.arms), shuffled(range(self.people), self.random)
        if study.subjects == "between":
            groups = [people[arm :: len(arms)] for arm in range(len(arms))]
            trials = [
                (group[member], at, arm)
                for arm, group in enumerate(groups)
                for member, at in self._dealt(len(self.items), len(group), self.per_item)
            ]
        else:
            pairs = self._dealt(len(self.items), self.people, self.per_item * len(arms))
            colours = coloured(pairs, len(arms), self.random)
            trials = [(*pair, arm) for pair, arm in zip(pairs, colours, strict=True)]
        blocks: list[list[Screens]] = [[[] for _ in arms] for _ in people]
        for rater, at, arm in trials:
            blocks[rater][arm].append(self._trial(study, self.items[at], arms[arm]))
        orders = williams_square(len(arms))
        for turn, rater in enumerate(people):
            blocks[rater] = [blocks[rater][arm] for arm in orders[turn % len(orders)]]

        def check(number: int, rater: int, arm: str | None) -> Screen[Cell]:
            own = study.checks[number]
            advice = next((cell for name, cell in own.cells.items() if study.is_advice(name)), None)
            right = (own.expect, *[None] * len(study.understanding))
            return self._trial(study, Item(None, self._cells(own.cells), right, advice), str(arm))

        return self._ordered(blocks, check)

    def _trial(self, study: TaskStudy, item: Item, arm: str) -> Screen[Cell]:
        panels = self._panels(item.cells, {})
        for name in study.arms[arm]:
            if study.is_advice(name):
                heading = study.items.headings.get(name, ADVICE_HEADING)
                panels.append(
                    Panel("aid", heading, Typed("plain", study.choices[str(item.advice)]))
                )
            else:
                panels.append(self._panel("aid", name, item.cells[name]))
        right = [item.right[0], *(item.right[1 + place] for place in study.probes(arm))]
        expected = tuple([] if each is None else [each] for each in right)
        return Screen(item=item.id, panels=panels, arm=arm, advice=item.advice, expected=expected)

    def _dealt(self, hands: int, people: int, each: int) -> list[tuple[int, int]]:
        """`each` people for every hand: those with the least work so far, ties at random."""
        if hands * each < people:
            raise InputError(
                "There are too few items to give every rater one. Add items, name fewer raters, "
                "or raise per_item in [raters]."
            )
        loads, pairs = np.zeros(people), list[tuple[int, int]]()
        for hand in range(hands):
            least = np.argpartition(loads + self.random.random(people), each - 1)[:each]
            loads[least] += 1
            pairs += [(person, hand) for person in sorted(least.tolist())]
        return pairs

    def _ordered(
        self, blocks: Iterable[list[Screens]], check: Callable[[int, int, str | None], Screen[Cell]]
    ) -> list[Screens]:
        """Each block shuffled, and one check at a random place in each equal stretch."""
        everyones, checks = [], len(self.study.checks)
        for rater, own in enumerate(blocks):
            screens = [each for block in own for each in shuffled(block, self.random)]
            places = (np.arange(checks) + self.random.random(checks)) * len(screens) / (checks or 1)
            numbers = shuffled(range(checks), self.random)
            for at, number in zip(places[::-1].astype(int), numbers, strict=True):
                screens.insert(at + 1, check(number, rater, screens[at].arm))
            everyones.append(screens)
        return everyones

    def _panels(self, cells: dict[str, Cell], outputs: dict[str, Cell]) -> list[Panel[Cell]]:
        context = [self._panel("context", name, cells[name]) for name in self.study.items.show]
        return context + [Panel("output", heading, cell) for heading, cell in outputs.items()]

    def _panel(self, role: Role, column: str, cell: Cell) -> Panel[Cell]:
        plain = column[0].upper() + column[1:].replace("_", " ")
        return Panel(role, self.study.items.headings.get(column, plain), cell)

    def _cell(self, column: str, text: str) -> Cell:
        if medium := self.study.items.medium(column):
            return file_cell(self.folder / text, medium)
        return text_cell(text)

    def _cells(self, texts: dict[str, str]) -> dict[str, Cell]:
        return {column: self._cell(column, text) for column, text in texts.items()}


_Thing = TypeVar("_Thing")
_End = tuple[int, Hashable, int]


def shuffled(things: Sequence[_Thing], random: np.random.Generator) -> list[_Thing]:
    return [things[at] for at in random.permutation(len(things))]


def coloured(
    edges: Sequence[tuple[Hashable, Hashable]], colours: int, random: np.random.Generator
) -> list[int]:
    """A colour for each edge of a bipartite graph, so that every vertex has all equally, within 1.

    A vertex is split into copies with at most `colours` edges, and then no copy gets a colour
    twice, which König's edge colouring theorem says is possible.
    """
    seen: Counter[tuple[int, Hashable]] = Counter()
    ends: dict[int, list[_End]] = {}
    taken: dict[_End, dict[int, int]] = {}
    colour_of, used = [0] * len(edges), [0] * colours
    for edge in shuffled(range(len(edges)), random):
        ends[edge] = [(*each, seen[each] // colours) for each in enumerate(edges[edge])]
        seen.update(enumerate(edges[edge]))
    for edge in shuffled(list(ends), random):
        near, far = (taken.setdefault(end, {}) for end in ends[edge])
        rarest = sorted(shuffled(range(colours), random), key=used.__getitem__)
        free = [colour for colour in rarest if colour not in near]
        wanted = next((colour for colour in free if colour not in far), free[0])
        if wanted in far:
            spare = next(colour for colour in rarest if colour not in far)
            path, end, swap = [], ends[edge][1], {wanted: spare, spare: wanted}
            step = wanted
            while step in taken[end]:
                path.append(taken[end][step])
                end, step = ends[path[-1]][1 - end[0]], swap[step]
            for each in path:
                for end in ends[each]:
                    del taken[end][colour_of[each]]
                used[colour_of[each]] -= 1
            for each in path:
                colour_of[each] = swap[colour_of[each]]
                for end in ends[each]:
                    taken[end][colour_of[each]] = each
                used[colour_of[each]] += 1
        colour_of[edge] = wanted
        near[wanted] = far[wanted] = edge
        used[wanted] += 1
    return colour_of


def williams_square(size: int) -> list[list[int]]:
    """Orders in which everything takes each place, and follows each other, equally often."""
    first = [(at + 1) // 2 if at % 2 else -(at // 2) for at in range(size)]
    rows = [[(each + shift) % size for each in first] for shift in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 else rows
