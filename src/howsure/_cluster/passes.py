"""Questions for the workers, and answering those of all waiting work in one pass over the data.

Each piece of work runs in a greenlet, one at a time, until it needs an answer or another's result.
Once none can go on, the workers are asked.
"""

import hashlib
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import accumulate, groupby
from typing import Any, Generic, TypeVar

import numpy as np

from howsure._cluster.chunk_rows import ChunkRows, Compact, Selection, Setup, Subset
from howsure._cluster.workers import Remote, Workers, added
from howsure._core.checks import needed
from howsure._core.concurrency import STARTER, cached_property

_Answer = TypeVar("_Answer")

# Of the answers of one pass. A worker holds a few such sets while it merges them.
BYTES_AT_ONCE = 150_000_000


class Keyed:
    """A dataclass that is told from others by its fields: arrays in full, the rest by `repr`."""

    @cached_property
    def key(self) -> bytes:
        digest = hashlib.sha256()
        for each in _contents(self):
            digest.update(each)
        return digest.digest()


def _contents(whole: Any) -> Iterator[Any]:
    parts = whole if isinstance(whole, tuple) else [getattr(whole, f.name) for f in fields(whole)]
    yield f"{type(whole).__name__}{len(parts)}".encode()
    for part in parts:
        if isinstance(part, Keyed):
            yield part.key
        elif isinstance(part, np.ndarray):
            yield from (f"{part.dtype}{part.shape}".encode(), np.ascontiguousarray(part).data)
        elif isinstance(part, tuple):
            yield from _contents(part)
        else:
            yield f"{part!r},".encode()


@dataclass(frozen=True, eq=False)
class Question(Keyed, ABC, Generic[_Answer]):
    """The answers of several chunks add up to that of them all."""

    subset: Subset

    @abstractmethod
    def answer(self, rows: Selection) -> _Answer | None:
        """`None` if none of the rows count."""

    @property
    def size(self) -> int:
        """About how many bytes the answer takes."""
        return 0


class Passes:
    """`setup` goes to the workers with every question."""

    def __init__(
        self, workers: Workers, chunks: Sequence[Remote[Compact | None]], setup: Setup
    ) -> None:
        self.workers, self.chunks, self.setup = workers, chunks, setup
        self._answers: dict[bytes, Any] = {}
        self._open: dict[bytes, Question[Any]] = {}
        self._greenlet = needed("greenlet", "Runs on a cluster")
        self._main = self._greenlet.getcurrent()
        # The work that has been started, what can go on, and what waits for a pass or a batch.
        self._unfinished: set[Any] = set()
        self._ready: deque[Any] = deque()
        self._asking: list[Any] = []
        self._later: dict[int, list[Any]] = defaultdict(list)
        self._batch = 0

    @contextmanager
    def shared(self) -> Iterator[None]:
        """Meanwhile, all work that is started shares these passes."""
        before = STARTER.set(self.start)
        try:
            with np.errstate(all="ignore"):
                yield
        finally:
            STARTER.reset(before)
            for task in list(self._unfinished):
                task.throw()

    def ask(self, question: Question[_Answer]) -> Callable[[], _Answer]:
        """Puts it in the next pass. Calling what this gives waits for the answer."""

        def answer() -> Any:
            if question.key not in self._answers:
                self._open[question.key] = question  # Again, if a batch has ended meanwhile.
                self._wait(self._asking)
            return self._answers[question.key]

        if question.key not in self._answers:
            self._open[question.key] = question
        return answer

    def start(self, work: Callable[[], _Answer]) -> Callable[[], _Answer]:
        """The work goes first, as far as it can. An error in it ends the run."""
        results: list[_Answer] = []
        waiting: list[Any] = []

        def run() -> None:
            results.append(work())
            self._unfinished.remove(self._greenlet.getcurrent())
            self._ready.extendleft(reversed(waiting))

        def result() -> _Answer:
            if not results:
                self._wait(waiting)
            return results[0]

        task = self._greenlet.greenlet(run, self._main)
        task.gr_context = copy_context()
        self._unfinished.add(task)
        self._ready.extendleft([self._greenlet.getcurrent(), task])
        self._pause()
        return result

    def wait_for_batch(self, batch: int) -> None:
        """A batch begins once the earlier ones have no more to ask. Their answers are forgotten."""
        if batch > self._batch:
            self._wait(self._later[batch])

    def _wait(self, queue: list[Any]) -> None:
        queue.append(self._greenlet.getcurrent())
        self._pause()

    def _pause(self) -> None:
        """Until it is the caller's turn again. The main greenlet gives the others theirs."""
        if self._greenlet.getcurrent() is not self._main:
            self._main.switch()
            return
        while (task := self._next()) is not self._main:
            task.switch()

    def _next(self) -> Any:
        if not self._ready and self._asking:
            self._answer()
            self._ready.extend(self._asking)
            self._open, self._asking = {}, []
        elif not self._ready:
            self._batch = min(self._later)
            self._ready.extend(self._later.pop(self._batch))
            self._open, self._answers = {}, {}
        return self._ready.popleft()

    def _answer(self) -> None:
        """What is asked of every slice of a column adds up to the whole, and to each one's rest."""
        alike: dict[bytes, dict[Subset, Question[Any]]] = defaultdict(dict)
        for each in self._open.values():
            alike[replace(each, subset=Subset()).key][each.subset] = each
        columns = [
            [Subset(at, code) for code in range(each.count)]
            for at, each in enumerate(self.setup.slicers)
        ]
        asked, sums = list[Question[Any]](), []
        for own in alike.values():
            for slices in (each for each in columns if all(one in own for one in each)):
                others = [*(replace(each, rest=True) for each in slices), Subset()]
                sums.append(([own[each] for each in slices], [own.pop(e, None) for e in others]))
            asked += own.values()
        for questions in _in_passes(sorted(asked, key=lambda each: each.subset)):
            found = self.workers.merged(partial(_answers, self.setup, questions), self.chunks)
            self._answers.update(zip((each.key for each in questions), found, strict=True))
        for parts, wanted in (each for each in sums if any(each[1])):
            found = _rests_and_whole([self._answers[each.key] for each in parts])
            self._answers |= {e.key: own for e, own in zip(wanted, found, strict=True) if e}


def _rests_and_whole(parts: list[Any]) -> list[Any]:
    """By adding alone: taking a heavy slice from the whole would lose the digits of the rest."""
    before, after = (list(accumulate([None, *each], added)) for each in (parts, parts[:0:-1]))
    return [*map(added, before, after[::-1]), before[-1]]


def _in_passes(questions: Sequence[Question[Any]]) -> Iterator[list[Question[Any]]]:
    together: list[Question[Any]] = []
    size = 0
    for question in questions:
        if together and size + question.size > BYTES_AT_ONCE:
            yield together
            together, size = [], 0
        together.append(question)
        size += question.size
    yield together


def _answers(
    setup: Setup, questions: Sequence[Question[Any]], chunk: Compact | None
) -> list[Any] | None:
    """On a worker."""
    if chunk is None:
        return None
    every, found = ChunkRows(setup, chunk.unpacked()), []
    for subset, own in groupby(questions, lambda each: each.subset):
        rows = Selection(every, subset)
        with np.errstate(all="ignore"):
            found += [each.answer(rows) if rows.design.n else None for each in own]
    return found
