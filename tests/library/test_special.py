import numpy as np
import pytest
import torch
from scipy import special, stats

from roll.special import betainc, betaincinv, logit_cdf, logit_quantile

SHAPES = [0.05, 0.5, 1, 3, 40, 1e3, 1e6]
GRID = [array.ravel() for array in np.meshgrid(SHAPES, SHAPES, [1e-6, 0.01, 0.3, 0.5, 0.8, 0.99])]


def leaves(*arrays):
    return [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in arrays]


def test_values_match_scipy():
    a, b, level = GRID
    x = special.betaincinv(a, b, level)
    np.testing.assert_allclose(betaincinv(*leaves(a, b, level)).detach(), x, rtol=1e-8)
    np.testing.assert_allclose(betainc(*leaves(a, b, x)).detach(), special.betainc(a, b, x), rtol=1e-8)


@pytest.mark.parametrize(("ours", "theirs"), [(betainc, special.betainc), (betaincinv, special.betaincinv)])
def test_derivatives_match_differences_of_scipy(ours, theirs):
    a, b, level = GRID
    x = special.betaincinv(a, b, level)
    # Closer to 1, x itself has too few digits for a difference.
    a, b, level, x = (array[x < 1 - 1e-7] for array in (a, b, level, x))
    argument, density = x if ours is betainc else level, stats.beta.pdf(x, a, b)
    inputs = leaves(a, b, argument)
    by_a, by_b, by_argument = torch.autograd.grad(ours(*inputs).sum(), inputs)
    step = 1e-6
    for found, up, down in (
        (by_a.numpy() * a, (a * (1 + step), b), (a * (1 - step), b)),
        (by_b.numpy() * b, (a, b * (1 + step)), (a, b * (1 - step))),
    ):
        expected = (theirs(*up, argument) - theirs(*down, argument)) / (2 * step)
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-8)
    np.testing.assert_allclose(by_argument, density if ours is betainc else 1 / density, rtol=1e-6)


@pytest.mark.parametrize(
    ("a", "b"), [(0.05, 0.05), (0.05, 3), (1, 1), (2, 5), (1e3, 1e3), (40, 1e6), (1e6, 1e6)]
)
def test_gradcheck(a, b):
    x = special.betaincinv(a, b, 0.4)
    # Relative changes, since one absolute step cannot suit every size.
    for function, argument in ((betainc, x), (betaincinv, 0.4)):
        assert torch.autograd.gradcheck(
            lambda p, q, r, f=function, c=argument: f(a * p, b * q, c * r), leaves(1, 1, 1), eps=1e-5
        )


def test_logit_space_holds_quantiles_that_round_to_0_or_1():
    generator = np.random.default_rng(0)
    a = 10 ** generator.uniform(-8, 7, 500)
    b, level = a * 10 ** generator.uniform(0, 100, 500), generator.uniform(0.001, 0.999, 500)
    for shapes in (leaves(a, b), leaves(b, a), leaves(a, a[::-1].copy())):
        quantiles = logit_quantile(*shapes, torch.tensor(level))
        np.testing.assert_allclose(logit_cdf(*shapes, quantiles).detach(), level, atol=1e-6)
        assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(quantiles.sum(), shapes))


@pytest.mark.parametrize("function", [betainc, betaincinv])
def test_ends_domain_broadcasting_and_types(function):
    inputs = leaves(2, [[3], [4]], [0, 1])
    values = function(*inputs)
    assert values.tolist() == [[0, 1], [0, 1]]
    assert all(gradient.eq(0).all() for gradient in torch.autograd.grad(values.sum(), inputs))
    assert function(torch.tensor([0, -1, torch.nan, torch.inf]), 1, 0.5).isnan().all()
    assert function(1, 1, torch.tensor([-0.1, 1.1, torch.nan])).isnan().all()
    torch.testing.assert_close(function(1, 1, torch.tensor(0.25)), torch.tensor(0.25))
