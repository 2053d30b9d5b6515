"""How a plan and its data differ from what was committed to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from howsure._core.data.thresholds import DEFAULT_THRESHOLD
from howsure._core.tables.names import Wanted
from howsure._core.wording import counted, in_toml, printable, quoted
from howsure._engine.record.writeup import Departure, ModelIdentity
from howsure._plans.plan_file import TABLES
from howsure._plans.registration.commitment import PlanState
from howsure._plans.registration.entries import Commitment, Fingerprint
from howsure._plans.registration.sources import FileContent, words_of

_MOST_COLUMNS = 10


def told(change: Departure) -> str:
    return printable(f"{change.what}: was {change.old or 'not set'}, is {change.new or 'not set'}")


def plan_changes(old: Commitment, new: Commitment) -> Iterator[Departure]:
    for subject in dict.fromkeys([*old.targets, *new.targets]):
        if (was := old.targets.get(subject)) != (now := new.targets.get(subject)):
            yield Departure(what=f"The target on {subject}", old=was, new=now)
    for key in dict.fromkeys([*old.settings, *new.settings]):
        values = [each.settings.get(key, _default(key)) for each in (old, new)]
        if values[0] != values[1]:
            was, now = (None if each is None else in_toml(each) for each in values)
            yield Departure(what=key, old=was, new=now)
    if _digest(old.model) != _digest(new.model):
        was, now = (e.file and f"{e.file}, {_digest(e)[:20]}" for e in (old.model, new.model))
        yield Departure(what="The model's file", old=was, new=now)


def _default(key: str) -> Any:
    """What a key that is not set comes to, so that a key added to howsure changes nothing."""
    if key == "systems.threshold":
        return DEFAULT_THRESHOLD
    table, _, name = key.partition(".")
    known = TABLES[table].model_fields.get(name) if table in TABLES else None
    return None if known is None or known.is_required() or known.default == [] else known.default


def _digest(model: ModelIdentity) -> str:
    return f"SHA-256 {model.sha256}" if model.sha256 else "not found" if model.file else ""


def data_changes(
    bound: Mapping[str, Sequence[Fingerprint]], now: PlanState, *, after_a_look: bool
) -> dict[str, list[Departure]]:
    """By role. What is new is no change, unless it bears on a result that has been seen."""
    found: dict[str, list[Departure]] = {}
    for role, prints in bound.items():
        if role not in now.sources:
            continue  # The settings show that it is gone.
        what, content = now.sources[role].path, now.contents.get(role)
        if content is None:
            found[role] = [Departure(what=what, old=_described(prints[0]), new=None)]
            continue
        changes: dict[str, Departure] = {}
        for each in (each for old in prints for each in _table_changes(what, old, content)):
            changes.setdefault(each.what, each)
        wanted = Wanted(words_of(now.plan), "")
        listed = [
            *changes.values(),
            *(
                Departure(what=f"Column {quoted(name)} of {what}", old=None, new=_short(digest))
                for name, digest in new_columns(prints, now.commitment.data[role]).items()
                if after_a_look and name in wanted
            ),
        ]
        if (more := len(listed) - _MOST_COLUMNS) > 0:
            rest = f"{counted(more, 'more column')} of {what}"
            listed[_MOST_COLUMNS:] = [Departure(what=rest, old="as registered", new="changed")]
        if listed:
            found[role] = listed
    return found


def new_columns(prints: Sequence[Fingerprint], now: Fingerprint) -> dict[str, str]:
    return {k: new for k, new in now.columns.items() if all(k not in e.columns for e in prints)}


def _table_changes(what: str, old: Fingerprint, content: FileContent) -> list[Departure]:
    now = content.fingerprint(old.columns)
    if (now.digest, now.columns.keys()) == (old.digest, old.columns.keys()):
        return []
    changed = [name for name, digest in old.columns.items() if now.columns.get(name) != digest]
    if now.rows != old.rows or old.id in changed or now.id != old.id or not changed:
        what = what if old.rows is None else f"The rows of {what}"
        return [Departure(what=what, old=_described(old), new=_described(now))]
    return [
        Departure(
            what=f"Column {quoted(name)} of {what}",
            old=_short(old.columns[name]),
            new=_short(now.columns[name]) if name in now.columns else None,
        )
        for name in changed
    ]


def _described(found: Fingerprint) -> str:
    rows = "" if found.rows is None else f"{counted(found.rows, 'row')}, "
    return rows + _short(found.digest)


def _short(digest: str) -> str:
    return f"fingerprint {digest[:12]}"
