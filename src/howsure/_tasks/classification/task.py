"""Classification as a task, and its special case of two classes."""

from collections.abc import Sequence
from dataclasses import replace

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.columns.column import Column, all_differ
from howsure._core.data.labels import ClassNames
from howsure._core.data.predictions import Output, Predictions, Truth, class_shares
from howsure._core.data.roles import Roles, SystemColumns
from howsure._core.errors import InputError
from howsure._core.metric import Metric
from howsure._core.results import Note
from howsure._core.task import Naive, RowLoss, Task
from howsure._tasks.classification import mistakes
from howsure._tasks.classification.further_metrics import FURTHER_METRICS
from howsure._tasks.classification.metrics import ERROR_RATE, METRICS
from howsure._tasks.classification.naive import best_constant
from howsure._tasks.classification.reading.class_names import with_classes_named
from howsure._tasks.classification.reading.outputs import read_classifier
from howsure._tasks.classification.reading.truth import describe_classes, read_class_truth

# A class is rare under this part of an even share.
_RARE = 0.2


class Classification(Task):
    name = "multiclass"
    title = "Multiclass classification"
    purpose = "classification"
    metrics = METRICS + FURTHER_METRICS
    has_classes = is_numeric = True

    @property
    def general(self) -> Task:
        return Classification()

    def recognises(self, label: Column, systems: Sequence[SystemColumns]) -> bool:
        """Whatever no other task takes can be read as classes."""
        return True

    def prepared(self, roles: Roles, classes: ClassNames, stored: Sequence[str] = ()) -> Roles:
        return with_classes_named(roles, classes, stored)

    def read_truth(self, label: Column, roles: Roles) -> tuple[Truth, Mask, list[Note]]:
        """The labels say whether it is binary."""
        truth, absent, notes = read_class_truth(label, roles)
        task = Binary() if len(truth.classes) <= 2 else Classification()
        return replace(truth, task=task), absent, notes

    def read_output(self, system: SystemColumns, truth: Truth, roles: Roles) -> tuple[Output, Mask]:
        assert roles.label is not None
        own = replace(roles, logits=False) if system.is_partial else roles
        return read_classifier(system, truth, roles.label, own)

    def looks_like_ids(self, truth: Truth) -> bool:
        return all_differ(truth.codes, len(truth.classes))

    def has_worst_answer(self, roles: Roles) -> bool:
        return True

    def counted_as_wrong(self, output: Output, absent: Mask, truth: Truth, roles: Roles) -> Output:
        return mistakes.counted_as_wrong(output, absent, truth)

    def usual_metrics(self, rows: Predictions) -> list[Metric]:
        """As far as the model's output allows."""
        truth, model, known = rows.truth, rows.model, self.catalogue()
        if truth.is_binary and truth.positive is not None:
            names = ["accuracy", "precision", "recall", "f1"]
            scored = ["roc_auc", "average_precision", "brier", "log_loss"]
            names += ["specificity", "mcc"] if model.gives_labels else scored
        else:
            names = ["accuracy", "balanced_accuracy", "f1_macro", "mcc"]
            names += ["top_k_accuracy"] * (len(truth.classes) > 5)
            names += ["roc_auc", "brier", "log_loss"]
        usual = (known[name]._with(**{"k": 5} if "top_k" in name else {}) for name in names)
        return [each for each in usual if each._needs is None or model.has(each._needs)]

    def better_primary(
        self, rows: Predictions, *, is_cut: bool, classes: Floats | None
    ) -> Metric | None:
        """Accuracy says little of scores that nobody has cut, or where a class is rare."""
        truth, model = rows.truth, rows.model
        shares = class_shares(truth, rows.design) if classes is None else classes / classes.sum()
        if len(shares := shares[shares > 0]) < 2:
            return None
        # The AUC of bare labels is poor by nature, so those are compared by their decisions.
        are_scores = model.confidence is None and not any(e.gives_labels for e in rows.systems)
        if truth.is_binary and model.has("scores") and are_scores and not is_cut:
            return self.catalogue()["roc_auc"]
        if model.has("decisions") and shares.min() < _RARE / len(shares):
            return self.catalogue()["balanced_accuracy"]
        return None

    def naive(
        self, name: str, rows: Predictions, metrics: Sequence[Metric], mistakes: Floats | None
    ) -> Naive:
        return best_constant(name, rows, metrics, mistakes)

    def row_loss(self, rows: Predictions, metric: Metric) -> RowLoss | None:
        return mistakes.row_loss(rows)

    def metric_loss(self, rows: Predictions, metric: Metric) -> RowLoss | None:
        return mistakes.mean_loss(rows, metric) or mistakes.row_loss(rows)

    def kinds_of_error(self, truth: Truth, output: Output) -> dict[str, Mask] | None:
        return mistakes.confusions(truth, output) if output.has("decisions") else None

    def corrected(self, rows: Predictions, metric: Metric, which: Ints | Mask) -> Output:
        return mistakes.corrected(rows, metric, which)

    def shown_truth(self, truth: Truth, row: int) -> str:
        return truth.classes.names[int(truth.codes[row])]


class Binary(Classification):
    name = "binary"
    title = "Binary classification"

    def read_truth(self, label: Column, roles: Roles) -> tuple[Truth, Mask, list[Note]]:
        truth, absent, notes = super().read_truth(label, roles)
        if len(truth.classes) > 2:
            found = describe_classes(label, truth.classes, truth.codes)
            raise InputError(f"A binary task has two classes, but {found}")
        return truth, absent, notes


RATES = {ERROR_RATE.name: replace(ERROR_RATE, _task=Classification())}
