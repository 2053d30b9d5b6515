"""`howsure report`: predictions in, a report out."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from howsure._cli.delivery import (
    DEFAULT_OUTPUT,
    checked_outputs,
    deliver,
    open_flag,
    outputs_flag,
    paper_flag,
)
from howsure._cli.help import flags_under
from howsure._core.errors import InputError
from howsure._core.wording import quoted

_PAGE = "The page"
_MAIN = "Most used"
_main = flags_under(_MAIN)
_reading = flags_under("Reading the predictions")
_sampling = flags_under("How the rows were sampled")
_comparing = flags_under("Comparisons")
_weak = flags_under("Weak spots and failures")
_calibration = flags_under("Calibration and thresholds")
_abstaining = flags_under("When the model should not answer")
_conditions = flags_under("Changed conditions and other evidence")
_leakage = flags_under("Near-duplicates, with --train")
_texts = flags_under("Generated text and model judges")
_statistics = flags_under("Statistics and scale")
_page = flags_under(_PAGE)

REPORT_DETAILS = """\
FILE can be CSV, TSV, JSON or JSON Lines, perhaps compressed; Parquet, Arrow, xlsx, .npz or .npy; or
a dash for standard input. A folder or a quoted pattern is one table in parts. Several files are
joined on --id.

If a column's name is a whole SPEC, such as pass@1, that column is used.
"""


def report(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE",
            help="A table with a row for each item, such as CSV, Excel or Parquet; or the logs of "
            "lm-evaluation-harness, Inspect or promptfoo, the model's first.",
        ),
    ],
    label: Annotated[
        str | None,
        _main(
            "--label",
            "COL",
            "The column of true values. Ready-made scores need none.",
            "found by its name",
        ),
    ] = None,
    model: Annotated[
        str | None,
        _main(
            "--model",
            "SPEC",
            "The model's predictions: a column (p), a column for each class ('p_*'), or a label "
            "with its confidence (pred@conf). NAME= in front names the system.",
            "found by its name, with any baselines",
        ),
    ] = None,
    baselines: Annotated[
        list[str] | None,
        _main(
            "--baseline",
            "SPEC",
            "Another system's predictions for the same rows, to compare with. Written like "
            "--model.",
        ),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        _main(
            "--metric",
            "NAME",
            "A metric, such as accuracy, recall, f1, roc_auc or mae. The verdict is on the first, "
            "the primary metric.",
            "the task's usual set",
        ),
    ] = None,
    slices: Annotated[
        list[str] | None,
        _main(
            "--slice",
            "COL",
            "Also give results for each value of this column, to see where the model is weaker.",
        ),
    ] = None,
    positive: Annotated[
        str | None,
        _main("--positive", "LABEL", "The class that counts as positive.", "1, true or yes"),
    ] = None,
    threshold: Annotated[
        list[str] | None,
        _main(
            "--threshold",
            "[NAME=]T",
            "Predict positive from a score of T up; with NAME=, for that system only. For logits "
            "too, T is a probability.",
            "0.5",
        ),
    ] = None,
    group: Annotated[
        str | None,
        _main(
            "--group",
            "COL",
            "Marks related rows, such as one patient's. If they are not marked, intervals can be "
            "too narrow.",
        ),
    ] = None,
    id: Annotated[
        str | None,
        _main(
            "--id",
            "COL",
            "Identifies each row. Files are joined on it, and with it the order of the rows "
            "changes nothing.",
        ),
    ] = None,
    train: Annotated[
        list[str] | None,
        _main(
            "--train",
            "FILE|COL=VALUE",
            "The training rows, to check whether test rows leaked into them.",
        ),
    ] = None,
    output: Annotated[
        list[str] | None, outputs_flag(DEFAULT_OUTPUT, with_card=True, group=_MAIN)
    ] = None,
    opens: Annotated[bool, open_flag(_MAIN)] = False,
    task: Annotated[
        str | None,
        _reading(
            "--task",
            "KIND",
            "binary, multiclass, regression, scores (ready-made, one for each row) or text.",
            "inferred from the metrics or the values",
        ),
    ] = None,
    missing: Annotated[
        str,
        _reading(
            "--missing",
            "refuse|wrong|drop",
            "For rows that lack a value: stop, count a missing prediction as wrong, or leave the "
            "row out.",
        ),
    ] = "refuse",
    logits: Annotated[
        bool, _reading("--logits", None, "Every system's scores are logits, not probabilities.")
    ] = False,
    classes: Annotated[
        list[str] | None,
        _reading(
            "--class",
            "[SAID=]CLASS",
            "The class of each score in a list, in order (cat,dog); or the class that an answer "
            "or a column stands for (LABEL_0=cat).",
            "0, 1, 2 and so on",
        ),
    ] = None,
    better: Annotated[
        str | None,
        _reading(
            "--better",
            "higher|lower",
            "Which ready-made scores are better. Without it, a difference is only called higher "
            "or lower.",
        ),
    ] = None,
    bounds: Annotated[
        tuple[float, float] | None,
        _reading("--bounds", "LOW HIGH", "The lowest and highest possible ready-made score."),
    ] = None,
    system: Annotated[
        str | None,
        _reading(
            "--system",
            "COL",
            "For a long table, with a row for each item and system: the column of the systems' "
            "names.",
        ),
    ] = None,
    score: Annotated[
        str | None, _reading("--score", "COL", "For a long table: the column of scores.")
    ] = None,
    time: Annotated[
        str | None,
        _sampling(
            "--time",
            "COL",
            "Dates or numbers that put the rows in order, if rows close in time are alike.",
        ),
    ] = None,
    weight: Annotated[
        str | None,
        _sampling(
            "--weight",
            "COL",
            "Sampling weights: how many cases of the population each row stands for.",
        ),
    ] = None,
    stratum: Annotated[
        str | None,
        _sampling(
            "--stratum", "COL", "The strata: parts of the population that were sampled separately."
        ),
    ] = None,
    sample: Annotated[
        str | None,
        _sampling(
            "--sample", "FILE", "The record that howsure sample wrote when it chose these rows."
        ),
    ] = None,
    finite_population: Annotated[
        bool,
        _sampling(
            "--finite-population",
            None,
            "With --sample: give intervals for that pool of rows only, not for new rows like them.",
        ),
    ] = False,
    margin: Annotated[
        float | None,
        _comparing(
            "--margin",
            "M",
            "The largest difference in the primary metric that does not matter: 0.01 for 1 point.",
        ),
    ] = None,
    current: Annotated[
        str | None,
        _comparing(
            "--current",
            "SPEC",
            "The answers of the current process, such as people or a rule. Leave cells empty "
            "where it gave none.",
        ),
    ] = None,
    rater: Annotated[
        str | None,
        _comparing(
            "--rater", "COL", "Who gave each answer of --current. An id may then have several rows."
        ),
    ] = None,
    seconds: Annotated[
        list[str] | None,
        _comparing(
            "--seconds",
            "[NAME=]COL|N",
            "The time per item of the current process, as a column or a number; with NAME=, of "
            "the model.",
        ),
    ] = None,
    cost: Annotated[
        list[str] | None,
        _comparing("--cost", "[NAME=]COL|N", "The cost per item, written like --seconds."),
    ] = None,
    critical: Annotated[
        list[str] | None,
        _weak("--critical", "COL[=VALUE]", "A slice that the summary always shows."),
    ] = None,
    find_slices: Annotated[
        bool,
        _weak(
            "--find-slices", None, "Search the input columns for slices on which the model is weak."
        ),
    ] = False,
    inputs: Annotated[
        list[str] | None,
        _weak(
            "--input",
            "COL",
            "A column that describes a row, or a pattern such as 'x_*'. For --find-slices, "
            "--shift and --train.",
            "all columns with no other role",
        ),
    ] = None,
    text: Annotated[
        str | None,
        _weak("--text", "COL", "Each row's text, for examples of failures and for leakage checks."),
    ] = None,
    image: Annotated[
        str | None, _weak("--image", "COL", "The path of each row's image, used like --text.")
    ] = None,
    error_category: Annotated[
        str | None, _weak("--error-category", "COL", "Your own category for each failure.")
    ] = None,
    failures: Annotated[
        str | None,
        _weak("--failures", "FILE", "Also write every failure to this .csv or .parquet file."),
    ] = None,
    validation: Annotated[
        str | None,
        _calibration(
            "--validation",
            "FILE|COL=VALUE",
            "Rows to fit a calibrator or choose a threshold on. They are kept out of the results.",
        ),
    ] = None,
    calibrate: Annotated[
        str | None,
        _calibration(
            "--calibrate",
            "METHOD",
            "Show how much calibrating would help: temperature, platt or isotonic.",
        ),
    ] = None,
    bins: Annotated[
        int, _calibration("--bins", "N", "The number of bins for the calibration error.")
    ] = 10,
    bin_strategy: Annotated[
        str,
        _calibration(
            "--bin-strategy", "uniform|quantile", "Bins of equal width, or with equally many rows."
        ),
    ] = "uniform",
    min_recall: Annotated[
        float | None,
        _calibration(
            "--min-recall",
            "R",
            "With --validation: choose the highest threshold that gives this recall.",
        ),
    ] = None,
    min_precision: Annotated[
        float | None,
        _calibration(
            "--min-precision",
            "P",
            "With --validation: choose the threshold with the most recall at this precision.",
        ),
    ] = None,
    error_costs: Annotated[
        tuple[float, float] | None,
        _calibration(
            "--error-costs",
            "ALARM MISS",
            "The cost of a false alarm and of a miss. Adds the expected cost and, with "
            "--validation, chooses the cheapest threshold.",
        ),
    ] = None,
    interval: Annotated[
        tuple[str, str] | None,
        _calibration(
            "--interval",
            "LOW HIGH",
            "For regression: the two columns of each row's prediction interval.",
        ),
    ] = None,
    interval_level: Annotated[
        float | None,
        _calibration(
            "--interval-level",
            "LEVEL",
            "The share of true values that those intervals claim to cover, such as 0.9.",
        ),
    ] = None,
    min_accuracy: Annotated[
        float | None,
        _abstaining(
            "--min-accuracy",
            "A",
            "Find the confidence above which the model's answers are at least this accurate.",
        ),
    ] = None,
    out_of_scope: Annotated[
        str | None,
        _abstaining(
            "--out-of-scope", "COL[=VALUE]", "Marks inputs that the system is not meant for."
        ),
    ] = None,
    detectors: Annotated[
        list[str] | None,
        _abstaining(
            "--detector",
            "COL[:lower]",
            "A score that is higher for out-of-scope inputs; with :lower, one that is lower.",
        ),
    ] = None,
    shift: Annotated[
        str | None,
        _conditions(
            "--shift",
            "FILE|COL[=VALUE]",
            "Compare periods, sites or sources: a second file, or a column's values. VALUE is the "
            "one to compare the others with.",
        ),
    ] = None,
    edge_cases: Annotated[
        list[str] | None,
        _conditions(
            "--edge-cases", "[NAME=]FILE|COL[=VALUE]", "Unusual or hard rows, to report separately."
        ),
    ] = None,
    stress: Annotated[
        list[str] | None,
        _conditions("--stress", "FILE", "Include a run of howsure stress that was saved as .json."),
    ] = None,
    study: Annotated[
        list[str] | None,
        _conditions("--study", "FILE", "Include a human study, or its saved analysis."),
    ] = None,
    embedding: Annotated[
        str | None,
        _leakage(
            "--embedding",
            "COL",
            "Each row's embedding: a column of lists, or a pattern such as 'e_*'.",
        ),
    ] = None,
    text_similarity: Annotated[
        float | None,
        _leakage(
            "--text-similarity",
            "S",
            "Two texts are near-duplicates if they share this much of their words.",
            "0.8",
        ),
    ] = None,
    embedding_similarity: Annotated[
        float | None,
        _leakage(
            "--embedding-similarity",
            "S",
            "Two embeddings are near-duplicates from this cosine similarity up.",
            "0.95",
        ),
    ] = None,
    references: Annotated[
        list[str] | None,
        _texts(
            "--reference",
            "COL",
            "Another reference text besides --label, or a pattern of such columns.",
        ),
    ] = None,
    lines: Annotated[
        bool, _texts("--lines", None, "Each FILE is plain text, with one item on each line.")
    ] = False,
    tokenize: Annotated[
        str | None, _texts("--tokenize", "NAME", "BLEU's tokeniser, such as zh.", "13a")
    ] = None,
    normalise: Annotated[
        bool, _texts("--normalise", None, "Ignore case and punctuation when matching words.")
    ] = False,
    human: Annotated[
        str | None,
        _texts(
            "--human",
            "FILE",
            "People's labels for some rows, to correct the labels that a model judge gave to all "
            "of them.",
        ),
    ] = None,
    human_columns: Annotated[
        list[str] | None,
        _texts(
            "--human-column",
            "COL",
            "The column of --human that matches each of the judge's, in order.",
            "the same names; for a single one, also label",
        ),
    ] = None,
    confidence_level: Annotated[
        float,
        _statistics(
            "--confidence-level", "LEVEL", "The confidence level of every interval and test."
        ),
    ] = 0.95,
    adjust: Annotated[
        str,
        _statistics(
            "--adjust",
            "holm|bh",
            "How to correct for making many tests: Holm's method or Benjamini-Hochberg.",
        ),
    ] = "holm",
    method: Annotated[
        str,
        _statistics(
            "--method",
            "NAME",
            "How intervals and tests are computed, where that method fits: wald, wilson, "
            "clopper-pearson, delong, mcnemar-exact, bootstrap, bca or permutation. For "
            "calibration, see --calibrate.",
        ),
    ] = "auto",
    n_resamples: Annotated[
        int,
        _statistics("--n-resamples", "N", "The number of random draws, for methods that make any."),
    ] = 2000,
    seed: Annotated[int, _statistics("--seed", "N", "The seed of those draws.")] = 0,
    scheduler: Annotated[
        str | None,
        _statistics(
            "--scheduler",
            "ADDRESS",
            "For more rows than fit in memory: the address of a Dask scheduler, or local to start "
            "one here.",
        ),
    ] = None,
    title: Annotated[
        str | None,
        _page("--title", "TEXT", "The report's title.", '"Evaluation of" and the model\'s name'),
    ] = None,
    about: Annotated[
        str | None, _page("--about", "TEXT", "Where the rows come from and how they were sampled.")
    ] = None,
    redact: Annotated[
        bool, _page("--redact", None, "Leave the content of rows out of every output.")
    ] = False,
    paper: Annotated[str, paper_flag(_PAGE)] = "a4",
) -> None:
    """Evaluate a model's predictions and write a report.

    \b
    howsure report test.csv
    howsure report test.csv --label late --model p_new --baseline p_old
    howsure report test.csv --metric recall --slice carrier --group day --open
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
