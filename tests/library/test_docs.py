"""Runs the guide's own lines, in the frameworks that it names."""

import functools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from library.support import assert_same
from sklearn.metrics import roc_auc_score
from torch.utils.checkpoint import checkpoint

import roll

DOCS = Path(__file__).parents[2] / "docs"
GUIDE = (DOCS / "training-with-roll.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^## (.*?)\n.*?```python\n(.*?)```", GUIDE, re.DOTALL | re.MULTILINE))
QUIET = {"accelerator": "cpu", "logger": False, "enable_progress_bar": False, "enable_model_summary": False}

TWO_PROCESSES = f"""
seen, step = [], Ranker.training_step
Ranker.training_step = lambda self, batch: (seen.append(batch), step(self, batch))[1]
ranker, trainer = fit(1, devices=2, strategy="ddp", **{QUIET})
result = seen, ranker.state_dict(), trainer.callback_metrics["validation_loss"]
torch.save(result, f"{{trainer.global_rank}}.pt")
"""


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with torch.random.fork_rng(devices=[]):
        yield


@functools.cache
def after_the_plain_loop():
    exec(EXAMPLES["A plain loop"], names := {"__name__": "guide"})
    return names


def run(heading):
    names = dict(after_the_plain_loop())
    torch.manual_seed(0)
    exec(EXAMPLES[heading], names)
    return names


def auc(model, rows):
    return roc_auc_score(rows.tensors[1], model(rows.tensors[0]).detach())


def test_every_public_name_is_documented():
    page = (DOCS / "losses.md").read_text(encoding="utf-8")
    assert [name for name in roll.__all__ if not re.search(rf"`(roll\.)?{name}[.(]", page)] == []


def test_the_plain_loop_learns_and_its_validation_loss_is_the_epochs():
    names = run("Validation")
    assert auc(names["model"], names["test"]) > 0.85
    assert names["validation_loss"].item() == pytest.approx(
        1 - auc(names["model"], names["held_out"]), abs=0.02
    )


def test_calibrated_scores_do_not_mislead_torchmetrics():
    metrics = pytest.importorskip("torchmetrics.functional.classification")
    names = run("Probabilities and a threshold")
    labels, probabilities = names["test"].tensors[1], names["probabilities"][:, 0]
    assert metrics.binary_auroc(probabilities, labels.long()) == pytest.approx(
        auc(names["model"], names["test"]), abs=1e-4
    )
    assert probabilities.mean().item() == pytest.approx(0.03, abs=0.01)
    assert names["flagged"][labels == 0].float().mean().item() == pytest.approx(0.05, abs=0.02)


def test_activation_checkpointing_gives_the_same_gradient():
    names = after_the_plain_loop()
    model, (x, y) = names["network"](), names["train"][:256]
    loss, parameters = roll.AOCLoss(schedule=100), list(model.parameters())
    checkpoint(lambda x: loss(model(x), y), x, use_reentrant=False).backward()
    value = roll.AOCLoss(schedule=100)(model(x), y)
    assert_same([parameter.grad for parameter in parameters], torch.autograd.grad(value, parameters), 0)
    assert loss.schedule.multiplier == 32


@pytest.mark.filterwarnings("ignore")
def test_lightning_learns_and_resumes_as_if_it_had_not_stopped():
    pytest.importorskip("lightning")
    names = run("Lightning")
    torch.manual_seed(0)
    whole, trainer = names["fit"](10, **QUIET)
    assert auc(whole.network, names["test"]) > 0.85
    assert trainer.callback_metrics["validation_loss"] < 0.2
    torch.manual_seed(0)
    names["fit"](2, **QUIET)[1].save_checkpoint("stopped.ckpt")
    assert_same(names["fit"](10, "stopped.ckpt", **QUIET)[0].state_dict(), whole.state_dict(), 0)


@pytest.mark.on_request
def test_lightning_shares_the_samplers_batches_between_two_processes():
    pytest.importorskip("lightning")
    Path("train.py").write_text(EXAMPLES["A plain loop"] + EXAMPLES["Lightning"] + TWO_PROCESSES)
    loopback = {"MASTER_ADDR": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    environment = {**os.environ, **loopback, "PYTHONPATH": str(Path(roll.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "train.py"], env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    (seen, *learnt), (also_seen, *also_learnt) = (torch.load(f"{rank}.pt") for rank in range(2))
    assert_same(learnt, also_learnt, 0)
    assert len(seen) == len(also_seen)
    assert all(labels.any() for _, labels in seen + also_seen)
    rows = torch.cat([features for features, _ in seen + also_seen])
    assert len(rows) == len(rows.unique(dim=0)) == 2000


@pytest.mark.filterwarnings("ignore")
def test_skorch_learns():
    pytest.importorskip("skorch")
    names = run("skorch")
    features, labels = names["test"].tensors
    assert roc_auc_score(labels, names["probabilities"]) > 0.85
    assert names["net"].predict_proba(features).shape == (2000, 2)


@pytest.mark.filterwarnings("ignore")
def test_hugging_faces_trainer_learns_and_resumes():
    pytest.importorskip("transformers")
    pytest.importorskip("accelerate")
    fit = run("Hugging Face's Trainer")["fit"]
    tokens = torch.randint(50, (640, 4))
    labels = (tokens < 2).any(1).float()
    rows = [{"input_ids": row, "labels": label} for row, label in zip(tokens, labels, strict=True)]
    whole = fit(rows, 60)
    assert roc_auc_score(labels, whole.predict(rows).predictions) > 0.9
    # The tenth step is in the middle of the schedule.
    assert_same(fit(rows, 60, "checkpoints/checkpoint-10").model.state_dict(), whole.model.state_dict(), 1e-5)
