"""The test that calls a slice weaker: how often it cries wolf, and how often it finds one."""

from scipy.special import logit

import howsure as hs
from benchmarks.coverage.designs import DIFFICULTY, Groups, Independent, Series, Strata, Weights
from benchmarks.coverage.scenarios import LOPSIDED, NEAR_PERFECT, ORDINARY, POPULATIONS, Scenario
from benchmarks.coverage.simulate import generator_for

SHARES = (0.4, 0.25, 0.15, 0.1, 0.05, 0.03, 0.02)
# The planted weakness: the third slice's rows are harder by this many standard deviations.
WEAK_SLICE, HANDICAP = 2, 0.7

# Under this design the slices are stretches of time, as a date column makes them.
BY_PERIOD = Series(3000, 0.9, 0.5)

_BINARY, _, _REGRESSION, _ = POPULATIONS
SLICE_CASES = (
    (Scenario(_BINARY[NEAR_PERFECT], Independent(1000)), "recall"),
    (Scenario(_BINARY[ORDINARY], Independent(1000)), "roc_auc"),
    (Scenario(_BINARY[ORDINARY], Independent(1000)), "mcc"),
    (Scenario(_REGRESSION[LOPSIDED], Independent(1000)), "mae"),
    (Scenario(_BINARY[ORDINARY], Groups(100, 10, 0.3)), "recall"),
    (Scenario(_BINARY[ORDINARY], Weights(1000, DIFFICULTY, 0.2, 0.5)), "recall"),
    (Scenario(_REGRESSION[LOPSIDED], Series(2000, 0.8, 0.5)), "mae"),
    (Scenario(_REGRESSION[ORDINARY], BY_PERIOD), "mae"),
    (Scenario(_BINARY[LOPSIDED], Independent(1000)), "log_loss"),
    (Scenario(_BINARY[ORDINARY], Groups(30, 30, 0.3)), "accuracy"),
    (Scenario(_BINARY[ORDINARY], Strata(1000, DIFFICULTY, 0.2, 0.5)), "accuracy"),
)
_COLUMNS = {"groups": "group", "sample_weight": "weight", "time": "time", "strata": "stratum"}


def flagged_share(scenario: Scenario, metric: str, sets: int, *, planted: bool) -> float:
    """Of reports that flag any slice, or with a weakness planted, that flag the weak one."""
    rng, flagged = generator_for(scenario), 0
    for _ in range(sets):
        latents, design = scenario.design.draw(rng)
        part = rng.choice(len(SHARES), len(latents), p=SHARES)
        if scenario.design == BY_PERIOD:
            part.sort()
        if "groups" in design:  # Slices of whole groups are the hard case.
            part = part[design["groups"]]
        latents[:, DIFFICULTY] += HANDICAP * planted * (part == WEAK_SLICE)
        y, (model, *_) = scenario.population.rows(latents, rng)
        if scenario.population.task == "binary" and metric != "log_loss":
            # Labels and ranks leave out the calibration, which would take most of the time.
            model = logit(model) if metric == "roc_auc" else (model >= 0.5) * 1
        table = {"y": y, "model": model, "part": part} | design
        roles = {_COLUMNS[name]: name for name in design}
        roles |= {"n_resamples": 100} if metric == "log_loss" else {}
        report = hs.evaluate(
            table, label="y", model="model", metrics=metric, slices="part", **roles
        )
        tests = report.to_dict()["slice_tests"]
        weaker = [test["slice"][0]["value"] for test in tests if test["verdict"] == "weaker"]
        flagged += str(WEAK_SLICE) in weaker if planted else bool(weaker)
    return flagged / sets
