"""The saved report, with the fields of every analysis."""

from howsure._engine.record.evaluation import Evaluation, with_parts
from howsure._registry import analyses


def report_type() -> type[Evaluation]:
    return with_parts(*(each.saved for each in analyses()))
