"""The evidence that a reviewer looks for, present and absent."""

from collections.abc import Iterator

from howsure._core.document.blocks import Block
from howsure._core.document.tables import Draft, column, table
from howsure._core.document.text import sentence, strong
from howsure._core.wording import counted, listed
from howsure._engine.page.results import Results
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.record.writeup import WriteUp
from howsure._failures._saved import FailuresPart
from howsure._plans.sections import prose
from howsure._tasks import task_named
from howsure.abstention._saved import AbstentionPart
from howsure.calibration._saved import CalibrationPart
from howsure.human._saved import StudiesPart
from howsure.labels._judge._saved import JudgePart
from howsure.labels._sampling._saved import SamplePart
from howsure.leakage._saved import LeakagePart
from howsure.slices._saved import SlicesPart
from howsure.slices._shift._saved import ShiftPart
from howsure.stress._saved import StressPart

# A kind of evidence, what there is of it if anything, and how to get it.
_Item = tuple[str, str | None, str]


def blocks(results: Results) -> list[Block]:
    lines = [
        Draft([kind, "yes" if there else strong("no"), sentence(there or remedy)])
        for kind, there, remedy in _items(results)
    ]
    titles = ("Evidence", "Checked", "What, or how to get it")
    columns = [column(each, numeric=False) for each in titles]
    note = "That it was checked does not say that the result is good."
    return (
        [table("The evidence that a reviewer looks for", columns, lines, [note])] if lines else []
    )


def _items(results: Results) -> Iterator[_Item]:
    evaluation = results.evaluation
    if (writeup := evaluation.writeup) is None:
        return
    gaps = {each.topic: each.remedy for each in evaluation.not_assessed}
    for kind, there, remedy in (*_of_conduct(results, writeup), *_of_analyses(evaluation)):
        yield kind, there or None, gaps.pop(kind, remedy)
    yield from ((topic, None, remedy) for topic, remedy in gaps.items())


def _of_conduct(results: Results, writeup: WriteUp) -> Iterator[_Item]:
    standing, evaluation = writeup.standing, results.evaluation
    is_planned = standing.registered is not None and not (
        standing.is_broken or standing.exploratory
    )
    is_first = not standing.looks_before_registration and not any(
        e.looks or e.faults for e in standing.amendments
    )
    fixed = f"{counted(len(writeup.targets), 'target')}, fixed before any logged look"
    yield (
        "Registered targets",
        fixed * (is_planned and is_first and bool(writeup.targets)),
        "Register targets before any look at the test set, and keep to them",
    )
    commit = standing.registered_in
    yield (
        "The registration in git",
        f"Commit {commit.hash[:12]}" if commit else None,
        "Commit the log to git, and push it",
    )
    pinned = (
        "By its file's hash" if standing.model.sha256 else standing.model.commit and "By a commit"
    )
    yield "The model's hash or commit", pinned, "Give its file or commit under [model]"
    sampled = (
        "By a record of the draw"
        if evaluation.part(SamplePart).sample
        else "By the authors" * bool(prose.said(results, "sampling"))
    )
    yield "How the test set was sampled", sampled, "Describe it with the key sampling"
    tried = sum(each.kind == "experiment" for each in standing.remarks)
    yield (
        "Experiments that did not help",
        counted(tried, "experiment") * bool(tried),
        "Record them with howsure log add",
    )


def _of_analyses(evaluation: Evaluation) -> Iterator[_Item]:
    def some(count: int, noun: str, plural: str | None = None) -> str:
        return counted(count, noun, plural) if count else ""

    leakage, roles = (
        evaluation.part(LeakagePart).leakage,
        [each.role for each in evaluation.systems],
    )
    checks = (
        sum(each.status != "not run" for each in leakage.checks) if leakage and leakage.seen else 0
    )
    yield "Leakage", some(checks, "check"), "Give the training rows with the key train"
    yield "A real baseline", some(roles.count("baseline") + roles.count("current"), "system"), ""
    yield (
        "The current process",
        "On the same rows" * ("current" in roles),
        "Add its answers with the key current",
    )
    looked = [
        some(len(evaluation.slices), "slice"),
        "a search" * bool(evaluation.part(SlicesPart).searches),
    ]
    yield "Where it is weaker", listed(filter(None, looked)).capitalize(), ""
    if (task := task_named(evaluation.task)).is_quantity:
        yield (
            "Prediction intervals",
            "Their coverage" * bool(evaluation.part(CalibrationPart).prediction_intervals),
            "",
        )
    elif task.has_classes or evaluation.part(CalibrationPart).calibration:
        remedy = "Give the model's probabilities, or its confidence"
        yield (
            "Calibration",
            "Tested against chance" * bool(evaluation.part(CalibrationPart).calibration),
            remedy,
        )
        yield (
            "Abstention",
            "Accuracy by coverage" * bool(evaluation.part(AbstentionPart).abstention),
            remedy,
        )
    outside = evaluation.part(AbstentionPart).out_of_scope
    yield "Out-of-scope inputs", some(outside.rows_out_of_scope if outside else 0, "row"), ""
    yield "Robustness", some(len(evaluation.part(StressPart).stress), "stress run"), ""
    shift = evaluation.part(ShiftPart).shift
    settings = len(shift.result.settings) if shift else 0
    yield "Changed conditions", some(settings, "other setting"), ""
    yield (
        "Edge cases",
        some(len(evaluation.part(ShiftPart).edge_cases), "set"),
        "Collect some, and give them with the key edge_cases",
    )
    people = some(
        len(evaluation.part(StudiesPart).studies), "study", "studies"
    ) or "People's labels beside a judge's" * bool(evaluation.part(JudgePart).judge)
    yield "Human evaluation", people, "Run howsure study, and give it with the key study"
    failures = evaluation.part(FailuresPart).failures
    shown = (
        "Counted, with examples"
        if failures and failures.all.examples
        else "Counted, without examples"
    )
    yield "Error analysis", shown * bool(failures), "Say which way is better, or give a threshold"
