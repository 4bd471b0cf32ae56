"""The trainer's compiled kernels beside autograd: both passes of one network, on one thread.

python benchmarks/mlp_speed.py
"""

import statistics
import time

import torch

from rollbench.learners.neural.models import CompiledMLP, StackedMLP
from rollbench.learners.switches import Network

NETWORKS, ROWS, REPEATS = 15, 1024, 7
#: Features, and the share of values that are not their column's commonest.
INPUTS = [(36, 1), (122, 1), (1024, 1), (287, 0.29), (1617, 0.18)]


def microseconds(kind, inputs):
    model = kind(Network(), inputs.shape[2], [(seed, 0) for seed in range(NETWORKS)], inputs)
    slopes, times = torch.randn(NETWORKS, ROWS), []
    for _ in range(REPEATS):
        started = time.process_time()
        torch.autograd.grad(model.scores(inputs, None, training=True), model.weights, slopes)
        times.append(time.process_time() - started)
    return 1e6 * statistics.median(times) / NETWORKS


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"{'features':>8}{'uncommon':>10}{'autograd, us':>14}{'kernels, us':>13}")
    for features, share in INPUTS:
        values = torch.randn(1, ROWS, features)
        inputs = torch.where(torch.rand_like(values) < share, values, torch.randn(features))
        autograd, kernels = (microseconds(kind, inputs) for kind in (StackedMLP, CompiledMLP))
        print(f"{features:8}{share:10.0%}{autograd:14.0f}{kernels:13.0f}")


if __name__ == "__main__":
    main()
