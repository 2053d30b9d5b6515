"""The labels of several settings: how their shares moved, and whether they can be believed."""

from collections.abc import Sequence

import numpy as np

from howsure._core.arrays import sums_by
from howsure._core.data.features import Feature
from howsure._core.data.predictions import Predictions, Truth
from howsure._core.inference.estimates import Inference
from howsure._core.inference.unpaired import Unpaired
from howsure._core.metrics.proportions import Proportion
from howsure._core.results import Note
from howsure._core.wording import listed, quoted

# Labels are suspect once the rarer classes have surely shrunk to this share of what they were.
_VANISHED, _SURELY = 0.1, 0.001


def labels_of(column: str, settings: Sequence[Predictions]) -> Feature | None:
    """The settings' labels end to end. Each file numbers its classes, so names are matched."""
    truths = [each.truth for each in settings]
    if truths[0].kind == "quantity":
        return Feature(column, "number", np.concatenate([each.values for each in truths]))
    if truths[0].kind != "classes":
        return None
    classes = truths[0].classes
    for each in truths[1:]:
        classes = classes.with_more(each.classes.names if each.classes != classes else ())

    def codes(truth: Truth) -> np.ndarray:
        return np.array([classes.find(name) for name in truth.classes.names], float)[truth.codes]

    return Feature(column, "category", np.concatenate(list(map(codes, truths))), classes.names)


def jump_notes(
    reference: Predictions, others: Sequence[tuple[str, Predictions]], inference: Inference
) -> list[Note]:
    """One class takes over where outcomes are recorded late, or only for some rows."""
    if reference.truth.kind != "classes":
        return []
    jumps: dict[str, list[tuple[str, float, float]]] = {}
    for name, other in others:
        code = int(sums_by(other.truth.codes, other.design.weights).argmax())
        label = other.truth.classes.names[code]
        before = Proportion(
            reference.design, reference.truth.codes == reference.truth.classes.find(label)
        )
        after = Proportion(other.design, other.truth.codes == code)
        if 1 - after.share > _VANISHED * (1 - before.share):
            continue
        # By rows, since a period may be a single block of time, and this is only a caution.
        by_row = [each.under(each.design.weights_only()) for each in (before, after)]
        if (Unpaired(by_row, inference).difference(1, 0, None).p_value or 1) <= _SURELY:
            jumps.setdefault(label, []).append((name, before.share, after.share))
    return [
        Note(
            "label_jump",
            f"The share of the label {quoted(label)} jumps from {found[0][1]:.1%} to "
            f"{min(after for *_, after in found):.1%}{' or more' * (len(found) > 1)} in "
            f"{listed(name for name, *_ in found)}. Such a jump often comes from how labels were "
            "collected, as when outcomes have not had time to occur. Check that before reading "
            "the results there as a change in the model or in the world.",
        )
        for label, found in jumps.items()
    ]
