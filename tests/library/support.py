"""Batches, and the configurations that most tests run through."""

import numpy as np
import pytest
import torch

import roll

CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DENSITIES = {
    "pooled": roll.PooledKDE,
    "pooled-torch": lambda: roll.PooledKDE(backend="torch"),
    "gaussian": roll.Gaussian,
    "beta": roll.Beta,
    "kde": roll.KDE,
    "kde-torch": lambda: roll.KDE(backend="torch"),
    "kde-silverman": lambda: roll.KDE("silverman"),
    "kde-fixed": lambda: roll.KDE(0.4),
    "kde-adaptive": lambda: roll.KDE(adaptive=True),
    "kde-adaptive-torch": lambda: roll.KDE(adaptive=True, backend="torch"),
}


def densities(*without):
    return pytest.mark.parametrize("density", [name for name in DENSITIES if name not in without])


def aoc(density, **options):
    return roll.AOCLoss(DENSITIES[density](), **options)


def batch(seed, rows=60, columns=None, separation=1.0):
    """Normal scores in float64, of which a quarter are positives."""
    generator = np.random.default_rng(seed)
    labels = np.stack([generator.permutation(rows) % 4 == 0 for _ in range(columns or 1)], 1).astype(float)
    scores = generator.normal(size=labels.shape) + separation * labels
    if columns is None:
        scores, labels = scores[:, 0], labels[:, 0]
    return torch.tensor(scores), torch.tensor(labels)


def evaluate(loss, scores, labels, **options):
    """The value and its gradient."""
    scores = scores.detach().clone().requires_grad_()
    value = loss(scores, labels, **options)
    value.sum().backward()
    return value.detach(), scores.grad


def assert_same(actual, expected, tolerance=1e-7):
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=tolerance)
