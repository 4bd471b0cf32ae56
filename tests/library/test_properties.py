"""Invariances, on seeded random batches."""

import numpy as np
import pytest
import torch
from library.support import DENSITIES, aoc, assert_same, batch, densities, evaluate

import roll


def cases(count=4):
    for seed in range(count):
        generator = np.random.default_rng(seed)
        scores, labels = batch(seed, int(generator.integers(5, 200)))
        yield generator, (scores if seed % 2 else (scores / 2).exp()), labels


@densities()
def test_order_does_not_matter(density):
    for generator, scores, labels in cases():
        order = generator.permutation(len(scores))
        value, gradient = evaluate(aoc(density), scores, labels)
        assert_same(evaluate(aoc(density), scores[order], labels[order]), (value, gradient[order]))


@densities("beta")
def test_a_shift_does_not_matter(density):
    for generator, scores, labels in cases():
        shifted = scores + generator.normal(scale=1000)
        assert_same(evaluate(aoc(density), shifted, labels), evaluate(aoc(density), scores, labels))


@densities("beta", "kde-fixed", "pooled", "pooled-torch")
@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_scale_does_not_matter(density, factor):
    for _, scores, labels in cases(2):
        value, gradient = evaluate(aoc(density), scores * factor, labels)
        assert_same((value, gradient * factor), evaluate(aoc(density), scores, labels))


@densities()
def test_the_two_target_losses_mirror_each_other(density):
    for generator, scores, labels in cases(2):
        rate, spread = generator.uniform(0.05, 0.5), generator.choice([0, 0.1])
        value, gradient = evaluate(roll.TPRAtFPRLoss(rate, DENSITIES[density](), spread), -scores, 1 - labels)
        mirror = roll.FPRAtTPRLoss(1 - rate, DENSITIES[density](), spread)
        assert_same(evaluate(mirror, scores, labels), (value, -gradient))


@densities()
def test_awkward_batches_stay_finite(density):
    generator = np.random.default_rng(0)
    for rows in (2, 3, 7, 30, 130):
        shape = (rows, 12 if "torch" in density else 60)
        scores = generator.standard_t(generator.choice([0.5, 2, 30], shape[1]), shape)
        scores = np.where(generator.random(shape) < generator.choice([0, 0.5, 0.95], shape[1]), 1, scores)
        scores *= 10.0 ** generator.integers(-8, 8, shape[1])
        labels = generator.random(shape) < generator.choice([0.02, 0.5, 0.98], shape[1])
        labels[0], labels[1] = True, False
        scores += labels * generator.choice([-1e4, 0, 0, 1e4], shape[1])
        weight = torch.tensor(generator.exponential(size=shape) ** generator.choice([0, 8], shape[1]))
        for dtype in (torch.float32, torch.float64):
            loss = aoc(density, thresholds=19, reduction="none")
            values, gradient = evaluate(
                loss, torch.tensor(scores).to(dtype), torch.tensor(labels), sample_weight=weight
            )
            assert ((values >= 0) & (values <= 1)).all()
            assert gradient.isfinite().all()


@densities()
def test_columns_are_independent_bit_for_bit(density):
    scores, labels = (values.T.contiguous() for values in batch(0, 131, 5))
    scores[1, 7], labels[3] = torch.nan, 0
    loss = aoc(density, thresholds=19, reduction="none")
    values, gradients = evaluate(loss, scores.T, labels.T)
    assert values[1].isnan()
    assert values[3] == 0
    # Torch's sigmoid and power round differently at the end of a vector.
    tolerance = 1e-9 if "torch" in density else 0
    for run in (0, 2, 4):
        alone = evaluate(loss, scores[run : run + 1].T, labels[run : run + 1].T)
        assert_same(alone, (values[run : run + 1], gradients[:, run : run + 1]), tolerance)


@densities()
def test_no_global_generator_is_touched(density):
    before = torch.get_rng_state()
    evaluate(aoc(density, memory=4), *batch(0))
    assert torch.equal(torch.get_rng_state(), before)
