"""What a report adds for segmentation: the scores by class, and by the size of the region."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from howsure._core import checks
from howsure._core.arrays import rows_by_code
from howsure._core.data.design import Design
from howsure._core.data.slices import banded
from howsure._core.files import named_path, path_from
from howsure._core.inference.estimates import Inference, infer
from howsure._core.measures.means import Mean
from howsure._engine.analysis import Analysis, Context
from howsure._engine.dataset import Dataset
from howsure._engine.plan import Plan, Request
from howsure._tasks.files import from_files
from howsure._tasks.segmentation._options import Options
from howsure._tasks.segmentation._saved import ClassOverlap, Regions, RegionsPart, SizeBand
from howsure._tasks.segmentation.files import read_folders, with_masks_packed
from howsure._tasks.segmentation.metrics import bounds_of, by_class, by_image, classes_in, pooled
from howsure._tasks.segmentation.overlaps import Overlap
from howsure._tasks.segmentation.section import section
from howsure._tasks.segmentation.task import Segmentation

_TASK = Segmentation()
_BANDS, _FEWEST_IN_A_BAND = 4, 10


def _request(request: Request) -> Request:
    given = request.options
    said = {str(getattr(e, "name", e)).lower() for e in checks.several(given["metrics"])}
    if is_named := given["task"] == _TASK.name or bool(said & {*_TASK.catalogue()}):
        request = replace(request, tables=[*map(with_masks_packed, request.tables)])
    paths = (named_path(e)[1] for e in request.tables if isinstance(e, str | os.PathLike))
    # One folder of arrays alone is a table.
    if not is_named and sum(_TASK.owns(path_from(each)) for each in paths) < 2:
        return request
    return from_files(request, _TASK, read_folders, ("image", "image_id", "case", "name"))


def _read(plan: Plan, dataset: Dataset) -> Dataset:
    if dataset.roles.task != _TASK:
        return dataset
    return replace(dataset, roles=_TASK.with_keywords(dataset.roles, asdict(plan.of(Options))))


def _run(context: Context) -> RegionsPart | None:
    test, inference = context.inputs.predictions, context.inference
    if test.task != _TASK:
        return None
    overlaps, design = test.model.need_values().tolist(), test.design
    names = ["dice", "iou", *(e.name for e in context.inputs.metrics if e.name == "hd95")]
    areas, dice = np.array([each.true.sum() for each in overlaps]), by_image("dice", test.model)
    marked, sizes = np.flatnonzero(areas), []
    # The bands move as images arrive, so no interval of theirs holds over looks.
    if (bands := min(_BANDS, len(marked) // _FEWEST_IN_A_BAND)) > 1 and not inference.is_anytime:
        for rows in (marked[each] for each in rows_by_code(banded(areas[marked], bands), 0)):
            own = infer([Mean(design.take(rows), dice[rows])], inference).estimate
            sizes.append(SizeBand(low=areas[rows].min(), high=areas[rows].max(), dice=own))
    classes = tuple(_classes(overlaps, names, design, inference))
    empty = int(np.isnan(dice).sum())
    return RegionsPart(regions=Regions(classes=classes, sizes=tuple(sizes), empty=empty))


def _classes(
    overlaps: Sequence[Overlap], names: Sequence[str], design: Design, inference: Inference
) -> Iterator[ClassOverlap]:
    """An entry below is one class of one image."""
    rows = np.arange(design.n).repeat([len(each.classes) for each in overlaps])
    values, true, said = (
        np.concatenate([getattr(each, k) for each in overlaps]) for k in ("classes", "true", "said")
    )
    scores = {name: np.concatenate(by_class(name, overlaps)) for name in names}
    for value in classes_in(overlaps):
        at = np.flatnonzero(values == value)
        own, images = design.take(rows[at]), [overlaps[row] for row in rows[at]]
        measures = {
            **{k: Mean(own, each[at], bounds=bounds_of(k, images)) for k, each in scores.items()},
            **{f"{name}_pooled": pooled(name, images, [value], own) for name in names[:2]},
        }
        yield ClassOverlap(
            name=overlaps[0].coding.name(value),
            both=int(np.count_nonzero(true[at] * said[at])),
            missed=int((said[at] == 0).sum()),
            invented=int((true[at] == 0).sum()),
            neither=design.n - len(at),
            scores={name: infer([each], inference).estimate for name, each in measures.items()},
        )


ANALYSIS = Analysis(
    request=_request,
    read=_read,
    run=_run,
    saved=RegionsPart,
    part="errors",
    sections=[section],
    holds_anytime=True,
)
