"""Which of some texts are within a few edited words of any among very many others.

A text that may differ by k edits keeps at least one of any k + 1 separate runs of its words. So
only its rarest such runs are indexed, the other texts stream past that index once, and an edit
distance is worked out just where a run recurs near its own place.
"""

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Ints
from howsure._core.kernels import compiled

Words = NDArray[np.int64]

_LONGEST_RUN = 4
# Runs are chosen within stretches of about this many words, which keeps long texts cheap.
_STRETCH = 100
# A run that occurs this often is boilerplate. It is indexed only as one of a text's two rarest.
_COMMON = 64
_MIXER = 0x5851F42D4C957F2D


class NearTexts:
    """Text `i` is `words[spans[i, 0]:spans[i, 1]]`. `matches` has its first match, or -1."""

    def __init__(self, words: Words, spans: Ints, similarity: float) -> None:
        self._words, self._spans, self._slack = words, spans, 1 - similarity + 1e-9
        counts = np.zeros(1 << (8 * len(words) + 1).bit_length(), np.int32)
        _count_runs(words, spans, counts)
        self._runs = _rarest_runs(words, spans, counts, self._slack / similarity)
        self._heads = np.full(1 << (8 * len(self._runs) + 1).bit_length(), -1)
        self._links = _chained(self._runs, self._heads)
        self._seen = 0
        self.matches = np.full(len(spans), -1)

    def compare(self, words: Words, spans: Ints) -> None:
        """With more of the other texts, which are numbered on from the last."""
        index = self._runs, self._heads, self._links
        _scan(self._words, self._spans, *index, words, spans, self._slack, self._seen, self.matches)
        self._seen += len(spans)


@compiled
def _count_runs(words: Words, spans: Ints, counts: NDArray[np.int32]) -> None:
    for text in range(len(spans)):
        for start in range(spans[text, 0], spans[text, 1]):
            key = 0
            for at in range(start, min(start + _LONGEST_RUN, spans[text, 1])):
                key = key * _MIXER + words[at]
                counts[key & (len(counts) - 1)] += 1


@compiled
def _rarest_runs(words: Words, spans: Ints, counts: NDArray[np.int32], edit_rate: float) -> Words:
    """A row for each run: its key, its text, its place there, and how often it occurs."""
    runs, used = np.empty((len(words), 4), np.int64), 0
    costs = np.empty((2 * _STRETCH + 1, 2 * _STRETCH + 1))
    lengths = np.empty(costs.shape, np.int8)
    for text in range(len(spans)):
        origin, size, first = spans[text, 0], spans[text, 1] - spans[text, 0], used
        stretches, wanted = max(size // _STRETCH, 1), int(size * edit_rate) + 1
        for stretch in range(stretches):
            start, end = size * stretch // stretches, size * (stretch + 1) // stretches
            left, at = min(-(-wanted // stretches), end - start), end - start
            _cheapest(words[origin + start : origin + end], counts, left, costs, lengths)
            while left:
                length, key = lengths[left, at], 0
                at -= max(length, 1)
                if length:
                    for place in range(origin + start + at, origin + start + at + length):
                        key = key * _MIXER + words[place]
                    runs[used, 0], runs[used, 1], runs[used, 2] = key, text, start + at
                    runs[used, 3] = counts[key & (len(counts) - 1)]
                    used, left = used + 1, left - 1
        used = first + _without_boilerplate(runs[first:used])
    return runs[:used]


@compiled
def _cheapest(
    words: Words,
    counts: NDArray[np.int32],
    wanted: int,
    costs: NDArray[np.float64],
    lengths: NDArray[np.int8],
) -> None:
    """Fills in the least cost of `r` runs within `w` words, and the length of one ending there."""
    for runs in range(wanted + 1):
        for end in range(len(words) + 1):
            costs[runs, end], lengths[runs, end] = np.inf if runs else 0.0, 0
    for start in range(len(words)):
        for runs in range(1, wanted + 1):
            if costs[runs, start] < costs[runs, start + 1]:
                costs[runs, start + 1], lengths[runs, start + 1] = costs[runs, start], 0
        key = 0
        for length in range(1, min(_LONGEST_RUN, len(words) - start) + 1):
            key, end = key * _MIXER + words[start + length - 1], start + length
            # Of two runs that are unique here, the longer is the rarer in the other texts.
            cost = counts[key & (len(counts) - 1)] - 1 + 16.0 / length**3
            for runs in range(1, wanted + 1):
                if costs[runs - 1, start] + cost < costs[runs, end]:
                    costs[runs, end], lengths[runs, end] = costs[runs - 1, start] + cost, length


@compiled
def _without_boilerplate(runs: Words) -> int:
    """Moves the runs to keep to the front, and gives their number."""
    rarest = second = 1 << 62
    for run in range(len(runs)):
        rarest, second = min(rarest, runs[run, 3]), min(second, max(rarest, runs[run, 3]))
    kept = 0
    for run in range(len(runs)):
        if runs[run, 3] <= max(_COMMON, second):
            for field in range(4):
                runs[kept, field] = runs[run, field]
            kept += 1
    return kept


@compiled
def _chained(runs: Words, heads: Ints) -> Ints:
    links = np.empty(len(runs), np.intp)
    for run in range(len(runs)):
        slot = runs[run, 0] & (len(heads) - 1)
        links[run], heads[slot] = heads[slot], run
    return links


@compiled
def _scan(
    words: Words,
    spans: Ints,
    runs: Words,
    heads: Ints,
    links: Ints,
    others: Words,
    other_spans: Ints,
    slack: float,
    first_number: int,
    matches: Ints,
) -> None:
    last_tried = np.zeros(len(spans), np.intp)
    for other in range(len(other_spans)):
        theirs = others[other_spans[other, 0] : other_spans[other, 1]]
        for start in range(len(theirs)):
            key = 0
            for at in range(start, min(start + _LONGEST_RUN, len(theirs))):
                key = key * _MIXER + theirs[at]
                slot, before = key & (len(heads) - 1), -1
                run = heads[slot]
                while run >= 0:
                    text = runs[run, 1]
                    # A text that has its match leaves the index, or a template would be slow.
                    if matches[text] >= 0 and before < 0:
                        heads[slot] = links[run]
                    elif matches[text] >= 0:
                        links[before] = links[run]
                    else:
                        before, size = run, spans[text, 1] - spans[text, 0]
                        most, shift = int(slack * max(size, len(theirs))), start - runs[run, 2]
                        fits = abs(shift) + abs(len(theirs) - size - shift) <= most
                        if fits and runs[run, 0] == key and last_tried[text] <= other:
                            last_tried[text] = other + 1
                            if _is_within(words[spans[text, 0] : spans[text, 1]], theirs, most):
                                matches[text] = first_number + other
                    run = links[run]


@compiled
def _is_within(own: Words, theirs: Words, most: int) -> bool:
    """Ukkonen's (1985) edit distance: how far each diagonal gets with so many edits."""
    reached = np.empty(2 * most + 3, np.intp)
    for diagonal in range(len(reached)):
        reached[diagonal] = -2
    reached[most + 1] = -1
    for edits in range(most + 1):
        left = -2
        for shift in range(max(-edits, -len(own)), min(edits, len(theirs)) + 1):
            diagonal = shift + most + 1
            at = max(left, reached[diagonal] + 1, reached[diagonal + 1] + 1, -shift)
            at = min(at, len(own), len(theirs) - shift)
            while at < len(own) and at + shift < len(theirs) and own[at] == theirs[at + shift]:
                at += 1
            left, reached[diagonal] = reached[diagonal], at
            if at == len(own) and at + shift == len(theirs):
                return True
    return False
