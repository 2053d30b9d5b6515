"""From the flags of `howsure stress` to its tests and models."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from howsure._api.stress_files import imported, is_endpoint, model_named
from howsure._core.errors import InputError
from howsure._core.wording import listed, option, quoted
from howsure.stress import Attack, Injection, Returned, perturbation
from howsure.stress._catalogue import CATALOGUE, PARAPHRASE
from howsure.stress._suite import spelled_out

Flags = Mapping[str, Any]

# The flags that only some tests take, by the start of those tests' names.
_SETTINGS = {
    "columns": "table",
    "words": "text.dialect",
    "paraphraser": PARAPHRASE,
    "budget": "attack",
    "attacked": "attack",
    "within": "attack",
    "trials": "injection",
    "secret": "injection",
}
_OF_ENDPOINTS = {
    "prompt": "--prompt",
    "system": "--system",
    "choices": "--choice",
    "pattern": "--answer",
    "parameters": "--parameter",
}


def tests_from(flags: Flags) -> list[Any]:
    usual = "text" if flags["text"] else "image" if flags["image"] else "table"
    wanted = flags["tests"] or [usual, *[PARAPHRASE] * bool(flags["paraphraser"])]
    pairs = [
        (each, "") if each.lower().endswith(".toml") else each.partition("=")[::2]
        for each in wanted
    ]
    pairs = [(name, severities) for given, severities in pairs for name in spelled_out(given)]
    for setting, purpose in _SETTINGS.items():
        if flags[setting] is not None and not any(name.startswith(purpose) for name, _ in pairs):
            name = "--perturb" if setting == "columns" else option(setting)
            raise InputError(f"{name} is for --test {purpose}, which is not among the tests.")
    return [_test(name, severities, flags) for name, severities in pairs]


def _test(name: str, severities: str, flags: Flags) -> Any:
    def given(**names: str) -> dict[str, Any]:
        return {key: flags[flag] for key, flag in names.items() if flags[flag] is not None}

    if name in CATALOGUE:
        takes = CATALOGUE[name].settings
        settings = {
            k: v
            for k, v in given(columns="columns", words="words", model="paraphraser").items()
            if k in takes
        }
        if "model" in settings:
            settings["model"] = model_named(
                settings["model"], **given(key_variable="key_variable", timeout="timeout")
            )
        numbers = (
            [_number("--test", each) for each in severities.split(",")] if severities else None
        )
        return perturbation(name, numbers, **settings)
    if severities:
        raise InputError(
            f"{quoted(name)} is not a built-in perturbation, so it takes no severities."
        )
    if name == "attack":
        return Attack(
            **given(budget="budget", inputs="attacked"), within=_bounds(flags["within"] or [])
        )
    if name == "injection":
        return Injection(**given(trials="trials", secret="secret"))
    return imported(name)[0] if ":" in name and not name.lower().endswith(".toml") else name


def _bounds(given: Sequence[str]) -> float | dict[str, float] | None:
    bounds = {
        name: _number("--within", bound) for name, _, bound in (e.rpartition("=") for e in given)
    }
    if len(bounds) < len(given) or ("" in bounds and len(bounds) > 1):
        raise InputError("--within takes one bound for all, or one for each column.")
    return bounds.get("", bounds or None)


def _number(flag: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(
            f"{flag} takes a number such as 0.1 there, and not {quoted(text)}."
        ) from None


def models_from(flags: Flags) -> tuple[Any, Any]:
    """The model, and the baseline or `None`."""
    specs = flags["model"], flags["baseline"]
    if specs[0] is None:
        raise InputError(
            "Which model? Name it with --model, or write its inputs to a file with --write."
        )
    idle = [name for key, name in _OF_ENDPOINTS.items() if flags[key] is not None]
    if idle and (flags["returned"] or not any(is_endpoint(each or "") for each in specs)):
        raise InputError(f"There is no endpoint for {listed(idle)}. Give one as --model NAME@URL.")
    if flags["choices"] and flags["pattern"]:
        raise InputError("An answer is read by --choice or by --answer, and not by both.")
    pairs = (each.partition("=") for each in flags["choices"] or ())
    settings = {key: flags[key] for key in ("prompt", "system", "key_variable", "timeout")}
    settings["answer"] = {word: label or word for word, _, label in pairs} or flags["pattern"]
    settings["parameters"] = dict(map(_parameter, flags["parameters"] or ()))
    model, baseline = (
        spec
        and (
            Returned(flags["returned"], spec)
            if flags["returned"]
            else model_named(spec, **settings)
        )
        for spec in specs
    )
    return model, baseline


def _parameter(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    if not (name and equals):
        raise InputError(
            f"--parameter takes NAME=VALUE, such as max_tokens=20, and not {quoted(given)}."
        )
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        return name, value
