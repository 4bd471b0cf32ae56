"""`rollbench.Classifier`, alone and inside other people's tools."""

import numpy as np
import pandas as pd
import pytest
from own_tables import loans, tickets
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from rollbench import Classifier, UserError, load_model
from rollbench.cli.prediction import predict_file
from rollbench.tables.reading.options import FileOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("learner", ["logistic", pytest.param("blend", marks=pytest.mark.on_request)])
def test_it_passes_scikit_learns_checks(learner):
    results = check_estimator(Classifier(learner), on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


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


def test_a_group_is_held_out_whole():
    generator = np.random.default_rng(0)
    patients = np.arange(600) // 6
    rows = pd.DataFrame({"patient": [f"p{number}" for number in patients]})
    labels = (generator.random(100) < 0.3)[patients]
    apart, together = (Classifier("logistic").fit(rows, labels, groups) for groups in (None, patients))
    assert roc_auc_score(labels, apart.out_of_fold_[:, 1]) > 0.95
    assert roc_auc_score(labels, together.out_of_fold_[:, 1]) < 0.65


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
        ({}, [0, 1, 2, 0] * 10),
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
