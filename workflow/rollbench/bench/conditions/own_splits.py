"""What a user's table adds to a split: a column of times, or of trusted labels."""

from dataclasses import replace

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.randomness import stream
from rollbench.bench.conditions.drawing import Split
from rollbench.bench.conditions.splits import CLASS_NAMES, lacking_class
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION

#: Each seed leaves out up to this share of the latest rows, so that the seeds test on different periods.
_LATEST_LEFT_OUT = 0.3


def trusted_rows(data: Prepared) -> np.ndarray | None:
    """A benchmark's expert labels are for scoring alone. A user's correct their rows."""
    return None if data.expert_labels is None or not data.about.own_labels else data.expert_labels >= 0


def with_trusted_labels(data: Prepared) -> Prepared:
    """That is all they do. Nobody knows how the rows were picked, so they cannot stand for the others."""
    if data.expert_labels is None or (trusted := trusted_rows(data)) is None:
        return data
    return replace(data, labels=np.where(trusted, data.expert_labels, data.labels))


def split_by_time(data: Prepared, split: Split, seed: int) -> np.ndarray:
    """The part of each row."""
    assert data.times is not None
    groups = data.groups if split.keep_groups else None
    generator = stream(seed, "split")
    ends = (1, 1 - _LATEST_LEFT_OUT * generator.random())
    whole, earlier = (_by_time(data.times, groups, split.shares, end) for end in ends)
    if not (lack := lacking_class(data.labels, whole)):
        if seed and (earlier != whole).any() and not lacking_class(data.labels, earlier):
            return earlier
        # Seeds that all tested on the same rows would agree, and pass that off as certainty.
        for label in (0, 1) if seed else ():
            tested = np.flatnonzero((whole == TEST) & (data.labels == label))
            whole[generator.permutation(tested)[1::2]] = UNUSED
        return whole
    rules = ["rows of one time stay together"]
    rules += ["a group's later rows are left out"] if groups is not None else []
    shares = ", ".join(f"{share / sum(split.shares):.0%}" for share in split.shares)
    raise UserError(
        f"Cut by time into {shares} ({'; '.join(rules)}), the {lack[0]} part gets no "
        f"{CLASS_NAMES[lack[1]]}. Leave out --time, or set other `split.shares`."
    )


def _by_time(times: np.ndarray, groups: np.ndarray | None, shares: list[float], end: float) -> np.ndarray:
    """Cut the earliest `end` of the rows into past, recent past and future."""
    _, time_of_row, counts = np.unique(times, return_inverse=True, return_counts=True)
    middles = (counts.cumsum() - counts / 2) / len(times)
    ends = np.searchsorted(middles, end * np.cumsum(shares) / sum(shares))
    if len(counts) >= len(shares):  # where times are few, such as years, each part still gets one
        ends = np.maximum(ends, (1, 2, 3))
        ends[VALIDATION] = min(ends[VALIDATION], ends[TEST] - 1)
        ends[TRAIN] = min(ends[TRAIN], ends[VALIDATION] - 1)
    parts = np.searchsorted(ends, time_of_row, side="right").astype(np.int8)
    parts[parts > TEST] = UNUSED
    if groups is not None:
        for part in (TRAIN, VALIDATION):
            parts[(parts > part) & np.isin(groups, groups[parts == part])] = UNUSED
    return parts
