"""The logs of Inspect: a zip archive (.eval), or one JSON object."""

import io
import json
import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.logs.aggregation import is_known_reducer
from howsure._core.logs.harnesses.streaming import (
    MOST_RECORD_BYTES,
    faults_of,
    head_of,
    items_at,
    too_large,
)
from howsure._core.logs.run import (
    MARK,
    Retention,
    Run,
    as_text,
    fingerprint,
    finite,
    without_secrets,
)
from howsure._core.tables.files.unpacking import zstd
from howsure._core.wording import printable, quoted

TOOL = "Inspect"
_OPENING = re.compile(rb'\W*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_SAMPLE = re.compile(r"samples/.+\.json", re.DOTALL)
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_ZSTANDARD = 93
_MEANS = ("accuracy", "mean")
_SPREADS = ("stderr", "bootstrap_stderr", "bootstrap_std", "std", "var")
# Older versions score a sample as wrong where the grader gave no verdict.
_NO_VERDICT = "Grade not found in model output"


def files_in(path: Path) -> list[Path]:
    found = sorted(path.iterdir()) if path.is_dir() else [path]
    return [
        e
        for e in found
        if (e.suffix.lower() == ".eval" and e.is_file()) or _OPENING.match(head_of(e, ".json"))
    ]


def read(path: Path, files: list[Path], retention: Retention) -> list[Run]:
    """A folder has a system for each model, with all of its tasks."""
    runs: dict[str, Run] = {}
    for file in files:
        with faults_of(file, TOOL):
            _add_log(runs, path, file, retention)
    return list(runs.values())


def _add_log(runs: dict[str, Run], path: Path, file: Path, retention: Retention) -> None:
    records = _from_archive(file) if file.suffix.lower() == ".eval" else _from_json(file)
    header = next(records)
    model, task = header["eval"]["model"], as_text(header["eval"]["task"])
    name = without_secrets(model)
    # Inspect's own names for its files are long, and end in an id.
    own = f"{name} {path.stem[-6:]}" if re.match(r"\d{4}-\d\d-\d\dT", path.stem) else path.stem
    run = runs.setdefault(model, Run(TOOL, [name, own, str(path)], path, retention, model=name))
    if task in run.metrics:
        raise InputError(
            f"{printable(str(path))} holds several runs of {quoted(name)} on the task "
            f"{quoted(task)}. Give the files that you mean."
        )
    run.files.append(file)
    dataset = header["eval"].get("dataset") or {}
    if dataset.get("name") == dataset.get("location"):  # That of a file is its stem.
        run.name_dataset(task, dataset.get("name"))
    run.metrics[task], results = {}, header.get("results") or {}
    for sample in records:
        _add_sample(run, task, model, sample)
    is_complete = results.get("completed_samples", -1) == results.get("total_samples")
    if (status := header.get("status") or "started") != "success" and not is_complete:
        run.unfinished.append(f"The run in {printable(file.name)} ended as {quoted(status)}")
    _add_figures(run, task, header["eval"], results)


def _from_json(file: Path) -> Iterator[Any]:
    yield {key: next(items_at(file, key), None) for key in ("status", "eval", "results")}
    yield from items_at(file, "samples.item")


def _from_archive(file: Path) -> Iterator[Any]:
    """The header, and then the samples. Of members with one name, the last counts."""
    with zipfile.ZipFile(file) as archive, file.open("rb") as raw:
        members = {each.filename: each for each in archive.infolist()}
        first = "header.json" if "header.json" in members else "_journal/start.json"
        for name in (first, *filter(_SAMPLE.fullmatch, members)):
            if members[name].file_size >= MOST_RECORD_BYTES:
                raise too_large(file)
            yield json.loads(_unpacked(archive, raw, members[name]))


def _unpacked(archive: zipfile.ZipFile, raw: io.BufferedReader, member: zipfile.ZipInfo) -> bytes:
    """zipfile reads no Zstandard before Python 3.14, and since then only a first frame."""
    if member.compress_type != _ZSTANDARD:
        with archive.open(member) as opened:
            return opened.read(MOST_RECORD_BYTES)
    raw.seek(member.header_offset + 26)
    raw.seek(sum(struct.unpack("<HH", raw.read(4).ljust(4))), io.SEEK_CUR)
    packed = raw.read(min(member.compress_size, MOST_RECORD_BYTES))
    with zstd().open(io.BytesIO(packed)) as opened:
        return bytes(opened.read(member.file_size))


def _add_figures(run: Run, task: str, about: dict[str, Any], results: dict[str, Any]) -> None:
    scores, declared = results.get("scores") or [], about.get("headline_metric") or {}
    # Older versions name a lone reducer only in the configuration.
    reducers = (about.get("config") or {}).get("epochs_reducer") or []
    if len(reducers) == 1 and not any(each.get("reducer") for each in scores):
        scores = [each | {"reducer": reducers[0]} for each in scores]
    for each in scores:
        metric, figures = _metric_of(run, task, each), _figures(each)
        if means := [figures[name] for name in _MEANS if name in figures]:
            run.logged.setdefault((task, metric), means[0])
    wanted = results.get("headline") or declared
    if not scores and wanted.get("scorer"):  # The run has no results yet.
        scores = [wanted | {"name": wanted.get("score") or wanted["scorer"]}]
    if not scores or run.headline:
        return
    first = next((each for each in scores if _is_meant(each, wanted)), scores[0])
    run.headline, figures = _metric_of(run, task, first), _figures(first)
    if declared.get("metric") in figures:
        figures = {declared["metric"]: figures[declared["metric"]]}
    else:
        figures = {name: value for name, value in figures.items() if name not in _SPREADS}
    if figures and not figures.keys() & _MEANS and run.headline not in run.unreadable:
        run.headline_figures[task] = figures


def _is_meant(score: dict[str, Any], headline: dict[str, Any]) -> bool:
    own = {"scorer": score.get("scorer"), "score": score["name"], "reducer": score.get("reducer")}
    fits = all(headline.get(key) in (None, value) for key, value in own.items())
    return fits and headline.get("metric") in (None, *_figures(score))


def _figures(score: dict[str, Any]) -> dict[str, float]:
    values = {
        name: finite(each.get("value")) for name, each in (score.get("metrics") or {}).items()
    }
    return {name: value for name, value in values.items() if value is not None}


def _metric_of(run: Run, task: str, score: dict[str, Any]) -> str:
    """A reducer other than the mean makes a metric of its own, such as `match,max`."""
    scorer, reducer = score.get("scorer", score["name"]), score.get("reducer") or "mean"
    own = as_text(scorer if score["name"] == scorer else f"{scorer}.{score['name']}")
    if reducer == "mean":
        return own
    metric = as_text(f"{own},{reducer}")
    if own in run.metrics[task]:
        run.metrics[task][metric], run.reducers[metric] = None, (own, reducer)
        run.model_graded |= {metric} if own in run.model_graded else set()
        if own in run.unreadable or not is_known_reducer(reducer):
            why = f"it combines epochs in a way of its own, {quoted(reducer)}"
            run.unreadable[metric] = run.unreadable.get(own, why)
    return metric


def _add_sample(run: Run, task: str, model: str, sample: dict[str, Any]) -> None:
    given, scores = sample.get("scores") or {}, dict[str, object]()
    if not given and sample.get("score"):
        given = {"score": sample["score"]}
    graders, void = _graders(sample), set[str]()
    for scorer, score in given.items():
        value = score["value"]
        parts = (
            {f"{scorer}.{k}": v for k, v in value.items()}
            if isinstance(value, dict)
            else {scorer: value}
        )
        scores |= {metric: _score(run, metric, each) for metric, each in parts.items()}
        if sample.get("invalidation") or str(score.get("explanation")).startswith(_NO_VERDICT):
            void |= set(parts)
        if scorer in graders or scorer.startswith("model_graded"):
            run.model_graded |= set(parts)
    output, prompt = sample.get("output") or {}, _text(sample["input"], sample)
    choices = output.get("choices") or [{"message": {"content": ""}}]
    run.add(
        task,
        sample["id"],
        scores,
        sample.get("metadata"),
        void,
        hash=fingerprint(prompt, sample.get("target")),
        failed=bool(sample.get("error")),
        prompt=_turns(sample) if run.retention.turns else prompt,
        reply=_text(choices[0]["message"]["content"], sample),
        target=sample.get("target"),
        seconds=finite(output.get("time")),
        cost=finite((sample.get("model_usage") or {}).get(model, {}).get("total_cost")),
        **{MARK + "epoch": as_text(sample.get("epoch", 1))},
    )


def _graders(sample: dict[str, Any]) -> set[str]:
    """The scorers that called a model."""
    found, scorer = set(), None
    for event in sample.get("events") or ():
        if event.get("type") == "scorer":
            scorer = event.get("name")
        elif event.get("event") == "model" and scorer is not None:
            found.add(scorer)
    return found


def _text(content: Any, sample: dict[str, Any]) -> str:
    """Of a string, or of a list of messages or their parts. An image has no text."""
    if isinstance(content, list):
        return "\n".join(
            _text(each.get("content", each.get("text", "")), sample) for each in content
        )
    return as_text(
        (sample.get("attachments") or {}).get(content.removeprefix("attachment://"), content)
    )


def _turns(sample: dict[str, Any]) -> object:
    if not isinstance(messages := sample["input"], list):
        return _text(messages, sample)
    return [
        {"role": each.get("role", "user"), "content": _text([each], sample)} for each in messages
    ]


def _score(run: Run, metric: str, value: object) -> object:
    if isinstance(value, str):
        value = _LETTERS.get(value, _WORDS.get(value.lower(), value))
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", value):
        value = float(value)
    if not isinstance(value, int | float | None):
        run.unreadable[metric] = (
            f"it has the value {quoted(as_text(value))}, which stands for no known score"
        )
    return value
