"""The reported performance, which the choice of the winner must not inflate."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import average_precision_score, roc_auc_score

from rollbench.model.fitting import estimate
from rollbench.model.fitting.estimate import honest_estimate


def scores_of(signals, seed, rows=200, seeds=3):
    """A learner errs on a row alike in every seed, as real ones do."""
    generator = np.random.default_rng(seed)
    labels = (np.arange(rows) % 5 == 0).astype(np.int8)
    tests = [np.sort(generator.permutation(rows)[: rows // 2]) for _ in range(seeds)]
    scores = {f"l{n}": generator.normal(signal * labels) for n, signal in enumerate(signals)}
    return pd.concat(
        pd.DataFrame({"loss": loss, "seed": seed, "row": test, "label": labels[test], "score": values[test]})
        for loss, values in scores.items()
        for seed, test in enumerate(tests)
    )


def means(scores, metric=roc_auc_score):
    by_run = scores.groupby(["loss", "seed"])[["label", "score"]].apply(
        lambda run: metric(run.label, run.score)
    )
    return by_run.groupby("loss").mean()


def test_the_best_of_equals_is_not_reported_as_better_than_they_are(monkeypatch):
    monkeypatch.setattr(estimate, "_MOST", 30)
    truth, naive, honest = norm.cdf(0.5 / np.sqrt(2)), [], []
    for seed in range(25):
        table = means(scores := scores_of([0.5] * 10, seed))
        naive.append(table.max())
        honest.append(honest_estimate(scores, table.idxmax(), "auc", None))
    assert np.mean(naive) > truth + 0.06
    assert np.mean([one.value for one in honest]) == pytest.approx(truth, abs=0.025)
    assert np.mean([one.interval[0] < truth < one.interval[1] for one in honest]) > 0.8


@pytest.mark.parametrize(
    ("metric", "reference"), [("auc", roc_auc_score), ("average_precision", average_precision_score)]
)
@pytest.mark.parametrize(("signals", "learner"), [([3, 0, 0], "l0"), ([1], "l0"), ([3, 1], "l1")])
def test_a_learner_that_owes_nothing_to_luck_keeps_its_figure(metric, reference, signals, learner):
    scores = scores_of(signals, 0)
    assert honest_estimate(scores, learner, metric, None).value == pytest.approx(
        means(scores, reference)[learner]
    )


def test_copies_of_a_row_in_one_group_do_not_narrow_the_interval():
    once = scores_of([1], 0)
    copied = pd.concat(once.assign(row=once.row * 8 + copy) for copy in range(8))
    widths = [
        np.ptp(honest_estimate(scores, "l0", "auc", groups).interval)
        for scores, groups in ((once, None), (copied, np.arange(1600) // 8))
    ]
    assert widths[1] == pytest.approx(widths[0])


def test_the_interval_of_a_few_positives_holds_the_truth(monkeypatch):
    monkeypatch.setattr(estimate, "_MOST", 30)
    labels, truth = (np.arange(100) < 5).astype(np.int8), norm.cdf(2 / np.sqrt(2))
    misses = 0
    for values in np.random.default_rng(0).normal(2 * labels, size=(40, 100)):
        scores = pd.DataFrame({"loss": "a", "seed": 0, "row": range(100), "label": labels, "score": values})
        low, high = honest_estimate(scores, "a", "auc", None).interval
        misses += not low < truth < high
        assert low > 0.1
    assert misses <= 3


def test_one_positive_test_row_gives_no_interval():
    scores = pd.DataFrame(
        {"loss": "a", "seed": 0, "row": range(4), "label": [1, 0, 0, 0], "score": [2.0, 3, 1, 0]}
    )
    found = honest_estimate(scores, "a", "auc", None)
    assert (found.value, found.interval) == (pytest.approx(2 / 3), None)
