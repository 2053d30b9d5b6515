"""Reports on generated text, from tables and from files that match line for line."""

from pathlib import Path

import polars as pl
import pytest
import sacrebleu

from benchmarks.coverage.texts import Writers

TEXTS = dict(
    zip(("ref", "new", "old"), (list(each[::5]) for each in Writers("", 0.25).texts()), strict=True)
)
TEXTS |= {"other": TEXTS["old"][::-1], "doc": [f"d{at // 6}" for at in range(120)]}
TEXTS["new"][3], TEXTS["new"][4] = '"<b>quoted, \u2028and parted', "=1+1 é"
FLAGS = "--label ref --reference other --model new --baseline old --group doc"


@pytest.fixture
def files(howsure):
    for name, lines in TEXTS.items():
        Path(f"{name}.txt").write_text("\n".join(lines) + "\n", "utf-8")
    pl.DataFrame(TEXTS).write_csv("texts.csv")
    return " ".join(f"{name}.txt" for name in TEXTS)


def test_lines_and_a_table_give_the_same_report(files, saved):
    found = saved(f"{files} --lines {FLAGS}")
    assert found["estimates"] == saved(f"texts.csv --task text {FLAGS}")["estimates"]
    expected = sacrebleu.corpus_chrf(TEXTS["new"], [TEXTS["ref"], TEXTS["other"]]).score
    assert (found["estimates"][0]["value"], found["estimates"][0]["n_groups"]) == (
        pytest.approx(expected),
        20,
    )
    assert [len(each["sha256"]) for each in found["provenance"]["sources"]] == [64] * 5
    Path("new.txt").write_bytes("\r\n".join(TEXTS["new"]).encode("utf-16"))
    assert saved(f"{files} --lines {FLAGS}")["estimates"] == found["estimates"]


@pytest.mark.parametrize("metric", ["bleu", "exact_match --normalise", "token_f1", "wer"])
def test_the_other_parts_of_a_report_take_text(files, howsure, metric):
    table = pl.DataFrame(TEXTS).with_columns(half=pl.int_range(120) % 2, age=pl.int_range(120))
    table.write_csv("texts.csv")
    table.reverse().head(50).write_csv("train.csv")
    more = "--slice half --shift half --find-slices --train train.csv --edge-cases age=7"
    more += " --failures f.csv"
    result = howsure(f"report texts.csv --metric {metric} {FLAGS} {more} -o r.json -o r.html")
    assert result.code == 0, result.err
    assert "<b>quoted" not in Path("r.html").read_text("utf-8")
    assert pl.read_csv("f.csv")["ref"][0] in TEXTS["ref"]
    assert howsure("render r.json -o r.md").code == 0


def test_files_with_one_stem_go_by_their_names(files, saved):
    Path("new.txt").rename("test.hyp")
    Path("ref.txt").rename("test.ref")
    found = saved(
        "test.ref test.hyp --lines --label test.ref --model test.hyp --metric bleu --tokenize char"
    )
    assert "tok:char" in found["estimates"][0]["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ref.txt texts.csv --lines --label ref --model texts", "120 lines and texts.csv has 121"),
        ("ref.txt ref.txt --lines --label ref --model new", "given twice"),
        ("ref.txt gone.txt --lines --label ref --model gone", "cannot be opened"),
        ("ref.txt new.txt --lines --label ref --model new --id doc", "no id"),
        ("texts.csv --label ref --model new --metric chrf --tokenize zh", "is for bleu"),
        ("texts.csv --label ref --model new --metric chrf --reference new", "both as a reference"),
        ("texts.csv --label ref --model new --metric chrf --metric mae", "one task"),
        ("texts.csv --label ref --model new --reference old", "is for generated text"),
    ],
)
def test_bad_input_names_its_cause(files, refused, line, message):
    assert message in refused(f"report {line}")
