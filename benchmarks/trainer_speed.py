"""The stacked trainer beside an ordinary PyTorch loop that trains the same runs one at a time.

    python benchmarks/trainer_speed.py [--loss bce|roll-aoc] [--protocol controlled|budgeted] [DATASET ...]

Both sides train every seed, noise condition and learning rate, validate on the same schedule and stop by the
same patience, on one thread. Start-up is left out of both.
"""

import argparse
import copy
import math
import time
from itertools import pairwise

import numpy as np
import torch
from torch import nn

import roll
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import injected, load_config
from rollbench.bench.experiment.preparations import preparation
from rollbench.bench.sources.prepare import prepare
from rollbench.learners.data import TEST, TRAIN, VALIDATION
from rollbench.learners.loading import build_learner
from rollbench.learners.neural.models import layer_widths
from rollbench.learners.switches import Resources
from rollbench.stats.auc import auc


def plain_loss(name, labels, epochs):
    """The loss, and what to call after each epoch."""
    if name == "bce":
        return nn.BCEWithLogitsLoss(pos_weight=(1 - labels.mean()) / labels.mean()), lambda: None
    loss = roll.AOCLoss(roll.KDE())
    return loss, roll.Scheduler(loss, max(1, epochs // 3), bandwidth=(32, 1)).step


def plain_fit(features, run, loss_name, training, rate, device="cpu"):
    """The validation and test AUC at the chosen epoch."""
    torch.manual_seed(run.seed)
    rows = run.rows(TRAIN)
    standardised = (features - np.nanmean(features[rows], 0)) / np.nanstd(features[rows], 0).clip(1e-12)
    inputs = torch.from_numpy(np.nan_to_num(standardised)).to(device)
    x, y = inputs[rows], torch.from_numpy(run.labels[rows]).to(inputs)
    widths = layer_widths(training.model, features.shape[1])
    layers = [layer for n, m in pairwise(widths) for layer in (nn.Linear(n, m), nn.ReLU())]
    network = nn.Sequential(nn.Dropout(training.model.input_dropout), *layers[:-1], nn.Flatten(0)).to(device)
    optimiser = torch.optim.Adam(network.parameters(), rate, weight_decay=training.optimiser.weight_decay)
    loss, end_epoch = plain_loss(loss_name, y, training.epochs)

    def auc_on(part):
        rows = run.rows(part)
        with torch.no_grad():
            scores = network.eval()(inputs[rows])
        network.train()
        return auc(scores.cpu().numpy(), run.labels[rows])

    best_auc, best_epoch, best_state, size = -1.0, 0, None, training.batch.size
    for epoch in range(1, training.epochs + 1):
        for _ in range(training.batch.per_epoch or math.ceil(len(x) / size)):
            batch = torch.randperm(len(x), device=device)[:size] if len(x) > size else slice(None)
            optimiser.zero_grad()
            loss(network(x[batch]), y[batch]).backward()
            optimiser.step()
        end_epoch()
        if epoch % training.validate_every == 0:
            if (value := auc_on(VALIDATION)) >= best_auc:
                best_auc, best_epoch, best_state = value, epoch, copy.deepcopy(network.state_dict())
            if epoch - best_epoch >= (training.patience or math.inf):
                break
    network.load_state_dict(best_state)
    return best_auc, auc_on(TEST)


def plain(prepared, runs, loss_name, training):
    rates = training.grid["learning_rate"]
    fits = [[plain_fit(prepared.features, run, loss_name, training, rate) for rate in rates] for run in runs]
    return [max(tried, key=lambda fit: fit[0])[1] for tried in fits]


def stacked(prepared, runs, loss_name, training):
    results = build_learner(training, Resources()).fit(prepared.arrays, runs)
    return [fitted.measured["test_auc_by_auc"] for _, fitted in results]


def main():
    config = load_config()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", nargs="*", default=config.datasets)
    parser.add_argument("--loss", choices=["bce", "roll-aoc"], default="bce")
    parser.add_argument("--protocol", choices=["controlled", "budgeted"], default="controlled")
    parser.add_argument("--seeds", type=int)
    options = parser.parse_args()
    catalogue, target = Catalogue(config), config.wide if options.protocol == "budgeted" else config
    seeds, conditions = range(options.seeds or target.seeds), [("clean", 0.0), *injected(target.noise)]
    torch.set_num_threads(1)

    totals = np.zeros(2)
    print(f"{'':14}{'plain, s':>10}{'stacked, s':>12}{'ratio':>8}{'plain AUC':>11}{'stacked AUC':>13}")
    for position, name in enumerate(options.datasets):
        prepared = prepare(preparation(catalogue, name, "raw"))
        training = catalogue.training(options.protocol, name, options.loss)
        runs = draw_runs(prepared, catalogue.drawing(options.protocol, name), seeds, conditions)
        runs = [run for run in runs if run.has_both_classes()]
        seconds, aucs = [], []
        for side in (plain, stacked):
            if position == 0:
                side(prepared, runs[:1], options.loss, training)
            torch.set_flush_denormal(True)
            started = time.process_time()
            aucs.append(np.mean(side(prepared, runs, options.loss, training)))
            seconds.append(time.process_time() - started)
        totals += seconds
        times = f"{seconds[0]:10.1f}{seconds[1]:12.1f}{seconds[0] / seconds[1]:8.1f}"
        print(f"{name:14}{times}{aucs[0]:11.3f}{aucs[1]:13.3f}", flush=True)
    print(f"{'all':14}{totals[0]:10.1f}{totals[1]:12.1f}{totals[0] / totals[1]:8.1f}")


if __name__ == "__main__":
    main()
