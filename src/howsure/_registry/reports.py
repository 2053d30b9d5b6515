"""Running a plan, here or on a cluster, and the saved report with every analysis's fields."""

from howsure._core.progress import shown_progress
from howsure._engine.plan import Plan
from howsure._engine.record.evaluation import Evaluation, with_parts
from howsure._engine.run import Outcome, run
from howsure._registry import analyses


def outcome_of(plan: Plan) -> Outcome:
    with shown_progress() as progress:
        if plan.scheduler is None:
            return run(plan, progress)
        from howsure._cluster.inputs import rows_on_cluster

        return run(plan, progress, rows_on_cluster)


def report_type() -> type[Evaluation]:
    return with_parts(*(each.saved for each in analyses()))
