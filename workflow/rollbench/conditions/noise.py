"""The split-and-noise stage: for each seed the parts, and the labels under each noise condition."""

import numpy as np

from rollbench.prepared import Prepared
from rollbench.conditions.splits import TEST, split_rows
from rollbench.job import Job
from rollbench.randomness import stream
from rollbench.storage import write_arrays

#: The labels that each kind of injected noise may flip.
_FLIPS = {"symmetric": (0, 1), "asymmetric": (1,), "false-positive": (0,)}


def inject(labels: np.ndarray, kind: str, rate: float, seed: int) -> np.ndarray:
    """One draw a row serves every rate, so the flips at a low rate are among those at a higher one."""
    flipped = (stream(seed, "flips").random(len(labels)) < rate) & np.isin(labels, _FLIPS[kind])
    return (labels ^ flipped).astype(np.int8)


def noisy_labels(
    data: Prepared, parts: np.ndarray, kind: str, rate: float, seed: int, test_labels: str = "clean"
) -> np.ndarray:
    if kind in _FLIPS:
        return np.where(parts == TEST, data.labels, inject(data.labels, kind, rate, seed))
    labels = data.label_sets.get(kind, data.labels)
    return labels if test_labels == "label-set" else np.where(parts == TEST, data.labels, labels)


def _stated_rate(data: Prepared, kind: str, rate: float) -> float:
    if kind not in data.label_sets:
        return rate
    differs = data.label_sets[kind] != data.labels
    return float((differs if data.official_test is None else differs[~data.official_test]).mean())


def run(job: Job) -> None:
    settings = job.settings
    data = Prepared.load(settings["prepared"], with_features=False)
    seeds, conditions = settings["seeds"], settings["conditions"]
    parts = [split_rows(data, settings["split"], seed) for seed in seeds]
    labels = [
        [noisy_labels(data, part, kind, rate, seed, settings["test_labels"]) for kind, rate in conditions]
        for seed, part in zip(seeds, parts, strict=True)
    ]
    rates = [_stated_rate(data, kind, rate) for kind, rate in conditions]
    stamp = {"seeds": seeds, "conditions": conditions, "rates": rates}
    write_arrays(job.output, {"parts": np.array(parts), "labels": np.array(labels)}, stamp)
