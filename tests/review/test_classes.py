"""More than two classes: the estimates on arrays, a review in a folder, and an audit."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import metrics

import rollbench
from rollbench import Audit, Classifier, UserError
from rollbench.learners.data import TEST
from rollbench.model.fitting.folds import Plan
from rollbench.model.folder.state import State
from rollbench.model.review.checking.sheet import _is_filed_by_label
from rollbench.model.review.estimating import cells
from rollbench.model.review.estimating.tallies import Tallies
from rollbench.model.review.estimating.truth import next_rows
from rollbench.model.review.refit import refitting
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.claims import Claims
from rollbench.model.review.sampling.strata import Strata
from rollbench.tables.reading.columnar import read_frame


def population(seed, size=2000, count=5):
    """Ever rarer classes. Half of the second are labelled as the first, and some of all at random."""
    generator, shares = np.random.default_rng(seed), 0.55 ** np.linspace(0, 4, count)
    truth = generator.choice(count, size, p=shares / shares.sum())
    labels = np.where((truth == 1) & (generator.random(size) < 0.5), 0, truth)
    labels = np.where(generator.random(size) < 0.1, generator.integers(count, size=size), labels)
    good, loyal = (
        softmax(2.5 * np.eye(count)[signal] + generator.normal(size=(size, count)), axis=1)
        for signal in (truth, labels)
    )
    return labels.astype(np.int8), truth.astype(np.int8), good, loyal


def reviewed(claims, truth, rows, seed=0):
    strata, checked = Strata.cut(claims.question(np.arange(len(truth)))), np.full_like(truth, -1)
    drawn = next_rows(strata, checked, rows, seed)
    checked[drawn] = truth[drawn]
    return Tallies(claims, checked, design.weights(strata, checked), np.random.default_rng(seed)), drawn


def claims_of(labels, probabilities, trusted=None):
    trusted = np.full_like(labels, -1) if trusted is None else trusted
    predicted = probabilities.argmax(1).astype(np.int8)[None]
    return Claims(labels, trusted, predicted, probabilities.shape[1], probabilities)


def real_measures(truth, predicted):
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    accuracy = metrics.accuracy_score(truth, predicted)
    return {"accuracy": accuracy, "macro_f1": f1.mean(), "precision": precision, "recall": recall, "f1": f1}


def test_intervals_hold_and_the_rarest_class_gets_more_than_its_share_of_the_checks():
    held, of_the_rarest, errors, counting = [], [], [], []
    for seed in range(15):
        labels, truth, _, loyal = population(seed)
        tallies, drawn = reviewed(claims_of(labels, loyal), truth, 200, seed)
        real = real_measures(truth, loyal.argmax(1)) | {"wrong": np.mean(labels != truth)}
        draws = tallies.measures(0)._asdict() | {"wrong": tallies.wrong_labels()}
        for name, value in real.items():
            low, high = np.quantile(draws[name], (0.025, 0.975), axis=0)
            held += [*(holds := np.atleast_1d((low <= value) & (value <= high)))]
            of_the_rarest += [*holds[4:]]
        errors.append(np.abs(np.median(draws["precision"], axis=0) - real["precision"]))
        sample = np.random.default_rng(seed).permutation(len(truth))[:200]
        counting.append(
            np.abs(real_measures(truth[sample], loyal.argmax(1)[sample])["precision"] - real["precision"])
        )
        assert np.mean(truth[drawn] == 4) > np.mean(truth == 4)
    assert np.mean(held) > 0.9 and np.mean(of_the_rarest) > 0.88
    assert np.mean(errors) < 0.75 * np.mean(counting)


@pytest.mark.parametrize("count", [3, 4, 30])
def test_every_draw_gives_each_row_one_class(count):
    labels, truth, good, _ = population(count, 600, count)
    trusted = np.where(np.arange(600) < 50, truth, -1).astype(np.int8)
    tallies, drawn = reviewed(claims_of(labels, good, trusted), truth, 40)
    chances, stands_for = tallies.chances()
    assert tallies.true.sum(1) == pytest.approx(600) and drawn.min() >= 50
    assert chances.sum(1) == pytest.approx(1) and (stands_for == 1).all()
    assert chances.sum(0) == pytest.approx(tallies.true.mean(0), abs=1)
    assert (chances[[*drawn, 0], truth[[*drawn, 0]]] == 1).all()


def test_a_sample_of_the_cells_gives_what_all_give(monkeypatch):
    labels, truth, good, _ = population(0, 4000, 12)
    whole = reviewed(claims_of(labels, good), truth, 200)[0].measures(0)
    monkeypatch.setattr(cells, "_MOST_CELLS", 500)
    tallies = reviewed(claims_of(labels, good), truth, 200)[0]
    assert (tallies.chances()[1] == 0).any() and tallies.true.sum(1) == pytest.approx(4000, rel=0.02)
    for name, room in {"accuracy": 0.01, "macro_f1": 0.015, "precision": 0.06, "recall": 0.06}.items():
        ours, theirs = (np.median(getattr(each, name), axis=0) for each in (tallies.measures(0), whole))
        assert ours == pytest.approx(theirs, abs=room)


NAMES = np.array(["=sum", "Bücher", "music, old", "sport", "world"], dtype=object)


def predictions(seed=0, size=2000):
    labels, truth, good, loyal = population(seed, size)
    table = {"good": NAMES[good.argmax(1)], "loyal": NAMES[loyal.argmax(1)], "label": NAMES[labels]}
    return pd.DataFrame(table).assign(name=[f"case-{row}" for row in range(size)]), NAMES[truth]


@pytest.mark.parametrize("has_labels", [True, False])
def test_once_every_row_is_checked_an_audit_gives_the_figures_of_scikit_learn(has_labels):
    table, truth = predictions(size=150)
    truth[:4] = "zoo"
    answers = pd.Series(truth).replace("zoo", "new: zoo")
    audit = Audit(
        table[["good", "loyal"]], labels=table.label.where(table.index > 30) if has_labels else None
    )
    first = answers[audit.draw(100)]
    found = audit.estimate(pd.concat([first, answers[audit.draw(50, first)]]))
    good, loyal = (real_measures(truth, table[name]) for name in found.models)
    gains = {name: good[name] - loyal[name] for name in good}
    for measures, real in [(found.models["good"], good), (found.differences["good - loyal"], gains)]:
        for name in ("accuracy", "macro_f1"):
            assert list(getattr(measures, name).model_dump().values()) == pytest.approx([real[name]] * 3)
        assert list(measures.classes) == [*NAMES, "zoo"]
        for name in ("precision", "recall", "f1"):
            assert [getattr(own, name).low for own in measures.classes.values()] == pytest.approx(real[name])
    assert found.true_rows["zoo"].high == 4
    wrong = found.wrong_labels and found.wrong_labels.estimate
    assert wrong == (pytest.approx((table.label != truth)[31:].mean()) if has_labels else None)


def test_an_audit_in_a_folder_overrules_the_labels_and_imports_no_torch(tmp_path):
    table, truth = predictions()
    assert (table.loyal == table.label).mean() > (table.good == table.label).mean()
    table.to_csv(tmp_path / "predicted.csv", index=False)
    pd.Series(truth).to_json(tmp_path / "truth.json", orient="values")
    script = """
import json, sys, rollbench
rows = rollbench.review("predicted.csv", score=["good", "loyal"], target="label", out="audit").rows
truth = json.load(open("truth.json"))
rollbench.review("audit", done=rows.assign(checked=[truth[row] for row in rows.row]))
assert list(rows) == ["row", "name", "checked"] and not {"torch", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    audit = Audit(table[["good", "loyal"]], labels=table.label)
    expected = audit.estimate(pd.Series(truth)[audit.draw()])
    assert json.loads((tmp_path / "audit/review.json").read_text()) == expected.model_dump()
    gain = (table.good == truth).mean() - (table.loyal == truth).mean()
    assert 0 < expected.differences["good - loyal"].accuracy.low < gain
    with pytest.raises(UserError):
        rollbench.review(tmp_path / "audit", precision=0.9)


def test_a_misspelt_answer_is_named_by_its_row_and_becomes_no_class():
    table, truth = predictions()
    audit = Audit(table.good)
    answers = pd.Series(truth)[audit.draw()]
    answers.iloc[4] += "s"
    with pytest.raises(UserError, match=f"row {answers.index[4]}: {answers.iloc[4]!r}"):
        audit.estimate(answers)


@pytest.mark.parametrize("rates", [(0.3, 0.15), (0.3, 0.25, 0.2, 0.15)])
def test_the_intervals_hold_for_several_models_that_go_wrong_each_in_its_own_way(rates):
    held = 0
    for seed in range(10):
        generator = np.random.default_rng(seed)
        truth = generator.choice(5, 3000, p=[0.4, 0.3, 0.15, 0.1, 0.05])
        labels, *models = (
            np.where(generator.random(3000) < rate, generator.integers(5, size=3000), truth)
            for rate in (0.1, *rates)
        )
        audit = Audit(dict(zip(map(str, rates), models, strict=True)), labels=labels)
        found = audit.estimate(pd.Series(truth)[audit.draw()]).models["0.15"].accuracy
        held += found.low <= np.mean(models[-1] == truth) <= found.high
    assert held >= 9


def test_a_class_that_only_wrong_labels_have_is_left_out_of_macro_f1():
    truth = np.arange(60) % 3
    found = Audit(truth, labels=np.where(np.arange(60) < 9, 7, truth)).estimate(pd.Series(truth))
    assert (found.models["score"].macro_f1.low, found.true_rows["7"].high) == (1, 0)
    assert found.wrong_labels.estimate == pytest.approx(9 / 60)


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_models_stray_answers_count_against_it_but_are_no_classes(has_labels):
    generator = np.random.default_rng(0)
    truth = generator.integers(6, size=3000)
    labels, model = (
        np.where(generator.random(3000) < 0.2, generator.permutation(truth), truth) for _ in "ab"
    )
    model = np.where(generator.random(3000) < 0.06, generator.integers(6, 12, size=3000), model)
    audit = Audit(model, labels=labels if has_labels else None)
    found = audit.estimate(pd.Series(truth)[audit.draw()]).models["score"].macro_f1
    real = metrics.f1_score(truth, model, labels=range(6), average="macro")
    assert found.low < real < found.high and found.estimate == pytest.approx(real, abs=0.05)


def test_one_of_several_numbered_classes_can_be_audited_against_the_rest(tmp_path):
    truth = np.arange(300) % 5
    table = pd.DataFrame({"model": np.where(np.arange(300) < 50, 3, truth), "label": truth, "x": range(300)})
    rows = rollbench.review(table, 300, score=["model"], target="label", positive=3, out=tmp_path).rows
    found = rollbench.review(tmp_path, done=rows.assign(checked=truth[rows.row])).findings.models["model"]
    assert (found.alarms, found.precision.estimate) == (100, pytest.approx(0.6))


def test_numbers_are_classes_unless_a_threshold_makes_them_scores():
    ratings = np.arange(300) % 5 + 1
    assert list(Audit(ratings).estimate(pd.Series(1.0 * ratings)).models["score"].classes) == list("12345")
    assert Audit(ratings, 4).estimate(pd.Series(ratings > 3)).models["score"].alarms == 120


THREE = np.arange(300) % 3


@pytest.mark.parametrize(
    "use",
    [
        lambda: Audit(THREE, labels=NAMES[THREE]),
        lambda: Audit(THREE + 1, labels=THREE),
        lambda: Audit(np.linspace(0, 1, 300), labels=THREE),
        lambda: Audit({"a": THREE, "b": NAMES[THREE]}),
        lambda: Audit(np.arange(300) % 101),
        lambda: Audit([*NAMES[THREE], None]),
        lambda: Audit(NAMES[THREE]).estimate(pd.Series(THREE)),
        lambda: Audit(THREE).estimate(pd.Series(THREE), precision=0.9),
        lambda: Audit(THREE).estimate(pd.Series(2 - THREE)),
    ],
)
def test_bad_classes_are_refused(use):
    with pytest.raises(UserError):
        use()


def answered(folder, truth, rows=200):
    sheet = rollbench.review(folder, rows).rows
    return sheet.assign(checked=truth[sheet.row])


def test_a_review_estimates_and_refits_and_the_report_follows(topics, topics_folder):
    table, truth = topics
    first = State.read(topics_folder).study.first
    found = rollbench.review(topics_folder, done=answered(topics_folder, truth))
    stored, names = json.loads((topics_folder / "review.json").read_text()), np.unique(truth)
    real = real_measures(truth, names[first.predicted])
    pairs = [(stored["wrong_labels"], np.mean(table.topic != truth)), (stored["accuracy"], real["accuracy"])]
    for measure in ("precision", "recall"):
        pairs += zip((stored["classes"][name][measure] for name in names), real[measure], strict=True)
    for own, value in pairs:
        # One interval in twenty misses, so a single draw is given twice the room.
        assert abs(own["estimate"] - value) < own["high"] - own["low"] < 0.5
    assert State.read(topics_folder).findings == found.findings and stored["outcome"] == "refitted"

    predicted = rollbench.load_model(topics_folder).predict(table)
    assert (predicted.prediction == truth).mean() > real["accuracy"]
    # The labels had too few rows of this class, and the probabilities are now set for the truth.
    assert predicted["probability_science"].sum() == pytest.approx((truth == "science").sum(), rel=0.2)
    page = (topics_folder / "report.html").read_text()
    assert found.findings.refitted.macro_f1.as_score() in page

    second = rollbench.review(topics_folder, done=answered(topics_folder, truth)).findings
    # The outlook does not allow for a second round going where the doubt is, so that round may do better.
    assert (
        0 < second.accuracy.margin < 1.2 * found.findings.next_round.accuracy < found.findings.accuracy.margin
    )


def test_a_rules_blind_spot_is_learnt_without_the_checks_of_the_test_rows(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 4))).add_prefix("x")
    truth, own = np.array(list("abcd"))[table.to_numpy().argmax(1)], table[:900]
    labels = np.select([own.x0 > 0.5, own.x1 > 0.5, own.x2 > 1.5], ["a", "b", "c"], "d")
    first = rollbench.compare(own.assign(y=labels), "y", losses=["logistic"], out=tmp_path).model
    found = rollbench.review(tmp_path, done=answered(tmp_path, truth))
    before, after = (
        (model.predict(table[900:]).prediction == truth[900:]).mean() for model in (first, found.model)
    )
    assert found.findings.pattern and 1 - after < (1 - before) / 2
    assert (
        abs(found.findings.refitted.accuracy.estimate - after) < 2 * found.findings.refitted.accuracy.margin
    )

    state = State.read(tmp_path)
    run, ledger = Plan.of(state.study.table, 1).members[0], state.ledger
    turned = np.where((run.parts == TEST) & (ledger.checked >= 0), 3 - ledger.checked, ledger.checked)
    ours, theirs = (
        refitting.teacher_of(state.study.table, state.study.first, each).lesson(run)
        for each in (ledger, replace(ledger, checked=turned))
    )
    assert np.array_equal(ours, theirs)
    unchecked = np.flatnonzero(ledger.checked < 0)
    taught, given = (
        (own != truth[:900])[unchecked].mean() for own in (np.array(list("abcd"))[ours[0]], labels)
    )
    assert taught < given / 2


def test_a_refit_that_the_checks_show_to_be_worse_is_not_taken(topics, topics_folder, monkeypatch):
    sound = refitting.refit

    def blinded(own, *others):
        model, rows = sound(own, *others)
        return model, replace(rows, scores=rows.scores[::-1])

    monkeypatch.setattr(refitting, "refit", blinded)
    found = rollbench.review(topics_folder, done=answered(topics_folder, topics[1], 100))
    assert (found.findings.outcome, found.findings.refitted) == ("refit was worse", None)


SLIPS = {
    "a tick": lambda sheet: sheet.assign(checked="sport"),
    "misspelt": lambda sheet: sheet.replace({"checked": {"sport": "sports"}}),
    "a class left empty": lambda sheet: sheet.assign(checked=sheet.checked.where(sheet.checked != "world")),
    "two swapped": lambda sheet: sheet.replace({"checked": {"sport": "world", "world": "sport"}}),
    "pasted a line too low": lambda sheet: sheet.assign(checked=sheet.checked.shift()),
    "a cell deleted far down": lambda sheet: sheet.assign(
        checked=sheet.checked.mask(sheet.index > 130, sheet.checked.shift(-1))
    ),
    "answers sorted alone": lambda sheet: sheet.assign(checked=np.sort(sheet.checked)),
    "rows sorted alone": lambda sheet: sheet.assign(row=np.sort(sheet.row))[["row", "checked"]],
}


def test_a_slip_is_refused_and_an_honest_sheet_is_taken_however_short_or_sorted(topics, topics_folder):
    sheet = answered(topics_folder, topics[1])
    before = {path: path.read_bytes() for path in topics_folder.rglob("*.*")}
    for slip in SLIPS.values():
        with pytest.raises(UserError):
            rollbench.review(topics_folder, done=slip(sheet))
    assert {path: path.read_bytes() for path in topics_folder.rglob("*.*")} == before
    for honest in (sheet[:1], sheet[:8].sort_values("checked"), sheet[:40].sort_values("row")):
        found = rollbench.review(topics_folder, done=honest.assign(checked=honest.checked.str.upper()))
        assert (found.findings.checked, found.findings.outcome) == (len(honest), "too few checks")


def test_a_class_that_a_spreadsheet_has_turned_into_another_number_is_refused(topics, tmp_path):
    names = {"business": "1.1", "science": "1.2", "sport": "1.10", "world": "2.1"}
    table, truth = topics[0][:200].replace({"topic": names}), pd.Series(topics[1]).map(names).to_numpy()
    rollbench.compare(table, "topic", losses=["logistic"], out=tmp_path)
    sheet = answered(tmp_path, truth, 30)
    with pytest.raises(UserError, match=r"'1\.10'.*as text"):
        rollbench.review(tmp_path, done=sheet.astype({"checked": float}))
    assert rollbench.review(tmp_path, done=sheet).findings.checked == 30


@pytest.mark.parametrize("new_name", ["abroad", "sport"])
def test_checks_follow_a_class_that_is_renamed_or_merged(topics, topics_folder, new_name):
    sheet, renamed = answered(topics_folder, topics[1], 45), {"science": new_name}
    rollbench.review(topics_folder, done=sheet)
    table = topics[0].replace({"topic": renamed})
    rollbench.compare(table, "topic", losses=["logistic"], out=topics_folder, overwrite=True)
    trusted = pd.read_csv(topics_folder / "suspects.csv", index_col="row").trusted.dropna()
    assert trusted.to_dict() == sheet.set_index("row").checked.replace(renamed).to_dict()


def test_a_new_class_is_counted_and_its_checks_follow_it_into_the_next_table(topics, topics_folder):
    table, truth = topics
    sheet = answered(topics_folder, truth, 60)
    sheet.loc[:3, "checked"] = ["new: Weather, local", "NEW:weather, local", "weather, local", "new: sport"]
    found = rollbench.review(topics_folder, done=sheet).findings
    weather = found.classes["Weather, local"]
    assert (found.new_classes, found.outcome) == (["Weather, local"], "refitted")
    assert (weather.predicted, weather.recall.high) == (0, 0) and found.true_rows["Weather, local"].low >= 3
    listed = pd.read_csv(topics_folder / "suspects.csv", index_col="row")[: found.corrected]
    assert (listed.loc[sheet.row[:3], ["trusted", "suggested"]] == "Weather, local").all(axis=None)

    rollbench.review(topics_folder, done=sheet[2:3].assign(checked="world"))
    change = pd.read_csv(topics_folder / "checks/changes.csv").iloc[0]
    assert (change.row, change.was, change.became) == (sheet.row[2], "Weather, local", "world")

    # The new class comes before "world", so that class gets another number.
    grown = table.assign(
        topic=table.topic.mask(table.index.isin(table.index.difference(sheet.row)[:6]), "weather, local")
    )
    rollbench.compare(grown, "topic", losses=["logistic"], out=topics_folder, overwrite=True)
    trusted = pd.read_csv(topics_folder / "suspects.csv", index_col="row").trusted.dropna()
    assert list(trusted[sheet.row]) == ["weather, local"] * 2 + ["world", "sport", *sheet.checked[4:]]


@pytest.mark.parametrize("misspelt", [1, 2])
def test_a_misspelt_label_stays_unpredicted_after_a_refit_and_costs_no_f1(topics, tmp_path, misspelt):
    table, truth = topics

    def reviewed(labels, folder):
        rollbench.compare(table.assign(topic=labels), "topic", losses=["logistic"], out=folder)
        return rollbench.review(folder, done=answered(folder, truth, 100))

    sound = reviewed(table.topic, tmp_path / "sound").findings.refitted
    found = reviewed(table.topic.mask(table.index < misspelt, "sprot"), tmp_path / "misspelt")
    assert found.findings.refitted.classes["sprot"].predicted == 0
    assert found.model.predict(table).probability_sprot.max() == 0
    assert abs(found.findings.refitted.macro_f1.estimate - sound.macro_f1.estimate) < sound.macro_f1.margin


def test_a_learner_that_cannot_weigh_rows_is_refitted_after_a_new_class(topics, tmp_path):
    rollbench.compare(topics[0][:200], "topic", losses=["knn"], out=tmp_path)
    sheet = answered(tmp_path, topics[1], 60)
    sheet.loc[0, "checked"] = "new: weather"
    assert rollbench.review(tmp_path, done=sheet).findings.outcome == "refitted"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_classifiers_classes_stay_apart_and_an_odd_row_may_be_skipped(topics, tmp_path):
    names = {"business": "a", "science": "A", "sport": "NA", "world": "b"}
    table, truth = topics[0][:120], pd.Series(topics[1][:120]).map(names).to_numpy()
    labels = table.topic.map(names).mask(table.index == 3, "z")
    fitted = Classifier("logistic").fit(table.drop(columns="topic"), labels)
    fitted.save(tmp_path)
    sheet = answered(tmp_path, truth).sort_values("row")
    found = rollbench.review(tmp_path, done=sheet[sheet.row != 3]).findings
    assert (found.checked, found.corrected) == (119, (labels != truth).sum() - 1)
    fitted.save(tmp_path)
    assert State.read(tmp_path).findings.true_rows == found.true_rows


def test_an_answer_that_is_edited_from_one_other_class_to_another_counts(topics, topics_folder):
    table, truth = topics
    rollbench.review(topics_folder, done=answered(topics_folder, truth, 40))
    checks = pd.read_csv(file := topics_folder / "checks/labels.csv")
    checks.loc[(checks.checked != table.topic[checks.row].to_numpy()).idxmax(), "checked"] = "sport"
    checks.to_csv(file, index=False)
    before = State.read(topics_folder).findings.true_rows["sport"]
    assert rollbench.review(topics_folder, done=file).findings.true_rows["sport"] != before


def test_corrections_follow_their_rows_to_one_class_against_the_rest_and_back(topics, topics_folder, capsys):
    table, truth = topics
    sheet = answered(topics_folder, truth, 45)
    rollbench.review(topics_folder, done=sheet)
    found = sheet.row[sheet.checked == "science"]
    assert (table.topic[found] != "science").any()

    def trusted(**options):
        rollbench.compare(table, "topic", losses=["logistic"], out=topics_folder, **options)
        return pd.read_csv(topics_folder / "suspects.csv", index_col="row").trusted.dropna().to_dict()

    with pytest.raises(UserError, match="--overwrite"):
        trusted(positive="science")
    merged = dict.fromkeys(sheet.row, "not science") | dict.fromkeys(found, "science")
    assert trusted(positive="science", overwrite=True) == merged
    assert trusted(overwrite=True) == dict.fromkeys(found, "science")
    assert f"Not used: {45 - len(found)} earlier checks" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("layout", "tells"),
    [("{name}/{code}.jpg", True), ("all/{name}_{row}.jpg", True), ("all/{code}.jpg", False)],
)
def test_paths_tell_classes_even_if_those_share_their_words(layout, tells):
    names, labels = ["fried_rice", "fried_fish", "rice_cake", "fish_cake"], np.arange(200) % 4
    paths = [
        layout.format(name=names[label], row=row, code=f"{7919 * row:x}") for row, label in enumerate(labels)
    ]
    assert _is_filed_by_label(read_frame(pd.DataFrame({"image": paths})).column(0), labels) == tells


def test_once_every_row_is_checked_the_model_of_the_true_labels_is_taken(topics, tmp_path, monkeypatch):
    monkeypatch.setattr(refitting, "is_worse", lambda *models: True)
    rollbench.compare(topics[0][:60], "topic", losses=["logistic"], out=tmp_path)
    assert rollbench.review(tmp_path, done=answered(tmp_path, topics[1])).findings.outcome == "refitted"
