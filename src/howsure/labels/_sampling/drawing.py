"""Drawing the rows to label."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from howsure._core import checks
from howsure._core.arrays import Ints, rows_by_code
from howsure._core.data.system_specs import possible_columns
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.logs import read_logs
from howsure._core.logs.long_table import for_labellers
from howsure._core.logs.pairing import Logs, paired
from howsure._core.logs.run import Retention, Run
from howsure._core.logs.scores import ScoringRules
from howsure._core.results import Note
from howsure._core.tables.writing import MOST_CELL_CHARACTERS
from howsure._core.wording import counted, listed, on_tables, option, option_name
from howsure.labels._sampling.pool import Pool
from howsure.labels._sampling.record import Record, Round, load, packed
from howsure.labels._sampling.sample import Sample
from howsure.labels._sampling.strata import SampleSettings, Strata, allocated

_MOST = 2**63 - 1


@on_tables()
def sample(
    table: Any,
    budget: int,
    *,
    stratify: str | Iterable[str] | None = None,
    oversample: str | None = None,
    uncertainty: str | None = None,
    seed: int = 0,
    id: str | None = None,
    group: str | None = None,
    model: str | Iterable[str] | None = None,
    by: Literal["uncertainty", "disagreement"] | None = None,
    allocation: Literal["proportional", "optimal"] | None = None,
    minimum: int | None = None,
    share: float | None = None,
    threshold: float | None = None,
    expected: float | None = None,
    system: str | None = None,
    score: str | None = None,
    reply: str | None = None,
    extend: Sample | str | os.PathLike[str] | None = None,
) -> Sample:
    """Choose `budget` rows to label, so that every row has a known chance.

    `uncertainty` names a column that is higher where the model is less sure. `oversample` marks
    rows as `COL` or `COL=VALUE`. The other arguments are the flags of `howsure sample`.

    >>> pool = {"site": ["north"] * 900 + ["south"] * 100}
    >>> sample(pool, 100, stratify="site", minimum=40).strata.rows()
    [('site = north', 900, 60, 15.0), ('site = south', 100, 40, 2.5)]
    """
    given = {k: v for k, v in locals().items() if k not in ("table", "budget", "seed", "extend")}
    budget = checks.whole_number("budget", budget, 1, _MOST)
    seed = checks.whole_number("seed", seed, 0, 10**12)
    tables = checks.tables(table)
    id, group = (None if given[k] is None else checks.column(k, given[k]) for k in ("id", "group"))
    sheet: dict[str, Any] = {}
    long = {name: given.pop(name) for name in ("system", "score", "reply")}
    if runs := _runs(tables, id, long):
        key = str(id) if long["system"] else "id"
        logs = paired(runs, None, ScoringRules("drop", one_repeat=True), key)
        tables, id, sheet = list(logs.sources()), logs.id, _sheet_for(logs)
    if extend is not None:
        earlier = extend._record if isinstance(extend, Sample) else load(path_from(extend))
        if idle := [
            k for k, v in given.items() if v is not None and v != getattr(earlier, k, None)
        ]:
            flags = listed((option_name(name) for name in idle), last="or")
            raise InputError(
                f"A further round keeps the design of the first, so it takes no {flags}."
            )
        return _extended(earlier, Pool(tables, [], earlier.id, earlier.group), budget, seed)
    settings = _settings(given)
    names = [
        *settings.stratify,
        *(name for spec in settings.models for name in possible_columns(spec)),
    ]
    names += filter(None, [uncertainty, oversample, (oversample or "").partition("=")[0]])
    pool = Pool(tables, names, id, group)
    _refuse_if_beyond(budget, pool.rows)
    strata = Strata(pool, settings, budget)
    members = strata.codes[pool.units]
    record = Record.model_construct(
        method=strata.method(),
        assumption=strata.assumption,
        id=id,
        group=group,
        steered_by=(*strata.steered_by, *sheet.get("systems", ())),
        digest=pool.digest(),
        strata=strata.strata,
        rounds=(),
        members=packed(members),
        **sheet,
    )
    return _drawn(record, pool, members, budget, strata.least(), seed, strata.notes)


def _runs(tables: Sequence[object], id: str | None, long: dict[str, Any]) -> list[Run]:
    """Those of logs or of a long table, if the pool is either."""
    if all(each is None for each in long.values()):
        return read_logs(tables, Retention.of(["*"], MOST_CELL_CHARACTERS))
    if id is None or None in long.values():
        raise InputError(
            f"A long table needs {listed(map(option_name, ('id', *long)))}: its columns of items, "
            "systems, the judge's scores, and what people are to score."
        )
    return for_labellers(tables, id, *(checks.column(*each) for each in long.items()))


def _sheet_for(logs: Logs) -> dict[str, tuple[str, ...]]:
    """People score each system's reply, and see neither its name nor the log's score."""
    names = tuple(each.name for each in logs.systems)
    replies, scores = (
        sorted(logs.numbered(what, name) for name in names) for what in ("reply", "score")
    )
    target = ["target"] * logs.systems[0].items["target"].is_not_null().any()
    return {
        "systems": names,
        "shown": (*["prompt"] * logs.has_texts, *target, *replies),
        "asked": tuple(scores),
    }


def _settings(given: dict[str, Any]) -> SampleSettings:
    def optional(name: str, check: Any, *more: object) -> Any:
        return None if given[name] is None else check(name, given[name], *more)

    stratify, models = (
        [checks.column(k, each) for each in checks.several(given[k])] for k in ("stratify", "model")
    )
    by = optional("by", checks.one_of, ("uncertainty", "disagreement"))
    allocation = optional("allocation", checks.one_of, ("proportional", "optimal"))
    is_banded = by == "uncertainty" or given["uncertainty"] is not None
    needs = {
        "minimum": (stratify, option("stratify")),
        "allocation": (stratify or is_banded, option("stratify")),
        "share": (
            given["oversample"] or by == "disagreement",
            f"{option('oversample')} or {option('by', 'disagreement')}",
        ),
        "threshold": (models, option("model")),
    }
    for name, (is_met, wanted) in needs.items():
        if given[name] is not None and not is_met:
            raise InputError(f"{option_name(name)} needs {wanted.rstrip('=')}.")
    if (by == "disagreement") != (len(models) > 1):
        raise InputError(
            f"{option('by', 'disagreement')} needs two or more models, and several models can be "
            "given only with it."
        )
    return SampleSettings(
        stratify=list(dict.fromkeys(stratify)),
        optimal=allocation == "optimal" or (is_banded and allocation is None),
        minimum=optional("minimum", checks.whole_number, 1, _MOST) or 0,
        oversample=optional("oversample", checks.column),
        share=optional("share", checks.share) or 0.5,
        uncertainty=optional("uncertainty", checks.column),
        models=models,
        by=by,
        threshold=optional("threshold", checks.share),
        expected=optional("expected", checks.share),
    )


def _refuse_if_beyond(budget: int, rows: int) -> None:
    if budget > rows:
        raise InputError(
            f"The budget is {budget:,}, and the pool has only {counted(rows, 'row')} left to label."
        )


def _fits(earlier: Record, pool: Pool, members: Ints) -> bool:
    """Whether the pool's strata have the units that the record says, drawn and in all."""
    if len(members) != pool.rows:
        return False
    drawn = np.flatnonzero(pool.ids.is_in(list(earlier.strata_by_id())))

    def units(rows: Ints) -> list[int]:
        firsts = rows[np.unique(pool.units[rows], return_index=True)[1]]
        return list(np.bincount(members[firsts], minlength=len(earlier.strata)))

    return (
        len(drawn) == earlier.rows_drawn.sum()
        and units(drawn) == earlier.units_drawn.tolist()
        and units(np.arange(pool.rows)) == [each.units for each in earlier.strata]
    )


def _extended(earlier: Record, pool: Pool, budget: int, seed: int) -> Sample:
    """More units of the same strata. With the earlier ones, they are a random sample of each."""
    if pool.digest() != earlier.digest:
        raise InputError(
            f"This pool is not the one that the first round was drawn from: it has {pool.rows:,} "
            f"rows against {earlier.pool_rows:,}, or other ids or groups. Give the same rows."
        )
    members = earlier.strata_of_pool()
    if members is None or not _fits(earlier, pool, members):
        raise InputError("The record of the first round is damaged: it does not fit its own pool.")
    _refuse_if_beyond(budget, pool.rows - int(earlier.rows_drawn.sum()))
    spent = sum(
        s.rows / s.units * n for s, n in zip(earlier.strata, earlier.units_drawn, strict=True)
    )
    return _drawn(earlier, pool, members, spent + budget, earlier.units_drawn, seed, [])


def _drawn(
    record: Record,
    pool: Pool,
    members: Ints,
    budget: float,
    least: Ints,
    seed: int,
    notes: list[Note],
) -> Sample:
    """`budget` and `least` count the earlier rounds too."""
    units, rows, leans = (
        np.array([getattr(s, name) for s in record.strata]) for name in ("units", "rows", "lean")
    )
    counts = allocated(budget, units, rows / units, leans, least) - record.units_drawn
    if not counts.any():
        raise InputError("That budget is too small for one more group. Raise it.")
    before = [
        np.flatnonzero(pool.ids.is_in([id for own in each.ids for id in own]))
        for each in record.rounds
    ]
    of_unit = np.zeros(len(pool.sizes), np.intp)
    of_unit[pool.units] = members
    for each in before:
        of_unit[pool.units[each]] = len(units)
    rng = np.random.default_rng([seed, len(before)])
    chosen = [
        rng.choice(own, n, replace=False)
        for own, n in zip(rows_by_code(of_unit, len(units)), counts, strict=False)
    ]
    fresh = np.flatnonzero(np.isin(pool.units, np.concatenate(chosen)))
    ids = tuple(
        tuple(pool.ids.gather(fresh[own])) for own in rows_by_code(members[fresh], len(units))
    )
    rounds = (*record.rounds, Round(seed=seed, ids=ids, units=tuple(counts.tolist())))
    record = record.model_copy(update={"rounds": rounds})
    return Sample(
        record, pool, members, [*before, rng.permutation(fresh)], [*pool.table.notes, *notes]
    )
