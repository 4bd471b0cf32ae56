"""The choice of a learner, and the reported performance, which that choice must not inflate."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import average_precision_score, roc_auc_score

from rollbench.model.fitting import judging
from rollbench.model.fitting.judging import Contest
from rollbench.stats.ranking import Ranking
from rollbench.tables.table import Description, Table

LABELS = (np.arange(200) % 5 == 0).astype(np.int8)
REFERENCES = [("auc", roc_auc_score), ("average_precision", average_precision_score)]


def contest(scores, labels=LABELS, metric="auc", groups=None):
    about = Description.model_construct(label_names=("no", "yes"))
    table = Table(about, None, None, np.array(labels), None, groups=groups)
    return Contest(table, {name: [np.array(own)] for name, own in scores.items()}, metric)


def scores_of(signals, seed):
    generator = np.random.default_rng(seed)
    return {f"l{number}": generator.normal(signal * LABELS) for number, signal in enumerate(signals)}


@pytest.mark.parametrize(("metric", "reference"), REFERENCES)
@pytest.mark.parametrize("seed", range(5))
def test_a_weighted_ranking_with_ties_equals_scikit_learns(metric, reference, seed):
    generator = np.random.default_rng(seed)
    scores, weights = generator.normal(LABELS).round(seed % 3), generator.poisson(1, 200)
    expected = reference(LABELS, scores, sample_weight=weights)
    assert Ranking(scores, LABELS).measure(metric, weights) == pytest.approx(expected)


def test_the_best_of_equals_is_not_reported_as_better_than_they_are_nor_as_clearly_ahead(monkeypatch):
    monkeypatch.setattr(judging, "_MOST", 30)
    truth, naive, honest, switches = norm.cdf(0.5 / np.sqrt(2)), [], [], 0
    for seed in range(25):
        found = contest(scores_of([0.5] * 10, seed))
        naive.append(max(found.values.values()))
        honest.append(found.expectation(max(found.values, key=found.values.get), list(found.values)))
        switches += bool(found.clearly_ahead_of("l0"))
    assert np.mean(naive) > truth + 0.06
    assert np.mean([one.value for one in honest]) == pytest.approx(truth, abs=0.025)
    assert np.mean([one.interval[0] < truth < one.interval[1] for one in honest]) > 0.8
    assert switches <= 2


def test_a_learner_that_is_far_better_is_clearly_ahead():
    assert contest(scores_of([0.5, 0.5, 2.5], 0)).clearly_ahead_of("l0") == ["l2"]


@pytest.mark.parametrize(("metric", "reference"), REFERENCES)
@pytest.mark.parametrize(("signals", "learner"), [([3, 0, 0], "l0"), ([1], "l0"), ([3, 1], "l1")])
def test_a_learner_that_owes_nothing_to_luck_keeps_its_figure(metric, reference, signals, learner):
    scores = scores_of(signals, 0)
    found = contest(scores, metric=metric).expectation(learner, list(scores))
    assert found.value == pytest.approx(reference(LABELS, scores[learner]))


def test_copies_of_a_row_in_one_group_do_not_narrow_the_interval():
    once = scores_of([1], 0)
    copied = contest({"l0": once["l0"].repeat(8)}, LABELS.repeat(8), groups=np.arange(1600) // 8)
    assert copied.expectation("l0").interval == pytest.approx(contest(once).expectation("l0").interval)


def test_the_interval_of_a_few_positives_holds_the_truth(monkeypatch):
    monkeypatch.setattr(judging, "_MOST", 30)
    labels, truth = (np.arange(100) < 5).astype(np.int8), norm.cdf(2 / np.sqrt(2))
    misses = 0
    for values in np.random.default_rng(0).normal(2 * labels, size=(40, 100)):
        low, high = contest({"a": values}, labels).expectation("a").interval
        misses += not low < truth < high
        assert low > 0.1
    assert misses <= 3


def test_one_positive_test_row_gives_no_interval():
    found = contest({"a": [2.0, 3, 1, 0, np.nan]}, [1, 0, 0, 0, 1]).expectation("a")
    assert (found.value, found.interval) == (pytest.approx(2 / 3), None)
