"""All that a run will ask the models, as far as that is known beforehand."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from howsure._core import checks
from howsure._core.errors import InputError
from howsure.stress._attacks.injection import Probe, probes_of
from howsure.stress._attacks.search import edits_for
from howsure.stress._checks.cases import Cases
from howsure.stress._inputs.base import Inputs, generator_for
from howsure.stress._models.base import Question, model_from
from howsure.stress._models.calls import Caller, Ledger
from howsure.stress._models.endpoint import Endpoint
from howsure.stress._perturbations.base import BuiltIn, Perturbation, PerturbedInputs
from howsure.stress._perturbations.catalogue import PARAPHRASE
from howsure.stress._running.suite import Suite

MOST_VARIANTS = 1000
_AGAIN = "again"
_PARAPHRASE_PROMPT = (
    "Say this in other words, with the same meaning. Give only the new text.\n\n{text}"
)


class Schedule:
    """`base` is asked first, and the part of it that is `repeated` is asked twice."""

    def __init__(
        self, suite: Suite, inputs: Inputs, ledger: Ledger, variants: int, repeats: int, seed: int
    ) -> None:
        variants = checks.whole_number("variants", variants, 1, MOST_VARIANTS)
        self.repeats = checks.whole_number("repeats", repeats, 0, 10**9)
        suite.check_fit(inputs)
        self.suite, self.inputs, self._seed = suite, inputs, seed
        rewriters = [self._rewriter(each, ledger) for each in suite.perturbations]
        keys, seed_keys = list(map(inputs.key, inputs.items)), inputs.seed_keys()
        self.perturbed = [
            PerturbedInputs(test, severity, inputs, keys, seed_keys, variants, seed, rewriter)
            for test, rewriter in zip(suite.perturbations, rewriters, strict=True)
            for severity in test.severities
        ]
        self.cases = [Cases.of(each, inputs, seed) for each in suite.checks]
        if suite.attack is not None:
            edits_for(suite.attack, inputs)
        of_cases = [item for each in self.cases for item in each.items]
        self.base = inputs.items if suite.uses_inputs else of_cases
        self.repeated = list(self._repeated(inputs.given if suite.uses_inputs else self.base))

    def _repeated(self, among: Sequence[Any]) -> Iterator[Question]:
        """Each copy of an input has a question of its own."""
        luck = [
            generator_for(self._seed, _AGAIN, key).random() for key in self.inputs.seed_keys(among)
        ]
        met = Counter[bytes]()
        for at in np.argsort(luck)[: self.repeats]:
            key = self.inputs.key(among[at])
            yield Question(among[at], key, f"{_AGAIN}{met[key] or ''}")
            met[key] += 1

    def _rewriter(self, test: Perturbation, ledger: Ledger) -> Caller | None:
        if not (isinstance(test, BuiltIn) and test.name == PARAPHRASE):
            return None
        if test.settings["model"] is None:
            raise InputError(f"{PARAPHRASE} needs a model to paraphrase with.")
        model = model_from(test.settings["model"])
        model = model._with(prompt=_PARAPHRASE_PROMPT) if isinstance(model, Endpoint) else model
        return Caller(model, self.inputs, ledger, "paraphraser")

    def probes(self, planted: str | None = None) -> list[Probe]:
        if self.suite.injection is None:
            return []
        secret = planted or self.suite.injection.secret
        return list(probes_of(self.suite.injection, self.inputs.items, secret, self._seed))

    def questions(self, *, rewritten: bool) -> Iterator[Question]:
        """All but the probes and the attack's. Those that a model rewrites have to be paid for."""
        made = (each for each in self.perturbed if rewritten or each.rewriter is None)
        for items in (self.base, *(each.items for each in self.cases)):
            yield from self._asked(items)
        for each in made:
            for _, items in each.changed():
                yield from self._asked(items)
        yield from self._asked([each.item for each in self.repeated])
        yield from self.repeated

    def _asked(self, items: Sequence[Any]) -> Iterator[Question]:
        return (Question(item, self.inputs.key(item)) for item in items)

    def spot_checks(self, caller: Caller) -> list[Question]:
        """Cached answers to changed inputs, to ask afresh: mending a model changes only those."""
        unchanged = {each.key for each in self._asked(self.base)}
        if not any(caller.knows(Question(None, key)) for key in unchanged):
            return []
        changed = (each for each in self.questions(rewritten=False) if each.key not in unchanged)
        cached = (each for each in changed if not each.again and caller.knows(each))
        drawn = heapq.nsmallest(self.repeats, cached, key=lambda each: each.key)
        return list({each.key: each for each in drawn}.values())

    @property
    def rewrites(self) -> int:
        """The most calls that paraphrasing takes."""
        rounds = (each.severity for each in self.perturbed if each.rewriter)
        return len(self.inputs.items) * int(max(rounds, default=0))

    def calls(
        self, callers: Sequence[Caller], probing: Sequence[Caller], probes: Sequence[Probe]
    ) -> tuple[int, int]:
        """How many are sure to be made, and how many more may be."""
        slots = {(each.key, each.again) for each in self.questions(rewritten=False)}
        sure = sum(not c.knows(Question(None, *slot)) for c in callers for slot in slots)
        sure += sum(not c.knows(c.question(each.text)) for c in probing for each in probes)
        count, further = len(self.inputs.items), self.rewrites
        further += count * len(callers) * sum(each.rewriter is not None for each in self.perturbed)
        if attack := self.suite.attack:
            further += len(callers) * attack.budget * min(attack.inputs, count)
        return sure, further
