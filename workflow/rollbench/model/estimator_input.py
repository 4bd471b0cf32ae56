"""From what scikit-learn hands an estimator to the cells that `compare` would have read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from rollbench.base.errors import UserError
from rollbench.tables.columns.column_features import Sparse

#: A sparse matrix of so few columns is an ordinary table.
_NARROW = 50
SPARSE = "sparse"


@dataclass(frozen=True)
class SparseLayout:
    """A sparse matrix may hold a few measurements beside its terms, and trees need those as they are."""

    dense: np.ndarray
    others: np.ndarray

    @classmethod
    def of(cls, matrix: Any) -> "SparseLayout":
        rows, width = matrix.shape
        is_dense = (np.bincount(matrix.indices, minlength=width) > rows / 2) | (width <= _NARROW)
        return cls(np.flatnonzero(is_dense), np.flatnonzero(~is_dense))

    def frame(self, values: Any) -> pd.DataFrame:
        matrix = sparse.csr_array(values, dtype=np.float64)
        rows = pd.DataFrame(matrix[:, self.dense].toarray(), columns=[f"x{place}" for place in self.dense])
        if len(self.others):
            rows[SPARSE] = pd.array(Sparse.written(matrix[:, self.others]).to_pylist(), dtype=str)
        return rows


def read_y(y: Any) -> np.ndarray:
    if y is None:
        raise UserError("Classifier requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series) and not y.hasnans:
        y = y.to_numpy()  # scikit-learn would turn nullable booleans into floats.
    if sparse.issparse(y) or np.asarray(y).shape[1:] > (1,):
        raise UserError(
            "y should be a 1d array. For several labels a row, wrap the Classifier in scikit-learn's "
            "MultiOutputClassifier."
        )
    if pd.isna(y := column_or_1d(y, warn=True)).any():
        raise UserError("y contains NaN. Leave out the rows without a label.")
    y = pd.Series(y).infer_objects().to_numpy() if y.dtype == object else y
    if y.dtype == object and len({isinstance(label, str) for label in y}) > 1:
        raise UserError("y mixes strings with other labels. Give them all as strings, or all as numbers.")
    check_classification_targets(y)
    return np.asarray(y)


def read_weights(sample_weight: Any, labels: np.ndarray) -> np.ndarray | None:
    """With a mean of 1, or None if they are all the same."""
    if sample_weight is None:
        return None
    try:
        weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    except ValueError as error:
        raise UserError(f"sample_weight takes numbers, and groups go by name: groups=... ({error})") from None
    if weights.shape != labels.shape or (weights < 0).any():
        raise UserError(
            f"sample_weight needs one number, zero or more, for each of the {len(labels):,} rows."
        )
    if np.count_nonzero(np.bincount(labels, weights)) < 2:
        raise UserError(
            "sample_weight is zero for all rows of a class, and two classes need a non-zero weight."
        )
    return weights / weights.mean() if np.ptp(weights) else None
