"""Checks that teach, on tables whose labels go wrong by a rule and by chance."""

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import DotProduct
from sklearn.metrics import roc_auc_score

import rollbench
from rollbench.learners.data import TEST
from rollbench.model.fitting.folds import Plan
from rollbench.model.folder.state import State
from rollbench.model.review.teaching import Teacher


def shapes(seed, rows=1200):
    """A row is positive by either of its first two columns."""
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4))).add_prefix("x")
    return table, ((table.x0 > 1.2) | (table.x1 > 1.2)).to_numpy(int)


def reviewed(folder, table, labels, truth):
    first = rollbench.compare(table.assign(y=labels), "y", losses=["logistic"], out=folder).model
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


def test_mistakes_by_chance_change_no_other_label(tmp_path):
    table, truth = shapes(2)[0], (np.arange(1200) % 5 == 0).astype(int)
    table["x0"] += 2.5 * truth
    labels = truth ^ (np.random.default_rng(0).random(len(truth)) < 0.08)
    findings = reviewed(tmp_path, table, labels, truth)[1].findings
    assert (findings.outcome, findings.pattern, findings.relabelled) == ("refitted", False, 0)


def test_no_check_of_a_folds_test_rows_reaches_its_training(by_rule):
    state = State.read(by_rule[0])
    table, first, checked = state.study.table, state.study.first, state.ledger.checked
    run = Plan.of(table, 1).members[0]
    turned = np.where((run.parts == TEST) & (checked >= 0), 1 - checked, checked)
    ours, theirs = (Teacher(table.inputs, first, each).lesson(run) for each in (checked, turned))
    assert (turned != checked).any() and np.array_equal(ours, theirs)


def test_the_posterior_is_that_of_scikit_learn(by_rule):
    state = State.read(by_rule[0])
    teacher = Teacher(state.study.table.inputs, state.study.first, state.ledger.checked)
    regressors = 2 * teacher._regressors[teacher._checks]
    peer = GaussianProcessClassifier(DotProduct(0, "fixed")).fit(
        regressors, state.ledger.checked[teacher._checks]
    )
    ours = regressors @ regressors.T @ teacher._fit(np.arange(len(regressors)), 0).weights
    assert 1 / (1 + np.exp(-ours)) == pytest.approx(peer.base_estimator_.pi_, abs=1e-3)
