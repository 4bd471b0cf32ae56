"""`rollbench.Classifier`, alone and inside other people's tools."""

from unittest import SkipTest

import numpy as np
import pandas as pd
import pytest
from own_tables import loans, tickets
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import estimator_checks_generator

from rollbench import Classifier, UserError, load_model
from rollbench.cli.prediction import predict_file
from rollbench.learners import blend
from rollbench.model.fitting import contenders, folds, judging
from rollbench.model.fitting.joint import smooth
from rollbench.tables.reading.options import FileOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def _scikit_learns_checks(estimator):
    return [pytest.param(*pair, id=pair[1].func.__name__) for pair in estimator_checks_generator(estimator)]


#: A repeated row would be held out apart from its copy, so a cross-validation cannot equate the two.
WEIGHTS_AS_COPIES = "check_sample_weight_equivalence"


@pytest.mark.parametrize(("estimator", "check"), _scikit_learns_checks(Classifier()))
def test_the_default_passes_scikit_learns_checks(estimator, check, monkeypatch, request):
    if check.func.__name__.startswith(WEIGHTS_AS_COPIES):
        pytest.skip("weights are no copies under cross-validation")
    if not request.config.getoption("--on-request"):  # The checks make about a hundred fits.
        members = {"forest": {"trees": [2]}, "boosting": {"rounds": [2], "leaves": [4]}}
        small = {"blend": {"params": {"members": members}}, "forest": {"params": {"trees": 2}}}
        small["boosting"] = {"params": {"rounds": 2}, "grid": {"leaves": [4]}}
        monkeypatch.setattr(contenders, "_sized", lambda *sizes: small)
        monkeypatch.setattr(blend, "_EPOCHS", 2)
        monkeypatch.setattr(smooth, "_EPOCHS", 2)
        monkeypatch.setattr(folds, "_FOLDS", 3)
        monkeypatch.setattr(judging, "_MOST", 20)
    try:
        check(estimator)
    except SkipTest as reason:
        pytest.skip(str(reason))


def test_the_default_learns_from_a_mixed_frame_and_saves_what_predict_reads(tmp_path):
    rows, urgent = tickets(200)
    new, truth = tickets(seed=1)
    fitted = Classifier().fit(rows, np.where(urgent, "asap", "later"))
    assert (fitted.classes_.tolist(), fitted.positive_) == (["asap", "later"], "asap")
    probabilities = fitted.predict_proba(new.iloc[:, ::-1])[:, 0]
    assert roc_auc_score(truth, probabilities) > 0.9

    fitted.save(tmp_path)
    new.to_csv(tmp_path / "new.csv", index=False)
    predict_file(tmp_path, tmp_path / "new.csv", FileOptions(), tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv")
    np.testing.assert_allclose(scores.probability, probabilities, atol=1e-5)
    assert scores.prediction.tolist() == fitted.predict(new).tolist()


@pytest.mark.parametrize("classes", [[False, True], [7, -1], [0.0, 1.0], ["0", "1"]])
def test_labels_keep_their_type_in_the_saved_model_too(classes, tmp_path):
    table = loans(100)
    labels = np.array(classes)[(table.status == "bad").astype(int)]
    fitted = Classifier("logistic").fit(table[["debt"]], labels)
    fitted.save(tmp_path)
    assert fitted.predict(table).dtype == labels.dtype
    assert (fitted.predict(table) == labels).mean() > 0.8
    assert load_model(tmp_path).predict(table).prediction.tolist() == fitted.predict(table).tolist()


def test_the_threshold_beats_one_half_and_the_suspects_are_the_wrong_labels():
    table, new = loans(600, flipped=0.4).rename(index="loan {}".format), loans(2000, seed=1, flipped=0.4)
    fitted = Classifier("logistic", ignore=["truth", "opened"]).fit(
        table.drop(columns="status"), table.status
    )
    bad = new.status == "bad"
    assert f1_score(bad, fitted.predict(new) == "bad") > f1_score(bad, fitted.predict_proba(new)[:, 0] > 0.5)
    first = table.loc[fitted.suspects_.index[:40]]
    assert (first.status != first.truth).mean() > 0.7
    assert fitted.suspects_.label.equals(
        table.status[fitted.suspects_.index].astype(fitted.suspects_.label.dtype)
    )
    assert roc_auc_score(table.truth == "bad", fitted.out_of_fold_[:, 0]) > 0.9


def test_a_group_is_held_out_whole_and_once_given_leaves_one_future():
    generator = np.random.default_rng(0)
    patients = np.arange(600) // 6
    rows = pd.DataFrame({"patient": [f"p{number}" for number in patients]})
    labels = (generator.random(100) < 0.3)[patients]
    apart, together = (Classifier("logistic").fit(rows, labels, groups=groups) for groups in (None, patients))
    assert apart.expected_[-1].value > 0.95 and len(together.expected_) == 1
    assert roc_auc_score(labels, together.out_of_fold_[:, 1]) < 0.65


def test_nullable_booleans_come_back_as_booleans():
    table = loans(100)
    fitted = Classifier("logistic").fit(table[["debt"]], (table.status == "bad").astype("boolean"))
    assert fitted.predict(table).dtype == bool


@pytest.mark.parametrize("learner", ["logistic", "forest", "boosting", "bce"])
def test_weights_decide_between_two_patterns(learner):
    generator = np.random.default_rng(0)
    rows, is_first = generator.normal(size=(400, 2)), np.arange(400) < 200
    labels = np.where(is_first, rows[:, 0], rows[:, 1]) > 0.8
    new = generator.normal(size=(500, 2))
    fitted = Classifier(learner).fit(rows, labels, np.where(is_first, 50, 1))
    assert roc_auc_score(new[:, 0] > 0.8, fitted.predict_proba(new)[:, 1]) > 0.97
    assert fitted.predict_proba(new)[:, 1].mean() == pytest.approx(0.21, abs=0.05)


def test_the_label_of_a_row_without_weight_changes_nothing():
    table = loans(200)
    rows, labels, weights = (
        table[["debt", "income"]],
        (table.status == "bad").to_numpy(),
        np.arange(200) >= 20,
    )
    first, second = (Classifier("forest").fit(rows, own, weights) for own in (labels, labels ^ ~weights))
    np.testing.assert_allclose(first.predict_proba(rows), second.predict_proba(rows))


@pytest.mark.parametrize("weights", [["a"] * 40, [1] * 39, [-1] * 40, [0, 1] * 20, [np.nan] * 40])
def test_bad_weights_are_refused(weights):
    with pytest.raises(UserError, match="sample_weight"):
        Classifier().fit(loans(40)[["debt"]], [0, 1] * 20, weights)


def test_a_sparse_matrix_keeps_its_terms_and_its_measurements():
    rows, urgent = tickets(600)
    rows["text"] += [f" w{row % 90}" for row in range(600)]
    rows["age"] = np.random.default_rng(1).normal(size=600)
    labels = urgent | (rows.age > 1.5).to_numpy()
    columns = make_column_transformer(
        (TfidfVectorizer(), "text"), ("passthrough", ["age"]), sparse_threshold=1
    )
    ours, theirs = (make_pipeline(columns, last) for last in (Classifier("forest"), LogisticRegression()))
    aucs = [
        roc_auc_score(labels[300:], each.fit(rows[:300], labels[:300]).predict_proba(rows[300:])[:, 1])
        for each in (ours, theirs)
    ]
    assert aucs[0] > max(aucs[1] - 0.02, 0.9)
    assert [column.form for column in ours[-1].model_.encoder.columns][-1] == "sparse"


def test_equal_classes_need_a_word_on_which_is_positive(recwarn):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    assert Classifier("logistic").fit(rows, ["yes", "zero"] * 30).positive_ == "yes"
    assert Classifier("logistic", positive="fraud").fit(rows, ["fraud", "ok"] * 30).positive_ == "fraud"
    assert not recwarn
    with pytest.warns(UserWarning):
        Classifier("logistic").fit(rows, ["fraud", "ok"] * 30)


def test_it_works_in_a_pipeline_under_cross_validation():
    rows, urgent = tickets(150)
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["text"]]), Classifier("logistic"))
    assert (
        roc_auc_score(urgent, cross_val_predict(pipeline, rows, urgent, cv=2, method="predict_proba")[:, 1])
        > 0.85
    )


def test_it_works_inside_cleanlab():
    cleanlab = pytest.importorskip("cleanlab.classification")
    table = loans(300, flipped=0.2)
    rows, labels = table.drop(columns=["truth", "status", "opened"]), (table.status == "bad").astype(int)
    cleaned = cleanlab.CleanLearning(
        Classifier("logistic"), cv_n_folds=2, find_label_issues_kwargs={"n_jobs": 1}
    )
    assert (cleaned.fit(rows, labels).predict(rows) == (table.truth == "bad")).mean() > 0.88


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"positive": 2}, [0, 1, 2, 0] * 10),
        ({}, range(20, 60)),
        ({}, [0] * 38 + [1] * 2),
        ({}, [0, 1, None, 0] * 10),
        ({"positive": 2}, [0, 1] * 20),
        ({"learner": "forrest"}, [0, 1] * 20),
        ({"kinds": {"debt": "prose"}}, [0, 1] * 20),
    ],
)
def test_bad_input_is_both_our_error_and_scikit_learns(options, labels):
    with pytest.raises(UserError) as raised:
        Classifier(**options).fit(loans(40)[["debt"]], labels)
    assert isinstance(raised.value, ValueError)
