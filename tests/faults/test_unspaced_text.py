"""A metric of words never takes a whole sentence for one word."""

import pytest

import howsure as hs

UNSPACED = {
    "Chinese": ["我们明天去图书馆看书", "他昨天买了 3 本书"],
    "Japanese": ["私は明日図書館へ行きます"],
    "Thai": ["พรุ่งนี้เราจะไปห้องสมุด แล้วก็จะกลับบ้านตอนเย็น"],
    "short answers": ["北京", "北京大学"],
}


@pytest.mark.parametrize("metric", ["bleu", "token_f1", "wer"])
@pytest.mark.parametrize("kind", UNSPACED)
def test_it_stops_and_names_a_metric_that_works(metric, kind):
    table = {"y": UNSPACED[kind], "p": UNSPACED[kind]}
    roles = {"label": "y", "model": "p", "task": "text"}
    with pytest.raises(hs.InputError, match=r'no spaces between .*="chrf"'):
        hs.evaluate(table, **roles, metrics=metric)
    assert hs.evaluate(table, **roles, metrics="chrf").estimate("chrf").value == 100


@pytest.mark.parametrize(
    "reference",
    [
        "我们 明天 去 图书馆 看书",
        "我 们 去 看 书",
        "พรุ่งนี้ เรา จะ ไป ห้องสมุด",
        "we flew to 北京 today",
    ],
)
def test_text_that_has_its_spaces_is_scored(reference):
    output = " ".join(["x", *reference.split()[1:]])
    assert hs.estimate("wer", [reference], [output]).value == pytest.approx(1 / 5)
    assert hs.estimate("token_f1", [reference], [output]).value == pytest.approx(4 / 5)
