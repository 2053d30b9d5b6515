"""What a calculation hands back: an estimate, a comparison, and the notes on them."""

from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

from howsure._core.wording import counted, decimals, p_text, percent

Verdict = Literal["better", "worse", "higher", "lower", "equivalent", "inconclusive"]
# Which values of a metric are good. "zero" is for bias; None means that nobody has said.
Direction = Literal["higher", "lower", "zero"]
_Result = TypeVar("_Result", "Estimate", "Comparison")
# How the reason opens where there is no figure because nothing was tried.
NOT_TESTED = "Not tested"

# Notes with these codes only tell how the input was read. All others are warnings.
ROUTINE_CODES = frozenset(
    {
        "labels_matched",
        "renormalised",
        "ranking_scores",
        "groups_of_one",
        "slices_merged",
        "method_partly_used",
        "baseline_skipped",
        "label_studio",
        "signature",
        "cells_read",
    }
)


@dataclass(frozen=True)
class Note:
    """Something that a reader should know. Programs can rely on `code`; `message` may change."""

    code: str
    message: str

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A number with its confidence interval.

    - `value`, `low`, `high`: the number and its interval. Each is `None` if undefined or infinite,
      and `reason` then says why.
    - `confidence_level`: the interval's level.
    - `n`: the rows behind the number; for recall, the positive ones.
    - `n_groups`: the groups or blocks of time that those rows come from, if any.
    - `effective_n`: how many independent, equally weighted rows would be as informative. It is
      `None` for plain rows, and for methods that give no such figure.
    - `method`: the name of the method behind the interval.
    - `warnings`: notes, each with a stable `code` and a `message`.
    """

    value: float | None
    low: float | None
    high: float | None
    confidence_level: float
    n: int
    method: str
    reason: str | None = None
    warnings: tuple[Note, ...] = ()
    n_groups: int | None = None
    effective_n: float | None = None

    def __str__(self) -> str:
        return self._describe(sign="") + "".join(f"\n{note}" for note in self.warnings)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _describe(self, sign: str) -> str:
        size = f"n = {self.n:,}"
        if self.n_groups is not None:
            size += f" in {counted(self.n_groups, 'group')}"
        if self.value is None:
            return f"undefined, {size}. {self.reason}"
        places = decimals(self.value, self.low, self.high)
        style = f"{sign}.{max(places, 3) if abs(self.value) <= 1 else places}f"
        if places > 12 or abs(self.value) >= 1e15:
            style = f"{sign}.4g"
        if self.low is None or self.high is None:
            return f"{self.value:{style}} (no interval), {size}. {self.reason}"
        interval = f"{percent(self.confidence_level)} CI {self.low:{style}} to {self.high:{style}}"
        return f"{self.value:{style}} ({interval}), {size}"


def undefined(reason: str | None, level: float, n: int, value: float | None = None) -> Estimate:
    """Without a value, or with one that has no interval."""
    return Estimate(
        value=value, low=None, high=None, confidence_level=level, n=n, method="none", reason=reason
    )


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A difference on the same rows, model minus baseline, with its test and verdict.

    - `difference`: an `Estimate` of the model minus the baseline.
    - `p_value`, `p_adjusted`: the two-sided p-value, before and after correcting for the other
      tests made with it.
    - `verdict`: "better" or "worse" ("higher" or "lower" if neither is known to be good);
      "equivalent" if the whole interval lies within the margin; or "inconclusive", which is printed
      as "too close to call".
    - `margin`, `exceeds_margin`: the margin, and whether the difference is clearly larger than it,
      after the same correction. Both are `None` without a margin.
    - `disagreements`: for a metric of decisions, the rows on which one system is right and the
      other wrong; for recall, among the positive rows.
    - `rows_needed`, `rows_needed_for`: for an inconclusive result, about how many rows like these
      would settle it 80% of the time, by showing a "difference" or "equivalence".
    """

    difference: Estimate
    p_value: float | None
    p_adjusted: float | None
    verdict: Verdict
    margin: float | None = None
    exceeds_margin: bool | None = None
    disagreements: int | None = None
    rows_needed: int | None = None
    rows_needed_for: Literal["difference", "equivalence"] | None = None

    def __str__(self) -> str:
        line = self._describe("too close to call")
        if self.p_value is not None:
            line += f", {p_text(self.p_value)}"
        if self.p_adjusted is not None and self.p_adjusted != self.p_value:
            line += f" (adjusted {p_text(self.p_adjusted)})"
        return "\n".join([line, *self._remarks(), *map(str, self.difference.warnings)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _describe(self, inconclusive: str) -> str:
        verdict = inconclusive if self.verdict == "inconclusive" else self.verdict
        return f"{verdict}: {self.difference._describe(sign='+')}"

    def _remarks(self) -> list[str]:
        if self.verdict == "equivalent":
            return [f"The whole interval lies within the margin of {self.margin:g}."]
        if self.verdict != "inconclusive":
            if self.margin is None:
                return ["To learn whether the difference is large enough to matter, set a margin."]
            size = "is clearly larger" if self.exceeds_margin else "may be smaller"
            return [f"The difference {size} than the margin of {self.margin:g}."]
        if self.rows_needed is None:
            return []
        aim = "detect a difference of this size"
        if self.rows_needed_for == "equivalence":
            aim = "show that the difference is within the margin"
        return [f"About {self.rows_needed:,} rows would {aim} 80% of the time."]


def as_base(result: object, kind: type[_Result]) -> _Result:
    """Without the fields that a report adds to it."""
    return kind(**{each.name: getattr(result, each.name) for each in fields(kind)})
