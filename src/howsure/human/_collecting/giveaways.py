"""What no app can hide: outputs and instructions that tell which system it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from howsure._core.wording import counted, quoted
from howsure.human._collecting.description import Description, Task
from howsure.human._collecting.items import Item

_IMAGE_FILE = re.compile(r".+\.(?:png|jpe?g|webp|gif|bmp|tiff?)", re.IGNORECASE)


def giveaways(
    study: Description, items: Sequence[Item], sizes: Mapping[Path, tuple[int, int]]
) -> Iterator[str]:
    if isinstance(study, Task) or len(study.items.systems) < 2:
        return
    for system in study.items.systems:
        own = [item.cells[system] for item in items]
        others = [item.cells[s] for item in items for s in study.items.systems if s != system]
        name = re.compile(rf"(?<![^\W_]){re.escape(system)}(?![^\W\d_])", re.IGNORECASE)
        if name.search(
            " ".join([study.title, study.instructions, *(q.text for q in study.questions(None))])
        ):
            yield (
                f"The title, instructions or questions mention {quoted(system)}. Raters who know "
                "what is compared may look for it."
            )
        if all(isinstance(cell, str) and _IMAGE_FILE.fullmatch(cell) for cell in own):
            yield (
                f"The outputs of {quoted(system)} look like names of image files, and would be "
                "shown as text. List that column in items.images."
            )
        naming, elsewhere = (
            sum(isinstance(cell, str) and bool(name.search(cell)) for cell in cells)
            for cells in (own, others)
        )
        if naming and not elsewhere:
            yield (
                f"The name {quoted(system)} occurs in {counted(naming, 'output')} of that system, "
                "and in no other's. Raters may recognise the system by that."
            )
        mine, theirs = ({sizes[c] for c in cells if isinstance(c, Path)} for cells in (own, others))
        if len(mine) == 1 and not mine & theirs:
            width, height = mine.pop()
            yield (
                f"Only the images of {quoted(system)} are {width} by {height} pixels. Raters may "
                "recognise the system by that: give all systems one size."
            )
