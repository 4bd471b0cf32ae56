"""A run's view of the data: the part of each row, and its label under one condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rollbench.base.stamped import read_arrays
from rollbench.bench.conditions import own_splits
from rollbench.bench.conditions.condition import MATCHED, Condition
from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.conditions.noise import noisy_labels, stated_rate
from rollbench.bench.conditions.splits import cut_down, split_rows
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TEST, UNUSED, Run


@dataclass(frozen=True, eq=False)
class NoisyRun(Run):
    noise: str
    noise_rate: float


def draw_runs(
    data: Prepared, drawing: Drawing, seeds: Sequence[int], conditions: Sequence[Condition]
) -> list[NoisyRun]:
    """Every condition of one seed, then of the next. `matched` follows the first label set among them."""
    runs = []
    real = next((kind for kind, _ in conditions if kind in data.label_sets), "")
    data = own_splits.with_trusted_labels(data)
    for seed in seeds:
        if data.times is not None:
            parts = own_splits.split_by_time(data, drawing.split, seed)
            parts = cut_down(data, parts, drawing.split, seed, drawing.positive_share)
        else:
            parts = split_rows(data, drawing.split, seed, drawing.positive_share)
        if drawing.test_labels == "expert":
            checked = np.zeros(len(parts), bool) if data.expert_labels is None else data.expert_labels >= 0
            parts[(parts == TEST) & ~checked] = UNUSED
        for kind, rate in conditions:
            labels = noisy_labels(
                data, parts, kind, rate, seed, drawing.test_labels, drawing.validation_labels, real
            )
            stated = stated_rate(data, real if kind == MATCHED else kind, rate)
            runs.append(NoisyRun(seed, parts, labels, kind, stated))
    return runs


def why_left_out(path: str | Path) -> str:
    """Empty for a file of splits that holds runs."""
    return str(read_arrays(path, skip=("parts", "labels"))[1].get("left_out", ""))


def read_runs(path: str | Path) -> list[NoisyRun]:
    arrays, stamp = read_arrays(path)
    if "left_out" in stamp:
        return []
    return [
        NoisyRun(seed, parts, labels, kind, rate)
        for seed, parts, versions in zip(stamp["seeds"], arrays["parts"], arrays["labels"], strict=True)
        for (kind, _), rate, labels in zip(stamp["conditions"], stamp["rates"], versions, strict=True)
    ]
