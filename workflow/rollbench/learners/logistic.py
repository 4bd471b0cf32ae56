"""Logistic regression with a ridge penalty, on standardised features."""

import warnings
from typing import Annotated

import numpy as np
from pydantic import Field
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from rollbench.base.settings import Settings
from rollbench.learners.blocks import scales_of
from rollbench.learners.classical import Classical, Rows
from rollbench.learners.scorers import Linear


class Method(Classical):
    class Params(Settings):
        #: Of the penalty: the reciprocal of scikit-learn's C.
        strength: Annotated[float, Field(gt=0)] = 1
        #: Whether the two classes weigh the same in all, as they do for `bce`.
        balanced: bool = True

    def train(self, params: Params, train: Rows, validation: Rows, seed: int) -> Linear:
        known = ~np.isnan(train.features)
        counts = np.maximum(known.sum(0), 1)
        means = train.features.sum(0, dtype=np.float64, where=known) / counts
        centred = np.where(known, train.features - means, 0)
        spreads = np.sqrt(np.einsum("ij,ij->j", centred, centred) / counts)
        scales = scales_of(spreads, train.blocks)
        model = LogisticRegression(
            C=1 / params.strength, class_weight="balanced" if params.balanced else None, max_iter=200
        )
        # A fit that is still moving by then has a weak penalty, and its ranking has long settled.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(
                np.multiply(centred, scales, out=centred).astype(np.float32), train.labels, train.weights
            )
        return Linear(means, model.coef_[0] * scales, float(model.intercept_[0]))
