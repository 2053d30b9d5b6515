"""What each perturbation does to the metric, the answers and the confidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from howsure._core.arrays import Ints
from howsure._core.errors import InputError
from howsure._core.inference.comparisons import Tested, judged_together, paired_test
from howsure._core.inference.estimates import infer
from howsure._core.measures.means import Mean
from howsure._core.measures.proportions import Proportion
from howsure._core.results import Comparison, Estimate, Note
from howsure.stress._perturbations.base import PerturbedInputs
from howsure.stress._results import Curve, Example, Outcome, Test
from howsure.stress._scoring.answers import Answer, Answers
from howsure.stress._scoring.labels import Scorer
from howsure.stress._scoring.session import EXAMPLES, Session, System, share_of, untested

_NO_LABELS = "there are no labels, so only changed answers are counted."
# The core's cautions about a pair speak of two systems, and here the pair is before and after.
_REWORDED = {
    "no_disagreement": "The change makes no difference on any of these inputs.",
    "few_disagreements": "The change makes a difference on only a few inputs.",
    "dominant_row": "One input accounts for much of this figure, so it is a rough guide.",
}


@dataclass(frozen=True)
class Effects:
    """With `failures_are_wrong`, a call that fails on a changed input is a wrong answer."""

    session: Session
    scorer: Scorer | None
    margin: float | None
    failures_are_wrong: bool

    def tests(self, conditions: Sequence[PerturbedInputs]) -> list[Test]:
        """The model's effects are one family of tests, as are the baseline's, and their gaps."""
        found = [self._tried(each) for each in conditions]
        families = (
            [self._judged([tested[at] for _, tested in found]) for at in range(len(found[0][1]))]
            if found
            else []
        )
        tests = []
        for at, (test, _) in enumerate(found):
            own, *others = (family[at] for family in families)
            test = replace(test, effect=own)
            if test.baseline is not None:
                baseline = replace(test.baseline, effect=others[0])
                test = replace(test, baseline=baseline, against_baseline=others[1])
            tests.append(test)
        return tests

    def _judged(self, family: Sequence[tuple[Tested, bool]]) -> list[Comparison]:
        """Each test comes with whether its failed calls leave room to call it equivalent."""
        found = judged_together([each for each, _ in family], self.margin if self.scorer else None)
        return [
            replace(each, verdict="inconclusive")
            if each.verdict == "equivalent" and not may
            else each
            for each, (_, may) in zip(found, family, strict=True)
        ]

    def _bears_failures(self, subject: System, sources: Ints, after: Answers) -> bool:
        """Whether the change is within the margin even if the calls that it broke are wrong."""
        before = [subject.originals[at] for at in sources]
        kept = self._scored(before)
        if self.scorer is None or self.margin is None or all(after[at] for at in kept):
            return True
        if subject.reading.is_quantity:
            return False
        design = self.session.design_of(sources[kept])
        try:
            pair = [
                self.scorer.measure([side[at] for at in kept], sources[kept], design)
                for side in (after, before)
            ]
        except InputError:  # Under this metric, no answer is just wrong.
            return False
        change = paired_test(pair[0], pair[1], None, self.session.inference).difference
        return all(e is not None and abs(e) <= self.margin for e in (change.low, change.high))

    def _tried(self, condition: PerturbedInputs) -> tuple[Test, list[tuple[Tested, bool]]]:
        session, sources = self.session, np.empty(0, np.intp)
        stressed: list[Answers] = [[] for _ in session.subjects]
        examples: list[tuple[int, bytes, Example]] = []
        for some, items in condition.changed():
            sources = np.append(sources, some)
            for own, subject in zip(stressed, session.subjects, strict=True):
                own += subject.answers(items)
            last = stressed[0][len(sources) - len(some) :]
            examples = sorted([*examples, *self._examples(some, items, last)], key=lambda e: e[:2])[
                :EXAMPLES
            ]
        outcomes = [
            self._outcome(s, sources, own)
            for s, own in zip(session.subjects, stressed, strict=True)
        ]
        tested = [effect for _, effect in outcomes]
        test = Test(
            **vars(outcomes[0][0]),
            name=condition.test.name,
            severity=condition.severity,
            tried=condition.tried,
            changed=len(sources),
            baseline=outcomes[1][0] if outcomes[1:] else None,
            examples=tuple(example for *_, example in examples),
        )
        bears = [
            self._bears_failures(s, sources, own)
            for s, own in zip(session.subjects, stressed, strict=True)
        ]
        gaps = [(self._between(sources, stressed), all(bears)) for _ in outcomes[1:]]
        return test, [*zip(tested, bears, strict=True), *gaps]

    def _examples(
        self, sources: Ints, items: Sequence[object], answers: Answers
    ) -> Iterator[tuple[int, bytes, Example]]:
        """Answers that went from right to wrong come first, then other flips, then failures."""
        session, model = self.session, self.session.subjects[0]

        def rank(place: int) -> tuple[int, bytes]:
            source = int(sources[place])
            before, after, key = (
                model.originals[source],
                answers[place],
                session.inputs.key(items[place]),
            )
            if before is None or after is None:
                return 4 if before is None else 2, key
            if not model.reading.flipped(before, after):
                return 3, key
            return int(
                not (self.scorer and before.value is None and self.scorer.is_right(before, source))
            ), key

        for order, place in sorted((rank(place), place) for place in range(len(items)))[:EXAMPLES]:
            source = sources[place]
            pair, said = (
                (session.inputs.items[source], items[place]),
                (model.originals[source], answers[place]),
            )
            yield (
                *order,
                session.example(
                    pair, said, None if session.truth is None else session.truth[source]
                ),
            )

    def _outcome(self, subject: System, sources: Ints, after: Answers) -> tuple[Outcome, Tested]:
        inference, before = self.session.inference, [subject.originals[at] for at in sources]
        kept = np.flatnonzero(
            [a is not None and b is not None for a, b in zip(before, after, strict=True)]
        )
        pairs = [
            (a, b) for a, b in zip(before, after, strict=True) if a is not None and b is not None
        ]
        reason = "every call failed." if len(sources) else "no input changed."
        design = self.session.design_of(sources[kept])
        flips = share_of(
            [subject.reading.flipped(*pair) for pair in pairs], design, inference, reason
        )
        nothing = untested(reason if self.scorer or not pairs else _NO_LABELS, inference)
        original, stressed, tested = nothing, nothing, _without_test(nothing)
        scored = self._scored(before) if self.failures_are_wrong else kept
        if self.scorer is not None and len(scored):
            rows, own = sources[scored], self.session.design_of(sources[scored])
            new, old = (
                self.scorer.measure([side[at] for at in scored], rows, own)
                for side in (after, before)
            )
            stressed, original = (infer([each], inference).estimate for each in (new, old))
            tested = paired_test(new, old, self.scorer.metric.direction, inference)
            tested = replace(tested, difference=_reworded(tested.difference))
        if failed := len(sources) - len(scored):
            message = (
                f"This leaves out {failed:,} of {len(sources):,} inputs, on which a call failed."
            )
            notes = (*tested.difference.warnings, Note("calls_failed", message))
            tested = replace(tested, difference=replace(tested.difference, warnings=notes))
        outcome = Outcome(
            failed=len(sources) - len(kept),
            original=original,
            stressed=stressed,
            effect=tested.judged(None, None),
            flips=flips,
            confidence=self._confidence(pairs, sources[kept]),
        )
        return outcome, tested

    @staticmethod
    def _scored(answers: Answers) -> Ints:
        return np.flatnonzero([each is not None for each in answers])

    def _confidence(self, pairs: Sequence[tuple[Answer, Answer]], sources: Ints) -> Estimate | None:
        sureness = np.array([[a.confidence, b.confidence] for a, b in pairs], np.float64)
        if not len(pairs) or not ((sureness >= 0) & (sureness <= 1)).all():
            return None
        before, after = (Mean(self.session.design_of(sources), each) for each in sureness.T)
        pair = [after.under(before.design), before]
        return _reworded(infer(pair, self.session.inference).estimate)

    def _between(self, sources: Ints, stressed: Sequence[Answers]) -> Tested:
        """The model minus the baseline, on the inputs that both have answered."""
        subjects, inference = self.session.subjects, self.session.inference
        sides = [*([s.originals[at] for at in sources] for s in subjects), *stressed]
        needed = sides[:2] if self.failures_are_wrong and self.scorer else sides
        kept = np.flatnonzero([None not in row for row in zip(*needed, strict=True)])
        if not len(kept):
            return _without_test(untested("no changed input has both answers.", inference))
        design, sides = (
            self.session.design_of(sources[kept]),
            [[s[at] for at in kept] for s in sides],
        )
        if self.scorer is not None:
            own, theirs = (self.scorer.measure(each, sources[kept], design) for each in sides[2:])
            return paired_test(own, theirs, self.scorer.metric.direction, inference)
        flips = [
            Proportion(
                design,
                np.array(
                    [
                        subject.reading.flipped(a, b)
                        for a, b in zip(old, new, strict=True)
                        if a and b
                    ]
                ),
            )
            for subject, old, new in zip(subjects, sides[:2], sides[2:], strict=True)
        ]
        return paired_test(flips[0], flips[1], "lower", inference)


def _reworded(change: Estimate) -> Estimate:
    notes = (Note(each.code, _REWORDED.get(each.code, each.message)) for each in change.warnings)
    return replace(change, warnings=tuple(notes))


def _without_test(nothing: Estimate) -> Tested:
    return Tested(nothing, None, 0, None, 0, None)


def curves_of(
    tests: Sequence[Test], conditions: Sequence[PerturbedInputs], sign: int
) -> Iterator[Curve]:
    """`sign` is that of a change that is good, or 0 if that is not known."""
    measures = {each.test.name: each.test.measure for each in conditions}
    for name, own in groupby(tests, lambda test: test.name):
        effects = [(test.severity, test.effect) for test in own if test.effect.margin is not None]
        passing = [
            (s, e) for s, e in effects if -sign * (e.difference.value or 0) > (e.margin or 0)
        ]
        shown = [severity for severity, e in passing if e.verdict == "worse" and e.exceeds_margin]
        passes = min((severity for severity, _ in passing), default=None)
        yield Curve(
            name=name, measure=measures[name], passes=passes, shown=min(shown, default=None)
        )
