"""What a learner of all classes at once is given. Its scores are log probabilities, but for a constant."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from rollbench.learners.classical import Rows


@dataclass(frozen=True)
class Task:
    #: Either may lack some of the classes.
    train: Rows
    validation: Rows
    class_count: int
    seed: int

    @property
    def counts(self) -> np.ndarray:
        return np.ones(len(self.train.labels)) if self.train.weights is None else self.train.weights

    @property
    def shares(self) -> np.ndarray:
        """Of the classes among the training rows. None is quite 0."""
        sizes = np.bincount(self.train.labels, self.counts, self.class_count) + 0.1
        return np.asarray(sizes / sizes.sum())

    def loss(self, scores: np.ndarray) -> float:
        """The cross-entropy of scores for the validation rows."""
        labels = self.validation.labels
        own = log_softmax(scores, axis=1)[np.arange(len(labels)), labels]
        return -float(np.average(own, weights=self.validation.weights))
