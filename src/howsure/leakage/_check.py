"""Running every leakage check that the columns allow."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from howsure._core import checks
from howsure._core.checks import RESAMPLES
from howsure._core.data.features import chosen_columns
from howsure._core.inference.estimates import Inference
from howsure._core.results import Note
from howsure._core.tables import read_table
from howsure._core.wording import on_tables
from howsure.leakage import _identical, _near
from howsure.leakage._predictors import predictors
from howsure.leakage._results import Check, Leakage, Name, Predictor
from howsure.leakage._sides import (
    EMBEDDING_SIMILARITY,
    TEXT_SIMILARITY,
    NotRun,
    Sides,
    TableRows,
    checked_similarity,
)


@on_tables()
def check(
    train: Any,
    test: Any,
    *,
    text: str | None = None,
    image: str | None = None,
    embedding: str | None = None,
    inputs: str | Iterable[str] = (),
    id: str | None = None,
    group: str | None = None,
    time: str | None = None,
    label: str | None = None,
    validation: Any = None,
    text_similarity: float = TEXT_SIMILARITY,
    embedding_similarity: float = EMBEDDING_SIMILARITY,
    confidence_level: float = 0.95,
    seed: int = 0,
) -> Leakage:
    """Find the test rows that the model may have seen in `train` or `validation`.

    Each table is a path or a data frame, and the other arguments name their columns. A check runs
    if its column is named. `inputs` are by default all the columns that have no other role.

    >>> train = {"text": ["Book a table for two tonight", "What is the time?"]}
    >>> test = {"text": ["what is the time?", "Play some jazz", "Book a table for six tonight"]}
    >>> found = check(train, test, text="text")
    >>> found.exact.tolist(), found.near.tolist()
    ([0], [2])
    """
    given = {"text": text, "image": image, "embedding": embedding, "id": id}
    given |= {"group": group, "time": time, "label": label}
    roles: dict[str, Any] = {
        role: checks.column(role, name) for role, name in given.items() if name is not None
    }
    named = [checks.column("inputs", each) for each in checks.several(inputs)]
    names = [*roles.values(), *(named or ["*"])]
    inference = Inference.checked("auto", confidence_level, RESAMPLES, seed)

    def read(name: str, source: Any) -> TableRows:
        table = read_table([source], names=names, called=f"the {name} table")
        return TableRows(f"the {name} rows", table, np.arange(table.rows))

    own, notes = read("test", test), list[Note]()
    for name in roles.values():
        own.table.select(name)
    seen = [read("training", train)]
    seen += [] if validation is None else [read("validation", validation)]
    sides = Sides(
        test=own,
        seen=seen,
        inputs=chosen_columns(own.table, named, roles.values(), notes),
        inputs_are_named=bool(named),
        text_similarity=checked_similarity("text_similarity", text_similarity),
        embedding_similarity=checked_similarity("embedding_similarity", embedding_similarity),
        seed=inference.randomness.seed,
        **roles,
    )
    found = examined(sides, inference)
    notes += [note for each in (own, *seen) for note in each.table.notes]
    return replace(found, warnings=tuple(dict.fromkeys(notes)))


def examined(sides: Sides, inference: Inference) -> Leakage:
    done: dict[Name, Check] = {}
    giveaways: list[Predictor] = []

    def attempt(name: Name, run: Callable[[Sides], Check]) -> None:
        try:
            done[name] = run(sides)
        except NotRun as lack:
            done[name] = Check(name, "not run", str(lack))

    def with_predictors(sides: Sides) -> Check:
        outcome, found = predictors(sides, inference)
        giveaways.extend(found)
        return outcome

    attempt("ids", _identical.shared_ids)
    attempt("groups", _identical.shared_groups)
    attempt("time", _identical.too_early)
    attempt("rows", _identical.identical_rows)
    attempt("texts", _identical.identical_texts)
    attempt("images", _identical.identical_images)
    attempt("near_texts", partial(_near.near_texts, exact=done["texts"].rows))
    copies = np.union1d(done["texts"].rows, done["images"].rows)
    attempt("near_embeddings", partial(_near.near_embeddings, exact=copies))
    attempt("repeats", _identical.repeats)
    attempt("predictors", with_predictors)
    return Leakage(done, tuple(giveaways))
