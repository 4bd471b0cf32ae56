"""How well `roll.AOCLoss()` trains, beside weighted cross-entropy and the thesis's scheduled loss.

    python benchmarks/default_loss.py tables ADBENCH_FOLDER [--seeds 2]
    python benchmarks/default_loss.py cifar CIFAR_BATCHES_FOLDER CIFAR-10_human.pt FEATURES.npy

Every loss gets the same network, steps and three learning rates. Validation labels as wrong as the training
labels choose the rate and the epoch. Both commands leave out the data on which the default was chosen, unless
--chosen-on asks for just that. FEATURES.npy keeps the images' embedding, which the first call makes.
"""

import argparse
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from sklearn.metrics import average_precision_score

from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import injected, load_config
from rollbench.bench.experiment.preparations import preparation
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collections.cifar10n import CLASSES, read_cifar, read_label_sets
from rollbench.bench.sources.embedding.backbones import BACKBONES
from rollbench.bench.sources.embedding.images import load_embedder
from rollbench.bench.sources.fetching.inputs import Input
from rollbench.bench.sources.prepare import prepare
from rollbench.learners.data import TEST
from rollbench.learners.loading import build_learner
from rollbench.learners.neural.batches import Part
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.fit import Fit
from rollbench.learners.neural.stacks import plan_stacks
from rollbench.learners.switches import Resources
from rollbench.stats.auc import auc

LOSSES = ("bce", "roll-default", "roll-aoc")
CHOSEN_ON = (
    *("yeast4", "car-good", "page-blocks0", "saheart", "haberman", "contraceptive", "pc1", "cm1", "german"),
    *("mammography", "cardiotocography", "letter-outlier", "airplane", "bird", "deer", "ship"),
)
# With 1,500 features each, these would take longer than all the other tables.
TOO_WIDE = ("hiva", "internet-ads")
# Under `budgeted`, these are 100 steps.
SHORT_EPOCHS = 5
# Longer than the published heads train, so that the last step shows what a loss memorises.
HEADS = {"epochs": 20, "grid": {"learning_rate": [0.001, 0.003, 0.01]}}
CIFAR = {"dataset_settings": {"cifar10n-classes": {"protocols": {"controlled": HEADS}}}}
STOPPED, SHORT, LAST = "early stopping", "100 steps", "last step"


def trained(prepared, runs, training):
    """For each run and way to stop, the test AUC and average precision at the rate that validation chose."""
    training = training.model_copy(update={"record_every": training.epochs})
    learner, data = build_learner(training, Resources()), Data(prepared.arrays, training, torch.device("cpu"))
    tried = defaultdict(list)
    for stack in plan_stacks(data, runs, learner.candidates, resident=True):
        fit, weights = Fit(data, stack, learner.method), {}
        while not fit.finished:
            fit.advance()
            if fit.epoch == SHORT_EPOCHS:
                weights[SHORT] = [tensor.clone() for tensor in fit.best["auc"].snapshot]
        weights |= {
            LAST: [tensor.clone() for tensor in fit.model.snapshot()],
            STOPPED: fit.best["auc"].snapshot,
        }
        test = Part(data, stack.runs, TEST, stack.sharing)
        for way, snapshot in weights.items():
            fit.model.restore(snapshot)
            merits = auc(fit.score(fit.validation, fit.masks("test")).numpy(), fit.validation.host_labels)
            scores = fit.score(test, fit.masks("test")).numpy()
            for run, *outcome in zip(stack.runs, merits, scores, test.host_labels, strict=True):
                tried[run, way].append(outcome)
    chosen = {key: max(outcomes, key=lambda outcome: outcome[0]) for key, outcomes in tried.items()}
    return {
        key: {"AUC": auc(scores, labels), "AP": average_precision_score(labels, scores)}
        for key, (_, scores, labels) in chosen.items()
    }


def tables(catalogue, options):
    conditions = [("clean", 0.0), *injected(catalogue.config.targets["wide"].noise)]
    for name in catalogue.members(["packaged", "adbench"]):
        if (name in CHOSEN_ON) == options.chosen_on and name not in TOO_WIDE:
            prepared = prepare(preparation(catalogue, name, "raw"))
            runs = draw_runs(prepared, catalogue.drawing("budgeted", name), range(options.seeds), conditions)
            yield "budgeted", name, prepared, [run for run in runs if run.has_both_classes()]


def cifar_classes(catalogue, options):
    cifar = read_cifar(Input(identity="", paths=sorted(map(str, options.folder.glob("*_batch*")))))
    if not options.features.exists():
        revision = BACKBONES["resnet18"].revision
        weights = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors", revision=revision)
        embedder = load_embedder("resnet18", Path(weights), 64)
        np.save(
            options.features, torch.cat([embedder(part) for part in torch.from_numpy(cifar.images).split(64)])
        )
    features = np.load(options.features)
    worst = np.concatenate([read_label_sets(options.labels)["worst"], cifar.classes[cifar.is_test]])
    for number, kind in enumerate(CLASSES):
        if (kind in CHOSEN_ON) == options.chosen_on:
            clean, noisy = ((classes == number).astype(np.int8) for classes in (cifar.classes, worst))
            prepared = Prepared(features, clean, {"worst": noisy}, official_test=cifar.is_test)
            drawing = catalogue.drawing("controlled", name := f"cifar10n-{kind}")
            runs = draw_runs(prepared, drawing, range(options.seeds), [("clean", 0.0), ("worst", 0.0)])
            yield "controlled", name, prepared, runs


def print_gains(results):
    """In thousandths, with the standard error over data sets."""
    print("\n| Labels | Stop | Metric | bce | Default less bce | roll-aoc less bce | Default less roll-aoc |")
    print("|---" * 7 + "|")
    for row, by_loss in results.items():
        bce, default, thesis = (
            np.array([np.mean(runs) for runs in by_loss[loss].values()]) for loss in LOSSES
        )
        gains = [
            f"{1000 * gain.mean():.1f} ± {1000 * gain.std(ddof=1) / np.sqrt(len(gain)):.1f}"
            for gain in (default - bce, thesis - bce, default - thesis)
        ]
        # A short run would have given the thesis's loss a shorter schedule.
        gains = [gains[0], "", ""] if SHORT in row else gains
        print("|", " | ".join([*row, f"{bce.mean():.3f}", *gains]), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["tables", "cifar"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("labels", type=Path, nargs="?")
    parser.add_argument("features", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--chosen-on", action="store_true")
    options = parser.parse_args()
    on_tables = options.kind == "tables"
    if not (on_tables or options.features):
        parser.error("cifar needs a folder, the labels' file and a file for the features")
    catalogue = Catalogue(load_config({"sources": {"adbench": str(options.folder)}} if on_tables else CIFAR))
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    warnings.filterwarnings("ignore", "A batch lacks")

    results = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for protocol, name, prepared, runs in (tables if on_tables else cifar_classes)(catalogue, options):
        for loss in LOSSES:
            for (run, way), metrics in trained(
                prepared, runs, catalogue.training(protocol, name, loss)
            ).items():
                for metric, value in metrics.items():
                    if on_tables or way != SHORT:
                        labels = "clean" if run.noise == "clean" else "wrong"
                        results[labels, way, metric][loss][name].append(value)
        for labels in ("clean", "wrong"):
            means = (f"{loss} {np.mean(results[labels, STOPPED, 'AUC'][loss][name]):.4f}" for loss in LOSSES)
            print(f"{name}, {labels} labels:", *means, flush=True)
    print_gains(dict(sorted(results.items())))


if __name__ == "__main__":
    main()
