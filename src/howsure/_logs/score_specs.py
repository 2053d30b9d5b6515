"""Which score is the main one, with which summaries, and which scores stand beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from howsure._core.errors import InputError
from howsure._core.logs.further_scores import ScoreSpec, metrics_called
from howsure._core.logs.long_table import TOOL as LONG_TABLE
from howsure._core.logs.pairing import Logs
from howsure._core.logs.run import AMOUNTS, Run
from howsure._core.tables.names import folded
from howsure._core.wording import listed, option, quoted, suggestion
from howsure._tasks.catalogue import is_of_scores

_MOST_UNNAMED = 30


@dataclass(frozen=True)
class Wanted:
    """Without a `main` score, it is the log's own headline. `summaries` are those of the main."""

    main: ScoreSpec | None
    summaries: list[Any]
    further: list[ScoreSpec]


def wanted(scores: Sequence[str], metrics: Sequence[Any], runs: Sequence[Run]) -> Wanted:
    """`metrics` may name summaries and, as a plan's targets do, scores."""
    own = {folded(each) for run in runs for names in run.metrics.values() for each in names}
    is_long = runs[0].tool == LONG_TABLE

    def spec(given: str) -> ScoreSpec:
        return ScoreSpec(given, given) if folded(given) in own else ScoreSpec.parsed(given)

    def is_score(given: object) -> bool:
        if not isinstance(given, str):
            if not is_long:
                raise InputError("A report takes a log's metrics by their names.")
            return False
        is_summary = given == "mean" or (is_of_scores(given) and folded(given) not in own)
        return not is_summary and (not is_long or folded(spec(given).name) in own)

    specs: list[ScoreSpec] = []
    for each in map(spec, scores):
        is_first = all(folded(e.name) != folded(each.name) for e in specs)
        specs.append(replace(each, key=each.name if is_first else f"{each.name}:{each.summary}"))
    declared = {folded(each.name): each for each in reversed(specs)}
    asked = {each: spec(each) for each in metrics if is_score(each)}
    for given, each in asked.items():
        known = declared.get(folded(each.name), each)
        summary, direction = each.summary or known.summary, each.direction or known.direction
        asked[given] = replace(each, summary=summary, direction=direction)
    specs += asked.values()
    main = specs[0] if specs else None
    # Beside a target on the cost, one on the "mean" is on the log's own score.
    if main and not scores and "mean" in metrics and folded(main.name) in AMOUNTS.keys() - own:
        main = None

    def is_main(each: ScoreSpec) -> bool:
        return main is not None and folded(each.name) == folded(main.name)

    first = [each.summary or "mean" for each in specs[: len(scores)] if is_main(each)]
    named = (asked.get(each, each) if isinstance(each, str) else each for each in metrics)
    others = [
        each.summary or "mean" if isinstance(each, ScoreSpec) else each
        for each in named
        if not isinstance(each, ScoreSpec) or is_main(each)
    ]
    is_plain = first == ["mean"] and not specs[0].summary
    summaries = others if is_plain and others else [*first, *others]
    if not summaries or not (is_long or (main and main.summary)):
        summaries.append("mean")
    further = {(folded(e.name), e.summary or "mean"): e for e in reversed(specs) if not is_main(e)}
    unique = [each for at, each in enumerate(summaries) if each not in summaries[:at]]
    return Wanted(main, unique, [each for each in specs if each in further.values()])


def with_further(logs: Logs, named: Sequence[ScoreSpec]) -> Logs:
    """Those that were named, and then whatever else a harness logged."""
    runs = [each.run for each in logs.systems]
    specs = [*dict.fromkeys(named)]
    for each in specs:
        _refuse_unusable(each, runs)
    if logs.likelihood and logs.likelihood.unit:  # Its items are weighted by their length.
        if specs:
            raise InputError(f"The {logs.title} takes no other score beside it.")
        return logs
    if runs[0].tool != LONG_TABLE:
        taken = {_source(runs, name) for name in (logs.metric, *(each.name for each in specs))}
        others = {_source(runs, name): name for name in reversed([*_usable(runs)])}
        names = [name for source, name in reversed(others.items()) if source not in taken]
        specs += [ScoreSpec(name, name, is_named=False) for name in names[:_MOST_UNNAMED]]
        specs = [replace(e, direction=e.direction or _direction(runs, e.name)) for e in specs]
    return replace(logs, further=specs)


def _metrics(runs: Sequence[Run], name: str) -> list[tuple[Run, str]]:
    return [(run, metric) for run in runs for metric in metrics_called(run, name).values()]


def _source(runs: Sequence[Run], name: str) -> tuple[str, ...]:
    """The same for two names of one score."""
    return tuple(metric for _, metric in _metrics(runs, name)) or ("", AMOUNTS[folded(name)])


def _direction(runs: Sequence[Run], name: str) -> Any:
    own = _metrics(runs, name)
    return "lower" if not own or any(m in run.lower_is_better for run, m in own) else "higher"


def _is_mean(run: Run, metric: str) -> bool:
    return metric not in {*run.unreadable, *run.pairs, *run.likelihoods}


def _usable(runs: Sequence[Run]) -> Iterator[str]:
    for name, column in AMOUNTS.items():
        if not _metrics(runs, name) and any(run.has_amount(column) for run in runs):
            yield name
    for metric in dict.fromkeys(m for own in runs[0].metrics.values() for m in own):
        if all(_is_mean(run, metric) for run in runs):
            yield metric.removesuffix(",none")


def _refuse_unusable(spec: ScoreSpec, runs: Sequence[Run]) -> None:
    own, known = _metrics(runs, spec.name), [*_usable(runs)]
    if not all(_is_mean(*each) for each in own):
        raise InputError(
            f"{quoted(spec.name)} is no mean of the items' scores, so it needs a report of its "
            f"own, with {option('metric', spec.name)}."
        )
    if not own and folded(spec.name) not in map(folded, known):
        why = " Replies that came from a cache have no cost or latency." * bool(spec.kind)
        raise InputError(
            f"The logs have no metric {quoted(spec.name)}.{suggestion(spec.name, known)} They have "
            f"{listed(map(quoted, known), 12)}.{why}"
        )
