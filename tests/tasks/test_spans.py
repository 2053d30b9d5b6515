"""Entities: their values against seqeval, their errors, and files in the format of CoNLL."""

import gzip
import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report

import howsure as hs

TAGS = ["O", "O", "O", *(f"{letter}-{kind}" for letter in "BIES" for kind in ("PER", "A-B"))]
GOLD = "Ann B-PER\nLee I-PER\nleft O\nRome B-LOC\n\nIt O\n# O\nrained O\n\nEU B-ORG\nmet O\n"
SAID = "Ann B-PER\nLee O\nleft O\nRome B-LOC\n\nIt B-ORG\n# O\nrained O\n\nEU B-LOC\nmet O\n"


def outcomes(report):
    kinds = report.to_dict()["by_kind"]["kinds"]
    return {e["name"]: {k: n for k, n in e["outcomes"].items() if n} for e in kinds}


def files(tmp_path, *texts, ending=".conll"):
    paths = [tmp_path / f"{name}{ending}" for name in ("gold", "new", "old")[: len(texts)]]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(gzip.compress(text.encode()) if ending.endswith("gz") else text.encode())
    return paths


@settings(max_examples=30)
@given(
    st.lists(st.lists(st.tuples(*[st.sampled_from(TAGS)] * 2), max_size=8), min_size=2, max_size=12)
)
def test_the_values_are_seqevals_even_for_tags_out_of_order(sentences):
    true, said = ([[pair[at] for pair in each] for each in sentences] for at in (0, 1))
    kinds = [{tag[2:] for each in side for tag in each} - {""} for side in (true, said)]
    assume(kinds[0] & kinds[1])
    found = classification_report(true, said, output_dict=True, zero_division=0)
    expected = {k: found["micro avg"][k] for k in ("precision", "recall")}
    expected["f1"] = found["micro avg"]["f1-score"]
    expected["f1_macro"] = sum(found[kind]["f1-score"] for kind in kinds[0]) / len(kinds[0])
    assert {k: hs.estimate(k, true, said).value for k in expected} == pytest.approx(expected)


def test_offsets_are_sorted_into_errors_and_shown_by_their_words(tmp_path):
    true = [[0, 7, "PER"], [13, 17, "LOC"], [22, 26, "LOC"], [30, 33, "ORG"]]
    said = [(0, 3, "PER"), (13, 17, "ORG"), (22, 26, "loc"), (8, 12, "ORG")]
    said = [{"start": a, "end": b, "label": k, "score": 0.9} for a, b, k in said]
    rows = [{"text": "Ann Lee left Rome for Oslo by SAS", "y": true, "p": said}, {"y": [], "p": []}]
    (path := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = hs.evaluate(path, label="y", model="p", text="text")
    assert outcomes(report) == {
        "PER": {"wrong boundary": 1},
        "LOC": {"right": 1, "wrong type": 1},
        "ORG": {"missed": 1, "invented": 1},
    }
    assert (report.estimate("precision").value, report.estimate("f1").n) == (0.25, 2)
    (example,) = report.to_dict()["failures"]["all"]["examples"]
    assert example["prediction"] == "Ann (PER); left (ORG); Rome (ORG); Oslo (LOC)"


@pytest.mark.parametrize(
    ("written", "ending"),
    [
        (str, ".conll"),
        (str, ".txt"),
        (str, ".conll.gz"),
        (lambda e: "\ufeff" + e.replace("\n", " \r\n"), ".conll"),
        (lambda e: e.replace(" ", "\tNN\t").replace("\n\n", "\n\t\n\n"), ".tsv"),
        (lambda e: "-DOCSTART- -X- O\n\n# sent_id = 1\n" + e.strip(), ".bio"),
    ],
)
def test_files_need_no_option_however_they_are_written(written, ending, tmp_path):
    report = hs.evaluate(files(tmp_path, *map(written, (GOLD, SAID, GOLD)), ending=ending))
    assert (report.estimate("f1").value, report.estimate("f1").n) == (pytest.approx(2 / 7), 3)
    assert report.estimate("f1", system="old").value == 1
    shown = {each["truth"] for each in report.to_dict()["failures"]["all"]["examples"]}
    assert "Ann Lee (PER); Rome (LOC)" in shown


def test_documents_are_the_units_and_a_table_joins_by_sentence(tmp_path):
    paths = files(tmp_path, *(f"-DOCSTART- O\n\n{each}\n" * 5 for each in (GOLD, SAID)))
    table = {"sentence": range(1, 16), "kind": ["long", "short", "short"] * 5}
    report = hs.evaluate([*paths, table], slices="kind")
    assert (report.estimate("f1").n, report.estimate("f1").n_groups) == (15, 5)
    assert report.estimate("f1", slice="kind=long").value == 0.5


@pytest.mark.parametrize(
    ("said", "message"),
    [
        (SAID.replace("left O\n", ""), r'line 3 of \S*new.conll has "Rome", but line 3 .* "left"'),
        (SAID.replace("\n\nIt", "\nIt"), r"line 5 of \S*new.conll goes on with a sentence"),
        (SAID.removesuffix("met O\n"), r"new.conll ends after line 10"),
        (SAID.replace("left O", "left PER"), r'Line 3 .* ends in "PER"'),
        (SAID.replace("left O", "O"), "Line 3 "),
    ],
)
def test_files_that_do_not_line_up_are_refused_at_the_first_such_line(said, message, tmp_path):
    with pytest.raises(hs.InputError, match=message):
        hs.evaluate(files(tmp_path, GOLD, said))
    with pytest.raises(hs.InputError, match=message.replace("conll", "txt")):
        hs.evaluate(files(tmp_path, GOLD, said, ending=".txt"))


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ([["B-X"], ["O"]], "more or fewer tags"),
        ([[1, 0], [0]], "numbered tags"),
        ([[(0, 1, "X")], []], "another form"),
        ([[(1, 1, "X")], []], "from 1 to 1"),
        ([[{"start": 1}], []], "no span"),
        ([["B-Y", "O"], ["O"]], "Write them alike"),
        ([["B-X", "O"], []], "no prediction"),
    ],
)
def test_bad_answers_are_refused(said, message):
    with pytest.raises(hs.InputError, match=message):
        hs.estimate("f1", [["B-X", "O"], ["O"]], said)


def test_conll2003_gives_its_reference_values(real_data):
    report = hs.evaluate([real_data / f"conll2003/{e}.conll" for e in ("gold", "flair", "elmo")])
    names = ("precision", "recall", "f1", "f1_macro")
    found = [report.estimate(k, system=e).value for e in ("flair", "elmo") for k in names]
    expected = [0.927490, 0.933074, 0.930274, 0.917895, 0.921350, 0.922982, 0.922165, 0.906833]
    assert found == pytest.approx(expected, abs=1e-6)


def test_a_baseline_may_be_named_by_its_file(tmp_path):
    for name, tag in {"gold": "B-PER", "new": "B-PER", "old": "O"}.items():
        (tmp_path / f"{name}.conll").write_text(f"Ann {tag}\nleft O\n\n" * 20)
    *first, last = (tmp_path / f"{name}.conll" for name in ("gold", "new", "old"))
    report = hs.evaluate(first, baselines=str(last))
    assert report.comparison("f1", "old").difference.value == 1
    assert "howsure stress" not in report._repr_html_()
