"""Whether the rows of one id in a long table are repeats, or different items."""

import re

import polars as pl

from howsure._core.data.logs.run import MARK

_OF_REPEATS = {
    *("repeat", "repetition", "rep", "replicate", "epoch", "seed", "run", "trial", "attempt"),
    *("try", "sample", "draw", "round", "iteration", "iter", "generation", "rollout"),
    *("rater", "annotator", "judge", "grader", "worker", "user", "reviewer", "expert"),
}
_OF_ITEMS = {
    *("dataset", "benchmark", "task", "subtask", "subset", "split", "subject", "corpus", "suite"),
    *("category", "domain", "topic", "language", "lang", "question", "gold", "target"),
}
# Repeats that are numbered may vary these on purpose.
_OF_INPUTS = {"prompt", "input", "query"}
_ENDINGS = re.compile(r"[\W_]*(?:id|idx|index|name|no|number)?$")
_KEYS = ["system", "item"]


def differing(rows: pl.DataFrame) -> list[str]:
    """The marks that differ between the rows of some system and item, fewest values first."""
    varies = rows.group_by(_KEYS).agg(pl.selectors.starts_with(MARK).n_unique() > 1).drop(_KEYS)
    found = [each.name for each in varies if each.any()]
    return sorted(found, key=lambda mark: rows[mark].n_unique())


def telling_items_apart(rows: pl.DataFrame, marks: list[str]) -> str | None:
    """One of the `differing` marks that describes the item, and so should not differ."""
    names = {mark: _ENDINGS.sub("", mark.removeprefix(MARK).casefold()) for mark in marks}
    numbering = [mark for mark in marks if _OF_REPEATS & {*re.split(r"[\W_]+", names[mark])}]
    are_numbered = not rows.select(*_KEYS, *numbering).is_duplicated().any()
    for mark in (each for each in marks if each not in numbering):
        if names[mark] in _OF_ITEMS:
            return mark
        if not are_numbered and (names[mark] in _OF_INPUTS or _was_planned(rows, mark, numbering)):
            return mark
    return None


def _was_planned(rows: pl.DataFrame, mark: str, numbering: list[str]) -> bool:
    """Unlike a reply or a time, it takes few values once each, or the same for every system."""
    most = rows.group_by(_KEYS).len()["len"].to_numpy().max()
    is_few = rows[mark].n_unique() <= most < len(rows) / rows["system"].n_unique()
    if is_few and not rows.select(*_KEYS, *numbering, mark).is_duplicated().any():
        return True
    own = rows.group_by(_KEYS).agg(
        pl.len(), values=pl.col(mark).hash().sum(), kinds=pl.n_unique(mark)
    )
    shared = own.group_by("item", "len").agg(
        systems=pl.len(), is_same=pl.n_unique("values") == 1, kinds=pl.max("kinds")
    )
    shared = shared.filter(pl.col("systems") > 1, pl.col("kinds") > 1)
    return len(shared) > 1 and shared["is_same"].all()
