"""Saving and loading a model, and predicting with it from Python and from the command."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from own_tables import as_table, fitted, loans

from rollbench import load_model
from rollbench.base.errors import UserError
from rollbench.cli.prediction import predict_file
from rollbench.model.predicting import packing
from rollbench.model.predicting.reasons import shares_by_column
from rollbench.tables.reading.options import FileOptions

STORED = Path(__file__).parent / "version-1"
NEW = loans(50, seed=1).drop(columns=["truth", "status"])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fitted("forest", as_table(loans(), tmp_path_factory.mktemp("table"))).model


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "out/model")
    return tmp_path / "out"


@pytest.mark.parametrize("name", ["logistic", "boosting", "gce"])
def test_a_loaded_model_predicts_as_it_did(name, tmp_path):
    model = fitted(name, as_table(loans(200), tmp_path)).model
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(load_model(tmp_path).predict(NEW), model.predict(NEW), check_exact=True)


@pytest.mark.parametrize(
    ("name", "version", "kinds"),
    [
        *((f"version-{version}", version, ["trees", "networks", "linear"]) for version in (1, 2, 3)),
        ("version-4/blend", 4, ["joint-trees", "joint-network", "joint-summary", "linear"]),
        ("version-4/text", 4, ["joint-summary"]),
        ("version-4/class-by-class", 4, ["side-by-side"]),
    ],
)
def test_a_stored_model_opens_with_the_serving_installs_packages(name, version, kinds):
    """Those folders must never be written again: every later release has to open them as they are."""
    stored = STORED.parent / name
    script = (
        "import sys, rollbench; assert 'numpy' not in sys.modules\n"
        "sys.modules['numba'] = None\n"
        "import pandas as pd, rollbench.cli.prediction\n"
        "model = rollbench.load_model(sys.argv[1])\n"
        "print(model.predict(pd.read_csv(sys.argv[1] + '/rows.csv')).to_json(double_precision=15))\n"
        "assert not {'torch', 'sklearn', 'snakemake', 'matplotlib', 'rollbench.bench'} & set(sys.modules)\n"
    )
    done = subprocess.run([sys.executable, "-c", script, stored], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found, expected = pd.DataFrame(json.loads(done.stdout)), pd.read_csv(stored / "predictions.csv")
    pd.testing.assert_frame_equal(found.reset_index(drop=True), expected, check_dtype=False, atol=1e-4)
    pd.testing.assert_frame_equal(
        load_model(stored).predict(pd.read_csv(stored / "rows.csv")), expected, check_dtype=False, atol=1e-4
    )
    manifest = (stored / "model/model.json").read_text()
    assert json.loads(manifest)["model_version"] == version
    assert all(f'"{kind}"' in manifest for kind in kinds)


def test_rows_keep_their_index_and_columns_may_be_reordered_or_added(model):
    expected = model.predict(NEW)
    assert list(expected) == ["score", "probability", "prediction"]
    assert list(expected.prediction) == list(np.where(expected.probability >= model.threshold, "bad", "ok"))
    shuffled = NEW.sample(frac=1, random_state=0).iloc[:, ::-1].assign(note="x")
    pd.testing.assert_frame_equal(model.predict(shuffled), expected.loc[shuffled.index])
    pd.testing.assert_frame_equal(model.predict(NEW.iloc[[3]]), expected.iloc[[3]])
    pd.testing.assert_frame_equal(model.predict(pd.concat([NEW] * 200)), pd.concat([expected] * 200))
    assert model.predict(NEW.iloc[:0]).shape == (0, 3)


def test_new_categories_and_gaps_are_fine_and_a_missing_column_is_named(model):
    with pytest.warns(UserWarning, match=r"'west'|'income'"):
        predicted = model.predict(NEW.assign(region="west", income=np.nan))
    assert predicted.score.corr(model.predict(NEW).score) > 0.8
    with pytest.raises(UserError, match="'debt'"):
        model.predict(NEW.drop(columns="debt"))
    with pytest.raises(UserError, match="ndarray"):
        model.predict(NEW.to_numpy())


@pytest.mark.parametrize("form", ["csv", "semicolons", "csv.gz", "parquet", "xlsx"])
def test_the_command_scores_every_form_as_python_does(model, folder, form, capsys):
    file, out = folder / f"new.{form}", folder / "scores/new.csv"
    write = {
        "semicolons": lambda: NEW.to_csv(file, sep=";", decimal=",", index=False),
        "parquet": lambda: NEW.to_parquet(file),
        "xlsx": lambda: NEW.to_excel(file, index=False),
    }
    write.get(form, lambda: NEW.to_csv(file, index=False))()
    predict_file(folder, file, FileOptions(), out)
    pd.testing.assert_frame_equal(pd.read_csv(out), model.predict(NEW), check_dtype=False)
    assert capsys.readouterr().out == f"{out}\n"


def test_a_label_that_looks_like_a_formula_stays_text(model, folder):
    replace(model, labels=("ok", "=1+1")).save(folder / "model")
    NEW.to_csv(folder / "new.csv", index=False)
    predict_file(folder, folder / "new.csv", FileOptions(), folder / "scores.csv")
    assert set(pd.read_csv(folder / "scores.csv").prediction) == {"ok", "'=1+1"}


@pytest.mark.parametrize(
    ("file", "out", "message"),
    [
        ("new.csv", "new.csv", "new.csv"),
        ("new.csv", "short.csv", "--overwrite"),
        ("new.csv", "link.csv", "--overwrite"),
        ("new.csv", "noted.csv", "--overwrite"),
        ("new.csv", "scores.parquet", "--out.*scores.parquet"),
        ("new.csv", "model", "--out.*model"),
        ("new.csv", "new.csv/scores.csv", "Cannot write"),
        ("absent.csv", "scores.csv", "absent.csv"),
        ("short.csv", "scores.csv", "'debt'"),
    ],
)
def test_a_refused_prediction_changes_no_file(folder, file, out, message):
    NEW.to_csv(folder / "new.csv", index=False)
    NEW.drop(columns="debt").to_csv(folder / "short.csv", index=False)
    (folder / "scores.csv").write_text("score,probability,prediction\n1,1,bad\n")
    (folder / "link.csv").symlink_to("short.csv")
    (folder / "noted.csv").write_text("score,probability,prediction,my notes\n")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    with pytest.raises(UserError, match=message):
        predict_file(folder, folder / file, FileOptions(), folder / out)
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_predictions_are_replaced_and_a_link_is_written_through(folder):
    NEW.to_csv(folder / "new.csv", index=False)
    (folder / "mine.csv").write_text("a,b\n")
    (folder / "link.csv").symlink_to("mine.csv")
    for overwrite in (True, False):
        predict_file(folder, folder / "new.csv", FileOptions(), folder / "link.csv", overwrite)
        assert (folder / "link.csv").is_symlink()
        assert len(pd.read_csv(folder / "mine.csv").score) == len(NEW)


def scored(folder, rows, **wishes):
    rows.to_csv(folder / "new.csv", index=False)
    predict_file(folder, folder / "new.csv", FileOptions(), folder / "scores.csv", **wishes)
    return pd.read_csv(folder / "scores.csv")


@pytest.mark.parametrize("count", [0, 7, 500])
def test_so_many_alarms_are_the_highest_scores(folder, count):
    found = scored(folder, NEW, alarms=count)
    assert set(found.index[found.prediction == "bad"]) == set(found.nlargest(count, "score").index)


def test_the_alarms_are_as_precise_as_was_asked(folder):
    new = loans(3000, seed=2)
    for wanted in (0.5, 0.7, 0.9):
        flagged = scored(folder, new, precision=wanted).prediction == "bad"
        assert (new.truth[flagged] == "bad").mean() == pytest.approx(wanted, abs=0.07)
    for wishes in ({"precision": 80}, {"precision": 0.8, "alarms": 3}):
        with pytest.raises(UserError, match="--precision"):
            scored(folder, NEW, **wishes)


def test_the_reasons_are_the_columns_that_set_a_row_apart(model, folder):
    assert [name for name, _ in shares_by_column(model)][:2] == ["debt", "income"]
    rows = NEW[:2].assign(debt=[4000, 300], income=[0, -3])
    for _ in range(2):  # the second time, over the first's predictions
        first, second = scored(folder, rows, explain=True).reasons
    assert first.startswith("debt (+")
    assert second.startswith("income (+")


def test_a_model_of_the_first_version_gives_reasons_too(tmp_path):
    predict_file(STORED, STORED / "rows.csv", FileOptions(), tmp_path / "scores.csv", explain=True)
    assert pd.read_csv(tmp_path / "scores.csv").reasons.str.contains(r"\([-+]\d").all()


def test_rows_may_come_through_a_pipe(model, folder):
    outlet, inlet = os.pipe()
    with os.fdopen(outlet):
        with os.fdopen(inlet, "w") as pipe:
            pipe.write(NEW.to_csv(index=False))
        predict_file(folder, Path(f"/dev/fd/{outlet}"), FileOptions(), folder / "scores.csv")
    pd.testing.assert_frame_equal(pd.read_csv(folder / "scores.csv"), model.predict(NEW), check_dtype=False)


def test_a_target_of_numbers_comes_back_as_numbers(tmp_path):
    table = loans(200)
    table["status"] = (table.status == "bad").astype(int)
    fitted("logistic", as_table(table, tmp_path)).model.save(tmp_path)
    assert (load_model(tmp_path).predict(table).prediction == table.status).mean() > 0.85


def test_ids_that_get_an_apostrophe_are_announced_and_predictions_are_as_private_as_the_rows(
    tmp_path, capsys
):
    table = loans(60).assign(handle=[f"{'@-a'[row % 3]}user{row}" for row in range(60)])
    fitted("logistic", as_table(table, tmp_path, id="handle")).model.save(tmp_path)
    (tmp_path / "loans.csv").chmod(0o600)
    predict_file(tmp_path, tmp_path / "loans.csv", FileOptions(), tmp_path / "scores.csv")
    assert "40 cells" in capsys.readouterr().err
    assert pd.read_csv(tmp_path / "scores.csv").handle.str.removeprefix("'").tolist() == table.handle.tolist()
    assert (tmp_path / "scores.csv").stat().st_mode & 0o777 == 0o600


def edit(folder, **changes):
    path = folder / "model/model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_model_moves_with_its_folder(model, folder):
    moved = Path(shutil.move(folder / "model", folder / "elsewhere"))
    pd.testing.assert_frame_equal(load_model(moved).predict(NEW), model.predict(NEW))
    with pytest.raises(UserError, match="holds no saved model"):
        load_model(folder)


def test_a_later_version_asks_for_an_upgrade(folder):
    edit(folder, model_version=99, scorer="unheard of")
    with pytest.raises(UserError, match=r"version 99.*Upgrade"):
        load_model(folder)


@pytest.mark.parametrize(
    "fault", ["cut json", "changed arrays", "unknown kind", "object array", "child", "feature"]
)
def test_a_damaged_model_is_refused(model, folder, fault):
    (arrays,) = (folder / "model").glob("*.npz")
    trees = model.scorer.members[0]
    if fault == "cut json":
        (folder / "model/model.json").write_text('{"model_version": 1, "lea')
    elif fault == "changed arrays":
        arrays.write_bytes(arrays.read_bytes()[:-1])
    elif fault == "unknown kind":
        edit(folder, scorer={"kind": "builtins.print"})
    elif fault == "object array":
        edit(folder, arrays_checksum=packing.write(folder / "model", {"0": np.array([{}])}))
    else:
        nodes = trees.nodes.copy()
        nodes["left" if fault == "child" else "feature"][0] = 10**6
        replace(model, scorer=replace(trees, nodes=nodes)).save(folder / "model")
    with pytest.raises(UserError, match="is damaged"):
        load_model(folder)
