from pathlib import Path

import numpy as np
import pytest
import torch
from small_runs import problem, runs_of, trained, training_of

from rollbench.base.errors import UserError
from rollbench.bench.jobs.digest import modules_used
from rollbench.learners.loading import build_learner, modules_of
from rollbench.learners.switches import Resources

HERE = [str(Path(__file__).parent)]


def own(name):
    return {"method": "imported", "import_path": f"own_losses:{name}"}


def train(loss="bce", **changes):
    training = training_of(loss, epochs=20, patience=5, **changes)
    return trained(problem(), runs_of(problem()), training, torch.float64, loss_path=HERE)


def test_an_imported_function_trains_as_the_built_in_loss_does():
    for ours, built_in in zip(train(**own("weighted")), train(), strict=True):
        np.testing.assert_allclose(ours.test_scores, built_in.test_scores, atol=1e-3)


def test_an_imported_module_takes_its_params():
    unshifted, shifted = (train(**own("Shifted"), params={"start": start})[0] for start in (0, 2))
    assert unshifted.test_scores.mean() > shifted.test_scores.mean()


@pytest.mark.parametrize("stratified", [True, False])
def test_an_imported_loss_may_ask_for_row_indices(stratified):
    batch = {"size": 32, "stratified": stratified}
    built_in = train("elr", params={"weighted": False}, batch=batch)
    for one, other in zip(train(**own("EarlyLearning"), batch=batch), built_in, strict=True):
        np.testing.assert_allclose(one.test_scores, other.test_scores, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unreduced", "one number, not shape"),
        ("detached", "no gradient"),
        ("broken", "failed: ZeroDivisionError"),
        ("Shifted", "could not be built"),
    ],
)
def test_a_faulty_imported_loss_is_named(name, message):
    with pytest.raises(UserError, match=message):
        train(**own(name))


@pytest.mark.parametrize(
    ("loss", "changes", "message"),
    [
        ("bce", own("wieghted"), "nearest valid name is 'weighted'"),
        ("bce", own("EarlyLearning") | {"choose_by": "loss"}, "needs `choose_by: auc`"),
        ("bce", {"method": "focall"}, "nearest valid name is 'focal'"),
        ("bce", {"method": "interface"}, "Unknown method"),
        ("bce", {"grid": {"learning_rate": [0.1, -1]}}, "'learning_rate' of the method bce is -1"),
        ("bce", {"model": {"kind": "small", "averaged": 2}}, "need an mlp"),
        ("focal", {"params": {"gama": 1}}, "nearest valid name is 'gamma'"),
        ("gce", {"grid": {"k": [0.5, 0]}}, "'k' of the method gce is 0"),
        ("roll-tpr", {"params": {"fpr": 0.05}}, "takes tpr and spread, not fpr"),
        ("roll-tpr", {"params": {"tpr": 2}}, "`tpr`"),
        ("roll-aoc", {"params": {"thresholds": 1e9}}, "'thresholds' .* 10000"),
        ("roll-aoc", {"params": {"bandwidth": "scott"}}, "'isj' or 'silverman'; or .* number"),
        ("roll-aoc", {"patience": 20}, "takes 100 epochs, .* after 21"),
    ],
)
def test_wrong_settings_are_refused_before_training(loss, changes, message):
    with pytest.raises(UserError, match=message):
        build_learner(training_of(loss, **changes), Resources(loss_path=HERE))


def test_a_learners_code_holds_its_own_loss_and_model_alone():
    def names(loss, **changes):
        used = modules_used(modules_of(training_of(loss, **changes)), tuple(HERE))
        return {name.rpartition(".")[2] for name in used}

    assert {"gce", "fit", "models"} <= names("gce")
    assert not {"bce", "image_models", "roll", "forest"} & names("gce")
    assert {"roll", "image_models"} <= names("roll-aoc", dataset="cifar10n")
    assert "own_losses" in names("bce", **own("weighted"))
    assert "neural" not in names("forest")
