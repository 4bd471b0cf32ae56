"""The labels that a run sees: flipped by a kind of noise, or taken from a label set."""

from itertools import product

import numpy as np

from rollbench.base.randomness import stream
from rollbench.bench.conditions.condition import MATCHED
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION

#: The labels that each kind of independent flips may touch.
_FLIPS = {"symmetric": (0, 1), "asymmetric": (1,), "false-positive": (0,)}
#: How much a row's place counts in `region` noise, beside its Gumbel draw.
_REGION_WEIGHT = 2


def noisy_labels(
    data: Prepared,
    parts: np.ndarray,
    kind: str,
    rate: float,
    seed: int,
    test_labels: str = "clean",
    validation_labels: str = "noisy",
    real: str = "",
) -> np.ndarray:
    """`real` is the label set that `matched` labels follow."""
    if kind == MATCHED:
        labels = _matched(data.labels, data.label_sets[real], parts, seed)
    elif kind in _FLIPS:
        labels = inject(data.labels, kind, rate, seed)
    elif kind in ("swap", "region"):
        proneness = stream(seed, "flips").gumbel(size=len(parts))
        if kind == "region":
            seen = np.flatnonzero((parts == TRAIN) | (parts == VALIDATION))
            proneness[seen] += _REGION_WEIGHT * _places(
                data.for_seed(seed).features[seen], data.labels[seen], seed
            )
        labels = _swap(data.labels, parts, rate, proneness)
    else:
        labels = data.label_sets.get(kind, data.labels)
    clean = [] if kind in data.label_sets and test_labels == "label-set" else [TEST]
    clean += [VALIDATION] if validation_labels == "clean" else []
    labels = np.where(np.isin(parts, clean), data.labels, labels)
    if test_labels == "expert" and data.expert_labels is not None:
        return np.where(parts == TEST, data.expert_labels, labels)
    return labels


def _matched(labels: np.ndarray, real: np.ndarray, parts: np.ndarray, seed: int) -> np.ndarray:
    """In each part, flip exactly as many rows of each class as the real labels have wrong."""
    matched, generator = labels.copy(), stream(seed, "flips")
    for part, label in product((TRAIN, VALIDATION), (0, 1)):
        rows = np.flatnonzero((parts == part) & (labels == label))
        matched[rows] = generator.permutation(real[rows])
    return matched


def inject(labels: np.ndarray, kind: str, rate: float, seed: int) -> np.ndarray:
    """One draw a row serves every rate, so the flips at a low rate are among those at a higher one."""
    flipped = (stream(seed, "flips").random(len(labels)) < rate) & np.isin(labels, _FLIPS[kind])
    return (labels ^ flipped).astype(np.int8)


def _swap(labels: np.ndarray, parts: np.ndarray, rate: float, proneness: np.ndarray) -> np.ndarray:
    """In each part, flip that share of the positives and as many negatives, the most prone first."""
    swapped = labels.copy()
    for part in (TRAIN, VALIDATION):
        negatives, positives = (np.flatnonzero((parts == part) & (labels == label)) for label in (0, 1))
        count = min(round(rate * len(positives)), len(negatives))
        for rows in (negatives, positives):
            swapped[rows[np.argsort(-proneness[rows])[:count]]] ^= 1
    return swapped


def _places(features: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """Where each row's ranks lie along its class's random direction, standardised within the class."""
    columns = features.reshape(len(features), -1).T
    directions = stream(seed, "region").normal(size=(len(columns), 2))
    places = np.zeros(len(labels))
    for column, direction in zip(columns, directions, strict=True):
        known = ~np.isnan(column)  # A missing value stands at the middle rank.
        _, value_of_row, counts = np.unique(column[known], return_inverse=True, return_counts=True)
        ranks = (counts.cumsum() - counts / 2) / known.sum() - 0.5
        places[known] += ranks[value_of_row] * direction[labels[known]]
    for rows in (labels == 0, labels == 1):
        places[rows] = (places[rows] - places[rows].mean()) / (places[rows].std() or 1)
    return places


def stated_rate(data: Prepared, kind: str, rate: float) -> float:
    """A label set's rate is the share of its labels that are wrong."""
    if kind not in data.label_sets:
        return rate
    differs = data.label_sets[kind] != data.labels
    if data.cuts is not None:
        return float(differs[data.cuts[0] != UNUSED].mean())
    return float((differs if data.official_test is None else differs[~data.official_test]).mean())
