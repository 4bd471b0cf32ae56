import base64
import contextlib
import html
import io
import json
import re
import shutil
import subprocess
import time
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from made_up_results import (
    CLEAN,
    LOSSES,
    NOISY,
    TREES,
    grid,
    results_in_memory,
    run_jobs,
    tables,
    write_results,
)
from PIL import Image
from selenium.webdriver.support.wait import WebDriverWait

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results
from rollbench.bench.jobs.job import Job
from rollbench.bench.planning.plan import ReportJob
from rollbench.bench.report.benchmarks import benchmarks_of
from rollbench.bench.report.figures import benchmark_figures
from rollbench.bench.report.figures.canvas import STYLE
from rollbench.bench.report.tables.study_tables import lever_table
from rollbench.bench.thesis import gradients
from rollbench.bench.thesis.claims import CLAIMS
from rollbench.bench.thesis.literature import short_training

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

AWKWARD = "_<img src=x>&$a_b$"
SETS = ["glass0", "haberman"]
RUNGS = ["thesis", "ladder-features", "controlled"]


def words(source):
    shown = re.sub(r"<(style|script)>.*?</\1>|<[^>]*>", " ", source, flags=re.DOTALL)
    return " ".join(html.unescape(shown).split())


def figure_words(path):
    return " ".join(" ".join(ElementTree.parse(path).getroot().itertext()).split())


def downloads(folder):
    source = (folder / "report.html").read_text()
    links = re.findall(r'download="([^"]*)" href="data:[^"]*;base64,([^"]*)"', source)
    # A script points the link at the figure's image.
    images = re.findall(
        r'(?s)<img src="data:image/svg.xml;base64,([^"]*)".*?<a download="([^"]*)"',
        source,
    )
    links += [(name, content) for content, name in images]
    return {html.unescape(name): base64.b64decode(content) for name, content in links}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """The results folder of a small experiment that has every section on the thesis."""
    losses = ["roll-aoc", "libauc", AWKWARD]
    runs = [
        *grid(SETS, losses, RUNGS),
        *grid(SETS, ["roll-aoc-10"]),
        *grid(["cifar10n"], losses, conditions=[CLEAN, ("aggregate", 0.02), ("worst", 0.09)]),
        *grid(["chestxray14"], losses, conditions=[("nlp", 0.0)]),
        *grid(["cifar10n:cat", "cifar10n:dog"], losses, conditions=[CLEAN, ("worst", 0.09)]),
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

    def effect(run):
        failed = (run["dataset"], run["loss"], run["seed"]) == ("chestxray14", "libauc", 1)
        return {"status": "diverged"} if failed else {}

    with contextlib.chdir(tmp_path_factory.mktemp("full")):
        write_results(
            results_in_memory(runs, effect, studies=studies, about=about, gradients="gradients.parquet")
        )
        gradients.run(ReportJob(folder="results"), Job(Path("gradients.parquet")))
        run_jobs()
        return Path("results").resolve()


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Shaped like the published results: trees, real noise on some tables, studies, and no scores."""
    pooled, thinned = [*tables(3), "jira 0.1/a", "jira1"], ["table0@0.1", "table0@0.01"]
    noises = [CLEAN, NOISY, ("swap", 0.3)]
    runs = [
        *grid(pooled, [*LOSSES, *TREES], ["budgeted"], noises, seeds=2),
        *grid(pooled[3:], [*LOSSES, *TREES], ["budgeted"], [("heuristic", 0.1)], seeds=2),
        *grid(pooled, protocols=["budgeted+decay"], conditions=noises, seeds=2),
        *grid(thinned, protocols=["budgeted"], seeds=2),
    ]
    study = {"name": "ingredients", "protocols": ["budgeted+decay"], "datasets": pooled, "losses": ["bce"]}

    def effect(run):
        gain = {"forest": 0.05, "roll-aoc": 0.02}.get(run["loss"], 0) + 0.03 * ("+" in run["protocol"])
        return {"test_auc": gain, "published": True}

    folder = tmp_path_factory.mktemp("wide")
    write_results(results_in_memory(runs, effect, jitter=0.0001, studies=[study]), folder)
    run_jobs(folder=folder)
    return folder


@pytest.mark.parametrize(
    ("name", "sections", "kinds"),
    [
        (
            "full",
            "ladder studies",
            "ladder variants gradients gains roc training tracking learning learning-noisy",
        ),
        ("wide", "rarity levers", "rarity"),
    ],
)
def test_the_page_opens_with_the_answer_and_holds_every_figure_and_table(request, name, sections, kinds):
    folder = request.getfixturevalue(name)
    source, files = (folder / "report.html").read_text(), downloads(folder)
    found = re.findall(r'<section id="(.*?)"', source)
    assert found[:4] == ["answer", "degradation", "claims", "guide"]
    assert {*sections.split(), "data-sets", "claims", "failures", "provenance"} <= set(found)
    figures = list((folder / "figures").iterdir())
    always = {"answer", "degradation", "change", "ranks"}
    assert {path.stem.split("--")[0] for path in figures} == always | set(kinds.split())
    for path in figures:
        assert files[path.name] == path.read_bytes()
        assert path.suffix == ".svg" or (
            b"/FontFile2" in files[path.name] and b"/Type3" not in files[path.name]
        )
    for suffix in (".csv", ".tex"):
        assert sum(name.endswith(suffix) for name in files) == source.count("<table>")
    assert files["config.yaml"] == b"seeds: 3\n"
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', source))
    ids = re.findall(r' id="(.*?)"', source)
    assert set(re.findall(r'href="#([^"]+)"', source)) <= set(ids) and len(ids) == len(set(ids))


def test_every_benchmark_is_answered_first_and_then_has_its_table_its_figure_and_its_claims(full):
    source = (full / "report.html").read_text()
    sections = dict(re.findall(r'<section id="(.*?)">(.*?)</section>', source, re.DOTALL))
    own = ["degradation", *(f"degradation-{n}" for n in (2, 3, 4))]
    assert re.findall(r'href="#(.*?)"', sections["answer"]) == ["failures", *own, "provenance"]
    assert all(sections[name].index('class="advice"') < sections[name].index("<table>") for name in own)
    tasks = sections["degradation-4"]
    assert tasks.index("<table>") < tasks.index("<img") and "cifar10n:dog" in words(tasks)
    benchmarks = benchmarks_of(Results.parts(full))
    assert [claim.key for claim in benchmarks[3].claims] == ["degrades-cifar"] and "claims-4" in sections
    table = pd.read_csv(io.BytesIO(downloads(full)["degradation-table--controlled--cifar10n-tasks.csv"]))
    runs = pd.read_parquet(full / "metrics.parquet").query("dataset.str.contains(':') and loss == 'libauc'")
    clean, worst = runs.groupby("noise").test_auc.mean()
    shown = table.set_index("Learner").loc["libauc", ["Clean labels", "Worst labels", "Change"]]
    assert shown.tolist() == pytest.approx([clean, worst, worst - clean], abs=1e-6)
    # Ten epochs on 100 made-up images, beside the thesis's 150 and 550 on 16,500.
    assert short_training(benchmarks[1].lead.panel) == pytest.approx((10, 100, 1 / 2475, 1 / 9075))


def test_the_page_says_what_the_tables_hold(full):
    shown = words((full / "report.html").read_text())
    table = pd.read_parquet(full / "tables/degradation.parquet")
    pooled = table.query(
        "protocol == 'controlled' and datasets == 2 and noise_rate == 0.2 and loss != 'roll-aoc-10'"
    )
    best = pooled.loc[pooled.auc.idxmax()]
    assert f"{best.loss} {best.auc:.3f}* [{best.auc_low:.3f}, {best.auc_high:.3f}]" in shown
    files = {name: content for name, content in downloads(full).items() if name.endswith(".csv")}

    def rows(name):
        return pd.read_csv(io.BytesIO(files[f"{name}.csv"]), index_col=0)

    tested = benchmarks_of(Results.parts(full))[0].claims
    assert list(rows("claims--controlled--(pooled)").index) == [claim.text for claim in tested]
    assert {"degrades-keel", "coarser"} <= {claim.key for claim in tested} and len(tested) < len(CLAIMS)
    (failed,) = rows("failed-runs").itertuples(index=False)
    assert tuple(failed) == ("controlled", "libauc", "NLP labels", "diverged", 1, 3, 1)
    assert rows("wrong-labels--controlled--cifar10n").loc["Worst labels"].dropna().tolist() == [0.09, 0.41]
    theirs = rows("published-figures--controlled--(pooled)")
    assert theirs[["Theirs", "Theirs (SD)"]].to_numpy().tolist() == [[0.616, 0.116]]
    for expected in (
        *("The backbone saw these labels.", "against the experts' labels", '"truck" & <car>'),
        *("9.9", "2001-02-03", "c0de", "Made-up 9000", "hidden layers of 32 and 32", "300 epochs"),
    ):
        assert expected in shown


def test_the_page_explains_each_name_and_says_what_matters_more_than_the_loss(wide):
    source = (wide / "report.html").read_text()
    opening, shown = words(source[: source.index('<section id="degradation"')]), words(source)
    for explained in (
        *(f"About {name}" for name in (*LOSSES, *TREES, "budgeted")),
        "0.5 is guessing",
        "trade labels",
    ):
        assert explained in opening
    (benchmark,) = benchmarks_of(Results.parts(wide))
    gains = [row["Gain"].value for row in lever_table(benchmark.lead, benchmark.ingredients).rows]
    assert gains == pytest.approx([0.05, 0.05, 0.03, 0.02], abs=1e-3)
    assert "About budgeted+decay +0.030" in shown


def test_the_first_screen_the_tables_and_the_figures_name_the_same_leader_and_ties(workdir):
    def effect(run):
        lucky = 0.02 * (int(run["dataset"][5:]) % 2 * 2 - 1)
        return {"test_auc": {"forest": 0.051, "gce": 0.05 + lucky, "roll-aoc": 0.03}.get(run["loss"], 0)}

    runs = grid(tables(10), ["bce", "roll-aoc", "gce", "forest"], seeds=1)
    write_results(results_in_memory(runs, effect, jitter=0), curves=False)
    run_jobs()
    source, ties = Path("results/report.html").read_text(), ["forest", "gce"]
    opening = source[: source.index('<section id="degradation"')]
    assert "forest" in re.search("<h2>(.*?)</h2>", opening)[1]
    assert re.findall(r'starred">\s*<span class="name"><b>(.*?)<', opening) == ties
    ranked = source[source.index('id="results-1"') :].partition("</table>")[0]
    assert re.findall(r'scope="row">([^<]*)</th><td[^>]*>[\d.]+\*', ranked) == ties
    gains = pd.read_csv("results/tables/gains.csv").query("metric == 'test_auc' and starred")
    assert gains[gains.situation.str.contains("symmetric")].loss.tolist() == ties
    for name in ("answer", "ranks--controlled--(pooled)"):
        labels = figure_words(f"results/figures/{name}.svg").split()
        learners = [word for word in labels if word in ("bce", "roll-aoc", "gce", "forest")][-4:]
        values = [word for word in labels if re.fullmatch(r"[+\d.]+\*", word)]
        assert len(values) == 2 and set(ties) < set(learners)


def test_a_sample_is_marked_wherever_it_is_named(full):
    figures = [figure_words(path) for path in (full / "figures").glob("*chestxray14.svg")]
    for shown in (words((full / "report.html").read_text()), *figures):
        assert shown.count("chestxray14") == shown.count("chestxray14 (non-random sample)") > 0
    source = (full / "report.html").read_text()
    section = re.search(r'(?s)<section id="degradation-3">(.*?)</section>', source)[1]
    assert "chestxray14" in section and not re.search("starred|<b>", section) and "guide-3" not in source


def test_names_stay_text(full):
    source = (full / "report.html").read_text()
    assert AWKWARD not in source
    assert AWKWARD in words(source)
    for name in ("answer", "ranks--controlled--(pooled)", "roc--controlled--(pooled)"):
        assert AWKWARD in figure_words(full / f"figures/{name}.svg")


def test_one_threshold_concentrates_the_gradient(full):
    rows = pd.read_parquet(full.parent / "gradients.parquet").query("label == 1")
    pull = rows.gradient.abs().groupby(rows.thresholds)
    share_of_top_fifth = pull.apply(lambda own: own.nlargest(len(own) // 5).sum() / own.sum())
    assert (rows.gradient <= 0).all()
    assert share_of_top_fifth[1] > share_of_top_fifth[99]


@pytest.mark.parametrize(
    ("runs", "failing", "scored"),
    [
        (grid(["mine"], ["bce"], conditions=[CLEAN], seeds=1), [], 1),
        (grid(["glass0", "glass1"], conditions=[CLEAN], seeds=1), [], 2),
        (grid(["mislaid", "pima"], ["bce", "gce", "my-loss"]), ["my-loss"], 2),
        (grid(SETS), ["roll-aoc", "bce"], 0),
    ],
)
def test_the_page_stays_sensible_with_little_to_show(workdir, runs, failing, scored):
    results = results_in_memory(runs, lambda run: {"status": "diverged"} if run["loss"] in failing else {})
    write_results(results, curves=False)
    run_jobs()
    source = Path("results/report.html").read_text()
    shown = words(source)
    assert source.count('<i class="dot"') == scored and 'class="advice"' in source
    for text in (
        shown,
        Path("results/tables/summary.txt").read_text(),
        figure_words("results/figures/answer.svg"),
    ):
        assert not re.search(r"\b(nan|inf)\b", text, re.IGNORECASE)


def test_a_table_of_ones_own_is_never_called_clean(workdir):
    write_results(results_in_memory(grid(["mine"], ["bce", "roll-aoc", "forest"])))
    run_jobs()
    shown = words(Path("results/report.html").read_text())
    for text in (shown, *map(figure_words, Path("results/figures").glob("*.svg"))):
        assert not re.search("clean|thesis", text, re.IGNORECASE)


def can_typeset():
    return shutil.which("pdflatex") and subprocess.getoutput("kpsewhich booktabs.sty").endswith(".sty")


@pytest.mark.skipif(not can_typeset(), reason="needs pdflatex and booktabs")
@pytest.mark.parametrize("name", ["full", "wide"])
def test_all_the_latex_compiles_and_fits_the_page(request, name, tmp_path):
    folder = request.getfixturevalue(name)
    parts = [content.decode() for file, content in downloads(folder).items() if file.endswith(".tex")]
    assert all(len(re.findall(r"\\begin{(?:tabular|longtable)}", part)) == 1 for part in parts)
    body = "\\clearpage\n".join([*parts, (folder / "tables/degradation.tex").read_text()])
    packages = re.search(r"\\usepackage{.*?}", parts[0])[0]
    preamble = rf"\documentclass{{article}}{packages}\begin{{document}}"
    (tmp_path / "all.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert all(float(points) < 40 for points in re.findall(r"\(([\d.]+)pt too wide", done.stdout))


def visit(browser, folder, width=1280, scheme="light"):
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
    browser.get((folder / "report.html").as_uri())
    return (folder / "report.html").as_uri()


@pytest.mark.parametrize(("name", "width", "scheme"), [("full", 1280, "light"), ("wide", 390, "dark")])
def test_in_a_browser_the_page_fits_sorts_and_asks_for_nothing(request, browser, name, width, scheme):
    address = visit(browser, request.getfixturevalue(name), width, scheme)
    run = browser.execute_script
    assert run("return document.querySelector('#answer h2').getBoundingClientRect().bottom") < 800
    links = run("return [...document.querySelectorAll('nav a')].map((link) => link.getBoundingClientRect())")
    assert all(link["right"] <= width and (width > 600 or link["height"] >= 44) for link in links)
    paper = run("return getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (scheme == "light")
    run("for (const part of document.querySelectorAll('details')) part.open = true")
    assert run("return document.documentElement.scrollWidth") <= width
    assert run(f"return [...document.images].every((image) => image.naturalWidth && image.width <= {width})")
    run("for (const part of document.querySelectorAll('.scroll')) part.scrollLeft = 1000")
    assert run(
        "return [...document.querySelectorAll('tbody th')].every((th) => th.getBoundingClientRect().x > 0)"
    )

    table = browser.find_element("css selector", "#results-1 table")
    for descending in (False, True):
        run("arguments[0].click()", table.find_element("xpath", ".//button[text()='Test AUC']"))
        cells = table.find_elements("css selector", "td:nth-child(2)")
        scores = [float(cell.get_attribute("data-value")) for cell in cells]
        assert len(set(scores)) >= 3
        assert scores == sorted(scores, reverse=descending)
        names = [row.get_attribute("textContent") for row in table.find_elements("css selector", "tbody th")]
        links = table.find_elements("xpath", "ancestor::figure//a[@download]")
        csv, latex = (base64.b64decode(link.get_attribute("href").split(",")[1]) for link in links)
        assert pd.read_csv(io.BytesIO(csv)).Learner.tolist() == names
        rows = latex.decode().split("\\midrule\n")[1].splitlines()[: len(names)]
        shown = [float(re.search(r"& {(0[.]\d+)", row)[1]) for row in rows]
        assert shown == pytest.approx(scores, abs=6e-4)

    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    urls = {request["request"]["url"] for request in requests if request["documentURL"] == address}
    assert {url for url in urls if not url.startswith("data:")} == {address}


def test_in_a_browser_each_kind_of_file_downloads_and_a_link_opens_its_data_set(browser, wide, tmp_path):
    visit(browser, wide)
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    for suffix in ("svg", "pdf", "csv", "tex", "yaml"):
        link = browser.find_element("css selector", f"a[download$='.{suffix}']")
        link.click()
        saved, deadline = tmp_path / link.get_attribute("download"), time.monotonic() + 30
        while not (saved.exists() and saved.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert saved.read_bytes() == downloads(wide)[saved.name]
    browser.find_element("link text", "jira 0.1/a").click()
    browser.implicitly_wait(10)
    assert browser.find_element("css selector", "#data-sets details[open] summary").text == "jira 0.1/a"


def test_in_a_browser_back_returns_to_the_place_that_was_left_and_a_link_leads_to_the_top(browser, full):
    visit(browser, full)
    run = browser.execute_script
    for link in ("nav a[href='#degradation-4']", "#claims-4 table a"):
        element = browser.find_element("css selector", link)
        left = run("arguments[0].scrollIntoView({block: 'center'}); return scrollY", element)
        element.click()
        assert run("return scrollY") > left
        browser.back()
        WebDriverWait(browser, 10).until(lambda _, left=left: abs(run("return scrollY") - left) < 2)
    browser.find_element("css selector", ".to-top").click()
    assert run("return scrollY") < 50


def test_in_a_browser_a_mean_stays_below_its_rows_in_the_page_and_the_download(browser, wide):
    visit(browser, wide)
    figure = browser.find_element("css selector", "#results-1 figure:has(tfoot)")
    figure.find_elements("css selector", "thead th")[1].click()
    names = [cell.text for cell in figure.find_elements("css selector", "th[scope=row]")]
    link = figure.find_element("css selector", "a[download$='.csv']").get_attribute("href")
    table = pd.read_csv(io.BytesIO(base64.b64decode(link.split(",")[1])))
    assert table["Data set"].tolist() == names and names[-1] == "(mean)"
    assert table.iloc[:-1, 1].is_monotonic_increasing


def test_the_gain_charts_columns_neither_overlap_nor_leave_the_figure(wide, tmp_path):
    with matplotlib.rc_context(STYLE):
        canvas = benchmark_figures.gains(Ranking(Results.parts(wide)[0].panels[0]))
        canvas.save(tmp_path, "gains", [])
        boxes = [words.get_window_extent() for words in canvas.axes.texts]
    assert max(box.x1 for box in boxes) <= canvas.figure.bbox.x1
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
