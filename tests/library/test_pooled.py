"""The default density, against a plain sum over pairs."""

import copy
import pickle

import numpy as np
import pytest
import torch
from library import awkward, oracle
from library.support import assert_same, batch, evaluate
from sklearn.metrics import roc_auc_score

import roll

BACKENDS = pytest.mark.parametrize("backend", ["auto", "torch"])
# Of the value, and of the gradient as a share of its length.
TOLERANCES = pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 3e-5), (torch.float64, 1e-8)])


def assert_sums_the_pairs(loss, scores, labels, weights, tolerance, *rule):
    value, gradient = evaluate(loss, scores, labels, sample_weight=weights)
    expected, its_gradient = evaluate(oracle.pairs, scores.double(), labels, weights=weights, rule=rule)
    assert abs(value - expected) <= tolerance
    assert (gradient - its_gradient).norm() <= tolerance * its_gradient.norm() + 1e-15


@BACKENDS
@TOLERANCES
@pytest.mark.parametrize("training", [True, False])
def test_values_and_gradients_are_those_of_the_sum_over_pairs(backend, dtype, tolerance, training):
    loss = roll.AOCLoss(roll.PooledKDE(backend=backend)).train(training)
    rule = (2, 1 / 3) if training else (1e-9, 0.1)
    for seed, (rows, scale) in enumerate([(2, 1), (5, 3), (60, 0.01), (256, 1), (256, 30), (1500, 1e4)]):
        scores, labels = batch(seed, rows)
        for weights in (None, torch.linspace(0.1, 3, rows)):
            assert_sums_the_pairs(loss, (scale * scores).to(dtype), labels, weights, tolerance, *rule)


@BACKENDS
@TOLERANCES
@pytest.mark.filterwarnings("ignore:A batch lacks")
def test_awkward_batches_are_summed_as_defined(backend, dtype, tolerance):
    loss = roll.AOCLoss(roll.PooledKDE(0.05, 0.2, backend=backend))
    for name, (scores, labels, weights) in awkward.batches().items():
        if name not in ("one class", "no rows", "NaN", "infinite"):
            assert_sums_the_pairs(loss, scores.to(dtype), labels, weights, tolerance, 0.05, 0.2)


@BACKENDS
def test_light_rows_far_away_widen_the_sigmoid_in_place_of_the_grid(backend):
    scores, labels = batch(0)
    weights = torch.ones(60).double()
    scores[:4], weights[:4] = torch.tensor([-2e5, -1e5, 1e5, 2e5]), 1e-12
    assert oracle.width(scores, labels, weights, 2, 1 / 3) == 2e5 / 256
    assert_sums_the_pairs(
        roll.AOCLoss(roll.PooledKDE(backend=backend)), scores, labels, weights, 1e-8, 2, 1 / 3
    )


def test_the_default_is_this_density_and_a_schedule_alone_means_the_thesis():
    scores, labels = batch(0)
    assert_sums_the_pairs(roll.AOCLoss(), scores, labels, None, 1e-8, 2, 1 / 3)
    for kind in (roll.AOCLoss, roll.TPRAtFPRLoss, roll.FPRAtTPRLoss):
        assert kind()(scores, labels) == kind(density=roll.PooledKDE())(scores, labels)
        assert kind(schedule=9)(scores, labels) == kind(density=roll.KDE(), schedule=9)(scores, labels)


@pytest.mark.parametrize("shape", [(60,), (60, 1)])
@pytest.mark.parametrize("weights", [None, torch.arange(60) % 3])
def test_one_column_gives_the_same_bits_by_the_shortcut_and_the_general_way(shape, weights):
    scores, labels = batch(0)
    strided = torch.stack([scores, scores], 1).float()[:, 0].reshape(shape)
    general = evaluate(roll.AOCLoss(gather=True), strided, labels, sample_weight=weights)
    assert_same(evaluate(roll.AOCLoss(), strided, labels, sample_weight=weights), general, 0)


@pytest.mark.parametrize("scale", [1e-5, 1, 1e6])
def test_evaluation_is_close_to_one_minus_auc_at_any_scale(scale):
    scores, labels = batch(0, 2000, separation=1.5)
    found = roll.AOCLoss().eval()(scale * scores, labels)
    assert found.item() == pytest.approx(1 - roc_auc_score(labels, scores), abs=0.003)


@BACKENDS
@pytest.mark.parametrize("training", [True, False])
def test_operating_points_take_kernels_of_the_pooled_width(backend, training):
    scores, labels = batch(0)
    scores *= 5
    width = oracle.width(scores, labels, torch.ones(60), *((2, 1 / 3) if training else (1e-9, 0.1)))
    pooled, fixed = roll.PooledKDE(backend=backend), roll.KDE(width * np.pi / np.sqrt(6), backend=backend)
    for make in (
        lambda density: roll.TPRAtFPRLoss(0.2, density),
        lambda density: roll.FPRAtTPRLoss(0.8, density),
        lambda density: roll.AOCLoss(density, 9),
        lambda density: roll.AOCLoss(density, fpr_range=(0, 0.3)),
        lambda density: roll.AOCLoss(density, weight=lambda fpr: 1 - fpr),
    ):
        assert_same(
            evaluate(make(pooled).train(training), scores, labels), evaluate(make(fixed), scores, labels)
        )


def test_a_masked_score_does_not_overflow_a_narrow_width():
    scores, labels = (part.float() for part in batch(0))
    near, masked = (scores.index_fill(0, labels.argmin(), far) for far in (-1e3, torch.finfo().min))
    loss = roll.TPRAtFPRLoss().eval()
    assert_same(evaluate(loss, masked, labels), evaluate(loss, near, labels))


def test_schedules_multiply_the_width():
    scores, labels = batch(0)
    inside, outside = roll.AOCLoss(roll.PooledKDE(), schedule=5), roll.AOCLoss()
    scheduler = roll.Scheduler(outside, 5, bandwidth=(32, 1))
    for factor in (32, 16, 8, 4, 2, 1, 1):
        for loss in (inside, outside):
            assert_sums_the_pairs(loss, scores, labels, None, 1e-8, 2 * factor, factor / 3)
        scheduler.step()


def test_the_default_keeps_no_state_and_can_be_copied():
    loss = roll.AOCLoss()
    first = evaluate(loss, *batch(0))
    assert loss.state_dict() == {}
    for same in (loss, copy.deepcopy(loss), pickle.loads(pickle.dumps(loss))):
        assert_same(evaluate(same, *batch(0)), first, 0)


@pytest.mark.parametrize(
    ("columns", "classes", "advice"),
    [
        ((4,), 4, r"one_hot\(labels, 4\)"),
        ((), 4, r"one_hot\(labels, 4\)"),
        ((2,), 2, r"scores\[:, 1\] - scores\[:, 0\]"),
    ],
)
def test_class_indices_are_refused_with_the_way_to_pass_them(columns, classes, advice):
    with pytest.raises(ValueError, match=advice):
        roll.AOCLoss()(torch.zeros(12, *columns), torch.arange(12) % classes)
