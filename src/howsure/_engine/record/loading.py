"""Opening a saved evaluation."""

from collections.abc import Collection
from pathlib import Path

from howsure._core.saved import damaged, read_saved
from howsure._engine.record.evaluation import Evaluation

FORMAT = 1


def read_evaluation(path: Path, kind: type[Evaluation], tasks: Collection[str]) -> Evaluation:
    remedy = "A report is saved for this with -o report.json, or report.save('report.json')."
    evaluation = read_saved(path, kind, FORMAT, "report", remedy)
    unknown = "this howsure does not know its task" * (evaluation.task not in tasks)
    if fault := unknown or _inconsistency(evaluation):
        raise damaged(path, "report", fault)
    return evaluation


def _inconsistency(evaluation: Evaluation) -> str:
    """Results must be there for just what the report lists, or a page could not be drawn."""
    systems, metrics = evaluation.systems, [each.name for each in evaluation.metrics]
    if not metrics or not systems or systems[0].role != "model":
        return "it lacks a metric or its model"
    if not all(0 <= n < 2**63 for e in evaluation.estimates for n in (e.n, e.n_groups or 0)):
        return "it has an impossible number of rows"
    model, slices = systems[0].name, [(), *(each.slice for each in evaluation.slices)]
    possible = {(each.name, m, part) for each in systems for m in metrics for part in slices}
    naive = {each.name for each in systems if each.role == "naive"}
    needed = {key for key in possible if key[0] not in naive or not key[2]}
    found = {
        "estimates": ({(e.system, e.metric, e.slice) for e in evaluation.estimates}, needed),
        "comparisons": (
            {(c.baseline, c.metric, c.slice) for c in evaluation.comparisons},
            {key for key in needed if key[0] != model},
        ),
        "slice tests": (
            {(t.system, t.metric, t.slice) for t in evaluation.slice_tests},
            {key for key in needed if key[0] == model and key[2]},
        ),
    }
    wrong = [name for name, (present, wanted) in found.items() if not wanted <= present <= possible]
    return f"its {wrong[0]} do not match its systems, metrics and slices" if wrong else ""
