"""The results folder: it is never half done, loses nothing that was typed, and spreads no data."""

import errno
import itertools
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from own_tables import loans

import rollbench
from rollbench import UserError, load_model
from rollbench.model.folder import access
from rollbench.model.folder.state import State
from rollbench.model.folder.switch import switching

TABLE = loans(300, flipped=0.3)
RELEASED = Path(__file__).parent / "version-2"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(table=TABLE, **options):
    table.drop(columns="truth").to_csv("loans.csv", index=False)
    return rollbench.compare("loans.csv", "status", **{"out": "out", "losses": ["logistic"]} | options)


def check(table=TABLE, rows=80):
    sheet = rollbench.review("out", rows).rows
    return sheet.assign(checked=table.truth.to_numpy()[sheet.row])


def contents(folder="out"):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def trusted():
    suspects = pd.read_csv("out/suspects.csv", index_col="row")
    return suspects.trusted.dropna().to_dict() if "trusted" in suspects else {}


def test_it_holds_a_handful_of_files_and_the_previous_model():
    first = compare().model
    Path("out/model/notes.txt").write_text("mine")
    for table in (loans(100, seed=1), loans(100, seed=2)):
        previous, first = first, compare(table, overwrite=True).model
        assert load_model("out/previous-model").calibration == previous.calibration != first.calibration
    assert len(contents()) == 15 and contents()["model/notes.txt"] == b"mine"


def test_it_holds_results_from_one_table_only():
    compare()
    compare(TABLE[::-1].rename(columns={"region": "area"}), ignore=["opened"])
    before = contents()
    for other in (loans(300, seed=1), TABLE.assign(status=TABLE.truth), TABLE[1:]):
        with pytest.raises(UserError, match="--overwrite"):
            compare(other)
    with FileLock("out/.compare.lock"), pytest.raises(UserError, match="running"):
        compare(overwrite=True)
    assert contents() == before


@pytest.mark.parametrize("command", ["other table", "hand in"])
def test_a_kill_at_any_change_of_the_disk_leaves_the_old_state_or_the_new(command, monkeypatch):
    """A kill runs no clean-up, so the folder is copied as it stands before every rename and removal."""
    compare()
    sheet = check()
    if command == "other table":
        rollbench.review("out", done=sheet)
    old, old_model, moments = contents(), load_model("out").calibration, itertools.count()

    def photographed(change):
        def photograph_and_change(*arguments, **options):
            shutil.copytree("out", f"killed-{next(moments)}")
            return change(*arguments, **options)

        return photograph_and_change

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink", "rmdir"):
            patch.setattr(os, name, photographed(getattr(os, name)))
        if command == "other table":
            compare(loans(100, seed=1), overwrite=True)
        else:
            rollbench.review("out", 10, done=sheet)

    states, new, new_model = [], contents(), load_model("out").calibration
    for folder in (Path(f"killed-{moment}") for moment in range(next(moments))):
        served = load_model(folder).calibration
        with switching(folder):  # as any later command begins
            pass
        states.append([(old, old_model), (new, new_model)].index((contents(folder), served)))
    assert states == sorted(states) and states.count(0) > 5 and states.count(1) > 5


def test_a_full_disk_is_named_and_changes_nothing(monkeypatch):
    compare()
    before = contents()

    def fail(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(UserError, match=os.strerror(errno.ENOSPC)):
        compare(loans(100, seed=1), overwrite=True)
    assert contents() == before


def test_what_was_typed_into_a_file_is_kept():
    compare()
    sheet = check()
    sheet.assign(checked="", mine="typed").to_csv("out/review.csv", index=False)
    pd.read_csv("out/suspects.csv").assign(verdict="typed").to_csv("out/suspects.csv", index=False)
    typed = contents()
    rollbench.review("out", 10, done=sheet)
    compare()
    assert contents("out/kept") == {f"{name}-1.csv": typed[f"{name}.csv"] for name in ("review", "suspects")}


def holders(word):
    for name, content in contents().items():
        if name.endswith(".parquet"):
            content = pd.read_parquet(f"out/{name}").to_csv().encode()
        if name.endswith(".npz"):
            with zipfile.ZipFile(f"out/{name}") as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        if word.encode() in content or word.encode("utf-32-le") in content:
            yield name


def test_an_ignored_column_is_nowhere_and_no_file_is_more_readable_than_the_table():
    table = TABLE.assign(
        ssn=[f"SSN-{row}" for row in range(300)], mail=[f"{row % 40}@x" for row in range(300)]
    )
    Path("loans.csv").touch(0o600)
    compare(table, ignore=["ssn"])
    rollbench.review("out", done=check())
    assert list(holders("SSN-")) == [] and list(holders("@x"))
    assert [path for path in Path("out").rglob("[!.]*") if path.stat().st_mode & 0o077] == []
    compare(loans(100, seed=1), overwrite=True)
    assert {Path(name).parts[0] for name in holders("@x")} == {"checks-earlier-1"}


@pytest.mark.parametrize(
    ("of_table", "of_its_folder", "widest"),
    [(0o644, 0o755, 0o777), (0o640, 0o755, 0o770), (0o644, 0o700, 0o700), (0o600, 0o755, 0o700)],
)
def test_a_private_folder_makes_its_table_private(of_table, of_its_folder, widest, tmp_path):
    (table := tmp_path / "data/t.csv").parent.mkdir()
    table.touch()
    table.chmod(of_table)
    table.parent.chmod(of_its_folder)
    assert access.widest_mode(table, tmp_path / "out") == widest


def test_a_review_goes_on_when_its_table_is_sorted_and_saved_anew():
    compare()
    sheet = check()
    before = rollbench.review("out", 10, done=sheet)
    order = TABLE.sort_values("debt").index
    resaved = TABLE.loc[order].assign(debt=lambda rows: rows.debt.map("{:.3f}".format))
    compare(resaved.iloc[:, ::-1])
    assert {order[row]: label for row, label in trusted().items()} == dict(
        zip(sheet.row, sheet.checked, strict=True)
    )
    waiting = pd.read_csv("out/review.csv")
    assert set(order[waiting.row]) == set(before.rows.row)
    with pytest.raises(UserError):
        rollbench.review("out", done=before.rows.assign(checked=TABLE.truth.to_numpy()[before.rows.row]))
    done = waiting.assign(checked=resaved.truth.to_numpy()[waiting.row])
    assert rollbench.review("out", done=done).findings.checked == 90


def test_another_table_with_the_same_order_of_labels_gets_no_check():
    january, february = (loans(300, seed, 0.3).sort_values("status", ignore_index=True) for seed in (1, 2))
    compare(january.assign(number=range(300)))
    rollbench.review("out", done=(sheet := check(january)))
    compare(february.assign(number=range(300)), overwrite=True)
    assert trusted() == {} and not Path("out/review.json").exists()
    kept = pd.read_csv("out/checks-earlier-1/checked-rows.csv", index_col="row").loc[sheet.row]
    assert (kept.debt.tolist(), kept.checked.tolist()) == (
        january.debt[sheet.row].tolist(),
        sheet.checked.tolist(),
    )


def test_checks_follow_their_rows_into_a_table_that_has_grown_unless_it_relabels_them():
    compare()
    sheet = check()
    rollbench.review("out", done=sheet)
    grown = pd.concat([loans(50, seed=1), TABLE], ignore_index=True)
    relabelled = sheet.row[sheet.checked.to_numpy() == TABLE.status.to_numpy()[sheet.row]].iloc[0] + 50
    grown.loc[relabelled, "status"] = {"ok": "bad", "bad": "ok"}[grown.status[relabelled]]
    for options in ({"overwrite": True}, {}):
        compare(grown, **options)
        assert trusted() == grown.truth[sheet.row + 50].drop(relabelled).to_dict()


def test_the_classifiers_folder_is_reviewed():
    rows = TABLE.drop(columns=["truth", "status"]).set_axis(range(1000, 1300))
    fitted = rollbench.Classifier("logistic").fit(rows, TABLE.status)
    fitted.save("out")
    sheet = check()
    assert (
        list(sheet) == ["row", *rows, "checked"]
        and sheet.debt.astype(float).tolist() == TABLE.debt[sheet.row].tolist()
    )
    found = rollbench.review("out", done=sheet).findings
    assert found.wrong_labels.low < 0.12 < found.wrong_labels.high and found.refitted
    fitted.save("out")
    assert load_model("out").calibration == fitted.model_.calibration and len(trusted()) == 80


def test_a_reviewed_folder_of_the_last_release_takes_a_second_round():
    """version-2/ must never be written again. It has 50 checks, and 20 more rows are drawn."""
    shutil.copytree(RELEASED, "out")
    truth, earlier = pd.read_csv("out/truth.csv").truth, pd.read_csv("out/checks/labels.csv", index_col="row")
    sheet, model = pd.read_csv("out/review.csv"), load_model("out")
    found = rollbench.review("out", 30, done=sheet.assign(checked=truth[sheet.row].to_numpy()))
    assert (found.new_answers, found.findings.checked, found.findings.outcome) == (20, 70, "refitted")
    assert trusted() == truth[[*earlier.index, *sheet.row]].to_dict()
    assert set(found.rows.row).isdisjoint(trusted()) and "secret" not in found.rows
    assert load_model("out/previous-model").calibration == model.calibration
    assert set(holders("S-1")) == {"rows.csv", "kept/review-1.csv"}


def test_compare_keeps_the_checks_of_the_last_release():
    shutil.copytree(RELEASED, "out")
    rollbench.compare(
        RELEASED / "rows.csv", "outcome", id="id", ignore=["secret"], losses=["logistic"], out="out"
    )
    assert trusted() == pd.read_csv(RELEASED / "checks/labels.csv", index_col="row").checked.to_dict()
    assert State.read(Path("out")).findings.checked == 50


def test_a_folder_of_the_first_release_is_taken_over_and_its_runs_stay():
    for name in ("results/source.json", "results/metrics.parquet", "report.html"):
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text("{}")
    assert compare().learner == "logistic"
    assert contents("out/results") == {"metrics.parquet": b"{}"}
