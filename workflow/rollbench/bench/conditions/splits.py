"""Cutting rows into training, validation and test parts."""

from collections.abc import Sequence

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.randomness import stream
from rollbench.bench.conditions.drawing import Split
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION

_PART_NAMES = ("training", "validation", "test")
CLASS_NAMES = ("negatives", "positives")
#: A table that is cut down keeps this many positives if it has them, or its test part would say little.
_POSITIVES_KEPT = 300


class TooFewError(UserError):
    """A class has too few rows to learn from and to test on."""


def split_rows(data: Prepared, split: Split, seed: int, positive_share: float | None = None) -> np.ndarray:
    """The part of each row."""
    parts = _split_whole(data, split, seed) if data.cuts is None else data.cuts[data.cut_of(seed)].copy()
    return cut_down(data, parts, split, seed, positive_share)


def cut_down(
    data: Prepared, parts: np.ndarray, split: Split, seed: int, positive_share: float | None
) -> np.ndarray:
    """Mark as UNUSED the rows that the cap or the thinning leaves out."""
    order = stream(seed, "rows").permutation(len(parts))
    # Each class of each part gives its first rows in one order, so that fewer are always among more.
    rows = [
        [order[((data.labels == label) & (parts == part))[order]] for part in range(3)] for label in (0, 1)
    ]
    available = np.array([[len(of_part) for of_part in of_class] for of_class in rows])
    kept = _capped(available, split.max_rows)
    if split.max_learning_rows and (learning := kept[:, :TEST].sum()) > split.max_learning_rows:
        kept[:, :TEST] = np.ceil(kept[:, :TEST] * split.max_learning_rows / learning)
    if positive_share:
        for part in (TRAIN, VALIDATION):
            kept[1, part] = _thinned(positive_share, kept[0, part], available[1, part], _PART_NAMES[part])
    for label, part in np.ndindex(kept.shape):
        parts[rows[label][part][kept[label, part] :]] = UNUSED
    return parts


def _capped(available: np.ndarray, max_rows: int | None) -> np.ndarray:
    """How many rows of each class and part stay, in the proportions that the parts have."""
    total, positives = available.sum(), available[1].sum()
    if max_rows is None or total <= max_rows:
        return available.copy()
    positives = max(round(positives * max_rows / total), min(positives, _POSITIVES_KEPT, max_rows // 2))
    shares = available.cumsum(axis=1) / available.sum(axis=1, keepdims=True)
    kept = np.diff(np.round(shares * [[max_rows - positives], [positives]]).astype(int), prepend=0)
    if not kept.all():
        raise UserError(f"`split.max_rows` is {max_rows}, too few to leave both classes in every part.")
    return kept


def _thinned(share: float, negatives: int, positives: int, part: str) -> int:
    """The positives that make up `share` beside these negatives. They may be some that the cap left out."""
    wanted = negatives * share / (1 - share)
    if wanted < 1 or round(wanted) > positives:
        raise UserError(
            f"A positive_share of {share:g} cannot be reached. Beside its {negatives:,} negatives, the "
            f"{part} part can hold from 1 to {positives:,} positives: a share from "
            f"{1 / (negatives + 1):.2g} to {positives / (negatives + positives):.3g}."
        )
    return round(wanted)


def _split_whole(data: Prepared, split: Split, seed: int) -> np.ndarray:
    """Stratified by class. Part sizes depend on the seed only where groups do."""
    parts = np.full(len(data.labels), UNUSED, dtype=np.int8)
    free = np.ones(len(parts), dtype=bool)
    shares = split.shares
    if data.official_test is not None and split.official_test != "ignore":
        free = ~data.official_test
        if split.official_test == "use":
            parts[data.official_test] = TEST
            shares = shares[:TEST]

    grouped = data.groups is not None and split.keep_groups
    groups = data.groups if data.groups is not None and grouped else np.arange(len(parts))
    _, group_of_row, sizes = np.unique(groups[free], return_inverse=True, return_counts=True)
    positives = np.bincount(group_of_row, weights=data.labels[free])
    order = stream(seed, "split").permutation(len(sizes)) if split.shuffle else np.arange(len(sizes))
    part_of_group = np.empty(len(sizes), dtype=np.int8)
    for members, weights in ((positives > 0, positives), (positives == 0, sizes)):
        stratum = order[members[order]]
        part_of_group[stratum] = _cut(weights[stratum], shares)
    parts[free] = part_of_group[group_of_row]

    if lack := lacking_class(data.labels, parts):
        name, label = lack
        count, how = (data.labels == label).sum(), " without cutting a group" if grouped else ""
        raise TooFewError(
            f"{count} {CLASS_NAMES[label]} are too few to split{how}: the {name} part gets none."
        )
    return parts


def lacking_class(labels: np.ndarray, parts: np.ndarray) -> tuple[str, int] | None:
    """The name of a part that lacks a class, and that class."""
    for part, name in enumerate(_PART_NAMES):
        for label in (1, 0):
            if label not in labels[parts == part]:
                return name, label
    return None


def _cut(weights: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Cut a sequence into runs whose weights follow `shares`, and leave none empty if that can be done."""
    count, cuts = len(weights), len(shares) - 1
    middles = np.cumsum(weights) - weights / 2
    ends = np.searchsorted(middles, np.cumsum(shares)[:cuts] / sum(shares) * weights.sum())
    previous = 0
    for cut in range(cuts):
        previous = ends[cut] = max(min(ends[cut], count - cuts + cut), previous + 1)
    return np.searchsorted(ends, np.arange(count), side="right")
