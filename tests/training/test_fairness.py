from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from small_runs import (
    LOSSES,
    NEWER_LOSSES,
    default_catalogue,
    first_fit,
    problem,
    runs_of,
    trained,
    training_of,
)

from rollbench.learners.data import TEST
from rollbench.learners.neural.selection import BestEpoch, device_auc
from rollbench.stats.auc import auc

SHORT = {"controlled": {"epochs": 30, "patience": 10}, "budgeted": {"epochs": 6, "batch": {"per_epoch": 5}}}


@pytest.mark.parametrize("protocol", SHORT)
def test_every_loss_starts_from_the_same_weights_and_budget(protocol):
    prepared, starts, budgets = problem(), [], set()
    for loss in LOSSES + NEWER_LOSSES:
        training = training_of(loss, protocol)
        budgets.add((training.epochs, training.patience, training.batch, len(training.grid["learning_rate"])))
        starts.append(first_fit(prepared, runs_of(prepared), training).model.weights)
    assert all(torch.equal(start, starts[0]) for start in starts)
    assert len(budgets) == 1
    clean, noisy, other_seed, _ = starts[0][:: len(starts[0]) // 4]
    assert torch.equal(clean, noisy) and not torch.equal(clean, other_seed)


@pytest.mark.parametrize(
    ("protocol", "changes", "epochs", "scale"),
    [
        ("budgeted", {}, 10, 1),
        ("controlled", {}, 100, 1),
        ("budgeted", {"epochs": 300}, 10, 0.5),
        ("budgeted", {"batch": {"per_epoch": 500}}, 1, 0.5),
        ("controlled", {"batch": {"size": 30}}, 50, 0.5),
        ("controlled", {"batch": {"size": 30}, "params": {"longest_schedule": None}}, 100, 1),
        ("thesis", {"batch": {"size": 10}}, 100, 0.67),
    ],
)
def test_only_a_long_run_under_a_fair_protocol_cuts_rolls_schedule(protocol, changes, epochs, scale):
    prepared = problem(rows=200)
    objective = first_fit(prepared, runs_of(prepared), training_of("roll-aoc", protocol, **changes)).objective
    assert (objective.scheduler.steps, objective.params.bandwidth_scale) == (epochs, scale)


def test_patience_lets_the_bandwidth_schedule_finish():
    training = training_of("roll-aoc")
    assert training.patience >= round(training.params["schedule_share"] * training.epochs)


@pytest.mark.parametrize(
    ("loss", "protocol"),
    [
        *((loss, "controlled") for loss in ("roll-aoc", "bce", "libauc")),
        ("forward", "budgeted-ranked"),
        ("elr", "budgeted-averaged"),
    ],
)
def test_test_rows_choose_nothing(loss, protocol):
    training = training_of(loss, protocol, **SHORT[protocol.partition("-")[0]])
    prepared = problem()
    runs = runs_of(prepared, seeds=[3])
    test = runs[0].parts == TEST

    def flip(labels):
        return np.where(test, 1 - labels, labels).astype(np.int8)

    features = np.where(test[:, None], prepared.features[::-1] * -100, prepared.features)
    spoilt = replace(prepared, features=features, labels=flip(prepared.labels))
    before = trained(prepared, runs, training)
    after = trained(spoilt, [replace(run, labels=flip(run.labels)) for run in runs], training)
    for one, other in zip(before, after, strict=True):
        assert (one.point, one.validation_auc) == (other.point, other.validation_auc)
        for name in ("epoch", "epochs_trained", "train_fpr_at_tpr90"):
            assert one.measured[name] == other.measured[name]
        np.testing.assert_equal(one.history, other.history)
        np.testing.assert_equal(vars(one.scorer), vars(other.scorer))
        assert not np.array_equal(one.test_scores, other.test_scores)


@pytest.mark.parametrize("stratified", [True, False])
@pytest.mark.parametrize("loss", ["roll-aoc", "pairwise-sigmoid", "libauc", "forward", "elr"])
def test_a_run_does_not_depend_on_its_neighbours(loss, stratified):
    """With minibatches, and with runs that stop at different epochs."""
    batch = {"size": 32, "stratified": stratified}
    training = training_of(loss, epochs=12, patience=3, validate_every=1, batch=batch)
    prepared = problem()
    runs = runs_of(prepared, seeds=range(3))
    together = trained(prepared, runs, training, torch.float64)
    assert len({fitted.measured["epochs_trained"] for fitted in together}) > 1
    for run, fitted in list(zip(runs, together, strict=True))[1::2]:
        (alone,) = trained(prepared, [run], training, torch.float64)
        np.testing.assert_allclose(alone.test_scores, fitted.test_scores, atol=1e-7)


def test_tuning_keeps_the_best_validation_auc():
    prepared, rates = problem(), [1e-6, 0.03, 1e-4]
    runs = runs_of(prepared)
    tuned, *alone = (
        trained(prepared, runs, training_of("bce", epochs=10, grid={"learning_rate": grid}))
        for grid in (rates, *rates)
    )
    for fitted, *candidates in zip(tuned, *alone, strict=True):
        best = max(candidates, key=lambda candidate: candidate.validation_auc)
        assert fitted.point == best.point
        np.testing.assert_array_equal(fitted.test_scores, best.test_scores)


def test_ties_in_auc_go_to_the_later_epoch():
    best = BestEpoch([torch.zeros(2, 1)], later_on_ties=True)
    for epoch, merits in enumerate([[0.9, 0.9], [0.9, 0.8], [0.7, np.nan]], 1):
        best.offer(np.arange(2), np.array(merits), epoch, [torch.full((2, 1), float(epoch))])
    assert best.epoch.tolist() == best.snapshot[0][:, 0].tolist() == [2, 1]


def test_the_validation_auc_is_scikit_learns_even_with_ties():
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(20, 50)).round(1), rng.integers(0, 2, (20, 50))
    expected = list(map(roc_auc_score, labels, scores))
    np.testing.assert_allclose(auc(scores, labels), expected)
    np.testing.assert_allclose(device_auc(torch.from_numpy(scores), torch.from_numpy(labels)), expected)


@pytest.mark.parametrize("loss", list(filter(default_catalogue().is_network, default_catalogue().losses)))
def test_every_named_loss_learns(loss):
    rate = training_of(loss).grid["learning_rate"][-1]
    prepared = problem(rows=300)
    runs = runs_of(prepared, [0], [("clean", 0.0)])
    (fitted,) = trained(prepared, runs, training_of(loss, epochs=30, grid={"learning_rate": rate}))
    assert fitted.measured["test_auc_by_auc"] > 0.8
