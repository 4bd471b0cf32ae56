"""Cutting rows into training, validation and test parts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rollbench.prepared import Prepared
from rollbench.errors import UserError
from rollbench.randomness import stream

UNUSED, TRAIN, VALIDATION, TEST = -1, 0, 1, 2
_PART_NAMES = ("training", "validation", "test")


def split_rows(data: Prepared, settings: Mapping[str, Any], seed: int) -> np.ndarray:
    """The part of each row, stratified by class. Part sizes depend on the seed only where groups do."""
    parts = np.full(len(data.labels), UNUSED, dtype=np.int8)
    free = np.ones(len(parts), dtype=bool)
    shares = list(settings["shares"])
    if data.official_test is not None and settings["official_test"] != "ignore":
        free = ~data.official_test
        if settings["official_test"] == "use":
            parts[data.official_test] = TEST
            shares = shares[:TEST]

    grouped = data.groups is not None and settings["keep_groups"]
    groups = data.groups if data.groups is not None and grouped else np.arange(len(parts))
    _, group_of_row, sizes = np.unique(groups[free], return_inverse=True, return_counts=True)
    positives = np.bincount(group_of_row, weights=data.labels[free])
    order = stream(seed, "split").permutation(len(sizes)) if settings["shuffle"] else np.arange(len(sizes))
    part_of_group = np.empty(len(sizes), dtype=np.int8)
    for members, weights in ((positives > 0, positives), (positives == 0, sizes)):
        stratum = order[members[order]]
        part_of_group[stratum] = _cut(weights[stratum], shares)
    parts[free] = part_of_group[group_of_row]

    for part, name in enumerate(_PART_NAMES):
        for label, kind in ((1, "positives"), (0, "negatives")):
            if not (data.labels[parts == part] == label).any():
                count = (data.labels == label).sum()
                how = " without cutting a group" if grouped else ""
                raise UserError(f"{count} {kind} are too few to split{how}: the {name} part gets none.")
    return parts


def _cut(weights: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Cut a sequence into runs whose weights follow `shares`, and leave none empty if that can be done."""
    count, cuts = len(weights), len(shares) - 1
    middles = np.cumsum(weights) - weights / 2
    ends = np.searchsorted(middles, np.cumsum(shares)[:cuts] / sum(shares) * weights.sum())
    previous = 0
    for cut in range(cuts):
        previous = ends[cut] = max(min(ends[cut], count - cuts + cut), previous + 1)
    return np.searchsorted(ends, np.arange(count), side="right")
