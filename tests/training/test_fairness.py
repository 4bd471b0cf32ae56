from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from small_runs import DEFAULTS, LOSSES, catalogue, job, problem, runs_of, tuned

from rollbench.conditions.splits import TEST
from rollbench.experiment.jobs import training_steps
from rollbench.learners.neural.fit import Fit
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.selection import BestEpoch, stack_auc
from rollbench.learners.neural.tuning import at_point


@pytest.mark.parametrize("dataset", ["pima", "cifar10n"])
def test_every_loss_reads_the_same_files_of_splits_and_flips(dataset):
    names = catalogue()
    files = [
        [step.settings["splits"] for step in training_steps(names, "controlled", dataset, loss)]
        for loss in LOSSES
    ]
    assert all(own == files[0] for own in files)


def test_every_loss_starts_from_the_same_weights_and_budget():
    prepared, starts, budgets = problem(), [], set()
    for loss in LOSSES:
        method, settings = job(loss)
        budgets.add((settings["epochs"], settings["patience"], len(settings["grid"]["learning_rate"])))
        settings = at_point(settings, {"learning_rate": 0.01})
        data = Data(prepared, settings, torch.device("cpu"))
        starts.append(Fit(data, runs_of(prepared, settings), method, settings).model.weights)
    assert all(torch.equal(start, starts[0]) for start in starts)
    assert len(budgets) == 1
    clean, noisy, other_seed, _ = starts[0]
    assert torch.equal(clean, noisy) and not torch.equal(clean, other_seed)


def test_patience_lets_the_bandwidth_schedule_finish():
    _, settings = job("roll-aoc")
    assert settings["patience"] >= round(settings["params"]["schedule_share"] * settings["epochs"])


@pytest.mark.parametrize("loss", ["roll-aoc", "bce", "libauc"])
def test_test_rows_choose_nothing(loss, tmp_path):
    method, settings = job(loss, epochs=30, patience=10)
    prepared = problem()
    runs = runs_of(prepared, settings, seeds=[3])
    test = runs[0].parts == TEST

    def flip(labels):
        return np.where(test, 1 - labels, labels).astype(np.int8)

    features = np.where(test[:, None], prepared.features[::-1] * -100, prepared.features)
    spoilt = replace(prepared, features=features, labels=flip(prepared.labels))
    before = tuned(prepared, runs, method, settings, tmp_path)
    after = tuned(spoilt, [replace(run, labels=flip(run.labels)) for run in runs], method, settings, tmp_path)
    for one, other in zip(before, after, strict=True):
        assert one.point == other.point
        for name in ("epoch", "epochs_trained", "validation_auc", "history", "train_fpr_at_tpr90"):
            np.testing.assert_array_equal(one.values[name], other.values[name])
        assert not np.array_equal(one.values["scores"], other.values["scores"])


@pytest.mark.parametrize("loss", ["roll-aoc", "pairwise-sigmoid", "libauc"])
def test_a_run_does_not_depend_on_its_neighbours(loss, tmp_path):
    """With minibatches, and with runs that leave the stack at different epochs."""
    changes = {"epochs": 24, "patience": 3, "validate_every": 1, "batch": {"size": 32}}
    method, settings = job(loss, **changes)
    prepared = problem()
    runs = runs_of(prepared, settings, seeds=range(3))
    together = tuned(prepared, runs, method, settings, tmp_path, dtype=torch.float64)
    assert len({int(result.values["epochs_trained"]) for result in together}) > 1
    for run, result in list(zip(runs, together, strict=True))[::2]:
        (alone,) = tuned(prepared, [run], method, settings, tmp_path, dtype=torch.float64)
        np.testing.assert_allclose(alone.values["scores"], result.values["scores"], atol=1e-7)


def test_tuning_keeps_the_best_validation_auc(tmp_path):
    prepared, rates = problem(), [1e-6, 0.03, 1e-4]
    method, settings = job("bce", epochs=10, grid={"learning_rate": rates})
    runs = runs_of(prepared, settings)
    alone = [
        tuned(prepared, runs, method, settings | {"grid": {"learning_rate": [r]}}, tmp_path) for r in rates
    ]
    for result, *candidates in zip(tuned(prepared, runs, method, settings, tmp_path), *alone, strict=True):
        best = max(candidates, key=lambda candidate: candidate.values["validation_auc"])
        assert result.point == best.point
        np.testing.assert_array_equal(result.values["scores"], best.values["scores"])


def test_ties_in_auc_go_to_the_later_epoch():
    best = BestEpoch([torch.zeros(2, 1)], later_on_ties=True)
    for epoch, merits in enumerate([[0.9, 0.9], [0.9, 0.8], [0.7, np.nan]], 1):
        best.offer(np.arange(2), np.array(merits), epoch, [torch.full((2, 1), float(epoch))])
    assert best.epoch.tolist() == best.snapshot[0][:, 0].tolist() == [2, 1]


def test_the_validation_auc_is_scikit_learns_even_with_ties():
    rng = np.random.default_rng(0)
    scores, labels = rng.normal(size=(20, 50)).round(1), rng.integers(0, 2, (20, 50))
    np.testing.assert_allclose(stack_auc(scores, labels), list(map(roc_auc_score, labels, scores)))


@pytest.mark.parametrize("loss", DEFAULTS["loss_settings"])
def test_every_named_loss_learns(loss, tmp_path):
    method, settings = job(loss, epochs=30)
    settings["grid"]["learning_rate"] = settings["grid"]["learning_rate"][-1:]
    prepared = problem(rows=300)
    (result,) = tuned(
        prepared, runs_of(prepared, settings, [0], [("clean", 0.0)]), method, settings, tmp_path
    )
    assert result.values["test_auc_by_auc"] > 0.8
