"""Scores have a column for each class against the rest.

Two classes need only the positive one's, which is an array of shape (rows,), as in scikit-learn. More have
(rows, classes). Probabilities and flags have the shape of the scores.
"""

import numpy as np

#: One for each column, or none if the class with the highest score is predicted.
Threshold = float | tuple[float, ...]


def as_columns(values: np.ndarray) -> np.ndarray:
    return values if values.ndim == 2 else values[:, None]


def classes_scored(class_count: int) -> range:
    """The class of each column."""
    return range(1 if class_count == 2 else 0, class_count)


def from_columns(columns: np.ndarray) -> np.ndarray:
    return columns if columns.shape[1] > 1 else columns[:, 0]


def by_class(values: np.ndarray) -> np.ndarray:
    """Probabilities or flags with a column for every class, even the negative one."""
    return values if values.ndim == 2 else np.column_stack([1 - values, values]).astype(values.dtype)


def indicators(labels: np.ndarray, class_count: int) -> np.ndarray:
    """The labels in the shape of scores: 1 in the column of a row's class."""
    return from_columns(labels[:, None] == np.array(classes_scored(class_count))).astype(np.int8)


def flags(probabilities: np.ndarray, threshold: Threshold | np.ndarray) -> np.ndarray:
    """Of many classes, the one is flagged whose probability is the largest multiple of its threshold."""
    if probabilities.ndim == 1:
        return probabilities >= np.asarray(threshold)
    return np.eye(probabilities.shape[1], dtype=bool)[(probabilities / np.asarray(threshold)).argmax(1)]


def decided(scores: np.ndarray, probabilities: np.ndarray, threshold: Threshold) -> np.ndarray:
    """The flags of any model. A class without a chance is never flagged."""
    if np.size(threshold):
        return flags(probabilities, threshold)
    return flags(np.where(probabilities > 0, scores, -np.inf), 1)


def predicted(flagged: np.ndarray) -> np.ndarray:
    return by_class(flagged).argmax(1).astype(np.int8)


def confusion(
    labels: np.ndarray, predictions: np.ndarray, class_count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """How many rows have each label, down, and each prediction, across."""
    cells = np.bincount(labels.astype(np.intp) * class_count + predictions, weights, class_count**2)
    return cells.reshape(class_count, class_count)


def f1_of_classes(counts: np.ndarray) -> np.ndarray:
    """From a `confusion`. It is NaN for a class without rows."""
    rows = counts.sum(1)
    return 2 * counts.diagonal() / np.where(rows > 0, rows + counts.sum(0), np.nan)
