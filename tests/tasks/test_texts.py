"""The metrics of text against sacrebleu, jiwer and counts by hand, and other tools' faults."""

import jiwer
import numpy as np
import polars as pl
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from samples import codes, limits

import howsure as hs
from benchmarks.coverage.texts import Writers
from howsure._tasks.catalogue import CATALOGUE

NAMES = [name for name, each in CATALOGUE.items() if each._task.is_text]
REFERENCES, NEW, OLD = (list(each[::4]) for each in Writers("", 0.25).texts())
SENTENCE = st.lists(st.sampled_from(["a", "b", "cat", "Dog."]), max_size=7).map(" ".join)


def value(*arguments, **options):
    return hs.estimate(*arguments, **options).value


@given(
    st.lists(
        st.tuples(SENTENCE, st.lists(SENTENCE.filter(len), min_size=1, max_size=2)),
        min_size=1,
        max_size=5,
    )
)
def test_any_corpus_gets_sacrebleus_scores(rows):
    outputs, references = map(list, zip(*rows, strict=True))
    streams = [[own[at] if at < len(own) else None for own in references] for at in range(2)]
    bleu, theirs = hs.estimate("bleu", references, outputs), sacrebleu.corpus_bleu(outputs, streams)
    assert bleu.value == (approx(theirs.score) if theirs.totals[-1] else None)
    assert value("chrf", references, outputs) == approx(
        sacrebleu.corpus_chrf(outputs, streams).score
    )
    for name in NAMES:
        found = hs.estimate(name, references, outputs)
        assert found.reason or found.low <= found.value <= found.high


def test_the_word_error_rate_is_jiwers():
    assert value("wer", REFERENCES, NEW) == approx(jiwer.wer(REFERENCES, NEW))
    assert value("wer", [["a b c d", "x y"], ["e f"]], ["x z", "e f g"]) == 2 / 4


def test_exact_match_and_token_f1_by_hand():
    references, outputs = (
        [["The Beatles", "Beatles"], ["in 1969"], ["a red car"]],
        ["Beatles ", "1969.", "red red"],
    )
    assert value("exact_match", references, outputs) == approx(1 / 3)
    assert value("token_f1", references, outputs) == approx((1 + 0 + 2 / 5) / 3)
    assert value(hs.metric("token_f1", normalise=True), references, outputs) == approx(
        (1 + 2 / 3 + 1 / 2) / 3
    )
    assert value(hs.metric("exact_match", normalise=True), ["The “Beatles”"], ["beatles!"]) == 1
    assert value(hs.metric("wer", normalise=True), ["The end."], ["end"]) == 0.5


@pytest.mark.parametrize("name", NAMES)
def test_weights_count_as_copies_and_copies_in_a_group_add_nothing(name):
    times = np.arange(150) % 3 + 1
    copies = [np.repeat(np.array(each, object), times) for each in (REFERENCES, NEW)]
    weighted, grouped = (
        hs.estimate(name, REFERENCES, NEW, sample_weight=times),
        hs.estimate(name, *copies, groups=np.repeat(range(150), times)),
    )
    assert weighted.value == approx(grouped.value)
    assert np.ptp(limits(grouped)) == approx(np.ptp(limits(weighted)), rel=0.12)
    itself = hs.compare(name, REFERENCES, NEW, NEW)
    assert (itself.difference.value, itself.p_value) == (0, 1)


def test_the_bootstrap_of_bleu_is_that_of_resampled_sentences():
    scorer, rng = sacrebleu.BLEU(), np.random.default_rng(0)
    counts = [
        np.array(scorer._extract_corpus_statistics(each, [REFERENCES])) for each in (NEW, OLD)
    ]
    gaps = [
        np.subtract(
            *(scorer._compute_score_from_stats(each[rows].sum(axis=0)).score for each in counts)
        )
        for rows in rng.integers(150, size=(3000, 150))
    ]
    found = hs.compare("bleu", REFERENCES, NEW, OLD, method="bootstrap").difference
    assert limits(found) == approx(np.quantile(gaps, [0.025, 0.975]), abs=np.std(gaps) / 4)
    wald = hs.compare("bleu", REFERENCES, NEW, OLD, method="wald").difference
    assert np.ptp(limits(wald)) == approx(2 * 1.96 * np.std(gaps), rel=0.06)


def test_one_reference_for_each_row_scores_every_row():
    outputs = [
        "the red boat left the harbour at dawn",
        "we put six trees near a school",
        "the train comes at nine this evening",
    ]
    references = [
        outputs[0],
        "we planted six trees behind the school",
        "her train arrives just after nine tonight",
    ]
    for given_as in (references, [[each] for each in references], pl.Series(references)):
        assert value("bleu", given_as, outputs) == approx(44.337879, abs=1e-6)
    with pytest.raises(hs.InputError, match="one value for each row"):
        value("bleu", [references], outputs)


def test_text_without_spaces_or_under_four_words():
    chinese = ["我们明天去图书馆看书"]
    found = hs.estimate(hs.metric("bleu", tokenize="zh"), chinese, chinese)
    assert found.value == approx(100)
    assert "tok:zh" in str(found)
    short = hs.estimate("bleu", ["green tea"], ["green tea"])
    assert (short.value, codes(short)) == (None, {"signature", "short_texts"})
    assert value("chrf", ["green tea"], ["green tea"]) == 100


def test_an_empty_output_is_an_answer_and_an_absent_one_is_missing():
    assert value("token_f1", ["a", "b"], ["a", ""]) == 0.5
    with pytest.raises(hs.InputError, match="no prediction"):
        value("token_f1", ["a", "b"], ["a", None])
    assert [value("wer", ["a", "b"], ["a", None], missing=how) for how in ("wrong", "drop")] == [
        0.5,
        0,
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: value("bleu", ["a b"], [["a", "b"]]), "several texts"),
        (lambda: value("bleu", ["a", " "], ["a", "b"]), "no label"),
        (lambda: value("bleu", ["a"], ["a"], threshold=0.2), "for classifiers"),
        (lambda: hs.metric("bleu", tokenize="flores200"), "must be 13a"),
        (lambda: hs.metric("wer", normalise="yes"), "True or False"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(hs.InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("system", "published"),
    [
        ("JDExploreAcademy", (33.699111, 49.330308, 58.547278, 65.799352)),
        ("Online-A", (33.285398, 50.152673, 58.427911, 66.352597)),
        ("LT22", (26.007051, 40.348581, 51.270343, 58.392664)),
    ],
)
def test_wmt22_gives_its_published_scores(real_data, system, published):
    rows = pl.read_csv(real_data / "wmt22_de_en/segments.csv")
    found = [
        value(name, rows.select(refs), rows[system])
        for name in ("bleu", "chrf")
        for refs in (["ref_A"], ["ref_A", "ref_B"])
    ]
    assert found == approx(published, abs=5e-7)


@pytest.mark.parametrize(("metric", "a_tenth_wrong"), [("bleu", 90), ("chrf", 90), ("wer", 0.1)])
def test_twenty_perfect_outputs_leave_room_for_a_tenth_that_are_wrong(metric, a_tenth_wrong):
    texts = [f"the train to stop {at} leaves at noon" for at in range(20)]
    found = hs.estimate(metric, texts, texts)
    assert found.low < a_tenth_wrong < found.high


def test_a_blank_is_not_the_answer_a():
    metric = hs.metric("exact_match", normalise=True)
    assert hs.estimate(metric, ["A", "A", "the end"], ["", "a.", "End"]).value == approx(2 / 3)
