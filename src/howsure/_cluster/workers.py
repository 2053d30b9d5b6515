"""Dask: reaching the workers, and merging what they make of each chunk.

Results merge in a tree that only the order of the chunks decides, and all that a task needs is in
its graph. So neither the number of workers nor the loss of one changes a digit.
"""

import logging
import os
import pickle
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np

from howsure._core.errors import InputError
from howsure._core.extras import needed
from howsure._core.progress import Progress
from howsure._core.tables.chunks import Hashes, hash_probe
from howsure._core.wording import (
    Audience,
    current_audience,
    option,
    option_name,
    printable,
    shortened,
    speaking_to,
)

_Item = TypeVar("_Item")

CONNECT_SECONDS = 5
# An adaptive cluster starts its workers only once there is work.
SECONDS_WITHOUT_WORKERS = 300
_BYTES_PER_WORKER = 2 * 10**9
_HASHES_AT_ONCE = 5_000_000
_EXAMPLES = 5
_USUAL_PASSES = 8
_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
# As Dask sets up glibc, every array is fresh pages from the kernel, which is slow.
_ALLOCATION = {"MALLOC_MMAP_THRESHOLD_": 8_000_000, "MALLOC_TRIM_THRESHOLD_": 100_000_000}


class OwnFault(InputError):
    """One that a chunk shows on its own, and so is told best."""


@dataclass(frozen=True)
class _Failure:
    """It merges like a result, so that the same input always gives the same message."""

    message: str
    is_own: bool


@dataclass(frozen=True)
class Distinct:
    """How many different hashes there are, how many of them repeat, and a few of those."""

    count: int
    repeated: int
    examples: tuple[int, ...]

    def __add__(self, other: "Distinct") -> "Distinct":
        examples = tuple(sorted(self.examples + other.examples)[:_EXAMPLES])
        return Distinct(self.count + other.count, self.repeated + other.repeated, examples)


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
            count = max(min(os.cpu_count() or 1, room), 1)
            target = stack.enter_context(local_cluster(count))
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
    allocation = config.get(_ENVIRONMENT) | _ALLOCATION
    before = {name: os.environ.get(name) for name in (*allocation, "PYTHONHASHSEED")}
    try:
        with config.set({_ENVIRONMENT: allocation}):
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
    def __init__(self, client: Any, progress: Progress) -> None:
        self._client, self._progress, self.passes = client, progress, 0
        self._delayed = _package("dask").delayed

    def merged(self, work: Callable[[_Item], Any], items: Sequence[_Item]) -> Any:
        """The sum of the results. Lists add place by place, and `None` is nothing."""
        return self._sum(self._each(work, items))

    def distinct(
        self, work: Callable[[_Item], Hashes], items: Sequence[_Item], most: int
    ) -> Distinct:
        """Of at `most` so many hashes. Equal ones meet on one worker, a few million at a time."""
        count, task = -(-most // _HASHES_AT_ONCE), self._delayed
        dealt = [task(_dealt)(each, count) for each in self._each(work, items)]
        hands = [[task(_hand)(each, at) for each in dealt] for at in range(count)]
        found: Distinct = self._sum([task(_counted)(*hand) for hand in hands])
        return found

    def _each(self, work: Callable[[_Item], Any], items: Sequence[_Item]) -> list[Any]:
        pickled = _package("cloudpickle").dumps(work)
        # Data that is scattered is lost with its worker; this is the scheduler's to give again.
        shared = self._delayed(pickled, name=f"howsure-work-{uuid4().hex}", traverse=False)
        same = _stamp(), current_audience()
        return [self._delayed(_run)(shared, pickle.dumps(item), *same) for item in items]

    def _sum(self, tasks: list[Any]) -> Any:
        while len(tasks) > 1:
            pairs = zip(tasks[::2], tasks[1::2], strict=False)
            odd = tasks[len(tasks) // 2 * 2 :]
            tasks = [*(self._delayed(_added)(*pair) for pair in pairs), *odd]
        self._progress("Passing over the data", self.passes, max(self.passes + 1, _USUAL_PASSES))
        self.passes += 1
        result = self._awaited(tasks[0])
        if isinstance(result, _Failure):
            raise InputError(result.message)
        return result

    def _awaited(self, task: Any) -> Any:
        distributed = _package("distributed")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.compute(task)
        seen = time.monotonic()
        try:
            while time.monotonic() - seen < SECONDS_WITHOUT_WORKERS:
                try:
                    future.exception(timeout=min(SECONDS_WITHOUT_WORKERS, 5))
                except TimeoutError:
                    seen = time.monotonic() if self._client.nthreads() else seen
                else:
                    return future.result()
            problem = "The scheduler has no workers. Start some with: dask worker ADDRESS"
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
        finally:
            future.release()
        raise InputError(problem)


def _stamp() -> str:
    versions = " and ".join(f"{each} {version(each)}" for each in ("howsure", "polars"))
    return f"{versions} (hashing as {sum(hash_probe()) % 2**16:04x})"


def _run(work: bytes, item: bytes, stamp: str, speaks_to: Audience) -> Any:
    if stamp != _stamp():
        message = f"A worker has {_stamp()}, and this machine {stamp}. Install the same on all."
        return _Failure(message, True)
    try:
        with speaking_to(speaks_to):
            return pickle.loads(work)(pickle.loads(item))
    except InputError as error:
        return _Failure(str(error), isinstance(error, OwnFault))


def _added(first: Any, second: Any) -> Any:
    if failures := [each for each in (first, second) if isinstance(each, _Failure)]:
        return max(failures, key=lambda each: each.is_own)
    try:
        return added(first, second)
    except InputError as error:
        return _Failure(str(error), False)


def added(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, list):
        return [added(*pair) for pair in zip(first, second, strict=True)]
    if isinstance(first, dict):
        return {key: added(first.get(key), second.get(key)) for key in first | second}
    return first + second


def _dealt(hashes: Hashes | _Failure, count: int) -> list[Hashes] | _Failure:
    if isinstance(hashes, _Failure):
        return hashes
    hashes = np.sort(hashes)
    ends = np.array([2**64 * at // count for at in range(1, count)], np.uint64)
    return [each.copy() for each in np.split(hashes, np.searchsorted(hashes, ends))]


def _hand(dealt: list[Hashes] | _Failure, at: int) -> Hashes | _Failure:
    return dealt if isinstance(dealt, _Failure) else dealt[at]


def _counted(*hands: Any) -> Distinct | _Failure:
    if failures := [each for each in hands if isinstance(each, _Failure)]:
        return max(failures, key=lambda each: each.is_own)
    hashes, counts = np.unique(np.concatenate(hands), return_counts=True)
    repeated = hashes[counts > 1]
    return Distinct(len(hashes), len(repeated), tuple(repeated[:_EXAMPLES].tolist()))
