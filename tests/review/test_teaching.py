"""Checks that teach, on tables whose labels go wrong by a rule and by chance."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import DotProduct
from sklearn.metrics import roc_auc_score

import rollbench
from rollbench.base.mixed import Mixed
from rollbench.learners.data import TEST
from rollbench.model.fitting.folds import Plan
from rollbench.model.folder.state import State
from rollbench.model.review.refit.teaching import Likeness, Teacher, weights_of


def shapes(seed, rows=1200):
    """A row is positive by either of its first two columns."""
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4))).add_prefix("x")
    return table, ((table.x0 > 1.2) | (table.x1 > 1.2)).to_numpy(int)


def reviewed(folder, table, labels, truth, learner="logistic"):
    first = rollbench.compare(table.assign(y=labels), "y", losses=[learner], out=folder).model
    rows = rollbench.review(folder).rows
    return first, rollbench.review(folder, done=rows.assign(checked=truth[rows.row]))


@pytest.fixture(scope="module")
def by_rule(tmp_path_factory):
    (table, truth), folder = shapes(0), tmp_path_factory.mktemp("by-rule")
    return folder, *reviewed(folder, table, (table.x0 > 1.2).astype(int), truth)


def test_a_rules_blind_spot_is_learnt_and_the_promise_and_the_suspects_follow(by_rule):
    (folder, first, found), (table, truth), (new, new_truth) = by_rule, shapes(0), shapes(1, 5000)
    missed = (truth > (table.x0 > 1.2)).to_numpy()
    assert found.findings.pattern
    assert found.findings.relabelled == pytest.approx(missed.sum() - found.findings.corrected, rel=0.4)
    before, after = (model.predict(new) for model in (first, found.model))
    worst, reached, best = (
        roc_auc_score(new_truth, own) for own in (before.score, after.score, new.x0 + new.x1)
    )
    assert best - worst > 0.1 and reached - worst > (best - worst) / 2
    promise = found.findings.refitted
    real = new_truth[after.prediction == 1].mean(), after.prediction[new_truth == 1].mean()
    for promised, value in zip((promise.precision, promise.recall), real, strict=True):
        # One interval in twenty misses, so a single draw is given twice the room.
        assert abs(promised.estimate - value) < 2 * promised.margin < 0.3
    suspects = pd.read_csv(folder / "suspects.csv").query("trusted.isna() and label == 0")
    assert missed[suspects.row[:30]].mean() > 0.6


def by_chance():
    table, truth = shapes(2)[0], (np.arange(1200) % 5 == 0).astype(int)
    table["x0"] += 2.5 * truth
    return table, truth ^ (np.random.default_rng(0).random(len(truth)) < 0.08), truth


def test_mistakes_by_chance_change_no_other_label_but_weigh_less(tmp_path):
    _, labels, truth = data = by_chance()
    findings = reviewed(tmp_path, *data)[1].findings
    assert (findings.outcome, findings.pattern, findings.relabelled) == ("refitted", False, 0)
    state = State.read(tmp_path)
    table, checked = state.study.table, state.ledger.checked
    run = Plan.of(table, 1).members[0]
    taught, weights = Teacher(Likeness(table.inputs), state.study.first, checked).lesson(run)
    seen = run.parts != TEST
    assert np.array_equal(taught[seen], np.where(checked < 0, labels, checked)[seen])
    unchecked = seen & (checked < 0) & (labels == 1)
    assert weights[unchecked & (truth == 0)].mean() < weights[unchecked & (truth == 1)].mean() / 2


def test_a_learner_that_cannot_weigh_its_rows_is_refitted_too(tmp_path):
    assert reviewed(tmp_path, *by_chance(), "knn")[1].findings.outcome == "refitted"


def test_each_of_many_classes_keeps_its_weight_among_the_rows_that_are_seen():
    labels, is_seen = np.arange(90) % 3, np.arange(90) < 60
    chances = np.random.default_rng(0).random(90) / (1 + labels) ** 2
    weights = weights_of(labels, chances, is_seen)
    assert np.bincount(labels[is_seen], weights[is_seen]) == pytest.approx([20, 20, 20])
    assert np.array_equal(weights[labels == 2].argsort(), chances[labels == 2].argsort())


@pytest.mark.parametrize("terms", [0, 150])
def test_the_likeness_is_a_covariance_with_missing_values_and_constant_columns(terms):
    dense = np.random.default_rng(0).lognormal(size=(200, 5)).astype(np.float32)
    dense[::7, 0], dense[:, 1], rows = np.nan, 3, np.arange(200)
    inputs = Mixed(dense, sparse.random_array((200, terms), density=0.1, format="csr", rng=0))
    likeness = Likeness(inputs).between(rows, rows)
    assert likeness.diagonal() == pytest.approx(1, abs=1e-4)
    assert np.linalg.eigvalsh(likeness).min() > -1e-4


def test_no_check_of_a_folds_test_rows_reaches_its_training(by_rule):
    state = State.read(by_rule[0])
    table, first, checked = state.study.table, state.study.first, state.ledger.checked
    run = Plan.of(table, 1).members[0]
    turned = np.where((run.parts == TEST) & (checked >= 0), 1 - checked, checked)
    ours, theirs = (Teacher(Likeness(table.inputs), first, each).lesson(run) for each in (checked, turned))
    assert (turned != checked).any() and np.array_equal(ours, theirs)


def test_the_posterior_is_that_of_scikit_learn(by_rule):
    state = State.read(by_rule[0])
    teacher = Teacher(Likeness(state.study.table.inputs), state.study.first, state.ledger.checked)
    regressors = 2 * teacher._regressors[teacher._checks]
    peer = GaussianProcessClassifier(DotProduct(0, "fixed")).fit(
        regressors, state.ledger.checked[teacher._checks]
    )
    ours = regressors @ regressors.T @ teacher._fit(np.arange(len(regressors)), 0).weights
    assert 1 / (1 + np.exp(-ours)) == pytest.approx(peer.base_estimator_.pi_, abs=1e-3)
