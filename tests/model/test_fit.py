"""The cross-validation: its folds, probabilities, threshold and suspects."""

import importlib
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from own_tables import as_table, fitted, loans, tickets
from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

from rollbench import Classifier, UserError
from rollbench.learners import logistic
from rollbench.learners.data import TEST, TRAIN, VALIDATION
from rollbench.model.fitting import folds
from rollbench.model.fitting.calibration import calibrate, f1_threshold
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import fit
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.fitting.own_losses import imported_afresh
from rollbench.model.fitting.suspects import KINDS, suspects
from rollbench.tables.table import Description, Table

TREE = "sklearn.tree:DecisionTreeClassifier"


def random_table(seed):
    generator = np.random.default_rng(seed)
    rows = int(generator.integers(60, 300))
    labels = (generator.permutation(rows) < generator.integers(3, 30)).astype(np.int8)
    groups = np.where(labels, np.arange(rows), rows + generator.integers(20, size=rows))
    checked = (generator.random(rows) < 0.3) | (labels == 1)
    return Table(
        Description.model_construct(label_names=("no", "yes")),
        None,
        np.zeros((rows, 1)),
        labels,
        np.arange(rows),
        groups=groups if seed % 2 else None,
        times=generator.integers(50, size=rows).astype(float) if seed % 3 == 0 else None,
        trusted=np.where(checked, labels, -1) if seed % 5 < 2 else None,
    )


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_every_row_trains_the_model_and_is_scored_by_a_fit_that_never_saw_it(seed, large, monkeypatch):
    monkeypatch.setattr(folds, "_LARGE", 0 if large else 10**9)
    data = random_table(seed)
    runs = folds.folds(data, seed % 4)
    assert sorted(np.concatenate([run.rows(TEST) for run in runs])) == list(range(len(data.labels)))
    assert np.any([run.parts == TRAIN for run in runs], axis=0).all()
    groups = np.arange(len(data.labels)) if data.groups is None else data.groups
    for run in runs:
        assert run.has_both_classes()
        assert (pd.Series(run.parts).groupby(groups).nunique() == 1).all()


@pytest.mark.parametrize("grouped", [False, True])
def test_a_run_forward_in_time_tests_only_on_later_rows_of_other_groups(grouped, tmp_path):
    table = loans(600).assign(client=np.arange(600) % 450)
    data = as_table(table, tmp_path, time="opened", group="client" if grouped else None)
    runs = folds.forward_folds(data, 0)
    assert len(runs) == 3
    for run in runs:
        seen, tested = np.isin(run.parts, (TRAIN, VALIDATION)), run.parts == TEST
        assert table.opened[seen].max() < table.opened[tested].min()
        assert set(table.client[seen]).isdisjoint(table.client[tested]) == grouped


@pytest.mark.parametrize("name", ["logistic", "forest", "bce"])
def test_the_model_scores_new_rows_and_the_first_suspects_are_flipped(name, tmp_path):
    table, new = loans(flipped=0.3), loans(2000, seed=1, flipped=0.3)
    data = as_table(table, tmp_path)
    found = fitted(name, data)
    predicted = found.model.predict(new)
    assert roc_auc_score(new.truth == "bad", predicted.score) > 0.89
    assert predicted.probability.mean() == pytest.approx(0.2, abs=0.03)
    is_bad, flagged = new.status == "bad", predicted.prediction == "bad"
    for measure in (precision_score, recall_score):
        assert measure(is_bad, flagged) == pytest.approx(
            measure(data.labels, found.held_out.flagged), abs=0.1
        )

    listed = suspects(data, found.held_out)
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
    found = fitted(name, as_table(table, tmp_path, **{role: "site"}))
    shares = pd.Series(is_bad).groupby(site).mean().to_numpy()
    for probabilities in (pd.Series(found.held_out.probabilities), found.model.predict(table).probability):
        assert probabilities.groupby(site).mean().to_numpy() == pytest.approx(shares, abs=0.1)


def test_labels_that_nothing_explains_are_not_explained_out_of_fold(tmp_path):
    data = as_table(loans(signal=0), tmp_path)
    probabilities = fitted("forest", data).held_out.probabilities
    assert roc_auc_score(data.labels, probabilities) < 0.58
    assert np.quantile(probabilities, [0.05, 0.95]) == pytest.approx([0.2, 0.2], abs=0.06)


def test_suspects_count_the_files_rows_even_those_without_a_label(tmp_path):
    table = loans(flipped=0.2)
    table.loc[[0, 7, 8], "status"] = None
    data = as_table(table, tmp_path)
    listed = suspects(data, fitted("logistic", data).held_out)
    assert sorted(listed.row) == list(table.status.dropna().index)
    assert list(listed.label) == list(table.status[listed.row])


def test_both_kinds_of_suspects_come_early_each_in_its_own_order(tmp_path):
    generator = np.random.default_rng(0)
    labels = (np.arange(1000) < 40).astype(np.int8)
    data = as_table(loans(1000).assign(status=labels), tmp_path)
    chances = generator.random(1000) / 3
    listed = suspects(data, HeldOut(data.rows, labels, data.known, chances, chances, chances > 0.3))
    assert list(listed.kind[:40].value_counts()) == [20, 20]
    missed, false = (listed[listed.kind == kind] for kind in KINDS)
    assert set(missed.label) == {"0"} and missed.probability.is_monotonic_decreasing
    assert set(false.label) == {"1"} and false.probability.is_monotonic_increasing


@pytest.mark.parametrize("picked", ["suspects", "positives", "at random"])
def test_trusted_labels_do_no_harm_however_picked_and_settle_their_rows(picked, tmp_path):
    table, new = loans(1500, flipped=0.3), loans(3000, seed=1)
    plain = as_table(table, tmp_path)
    blind = fitted("logistic", plain)
    rows = {
        "suspects": suspects(plain, blind.held_out).row[:150],
        "positives": table.index[table.truth == "bad"][:150],
        "at random": table.index[:150],
    }[picked]
    table["checked"] = table.truth[rows]
    data = as_table(table, tmp_path, trusted="checked")
    found = fitted("logistic", data)
    before, after = (
        f1_score(new.truth, f.model.predict(new).prediction, pos_label="bad") for f in (blind, found)
    )
    assert after > before - 0.01
    assert found.model.predict(new).probability.mean() == pytest.approx(0.2, abs=0.04)

    listed = suspects(data, found.held_out)
    wrong, right = (
        table.checked.notna() & agrees
        for agrees in (table.checked != table.status, table.checked == table.status)
    )
    assert set(listed.row[: wrong.sum()]) == set(table.index[wrong])
    assert set(listed.row[-right.sum() :]) == set(table.index[right])
    assert list(listed.trusted) == list(table.checked.fillna("")[listed.row])


def test_three_positives_are_enough(tmp_path):
    table = loans(15, signal=6)
    found = fitted("logistic", as_table(table, tmp_path))
    assert roc_auc_score(table.status == "bad", found.model.predict(table).score) == 1


def test_a_learner_that_fails_is_passed_over_and_alone_is_an_error(tmp_path, monkeypatch):
    sound, table = logistic.Method.fit, as_table(loans(100), tmp_path)

    def diverging(*given):
        return ((run, replace(own, scorer=None, test_scores=None)) for run, own in sound(*given))

    monkeypatch.setattr(logistic.Method, "fit", diverging)
    found = fit(table, Choices(losses=["logistic", "forest"]))
    assert found.model.learner == "forest"
    assert found.metrics.groupby("loss").status.first().to_dict() == {"logistic": "diverged", "forest": "ok"}
    with pytest.raises(UserError):
        fit(table, Choices(losses=["logistic"]))


def test_the_next_learner_stands_in_for_an_estimator_which_cannot_be_saved(tmp_path):
    table = loans(300)
    table["debt"] = (table.debt - 1000) * np.where(np.arange(300) % 2, 1, -1) * (table.status == "bad")
    data, settings = as_table(table.drop(columns="income"), tmp_path), {"tree": {"estimator": TREE}}
    found = fit(data, Choices(losses=["tree", "logistic"], loss_settings=settings))
    assert [each.learner for each in found.card.standings] == ["tree", "logistic"]
    assert found.model.learner == "logistic"
    assert found.card.expectations[0].value == found.card.standings[1].value
    with pytest.raises(UserError):
        fit(data, Choices(losses=["tree"], loss_settings=settings))


def test_blends_members_are_the_learners_as_they_fit_alone_on_any_number_of_cores(tmp_path):
    data = as_table(loans(150, flipped=0.2), tmp_path)
    together = fit(data, Choices(), cores=3)
    alone = fit(data, Choices(losses=["forest", "logistic", "boosting"]))
    pd.testing.assert_frame_equal(
        together.metrics[5:].reset_index(drop=True).filter(like="auc"), alone.metrics.filter(like="auc")
    )
    np.testing.assert_array_equal(fit(data, Choices(), cores=1).held_out.scores, together.held_out.scores)


def test_a_text_alone_keeps_its_linear_score_and_beside_a_number_gets_blend():
    rows, urgent = tickets(100)
    assert [Classifier().fit(rows[kept], urgent).learner_ for kept in (["text"], ["text", "age"])] == [
        "logistic",
        "blend",
    ]


def test_more_seeds_sharpen_the_table_and_leave_the_model(tmp_path):
    data = as_table(loans(150), tmp_path)
    once, thrice = (fit(data, Choices(losses=["logistic"], seeds=seeds)) for seeds in (1, 3))
    assert thrice.metrics.groupby("seed").test_auc.mean().nunique() == 3
    np.testing.assert_array_equal(once.held_out.scores, thrice.held_out.scores)


def test_a_users_loss_is_imported_as_it_is_now(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text("from helping import loss")
    (tmp_path / "helping.py").write_text("loss = 1")
    held = importlib.import_module("edited")
    (tmp_path / "helping.py").write_text("loss = 'two'")
    choices = Choices(losses=["a"], loss_settings={"a": {"import": "edited:loss"}}, loss_path=str(tmp_path))
    with imported_afresh(choices):
        assert importlib.import_module("edited").loss == "two"
    assert sys.modules.pop("edited") is held and sys.modules.pop("helping").loss == 1


def test_calibration_follows_a_curve_that_wrong_labels_hold_from_0_and_1():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=20_000)
    truth = 0.05 + 0.6 / (1 + np.exp(-6 * (scores - 1)))
    labels = (generator.random(len(scores)) < truth).astype(np.int8)
    probabilities = calibrate(scores, labels, np.ones(20_000))(scores)
    assert np.abs(probabilities - truth).mean() < 0.01
    assert (np.diff(probabilities[np.argsort(scores)]) > 0).all()
    best = max(f1_score(labels, truth >= cut) for cut in np.linspace(0.1, 0.6, 11))
    assert f1_score(labels, probabilities >= f1_threshold(probabilities, np.ones(20_000))) > best - 0.005


@pytest.mark.parametrize("scores", [np.zeros(40), -np.arange(40.0)])
def test_scores_that_are_level_or_upside_down_give_the_share_of_positives(scores):
    labels = (np.arange(40) >= 30).astype(np.int8)
    assert calibrate(scores, labels, np.ones(40))(np.array([-99, 0, 99])) == pytest.approx(0.25, abs=0.01)
