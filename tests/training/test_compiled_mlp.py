"""The compiled kernels against autograd."""

import numpy as np
import pytest
import torch
from small_runs import first_fit, problem, runs_of, training_of

from rollbench.learners.neural import mlp_kernels
from rollbench.learners.neural.models import CompiledMLP, PlainMLP, StackedMLP
from rollbench.learners.switches import Network


def mostly_one_value(shape, density, generator):
    values, common = torch.randn(shape, generator=generator), torch.randn(shape[-1], generator=generator)
    return torch.where(torch.rand(shape, generator=generator) < density, values, common)


@pytest.mark.parametrize("seed", range(24))
def test_scores_and_gradients_are_autograds(seed):
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    rows, features = (int(rng.choice([1, 2, 31, 33, 96, 97, 200])) for _ in range(2))
    groups, sharing, layers = map(int, rng.integers(1, 4, 3))
    inputs = mostly_one_value((groups, rows, features), [0, 0.1, 1][seed % 3], generator)
    slopes = torch.randn(groups * sharing, rows, generator=generator)
    starts, results = [(start, 0) for start in range(groups * sharing)], []
    for kind, dtype in ((CompiledMLP, torch.float32), (StackedMLP, torch.float64)):
        model = kind(Network(hidden=[32] * layers), features, starts, torch.empty(0, dtype=dtype))
        scores = model.scores(inputs.to(dtype), None, training=True)
        results.append((scores, *torch.autograd.grad(scores, model.weights, slopes.to(dtype))))
    torch.testing.assert_close(*results, rtol=1e-4, atol=2e-5, check_dtype=False)


@pytest.mark.parametrize(("density", "stored"), [(0.1, 0.1), (1, 0)])
def test_only_inputs_that_are_mostly_one_value_are_compressed(density, stored):
    inputs = mostly_one_value((200, 100), density, torch.Generator().manual_seed(0))
    _, by_row, _ = mlp_kernels.compress(inputs.numpy())
    assert by_row.starts[-1] / inputs.numel() == pytest.approx(stored, abs=0.01)


def test_a_diverged_network_shows_and_spares_its_neighbour():
    model = CompiledMLP(Network(), 5, [(0, 0), (1, 0)], torch.empty(0))
    model.weights.data[0, 0] = torch.nan
    first, second = model.scores(torch.ones(1, 9, 5), None, training=False)
    assert first.isnan().all() and second.isfinite().all()


@pytest.mark.parametrize("loss", ["bce", "roll-aoc"])
def test_budgeted_trains_on_them_as_it_does_on_autograd(loss):
    prepared = problem(300, features=50)
    prepared.features[:] = prepared.features > 1.5 * prepared.features.std(0)
    training = training_of(loss, "budgeted", epochs=3, batch={"size": 100, "per_epoch": 4})
    fits = [
        first_fit(prepared, runs_of(prepared), training, dtype) for dtype in (torch.float32, torch.float64)
    ]
    assert [type(fit.model) for fit in fits] == [CompiledMLP, StackedMLP]
    for fit in fits * 3:
        fit.advance()
    assert (fits[0].model.weights - fits[1].model.weights).abs().quantile(0.9) < 1e-4


@pytest.mark.parametrize("hidden", [[], [1], [32, 32], ["input"] * 3])
@pytest.mark.parametrize("rows", [1, 153])
def test_the_plain_passes_give_autograds_very_bits(hidden, rows):
    generator = torch.Generator().manual_seed(rows)
    inputs, slopes = torch.randn(4, rows, 9, generator=generator), torch.randn(4, rows, generator=generator)
    results = []
    for kind in (PlainMLP, StackedMLP):
        model = kind(Network(hidden=hidden), 9, [(seed, 0) for seed in range(4)], torch.empty(0))
        scores = model.scores(inputs, None, training=True)
        results.append((scores, *torch.autograd.grad(scores, model.weights, slopes)))
    torch.testing.assert_close(*results, rtol=0, atol=0)
