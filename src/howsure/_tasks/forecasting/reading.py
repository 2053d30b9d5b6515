"""Reading series, their histories and their quantiles, and choosing the unit of the intervals."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.array_column import ArrayColumn, derived
from howsure._core.columns.column import Column, Texts, finite_numbers, refuse_rows
from howsure._core.data.labels import categories
from howsure._core.data.roles import Roles
from howsure._core.data.sampling import Sampling, block_count, moments_in
from howsure._core.errors import InputError
from howsure._core.results import Note
from howsure._core.wording import counted, listed, option, option_name, quoted
from howsure._tasks.forecasting._options import checked_season
from howsure._tasks.forecasting.past import Past, Points, Timeline

# Nixtla's names.
SERIES, TIME, VALUE, CUTOFF = "unique_id", "ds", "y", "cutoff"
NO_SCALE = "a history that is constant, or no longer than a season, gives no scale"
_QUANTILE = re.compile(r"(.+?)[-_](?:(lo|hi)[-_]|ql?[-_]?)(\d*\.?\d+)|(.+)[-_]median", re.I)


def quantile_in(name: str) -> tuple[str, float] | None:
    """The model and the level of `ETS-lo-80`, `ETS-q-10`, `ETS_ql0.1` or `ETS-median`."""
    if not (found := _QUANTILE.fullmatch(name)):
        return None
    model, side, digits, of_median = found.groups()
    number = float(digits or 0.5)
    level = number if number < 1 else number / 100
    if side:
        level = 0.5 + level / (2 if side.lower() == "hi" else -2)
    return (model or of_median, round(level, 9)) if 0 < level < 1 else None


def model_in(name: str) -> str:
    """A median may stand for its model."""
    found = quantile_in(name)
    return (found[0] if found and found[1] == 0.5 else name).casefold()


@dataclass(frozen=True)
class Layout:
    """The columns of the forecasts, or of the history. Without a `time`, the rows are in order."""

    value: Column
    series: Column | None = None
    time: Column | None = None
    cutoff: Column | None = None

    def names(self) -> Texts:
        if self.series is None:
            return Texts(np.zeros(len(self.value), np.intp), ["the series"])
        return categories(self.series)[0]


@dataclass(frozen=True)
class Beside:
    """What is read beside the values. The `quantiles` are columns, by model and level."""

    layout: Layout
    past: Past
    season: int
    has_history: bool
    notes: list[Note]
    quantiles: Mapping[str, Mapping[float, Column]] = field(default_factory=dict)


def with_series(
    roles: Roles, layout: Layout, history: Layout | None, season: int, *, repeats: bool = False
) -> Roles:
    """With `repeats`, a forecast may stand several times, once for each training run."""
    names, n = layout.names(), len(layout.value)
    times = np.arange(n, dtype=np.float64) if layout.time is None else moments_in(layout.time)
    cutoffs = None if layout.cutoff is None else _moments_like(layout.cutoff, layout.time)
    series = np.where(names.codes < 0, np.nan, names.codes)
    is_placed = ~np.isnan(series + times + (0 if cutoffs is None else cutoffs))
    needed = [(layout.series, series, "series"), (layout.time, times, "time")]
    extras = [
        (derived(column, values), what)
        for column, values, what in (*needed, (layout.cutoff, cutoffs, "cutoff"))
        if column is not None
    ]
    if not is_placed.any():
        raise InputError(f"No row has its {listed(what for _, what in extras)}.")
    if layout.cutoff is not None and cutoffs is not None:
        remedy = "A cutoff is the last time that a forecast could see."
        refuse_rows(layout.cutoff, cutoffs >= times, "a cutoff at or after the time", remedy)
    # A row that has no place is left out later. Until then, it stands in for one that has.
    rows = np.where(is_placed, np.arange(n), is_placed.argmax())
    own = Points(names.codes[rows], times[rows], finite_numbers(layout.value)[rows])
    cutoffs = None if cutoffs is None else cutoffs[rows]
    parts = [own]
    if history is not None:
        parts.append(_history(history, layout, names, own))
    elif cutoffs is not None:
        parts.append(Points(own.series, cutoffs, np.full(n, np.nan)))
    timeline = Timeline.of(*parts)
    past = timeline.past_of(own, cutoffs, season)
    if layout.time is not None and not repeats:
        remedy = (
            f"Name the series with {option('series')} and, if one was forecast several times, "
            f"the last time that each forecast could see with {option('cutoff')}."
        )
        keys = np.where(is_placed, past.windows * (past.horizons.max() + 1) + past.horizons, -1)
        refuse_rows(
            layout.time, _repeated(keys) & is_placed, "a time that is forecast twice", remedy
        )
    if history is not None:
        extras.append((derived(layout.series or layout.value, past.naive), "history"))
    is_one = bool(own.series.min() == own.series.max())
    notes = [*_notes(layout, history, timeline, is_one)]
    if history is not None:
        notes += _without_scale(past, names, is_placed)
    if is_one:
        moments = own.times if cutoffs is None else _stretches(cutoffs, own.times)
        moments = np.where(is_placed, moments, np.nan)
        sampling = replace(roles.sampling, time=derived(layout.time or layout.value, moments))
    else:
        sampling = _by_series(roles.sampling, layout, own.series, is_placed)
    beside = Beside(layout, past, season, history is not None, notes)
    return replace(roles, sampling=sampling, extras=[*roles.extras, *extras], beside=beside)


def _repeated(keys: Ints) -> Mask:
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(counts[places] > 1)


def _kind(time: Column) -> str:
    return "dates" if time.dates() is not None else "numbers" if time.numeric_share() else "periods"


def _moments_like(column: Column, time: Column | None) -> Floats:
    if time is None:
        raise InputError(f"To place {column.describe()}, give the forecasts' {option('time')}.")
    if _kind(column) != _kind(time):
        raise InputError(
            f"Found {_kind(column)} in {column.describe()}, but {_kind(time)} in "
            f"{time.describe()}. Write the times alike."
        )
    return moments_in(column)


def _history(history: Layout, layout: Layout, names: Texts, own: Points) -> Points:
    """Of the series that were forecast. Values without times lead up to the first forecast."""
    theirs, code_of = history.names(), {name: code for code, name in enumerate(names.levels)}
    if history.series is not None:
        refuse_rows(history.series, theirs.codes < 0, "no series", "Give every row its series.")
    series = np.array([code_of.get(each, -1) for each in theirs.levels], np.intp)[theirs.codes]
    if not (used := series >= 0).any():
        raise InputError(
            f"The history has none of the series that were forecast, such as "
            f"{quoted(names.levels[0])}. It has {listed(map(quoted, theirs.levels), 3)}. Names are "
            "compared as text, so write them alike."
        )
    times = own.times.min() - np.arange(len(series), 0, -1)
    if history.time is not None:
        times = _moments_like(history.time, layout.time)
        refuse_rows(history.time, np.isnan(times), "no time", "Give every row its time.")
        keys = np.unique(times, return_inverse=True)[1] * len(theirs.levels) + theirs.codes
        remedy = f"Keep one row for each time, or name the series with {option('series')}."
        refuse_rows(history.time, _repeated(keys) & used, "a time that stands twice", remedy)
    return Points(series[used], times[used], finite_numbers(history.value)[used])


def _stretches(cutoffs: Floats, times: Floats) -> Floats:
    """Of one series: its cutoffs, merged where the design's blocks would be too short.

    Forecasts that span the same times share their errors, so a block outlasts that overlap twice.
    """
    distinct, places = np.unique(cutoffs, return_inverse=True)
    overlap = int((distinct.searchsorted(times) - places).max()) - 1
    count = max(len(distinct) // max(2 * overlap, 1), 1)
    is_enough = count >= block_count(len(distinct))
    return cutoffs if is_enough else np.asarray(places * count // len(distinct), np.float64)


def _by_series(sampling: Sampling, layout: Layout, series: Ints, is_placed: Mask) -> Sampling:
    """A group may hold several series, such as a shop's."""
    if sampling.group is not None:
        groups, of_series = categories(sampling.group)[0].codes, np.zeros(series.max() + 1, np.intp)
        known = is_placed & (groups >= 0)
        of_series[series[known]] = groups[known]
        remedy = f"A series is resampled whole, so {option_name('group')} must keep it together."
        what = "a group that splits a series"
        refuse_rows(sampling.group, known & (of_series[series] != groups), what, remedy)
    return replace(sampling, group=sampling.group or layout.series, time=None)


def _notes(layout: Layout, history: Layout | None, line: Timeline, is_one: bool) -> Iterator[Note]:
    time = layout.time if history is None or history.time is not None else None
    if time is not None and _kind(time) != "periods" and (uneven := line.uneven_series()):
        yield Note(
            "uneven_steps",
            f"The times are unevenly spaced in {counted(uneven, 'series', 'series')}. Seasons and "
            "horizons are counted in rows, so add any time that is missing to the history, with "
            "an empty value.",
        )
    if is_one and layout.cutoff is None:
        yield Note(
            "one_cutoff",
            "All the forecasts are taken to be made at once, before the first. Errors that last "
            "through the whole period are then in no interval. If they were made at several "
            f"times, name the column with {option('cutoff')}.",
        )


def _without_scale(past: Past, names: Texts, is_placed: Mask) -> Iterator[Note]:
    lacking = is_placed & (past.scales == 0) & ~np.isnan(past.naive)
    if series := [quoted(names.levels[each]) for each in np.unique(past.series[lacking])]:
        yield Note(
            "no_scale",
            f"MASE and RMSSE leave out {counted(int(lacking.sum()), 'row')} of "
            f"{counted(len(series), 'series', 'series')} ({listed(series, 3)}): {NO_SCALE}. The "
            "other metrics count them.",
        )


def from_keywords(roles: Roles, given: Mapping[str, Any]) -> Roles:
    assert roles.label is not None
    series, cutoff = (
        None if given.get(each) is None else ArrayColumn(given[each], each)
        for each in ("series", "cutoff")
    )
    checks.same_length({e.name: len(e) for e in (roles.label, series, cutoff) if e is not None})
    history, season = given.get("history"), given.get("season")
    if season is not None and history is None:
        raise InputError("season needs history.")
    layout = Layout(roles.label, series, roles.sampling.time, cutoff)
    past = None if history is None else _given_history(history, series is not None)
    return with_series(
        roles, layout, past, checked_season("season", 1 if season is None else season)
    )


def _given_history(history: Any, has_series: bool) -> Layout:
    headers: Iterable[object] = history if isinstance(history, Mapping) else ()
    headers = getattr(history, "column_names", None) or getattr(history, "columns", headers)
    wanted = [VALUE, SERIES, TIME] if has_series else [VALUE, TIME]
    if {*wanted} <= {*headers}:
        found = {each: ArrayColumn(history[each], f"history[{each!r}]") for each in wanted}
        checks.same_length({each.name: len(each) for each in found.values()})
        return Layout(found[VALUE], found.get(SERIES), found[TIME])
    if has_series and isinstance(history, Mapping) and history:
        values = [finite_numbers(ArrayColumn(v, f"history[{k!r}]")) for k, v in history.items()]
        names = np.repeat(np.fromiter(history, object), [*map(len, values)])
        return Layout(ArrayColumn(np.concatenate(values), "history"), ArrayColumn(names, "history"))
    if has_series or {*headers} or isinstance(history, str):
        other = "a dict from each series to its values" if has_series else "the values in order"
        raise InputError(f"history must be a data frame with {listed(wanted)}, or {other}.")
    return Layout(ArrayColumn(history, "history"))
