"""A run in a stack equals the same run trained alone, by an ordinary module and optimiser."""

import copy
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from libauc.losses import AUCMLoss
from libauc.optimizers import PESG
from library import oracle
from scipy.stats import rankdata
from small_runs import LOSSES, NEWER_LOSSES, first_fit, problem, runs_of, training_of
from torch import nn
from torch.optim.lr_scheduler import MultiplicativeLR, StepLR

import roll
from rollbench.base.randomness import stream
from rollbench.learners.data import TRAIN
from rollbench.learners.neural.batches import Part
from rollbench.learners.neural.draws import Draws, ResidentDraws
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.losses import pairwise_sigmoid
from rollbench.learners.neural.models import initial_weights, layer_widths

CPU = torch.device("cpu")


class Defined:
    """Each loss as its paper writes it, from probabilities."""

    def __init__(self, name, weight=1, detach_focus=False):
        self.name, self.weight, self.detach_focus = name, weight, detach_focus
        self.targets, self.r0, self.r1 = torch.zeros(1000, 2, dtype=torch.float64), 0, 0

    def __call__(self, scores, labels, rows=None):
        if self.name == "roll-default":
            return oracle.pairs(scores, labels, None, (2, 1 / 3))
        if self.name == "pairwise-sigmoid":
            return (scores[labels == 0][:, None] - scores[labels == 1]).sigmoid().mean()
        p = scores.sigmoid()
        self.last = p.detach().sort().values, int(labels.sum())
        q, m = torch.where(labels == 1, p, 1 - p), (p - 0.05).clamp(min=0)
        if self.name == "bce-unweighted":
            return nn.functional.binary_cross_entropy(p, labels)
        noisy = self.r0 + (1 - self.r0 - self.r1) * p
        values = {
            "bce": lambda: -q.log(),
            "focal": lambda: -((1 - q) ** 2) * q.log(),
            "gce": lambda: (1 - q**0.7) / 0.7,
            "mae": lambda: 1 - q,
            "asl": lambda: torch.where(
                labels == 1, -p.log(), -((m.detach() if self.detach_focus else m) ** 4) * (1 - m).log()
            ),
            "bce-smoothed": lambda: nn.functional.cross_entropy(
                torch.stack([0 * scores, scores], 1), labels.long(), label_smoothing=0.1, reduction="none"
            ),
            "sce": lambda: -0.1 * q.log() + 9.21 * (1 - q),
            "forward": lambda: nn.functional.binary_cross_entropy(noisy, labels, reduction="none"),
            "elr": lambda: -q.log() + 3 * self.regulariser(p.clamp(1e-4, 1 - 1e-4), rows),
        }[self.name]()
        return torch.where(labels == 1, self.weight * values, values).mean()

    def regulariser(self, p, rows):
        both = torch.stack([1 - p, p], 1)
        self.targets[rows] = 0.7 * self.targets[rows] + 0.3 * both.detach()
        return (1 - (self.targets[rows] * both).sum(1)).log()

    def estimate_flip_rates(self):
        p, positives = self.last
        self.r0, self.r1 = p[int(0.03 * (len(p) - positives))], 1 - p[-1 - int(0.03 * positives)]


def plain_network(training, features, member):
    widths = layer_widths(training.model, features)
    layers = [layer for n, m in pairwise(widths) for layer in (nn.Linear(n, m), nn.ReLU())]
    network = nn.Sequential(*layers[:-1]).double()
    start = initial_weights(widths, member.run.seed, member.network)
    nn.utils.vector_to_parameters(torch.from_numpy(start), network.parameters())
    return network


def plain_libauc(network, training, member):
    params, rate = training.params, member.candidate.learning_rate
    margin_loss = AUCMLoss(margin=1.0, version=params["version"], device="cpu")
    for name in ("a", "b", "alpha"):
        getattr(margin_loss, name).data = torch.zeros(1, dtype=torch.float64)
    options = {"lr": rate, "mode": params["mode"], "weight_decay": 1e-5}
    pesg = PESG(list(network.parameters()), margin_loss, device="cpu", verbose=False, **options)

    def widen_its_state():
        """PESG keeps this in float32, whatever the network's precision."""
        for tensor in (*pesg.model_ref, *pesg.model_acc):
            tensor.data = tensor.data.double()

    widen_its_state()
    rng = stream(member.run.seed, "optimiser")
    for reference in pesg.model_ref:
        reference.copy_(torch.from_numpy(rng.normal(0, 0.01, reference.shape)))

    def after_epoch(epoch):
        if epoch in [round(share * training.epochs) for share in params["cuts"]]:
            pesg.update_regularizer(decay_factor=10)
            widen_its_state()

    return lambda scores, labels, rows: margin_loss(scores.sigmoid(), labels), pesg, after_epoch


def plain_standard(name, network, training, member, weight):
    settings, params, third = training.optimiser, training.params, round(training.epochs / 3)
    kind = {"adam": torch.optim.Adam, "rmsprop": torch.optim.RMSprop}[settings.name]
    kind = torch.optim.AdamW if settings.decoupled_weight_decay else kind
    decay = settings.decoupled_weight_decay or settings.weight_decay
    optimiser = kind(network.parameters(), lr=member.candidate.learning_rate, weight_decay=decay)
    if training.method != "fitted_roc":
        loss = Defined(name, weight, params.get("detach_focus"))
        initial = copy.deepcopy(network.state_dict())

        def after_epoch(epoch):
            if name == "forward" and epoch == 1:
                loss.estimate_flip_rates()
                network.load_state_dict(initial)
                optimiser.state.clear()

        return loss, optimiser, after_epoch
    density = roll.KDE(scale=params["bandwidth_scale"])
    loss = roll.AOCLoss(density=density) if name == "roll-aoc" else roll.FPRAtTPRLoss(0.9, density=density)
    steps = params.get("schedule_epochs", third)
    scheduler = roll.Scheduler(loss, steps, bandwidth=(32, 1), every=params["schedule_every"])
    return lambda scores, labels, rows: loss(scores, labels), optimiser, lambda epoch: scheduler.step()


def train_alone(name, prepared, member, training, resident):
    run, settings, third = member.run, training.optimiser, round(training.epochs / 3)
    rows, values = run.rows(TRAIN), prepared.features.astype(float)
    own = rankdata(values[rows], axis=0) if training.rank_features else values[rows]
    basis = values if training.standardise == "all" else own
    inputs = torch.from_numpy((own - basis.mean(0)) / basis.std(0))
    labels = torch.from_numpy(run.labels[rows]).double()
    counted = prepared.labels if training.class_weight == "clean" else run.labels[rows]
    network = plain_network(training, inputs.shape[1], member)
    if name.startswith("libauc"):
        loss, optimiser, after_epoch = plain_libauc(network, training, member)
    else:
        weight = (1 - counted.mean()) / counted.mean()
        loss, optimiser, after_epoch = plain_standard(name, network, training, member, weight)
    schedulers = [
        StepLR(optimiser, settings.halve_every or 99, 0.5),
        MultiplicativeLR(optimiser, lambda epoch: settings.decay_to ** ((epoch <= third) / third)),
    ]
    masks = ResidentDraws([run.seed], "dropout", CPU) if resident else Draws([run.seed], "dropout")
    part, order = Part(Data(prepared.arrays, training, CPU), [run], TRAIN), Draws([run.seed], "batches")
    for epoch in range(1, training.epochs + 1):
        for (batch,) in part.epoch(training.batch, order):
            optimiser.zero_grad()
            values = masks.dropout(inputs[None, batch], training.model.input_dropout)[0]
            for layer in network:
                values = layer(values)
                if isinstance(layer, nn.ReLU):
                    values = masks.dropout(values.T[None], training.model.dropout)[0].T
            loss(values[:, 0], labels[batch], batch).backward()
            optimiser.step()
        after_epoch(epoch)
        for scheduler in schedulers:
            scheduler.step()
    return nn.utils.parameters_to_vector(network.parameters()).detach()


def assert_equal_to_plain(name, training, resident):
    # A narrower network collapses to equal scores, where LibAUC's v2 counts zeros that rounding decides.
    prepared = problem(features=16)
    fit = first_fit(prepared, runs_of(prepared), training, torch.float64, resident)
    start = fit.model.weights.detach().clone()
    while not fit.finished:
        fit.advance()
    assert (fit.model.weights - start).abs().amax(1).min() > 1e-3
    for member, stacked in list(zip(fit.stack.members, fit.model.weights.detach(), strict=True))[::2]:
        alone = train_alone(name, prepared, member, training, resident)
        np.testing.assert_allclose(stacked, alone, rtol=0, atol=1e-6)
    return fit


@pytest.mark.parametrize(
    ("name", "protocol"), [*product(LOSSES, ["controlled", "thesis"]), ("libauc-sgd", "controlled")]
)
def test_a_stacked_run_equals_the_run_alone(name, protocol):
    usual = training_of(name, protocol)
    changes = {"epochs": 20, "grid": {"learning_rate": usual.grid["learning_rate"][-1]}}
    if usual.optimiser.halve_every:
        changes |= {"optimiser": {"halve_every": 8}, "params": {"schedule_epochs": 10, "schedule_every": 2}}
    assert_equal_to_plain(name, training_of(name, protocol, **changes), resident=False)


@pytest.mark.parametrize(
    ("name", "protocol", "changes"),
    [
        *((name, "budgeted", {}) for name in [*LOSSES, *NEWER_LOSSES, "libauc-sgd"]),
        ("bce", "budgeted-decaying-step", {}),
        # LibAUC's class prior is a float32, and PESG's highest rate magnifies its rounding past 1e-6.
        ("libauc", "budgeted-decaying-step", {"grid": {"learning_rate": [0.003, 0.01, 0.03]}}),
        ("bce", "budgeted-decay", {"optimiser": {"weight_decay": 0}}),
        ("bce", "budgeted-decay", {"optimiser": {"weight_decay": 0}, "grid": {"learning_rate": 0.01}}),
        ("bce", "budgeted-ranked", {}),
        ("bce", "budgeted", {"model": {"averaged": 3}, "grid": {"learning_rate": 0.01}}),
        ("bce", "budgeted", {"model": {"hidden": [9, 7, 5], "dropout": 0.3}}),
        ("bce", "budgeted", {"model": {"hidden": [9, 7, 5], "input_dropout": 0}}),
        ("bce", "budgeted", {"model": {"hidden": [9]}}),
        ("bce", "budgeted", {"model": {"hidden": []}}),
        ("roll-aoc", "controlled", {}),
        ("elr", "controlled", {"optimiser": {"name": "rmsprop", "halve_every": 2}}),
    ],
)
def test_a_run_in_a_resident_stack_equals_the_run_alone(name, protocol, changes):
    """This is the path of a GPU, here on CPU tensors. All rates and conditions are in the one stack."""
    training = training_of(name, protocol, epochs=6, batch={"size": 25, "per_epoch": 3}, **changes)
    fit = assert_equal_to_plain(name, training, resident=True)
    assert len(fit.stack.members) == 12 or "grid" in changes


def objective_of(name):
    return first_fit(problem(), runs_of(problem()), training_of(name)).objective


def test_the_margin_loss_gives_libaucs_check_value():
    objective = objective_of("libauc")
    objective.a, objective.b, objective.alpha = (torch.tensor([[value]]) for value in (0.6, 0.3, 0.5))
    scores = torch.tensor([[0.1, 0.4, 0.35, 0.8]]).logit()
    assert objective.losses(scores, torch.tensor([[0.0, 0, 1, 1]])).item() == pytest.approx(0.1253125)


@pytest.mark.parametrize("name", NEWER_LOSSES)
def test_a_loss_has_the_value_of_its_formula(name):
    objective = objective_of(name)
    scores = torch.linspace(-4, 3, 240).view(4, 60)
    labels, rows = (torch.arange(240) % 3 == 0).float().view(4, 60), torch.arange(60).expand(4, 60)
    values = objective.step_losses(scores, labels, rows)
    batches = zip(scores.double(), labels.double(), rows, strict=True)
    for value, weight, batch in zip(values, objective.positive_weight, batches, strict=True):
        assert value.item() == pytest.approx(Defined(name, weight)(*batch).item(), rel=1e-5)


@pytest.mark.parametrize("as_on_a_gpu", [False, True])
def test_pairwise_blocks_cover_every_pair_once(as_on_a_gpu, monkeypatch):
    if as_on_a_gpu:
        monkeypatch.setattr(pairwise_sigmoid, "_GPU_PAIRS", 400_000)
        monkeypatch.setattr(
            pairwise_sigmoid, "_counted_blocks", lambda *_: pairwise_sigmoid._all_blocks(3, 1000)
        )
    generator = torch.Generator().manual_seed(0)
    scores = torch.randn(3, 1000, generator=generator, dtype=torch.float64, requires_grad=True)
    labels = (torch.rand(3, 1000, generator=generator) < torch.tensor([[0.02], [0.5], [0.3]])).double()
    ours = objective_of("pairwise-sigmoid").losses(scores, labels)
    defined = torch.stack(list(map(Defined("pairwise-sigmoid"), scores, labels)))
    torch.testing.assert_close(ours, defined)
    torch.testing.assert_close(*(torch.autograd.grad(value.sum(), scores) for value in (ours, defined)))
