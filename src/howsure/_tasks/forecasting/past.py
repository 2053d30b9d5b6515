"""What was known when each forecast was made: its horizon, its scale and the naive forecast."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from howsure._core.arrays import Floats, Ints


@dataclass(frozen=True)
class Points:
    """Values of numbered series, in any order."""

    series: Ints
    times: Floats
    values: Floats


@dataclass(frozen=True)
class Past:
    """One entry for each forecast. Those of one series from one cutoff share a window."""

    series: Ints
    windows: Ints
    horizons: Ints
    # NaN without a history.
    naive: Floats
    # The mean absolute and the mean squared change over a season; 0 where there is none.
    scales: Floats
    squared_scales: Floats

    def take(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))


@dataclass(frozen=True)
class Timeline:
    """Every time of every series, one series after another. A step is one entry."""

    moments: Floats
    keys: Ints
    values: Floats

    @classmethod
    def of(cls, *parts: Points) -> Self:
        """Where several parts have a value for one time, the last counts."""
        moments = np.unique(np.concatenate([each.times for each in parts]))
        own = [each.series * len(moments) + moments.searchsorted(each.times) for each in parts]
        keys = np.unique(np.concatenate(own))
        values = np.full(len(keys), np.nan)
        for each, at in zip(parts, own, strict=True):
            known = ~np.isnan(each.values)
            values[keys.searchsorted(at[known])] = each.values[known]
        return cls(moments, keys, values)

    def place(self, series: Ints, times: Floats) -> Ints:
        """The last entry up to each time, or the one before its series begins."""
        ends = series * len(self.moments) + self.moments.searchsorted(times, "right")
        return np.asarray(self.keys.searchsorted(ends) - 1)

    def uneven_series(self) -> int:
        """How many have a step half as long again as their shortest. Months differ by less."""
        series, at = np.divmod(self.keys, len(self.moments))
        within = series[1:] == series[:-1]
        series, steps = series[1:][within], np.diff(self.moments[at])[within]
        shortest = np.full(series.max(initial=0) + 1, np.inf)
        np.minimum.at(shortest, series, steps)
        return len(np.unique(series[steps > 1.5 * shortest[series]]))

    def past_of(self, forecasts: Points, cutoffs: Floats | None, season: int) -> Past:
        """Nothing after a cutoff is used. Without any, it is just before a series' forecasts."""
        series, values = forecasts.series, self.values
        places, owner = self.place(series, forecasts.times), self.keys // len(self.moments)
        if cutoffs is None:
            firsts = np.full(series.max() + 1, len(values))
            np.minimum.at(firsts, series, places)
            origins = firsts[series] - 1
        else:
            origins = self.place(series, cutoffs)
        starts, horizons = owner.searchsorted(series), places - origins

        changes = np.full(len(values), np.nan)
        is_within = owner[season:] == owner[:-season]
        changes[season:] = np.where(is_within, values[season:] - values[:-season], np.nan)
        terms = np.nan_to_num(np.column_stack([np.abs(changes), changes**2, ~np.isnan(changes)]))
        # Each series has sums of its own, so that a large one does not round a small one away.
        pieces = np.split(terms, np.flatnonzero(np.diff(owner)) + 1)
        sums = np.concatenate([each.cumsum(axis=0) for each in pieces])[origins]
        scales = sums[:, :2] / np.maximum(sums[:, 2:], 1) * (origins >= starts)[:, None]

        known = np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(len(values))))
        last = np.where(origins >= starts, known[origins], -1)
        seasonal = (origins - season + 1 + (horizons - 1) % season).clip(min=-1)
        # A history that is shorter than a season, or has a gap there, gives its last value.
        source = np.where((seasonal >= starts) & ~np.isnan(values[seasonal]), seasonal, last)
        naive = np.where(source >= starts, values[source], np.nan)
        return Past(series, origins + 1 + series, horizons, naive, scales[:, 0], scales[:, 1])
