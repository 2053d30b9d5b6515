"""The samples of lm-evaluation-harness: a file for each task, beside a file of results."""

import json
import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from howsure._core.errors import InputError
from howsure._core.logs.aggregation import LIKELIHOODS
from howsure._core.logs.harnesses.streaming import (
    HEAD_BYTES,
    faults_of,
    head_of,
    items_at,
    lines_of,
)
from howsure._core.logs.run import (
    PAIR,
    SIZE,
    Retention,
    Run,
    as_text,
    fingerprint,
    finite,
    without_secrets,
)
from howsure._core.wording import printable, quoted

TOOL = "lm-evaluation-harness"
_OPENING = re.compile(rb'\W*"doc_id":\s*\d+,\s*"doc":')
_RESULTS = re.compile(rb'\W*"results":')
_STAMP = re.compile(r"_\d{4}-\d\d-\d\dT[\d.-]+$")
_BOOKKEEPING = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps"}
_BOOKKEEPING |= {"doc_hash", "prompt_hash", "target_hash"}
_MOST_RESULTS_BYTES = 2**26
# What a filter leaves where it finds no answer in the reply.
_INVALID = "[invalid]"
_OF_A_CORPUS = "it is computed on the whole corpus, not as a mean of scores"
_OF_CLASSES, _OF_TEXTS = ("f1", "mcc"), ("bleu", "chrf", "chrf++", "ter")


def files_in(path: Path) -> list[Path]:
    """The harness puts a folder for the model inside the one that it is given."""
    found = (
        sorted(path.glob("*.jsonl")) or sorted(path.glob("*/*.jsonl")) if path.is_dir() else [path]
    )
    samples = set(filter(_has_samples, found))
    # One that is damaged must not pass for a task that was never run.
    return [e for e in found if e in samples or (samples and e.name.startswith("samples_"))]


def _has_samples(file: Path) -> bool:
    head = head_of(file, ".jsonl")
    is_long = len(head) == HEAD_BYTES and head.count(b'"doc_id":') == 1
    return bool(_OPENING.match(head)) and (b'"resps":' in head or is_long)


def read(path: Path, files: list[Path], retention: Retention) -> list[Run]:
    runs: dict[Path, Run] = {}
    for file in files:
        results, folder = _results_for(file), file.resolve().parent
        model = results.get("model_name")
        names = [without_secrets(e) for e in (model, folder.name, path.stem, str(path)) if e]
        run = runs.setdefault(folder, Run(TOOL, names, path, retention, has_filters=True))
        run.model = run.names[0] if model else None
        task = _task_of(file, results)
        if task in run.metrics:
            raise InputError(
                f"{printable(str(path))} holds several runs of the task {quoted(task)}. Give the "
                f"file of one, such as {printable(file.name)}."
            )
        run.files.append(file)
        config = results.get("configs", {}).get(task, {})
        split = config.get("test_split") or config.get("validation_split")
        run.name_dataset(
            task, config.get("dataset_path"), config=config.get("dataset_name"), split=split
        )
        with faults_of(file, TOOL):
            _add_samples(run, task, file, _averaged(results, task))
            if task not in run.metrics:
                raise EOFError
        figures, directions = (
            results.get(key, {}).get(task, {}) for key in ("results", "higher_is_better")
        )
        for metric in run.metrics.get(task, ()):
            if (value := finite(figures.get(metric))) is not None:
                run.logged[task, metric] = value
            if directions.get(metric.partition(",")[0]) is False:
                run.lower_is_better.add(metric)
    return list(runs.values())


def _results_for(file: Path) -> dict[str, Any]:
    """That with the same time stamp, or else the folder's only one."""
    stamp = _STAMP.search(file.stem)
    found = [
        each
        for each in file.parent.glob(f"*{stamp[0] if stamp else ''}.json")
        if _RESULTS.match(head_of(each, ".json")) and each.stat().st_size < _MOST_RESULTS_BYTES
    ]
    content: dict[str, Any] = json.loads(found[0].read_bytes()) if len(found) == 1 else {}
    return content


def _task_of(file: Path, results: dict[str, Any]) -> str:
    name = _STAMP.sub("", file.stem).removeprefix("samples_")
    known = [task for task in results.get("results", ()) if f"_{task}_" in f"_{name}_"]
    return max(known, key=len, default=name)


def _averaged(results: dict[str, Any], task: str) -> set[str]:
    """The metrics that the task declares to be plain means, whatever they are called."""
    metrics = results.get("configs", {}).get(task, {}).get("metric_list") or ()
    return {str(e.get("metric")) for e in metrics if e.get("aggregation") in ("mean", "nanmean")}


def _add_samples(run: Run, task: str, file: Path, averaged: set[str]) -> None:
    is_array = head_of(file, ".jsonl").lstrip().startswith(b"[")
    seen: Counter[object] = Counter()
    for sample in items_at(file, "item") if is_array else lines_of(file):
        if "filter" not in sample:  # Older versions only repeat a document for each filter.
            seen[sample["doc_id"]] += 1
        turn = seen[sample["doc_id"]]
        way = sample.get("filter", "none" if turn == 1 else f"filter {turn}")
        names = sample.get("metrics") or [key for key in sample if key not in _BOOKKEEPING]
        scores, sizes = {}, dict[str, Any]()
        for name in names:
            metric, kind = f"{name},{way}", None if name in averaged else LIKELIHOODS.get(name)
            if kind and (loss := kind.loss_and_size(sample[name])):
                scores[metric], sizes[SIZE + metric] = loss
                run.likelihoods.add(metric)
                run.lower_is_better.add(metric)
            elif pair := _pair(name, sample[name]):
                scores[metric], sizes[PAIR + metric] = 1, as_text(pair)
                run.pairs.add(metric)
                run.unreadable[metric] = _OF_A_CORPUS
            elif name == "brier_score" and (brier := _brier(sample[name])) is not None:
                scores[metric] = brier
                run.lower_is_better.add(metric)
            else:
                scores[metric] = sample[name]
                if not isinstance(sample[name], int | float | None):
                    run.unreadable[metric] = _OF_A_CORPUS
        requests = [*map(_values, _values(sample["arguments"]))]
        run.add(
            task,
            sample["doc_id"],
            scores,
            sample["doc"],
            hash=fingerprint(sample["doc"]),
            prompt=requests[0][0] if requests else None,
            invalid=_is_invalid(sample["filtered_resps"]),
            **sizes,
            **{"target": sample["target"], **_answer(sample, requests)},
        )


def _pair(name: str, logged: Any) -> list[Any] | None:
    """The truth and the answer: two classes, or one text or several and then one."""
    if not isinstance(logged, list) or len(logged) != 2:
        return None
    if name in _OF_CLASSES:
        return logged if all(isinstance(e, str) or finite(e) is not None for e in logged) else None
    references, answers = (each if isinstance(each, list) else [each] for each in logged)
    are_texts = all(isinstance(each, str) for each in (*references, *answers))
    fits = name in _OF_TEXTS and are_texts and references and len(answers) == 1
    return [logged[0], answers[0]] if fits else None


def _brier(logged: Any) -> float | None:
    """From the right choice and the probabilities, which may be as NumPy prints them."""
    with suppress(TypeError, ValueError, IndexError):
        gold, given = logged
        shares = [*map(float, given.strip("[] ").split() if isinstance(given, str) else given)]
        return sum(each**2 for each in shares) - 2 * shares[int(gold)] + 1
    return None


def _is_invalid(answers: Any) -> bool:
    if isinstance(answers, list):
        return bool(answers) and all(map(_is_invalid, answers))
    return bool(answers == _INVALID)


def _values(held: Any) -> Any:
    """Newer versions write a dict where older ones write a list."""
    return list(held.values()) if isinstance(held, dict) else held


def _answer(sample: dict[str, Any], requests: list[Any]) -> dict[str, Any]:
    """The reply; or of several choices the likeliest, with its share of their probability."""
    responses = sample["filtered_resps"]
    if len(responses) < 2 or not all(isinstance(e, list) and len(e) == 2 for e in responses):
        raw = sample["resps"][0] if sample["resps"] else None
        return {"reply": raw[0] if isinstance(raw, list) and raw else raw}
    # With acc_mutual_info, each choice is asked once more without its question.
    choices = len(responses) // (1 + ("acc_mutual_info" in sample))
    logs = [float(each[0]) for each in responses[:choices]]
    best = max(range(len(logs)), key=logs.__getitem__)
    found: dict[str, Any] = {"reply": requests[best][1]}
    are_numbers = math.isfinite(logs[best]) and not any(map(math.isnan, logs))
    if are_numbers and finite(sample.get("acc")) in (0, 1):
        found["confidence"] = 1 / sum(math.exp(each - logs[best]) for each in logs)
        found["right"] = float(sample["acc"])
    if str(sample["target"]).isdigit() and int(sample["target"]) < len(logs):
        found["target"] = requests[int(sample["target"])][1]
    return found
