"""The evidence that a reviewer looks for, present and absent."""

from collections.abc import Iterator

from howsure._core.wording import counted, listed
from howsure._evaluation.record import Evaluation
from howsure._evaluation.record.writeup import WriteUp
from howsure._report.document import Block
from howsure._report.lookup import Results
from howsure._report.sections.writeup import prose
from howsure._report.tables import Draft, column, table
from howsure._report.text import sentence, strong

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
        if evaluation.sample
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

    leakage, roles = evaluation.leakage, [each.role for each in evaluation.systems]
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
    looked = [some(len(evaluation.slices), "slice"), "a search" * bool(evaluation.searches)]
    yield "Where it is weaker", listed(filter(None, looked)).capitalize(), ""
    if evaluation.task == "regression":
        yield "Prediction intervals", "Their coverage" * bool(evaluation.prediction_intervals), ""
    elif evaluation.task in ("binary", "multiclass") or evaluation.calibration:
        remedy = "Give the model's probabilities, or its confidence"
        yield "Calibration", "Tested against chance" * bool(evaluation.calibration), remedy
        yield "Abstention", "Accuracy by coverage" * bool(evaluation.abstention), remedy
    outside = evaluation.out_of_scope
    yield "Out-of-scope inputs", some(outside.rows_out_of_scope if outside else 0, "row"), ""
    yield "Robustness", some(len(evaluation.stress), "stress run"), ""
    settings = len(evaluation.shift.result.settings) if evaluation.shift else 0
    yield "Changed conditions", some(settings, "other setting"), ""
    yield (
        "Edge cases",
        some(len(evaluation.edge_cases), "set"),
        "Collect some, and give them with the key edge_cases",
    )
    people = some(
        len(evaluation.studies), "study", "studies"
    ) or "People's labels beside a judge's" * bool(evaluation.judge)
    yield "Human evaluation", people, "Run howsure study, and give it with the key study"
    failures = evaluation.failures
    shown = (
        "Counted, with examples"
        if failures and failures.all.examples
        else "Counted, without examples"
    )
    yield "Error analysis", shown * bool(failures), "Say which way is better, or give a threshold"
