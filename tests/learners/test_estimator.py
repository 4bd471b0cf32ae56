"""Anyone's scikit-learn classifier as a learner."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from in_process import new_grid, run_target
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from small_runs import catalogue, problem, runs_of, trained, training_of

from rollbench.base.errors import UserError
from rollbench.bench.analysis.results import Results
from rollbench.bench.launch.notices import check_changed_learners
from rollbench.bench.launch.reports import Reports
from rollbench.bench.report.summary import plain_summary
from rollbench.learners.data import TEST, TRAIN, VALIDATION
from rollbench.learners.loading import build_learner
from rollbench.learners.switches import Resources

HERE = str(Path(__file__).parent)
DATA = problem(240)
RUNS = runs_of(DATA, seeds=[3])


def fits(estimator, data=DATA, **entry):
    own = catalogue(loss_settings={"mine": {"estimator": estimator, **entry}})
    return trained(data, RUNS, own.training("budgeted", "pima", "mine"), loss_path=[HERE])


def test_it_gives_what_the_same_lines_of_scikit_learn_give():
    grid = [0.01, 1, 100]
    for run, fitted in zip(RUNS, fits("sklearn.svm:SVC", grid={"C": grid}), strict=True):
        train, validation, test = map(run.rows, (TRAIN, VALIDATION, TEST))
        models = [make_pipeline(StandardScaler(), SVC(C=c)) for c in grid]
        for model in models:
            model.fit(DATA.features[train], run.labels[train])
        scores = [model.decision_function(DATA.features) for model in models]
        best = np.argmax([roc_auc_score(run.labels[validation], own[validation]) for own in scores])
        assert fitted.point == {"C": grid[best]}
        assert fitted.test_scores == pytest.approx(scores[best][test])


def test_it_gets_the_runs_rows_noisy_labels_and_seed_and_its_parameters_as_written():
    run, witness = RUNS[1], fits("own_estimators:Witness", params={"share": 1.0})[1].scorer.classifier
    assert witness.given == {"seed": 3, "threads": 1, "share": 1} and type(witness.given["share"]) is float
    assert np.array_equal(witness.labels, run.labels[run.rows(TRAIN)])
    assert np.array_equal(witness.eval_set[0][1], run.labels[run.rows(VALIDATION)])
    assert witness.features.mean(0) == pytest.approx(0, abs=1e-5)


def weighted(estimator, weights):
    training = catalogue(loss_settings={"mine": {"estimator": estimator}}).training(
        "budgeted", "pima", "mine"
    )
    learner = build_learner(training, Resources(loss_path=[HERE]))
    return next(learner.fit(replace(DATA.arrays, weights=weights), RUNS[:1]))[1]


@pytest.mark.parametrize("estimator", ["sklearn.linear_model:LogisticRegression", "own_estimators:linear"])
def test_the_rows_weights_reach_it(estimator):
    weights, run = np.random.default_rng(0).exponential(size=240), RUNS[0]
    train = run.rows(TRAIN)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(DATA.features[train], run.labels[train], logisticregression__sample_weight=weights[train])
    expected = model.predict_proba(DATA.features[run.rows(TEST)])[:, 1]
    assert weighted(estimator, weights).test_scores == pytest.approx(expected, abs=1e-5)


def test_weights_are_refused_where_it_takes_none():
    with pytest.raises(UserError):
        weighted("sklearn.neighbors:KNeighborsClassifier", np.ones(240))


def test_catboost_scores_on_the_threads_of_its_job(monkeypatch):
    catboost, asked = pytest.importorskip("catboost"), []
    predict = catboost.CatBoostClassifier.predict_proba

    def watched(self, features, thread_count=-1):
        asked.append(thread_count)
        return predict(self, features, thread_count=thread_count)

    monkeypatch.setattr(catboost.CatBoostClassifier, "predict_proba", watched)
    trained(DATA, RUNS[:1], training_of("catboost", "budgeted", params={"iterations": 2}))
    assert set(asked) == {1}


def test_the_parts_of_a_pipeline_are_seeded_too():
    first, second = (fits("own_estimators:pipeline")[1].test_scores for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    ("estimator", "keeps_gaps"),
    [
        ("sklearn.neighbors:KNeighborsClassifier", False),
        ("sklearn.naive_bayes:ComplementNB", False),
        ("sklearn.tree:DecisionTreeClassifier", True),
    ],
)
def test_gaps_are_filled_only_for_a_classifier_that_cannot_take_them(estimator, keeps_gaps):
    features = DATA.features.copy()
    features[::7, 0] = features[:, 1] = np.nan
    fitted = fits(estimator, replace(DATA, features=features))[0]
    assert not fitted.reason
    assert np.isnan(fitted.scorer.scaling.transform(features)).any() == keeps_gaps


def test_a_faulty_estimator_fails_its_own_runs_with_a_reason_and_the_rest_go_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reasons = {"Raising": "MemoryError: no room for <this>", "Blank": "NaN", "LabelsOnly": "predict_proba"}
    entries = {name: {"estimator": f"own_estimators:{name}"} for name in reasons}
    config = {"datasets": ["haberman"], "seeds": 1, "loss_path": [HERE], "loss_settings": entries}
    metrics = run_target(config, losses=[*reasons, "logistic"])
    assert metrics.status.equals(metrics.loss.map(lambda loss: "ok" if loss == "logistic" else "failed"))
    summary = " ".join(plain_summary(Results.parts("results")).split())
    for name, reason in reasons.items():
        assert metrics.reason[metrics.loss == name].str.contains(reason).all() and reason in summary


@pytest.mark.parametrize(
    ("entry", "named"),
    [
        ({"import": "sklearn.neighbors:KNeighborsClassifier"}, "`estimator`"),
        ({"import": "own_estimators:Blank"}, "`estimator`"),
        ({"estimator": "torch.nn:BCELoss"}, "`import`"),
        ({"estimator": "sklearn.svm:LinearSCV"}, "'LinearSV[CR]'"),
        ({"estimator": "sklearn.svm:SVC", "grid": {"gama": [1]}}, "'gamma'"),
        ({"estimator": "no_such_package:Model"}, "not installed"),
        ({"estimator": "no_such_package:Model", "extra": "outside"}, r"\[outside\]"),
        ({"estimator": "sklearn.svm:SVC", "method": "forest"}, "exactly one"),
    ],
)
def test_a_wrong_entry_is_refused_before_anything_trains(entry, named):
    with pytest.raises(UserError, match=named):
        grid = new_grid(
            datasets=["haberman"], losses=["mine"], loss_settings={"mine": entry}, loss_path=[HERE]
        )
        check_changed_learners([grid.training_job(*one) for one in Reports(grid).target("results").packets])


def test_a_targets_own_list_does_without_a_missing_extra():
    missing = {"lightgbm": {"estimator": "no_such_package:Model"}}
    grid = new_grid(loss_settings=missing, starter={"losses": ["bce", "lightgbm"]})
    target = Reports(grid).target("results/starter")
    assert (target.losses, target.skipped) == (["bce"], ["lightgbm"])


@pytest.mark.parametrize("name", ["forest-plain", "lightgbm", "catboost", "cleanlab", "balanced-forest"])
def test_each_packaged_rival_learns_and_leaves_no_file(name, tmp_path, monkeypatch):
    if not catalogue().losses[name].is_installed:
        pytest.skip("needs the extra `outside`")
    monkeypatch.chdir(tmp_path)
    (fitted,), run = trained(DATA, RUNS[:1], training_of(name, "budgeted")), RUNS[0]
    assert roc_auc_score(run.labels[run.rows(TEST)], fitted.test_scores) > 0.8
    assert not list(tmp_path.iterdir())
