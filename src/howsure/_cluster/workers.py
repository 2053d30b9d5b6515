"""Dask: reaching the workers, keeping chunks there, and merging what they make of each.

Results merge in a tree that only the order of the chunks decides, and the scheduler knows how
all that is kept was made. So neither the number of workers nor the loss of one changes a digit.
"""

import logging
import os
import pickle
import signal
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import version
from itertools import count
from operator import call
from typing import Any, Generic, TypeVar
from uuid import uuid4

from howsure._core.checks import needed
from howsure._core.concurrency import cached_property
from howsure._core.errors import InputError
from howsure._core.progress import Progress
from howsure._core.tables.chunks import hash_probe
from howsure._core.wording import (
    current_audience,
    option,
    option_name,
    printable,
    shortened,
    speaking_to,
)

_Item = TypeVar("_Item")
_Kept = TypeVar("_Kept")

CONNECT_SECONDS = 5
# An adaptive cluster starts its workers only once there is work.
SECONDS_WITHOUT_WORKERS = 300
_BYTES_PER_WORKER = 2 * 10**9
# For each thread, so many chunks are handed out ahead. Their results wait in memory to be merged.
_AHEAD = 4
_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
# As Dask sets up glibc, every array is fresh pages from the kernel, which is slow.
_ALLOCATION = {"MALLOC_MMAP_THRESHOLD_": 8_000_000, "MALLOC_TRIM_THRESHOLD_": 100_000_000}
# A worker has one core, and no dashboard that Dask need watch it for.
_ONE_THREAD = {"POLARS_MAX_THREADS": 1}
_UNWATCHED = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.gil.enabled": False,
}


class OwnFault(InputError):
    """One that a chunk shows on its own, and so is told best."""


@dataclass(frozen=True)
class _Failure:
    """It merges like a result, so that the same input always gives the same message."""

    message: str
    is_own: bool


@dataclass(frozen=True)
class Remote(Generic[_Kept]):
    """It stays on a worker, or on its disk, while this lives. If it is lost, it is made again."""

    future: Any


class _Work:
    """A worker unpacks it once. Dask takes it to be small, and so brings it to the chunks."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return _Work, (self._pickled,)

    @cached_property
    def _unpacked(self) -> Any:
        return pickle.loads(self._pickled)

    def __call__(self, *items: Any) -> Any:
        stamp, audience, work = self._unpacked
        if stamp != _stamp():
            message = f"A worker has {_stamp()}, and this machine {stamp}. Install the same on all."
            return _Failure(message, True)
        if failures := [each for each in items if isinstance(each, _Failure)]:
            return max(failures, key=lambda each: each.is_own)
        try:
            with speaking_to(audience):
                return work(*(pickle.loads(e) if isinstance(e, bytes) else e for e in items))
        except InputError as error:
            return _Failure(str(error), isinstance(error, OwnFault))


@contextmanager
def connected(scheduler: object, progress: Progress) -> Iterator["Workers"]:
    """A client that the user gave is left open."""
    distributed = _package("distributed")
    if isinstance(scheduler, distributed.Client):
        if scheduler.asynchronous or scheduler.status != "running":
            raise InputError("That Client is closed or asynchronous. Give an open, blocking one.")
        yield Workers(scheduler, progress)
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise InputError(
            f'{option_name("scheduler")} takes "local", an address such as '
            "tcp://10.0.0.5:8786, or a distributed.Client."
        )
    with ExitStack() as stack:
        target = scheduler
        if scheduler == "local":
            room = distributed.system.MEMORY_LIMIT // _BYTES_PER_WORKER
            target = stack.enter_context(local_cluster(max(min(os.cpu_count() or 1, room), 1)))
        try:
            client = distributed.Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError, AssertionError):
            raise InputError(
                f"No Dask scheduler answers at {printable(shortened(scheduler))}. Check the "
                f"address, or start workers on this machine with {option('scheduler', 'local')}."
            ) from None
        yield Workers(stack.enter_context(client), progress)


@contextmanager
def local_cluster(workers: int, **settings: Any) -> Iterator[Any]:
    """It listens on loopback only, and has no dashboard."""
    distributed, config = _package("distributed"), _package("dask").config
    allocation = config.get(_ENVIRONMENT) | _ALLOCATION | _ONE_THREAD
    before = {name: os.environ.get(name) for name in (*allocation, "PYTHONHASHSEED")}
    try:
        with config.set({_ENVIRONMENT: allocation} | _UNWATCHED):
            cluster = distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                protocol="tcp://",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
                **settings,
            )
        with cluster:
            # Ctrl-C reaches every process of the terminal, and it is for this one to answer.
            with distributed.Client(cluster, set_as_default=False) as client:
                client.run(_ignore_interrupts)
            yield cluster
    finally:  # Dask sets these in this process, for its workers to inherit.
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _package(name: str) -> Any:
    needed("distributed", "Runs on a cluster")
    return import_module(name)


class Workers:
    """An item of work is `Remote`, or else is sent along."""

    def __init__(self, client: Any, progress: Progress) -> None:
        self._client, self._progress, self._done, self._steps = client, progress, 0, 0

    def expect(self, steps: int) -> None:
        """So many more items are likely to be worked on."""
        self._steps = self._done + steps

    def merged(self, work: Callable[[_Item], Any], items: Sequence[_Item | Remote[_Item]]) -> Any:
        """The sum of the results. Lists add place by place, and `None` is nothing."""
        task = self.task(work)
        return self._sum((task(each) for each in items), len(items))

    def kept(
        self, work: Callable[[_Item], tuple[_Kept, Any]], items: Sequence[_Item | Remote[_Item]]
    ) -> tuple[list[Remote[_Kept]], Any]:
        """The work gives something to keep, and a result to add up."""
        task, kept = self.task(work), list[Remote[_Kept]]()

        def result(item: Any) -> Remote[Any]:
            own, found = self.parts(task(item), 2)
            kept.append(own)
            return found

        return kept, self._sum(map(result, items), len(items))

    def task(self, work: Callable[..., _Kept]) -> Callable[..., Remote[_Kept]]:
        """What starts the work on some items, and does not wait for it."""
        pickled = _package("cloudpickle").dumps((_stamp(), current_audience(), work))
        # Data that is scattered is lost with its worker; this is the scheduler's to give again.
        shared, name, numbers = self._submit(_Work, pickled), f"howsure-{uuid4().hex}", count()

        def started(*items: Any) -> Remote[_Kept]:
            sent = (e.future if isinstance(e, Remote) else pickle.dumps(e) for e in items)
            return Remote(self._submit(call, shared, *sent, key=(name, next(numbers))))

        return started

    def parts(self, several: Remote[Any], length: int) -> list[Remote[Any]]:
        return [Remote(self._submit(_part, several.future, at)) for at in range(length)]

    def _sum(self, results: Iterator[Remote[Any]], length: int) -> Any:
        """Results are started only a little ahead of the first that is not done."""
        add, ahead, sums = self.task(added), deque[Any](), list[Remote[Any]]()
        self._steps = max(self._steps, self._done + length)

        def advance() -> None:
            self._awaited(ahead.popleft())
            self._done += 1
            self._progress("Passing over the data", self._done, self._steps)

        for number, result in enumerate(results, 1):
            ahead.append(result.future)
            sums.append(result)
            while number % 2 == 0:  # As a binary counter carries.
                sums[-2:], number = [add(*sums[-2:])], number // 2
            while len(ahead) > _AHEAD * max(self._threads(), 1):
                advance()
        while len(sums) > 1:
            sums[-2:] = [add(*sums[-2:])]
        while ahead:
            advance()
        total = self._awaited(sums[0].future, fetch=True) if sums else None
        if isinstance(total, _Failure):
            raise InputError(total.message)
        return total

    def _submit(self, *call: Any, key: object = None) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, key=key, pure=False)

    def _threads(self) -> int:
        with _explained():
            return int(sum(self._client.nthreads().values()))

    def _awaited(self, future: Any, *, fetch: bool = False) -> Any:
        seen = time.monotonic()
        with _explained():
            while time.monotonic() - seen < SECONDS_WITHOUT_WORKERS:
                try:
                    error = future.exception(timeout=min(SECONDS_WITHOUT_WORKERS, 5))
                except TimeoutError:
                    seen = time.monotonic() if self._threads() else seen
                else:
                    return future.result() if fetch or error or future.cancelled() else None
        raise InputError("The scheduler has no workers. Start some with: dask worker ADDRESS")


@contextmanager
def _explained() -> Iterator[None]:
    distributed = _package("distributed")
    try:
        yield
        return
    except distributed.KilledWorker:
        problem = (
            "Several workers died on the same piece of work. Give each 2 GB for every thread, "
            "and cut files that are not Parquet into smaller ones."
        )
    except (OSError, distributed.CancelledError):
        problem = "The connection to the scheduler was lost, or the work was cancelled there."
    except (ImportError, RuntimeError) as error:
        if not isinstance(error, ImportError) and "deserializ" not in str(error):
            raise
        problem = f"Install howsure {version('howsure')} on the scheduler and on every worker."
    raise InputError(problem)


@cache
def _stamp() -> str:
    versions = " and ".join(f"{each} {version(each)}" for each in ("howsure", "polars"))
    return f"{versions} (hashing as {sum(hash_probe()) % 2**16:04x})"


def _part(several: Any, at: int) -> Any:
    return several if isinstance(several, _Failure) else several[at]


def added(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, list):
        return [added(*pair) for pair in zip(first, second, strict=True)]
    if isinstance(first, dict):
        return {key: added(first.get(key), second.get(key)) for key in first | second}
    return first + second
