"""Long tables, logs, conversations and clips as a study's items."""

import io
import json
from pathlib import Path

import av
import numpy as np
import polars as pl
import pytest
from human.study.made_up import (
    DATABASE,
    SYSTEMS,
    answer_all,
    assignments,
    item_table,
    write_clip,
    write_study,
)

from howsure.human._study.media import plain_clip
from howsure.human._study.store import opened

LONG = {"systems": None, "id": None}


def long_table():
    wide = item_table().rename({"case": "item"})
    return wide.unpivot(
        SYSTEMS, index=["item", "prompt"], variable_name="system", value_name="output"
    )


def shown():
    with opened(DATABASE) as store:
        return {
            (e.screen.item, e.screen.systems, *(store.content(p.content) for p in e.screen.panels))
            for e in assignments()
            if not e.screen.is_check
        }


@pytest.mark.parametrize("kind", ["rubric", "pairwise"])
def test_a_long_table_gives_the_screens_of_the_wide_one(howsure, created, kind):
    created(kind)
    wide = shown()
    DATABASE.unlink()
    once = pl.when(pl.col("system") == SYSTEMS[0]).then("prompt")
    created(
        kind, table=long_table().with_columns(once).sample(12, shuffle=True, seed=0), items=LONG
    )
    assert shown() == wide
    assert howsure("study status study.toml").err == ""


@pytest.mark.parametrize(
    ("table", "items", "message"),
    [
        (long_table()[1:], {}, '"secret_old" has no row for 1 item ("secret000")'),
        (pl.concat([long_table(), long_table()[:1]]), {}, "secret000"),
        (long_table().with_columns(prompt="output"), {}, "is not what another system has"),
        (long_table(), {"show": ["System"]}, "show would give it away"),
        (long_table(), {"system": "system", "systems": ["a", "b"]}, '"a" is not a system'),
        (
            pl.concat(
                [long_table(), long_table()[:1].with_columns(system=pl.lit("\ufeffsecret_old"))]
            ),
            {},
            "twice",
        ),
        (long_table()[:6], {}, "takes 2 to 50 systems"),
    ],
)
def test_a_bad_long_table_is_refused(refused, table, items, message):
    write_study("pairwise", table=table, items=LONG | items, checks=[])
    assert message in refused("study create study.toml")


def inspect_log(model, replies):
    def sample(at, reply):
        turns = [("user", f"Hello {at}"), ("assistant", "Hi"), ("user", "Go on")]
        return {
            "id": at,
            "input": [{"role": role, "content": text} for role, text in turns],
            "output": {"choices": [{"message": {"content": reply or ""}}]},
            "error": {"message": "Timed out"} if reply is None else None,
        }

    header = {"version": 2, "status": "success", "eval": {"model": model, "task": "chat"}}
    samples = [sample(*each) for each in enumerate(replies)]
    Path(f"{model}.json").write_text(json.dumps(header | {"samples": samples}))


def test_unscored_logs_give_whole_replies_and_a_conversation_as_its_turns(created):
    inspect_log("one", ["a" * 5000, "b", "", None])
    inspect_log("two", ["c", "d", "e", "f"])
    result = created("pairwise", items=LONG | {"table": ["one.json", "new=two.json"]})
    assert "Left out 1 item on which a system failed" in result.err
    screens = {item: rest for item, systems, *rest in shown() if systems == ("one", "new")}
    assert [screens[item][1][1] for item in "012"] == ["a" * 5000, "b", "(no answer)"]
    kind, text = screens["1"][0]
    assert (kind, [e["content"] for e in json.loads(text)]) == (
        "conversation",
        ["Hello 1", "Hi", "Go on"],
    )


def test_conversations_lose_their_other_keys_and_count_by_their_replies(howsure, created):
    def chat(reply):
        return [
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": reply, "model": "secret"},
        ]

    rows = (row | {"output": chat(row["output"])} for row in long_table().iter_rows(named=True))
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, rows)))
    created("pairwise", items=LONG | {"table": "chats.jsonl"})
    assert all(kind == "conversation" and "secret" not in text for *_, (kind, text) in shown())
    answer_all()
    howsure("study export study.db")
    assert set(pl.read_csv("answers.csv")["left_length"]) == {6, 11}
    assert "cannot be adjusted" in howsure(
        "study report study.db --style-control -o r.md"
    ).out + Path("r.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "is_flagged"),
    [
        ("I am Claude, happy to help.", True),
        ("Hi! I\u2019m **Qwen2.5**.", True),
        ("As an AI language model developed by OpenAI, I cannot.", True),
        ("I was trained by Google.", True),
        ('My name is "Claude".', True),
        ("As Claude 3, I cannot say.", True),
        ("As philosophers do, I doubt it.", False),
        ("Claude Monet was a painter, and Go was developed by Google.", False),
        ("I am Philip, and I'm afraid that llamas spit.", False),
    ],
)
def test_an_output_that_names_its_maker_is_flagged(created, text, is_flagged):
    table = item_table().with_columns(item_table()["secret_new"].scatter(2, text))
    said = 'The maker of "secret_new" may be named in 1 output ("secret002")'
    assert (said in created("pairwise", table=table).err) == is_flagged


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mp3", "mp3"), ("a.ogg", "libopus")]
)
def test_sound_comes_in_one_format_without_its_tags(howsure, name, codec):
    write_clip(name, codec)
    clip = plain_clip(Path(name), "audio")
    assert (b"secret" in Path(name).read_bytes(), b"secret" in clip) == (True, False)
    with av.open(io.BytesIO(clip)) as file:
        assert (file.format.name, file.duration / 1e6) == ("flac", pytest.approx(1, abs=0.06))
        samples = np.concatenate([each.to_ndarray()[0] for each in file.decode(audio=0)])
    assert np.abs(np.fft.rfft(samples, 48_000)).argmax() == 440


@pytest.mark.parametrize(
    ("name", "codecs", "turn", "size", "red"),
    [
        ("a.webm", ("libopus", "libvpx"), 0, (66, 50), (25, 5)),
        ("a.mp4", (None, "mpeg4"), 90, (50, 66), (60, 45)),
    ],
)
def test_video_comes_in_one_format_upright_and_in_its_colours(
    howsure, name, codecs, turn, size, red
):
    write_clip(name, *codecs, turn=turn)
    clip = plain_clip(Path(name), "video")
    assert (b"secret" in Path(name).read_bytes(), b"secret" in clip) == (True, False)
    with av.open(io.BytesIO(clip)) as file:
        frames = list(file.decode(video=0))
        assert len(file.streams.audio) == bool(codecs[0])
        assert file.duration / 1e6 == pytest.approx(1, abs=0.06)
    assert (len(frames), frames[0].width, frames[0].height) == (10, *size)
    pixel = frames[0].to_ndarray(format="rgb24")[red].tolist()
    assert pixel == pytest.approx([200, 30, 30], abs=6)


def test_what_cannot_be_played_is_refused(howsure, refused):
    write_clip("a.wav")
    Path("list.wav").write_text("ffconcat version 1.0\nfile a.wav\n")
    for key, name in (("video", "a.wav"), ("audio", "list.wav")):
        table = long_table().with_columns(output=pl.lit(name))
        write_study("pairwise", table=table, items=LONG | {key: "output"}, checks=[])
        assert f"{name} cannot be read as {key}" in refused("study create study.toml")
