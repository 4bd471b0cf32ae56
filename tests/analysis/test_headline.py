"""The README's answer, the backbones and the runs' origin, on made-up results whose truth is known."""

import re
from pathlib import Path

import jinja2
import pytest
from made_up_results import CLEAN, grid, results_in_memory, tables

from rollbench.base.locations import ROOT
from rollbench.bench.analysis.agreement import agreement
from rollbench.bench.analysis.backbones import Backbones
from rollbench.bench.analysis.results import Results
from rollbench.bench.metrics.against_published import AS_PUBLISHED, PUBLISHED_AUC
from rollbench.bench.report import figure_files
from rollbench.bench.report.benchmarks import benchmarks_of
from rollbench.bench.report.facts.headline import answers, of_backbones
from rollbench.bench.report.facts.origin import of_parts, of_rerun
from rollbench.bench.report.page import render
from rollbench.bench.report.sentences import FILTERS, templates
from rollbench.bench.report.tables.study_tables import lever_table, recipe_effect_table
from rollbench.bench.thesis.literature import KEEL_SETS


def facts_of(*parts):
    return {fact.kind: fact.values for own in answers(parts).values() for fact in own if str(fact)}


@pytest.mark.parametrize(
    ("its_own", "fair", "jitter", "kind"),
    [
        (0.05, -0.004, 0.002, "its_settings_only"),
        (0.05, 0.006, 0.002, "mostly_its_settings"),
        (0.05, 0.025, 0.002, "smaller"),
        (0.004, 0.004, 0.002, "smaller"),
        (0.05, 0.05, 0.002, "holds"),
        (0.05, 0.02, 0.1, "open"),
    ],
)
def test_the_answer_on_the_thesis_follows_its_advantage_under_each_protocol(its_own, fair, jitter, kind):
    def effect(run):
        lead = its_own if run["protocol"] == "thesis" else fair
        return {"test_auc": lead * (run["loss"] == "roll-aoc" and run["noise_rate"] > 0)}

    runs = grid(sorted(KEEL_SETS), ["roll-aoc", "gce", "mae", "libauc"], ["controlled", "thesis"], seeds=1)
    assert f"headline.{kind}" in facts_of(results_in_memory(runs, effect, jitter))


@pytest.mark.parametrize(
    ("gains", "kinds"),
    [
        ({"forest": 0.03, "gce": 0.01}, ["leader", "labels"]),
        ({"forest": 0.03, "gce": 0.03}, ["tie", "labels"]),
        ({}, ["no_leader", "labels_alone"]),
    ],
)
def test_only_a_clear_leader_is_said_to_beat_the_others(gains, kinds):
    runs = grid(tables(9), ["bce", "gce", "forest"], seeds=1)
    facts = facts_of(results_in_memory(runs, lambda run: {"test_auc": gains.get(run["loss"], 0)}, jitter=0))
    assert list(facts) == [f"headline.{kind}" for kind in kinds]
    values = facts[f"headline.{kinds[1]}"]
    assert (values["labels"], values["loss"]) == pytest.approx((0.04, gains.get("gce", 0)))


def on_backbone(name, classes, seeds, gain, **about):
    """Noise costs 0.02. A further seed is easier, which must not pass for the backbone's gain."""
    titles = {f"cifar10n-{name}:{one}": {"title": one, "backbone": name, **about} for one in classes}
    runs = grid(list(titles), ["bce", "gce", "mae"], conditions=[CLEAN, ("worst", 0.1)], seeds=seeds)

    def effect(run):
        own = {"gce": 0.003, "mae": -0.01}.get(run["loss"], 0) + 0.05 * (run["seed"] > 2)
        return {"test_auc": gain + own + 0.1 * run["dataset"].endswith("ship")}

    return results_in_memory(runs, effect, jitter=0.0002, about=titles, level=0.8)


def test_backbone_labels_and_loss_are_compared_on_the_tasks_and_seeds_that_both_backbones_have(tmp_path):
    parts = [
        on_backbone("strong", ["ship", "dog", "cat"], 5, 0.04),
        on_backbone("weak", ["cat", "dog"], 3, 0),
    ]
    expected = {"backbone": 0.04, "labels": 0.02, "loss": 0.003}
    found = Backbones.among(parts)
    assert next(of_backbones(found)).values == pytest.approx(expected, abs=5e-4)
    assert list(facts_of(*parts)) == ["headline.backbone_first"]
    assert list(facts_of(on_backbone("strong", ["cat", "dog"], 3, 0.01), parts[1])) == ["headline.backbone"]
    gain = found.gain_of_best_backbone(found.panels[0])
    assert 0.038 < gain.low < 0.04 < gain.high < 0.042
    figure_files.draw_all(parts, tmp_path / "figures", brief=True)
    section = re.search(r'(?s)<section id="backbones">(.*?)</section>', render(parts, tmp_path, brief=True))[
        1
    ]
    assert section.count("<img") == 1 and section.count('scope="row"') == 4


def test_one_backbone_or_a_sample_gives_no_comparison():
    weak = on_backbone("weak", ["cat", "dog"], 2, 0)
    assert Backbones.among([weak]) is None
    assert Backbones.among([weak, on_backbone("strong", ["cat", "dog"], 2, 0.04, sample=True)]) is None


def test_a_study_of_cross_entropy_alone_shows_what_else_helps_and_judges_no_claim():
    protocols = ["budgeted", "budgeted+decay"]
    runs = grid(tables(3), protocols=["tuned"], seeds=1) + grid(tables(3), ["bce"], protocols, seeds=1)
    study = {"name": "controls", "protocols": protocols, "datasets": tables(3), "losses": ["bce"]}
    results = results_in_memory(
        runs, lambda run: {"test_auc": 0.01 * ("+" in run["protocol"])}, 0, studies=[study]
    )
    (benchmark,) = benchmarks_of([results])
    gains = [row["Gain"].value for row in lever_table(benchmark.lead.plain, benchmark.ingredients).rows]
    assert gains == pytest.approx([0.04, 0.01]) and recipe_effect_table(benchmark.lead).rows == []
    assert {item.panel.protocol for one in benchmark.verdicts["tuned"].values() for item in one.evidence} == {
        "tuned"
    }


def test_parts_are_named_with_their_commit_and_command_and_none_is_made_up():
    def origins(*commits):
        parts = [results_in_memory(grid(), commit=commit, command="make") for commit in commits]
        for name, results in zip("abc", parts, strict=False):
            results.part = name
        return [(fact.kind, *fact.values.values()) for fact in of_parts(parts) if str(fact)]

    assert origins("c0ffee", "c0ffee") == [("origin.all", ["a", "b"], "c0ffee", "make")]
    assert origins("", "c0ffee", "") == [
        ("origin.unrecorded", ["a", "c"], "", ""),
        ("origin.some", ["b"], "c0ffee", "make"),
    ]


@pytest.mark.parametrize(
    ("shift", "same_data", "kinds"),
    [(0, True, ["same"]), (0.002, True, ["near", "rounding"]), (0.002, False, ["near", "other_data"])],
)
def test_a_rerun_says_how_far_it_is_from_the_published_runs(tmp_path, shift, same_data, kinds):
    results = results_in_memory(grid())
    published = results.column("test_auc") + shift * (results.column("loss") == "bce")
    metrics = results.metrics.append_column(PUBLISHED_AUC, [published])
    rerun = Results(results.plan, metrics.append_column(AS_PUBLISHED, [[same_data] * len(published)]))
    facts = list(of_rerun(agreement(rerun)))
    assert [fact.kind for fact in facts] == [f"rerun.{kind}" for kind in kinds]
    assert (facts[0].values["runs"], facts[0].values["mean"]) == (12, pytest.approx(shift))
    assert str(facts[-1]) in render([rerun], tmp_path)


def test_each_sentence_is_used_and_has_no_condition():
    files = [*(ROOT / "workflow/rollbench/bench/report").rglob("*.py"), *(ROOT / "report").glob("*.html")]
    groups = "|".join({kind.partition(".")[0] for kind in templates()})
    used = set(re.findall(rf'"((?:{groups})\.\w+)"', "".join(map(Path.read_text, files)))) - {"real.html"}
    of_verdicts = {kind for kind in templates() if kind.startswith("verdict.")}
    assert used | of_verdicts == set(templates())
    environment = jinja2.Environment()
    environment.filters |= FILTERS
    for words in templates().values():
        environment.compile(words)
        assert not list(environment.parse(words).find_all((jinja2.nodes.If, jinja2.nodes.CondExpr)))
