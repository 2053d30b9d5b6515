"""The output of promptfoo: JSON or JSON Lines, with a system for each prompt and provider."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.logs.harnesses.streaming import head_of, items_at, lines_of
from howsure._core.logs.run import (
    MARK,
    Retention,
    Run,
    as_text,
    fingerprint,
    finite,
    without_secrets,
)
from howsure._core.wording import printable

TOOL = "promptfoo"
_OPENING = re.compile(rb'\W*(?:"evalId":[^,]*,\s*)?"results":\s*\{\s*"version":\s*\d')
_FAILED_ASSERTION, _PROVIDER_ERROR = 1, 2
_GRADED = re.compile(
    r"rubric|model-graded|factuality|g-eval|relevance|context-|select-best|goal-success"
    r"|moderation|classifier|promptfoo:redteam|^(?:not-)?pi$"
)
# Only some graders, in some versions, are marked when they fail. The rest give it as their reason.
_NO_VERDICT = re.compile(
    r"API (?:call )?error: |No output$|No embedding|Embedding not found|Error parsing output: "
    r"|Could not (?:perform remote grading|extract JSON)|Unknown error fetching "
    r"|Factuality checker output did not match|Model grader produced a malformed response"
    r"|Invalid (?:category value|similarity score|select-best verdict): "
)
_FAULT = re.compile(r"(?i)[^\n.]{0,60}(?:(?:error|exception)[\w ]{0,40}:|rate limit|timed out)")
_CLOSED_VERDICT = "The submission "
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def files_in(path: Path) -> list[Path]:
    first = head_of(path, ".jsonl").partition(b"\n")[0]
    is_row = b'"gradingResult":' in first and (
        b'"promptIdx":' in first or b'"componentResults":' in first
    )
    # Until a run ends, the row of an error is written without a grading result.
    is_row |= b'"promptIdx":' in first and b'"failureReason":' in first
    return [path] if is_row or _OPENING.match(head_of(path, ".json")) else []


def read(path: Path, files: list[Path], retention: Retention) -> list[Run]:
    is_lines, runs = path.suffix.lower() == ".jsonl", dict[int, Run]()
    providers: dict[int, str] = {}
    marks: dict[tuple[int, str], int] = {}
    for row in lines_of(path) if is_lines else items_at(path, "results.results.item"):
        place = row["promptIdx"]
        providers[place] = without_secrets(row["provider"].get("label") or row["provider"]["id"])
        item = _add_row(runs.setdefault(place, Run(TOOL, [], path, retention, files)), row)
        runs[place].template = (row.get("prompt") or {}).get("label")
        mark = _mark_of_hidden_test(row)
        if mark is not None and marks.setdefault((place, item), mark) != mark:
            raise InputError(
                f"Different tests of {printable(str(path))} look like repeats of one, since their "
                "variables are stripped, redacted or missing. Give each a description of its own."
            )
    columns: list[Any] = [] if is_lines else next(items_at(path, "results.prompts"), [])
    for place, run in runs.items():
        # A prompt's label is often the prompt itself, which is configuration.
        same = sorted(at for at, name in providers.items() if name == providers[place])
        name = providers[place] + f" prompt {same.index(place) + 1}" * (len(same) > 1)
        run.model = providers[place]
        with_file = path.stem if len(runs) == 1 else f"{path.stem} {name}"
        run.names += [name, with_file, f"{path} {name}"]
        column = columns[place] if place < len(columns) else {}
        run.template = as_text(column.get("raw") or run.template or "")
        figures = column.get("metrics") or {}
        counts = [figures.get(f"test{kind}Count") or 0 for kind in ("Pass", "Fail", "Error")]
        if sum(counts):
            run.logged["", "pass"] = counts[0] / sum(counts)
    return [runs[place] for place in sorted(runs)]


def _named(metric: str) -> str:
    return f"named.{metric}" if metric in ("pass", "score") else metric


def _filled_in(metric: str, variables: dict[str, Any]) -> str:
    """An assertion keeps its metric's name as a template, and the score has it filled in."""
    return _named(_VARIABLE.sub(lambda found: as_text(variables.get(found[1], "")), metric))


def _spoilt_metrics(result: dict[str, Any]) -> Iterator[str]:
    """promptfoo logs a grader that gave no verdict as a failed assertion, also within a set."""
    metadata = result.get("metadata") or {}
    inner = [
        m for each in result.get("componentResults") or () for m in _spoilt_metrics(each or {})
    ]
    if inner or metadata.get("graderError") or _gave_no_verdict(result):
        yield from inner
        yield (result.get("assertion") or metadata.get("assertionSet") or {}).get("metric") or ""


def _gave_no_verdict(result: dict[str, Any]) -> bool:
    kind, reason = (result.get("assertion") or {}).get("type") or "", result.get("reason") or ""
    if result.get("pass") or not reason or not (_GRADED.search(kind) or "similar" in kind):
        return False
    if kind.endswith("model-graded-closedqa"):
        return not reason.startswith(_CLOSED_VERDICT)
    # A grader that used tokens has answered, and may well speak of an error in the reply.
    has_answered = any((result.get("tokensUsed") or {}).get(key) for key in ("total", "cached"))
    return bool(_NO_VERDICT.match(reason) or (not has_answered and _FAULT.match(reason)))


def _is_error(row: dict[str, Any]) -> bool:
    """A failed assertion has an `error` too, and its grading result may have been stripped."""
    if (reason := row.get("failureReason")) in (_FAILED_ASSERTION, _PROVIDER_ERROR):
        return bool(reason == _PROVIDER_ERROR)
    return bool(row.get("error") and not row.get("gradingResult"))


def _variables(row: dict[str, Any]) -> dict[str, Any]:
    given = (row.get("testCase") or {}).get("vars") or row.get("vars") or {}
    return {name: value for name, value in given.items() if not name.startswith("__")}


def _mark_of_hidden_test(row: dict[str, Any]) -> int | None:
    """What true repeats share, for a test whose variables may not tell it from others."""
    case, variables = row.get("testCase") or {}, _variables(row)
    is_bare = not variables and ("vars" not in case or "providerOutput" in case)
    # An error's row may have the prompt's template in place of the prompt.
    if not (is_bare or "[REDACTED]" in as_text(variables)) or _is_error(row):
        return None
    prompt = (row.get("prompt") or {}).get("raw")
    # With nothing else to go by, only a description vouches for repeats.
    if prompt == "[prompt stripped]" and not case.get("description"):
        prompt = row.get("testIdx")
    return fingerprint(row.get("repeatGroupId") or prompt, case.get("providerOutput"))


def _add_row(run: Run, row: dict[str, Any]) -> str:
    """Tests are known by their content, since every repeat gets an index of its own."""
    case, response = row.get("testCase") or {}, row.get("response") or {}
    checks, variables, failed = case.get("assert") or (), _variables(row), _is_error(row)
    values = {"pass": row["success"], "score": row.get("score")}
    values |= {_named(name): value for name, value in (row.get("namedScores") or {}).items()}
    spoilt = [_filled_in(own, variables) for own in _spoilt_metrics(row.get("gradingResult") or {})]
    for outer in checks:
        for check in (outer, *outer.get("assert", ())):
            if _GRADED.search(check.get("type", "")):
                names = (_filled_in(e.get("metric") or "", variables) for e in (outer, check))
                run.model_graded |= {"pass", "score", *names}
    wrapping = [(case.get("options") or {}).get(key) or "" for key in ("prefix", "suffix")]
    is_fresh = not response.get("cached") and not failed
    item = f"{fingerprint(variables, checks, case.get('description'), wrapping) % 2**48:012x}"
    run.add(
        "",
        item,
        {} if failed else values,
        variables | (case.get("metadata") or {}) | {"description": case.get("description")},
        ["pass", "score", *spoilt] if spoilt else [],
        failed=failed,
        cached=bool(response.get("cached")),
        prompt=(row.get("prompt") or {}).get("raw"),
        reply=response.get("output"),
        seconds=row["latencyMs"] / 1000 if is_fresh and finite(row.get("latencyMs")) else None,
        cost=finite(row.get("cost")) if is_fresh else None,
        **{MARK + "repeatIndex": as_text(row.get("repeatIndex", 0))},
    )
    return item
