"""Calibrators: fitted on validation rows, saved as JSON, and applied to new scores."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import ClassVar, Self

import numpy as np

from howsure._array_options import Values, roles_from, system_from
from howsure._core import checks
from howsure._core.arrays import Floats
from howsure._core.columns.indexes import by_index
from howsure._core.data.assemble import assemble
from howsure._core.data.predictions import Output, Predictions, Truth
from howsure._core.data.roles import SystemColumns
from howsure._core.errors import InputError
from howsure._core.files import path_from
from howsure._core.outputs import checked_output, write_whole
from howsure._core.results import Note
from howsure._core.saved import read_saved
from howsure._core.wording import option
from howsure._tasks.classification.task import Classification
from howsure.calibration._fitted_maps import Fit, Isotonic, Map, Platt, Sample, Temperature
from howsure.calibration._new_scores import ScoreColumns, positive_code

FORMAT = 1


class Calibrator:
    """What the three calibrators share. With `logits`, scores may be any real numbers."""

    _map: ClassVar[type[Map]]
    _title: ClassVar[str]

    def __init__(self, logits: bool = False) -> None:
        self.logits = checks.flag("logits", logits)
        self._fit: Fit | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}(logits={self.logits})"

    @by_index
    def fit(
        self,
        scores: Values,
        y_true: Values,
        *,
        sample_weight: Values = None,
        pos_label: object = None,
        labels: Sequence[object] | None = None,
    ) -> Self:
        """Learn from rows that the model was not trained on, and will not be tested on."""
        options = {"sample_weight": sample_weight, "pos_label": pos_label, "labels": labels}
        options["logits"] = self.logits
        roles, _ = roles_from(Classification(), y_true, {"scores": scores}, options)
        return self._fit_to(assemble(roles), roles.systems[0])

    def transform(self, scores: Values) -> Floats:
        """Probabilities, in the shape of `scores`. A missing score stays missing."""
        found = self._applied(
            self._columns.named(system_from("scores", scores, Classification(), None))
        )
        return found[:, None] if np.ndim(scores) == 2 and found.ndim == 1 else found

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, which `howsure.calibration.load` opens."""
        content = self._fitted.model_dump_json(indent=1) + "\n"
        write_whole(checked_output(path, [], [".json"]), content.encode())

    @property
    def _fitted(self) -> Fit:
        if self._fit is None:
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fit

    def _fit_to(self, predictions: Predictions, system: SystemColumns | None = None) -> Self:
        columns = ScoreColumns.of(predictions.truth, system, self.logits)
        sample = sample_of(predictions, self.logits)
        if sample.scores.ndim > 1:
            order = np.array([*map(predictions.truth.classes.names.index, columns.classes)])
            classes = np.argsort(order)[sample.classes]
            sample = replace(sample, scores=sample.scores[:, order], classes=classes)
        self._fit = Fit(**asdict(columns), rows=predictions.design.n, map=self._map.fitted(sample))
        return self

    @property
    def _columns(self) -> ScoreColumns:
        return ScoreColumns(self._fitted.classes, self._fitted.positive, self._fitted.logits)

    def _applied(self, system: SystemColumns, doubts: list[Note] | None = None) -> Floats:
        """Probabilities for each of the system's columns. What looks amiss goes into `doubts`."""
        fit, (truth, output, absent) = self._fitted, self._columns.read(system, "This calibrator")
        codes = [truth.classes.find(name) for name in system.class_names or ()]
        if doubts is not None:
            doubts += [each for each in output.notes if each.code == "logits_in_unit_range"]
        raw = _raw(output, truth)
        found = fit.map.applied(np.where(absent, 0.5, raw.T).T, fit.logits)
        found[absent] = np.nan
        if not system.is_matrix:
            return found
        if found.ndim == 1:
            return np.column_stack(
                [found if code == truth.positive else 1 - found for code in codes]
            )
        return found[:, np.array(codes, np.intp)]


def sample_of(predictions: Predictions, are_logits: bool) -> Sample:
    truth, scores = predictions.truth, _raw(predictions.model, predictions.truth)
    classes = truth.codes if scores.ndim > 1 else (truth.codes == positive_code(truth)) * 1
    return Sample(scores, are_logits, classes, predictions.design.weights)


def _raw(output: Output, truth: Truth) -> Floats:
    """The logits or probabilities: one a row for two classes, and else a column for each."""
    if output.gives_labels and not output.has("probabilities"):
        raise InputError(
            f"A calibrator needs scores, and {output.name} gives {output.description}."
        )
    if not output.scores_are_logits and not output.has("probabilities"):
        raise InputError(
            f"The scores of {output.name} are not probabilities. For logits or any other real "
            f"scores, say {option('logits', True)}."
        )
    scores = output.need_scores() if output.scores_are_logits else output.need_probabilities()
    if scores.ndim == 1 or not truth.is_binary:
        return scores
    return np.asarray(scores[:, 1] - scores[:, 0] if output.scores_are_logits else scores[:, 1])


class TemperatureScaling(Calibrator):
    """Divides the logits by one number. The predicted class, and the order of two, stay the same.

    >>> scores, y = [12] * 4 + [-12] * 4, [1, 1, 1, 0, 0, 0, 0, 1]
    >>> fitted = TemperatureScaling(logits=True).fit(scores, y)
    >>> round(fitted.temperature_, 3), fitted.transform([12, 0]).round(3).tolist()
    (10.923, [0.75, 0.5])
    """

    _map, _title = Temperature, "temperature scaling"

    @property
    def temperature_(self) -> float:
        """Above 1, the scores were overconfident."""
        if self._fit is None or not isinstance(self._fit.map, Temperature):
            raise AttributeError("There is no temperature_ until fit has been called.")
        return self._fit.map.temperature


class PlattScaling(Calibrator):
    """Logistic regression on the logit. With more classes, each against the rest, then rescaled."""

    _map, _title = Platt, "Platt scaling"


class IsotonicCalibration(Calibrator):
    """Fits a rising curve of any shape. It needs the most rows, and can give exactly 0 and 1."""

    _map, _title = Isotonic, "isotonic regression"


CALIBRATORS: dict[str, type[Calibrator]] = {
    "temperature": TemperatureScaling,
    "platt": PlattScaling,
    "isotonic": IsotonicCalibration,
}


def load(path: str | os.PathLike[str]) -> Calibrator:
    """A calibrator that `save` or `howsure calibrate` wrote. No code in the file is ever run."""
    remedy = "Make one with howsure calibrate, or a calibrator's save."
    fit = read_saved(path_from(path), Fit, FORMAT, "calibrator", remedy)
    calibrator = CALIBRATORS[fit.map.method](fit.logits)
    calibrator._fit = fit
    return calibrator
