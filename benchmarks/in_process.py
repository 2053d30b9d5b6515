"""A cluster's very tasks, run one by one in this process: for simulations and quick tests."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest import mock

from howsure._cluster import inputs
from howsure._cluster.workers import Workers


class _OneByOne(Workers):
    def _awaited(self, task: Any) -> Any:
        return task.compute(scheduler="synchronous")


@contextmanager
def without_workers() -> Iterator[None]:
    """Meanwhile, every `scheduler=` means this process."""
    with mock.patch.object(inputs, "connected", lambda _, tell: nullcontext(_OneByOne(None, tell))):
        yield
