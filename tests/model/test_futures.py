"""The first figure is one that new rows reach, and other futures get figures of their own."""

import numpy as np
import pandas as pd
import pytest
import tied_tables
from sklearn.metrics import roc_auc_score
from tied_tables import as_table

import rollbench
from rollbench.learners.data import TEST, TRAIN, VALIDATION, Run
from rollbench.model.fitting.card import Expectation
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import _worth_telling, fit
from rollbench.model.fitting.folds import Plan
from rollbench.model.fitting.judging import within_periods
from rollbench.model.folder.study import Study


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def expected(table, learner="logistic"):
    return fit(table, Choices(losses=[learner])).card.expectations


def holds_chance(expectation):
    return expectation.interval[0] < 0.5 < expectation.interval[1]


def seen_by(run):
    return np.isin(run.parts, (TRAIN, VALIDATION))


def test_near_copies_promise_nothing_beside_a_group(generator):
    (only,) = expected(as_table(tied_tables.texts_across_users(generator), group="user"))
    assert holds_chance(only)


def test_later_rows_come_before_those_of_the_same_period(generator):
    later, same = expected(as_table(tied_tables.dated_bursts(generator)), "forest")
    assert holds_chance(later)
    assert "'date'" in later.on
    assert same.value > 0.75


def test_the_classifier_holds_out_patients_and_still_knows_them(generator):
    frame = tied_tables.patients(generator)
    rows, labels = frame.drop(columns=["y", "truth"]), frame.y
    fitted = rollbench.Classifier("logistic").fit(rows[:500], labels[:500])
    new, known = fitted.expected_
    assert holds_chance(new)
    assert roc_auc_score(labels[:500], fitted.out_of_fold_[:, 1]) < 0.65
    assert min(known.value, roc_auc_score(labels[500:], fitted.predict_proba(rows[500:])[:, 1])) > 0.9


@pytest.mark.parametrize(("known", "told"), [(0.71, ["new rows"]), (0.8, ["new ids", "known ids"])])
def test_a_future_that_scores_no_higher_gets_no_figure(known, told):
    first = Expectation(metric="auc", value=0.7, interval=None, on="new ids")
    other = Expectation(metric="auc", value=known, interval=None, on="known ids")
    table = as_table(pd.DataFrame({"x": np.arange(8.0) / 3, "y": [0, 1] * 4}))
    assert [each.on for each in _worth_telling(table, first, [other])] == told


def test_a_leak_is_named_beside_the_score_and_ties_are_stored(generator, tmp_path):
    frame = tied_tables.patients(generator).drop(columns="truth")
    frame = frame.assign(refund=frame.y * 9.5, y=frame.y ^ (generator.random(len(frame)) < 0.02))
    found = rollbench.compare(frame, "y", losses=["logistic"], out=tmp_path / "out", cores=1)
    study = Study.read(found.folder)
    first, without, *_ = study.card.expectations
    assert (first.value > 0.9, without.without, holds_chance(without)) == (True, ["refund"], True)
    (line,) = (line for line in found.summary.splitlines()[:5] if "refund" in line and "AUC" in line)
    assert f"{without.value:.2f}" in line
    assert np.array_equal(study.table.cautious.groups, as_table(frame).cautious.groups)


@pytest.mark.parametrize("options", [{}, {"time": "date"}])
def test_groups_that_last_are_tested_later_and_apart(generator, options):
    frame = tied_tables.dated_bursts(generator).assign(shop=generator.integers(30, size=1000))
    plan = Plan.of(as_table(frame, group="shop", **options), 1)
    assert len(plan.trials[0]) == 3
    for run in plan.trials[0]:
        assert frame.date[seen_by(run)].max() < frame.date[run.parts == TEST].min()
    for run in plan.trials[0] + plan.members:
        assert not set(frame.shop[seen_by(run)]) & set(frame.shop[run.parts == TEST])
    assert (sum(run.parts == TEST for run in plan.members) == 1).all()


def test_the_models_fits_hold_out_whole_periods(generator):
    frame = tied_tables.dated_bursts(generator)
    for run in Plan.of(as_table(frame), 1).members:
        tested = frame.date[run.parts == TEST]
        assert not frame.date[seen_by(run)].between(tested.min(), tested.max()).any()


def test_later_rows_are_ranked_within_their_period(generator):
    labels, periods = generator.integers(2, size=90), np.arange(90) // 30
    scores = generator.normal(labels) + 5 * periods
    runs = [Run(0, np.where(periods == period, TEST, TRAIN), labels) for period in range(3)]
    aucs = [roc_auc_score(labels[periods == period], scores[periods == period]) for period in range(3)]
    positives = pd.Series(labels).groupby(periods).sum()
    pooled = roc_auc_score(labels, within_periods(scores, runs))
    assert pooled == pytest.approx(np.average(aucs, weights=positives), abs=0.005)
