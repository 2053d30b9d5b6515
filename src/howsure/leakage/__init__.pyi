from ._check import check as check
from ._results import Check as Check
from ._results import Leakage as Leakage
from ._results import Predictor as Predictor
