"""An audit of other models, from arrays and in a folder, against a truth that is made up and so known."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import expit
from sklearn import metrics
from sklearn.datasets import load_digits

import rollbench
from rollbench import Audit, UserError


def scored(seed=0, size=2000):
    """`good` sees the truth better. `loyal` has learnt the labels' blind spot, so they favour it."""
    generator = np.random.default_rng(seed)
    truth, is_overlooked = generator.random(size) < 0.12, generator.random(size) < 0.45
    label = (truth & ~is_overlooked) | (generator.random(size) < 0.01)
    good, loyal = (expit(3 * signal - 2 + generator.normal(size=size)) for signal in (truth, label))
    table = {"name": [f"case-{row}" for row in range(size)], "good": good, "loyal": loyal}
    return pd.DataFrame(table | {"label": label.astype(int), "secret": "hush"}), truth


def real_measures(scores, truth, threshold=0.5):
    flagged = scores >= threshold
    return {
        "precision": metrics.precision_score(truth, flagged),
        "recall": metrics.recall_score(truth, flagged),
        "f1": metrics.f1_score(truth, flagged),
        "auc": metrics.roc_auc_score(truth, scores),
    }


def checks(rows, truth):
    return pd.Series(truth[rows], rows)


def test_answers_under_a_shuffled_frames_own_index_are_refused():
    table, truth = scored()
    table = table.assign(truth=truth).sample(frac=1, random_state=0)
    audit = Audit(table.good)
    first = audit.draw(200)
    for step in (audit.estimate, lambda checked: audit.draw(200, checked)):
        with pytest.raises(UserError, match="did not draw"):
            step(table.truth.iloc[first])

    truth = table.truth.to_numpy()
    assert audit.estimate(checks(first[:50], truth)).checked == 50
    both = checks(np.append(first, audit.draw(200, checks(first, truth))), truth)
    restarted = Audit(table.good)
    restarted.draw(200)
    assert restarted.estimate(both[10:]) == audit.estimate(both[10:])


SLIPS = {
    "picked by a mask": lambda rows, truth: pd.Series(truth[np.sort(rows)], rows),
    "the rows sorted alone": lambda rows, truth: pd.Series(truth[rows], np.sort(rows)),
    "a line too low": lambda rows, truth: pd.Series(truth[rows], rows, float).shift(),
    "only the positives": lambda rows, truth: checks(rows[truth[rows]], truth),
    "swapped": lambda rows, truth: checks(rows, ~truth),
}


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("has_labels", [True, False])
def test_a_slip_in_arrays_is_refused_as_one_in_a_sheet_is(slip, has_labels):
    table, truth = scored()
    audit = Audit(table.good, labels=table.label if has_labels else None)
    rows = audit.draw(200)
    for step in (audit.estimate, lambda checked: audit.draw(200, checked)):
        with pytest.raises(UserError):
            step(SLIPS[slip](rows, truth))
    honest = checks(rows, truth)
    assert (
        audit.estimate(honest) == audit.estimate(honest.sort_index()) == audit.estimate(honest.sort_values())
    )


@pytest.mark.parametrize("slip", ["picked by a mask", "the rows sorted alone"])
def test_a_slip_in_the_second_round_is_refused_beside_a_sound_first(slip):
    table, truth = scored()
    audit = Audit(table.good, labels=table.label)
    first = checks(audit.draw(200), truth)
    with pytest.raises(UserError, match="order"):
        audit.estimate(pd.concat([first, SLIPS[slip](audit.draw(200, first), truth)]))


def test_honest_answers_on_a_table_that_is_sorted_by_label_are_taken_in_any_order():
    generator = np.random.default_rng(0)
    labels = np.arange(2000) >= 1200
    truth = pd.Series(labels ^ (generator.random(2000) < 0.3))
    audit = Audit(expit(labels - 0.5 + generator.normal(size=2000)), labels=labels)
    honest = truth[audit.draw(200)]
    found = audit.estimate(honest)
    assert found == audit.estimate(honest.sort_values()) == audit.estimate(honest.sort_index())


def test_a_restarted_audit_takes_answers_only_once_it_has_drawn_their_rows_again():
    table, truth = scored()
    first = Audit(table.good)
    answers = checks(first.draw(200), truth)
    from_json, restarted = json.loads(answers.to_json()), Audit(table.good)
    with pytest.raises(UserError, match="drawn no rows"):
        restarted.estimate(from_json)
    restarted.draw(200)
    assert restarted.estimate(from_json) == first.estimate(answers)


def test_scores_and_labels_in_different_orders_are_refused():
    table, _ = scored()
    shuffled = table.sample(frac=1, random_state=0)
    for scores in (shuffled.good, shuffled[["good", "loyal"]], {"a": table.good, "b": shuffled.loyal}):
        with pytest.raises(UserError, match="different orders"):
            Audit(scores, labels=table.label)
    assert len(Audit(shuffled.good, labels=shuffled.label).draw(5)) == 5


def test_answers_that_go_with_nothing_are_remarked_on(capsys):
    table, truth = scored()
    audit = Audit(table.good, labels=table.label)
    rows = audit.draw(200)
    audit.estimate(checks(rows, truth))
    assert not capsys.readouterr().err
    audit.estimate(pd.Series(truth[rows][::-1], rows))
    assert "wrong rows" in capsys.readouterr().err


def test_four_good_models_are_not_made_to_look_worse_than_they_are():
    shortfalls = []
    for seed in range(8):
        generator = np.random.default_rng(seed)
        truth = generator.random(3000) < 0.12
        scores = {
            str(gap): expit(gap * (truth - 0.7) + generator.normal(size=3000)) for gap in (2, 2.3, 2.6, 3)
        }
        audit = Audit(scores)
        found = audit.estimate(checks(audit.draw(), truth)).models["3"].auc
        shortfalls.append(metrics.roc_auc_score(truth, scores["3"]) - found.high)
    assert np.mean(shortfalls) < 0.001


def test_the_guide_ends_at_the_truth(follow):
    (found,) = (json.loads(Path("audit/review.json").read_text()) for _ in follow("auditing-a-model.md"))
    for name, model in found["models"].items():
        real = real_measures(pd.read_csv("scores.csv")[name], load_digits().target == 8, 0.3)
        for measure, value in real.items():
            # One interval in twenty misses, so a single draw is given twice the room.
            assert abs(model[measure]["estimate"] - value) < model[measure]["high"] - model[measure]["low"]


@pytest.mark.parametrize("models", [1, 2, 4])
def test_once_every_row_is_checked_the_figures_are_those_of_scikit_learn(models):
    table, truth = scored(models, 150)
    scores = pd.DataFrame(
        {"a": table.good.round(1), "b": table.loyal * 50, "c": table.good > 0.3, "d": table.loyal}
    )
    scores, thresholds = scores.iloc[:, :models], [0.5, 20, 1, 0.7][:models]
    audit = Audit(scores, thresholds, table.label.where(table.index > 30))
    first = checks(audit.draw(100), truth)
    found = audit.estimate(pd.concat([first, checks(audit.draw(50, first), truth)]))
    real = {
        name: real_measures(scores[name], truth, limit)
        for name, limit in zip(scores, thresholds, strict=True)
    }
    for pair in found.differences:
        one, other = (real[name] for name in pair.split(" - "))
        real[pair] = {measure: one[measure] - other[measure] for measure in one}
    assert len(real) == models * (models + 1) / 2
    for name, measures in (found.models | found.differences).items():
        for measure, value in real[name].items():
            assert list(getattr(measures, measure).model_dump().values()) == pytest.approx([value] * 3)
    assert found.wrong_labels.estimate == pytest.approx((table.label != truth)[31:].mean())
    for name, model in found.models.items():
        for point in model.curve:
            flagged = scores[name] >= point.threshold
            assert (point.alarms, point.precision.low) == pytest.approx(
                (flagged.sum(), truth[flagged].mean())
            )


@pytest.mark.parametrize("has_labels", [True, False])
def test_intervals_hold_and_the_checks_overrule_the_labels(has_labels):
    held, errors, safe = [], [], []
    for seed in range(12):
        table, truth = scored(seed)
        audit = Audit(table[["good", "loyal"]], labels=table.label if has_labels else None)
        found = audit.estimate(checks(audit.draw(seed=seed), truth), precision=0.75)
        good, loyal = (real_measures(table[name], truth) for name in found.models)
        for name, value in good.items():
            own, gain = getattr(found.models["good"], name), getattr(found.differences["good - loyal"], name)
            held += [own.low <= value <= own.high, gain.low <= value - loyal[name] <= gain.high]
        errors.append(abs(found.models["good"].precision.estimate - good["precision"]))
        assert found.differences["good - loyal"].f1.low > 0
        assert metrics.f1_score(table.label, table.good >= 0.5) < metrics.f1_score(
            table.label, table.loyal >= 0.5
        )
        wish = next(wish for wish in found.models["good"].for_precision if wish.precision == 0.75)
        assert wish.likely.threshold <= wish.safe.threshold
        safe.append(truth[table.good >= wish.safe.threshold].mean() >= 0.75)
    assert np.mean(held) > 0.88 and np.mean(safe) > 0.88 and np.mean(errors) < 0.035


@pytest.mark.parametrize(
    "use",
    [
        lambda: Audit([0.1, np.nan, 0.9]),
        lambda: Audit(["low", "high"]),
        lambda: Audit([0.7, 0.7]),
        lambda: Audit([0.1, 0.2]),
        lambda: Audit([0.6, 0.7]),
        lambda: Audit([-3, 3]),
        lambda: Audit([]),
        lambda: Audit(np.eye(2)),
        lambda: Audit([0, 1], [0.5, 0.6]),
        lambda: Audit([0, 1], labels=[0, 1, 1]),
        lambda: Audit([0, 1], labels=[-1, 1]),
        lambda: Audit({name: [0, 1] for name in "abcde"}),
        lambda: Audit(np.linspace(0, 1, 100), labels=np.arange(100) < 30),
        lambda: Audit([0, 1]).draw(3),
        lambda: Audit([0, 1]).estimate({}),
        lambda: Audit([0, 1]).estimate([0, 1]),
        lambda: Audit([0, 1]).estimate({-1: 1}),
        lambda: Audit([0, 1]).estimate({0: 0, 1: 1}, precision=90),
        lambda: Audit([0, 1], labels=["no", "yes"]),
    ],
)
def test_bad_arrays_are_refused(use):
    with pytest.raises(UserError):
        use()


@pytest.fixture
def drawn(tmp_path, call):
    table, truth = scored()
    table.to_csv(file := tmp_path / "scores.csv", index=False)
    file.chmod(0o600)
    flags = "--score good --score loyal --threshold 0.5 --threshold 0.4 --target label --ignore secret"
    assert call("review", file, *flags.split(), "--out", tmp_path / "audit") == 0
    file.unlink()
    sheet = pd.read_csv(tmp_path / "audit/review.csv")
    return tmp_path / "audit", sheet.assign(checked=truth[sheet.row].astype(int))


def test_a_folder_gives_what_the_arrays_give_and_shows_the_checker_no_score(drawn, call):
    (folder, sheet), (table, truth) = drawn, scored()
    assert list(sheet) == ["row", "name", "checked"] and list(sheet.name) == list(table.name[sheet.row])
    assert not any(word in (folder / "review.html").read_text() for word in ("loyal", "hush"))
    assert pd.read_parquet(folder / "checks/cells.parquet").shape == (len(table), 1)

    sheet.to_csv(folder / "review.csv", index=False)
    assert call("review", folder, "--done", folder / "review.csv", "--precision", 0.85) == 0
    audit = Audit(table[["good", "loyal"]], [0.5, 0.4], table.label)
    assert list(audit.draw()) == list(sheet.row)
    expected = audit.estimate(checks(audit.draw(), truth), 0.85)
    assert json.loads((folder / "review.json").read_text()) == expected.model_dump()
    assert (folder / "report.html").read_text().count('class="band"') == 2
    assert not any(path.stat().st_mode & 0o077 for path in folder.rglob("[!.]*"))

    rows = rollbench.review(folder).rows
    assert not set(rows.row) & set(sheet.row)
    second = rollbench.review(folder, done=rows.assign(checked=truth[rows.row]))
    assert (second.new_answers, second.findings.checked) == (200, 400)
    assert second.findings.models["good"].recall.margin < expected.models["good"].recall.margin
    assert rollbench.review(folder, precision=0.6).rows is None


def test_a_slip_or_another_command_changes_nothing_in_an_audit(drawn):
    (folder, sheet), table = drawn, scored()[0]
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    for use in (
        lambda: rollbench.review(folder, done=sheet.assign(checked=1)),
        lambda: rollbench.review(folder, done=sheet.assign(checked=1 - sheet.checked)),
        lambda: rollbench.review(folder, done=sheet.assign(name=np.sort(sheet.name))),
        lambda: rollbench.review(folder, done=sheet, threshold=0.9),
        lambda: rollbench.review(folder, precision=0.9),
        lambda: rollbench.review(table, score="good", out=folder),
        lambda: rollbench.compare(table[["good", "label"]][:200], "label", losses=["logistic"], out=folder),
    ):
        with pytest.raises(UserError):
            use()
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


BAD_TABLES = {
    "line 9.*'good'": (lambda table: table.assign(good=table.good.where(table.index != 7)), {}),
    "line 9.*'oops'": (
        lambda table: table.assign(good=table.good.astype(object).where(table.index != 7, "oops")),
        {},
    ),
    "every row": (lambda table: table.assign(good=0.3), {}),
    "no row": (lambda table: table, {"threshold": 1.5}),
    "150 rows": (lambda table: table[:150], {}),
    "'goood'": (lambda table: table, {"score": "goood"}),
    "twice": (lambda table: table, {"target": "good"}),
    "--positive": (lambda table: table, {"target": "label", "positive": 0}),
    "--score": (lambda table: table, {"score": ()}),
}


@pytest.mark.parametrize("cause", BAD_TABLES)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, cause):
    change, options = BAD_TABLES[cause]
    change(scored(size=400)[0]).to_csv(tmp_path / "scores.csv", index=False)
    with pytest.raises(UserError, match=cause):
        rollbench.review(tmp_path / "scores.csv", **{"score": "good", "out": tmp_path / "audit"} | options)
    assert not (tmp_path / "audit").exists()


def test_a_judges_words_and_decimal_commas_need_no_labels(tmp_path):
    table, truth = scored(size=200)
    judged = table[["good"]].assign(judge=np.where(table.loyal > 0.5, "спам", "письмо"))
    judged.to_csv(tmp_path / "scores.csv", sep=";", decimal=",", index=False)
    rows = rollbench.review(
        tmp_path / "scores.csv", score=["judge", "good"], threshold=0.7, out=tmp_path
    ).rows
    found = rollbench.review(tmp_path, done=rows.assign(checked=np.where(truth[rows.row], "спам", "письмо")))
    assert found.findings.wrong_labels is None
    assert found.findings.models["judge"].f1.estimate == pytest.approx(
        real_measures(table.loyal, truth)["f1"]
    )
    assert found.findings.models["good"].f1.estimate == pytest.approx(
        real_measures(table.good, truth, 0.7)["f1"]
    )


def test_images_are_shown_under_other_names_and_torch_is_never_imported(tmp_path):
    paths = [f"{'flagged' if row < 2 else 'passed'}-{row}.png" for row in range(6)]
    for path in paths:
        Image.new("L", (4, 4)).save(tmp_path / path)
    pd.DataFrame({"photo": paths, "model": np.linspace(1, 0, 6)}).to_csv(tmp_path / "scores.csv", index=False)
    script = """
import sys, rollbench
rows = rollbench.review("scores.csv", 6, score="model", out="audit").rows
rollbench.review("audit", done=rows.assign(checked=rows.row < 2))
assert not {"torch", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    page = (tmp_path / "audit/review.html").read_text()
    assert page.count("data:image/jpeg") == 6 and "flagged-" not in page
