"""Where the steps of an evaluation run: on threads if the table is large, else one by one."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, TypeVar

from howsure._core.metric import Metric

_Result = TypeVar("_Result")

# With fewer rows, threads would only queue for the interpreter.
_ROWS_WORTH_THREADS = 50_000
# Each thread holds working arrays as long as the table.
_MOST_THREADS = 4


class _AtOnce(Executor):
    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        future: Future[_Result] = Future()
        future.set_result(fn(*args, **kwargs))
        return future

    def map(
        self, fn: Callable[..., _Result], *iterables: Iterable[Any], **_: Any
    ) -> Iterator[_Result]:
        """Lazily, so that progress can be shown between the steps."""
        return map(fn, *iterables)


class _Threads(ThreadPoolExecutor):
    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        """In the caller's context, which says how its messages spell an option."""
        return super().submit(copy_context().run, fn, *args, **kwargs)


@contextmanager
def pool_for(rows: int, metrics: Sequence[Metric]) -> Iterator[Executor]:
    # Nothing says that a user's function may be called from two threads at once.
    threaded = rows >= _ROWS_WORTH_THREADS and all(not each._is_function for each in metrics)
    pool = _Threads(min(os.cpu_count() or 1, _MOST_THREADS)) if threaded else _AtOnce()
    try:
        yield pool
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
