from functools import partial

import pytest
from on_cluster import differences

import howsure as hs
from benchmarks.in_process import without_workers


@pytest.fixture
def on_cluster():
    """`evaluate` by the cluster's tasks, without the seconds that workers take to start."""
    with without_workers():
        yield partial(hs.evaluate, scheduler="here")


@pytest.fixture
def agreed(on_cluster):
    """The cluster's report, once it is found to be the local one."""

    def check(table, **arguments):
        local, found = hs.evaluate(table, **arguments), on_cluster(table, **arguments)
        assert differences(local, found) == {}
        for kind in ("notes", "warnings"):
            own, theirs = ({e["code"] for e in r.to_dict()[kind]} for r in (local, found))
            assert own - {"related_rows"} == theirs
        return found

    return check
