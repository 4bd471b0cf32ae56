"""Logistic regression, the forest and boosting, against scikit-learn's own scores."""

import importlib
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from rollbench.base.errors import UserError
from rollbench.bench.prepared import Prepared
from rollbench.learners import boosting, forest
from rollbench.learners.classical import Rows
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION, Run
from rollbench.learners.switches import Resources, Training
from rollbench.learners.trees import Trees
from rollbench.stats.auc import auc

GRIDS = {
    "logistic": {"strength": [1, 30, 1000]},
    "forest": {"shrinkage": [4, 25, 400]},
    "boosting": {"leaves": [3, 6, 16]},
}
SMALL = {"logistic": {}, "forest": {"trees": 20}, "boosting": {"rounds": 20}}


def learner(name, **changes):
    training = Training(**{"method": name, "grid": GRIDS[name], "params": SMALL[name]} | changes)
    return importlib.import_module(f"rollbench.learners.{name}").Method(training, Resources())


def table(rows=400, missing=0.1, seed=0):
    """With a constant, an empty and a nearly empty column, and scales far apart."""
    generator = np.random.default_rng(seed)
    labels = (np.arange(rows) % 7 < 2).astype(np.int8)
    features = generator.normal(size=(rows, 7)) + 1.5 * labels[:, None] * [0, 0, 0, 1, 1, 0, 0]
    features = features * [0, 1, 1, 1e-4, 1e6, 1, 1] + [3, 0, 0, 0, 0, 0, 1e3]
    features[3:, 2] = 0
    if missing:
        features[generator.random(features.shape) < missing] = np.nan
        features[:, 1] = np.nan
    parts = np.array([TRAIN] * 5 + [VALIDATION] * 2 + [TEST] * 2 + [UNUSED], np.int8)[np.arange(rows) % 10]
    return Prepared(features.astype(np.float32), labels), Run(seed, parts, labels)


def fit(name, data, run, **changes):
    ((same, fitted),) = learner(name, **changes).fit(data.arrays, [run])
    assert same is run
    return fitted


def test_auc_is_scikit_learns_with_ties():
    generator = np.random.default_rng(0)
    scores, labels = generator.integers(5, size=(4, 60)), generator.integers(2, size=60)
    assert auc(scores, labels) == pytest.approx([roc_auc_score(labels, row) for row in scores])


@pytest.mark.parametrize("name", GRIDS)
def test_it_learns_and_keeps_the_setting_that_validation_prefers(name):
    data, run = table()
    fitted = fit(name, data, run)
    assert roc_auc_score(run.labels[run.rows(TEST)], fitted.test_scores) > 0.82
    assert fitted.scorer.score(data.features[run.rows(TEST)]) == pytest.approx(fitted.test_scores)
    ((key, values),) = GRIDS[name].items()
    alone = {value: fit(name, data, run, grid={key: [value]}).validation_auc for value in values}
    assert fitted.validation_auc == max(alone.values()) == alone[fitted.point[key]]


@pytest.mark.parametrize("name", GRIDS)
def test_only_the_runs_own_training_and_validation_rows_count(name):
    data, run = table()
    unseen = np.isin(run.parts, (TEST, UNUSED))
    other = Prepared(np.where(unseen[:, None], 9, data.features), 1 - data.labels)
    changed = fit(name, other, replace(run, labels=np.where(unseen, 1 - run.labels, run.labels)))
    expected = fit(name, data, run).scorer.score(data.features)
    assert np.array_equal(changed.scorer.score(data.features), expected)


@pytest.mark.parametrize("name", ["forest", "boosting"])
def test_the_seed_decides_the_trees(name):
    data, run = table()
    assert not np.array_equal(
        fit(name, data, run).test_scores, fit(name, data, replace(run, seed=1)).test_scores
    )


@pytest.mark.parametrize("name", GRIDS)
def test_a_run_may_have_no_test_rows_and_nothing_to_learn(name):
    data, run = table(rows=20)
    run = replace(run, parts=np.where(run.parts == TEST, VALIDATION, run.parts))
    fitted = fit(name, replace(data, features=np.zeros_like(data.features)), run)
    assert (fitted.validation_auc, len(fitted.test_scores)) == (0.5, 0)


def test_logistic_regression_is_scikit_learns():
    data, run = table(missing=0)
    reference = make_pipeline(StandardScaler(), LogisticRegression(C=1 / 30, class_weight="balanced"))
    reference.fit(data.features[run.rows(TRAIN)].astype(float), run.labels[run.rows(TRAIN)])
    scores = fit("logistic", data, run, grid={"strength": [30]}).test_scores
    assert scores == pytest.approx(reference.decision_function(data.features[run.rows(TEST)]), abs=2e-3)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_trees_as_arrays_score_as_scikit_learn_does(missing):
    train, new = Rows(table(missing=missing)[0].features, table()[0].labels), table(seed=1)[0].features
    rows = np.concatenate([train.features, new])

    params = forest.Method.Params(trees=20, shrinkage=0)
    expected = learner("forest").grow(params, train, 3).predict_proba(rows)[:, 1]
    assert learner("forest").train(params, train, train, 3).score(rows) == pytest.approx(expected, abs=1e-6)

    model, columns = boosting.boost(boosting.Method.Params(rounds=20), train, 3)
    gaps = Trees.of(boosting.rounds_of(model, columns)).score(rows) - model.decision_function(
        rows[:, columns]
    )
    assert np.ptp(gaps) < 1e-5


def test_shrinkage_follows_its_formula_along_each_path():
    data, _ = table()
    features = np.nan_to_num(data.features)  # older versions of `decision_path` misroute a missing value
    train, params = Rows(features, data.labels), forest.Method.Params(trees=1, shrinkage=25)
    (grown,) = learner("forest").grow(params, train, 0).estimators_
    shares, sizes = grown.tree_.value[:, 0, 1], grown.tree_.n_node_samples
    paths = [np.flatnonzero(row) for row in grown.decision_path(features).toarray()]
    expected = [shares[0] + (np.diff(shares[path]) / (1 + 25 / sizes[path[:-1]])).sum() for path in paths]
    scores = learner("forest").train(params, train, train, 0).score(features)
    assert scores == pytest.approx(expected, abs=1e-6)


def test_boosting_stops_early_where_more_rounds_only_fit_the_noise():
    data, run = table()
    flipped = np.random.default_rng(1).random(len(run.labels)) < 0.3
    noisy = replace(run, labels=run.labels ^ (flipped & (run.parts == TRAIN)))
    assert len(fit("boosting", data, noisy, params={}, grid={"leaves": [16]}).scorer.roots) < 40


def test_bad_settings_and_images_are_named():
    with pytest.raises(UserError, match=r"'depth'.*forest"):
        learner("forest", params={"depth": 3})
    data, run = table()
    with pytest.raises(UserError, match="images"):
        fit("forest", replace(data, features=np.zeros((400, 3, 2, 2), np.uint8)), run)


def test_torch_is_not_imported():
    imports = ", ".join(f"rollbench.learners.{name}" for name in GRIDS)
    subprocess.run(
        [sys.executable, "-c", f"import sys, {imports}; assert 'torch' not in sys.modules"], check=True
    )
