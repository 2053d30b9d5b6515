"""A chunk's rows on a worker, with the groups, weights and slices that they have in the whole."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from howsure._cluster.keys import scrambled
from howsure._cluster.slices import Entries, Slicer
from howsure._core.arrays import Floats, Ints
from howsure._core.concurrency import cached_property
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.kernels.cells import Places
from howsure._core.measures.base import Measure
from howsure._core.metric import Metric
from howsure._core.tables.chunks import Hashes

_Value = TypeVar("_Value")
_RECENT = 24


@dataclass(frozen=True, order=True)
class Subset:
    """All the rows; or those of a slice, by the places of its column and value; or the rest.

    A stretch of time also takes in some `more` slices that follow.
    """

    column: int = -1
    code: int = 0
    rest: bool = False
    more: int = 0


@dataclass(frozen=True)
class Coding:
    """From a key to a code under `count`: that of the next of the `hashes`, or else a remainder."""

    count: int
    hashes: Hashes | None = None
    codes: Ints | None = None

    def of(self, hashes: Hashes) -> Ints:
        if self.hashes is None or self.codes is None:  # NumPy divides far faster than it takes %.
            return (hashes - hashes // np.uint64(self.count) * np.uint64(self.count)).view(np.intp)
        return self.codes[np.searchsorted(self.hashes, hashes)]


@dataclass(frozen=True)
class Setup:
    """What is known of the whole. Rows have `strata` only where they are not in groups."""

    mean_weight: float | None = None
    # For each layer of the design, in their order: "group", "time" and "both".
    units: Mapping[str, Coding] = field(default_factory=dict)
    strata: Coding | None = None
    slicers: Sequence[Slicer] = ()
    # For each metric, the naive baseline's output on one row. It follows the other systems.
    naive: Mapping[str, Output] = field(default_factory=dict)


@dataclass(frozen=True)
class Compact:
    """All that questions need of the rows that are used. It is what a worker keeps of a chunk.

    The `weights` are as they were given, and the `keys` are by role, as they were read. A row's lot
    follows from the seed and its id, or else its number. `piece` is the number of the piece.
    """

    predictions: Predictions
    weights: Floats | None
    keys: dict[str, Hashes]
    slices: tuple[Entries, ...]
    lots: NDArray[np.uint32]
    piece: int

    def packed(self) -> "Compact":
        """With whole numbers in the least type that holds them, and equal scores only once."""
        seen: list[Floats] = []

        def small(array: Any) -> Any:
            if array.dtype == np.intp and array.size:
                return array.astype(np.min_scalar_type(-max(array.max(), -array.min()) - 1))
            alike = (e for e in seen if e.dtype == array.dtype and np.array_equal(e[:9], array[:9]))
            seen.append(next((each for each in alike if np.array_equal(each, array)), array))
            return seen[-1]

        return _with_arrays(self, small)

    def unpacked(self) -> "Compact":
        return _with_arrays(self, lambda e: e.astype(np.intp) if e.dtype.kind == "i" else usual(e))

    def __sizeof__(self) -> int:
        """Dask goes by this when it moves chunks to disk."""
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(self, 5, buffer_callback=arrays.append)
        return len(rest) + sum(each.raw().nbytes for each in arrays)


def usual(array: NDArray[Any]) -> NDArray[Any]:
    """What comes from a disk or another machine may be neither aligned nor writable."""
    return np.require(array, requirements=("C", "A", "W"))


def _with_arrays(value: _Value, change: Callable[[Any], Any]) -> _Value:
    found: Any = value
    if isinstance(found, np.ndarray):
        found = change(found)
    elif isinstance(found, tuple):
        found = tuple(_with_arrays(each, change) for each in found)
    elif isinstance(found, dict):
        found = {key: _with_arrays(each, change) for key, each in found.items()}
    elif isinstance(found, Compact | Predictions | Truth | Output | Entries):
        own = {each.name: _with_arrays(getattr(found, each.name), change) for each in fields(found)}
        found = replace(found, **own)
    return cast(_Value, found)


class ChunkRows:
    def __init__(self, setup: Setup, compact: Compact) -> None:
        self.setup, self.compact = setup, compact
        design = compact.predictions.design
        if compact.weights is not None and setup.mean_weight is not None:
            design = replace(design, weights=compact.weights / setup.mean_weight)
        self.predictions = replace(compact.predictions, design=design)
        self._kept: dict[object, Any] = {}

    def kept(self, key: object, make: Callable[[], _Value]) -> _Value:
        """What several questions need is made once."""
        if key not in self._kept:
            self._kept[key] = make()
        found: _Value = self._kept[key]
        return found

    @cached_property
    def strata(self) -> Ints | None:
        coding = self.setup.strata
        return None if coding is None else coding.of(self.compact.keys["stratum"])

    def units(self, role: str) -> Places:
        return self.kept(role, lambda: self.setup.units[role].of(self.keys(role)).astype(np.uint32))

    def keys(self, role: str) -> Hashes:
        if role != "both":
            return self.compact.keys[role]
        # Unless groups are merged, these sort as on one machine, once they are unscrambled.
        is_merged, blocks = self.setup.units["group"].hashes is None, self.setup.units["time"].count
        groups = self.keys("group") if is_merged else self.units("group")
        return scrambled(groups.astype(np.uint64) * np.uint64(blocks) + self.units("time"))

    def slice_codes(self, column: int) -> Ints:
        slicer = self.setup.slicers[column]
        return self.kept(column, lambda: slicer.codes(self.compact.slices[column]))

    def measure(self, metric: Metric, system: int) -> Measure:
        rows, naive = self.predictions, self.setup.naive.get(metric.name)
        return self.kept((metric.name, system), lambda: measure_on(rows, metric, system, naive))


def measure_on(rows: Predictions, metric: Metric, system: int, naive: Output | None) -> Measure:
    """After the last system comes the `naive` one, which is given on one row."""
    if naive is None or system < len(rows.systems):
        return metric._over(rows.truth, rows.systems[system], rows.design)
    entries = np.zeros(max(len(rows.truth.codes), len(rows.truth.values)), np.intp)
    return replace(metric._over(rows.truth, naive.take(entries), rows.design), notes=())


class Selection:
    """The rows of a chunk that are in a subset. `places` are theirs in the chunk."""

    def __init__(self, chunk: ChunkRows, subset: Subset) -> None:
        self.chunk, self.design = chunk, chunk.predictions.design
        self.places: Ints | slice = slice(None)
        if subset.column >= 0:
            codes = chunk.slice_codes(subset.column)
            is_inside = (codes >= subset.code) & (codes <= subset.code + subset.more)
            self.places = np.flatnonzero(is_inside != subset.rest)
            self.design = self.design.take(self.places)
        self._recent: dict[object, Any] = {}

    @cached_property
    def strata(self) -> Ints | None:
        return None if self.chunk.strata is None else self.chunk.strata[self.places]

    @cached_property
    def weights(self) -> Floats:
        return np.ones(self.design.n) if self.design.weights is None else self.design.weights

    def units(self, layer: int) -> Places:
        role = [*self.chunk.setup.units][layer]
        return self.recent(role, lambda: self.chunk.units(role)[self.places])

    @cached_property
    def every(self) -> Places:
        return np.arange(self.design.n, dtype=np.uint32)

    def measure(self, metric: Metric, system: int) -> Measure:
        whole = self.chunk.measure(metric, system)
        if isinstance(places := self.places, slice):
            return whole
        return self.recent((metric.name, system), lambda: whole.take(places, self.design))

    def recent(self, key: object, make: Callable[[], _Value]) -> _Value:
        """Neighbouring questions are about the same few systems, so only the last are kept."""
        found: _Value = self._recent.pop(key) if key in self._recent else make()
        self._recent[key] = found
        if len(self._recent) > _RECENT:
            del self._recent[next(iter(self._recent))]
        return found
