"""Compiled loops for resampling. The only code that imports numba, and only on first use.

No weight is stored per unit and resample. Each unit has a start in one pool of random counts,
and its weight in resample `r` is `pool[start + r]`. Starts differ, so within a resample the
weights are exactly independent; the loop over resamples reads memory in order, which the
compiler turns into vector instructions. Paired systems share starts, and so share weights.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask

# Resamples per task: their running totals stay in the first-level cache.
CHUNK = 512
# Below this many weights, starting threads costs more than it saves.
_WORTH_THREADS = 2_000_000

_Kernel = TypeVar("_Kernel", bound=Callable[..., Any])


@dataclass(frozen=True)
class Weights:
    """The weight of every unit in every resample.

    Unit `u` weighs `pool[starts[u] + r] * scales[strata[u], r]` in resample `r`.
    """

    pool: NDArray[np.uint8]
    starts: Ints
    strata: Ints
    scales: Floats

    @property
    def n_resamples(self) -> int:
        return int(self.scales.shape[1])

    def in_resample(self, number: int) -> Floats:
        return np.asarray(self.pool[self.starts + number] * self.scales[self.strata, number])

    def totals(self, units: Ints, columns: Ints, values: Floats, width: int) -> Floats:
        """Per resample, the totals of `width` columns, to which each entry adds its value."""
        starts, strata = self.starts[units], self.strata[units]

        def run(first: int, scales: Floats) -> Floats:
            totals = np.zeros((width, scales.shape[1]))
            _add_totals(self.pool[first:], starts, strata, scales, columns, values, totals)
            return totals

        return _in_chunks(run, self, len(units)).T

    def ranking(
        self, units: Ints, mass: Floats, positive: Mask, ends_tie: Mask, *, precision: bool
    ) -> Floats:
        """AUC, or average precision, per resample, from rows in order of falling score."""
        starts, strata = self.starts[units], self.strata[units]

        def run(first: int, scales: Floats) -> Floats:
            pool = self.pool[first:]
            return _sweep(pool, starts, strata, scales, mass, positive, ends_tie, precision)

        return _in_chunks(run, self, len(units))


def _in_chunks(run: Callable[[int, Floats], Floats], weights: Weights, entries: int) -> Floats:
    """No resample depends on another, so the number of threads cannot change a result."""
    total = weights.n_resamples
    threads = _cores() if entries * total > _WORTH_THREADS else 1
    size = min(CHUNK, -(-total // threads))

    def chunk(first: int) -> Floats:
        return run(first, np.ascontiguousarray(weights.scales[:, first : first + size]))

    firsts = range(0, total, size)
    if threads == 1:
        return np.concatenate([chunk(first) for first in firsts], axis=-1)
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(chunk, firsts)), axis=-1)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def compiled(kernel: _Kernel) -> _Kernel:
    machine_code: Any = numba.njit(nogil=True, error_model="numpy")(kernel)
    with suppress(RuntimeError):  # Nowhere to write: compile again in each process.
        machine_code.enable_caching()
    # Nor is a full disk a reason to stop, but numba lets the error through.
    save = machine_code._cache.save_overload

    def save_if_possible(*entry: object) -> None:
        with suppress(OSError):
            save(*entry)

    machine_code._cache.save_overload = save_if_possible
    return cast(_Kernel, machine_code)


@compiled
def _add_totals(
    pool: NDArray[np.uint8],
    starts: Ints,
    strata: Ints,
    scales: Floats,
    columns: Ints,
    values: Floats,
    totals: Floats,
) -> None:
    size = scales.shape[1]
    for entry in range(len(starts)):
        counts, scale = pool[starts[entry] : starts[entry] + size], scales[strata[entry]]
        total, value = totals[columns[entry]], values[entry]
        for r in range(size):
            total[r] += value * counts[r] * scale[r]


@compiled
def _sweep(
    pool: NDArray[np.uint8],
    starts: Ints,
    strata: Ints,
    scales: Floats,
    mass: Floats,
    positive: Mask,
    ends_tie: Mask,
    precision: bool,
) -> Floats:
    size = scales.shape[1]
    hits, misses, area = np.zeros(size), np.zeros(size), np.zeros(size)
    tied_hits, tied_misses = np.zeros(size), np.zeros(size)
    in_tie = False
    for row in range(len(starts)):
        counts, scale = pool[starts[row] : starts[row] + size], scales[strata[row]]
        # Most rows are negatives that tie with no positive, and these only add to one total.
        in_tie = in_tie or positive[row] or not ends_tie[row]
        total = tied_hits if positive[row] else tied_misses if in_tie else misses
        own = mass[row]
        for r in range(size):
            total[r] += own * counts[r] * scale[r]
        if not (in_tie and ends_tie[row]):
            continue
        if precision:
            for r in range(size):
                found = hits[r] + tied_hits[r]
                area[r] += tied_hits[r] * found / (found + misses[r] + tied_misses[r] + 1e-300)
        else:
            for r in range(size):
                area[r] += tied_hits[r] * (misses[r] + 0.5 * tied_misses[r])
        for r in range(size):
            hits[r] += tied_hits[r]
            tied_hits[r] = 0.0
        for r in range(size):
            misses[r] += tied_misses[r]
            tied_misses[r] = 0.0
        in_tie = False
    for r in range(size):
        area[r] = area[r] / hits[r] if precision else 1 - area[r] / (hits[r] * misses[r])
    return area
