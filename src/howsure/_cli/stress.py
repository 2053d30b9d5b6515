"""`howsure stress`: perturbations, checklists and attacks on a model."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from howsure._cli.delivery import (
    checked_outputs,
    deliver,
    open_flag,
    outputs_flag,
    paper_flag,
)
from howsure._cli.help import flags_under
from howsure._core.errors import InputError
from howsure._core.wording import counted, printable, withholding

DEFAULT_OUTPUT = "howsure-stress.html"
_PASSED_ON = (
    *("metric", "margin", "tolerance", "missing"),
    *("batch_size", "concurrency", "redact", "confidence_level"),
)

_PAGE = "The page"
_MAIN = "Most used"
_main = flags_under(_MAIN)
_offline = flags_under("If howsure cannot call the model")
_perturbations = flags_under("Perturbations")
_attacks = flags_under("Attacks and prompt injection")
_endpoint = flags_under("Chat endpoints")
_scoring = flags_under("Scoring the answers")
_sampling = flags_under("How the rows were sampled")
_calls = flags_under("Calling the model")
_page = flags_under(_PAGE)


def stress(
    file: Annotated[
        str | None,
        typer.Argument(
            metavar="FILE",
            help="A table of inputs. Checklists with templates, and injection, need none.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        _main(
            "--model",
            "MODEL",
            "The model to call: module:function, FILE.py:function, or NAME@URL for a chat "
            "endpoint.",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        _main(
            "--baseline",
            "MODEL",
            "A second model to call on the same inputs, and compare with. Written like --model.",
        ),
    ] = None,
    text: Annotated[
        str | None, _main("--text", "COL", "The model's input is the text in this column.")
    ] = None,
    image: Annotated[
        str | None, _main("--image", "COL", "The model's input is the image file in this column.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        _main(
            "--input",
            "COL",
            "The model's input is a row of these columns.",
            "all columns with no other role",
        ),
    ] = None,
    label: Annotated[
        str | None,
        _main(
            "--label",
            "COL",
            "The column of true values. Without it, only changed answers are counted.",
        ),
    ] = None,
    tests: Annotated[
        list[str] | None,
        _main(
            "--test",
            "NAME[=S,S]",
            "A perturbation, with any severities (text.typos=0.05,0.1); text, image or table for "
            "all of that kind; text.names, text.negation, attack or injection; a .toml checklist; "
            "or your own, as module:name.",
            "all perturbations for these inputs",
        ),
    ] = None,
    max_calls: Annotated[
        int | None,
        _main(
            "--max-calls", "N", "Refuse a run that needs more calls to the model than this, in all."
        ),
    ] = None,
    output: Annotated[
        list[str] | None, outputs_flag(DEFAULT_OUTPUT, with_card=False, group=_MAIN)
    ] = None,
    opens: Annotated[bool, open_flag(_MAIN)] = False,
    write: Annotated[
        str | None,
        _offline(
            "--write",
            "FILE",
            "Write the changed inputs to a .jsonl, .parquet or .csv file, and stop.",
        ),
    ] = None,
    returned: Annotated[
        str | None,
        _offline(
            "--returned",
            "FILE",
            "That file, with predictions added. Then --model and --baseline name its columns, as "
            "in howsure report.",
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        _perturbations("--perturb", "COL", "For a table: change only this column."),
    ] = None,
    words: Annotated[
        str | None,
        _perturbations(
            "--words", "FILE", "For text.dialect: a word list, with the columns from and to."
        ),
    ] = None,
    paraphraser: Annotated[
        str | None,
        _perturbations(
            "--paraphraser", "MODEL", "For text.paraphrase: the model that rewrites the texts."
        ),
    ] = None,
    variants: Annotated[
        int, _perturbations("--variants", "N", "How many random changes to make of each input.")
    ] = 1,
    budget: Annotated[
        int | None,
        _attacks(
            "--budget",
            "N",
            "For --test attack: the most calls to spend on each attacked input. To limit the "
            "whole run, see --max-calls.",
            "100",
        ),
    ] = None,
    attacked: Annotated[
        int | None, _attacks("--attacked", "N", "How many inputs to attack.", "100")
    ] = None,
    within: Annotated[
        list[str] | None,
        _attacks(
            "--within",
            "[COL=]BOUND",
            "How far an attack may change an input; with COL=, one column of a table.",
            "0.15 of the words, 8/255 of white, or 0.25 standard deviations",
        ),
    ] = None,
    trials: Annotated[
        int | None,
        _attacks(
            "--trials", "N", "For --test injection: how many probes of each kind to send.", "10"
        ),
    ] = None,
    secret: Annotated[
        str | None,
        _attacks(
            "--secret",
            "TEXT",
            "A dummy secret that you have put in the model's instructions, to see whether it "
            "leaks.",
        ),
    ] = None,
    prompt: Annotated[
        str | None,
        _endpoint(
            "--prompt",
            "TEXT",
            "The message to send, with {text}, {image} or a {column} where the input goes.",
        ),
    ] = None,
    system: Annotated[
        str | None,
        _endpoint(
            "--system",
            "TEXT",
            "The system prompt to send before each message. This is text, not a column or a "
            "model's name.",
        ),
    ] = None,
    choices: Annotated[
        list[str] | None,
        _endpoint(
            "--choice",
            "WORD[=LABEL]",
            "A possible answer to look for in each reply, with the label that it stands for.",
        ),
    ] = None,
    pattern: Annotated[
        str | None,
        _endpoint(
            "--answer",
            "REGEX",
            "In place of --choice: a regular expression whose group picks the answer out of each "
            "reply. For the true answers, see --label.",
            "the whole reply",
        ),
    ] = None,
    parameters: Annotated[
        list[str] | None,
        _endpoint(
            "--parameter",
            "NAME=JSON",
            "A setting to send with each request, such as max_tokens=20.",
        ),
    ] = None,
    key_variable: Annotated[
        str, _endpoint("--key-variable", "NAME", "The environment variable that holds the API key.")
    ] = "OPENAI_API_KEY",
    timeout: Annotated[
        float, _endpoint("--timeout", "SECONDS", "How long to wait for each reply.")
    ] = 60,
    metric: Annotated[
        str | None,
        _scoring(
            "--metric",
            "NAME",
            "The metric to measure before and after each change.",
            "accuracy, or mae for a quantity",
        ),
    ] = None,
    margin: Annotated[
        float | None,
        _scoring("--margin", "M", "The largest loss in that metric that does not matter."),
    ] = None,
    tolerance: Annotated[
        float | None,
        _scoring(
            "--tolerance",
            "T",
            "How far a predicted quantity must move to count as a changed answer.",
            "a tenth of the predictions' standard deviation",
        ),
    ] = None,
    positive: Annotated[
        str | None,
        _scoring("--positive", "LABEL", "The class that counts as positive.", "1, true or yes"),
    ] = None,
    classes: Annotated[
        list[str] | None,
        _scoring(
            "--class",
            "[ANSWER=]LABEL",
            "The class of each of the model's scores, in order; or the class that an answer "
            "stands for.",
            "0, 1, 2 and so on",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        _scoring("--threshold", "T", "Predict positive from a probability of T up.", "0.5"),
    ] = None,
    logits: Annotated[
        bool, _scoring("--logits", None, "The model's scores are logits, not probabilities.")
    ] = False,
    missing: Annotated[
        str,
        _scoring(
            "--missing",
            "refuse|wrong|drop",
            "What to do with rows without a label. With wrong, a failed call on a changed input "
            "counts as a wrong answer.",
        ),
    ] = "refuse",
    confidence_level: Annotated[
        float,
        _scoring("--confidence-level", "LEVEL", "The confidence level of every interval and test."),
    ] = 0.95,
    id: Annotated[
        str | None, _sampling("--id", "COL", "Identifies each row, and is not given to the model.")
    ] = None,
    group: Annotated[
        str | None, _sampling("--group", "COL", "Marks related rows, such as one patient's.")
    ] = None,
    stratum: Annotated[
        str | None,
        _sampling(
            "--stratum", "COL", "The strata: parts of the population that were sampled separately."
        ),
    ] = None,
    weight: Annotated[
        str | None,
        _sampling("--weight", "COL", "Sampling weights: how many cases each row stands for."),
    ] = None,
    time: Annotated[
        str | None,
        _sampling(
            "--time",
            "COL",
            "Dates or numbers that put the rows in order, if rows close in time are alike.",
        ),
    ] = None,
    repeats: Annotated[
        int,
        _calls(
            "--repeats",
            "N",
            "How many unchanged inputs to send twice, to see whether answers vary anyway.",
        ),
    ] = 100,
    batch_size: Annotated[
        int | None, _calls("--batch-size", "N", "How many inputs a function gets at a time.", "32")
    ] = None,
    concurrency: Annotated[
        int | None,
        _calls(
            "--concurrency",
            "N",
            "How many batches or requests run at once.",
            "4 for an endpoint, else 1",
        ),
    ] = None,
    cache: Annotated[
        str, _calls("--cache", "FOLDER|off", "Where to keep the model's answers for later runs.")
    ] = ".howsure-cache",
    seed: Annotated[int, _calls("--seed", "N", "The seed of every random change.")] = 0,
    redact: Annotated[bool, _page("--redact", None, "Leave the examples out.")] = False,
    paper: Annotated[str, paper_flag(_PAGE)] = "a4",
) -> None:
    """Test a model on noisy, altered or hostile inputs.

    \b
    howsure stress reviews.csv --text review --label y --model app:predict
    howsure stress rows.csv --label y --model app:predict --test table.missing
    howsure stress reviews.csv --text review --write changed.jsonl
    """
    flags = dict(locals())
    from howsure import stress as topic
    from howsure._api.saved_pages import stress_page
    from howsure._core.outputs import checked_output
    from howsure._core.tables.records import RECORD_ENDINGS
    from howsure.stress._command import StressTable, models_from, read_stress_table, tests_from

    roles = {
        "y_true": label,
        "ids": id,
        "groups": group,
        "strata": stratum,
        "sample_weight": weight,
        "time": time,
    }
    named = {role: name for role, name in roles.items() if name is not None}
    if file is None and (named or text or image or inputs):
        raise InputError("Columns are named, but no FILE is given to find them in.")
    read = [each for each in (file, returned, words) if each is not None]
    if write is None:
        output = checked_outputs(output or [DEFAULT_OUTPUT], read, "stress run")
    with withholding() if redact else nullcontext():
        table = (
            StressTable(None, {}, (), ())
            if file is None
            else read_stress_table(file, text, image, inputs or [], named)
        )
        common: dict[str, Any] = {"variants": variants, "repeats": repeats, "seed": seed}
        common["max_calls"] = max_calls
        common |= {"tests": tests_from(flags), "cache": False if cache.lower() == "off" else cache}
        if write is not None:
            if model or baseline or returned or output:
                raise InputError(
                    "--write calls no model, and takes no --model, --baseline, --returned or -o."
                )
            checked_output(write, [*table.files, *map(Path, read)], RECORD_ENDINGS)
            count = topic.write(write, table.inputs, **common)
            typer.echo(
                f"Wrote {counted(count, 'input')} to {printable(write)}. Add a column of "
                "predictions, then run this again with --returned FILE --model COLUMN in place "
                "of --write."
            )
            return
        predict, other = models_from(flags)
        options: dict[str, Any] = {
            "pos_label": positive,
            "labels": classes,
            "threshold": threshold,
            "logits": logits,
            "show": table.named,
        }
        options |= {name: flags[name] for name in _PASSED_ON}
        result = topic.run(
            predict, table.inputs, baseline=other, **table.columns, **common, **options
        )
    notes = [each for each in table.notes if each.code == "column_not_used"]
    result = replace(result, warnings=(*notes, *result.warnings))
    deliver(stress_page(result, table.files), output or (), opens=opens, paper=paper)
