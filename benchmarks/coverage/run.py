"""Run the cells that are missing or due, and write the docs' tables."""

import argparse
import math
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.coverage import bootstrap_t, store
from benchmarks.coverage.bounds import SETS, SETS_AFTER_A_MISS, misses
from benchmarks.coverage.designs import Independent
from benchmarks.coverage.scenarios import HEAVY_TAILS, Scenario, cells_for, scenarios
from benchmarks.coverage.simulate import Cell, probe, simulate
from benchmarks.coverage.slices import SLICE_CASES, flagged_share
from benchmarks.coverage.store import Key, Row
from benchmarks.coverage.tables import write_tables
from benchmarks.coverage.topic_cells import TOPIC_CASES, findings, name_of, probe_of, simulate_topic

RESULTS = Path(__file__).with_name("results.csv")
DUE = RESULTS.with_name("due.csv")
PEERS = ("wald", "bootstrap")
# Tests that are there by name, each with the metric that it is tried on.
NAMED_TESTS = {
    "mcnemar-exact": "accuracy",
    "delong": "roc_auc",
    "permutation": "brier",
    "bca": "brier",
}

Job = Callable[[], list[Row]]
Done = dict[Key, Row]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--again",
        metavar="REGEX",
        help="redo the cells whose 'task design scenario metric question method' matches",
    )
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    stored = store.read(RESULTS)
    done = not_due(stored, arguments.again, changed=out_of_date(stored))
    save_progress(stored, done)
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        for stage in STAGES:
            futures = [pool.submit(job) for job in stage(done)]
            for count, future in enumerate(as_completed(futures), start=1):
                done |= {row.key: row for row in future.result()}
                save_progress(stored, done)
                print(f"{count} of {len(futures)} jobs of this stage done", file=sys.stderr)
    store.write(RESULTS, list(done.values()))
    DUE.unlink()
    write_tables(list(store.read(RESULTS).values()))


def not_due(stored: Done, again: str | None, changed: Iterable[Key] = ()) -> Done:
    """The cells that have not changed, do not match `again`, and no stopped run left to redo."""
    due = {*changed, *store.read(DUE)}
    for key, row in stored.items():
        if again and re.search(again, f"{row.task} {row.design} {key[0]} {' '.join(key[2:])}"):
            due.add(key)
    # A topic's cells come from one simulation, so they are redone together.
    topics = {key[0] for key in due} & {name_of(*case) for case in TOPIC_CASES}
    return {key: row for key, row in stored.items() if key not in due and key[0] not in topics}


def save_progress(stored: Done, done: Done) -> None:
    """A cell keeps its old figures until it has new ones, so the table is whole at any stop."""
    store.write(RESULTS, list((stored | done).values()))
    store.write(DUE, [row for key, row in stored.items() if key not in done])


def _defaults(done: Done) -> Iterator[Job]:
    for scenario in scenarios():
        yield from _jobs(scenario, [Cell(*cell) for cell in cells_for(scenario)], SETS, done)


def _peers(done: Done) -> Iterator[Job]:
    for scenario in scenarios():
        if scenario.level != 0.95:
            continue
        asked = [
            (metric, question) for metric, question in cells_for(scenario) if question != "null"
        ]
        cells = [Cell(*cell, method) for cell in asked for method in PEERS]
        if scenario in HEAVY_TAILS:
            cells = [Cell(m, q, "bootstrap") for m, q in asked if q == "estimate"]
            means = [cell.metric for cell in cells if cell.metric in bootstrap_t.AVERAGED]
            cells += [Cell(metric, "estimate", bootstrap_t.METHOD) for metric in means]
        if scenario.population.task == "binary" and scenario.design in map(
            Independent, (20, 100, 200)
        ):
            named = [(metric, method) for method, metric in NAMED_TESTS.items()]
            named += [("accuracy", method) for method in PEERS]
            tests = [Cell(m, q, method) for m, method in named for q in ("difference", "null")]
            yield from _jobs(scenario, tests, SETS, done)
            cells = [cell for cell in cells if cell not in tests]
        yield from _jobs(scenario, cells, SETS, done)


def _reruns(done: Done) -> Iterator[Job]:
    """A miss by a little may be the simulation's own noise."""
    for scenario in scenarios():
        cells = [Cell(*cell) for cell in cells_for(scenario)]
        missed = [cell for cell in cells if misses(done[_key(scenario, cell)])]
        yield from _jobs(scenario, missed, SETS_AFTER_A_MISS, done)
    for place, (study, scenario) in enumerate(TOPIC_CASES):
        own = [row for row in done.values() if row.scenario == name_of(study, scenario)]
        if any(misses(row) and row.sets < SETS_AFTER_A_MISS for row in own):
            yield partial(simulate_topic, place, SETS_AFTER_A_MISS)
    for scenario, metric in SLICE_CASES:
        row = done[_key(scenario, Cell(metric, "no weak slice"))]
        if misses(row) and row.sets < SETS_AFTER_A_MISS:
            yield partial(_run_slices, scenario, metric, row.question, SETS_AFTER_A_MISS)


def _slices(done: Done) -> Iterator[Job]:
    for scenario, metric in SLICE_CASES:
        for question in ("no weak slice", "a weak slice"):
            if _key(scenario, Cell(metric, question)) not in done:
                yield partial(_run_slices, scenario, metric, question, SETS)


def _topics(done: Done) -> Iterator[Job]:
    finished = {row.scenario for row in done.values()}
    for place, case in enumerate(TOPIC_CASES):
        if name_of(*case) not in finished:
            yield partial(simulate_topic, place, SETS)


STAGES = (_defaults, _slices, _topics, _peers, _reruns)


def out_of_date(done: Done, rows_of_truth: int = 2**12) -> Iterator[Key]:
    """Cells whose scenario is gone, or whose method now gives other intervals than it did."""
    by_scenario = defaultdict(list)
    for row in done.values():
        if "slice" not in row.question:
            by_scenario[row.scenario, row.level].append(row)
    fresh = {}
    for scenario in scenarios():
        rows = by_scenario[str(scenario), scenario.level]
        marks = probe(scenario, [Cell(row.metric, row.question, row.method) for row in rows])
        fresh |= {row.key: mark for row, mark in zip(rows, marks, strict=True)}
    for study, scenario in TOPIC_CASES:
        if rows := by_scenario[name_of(study, scenario), scenario.level]:
            mark = probe_of(findings(study, scenario, 1, rows_of_truth)[0])
            fresh |= {row.key: mark for row in rows}
    for row in (row for rows in by_scenario.values() for row in rows):
        if not math.isclose(row.probe, fresh.get(row.key, math.nan), rel_tol=1e-3, abs_tol=1e-9):
            yield row.key


def _jobs(scenario: Scenario, cells: list[Cell], sets: int, done: Done) -> Iterator[Job]:
    keys = {cell: _key(scenario, cell) for cell in cells}
    if wanted := [cell for cell, key in keys.items() if key not in done or done[key].sets < sets]:
        yield partial(_run, scenario, wanted, sets)


def _key(scenario: Scenario, cell: Cell) -> Key:
    return str(scenario), scenario.level, cell.metric, cell.question, cell.method


def _row(scenario: Scenario, cell: Cell, **outcome: float) -> Row:
    return Row(scenario.population.task, scenario.design.family, *_key(scenario, cell), **outcome)


def _run(scenario: Scenario, cells: list[Cell], sets: int) -> list[Row]:
    outcomes = simulate(scenario, cells, sets)
    return [
        _row(scenario, cell, **asdict(found)) for cell, found in zip(cells, outcomes, strict=True)
    ]


def _run_slices(scenario: Scenario, metric: str, question: str, sets: int) -> list[Row]:
    share = flagged_share(scenario, metric, sets, planted=question == "a weak slice")
    return [_row(scenario, Cell(metric, question), sets=sets, rejected=share)]
