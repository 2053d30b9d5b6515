"""What a search for weak slices hands back."""

from dataclasses import dataclass, field

from howsure._core.arrays import Mask
from howsure._core.results import Estimate, Note
from howsure._core.wording import counted, listed, p_text, printable


@dataclass(frozen=True, kw_only=True)
class WeakSlice:
    """A confirmed weak slice. `rows` and `share` are of all the rows.

    The estimates are from the rows that the search never saw. `loss` is the model's mean loss on
    the slice, `others` its loss on the other rows or the baseline's on the slice, and `gap` their
    difference. `explained` is the share of the model's whole loss that closing that gap would
    remove. `merged` has the rules that were confirmed too, but that overlap and add nothing.
    """

    rule: str
    columns: tuple[str, ...]
    rows: int
    share: float
    loss: Estimate
    others: Estimate
    gap: Estimate
    explained: Estimate
    p_value: float
    p_adjusted: float
    merged: tuple[str, ...] = ()

    def __str__(self) -> str:
        return (
            f"{printable(self.rule)} ({self.share:.1%} of the rows): loss {self.loss.value:.3g} "
            f"against {self.others.value:.3g}, adjusted {p_text(self.p_adjusted)}"
        )


@dataclass(frozen=True, kw_only=True)
class Finding(WeakSlice):
    """`mask` marks the rows of the table that follow the rule."""

    mask: Mask = field(repr=False, compare=False)


@dataclass(frozen=True)
class Missable:
    """A slice with this `share` of the rows is found about 80% of the time at this `gap` in loss.

    `gap_of_groups` is that for a slice of whole groups or blocks of time, and without those the
    same. `None` means that a slice could be missed however weak it is.
    """

    share: float
    gap: float | None
    gap_of_groups: float | None


@dataclass(frozen=True, kw_only=True)
class Effort:
    """What a search looked at, how many `candidates` it tested, and what it could have missed."""

    columns: tuple[str, ...]
    rows_searched: int
    rows_confirming: int
    candidates: int
    missable: tuple[Missable, ...]


@dataclass(frozen=True, kw_only=True)
class Search(Effort):
    """The weak slices that were found. `findings` that explain more of the loss come first."""

    findings: tuple[Finding, ...]
    warnings: tuple[Note, ...] = ()

    def __str__(self) -> str:
        lines = list(map(str, self.findings))
        if not lines:
            sizes = (
                f"{'any gap' if each.gap is None else f'a gap under {each.gap:.2g}'} in "
                f"{each.share:.0%} of the rows"
                for each in self.missable
            )
            lines = [
                f"No clearly weak slice was found in {counted(len(self.columns), 'column')}. The "
                f"search could have missed {listed(sizes, last='or')}."
                + " For a slice made of whole groups, it could have missed larger gaps."
                * any(each.gap != each.gap_of_groups for each in self.missable)
            ]
        return "\n".join([*lines, *map(str, self.warnings)])
