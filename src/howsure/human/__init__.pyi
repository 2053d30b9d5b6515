from ._agreement.agreement import agreement as agreement
from ._ranking.rank import rank as rank
from ._results import Agreement as Agreement
from ._results import Ranking as Ranking
from ._results import Rubric as Rubric
from ._results import Task as Task
from ._rubric import rubric as rubric
from ._task_study import task as task
