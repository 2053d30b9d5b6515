"""Questions for the workers, and running analyses that ask them, in few passes over the data.

An analysis is plain code that asks as it goes. It is run until it lacks no answer. Meanwhile it is
stopped, or given a stand-in so that it can go on to its other questions, and its result is dropped.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from howsure._core.caching import cached_property

if TYPE_CHECKING:
    from howsure._cluster.shard import Among

_Answer = TypeVar("_Answer")

# Of the answers of one pass. A worker holds a few such sets while it merges them.
BYTES_AT_ONCE = 150_000_000


@dataclass(frozen=True, order=True)
class Rows:
    """All the rows; or those of a slice, by the places of its column and value; or the rest."""

    column: int = -1
    code: int = 0
    rest: bool = False


class Known:
    """A dataclass that is told from others by all that it holds."""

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
        if isinstance(part, Known):
            yield part.key
        elif isinstance(part, np.ndarray):
            yield from (f"{part.dtype}{part.shape}".encode(), np.ascontiguousarray(part).data)
        elif isinstance(part, tuple) or is_dataclass(part):
            yield from _contents(part)
        else:
            yield f"{part!r},".encode()


@dataclass(frozen=True, eq=False)
class Question(Known, ABC, Generic[_Answer]):
    """The answers of several pieces add up to that of them all."""

    rows: Rows

    @abstractmethod
    def answer(self, among: "Among") -> _Answer: ...

    @property
    def size(self) -> int:
        """About how many bytes the answer takes."""
        return 0


class Unanswered(Exception):
    """The analysis has to wait for the next pass."""


class Survey:
    """`ask_all` makes one pass, and gives the answers in the order of the questions."""

    def __init__(self, ask_all: Callable[[Sequence[Question[Any]]], Sequence[Any]]) -> None:
        self._ask_all = ask_all
        self._answers: dict[bytes, Any] = {}
        self._open: dict[bytes, Question[Any]] = {}
        self._needed: dict[bytes, Question[Any]] = {}
        self._misses = 0

    def ask(
        self, question: Question[_Answer], stand_in: Callable[[], _Answer] | None = None
    ) -> _Answer:
        if question.key in self._answers:
            answer: _Answer = self._answers[question.key]
            return answer
        self._misses += 1
        if stand_in is None:
            self._needed[question.key] = question
            raise Unanswered
        self._open[question.key] = question
        return stand_in()

    def run(self, analyses: Sequence[Callable[[], Any]]) -> list[Any]:
        """Their results. The answers are forgotten afterwards."""
        results: dict[int, Any] = {}
        while len(results) < len(analyses):
            for place, analysis in enumerate(analyses):
                if place not in results:
                    results |= self._tried(place, analysis)
            # Those that stop an analysis go first, so that all the others can share a pass.
            asked = sorted((self._needed or self._open).values(), key=lambda each: each.rows)
            for questions in _in_passes(asked):
                keys = (each.key for each in questions)
                self._answers.update(zip(keys, self._ask_all(questions), strict=True))
            self._needed, self._open = {}, {}
        self._answers.clear()
        return [results[place] for place in range(len(analyses))]

    def _tried(self, place: int, analysis: Callable[[], Any]) -> dict[int, Any]:
        misses = self._misses
        try:
            with np.errstate(all="ignore"):
                result = analysis()
        except Exception:
            if self._misses == misses:  # With stand-ins, anything may go wrong.
                raise
            return {}
        return {place: result} if self._misses == misses else {}


def together(steps: Iterable[Callable[[], _Answer]]) -> list[_Answer]:
    """Each step gets to ask before any has to wait, so that one pass answers them all."""
    results, waits = [], False
    for step in steps:
        try:
            results.append(step())
        except Unanswered:
            waits = True
    if waits:
        raise Unanswered
    return results


def at_once(*steps: Callable[[], object]) -> None:
    """The same, for steps of several kinds that are then taken again."""
    together(steps)


def _in_passes(questions: Sequence[Question[Any]]) -> Iterator[list[Question[Any]]]:
    batch: list[Question[Any]] = []
    size = 0
    for question in questions:
        if batch and size + question.size > BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
        batch.append(question)
        size += question.size
    if batch:
        yield batch
