"""Label Studio's exports, in the shapes that its versions write."""

import gzip
import io
import json

import pytest
from samples import codes

import howsure as hs
from howsure.human import agreement, rank, rubric

STARS = {1: (4, 4), 2: (2, 3), 3: (5, 5), 4: (1, 2)}
EXPECTED = agreement({"a": [4, 2, 5, 1], "b": [4, 3, 5, 2]}, rating=["a", "b"], scale="interval")


def result(question, **value):
    return {"from_name": question, "type": "any", "value": value}


def tasks(rater=lambda at: at, key="annotations"):
    return [
        {
            "id": 100 - item,
            "data": {"item_id": f"q{item}", "left": "Four.", "right": "Five."},
            "predictions": [7],
            key: [
                {
                    "completed_by": rater(at),
                    "lead_time": 8.2,
                    "result": [
                        result("stars", rating=stars),
                        result("topics", choices=["b", "a"][:: 1 - 2 * at] if item < 3 else ["c"]),
                        result("pw", selected="left" if stars > 2 else "right"),
                        result("names", start=0, end=4, labels=["Person"]),
                    ],
                }
                for at, stars in enumerate(pair)
            ]
            + [{"completed_by": rater(9), "was_cancelled": True, "result": []}],
        }
        for item, pair in STARS.items()
    ]


def saved(folder, content, name="export.json"):
    (folder / name).write_text(json.dumps(content))
    return folder / name


def stars_in(path):
    return agreement(path, rating="stars", scale="interval")


@pytest.mark.parametrize(
    "content",
    [
        tasks(),
        tasks(lambda at: {"id": at, "email": f"r{at}@example.org"}),
        tasks(key="completions"),
    ],
)
def test_a_full_export(tmp_path, content):
    found = stars_in(saved(tmp_path, content))
    assert found.coefficients == EXPECTED.coefficients
    assert codes(found) == {"label_studio", "rows_left_out", "answers_not_read"}
    assert found.disputed[0].item == "q2"


def test_an_export_that_is_compressed_or_piped_in(tmp_path, monkeypatch):
    (path := tmp_path / "export.json.gz").write_bytes(gzip.compress(json.dumps(tasks()).encode()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    assert stars_in(path).coefficients == stars_in("-").coefficients == EXPECTED.coefficients


def test_a_folder_with_a_file_for_each_task(tmp_path):
    for task in tasks():
        saved(tmp_path, task, f"{task['id']}.json")
    assert stars_in(tmp_path).coefficients == EXPECTED.coefficients


def test_the_flat_export_and_its_addresses(tmp_path):
    rows = [
        {"id": item, "stars": [{"rating": stars}], "ok": "Yes", "annotation_id": 1}
        | {"annotator": f"r{at}@example.org"}
        for item, pair in STARS.items()
        for at, stars in enumerate((*pair, pair[0]))
    ]
    found = stars_in(saved(tmp_path, rows))
    assert {each.name for each in found.raters} == {"rater 1", "rater 2", "rater 3"}
    assert agreement(tmp_path / "export.json", rating="ok")["raw"].value == 1


def flat(*pairs):
    return [
        {"id": item, "annotation_id": 1, "annotator": rater, "q": answer}
        for item, pair in enumerate(pairs)
        for rater, answer in enumerate(pair)
    ]


@pytest.mark.parametrize(("a", "b"), [("a", "b"), (["top", "a"], ["top", "b"])])
def test_one_choice_and_several_are_one_column_of_the_flat_export(tmp_path, a, b):
    both = {"choices": [a, b]}
    found = agreement(saved(tmp_path, flat((a, b), (a, both), (both, both), (b, b))))
    assert (found["raw"].value, codes(found) & {"missing_ratings"}) == (0.5, set())


@pytest.mark.parametrize(
    "twice", [[{"rating": 1}, {"rating": 5}], ["a", "b"], ["a", {"choices": ["a", "b"]}]]
)
def test_the_flat_export_never_keeps_just_the_first_of_several_answers(tmp_path, twice):
    both = {"choices": ["a", "b"]}
    with pytest.raises(hs.InputError, match='answers "q" more than once'):
        agreement(saved(tmp_path, flat((both, both), (both, twice))))


@pytest.mark.parametrize("key", ["points", "vertices", "rle", "imageDataURL", "sequence", "ranges"])
def test_an_answer_about_any_region_is_not_the_tasks(tmp_path, key):
    for task in (content := tasks()):
        task["annotations"][0]["result"].append(result("shape", choices=["a"], **{key: []}))
    assert "shape" not in rubric(saved(tmp_path, content), scale="nominal").criteria


def test_an_annotation_may_have_no_result(tmp_path):
    (content := tasks())[0]["annotations"].append({"completed_by": 7, "result": None})
    found = stars_in(saved(tmp_path, content))
    assert found.coefficients == EXPECTED.coefficients
    assert "missing_ratings" in codes(found)


def test_ground_truth_is_a_rating_and_a_draft_is_none(tmp_path):
    (content := tasks())[0]["annotations"][0]["ground_truth"] = True
    content[0]["drafts"] = [{"user": "r@example.org", "result": [result("stars", rating=1)]}]
    found = stars_in(saved(tmp_path, content))
    assert found.coefficients == EXPECTED.coefficients
    assert "1 marked as ground truth" in " ".join(map(str, found.warnings))


def test_several_choices_are_one_label_in_any_order(tmp_path):
    path = saved(tmp_path, tasks())
    assert agreement(path, rating="topics")["raw"].value == 1
    assert set(rubric(path, scale="nominal").criteria) == {"stars", "topics", "pw"}
    with pytest.raises(hs.InputError, match=r'Name one column.*"stars", "topics" or "pw"'):
        agreement(path)


def test_a_field_of_the_data_never_stands_in_for_the_controls(tmp_path):
    for task in (content := tasks()):
        task["data"]["rating"] = 5
    assert set(rubric(saved(tmp_path, content), scale="nominal").criteria) == {
        "stars",
        "topics",
        "pw",
    }


def test_pairwise_answers_take_their_systems_from_a_key(tmp_path):
    key = {"item": ["q1", "q2", "q3", "q4"], "first": [*"ABAB"], "second": [*"BABA"]}
    found = rank([saved(tmp_path, tasks()), key], left="first", right="second", winner="pw")
    assert (found.pairs[0].system, found.pairs[0].wins, found.pairs[0].losses) == ("A", 7, 1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda t: t[1].update(annotations=[3]), "unknown shape"),
        (lambda t: t.append("task"), "unknown shape"),
        (
            lambda t: t[0]["annotations"][0]["result"].append(result("stars", rating=1)),
            "more than once",
        ),
        (lambda t: t[0]["annotations"][0].update(completed_by=[1]), "unknown shape"),
        (lambda t: [each.update(annotations=[]) for each in t], "without any annotation"),
    ],
)
def test_a_damaged_export_names_its_cause(tmp_path, damage, message):
    damage(content := tasks())
    with pytest.raises(hs.InputError, match=message):
        stars_in(saved(tmp_path, content))
