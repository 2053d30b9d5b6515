"""Matching detections to objects, and average precision, by the rules of COCO."""

import numpy as np
from numpy.typing import NDArray

from howsure._core.arrays import Floats, Ints, Mask
from howsure._core.kernels import compiled

# A bit for each threshold of overlap.
Bits = NDArray[np.uint16]


@compiled
def _overlap(found: Floats, real: Floats, is_crowd: bool) -> float:
    """Intersection over union; for a crowd, over the detection's own area."""
    width = min(found[0] + found[2], real[0] + real[2]) - max(found[0], real[0])
    height = min(found[1] + found[3], real[1] + real[3]) - max(found[1], real[1])
    if width <= 0 or height <= 0:
        return 0.0
    shared, own = width * height, found[2] * found[3]
    return float(shared / (own if is_crowd else own + real[2] * real[3] - shared))


@compiled
def match(
    rows: Ints,
    boxes: Floats,
    labels: Ints,
    starts: Ints,
    objects: Floats,
    classes: Ints,
    is_crowd: Mask,
    is_ignored: Mask,
    thresholds: Floats,
) -> tuple[Bits, Bits, Ints, Floats]:
    """Each detection takes the free object of its class that it overlaps most.

    Within an image they come by falling score. The objects of image `r` begin at `starts[r]`, and
    `is_ignored` has a column for each range of sizes. For each detection and range, this gives the
    thresholds at which it took an object that counts, and one that does not. Then come the object
    that it took at the first threshold and the nearest of its own and of another class, and its
    overlaps with these.
    """
    ranges = is_ignored.shape[1]
    hit, excused = (
        np.zeros((len(rows), ranges), np.uint16),
        np.zeros((len(rows), ranges), np.uint16),
    )
    partners, overlaps = np.full((len(rows), 3), -1), np.zeros((len(rows), 3))
    taken = np.zeros((len(objects), ranges), np.uint16)
    near, nearness = np.empty(len(objects), np.intp), np.empty(len(objects))
    for at in range(len(rows)):
        count = 0
        for real in range(starts[rows[at]], starts[rows[at] + 1]):
            overlap = _overlap(boxes[at], objects[real], is_crowd[real])
            side = 1 if classes[real] == labels[at] else 2
            if overlap > overlaps[at, side] and not is_crowd[real]:
                partners[at, side], overlaps[at, side] = real, overlap
            if side == 1 and overlap >= thresholds[0]:
                near[count], nearness[count] = real, overlap
                count += 1
        for size in range(ranges if count else 0):
            for level in range(len(thresholds)):
                bit, best, most = 1 << level, -1, 0.0
                for k in range(count):
                    real = near[k]
                    if nearness[k] < thresholds[level] or taken[real, size] & bit:
                        continue
                    # An object that counts comes before any that does not. A tie goes to the last.
                    if best < 0 or (
                        nearness[k] >= most
                        if is_ignored[real, size] == is_ignored[best, size]
                        else is_ignored[best, size]
                    ):
                        best, most = real, nearness[k]
                if best < 0:
                    continue
                (excused if is_ignored[best, size] else hit)[at, size] |= bit
                if not is_crowd[best]:
                    taken[best, size] |= bit
                if size == level == 0:
                    partners[at, 0], overlaps[at, 0] = best, most
    return hit, excused, partners, overlaps


@compiled
def class_precision(
    rows: Ints,
    hit: Bits,
    counted: Bits,
    weights: Floats,
    units: Ints,
    total: float,
    recalls: Floats,
    bit: int,
    moves: Floats,
) -> tuple[float, float, float, float]:
    """Of one class at one threshold, from detections by falling score and the objects' `total`.

    It gives the interpolated precision, averaged over the `recalls`; the same average of the
    precision among the other units' detections; the share of the recalls at which there are none
    of those; and whether the first detection is a hit, or NaN. To `moves` it adds how far each
    unit's detections raise the sum of the precisions at the hits, much as the jackknife finds it.
    """
    most = 0
    for at in range(len(rows)):
        most += hit[at] & counted[at] & bit != 0
    places = np.empty(most, np.intp)
    recall, precision = np.empty(most), np.empty(most)
    held_out, reach = np.empty(most), np.empty(most)
    own_found, own_called = np.zeros(len(moves)), np.zeros(len(moves))
    found = called = 0.0
    hits, count, first = 0, 0, np.nan
    for at in range(len(rows)):
        weight, unit = weights[rows[at]], units[rows[at]]
        if not counted[at] & bit or weight == 0:
            continue
        count += 1
        called += weight
        own_called[unit] += weight
        if count == 1:
            first = 1.0 if hit[at] & bit else 0.0
        if hit[at] & bit:
            found += weight
            own_found[unit] += weight
            others = called - own_called[unit]
            places[hits], precision[hits] = at, found / called
            recall[hits] = 1.0 if found > total * (1 - 1e-12) else found / total
            held_out[hits] = (found - own_found[unit]) / others if others > 0 else np.nan
            reach[hits] = weight * count / (called * max(count - 1, 1))
            hits += 1
        if hits == most:
            break

    later, raised, lowered = hits - 1, 0.0, 0.0
    for at in range(places[later] if hits else -1, -1, -1):
        weight, unit = weights[rows[at]], units[rows[at]]
        if later >= 0 and at == places[later]:
            moves[unit] += weight * (precision[later] + raised - lowered)
            raised += reach[later]
            lowered += reach[later] * precision[later]
            later -= 1
        elif counted[at] & bit:
            moves[unit] -= weight * lowered

    for k in range(hits - 2, -1, -1):
        precision[k] = max(precision[k], precision[k + 1])
    value = sober = alone = 0.0
    k = 0
    for wanted in recalls:
        while k < hits and recall[k] < wanted:
            k += 1
        if k < hits:
            value += precision[k]
            if np.isnan(held_out[k]):
                alone += 1
            else:
                sober += held_out[k]
    return value / len(recalls), sober / len(recalls), alone / len(recalls), first


@compiled
def mean_precision(
    starts: Ints,
    rows: Ints,
    hit: Bits,
    counted: Bits,
    object_starts: Ints,
    object_rows: Ints,
    weights: Floats,
    units: Ints,
    n_units: int,
    recalls: Floats,
    bits: Ints,
) -> tuple[float, float, Floats, Floats]:
    """The mean over thresholds and the classes with objects; without `recalls`, that of recall.

    Detections and objects are in order of class, each of which begins at its start. After the
    mean come how far it reads high, each unit's influence, and the effective units of each class.
    """
    classes, levels = len(starts) - 1, len(bits)
    values, sizes, totals = np.zeros(classes), np.zeros(classes), np.zeros(classes)
    only = np.full(classes, -1)
    alone, first_hits = np.zeros(levels), np.zeros(levels)
    firsts, squares = np.zeros(levels), np.zeros(levels)
    influence, optimism, present = np.zeros(n_units), 0.0, 0
    for label in range(classes):
        mass, moves = np.zeros(n_units), np.zeros(n_units)
        for row in object_rows[object_starts[label] : object_starts[label + 1]]:
            mass[units[row]] += weights[row]
        total = mass.sum()
        if total == 0:
            continue
        present += 1
        sizes[label], totals[label] = total * total / (mass * mass).sum(), total
        a, b = starts[label], starts[label + 1]
        for level in range(levels):
            if not len(recalls):
                for at in range(a, b):
                    if hit[at] & counted[at] & bits[level]:
                        moves[units[rows[at]]] += weights[rows[at]]
                continue
            value, sober, share, first = class_precision(
                rows[a:b],
                hit[a:b],
                counted[a:b],
                weights,
                units,
                total,
                recalls,
                bits[level],
                moves,
            )
            values[label] += value / levels
            optimism += (value - sober) / levels
            alone[level] += share / levels
            if not np.isnan(first):
                first_hits[level] += first / sizes[label]
                firsts[level] += 1 / sizes[label]
                squares[level] += 1 / sizes[label] ** 2
        centre = moves.sum() / (levels * total)
        if not len(recalls):
            values[label] = min(centre, 1.0)
        for unit in range(n_units):
            share = mass[unit] / total
            if share > 1 - 1e-9:
                only[label] = unit
            elif share or moves[unit]:
                move = moves[unit] / (levels * total) - centre * share
                influence[unit] += move / np.sqrt(1 - share)
                # A ratio is biased where the units with many objects are the harder ones.
                optimism -= move * share / (1 - share)
    mean = values.sum() / present
    # A class in one unit shows neither its spread nor its bias, so it is held against the others.
    lone = totals * (only >= 0)
    typical = (lone * values).sum() / lone.sum()
    for label in range(classes):
        if only[label] >= 0:
            influence[only[label]] += values[label] - mean
            optimism += values[label] - typical
    # A hit with nothing above it gets the precision of first detections, mostly of rare classes.
    # They are few, and lucky when the mean is, so a standard error is taken off.
    for level in range(levels):
        if first_hits[level]:
            rate = min(first_hits[level] / firsts[level], 1.0)
            error = np.sqrt(rate * (1 - rate) * squares[level]) / firsts[level]
            optimism -= alone[level] * max(rate - error, 0.0)
    return mean, optimism / present, influence / present, sizes
