"""Small studies in which all that raters must not learn has "secret" in its name."""

import json
from pathlib import Path

import av
import numpy as np
import polars as pl

from howsure.human._study.store import opened

DATABASE = Path("study.db")
SYSTEMS = ["secret_old", "secret_new"]
ARMS = {"secret_alone": [], "secret_told": ["secret_p"], "secret_shown": ["secret_p", "why"]}
OUTSIDE = {"outside": True, "consent": "You may stop at any time.", "ethics": "Exempt, no. 12"}
_KINDS = {
    "rubric": {
        "items": {"systems": SYSTEMS},
        "criteria": [
            {
                "name": "truth",
                "question": "Is it true?",
                "points": {"1": "No", "2": "Partly", "3": "Wholly"},
                "examples": {"2": "One wrong date"},
            },
            {"name": "style", "question": "Does it read well?", "points": {"0": "No", "1": "Yes"}},
        ],
        "checks": [{"cells": {"prompt": "Prompt x"}, "output": "poor x", "expect": {"truth": 1}}],
    },
    "pairwise": {
        "items": {"systems": SYSTEMS},
        "question": "Which is better?",
        "checks": [{"cells": {"prompt": "Prompt x"}, "better": "very good x", "worse": "poor x"}],
    },
    "task": {
        "items": {"label": "secret_y", "advice": "secret_p"},
        "raters": {"count": 6},
        "question": "Will it be late?",
        "choices": {"0": "On time", "1": "Late"},
        "subjects": "within",
        "arms": ARMS,
        "understanding": [{"question": "Why?", "choices": ["rain", "fog"], "answer": "secret_cue"}],
        "checks": [{"cells": {"prompt": "Prompt x", "secret_p": 1, "why": "fog x"}, "expect": 1}],
    },
}
KINDS = list(_KINDS)


def item_table(rows=6):
    """The model is wrong on every third item."""
    numbers = range(rows)
    return pl.DataFrame(
        {
            "case": [f"secret{i:03}" for i in numbers],
            "prompt": [f"Prompt {i}" for i in numbers],
            "secret_old": [f"poor {i}" for i in numbers],
            "secret_new": [f"very good {i}" for i in numbers],
            "secret_third": [f"middling {i}" for i in numbers],
            "secret_y": [i % 2 for i in numbers],
            "secret_p": [(i + (i % 3 == 0)) % 2 for i in numbers],
            "why": [f"fog {i}" for i in numbers],
            "secret_cue": ["fog"] * rows,
        }
    )


def described(kind, /, **changes):
    """A change to `items` or `raters` is merged in, and `None` takes a key out."""
    study = {"format": 1, "kind": kind, "title": "A secret title", "instructions": "Take care."}
    study["items"] = {"table": "items.csv", "id": "case", "show": ["prompt"]}
    study["raters"] = {"who": "Simulated", "outside": False, "count": 3, "per_item": 2}
    for layer in (_KINDS[kind], changes):
        for key, value in layer.items():
            merged = key in ("items", "raters") and value
            study[key] = _given(study[key] | value) if merged else value
    return _given(study)


def _given(table):
    return {key: value for key, value in table.items() if value is not None}


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)


def write_study(like, /, table=None, **changes):
    (item_table() if table is None else table).write_csv("items.csv")
    lines = (f"{key} = {_toml(value)}\n" for key, value in described(like, **changes).items())
    Path("study.toml").write_text("".join(lines))


def answer_all(choose=lambda screen, questions: [each.options[0].value for each in questions]):
    """Straight into the store, 2.5 seconds each."""
    with opened(DATABASE) as store, store.transaction(writing=True):
        for each in store.assignments():
            store.save(each, choose(each.screen, store.description.questions(each.screen.arm)), 2.5)


def assignments():
    with opened(DATABASE) as store:
        return store.assignments()


def write_clip(name, sound="pcm_s16le", film=None, size=(65, 49), turn=0):
    """A second of a tone, and of a picture that is red on the left. Its tags say "secret"."""
    with av.open(name, "w") as file:
        file.metadata.update(title="secret", comment="secret")
        frames = {}
        if film:
            stream = file.add_stream(film, 10, width=size[0], height=size[1], pix_fmt="yuv420p")
            stream.set_display_rotation(turn)
            pixels = np.zeros((*size[::-1], 3), np.uint8)
            pixels[:, : size[0] // 2] = 200, 30, 30
            frames[stream] = [av.VideoFrame.from_ndarray(pixels) for _ in range(10)]
        if sound:
            tone = (8000 * np.sin(np.arange(24_000) * 2 * np.pi * 440 / 24_000)).astype(np.int16)
            frame = av.AudioFrame.from_ndarray(tone[None], layout="mono")
            frame.sample_rate, frame.pts = 24_000, 0
            frames[file.add_stream(sound, 24_000, layout="mono")] = [frame]
        for stream, own in frames.items():
            for frame in [*own, None]:
                file.mux(stream.encode(frame))
