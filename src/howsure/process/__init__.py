"""Does the model beat how the job is done today, alone or together with the people who do it?"""

from howsure.process._compare import compare
from howsure.process._results import ProcessComparison

__all__ = ["ProcessComparison", "compare"]
