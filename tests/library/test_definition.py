"""Values and gradients against the definition and other outside references."""

import json

import numpy as np
import pytest
import torch
from library import oracle
from library.support import DENSITIES, aoc, assert_same, batch, densities, evaluate
from scipy import stats
from sklearn.metrics import roc_auc_score

import roll

BACKENDS = pytest.mark.parametrize("backend", ["auto", "torch"])
NINTHS = np.arange(1, 10) / 10
OBJECTIVES = {
    "aoc": (lambda d: roll.AOCLoss(d, 9), lambda *fits: oracle.miss_rate(*fits, NINTHS)),
    "partial": (
        lambda d: roll.AOCLoss(d, 9, [0.1, 0.3]),
        lambda *fits: oracle.miss_rate(*fits, 0.1 + 0.2 * NINTHS),
    ),
    "weighted": (
        lambda d: roll.AOCLoss(d, 9, weight=lambda rate: (1 - rate) ** 2),
        lambda *fits: oracle.miss_rate(*fits, NINTHS, (1 - NINTHS) ** 2),
    ),
    "tpr": (lambda d: roll.TPRAtFPRLoss(0.05, d), lambda *fits: oracle.miss_rate(*fits, [0.05])),
    "fpr": (lambda d: roll.FPRAtTPRLoss(0.8, d), lambda *fits: oracle.false_positive_rate(*fits, 0.8)),
}


def fits_for(density, classes):
    """A fit for each class, with the bandwidths frozen at those of the given scores."""
    if isinstance(density, roll.PooledKDE):
        scores, labels = np.concatenate(classes), np.repeat([0, 1], list(map(len, classes)))
        width = oracle.width(scores, labels, np.ones(len(scores)), 2, 1 / 3)
        return [lambda scores: oracle.Kernels(scores, width * np.pi / np.sqrt(6))] * 2
    if not isinstance(density, roll.KDE):
        return [oracle.beta if isinstance(density, roll.Beta) else oracle.gaussian] * 2
    widths = [density.bandwidth] * 2
    if isinstance(density.bandwidth, str):
        widths = [roll.bandwidth(torch.tensor(scores), density.bandwidth).item() for scores in classes]
    if density.adaptive:
        widths = list(map(oracle.abramson, classes, widths))
    return [lambda scores, width=width: oracle.Kernels(scores, width) for width in widths]


@densities()
@pytest.mark.parametrize("objective", OBJECTIVES)
def test_value_and_gradient_follow_the_definition(density, objective):
    make, define = OBJECTIVES[objective]
    scores, labels = batch(0, 68)
    loss = make(DENSITIES[density]())
    value, gradient = evaluate(loss, scores, labels)
    scores, positive = scores.numpy(), labels.numpy() == 1
    fit0, fit1 = fits_for(loss.density, (scores[~positive], scores[positive]))

    def defined(at):
        return define(fit0(at[~positive]), fit1(at[positive]))

    assert value.item() == pytest.approx(defined(scores), abs=1e-7)
    for direction in np.random.default_rng(1).normal(size=(3, len(scores))):
        slope = (defined(scores + 1e-5 * direction) - defined(scores - 1e-5 * direction)) / 2e-5
        assert gradient.numpy() @ direction == pytest.approx(slope, abs=1e-6)


@BACKENDS
def test_the_reference_values_are_matched(reference_material, backend):
    for sample in json.loads((reference_material / "reference" / "losses.json").read_text()):
        scores, labels = torch.tensor(sample["scores"], dtype=torch.float64), torch.tensor(sample["labels"])
        for case in sample["cases"]:
            name = case["density"]
            density = roll.KDE(case["bandwidth"], backend=backend) if name == "kde" else DENSITIES[name]()
            options = {key: case[key] for key in ("thresholds", "fpr_range", "fpr", "tpr") if key in case}
            kind = (
                roll.TPRAtFPRLoss if "fpr" in case else roll.FPRAtTPRLoss if "tpr" in case else roll.AOCLoss
            )
            value, gradient = evaluate(kind(density=density, **options), scores, labels)
            assert value.item() == pytest.approx(case["loss"], abs=1e-7)
            assert gradient.tolist() == pytest.approx(case["gradient"], abs=1e-7)


@pytest.mark.parametrize(
    "density", [roll.Gaussian(), roll.Beta(), roll.KDE(0.5), roll.KDE(0.5, backend="torch")], ids=repr
)
def test_gradcheck_with_weights_and_columns(density):
    scores, labels = batch(2, 10, 2)
    weight = torch.linspace(0, 2, 10)
    loss = roll.FPRAtTPRLoss(0.8, density, spread=0.1, reduction="none")
    assert torch.autograd.gradcheck(lambda at: loss(at, labels, weight), scores.requires_grad_())


@densities("kde-torch", "kde-adaptive-torch", "kde-fixed")
def test_a_large_batch_gives_one_minus_auc(density):
    scores, labels = batch(3, 20_000)
    assert aoc(density).eval()(scores, labels).item() == pytest.approx(
        1 - roc_auc_score(labels, scores), abs=0.01
    )


@BACKENDS
def test_many_thresholds_give_a_pairwise_loss(backend):
    scores, labels = batch(4, 40)
    # The difference of two logistic variables is the pair's surrogate.
    gaps = (scores[labels == 0][:, None] - scores[labels == 1]).numpy() / (0.5 * np.sqrt(3) / np.pi)
    pairwise = np.mean(np.exp(gaps) * (np.expm1(gaps) - gaps) / np.expm1(gaps) ** 2)
    loss = roll.AOCLoss(roll.KDE(0.5, backend=backend), 4000)
    assert loss(scores, labels).item() == pytest.approx(pairwise, abs=2e-4)


def test_a_spread_averages_over_a_bell_and_narrows_to_the_point():
    scores, labels = batch(5)
    fits = [oracle.gaussian(scores[labels == label].numpy()) for label in (0, 1)]
    rates = np.linspace(1e-4, 0.4, 2000)
    expected = oracle.miss_rate(*fits, rates, stats.norm.pdf(rates, 0.1, 0.1))
    wide, narrow, point = (roll.TPRAtFPRLoss(0.1, roll.Gaussian(), s)(scores, labels) for s in (0.1, 1e-6, 0))
    assert wide.item() == pytest.approx(expected, abs=2e-3)
    assert abs(wide - point) > 0.01
    assert_same(narrow, point)


def awkward_scores(shape, rows):
    generator = np.random.default_rng(6)
    normal = generator.normal(size=rows)
    return torch.tensor(
        {
            "normal": normal,
            "heavy tails": generator.standard_cauchy(rows),
            "outlier": np.append(normal[1:], 1e6),
            "rounded": normal.round(1),
            "pile": normal.clip(0),
            "far clusters": normal + 300 * (np.arange(rows) % 2),
        }[shape]
    )


SHAPES = pytest.mark.parametrize(
    "shape", ["normal", "heavy tails", "outlier", "rounded", "pile", "far clusters"]
)


@SHAPES
@pytest.mark.parametrize(("rows", "adaptive"), [(300, False), (20_000, False), (2000, True)])
def test_binning_stays_close_to_the_exact_kernel(shape, rows, adaptive):
    labels = torch.arange(rows) % 5 == 0
    scores = awkward_scores(shape, rows) + 0.5 * labels
    for kind in (roll.AOCLoss, roll.FPRAtTPRLoss):
        binned, exact = (
            evaluate(kind(density=roll.KDE(adaptive=adaptive, backend=backend)), scores, labels)
            for backend in ("auto", "exact")
        )
        assert abs(binned[0] - exact[0]) < 1e-4
        assert (binned[1] - exact[1]).norm() < 0.005 * exact[1].norm()
        assert rows < 20_000 or not torch.equal(binned[1], exact[1])


@SHAPES
@pytest.mark.parametrize("adaptive", [False, True])
def test_the_back_ends_agree(shape, adaptive):
    # With 100 negatives every level falls between two scores, where the CDF can be flat.
    labels = torch.arange(125) % 5 == 0
    scores = awkward_scores(shape, 125) + 0.5 * labels
    for weight in (None, torch.tensor(np.random.default_rng(7).exponential(size=125))):
        compiled, portable = (
            evaluate(
                roll.AOCLoss(roll.KDE(adaptive=adaptive, backend=backend)),
                scores,
                labels,
                sample_weight=weight,
            )
            for backend in ("exact", "torch")
        )
        assert_same(compiled, portable, 1e-6)


@BACKENDS
def test_a_threshold_in_an_empty_gap_lies_midway_and_follows_both_sides(backend):
    scores, labels = torch.tensor([-500.0, 500.0, 0.0]).double(), torch.tensor([0, 0, 1])
    value, gradient = evaluate(roll.TPRAtFPRLoss(0.5, roll.KDE(1.0, backend=backend)), scores, labels)
    peak = np.pi / np.sqrt(3) / 4
    assert value.item() == pytest.approx(0.5, abs=1e-6)
    assert gradient.tolist() == pytest.approx([peak / 2, peak / 2, -peak], abs=1e-6)


def test_the_torch_path_gives_the_same_in_chunks(monkeypatch):
    whole = evaluate(aoc("kde-adaptive-torch"), *batch(8))
    monkeypatch.setattr("roll.portable.kde._MOST_PAIRS", 1000)
    assert_same(evaluate(aoc("kde-adaptive-torch"), *batch(8)), whole)
