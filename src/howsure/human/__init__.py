"""What do people make of the outputs? Agreement, rubric scores, rankings and task studies.

The keyword arguments are the flags of `howsure study report`.
"""

from howsure.human._agreement import agreement
from howsure.human._rank import rank
from howsure.human._results import Agreement, Ranking, Rubric, Task
from howsure.human._rubric import rubric
from howsure.human._task import task

__all__ = ["Agreement", "Ranking", "Rubric", "Task", "agreement", "rank", "rubric", "task"]
