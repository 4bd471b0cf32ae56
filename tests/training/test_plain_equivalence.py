"""A run in a stack equals the same run trained alone, by an ordinary module and optimiser."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch
from libauc.losses import AUCMLoss
from libauc.optimizers import PESG
from small_runs import LOSSES, job, problem, runs_of
from torch import nn

import roll
from rollbench.conditions.splits import TRAIN
from rollbench.learners.neural.losses.base import Context
from rollbench.randomness import stream
from rollbench.learners.neural.draws import Draws
from rollbench.learners.neural.fit import Fit
from rollbench.learners.neural.models import initial_weights, layer_widths
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.tuning import at_point, grid_points

STEPS = 20


def from_definition(name, weight):
    def loss(scores, labels):
        if name == "pairwise-sigmoid":
            return (scores[labels == 0][:, None] - scores[labels == 1]).sigmoid().mean()
        p = scores.sigmoid()
        q, m = torch.where(labels == 1, p, 1 - p), (p - 0.05).clamp(min=0)
        rows = {
            "bce": -q.log(),
            "focal": -((1 - q) ** 2) * q.log(),
            "gce": (1 - q**0.7) / 0.7,
            "mae": 1 - q,
            "asl": torch.where(labels == 1, -p.log(), -(m**4) * (1 - m).log()),
        }[name]
        return torch.where(labels == 1, weight * rows, rows).mean()

    return loss


def plain_network(settings, features, seed):
    widths = layer_widths(settings["model"], features)
    layers = [layer for n, m in pairwise(widths) for layer in (nn.Linear(n, m), nn.ReLU())]
    network = nn.Sequential(*layers[:-1]).double()
    nn.utils.vector_to_parameters(torch.from_numpy(initial_weights(widths, seed)), network.parameters())
    return network


def plain_libauc(network, settings, seed):
    params = settings["params"]
    margin_loss = AUCMLoss(margin=1.0, version=params["version"], device="cpu")
    for name in ("a", "b", "alpha"):
        getattr(margin_loss, name).data = torch.zeros(1, dtype=torch.float64)
    options = {"lr": settings["learning_rate"], "mode": params["mode"], "weight_decay": 1e-5}
    pesg = PESG(list(network.parameters()), margin_loss, device="cpu", verbose=False, **options)
    rng = stream(seed, "optimiser")
    for reference in pesg.model_ref:
        reference.copy_(torch.from_numpy(rng.normal(0, 0.01, reference.shape)))

    def after_step(step):
        if step in [share * STEPS for share in params["cuts"]]:
            pesg.update_regularizer(decay_factor=10)

    return lambda scores, labels: margin_loss(scores.sigmoid(), labels), pesg, after_step


def plain_standard(name, network, settings, weight):
    kind = {"adam": torch.optim.Adam, "rmsprop": torch.optim.RMSprop}[settings["optimiser"]["name"]]
    optimiser = kind(network.parameters(), lr=settings["learning_rate"], weight_decay=1e-5)
    schedulers = [torch.optim.lr_scheduler.StepLR(optimiser, settings["optimiser"]["halve_every"] or 99, 0.5)]
    if name.startswith("roll"):
        params = settings["params"]
        density = roll.KDE(scale=params["bandwidth_scale"])
        loss = (
            roll.AOCLoss(density=density) if name == "roll-aoc" else roll.FPRAtTPRLoss(0.9, density=density)
        )
        steps = params.get("schedule_epochs", 7)
        schedulers.append(roll.Scheduler(loss, steps, bandwidth=(32, 1), every=params["schedule_every"]))
    else:
        loss = from_definition(name, weight)
    return loss, optimiser, lambda step: [scheduler.step() for scheduler in schedulers]


def train_alone(name, prepared, run, settings):
    rows = run.rows(TRAIN)
    values = prepared.features.astype(float)
    basis = values if settings["standardise"] == "all" else values[rows]
    inputs = torch.from_numpy((values[rows] - basis.mean(0)) / basis.std(0))
    labels = torch.from_numpy(run.labels[rows]).double()
    counted = prepared.labels if settings["class_weight"] == "clean" else run.labels[rows]
    network = plain_network(settings, inputs.shape[1], run.seed)
    if name.startswith("libauc"):
        loss, optimiser, after_step = plain_libauc(network, settings, run.seed)
    else:
        loss, optimiser, after_step = plain_standard(
            name, network, settings, (1 - counted.mean()) / counted.mean()
        )
    masks = Draws([run.seed], "dropout")
    for step in range(1, STEPS + 1):
        optimiser.zero_grad()
        loss(network(masks.dropout(inputs[None], 0.1)[0])[:, 0], labels).backward()
        optimiser.step()
        after_step(step)
    return nn.utils.parameters_to_vector(network.parameters()).detach()


@pytest.mark.parametrize(
    ("name", "protocol"), [*product(LOSSES, ["controlled", "thesis"]), ("libauc-sgd", "controlled")]
)
def test_a_stacked_run_equals_the_run_alone(name, protocol):
    method, settings = job(name, protocol, epochs=STEPS)
    if settings["optimiser"]["halve_every"]:
        settings["optimiser"]["halve_every"] = 8
        settings["params"] |= {"schedule_epochs": 10, "schedule_every": 2}
    settings = at_point(settings, grid_points(settings["grid"])[-1])
    # A narrower network collapses to equal scores, where LibAUC's v2 counts zeros that rounding decides.
    prepared = problem(features=16)
    runs = runs_of(prepared, settings)
    fit = Fit(Data(prepared, settings, torch.device("cpu"), torch.float64), runs, method, settings)
    start = fit.model.weights.detach().clone()
    while not fit.finished:
        fit.advance()

    assert (fit.model.weights - start).abs().amax(1).min() > 1e-3
    for run, stacked in zip(runs, fit.model.weights.detach(), strict=True):
        np.testing.assert_allclose(stacked, train_alone(name, prepared, run, settings), rtol=0, atol=1e-6)


def test_the_margin_loss_gives_libaucs_check_value():
    method, settings = job("libauc")
    objective = method(Context(settings, [0], torch.ones(1, 1)))
    objective.a, objective.b, objective.alpha = (torch.tensor([[value]]) for value in (0.6, 0.3, 0.5))
    scores = torch.tensor([[0.1, 0.4, 0.35, 0.8]]).logit()
    assert objective.losses(scores, torch.tensor([[0.0, 0, 1, 1]])).item() == pytest.approx(0.1253125)


def test_pairwise_blocks_cover_every_pair_once():
    method, settings = job("pairwise-sigmoid")
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(3, 1000, generator=generator, dtype=torch.float64, requires_grad=True)
    labels = (torch.rand(3, 1000, generator=generator) < torch.tensor([[0.02], [0.5], [0.3]])).double()
    ours = method(Context(settings, [0] * 3, torch.ones(3, 1))).losses(scores, labels)
    defined = torch.stack(list(map(from_definition("pairwise-sigmoid", None), scores, labels)))
    torch.testing.assert_close(ours, defined)
    torch.testing.assert_close(*(torch.autograd.grad(value.sum(), scores) for value in (ours, defined)))
