"""Everything on one GPU: the losses, a ResNet-18 step, and the trainer beside a plain eager loop.

    python benchmarks/gpu.py [losses] [tables] [images]

The data are made up, in the sizes of the wide benchmark's tables and of CIFAR-10N.
"""

import argparse
import statistics
import time
from functools import partial

import gpu_losses
import numpy as np
import torch
from trainer_speed import plain_fit, plain_loss

from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import injected, load_config
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TRAIN, VALIDATION
from rollbench.learners.loading import build_learner
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.fit import Fit
from rollbench.learners.neural.image_models import ImageModel
from rollbench.learners.neural.learner import steady
from rollbench.learners.neural.replay import recordable
from rollbench.learners.neural.selection import device_auc
from rollbench.learners.neural.stacks import plan_stacks
from rollbench.learners.switches import Resources

DEVICE = torch.device("cuda", 0)
BOTH_WAYS = ("bce", "roll-aoc")
TABLES = {(12_000, 40): None, (3_845, 1_617): BOTH_WAYS}
IMAGES, EPOCHS = 50_000, 5
CONFIG = load_config()
CATALOGUE = Catalogue(CONFIG)


def seconds(work):
    torch.cuda.synchronize()
    started = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - started


def made_up_table(rows, features):
    rng = np.random.default_rng(0)
    labels = (rng.random(rows) < 0.1).astype(np.int8)
    return Prepared((rng.normal(size=(rows, features)) + 0.3 * labels[:, None]).astype(np.float32), labels)


def fit_all(training, prepared, runs):
    return list(build_learner(training, Resources(device=str(DEVICE))).fit(prepared.arrays, runs))


def print_tables():
    """One job of `wide`, from the arrays on the host to the test scores. Recording the step is counted."""
    print(f"\n{'Fits of 600 steps a second':44}{'stacked':>9}{'plain':>9}{'step, ms':>10}")
    conditions = [("clean", 0.0), *injected(CONFIG.wide.noise)]
    for shape, losses in TABLES.items():
        prepared = made_up_table(*shape)
        runs = draw_runs(
            prepared, CATALOGUE.drawing("budgeted", "pima"), range(CONFIG.wide.seeds), conditions
        )
        for loss in losses or filter(CATALOGUE.is_network, CONFIG.wide.losses):
            training = CATALOGUE.training("budgeted", "pima", loss)
            brief = training.model_copy(update={"epochs": 1})
            fits, results = len(runs) * len(training.grid["learning_rate"]), []
            fit_all(brief, prepared, runs)
            stacked = fits / seconds(lambda: results.extend(fit_all(training, prepared, runs)))  # noqa: B023
            step, plain = fits * results[0][1].measured["step_microseconds"] / 1000, ""
            if loss in BOTH_WAYS:
                alone = partial(plain_fit, prepared.features, runs[0], loss, rate=0.003, device=DEVICE)
                alone(brief)
                plain = f"{1 / seconds(partial(alone, training)):.1f}"
            name = f"{shape[0]:,} x {shape[1]:,}, {fits} fits, {loss}"
            print(f"{name:44}{stacked:9.0f}{plain:>9}{step:10.2f}", flush=True)


def plain_epochs(prepared, run, loss_name, training):
    """With the data on the card, bfloat16 and channels last, as the trainer has them."""
    model = ImageModel(training.model, 0, torch.empty(0, device=DEVICE))
    images, labels = (
        torch.from_numpy(prepared.features).to(DEVICE),
        torch.from_numpy(run.labels).to(DEVICE).float(),
    )
    train, validation = (torch.from_numpy(run.rows(part)).to(DEVICE) for part in (TRAIN, VALIDATION))
    optimiser = torch.optim.Adam(model.parameters(), 0.001, fused=True)
    loss, end_epoch = plain_loss(loss_name, labels[train], training.epochs)

    def scores(rows, training):
        return model.scores((images[None, rows] - 128.0) / 64, None, training)[0]

    def epoch():
        for rows in train[torch.randperm(len(train), device=DEVICE)].split(training.batch.size):
            optimiser.zero_grad()
            loss(scores(rows, True), labels[rows]).backward()
            optimiser.step()
        end_epoch()
        with torch.no_grad():
            held_out = torch.cat([scores(rows, False) for rows in validation.split(1024)])
        device_auc(held_out[None], labels[None, validation]).item()

    return [seconds(epoch) for _ in range(EPOCHS)]


def replayed_epochs(prepared, run, loss_name, training):
    learner, data = build_learner(training, Resources()), Data(prepared.arrays, training, DEVICE)
    with steady(training.threads), recordable(DEVICE):
        fit = Fit(data, plan_stacks(data, [run], learner.candidates, resident=True)[0], learner.method)
        return [seconds(fit.advance) for _ in range(EPOCHS)]


def print_images():
    print(f"\n{'An epoch of the small network, s':44}{'trainer':>9}{'plain':>9}")
    rng, count = np.random.default_rng(0), IMAGES + 100
    labels = (np.arange(count) % 10 == 0).astype(np.int8)
    pixels = rng.integers(0, 256, (count, 3, 32, 32), dtype=np.uint8)
    prepared = Prepared(pixels, labels, official_test=np.arange(count) >= IMAGES)
    (run,) = draw_runs(prepared, CATALOGUE.drawing("controlled", "cifar10n"), [0], [("clean", 0.0)])
    for loss in BOTH_WAYS:
        training = CATALOGUE.training("controlled", "cifar10n", loss)
        times = [
            statistics.median(side(prepared, run, loss, training)) for side in (replayed_epochs, plain_epochs)
        ]
        name = f"{len(run.rows(TRAIN)):,} images and {len(run.rows(VALIDATION)):,} scored, {loss}"
        print(f"{name:44}{times[0]:9.3f}{times[1]:9.3f}", flush=True)


def main():
    parts = {"losses": gpu_losses.main, "tables": print_tables, "images": print_images}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts), help="by default, all three")
    chosen = parser.parse_args().parts
    if not set(chosen) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    if not torch.cuda.is_available():
        raise SystemExit("This benchmark needs a CUDA card.")
    if "losses" not in chosen:
        print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    for name in chosen:
        parts[name]()


if __name__ == "__main__":
    main()
