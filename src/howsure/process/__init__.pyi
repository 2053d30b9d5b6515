from ._compare import compare as compare
from ._results import ProcessComparison as ProcessComparison
