"""`howsure demo`: from a plan to its write-up, by commands that users can run themselves."""

import io
from contextlib import redirect_stderr, redirect_stdout
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer

from howsure._cli.delivery import Opens, Paper, checked_outputs, outputs_flag
from howsure._cli.screen import say

FOLDER = "howsure-demo"
DATA = ("flights.parquet", "train.parquet", "fog.parquet", "stress.json")
_PAGE = f"{FOLDER}/report.html"
_TRIED = (
    "Lowering the threshold from 0.3 to 0.25, to raise F1 (precision and recall in one number)",
    "--why",
    "The late flights that it finds are offset by its added false alarms.",
)


def demo(
    context: typer.Context,
    output: Annotated[list[str] | None, outputs_flag(_PAGE, with_card=True)] = None,
    opens: Opens = False,
    paper: Paper = "a4",
) -> None:
    """See a whole evaluation, of real flight delays.

    It registers and runs a plan. The plan, its log, the data and the report go into the folder
    howsure-demo.
    """
    from howsure._core.outputs import all_or_none, write_whole

    def command(*arguments: str) -> None:
        root = context.find_root().command
        root.main(list(arguments), "howsure", obj=arguments, standalone_mode=False)

    outputs, folder = checked_outputs(output, []) if output else [_PAGE], Path(FOLDER)
    plan = folder / "plan.toml"
    with all_or_none() as batch:
        batch.make_folder(folder)
        # The plan is the user's to play with.
        for name in (*DATA, *[plan.name] * (not plan.exists())):
            write_whole(folder / name, files(__package__).joinpath("flights", name).read_bytes())
    if not plan.with_suffix(".log.jsonl").exists():
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            command("register", str(plan))
            command("log", "add", *_TRIED, "--report", str(_experiment(folder)), str(plan))
    options = [part for each in outputs for part in ("-o", each)]
    command("run", str(plan), *options, "--paper", paper, *["--open"] * opens)
    say(f"Its plan, {plan}, is a start for your own.")


def _experiment(folder: Path) -> Path:
    import howsure as hs

    systems: dict[str, Any] = {"model": "p_new_lowered=p_new", "baselines": "p_new"}
    systems["threshold"] = {"p_new_lowered": 0.25, "p_new": 0.3}
    report = hs.evaluate(
        folder / DATA[0], label="late", id="id", group="day", metrics="f1", **systems
    )
    report.save(saved := folder / "tried.json")
    return saved
