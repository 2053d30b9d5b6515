"""Test rows as a reader is shown them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from howsure._core.arrays import Floats, Ints
from howsure._core.columns.column import MISSING, Texts
from howsure._core.concurrency import cached_property
from howsure._core.data.images import DRAWING_PIXELS, if_readable, image_files, small_jpeg
from howsure._core.data.predictions import Output
from howsure._core.wording import shortened
from howsure._engine.inputs import Inputs
from howsure._engine.shown_cells import brief, cells, named_columns, row_names
from howsure._failures._options import Options
from howsure._failures._saved import Example
from howsure.abstention._answers import gives_confidence

_MOST_INPUTS = 5


@dataclass(frozen=True, eq=False)
class Examples:
    """Its methods take places among the test rows."""

    inputs: Inputs

    @cached_property
    def confidence(self) -> Floats | None:
        test = self.inputs.predictions
        model = test.systems[0]
        has_any = gives_confidence(model) and model.unanswered < test.design.n
        return model.confidence_in_decisions(test.truth) if has_any else None

    def examples(self, places: Ints, baseline: int | None = None) -> tuple[Example, ...]:
        """None at all where row content is withheld. `baseline` is a place among the systems."""
        plan, table, test = self.inputs.plan, self.inputs.dataset.table, self.inputs.predictions
        if plan.redact or not len(places):
            return ()
        rows, model, nothing = test.positions[places], test.systems[0], [None] * len(places)
        is_stated = model.has("probabilities") or model.confidence is not None
        files = image_files(table.column(plan.image), rows) if plan.image else nothing
        fields = {
            "row": row_names(table, plan.id, rows),
            "text": cells(table, plan.text, rows)
            if plan.text or plan.image
            else self._inputs(rows),
            "image": cells(table, plan.image, rows),
            "thumbnail": list(map(self._picture, places, files)),
            "truth": self._truths(places),
            "prediction": self._answers(0, places),
            "confidence": nothing
            if self.confidence is None or not is_stated
            else [c if c >= 0 else None for c in self.confidence[places].tolist()],
            "baseline": nothing if baseline is None else self._answers(baseline, places),
            "category": cells(table, plan.of(Options).error_category, rows),
        }
        if plan.logs is not None and plan.logs.has_texts:
            fields |= {"text": cells(table, "prompt", rows), "truth": cells(table, "target", rows)}
        rows_of_fields = zip(*fields.values(), strict=True)
        return tuple(
            Example.model_validate(dict(zip(fields, r, strict=True))) for r in rows_of_fields
        )

    def decisions(self, output: Output, places: Ints) -> Texts:
        """Empty where the answer is missing or is no class."""
        names, codes = self.inputs.predictions.truth.classes.names, output.need_decisions()[places]
        is_blank = (codes >= len(names)) | (
            False if output.absent is None else output.absent[places]
        )
        return Texts(np.where(is_blank, -1, codes), names)

    def _picture(self, place: int, path: Path | None) -> str | None:
        test, image = self.inputs.predictions, if_readable(path)
        if (drawn := test.task.drawn(test.truth, test.model, place, image)) is not None:
            return small_jpeg(drawn, DRAWING_PIXELS)
        return None if image is None else small_jpeg(image)

    def _inputs(self, rows: Ints) -> list[str | None]:
        """The first few of the named columns that describe each row."""
        table, named = self.inputs.dataset.table, named_columns(self.inputs)
        names = [each.name for each in self.inputs.columns if each.name in named][:_MOST_INPUTS]
        values = [cells(table, name, rows) for name in names]
        return [
            ", ".join(
                f"{name} = {shortened(each[at] or MISSING, 30)}"
                for name, each in zip(names, values, strict=True)
            )
            or None
            for at in range(len(rows))
        ]

    def _in_full(self, output: Output | None, place: int) -> str | None:
        test, name = self.inputs.predictions, self.inputs.plan.text
        row = test.positions[[place]]
        text = self.inputs.dataset.table.column(name).spelled(row)[0] if name else None
        return test.task.shown_in_full(test.truth, output, place, self.inputs.metrics[0], text)

    def _truths(self, places: Ints) -> list[str | None]:
        truth = self.inputs.predictions.truth
        shown = [self._in_full(None, at) or truth.task.shown_truth(truth, at) for at in places]
        return shown if truth.task.has_classes else [each and brief(each) for each in shown]

    def _answers(self, system: int, places: Ints) -> list[str]:
        test, column = self.inputs.predictions, self.inputs.dataset.roles.systems[system].columns[0]
        output, rows = test.systems[system], test.positions[places]
        answers: Sequence[str | None]
        if (logs := self.inputs.plan.logs) is not None and logs.has_texts:
            replies = cells(self.inputs.dataset.table, logs.numbered("reply", output.name), rows)
            answers = [each or "(empty)" for each in replies]
        elif output.has("decisions"):
            texts = self.decisions(output, places)
            answers = [texts.levels[code] if code >= 0 else None for code in texts.codes]
            if None in answers:  # What is no class is shown as it was given.
                given = column.texts()
                pairs = zip(answers, given.codes[rows], strict=True)
                answers = [own or (brief(given.levels[at]) if at >= 0 else "") for own, at in pairs]
        else:
            values = output.need_scores() if output.values is None else output.values
            answers = [
                brief(self._in_full(output, at) or test.task.shown(values[at])) or "(empty)"
                for at in places
            ]
        absent = np.zeros(len(places)) if output.absent is None else output.absent[places]
        return [
            "(none)" if gone else each or "" for each, gone in zip(answers, absent, strict=True)
        ]
