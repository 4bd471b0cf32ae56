import numpy as np
import pytest
from sklearn import metrics

from rollbench.stats.roc import RocCurves


def reference(scores, labels):
    fpr, tpr, _ = metrics.roc_curve(labels, scores, drop_intermediate=False)
    return {
        "test_auc": metrics.roc_auc_score(labels, scores),
        "partial_auc_fpr10": metrics.roc_auc_score(labels, scores, max_fpr=0.1),
        "partial_auc_fpr20": metrics.roc_auc_score(labels, scores, max_fpr=0.2),
        **{f"tpr_at_fpr{percent:02}": tpr[fpr <= percent / 100].max() for percent in (1, 5, 10)},
        "fpr_at_tpr90": fpr[tpr >= 0.9].min(),
        "average_precision": metrics.average_precision_score(labels, scores),
    }


@pytest.mark.parametrize("rows", [2, 7, 120])
@pytest.mark.parametrize("levels", [1, 3, 20, 10**6])
def test_metrics_equal_scikit_learns_with_and_without_ties(rows, levels):
    random = np.random.default_rng([rows, levels])
    labels = (random.random((5, rows)) < 0.2).astype(np.int8)
    labels[:, :2] = [0, 1]
    scores = np.floor(levels * (random.random(labels.shape) + 0.3 * labels) / 1.3).astype(np.float32)
    found = RocCurves(scores, labels).metrics()
    for run in range(len(scores)):
        own = {name: values[run] for name, values in found.items()}
        assert own == pytest.approx(reference(scores[run], labels[run]), abs=1e-12)


def test_rows_without_a_label_are_passed_over():
    random = np.random.default_rng(0)
    scores, labels = random.normal(size=(1, 80)).round(1), random.integers(-1, 2, (1, 80))
    known = labels >= 0
    assert RocCurves(scores, labels).auc() == pytest.approx(
        metrics.roc_auc_score(labels[known], scores[known])
    )


def test_one_class_or_a_bad_score_gives_no_number_and_spares_the_neighbours():
    scores = np.array([[1, 2, 3], [1, 2, 3], [1, np.nan, 3], [1, 2, np.inf], [1, 2, 3]])
    labels = np.array([[0, 0, 0], [1, 1, 1], [0, 1, 1], [0, 1, 1], [0, 1, 1]])
    for name, values in RocCurves(scores, labels).metrics().items():
        assert np.isnan(values).tolist() == [True] * 4 + [False], name
