"""Each metric in a few plain words. Methods has the exact definition."""

from howsure._engine.record.evaluation import MetricInfo

_MEANINGS = {
    "accuracy": "the share of rows that it gets right",
    "average_precision": "precision averaged over all thresholds",
    "balanced_accuracy": "accuracy with every class counted equally",
    "bias": "prediction minus truth, on average",
    "brier": "the squared error of its probabilities, where 0 is perfect",
    "f1": "precision and recall in one number",
    "f1_macro": "misses and false alarms in one score, averaged over the classes",
    "log_loss": "a penalty for confident mistakes",
    "mae": "the average size of its errors",
    "mcc": "a correlation between its answers and the truth",
    "precision": "the share of flagged rows that are positive",
    "recall": "the share of positive rows that it finds",
    "r2": "the share of the variation that it explains, where 1 is perfect",
    "rmse": "like the average error, but large errors count more",
    "roc_auc": "how well its scores rank the rows, where 0.5 is guessing and 1 is perfect",
}


def meaning_of(metric: MetricInfo) -> str:
    """To follow a colon."""
    if metric.name == "mean" and metric.share:
        return "the share of rows that pass"
    first = metric.description.partition(". ")[0].removesuffix(".")
    return _MEANINGS.get(metric.name) or (
        first if first[1:2].isupper() else first[:1].lower() + first[1:]
    )
