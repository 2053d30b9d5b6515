"""Writes the pages of the reference that come from the code: `python docs/generate.py`."""

import dataclasses
import inspect
import math
import re
import typing
from pathlib import Path

import typer.main

import howsure as hs
from howsure._array_options import DesignOptions, Options, ScoreOptions
from howsure._cli.app import app
from howsure._cli.help import default_of, grouped, meaning, term
from howsure._core.metric import KNOWN_AS
from howsure._plans.plan_file import MOST_TARGETS, TABLES, PlanFile, heading_of
from howsure._registry import every_option
from howsure._tasks.catalogue import CATALOGUE
from howsure._tasks.classification.parity import FIGURES

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Made from the code by docs/generate.py. Edit the code, and run that again. -->"
KEYWORDS = Path(__file__).parents[1] / "src/howsure/_api/keywords.py"
KEYWORDS_HEAD = '''"""The keywords of `evaluate`, as docs/generate.py writes them. Do not edit."""

# ruff: noqa: E501
# fmt: off

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from howsure._core.metric import MetricLike


class Keywords(TypedDict, total=False):
'''
ROOT_COMMAND = typer.main.get_command(app)
REPORT_FLAGS = {each.name: each for each in ROOT_COMMAND.commands["report"].params}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in lines)


def code(names):
    return ", ".join(f"`{each}`" for each in names)


def with_code(text):
    """Help is plain text, in which Markdown would take a star for emphasis."""
    return re.sub(r"(?<![\w`])(--[a-z][\w-]*|'?\w+_\*'?|\{\w+\})", r"`\1`", text)


def help_blocks(text):
    for part in filter(None, inspect.cleandoc(text or "").split("\n\n")):
        yield f"```sh{part[1:]}\n```" if part.startswith("\b") else with_code(part)


def command_blocks(name, command):
    yield from help_blocks(command.help)
    for heading, flags in grouped(command.params).items():
        rows = [(f"`{term(e)}`", with_code(meaning(e)), with_code(default_of(e))) for e in flags]
        yield table((heading, "Meaning", "Default"), rows)
    yield from help_blocks(command.epilog)
    for word, each in getattr(command, "commands", {}).items():
        yield f"{'#' * (2 + name.count(' '))} {name} {word}"
        yield from command_blocks(f"{name} {word}", each)


def commands_page():
    yield "# Commands"
    yield "This is what `--help` prints. `python -m howsure` is the same program as `howsure`."
    yield from command_blocks("howsure", ROOT_COMMAND)


def docstring_blocks(thing):
    """The examples run as doctests where they are written, so they are not marked `python`."""
    for part in inspect.getdoc(thing).split("\n\n"):
        if part.startswith(">>>"):
            yield f"```pycon\n{part}\n```"
        elif part.startswith(("Args:", "Returns:", "Raises:")):
            title, _, body = part.partition("\n")
            yield f"{title}\n\n" + re.sub(r"(?m)^(\w+):", r"- `\1`:", inspect.cleandoc("\n" + body))
        else:
            yield part


def signature(name, function):
    """Without the types, which editors show. `**options` says which of them it takes."""
    parameters = []
    for each in inspect.signature(function).parameters.values():
        is_options = typing.get_origin(each.annotation) is typing.Unpack
        kind = Named(each.annotation.__args__[0].__name__) if is_options else each.empty
        parameters += [each.replace(annotation=kind)] * (each.name != "self")
    line = f"{name}{inspect.Signature(parameters)}".replace("<factory>", "...")
    if len(line) > 100:
        pieces = re.sub(r"(.{1,92})(?:, |$)", r"    \1,\n", line[len(name) + 1 : -1])
        line = f"{name}(\n{pieces})"
    return line


class Named(str):
    __repr__ = str.__str__


def fields_of(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return [each for each in fields if not each.name.startswith("_")]


def parts_of(annotation):
    """The records that a field can hold."""
    if dataclasses.is_dataclass(annotation):
        yield annotation
    for each in typing.get_args(annotation):
        yield from parts_of(each)


def class_blocks(kind, shown):
    """With the parts of it that have no public name. `shown` holds those already described."""
    yield from docstring_blocks(kind)
    for base in kind.__bases__:
        if dataclasses.is_dataclass(base) and base not in shown:
            yield from docstring_blocks(base)
    holds = {field.name: list(parts_of(field.type)) for field in fields_of(kind)}
    if holds:
        names = [
            f"`{name}`" + "".join(f" ({each.__name__})" for each in dict.fromkeys(parts))
            for name, parts in holds.items()
        ]
        yield f"Fields: {', '.join(names)}."
    for name, member in inspect.getmembers_static(kind):
        function = member.fget if isinstance(member, property) else getattr(member, "func", member)
        if name[0] != "_" and inspect.isfunction(function) and "howsure" in function.__module__:
            first, *rest = docstring_blocks(function)
            title = signature(name, member) if inspect.isfunction(member) else name
            yield " ".join([f"- `.{title}`: {first}", *(" ".join(e.split()) for e in rest)])
    for part in (each for parts in holds.values() for each in parts):
        if part not in shown:
            shown.add(part)
            yield f"#### {part.__name__}"
            yield from class_blocks(part, shown)


def is_made_by_users(kind):
    """Calibrators, detectors, and the tests and models of a stress run. The rest are results."""
    is_for_stress = kind.__module__.startswith("howsure.stress")
    return hasattr(kind, "fit") or (is_for_stress and kind is not hs.stress.Stress)


def name_blocks(name, thing, shown):
    yield f"### {name}"
    if inspect.isfunction(thing) or is_made_by_users(thing):
        yield f"```py\n{signature(name, thing)}\n```"
    yield from class_blocks(thing, shown) if inspect.isclass(thing) else docstring_blocks(thing)
    if thing is hs.evaluate:
        keywords = inspect.signature(thing).parameters
        renamed = [
            f"`{key}` is `{each.opts[0]}`"
            for key, each in REPORT_FLAGS.items()
            if key in keywords and each.opts[0] != f"--{key.replace('_', '-')}"
        ]
        yield (
            "Each keyword is [its flag](commands.md#howsure-report) with underscores, except that "
            f"{', '.join(renamed)}."
        )


def public(module):
    """Functions first, then classes, by the names that users type."""
    prefix = module.__name__.removeprefix("howsure.").replace("howsure", "hs")
    found = {f"{prefix}.{name}": getattr(module, name) for name in module.__all__}
    named = [(name, each) for name, each in found.items() if not inspect.ismodule(each)]
    return dict(sorted(named, key=lambda pair: inspect.isclass(pair[1])))


def python_page():
    topics = [each for name in hs.__all__ if inspect.ismodule(each := getattr(hs, name))]
    shown = {each for module in (hs, *topics) for each in public(module).values()}
    yield "# Python"
    yield (
        "After `import howsure as hs`, a topic such as `calibration` is `hs.calibration`. "
        "The examples leave out the prefix of the name that they are about."
    )
    yield "## Estimates and reports"
    for name, each in public(hs).items():
        yield from name_blocks(name, each, shown)
    yield "## Keyword options"
    for each in (DesignOptions, ScoreOptions, Options):
        yield f"### {each.__name__}"
        yield from docstring_blocks(each)
    for module in topics:
        yield f"## {module.__name__.replace('howsure', 'hs')}"
        yield from docstring_blocks(module)
        for name, each in public(module).items():
            yield from name_blocks(name, each, shown)


def needs_positive_class(metric):
    if metric._needs != "decisions":
        return False
    try:
        hs.estimate(metric, ["a", "b", "c"], ["a", "b", "b"])
    except hs.InputError:
        return True
    return False


def metric_row(name):
    metric = hs.metric(name)
    task = metric._task
    low, high = (f"{each:g}" if math.isfinite(each) else None for each in metric.bounds)
    limits = (
        f"{low} to {high}" if low and high else f"{low} up" if low else high and f"up to {high}"
    )
    others = [other for other, own in KNOWN_AS.items() if own == name]
    settings = [f"{key}={value!r}" for key, value in metric._settings.items()]
    return (
        f"`{name}`",
        metric.description
        + f" Settings: {code(settings)}." * bool(settings)
        + f" Other names: {code(others)}." * bool(others),
        (
            (task.has_classes and metric._needs)
            or ("a quantity" if task.is_quantity else task.purpose)
        )
        + ", and a positive class" * needs_positive_class(metric),
        metric.direction or "as declared",
        limits or "any",
    )


def metrics_page():
    yield "# Metrics"
    yield (
        "Give a name to `--metric`, or to a call such as `hs.estimate`. "
        "[`hs.metric`](python.md#hsmetric) changes a metric's settings. A setting that is a number "
        "can also stand in the name, as in `top_5_accuracy`, `f0.5`, `pinball_0.9`, "
        "`recall_at_precision_0.8` and `p99.9`; `pinball@0.9` and `recall@precision=0.8` work too. "
        "[What a classifier gives](predictions.md#classifiers) decides whether "
        "it has decisions, scores or probabilities. Without `--metric`, a report uses "
        "[the default metrics](predictions.md#the-default-metrics)."
    )
    yield table(("Name", "Meaning", "Needs", "Better", "Range"), map(metric_row, CATALOGUE))
    yield "## Fairness"
    yield (
        "These compare the groups of a slice column, in a report or a target. See "
        "[the guide](../guides/fairness.md). Without a truth, they do not go with folds, runs, a "
        "judge, the current process or a cluster."
    )
    yield table(
        ("Name", "Meaning", "Needs", "Better"),
        (
            (
                f"`{name}`",
                f"{each.meaning.capitalize()}.",
                "decisions" + ", and the truth" * each.needs_truth,
                each.direction,
            )
            for name, each in FIGURES.items()
        ),
    )


def value_of(schema):
    """A key's JSON schema in words."""
    if "anyOf" in schema:
        forms = [value_of(each) for each in schema["anyOf"] if each.get("type") != "null"]
        return " or ".join(dict.fromkeys(forms))
    if schema["type"] == "array":
        return "list of two" if schema.get("maxItems") == 2 else "list"
    words = {"string": "text", "boolean": "true/false", "object": "table"}
    return words.get(schema["type"], schema["type"])


def key_row(key, schema, is_required):
    text, default = schema.get("description"), schema.get("default")
    default = "required" if is_required else "" if default in (None, []) else str(default).lower()
    if text is None:
        flag = REPORT_FLAGS[key]
        keys = {each.opts[0]: name for name, each in REPORT_FLAGS.items()}
        text = re.sub(r"--[a-z][\w-]*", lambda found: f"`{keys[found[0]]}`", flag.help)
        if words := every_option()[key].form.key_words:
            text += f" Here it is {words}."
        else:
            text += f" Written as `{flag.metavar}`." * bool(re.search(r"[|[]", flag.metavar or ""))
        # A plan names its columns, and never guesses.
        default = "" if key in ("label", "model", "metrics") else default_of(flag) or default
    return f"`{key}`", value_of(schema), with_code(text), default


def plan_file_page():
    yield "# The plan file"
    for name, model in {"": PlanFile, **TABLES}.items():
        if name:
            yield f"## `{heading_of(name)}`"
        yield from docstring_blocks(model)
        if name and heading_of(name).startswith("[["):
            yield f"A plan can have up to {MOST_TARGETS} {name}."
        schema = model.model_json_schema()
        rows = [
            key_row(key, each, key in schema.get("required", ()))
            for key, each in schema["properties"].items()
            if name or key not in TABLES
        ]
        yield table(("Key", "Value", "Meaning", "Default"), rows)


def pages():
    made = {
        "commands.md": commands_page(),
        "python.md": python_page(),
        "metrics.md": metrics_page(),
        "plan-file.md": plan_file_page(),
    }
    return {name: "\n\n".join([NOTICE, *blocks]) + "\n" for name, blocks in made.items()}


def keywords():
    """So that editors and type checkers know what `evaluate` takes."""
    lines = [
        f"    {name}: {each.form.keyword_type}"
        + " | None"
        * (each.default in (None, (), {}) and each.form.keyword_type not in ("Any", "object"))
        for name, each in every_option().items()
    ]
    return KEYWORDS_HEAD + "\n".join(lines) + "\n"


if __name__ == "__main__":
    KEYWORDS.write_text(keywords(), "utf-8", newline="\n")
    for name, text in pages().items():
        (FOLDER / name).write_text(text, "utf-8", newline="\n")
