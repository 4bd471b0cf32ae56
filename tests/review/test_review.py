"""`roll-bench review` on a folder: its sheet, its refusals and its guide."""

import codecs
import html
import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from own_tables import tickets
from sklearn.datasets import load_digits

import rollbench
from rollbench import UserError
from rollbench.base.stamped import read_arrays, write_arrays
from rollbench.model.folder.state import State
from rollbench.model.report.commands import next_commands
from rollbench.model.review import rounds
from rollbench.model.review.checking import answers
from rollbench.model.review.checking.answers import _read_rows
from rollbench.model.review.checking.sheet import Drawn
from rollbench.model.review.checking.slips import refuse_slips
from rollbench.model.review.refit import refitting
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.options import FileOptions


def answered(folder, table, rows=60):
    rollbench.review(folder, rows)
    sheet = pd.read_csv(folder / "review.csv")
    return sheet.assign(checked=table.truth[sheet.row].to_numpy())


def hand_in(folder, done):
    rollbench.review(folder, done=done)
    return kept(folder)


def kept(folder):
    return pd.read_csv(folder / "checks/labels.csv", index_col="row").checked.str.lstrip("'").to_dict()


def as_dict(sheet):
    return sheet.dropna(subset="checked").set_index("row").checked.to_dict()


def test_the_guide_ends_at_the_truth(follow):
    rounds = [json.loads(Path("digits/review.json").read_text()) for _ in follow("checking-labels.md")]
    first, second = *rounds, json.loads(Path("digits/review.json").read_text())
    assert (first["checked"], second["checked"], len(kept(Path("digits")))) == (200, 400, 400)

    truth, flagged = load_digits().target == 8, State.read(Path("digits")).study.first.flagged
    real = {
        "wrong_labels": 80 / len(truth),
        "precision": truth[flagged].mean(),
        "recall": flagged[truth].mean(),
    }
    for name, value in real.items():
        widths = [found[name]["high"] - found[name]["low"] for found in (first, second)]
        # One interval in twenty misses, so a single draw is given twice the room.
        assert abs(second[name]["estimate"] - value) < widths[1] < widths[0]
    model = rollbench.load_model("digits")
    assert model.threshold == second["refitted"]["threshold"]
    assert model.predict(pd.read_csv("digits.csv")).probability.sum() == pytest.approx(truth.sum(), rel=0.12)


def test_the_sheet_has_each_rows_own_cells_and_gives_no_label_away(folder, table):
    found = rollbench.review(folder, 399)
    sheet = pd.read_csv(found.sheet)
    assert found.sheet.read_bytes().startswith(codecs.BOM_UTF8)
    assert list(sheet) == ["row", "name", "debt", "income", "region", "opened", "your_row", "checked"]
    assert sorted(sheet.row) == list(table.status.dropna().index) and sheet.checked.isna().all()
    assert list(sheet.name) == list(table.name[sheet.row]) == list(found.rows.name)
    assert list(sheet.debt) == list(table.debt[sheet.row])
    assert set(sheet.your_row) == {table.row[0], "'=1+1"}
    assert abs(np.corrcoef(table.status[sheet.row] == "ok", sheet.index)[0, 1]) < 0.2

    first, again, other = (list(rollbench.review(folder, 60, seed=seed).rows.row) for seed in (0, 0, 1))
    assert first == again and set(first) != set(other)


SAVED_AS = {
    "sorted": lambda sheet, path: sheet.sort_values("debt").iloc[:, ::-1].to_csv(path),
    "semicolons": lambda sheet, path: sheet.round(1).to_csv(path, sep=";", decimal=",", encoding="cp1252"),
    "capitals": lambda sheet, path: (
        sheet.assign(checked=sheet.checked.str.upper() + " ", row=sheet.row * 1.0)
        .rename(columns=str.title)
        .to_csv(path, sep="\t", encoding="utf-16", index=False)
    ),
    "two columns": lambda sheet, path: path.write_text(sheet[["row", "checked"]].to_csv(index=False) + ",\n"),
    "parquet": lambda sheet, path: sheet.to_parquet(path),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_partly_filled_sheet_is_read_however_it_was_saved(folder, table, how):
    sheet = answered(folder, table)
    sheet.loc[40:, "checked"] = None
    SAVED_AS[how](sheet, folder / "done.csv")
    assert hand_in(folder, folder / "done.csv") == as_dict(sheet)


@pytest.mark.parametrize(
    "cells", [["7", "4.203", "12.000"], ["7.000", "4203.000", "12000.000"], ["7.00", "4,203.00", "12,000.00"]]
)
def test_row_numbers_may_be_formatted(cells):
    assert list(_read_rows(read_frame(pd.DataFrame({"row": cells})))) == [7, 4203, 12_000]


def test_a_bad_sheet_is_refused_by_name_and_no_check_is_lost(folder, table):
    with pytest.raises(UserError, match="drawn"):
        rollbench.review(folder, done=pd.DataFrame({"row": [1], "checked": ["ok"]}))
    sheet = answered(folder, table)
    earlier = hand_in(folder, sheet[:10])
    first, undrawn = sheet.row[0], min(set(range(3, 400)) - set(sheet.row))
    bad_sheets = {
        f"'{first}'.*repeats": pd.concat([sheet, sheet[:1]]),
        f"'{undrawn}'.*another folder": sheet.replace({"row": {first: undrawn}}),
        "other cells.*another folder": sheet.assign(row=np.roll(sheet.row, 7)),
        "'first'": sheet.astype({"row": object}).replace({"row": {first: "first"}}),
        "'maybe'": sheet.assign(checked=[*sheet.checked[:-1], "maybe"]),
        "no answer": sheet.assign(checked=""),
        "no column 'checked'": sheet.drop(columns="checked"),
    }
    for cause, bad in bad_sheets.items():
        bad.to_csv(folder / "done.csv", index=False)
        with pytest.raises(UserError, match=cause) as refusal:
            rollbench.review(folder, done=folder / "done.csv")
        assert "done.csv" in str(refusal.value)
        assert kept(folder) == earlier
    assert hand_in(folder, sheet[5:]) == as_dict(sheet)


def test_a_draw_replaces_no_answer_and_no_strangers_file(folder, table):
    (folder / "review.csv").write_text("mine")
    with pytest.raises(UserError, match=r"review\.csv"):
        rollbench.review(folder)
    (folder / "review.csv").unlink()
    sheet = answered(folder, table).assign(note="seen")
    sheet.to_csv(folder / "review.csv", index=False)
    with pytest.raises(UserError, match="--done"):
        rollbench.review(folder)
    hand_in(folder, folder / "review.csv")
    assert not set(rollbench.review(folder).rows.row) & set(sheet.row)
    assert pd.read_csv(folder / "kept/review-1.csv").equals(sheet)


def test_a_repeated_draw_says_how_many_of_its_rows_are_not_new(folder, capsys):
    first = rollbench.review(folder, 40).rows.row
    assert "drawn before" not in capsys.readouterr().err
    assert rollbench.review(folder, 40).rows.row.equals(first)
    assert "All of these rows" in capsys.readouterr().err
    shared = rollbench.review(folder, 40, seed=1).rows.row.isin(first).sum()
    assert 0 < shared < 40 and f"{shared} of these rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options", [{"rows": 0}, {"rows": 10**9}, {"rows": 1.5}, {"seed": -1}, {"done": [1]}]
)
def test_bad_options_are_refused(compared, options):
    with pytest.raises(UserError, match=next(iter(options))):
        rollbench.review(compared, **options)


def test_a_failed_refit_keeps_the_checks_the_estimates_and_the_model(folder, table, monkeypatch):
    def fail(*arguments):
        raise UserError("Too few rows.")

    monkeypatch.setattr(refitting, "refit", fail)
    sheet, model = answered(folder, table), (folder / "model/model.json").read_bytes()
    with pytest.raises(UserError):
        rollbench.review(folder, done=sheet)
    assert kept(folder) == as_dict(sheet)
    assert json.loads((folder / "review.json").read_text())["checked"] == 60
    assert (folder / "model/model.json").read_bytes() == model


def test_a_review_needs_no_more_than_the_folder(folder, table, compared):
    sheet, original = answered(folder, table), compared.parent / "my loans.csv"
    moved = original.rename(original.with_name("moved.csv"))
    try:
        assert rollbench.review(folder, done=sheet).findings.refitted
        assert len(rollbench.review(folder).rows) == 200
    finally:
        moved.rename(original)


def test_the_report_has_one_set_of_figures_and_its_command_to_compare_again_keeps_them(folder, table, call):
    found = rollbench.review(folder, done=answered(folder, table, 100))
    page, findings = html.unescape((folder / "report.html").read_text()), found.findings
    assert findings.refitted.precision.as_share() in page and findings.precision.as_share() not in page
    assert all(value in page for _, value, _ in findings.on_the_labels())
    suspects = pd.read_csv(folder / "suspects.csv")
    assert all(name in page for name in suspects[suspects.trusted.isna()].groupby("kind").name.first())

    again = next_commands(State.read(folder).study, folder)["Compare again"]
    assert again in page and call(*shlex.split(again)[1:]) == 0
    assert rollbench.load_model(folder).threshold == found.model.threshold
    assert State.read(folder).findings == findings


def flipped(labels):
    return labels.map({"ok": "=bad", "=bad": "ok"})


SLIPS = {
    "only the positives": lambda sheet: sheet.assign(checked=sheet.checked.where(sheet.checked == "=bad")),
    "only the negatives' lines": lambda sheet: sheet[sheet.checked == "ok"],
    "a tick": lambda sheet: sheet.assign(checked="ok"),
    "swapped": lambda sheet: sheet.assign(checked=flipped(sheet.checked)),
    "pasted a line too low": lambda sheet: sheet.assign(checked=sheet.checked.shift()),
    "answers sorted alone": lambda sheet: sheet.assign(checked=np.sort(sheet.checked)),
    "rows sorted alone": lambda sheet: sheet.assign(row=np.sort(sheet.row))[["row", "checked"]],
    "answers in the table's order": lambda sheet: sheet.assign(
        checked=sheet.sort_values("row").checked.array
    ),
    "sorted but for the first columns": lambda sheet: sheet.sort_values("debt").assign(
        row=sheet.row.to_numpy(), name=sheet.name.to_numpy()
    ),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_refused_and_nothing_is_stored(folder, table, slip):
    sheet = answered(folder, table, 200)
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    with pytest.raises(UserError):
        rollbench.review(folder, done=SLIPS[slip](sheet))
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


@pytest.mark.parametrize("seed", range(10))
def test_an_honest_sheet_is_no_slip_however_short_or_sorted(folder, table, seed):
    drawn, state = rollbench.review(folder, 200, seed=seed).rows, State.read(folder)
    sheet = drawn.assign(checked=table.truth[drawn.row].to_numpy())
    for part in (sheet[:1], sheet[:3], sheet[:25], sheet):
        for honest in (part, part.sort_values("checked"), part.sort_values("row")):
            given = answers.read(honest, FileOptions(), state.study.subject, state.ledger.drawn, folder)
            refuse_slips(
                given, state.ledger, Drawn.of(state.study.subject, given.places, folder).cells, ("ok", "=bad")
            )
            assert (given.labels >= 0).sum() == len(part)


def test_honest_answers_that_have_nothing_to_do_with_the_labels_are_taken(folder):
    drawn, state = rollbench.review(folder, 200).rows, State.read(folder)
    truth = np.where((drawn.index >= 60) & (drawn.index % 7 == 0), "=bad", "ok")
    sheet = drawn[["row"]].assign(checked=truth)
    for honest in (sheet[:60], sheet.sort_values("checked", kind="stable"), sheet.sort_values("row")):
        given = rounds.hand_in(
            folder, state.study.subject, state.ledger, rounds.Round(None, honest, FileOptions(), 0)
        )
        assert given.new == len(honest)


def test_a_column_sorted_alone_is_found_in_any_script(tmp_path):
    rows, urgent = tickets(100, words=("заказ", "поздно", "спасибо", "посылка", "сегодня"), telling="возврат")
    rollbench.compare(rows[["text"]].assign(y=urgent), "y", losses=["logistic"], out=tmp_path)
    sheet = rollbench.review(tmp_path, 40).rows
    sheet["checked"] = urgent[sheet.row]
    with pytest.raises(UserError):
        rollbench.review(tmp_path, done=sheet.assign(row=np.sort(sheet.row)))
    assert rollbench.review(tmp_path, done=sheet.assign(text="?????")).findings.corrected == 0


def test_too_few_answers_give_estimates_and_leave_the_model(folder, table):
    sheet, model = answered(folder, table), (folder / "model/model.json").read_bytes()
    found = rollbench.review(folder, done=sheet[:1])
    assert (found.findings.checked, found.findings.outcome, found.findings.refitted) == (
        1,
        "too few checks",
        None,
    )
    assert (folder / "model/model.json").read_bytes() == model


def test_a_refit_that_the_checks_show_to_be_worse_is_not_taken(folder, table, monkeypatch):
    sound = refitting.refit

    def blinded(own, *others):
        return sound(replace(own, inputs=np.random.default_rng(0).permutation(own.inputs)), *others)

    monkeypatch.setattr(refitting, "refit", blinded)
    sheet, model = answered(folder, table, 100), (folder / "model/model.json").read_bytes()
    assert rollbench.review(folder, done=sheet).findings.outcome == "refit was worse"
    assert (folder / "model/model.json").read_bytes() == model and kept(folder) == as_dict(sheet)


def test_a_changed_answer_counts_and_an_older_file_does_not_undo_it(folder, table, tmp_path):
    sheet = answered(folder, table)
    sheet.to_csv(tmp_path / "first.csv", index=False)
    assert rollbench.review(folder, done=tmp_path / "first.csv").new_answers == 60
    changed = sheet[:1].assign(checked=flipped(sheet.checked[:1]))
    assert rollbench.review(folder, done=changed).new_answers == 0
    on_record = pd.read_csv(folder / "checks/changes.csv")
    assert (on_record.row.item(), on_record.was.item().lstrip("'")) == (sheet.row[0], sheet.checked[0])

    model = (folder / "model/model.json").stat().st_mtime_ns
    assert rollbench.review(folder, done=tmp_path / "first.csv").new_answers == 0
    assert kept(folder) == as_dict(sheet) | as_dict(changed)
    assert (folder / "model/model.json").stat().st_mtime_ns == model
    assert hand_in(folder, sheet) == as_dict(sheet)


def test_a_ledger_that_knows_only_two_classes_opens_whole(folder, table):
    sheet = answered(folder, table, 30)
    hand_in(folder, sheet)
    hand_in(folder, sheet[:1].assign(checked=flipped(sheet.checked[:1])))
    whole, (arrays, stamp) = State.read(folder).ledger, read_arrays(folder / "checks/design.npz")
    del (
        arrays["meanings"],
        arrays["leverage"],
        arrays["groups"],
        stamp["added"],
        stamp["changes"][0]["became"],
    )
    write_arrays(folder / "checks/design.npz", arrays, stamp)
    opened = State.read(folder).ledger
    assert opened.changes == whole.changes and np.array_equal(opened.checked, whole.checked)
    assert np.array_equal(opened.strata.rows.leverage, whole.strata.rows.leverage)


def test_the_checks_may_be_edited_in_a_spreadsheet(folder, table):
    sheet = answered(folder, table)
    hand_in(folder, sheet[:50])
    edited = pd.read_csv(folder / "checks/labels.csv")
    edited[edited.row != sheet.row[0]].to_csv(folder / "checks/labels.csv", sep=";", index=False)
    assert hand_in(folder, sheet[50:]) == as_dict(sheet[1:])
