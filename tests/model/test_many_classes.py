"""More than two classes: the fit, its figures, the files, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from own_tables import make_backbone, parcels, with_notes
from PIL import Image
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.metrics import (
    confusion_matrix,
    f1_score,
    log_loss,
    precision_recall_fscore_support,
    roc_auc_score,
)
from sklearn.tree import DecisionTreeClassifier

import rollbench
from rollbench import Classifier, UserError, load_model
from rollbench.cli.prediction import predict_file
from rollbench.model.fitting import columns
from rollbench.model.fitting.calibration import calibrate, f1_threshold
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import fit
from rollbench.model.fitting.joint import linear, trees
from rollbench.model.folder.state import State
from rollbench.model.report.facts import Facts
from rollbench.tables import own_table
from rollbench.tables.columns.roles import type_of_labels
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.options import FileOptions, TableOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NEW = with_notes(parcels(600, seed=1))
LOGISTIC = Choices(losses=["logistic"])


def as_table(frame, **options):
    given = TableOptions(path="frame", target="route", header_line=1, **options)
    return own_table.from_sheet(read_frame(frame.drop(columns="truth", errors="ignore")), given, [])


def macro_f1(model, rows=NEW):
    return f1_score(rows.truth, model.predict(rows).prediction, average="macro")


@pytest.fixture(scope="module")
def table():
    table = with_notes(parcels(wrong=0.25))
    table.loc[7, "route"] = "<b>sae"
    return table


@pytest.fixture(scope="module")
def found(table, tmp_path_factory):
    return rollbench.compare(
        table.drop(columns="truth"), "route", out=tmp_path_factory.mktemp("many"), cores=1
    )


def test_the_default_learns_the_true_classes_and_suggests_them_for_the_wrong_labels(found, table):
    assert macro_f1(found.model) > 0.92
    listed = pd.read_csv(found.folder / "suspects.csv")
    assert sorted(listed.row) == list(table.index)
    first = table.loc[listed.row[:35]]
    assert (first.route != first.truth).mean() > 0.85
    assert (listed.suggested[:35] == first.truth.to_numpy()).mean() > 0.9


def test_a_class_of_one_row_is_named_never_predicted_and_the_first_suspect(found, table):
    (warning,) = State.read(found.folder).study.table.about.warnings
    assert "'<b>sae'" in warning and "<b>sae" not in found.report.read_text()
    assert (found.model.predict(NEW)["probability_<b>sae"] == 0).all()
    assert pd.read_csv(found.folder / "suspects.csv").loc[0, ["row", "suggested"]].tolist() == [
        7,
        table.truth[7],
    ]


def test_the_reports_figures_are_scikit_learns(found, table):
    state = State.read(found.folder)
    classes, names = Facts(state, found.model, found.folder).classes, np.array(found.model.labels)
    predicted = names[state.held_out.predicted]
    assert (classes.counts == confusion_matrix(table.route, predicted, labels=names)).all()
    given, predicted = table.route.drop(7), np.delete(predicted, 7)
    theirs = precision_recall_fscore_support(given, predicted, labels=names[1:])
    ours = [(each.precision, each.recall, each.f1, each.rows) for each in classes.figures[1:]]
    np.testing.assert_allclose(np.transpose(ours), theirs)
    (expected,) = state.study.card.expectations
    assert expected.metric == "macro_f1" and classes.macro_f1 == pytest.approx(theirs[2].mean())
    assert expected.value == pytest.approx(classes.macro_f1, abs=0.01)
    like_ours = with_notes(parcels(2000, seed=2, wrong=0.25))
    reached = macro_f1(found.model, like_ours.assign(truth=like_ours.route))
    assert expected.interval[0] < reached < expected.interval[1]


def test_predict_gives_a_class_and_every_probability(found, tmp_path):
    NEW.to_csv(tmp_path / "new.csv", index=False)
    arguments = found.folder, tmp_path / "new.csv", FileOptions(), tmp_path / "out.csv"
    predict_file(*arguments)
    predict_file(*arguments, explain=True)  # It knows its own file again.
    written = pd.read_csv(tmp_path / "out.csv")
    chances = written.filter(like="probability_")
    assert list(written) == ["prediction", "probability", *chances, "reasons"]
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-4)
    assert written.probability.tolist() == [
        chances[f"probability_{name}"][row] for row, name in written.prediction.items()
    ]
    pd.testing.assert_frame_equal(
        written.drop(columns="reasons"), found.model.predict(NEW), check_dtype=False, atol=1e-4
    )
    assert written.reasons.str.startswith("depot").mean() < 0.05
    assert load_model(found.folder).predict(NEW[:0]).shape == (0, 7)
    with pytest.raises(UserError, match="--alarms"):
        predict_file(*arguments, alarms=5)


def test_any_other_learner_fits_each_class_against_the_rest(tmp_path):
    rows = parcels(200)
    rows.loc[:3, "route"] = "mule"
    settings = {"tree": {"estimator": "sklearn.tree:DecisionTreeClassifier", "params": {"max_depth": 3}}}
    choices = Choices(losses=["knn", "tree"], loss_settings=settings, analysis={"metric": "auc"})
    fitted = fit(data := as_table(rows), choices)
    fitted.model.save(tmp_path / "model")
    assert macro_f1(load_model(tmp_path), NEW) > 0.7 and all(
        each.value > 0.8 for each in fitted.card.standings
    )
    theirs = roc_auc_score(np.eye(5)[data.labels], fitted.held_out.scores)
    assert {each.learner: each.value for each in fitted.card.standings}["knn"] == pytest.approx(theirs)


def test_the_classifier_keeps_the_labels_type_and_order_and_heeds_weights(tmp_path):
    rows, new = (
        each.assign(truth=each.truth.map({"air": 10, "rail": -1, "road": 2, "sea": 33}))
        for each in (parcels(), NEW)
    )
    labels, weights = np.where(rows.index < 150, 2, rows.truth), np.where(rows.index < 150, 0.001, 1)
    fitted = Classifier("logistic").fit(rows[["weight", "distance"]], labels, weights)
    assert fitted.classes_.tolist() == [-1, 2, 10, 33] and fitted.positive_ is None
    assert (fitted.predict(new) == new.truth).mean() > 0.9
    assert (fitted.classes_[fitted.out_of_fold_.argmax(1)] == rows.truth).mean() > 0.9
    assert (fitted.suspects_.suggested == rows.truth[fitted.suspects_.index]).mean() > 0.9
    fitted.save(tmp_path)
    assert load_model(tmp_path).predict(new).prediction.tolist() == fitted.predict(new).tolist()


def test_a_hundred_classes_of_text_are_learnt():
    names = ["".join(word) for word in np.random.default_rng(0).choice([*"aeiouglrsvz"], (100, 7))]
    rows, new = (with_notes(parcels(count, seed, names), seed) for seed, count in enumerate((1200, 400)))
    fitted = fit(as_table(rows[["note", "route"]]), Choices())
    assert len(fitted.model.labels) == 100 and macro_f1(fitted.model, new) > 0.7


def test_words_that_a_rule_ignores_win_back_the_rows_that_it_leaves_to_its_default():
    def texts(count, seed):
        generator = np.random.default_rng(seed)
        truth = generator.integers(3, size=count)
        places = np.where(generator.random((count, 10)) < 0.5, truth[:, None], 3) * 60
        text = [" ".join(own) for own in words[places + generator.integers(60, size=(count, 10))]]
        has_keyword = [
            not set(own.split()).isdisjoint(words[60 * at :][:6]) for own, at in zip(text, truth, strict=True)
        ]
        return pd.DataFrame({"text": text, "truth": truth, "route": np.where(has_keyword, truth, 0)})

    words = np.array(["".join(word) for word in np.random.default_rng(0).choice([*"aeiouglrsvz"], (240, 6))])
    rows, new = texts(600, 1), texts(400, 2)
    assert f1_score(new.truth, new.route, average="macro") < 0.65
    fitted = Classifier().fit(rows[["text"]], rows.route)
    assert macro_f1(fitted.model_, new) > 0.85
    assert (rows.route != rows.truth)[fitted.suspects_.index[:150]].mean() > 0.9


def test_image_folders_give_their_classes_at_the_size_that_is_asked_for(tmp_path):
    generator = np.random.default_rng(0)
    for number in range(45):
        (folder := tmp_path / "photos" / ("red", "green", "blue")[number % 3]).mkdir(
            parents=True, exist_ok=True
        )
        pixels = generator.integers(120, size=(20, 20, 3)) + 120 * (np.arange(3) == number % 3)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    (tmp_path / "photos/green/1.png").rename(tmp_path / "photos/red/1.png")
    options = {"embed": make_backbone(tmp_path / "network"), "image_size": 48, "out": tmp_path / "out"}
    model = rollbench.compare(tmp_path / "photos", **options).model
    assert model.labels == ("blue", "green", "red") and model.encoder.columns[0].view.size == (48, 48)
    listed = pd.read_csv(tmp_path / "out/suspects.csv")
    assert (listed.label == listed.suggested).mean() > 0.9
    assert listed.image[0] == "red/1.png" and "red/1.png" in (tmp_path / "out/report.html").read_text()


def test_trusted_labels_name_any_class():
    rows = parcels(wrong=0.3)
    data = as_table(rows.assign(checked=rows.truth[:100].str.upper()), trusted="checked")
    assert np.array(data.about.label_names)[data.best_labels[:100]].tolist() == rows.truth[:100].tolist()
    with pytest.raises(UserError, match="mule"):
        as_table(rows.assign(checked="mule"), trusted="checked")


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([f"kind {chr(97 + n % 26)}{n // 26}" for n in range(101)], "at most 100"),
        (np.arange(40) / 8, "measurement"),
        (range(18, 70), "measurement"),
        (range(300), "at most 100"),
        ([f"{n} kg" for n in range(40, 90)], "measurement"),
        ([*range(8)] * 73 + [9, 11, 12, 15, 19, 30], "measurement"),
        (["a", "b", "a|b"], "several labels"),
        (["['a']", "['b', 'c']", "['a', 'c']", "['b']"], "several labels"),
        (["yes", "no"] * 302 + ["yse"], "yse"),
    ],
)
def test_what_is_no_column_of_classes_is_refused(values, cause):
    with pytest.raises(UserError, match=cause):
        as_table(parcels(606).assign(route=np.resize(values, 606)))


@pytest.mark.parametrize(
    ("values", "kinds"),
    [
        (range(100), {}),
        (np.arange(1, 11) / 2, {}),
        (range(100, 3000, 110), {}),
        (range(18, 70), {"route": "category"}),
        (["art", "food, drink", "home|garden", "home|kitchen", "sci/tech"], {}),
        (["a", "a|b", "b"], {"route": "category"}),
        (["1a", "1b", "2a", "10a"], {}),
    ],
)
def test_numbered_classes_and_names_with_commas_are_classes_in_their_order(values, kinds):
    rows = parcels(300).assign(route=np.resize(values[::-1], 300))
    data = as_table(rows, kinds=kinds)
    names = np.array(data.about.label_names).astype(np.array(values).dtype)
    assert names.tolist() == list(values) and (names[data.labels] == rows.route).all()


def test_classes_that_would_be_one_number_stay_text():
    assert type_of_labels(None, ["1.1", "1.10", "1.2"], typed=False) == "text"
    assert type_of_labels(None, ["1.1", "1.11", "1.2"], typed=False) == "number"


def test_labels_of_mixed_types_are_refused():
    with pytest.raises(UserError):
        Classifier().fit(np.eye(30), pd.Series(["a", 1, 2.5] * 10))


def test_one_class_can_still_be_set_against_the_rest():
    assert as_table(parcels(), positive="sea").about.label_names == ("not sea", "sea")


@pytest.mark.parametrize("class_count", [3, 20])
def test_patients_are_held_out_whole(class_count):
    generator = np.random.default_rng(0)
    patients = generator.permutation(900) // 6
    classes = generator.permutation(150) % class_count
    rows = pd.DataFrame({"patient": [f"p{n}" for n in patients], "route": classes[patients]})
    new, known = fit(as_table(rows), LOGISTIC).card.expectations
    assert new.value < 1 / class_count + 0.08 and known.value > 0.9


@pytest.mark.parametrize("given", [{}, {"time": "day"}])
def test_later_rows_are_judged_by_fits_on_the_past(given):
    generator = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(600), "D")
    rows = pd.DataFrame(
        {"day": days, "level": generator.normal(size=60).repeat(10) + generator.normal(0, 0.003, 600)}
    )
    data = as_table(rows.assign(route=(generator.permutation(60) % 4).repeat(10)), **given)
    assert (data.times if given else data.order) is not None or data.shared is not None
    assert fit(data, Choices(losses=["forest"])).card.expectations[0].value < 0.45


@pytest.mark.parametrize("class_count", [4, 40])
@pytest.mark.parametrize("leak", ["code", "name", "filled", None])
def test_a_column_that_gives_classes_away_is_a_leak_but_a_telling_one_is_not(leak, class_count):
    rows = parcels(1200, classes=range(class_count), signal=1).sort_values("route", ignore_index=True)
    codes = np.random.default_rng(0).permutation(class_count)[rows.route.astype(int)]
    extra = {
        "code": codes,
        "name": [f"team {code}" for code in codes],
        "filled": rows.weight.abs().where(rows.route == 2),
        None: np.random.default_rng(1).normal(10 * (rows.route == 0)),
    }
    data = as_table(rows.assign(extra=extra[leak]))
    assert data.about.leaks == (["extra"] if leak else []) and data.order is None


def test_the_figure_without_a_leak_owes_nothing_to_it():
    rows = parcels(800, classes=range(40), signal=0)
    with_it, without = fit(
        as_table(rows.assign(team="team " + rows.route.astype(str))), LOGISTIC
    ).card.expectations
    assert with_it.value > 0.9 and without.without == ["team"] and without.value < 0.1


@pytest.mark.parametrize("steps", [30, 300])
def test_one_ridge_for_all_classes_is_scikit_learns_however_long_it_runs(steps):
    generator = np.random.default_rng(0)
    terms = sparse.random_array((80, 12), density=0.3, format="csr", rng=generator, dtype=np.float32)
    dense, counts = generator.normal(size=(80, 3)).astype(np.float32), generator.random(80) + 0.1
    targets = np.eye(4, dtype=np.float32)[generator.integers(3, size=80)]  # One class is absent.
    ours = linear.ridge(linear.Features(terms, dense), targets, counts, 2, steps)
    theirs = Ridge(2).fit(np.hstack([terms.toarray(), dense]), targets, counts)
    np.testing.assert_allclose(ours[0], theirs.coef_.T, atol=1e-4)
    np.testing.assert_allclose(ours[1], theirs.intercept_, atol=1e-4)


def test_a_tree_of_many_classes_scores_as_scikit_learns_does():
    seen, new = (each[["weight", "distance"]].to_numpy(np.float32) for each in (parcels(wrong=0.3), NEW))
    grown = DecisionTreeClassifier(min_samples_leaf=4).fit(seen, parcels(wrong=0.3).route)
    leaves = trees._numbered(grown.tree_).score(new).astype(int)
    np.testing.assert_allclose(trees._shrunk(grown.tree_, 0)[leaves], grown.predict_proba(new), atol=1e-9)


def test_calibration_recovers_the_true_chances_and_its_thresholds_help_a_rare_class():
    generator = np.random.default_rng(0)
    logits = generator.normal(size=(8000, 4)) * 1.5 + [2, 1, 0, -3]
    chances = softmax(logits, axis=1)
    labels = (generator.random((8000, 1)) > chances.cumsum(1)).sum(1)
    scores, counts = logits / 7 + [5, -1, 0, 2], np.ones(8000)
    probabilities = calibrate(scores, columns.indicators(labels, 4), counts)(scores)
    assert np.abs(probabilities - chances).mean() < 0.015
    assert log_loss(labels, probabilities) < log_loss(labels, chances) + 0.005
    tuned = columns.predicted(columns.flags(probabilities, f1_threshold(probabilities, counts)))
    assert (
        f1_score(labels, tuned, average="macro") > f1_score(labels, chances.argmax(1), average="macro") + 0.01
    )
