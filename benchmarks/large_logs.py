"""Report on a made-up log of 1 GB in each format, and fill in docs/evidence/speed.md.

python -m benchmarks.large_logs
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import pages

BYTES = 10**9


def _lm_eval(at: int, text: str) -> dict[str, Any]:
    question = {
        "doc_id": at,
        "doc": {"question": text[-300:], "subject": f"s{at % 50}"},
        "target": "0",
    }
    requests = {f"gen_args_{n}": {"arg_0": text, "arg_1": f" {n}"} for n in range(4)}
    chances = [[str(-((at + n) % 7) - 0.5), "False"] for n in range(4)]
    answers = {"arguments": requests, "resps": [], "filtered_resps": chances}
    return question | answers | {"filter": "none", "metrics": ["acc"], "acc": float(at % 7 < 4)}


def _inspect(at: int, text: str) -> dict[str, Any]:
    output = {"choices": [{"message": {"content": text}}], "time": 1 + at % 5}
    scores = {"match": {"value": "CI"[at % 3 == 0]}}
    return {"id": at, "input": text, "output": output, "scores": scores, "messages": [text] * 2}


def _promptfoo(at: int, text: str) -> dict[str, Any]:
    texts = {"prompt": {"raw": text}, "response": {"output": text}, "vars": {"q": text}}
    case = {"testCase": {"vars": {"q": text}}, "promptIdx": 0, "provider": {"id": "echo"}}
    return texts | case | {"success": at % 3 > 0, "gradingResult": {}, "latencyMs": at % 900}


_INSPECT = (
    '{"version": 2, "status": "success", "eval": {"task": "t", "model": "m"}, '
    '"results": null, "samples": ['
)
_FORMATS: dict[str, tuple[Callable[[int, str], object], str, str, str, str]] = {
    "lm-evaluation-harness": (_lm_eval, "samples_t.jsonl", "", "\n", "\n"),
    "Inspect, as JSON": (_inspect, "log.json", _INSPECT, ",", "]}"),
    "promptfoo, as JSON": (
        _promptfoo,
        "out.json",
        '{"results": {"version": 3, "prompts": [], "results": [',
        ",",
        "]}}",
    ),
}


def _measured(name: str, folder: Path) -> tuple[str, ...]:
    record, file_name, opening, between, closing = _FORMATS[name]
    with (path := folder / file_name).open("w", encoding="utf-8") as file:
        written, count = file.write(opening), 0
        while written < BYTES:
            text = f"Question {count}: " + "some words of a long prompt " * 70 + str(count)
            written += file.write(between * bool(count) + json.dumps(record(count, text)))
            count += 1
        file.write(closing)
    start = time.perf_counter()
    command = [sys.executable, "-m", "howsure", "report", path, "-o", folder / "report.html"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    path.unlink()
    if status:
        sys.exit(f"The report on {name} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return name, f"{count:,}", f"{time.perf_counter() - start:.0f} s", f"{peak:.0f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        rows = [_measured(name, Path(temporary)) for name in _FORMATS]
    text = pages.table(("Log of 1 GB", "Samples", "Time", "Peak memory"), rows)
    pages.fill("docs/evidence/speed.md", "logs", text)
    print(text)
