"""`howsure report`: predictions in, a report out."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from howsure._cli.delivery import Opens, Outputs, Paper, checked_outputs, deliver, flag
from howsure._core.errors import InputError
from howsure._core.wording import quoted


def report(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE",
            help="CSV, TSV, JSON or JSON Lines, perhaps compressed; Parquet, Arrow, xlsx, .npz "
            "or .npy; or - for standard input. A folder or a quoted glob is one table in "
            "parts. Several are joined on --id. Or logs of lm-evaluation-harness, Inspect or "
            "promptfoo, the model's first.",
        ),
    ],
    label: Annotated[
        str | None, flag("--label", "COL", "The truth.  [default: found by its name]")
    ] = None,
    model: Annotated[
        str | None,
        flag(
            "--model",
            "SPEC",
            "The predictions: a column, 'p_*' for a column per class, or pred@conf for a label "
            "with its confidence. NAME= in front names the system.  [default: found by its name]",
        ),
    ] = None,
    baselines: Annotated[
        list[str] | None, flag("--baseline", "SPEC", "A system to compare with. Repeatable.")
    ] = None,
    metrics: Annotated[
        list[str] | None,
        flag("--metric", "NAME", "Repeatable; the first is primary.  [default: the task's usual]"),
    ] = None,
    slices: Annotated[
        list[str] | None, flag("--slice", "COL", "Also report by this column. Repeatable.")
    ] = None,
    critical: Annotated[
        list[str] | None,
        flag("--critical", "COL[=VALUE]", "A slice that always reaches the summary. Repeatable."),
    ] = None,
    id: Annotated[str | None, flag("--id", "COL", "Names each row; files join on it.")] = None,
    group: Annotated[
        str | None, flag("--group", "COL", "Marks related rows, such as one patient's.")
    ] = None,
    stratum: Annotated[
        str | None, flag("--stratum", "COL", "The strata that rows were sampled within.")
    ] = None,
    weight: Annotated[str | None, flag("--weight", "COL", "Sampling weights.")] = None,
    time: Annotated[
        str | None, flag("--time", "COL", "Dates or numbers, if neighbouring rows are alike.")
    ] = None,
    positive: Annotated[str | None, flag("--positive", "LABEL", "The positive class.")] = None,
    threshold: Annotated[
        list[str] | None,
        flag(
            "--threshold",
            "[NAME=]T",
            "Positive from T up; for logits too, a probability.  [default: 0.5]",
        ),
    ] = None,
    logits: Annotated[bool, typer.Option("--logits", help="The scores are logits.")] = False,
    classes: Annotated[
        list[str] | None,
        flag(
            "--class",
            "[SAID=]CLASS",
            "The class of each of a list's scores, in order, as in cat,dog; or what an answer or "
            "a column stands for, as in LABEL_0=cat. Repeatable.",
        ),
    ] = None,
    task: Annotated[
        str | None, flag("--task", "KIND", "binary, multiclass, regression, scores or text.")
    ] = None,
    better: Annotated[
        str | None, flag("--better", "higher|lower", "Which ready-made scores are good.")
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None, flag("--bounds", "LOW HIGH", "The scale of ready-made scores.")
    ] = None,
    missing: Annotated[
        str, flag("--missing", "refuse|wrong|drop", "How to count rows that lack a value.")
    ] = "refuse",
    margin: Annotated[
        float | None,
        flag("--margin", "M", "The largest change in the primary metric that does not matter."),
    ] = None,
    adjust: Annotated[
        str, flag("--adjust", "holm|bh", "Holm's or Benjamini-Hochberg's adjustment.")
    ] = "holm",
    method: Annotated[
        str,
        flag(
            "--method",
            "NAME",
            "A textbook method, used where it fits: wald, wilson, clopper-pearson, delong, "
            "mcnemar-exact, bootstrap, bca or permutation.",
        ),
    ] = "auto",
    confidence_level: Annotated[
        float, flag("--confidence-level", "LEVEL", "Of every interval and test.")
    ] = 0.95,
    n_resamples: Annotated[int, flag("--n-resamples", "N", "Where a method draws any.")] = 2000,
    seed: Annotated[int, flag("--seed", "N", "The seed of those draws.")] = 0,
    validation: Annotated[
        str | None,
        flag("--validation", "FILE|COL=VALUE", "Rows to fit calibrators and thresholds on."),
    ] = None,
    bins: Annotated[int, flag("--bins", "N", "Of the calibration error.")] = 10,
    bin_strategy: Annotated[
        str, flag("--bin-strategy", "uniform|quantile", "Bins of equal width, or of equal mass.")
    ] = "uniform",
    calibrate: Annotated[
        str | None,
        flag("--calibrate", "METHOD", "Show what temperature, platt or isotonic would gain."),
    ] = None,
    interval: Annotated[
        tuple[str, str] | None,
        flag("--interval", "LOW HIGH", "The columns of a regression's prediction intervals."),
    ] = None,
    interval_level: Annotated[
        float | None, flag("--interval-level", "LEVEL", "The coverage that they claim.")
    ] = None,
    error_costs: Annotated[
        tuple[float, float] | None,
        flag(
            "--error-costs",
            "ALARM MISS",
            "The cost of a false alarm and of a miss. With --validation, picks the threshold.",
        ),
    ] = None,
    min_recall: Annotated[
        float | None, flag("--min-recall", "R", "Pick the threshold for this recall.")
    ] = None,
    min_precision: Annotated[
        float | None, flag("--min-precision", "P", "Pick the threshold for this precision.")
    ] = None,
    min_accuracy: Annotated[
        float | None,
        flag("--min-accuracy", "A", "Certify a confidence from which answers are this accurate."),
    ] = None,
    out_of_scope: Annotated[
        str | None,
        flag("--out-of-scope", "COL[=VALUE]", "Marks inputs that the system is not meant for."),
    ] = None,
    detectors: Annotated[
        list[str] | None,
        flag("--detector", "COL[:lower]", "A score that is higher for those inputs. Repeatable."),
    ] = None,
    current: Annotated[
        str | None,
        flag("--current", "SPEC", "How the job is done today; empty where it was not done."),
    ] = None,
    rater: Annotated[
        str | None, flag("--rater", "COL", "Who did it; an id may then have several rows.")
    ] = None,
    seconds: Annotated[
        list[str] | None,
        flag("--seconds", "[NAME=]COL|N", "Time per item: of the current process, or the model."),
    ] = None,
    cost: Annotated[
        list[str] | None, flag("--cost", "[NAME=]COL|N", "Cost per item, likewise.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        flag(
            "--input",
            "COL",
            "A model input, or 'x_*'. Repeatable.  [default where any are needed: all others]",
        ),
    ] = None,
    text: Annotated[str | None, flag("--text", "COL", "Each row's text.")] = None,
    image: Annotated[str | None, flag("--image", "COL", "The path of each row's image.")] = None,
    embedding: Annotated[
        str | None, flag("--embedding", "COL", "Each row's embedding: a list, or 'e_*'.")
    ] = None,
    find_slices: Annotated[
        bool, typer.Option("--find-slices", help="Search the inputs for weak slices.")
    ] = False,
    error_category: Annotated[
        str | None, flag("--error-category", "COL", "Your own category for each failure.")
    ] = None,
    failures: Annotated[
        str | None, flag("--failures", "FILE", "Also write every failure to this .csv or .parquet.")
    ] = None,
    redact: Annotated[
        bool, typer.Option("--redact", help="Leave all row content out of every output.")
    ] = False,
    shift: Annotated[
        str | None,
        flag("--shift", "FILE|COL[=REFERENCE]", "Other periods, sites or sources to compare."),
    ] = None,
    edge_cases: Annotated[
        list[str] | None,
        flag("--edge-cases", "[NAME=]FILE|COL[=VALUE]", "Rows to report apart. Repeatable."),
    ] = None,
    train: Annotated[
        list[str] | None,
        flag("--train", "FILE|COL=VALUE", "The training rows, to check for leakage. Repeatable."),
    ] = None,
    text_similarity: Annotated[
        float | None,
        flag("--text-similarity", "S", "The words that near-duplicates share.  [default: 0.8]"),
    ] = None,
    embedding_similarity: Annotated[
        float | None,
        flag("--embedding-similarity", "S", "The cosine of near-duplicates.  [default: 0.95]"),
    ] = None,
    stress: Annotated[
        list[str] | None, flag("--stress", "FILE", "A saved stress run to include. Repeatable.")
    ] = None,
    study: Annotated[
        list[str] | None,
        flag("--study", "FILE", "A human study, or its saved analysis, to include. Repeatable."),
    ] = None,
    sample: Annotated[
        str | None, flag("--sample", "FILE", "The record that howsure sample wrote for these rows.")
    ] = None,
    finite_population: Annotated[
        bool, typer.Option("--finite-population", help="Speak of the sample's pool alone.")
    ] = False,
    human: Annotated[
        str | None, flag("--human", "FILE", "People's labels for some rows, to correct a judge's.")
    ] = None,
    human_columns: Annotated[
        list[str] | None,
        flag("--human-column", "COL", "Its column for each of the judge's, in order. Repeatable."),
    ] = None,
    references: Annotated[
        list[str] | None, flag("--reference", "COL", "A further reference text. Repeatable.")
    ] = None,
    lines: Annotated[
        bool, typer.Option("--lines", help="Each FILE is a column of texts, one on each line.")
    ] = False,
    tokenize: Annotated[
        str | None, flag("--tokenize", "NAME", "BLEU's tokeniser, such as zh.  [default: 13a]")
    ] = None,
    normalise: Annotated[
        bool, typer.Option("--normalise", help="Match words without case and punctuation.")
    ] = False,
    system: Annotated[
        str | None, flag("--system", "COL", "In a long table, the column of systems.")
    ] = None,
    score: Annotated[str | None, flag("--score", "COL", "And that of their scores.")] = None,
    scheduler: Annotated[
        str | None, flag("--scheduler", "ADDRESS", "Run on this Dask cluster, or on a local one.")
    ] = None,
    title: Annotated[str | None, flag("--title", "TEXT", "The report's title.")] = None,
    about: Annotated[
        str | None, flag("--about", "TEXT", "Where the data comes from and how it was sampled.")
    ] = None,
    output: Outputs = None,
    opens: Opens = False,
    paper: Paper = "a4",
) -> None:
    """Evaluate a model's predictions and write a report.

    \b
    howsure report test.csv
    howsure report test.csv --label late --model p_new --baseline p_old --slice carrier --group day
    """
    given = {
        k: v
        for k, v in locals().items()
        if k not in ("context", "files", "output", "failures", "opens", "paper")
    }
    from howsure._api.tables import plan_from, report_for
    from howsure._core.outputs import TABLE_ENDINGS, checked_output

    given |= {"threshold": _thresholds(threshold or [])}
    given |= {name: _amounts(name, given[name] or []) for name in ("seconds", "cost")}
    plan = plan_from(files, **given, command=shlex.join(["howsure", *context.obj]))
    outputs = checked_outputs(output, files)
    if failures is not None:
        if redact:
            raise InputError("--failures writes rows, and --redact withholds them. Keep one.")
        if scheduler is not None:
            raise InputError("--failures writes rows, and a cluster run keeps none. Leave it out.")
        checked_output(failures, map(Path, files), TABLE_ENDINGS)
    deliver(report_for(plan), outputs, failures, opens=opens, paper=paper)


def _thresholds(flags: Sequence[str]) -> dict[str | None, float]:
    thresholds: dict[str | None, float] = {}
    for each in flags:
        name, _, number = each.rpartition("=")
        if (name or None) in thresholds:
            raise InputError(f"There are two thresholds for {name or 'all the systems'}. Keep one.")
        try:
            thresholds[name or None] = float(number)
        except ValueError:
            raise InputError(
                f"--threshold takes a number such as 0.3, or NAME=0.3, not {quoted(each)}."
            ) from None
    return thresholds


def _amounts(option: str, flags: Sequence[str]) -> dict[str | None, str | float]:
    amounts: dict[str | None, str | float] = {}
    for each in flags:
        name, _, value = each.rpartition("=")
        if (name or None) in amounts:
            raise InputError(f"--{option} is given twice for {name or 'the current process'}.")
        try:
            amounts[name or None] = float(value)
        except ValueError:
            amounts[name or None] = value
    return amounts
