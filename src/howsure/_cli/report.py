"""`howsure report`: predictions in, a report out."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import typer

from howsure._cli.delivery import Outputs, checked_outputs, deliver
from howsure._core.errors import InputError
from howsure._core.wording import quoted

_ONCE = {
    "--model": "Give the other systems with --baseline.",
    "--group": "Name the broadest grouping, within which the others lie.",
    "--stratum": "Make one column of the combinations.",
} | dict.fromkeys(("--label", "--id", "--weight", "--time", "--positive", "--margin"), "")


def _flag(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


def report(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE",
            help="CSV, TSV, Parquet, JSON, JSON Lines or xlsx. A folder or a quoted glob is one "
            "table in parts. Several are joined on --id.",
        ),
    ],
    label: Annotated[str | None, _flag("--label", "COL", "The truth.")] = None,
    model: Annotated[
        str | None,
        _flag(
            "--model",
            "SPEC",
            "The predictions: a column, 'p_*' for a column per class, or pred@conf for a label "
            "with its confidence. NAME= in front names the system.",
        ),
    ] = None,
    baselines: Annotated[
        list[str] | None, _flag("--baseline", "SPEC", "A system to compare with. Repeatable.")
    ] = None,
    metrics: Annotated[
        list[str] | None,
        _flag("--metric", "NAME", "Repeatable; the first is primary.  [default: the task's usual]"),
    ] = None,
    slices: Annotated[
        list[str] | None, _flag("--slice", "COL", "Also report by this column. Repeatable.")
    ] = None,
    critical: Annotated[
        list[str] | None,
        _flag("--critical", "COL[=VALUE]", "A slice that always reaches the summary. Repeatable."),
    ] = None,
    id: Annotated[str | None, _flag("--id", "COL", "Names each row; files join on it.")] = None,
    group: Annotated[
        str | None, _flag("--group", "COL", "Marks related rows, such as one patient's.")
    ] = None,
    stratum: Annotated[
        str | None, _flag("--stratum", "COL", "The strata that rows were sampled within.")
    ] = None,
    weight: Annotated[str | None, _flag("--weight", "COL", "Sampling weights.")] = None,
    time: Annotated[
        str | None, _flag("--time", "COL", "Dates or numbers, if neighbouring rows are alike.")
    ] = None,
    positive: Annotated[str | None, _flag("--positive", "LABEL", "The positive class.")] = None,
    threshold: Annotated[
        list[str] | None,
        _flag(
            "--threshold",
            "[NAME=]T",
            "Positive from T up; for logits too, a probability.  [default: 0.5]",
        ),
    ] = None,
    logits: Annotated[bool, typer.Option("--logits", help="The scores are logits.")] = False,
    task: Annotated[
        str | None, _flag("--task", "KIND", "binary, multiclass, regression or scores.")
    ] = None,
    better: Annotated[
        str | None, _flag("--better", "higher|lower", "Which ready-made scores are good.")
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None, _flag("--bounds", "LOW HIGH", "The scale of ready-made scores.")
    ] = None,
    missing: Annotated[
        str, _flag("--missing", "refuse|wrong|drop", "How to count rows that lack a value.")
    ] = "refuse",
    margin: Annotated[
        float | None,
        _flag("--margin", "M", "The largest change in the primary metric that does not matter."),
    ] = None,
    adjust: Annotated[
        str, _flag("--adjust", "holm|bh", "Holm's or Benjamini-Hochberg's adjustment.")
    ] = "holm",
    method: Annotated[
        str,
        _flag(
            "--method",
            "NAME",
            "A textbook method, used where it fits: wald, wilson, clopper-pearson, delong, "
            "mcnemar-exact, bootstrap, bca or permutation.",
        ),
    ] = "auto",
    confidence_level: Annotated[
        float, _flag("--confidence-level", "LEVEL", "Of every interval and test.")
    ] = 0.95,
    n_resamples: Annotated[int, _flag("--n-resamples", "N", "Where a method draws any.")] = 2000,
    seed: Annotated[int, _flag("--seed", "N", "The seed of those draws.")] = 0,
    title: Annotated[str | None, _flag("--title", "TEXT", "The report's title.")] = None,
    about: Annotated[
        str | None, _flag("--about", "TEXT", "Where the data comes from and how it was sampled.")
    ] = None,
    output: Outputs = None,
) -> None:
    """Evaluate a model's predictions and write a report.

    \b
    howsure report test.csv --label late --model p_new --baseline p_old --slice carrier --group day
    """
    given = {k: v for k, v in locals().items() if k not in ("context", "files", "output")}
    from howsure._api.tables import plan_from, report_for

    _refuse_repeats(context.obj)
    if model is None:
        raise InputError("Which column holds the predictions? Name it with --model.")
    given |= {"threshold": _thresholds(threshold or [])}
    plan = replace(plan_from(files, **given), command=shlex.join(["howsure", *context.obj]))
    outputs = checked_outputs(output, files)
    deliver(report_for(plan), outputs)


def _refuse_repeats(arguments: Sequence[str]) -> None:
    """Of a flag given twice, the last would win and the first be lost without a word."""
    flags = [argument.partition("=")[0] for argument in arguments]
    for flag, remedy in _ONCE.items():
        if flags.count(flag) > 1:
            raise InputError(f"{flag} can be given only once. {remedy}".strip())


def _thresholds(flags: Sequence[str]) -> dict[str | None, float]:
    thresholds: dict[str | None, float] = {}
    for flag in flags:
        name, _, number = flag.rpartition("=")
        if (name or None) in thresholds:
            raise InputError(f"There are two thresholds for {name or 'all the systems'}. Keep one.")
        try:
            thresholds[name or None] = float(number)
        except ValueError:
            raise InputError(
                f"--threshold takes a number such as 0.3, or NAME=0.3, not {quoted(flag)}."
            ) from None
    return thresholds
