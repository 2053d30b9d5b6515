"""The studies in formats/ stand for those on users' disks. Add to them; never regenerate them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from human.study.made_up import DATABASE, KINDS, OUTSIDE, assignments

from howsure.human._conversations import Turn, turns_in
from howsure.human._study.database import VERSION
from howsure.human._study.export import read_study
from howsure.human._study.reassignment import leave
from howsure.human._study.server import pages
from howsure.human._study.store import opened

STARTS = {"image": b"PNG", "audio": b"fLaC", "video": b"ftyp"}
SAVED = Path(__file__).parents[2] / "formats"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_study_opens_whole_and_can_go_on(howsure, version, kind):
    shutil.copyfile(SAVED / f"study-{version}-{kind}.db", DATABASE)
    assert howsure("study export study.db").code == 0
    then = pl.read_csv(SAVED / f"study-{version}-{kind}.csv")
    assert pl.read_csv("answers.csv", columns=then.columns).equals(then)
    protocol = read_study(DATABASE)[0]
    assert (protocol.kind, protocol.seed, protocol.withdrawn) == (kind, 3, 1)
    assert (protocol.consent, protocol.ethics) == (OUTSIDE["consent"], OUTSIDE["ethics"])
    with closing(sqlite3.connect(DATABASE)) as raw:
        described = json.loads(raw.execute("SELECT description FROM study").fetchone()[0])
    with opened(DATABASE) as store:
        assert store.description.model_dump(exclude_unset=True) == described
        assert all(store.rater_with(each.token).has_consented for each in store.raters())
        for each in store.assignments():
            page = pages.screen(store, each.rater, each.position, store.progress(each.rater))()
            assert page.count(" checked>") == (len(each.answer.choices) if each.answer else 0)
            for panel in each.screen.panels:
                text = store.text(panel.content)
                if text:
                    assert all(each.text in page for each in turns_in(text) or [Turn("", text)])
                else:
                    assert STARTS[store.content(panel.content)[0]] in store.image(panel.content)[:8]
            assert version > 1 or 'class="drawn"' not in page
        due = store.assignment(1, store.progress(1).due)
        asked = store.description.questions(due.screen.arm)
        before = store.answer_count()
        store.save(due, [each.options[0].value for each in asked], 1)
        assert store.answer_count() == before + 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_study_of_format_1_changes_only_when_its_raters_do(howsure, kind):
    shutil.copyfile(saved := SAVED / f"study-1-{kind}.db", DATABASE)
    assert "have no rater" in howsure("study status study.db").out
    assert howsure("study report study.db").code == 0
    assert DATABASE.read_bytes() == saved.read_bytes()
    before, answered = read_study(DATABASE), [each for each in assignments() if each.answer]
    with opened(DATABASE) as serving:
        assert howsure("study add study.db").code == 0
        with serving.transaction(writing=True):
            leave(serving, serving.raters()[-1], erase=False)
    if read_study(DATABASE)[0].waiting:
        assert howsure("study add study.db").code == 0
    after = read_study(DATABASE)
    assert (after[0].assigned, after[0].waiting, after[1]) == (before[0].assigned, 0, before[1])
    assert [each for each in assignments() if each.answer] == answered
