"""Where the steps of an evaluation run: on threads if the table is large, else one by one."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache

from howsure._core.concurrency import Starter
from howsure._core.metric import Metric

# With fewer rows, threads would only queue for the interpreter.
_ROWS_WORTH_THREADS = 50_000
# Each thread holds working arrays as long as the table.
_MOST_THREADS = 4


@contextmanager
def starter_for(rows: int, metrics: Sequence[Metric]) -> Iterator[Starter]:
    # Nothing says that a user's function may be called from two threads at once.
    if rows < _ROWS_WORTH_THREADS or any(each._is_function for each in metrics):
        yield cache  # A step is taken when its result is first wanted, so progress can be shown.
        return
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
    try:
        # In the caller's context, which says how its messages spell an option.
        yield lambda step: pool.submit(copy_context().run, step).result
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()
