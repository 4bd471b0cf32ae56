"""`roll-bench review` on a folder: its sheet, its refusals, its page and its guide."""

import base64
import csv
import html
import json
import re
import runpy
import shlex
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits

import rollbench
from rollbench import UserError
from rollbench.base.files import write_text
from rollbench.base.locations import ROOT
from rollbench.bench.analysis.model_section import ModelSection
from rollbench.model import winner
from rollbench.model.fitting import held_out
from rollbench.model.origin import Origin
from rollbench.model.review import checking_page
from rollbench.model.review.answers import read_rows
from rollbench.model.review.folder import ReviewedFolder
from rollbench.model.review.sheet import Drawn
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.options import FileOptions, TableOptions


def answered(folder, table, rows=60):
    rollbench.review(folder, rows)
    sheet = pd.read_csv(folder / "review.csv")
    return sheet.assign(checked=table.truth[sheet.row].to_numpy())


def hand_in(folder, done):
    """As far as the refit."""
    ReviewedFolder(folder).take_in(done, FileOptions())
    return kept(folder)


def kept(folder):
    return pd.read_csv(folder / "checks/labels.csv", index_col="row").checked.str.lstrip("'").to_dict()


def as_dict(sheet):
    return sheet.dropna(subset="checked").set_index("row").checked.to_dict()


def test_the_guide_ends_at_the_truth(tmp_path, monkeypatch, call, capsys):
    monkeypatch.chdir(tmp_path)
    guide, rounds = (ROOT / "docs/checking-labels.md").read_text(), []
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", guide, re.DOTALL | re.MULTILINE):
        if language == "python":
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
        elif language == "text":
            printed = capsys.readouterr().out
            assert "".join(re.findall("[a-z]", code)) in "".join(re.findall("[a-z]", printed))
            rounds.append(json.loads(Path("digits/review.json").read_text()))
        else:
            for program, *words in map(shlex.split, code.splitlines()):
                assert runpy.run_path(words[0]) if program == "python" else call(*words) == 0
    first, second = *rounds, json.loads(Path("digits/review.json").read_text())
    assert (first["checked"], second["checked"], len(kept(Path("digits")))) == (200, 400, 400)

    truth, flagged = load_digits().target == 8, held_out.read(Path("digits/results")).flagged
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
    assert list(read_rows(read_frame(pd.DataFrame({"row": cells})))) == [7, 4203, 12_000]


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
        f"row {first}": sheet.assign(checked=sheet.checked.map({"ok": "=bad", "=bad": "ok"})),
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
    assert pd.read_csv(folder / "checks/sheet-1.csv").equals(sheet)


@pytest.mark.parametrize(
    "options", [{"rows": 0}, {"rows": 10**9}, {"rows": 1.5}, {"seed": -1}, {"done": [1]}]
)
def test_bad_options_are_refused(compared, options):
    with pytest.raises(UserError, match=next(iter(options))):
        rollbench.review(compared, **options)


def test_a_failed_refit_keeps_the_checks_the_estimates_and_the_model(folder, table, monkeypatch):
    def fail(*arguments):
        raise UserError("Too few rows.")

    monkeypatch.setattr(winner, "refit_checked", fail)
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


def test_the_report_shows_the_review_and_its_command_to_compare_again_keeps_it(folder, table, call):
    sheet = answered(folder, table)
    found = rollbench.review(folder, done=sheet)
    page = html.unescape((folder / "report.html").read_text())
    section, suspects = ModelSection.read(folder / "results"), pd.read_csv(folder / "suspects.csv")
    assert all(value in page for _, value, _ in found.findings.lines())
    assert "On held-out rows, that found" not in page  # the table of alarms would contradict it
    assert all(command in page for command in section.commands.values())
    assert np.sum(section.counts, axis=0)[1] == (suspects.probability >= found.model.threshold).sum()
    unchecked = suspects[suspects.trusted.isna()].groupby("kind").name
    assert [kind[0].id for kind in section.suspects] == list(unchecked.first()[::-1])
    download = re.search(r'download="suspects.csv" href="data:text/csv;base64,(.*?)"', page)[1]
    assert base64.b64decode(download) == (folder / "suspects.csv").read_bytes()

    assert call(*shlex.split(section.commands["Compare again"])[1:]) == 0
    assert rollbench.load_model(folder).threshold == found.model.threshold
    assert ModelSection.read(folder / "results").findings == found.findings

    table.drop(columns=["truth", "row", "copy"])[50:].to_csv(folder.parent / "other.csv", index=False)
    rollbench.compare(
        folder.parent / "other.csv", "status", out=folder, overwrite=True, losses=["logistic"], seeds=1
    )
    assert len(pd.read_csv(folder / "checks-earlier-1/labels.csv")) == 60
    assert ModelSection.read(folder / "results").findings is None and not (folder / "review.json").exists()


def test_rows_are_checked_in_a_browser_and_handed_in(folder, table, browser, tmp_path, call):
    found = rollbench.review(folder, 12)
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    browser.get(found.page.as_uri())
    title, truth = browser.title, pd.Series(["ok", "=bad", "ok"] * 4, index=found.rows.row)

    def press(keys):
        browser.find_element("tag name", "body").send_keys(keys)

    keys = ["n" if label == "ok" else "y" for label in truth]
    press("yn"[keys[0] == "y"] + "\ue012")  # a wrong answer, and the left arrow
    for place, row in enumerate(truth.index[:11]):
        if place == 6:
            browser.refresh()
        shown = browser.execute_script("return document.querySelector('main').textContent")
        assert table.name[row] in shown and table.row[row] in shown
        press(keys[place])
    assert browser.title == title and not browser.find_elements("tag name", "img")
    press("d")
    deadline = time.monotonic() + 30
    while not (tmp_path / "review.csv").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not browser.get_log("browser")

    with (
        (tmp_path / "review.csv").open(encoding="utf-8-sig") as mine,
        found.sheet.open(encoding="utf-8") as blank,
    ):
        lines = list(csv.reader(mine))
        assert [line[:-1] for line in lines] == [line[:-1] for line in csv.reader(blank)]
    assert {line[-1] for line in lines[1:]} == {"ok", "'=bad", ""}
    assert call("review", str(folder), "--done", str(tmp_path / "review.csv")) == 0
    assert kept(folder) == truth[:11].to_dict()


@pytest.mark.parametrize(
    ("pattern", "is_hidden"), [("{0}/{1}.png", True), ("{0}_{1}.png", True), ("{1}.png", False)]
)
def test_a_path_that_names_the_class_gives_way_to_a_copy(tmp_path, pattern, is_hidden):
    labels, rows = np.arange(12) % 3 == 0, np.arange(12)
    kinds = np.where(labels, "cat", "dog")
    paths = [pattern.format(kind, row) for row, kind in enumerate(kinds)]
    for path in paths:
        write_text(tmp_path / path, path)
    pd.DataFrame({"photo": paths, "kind": kinds}).to_csv(tmp_path / "pets.csv", index=False)
    origin = Origin.of(TableOptions(path=str(tmp_path / "pets.csv"), target="kind"), "")
    origin.write(tmp_path / "out")
    scored = held_out.HeldOut(rows, labels, *[rows] * 4)
    shown = Drawn.of(tmp_path / "out", origin, scored, rows, {"photo": "image"}).cells.photo
    assert [(tmp_path / path).read_text() for path in shown] == paths
    assert (list(shown) != paths) == is_hidden and not shown.str.contains("dog").any()


def test_the_page_shows_an_image_and_not_the_folder_that_names_its_class(browser, tmp_path):
    (tmp_path / "cats").mkdir()
    Image.new("L", (2000, 1000)).save(tmp_path / "cats/a.png")
    cells = pd.DataFrame({"photo": ["cats/a.png", "cats/lost.png"], "caption": ["A <b>pet</b>", ""]})
    drawn = Drawn(cells, {"photo": "image", "caption": "text"}, "kind", [], tmp_path)
    (tmp_path / "page.html").write_text(checking_page.render(drawn, ["no", "yes"], "photos", ""), "utf-8")
    browser.get((tmp_path / "page.html").as_uri())
    assert browser.execute_script("return document.images[0].naturalWidth") == 640
    shown = browser.find_element("tag name", "main").text
    assert "A <b>pet</b>" in shown and "cats" not in shown
