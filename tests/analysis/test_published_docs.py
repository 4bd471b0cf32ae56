"""The docs follow the published results. `python -m rollbench.bench.report.published_docs` mends them."""

import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from made_up_results import grid, results_in_memory, tables

from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.bench.analysis.backbones import Backbones
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results
from rollbench.bench.report import published_docs
from rollbench.bench.report.facts.headline import answers, of_backbones
from rollbench.bench.report.page import fingerprint_of
from rollbench.bench.report.tables.study_tables import recipe_effect_table
from rollbench.bench.thesis.effect import effects


@pytest.fixture(scope="module")
def parts():
    return Results.parts(PUBLISHED.parent)


def test_the_readme_holds_the_published_answer(parts):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    emptied = re.sub(r"(?s)(<!-- published: answer -->).*?(<!-- end -->)", r"\1\2", readme)
    assert published_docs.with_answer(emptied, parts) == readme != emptied


def test_the_stored_report_is_of_the_published_results_and_needs_no_network(parts):
    source = PUBLISHED.with_name("report.html").read_text(encoding="utf-8")
    assert f'data-results="{fingerprint_of(parts)}"' in source
    assert len(source.encode()) <= 3.5e6
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', source))
    names = re.findall(r'download="(.*?)"', source)
    assert len(names) == len(set(names))
    assert source.count('class="roc"') >= sum(len(part.datasets) for part in parts[1:3])
    assert not re.findall(r"(?:[a-z]{3}|</code>)\.[A-Z][a-z]+ ", source)  # A template can swallow a space.
    assert "image/png" not in source  # the data sets' images are not ours to publish
    assert "(results/published/report.html)" in "".join((ROOT / "README.md").read_text().splitlines()[:20])


def test_the_picture_shows_the_published_results(parts, tmp_path):
    def labels(folder):
        """Not its bytes, which change with Matplotlib's version."""
        return [label.text for label in ElementTree.parse(folder / "answer.svg").iterfind(".//{*}text")]

    published_docs.draw(parts, tmp_path, "svg")
    assert labels(ROOT / "docs") == labels(tmp_path)
    assert {f"{effect.mean.estimate.mean:.3f}" for effect in effects(parts)} <= set(labels(tmp_path))


def test_the_thesiss_effect_is_what_pandas_finds(parts):
    runs, found = pd.read_parquet(PUBLISHED).query("noise_rate in (0, 0.2)"), effects(parts)
    assert [(one.panel.protocol, one.verdict.word) for one in found[1:]] == [
        ("controlled", "contradicted"),
        ("tuned", "contradicted"),
    ]
    for effect in found:
        own = runs[(runs.protocol == effect.panel.protocol) & runs.dataset.isin(effect.panel.datasets)]
        aucs = own.pivot_table("test_auc", ["dataset", "seed"], ["noise", "loss"])
        changes = (aucs["symmetric"] - aucs["clean"]).groupby("dataset").mean()
        means = changes.groupby(lambda name: "glass" if name.startswith("glass") else name).mean().mean()
        ours = {rival: item.finding.sample.estimate.mean for rival, item in effect.by_rival.items()}
        assert ours == pytest.approx((means["roll-aoc"] - means[["gce", "mae", "libauc"]]).to_dict())


def test_the_answers_figures_are_what_pandas_finds(parts):
    facts = {fact.kind: fact.values for own in answers(parts).values() for fact in own}
    runs = pd.read_parquet(PUBLISHED).query("part == 'wide' and protocol == 'tuned' and noise != 'heuristic'")
    kinds = runs.assign(noisy=runs.noise != "clean").groupby(["noisy", "loss", "dataset"]).test_auc.mean()
    means = kinds.groupby(["noisy", "loss"]).mean()
    losses = [name for name, learner in parts[0].learners.items() if learner.is_network and learner.main]
    (leader,) = (values for values in facts.values() if "learner" in values)
    assert (leader["learner"].name, leader["rivals"]) == (means[True].idxmax(), len(means[True]) - 1)
    gains = [means[False, "bce"], means[True][losses].drop("bce").max()] - means[True, "bce"]
    assert [facts["headline.labels"][name] for name in ("labels", "loss")] == pytest.approx(gains)


def test_the_answer_on_backbones_is_what_pandas_finds(parts):
    runs = pd.read_parquet(PUBLISHED).query("part in ('cifar10n', 'cifar10n-dinov2')")
    means = runs.pivot_table("test_auc", "loss", ["noise", "part"])
    gains = means["worst"].drop("bce") - means["worst"].loc["bce"]
    start = means.loc["bce", ("worst", "cifar10n")]
    backbone, labels = means.loc["bce", [("worst", "cifar10n-dinov2"), ("clean", "cifar10n")]] - start
    (fact,) = of_backbones(Backbones.among(parts))
    assert fact.values == pytest.approx(
        {"backbone": backbone, "labels": labels, "loss": gains.max(axis=None)}
    )


def test_cross_entropy_gets_its_best_recipe_too():
    gains = {"tuned": {"bce": 0.03, "roll-aoc": 0.02}, "budgeted": {"bce": 0, "roll-aoc": 0.02}}

    def effect(run):
        return {"test_auc": gains[run["protocol"]].get(run["loss"], 0.05)}

    runs = grid(tables(9), ["roll-aoc", "bce", "forest"], list(gains), seeds=1)
    ranking = Ranking(results_in_memory(runs, effect, jitter=0).panels[0])
    shown = [[cell.text for cell in row.values()] for row in recipe_effect_table(ranking).rows]
    assert shown == [
        ["bce", "decay (9)", "+0.030", "", ""],
        ["roll-aoc", "plain (9)", "", "+0.020†", "-0.010†"],
    ]
