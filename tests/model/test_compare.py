"""`rollbench.compare` from a file, a frame or a folder of images to its results."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from own_tables import loans, make_backbone, make_photos, tickets
from sklearn.metrics import average_precision_score, roc_auc_score

import rollbench
from rollbench.model.folder.state import State


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def expected(table, **options):
    rollbench.compare(table.drop(columns="truth"), "status", out="out", losses=["logistic"], **options)
    return State.read(Path("out")).study.card.expectations[0]


def test_a_file_its_frames_and_the_classifier_give_the_same_model():
    table = loans(150, flipped=0.2).drop(columns="truth").assign(note=tickets(150)[0].text)
    table.to_csv("sms.csv", index=False)  # the name of one of the benchmark's data sets
    rows, labels = table.drop(columns="status"), table.status
    scores = rollbench.compare("sms.csv", "status", cores=2).model.predict(rows)
    of_frame = rollbench.compare(table, "status", cores=1).model
    classifier = rollbench.Classifier().fit(pl.from_pandas(rows), pl.from_pandas(labels))
    for model, new in ((of_frame, pl.from_pandas(rows)), (classifier.model_, rows)):
        pd.testing.assert_frame_equal(model.predict(new), scores, check_exact=True)


def test_a_polars_frame_keeps_its_times_and_words():
    table = loans(100).drop(columns="truth")
    ours, theirs = (
        rollbench.compare(frame, "status", losses=["logistic"]).model
        for frame in (pl.from_pandas(table), table)
    )
    assert ours.encoder == theirs.encoder and ours.calibration == theirs.calibration


def test_trusted_labels_correct_their_rows_and_are_no_feature():
    table = loans(600, flipped=0.4)
    table["checked"] = table.truth.where(table.status != table.truth)
    assert expected(table, trusted="checked").value > 0.85  # against the labels as given, about 0.73
    assert len(rollbench.load_model("out").predict(loans(20, seed=1))) == 20


def test_a_pattern_that_turns_over_time_is_not_reported_as_a_good_model():
    table = loans(600).sort_values("opened").drop(columns="income")
    table["debt"] *= np.where(np.arange(600) < 300, 1, -1)
    assert expected(table, time="opened").value < 0.4


def test_the_metric_is_that_of_the_held_out_scores():
    found = expected(loans(), metric="Average_Precision")
    held_out = State.read(Path("out")).held_out
    assert found.metric == "average_precision"
    assert found.value == pytest.approx(average_precision_score(held_out.labels, held_out.scores))


def test_the_function_gives_what_the_command_saves(tmp_path, capsys):
    table = loans(200).assign(status=lambda rows: (rows.status == "bad").astype(int))
    table.to_csv("loans.csv", index=False)
    found = rollbench.compare("loans.csv", "status", positive=1, ignore="truth", losses=["logistic"], seeds=2)
    assert capsys.readouterr().out == ""
    assert (found.learner, found.folder) == ("logistic", tmp_path / "roll-bench-results")
    assert found.report == found.folder / "report.html"
    assert found.summary == (found.folder / "summary.txt").read_text()
    predicted = found.model.predict(table)
    pd.testing.assert_frame_equal(predicted, rollbench.load_model(found.folder).predict(table))
    assert (predicted.prediction == table.status).mean() > 0.85


def test_ids_reach_the_suspects_and_the_predictions_and_the_folder_leads_back_to_the_rows(call):
    table = loans(100).assign(score=[f"{row:04}" for row in range(100)])
    table.loc[3, "status"] = None
    table.drop(columns="truth").to_csv("loans.csv", index=False)
    assert (
        call("compare", "loans.csv", "--target=status", "--id=score", "--losses=logistic", "--out=out") == 0
    )
    suspects = pd.read_csv("out/suspects.csv", dtype={"score": str})
    assert suspects.score.tolist() == table.score[suspects.row].tolist()
    for _ in range(2):  # the second time, over the first's predictions
        assert call("predict", "out", "loans.csv", "--out=scores.csv") == 0
    assert pd.read_csv("scores.csv", dtype=str).your_score.tolist() == table.score.tolist()
    assert rollbench.load_model("out").predict(table).your_score.tolist() == table.score.tolist()

    drawn = rollbench.review("out", 5).rows
    assert drawn.score.tolist() == table.score[drawn.row].tolist()


def test_a_folder_of_images_is_compared_and_its_checks_follow_images_that_move(call, tmp_path):
    command = [
        "compare",
        "photos",
        f"--embed={make_backbone(tmp_path / 'net')}",
        "--losses=logistic",
        "--out=out",
    ]
    for folder, seed in (("photos", 0), ("new", 1)):
        make_photos(tmp_path / folder, 40, seed)
    misfiled = [Path(f"photos/red/{name}") for name in ("0.png", "12.png")]
    for path in misfiled:
        path.rename(Path("photos/grey", path.name))
    assert call(*command) == 0
    assert call("predict", "out", "new", "--out=scores.csv") == 0
    scores = pd.read_csv("scores.csv")
    assert roc_auc_score(scores.image.str.startswith("red/"), scores.score) > 0.95

    names = pd.read_csv("out/suspects.csv", index_col="row").image.map(lambda name: Path(name).stem)
    drawn = rollbench.review("out", 30)
    assert not drawn.rows.image.str.contains("red/").any()
    assert drawn.page.read_text().count("data:image/jpeg") == 30
    truth = {name: "grey" if int(name) % 4 else "red" for name in names[drawn.rows.row]}
    rollbench.review("out", done=drawn.rows.assign(checked=list(truth.values())))

    for path in misfiled:
        Path("photos/grey", path.name).rename(path)
    assert call(*command, "--overwrite") == 0
    trusted = pd.read_csv("out/suspects.csv").dropna()
    assert {Path(row.image).stem: row.trusted for row in trusted.itertuples()} == truth
