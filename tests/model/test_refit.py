"""The refit on all rows: its folds, probabilities, threshold and suspects."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from own_tables import cheap_learner, loans, prepared, refitted
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

from rollbench.bench.about import About
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TRAIN, VALIDATION
from rollbench.model.fitting import folds
from rollbench.model.fitting.calibration import calibrate, f1_threshold
from rollbench.model.fitting.suspects import KINDS, suspects
from rollbench.model.predicting.packing import UnsavableError
from rollbench.model.refit import refit


def random_table(seed):
    generator = np.random.default_rng(seed)
    rows = int(generator.integers(60, 300))
    labels = (generator.permutation(rows) < generator.integers(3, 30)).astype(np.int8)
    groups = np.where(labels, np.arange(rows), rows + generator.integers(20, size=rows))
    checked = (generator.random(rows) < 0.3) | (labels == 1)
    return Prepared(
        np.zeros((rows, 1)),
        labels,
        groups=groups if seed % 2 else None,
        times=generator.integers(50, size=rows).astype(float) if seed % 3 == 0 else None,
        expert_labels=np.where(checked, labels, -1) if seed % 5 < 2 else None,
        about=About(own_labels=True),
    )


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_every_row_trains_the_model_and_is_scored_by_a_fit_that_never_saw_it(seed, large, monkeypatch):
    monkeypatch.setattr(folds, "_LARGE", 0 if large else 10**9)
    data = random_table(seed)
    scoring, members = folds.scoring_folds(data), folds.member_folds(data)
    assert sorted(np.concatenate([rows for _, rows in scoring])) == list(range(len(data.labels)))
    assert np.any([run.parts == TRAIN for run, _ in members], axis=0).all()
    groups = np.arange(len(data.labels)) if data.groups is None else data.groups
    for run, rows in scoring:
        assert not set(groups[rows]) & set(groups[np.isin(run.parts, (TRAIN, VALIDATION))])
    for run, rows in scoring + members:
        assert run.has_both_classes()
        assert not set(groups[run.rows(TRAIN)]) & set(groups[[*rows, *run.rows(VALIDATION)]])


@pytest.mark.parametrize("name", ["logistic", "forest", "bce"])
def test_the_model_scores_new_rows_and_the_first_suspects_are_flipped(name, tmp_path):
    table, new = loans(flipped=0.3), loans(2000, seed=1, flipped=0.3)
    data = prepared(table, tmp_path)
    fit = refitted(name, data)
    predicted = fit.model.predict(new)
    assert roc_auc_score(new.truth == "bad", predicted.score) > 0.89
    assert predicted.probability.mean() == pytest.approx(0.2, abs=0.03)
    is_bad, flagged = new.status == "bad", predicted.prediction == "bad"
    assert precision_score(is_bad, flagged) == pytest.approx(fit.precision, abs=0.1)
    assert recall_score(is_bad, flagged) == pytest.approx(fit.recall, abs=0.1)

    listed = suspects(data, fit.probabilities)
    assert sorted(listed.row) == list(range(len(table)))
    assert list(listed.label) == list(table.status[listed.row])
    assert (table.status != table.truth)[listed.row[:30]].mean() > 0.55  # by chance, 0.12


@pytest.mark.parametrize("name", ["logistic", "forest"])
@pytest.mark.parametrize("role", ["group", "time"])
def test_folds_that_differ_in_risk_keep_their_difference(name, role, tmp_path):
    generator = np.random.default_rng(0)
    site = np.arange(750) // 150
    x = generator.normal(1.2 * site - 2.4)
    is_bad = generator.random(750) < 1 / (1 + np.exp(3 - 1.8 * x))
    table = pd.DataFrame({"x": x, "site": site, "status": np.where(is_bad, "bad", "ok"), "truth": ""})
    fit = refitted(name, prepared(table, tmp_path, **{role: "site"}))
    shares = pd.Series(is_bad).groupby(site).mean().to_numpy()
    for probabilities in (pd.Series(fit.probabilities), fit.model.predict(table).probability):
        assert probabilities.groupby(site).mean().to_numpy() == pytest.approx(shares, abs=0.1)


def test_labels_that_nothing_explains_are_not_explained_out_of_fold(tmp_path):
    data = prepared(loans(signal=0), tmp_path)
    probabilities = refitted("forest", data).probabilities
    assert roc_auc_score(data.labels, probabilities) < 0.58
    assert np.quantile(probabilities, [0.05, 0.95]) == pytest.approx([0.2, 0.2], abs=0.06)


def test_suspects_count_the_files_rows_even_those_without_a_label(tmp_path):
    table = loans(flipped=0.2)
    table.loc[[0, 7, 8], "status"] = None
    data = prepared(table, tmp_path)
    listed = suspects(data, refitted("logistic", data).probabilities)
    assert sorted(listed.row) == list(table.status.dropna().index)
    assert list(listed.label) == list(table.status[listed.row])


def test_both_kinds_of_suspects_come_early_each_in_its_own_order():
    generator = np.random.default_rng(0)
    labels = (np.arange(1000) < 40).astype(np.int8)
    listed = suspects(
        Prepared(np.empty(0), labels, about=About(label_names=["0", "1"])), generator.random(1000) / 3
    )
    assert list(listed.kind[:40].value_counts()) == [20, 20]
    missed, false = (listed[listed.kind == kind] for kind in KINDS)
    assert set(missed.label) == {"0"} and missed.probability.is_monotonic_decreasing
    assert set(false.label) == {"1"} and false.probability.is_monotonic_increasing


@pytest.mark.parametrize("picked", ["suspects", "positives", "at random"])
def test_trusted_labels_do_no_harm_however_picked_and_settle_their_rows(picked, tmp_path):
    table, new = loans(1500, flipped=0.3), loans(3000, seed=1)
    plain = prepared(table, tmp_path)
    blind = refitted("logistic", plain)
    rows = {
        "suspects": suspects(plain, blind.probabilities).row[:150],
        "positives": table.index[table.truth == "bad"][:150],
        "at random": table.index[:150],
    }[picked]
    table["checked"] = table.truth[rows]
    data = prepared(table, tmp_path, trusted="checked")
    fit = refitted("logistic", data)
    before, after = (
        f1_score(new.truth, f.model.predict(new).prediction, pos_label="bad") for f in (blind, fit)
    )
    assert after > before - 0.01
    assert fit.model.predict(new).probability.mean() == pytest.approx(0.2, abs=0.04)

    listed = suspects(data, fit.probabilities)
    wrong, right = (
        table.checked.notna() & agrees
        for agrees in (table.checked != table.status, table.checked == table.status)
    )
    assert set(listed.row[: wrong.sum()]) == set(table.index[wrong])
    assert set(listed.row[-right.sum() :]) == set(table.index[right])
    assert list(listed.trusted) == list(table.checked.fillna("")[listed.row])


def test_three_positives_are_enough(tmp_path):
    table = loans(15, signal=6)
    fit = refitted("logistic", prepared(table, tmp_path))
    assert roc_auc_score(table.status == "bad", fit.model.predict(table).score) == 1


@pytest.mark.parametrize("scorer", [None, pd.Series()])
def test_a_fit_that_diverged_or_is_no_arrays_is_refused(scorer, tmp_path, monkeypatch):
    learner = cheap_learner("logistic")
    fit = learner.fit
    monkeypatch.setattr(
        learner, "fit", lambda *given: ((r, replace(f, scorer=scorer)) for r, f in fit(*given))
    )
    with pytest.raises(UnsavableError):
        refit("mine", learner, prepared(loans(), tmp_path), lambda *_: None)


def test_calibration_follows_a_curve_that_wrong_labels_hold_from_0_and_1():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=20_000)
    truth = 0.05 + 0.6 / (1 + np.exp(-6 * (scores - 1)))
    labels = (generator.random(len(scores)) < truth).astype(np.int8)
    probabilities = calibrate(scores, labels)(scores)
    assert np.abs(probabilities - truth).mean() < 0.01
    assert (np.diff(probabilities[np.argsort(scores)]) > 0).all()
    best = max(f1_score(labels, truth >= cut) for cut in np.linspace(0.1, 0.6, 11))
    assert f1_score(labels, probabilities >= f1_threshold(probabilities)) > best - 0.005


@pytest.mark.parametrize("scores", [np.zeros(40), -np.arange(40.0)])
def test_scores_that_are_level_or_upside_down_give_the_share_of_positives(scores):
    labels = (np.arange(40) >= 30).astype(np.int8)
    assert calibrate(scores, labels)(np.array([-99, 0, 99])) == pytest.approx(0.25, abs=0.01)
