"""Finding a system, slice or metric by the name that a plan gives it."""

from collections.abc import Iterable, Mapping

from howsure._core.data.labels import loose_key
from howsure._core.errors import InputError
from howsure._core.metric import KNOWN_AS
from howsure._core.wording import listed, quoted, suggestion
from howsure._engine.record.base import Slice
from howsure._engine.record.evaluation import Evaluation, MetricInfo
from howsure._logs._saved import LogsPart
from howsure._plans.targets.checks import metric_key

_SPOKEN = {
    "current": "current",
    "the current process": "current",
    "naive": "naive",
    "the naive baseline": "naive",
}


class NotAssessed(InputError):
    """The evaluation has no such figure."""


def chosen(what: str, wanted: str, names: Iterable[str]) -> str:
    """That name, or the one that differs from it only in case and spaces."""
    known = list(dict.fromkeys(names))
    alike = [each for each in known if loose_key(each) == loose_key(wanted)]
    if wanted in known or len(alike) == 1:
        return wanted if wanted in known else alike[0]
    there = f" It has {listed(map(quoted, known), most=12)}." if known else ""
    # What is nearly a known name is a slip, and no evidence that is missing.
    is_slip = what == "baseline" or suggestion(wanted, known, cutoff=0.75)
    raise (InputError if is_slip else NotAssessed)(
        f"The evaluation has no {what} {quoted(wanted)}.{suggestion(wanted, known)}{there}"
    )


def baseline_named(wanted: str, roles: Mapping[str, str]) -> str:
    """`roles` are those of the other systems, by name."""
    by_role = [name for name, role in roles.items() if role == _SPOKEN.get(wanted.strip().lower())]
    return by_role[0] if by_role and wanted not in roles else chosen("baseline", wanted, roles)


def slice_named(wanted: str, slices: Iterable[Slice]) -> Slice:
    column, _, value = (part.strip() for part in wanted.partition("="))
    known = {(each[0].column, each[0].value): each for each in slices}
    column = chosen("slices of", column, (own for own, _ in known))
    values = (each for own, each in known if own == column)
    return known[column, chosen("slice called", value, values)]


def metric_named(evaluation: Evaluation, wanted: str) -> MetricInfo:
    known = {each.name: each for each in evaluation.metrics}
    if (logs := evaluation.part(LogsPart).logs) is not None:
        known |= dict.fromkeys([logs.metric, metric_key(logs.metric)], evaluation.metrics[0])
    key = metric_key(wanted)
    return known[chosen("metric", key if key in known else KNOWN_AS.get(key.lower(), key), known)]
