"""From features and losses to confirmed, merged and ranked findings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from howsure._core.arrays import Ints, Mask
from howsure._core.data.features import Feature
from howsure._core.inference.estimates import Inference
from howsure._core.inference.multiplicity import adjusted
from howsure._core.results import Note
from howsure.slices._search.bins import Binned
from howsure.slices._search.confirm import Losses, explained, tried
from howsure.slices._search.results import Finding, Search
from howsure.slices._search.rules import FEWEST_ROWS, Rule, RuleSearch
from howsure.slices._search.splitting import Halves, missable, steadied


def are_too_few(searched: int, confirming: int) -> bool:
    return min(searched, confirming) < 2 * FEWEST_ROWS


def binned(features: Iterable[Feature]) -> list[Binned]:
    """One at a time, and without their values, which take eight times the room."""
    bins = (Binned.of(aspect) for each in features for aspect in each.with_aspects())
    return [replace(each, feature=replace(each.feature, values=np.empty(0))) for each in bins]


def searched(
    features: Sequence[Binned], places: Ints, losses: Losses, inference: Inference
) -> Search:
    """`places` says where each of the losses' rows stands among those of the features."""
    halves = Halves.of(losses.design, inference.randomness.generator())
    searching, confirming = (losses.take(rows) for rows in (halves.searching, halves.confirming))
    rules, notes = [], []
    if is_too_small := are_too_few(searching.design.n, confirming.design.n):
        message = f"There are too few {losses.design.unit_name}s to search some and test on others."
        notes.append(Note("too_few_to_search", message))
    else:
        alone = losses.baseline is None
        guide = steadied(searching.excess, searching.design, by_group=alone)
        rows, weights = places[halves.searching], searching.design.weights
        rules = list(RuleSearch(features, rows, guide, weights, None if alone else 0).candidates())
    judge = _Confirmer(features, places, losses, places[halves.confirming], confirming, inference)
    room = 0 if is_too_small else losses.bounds[1] - losses.design.mean(losses.own)
    return Search(
        columns=tuple(dict.fromkeys(each.feature.column for each in features)),
        rows_searched=searching.design.n,
        rows_confirming=confirming.design.n,
        candidates=len(rules),
        missable=missable(searching.excess, searching.design, len(features), room),
        findings=tuple(
            sorted(judge.merged(judge.confirmed(rules)), key=judge.excess, reverse=True)
        ),
        warnings=tuple(notes),
    )


@dataclass(frozen=True, eq=False)
class _Confirmer:
    """`held_out` are the places of the `confirming` rows, as `places` are of them all."""

    features: Sequence[Binned]
    places: Ints
    losses: Losses
    held_out: Ints
    confirming: Losses
    inference: Inference

    def confirmed(self, rules: Sequence[Rule]) -> Iterator[Finding]:
        masks = [self._following(rule) for rule in rules]
        trials = [tried(self.confirming, mask[self.held_out], self.inference) for mask in masks]
        p_values = adjusted([each.p_value if each else 1.0 for each in trials], "holm")
        for rule, mask, trial, p in zip(rules, masks, trials, p_values, strict=True):
            if trial is None or p is None or p > self.inference.alpha:
                continue
            parts = [(self.features[at], rule[at]) for at in sorted(rule)]
            yield Finding(
                rule=" and ".join(feature.words(chosen) for feature, chosen in parts),
                columns=tuple(dict.fromkeys(feature.feature.column for feature, _ in parts)),
                rows=int(np.count_nonzero(mask[self.places])),
                share=self.losses.design.mean(mask[self.places]),
                explained=explained(self.confirming, mask[self.held_out], self.inference),
                p_adjusted=p,
                mask=mask,
                **vars(trial),
            )

    def merged(self, findings: Iterable[Finding]) -> list[Finding]:
        """One that overlaps earlier ones stands only if what it adds to them is weak too."""
        kept: list[Finding] = []
        for finding in findings:
            shared = [np.count_nonzero(finding.mask & each.mask) for each in kept]
            if any(shared) and not self._adds_to(kept, finding):
                at = int(np.argmax(shared))
                kept[at] = replace(kept[at], merged=(*kept[at].merged, finding.rule))
            else:
                kept.append(finding)
        return kept

    def _adds_to(self, kept: Sequence[Finding], finding: Finding) -> bool:
        covered = np.any([each.mask for each in kept], axis=0)
        if 2 * np.count_nonzero(finding.mask & covered) > np.count_nonzero(finding.mask):
            return False
        rest = np.flatnonzero(~covered[self.held_out])
        trial = tried(self.confirming.take(rest), finding.mask[self.held_out][rest], self.inference)
        return trial is not None and trial.p_value <= self.inference.alpha

    def excess(self, finding: Finding) -> float:
        """In proportion to the share that it explains, which negative losses do not have."""
        return self.confirming.design.mean(finding.mask[self.held_out]) * (finding.gap.value or 0)

    def _following(self, rule: Rule) -> Mask:
        inside = [chosen[self.features[at].codes] for at, chosen in rule.items()]
        return np.asarray(np.all(inside, axis=0))
