"""What `howsure calibrate` does: from a table to a saved calibrator, and from that to a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from howsure._array_options import input_notes
from howsure._core import checks
from howsure._core.document.blocks import Paragraph
from howsure._core.document.text import name, say
from howsure._core.errors import InputError
from howsure._core.inference.estimates import Inference
from howsure._core.outputs import TABLE_ENDINGS, checked_output, write_table
from howsure._core.results import ROUTINE_CODES, Note
from howsure._core.tables import Table, read_table, written
from howsure._core.wording import counted, listed, printable, quoted
from howsure._engine.dataset import Dataset, table_for
from howsure._engine.plan import Plan
from howsure._engine.systems import systems_of
from howsure._tasks.classification.task import Classification
from howsure._writers.terminal import blocks_to_terminal
from howsure.calibration import load
from howsure.calibration._calibrators import CALIBRATORS
from howsure.calibration._forecast import Binning
from howsure.calibration._recalibration import recalibration
from howsure.calibration._sections.details import before_and_after

PREFIX = "calibrated_"


@dataclass(frozen=True)
class Done:
    """`guarded` counts the cells that got an apostrophe, so that no spreadsheet runs them."""

    summary: str
    warnings: Sequence[str]
    guarded: int = 0


def fit(
    files: Sequence[str],
    model: str,
    id: str | None,
    given: Mapping[str, Any],
    output: str,
    width: int,
) -> Done:
    """Saves the fit on all the rows, and tells what it gains when cross-fitted."""
    method = checks.one_of("method", given["method"] or "temperature", [*CALIBRATORS])
    plan = Plan(
        tables=files,
        model=model,
        id=id,
        task=Classification(),  # Any number of classes, and no quantity.
        logits=bool(given["logits"]),
        classes=given["class"] or (),
        missing=checks.one_of("missing", given["missing"] or "refuse", ("refuse", "drop")),
        **{key: given[key] for key in ("label", "positive", "group", "weight")},
    )
    dataset = Dataset.of(plan, table_for(plan))
    target = checked_output(output, _paths(dataset.table), [".json"], "calibrator")
    rows, inference = dataset.predictions(), Inference()
    calibrator = CALIBRATORS[method](plan.logits)._fit_to(rows, dataset.roles.systems[0])
    calibrator._fit = calibrator._fitted.model_copy(update={"model": model})
    found = recalibration(method, rows, None, Binning(), inference)
    calibrator.save(target)
    about = f", by {found.title}, on {counted(rows.design.n, 'row')}."
    blocks = (
        Paragraph(say("Calibrator for ", name(rows.systems[0].name), about)),
        *before_and_after(found),
    )
    notes = [each.message for each in input_notes(rows) if each.code not in ROUTINE_CODES]
    return Done(blocks_to_terminal(blocks, width), notes)


def apply(files: Sequence[str], saved: str, model: str | None, id: str | None, output: str) -> Done:
    """Writes every column that was read, and after them the calibrated ones."""
    calibrator = load(saved)
    if (spec := model or calibrator._fitted.model) is None:
        raise InputError("Which column holds the scores? Name it with --model.")
    plan = Plan(tables=files, model=spec, id=id)
    table = read_table(files, names=plan.columns(), id=id, keep_all=True)
    target = checked_output(output, [*_paths(table), Path(saved)], TABLE_ENDINGS)
    (system,) = systems_of(plan, table)
    names = [each.name for each in system.columns]
    system = system if system.is_matrix else calibrator._columns.named(system)
    if system.confidence is not None:
        raise InputError("A calibrator takes probabilities or logits, and no predicted label.")
    doubts: list[Note] = []
    found = calibrator._applied(system, doubts).reshape(table.rows, -1)
    if len(names) < len(system.columns):
        names = [f"{names[0]}_{each}" for each in system.class_names or ()]
    added = {PREFIX + each: values for each, values in zip(names, found.T, strict=True)}
    content, guarded = written(table, added, target.suffix.lower())
    write_table(target, content)
    warnings = [f"This calibrator takes logits. {each}" for each in doubts]
    if empty := int(np.isnan(found[:, 0]).sum()):
        warnings.append(f"No score on {counted(empty, 'row')}, so the new cells are empty there.")
    summary = f"Added {listed(map(quoted, added), 3)} to {counted(table.rows, 'row')}."
    return Done(printable(summary), warnings, guarded)


def _paths(table: Table) -> list[Path]:
    return [path for source in table.sources for path in source.paths]
