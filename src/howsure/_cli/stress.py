"""`howsure stress`: perturbations, checklists and attacks on a model."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from howsure._cli.delivery import Opens, Paper, checked_outputs, deliver, flag, outputs_flag
from howsure._core.errors import InputError
from howsure._core.wording import counted, printable, withholding

DEFAULT_OUTPUT = "howsure-stress.html"
_MODEL = "module:function, FILE.py:function, or NAME@URL for a chat endpoint."
_PASSED_ON = (
    *("metric", "margin", "tolerance", "missing"),
    *("batch_size", "concurrency", "redact", "confidence_level"),
)


def stress(
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="A table of inputs. Templates and probes need none."),
    ] = None,
    model: Annotated[str | None, flag("--model", "MODEL", _MODEL)] = None,
    baseline: Annotated[
        str | None, flag("--baseline", "MODEL", "A second model, for the same stress.")
    ] = None,
    write: Annotated[
        str | None,
        flag("--write", "FILE", "Call no model: write the inputs to .jsonl, .parquet or .csv."),
    ] = None,
    returned: Annotated[
        str | None,
        flag(
            "--returned", "FILE", "That file with predictions; --model and --baseline name columns."
        ),
    ] = None,
    text: Annotated[str | None, flag("--text", "COL", "The inputs are these texts.")] = None,
    image: Annotated[
        str | None, flag("--image", "COL", "The inputs are these image files.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        flag("--input", "COL", "The inputs are these columns. Repeatable.  [default: all others]"),
    ] = None,
    label: Annotated[
        str | None, flag("--label", "COL", "The truth. Without it, flips are counted.")
    ] = None,
    tests: Annotated[
        list[str] | None,
        flag(
            "--test",
            "NAME[=S,S]",
            "A perturbation with its severities, attack, injection, a checklist.toml, or "
            "module:name. Repeatable.  [default: the perturbations for these inputs]",
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        flag("--perturb", "COL", "Perturb only these columns of a table. Repeatable."),
    ] = None,
    words: Annotated[
        str | None, flag("--words", "FILE", "For text.dialect: a table of from and to.")
    ] = None,
    paraphraser: Annotated[
        str | None, flag("--paraphraser", "MODEL", "For text.paraphrase.")
    ] = None,
    budget: Annotated[
        int | None, flag("--budget", "N", "An attack's queries on each input.  [default: 100]")
    ] = None,
    attacked: Annotated[
        int | None, flag("--attacked", "N", "The inputs to attack.  [default: 100]")
    ] = None,
    within: Annotated[
        list[str] | None,
        flag("--within", "[COL=]BOUND", "How far an attack may go. Repeatable by column."),
    ] = None,
    trials: Annotated[
        int | None, flag("--trials", "N", "Probes for each kind of injection.  [default: 10]")
    ] = None,
    secret: Annotated[
        str | None, flag("--secret", "TEXT", "A dummy secret that you have planted.")
    ] = None,
    prompt: Annotated[
        str | None,
        flag("--prompt", "TEXT", "For an endpoint, with {text}, {image} or {column} in it."),
    ] = None,
    system: Annotated[str | None, flag("--system", "TEXT", "An endpoint's system message.")] = None,
    choices: Annotated[
        list[str] | None,
        flag("--choice", "WORD[=LABEL]", "A possible answer in a reply. Repeatable."),
    ] = None,
    pattern: Annotated[
        str | None, flag("--answer", "REGEX", "Or a pattern whose group is the answer.")
    ] = None,
    parameters: Annotated[
        list[str] | None,
        flag("--parameter", "NAME=JSON", "Sent with each request, as in max_tokens=20."),
    ] = None,
    key_variable: Annotated[
        str, flag("--key-variable", "NAME", "The variable that holds the key.")
    ] = "OPENAI_API_KEY",
    timeout: Annotated[float, flag("--timeout", "SECONDS", "For each request.")] = 60,
    metric: Annotated[str | None, flag("--metric", "NAME", "[default: accuracy, or mae]")] = None,
    margin: Annotated[
        float | None, flag("--margin", "M", "The largest loss that does not matter.")
    ] = None,
    tolerance: Annotated[
        float | None, flag("--tolerance", "T", "How far a quantity moves in a flip.")
    ] = None,
    positive: Annotated[str | None, flag("--positive", "LABEL", "The positive class.")] = None,
    classes: Annotated[
        list[str] | None,
        flag(
            "--class",
            "[ANSWER=]LABEL",
            "The classes in order, or what an answer means. Repeatable.",
        ),
    ] = None,
    threshold: Annotated[
        float | None, flag("--threshold", "T", "Positive from T up.  [default: 0.5]")
    ] = None,
    logits: Annotated[bool, typer.Option("--logits", help="The scores are logits.")] = False,
    id: Annotated[str | None, flag("--id", "COL", "Names each row, and is no input.")] = None,
    group: Annotated[str | None, flag("--group", "COL", "Marks related rows.")] = None,
    stratum: Annotated[str | None, flag("--stratum", "COL", "The strata of the sample.")] = None,
    weight: Annotated[str | None, flag("--weight", "COL", "Sampling weights.")] = None,
    time: Annotated[str | None, flag("--time", "COL", "The order of rows that are alike.")] = None,
    missing: Annotated[
        str,
        flag(
            "--missing", "refuse|wrong|drop", "For missing labels; wrong is for failed calls too."
        ),
    ] = "refuse",
    variants: Annotated[int, flag("--variants", "N", "Random changes of each input.")] = 1,
    repeats: Annotated[int, flag("--repeats", "N", "Unchanged inputs to ask twice.")] = 100,
    max_calls: Annotated[
        int | None, flag("--max-calls", "N", "Refuse a run that needs more.")
    ] = None,
    batch_size: Annotated[
        int | None, flag("--batch-size", "N", "For a function.  [default: 32]")
    ] = None,
    concurrency: Annotated[
        int | None,
        flag("--concurrency", "N", "Calls at once.  [default: 4 for an endpoint, else 1]"),
    ] = None,
    cache: Annotated[
        str, flag("--cache", "FOLDER|off", "Where answers are kept.")
    ] = ".howsure-cache",
    redact: Annotated[bool, typer.Option("--redact", help="Leave the examples out.")] = False,
    confidence_level: Annotated[
        float, flag("--confidence-level", "LEVEL", "Of every interval.")
    ] = 0.95,
    seed: Annotated[int, flag("--seed", "N", "Of every random change.")] = 0,
    output: Annotated[list[str] | None, outputs_flag(DEFAULT_OUTPUT, with_card=False)] = None,
    opens: Opens = False,
    paper: Paper = "a4",
) -> None:
    """Put a model under stress, and write what each test does to it.

    \b
    howsure stress reviews.csv --text review --label stars --model my_model:predict
    """
    flags = dict(locals())
    from howsure import stress as topic
    from howsure._api.saved_pages import stress_page
    from howsure._api.stress_files import StressTable, read_stress_table
    from howsure._cli.stress_flags import models_from, tests_from
    from howsure._core.data.tables.records import RECORD_ENDINGS
    from howsure._core.outputs import checked_output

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
