"""Behavioural checks: what a model has to get right, ignore, or follow."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, get_args

from howsure._core import checks
from howsure._core.data.toml_files import check_format, read_toml
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.wording import listed, printable, quoted, suggestion
from howsure.stress._checks import changes as _meaning
from howsure.stress._perturbations.base import BuiltIn, Perturbation, from_function
from howsure.stress._perturbations.catalogue import CATALOGUE, PARAPHRASE
from howsure.stress._results import CheckKind

SLOT = re.compile(r"\{([^\W\d]\w*)\}")
MOST_CASES = 10_000
CHANGES = {
    "names": BuiltIn("names", _meaning.other_names),
    "negation": BuiltIn("negation", _meaning.negation),
}


@dataclass(frozen=True)
class Check:
    """A behaviour to expect, tried on filled `templates` or, without any, on the run's own inputs.

    There are three kinds:

    - "minimum": the answer must be `expect`.
    - "invariance": the answer must stay the same when the input is changed.
    - "direction": the answer must change, or become `expect`; or the probability of the class
      `rises` must not fall, or that of `falls` must not rise (for a quantity, give `True`).

    The input is changed by `change` ("names", "negation", a perturbation or a function), by filling
    the slot `vary` again, or by using the matching template in `becomes`. Each template gives up to
    `cases` inputs, filled from `words`; the word list `name` is built in.

    >>> Check("names", "invariance", templates=["{name} was kind."], vary="name").cases
    20
    """

    name: str
    kind: CheckKind
    _: KW_ONLY
    templates: Sequence[str] = ()
    words: Mapping[str, Sequence[object]] = field(default_factory=dict)
    expect: object = None
    change: str | Perturbation | Callable[[Any], Any] | None = None
    vary: str | None = None
    becomes: Sequence[str] = ()
    rises: object = None
    falls: object = None
    cases: int = 20

    def __post_init__(self) -> None:
        try:
            tidy = {
                "kind": checks.one_of("kind", self.kind, get_args(CheckKind)),
                "templates": _texts("templates", self.templates),
                "becomes": _texts("becomes", self.becomes),
                "words": _word_lists(self.words),
                "change": _change(self.change),
                "cases": checks.whole_number("cases", self.cases, 1, MOST_CASES),
            }
            for name, value in tidy.items():
                object.__setattr__(self, name, value)
            self._check_roles()
            self._check_slots()
        except InputError as fault:
            raise InputError(f"In the check {quoted(self.name)}: {fault}") from None

    def _check_roles(self) -> None:
        changes = sum(map(bool, (self.change, self.vary, self.becomes)))
        aims = sum(each is not None for each in (self.expect, self.rises, self.falls))
        if self.kind == "minimum" and (
            changes or aims > 1 or self.expect is None or not self.templates
        ):
            raise InputError("A minimum check takes templates and expect, and no change.")
        if self.kind != "minimum" and changes != 1:
            raise InputError("Say what changes with exactly one of change, vary and becomes.")
        if aims > (self.kind != "invariance"):
            raise InputError(
                "An invariance check takes none of expect, rises and falls. A direction check "
                "takes at most one of them."
            )
        if self.becomes and len(self.becomes) != len(self.templates):
            raise InputError("becomes needs one template for each of templates.")

    def _check_slots(self) -> None:
        known = list(self.words)
        for template in (*self.templates, *self.becomes):
            for slot in SLOT.findall(template):
                if list_of(slot, self.words) is None:
                    raise InputError(
                        f"There is no word list {quoted(slot)}.{suggestion(slot, known)}"
                    )
        if self.vary and not (
            self.templates and all(self.vary in SLOT.findall(t) for t in self.templates)
        ):
            raise InputError(f"Every template needs the slot {{{self.vary}}} that is to vary.")


def list_of(slot: str, words: Mapping[str, Sequence[object]]) -> Sequence[object] | None:
    """`{name2}` is a second draw from the list `name`."""
    return words.get(slot) or words.get(slot.rstrip("0123456789"))


def _texts(name: str, given: object) -> tuple[str, ...]:
    texts = checks.several(given)
    if not all(isinstance(each, str) for each in texts):
        raise InputError(f"{name} must be a list of texts.")
    return tuple(texts)


def _word_lists(given: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(given, Mapping) or not all(
        isinstance(w, list | tuple) and w for w in given.values()
    ):
        raise InputError("words must give a list, with at least one entry, for each name.")
    lists = {str(name): tuple(dict.fromkeys(map(str, words))) for name, words in given.items()}
    return {"name": _meaning.NAMES} | lists


def _change(given: Any) -> Perturbation | None:
    """A built-in perturbation that is given by name is taken at its second severity."""
    if given is None or isinstance(given, Perturbation):
        return given
    if callable(given):
        return from_function(given)
    known = CHANGES | {name: each for name, each in CATALOGUE.items() if name != PARAPHRASE}
    if not isinstance(given, str) or given not in known:
        raise InputError(
            f"There is no change {quoted(given)}.{suggestion(str(given), list(known))} "
            f"There are {listed(known, 99)}."
        )
    return replace(known[given], severities=known[given].severities[:2][-1:])


def checklist(path: str | os.PathLike[str]) -> list[Check]:
    """The checks of a TOML file: shared `[words]`, and a `[[checks]]` table for each."""
    content = read_toml(path_from(path), "a checklist")
    name = printable(os.fspath(path))
    _refuse_unknown(content, ["format", "words", "checks"], name)
    check_format({"format": 1} | content, name, 1)
    entries, shared = content.get("checks"), content.get("words", {})
    if not (
        isinstance(entries, list) and entries and all(isinstance(each, dict) for each in entries)
    ):
        raise InputError(f"{name} has no checks. Start each with a line [[checks]].")
    found = []
    for number, entry in enumerate(entries, 1):
        _refuse_unknown(entry, [each.name for each in fields(Check)], f"check {number} of {name}")
        own = entry.get("words", {})
        words = shared | own if isinstance(shared, dict) and isinstance(own, dict) else None
        title = str(entry.get("name", f"check {number}"))
        found.append(Check(**{"kind": None, **entry, "name": title, "words": words}))
    return found


def _refuse_unknown(table: Mapping[str, Any], known: Sequence[str], where: str) -> None:
    for key in table:
        if key not in known:
            raise InputError(f"There is no key {quoted(key)} in {where}.{suggestion(key, known)}")
