from . import abstention as abstention
from . import calibration as calibration
from . import human as human
from . import labels as labels
from . import leakage as leakage
from . import process as process
from . import slices as slices
from . import stress as stress
from . import testing as testing
from ._api.arrays import compare as compare
from ._api.arrays import compare_means as compare_means
from ._api.arrays import estimate as estimate
from ._api.arrays import estimate_mean as estimate_mean
from ._api.cross_validate import cross_validate as cross_validate
from ._api.evaluate import evaluate as evaluate
from ._api.report import Report as Report
from ._api.report import load as load
from ._api.trainer import compute_metrics as compute_metrics
from ._core.errors import InputError as InputError
from ._core.metric import Metric as Metric
from ._core.results import Comparison as Comparison
from ._core.results import Estimate as Estimate
from ._core.sizing import power as power
from ._core.sizing import sample_size as sample_size
from ._tasks.catalogue import metric as metric
from ._tasks.own_function import row_metric as row_metric

__version__: str
