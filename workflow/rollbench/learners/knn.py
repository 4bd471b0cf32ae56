"""Nearest neighbours by cosine, on standardised features."""

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.settings import Count, Settings
from rollbench.learners.blocks import scales_of
from rollbench.learners.classical import Classical, Rows
from rollbench.learners.scorers import Neighbours, directions


class Method(Classical):
    class Params(Settings):
        neighbours: Count = 50

    def train(self, params: Params, train: Rows, validation: Rows, seed: int) -> Neighbours:
        if train.weights is not None:
            raise UserError("knn cannot weigh its rows. Leave out sample_weight, or name another learner.")
        known = ~np.isnan(train.features)
        counts = np.maximum(known.sum(0), 1)
        means = train.features.sum(0, dtype=np.float64, where=known) / counts
        centred = np.where(known, train.features - means, 0)
        scales = scales_of(np.sqrt(np.einsum("ij,ij->j", centred, centred) / counts), train.blocks)
        return Neighbours(means, scales, directions(centred * scales), train.labels, params.neighbours)
