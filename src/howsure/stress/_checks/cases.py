"""The cases of a behavioural check, and how often a model fails them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.data.design import Design
from howsure._core.errors import InputError
from howsure._core.results import Estimate, Note
from howsure._core.wording import listed, quoted
from howsure._tasks.classification.reading.class_names import classes_option
from howsure.stress._checks.checklist import SLOT, Check, list_of
from howsure.stress._inputs.base import Inputs, generator_for
from howsure.stress._perturbations.base import Perturbation, perturbed
from howsure.stress._results import CheckResult
from howsure.stress._scoring.answers import Answer, Answers, same_label
from howsure.stress._scoring.session import EXAMPLES, Session, System, share_of

# A probability may move this far the wrong way, and a direction check still passes.
_SLACK = 0.01

_NUMBERED = re.compile(r"(?i)(label_)?\d+(\.0)?")


@dataclass(frozen=True, eq=False)
class Cases:
    """Each case is made from the template, or the input, that `sources` has for it.

    `before` is `None` throughout for a minimum check. Cases that did not change are only counted.
    """

    check: Check
    sources: Ints
    before: list[Any]
    after: list[Any]
    unchanged: int

    @classmethod
    def of(cls, check: Check, inputs: Inputs, seed: int) -> Self:
        pairs = (
            list(_filled(check, seed))
            if check.templates
            else [(at, item, None) for at, item in enumerate(inputs.items)]
        )
        if isinstance(change := check.change, Perturbation):
            apply, severity = change._bound_to(inputs), change.severities[-1]
            seed_keys = inputs.seed_keys(old for _, old, _ in pairs)
            rngs = (generator_for(seed, check.name, key) for key in seed_keys)
            pairs = [
                (at, old, perturbed(change.name, apply, inputs, old, severity, rng))
                for (at, old, _), rng in zip(pairs, rngs, strict=True)
            ]
        elif check.kind == "minimum":
            pairs = [(at, None, text) for at, text, _ in pairs]
        kept = [p for p in pairs if p[1] is None or inputs.key(p[1]) != inputs.key(p[2])]
        sources = np.array([p[0] for p in kept], np.intp)
        return cls(
            check, sources, [p[1] for p in kept], [p[2] for p in kept], len(pairs) - len(kept)
        )

    @property
    def items(self) -> list[Any]:
        return [each for each in (*self.before, *self.after) if each is not None]

    def result(self, session: Session, notes: list[Note]) -> CheckResult:
        said = [self._said(system) for system in session.systems]
        verdicts = [
            self._verdicts(system, *own, notes)
            for system, own in zip(session.systems, said, strict=True)
        ]
        own, *others = (self._rate(session, each) for each in verdicts)
        failing = [at for at, passes in enumerate(verdicts[0]) if passes is False]
        # One from each template first, since those of one template are much alike.
        firsts = dict(zip(self.sources[failing][::-1].tolist(), failing[::-1], strict=True))
        shown = list(dict.fromkeys([*sorted(firsts.values()), *failing]))[:EXAMPLES]
        before, after = said[0]
        return CheckResult(
            name=self.check.name,
            kind=self.check.kind,
            templates=len(self.check.templates),
            tested=own.n,
            unchanged=self.unchanged,
            failed=verdicts[0].count(None),
            failures=own,
            baseline=others[0] if others else None,
            examples=tuple(
                session.example(
                    (self.before[at], self.after[at]), (before[at], after[at]), self.check.expect
                )
                for at in shown
            ),
        )

    def _said(self, system: System) -> tuple[Answers, Answers]:
        after = system.answers(self.after)
        return after if self.check.kind == "minimum" else system.answers(self.before), after

    def _verdicts(
        self, system: System, before: Answers, after: Answers, notes: list[Note]
    ) -> list[bool | None]:
        """Whether each case passes; `None` where a call failed."""
        answers = [each for each in (*system.originals, *before, *after) if each is not None]
        named = (name for each in answers for name in each.chances or [each.label])
        classes = [name for name in dict.fromkeys(named) if name is not None]
        wanted = self.check.expect
        if wanted is not None and classes and not any(same_label(c, wanted) for c in classes):
            message = (
                f"The check {quoted(self.check.name)} expects {quoted(wanted)}, but "
                f"{system.caller.model.name} never gives that class: it has "
                f"{listed(map(quoted, classes))}."
            )
            # A model may just never give that class, unless it names its classes in another way.
            are_numbers = all(_NUMBERED.fullmatch(each) for each in classes)
            labelled = system.reader.classes
            is_foreign = (
                labelled.find(wanted) is None
                if len(labelled)
                else are_numbers and not _NUMBERED.fullmatch(str(wanted))
            )
            if answers[0].chances or is_foreign:
                naming = classes_option({"ANSWER": "CLASS"})
                raise InputError(f"{message} Correct the check, or say {naming} for each answer.")
            notes.append(Note("unknown_labels", message))
        return [
            self._passes(system, a, b, classes) if a and b else None
            for a, b in zip(before, after, strict=True)
        ]

    def _passes(self, system: System, before: Answer, after: Answer, classes: list[str]) -> bool:
        check, reader = self.check, system.reader
        if after.label is None and after.value is None:
            return False
        if check.expect is not None and after.value is not None:
            return not reader.flipped(Answer(value=self._number(check.expect)), after)
        if check.expect is not None:
            return same_label(after.label, check.expect)
        if check.rises is None and check.falls is None:
            return reader.flipped(before, after) == (check.kind == "direction")
        label, sign = (check.falls, -1) if check.rises is None else (check.rises, 1)
        if before.value is not None and after.value is not None:
            return sign * (after.value - before.value) >= -reader.tolerance
        old, new = (each.chance_of(str(label), classes) for each in (before, after))
        if old is None or new is None:
            raise InputError(
                f"The check {quoted(check.name)} needs the model's probability of {quoted(label)}. "
                f"The classes that it gives are {listed(map(quoted, classes))}."
            )
        return sign * (new - old) >= -_SLACK

    def _number(self, expected: Any) -> float:
        try:
            return float(expected)
        except (TypeError, ValueError):
            raise InputError(
                f"The check {quoted(self.check.name)} has to expect a number."
            ) from None

    def _rate(self, session: Session, verdicts: list[bool | None]) -> Estimate:
        """Cases of one template are one group."""
        sources = self.sources[[each is not None for each in verdicts]]
        if not self.check.templates:
            design = session.design_of(sources)
        elif len(np.unique(sources)) == len(sources):
            design = Design(len(sources))
        else:
            design = Design(len(sources), groups=sources, n_groups=len(self.check.templates))
        reason = "every call failed." if verdicts else "no case changed."
        return share_of(
            [not each for each in verdicts if each is not None], design, session.inference, reason
        )


def _filled(check: Check, seed: int) -> Iterator[tuple[int, Any, Any]]:
    """Each template's number, a filling of it, and what that becomes if the check itself says."""
    for number, template in enumerate(check.templates):
        other = check.becomes[number] if check.becomes else template
        slots = list(dict.fromkeys(SLOT.findall(template + other)))
        lists = [list_of(slot, check.words) or () for slot in slots]
        rng, sizes = generator_for(seed, template, b""), list(map(len, lists))
        if math.prod(sizes) <= 10 * check.cases:
            choices = rng.permutation(list(np.ndindex(*sizes))).tolist() if slots else [[]]
        else:
            choices = rng.integers(sizes, size=(10 * check.cases, len(slots))).tolist()
        for choice in list(dict.fromkeys(map(tuple, choices)))[: check.cases]:
            filling = {
                slot: str(words[at]) for slot, words, at in zip(slots, lists, choice, strict=True)
            }
            changed = dict(filling)
            if check.vary:
                at = slots.index(check.vary)
                changed[check.vary] = str(
                    lists[at][(choice[at] + rng.integers(1, max(sizes[at], 2))) % sizes[at]]
                )
            yield number, _fill(template, filling), _fill(other, changed)


def _fill(template: str, filling: dict[str, str]) -> str:
    return SLOT.sub(lambda slot: filling[slot[1]], template)
