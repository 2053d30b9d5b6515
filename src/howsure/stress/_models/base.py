"""A model as something that answers batches, however it is reached."""

import hashlib
import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from howsure._core.columns.indexes import reordered
from howsure._core.columns.tensors import without_tensors
from howsure._core.errors import InputError
from howsure._core.wording import is_quotable, printable, shortened
from howsure.stress._inputs.base import Inputs
from howsure.stress._models.awaiting import awaited


@dataclass(frozen=True)
class Failed:
    """A call that gave no answer. `detail` is in the model's words, which may quote its input."""

    reason: str
    detail: str = ""

    def __str__(self) -> str:
        is_shown = self.detail and is_quotable(self.detail)
        return f"{self.reason}: {self.detail}" if is_shown else self.reason


@dataclass(frozen=True)
class Question:
    """An input with its key. A question that is asked `again` is not served the first answer."""

    item: Any
    key: bytes
    again: str = ""

    @property
    def slot(self) -> bytes:
        """Where its answer is cached."""
        return self.key + self.again.encode()


def questions_of(inputs: Inputs, items: Iterable[Any], again: str = "") -> Iterator[Question]:
    return (Question(item, inputs.key(item), again) for item in items)


class Model(ABC):
    """What it says is plain data, so that it can be cached: text, a number, a list or a dict."""

    name: str
    _batch_size: ClassVar[int] = 32
    # Nothing says that a user's function may be called from two threads at once.
    _concurrency: ClassVar[int] = 1
    _is_remote: ClassVar[bool] = False

    @abstractmethod
    def _identity(self) -> str:
        """Changes with all that is known to change its answers."""

    @abstractmethod
    def _answers(self, inputs: Inputs, questions: Sequence[Question]) -> list[Any]:
        """One for each question. Raises `InputError` where going on is pointless."""

    def _read(self, said: Any) -> Any:
        """The prediction in what it said, or `None` if there is none."""
        return said

    def _check(self, inputs: Inputs) -> None:  # noqa: B027
        """Raises `InputError` if it cannot take inputs of this kind."""

    def _close(self) -> None:  # noqa: B027
        """Lets go of its connections."""


class Function(Model):
    """A Python callable or a scikit-learn estimator. `origin` is where it was found."""

    def __init__(self, predict: Any, name: str = "", origin: str = "") -> None:
        self._predict = predict
        self._is_estimator = hasattr(predict, "fit") and hasattr(predict, "predict")
        if not (self._is_estimator or callable(predict)):
            raise InputError(
                "A model is a function, an estimator, an Endpoint or Returned predictions, and "
                f"not a {type(predict).__name__}."
            )
        name = name or getattr(predict, "__name__", type(predict).__name__)
        self.name, self._origin = "model" if name == "<lambda>" else name, origin

    def _identity(self) -> str:
        owner = getattr(self._predict, "__self__", self._predict)
        if hasattr(owner, "fit"):
            import joblib

            with suppress(Exception):  # One that cannot be pickled is known by its code alone.
                return f"{self.name} {joblib.hash(owner)}"
        code = self._predict if inspect.isroutine(self._predict) else type(self._predict)
        module, name = (getattr(code, each, "") for each in ("__module__", "__qualname__"))
        where = f"{self._origin} {module}.{name}"
        with suppress(TypeError, OSError):
            source = Path(inspect.getfile(code)).read_bytes()
            where += f" {hashlib.sha256(source).hexdigest()} {inspect.getsourcelines(code)[1]}"
        return where

    def _answers(self, inputs: Inputs, questions: Sequence[Question]) -> list[Any]:
        with inputs.batch([each.item for each in questions]) as batch:
            try:
                outputs = self._call(inputs, batch)
            except Exception as fault:  # That a model breaks on some input is a finding.
                failed = Failed(type(fault).__name__, printable(shortened(str(fault), 200)))
                return [failed] * len(questions)
        if hasattr(type(batch), "iloc"):
            in_order = reordered({"the batch": batch, "its answers": outputs})
            outputs = in_order.get("its answers", outputs)
        rows = _rows_of(without_tensors(outputs))
        if len(rows) != len(questions):
            raise InputError(
                f"{self.name} gave {len(rows):,} outputs for a batch of {len(questions):,} inputs. "
                "It has to take a batch, and give one output for each input."
            )
        return list(map(_plain, rows))

    def _call(self, inputs: Inputs, batch: Any) -> Any:
        if not self._is_estimator:
            return awaited(self._predict(batch))
        if inputs.kind == "image" and isinstance(batch[0], np.ndarray):
            batch = np.reshape(batch, (len(batch), -1))
        if not hasattr(self._predict, "predict_proba"):
            return self._predict.predict(batch)
        names = list(map(str, self._predict.classes_))
        # Its own decision need not be the likeliest class.
        pairs = zip(self._predict.predict(batch), self._predict.predict_proba(batch), strict=True)
        return [_Decided(str(own), dict(zip(names, row, strict=True))) for own, row in pairs]


@dataclass(frozen=True)
class _Decided:
    decision: str
    chances: dict[str, Any]


def _rows_of(outputs: Any) -> list[Any]:
    if hasattr(outputs, "to_dicts"):
        return list(outputs.to_dicts())
    if hasattr(outputs, "iloc") and outputs.ndim == 2:
        return list(outputs.to_dict("records"))
    outputs = outputs.tolist() if hasattr(outputs, "tolist") else outputs
    is_several = hasattr(outputs, "__iter__") and not isinstance(outputs, str | Mapping)
    return list(outputs) if is_several else [outputs]


def _plain(output: Any) -> Any:
    """A list of labels with scores, as transformers' pipelines give it, becomes a dict."""
    output = without_tensors(output)
    output = output.tolist() if hasattr(output, "tolist") else output
    if isinstance(output, _Decided):
        chances = _plain(output.chances)
        return chances if isinstance(chances, Failed) else vars(output) | {"chances": chances}
    if isinstance(output, Mapping) and "generated_text" in output:
        text = output["generated_text"]
        return _plain(text[-1]["content"] if isinstance(text, list) else text)
    if isinstance(output, list | tuple) and len(output) == 1:
        return _plain(output[0])
    if isinstance(output, list | tuple) and all(_is_scored_label(each) for each in output):
        output = {each["label"]: each["score"] for each in output}
    if _is_scored_label(output):
        label, score = str(output["label"]), _plain(output["score"])
        return score if isinstance(score, Failed) else {"label": label, "score": score}
    if isinstance(output, Mapping | list | tuple):
        values = [*map(_plain, output.values() if isinstance(output, Mapping) else output)]
        if not values or not all(isinstance(each, int | float) for each in values):
            return Failed("It gave scores that are not all finite numbers.")
        if isinstance(output, Mapping):
            return dict(zip(map(str, output), values, strict=True))
        return values
    if output is None or (isinstance(output, float) and not math.isfinite(output)):
        return Failed(f"It gave {output}.")
    return output if isinstance(output, str | int | float) else str(output)


def _is_scored_label(output: Any) -> bool:
    return isinstance(output, Mapping) and set(output) == {"label", "score"}


def model_from(given: Any) -> Model:
    return given if isinstance(given, Model) else Function(given)
