"""Simulated raters, voters and participants: what each kind of study is asked, and the truth.

A row of the sample is an item. True values come from a very large number of items, and where
raters are drawn afresh for each study, from a fresh rater for each of those.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, ndtr
from sklearn.linear_model import LogisticRegression

import howsure as hs
from benchmarks.coverage.topics import Findings, Sample, Study

FIVE_POINTS, NEAR_THE_TOP = (-1.3, -0.5, 0.4, 1.2), (-2.6, -2.1, -1.7, -1.2)


@dataclass(frozen=True)
class People:
    name: str

    def __str__(self) -> str:
        return self.name

    def rows(self, latents: np.ndarray, _: np.random.Generator) -> tuple[np.ndarray, list[Any]]:
        return latents[:, 1], [latents[:, 2]]


def _rng(sample: Sample) -> np.random.Generator:
    return np.random.default_rng([sample.options.get("seed", 0), len(sample.y)])


def _chosen(rng: np.random.Generator, rows: int, pool: int, each: int) -> np.ndarray:
    """For each row, some of the pool, none twice."""
    return rng.random((rows, pool)).argsort(axis=1)[:, :each]


def _limits(found: dict[str, hs.Estimate]) -> Findings:
    return {name: (each.low, each.high) for name, each in found.items()}


@dataclass(frozen=True)
class Panel(People):
    """Ratings are a latent cut at `cuts`, of which the item has the share `shared`."""

    cuts: tuple[float, ...]
    shared: float
    pool: int
    each: int
    leniency: float = 0.0
    drawn_afresh: bool = False

    @property
    def scale(self) -> str:
        return "interval" if not self.cuts else "nominal" if len(self.cuts) < 4 else "ordinal"

    def ratings(self, sample: Sample, offsets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        noise = np.sqrt(1 - self.shared) * rng.normal(size=offsets.shape)
        latent = np.sqrt(self.shared) * sample.y[:, None] + self.leniency * offsets + noise
        return np.digitize(latent, self.cuts).astype(float) if self.cuts else latent


def _agreement_truths(sample: Sample, panel: Panel) -> dict[str, float]:
    rng, count = _rng(sample), len(sample.y)
    if panel.drawn_afresh:
        a, b = panel.ratings(sample, rng.normal(size=(count, 2)), rng).T
        return {"ICC(2,1)": np.corrcoef(a, b)[0, 1]}
    raters = _chosen(rng, count, panel.pool, 2) if panel.pool > 2 else np.tile([0, 1], (count, 1))
    both = panel.ratings(sample, np.linspace(-1, 1, panel.pool)[raters], rng)
    (a, b), pooled = both.T, both.ravel()
    _, places, counts = np.unique(pooled, return_inverse=True, return_counts=True)
    ranks, shares = (counts.cumsum() - counts / 2)[places].reshape(both.shape), counts / len(pooled)
    raw, by_chance = np.mean(a == b), shares @ shares

    def explained(pairs: np.ndarray) -> float:
        return 1 - np.mean(np.diff(pairs) ** 2) / (2 * pairs.var())

    fleiss = (raw - by_chance) / (1 - by_chance)
    alphas = {"nominal": fleiss, "ordinal": explained(ranks), "interval": explained(both)}
    found = {"Krippendorff's alpha": alphas[panel.scale]}
    if panel.cuts:
        gwet = (1 - by_chance) / len(panel.cuts)
        found |= {
            "raw agreement": raw,
            "Fleiss' kappa": fleiss,
            "Gwet's AC1": (raw - gwet) / (1 - gwet),
        }
    if panel.cuts and panel.pool == 2:
        alike = sum(np.mean(a == each) * np.mean(b == each) for each in range(len(shares)))
        found["Cohen's kappa"] = (raw - alike) / (1 - alike)
    if panel.scale != "nominal":
        means = np.bincount(raters.ravel(), pooled) / np.bincount(raters.ravel())
        found["ICC(3,1)"] = explained(both - means[raters])
        if not panel.leniency:
            found["ICC(1,1)"] = explained(both)
        if panel.pool == 2:
            apart = a.var() + b.var() + (a.mean() - b.mean()) ** 2
            found["weighted kappa"] = 1 - np.mean((a - b) ** 2) / apart
    return found


_COEFFICIENTS = {
    "raw agreement": "raw",
    "Krippendorff's alpha": "krippendorff_alpha",
    "Cohen's kappa": "cohen_kappa",
    "weighted kappa": "weighted_kappa",
    "Fleiss' kappa": "fleiss_kappa",
    "Gwet's AC1": "gwet_ac1",
    "ICC(1,1)": "icc_1",
    "ICC(2,1)": "icc_2",
    "ICC(3,1)": "icc_3",
}


def _agreement(sample: Sample, panel: Panel, truths: dict[str, float]) -> Findings:
    rng, count = _rng(sample), len(sample.y)
    raters = _chosen(rng, count, panel.pool, panel.each)
    offsets = rng.normal(size=panel.pool) if panel.drawn_afresh else np.linspace(-1, 1, panel.pool)
    table = {
        "item": np.arange(count).repeat(panel.each),
        "rater": raters.ravel(),
        "rating": panel.ratings(sample, offsets[raters], rng).ravel(),
    }
    if group := "group" if "groups" in sample.options else None:
        table[group] = sample.options["groups"].repeat(panel.each)
    levels = range(len(panel.cuts) + 1) if panel.cuts else None
    found = hs.human.agreement(table, scale=panel.scale, levels=levels, group=group)
    findings = _limits({name: found[_COEFFICIENTS[name]] for name in truths})
    if panel.pool > 2 and not panel.leniency:
        findings["an outlying rater: false alarm"] = any(each.outlying for each in found.raters)
    return findings


@dataclass(frozen=True)
class Judges(People):
    """Raters drawn afresh, who differ in `leniency` and in their `taste` for each system."""

    cuts: tuple[float, ...]
    pool: int
    each: int
    leniency: float
    taste: float
    # Whether the same people rate all the outputs for an item.
    matched: bool = True


_QUALITY = {"new": 0.3, "old": 0.0, "twin": 0.0}


def _rubric_truths(_: Sample, judges: Judges) -> dict[str, float]:
    spread = np.sqrt(1 + judges.leniency**2 + judges.taste**2)
    new, old = (ndtr((_QUALITY[s] - np.array(judges.cuts)) / spread).sum() for s in ("new", "old"))
    return {"rubric score": new, "difference of rubric scores": new - old}


def _rubric(sample: Sample, judges: Judges, _: object) -> Findings:
    rng, count, parts = _rng(sample), len(sample.y), []
    leniency = judges.leniency * rng.normal(size=judges.pool)
    raters = _chosen(rng, count, judges.pool, judges.each)
    for system, quality in _QUALITY.items():
        raters = raters if judges.matched else _chosen(rng, count, judges.pool, judges.each)
        output = quality + 0.6 * sample.y + 0.48 * rng.normal(size=count)
        own = leniency + judges.taste * rng.normal(size=judges.pool)
        latent = output[:, None] + own[raters] + 0.64 * rng.normal(size=raters.shape)
        items = np.arange(count).repeat(judges.each)
        parts.append(
            (items, [system] * len(items), raters.ravel(), np.digitize(latent, judges.cuts).ravel())
        )
    table = dict(
        zip(
            ("item", "system", "rater", "rating"),
            map(np.concatenate, zip(*parts, strict=True)),
            strict=True,
        )
    )
    found = hs.human.rubric(table, levels=range(5), baseline="old").criteria["rating"]
    gaps = {each.first: each.comparison for each in found.differences}
    return {
        **_limits(
            {
                "rubric score": found.scores["new"],
                "difference of rubric scores": gaps["new"].difference,
            }
        ),
        "difference of rubric scores: false alarm": gaps["twin"].p_value <= 0.05,
        "difference of rubric scores: power": gaps["new"].p_value <= 0.05,
    }


@dataclass(frozen=True)
class Voters(People):
    """A system's strength varies by prompt (`luck`) and by voter (`taste`). Sides are random."""

    systems: int
    votes: int
    pool: int
    luck: float
    taste: float
    ties: float = 0.2
    left: float = 0.3
    spread: float = 1.0

    def met(self, prompts: int, each: int, pool: int, rng: np.random.Generator) -> tuple[Any, ...]:
        """Each vote's prompt, voter, systems and their merits. The first two are equally strong."""
        places = [0, *range(self.systems - 1)]
        strengths = self.spread * np.linspace(1, -1, self.systems - 1)[places]
        items, raters = np.arange(prompts).repeat(each), rng.integers(pool, size=prompts * each)
        sides = _chosen(rng, len(items), self.systems, 2)
        luck, taste = (rng.normal(size=(n, self.systems)) for n in (prompts, pool))
        own = (
            strengths[sides]
            + self.luck * luck[items[:, None], sides]
            + self.taste * taste[raters[:, None], sides]
        )
        return items, raters, sides, own

    def draw(self, prompts: int, each: int, pool: int, rng: np.random.Generator) -> dict[str, Any]:
        items, raters, sides, own = self.met(prompts, each, pool, rng)
        lengths = rng.random(sides.shape)
        lead = own[:, 0] - own[:, 1] + self.left + 0.4 * np.sign(lengths[:, 0] - lengths[:, 1])
        lead += rng.logistic(size=len(lead))
        winner = np.where(abs(lead) < 2 * self.ties, "tie", np.where(lead > 0, "left", "right"))
        return {
            "item": items,
            "rater": raters,
            "winner": winner,
            "left": sides[:, 0],
            "right": sides[:, 1],
            "left_length": lengths[:, 0],
            "right_length": lengths[:, 1],
        }


def _pairwise_truths(sample: Sample, voters: Voters) -> dict[str, float]:
    count = min(len(sample.y), 400_000)
    votes = voters.draw(count, 1, count, _rng(sample))
    won = (votes["winner"] == "left") + (votes["winner"] == "tie") / 2
    sides = np.eye(voters.systems)[votes["left"]] - np.eye(voters.systems)[votes["right"]]

    def fit(*cues: np.ndarray) -> np.ndarray:
        terms = np.tile(np.column_stack([sides, *cues]), (2, 1))
        model = LogisticRegression(C=1e6, fit_intercept=False, tol=1e-8)
        return model.fit(terms, np.repeat([1, 0], count), np.append(won, 1 - won)).coef_[0]

    strengths, ones = fit(), np.ones(count)
    return {
        "Bradley-Terry strength": strengths[0] - strengths.mean(),
        "win rate": np.append(won[sides[:, 0] > 0], 1 - won[sides[:, 0] < 0]).mean(),
        "position bias": expit(fit(ones)[-1]),
        "length bias": expit(fit(ones, np.sign(votes["left_length"] - votes["right_length"]))[-1]),
    }


def _pairwise(sample: Sample, voters: Voters, truths: dict[str, float]) -> Findings:
    found = hs.human.rank(voters.draw(len(sample.y), voters.votes, voters.pool, _rng(sample)))
    figures = found.strengths["0"], found.records["0"].win_rate, found.position, found.length
    twins = [each for each in found.pairs if {each.system, each.opponent} == {"0", "1"}]
    best, worst = found.ranks["0"]
    return {
        **_limits(dict(zip(truths, figures, strict=True))),
        "plausible ranks: false alarm": best > 1 or worst < 2,
        "one system against another: false alarm": any((e.p_value or 1) <= 0.05 for e in twins),
    }


@dataclass(frozen=True)
class Stylists(Voters):
    """The weaker a system, the longer and more formatted its outputs, which voters like."""

    def draw(self, prompts: int, each: int, pool: int, rng: np.random.Generator) -> dict[str, Any]:
        """The first two systems differ only in style. `counts` are by vote, side and feature."""
        items, raters, sides, own = self.met(prompts, each, pool, rng)
        effort = np.linspace(-0.5, 0.5, self.systems) + rng.normal(0, 0.4, (prompts, self.systems))
        counts = rng.poisson(np.exp(effort)[:, :, None] * [60, 0.5, 2, 1])[items[:, None], sides]
        counts[:, :, 0] += 5 * counts[:, :, 1:].sum(axis=2)
        liking = 1 + self.taste * rng.normal(size=pool)
        lead = own[:, 0] - own[:, 1] + liking[raters] * (_leads(counts) @ [2, 0.3, 0.4, 0])
        lead += self.left + rng.logistic(size=len(lead))
        winner = np.where(abs(lead) < 2 * self.ties, "tie", np.where(lead > 0, "left", "right"))
        roles = {"item": items, "rater": raters, "left": sides[:, 0], "right": sides[:, 1]}
        return roles | {"winner": winner, "counts": counts}


def _leads(counts: np.ndarray) -> np.ndarray:
    return (counts[:, 0] - counts[:, 1]) / np.maximum(counts.sum(axis=1), 1)


def with_texts(votes: dict[str, Any]) -> dict[str, Any]:
    """In place of the counts, texts that have them."""
    table = {name: each for name, each in votes.items() if name != "counts"}
    for side, own in zip(("left_text", "right_text"), votes["counts"].swapaxes(0, 1), strict=True):
        table[side] = [
            ("# h\n" * heads + "- i\n" * items + "**b**" * bold).ljust(length, "x")
            for length, heads, items, bold in own.tolist()
        ]
    return table


def _style_truths(sample: Sample, voters: Stylists) -> dict[str, float]:
    count = min(len(sample.y), 400_000)
    votes = voters.draw(count, 1, count, _rng(sample))
    won = (votes["winner"] == "left") + (votes["winner"] == "tie") / 2
    sides = np.eye(voters.systems)[votes["left"]] - np.eye(voters.systems)[votes["right"]]
    terms = np.tile(np.column_stack([sides, _leads(votes["counts"])]), (2, 1))
    model = LogisticRegression(C=1e6, fit_intercept=False, tol=1e-8)
    fit = model.fit(terms, np.repeat([1, 0], count), np.append(won, 1 - won)).coef_[0]
    return {
        "strength with style held equal": fit[0] - fit[: voters.systems].mean(),
        "effect of twice the length": expit(fit[voters.systems] / 3),
    }


def _style(sample: Sample, voters: Stylists, truths: dict[str, float]) -> Findings:
    votes = voters.draw(len(sample.y), voters.votes, voters.pool, _rng(sample))
    style = hs.human.rank(with_texts(votes), style_control=True).style
    first = style.strengths["0"]
    best, worst = style.ranks["0"]
    return {
        **_limits(dict(zip(truths, (first, style.effects.get("length", first)), strict=True))),
        "ranks with style held equal: false alarm": best > 1 or worst < 2,
    }


@dataclass(frozen=True)
class Participants(People):
    """Each does `cases` in every arm that they are in. The arm "placebo" changes nothing."""

    people: int
    cases: int
    within: bool
    skill: float = 0.6

    def answers(
        self, item: Any, person: Any, aided: Any, rng: np.random.Generator
    ) -> dict[str, Any]:
        """From two normals of each answer's item and two of its person. The label is 1."""
        advice = item[1] + 0.5 * item[0] > -0.9
        alone = self.skill + 0.7 * item[0] + 0.4 * person[0] + rng.normal(size=len(advice)) > 0
        follows = aided & (0.8 * person[1] + rng.normal(size=len(advice)) > 0)
        seconds = np.exp(
            2 - 0.3 * item[0] + 0.4 * person[1] - 0.2 * aided + 0.5 * rng.normal(size=len(advice))
        )
        answer = np.where(follows, advice, alone)
        return {"advice": advice, "answer": answer, "seconds": seconds}


def _task_truths(sample: Sample, people: Participants) -> dict[str, float]:
    rng, count = _rng(sample), len(sample.y)
    alone, aided = (
        people.answers((sample.y, sample.scores), rng.normal(size=(2, count)), arm, rng)
        for arm in (False, True)
    )
    return {
        "accuracy of an arm": aided["answer"].mean(),
        "time in an arm": aided["seconds"].mean(),
        "over-reliance": 1 - aided["answer"][~aided["advice"]].mean(),
        "an arm against the model": aided["answer"].mean() - aided["advice"].mean(),
        "accuracy between arms": aided["answer"].mean() - alone["answer"].mean(),
        "time between arms": aided["seconds"].mean() - alone["seconds"].mean(),
    }


def _task(sample: Sample, people: Participants, truths: dict[str, float]) -> Findings:
    rng, each = _rng(sample), people.cases * (3 if people.within else 1)
    items = _chosen(rng, people.people, len(sample.y), each).ravel()
    raters = np.arange(people.people).repeat(each)
    arms = (np.arange(len(items)) if people.within else raters) % 3
    traits = rng.normal(size=(2, people.people))[:, raters]
    table = people.answers((sample.y[items], sample.scores[items]), traits, arms == 1, rng)
    # Half of the items have the other label.
    label = items % 2 == 1
    table |= {name: table[name] == label for name in ("advice", "answer")}
    table |= {"label": label, "item": items, "rater": raters}
    found = hs.human.task(table | {"arm": np.array(["unaided", "aided", "placebo"])[arms]})
    arm, (gain, none, _), time = (
        found.arms["aided"],
        found.differences["score"],
        found.differences["seconds"][0],
    )
    figures = arm.score, arm.seconds, arm.over_reliance, arm.versus_model.difference
    figures += gain.comparison.difference, time.comparison.difference
    return {
        **_limits(dict(zip(truths, figures, strict=True))),
        "accuracy between arms: false alarm": none.comparison.p_value <= 0.05,
        "accuracy between arms: power": gain.comparison.p_value <= 0.05,
    }


AGREEMENT = Study("agreement", _agreement_truths, _agreement)
RUBRIC = Study("rubric study", _rubric_truths, _rubric)
PAIRWISE = Study("pairwise study", _pairwise_truths, _pairwise)
STYLE = Study("style control", _style_truths, _style)
TASK = Study("task study", _task_truths, _task)
