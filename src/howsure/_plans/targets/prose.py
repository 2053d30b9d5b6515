"""The authors' own words, with the results that they quote by name."""

import re
from collections.abc import Iterator
from typing import Any, get_args

from howsure._core.errors import InputError
from howsure._core.wording import quoted
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.record.writeup import Part, Passage, Quantity
from howsure._plans.plan_file import PlanFile, Subject
from howsure._plans.targets.judging import deciding
from howsure._plans.targets.quantities import quantity

_BRACES = re.compile(r"(\{\{|\}\}|\{[^{}]{0,200}\})")
_QUOTE = re.compile(
    r"(?P<metric>\S+)(?: of (?P<system>.+?))?(?: versus (?P<versus>.+?))?"
    r"(?: on (?P<slice>.+?))?(?: under (?P<stress>.+?)(?: at (?P<severity>\d*\.?\d+))?)?"
)


def passages(plan: PlanFile, evaluation: Evaluation) -> Iterator[Passage]:
    for part in get_args(Part):
        texts = [plan.data.sampling or ""] if part == "sampling" else getattr(plan.writeup, part)
        for paragraph in (each for text in texts for each in re.split(r"\n[ \t]*\n", text)):
            pieces = _BRACES.split(" ".join(paragraph.split()))
            if any(pieces):
                found = (_piece(plan, evaluation, part, each) for each in pieces if each)
                yield Passage(part=part, pieces=tuple(found))


def _piece(plan: PlanFile, evaluation: Evaluation, part: str, piece: str) -> str | Quantity:
    if piece in ("{{", "}}"):
        return piece[0]
    if not _BRACES.fullmatch(piece):
        return piece
    name = piece[1:-1].strip()
    if name == "rows":
        return f"{evaluation.rows.used:,}"
    try:
        if target := next((each for each in plan.targets if each.name == name), None):
            return deciding(plan, evaluation, target)
        if (asked := _QUOTE.fullmatch(name)) is None:
            raise InputError("Write it like {recall} or {roc_auc versus p_old on carrier=UA}.")
        severity = float(asked["severity"]) if asked["severity"] else None
        keys: dict[str, Any] = {key: asked[key] for key in ("metric", "versus", "slice", "stress")}
        return quantity(evaluation, Subject(**keys, severity=severity), asked["system"])
    except InputError as error:
        raise InputError(
            f"The prose of {part} quotes {quoted(piece)}. {error} For a brace itself, double it."
        ) from None
