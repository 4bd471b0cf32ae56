"""The checking page and the report, in a browser."""

import csv
import time

import numpy as np
import pandas as pd
import pytest
from own_tables import loans, make_backbone
from PIL import Image

import rollbench

BACKSPACE, LEFT, DOWN, ENTER, CONTROL = "\ue003", "\ue012", "\ue015", "\ue007", "\ue009"


@pytest.fixture
def browser(browser, tmp_path):
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    yield browser
    browser.execute_script("localStorage.clear()")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert not browser.get_log("browser")


def visit(browser, page=None):
    """Open a checking page, or reload it, and wait until it shows a row."""
    from selenium.webdriver.support.wait import WebDriverWait

    if page:
        browser.get(page.as_uri())
    else:
        browser.refresh()
    WebDriverWait(browser, 30, poll_frequency=0.02).until(lambda _: browser.find_element("id", "status").text)


def press(browser, keys):
    browser.find_element("tag name", "body").send_keys(keys)


def type_in(browser, keys):
    """Wherever the focus is."""
    from selenium.webdriver import ActionChains

    ActionChains(browser).send_keys(keys).perform()


def strike(browser, key, code):
    """A key of another keyboard layout."""
    for kind, text in (("keyDown", key), ("keyUp", "")):
        browser.execute_cdp_cmd(
            "Input.dispatchKeyEvent", {"type": kind, "key": key, "code": code, "text": text}
        )


def answered(browser):
    return browser.execute_script("return document.querySelector('progress').value")


def downloaded(browser, path, keys="d"):
    press(browser, keys)
    deadline = time.monotonic() + 30
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return path


def on_a_phone(browser):
    screen = {"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)


def test_rows_are_checked_and_handed_in(folder, table, browser, tmp_path, call):
    found = rollbench.review(folder, 12)
    visit(browser, found.page)
    title, truth = browser.title, pd.Series(["ok", "=bad", "ok"] * 4, index=found.rows.row)
    keys = ["n" if label == "ok" else "y" for label in truth]
    press(browser, "yn"[keys[0] == "y"] + LEFT)  # a wrong answer
    for place, row in enumerate(truth.index[:11]):
        if place == 6:
            visit(browser)
        shown = browser.execute_script("return document.querySelector('main').textContent")
        assert table.name[row] in shown and table.row[row] in shown
        press(browser, keys[place])
    assert browser.title == title and not browser.find_elements("tag name", "img")

    file = downloaded(browser, tmp_path / "review-round-1.csv")
    with file.open(encoding="utf-8") as mine, found.sheet.open(encoding="utf-8") as blank:
        lines = list(csv.reader(mine))
        assert [line[:-1] for line in lines] == [line[:-1] for line in csv.reader(blank)]
    assert {line[-1] for line in lines[1:]} == {"ok", "'=bad", ""}
    assert call("review", folder, "--done", file) == 0
    kept = pd.read_csv(folder / "checks/labels.csv", index_col="row").checked.str.lstrip("'")
    assert kept.to_dict() == truth[:11].to_dict()


def test_a_second_round_has_its_own_file_with_the_answers_that_were_never_handed_in(
    folder, browser, tmp_path
):
    first = rollbench.review(folder, 6)
    visit(browser, first.page)
    press(browser, "ynyn")
    second = rollbench.review(folder, 3, seed=1)
    visit(browser)
    sheet = pd.read_csv(downloaded(browser, tmp_path / "review-round-2.csv"), index_col="row")
    assert sheet.checked.dropna().to_dict() == dict(zip(first.rows.row, ["'=bad", "ok"] * 2, strict=False))
    assert set(second.rows.row) <= set(sheet.index)


def test_no_answer_is_lost_over_many_reloads(folder, browser):
    visit(browser, rollbench.review(folder, 15).page)
    for count in range(15):
        assert answered(browser) == count
        press(browser, "y")
        visit(browser)


def test_answers_to_one_table_do_not_count_for_another_with_the_same_labels(browser, tmp_path):
    for seed in (0, 1):
        table = loans(30, seed).sort_values("status").drop(columns="truth")
        rollbench.compare(table, "status", losses=["logistic"], out=tmp_path / "out", overwrite=True)
        visit(browser, rollbench.review(tmp_path / "out").page)
        assert answered(browser) == 0
        press(browser, "yn" * 15)
        assert answered(browser) == 30


def test_a_double_click_or_the_space_bar_answers_no_row_unseen(folder, browser):
    from selenium.webdriver import ActionChains

    visit(browser, rollbench.review(folder, 12).page)
    ActionChains(browser).double_click(browser.find_element("id", "positive")).send_keys(" ").perform()
    assert answered(browser) == 1
    browser.execute_script("dispatchEvent(new KeyboardEvent('keydown', {key: 'т', code: 'KeyN'}))")
    assert answered(browser) == 2


def test_classes_are_chosen_by_a_key_or_by_letters_over_two_rounds(topics_folder, browser, tmp_path):
    first = rollbench.review(topics_folder, 9)
    visit(browser, first.page)
    type_in(browser, f"4sport{ENTER}S{DOWN}{ENTER} qq{ENTER}")
    assert answered(browser) == 3  # Neither the rest of a word, nor a misspelling, nor a space has answered.
    type_in(browser, f', "x{DOWN}{ENTER}')
    strike(browser, "ы", "KeyS")
    strike(browser, "\u0441", "KeyC")
    type_in(browser, ENTER)
    strike(browser, "&", "Digit1")
    type_in(browser, f"q{ENTER}")
    expected = ["world", "sport", "sport", 'qq, "x', "science", "business", 'qq, "x']
    rollbench.review(topics_folder, done=downloaded(browser, tmp_path / "review-round-1.csv", CONTROL + "s"))
    type_in(browser, "3")

    second = rollbench.review(topics_folder, 2, seed=1)
    visit(browser)
    browser.find_element("id", "search").click()
    type_in(browser, f"1{BACKSPACE}qq{ENTER}2")  # After a click into the box, a digit is typed.
    found = rollbench.review(
        topics_folder, done=downloaded(browser, tmp_path / "review-round-2.csv", CONTROL + "s")
    )
    kept = pd.read_csv(topics_folder / "checks/labels.csv", index_col="row").checked
    assert found.new_answers == 3
    assert list(kept[[*first.rows.row[:8], *second.rows.row]]) == [*expected, "sport", 'qq, "x', "science"]


def test_a_hundred_classes_are_checked_on_a_phone_and_their_report_fits_it(browser, tmp_path):
    from selenium.webdriver import ActionChains

    names = [f"{number} <b>kinds</b> of a long name" for number in range(100)]
    table = pd.DataFrame({"text": "words", "model": names * 3})
    drawn = rollbench.review(table, 3, score="model", out=tmp_path / "audit")
    on_a_phone(browser)
    visit(browser, drawn.page)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    assert browser.find_element("tag name", "header").size["height"] < 640 / 2
    # A phone's keyboard puts text into the box, and names no keys.
    browser.find_element("id", "search").click()
    browser.execute_cdp_cmd("Input.insertText", {"text": "4"})
    ActionChains(browser).double_click(browser.find_elements("css selector", "#classes button")[3]).perform()
    assert answered(browser) == 1
    type_in(browser, f"7{ENTER}")
    browser.find_element("id", "download").click()
    found = rollbench.review(
        tmp_path / "audit", done=downloaded(browser, tmp_path / "review-round-1.csv", "")
    )
    kept = pd.read_csv(tmp_path / "audit/checks/labels.csv", index_col="row").checked
    assert list(kept[drawn.rows.row[:2]]) == [names[42], names[7]] and found.new_answers == 2

    browser.get((tmp_path / "audit/report.html").as_uri())
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    assert len(browser.find_elements("css selector", ".classes tbody tr")) == 100


def test_a_wide_row_and_long_labels_fit_a_phone(browser, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 60))).add_prefix("x")
    table["kind"] = np.where(table.x41 > 0.8, "a very long label " * 8, "another long one " * 8)
    found = rollbench.compare(table, "kind", losses=["logistic"], out=tmp_path / "out")
    on_a_phone(browser)
    browser.get(found.report.as_uri())
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    assert browser.find_element("css selector", "svg .chosen").is_displayed()

    visit(browser, rollbench.review(found.folder, 5).page)
    assert browser.find_element("tag name", "header").size["height"] < 640 / 3
    assert browser.execute_script("return document.documentElement.scrollHeight") < 2 * 640
    assert browser.find_element("tag name", "dt").text == "x41"
    assert len(browser.find_element("tag name", "dd").text) < 10


@pytest.mark.parametrize(
    ("pattern", "is_hidden"), [("{0}/{1}.png", True), ("{0}_{1}.png", True), ("{1}.png", False)]
)
def test_a_path_that_names_the_class_gives_way_to_a_copy(browser, tmp_path, pattern, is_hidden):
    kinds = np.where(np.arange(12) % 3 == 0, "cat", "dog")
    paths = [pattern.format(kind, row) for row, kind in enumerate(kinds)]
    generator = np.random.default_rng(0)
    for path in (tmp_path / name for name in paths):
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(generator.integers(255, size=(8, 16), dtype=np.uint8)).resize((800, 400)).save(path)
    pd.DataFrame({"photo": paths, "kind": kinds}).to_csv(tmp_path / "pets.csv", index=False)
    options = {"embed": make_backbone(tmp_path / "net"), "losses": ["logistic"], "out": tmp_path / "out"}
    found = rollbench.review(rollbench.compare(tmp_path / "pets.csv", "kind", **options).folder)
    shown = found.rows.sort_values("row").photo
    assert [(tmp_path / path).read_bytes() for path in shown] == [
        (tmp_path / path).read_bytes() for path in paths
    ]
    assert (list(shown) != paths) == is_hidden and not shown.str.contains("dog").any()

    visit(browser, found.page)
    assert browser.execute_script("return document.images[0].naturalWidth") == 640
    assert browser.find_element("tag name", "main").text == ""
