"""The command line, with one more line in each of the lists that a contributor would add to."""

from toys.metric import NEAR

from howsure import _tasks
from howsure._tasks.regression.task import Regression

_tasks.TASKS["tags"] = _tasks.Listed("toys.task:Tags", "toys.task")
Regression.metrics += (NEAR,)

from howsure import _registry  # noqa: E402  It reads the list of tasks as it loads.

_registry.ANALYSES["toys.analysis"] = "toys.analysis"

if __name__ == "__main__":
    from howsure._cli import main

    main()
