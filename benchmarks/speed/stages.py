"""Where the CPU time of one report goes, on one thread. It prints JSON.

python -m benchmarks.speed.stages report FILE FLAGS...
"""

import gc
import io
import json
import math
import sys
import time
from contextlib import redirect_stdout, suppress
from importlib import import_module

from howsure import _cli

# Each stage, and the functions that it is made of. Time in one within another goes to the inner.
STAGES = {
    "Reading": ["_engine.rows:read_inputs"],
    "Metrics on all rows": ["_engine.run:measures_of", "_engine.run:score_all_rows"],
    "Metrics on slices": ["_engine.run:gather"],
    "Calibration": ["calibration._analysis:_of_systems"],
    "Other analyses": ["_engine.run:_analyse"],
    "The record and the page": ["_engine.run:outlined", "_cli.report:deliver"],
}
START = "Start and imports"


def main() -> None:
    gc.set_threshold(_cli._OBJECTS_BETWEEN_COLLECTIONS)
    spent, under_way, since = dict.fromkeys([START, *STAGES], 0.0), [START], 0.0

    def book() -> None:
        nonlocal since
        now = time.process_time()
        spent[under_way[-1]] += now - since
        since = now

    def timed(stage: str, function):
        def call(*arguments, **named):
            book()
            under_way.append(stage)
            result = function(*arguments, **named)
            book()
            under_way.pop()
            return result

        return call

    for stage, places in STAGES.items():
        for path, _, name in (each.partition(":") for each in places):
            module = import_module(f"howsure.{path}")
            setattr(module, name, timed(stage, getattr(module, name)))
    import_module("howsure._engine.rows")._ROWS_WORTH_THREADS = math.inf
    with redirect_stdout(io.StringIO()), suppress(SystemExit):
        _cli.main(sys.argv[1:])
    print(json.dumps(spent))


if __name__ == "__main__":
    main()
