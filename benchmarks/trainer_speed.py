"""The stacked trainer beside an ordinary PyTorch loop that trains the same runs one at a time.

    python benchmarks/trainer_speed.py [--loss bce|roll-aoc] [--seeds N] [DATASET ...]

Both sides train every seed, noise condition and learning rate of `controlled`, validate on the same schedule
and stop by the same patience, on one thread. Start-up is left out of both.
"""

import argparse
import copy
import importlib
import tempfile
import time
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import torch
import yaml
from torch import nn

import roll
from rollbench.sources import keel
from rollbench.conditions.noise import noisy_labels
from rollbench.conditions.splits import TEST, TRAIN, VALIDATION, split_rows
from rollbench.locations import ROOT
from rollbench.experiment.catalogue import Catalogue
from rollbench.experiment.config import checked
from rollbench.experiment.jobs import training_steps
from rollbench.learners.neural.checkpoint import Checkpoint
from rollbench.learners.neural.models import layer_widths
from rollbench.learners.neural.features import Data, Run
from rollbench.learners.neural.selection import stack_auc
from rollbench.learners.neural.tuning import tune

CPU = torch.device("cpu")


def plain_fit(features, run, loss_name, settings, rate):
    """The validation and test AUC at the chosen epoch."""
    torch.manual_seed(run.seed)
    train = features[run.rows(TRAIN)]
    inputs = torch.from_numpy((features - train.mean(0)) / train.std(0).clip(1e-12))
    x, y = inputs[run.rows(TRAIN)], torch.from_numpy(run.labels[run.rows(TRAIN)]).float()
    widths = layer_widths(settings["model"], features.shape[1])
    layers = [layer for n, m in pairwise(widths) for layer in (nn.Linear(n, m), nn.ReLU())]
    network = nn.Sequential(nn.Dropout(settings["model"]["input_dropout"]), *layers[:-1], nn.Flatten(0))
    optimiser = torch.optim.Adam(
        network.parameters(), rate, weight_decay=settings["optimiser"]["weight_decay"]
    )
    loss, scheduler = nn.BCEWithLogitsLoss(pos_weight=(1 - y.mean()) / y.mean()), None
    if loss_name == "roll-aoc":
        loss = roll.AOCLoss()
        scheduler = roll.Scheduler(loss, settings["epochs"] // 3, bandwidth=(32, 1))

    def auc(part):
        rows = run.rows(part)
        with torch.no_grad():
            scores = network.eval()(inputs[rows])
        network.train()
        return stack_auc(scores.numpy()[None], run.labels[None, rows])[0]

    best_auc, best_epoch, best_state = -1.0, 0, None
    for epoch in range(1, settings["epochs"] + 1):
        optimiser.zero_grad()
        loss(network(x), y).backward()
        optimiser.step()
        if scheduler:
            scheduler.step()
        if epoch % settings["validate_every"] == 0:
            if (value := auc(VALIDATION)) >= best_auc:
                best_auc, best_epoch, best_state = value, epoch, copy.deepcopy(network.state_dict())
            if epoch - best_epoch >= settings["patience"]:
                break
    network.load_state_dict(best_state)
    return best_auc, auc(TEST)


def plain(prepared, runs, loss_name, job):
    settings = job["training"]
    rates = settings["grid"]["learning_rate"]
    fits = [[plain_fit(prepared.features, run, loss_name, settings, rate) for rate in rates] for run in runs]
    return [max(tried, key=lambda fit: fit[0])[1] for tried in fits]


def stacked(prepared, runs, loss_name, job):
    method, settings = importlib.import_module(job["method"]).Method, job["training"]
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Checkpoint(Path(folder, "unused.pt"), float("inf"), CPU)
        results = tune(Data(prepared, settings, CPU), runs, method, settings, checkpoint)
    return [result.values["test_auc_by_auc"] for result in results.values()]


def main():
    config = checked(yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8")))
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("datasets", nargs="*", default=config["datasets"])
    parser.add_argument("--loss", choices=["bce", "roll-aoc"], default="bce")
    parser.add_argument("--seeds", type=int, default=config["seeds"])
    options = parser.parse_args()
    catalogue = Catalogue(config | {"seeds": options.seeds})
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    totals = np.zeros(2)
    print(f"{'':14}{'plain, s':>10}{'stacked, s':>12}{'ratio':>8}{'plain AUC':>11}{'stacked AUC':>13}")
    for position, name in enumerate(options.datasets):
        step = training_steps(catalogue, "controlled", name, options.loss)[0]
        prepare, splits = step.needs
        prepared, runs = keel.load(Path(prepare.paths["file"])), []
        for seed, (kind, rate) in product(step.settings["seeds"], step.settings["conditions"]):
            parts = split_rows(prepared, splits.settings["split"], seed)
            runs.append(Run(seed, kind, rate, parts, noisy_labels(prepared, parts, kind, rate, seed)))
        runs = [run for run in runs if run.has_both_classes()]
        seconds, aucs = [], []
        for side in (plain, stacked):
            if position == 0:
                side(prepared, runs[:1], options.loss, step.settings)
            started = time.process_time()
            aucs.append(np.mean(side(prepared, runs, options.loss, step.settings)))
            seconds.append(time.process_time() - started)
        totals += seconds
        ratio = seconds[0] / seconds[1]
        print(
            f"{name:14}{seconds[0]:10.1f}{seconds[1]:12.1f}{ratio:8.1f}{aucs[0]:11.3f}{aucs[1]:13.3f}",
            flush=True,
        )
    print(f"{'all':14}{totals[0]:10.1f}{totals[1]:12.1f}{totals[0] / totals[1]:8.1f}")


if __name__ == "__main__":
    main()
