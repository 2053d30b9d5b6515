"""The evidence that a reviewer looks for, present and absent."""

from howsure._core.document.blocks import Block
from howsure._core.document.tables import Draft, column, table
from howsure._core.document.text import sentence, strong
from howsure._core.wording import counted, listed
from howsure._engine.page.results import Results
from howsure._engine.record.evaluation import Evaluation
from howsure._engine.record.writeup import WriteUp
from howsure._failures._saved import FailuresPart
from howsure._plans.sections import prose
from howsure._plans.sections.registration import warning
from howsure._tasks import task_named
from howsure.abstention._saved import AbstentionPart
from howsure.calibration._conformal._saved import ConformalPart
from howsure.calibration._saved import CalibrationPart
from howsure.human._saved import StudiesPart
from howsure.labels._judge._saved import JudgePart
from howsure.labels._sampling._saved import SamplePart
from howsure.leakage._saved import LeakagePart
from howsure.slices._saved import SlicesPart
from howsure.slices._shift._saved import ShiftPart
from howsure.stress._saved import StressPart

# How to get each kind of evidence, unless its analysis has said so itself.
_REMEDIES = {
    "Registered targets": "Register targets before any look at the test set, and keep to them",
    "The registration in git": "Commit the log to git, and push it",
    "Which version of the model ran": "Give its file or commit in the plan, under [model]",
    "How the test set was sampled": 'Describe it with the plan\'s key "sampling"',
    "Experiments that did not help": "Record them with howsure log add",
    "Leakage": 'Give the training rows with the plan\'s key "train"',
    "The current process": 'Add its answers with the plan\'s key "current"',
    "Calibration": "Give the model's probabilities, or its confidence",
    "Abstention": "Give the model's probabilities, or its confidence",
    "Edge cases": 'Collect some, and give them with the plan\'s key "edge_cases"',
    "Human evaluation": 'Run howsure study, and give it with the plan\'s key "study"',
    "Error analysis": "Say which way is better, or give a threshold",
}


def blocks(results: Results) -> list[Block]:
    evaluation = results.evaluation
    if (writeup := evaluation.writeup) is None:
        return []
    found = _of_conduct(results, writeup) | _of_analyses(evaluation)
    gaps = {each.topic: each.remedy for each in evaluation.not_assessed}
    instead = {
        kind: remedy
        for key, remedy in evaluation.refused.items()
        for kind, advice in _REMEDIES.items()
        if f'key "{key}"' in advice
    }
    lines, remedies = [], _REMEDIES | instead | gaps
    for kind in found | gaps:
        there = found.get(kind)
        checked = "yes" if there else strong("no")
        lines.append(Draft([kind, checked, sentence(there or remedies.get(kind, ""))]))
    titles = ("Evidence", "Checked", "What, or how to get it")
    columns = [column(each, numeric=False) for each in titles]
    note = "That it was checked does not say that the result is good."
    return [table("The evidence that a reviewer looks for", columns, lines, [note])]


def _some(count: int, noun: str, plural: str | None = None) -> str:
    return counted(count, noun, plural) if count else ""


def _of_conduct(results: Results, writeup: WriteUp) -> dict[str, str]:
    """What there is of each kind of evidence, if anything."""
    standing, commit = writeup.standing, writeup.standing.registered_in
    is_planned = writeup.targets and standing.registered and not warning(standing)
    fixed = f"{counted(len(writeup.targets), 'target')}, fixed before any result was logged"
    pinned = "By a commit" * bool(standing.model.commit)
    sampled = "By the authors" * bool(prose.said(results, "sampling"))
    is_drawn = results.evaluation.part(SamplePart).sample
    tried = sum(each.kind == "experiment" for each in standing.remarks)
    return {
        "Registered targets": fixed if is_planned else "",
        "The registration in git": f"Commit {commit.hash[:12]}" if commit else "",
        "Which version of the model ran": "By its file's hash" if standing.model.sha256 else pinned,
        "How the test set was sampled": "By a record of the draw" if is_drawn else sampled,
        "Experiments that did not help": _some(tried, "experiment"),
    }


def _of_analyses(evaluation: Evaluation) -> dict[str, str]:
    part, roles = evaluation.part, [each.role for each in evaluation.systems]
    checks = leakage.checks if (leakage := part(LeakagePart).leakage) and leakage.seen else ()
    looked = _some(len(evaluation.slices), "slice"), "a search" * bool(part(SlicesPart).searches)
    found = {
        "Leakage": _some(sum(each.status != "not run" for each in checks), "check"),
        "A real baseline": _some(roles.count("baseline") + roles.count("current"), "system"),
        "The current process": "On the same rows" * ("current" in roles),
        "Where it is weaker": listed(filter(None, looked)).capitalize(),
    }
    calibration, abstention = part(CalibrationPart), part(AbstentionPart)
    if (task := task_named(evaluation.task)).is_quantity:
        ranges = calibration.prediction_intervals or part(ConformalPart).prediction_sets
        found["Prediction intervals"] = "Their coverage" * bool(ranges)
    elif task.has_classes or calibration.calibration:
        found["Calibration"] = "Tested against chance" * bool(calibration.calibration)
        found["Abstention"] = "Accuracy on its surest rows" * bool(abstention.abstention)
    outside, shift = abstention.out_of_scope, part(ShiftPart).shift
    studies = _some(len(part(StudiesPart).studies), "study", "studies")
    judged = "People's labels beside a judge's" * bool(part(JudgePart).judge)
    failures = part(FailuresPart).failures
    examples = "with examples" if failures and failures.all.examples else "without examples"
    return found | {
        "Out-of-scope inputs": _some(outside.rows_out_of_scope if outside else 0, "row"),
        "Robustness": _some(len(part(StressPart).stress), "stress run"),
        "Changed conditions": _some(len(shift.result.settings) if shift else 0, "comparison"),
        "Edge cases": _some(len(part(ShiftPart).edge_cases), "set"),
        "Human evaluation": studies or judged,
        "Error analysis": f"Counted, {examples}" if failures else "",
    }
