"""What the learners that are no networks share: one run at a time, tuned by validation AUC."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from threadpoolctl import ThreadpoolController

from rollbench.base.errors import UserError
from rollbench.base.settings import Block
from rollbench.learners.data import TEST, TRAIN, VALIDATION, Arrays, Run
from rollbench.learners.interface import Fitted, Learner, Scorer, grid_points, read_params
from rollbench.learners.switches import Resources, Training
from rollbench.stats.auc import auc


@dataclass(frozen=True)
class Rows:
    """One part of a run. The features are unscaled, with NaN for a missing value."""

    features: np.ndarray
    labels: np.ndarray
    #: Columns that a learner which scales its features must scale as a whole.
    blocks: Sequence[Block] = ()
    #: How much each row counts, if they differ.
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class Probabilities:
    """Any fitted scikit-learn classifier as a scorer. It can be benchmarked, but not saved as a model."""

    classifier: Any

    def score(self, features: np.ndarray) -> np.ndarray:
        return self.classifier.predict_proba(features)[:, 1]


class Classical(Learner):
    """A subclass declares its `Params`, and writes `train`."""

    def __init__(self, training: Training, resources: Resources) -> None:
        super().__init__(training, resources)
        self.points = grid_points(training.grid)
        self.settings: list[Any] = [
            read_params(self.Params, training.params | at, training.method) for at in self.points
        ]

    @abstractmethod
    def train(self, params: Any, train: Rows, validation: Rows, seed: int) -> Scorer:
        """Fit one setting. The validation rows may choose, as of a number of rounds, but never teach."""

    def candidates(self, train: Rows, validation: Rows, seed: int) -> Sequence[Scorer]:
        """A scorer for each of `self.settings`. Override it where they can share work."""
        return [self.train(params, train, validation, seed) for params in self.settings]

    def fit(self, data: Arrays, runs: Sequence[Run]) -> Iterator[tuple[Run, Fitted]]:
        if data.features.ndim != 2:
            raise UserError(f"{self.training.method} needs a table or embeddings, and these data are images.")
        pools = ThreadpoolController()
        for run in runs:
            # Our `Params` have been checked, and scikit-learn would check its own again for every tree.
            with pools.limit(limits=self.training.threads), config_context(skip_parameter_validation=True):
                fitted = self._tune(data, run)
            yield run, fitted

    def _tune(self, data: Arrays, run: Run) -> Fitted:
        started, features, blocks = time.process_time(), data.features, data.blocks
        train, validation = (
            Rows(features[r], run.labels[r], blocks, data.weights_of(r))
            for r in map(run.rows, (TRAIN, VALIDATION))
        )
        scorers = self.candidates(train, validation, run.seed)
        aucs = auc(np.array([scorer.score(validation.features) for scorer in scorers]), validation.labels)
        best = int(aucs.argmax())  # ties go to the point that the grid lists first
        test = features[run.rows(TEST)]
        test_scores = scorers[best].score(test) if len(test) else np.empty(0)
        seconds = time.process_time() - started
        return Fitted(scorers[best], test_scores, self.points[best], float(aucs[best]), seconds)
