"""The docs follow the published results. `python -m rollbench.bench.report.published_docs` mends them."""

import re
from xml.etree import ElementTree

import pytest
from made_up_results import grid, results_in_memory, tables

from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results
from rollbench.bench.report import published_docs
from rollbench.bench.report.findings import headline
from rollbench.bench.report.page import digest_of_results
from rollbench.bench.report.study_tables import recipe_effect_table


@pytest.fixture(scope="module")
def parts():
    return Results.parts(PUBLISHED.parent)


@pytest.fixture(scope="module")
def pages():
    return [(ROOT / name).read_text(encoding="utf-8") for name in published_docs.PAGES]


def test_the_pages_hold_the_published_figures(parts, pages):
    blocks = published_docs.blocks(parts)
    for page in pages:
        assert published_docs.filled(page, blocks) == page
    assert [name for name, block in blocks.items() if block not in "".join(pages)] == []
    assert set(re.findall(r"<!-- published: (.*?) -->", "".join(pages))) == set(blocks)


def test_no_score_is_typed_outside_the_generated_blocks(pages):
    for page in pages:
        typed = re.sub(r"<!-- published.*?<!-- end -->", "", page, flags=re.DOTALL)
        assert re.findall(r"\b[01]\.\d+|\d%", typed) == []


def test_the_stored_report_is_of_the_published_results_and_needs_no_network(parts):
    source = PUBLISHED.with_name("report.html").read_text(encoding="utf-8")
    assert f'<meta name="results" content="{digest_of_results(parts)}">' in source
    assert len(source.encode()) <= 5e6
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', source))
    assert "image/png" not in source  # the data sets' images are not ours to publish
    assert "(results/published/report.html)" in "".join((ROOT / "README.md").read_text().splitlines()[:20])


def test_the_figure_shows_the_published_gains(parts, tmp_path):
    def labels(folder):
        """Not its bytes, which change with Matplotlib's version."""
        return [label.text for label in ElementTree.parse(folder / "answer.svg").iterfind(".//{*}text")]

    published_docs.draw(parts[0], tmp_path, "svg")
    assert labels(ROOT / "docs") == labels(tmp_path)
    assert {"forest", "roll-aoc"} <= set(labels(tmp_path))


@pytest.mark.parametrize("has_study", [False, True])
def test_the_findings_follow_the_results_with_or_without_the_studies(has_study):
    def effect(run):
        plain = {"forest": 0.03, "roll-aoc": 0.01 if run["noise_rate"] else -0.02}.get(run["loss"], 0)
        return {"test_auc": 0.02 if "+" in run["protocol"] else plain}

    runs = grid(tables(9), ["roll-aoc", "bce", "forest"], ["plain"], seeds=1)
    runs += grid(tables(9), protocols=["plain+decay"], seeds=1) * has_study
    study = {
        "name": "extras",
        "protocols": ["plain+decay"],
        "datasets": tables(9),
        "losses": ["bce", "roll-aoc"],
    }
    blocks = published_docs.blocks([results_in_memory(runs, effect, jitter=0, studies=[study] * has_study)])
    names = ("coverage", "findings", "against-roll", "overview")
    page = published_docs.filled(
        "".join(f"<!-- published: {name} -->old<!-- end -->" for name in names), blocks
    )
    shown = " ".join(page.split())
    assert "ranks 3 learners on 9 tables (9 of `packaged`), with 1 seed" in shown
    assert "the best of 3 learners is `forest` (about forest). It gains +0.030" in shown
    assert "It gains +0.010 [+0.010, +0.010], and -0.020 [-0.020, -0.020] on clean labels" in shown
    assert "roll-aoc trails forest by 0.020. That is more than chance explains for forest." in shown
    assert "In AUC, it is not shown to beat bce with clean labels (-0.020)" in shown
    assert shown.count("plain+decay, its gain is 0.000") == 2 * has_study  # in the headline too
    assert "`overview` is not among the published" in shown
    assert ">old<" not in page


def test_the_headline_gives_cross_entropy_its_best_recipe_too():
    gains = {"tuned": {"bce": 0.03, "roll-aoc": 0.02}, "budgeted": {"bce": 0, "roll-aoc": 0.02}}

    def effect(run):
        return {"test_auc": gains[run["protocol"]].get(run["loss"], 0.05)}

    runs = grid(tables(9), ["roll-aoc", "bce", "forest"], list(gains), seeds=1)
    ranking = Ranking(results_in_memory(runs, effect, jitter=0).panels[0])
    said = headline(ranking)
    assert "none is shown to beat it. ROLL-AOC ranks 2nd of the 2 losses, and 3rd of all learners." in said
    assert "It gains -0.010 [-0.010, -0.010], and" in said
    assert "ROLL-AOC gains +0.020 [+0.020, +0.020], but regularising alone gives cross-entropy +0.030" in said
    shown = [[cell.text for cell in row.values()] for row in recipe_effect_table(ranking).rows]
    assert shown == [
        ["bce", "decay (9)", "+0.030", "", ""],
        ["roll-aoc", "plain (9)", "", "+0.020†", "-0.010†"],
    ]
