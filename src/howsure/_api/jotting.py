"""Adding a note, or an experiment that did not help, to a plan's decision log."""

from pathlib import Path

from howsure._api.plan_files import opened_plan
from howsure._api.report import load
from howsure._core.errors import InputError
from howsure._core.fingerprints import sha256_of
from howsure._evaluation.plan_file import PlanFile
from howsure._evaluation.record import Evaluation
from howsure._evaluation.record.writeup import Paired
from howsure._evaluation.registration.entries import Jotting
from howsure._evaluation.registration.log import locked, log_of
from howsure._evaluation.registration.sources import JOINED, sources_of

MOST_CHARACTERS = 1000


def check_text(text: str, what: str) -> None:
    if not text.strip() or len(text) > MOST_CHARACTERS:
        raise InputError(f"{what} takes from 1 to {MOST_CHARACTERS:,} characters.")
    if text.encode(errors="replace").decode() != text:
        raise InputError(f"{what} has bytes that are no text in this terminal's encoding.")


def jot(
    path: str,
    text: str,
    why: str | None,
    report: str | None,
    metric: str | None,
    baseline: str | None,
) -> Jotting:
    for each in (text, *filter(None, [why])):
        check_text(each, "An entry's text")
    if report is None and (metric or baseline):
        raise InputError("--metric and --baseline pick a comparison from --report, so give that.")
    saved, result = None if report is None else load(report), None
    with opened_plan(path) as (plan, name):
        if saved is not None:
            evaluation = saved._evaluation
            known = {each.name: each for each in evaluation.metrics}
            chosen = known[saved._metric(metric)] if metric else evaluation.metrics[0]
            others = [each.name for each in evaluation.systems[1:]]
            result = Paired(
                comparison=saved.comparison(chosen.name, baseline),
                system=evaluation.systems[0].name,
                baseline=baseline or others[0],
                title=chosen.title,
                share=chosen.share,
                data=tuple(Path(each.name).name for each in evaluation.provenance.sources),
                on_test_set=_reads_the_test_set(plan, evaluation),
            )
        is_note = why is None and result is None
        entry = Jotting(kind="note" if is_note else "experiment", text=text, why=why, result=result)
        with locked(log_of(name)) as log:
            return log.append(entry)


def _reads_the_test_set(plan: PlanFile, evaluation: Evaluation) -> bool:
    """By a file's name or its bytes."""
    own = [each for each in sources_of(plan) if each.key in JOINED and each.exists]
    marks = {Path(each.path).name for each in own}
    marks |= {sha256_of(Path(each.path)) for each in own if Path(each.path).is_file()}
    theirs = evaluation.provenance.sources
    return any({Path(each.name).name, each.sha256} & marks for each in theirs)
