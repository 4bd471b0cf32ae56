"""Nearest neighbours, and the learners that scale a block of features as a whole."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from rollbench.bench.about import About
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TEST, TRAIN
from rollbench.learners.loading import build_learner
from rollbench.learners.switches import Resources, Training
from rollbench.model.predicting.packing import pack, unpack
from rollbench.stats.auc import auc

LABELS = (np.arange(300) % 4 == 0).astype(np.int8)
#: As after an SVD: the signal is in the widest column, and the many narrow ones are noise.
FEATURES = (np.random.default_rng(0).normal(size=(300, 150)) * 0.02).astype(np.float32)
FEATURES[:, 0] = 50 * FEATURES[:, 0] + 2.5 * LABELS


def fit(blocks, **training):
    data = Prepared(FEATURES, LABELS, about=About(blocks=blocks))
    runs = draw_runs(data, Drawing(), [0], [Condition("clean")])
    return next(build_learner(Training(**training), Resources()).fit(data.arrays, runs))


def test_knn_is_scikit_learns_with_weights_that_fall_to_the_first_row_left_out():
    run, fitted = fit([], method="knn", params={"neighbours": 10})
    scaled = StandardScaler().fit(FEATURES[run.rows(TRAIN)]).transform(FEATURES)
    theirs = KNeighborsClassifier(11, metric="cosine", weights=lambda apart: apart[:, -1:] - apart)
    theirs.fit(scaled[run.rows(TRAIN)], LABELS[run.rows(TRAIN)])
    expected = theirs.predict_proba(scaled[run.rows(TEST)])[:, 1]
    np.testing.assert_allclose(fitted.test_scores, expected, atol=1e-4)
    assert np.array_equal(unpack(*pack(fitted.scorer)).score(FEATURES), fitted.scorer.score(FEATURES))
    assert np.isfinite(fitted.scorer.score(np.full((2, 150), np.nan))).all()


@pytest.mark.parametrize(
    "training",
    [
        {"method": "knn", "params": {"neighbours": 10}},
        {"method": "logistic"},
        {"method": "estimator", "import_path": "sklearn.linear_model:LogisticRegression"},
        {"method": "bce", "grid": {"learning_rate": [0.01]}, "epochs": 20, "rank_features": True},
    ],
    ids=lambda training: training["method"],
)
def test_a_block_keeps_its_narrow_columns_narrow(training):
    scores = [fit(blocks, **training) for blocks in ([], [(0, 150)])]
    by_column, as_a_whole = (auc(fitted.test_scores, LABELS[run.rows(TEST)]) for run, fitted in scores)
    assert as_a_whole > by_column + 0.03
