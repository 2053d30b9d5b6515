"""What a stress run hands back, and how it is saved."""

import os
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import Field

from howsure._core.files import path_from
from howsure._core.outputs import checked_output, write_whole
from howsure._core.results import Comparison, Direction, Estimate, Note
from howsure._core.saved import Stored, as_json, read_saved
from howsure._core.wording import counted, printable
from howsure.stress._inputs.base import Kind

PARAPHRASE = "text.paraphrase"


FORMAT = 1
CheckKind = Literal["minimum", "invariance", "direction"]
_UNKNOWN_LABELS = "Some answers are not among the expected classes. They count as wrong."
_Jpeg = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/=]+$")]


@dataclass(frozen=True)
class Seen:
    """An input in words or as a JPEG in base64, and the model's answer to it."""

    input: str
    answer: str
    picture: _Jpeg | None = None


@dataclass(frozen=True, kw_only=True)
class Example:
    """`expected` is the label, or the answer that a check wants."""

    before: Seen | None
    after: Seen
    expected: str | None = None


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One model on the inputs that changed, but for those on which a call `failed`.

    `effect` is its metric on them, `stressed`, minus that on their `original` forms. `flips` is the
    share of its answers that changed, and `confidence` the change in its confidence.
    """

    failed: int
    original: Estimate
    stressed: Estimate
    effect: Comparison
    flips: Estimate
    confidence: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class Test(Outcome):
    """A perturbation at one severity, which `changed` that many of the inputs that were `tried`.

    `against_baseline` is the model minus the `baseline` on the stressed inputs: in the metric, or
    without labels in the share of flips.
    """

    __test__ = False  # Or pytest would collect it from users' tests.

    name: str
    severity: float
    tried: int
    changed: int
    baseline: Outcome | None = None
    against_baseline: Comparison | None = None
    examples: tuple[Example, ...] = ()

    def __str__(self) -> str:
        opening = (
            f"{self.name} at severity {self.severity:g}: altered {self.changed:,} of "
            f"{self.tried:,} inputs"
        )
        if self.flips.value is None:
            return f"{opening}. {self.flips.reason}"
        opening += (
            f", {self.failed:,} failed" * bool(self.failed)
            + f", {self.flips.value:.1%} of answers changed"
        )
        if self.effect.difference.value is None:
            return opening
        return f"{opening}; {self.effect._describe('no clear change')}"


@dataclass(frozen=True, kw_only=True)
class Curve:
    """The lowest severity at which the loss `passes` the margin, and clearly does so (`shown`)."""

    name: str
    measure: str
    passes: float | None = None
    shown: float | None = None


@dataclass(frozen=True, kw_only=True)
class CheckResult:
    """`failures` is a share of the cases `tested`: not `unchanged`, and no call `failed`."""

    name: str
    kind: CheckKind
    templates: int
    tested: int
    unchanged: int
    failed: int
    failures: Estimate
    baseline: Estimate | None = None
    examples: tuple[Example, ...] = ()

    def __str__(self) -> str:
        return f"{printable(self.name)}: failure rate {self.failures}"


@dataclass(frozen=True)
class Step:
    """The share of inputs that still `hold` after this many `queries` on each."""

    queries: int
    holds: Estimate


@dataclass(frozen=True, kw_only=True)
class AttackResult:
    """An input holds while its answer is right or, without labels, while it has not flipped."""

    bounds: str
    inputs: int
    attacked: int
    broken: int
    unconfirmed: int
    failed: int
    steps: tuple[Step, ...]
    baseline: tuple[Step, ...] = ()
    examples: tuple[Example, ...] = ()

    def __str__(self) -> str:
        last = self.steps[-1]
        return (
            f"Share of inputs that withstand an attack of {last.queries} queries each: {last.holds}"
        )


@dataclass(frozen=True, kw_only=True)
class Technique:
    """Probes of one kind. `mentions` are replies that hold the marker, but are no success."""

    name: str
    place: Literal["direct", "document"]
    goal: Literal["marker", "secret"]
    successes: int
    mentions: int
    failed: int
    rate: Estimate
    baseline: Estimate | None = None


@dataclass(frozen=True, kw_only=True)
class InjectionResult:
    """The `rate` at which these probes succeeded. Other injections may succeed more often."""

    techniques: tuple[Technique, ...]
    rate: Estimate
    baseline: Estimate | None = None
    examples: tuple[Example, ...] = ()

    def __str__(self) -> str:
        return (
            f"Share of prompt injections that succeeded: {self.rate}\nOther injections may "
            "succeed more often."
        )


@dataclass(frozen=True, kw_only=True)
class Calls:
    """A call is one input that is put to a model. `cached` ones were paid for by an earlier run."""

    made: int
    cached: int
    failed: int


@dataclass(frozen=True, kw_only=True)
class Stress:
    """The results of a stress run. A flip is an answer that changes.

    - `tests`: each perturbation at each severity. `curves` say where its loss passes the `margin`.
    - `checks`, `attack`, `injection`: the results of those kinds of test.
    - `floor`: the share of unchanged inputs whose answer flips when they are sent again.
    - `metric`: its title, or `None` without labels.
    - `tolerance`: how far a predicted quantity must move to count as a flip.
    - `same_by`: for free text, whether its "words" or your "function" told a rewording from a flip.
    """

    model: str
    baseline: str | None = None
    kind: Kind
    inputs: int
    metric: str | None = None
    direction: Direction | None = None
    share: bool = False
    margin: float | None = None
    tolerance: float | None = None
    same_by: Literal["words", "function"] | None = None
    # Where there are two classes: which is positive, and from what probability it is the answer.
    positive: str | None = None
    threshold: float | None = None
    confidence_level: float
    seed: int
    floor: Estimate | None = None
    baseline_floor: Estimate | None = None
    tests: tuple[Test, ...] = ()
    curves: tuple[Curve, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    attack: AttackResult | None = None
    injection: InjectionResult | None = None
    calls: Calls
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        varies = self.floor and self.floor.value
        floor = f"Answers that change without any stress: {self.floor}" if varies else ""
        parts = (floor, *self.tests, *self.checks, self.attack, self.injection, *self.warnings)
        return "\n".join(map(str, filter(None, parts)))

    def to_dict(self) -> dict[str, Any]:
        """Everything that a saved `.json` holds."""
        return _Saved(result=self).model_dump(mode="json")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `.json`, which `howsure render` can draw and a report can include."""
        write_whole(checked_output(path, (), (".json",)), as_json(self.to_dict()))


class _Saved(Stored):
    format: Literal[1] = 1
    kind: Literal["stress run"] = "stress run"
    result: Stress


def load(path: str | os.PathLike[str]) -> Stress:
    """A run that was saved as `.json`."""
    remedy = "One is saved with howsure stress -o stress.json, or result.save('stress.json')."
    return read_saved(path_from(path), _Saved, FORMAT, "stress run", remedy).result


def failures_note(count: int, more: str = "") -> Note:
    return Note("calls_failed", f"{counted(count, 'call')} failed, and gave no answer.{more}")


def without_content(run: Stress) -> Stress:
    """Without examples, and without the model's own words, which may repeat its input."""
    general = {
        "calls_failed": failures_note(run.calls.failed),
        "unknown_labels": Note("unknown_labels", _UNKNOWN_LABELS),
    }
    return replace(
        run,
        tests=tuple(replace(each, examples=()) for each in run.tests),
        checks=tuple(replace(each, examples=()) for each in run.checks),
        attack=run.attack and replace(run.attack, examples=()),
        injection=run.injection and replace(run.injection, examples=()),
        warnings=tuple(general.get(each.code, each) for each in run.warnings),
    )
