"""Whether the chart renderer can start. Where it cannot, it ends the whole process."""

import mmap
import sys
from functools import cache

from howsure._core.errors import InputError

# Its JavaScript engine reserves this much as it starts, and uses little of it.
_ADDRESSES = 65 * 2**30


@cache  # Once it has started, it holds on to some of them.
def refuse_cramped() -> None:
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
        return
    try:
        mmap.mmap(-1, _ADDRESSES, mmap.MAP_PRIVATE, prot=0).close()
    except OSError:
        raise InputError(
            "Charts need 65 GB of address space, though little memory, and this process may not "
            "have that much (ulimit -v). Lift that limit; or write .json, and make the page from "
            "it elsewhere with howsure render."
        ) from None
