import base64
import contextlib
import html
import io
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from made_up_results import CLEAN, grid, run_jobs, write_plan, write_results
from PIL import Image

from rollbench.analysis import gradients
from rollbench.job import Job

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

AWKWARD = "_<img src=x>&$a_b$"
SETS = ["glass0", "haberman"]
RUNGS = ["thesis", "ladder-features", "controlled"]


def words(page):
    shown = re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(shown).split())


def figure_words(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """The results folder of a small experiment that has every kind of section."""
    losses = ["roll-aoc", "libauc", AWKWARD]
    jobs = [
        *grid(SETS, losses, RUNGS),
        *grid(SETS, ["roll-aoc-10"]),
        *grid(["cifar10n"], losses, conditions=[CLEAN, ("aggregate", 0.02), ("worst", 0.09)]),
        *grid(["chestxray14"], losses, conditions=[("nlp", 0.0)]),
    ]
    common = {"description": "Why?", "datasets": SETS}
    studies = [
        {**common, "name": "ladder", "protocols": RUNGS, "losses": losses},
        {**common, "name": "thresholds", "protocols": ["controlled"], "losses": ["roll-aoc", "roll-aoc-10"]},
    ]
    png = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(png, "PNG")
    about = {
        "cifar10n": {
            "flip_rates": {"worst": {"all": 0.09, "positives": 0.41, "negatives": None}},
            "examples": [{"png": base64.b64encode(png.getvalue()).decode(), "caption": '"truck" & <car>'}],
        },
        "chestxray14": {"sample": True, "warnings": ["The backbone saw these labels."]},
    }

    def status(run):
        return (
            "diverged" if (run["dataset"], run["loss"], run["seed"]) == ("chestxray14", "libauc", 1) else "ok"
        )

    with contextlib.chdir(tmp_path_factory.mktemp("full")):
        write_plan(write_results(jobs, status, studies, about) | {"gradients": "gradients.parquet"})
        gradients.run(Job({}, Path("gradients.parquet")))
        run_jobs()
        return Path("results").resolve()


def test_the_page_opens_with_the_answer_and_holds_every_figure(full):
    page = (full / "report.html").read_text()
    sections = re.findall(r'<section id="(.*?)"', page)
    assert sections[:3] == ["answer", "claims", "ladder"]
    assert sections[-4:] == ["studies", "evidence", "failures", "provenance"]
    figures = list((full / "figures").glob("*.svg"))
    kinds = {"answer", "ladder", "variants", "gradients", "degradation", "ranks", "heat-map", "roc", "cost"}
    assert {path.stem.split("--")[0] for path in figures} == kinds | {"training", "profile"}
    for path in figures:
        assert base64.b64encode(path.read_bytes()).decode() in page, path.name
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page))
    assert set(re.findall(r'href="#(.*?)"', page)) <= set(re.findall(r' id="(.*?)"', page))


def test_the_page_says_what_the_tables_hold(full):
    shown = words((full / "report.html").read_text())
    table = pd.read_parquet(full / "tables/degradation.parquet")
    pooled = table.query(
        "protocol == 'controlled' and datasets == 2 and noise_rate == 0.2 and loss != 'roll-aoc-10'"
    )
    best = pooled.loc[pooled.auc.idxmax()]
    assert f"{best.loss} ranks first, with a test AUC of {best.auc:.3f} [{best.auc_low:.3f}," in shown
    assert "ROLL-AOC degrades least on KEEL. Under controlled this is inconclusive" in shown
    assert "The bandwidth schedule is needed not run not run" in shown
    assert "controlled chestxray14 (sample) libauc NLP labels diverged 1 of 3 1" in shown
    assert "worst labels 9% 41% n/a" in shown
    assert "Clean AUC on haberman, ± SD libauc 0.616 ± 0.116 0." in shown
    for expected in (
        "The backbone saw these labels.",
        "scored against radiologists",
        '"truck" & <car>',
        "c0de",
    ):
        assert expected in shown


def test_a_sample_is_marked_wherever_it_is_named(full):
    figures = [figure_words(path) for path in (full / "figures").glob("*chestxray14.svg")]
    for shown in (words((full / "report.html").read_text()), *figures):
        assert shown.count("chestxray14") == shown.count("chestxray14 (sample)") > 0


def test_names_stay_text(full):
    page = (full / "report.html").read_text()
    assert AWKWARD not in page
    assert AWKWARD in words(page)
    for name in ("answer", "ladder", "ranks--controlled--KEEL", "roc--controlled--KEEL"):
        assert AWKWARD in figure_words(full / f"figures/{name}.svg")


def test_one_threshold_concentrates_the_gradient(full):
    rows = pd.read_parquet(full.parent / "gradients.parquet").query("label == 1")
    pull = rows.gradient.abs().groupby(rows.thresholds)
    share_of_top_fifth = pull.apply(lambda own: own.nlargest(len(own) // 5).sum() / own.sum())
    assert (rows.gradient <= 0).all()
    assert share_of_top_fifth[1] > share_of_top_fifth[99]


@pytest.mark.parametrize(
    ("jobs", "status", "expected"),
    [
        (
            grid(["mine"], ["bce"], conditions=[CLEAN], seeds=1),
            "ok",
            "One seed gives no interval and no test.",
        ),
        (grid(["mine"], ["bce"]), "ok", "The test labels are your own"),
        (grid(SETS, conditions=[CLEAN], seeds=1), "ok", "the test needs more than 2 data sets"),
        (
            grid(SETS),
            "diverged",
            "nothing to rank. The thesis claims that ROLL-AOC degrades least on KEEL. "
            "Under controlled this is inconclusive: too many runs failed.",
        ),
    ],
)
def test_the_page_stays_sensible_with_little_to_show(workdir, jobs, status, expected):
    write_results(jobs, lambda run: status)
    run_jobs()
    shown = words(Path("results/report.html").read_text())
    assert expected in shown
    for text in (
        shown,
        Path("results/tables/summary.txt").read_text(),
        figure_words("results/figures/answer.svg"),
    ):
        assert not re.search(r"\b(nan|inf)\b", text, re.IGNORECASE)


@pytest.fixture(scope="module")
def browser():
    binary, driver = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (binary and driver):
        pytest.skip("needs chromium and chromedriver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    # A container's root user has no sandbox, and the browser is to reach nothing.
    for flag in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


@pytest.mark.parametrize("width", [1280, 360])
def test_in_a_browser_the_page_fits_sorts_and_asks_for_nothing(browser, full, width):
    address = (full / "report.html").as_uri()
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get(address)
    browser.execute_script("for (const part of document.querySelectorAll('details')) part.open = true")
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.execute_script("return [...document.images].every((image) => image.naturalWidth > 0)")

    table = browser.find_element("css selector", "#benchmark-1 table")
    for descending in (False, True):
        table.find_element("xpath", ".//button[text()='Change']").click()
        changes = [
            float(cell.text.split()[0]) for cell in table.find_elements("css selector", "td:nth-child(5)")
        ]
        assert len(set(changes)) == 3
        assert changes == sorted(changes, reverse=descending)

    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    urls = {request["request"]["url"] for request in requests if request["documentURL"] == address}
    assert {url for url in urls if not url.startswith("data:")} == {address}
