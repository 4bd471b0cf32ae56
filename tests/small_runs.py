"""Small made-up problems, with the settings that config.yaml really gives each loss."""

from functools import cache

import numpy as np
import torch

from rollbench.base.layers import merged, read_layer
from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import DEFAULT_CONFIG, load_config
from rollbench.bench.prepared import Prepared
from rollbench.learners.loading import build_learner
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.fit import Fit
from rollbench.learners.neural.stacks import plan_stacks
from rollbench.learners.switches import Resources, Training

DEFAULTS = read_layer(DEFAULT_CONFIG)
LOSSES = DEFAULTS["losses"]
NEWER_LOSSES = ["roll-default", "bce-unweighted", "bce-smoothed", "sce", "forward", "elr"]
CONDITIONS = [("clean", 0.0), ("symmetric", 0.2)]


def catalogue(**config):
    return Catalogue(load_config(config))


@cache
def default_catalogue():
    """Every loss picks its epoch in one way, unless a test of the trainer asks for the other."""
    return catalogue(protocol_settings={"controlled": {"choose_by": "auc"}})


def problem(rows=120, features=5, seed=0):
    rng = np.random.default_rng(seed)
    labels = (np.arange(rows) % 4 == 0).astype(np.int8)
    values = rng.normal(size=(rows, features)) + labels[:, None]
    return Prepared((values * rng.uniform(1, 50, features)).astype(np.float32), labels)


def pictures(rows=96):
    labels = (np.arange(rows) % 3 == 0).astype(np.int8)
    pixels = np.random.default_rng(0).integers(0, 200, (rows, 3, 32, 32)) + 50 * labels[:, None, None, None]
    return Prepared(pixels.astype(np.uint8), labels)


def training_of(loss, protocol="controlled", dataset="pima", **changes):
    training = default_catalogue().training(protocol, dataset, loss)
    return Training.model_validate(merged(training.model_dump(), {"threads": 1}, changes))


def runs_of(prepared, seeds=(0, 1), conditions=CONDITIONS):
    return draw_runs(prepared, Drawing(), seeds, conditions)


def trained(prepared, runs, training, dtype=torch.float32, **resources):
    learner = build_learner(training, Resources(**resources))
    learner.dtype = dtype
    results = dict(learner.fit(prepared.arrays, runs))
    return [results[run] for run in runs]


def first_fit(prepared, runs, training, dtype=torch.float32, resident=None, device="cpu"):
    """The first stack that the learner would train, before its first step."""
    learner = build_learner(training, Resources())
    data = Data(prepared.arrays, training, torch.device(device), dtype)
    resident = not training.batch.stratified if resident is None else resident
    return Fit(data, plan_stacks(data, runs, learner.candidates, resident)[0], learner.method)


def image_training(loss, dataset="cifar10n", **changes):
    rates = training_of(loss).grid["learning_rate"][:2]
    brief = {"epochs": 3, "batch": {"size": 24}, "grid": {"learning_rate": rates}}
    return training_of(loss, dataset=dataset, **merged(brief, changes))
