import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score
from small_runs import first_fit, image_training, pictures, problem, runs_of, trained, training_of

from rollbench.bench.prepared import Prepared
from rollbench.bench.runs.run_records import Provenance, recorded
from rollbench.learners.data import TEST, TRAIN, VALIDATION
from rollbench.learners.neural import batches
from rollbench.learners.neural.batches import Part
from rollbench.learners.neural.draws import Draws, ResidentDraws
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.fit import Fit
from rollbench.learners.neural.losses import bce

CPU = torch.device("cpu")
CLEAN = [("clean", 0.0)]
BRIEF = {"epochs": 6, "batch": {"per_epoch": 5}}


def epoch_of(batch_settings, rows=400):
    training, prepared = training_of("bce", batch=batch_settings), problem(rows)
    part = Part(Data(prepared.arrays, training, CPU), runs_of(prepared), TRAIN)
    return part, list(map(part.batch, part.epoch(training.batch, Draws([0, 0, 1, 1], "batches"))))


def test_batches_are_stratified_and_hold_each_row_once():
    part, epoch = epoch_of({"size": 48})
    assert (np.sort(np.hstack([batch.indices for batch in epoch])) == np.arange(200)).all()
    for batch in epoch:
        assert (batch.labels.sum(1) - part.labels.mean(1) * batch.labels.shape[1]).abs().max() < 1.5


@pytest.mark.parametrize(
    ("settings", "sizes"),
    [
        ({"size": 64, "drop_remainder": True}, [64] * 3),
        ({"size": 256, "drop_remainder": True}, [200]),
        ({"size": 100, "per_epoch": 5}, [100] * 5),
        ({"size": 50, "per_epoch": 1}, [50]),
        ({"size": 256, "per_epoch": 2, "stratified": False}, [200] * 2),
    ],
)
def test_batch_sizes(settings, sizes):
    assert [batch.labels.shape[1] for batch in epoch_of(settings)[1]] == sizes


@pytest.mark.parametrize("rows", [100, 2500])
def test_budgeted_takes_600_steps_however_many_rows_there_are(rows):
    prepared = problem(rows)
    training = training_of("bce", "budgeted", model={"hidden": []})
    fit = first_fit(prepared, runs_of(prepared, [0], CLEAN), training)
    while not fit.finished:
        fit.advance()
    assert fit.optimiser.steps[0] == 600


def test_a_shared_matrix_serves_the_batches_that_a_cache_would(monkeypatch):
    _, cached = epoch_of({"size": 48})
    monkeypatch.setattr(batches, "_CACHED_VALUES", 0)
    for one, other in zip(cached, epoch_of({"size": 48})[1], strict=True):
        assert torch.equal(one.inputs, other.inputs)


def test_resident_masks_drop_each_value_at_the_rate_and_independently():
    draws = ResidentDraws([0, 1], "dropout", CPU)
    masks = np.array([draws.dropout(torch.ones(2, 10, 8), 0.25).flatten() for _ in range(2000)])
    assert set(masks.flat) == {0, np.float32(1 / 0.75)}
    np.testing.assert_allclose((masks == 0).mean(0), 0.25, atol=0.04)
    across_values_and_steps = np.corrcoef(np.hstack([masks[1:], masks[:-1]]).T)
    assert np.abs(across_values_and_steps - np.eye(320)).max() < 0.12


def test_large_masks_do_not_depend_on_the_order_of_the_seeds():
    ordered, reversed_ = (
        ResidentDraws(seeds, "dropout", CPU).dropout(torch.ones(2, 100, 80), 0.5)
        for seeds in ([0, 1], [1, 0])
    )
    assert torch.equal(ordered, reversed_.flip(0)) and not torch.equal(ordered, reversed_)


def test_missing_values_become_the_training_mean():
    prepared = problem()
    prepared.features[::3, 0], prepared.features[:, 1], prepared.features[:, 2] = np.nan, np.nan, 7
    (run,) = runs_of(prepared, [0], CLEAN)
    inputs = Part(Data(prepared.arrays, training_of("bce"), CPU), [run], TRAIN).cached[0].numpy()
    known = prepared.features[run.rows(TRAIN), 0]
    np.testing.assert_allclose(
        inputs[:, 0], np.nan_to_num((known - np.nanmean(known)) / np.nanstd(known)), atol=1e-5
    )
    assert not inputs[:, 1:3].any()


@pytest.mark.parametrize("protocol", ["controlled", "budgeted", "budgeted-ranked", "budgeted-averaged"])
def test_the_scorer_gives_the_test_scores(protocol):
    prepared = problem(600)
    prepared.features[::3, 0], prepared.features[:, 1], prepared.features[:, 2] = np.nan, np.nan, 7
    runs = runs_of(prepared)
    for run, fitted in zip(runs, trained(prepared, runs, training_of("bce", protocol, **BRIEF)), strict=True):
        scores = fitted.scorer.score(prepared.features)
        np.testing.assert_allclose(scores[run.parts == TEST], fitted.test_scores, atol=1e-4)
        held_out = run.parts == VALIDATION
        auc = roc_auc_score(run.labels[held_out], scores[held_out])
        assert fitted.validation_auc == pytest.approx(auc, abs=1e-3)
        assert fitted.scorer.score(prepared.features[:0]).shape == (0,)


def test_scorers_and_the_loader_need_no_torch():
    modules = "sys, rollbench.learners.loading, rollbench.learners.neural.networks"
    subprocess.run([sys.executable, "-c", f"import {modules}; assert 'torch' not in sys.modules"], check=True)


def test_ranks_undo_a_skew_that_defeats_standardising():
    plain = problem(600)
    skewed = Prepared(np.exp(8 * plain.features / plain.features.std(0)), plain.labels)
    standard, ranked = (
        trained(skewed, runs_of(skewed, [0], CLEAN), training_of("bce", protocol, **BRIEF))[0]
        for protocol in ("budgeted", "budgeted-ranked")
    )
    assert ranked.measured["test_auc_by_auc"] > max(0.9, standard.measured["test_auc_by_auc"] + 0.05)


def test_runs_may_share_a_seed_but_not_their_rows_and_may_lack_test_rows():
    prepared, training = problem(), training_of("bce", "budgeted-ranked", **BRIEF)
    runs = [
        replace(run, seed=0, parts=np.where(run.parts == TEST, TRAIN, run.parts))
        for run in runs_of(prepared, [0, 1], CLEAN)
    ]
    _, together = trained(prepared, runs, training, torch.float64)
    (alone,) = trained(prepared, runs[1:], training, torch.float64)
    assert together.test_scores.shape == (0,)
    np.testing.assert_allclose(together.scorer.weights, alone.scorer.weights, atol=1e-9)


def test_forward_correction_finds_the_flip_rates():
    rng = np.random.default_rng(0)
    labels = (rng.random(4000) < 0.5).astype(np.int8)
    prepared = Prepared((labels[:, None] + rng.normal(0, 0.05, (4000, 2))).astype(np.float32), labels)
    training = training_of(
        "forward",
        "budgeted",
        params={"weighted": False, "warm_up": 0.3},
        model={"input_dropout": 0},
        grid={"learning_rate": 0.003},
    )
    fit = first_fit(prepared, runs_of(prepared, [0], [("asymmetric", 0.3)]), training)
    for _ in range(9):
        fit.advance()
    np.testing.assert_allclose(fit.objective.flip_rates[0], [0, 0.3], atol=0.08)


@pytest.mark.parametrize("protocol", ["controlled", "budgeted"])
def test_failed_runs_are_recorded_and_their_neighbours_go_on(protocol, monkeypatch):
    class FailsForSeedZero(bce.Method):
        def __init__(self, context):
            super().__init__(context)
            self.positive_weight[torch.tensor(context.seeds) == 0] = torch.nan

    prepared, training = problem(), training_of("bce", protocol, **BRIEF)
    runs = runs_of(prepared, range(3), CLEAN)
    runs[2] = replace(runs[2], labels=np.where(runs[2].parts == VALIDATION, 0, runs[2].labels))
    assert [run.has_both_classes() for run in runs] == [True, True, False]
    healthy = trained(prepared, runs[:2], training)
    monkeypatch.setattr(bce, "Method", FailsForSeedZero)
    results = trained(prepared, runs[:2], training)
    assert (results[0].scorer, results[0].diverged_settings) == (None, 3)
    np.testing.assert_allclose(results[1].test_scores, healthy[1].test_scores, atol=1e-5)

    names = {"protocol": "p", "dataset": "d", "loss": "l"}
    fitted = dict(zip(runs, results, strict=False))
    table, scores, _ = recorded(names, runs, fitted, prepared, Provenance({}, "cpu", "", "")).tables
    assert table["status"].to_pylist() == ["diverged", "ok", "lost-class"]
    assert set(scores["seed"].to_pylist()) == {1}


def test_training_leaves_the_process_as_it_was():
    def state():
        tiny = (torch.tensor(1e-30) * 1e-10).item()
        return (
            torch.get_num_threads(),
            tiny,
            torch.backends.cudnn.deterministic,
            torch.get_rng_state().tolist(),
        )

    before = state()
    own = {"method": "imported", "import_path": "torch.nn:BCEWithLogitsLoss"}
    trained(problem(), runs_of(problem()), training_of("bce", epochs=1, threads=before[0] + 1, **own))
    assert state() == before


class Killed(Exception):
    pass


def die_at(monkeypatch, every):
    advance, calls = Fit.advance, []

    def dying(fit):
        calls.append(None)
        if len(calls) % every == 0:
            raise Killed
        advance(fit)

    monkeypatch.setattr(Fit, "advance", dying)
    return calls


@pytest.mark.parametrize(
    ("loss", "stack"),
    [
        *((loss, stack) for loss in ("roll-aoc", "bce", "libauc") for stack in ("mlp", "small", "resident")),
        ("forward", "mlp"),
        ("elr", "mlp"),
    ],
)
def test_a_resumed_job_ends_with_the_same_scores(loss, stack, tmp_path, monkeypatch):
    if stack == "small":
        prepared, training = pictures(), image_training(loss)
        runs = runs_of(prepared, [0], [("symmetric", 0.1)])
    else:
        batch = {"size": 32, "stratified": stack == "mlp"}
        prepared, training = problem(), training_of(loss, epochs=9, patience=2, validate_every=1, batch=batch)
        runs = runs_of(prepared)
    whole = trained(prepared, runs, training)

    calls, resumed, path = die_at(monkeypatch, 3), None, tmp_path / "checkpoint.pt"
    while resumed is None:
        assert len(calls) < 100
        try:
            resumed = trained(prepared, runs, training, checkpoint=str(path), checkpoint_seconds=0)
        except Killed:
            continue
    assert len(calls) > 3 and not path.exists()
    for one, other in zip(whole, resumed, strict=True):
        np.testing.assert_array_equal(one.test_scores, other.test_scores)
        np.testing.assert_equal(one.history, other.history)
        assert one.measured["epoch"] == other.measured["epoch"]


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:9000] + bytes([b[9000] ^ 1]) + b[9001:]],
    ids=["empty", "cut", "one bit"],
)
def test_a_damaged_checkpoint_is_named_and_training_starts_over(
    damage, tmp_path, monkeypatch, capsys, caplog
):
    path = tmp_path / "checkpoint.pt"
    job = problem(), runs_of(problem()), training_of("bce", epochs=5)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        die_at(patch, 8)
        trained(*job, checkpoint=str(path), checkpoint_seconds=0)
    path.write_bytes(damage(path.read_bytes()))
    for again, whole in zip(trained(*job, checkpoint=str(path)), trained(*job), strict=True):
        np.testing.assert_array_equal(again.test_scores, whole.test_scores)
    assert f"{path} is damaged" in capsys.readouterr().err
    assert f"{path} is damaged" in caplog.text


@pytest.mark.parametrize(
    ("dataset", "stratified"), [("cifar10n", True), ("cifar10n", False), ("cifar10n-resnet18", True)]
)
def test_image_networks_learn(dataset, stratified):
    prepared = pictures()
    training = image_training("bce", dataset, grid={"learning_rate": 0.001}, batch={"stratified": stratified})
    (run,) = runs_of(prepared, [0], CLEAN)
    (fitted,) = trained(prepared, [run], training)
    assert fitted.measured["test_auc_by_auc"] > 0.9
    scores = fitted.scorer.score(prepared.features[run.parts == TEST])
    np.testing.assert_allclose(scores, fitted.test_scores, rtol=1e-4, atol=1e-4)
