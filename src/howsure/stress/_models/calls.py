"""Asking a model: each question once, in batches, a few at a time, and within a cap."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from itertools import islice
from os import PathLike
from typing import Any

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.progress import shown_progress
from howsure._core.wording import counted, is_quotable, option, printable
from howsure.stress._inputs.base import Inputs
from howsure.stress._models.base import Failed, Function, Model, Question
from howsure.stress._models.cache import DEFAULT_FOLDER, Cache

Folder = str | PathLike[str] | bool | None

MOST_AT_ONCE = 256
# So many failures before any answer, or in a row from a server, and the fault is not the inputs'.
_HOPELESS_AT_FIRST, _HOPELESS_LATER = 8, 100


class Ledger(ExitStack):
    """The limits, counts and caches that all the models of a run share.

    A call is one input that is put to one model.
    """

    def __init__(
        self,
        cache: Folder,
        cap: int | None,
        batch_size: int | None = None,
        concurrency: int | None = None,
    ) -> None:
        super().__init__()
        folder = path_from(cache if isinstance(cache, str | PathLike) else DEFAULT_FOLDER)
        self._folder = None if cache is False else folder
        # An endpoint is known by its address. A function is less surely known: the user has to ask.
        self._caches_functions = cache is not None
        self.batch_size = _limit("batch_size", batch_size, 1, 10**9)
        self.concurrency = _limit("concurrency", concurrency, 1, MOST_AT_ONCE)
        self.cap = _limit("max_calls", cap, 0, 10**12)
        self.is_announced, self.faults = True, Counter[str]()
        self.planned = self.made = self.cached = 0
        self.progress = self.enter_context(shown_progress())

    def cache_for(self, model: Model) -> Cache:
        is_kept = model._is_remote or (self._caches_functions and isinstance(model, Function))
        self.callback(model._close)
        return self.enter_context(closing(Cache(self._folder if is_kept else None)))

    def announce(self, sure: int, further: int) -> None:
        """Retries, and the inputs of a failed batch that are tried alone, are not counted."""
        self.planned = sure + further
        amount = counted(sure, "call") + f", and up to {further:,} more" * bool(further)
        if self.cap is not None and self.planned > self.cap:
            cap = option("max_calls", self.cap)
            raise InputError(f"This run needs {amount}, which is over {cap}. None was made.")
        if self.is_announced:
            print(f"This run needs {amount}.", file=sys.stderr, flush=True)


def _limit(name: str, value: int | None, least: int, most: int) -> int | None:
    return None if value is None else checks.whole_number(name, value, least, most)


class Caller:
    def __init__(self, model: Model, inputs: Inputs, ledger: Ledger, role: str = "model") -> None:
        self._cache = ledger.cache_for(model)
        model._check(inputs)
        self.model, self._inputs, self._ledger = model, inputs, ledger
        # Two closures of one function would otherwise share their answers.
        identity = model._identity() if self._cache.path else ""
        self._identity = f"{role * (not model._is_remote)} {inputs.kind} {identity}"
        self._failures: dict[bytes, Failed] = {}
        self._met: set[bytes] = set()
        self._unreadable: set[bytes] = set()
        self._has_answered, self._failed_in_a_row = False, 0

    def question(self, item: Any, again: str = "") -> Question:
        return Question(item, self._inputs.key(item), again)

    def knows(self, question: Question) -> bool:
        return self._known(_slot(question)) is not None

    def forget(self) -> None:
        self._cache.forget(self._identity)

    def ask(self, items: Iterable[Any], again: str = "") -> list[Any]:
        """What it said to each, or `Failed`."""
        questions = [self.question(item, again) for item in items]
        slots = list(map(_slot, questions))
        said = {slot: self._known(slot) for slot in slots}
        earlier = {slot for slot, answer in said.items() if answer is not None} - self._met
        self._ledger.cached += len(earlier)
        self._has_answered |= bool(earlier)
        self._met.update(said)
        new = {slot: q for slot, q in zip(slots, questions, strict=True) if said[slot] is None}
        for answers in self._asked(list(new.values())):
            said |= answers
            self._failures |= {k: v for k, v in answers.items() if isinstance(v, Failed)}
            kept = {k: v for k, v in answers.items() if not isinstance(v, Failed)}
            self._cache.put(self._identity, kept)
        return [said[slot] for slot in slots]

    def ask_afresh(self, questions: Sequence[Question]) -> list[Any]:
        """Past the cache, in both directions."""
        said = {k: v for answers in self._asked(questions) for k, v in answers.items()}
        return [said[_slot(each)] for each in questions]

    def note_unreadable(self, item: Any, reason: str) -> None:
        """It answered, but with nothing that can be scored."""
        if (key := self._inputs.key(item)) not in self._unreadable:
            self._unreadable.add(key)
            self._ledger.faults[reason] += 1

    def _known(self, slot: bytes) -> Any:
        return self._failures.get(slot) or self._cache.get(self._identity, slot)

    def _asked(self, questions: Sequence[Question]) -> Iterator[dict[bytes, Any]]:
        ledger = self._ledger
        if ledger.cap is not None and ledger.made + len(questions) > ledger.cap:
            raise InputError(
                f"The next calls would pass the cap of {option('max_calls', ledger.cap)}."
            )
        size = 1 if self.model._is_remote else ledger.batch_size or self.model._batch_size
        batches = (questions[start : start + size] for start in range(0, len(questions), size))
        for batch, answers in self._in_parallel(batches):
            ledger.made += len(batch)
            stage = f"Calling {printable(self.model.name)}"
            ledger.progress(stage, ledger.made, max(ledger.planned, ledger.made))
            yield dict(zip(map(_slot, batch), answers, strict=True))
            self._note(answers)

    def _in_parallel(
        self, batches: Iterator[Sequence[Question]]
    ) -> Iterator[tuple[Sequence[Question], list[Any]]]:
        """Only as many as can run are started, so that a killed run loses no more than those."""
        limit = self._ledger.concurrency or self.model._concurrency
        if limit == 1:
            yield from ((batch, self._isolating(batch)) for batch in batches)
            return
        pool = ThreadPoolExecutor(limit)
        try:
            running = {pool.submit(self._isolating, each): each for each in islice(batches, limit)}
            while running:
                for done in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(done), done.result()
                    running |= {pool.submit(self._isolating, b): b for b in islice(batches, 1)}
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _isolating(self, batch: Sequence[Question]) -> list[Any]:
        """One bad input fails its whole batch, so the inputs of such a batch are tried alone."""
        answers = self.model._answers(self._inputs, batch)
        if len(batch) > 1 and all(isinstance(each, Failed) for each in answers):
            return [self.model._answers(self._inputs, [each])[0] for each in batch]
        return answers

    def _note(self, answers: Sequence[Any]) -> None:
        faults = [each.reason for each in answers if isinstance(each, Failed)]
        self._ledger.faults.update(faults)
        self._has_answered |= len(faults) < len(answers)
        all_failed = len(faults) == len(answers)
        self._failed_in_a_row = self._failed_in_a_row + len(faults) if all_failed else 0
        limit = _HOPELESS_LATER if self._has_answered else _HOPELESS_AT_FIRST
        if self._failed_in_a_row >= limit and (self.model._is_remote or not self._has_answered):
            kept = " Its answers so far are cached." * bool(self._has_answered and self._cache.path)
            raise InputError(
                f"{self.model.name} failed on {self._failed_in_a_row} inputs in a row. The last "
                f"time: {sayable(faults[-1])}{kept}"
            )


def sayable(fault: str) -> str:
    """Where rows are withheld, only its kind: a model's error may quote its input."""
    return fault if is_quotable(fault) else fault.partition(":")[0]


def _slot(question: Question) -> bytes:
    return question.key + question.again.encode()
