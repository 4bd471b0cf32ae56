from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from small_runs import LOSSES, job, problem, runs_of, tuned

from rollbench.prepared import Prepared
from rollbench.conditions.splits import TRAIN, VALIDATION
from rollbench.errors import UserError
from rollbench.learners.neural.losses import bce, imported
from rollbench.learners.neural import batches
from rollbench.learners.neural.batches import Part
from rollbench.device import claim_device, claim_slot
from rollbench.learners.neural.draws import Draws
from rollbench.learners.neural.fit import Fit
from rollbench.store.run_records import write_records
from rollbench.learners.neural.features import Data

CPU = torch.device("cpu")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def pictures(rows=96):
    labels = (np.arange(rows) % 3 == 0).astype(np.int8)
    pixels = np.random.default_rng(0).integers(0, 200, (rows, 3, 32, 32)) + 50 * labels[:, None, None, None]
    return Prepared(pixels.astype(np.uint8), labels)


def image_job(loss, dataset="cifar10n"):
    changes = {"epochs": 3, "batch": {"size": 24}, "split": {"shares": [0.5, 0.2, 0.3]}}
    method, settings = job(loss, dataset=dataset, **changes)
    settings["grid"]["learning_rate"] = settings["grid"]["learning_rate"][:2]
    return method, settings


def epoch_of(batch_settings, rows=400):
    _, settings = job("bce", batch=batch_settings)
    prepared = problem(rows)
    part = Part(Data(prepared, settings, CPU), runs_of(prepared, settings), TRAIN)
    return part, list(part.batches(settings["batch"], Draws([0, 0, 1, 1], "batches")))


def test_batches_are_stratified_and_hold_each_row_once():
    part, epoch = epoch_of({"size": 48})
    assert (np.sort(np.hstack([batch.positions for batch in epoch])) == np.arange(200)).all()
    for batch in epoch:
        assert (batch.labels.sum(1) - part.labels.mean(1) * batch.labels.shape[1]).abs().max() < 1.5


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({"size": 64, "drop_remainder": True}, [64] * 3),
        ({"size": 256, "drop_remainder": True}, [200]),
        ({"size": 100, "per_epoch": 5}, [100] * 5),
        ({"size": 50, "per_epoch": 1}, [50]),
    ],
)
def test_batch_sizes(settings, sizes):
    assert [batch.labels.shape[1] for batch in epoch_of(settings)[1]] == sizes


def test_a_shared_matrix_serves_the_batches_that_a_cache_would(monkeypatch):
    _, cached = epoch_of({"size": 48})
    monkeypatch.setattr(batches, "_CACHED_VALUES", 0)
    for one, other in zip(cached, epoch_of({"size": 48})[1], strict=True):
        assert torch.equal(one.inputs, other.inputs)


def test_missing_values_become_the_training_mean():
    _, settings = job("bce")
    prepared = problem()
    prepared.features[::3, 0], prepared.features[:, 1], prepared.features[:, 2] = np.nan, np.nan, 7
    (run,) = runs_of(prepared, settings, [0], [("clean", 0.0)])
    inputs = Part(Data(prepared, settings, CPU), [run], TRAIN).cached[0].numpy()
    known = prepared.features[run.rows(TRAIN), 0]
    np.testing.assert_allclose(
        inputs[:, 0], np.nan_to_num((known - np.nanmean(known)) / np.nanstd(known)), atol=1e-5
    )
    assert not inputs[:, 1:3].any()


class FailsForSeedZero(bce.Method):
    def __init__(self, context):
        super().__init__(context)
        self.positive_weight[torch.tensor(context.seeds) == 0] = torch.nan


def test_failed_runs_are_recorded_and_their_neighbours_go_on(tmp_path):
    method, settings = job("bce", epochs=10)
    prepared = problem()
    runs = runs_of(prepared, settings, range(3), [("clean", 0.0)])
    runs[2] = replace(runs[2], labels=np.where(runs[2].parts == VALIDATION, 0, runs[2].labels))
    assert [run.has_both_classes() for run in runs] == [True, True, False]
    results = tuned(prepared, runs[:2], FailsForSeedZero, settings, tmp_path)
    healthy = tuned(prepared, runs[:2], method, settings, tmp_path)
    np.testing.assert_allclose(results[1].values["scores"], healthy[1].values["scores"], atol=1e-5)

    stamp = {"settings": {"protocol": "p", "dataset": "d", "loss": "l", "training": settings}}
    write_records(tmp_path, runs, dict(zip(runs, results, strict=False)), prepared, stamp)
    assert pq.read_table(tmp_path / "runs.parquet")["status"].to_pylist() == ["diverged", "ok", "lost-class"]
    assert set(pq.read_table(tmp_path / "scores.parquet")["seed"].to_pylist()) == {1}


def test_a_parameter_of_another_objective_is_refused(tmp_path):
    method, settings = job("roll-tpr", params={"fpr": 0.05})
    with pytest.raises(UserError, match="takes tpr and spread, not fpr"):
        tuned(problem(), runs_of(problem(), settings), method, settings, tmp_path)


class Killed(Exception):
    pass


@pytest.mark.parametrize("model", ["mlp", "small"])
@pytest.mark.parametrize("loss", ["roll-aoc", "bce", "libauc"])
def test_a_resumed_job_ends_with_the_same_scores(loss, model, tmp_path, monkeypatch):
    if model == "mlp":
        prepared, (method, settings) = (
            problem(),
            job(loss, epochs=12, patience=2, validate_every=1, batch={"size": 32}),
        )
        runs = runs_of(prepared, settings)
    else:
        prepared, (method, settings) = pictures(), image_job(loss)
        runs = runs_of(prepared, settings, [0], [("symmetric", 0.1)])
    whole = tuned(prepared, runs, method, settings, tmp_path)

    advance, calls = Fit.advance, []

    def dies_every_third_epoch(fit):
        calls.append(None)
        if len(calls) % 3 == 0:
            raise Killed
        advance(fit)

    monkeypatch.setattr(Fit, "advance", dies_every_third_epoch)
    resumed = None
    while resumed is None:
        assert len(calls) < 100
        try:
            resumed = tuned(prepared, runs, method, settings, tmp_path, every_seconds=0)
        except Killed:
            continue
    assert len(calls) > 3
    for one, other in zip(whole, resumed, strict=True):
        for name in ("scores", "history", "epoch"):
            np.testing.assert_array_equal(one.values[name], other.values[name])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("dataset", ["cifar10n", "cifar10n-resnet18"])
def test_image_networks_learn(dataset, device, tmp_path):
    prepared, (method, settings) = pictures(), image_job("bce", dataset)
    settings["grid"]["learning_rate"] = [0.001]
    runs = runs_of(prepared, settings, [0], [("clean", 0.0)])
    assert tuned(prepared, runs, method, settings, tmp_path, device)[0].values["test_auc_by_auc"] > 0.9


@needs_cuda
@pytest.mark.parametrize("loss", LOSSES)
def test_a_stack_on_a_gpu_agrees_with_the_cpu(loss, tmp_path):
    prepared, (method, settings) = problem(), job(loss, epochs=10)
    runs = runs_of(prepared, settings)
    both = [
        tuned(prepared, runs, method, settings, tmp_path, device, torch.float64) for device in ("cpu", "cuda")
    ]
    for on_cpu, on_gpu in zip(*both, strict=True):
        np.testing.assert_allclose(on_gpu.values["scores"], on_cpu.values["scores"], atol=1e-2)


def test_each_job_gets_a_card_to_itself(tmp_path):
    with claim_slot(["0", "1"], tmp_path) as first:
        with claim_slot(["0", "1"], tmp_path) as second:
            assert (first, second) == (0, 1)
        with claim_slot(["0", "1"], tmp_path) as third:
            assert third == 1


def test_a_missing_card_is_named():
    with pytest.raises(UserError, match="'cuda:99'"), claim_device("cuda:99"):
        pass


OWN_LOSSES = """
import torch

def weighted(scores, labels):
    weight = (labels == 0).sum() / (labels == 1).sum()
    return torch.nn.functional.binary_cross_entropy_with_logits(scores, labels, pos_weight=weight)

class Shifted(torch.nn.Module):
    def __init__(self, start):
        super().__init__()
        self.shift = torch.nn.Parameter(torch.tensor(float(start)))

    def forward(self, scores, labels):
        return (scores + self.shift - labels).square().mean()

def unreduced(scores, labels):
    return scores - labels

def detached(scores, labels):
    return scores.detach().abs().sum()

def broken(scores, labels):
    return 1 / 0
"""


@pytest.fixture
def train_own(tmp_path, monkeypatch):
    (tmp_path / "own_losses.py").write_text(OWN_LOSSES)
    monkeypatch.syspath_prepend(tmp_path)

    def train(name, **params):
        method, settings = job("bce", epochs=20, patience=5, params=params)
        method = imported.Method if name else method
        settings["import"] = f"own_losses:{name}"
        return tuned(problem(), runs_of(problem(), settings), method, settings, tmp_path)

    return train


def test_an_imported_function_trains_as_the_built_in_loss_does(train_own):
    for own, built_in in zip(train_own("weighted"), train_own(None), strict=True):
        np.testing.assert_allclose(own.values["scores"], built_in.values["scores"], atol=1e-3)


def test_an_imported_module_takes_its_params(train_own):
    assert (
        train_own("Shifted", start=0)[0].values["scores"].mean()
        > train_own("Shifted", start=2)[0].values["scores"].mean()
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("unreduced", "one number, not shape"),
        ("detached", "no gradient"),
        ("broken", "failed: ZeroDivisionError"),
        ("wieghted", "nearest valid name is 'weighted'"),
        ("Shifted", "could not be built"),
    ],
)
def test_a_faulty_imported_loss_is_named(train_own, name, message):
    with pytest.raises(UserError, match=message):
        train_own(name)
