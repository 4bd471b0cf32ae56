"""The blend, and that trees and networks meet on the same rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from in_process import run_target
from sklearn.metrics import roc_auc_score
from small_runs import problem, runs_of, trained, training_of

from rollbench.base.errors import UserError
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TEST, VALIDATION
from rollbench.learners.loading import build_learner
from rollbench.learners.switches import Resources


def test_its_trees_are_those_that_train_alone_and_its_scores_their_weighted_mean():
    data = problem(200)
    runs = runs_of(data, seeds=[0])
    for run, blend, forest in zip(
        runs, *(trained(data, runs, training_of(n)) for n in ("blend", "forest")), strict=True
    ):
        test, validation = (data.features[run.rows(part)] for part in (TEST, VALIDATION))
        members = blend.scorer.members
        assert len(members) == 4
        assert any(np.array_equal(member.score(test), forest.test_scores) for member in members)

        held_out = [member.score(validation) for member in members]
        aucs = np.array([roc_auc_score(run.labels[run.rows(VALIDATION)], scores) for scores in held_out])
        standardised = [(m.score(test) - s.mean()) / s.std() for m, s in zip(members, held_out, strict=True)]
        expected = np.average(standardised, axis=0, weights=np.exp(aucs / 0.06))
        assert blend.test_scores == pytest.approx(expected, abs=1e-3)
        assert blend.scorer.score(test) == pytest.approx(expected, abs=1e-3)


def test_a_member_that_cannot_see_the_pattern_does_no_harm_and_test_labels_choose_nothing():
    features = np.random.default_rng(0).normal(size=(600, 3)).astype(np.float32)
    data = Prepared(features, (features[:, 0] * features[:, 1] > 0.4).astype(np.int8))
    (run,) = runs_of(data, seeds=[0], conditions=[("clean", 0)])
    other = replace(run, labels=np.where(run.parts == TEST, 1 - run.labels, run.labels))
    fitted, again = trained(data, [run, other], training_of("blend"))
    assert roc_auc_score(run.labels[run.rows(TEST)], fitted.test_scores) > 0.98
    assert again.test_scores == pytest.approx(fitted.test_scores, abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"params": {"members": {"svm": {}}}}, "'members'"),
        ({"grid": {"networks": [1, 2]}}, "`grid`"),
    ],
)
def test_a_wrong_setting_is_named(changes, message):
    with pytest.raises(UserError, match=message):
        build_learner(training_of("blend", **changes), Resources())


def test_trees_and_networks_get_the_same_rows_labels_and_number_of_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learners = ["bce", "logistic", "forest", "boosting"]
    noise = {"symmetric": [], "asymmetric": [], "swap": [0.3]}
    brief = {"controlled": {"epochs": 10}}
    metrics = run_target(
        datasets=["haberman"], losses=learners, seeds=2, noise=noise, protocol_settings=brief
    )
    assert len(metrics) == 16
    assert (metrics.groupby(["noise", "seed"], observed=True).split_checksum.nunique() == 1).all()
    scores = [
        pd.read_parquet(f"results/runs/controlled/haberman/{name}/block-0/scores.parquet")
        for name in learners
    ]
    for of_learner in scores[1:]:
        pd.testing.assert_frame_equal(
            *(s[["noise", "seed", "row", "label"]] for s in (of_learner, scores[0]))
        )
    assert {np.prod([len(values) for values in training_of(name).grid.values()]) for name in learners} == {3}
