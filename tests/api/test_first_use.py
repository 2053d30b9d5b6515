"""What someone meets who comes from scikit-learn, a notebook or a spreadsheet."""

import io
import re
from types import SimpleNamespace

import pytest

import howsure as hs

TRUTH, SAID = ["c_0", "c_1"] * 20, ["c_0", "c_1", "c_1", "c_1"] * 10
TABLE = {"y": TRUTH, "said": SAID, "c_0": [0.7, 0.2] * 20, "c_1": [0.3, 0.8] * 20}


class Model:
    def fit(self):
        return self


def test_a_notebook_shows_a_result_as_it_prints():
    for result in hs.estimate("accuracy", TRUTH, SAID), hs.compare("accuracy", TRUTH, SAID, TRUTH):
        cell = io.StringIO()
        result._repr_pretty_(SimpleNamespace(text=cell.write), False)
        assert cell.getvalue() == str(result)


def test_a_notebook_shows_the_callers_line_and_the_message_alone():
    with pytest.raises(hs.InputError) as caught:
        hs.estimate("recall", TRUTH, SAID)
    line, message = caught.value._render_traceback_()
    assert 'hs.estimate("recall", TRUTH, SAID)' in line
    assert message == f"InputError: {caught.value}"


def test_a_notebook_shows_where_the_users_own_function_failed():
    def broken(y_true, y_pred):
        return {}["absent"]

    with pytest.raises(hs.InputError) as caught:
        hs.estimate(broken, TRUTH, SAID)
    assert 'return {}["absent"]' in "\n".join(caught.value._render_traceback_())


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: hs.estimate("accuracy", TRUTH, Model()), "y_pred is a model"),
        (lambda: hs.compare("accuracy", TRUTH, SAID, Model()), "baseline is a model"),
        (lambda: hs.estimate("f1", TRUTH, SAID, average="macro"), "f1_macro"),
        (lambda: hs.estimate("f1", TRUTH, SAID, positive="c_1"), "pos_label"),
        (lambda: hs.estimate(max, TRUTH, SAID, pos_label="c_1"), "by its name"),
        (lambda: hs.estimate("accuracy", TRUTH, [[0.3, 0.7]] * 40), "model.classes_"),
        (lambda: hs.evaluate(TABLE, label="y", model="c_*"), "whole name"),
        (lambda: hs.evaluate(TABLE, label="y", model=["c_0", "c_1"]), 'give "p_*"'),
    ],
)
def test_a_habit_from_scikit_learn_gets_its_remedy(call, remedy):
    with pytest.raises(hs.InputError, match=re.escape(remedy)):
        call()


@pytest.mark.parametrize(("ids", "blamed"), [(["1", "2"], True), (["3", "4"], False)])
def test_ids_that_lost_their_zeros_are_recognised(ids, blamed):
    pool, sheet = {"id": ["001", "002"], "p": [0.2, 0.7]}, {"id": ids, "y": [0, 1]}
    with pytest.raises(hs.InputError, match="shares no id") as caught:
        hs.evaluate([pool, sheet], id="id", label="y", model="p")
    assert ("leading zeros" in str(caught.value)) is blamed


def test_the_tables_of_two_reports_can_stand_in_one_paper(tmp_path):
    report = hs.evaluate(TABLE, label="y", model="said", metrics="accuracy")
    labels = []
    for name in "first.tex", "second {50%}.tex":
        report.save(tmp_path / name)
        labels += re.findall(r"\\label\{(.*)\}", (tmp_path / name).read_text())
    assert len(set(labels)) == len(labels)
    assert "tab:second-50-performance-1" in labels


@pytest.mark.parametrize(("labelled", "warned"), [(10, True), (38, False)])
def test_dropping_most_rows_is_not_the_only_remedy_offered(labelled, warned):
    table = TABLE | {"y": TRUTH[:labelled] + [None] * (40 - labelled)}
    with pytest.raises(hs.InputError, match="no label") as caught:
        hs.evaluate(table, label="y", model="said")
    assert ("sample=" in str(caught.value)) is warned
    assert ("same index" in str(caught.value)) is warned


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(("model", "baseline"), [("more", "less"), ("less", "more")])
def test_a_report_says_when_a_loss_beyond_the_margin_is_ruled_out(better, model, baseline):
    # The difference is 6 points, from -0.2 to 13.4.
    scores = {"more": [1] * 88 + [0] * 12, "less": [1] * 80 + [0] * 8 + [1] * 2 + [0] * 10}
    report = hs.evaluate(
        scores, task="scores", model=model, baselines=baseline, better=better, margin=0.02
    )
    said = "is ruled out" in " ".join(str(report).split())
    assert said is ((better == "higher") == (model == "more"))
