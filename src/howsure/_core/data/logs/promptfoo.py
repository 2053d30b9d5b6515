"""The output of promptfoo: JSON or JSON Lines, with a system for each prompt and provider."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from howsure._core.data.logs.run import Keeping, Run, fingerprint, finite, without_secrets
from howsure._core.data.logs.streams import head_of, items_at, lines_of

TOOL = "promptfoo"
_OPENING = re.compile(rb'\W*(?:"evalId":[^,]*,\s*)?"results":\s*\{\s*"version":\s*\d')
_PROVIDER_ERROR = 2
_GRADED = re.compile(r"rubric|model-graded|factuality|g-eval|relevance|context-|select-best|^pi$")


def recognises(path: Path) -> bool:
    first = head_of(path, ".jsonl").partition(b"\n")[0]
    is_row = b'"gradingResult":' in first and (
        b'"promptIdx":' in first or b'"componentResults":' in first
    )
    return is_row or bool(_OPENING.match(head_of(path, ".json")))


def read(path: Path, keeping: Keeping) -> list[Run]:
    is_lines, runs = path.suffix.lower() == ".jsonl", dict[int, Run]()
    providers: dict[int, str] = {}
    for row in lines_of(path) if is_lines else items_at(path, "results.results.item"):
        place = row["promptIdx"]
        providers[place] = without_secrets(row["provider"].get("label") or row["provider"]["id"])
        _add_row(runs.setdefault(place, Run(TOOL, [], path, keeping, [path])), row)
    columns: list[Any] = [] if is_lines else next(items_at(path, "results.prompts"), [])
    for place, run in runs.items():
        # A prompt's label is often the prompt itself, which is configuration.
        same = sorted(at for at, name in providers.items() if name == providers[place])
        name = providers[place] + f" prompt {same.index(place) + 1}" * (len(same) > 1)
        run.names += [
            name,
            path.stem if len(runs) == 1 else f"{path.stem} {name}",
            f"{path} {name}",
        ]
        figures = (columns[place].get("metrics") or {}) if place < len(columns) else {}
        counts = [figures.get(f"test{kind}Count") or 0 for kind in ("Pass", "Fail", "Error")]
        if sum(counts):
            run.logged["", "pass"] = counts[0] / sum(counts)
    return [runs[place] for place in sorted(runs)]


def _named(metric: str) -> str:
    return f"named.{metric}" if metric in ("pass", "score") else metric


def _failed_graders(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """promptfoo logs a grader that gave no verdict as a failed assertion."""
    if (result.get("metadata") or {}).get("graderError"):
        yield result
    for each in result.get("componentResults") or ():
        yield from _failed_graders(each or {})


def _add_row(run: Run, row: dict[str, Any]) -> None:
    """Tests are known by their content, since every repeat gets an index of its own."""
    case, response = row.get("testCase") or {}, row.get("response") or {}
    checks = case.get("assert") or ()
    failed = row.get("failureReason") == _PROVIDER_ERROR or bool(
        row.get("error") and not row.get("gradingResult")
    )
    values = {"pass": row["success"], "score": row.get("score")}
    values |= {_named(name): value for name, value in (row.get("namedScores") or {}).items()}
    for result in _failed_graders(row.get("gradingResult") or {}):
        own = (result.get("assertion") or {}).get("metric")
        values |= dict.fromkeys(("pass", "score", _named(own) if own else "pass"))
    scores = {
        name: math.nan if (v := finite(value)) is None else v for name, value in values.items()
    }
    for check in (each for outer in checks for each in (outer, *outer.get("assert", ()))):
        if _GRADED.search(check.get("type", "")):
            run.model_graded |= {"pass", "score", _named(check.get("metric", ""))}
    variables = {
        k: v
        for k, v in (case.get("vars") or row.get("vars") or {}).items()
        if not k.startswith("__")
    }
    wrapping = [(case.get("options") or {}).get(key) or "" for key in ("prefix", "suffix")]
    is_fresh = not response.get("cached") and not failed
    run.add(
        "",
        f"{fingerprint(variables, checks, case.get('description'), wrapping) % 2**48:012x}",
        {} if failed else scores,
        variables | (case.get("metadata") or {}) | {"description": case.get("description")},
        failed=failed,
        cached=bool(response.get("cached")),
        prompt=(row.get("prompt") or {}).get("raw"),
        reply=response.get("output"),
        seconds=row["latencyMs"] / 1000 if is_fresh and finite(row.get("latencyMs")) else None,
        cost=finite(row.get("cost")) if is_fresh else None,
    )
