"""`PooledKDE`'s width and its sum over pairs, for a whole stack of columns in one call.

Each score is shared among four nodes of a grid, with the weights of cubic interpolation, and the pairs are
summed over nodes. A *cell* is the stretch from one node to the next. A row only adds the powers of its place
to its cell, and later reads a cubic from there, so the work for each row is a few instructions.

Every loop over rows but those two vectorises. Numba compiles a kernel apart for each dtype, with weights
and without, and only when it is asked for.
"""

import math
from functools import cache

import numpy as np

from roll.compiled.jit import Array, merged, variant
from roll.compiled.primitives import either, greater, lesser
from roll.constants import CUBICS, KERNEL_REACH, MOST_NODES, MOST_WIDTHS, NODES_PER_WIDTH, SPARE_NODES

_CUBICS = np.array(CUBICS)
# What is known of a column: the width, a score from which places are measured, the first and the last
# place in widths, and the inverse of each class's weight. That is 0 for both if the column lacks a class.
_WIDTH, _ORIGIN, _START, _END, _UNIT0, _UNIT1, _FACTS = range(7)


def areas(
    scores: Array, labels: Array, weights: Array | None, base: float, share: float
) -> tuple[Array, Array]:
    """Losses (columns,) and gradients (columns, rows). An invalid score, label or weight gives NaN."""
    batch, types, facts = _described(scores, labels, weights, base, share)
    size = scores.itemsize
    losses, gradients = np.empty(len(scores), scores.dtype), np.empty(scores.shape, scores.dtype)
    slots, room = np.empty(scores.shape[1], np.uint16), np.empty(12 * MOST_NODES[size])
    variant(_sum, types)(
        *batch, facts, NODES_PER_WIDTH[size], _sigmoids(size), slots, room, losses, gradients
    )
    return losses, gradients


def widths(scores: Array, labels: Array, weights: Array | None, base: float, share: float) -> Array:
    return _described(scores, labels, weights, base, share)[2][:, _WIDTH].astype(scores.dtype)


def _described(
    scores: Array, labels: Array, weights: Array | None, base: float, share: float
) -> tuple[tuple, str, Array]:
    """The batch as the kernels take it, a name for its types, and the facts of each column."""
    batch = (
        np.ascontiguousarray(scores),
        np.ascontiguousarray(labels, scores.dtype),
        None if weights is None else np.ascontiguousarray(weights, np.float64),
    )
    types = scores.dtype.char if weights is None else f"{scores.dtype.char}_weighted"
    facts = np.empty((len(scores), _FACTS))
    variant(_describe, types)(*batch, base, share, math.inf, facts)
    return batch, types, facts


@cache
def _sigmoids(size: int) -> Array:
    """The sigmoid and its slope at every distance between two nodes, with 0 in the middle."""
    distances = np.arange(-MOST_NODES[size], MOST_NODES[size]) / NODES_PER_WIDTH[size]
    odds = np.where(np.abs(distances) < KERNEL_REACH, np.exp(-np.abs(distances)), 0)
    return np.array([np.where(distances > 0, 1, odds) / (1 + odds), odds / (1 + odds) ** 2])


def _describe(
    scores: Array, labels: Array, weights: Array | None, base: float, share: float, inf: float, facts: Array
) -> None:
    """LLVM turns a choice between a value and a constant into a conditional step, which it cannot vectorise.

    So infinity comes as an argument, and sums multiply by their conditions.
    """
    infinity, rows = scores.dtype.type(inf), scores.shape[1]
    for column in range(len(scores)):
        bottom, top, total0, total1, faults = infinity, -infinity, 0.0, 0.0, 0
        for row in range(rows):
            score, label = scores[column, row], labels[column, row]
            weight = 1.0 if weights is None else weights[column, row]
            sound = (
                (abs(score) < infinity) & ((label == 0) | (label == 1)) & (weight > 0) & (weight < math.inf)
            )
            faults += (weight != 0) & ~sound
            bottom = lesser(bottom, either(sound, score, infinity))
            top = greater(top, either(sound, score, -infinity))
            total0 += weight * (label == 0)
            total1 += weight * (label == 1)
        if faults or total0 == 0 or total1 == 0:
            facts[column, _WIDTH] = math.nan if faults else 1.0
            facts[column, _UNIT0] = facts[column, _UNIT1] = 0.0
            continue

        # The inner scores lie between the lowest and the highest value, which must not decide the width.
        low, high = top, bottom
        for row in range(rows):
            score = scores[column, row]
            present = True if weights is None else weights[column, row] > 0
            low = lesser(low, either(present & (score > bottom), score, top))
            high = greater(high, either(present & (score < top), score, bottom))
        high = greater(high, low)
        origin = np.float64(low)
        extent = high - origin

        # In units of the extent, so that no square overflows.
        per_score, unit0, unit1 = 1 / extent if extent > 1e-300 else 0.0, 1 / total0, 1 / total1
        mean0 = mean1 = squares = 0.0
        for row in range(rows):
            score, positive = scores[column, row], labels[column, row] == 1
            place = (lesser(either(score > low, score, low), high) - origin) * per_score
            part = place * (1.0 if weights is None else weights[column, row]) * either(positive, unit1, unit0)
            mean0 += part * (not positive)
            mean1 += part * positive
            squares += part * place
        spread = extent * math.sqrt(greater(squares - mean0 * mean0 - mean1 * mean1, 0.0) / 2)

        width = greater(base + share * spread, extent / MOST_WIDTHS)
        usable = (extent < math.inf) & (unit0 < math.inf) & (unit1 < math.inf)
        facts[column, _WIDTH], facts[column, _ORIGIN] = width if usable else math.nan, origin
        # Beyond the kernel's reach, moving a score changes no pair.
        facts[column, _START] = greater((bottom - origin) / width, -KERNEL_REACH)
        facts[column, _END] = lesser((top - origin) / width, extent / width + KERNEL_REACH)
        facts[column, _UNIT0], facts[column, _UNIT1] = unit0, unit1


def _sum(
    scores: Array,
    labels: Array,
    weights: Array | None,
    facts: Array,
    fineness: int,
    sigmoids: Array,
    slots: Array,
    room: Array,
    losses: Array,
    gradients: Array,
) -> None:
    """A *slot* is one class in one cell. `room` holds four numbers a slot, and then two a node and class."""
    rows = scores.shape[1]
    for column in range(len(scores)):
        width, unit0, unit1 = facts[column, _WIDTH], facts[column, _UNIT0], facts[column, _UNIT1]
        start, end = facts[column, _START], facts[column, _END]
        if not (width < math.inf and unit0 > 0 and end - start <= MOST_WIDTHS + 2 * KERNEL_REACH + 1):
            losses[column] = 0.0 if width < math.inf and unit0 == 0 else math.nan
            for row in range(rows):
                gradients[column, row] = losses[column]
            continue
        nodes = int((end - start) * fineness) + SPARE_NODES
        for index in range(12 * nodes):
            room[index] = 0.0

        # Until the end, the gradient holds each row's place in its cell.
        origin, per_score = facts[column, _ORIGIN], 1 / width
        for row in range(rows):
            place = (scores[column, row] - origin) * per_score
            place = (lesser(either(place > start, place, start), end) - start) * fineness
            cell = np.int32(place)
            gradients[column, row], slots[row] = place - cell, 2 * cell + (labels[column, row] == 1)
        for row in range(rows):
            at, u = np.uint32(4 * slots[row]), np.float64(gradients[column, row])
            weight = 1.0 if weights is None else weights[column, row]
            room[at] += weight
            room[at + 1] += weight * u
            room[at + 2] += weight * u * u
            room[at + 3] += weight * u * u * u

        losses[column] = _sum_over_nodes(room, nodes, unit0, unit1, width, sigmoids)
        for row in range(rows):
            at, u = np.uint32(4 * slots[row]), np.float64(gradients[column, row])
            weight = 1.0 if weights is None else weights[column, row]
            gradients[column, row] = weight * (
                room[at] + u * (room[at + 1] + u * (room[at + 2] + u * room[at + 3]))
            )


@merged
def _sum_over_nodes(
    room: Array, nodes: int, unit0: float, unit1: float, width: float, sigmoids: Array
) -> float:
    """Return the loss, and turn each slot's powers into the cubic that gives its rows' gradients."""
    # Where each class's masses begin in `room`, and then the pulls on its nodes.
    masses, pulls, slots = 8 * nodes, 10 * nodes, 2 * (nodes - 3)
    for slot in range(slots):
        first, unit = masses + (slot & 1) * nodes + (slot >> 1), either(slot & 1 == 1, unit1, unit0)
        for node in range(4):
            mass = 0.0
            for power in range(4):
                mass += _CUBICS[node, power] * room[4 * slot + power]
            room[first + node] += mass * unit

    loss = 0.0
    # Unsigned, so that Numba allows for no negative index, which would keep the loop from vectorising.
    masses0, pulls0 = np.uint32(masses), np.uint32(pulls)
    for positive in range(nodes):
        mass1, offset = room[masses + nodes + positive], np.uint32(sigmoids.shape[1] // 2 - positive)
        pull = 0.0
        for negative in range(np.uint32(nodes)):
            mass0, slope = room[masses0 + negative], sigmoids[1, offset + negative]
            loss += mass1 * mass0 * sigmoids[0, offset + negative]
            pull -= mass0 * slope
            room[pulls0 + negative] += mass1 * slope
        room[pulls + nodes + positive] = pull

    for slot in range(slots):
        first, unit = pulls + (slot & 1) * nodes + (slot >> 1), either(slot & 1 == 1, unit1, unit0)
        for power in range(4):
            factor = 0.0
            for node in range(4):
                factor += _CUBICS[node, power] * room[first + node]
            room[4 * slot + power] = factor * (unit / width)
    return lesser(greater(loss, 0.0), 1.0)
