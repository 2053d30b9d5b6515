"""A stress run that is to be drawn."""

from pathlib import Path

from howsure._core.saved import on_trial
from howsure._report.own_pages import compose_stress
from howsure.stress import Stress, load


def stress_run(given: Stress | Path) -> Stress:
    run, name = (given, "This") if isinstance(given, Stress) else (load(given), given)
    with on_trial(name, "stress run"):
        compose_stress(run)
    return run
