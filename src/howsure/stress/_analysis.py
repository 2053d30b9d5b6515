"""A stress run as a page of its own, and as a part of a report."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import get_args

from howsure._core.document.blocks import Document, Section, Status, Tone
from howsure._core.document.text import joined, name, say, sentence
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.results import ROUTINE_CODES
from howsure._core.saved import refusing_misfits
from howsure._core.wording import counted, on_a_page
from howsure._engine.analysis import Analysis, Context, OnCluster
from howsure._engine.inputs import Inputs
from howsure._engine.page.phrases import left_to_json
from howsure._engine.page.questions import CONDITIONS, included
from howsure._engine.page.results import Results
from howsure._engine.page.standalone import opened, section_for
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import NotChecked
from howsure.stress._options import Options
from howsure.stress._results import Stress, load, without_content
from howsure.stress._saved import StressPart
from howsure.stress._sections import checks_and_attacks, perturbations

_MOST_RUNS = 5


def compose_stress(run: Stress) -> Document:
    sections = sections_of(run)
    sections.sort(key=lambda each: get_args(Tone).index(each.briefs[0].status.tone))
    notes = {sentence(each.message): each.code in ROUTINE_CODES for each in run.warnings}
    alerts = tuple(say(message) for message, is_routine in notes.items() if not is_routine)
    opening, sections = opened(sections, run.confidence_level, alerts)
    how = section_for(
        run,
        "The intervals cover the luck of which inputs were drawn, and how they were altered",
        f"An alteration is assumed to leave the label as it was, which a severe one may not. The "
        f"seed was {run.seed}. " + " ".join(filter(notes.get, notes)),
    )
    inputs = counted(run.inputs, {"table": "row"}.get(run.kind, run.kind))
    calls = f"{counted(run.calls.made, 'call')} made, and {run.calls.cached:,} from the cache"
    return Document(
        title=say("Stress test of ", name(run.model)),
        subtitle=joined([inputs * bool(run.inputs), calls], "; "),
        opening=opening,
        sections=(*sections, how),
        table=perturbations.summary_table(run) if run.tests else None,
    )


def sections_of(run: Stress) -> list[Section]:
    return [*filter(None, [perturbations.section(run)]), *checks_and_attacks.sections(run)]


def sections(results: Results) -> Iterator[Section]:
    runs = results.of(StressPart).stress
    for at, run in enumerate(runs[:_MOST_RUNS]):
        notes = [say(sentence(each.message)) for each in run.warnings]
        notes += filter(None, [left_to_json(_MOST_RUNS, len(runs), "stress runs")] * (not at))
        for section in sections_of(run):
            own = _with_targets(results, section) if section.anchor == "stress" else section
            yield included(replace(own, lines=(*own.lines, *notes)), CONDITIONS, at)
            notes = []


def _with_targets(results: Results, section: Section) -> Section:
    """A target is about one severity, and the finding about the hardest: they go together."""
    own = [each for each in results.targets if each.found.severity is not None]
    if not own or any(each.outcome != "met" for each in own):
        return section
    (brief,), found = section.briefs, own[0].found
    mild = perturbations.under_test(found.stress or "", found.severity)
    text = say("It meets its target ", mild, ". ", brief.text)
    is_mixed = brief.status.tone == "bad"
    status = Status("Mixed", "mixed") if is_mixed else Status("Within target", "good")
    return replace(section, briefs=(replace(brief, status=status, text=text),))


def stress_run(given: Stress | Path) -> Stress:
    run, name = (given, "This") if isinstance(given, Stress) else (load(given), given)
    with refusing_misfits(name, "stress run"):
        compose_stress(run)
    return run


def _not_checked(inputs: Inputs) -> Iterator[NotChecked]:
    if not inputs.plan.of(Options).stress and inputs.predictions.task.has_single_values:
        yield NotChecked(
            topic="Robustness",
            reason="The model was not tried on noisy, altered or hostile inputs.",
            remedy=f"Run howsure stress, and give the .json that it saves with "
            f"{on_a_page('stress')}.",
        )


def _check(plan: Plan) -> Plan:
    given = plan.of(Options).stress
    if not all(isinstance(each, Stress | str | PathLike) for each in given):
        raise InputError("stress takes the result of a stress run, or the path of a saved one.")
    sources = [each if isinstance(each, Stress) else path_from(each) for each in given]
    files = [*plan.included_files, *(each for each in sources if isinstance(each, Path))]
    return replace(plan.with_options(Options([*map(stress_run, sources)])), included_files=files)


def _run(context: Context) -> StressPart:
    runs = tuple(context.plan.of(Options).stress)
    return StressPart(stress=tuple(map(without_content, runs)) if context.plan.redact else runs)


ANALYSIS = Analysis(
    check=_check,
    run=_run,
    on_cluster=OnCluster(Options),
    saved=StressPart,
    not_checked=_not_checked,
    part="robustness",
    sections=[sections],
)
