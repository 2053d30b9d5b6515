"""Applying the options for generated text to a plan's files and metrics."""

from dataclasses import replace
from os import PathLike

from howsure._core.errors import InputError
from howsure._core.metric import Metric
from howsure._core.tables.reading import LineFiles
from howsure._core.wording import option, option_name
from howsure._engine.analysis import Analysis
from howsure._engine.plan import Plan
from howsure._tasks.catalogue import metric
from howsure._tasks.text._options import Options
from howsure._tasks.text.task import GeneratedText

_USUAL = ("chrf", "bleu", "exact_match")
_NOT_FOR_TEXT = ("validation", "human")


def _check(plan: Plan) -> Plan:
    options = plan.of(Options)
    if options.lines:
        plan = _of_lines(plan)
    if plan.task == GeneratedText() and not plan.metrics:
        plan = replace(plan, metrics=[metric(name) for name in _USUAL])
    is_text = GeneratedText() in (plan.task, *(each._task for each in plan.metrics))
    if is_text and any(each._is_function for each in plan.metrics):
        raise InputError("For your own metric of text, score each row and report on those scores.")
    given = [name for name, *_ in plan.given()]
    if is_text and (idle := [name for name in _NOT_FOR_TEXT if name in given]):
        raise InputError(f"{option_name(idle[0])} is not for generated text. Leave it out.")
    return plan


def _with_settings(plan: Plan, metrics: list[Metric]) -> list[Metric]:
    options = plan.of(Options)
    for name, value in {"tokenize": options.tokenize, "normalise": options.normalise}.items():
        if value and not any(name in each._settings for each in metrics):
            users = "bleu" if name == "tokenize" else "exact_match, token_f1, wer or cer"
            raise InputError(f"{option_name(name)} is for {users}, which is not among the metrics.")
        if value:
            metrics = [m._with(**{name: value}) if name in m._settings else m for m in metrics]
    return metrics


def _of_lines(plan: Plan) -> Plan:
    paths = [each for each in plan.tables if isinstance(each, str | PathLike)]
    if len(paths) < len(plan.tables) or plan.id is not None:
        raise InputError(
            f"{option('lines', True)} takes files that match line for line, and no id."
        )
    task = plan.task or (None if plan.metrics else GeneratedText())
    return replace(plan, tables=[LineFiles(paths)], task=task)


ANALYSIS = Analysis(check=_check, metrics=_with_settings, run=lambda _: None, holds_anytime=True)
