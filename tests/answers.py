"""Simulated ratings, votes and answers for the tests."""

import numpy as np
import polars as pl


def long(rows):
    """From a row of ratings for each rater, with None where one is missing."""
    cells = [(i, f"r{r}", v) for r, own in enumerate(rows) for i, v in enumerate(own)]
    return pl.DataFrame(cells, ["item", "rater", "rating"], orient="row").drop_nulls()


def matrix(seed, raters=4, items=30, missing=0.0, points=5, leniency=0.5):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=items) + rng.normal(size=(raters, 1)) * leniency
    latent = latent + rng.normal(size=(raters, items)) * 0.7
    ratings = np.clip(np.round(latent + (points + 1) / 2), 1, points)
    return np.where(rng.random(ratings.shape) < missing, np.nan, ratings)


def long_of(ratings):
    return long([[None if np.isnan(v) else float(v) for v in own] for own in ratings])


def rubric_table(seed=0, items=40, raters=6, gain=0.8, taste=0.0):
    rng, rows = np.random.default_rng(seed), []
    quality, leniency, liking = rng.normal(size=items), *rng.normal(size=(2, raters))
    for item in range(items):
        for rater in rng.permutation(raters)[:3]:
            for system, lead in (("new", gain + taste * liking[rater]), ("old", 0)):
                latent = 2.7 + quality[item] * 0.7 + leniency[rater] * 0.3 + lead
                rating = int(np.clip(round(latent + rng.normal() * 0.6), 1, 5))
                rows.append((f"q{item}", system, f"r{rater}", rating))
    return pl.DataFrame(rows, ["item", "system", "rater", "rating"], orient="row")


def votes_table(seed=0, prompts=30, each=20, left=0.0, length=0.0, luck=0.0):
    rng, rows = np.random.default_rng(seed), []
    strengths = {"A": 1.0, "B": 0.0, "C": -0.1, "D": -0.9}
    for prompt in range(prompts):
        own = {name: s + luck * rng.normal() for name, s in strengths.items()}
        for rater in rng.permutation(25)[:each]:
            a, b = map(str, rng.permutation(list(strengths))[:2])
            sizes = rng.integers(20, 400, 2).tolist()
            lead = own[a] - own[b] + left + length * np.sign(sizes[0] - sizes[1]) + rng.logistic()
            winner = "tie" if abs(lead) < 0.3 else "left" if lead > 0 else "right"
            rows.append((f"q{prompt}", f"r{rater}", a, b, winner, *sizes))
    names = ["item", "rater", "left", "right", "winner", "left_length", "right_length"]
    return pl.DataFrame(rows, names, orient="row")


def task_table(seed=0, people=24, cases=30, within=False):
    """People and the model are each right 70% of the time. Aided people mend half their errors."""
    rng, rows = np.random.default_rng(seed), []
    labels, advised_well = rng.choice(["late", "early"], cases), rng.random(cases) < 0.7
    other = {"late": "early", "early": "late"}
    for person in range(people):
        skill = 0.7 + rng.uniform(-0.2, 0.2)
        for case, label in enumerate(map(str, labels)):
            aided = (person + case * within) % 2 == 1
            is_right = rng.random() < skill or (aided and advised_well[case] and rng.random() < 0.9)
            answer, advice = (
                label if ok else other[label] for ok in (is_right, advised_well[case])
            )
            seconds = float(rng.lognormal(2.5 - 0.5 * aided, 0.3))
            grasp = float(rng.random() < 0.8) if aided else None
            arm = "aided" if aided else "unaided"
            rows.append((f"c{case}", f"p{person}", arm, answer, label, advice, seconds, grasp))
    names = ["item", "rater", "arm", "answer", "label", "advice", "seconds", "understanding"]
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
