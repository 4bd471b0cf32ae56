"""Logistic regression and a network, each with an output for every class."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from rollbench.base.randomness import stream
from rollbench.learners import logistic
from rollbench.learners.blocks import scales_of
from rollbench.learners.neural.networks import ranked
from rollbench.learners.scorers import Linear
from rollbench.model.fitting.joint.task import Task
from rollbench.model.predicting.joint_scorers import JointNetwork

_LOGISTIC_STEPS = 40
_KNOTS, _WIDTH, _PENALTY = 33, 128, 0.1
#: The network takes 300 steps of 256 rows, or on a table of more than this many rows, 600 of 512.
_LARGE, _EPOCHS = 12_000, 30


def lines(settings: Sequence[logistic.Method.Params], task: Task) -> Iterator[Linear]:
    features, known = task.train.features, ~np.isnan(task.train.features)
    counts = np.maximum(known.sum(0), 1)
    means = features.sum(0, dtype=np.float64, where=known) / counts
    centred = np.where(known, features - means, 0)
    scales = scales_of(np.sqrt(np.einsum("ij,ij->j", centred, centred) / counts), task.train.blocks)
    # A row of means for every class, of next to no weight, gives even an absent one its column.
    scaled = np.vstack([centred * scales, np.zeros((task.class_count, len(scales)))], dtype=np.float32)
    labels = np.append(task.train.labels, np.arange(task.class_count))
    weights = np.append(task.counts, np.full(task.class_count, 0.01))
    model = LogisticRegression(max_iter=_LOGISTIC_STEPS, warm_start=True)
    for params in settings:
        model.set_params(C=1 / params.strength).fit(scaled, labels, weights)
        yield Linear(means, model.coef_.T * scales[:, None], model.intercept_.astype(float))


def networks(learning_rates: Sequence[float], task: Task) -> Iterator[JointNetwork]:
    """After each epoch, so that validation chooses among them."""
    generator, labels = stream(task.seed, "batches"), task.train.labels
    sample = task.train.features[generator.permutation(len(labels))[:_LARGE]]
    has_values = ~np.isnan(sample).all(axis=0)
    knots = np.nanquantile(np.where(has_values, sample, 0), np.linspace(0, 1, _KNOTS), axis=0).T
    # A column of 0 and 1 keeps both its values, however rare one is.
    ranks = (rankdata(knots, axis=1) / (_KNOTS + 1) - 0.5) * np.sqrt(12)
    features = np.nan_to_num(ranked(task.train.features, knots, ranks))
    size, steps = (512, 20) if len(labels) > _LARGE else (256, 10)
    for rate in learning_rates:
        network = MLPClassifier(
            [_WIDTH], alpha=_PENALTY, batch_size=size, learning_rate_init=rate, random_state=task.seed
        )
        for _ in range(_EPOCHS):
            rows = generator.choice(len(labels), size * steps, p=task.counts / task.counts.sum())
            network.partial_fit(features[rows], labels[rows], classes=np.arange(task.class_count))
            layers = (tuple(map(np.copy, arrays)) for arrays in (network.coefs_, network.intercepts_))
            yield JointNetwork(knots, ranks, *layers)
