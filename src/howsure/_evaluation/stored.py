"""Opening a saved evaluation."""

from pathlib import Path

import pydantic
import pydantic_core

from howsure._core.errors import InputError
from howsure._core.wording import printable, quoted
from howsure._evaluation.record import Evaluation

FORMAT = 1
MOST_BYTES = 2**29


def read_evaluation(path: Path) -> Evaluation:
    name = printable(str(path))
    remedy = "A report is saved for this with -o report.json, or report.save('report.json')."
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{name} is over {MOST_BYTES >> 20} MB, the limit for a saved report.")
        content = pydantic_core.from_json(path.read_text("utf-8-sig"), allow_inf_nan=False)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{name} is not JSON in UTF-8: {error}. {remedy}") from error
    if not isinstance(content, dict) or "format" not in content:
        raise InputError(f"{name} is not a saved howsure report. {remedy}")
    if isinstance(content["format"], int) and content["format"] > FORMAT:
        raise InputError(
            f"{name} is in format {quoted(content['format'])}, and this howsure reads format "
            f"{FORMAT}. Upgrade howsure to open it."
        )
    try:
        evaluation = Evaluation.model_validate(content)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        fault = f"{printable('.'.join(map(str, first['loc'])))}: {first['msg']}"
        raise InputError(f"{name} is a damaged report ({fault}). Make it again.") from error
    if fault := _inconsistency(evaluation):
        raise InputError(f"{name} is a damaged report ({fault}). Make it again.")
    return evaluation


def _inconsistency(evaluation: Evaluation) -> str:
    """Results must be there for just what the report lists, or a page could not be drawn."""
    systems, metrics = evaluation.systems, [each.name for each in evaluation.metrics]
    if not metrics or not systems or systems[0].role != "model":
        return "it lacks a metric or its model"
    model, slices = systems[0].name, [(), *(each.slice for each in evaluation.slices)]
    possible = {(each.name, m, part) for each in systems for m in metrics for part in slices}
    naive = {each.name for each in systems if each.role == "naive"}
    needed = {key for key in possible if key[0] not in naive or not key[2]}
    found = {
        "estimates": ({(e.system, e.metric, e.slice) for e in evaluation.estimates}, needed),
        "comparisons": (
            {(c.baseline, c.metric, c.slice) for c in evaluation.comparisons},
            {key for key in needed if key[0] != model},
        ),
        "slice tests": (
            {(t.system, t.metric, t.slice) for t in evaluation.slice_tests},
            {key for key in needed if key[0] == model and key[2]},
        ),
    }
    wrong = [name for name, (present, wanted) in found.items() if not wanted <= present <= possible]
    return f"its {wrong[0]} do not match its systems, metrics and slices" if wrong else ""
