"""The analysis and the report of `real`, on made-up results whose answers are known."""

import math
import re
from pathlib import Path

import pandas as pd
import pytest
from made_up_results import CLEAN, grid, results_in_memory, run_jobs, tables, write_results

from rollbench.bench.analysis import real_noise
from rollbench.bench.analysis.real_noise import MATCHED, RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.metrics.publish import publish
from rollbench.bench.report.page import render
from rollbench.bench.report.tables.real_tables import source_table
from rollbench.bench.thesis.real_claims import real_verdicts

LEARNERS = ("roll-aoc", "bce", "forest", "logistic")
#: The set `a` has three tasks, and the others one.
TEXTS = ["a:1", "a:2", "a:3", *(f"{name}:1" for name in "bcdefgh")]
ABOUT = {name: {"kind": "text"} for name in TEXTS} | {"chestxray14:mass": {"kind": "image"}}
RUNS = [
    *grid(tables(8, "jira"), LEARNERS, conditions=[CLEAN, ("heuristic", 0), ("matched", 0)], seeds=2),
    *grid(TEXTS, LEARNERS, conditions=[CLEAN, ("given", 0), ("matched", 0)], seeds=2),
    *grid(["chestxray14:mass"], LEARNERS, conditions=[("nlp", 0)], seeds=2),
]


def effect(run):
    """On text, random flips turn the order round. The noise costs the set `a` 0.18, and the others 0.1."""
    if run["noise"] == "clean":
        return {}
    is_text = run["dataset"] in TEXTS
    gains = (
        {"logistic": 0.03, "roll-aoc": 0.01, "forest": -0.02}
        if is_text
        else {"forest": 0.04, "roll-aoc": -0.02}
    )
    sign = -1 if is_text and run["noise"] == "matched" else 1
    return {"test_auc": sign * gains.get(run["loss"], 0) - (0.18 if run["dataset"].startswith("a:") else 0.1)}


@pytest.fixture(scope="module")
def results():
    absent = {"cifar10n": "Give a copy in `sources.cifar10`."}
    return results_in_memory(RUNS, effect, jitter=0, about=ABOUT, real_noise=True, absent=absent)


def test_each_question_gets_its_answer_with_a_source_counted_once(results):
    real = RealNoise(results)
    on_tables, on_text, on_images = real.kinds
    assert [group.ranking.scored[0] for group in real.kinds] == ["forest", "logistic", "forest"]
    assert [group.ranking.units for group in real.groups] == [8, 8, 1, 17]
    assert not on_text.ranking.level and on_images.ranking.is_too_small
    assert on_text.panel.mean(on_text.cost()) == pytest.approx((0.18 + 7 * 0.1) / 8)
    assert on_text.won_back("logistic") == pytest.approx(0.03 / 0.11)
    assert (on_tables.correlation(MATCHED).mean, on_text.correlation(MATCHED).mean) == pytest.approx((1, -1))
    assert on_text.leader_under(MATCHED) == "forest"
    assert on_text.flattery.mean == pytest.approx(-2 * (0.03 + 0.01 - 0.02) / 3)
    # The radiographs have no reference to train on, so their gain must not count in a share of the cost.
    assert real.whole.won_back("forest") == pytest.approx((0.04 - 0.02) / (0.1 + 0.11))
    assert math.isnan(on_images.won_back("forest"))
    assert real_noise.CLEAN not in on_images.panel.conditions


def test_rules_and_raters_are_reported_apart_and_a_gain_on_clean_labels_wins_nothing_back():
    about = {name: {"kind": "text", "labeller": "rules" if name[0] in "ab" else "raters"} for name in TEXTS}

    def with_a_better_model(run):
        return {"test_auc": effect(run).get("test_auc", 0) + 0.5 * (run["loss"] == "logistic")}

    runs = [run for run in RUNS if run["dataset"] in TEXTS]
    real = RealNoise(results_in_memory(runs, with_a_better_model, jitter=0, about=about, real_noise=True))
    costs = {
        name: (one.ranking.units, one.panel.mean(one.cost())) for name, (one,) in real.by_labeller.items()
    }
    assert costs == {"rules": pytest.approx((2, 0.14)), "raters": pytest.approx((6, 0.1))}
    assert real.whole.won_back("logistic") == pytest.approx(0.03 / 0.11)


def test_a_sample_that_is_not_random_is_listed_but_enters_no_ranking():
    about = ABOUT | {"chestxray14:mass": {"kind": "image", "sample": True}}
    real = RealNoise(results_in_memory(RUNS, effect, jitter=0, about=about, real_noise=True))
    assert [(group.kind, group.ranking.units) for group in real.groups] == [
        ("table", 8),
        ("text", 8),
        ("all", 16),
    ]
    last = source_table(real).rows[-1]
    assert (last["Source"].text, last["Best learner"].text) == ("chestxray14", "")


def test_the_claims_are_judged_by_kind_of_data(results):
    verdicts = real_verdicts(RealNoise(results))
    found = {kind: own["degrades"].word for kind, own in verdicts.items()}
    assert found == {"table": "contradicted", "text": "supported", "image": "not run", "all": "inconclusive"}


def test_the_report_has_every_part_and_no_dead_link(results, workdir):
    write_results(results, curves=False)
    run_jobs()
    page = Path("results/report.html").read_text()
    ids = set(re.findall(r'id="(.*?)"', page))
    assert set(re.findall(r'href="#(.+?)"', page)) <= ids
    assert {f"real-{name}" for name in ("gains", "cost", "random", "claims", "sources")} <= ids
    assert page.count("<img") == 3 and "sources.cifar10" in page
    assert "nan" not in re.findall(r"\w+", re.sub("<.*?>", " ", page, flags=re.DOTALL))
    gains = pd.read_csv("results/tables/gains.csv").query("metric == 'test_auc' and loss == 'logistic'")
    assert gains.set_index("dataset").gain["(text mean)"] == pytest.approx(0.03)


def test_once_published_it_stands_beside_the_other_parts(results, workdir):
    wide = grid(tables(2), LEARNERS, ["budgeted"], seeds=1)
    write_results(results_in_memory(wide, lambda run: {"test_auc": 0.02 * (run["loss"] == "forest")}), "wide")
    write_results(results, "real", curves=False)
    for part in ("wide", "real"):
        publish({part: part}, Path("published"), Path("published"))
    parts = Results.parts("published")
    assert 'id="real-gains"' in render(parts, Path("published"))
