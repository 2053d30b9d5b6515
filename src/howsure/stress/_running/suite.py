"""The tests of a run, from the names, files and objects that a user gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

from howsure._core import checks
from howsure._core.errors import InputError
from howsure._core.wording import listed, quoted, suggestion
from howsure.stress._attacks.injection import Injection
from howsure.stress._attacks.search import Attack
from howsure.stress._checks.checklist import Check, checklist
from howsure.stress._inputs.base import Inputs, Kind
from howsure.stress._perturbations.base import BuiltIn, Perturbation, from_function
from howsure.stress._perturbations.catalogue import CATALOGUE, PARAPHRASE, perturbation

_NAMED: dict[str, Check | Attack | Injection] = {
    "attack": Attack(),
    "injection": Injection(),
    "text.names": Check("text.names", "invariance", change="names"),
    "text.negation": Check("text.negation", "direction", change="negation"),
}
_FAMILIES = {
    **{f"text.capitali{letter}ation": ["text.lowercase", "text.uppercase"] for letter in "sz"},
    **{
        kind: [name for name, each in CATALOGUE.items() if each.kind == kind and name != PARAPHRASE]
        for kind in ("text", "image", "table")
    },
}


def spelled_out(name: str) -> list[str]:
    """The tests that a name stands for. One that is not ours stays as it is typed."""
    key = name.strip().lower()
    return _FAMILIES.get(key, [key if key in CATALOGUE or key in _NAMED else name])


@dataclass
class Suite:
    perturbations: list[Perturbation] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    attack: Attack | None = None
    injection: Injection | None = None

    @classmethod
    def of(cls, tests: Any) -> Self:
        if isinstance(tests, Mapping):
            raise InputError("tests takes a list. For other severities, use stress.perturbation.")
        suite, every = cls(), list(_flattened(checks.several(tests)))
        suite.checks = [each for each in every if isinstance(each, Check)]
        for each in every:
            if isinstance(each, Perturbation):
                if any(each.name == other.name and each != other for other in suite.perturbations):
                    raise InputError(
                        f"Two tests are called {quoted(each.name)}. Give one, with all severities."
                    )
                suite.perturbations += [each] * (each not in suite.perturbations)
        for kind in (Attack, Injection):
            if len(own := [each for each in every if isinstance(each, kind)]) > 1:
                raise InputError(f"A run takes one {kind.__name__}.")
            setattr(suite, kind.__name__.lower(), own[0] if own else None)
        return suite

    def columns_named(self) -> list[str]:
        """Those that a perturbation or an attack is confined to."""
        own = [each.settings for each in self.perturbations if isinstance(each, BuiltIn)]
        names = [name for settings in own for name in settings.get("columns") or ()]
        within = self.attack and self.attack.within
        return [*names, *(map(str, within) if isinstance(within, Mapping) else ())]

    def kinds(self) -> dict[Kind, str]:
        """Each kind of input that some test is for, with that test's name."""
        own = [
            *((e.name, e) for e in self.perturbations),
            *((e.name, e.change) for e in self.checks),
        ]
        found: dict[Kind, str] = {
            test.kind: name for name, test in own if isinstance(test, BuiltIn)
        }
        if for_texts := [e.name for e in self.checks if e.templates] + ["injection"] * bool(
            self.injection
        ):
            found["text"] = for_texts[-1]
        return found

    @property
    def uses_inputs(self) -> bool:
        return bool(self.perturbations or self.attack or any(not c.templates for c in self.checks))

    def check_fit(self, inputs: Inputs) -> None:
        if self.uses_inputs and not inputs.items:
            raise InputError("These tests change the inputs, so they need some.")
        for kind, name in self.kinds().items():
            if kind != inputs.kind:
                raise InputError(
                    f"{quoted(name)} tests {kind}s, and the inputs are read as {inputs.kind}s."
                )


def _named(name: str) -> Perturbation | Check | Attack | Injection:
    if name not in _NAMED and name not in CATALOGUE:
        known = [*CATALOGUE, *_NAMED]
        raise InputError(
            f"There is no test {quoted(name)}.{suggestion(name, known)} There are "
            f"{listed(known, 99)}."
        )
    return _NAMED.get(name) or perturbation(name)


def _flattened(tests: Sequence[Any]) -> Iterator[Perturbation | Check | Attack | Injection]:
    for each in tests:
        if isinstance(each, Perturbation | Check | Attack | Injection):
            yield each
        elif isinstance(each, list | tuple):
            yield from _flattened(each)
        elif isinstance(each, PathLike) or (
            isinstance(each, str) and each.lower().endswith(".toml")
        ):
            yield from checklist(each)
        elif isinstance(each, str):
            yield from _flattened([_named(name) for name in spelled_out(each)])
        elif callable(each):
            yield from_function(each)
        else:
            raise InputError(
                "A test is a name, a function, a Perturbation, a Check, an Attack or an "
                f"Injection, and not {quoted(each)}."
            )
