"""Every setting that the docs offer trains a good model.

The classes are normal, with means 2 apart, so the best possible score is known: its AUC is 0.92. An untrained
network is near 0.5, and a fault in training shows as a loss of 0.1 or more. The floor is 0.02 below the best
score's AUC on the same test rows, which leaves room for 200 small steps and which weighted cross-entropy must
also reach.
"""

import functools

import pytest
import torch
from library.support import DENSITIES
from sklearn.metrics import roc_auc_score

import roll

pytestmark = [
    pytest.mark.parametrize("share", [0.1, 0.01]),
    pytest.mark.filterwarnings("ignore:A batch lacks"),
]
STEPS, BATCH, MARGIN = 200, 128, 0.02
OBJECTIVES = {"aoc": roll.AOCLoss, "tpr-at-fpr": roll.TPRAtFPRLoss, "fpr-at-tpr": roll.FPRAtTPRLoss}


@functools.cache
def table(rows, share, columns):
    """Each label moves four features of its own by 1."""
    generator = torch.Generator().manual_seed(rows)
    labels = (torch.rand(rows, columns, generator=generator) < share).float()
    return torch.randn(rows, 4 * columns, generator=generator) + labels.repeat_interleave(4, 1), labels


def assert_trains(loss, share, *, columns=1, batches=None, after_step=lambda: None, steps=STEPS):
    features, labels = table(20_000, share, columns)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = torch.nn.Sequential(
            torch.nn.Linear(4 * columns, 16), torch.nn.ReLU(), torch.nn.Linear(16, columns)
        )
        batches = batches or torch.randint(len(labels), (steps, BATCH))
    optimiser = torch.optim.Adam(model.parameters(), 0.005, fused=True)
    for rows in batches:
        optimiser.zero_grad()
        loss(model(features[rows]), labels[rows]).backward()
        optimiser.step()
        after_step()
    features, labels = table(4000, 0.5 if columns == 1 else 0.1, columns)
    scores, best = model(features).detach(), features.unflatten(1, (columns, 4)).sum(2)
    for column in range(columns):
        floor = roc_auc_score(labels[:, column], best[:, column]) - MARGIN
        assert roc_auc_score(labels[:, column], scores[:, column]) > floor > 0.88


def test_cross_entropy_reaches_the_floor(share):
    assert_trains(torch.nn.BCEWithLogitsLoss(pos_weight=torch.tensor(1 / share - 1)), share)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("density", [name for name in DENSITIES if "torch" not in name])
def test_every_density_with_every_objective(share, density, objective):
    assert_trains(OBJECTIVES[objective](density=DENSITIES[density]()), share)


OPTIONS = {
    "none": roll.AOCLoss,
    "memory": lambda: roll.AOCLoss(memory=64),
    "partial range": lambda: roll.AOCLoss(fpr_range=(0, 0.2)),
    "weighted rates": lambda: roll.AOCLoss(weight=lambda fpr: 1 - fpr),
    "spread of fpr": lambda: roll.TPRAtFPRLoss(spread=0.1),
    "spread of tpr": lambda: roll.FPRAtTPRLoss(spread=0.1),
    "schedule": lambda: roll.AOCLoss(schedule=STEPS // 3),
    "schedule at one point": lambda: roll.FPRAtTPRLoss(schedule=STEPS // 3),
    "plain torch": lambda: roll.AOCLoss(roll.KDE("silverman", backend="torch"), 9),
}


@pytest.mark.parametrize("option", OPTIONS)
def test_every_option(share, option):
    assert_trains(OPTIONS[option](), share)


def test_the_default_on_probabilities(share):
    loss = roll.AOCLoss()
    assert_trains(lambda scores, labels: loss(scores.sigmoid(), labels), share)


def test_beta_on_probabilities(share):
    loss = roll.AOCLoss(roll.Beta(from_logits=False), 19)
    assert_trains(lambda scores, labels: loss(scores.sigmoid(), labels), share)


def test_weights_mask_wrong_labels(share):
    loss, wrong = roll.AOCLoss(), torch.arange(BATCH)[:, None] % 4 == 0
    weight = torch.linspace(0.5, 2, BATCH)[:, None] * ~wrong
    assert_trains(lambda scores, labels: loss(scores, labels.where(~wrong, 1 - labels), weight), share)


@pytest.mark.parametrize(
    ("kind", "moves"), [(roll.AOCLoss, {"thresholds": (5, 99)}), (roll.TPRAtFPRLoss, {"spread": (0.3, 0)})]
)
def test_a_scheduler(share, kind, moves):
    loss = kind()
    assert_trains(loss, share, after_step=roll.Scheduler(loss, STEPS // 3, bandwidth=(32, 1), **moves).step)


def test_multilabel(share):
    assert_trains(roll.AOCLoss(), share, columns=3, steps=2 * STEPS)


@pytest.mark.parametrize("columns", [1, 3])
def test_the_sampler_with_small_batches(share, columns):
    sampler = roll.StratifiedBatchSampler(table(20_000, share, columns)[1], 32)
    assert_trains(roll.AOCLoss(), share, columns=columns, batches=list(sampler)[: 2 * STEPS])
