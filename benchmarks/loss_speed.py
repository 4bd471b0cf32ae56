"""Time forward plus backward of the losses on one thread, beside cross-entropy."""

import math
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import torch
from libauc.losses import AUCMLoss
from torch import Tensor

import roll

BATCHES = (256, 4096, 65_536)
STACK_RUNS, STACK_ROWS = 30, (60, 200, 1024)
ROUNDS, ROUND_SECONDS, SPREAD = 7, 0.03, 10

FIRST_CALL = """
import time, torch, roll
scores, labels = torch.randn(256, requires_grad=True), (torch.arange(256) % 5 == 0).float()
start = time.process_time()
roll.{loss}(scores, labels).backward()
print(time.process_time() - start)
"""

Loss = Callable[[Tensor, Tensor], Tensor]


def direct(scores: Tensor, labels: Tensor) -> Tensor:
    """The thesis's loss done the obvious way: bisection over every pair of a threshold and a score."""
    negatives, positives = scores[labels == 0], scores[labels == 1]
    scale0, scale1 = (roll.bandwidth(part) * math.sqrt(3) / math.pi for part in (negatives, positives))
    levels = torch.arange(1, 100)[:, None] / 100

    def cdf(points: Tensor, part: Tensor, scale: Tensor) -> Tensor:
        return ((points - part) / scale).sigmoid().mean(1, keepdim=True)

    with torch.no_grad():
        low, high = negatives.min() - 10 * scale0, negatives.max() + 10 * scale0
        for _ in range(24):
            middle = ((low + high) / 2).expand(99, 1)
            below = cdf(middle, negatives, scale0) < levels
            low, high = torch.where(below, middle, low), torch.where(below, high, middle)
        kernels = ((middle - negatives) / scale0).sigmoid()
        density = (kernels * (1 - kernels)).mean(1, keepdim=True) / scale0
    # One Newton step carries the implicit gradient.
    return cdf(middle - (cdf(middle, negatives, scale0) - levels) / density, positives, scale1).mean()


def make_batch(*shape: int) -> tuple[Tensor, Tensor]:
    """Scores as far apart as training leaves them. Close ones would need a smaller grid."""
    generator = torch.Generator().manual_seed(0)
    labels = (torch.rand(shape, generator=generator) < 0.2).float()
    return (SPREAD * (torch.randn(shape, generator=generator) + labels)).requires_grad_(), labels


def step(loss: Loss, scores: Tensor, labels: Tensor) -> None:
    scores.grad = None
    loss(scores, labels).backward()


def microseconds(losses: dict[str, Loss], scores: Tensor, labels: Tensor) -> dict[str, float]:
    """The best of several rounds of CPU time. The losses take turns, to meet the same conditions."""
    best = dict.fromkeys(losses, math.inf)
    for _ in range(ROUNDS):
        for name, loss in losses.items():
            start, calls = time.process_time(), 0
            while (elapsed := time.process_time() - start) < ROUND_SECONDS:
                step(loss, scores, labels)
                calls += 1
            best[name] = min(best[name], 1e6 * elapsed / calls)
    return best


def print_table(corner: str, columns: dict[int, dict[str, str]]) -> None:
    print(f"\n| {corner} |", " | ".join(f"{size:,}" for size in columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} |", " | ".join(column[name] for column in columns.values()), "|")


def first_call(loss: str) -> float:
    """Seconds of processor time in a new process with an empty cache, as after an install."""
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", FIRST_CALL.format(loss=loss)]
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        return float(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def by_column(loss: Loss, scores: Tensor, labels: Tensor) -> Tensor:
    return loss(scores.T, labels.T)


def main() -> None:
    torch.set_num_threads(1)
    ours: dict[str, Loss] = {
        "AOCLoss()": roll.AOCLoss(),
        "FPRAtTPRLoss()": roll.FPRAtTPRLoss(),
        "AOCLoss, KDE": roll.AOCLoss(roll.KDE()),
        "AOCLoss, adaptive KDE": roll.AOCLoss(roll.KDE(adaptive=True)),
        "AOCLoss, Gaussian": roll.AOCLoss(roll.Gaussian()),
        "AOCLoss, Beta": roll.AOCLoss(roll.Beta()),
    }
    aucm = AUCMLoss(version="v1", device="cpu")
    losses = {
        "BCEWithLogitsLoss": torch.nn.BCEWithLogitsLoss(),
        **ours,
        "LibAUC AUCM": lambda scores, labels: aucm(scores.sigmoid(), labels),
        "Direct algorithm": direct,
    }
    torch.testing.assert_close(direct(*make_batch(256)), roll.AOCLoss(roll.KDE())(*make_batch(256)))

    single, stacked = {}, {}
    # The default loss goes first and alone, since the others' large temporaries change how malloc behaves.
    first = {name: losses[name] for name in ("BCEWithLogitsLoss", "AOCLoss()")}
    fresh = {rows: microseconds(first, *make_batch(rows)) for rows in BATCHES}
    for rows in BATCHES:
        times = microseconds(
            {name: loss for name, loss in losses.items() if name not in first}, *make_batch(rows)
        )
        times = fresh[rows] | times
        single[rows] = {
            name: f"{t:,.0f} ({t / times['BCEWithLogitsLoss']:.1f}x)" for name, t in times.items()
        }
    print_table("Microseconds (times BCE), by batch", single)

    for rows in STACK_ROWS:
        columnwise: dict[str, Loss] = {name: partial(by_column, loss) for name, loss in ours.items()}
        times = microseconds(columnwise, *make_batch(STACK_RUNS, rows))
        stacked[rows] = {name: f"{t / STACK_RUNS:.0f}" for name, t in times.items()}
    print_table(f"Microseconds a column of {STACK_RUNS}, by rows", stacked)

    million = make_batch(10**6)
    tracemalloc.start()
    step(roll.AOCLoss(), *million)
    _, peak = tracemalloc.get_traced_memory()
    print(f"\nPeak of NumPy and Numba memory for a million scores: {peak / 1e6:.0f} MB")
    for name in ("AOCLoss()", "AOCLoss(roll.KDE())"):
        print(f"The first call of {name}: {first_call(name):.1f} s")


if __name__ == "__main__":
    main()
