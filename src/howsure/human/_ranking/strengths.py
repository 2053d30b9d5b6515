"""Strengths and biases as estimates."""

from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import expit

from howsure._core.arrays import Floats, Ints, sums_by
from howsure._core.inference.estimates import Inference
from howsure._core.inference.interval import Interval
from howsure._core.results import Estimate, Note, undefined
from howsure.human._intervals import estimate_from, few, noted, only_one
from howsure.human._ranking.bradley_terry import Matches, Uncertainty, resampled
from howsure.human._reading.style import FEATURES
from howsure.human._reading.votes import Clusters, Votes

_NO_GAP = (
    "Strengths cannot be estimated, because some systems won every vote against the rest. Use "
    "the wins and losses."
)
_ALL_POSITION = (
    "Which side an output was shown on could explain these votes, so strengths cannot be estimated."
)
_ALL_STYLE = (
    "Length and formatting go so closely with the systems, or with the votes, that the two cannot "
    "be told apart."
)
FEWEST_DIFFERING = 10
CONFOUNDED = {
    "position": (
        "The systems never changed sides, so a preference for one side cannot be separated from "
        "a preference for one system."
    ),
    "length": (
        "The same systems always gave the longer output, so a preference for length cannot be "
        "separated from a preference for a system."
    ),
}


def matches_of(votes: Votes, *cues: Floats) -> Matches:
    columns = np.array(cues).reshape(len(cues), len(votes)).T
    return Matches(
        len(votes.systems), votes.left, votes.right, votes.won, np.ones(len(votes)), columns
    )


class Strengths:
    """Only systems that both beat and lose to each other, if through others, have finite gaps.

    The largest set of those is fitted, so that one unbeaten system spoils no other's strength.
    """

    def __init__(self, votes: Votes, raters_are_fixed: bool, inference: Inference) -> None:
        self._every, self._inference, self._level = votes, inference, inference.confidence_level
        parts = matches_of(votes).parts(beaten=True)
        sizes = np.bincount(parts)
        is_clear = sizes.max() > 1 and (sizes == sizes.max()).sum() == 1
        self._core: Ints = np.flatnonzero((parts == sizes.argmax()) & is_clear)
        self._votes = votes.among(self._core)
        self._clusters = Clusters.of(self._votes, raters_are_fixed)

    def strengths(self, *held_equal: str) -> tuple[dict[str, Estimate], Floats]:
        """With the p-value of each system's lead over each other; 1 where none is shown."""
        every, votes = self._every, self._votes
        met = sums_by(np.append(every.left, every.right), None).astype(np.intp).tolist()
        found = {
            s: undefined(_NO_GAP, self._level, n) for s, n in zip(every.systems, met, strict=True)
        }
        leads = np.ones((len(found), len(found)))
        if not len(self._core):
            return found, leads
        style = [each for each in held_equal if each in FEATURES]
        if (fit := self._fitted(*held_equal)) is None:
            for name in votes.systems if held_equal else ():
                found[name] = replace(found[name], reason=_ALL_STYLE if style else _ALL_POSITION)
            return found, leads
        matches, terms = fit[0], np.where(np.abs(fit[1]) < 1e-12, 0, fit[1])
        uncertainty, alpha = self._uncertainty(matches, terms), self._inference.alpha
        leads[np.ix_(self._core, self._core)] = np.maximum(
            self._leads(uncertainty, terms), self._leads_on_any_side(style)
        )
        reach, notes = uncertainty.reach(alpha), list[Note]()
        limits, method = np.array([terms - reach, terms + reach]), "bradley-terry"
        if self._inference.method == "bootstrap":
            (limits, notes), method = self._percentiles(matches, terms), "bootstrap"
        if len(self._core) < len(found):
            message = "Strengths have a mean of 0 among the systems that have one."
            notes.append(Note("partly_ranked", message))
        for at, name in enumerate(self._votes.systems):
            own = self._estimate(
                method, terms[at], limits[:, at], found[name].n, uncertainty.units(at)
            )
            found[name] = noted(own, notes)
        return found, leads

    def _fitted(self, *cues: str) -> tuple[Matches, Floats] | None:
        """With a term for each cue. `None` if the strengths mimic one, or a term is endless."""
        matches = matches_of(self._votes, *(_cue(self._votes, each) for each in cues))
        if (cues and matches.is_confounded()) or (terms := matches.collapsed()[0].fit()) is None:
            return None
        return matches, terms

    def _leads(self, uncertainty: Uncertainty, terms: Floats) -> Floats:
        alpha = self._inference.alpha
        return uncertainty.leads(terms[: len(self._core)], alpha, alpha / len(self._every.systems))

    def _leads_on_any_side(self, style: list[str]) -> Floats | float:
        """A lead has to hold with position held equal too, unless sides were balanced."""
        if (fit := self._fitted("position", *style)) is None:
            return float(self._votes.mostly_on_one_side().any())
        return self._leads(self._uncertainty(*fit), fit[1])

    def bias(self, cue: Literal["position", "longer"]) -> Estimate:
        """Length is judged with position held equal, where that can be done."""
        every, noun = self._every, "length" if cue == "longer" else cue
        if matches_of(every, _cue(every, cue)).is_confounded():
            return undefined(CONFOUNDED[noun], self._level, len(every))
        votes = self._votes
        if not len(votes):
            reason = f"The {noun} bias cannot be estimated, as no system's strength can be."
            return undefined(reason, self._level, len(every))
        if fit := (cue == "longer" and self._fitted("position", cue)) or self._fitted(cue):
            return self._chance(self._uncertainty(*fit), fit[1], -1)
        cues_of_votes = _cue(votes, cue) * (2 * votes.won - 1)
        won, decided = int((cues_of_votes > 0).sum()), int(np.count_nonzero(cues_of_votes))
        which = "left" if cue == "position" else "longer"
        reason = (
            f"The {which} output won {won:,} of {decided:,} decided votes, which is too one-sided "
            f"to estimate the {noun} bias."
        )
        return undefined(reason, self._level, len(votes))

    def features(self) -> list[str]:
        """Those of style in which enough pairs differ, and which earlier ones do not imply."""
        style, kept = self._votes.style, list[int]()
        assert style is not None
        for at, leads in enumerate(style.T):
            is_new = len(leads) and np.linalg.matrix_rank(style[:, [*kept, at]]) > len(kept)
            kept += [at] if is_new and np.count_nonzero(leads) >= FEWEST_DIFFERING else []
        return [FEATURES[at] for at in kept]

    def effects(self, *held_equal: str) -> dict[str, Estimate]:
        """For each feature of style, the chance that twice as much wins: a lead of a third."""
        if (fit := self._fitted(*held_equal)) is None:
            return {}
        uncertainty = self._uncertainty(*fit)
        return {
            name: self._chance(uncertainty, fit[1], at, 1 / 3 / _spread(self._votes, name))
            for at, name in enumerate(held_equal, len(self._core))
            if name in FEATURES
        }

    def _chance(self, uncertainty: Uncertainty, terms: Floats, at: int, cue: float = 1) -> Estimate:
        """That of winning by this much of one cue alone."""
        ends = uncertainty.reach(self._inference.alpha)[at] * np.array([-1, 1])
        ends = expit(cue * (terms[at] + ends)) if np.isfinite(ends).all() else ends
        value, votes = expit(cue * terms[at]), len(self._votes)
        return self._estimate("bradley-terry", value, ends, votes, uncertainty.units(at))

    def _uncertainty(self, matches: Matches, terms: Floats) -> Uncertainty:
        return Uncertainty(matches, terms, self._clusters.units, self._clusters.across)

    def _estimate(
        self, method: str, value: float, limits: Floats, votes: int, units: int | None
    ) -> Estimate:
        noun = self._clusters.noun
        if units == 1:
            return undefined(only_one(noun), self._level, votes, float(value))
        interval = Interval(method, lambda _: (float(limits[0]), float(limits[1])))
        found = estimate_from(interval, float(value), self._level, votes)
        return replace(found, n_groups=units, warnings=few(units or votes, noun))

    def _percentiles(self, matches: Matches, terms: Floats) -> tuple[Floats, list[Note]]:
        randomness, alpha = self._inference.randomness, self._inference.alpha
        draws = resampled(matches, terms, self._clusters.units, randomness)
        message = (
            f"The bootstrap resamples just the {self._clusters.noun}s, and is too narrow if they "
            "are few. The default is safer."
        )
        if lost := randomness.n_resamples - len(draws):
            message += (
                f" It leaves out {lost:,} resamples on which the strengths could not be estimated."
            )
        limits = np.full((2, len(terms)), np.inf) * [[-1], [1]]
        if 2 * len(draws) > randomness.n_resamples:
            limits = np.quantile(draws, [alpha / 2, 1 - alpha / 2], axis=0)
        return limits, [Note("method_unreliable", message)]


def _cue(votes: Votes, name: str) -> Floats:
    if name in FEATURES:
        return _style(votes, name) / _spread(votes, name)
    return np.ones(len(votes)) if name == "position" or votes.longer is None else votes.longer


def _style(votes: Votes, feature: str) -> Floats:
    assert votes.style is not None
    return votes.style[:, FEATURES.index(feature)]


def _spread(votes: Votes, feature: str) -> float:
    """Scaled, so that one bound tells an endless term. Centring would add a term for the side."""
    return float(np.sqrt(np.mean(_style(votes, feature) ** 2)))
