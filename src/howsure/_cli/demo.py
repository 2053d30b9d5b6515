"""`howsure demo`: from a plan to its write-up, by commands that users can run themselves."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Any

import typer

from howsure._cli.delivery import Outputs, checked_outputs
from howsure._cli.screen import say
from howsure._core.wording import printable

DATA_NAMES = {
    name: f"howsure-demo-{name}"
    for name in ("flights.parquet", "train.parquet", "fog.parquet", "stress.json", "plan.toml")
}
_TRIED_REPORT, _SAMPLED_PAGE = "howsure-demo-tried.json", "howsure-demo-sampled.html"
_BUDGET = 600
_TRIED = (
    "Lowering the threshold from 0.3 to 0.25, to raise F1",
    "--why",
    "The late flights that it finds are offset by its added false alarms.",
)


def demo(context: typer.Context, output: Outputs = None) -> None:
    """Register a plan on real flight delays, run it, and write it up."""
    from howsure._core.outputs import all_or_none, write_whole
    from howsure._core.paths import path_from

    def command(*arguments: str) -> object:
        typer.echo(f"$ howsure {printable(shlex.join(arguments))}")
        root = context.find_root().command
        code = root.main(list(arguments), "howsure", obj=arguments, standalone_mode=False)
        typer.echo()
        return code

    outputs = checked_outputs(output, [])
    paths = {key: path_from(outputs[0]).with_name(name) for key, name in DATA_NAMES.items()}
    plan, flights = paths["plan.toml"], paths["flights.parquet"]
    checked_outputs([str(flights.with_name(name)) for name in (_TRIED_REPORT, _SAMPLED_PAGE)], [])
    with all_or_none():
        for name, path in paths.items():
            if path != plan or not plan.exists():  # The plan is the user's to play with.
                write_whole(path, files(__package__).joinpath("flights", name).read_bytes())
    if not plan.with_suffix(".log.jsonl").exists():
        command("register", str(plan))
        command("log", "add", *_TRIED, "--report", str(_experiment(flights)), str(plan))
    code = command("run", str(plan), *(part for each in outputs for part in ("-o", each)))
    say(f"That run's exit code is {code}. Its plan, {plan}, is a start for your own.")
    typer.echo()
    say(_with_few_labels(flights))


def _experiment(flights: Path) -> Path:
    import howsure as hs

    systems: dict[str, Any] = {"model": "lower=p_new", "baselines": "p_new"}
    systems["threshold"] = {"lower": 0.25, "p_new": 0.3}
    report = hs.evaluate(flights, label="late", id="id", group="day", metrics="f1", **systems)
    report.save(saved := flights.with_name(_TRIED_REPORT))
    return saved


def _with_few_labels(flights: Path) -> str:
    """The same pool, as if only a sample of it could be labelled."""
    import howsure as hs

    asked: dict[str, Any] = {"label": "late", "model": "p_new", "metrics": ["accuracy", "roc_auc"]}
    drawn = hs.labels.sample(flights, _BUDGET, id="id", model="p_new", by="uncertainty")
    report = hs.evaluate(flights, sample=drawn, title="Late flights, from a few labels", **asked)
    report.save(page := flights.with_name(_SAMPLED_PAGE))
    found, every = report.estimate("accuracy"), hs.evaluate(flights, **asked).estimate("accuracy")
    return (
        f"Had howsure sample chosen just {_BUDGET} of these flights to be labelled, they would put "
        f"the accuracy at a threshold of 0.5 at {found.value:.3f} (95% CI {found.low:.3f} to "
        f"{found.high:.3f}); on all {every.n:,} it is {every.value:.3f}. That report is {page}."
    )
