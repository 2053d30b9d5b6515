"""Run the cells that are not on disk, and write the docs' tables."""

import argparse
import os
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.coverage import store
from benchmarks.coverage.bounds import MOST_WIDTH_RATIO, SETS, SETS_AFTER_A_MISS, misses
from benchmarks.coverage.designs import Independent
from benchmarks.coverage.scenarios import Scenario, cells_for, scenarios
from benchmarks.coverage.simulate import Cell, simulate
from benchmarks.coverage.slices import SLICE_CASES, flagged_share
from benchmarks.coverage.store import Row
from benchmarks.coverage.tables import write_tables

RESULTS = Path(__file__).with_name("results.csv")
PEERS = ("wald", "bootstrap")
# Tests that are there by name, each with the metric that it is tried on.
NAMED_TESTS = {
    "mcnemar-exact": "accuracy",
    "delong": "roc_auc",
    "permutation": "brier",
    "bca": "brier",
}
_NEARLY_TOO_WIDE = MOST_WIDTH_RATIO - 0.01

Job = Callable[[], list[Row]]
Done = dict[tuple[str, float, str, str, str], Row]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--again",
        metavar="REGEX",
        help="forget cells whose 'task design scenario metric question method' matches",
    )
    parser.add_argument(
        "--peer-sets", type=int, default=SETS, help="test sets for textbook methods"
    )
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    done = store.read(RESULTS)
    if arguments.again:
        done = {
            key: row
            for key, row in done.items()
            if not re.search(
                arguments.again, f"{row.task} {row.design} {row.scenario} {' '.join(key[2:])}"
            )
        }
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        for stage in (_defaults, _slices, partial(_peers, sets=arguments.peer_sets), _reruns):
            futures = [pool.submit(job) for job in stage(done)]
            for count, future in enumerate(as_completed(futures), start=1):
                done |= {row.key: row for row in future.result()}
                store.write(RESULTS, list(done.values()))
                print(f"{count} of {len(futures)} jobs of this stage done", file=sys.stderr)
    write_tables(list(store.read(RESULTS).values()))


def _defaults(done: Done) -> Iterator[Job]:
    for scenario in scenarios():
        yield from _jobs(scenario, [Cell(*cell) for cell in cells_for(scenario)], SETS, done)


def _peers(done: Done, sets: int) -> Iterator[Job]:
    for scenario in scenarios():
        if scenario.level != 0.95:
            continue
        asked = [
            (metric, question) for metric, question in cells_for(scenario) if question != "null"
        ]
        cells = [Cell(*cell, method) for cell in asked for method in PEERS]
        if scenario.population.task == "binary" and scenario.design in map(
            Independent, (20, 100, 200)
        ):
            named = [(metric, method) for method, metric in NAMED_TESTS.items()]
            named += [("accuracy", method) for method in PEERS]
            tests = [Cell(m, q, method) for m, method in named for q in ("difference", "null")]
            yield from _jobs(scenario, tests, SETS, done)
            cells = [cell for cell in cells if cell not in tests]
        yield from _jobs(scenario, cells, sets, done)


def _reruns(done: Done) -> Iterator[Job]:
    """A miss by a little may be the simulation's own noise."""
    for scenario in scenarios():
        cells = [Cell(*cell) for cell in cells_for(scenario)]
        missed = [cell for cell in cells if misses(done[_key(scenario, cell)])]
        yield from _jobs(scenario, missed, SETS_AFTER_A_MISS, done)
        if scenario.design != Independent(1000):
            continue
        # Where ours is too wide, it matters just how often the percentile bootstrap covers.
        peers = {c: Cell(c.metric, c.question, "bootstrap") for c in cells if c.question != "null"}
        widths = {cell: done[_key(scenario, cell)].width for pair in peers.items() for cell in pair}
        narrower = [
            peer for own, peer in peers.items() if widths[own] > _NEARLY_TOO_WIDE * widths[peer]
        ]
        yield from _jobs(scenario, narrower, SETS, done)


def _slices(done: Done) -> Iterator[Job]:
    for scenario, metric in SLICE_CASES:
        for question in ("no weak slice", "a weak slice"):
            if (str(scenario), scenario.level, metric, question, "auto") not in done:
                yield partial(_run_slices, scenario, metric, question)


def _jobs(scenario: Scenario, cells: list[Cell], sets: int, done: Done) -> Iterator[Job]:
    keys = {cell: _key(scenario, cell) for cell in cells}
    if wanted := [cell for cell, key in keys.items() if key not in done or done[key].sets < sets]:
        yield partial(_run, scenario, wanted, sets)


def _key(scenario: Scenario, cell: Cell) -> tuple[str, float, str, str, str]:
    return str(scenario), scenario.level, cell.metric, cell.question, cell.method


def _row(scenario: Scenario, cell: Cell, **outcome: float) -> Row:
    return Row(scenario.population.task, scenario.design.family, *_key(scenario, cell), **outcome)


def _run(scenario: Scenario, cells: list[Cell], sets: int) -> list[Row]:
    outcomes = simulate(scenario, cells, sets)
    return [
        _row(scenario, cell, **asdict(found)) for cell, found in zip(cells, outcomes, strict=True)
    ]


def _run_slices(scenario: Scenario, metric: str, question: str) -> list[Row]:
    share = flagged_share(scenario, metric, SETS, planted=question == "a weak slice")
    return [_row(scenario, Cell(metric, question), sets=SETS, rejected=share)]
