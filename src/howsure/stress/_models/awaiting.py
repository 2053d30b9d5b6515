"""Calling `async def` functions from code that is not."""

import asyncio
import inspect
import os
import threading
from functools import cache
from typing import Any

_STARTING = threading.Lock()


def awaited(result: Any) -> Any:
    """What a call gave, or will give: it may be an awaitable, or a list of them."""
    is_list = isinstance(result, list) and result and all(map(inspect.isawaitable, result))
    if not (is_list or inspect.isawaitable(result)):
        return result

    async def finish() -> Any:
        return await (asyncio.gather(*result) if is_list else result)

    with _STARTING:
        future = asyncio.run_coroutine_threadsafe(finish(), _loop_of(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """It has a thread of its own, since a notebook's is running already.

    It lasts, since a client's connections belong to the loop that opened them.
    """
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="howsure-async", daemon=True).start()
    return loop
