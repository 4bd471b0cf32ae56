"""The design and its estimates, against a truth that is made up and so known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from rollbench.model.fitting.calibration import f1_threshold
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.report.facts import precision_bounds
from rollbench.model.review.estimating import posterior
from rollbench.model.review.estimating.truth import Truth, outlook
from rollbench.model.review.refit.recalibration import for_the_truth
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.question import first_guess
from rollbench.model.review.sampling.strata import Strata


def population(seed=0, size=3000, missed=0.4, false=0.03):
    generator = np.random.default_rng(seed)
    scores = generator.normal(size=size)
    chances = expit(2.5 * scores - 4)
    truth = (generator.random(size) < chances).astype(np.int8)
    labels = truth ^ (generator.random(size) < np.where(truth, missed, false))
    probabilities = chances * (1 - missed) + (1 - chances) * false
    flagged = probabilities >= f1_threshold(probabilities, np.ones(size))
    return HeldOut(np.arange(size), labels, np.full_like(labels, -1), scores, probabilities, flagged), truth


def check(strata, truth, count, generator, checked=None):
    checked = np.full_like(truth, -1) if checked is None else checked.copy()
    picked = design.pick(strata, first_guess(strata.rows), checked, count, generator)
    assert len(set(picked)) == len(picked) and (checked[picked] < 0).all()
    checked[picked] = truth[picked]
    return checked


def estimate(drawn_by, checked, generator, strata=None):
    return Truth(strata or drawn_by, checked, design.weights(drawn_by, checked), generator).findings()


def real_figures(rows, truth):
    return {
        "wrong_labels": (rows.labels != truth).mean(),
        "missed_positives": (rows.labels < truth).sum(),
        "false_positives": (rows.labels > truth).sum(),
        "precision": truth[rows.flagged].mean(),
        "recall": rows.flagged[truth == 1].mean(),
    }


def with_trusted(rows, truth, picked):
    trusted = rows.trusted.copy()
    trusted[picked] = truth[picked]
    return replace(rows, trusted=trusted)


@pytest.mark.parametrize("case", ["plain", "two rounds", "half filled", "suspects", "another model"])
def test_intervals_hold_the_truth_and_the_estimates_beat_the_given_labels(case):
    covered, errors, naive = [], [], []
    for seed in range(25):
        (rows, truth), generator = population(seed), np.random.default_rng(100 + seed)
        if case == "suspects":
            rows = with_trusted(rows, truth, np.argsort(-np.abs(rows.labels - rows.probabilities))[:200])
        strata = Strata.cut(rows)
        checked = check(strata, truth, 400 if case == "half filled" else 200, generator)
        if case == "two rounds":
            checked = check(strata, truth, 200, generator, checked)
        if case == "half filled":
            checked[generator.random(len(checked)) < 0.5] = -1
        if case == "another model":
            scores = rows.scores + generator.normal(0, 0.5, len(truth))
            rows = replace(rows, scores=scores, flagged=scores > 1.5)
        found, real = estimate(strata, checked, generator, Strata.cut(rows)), real_figures(rows, truth)
        covered += [getattr(found, name).low <= real[name] <= getattr(found, name).high for name in real]
        errors.append(abs(found.precision.estimate - real["precision"]))
        naive.append(abs(rows.labels[rows.flagged].mean() - real["precision"]))
    assert np.mean(covered) > 0.88
    assert np.mean(errors) < min(0.06, np.mean(naive) / 3)


@pytest.mark.parametrize("seed", range(12))
def test_once_every_row_is_known_the_figures_are_exact(seed):
    generator = np.random.default_rng(seed)
    rows, truth = population(seed, size=int(generator.integers(60, 200)))
    rows = replace(rows, scores=rows.scores.round(seed % 3) * (seed % 4 > 0))
    rows = with_trusted(rows, truth, generator.random(len(truth)) < seed % 2 / 2)
    strata = Strata.cut(rows)
    checked = check(strata, truth, 200, generator, check(strata, truth, 1, generator))
    assert ((checked >= 0) != (rows.trusted >= 0)).all()
    found = estimate(strata, checked, generator)
    for name, value in real_figures(rows, truth).items():
        assert list(getattr(found, name).model_dump().values()) == pytest.approx([value] * 3)
    assert outlook(strata, strata, checked, generator) is None


def test_one_stratum_has_the_beta_posterior():
    same = np.zeros(500)
    strata = Strata.cut(HeldOut(np.arange(500), same.astype(int), same - 1, same, same + 0.1, same > 0))
    shares = posterior.draw_shares(strata, np.arange(500) < 5, np.arange(500) < 20, np.random.default_rng(0))
    beta = stats.beta(*(posterior._CHECK_COUNTS * np.array([5, 15]) + posterior._START))
    assert np.quantile(shares, [0.05, 0.5, 0.95]) == pytest.approx(beta.ppf([0.05, 0.5, 0.95]), abs=0.02)


def test_the_outlook_foretells_the_second_round():
    (rows, truth), generator = population(), np.random.default_rng(1)
    strata = Strata.cut(rows)
    checked = check(strata, truth, 200, generator)
    now, foretold = estimate(strata, checked, generator), outlook(strata, strata, checked, generator)
    then = estimate(strata, check(strata, truth, 200, generator, checked), generator)
    for name in ("precision", "recall", "wrong_labels"):
        assert getattr(foretold, name) < getattr(now, name).margin
        assert getattr(foretold, name) == pytest.approx(getattr(then, name).margin, rel=0.35)


def test_probabilities_threshold_and_promise_are_set_for_the_truth():
    (rows, truth), (new, new_truth) = population(missed=0.6, false=0), population(1, 50_000)
    strata, generator = Strata.cut(rows), np.random.default_rng(1)
    checked = check(strata, truth, 300, generator)
    weights = design.weights(strata, checked)
    calibration, threshold, flagged = for_the_truth(rows, np.ones(len(truth)), checked, weights, generator)
    judged = Truth(Strata.cut(replace(rows, flagged=flagged)), checked, weights, generator)
    precision, recall = judged.on_new_rows()
    probabilities = calibration(new.scores)
    assert rows.probabilities.mean() < truth.mean() / 2
    assert probabilities.mean() == pytest.approx(new_truth.mean(), rel=0.25)
    real = real_figures(replace(new, flagged=probabilities >= threshold), new_truth)
    assert precision.low < real["precision"] < precision.high
    assert recall.low < real["recall"] < recall.high


def test_rows_picked_by_hand_only_bound_the_precision():
    flagged = np.arange(6) < 4
    assert precision_bounds(np.array([1, 0, -1, -1, 1, 0]), flagged) == (0.25, 0.75)
    assert precision_bounds(np.full(6, -1), flagged) is None
