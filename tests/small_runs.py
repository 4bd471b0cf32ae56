"""Small made-up problems, with the settings that config.yaml really gives each loss."""

import importlib

import numpy as np
import torch
import yaml

from rollbench.conditions.noise import noisy_labels
from rollbench.prepared import Prepared
from rollbench.conditions.splits import split_rows
from rollbench.locations import ROOT
from rollbench.experiment.catalogue import Catalogue
from rollbench.experiment.config import checked, merged
from rollbench.learners.neural.checkpoint import Checkpoint
from rollbench.learners.neural.features import Data, Run
from rollbench.learners.neural.tuning import tune

DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))
LOSSES = DEFAULTS["losses"]
CONDITIONS = [("clean", 0.0), ("symmetric", 0.2)]


def catalogue(**config):
    return Catalogue(checked(merged(DEFAULTS, config)))


def problem(rows=120, features=5, seed=0):
    rng = np.random.default_rng(seed)
    labels = (np.arange(rows) % 4 == 0).astype(np.int8)
    values = rng.normal(size=(rows, features)) + labels[:, None]
    return Prepared((values * rng.uniform(1, 50, features)).astype(np.float32), labels)


def job(loss, protocol="controlled", dataset="pima", **changes):
    """The method's class and the settings."""
    names = catalogue()
    method = importlib.import_module(f"rollbench.learners.neural.losses.{names.losses[loss]['method']}").Method
    return method, merged(names.settings(protocol, dataset, loss), changes)


def runs_of(prepared, settings, seeds=(0, 1), conditions=CONDITIONS):
    runs = []
    for seed in seeds:
        parts = split_rows(prepared, settings["split"], seed)
        for kind, rate in conditions:
            runs.append(Run(seed, kind, rate, parts, noisy_labels(prepared, parts, kind, rate, seed)))
    return runs


def tuned(prepared, runs, method, settings, folder, device="cpu", dtype=torch.float32, every_seconds=1e9):
    device = torch.device(device)
    checkpoint = Checkpoint(folder / "checkpoint.pt", every_seconds, device)
    results = tune(Data(prepared, settings, device, dtype), runs, method, settings, checkpoint)
    return [results[run] for run in runs]
