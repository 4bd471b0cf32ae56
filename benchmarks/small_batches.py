"""What serves rare positives in small batches: random batches, a memory of scores, or the sampler.

python benchmarks/small_batches.py [ADBench's 23_mammography.npz]
"""

import itertools
import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

import roll

SHARES, BATCHES, SEEDS, STEPS = (0.005, 0.03), (32, 64), 5, 600
# Each way's memory, and whether it takes the sampler.
WAYS = {
    "Random batches": (0, False),
    "memory=16": (16, False),
    "memory=1024": (1024, False),
    "Sampler": (0, True),
}

# Features and labels to train on, then to test on.
Split = tuple[Tensor, Tensor, Tensor, Tensor]


def synthetic(columns: int, share: float) -> Split:
    """Each label moves ten features of its own by half a standard deviation."""
    labels = (torch.rand(28_000, columns) < share).float()
    features = torch.randn(28_000, 10 * columns) + 0.5 * labels.repeat_interleave(10, 1)
    return features[:8000], labels[:8000], features[8000:], labels[8000:]


def mammography(path: str, share: float) -> Split:
    """One class of the training part is thinned to the wanted share."""
    features, labels = (torch.tensor(np.load(path)[name]).float() for name in "Xy")
    train, test = torch.randperm(len(labels)).tensor_split([7000])
    positives, negatives = train[labels[train] == 1], train[labels[train] == 0]
    count = min(len(positives), round(len(negatives) * share / (1 - share)))
    train = torch.cat([positives[:count], negatives[: round(count * (1 - share) / share)]])
    return features[train], labels[train, None], features[test], labels[test, None]


def trained_auc(draw: Callable[[], Split], batch: int, memory: int, stratified: bool, seed: int) -> float:
    torch.manual_seed(seed)
    features, labels, test_features, test_labels = draw()
    model = torch.nn.Sequential(
        torch.nn.Linear(features.shape[1], 32), torch.nn.ReLU(), torch.nn.Linear(32, labels.shape[1])
    )
    optimiser, loss = (
        torch.optim.Adam(model.parameters(), 1e-3, fused=True),
        roll.AOCLoss(roll.KDE(), memory=memory),
    )
    sampler = roll.StratifiedBatchSampler(labels, batch, seed=seed)
    epochs = itertools.chain.from_iterable(itertools.repeat(sampler))
    for rows in itertools.islice(epochs, STEPS) if stratified else torch.randint(len(labels), (STEPS, batch)):
        optimiser.zero_grad()
        loss(model(features[rows]), labels[rows]).backward()
        optimiser.step()
    return roc_auc_score(test_labels, model(test_features).detach())


def main() -> None:
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "A batch lacks")
    tables = {"Synthetic": partial(synthetic, 1), "Synthetic, 4 labels": partial(synthetic, 4)}
    if len(sys.argv) > 1:
        tables["mammography"] = partial(mammography, sys.argv[1])
    print("| Table | Positives | Batch |", " | ".join(WAYS), "|\n" + "|---" * (3 + len(WAYS)) + "|")
    for name, share, batch in itertools.product(tables, SHARES, BATCHES):
        draw = partial(tables[name], share)
        means = [
            np.mean([trained_auc(draw, batch, *way, seed) for seed in range(SEEDS)]) for way in WAYS.values()
        ]
        print(
            f"| {name} | {share:.1%} | {batch} |", " | ".join(f"{auc:.3f}" for auc in means), "|", flush=True
        )


if __name__ == "__main__":
    main()
