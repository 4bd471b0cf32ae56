"""Under `tuned`, each loss takes the recipe that did best on the other families of data."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from in_process import new_grid, run_target, runs_trained

from rollbench.base.locations import ROOT
from rollbench.bench.analysis.results import Results
from rollbench.bench.conditions import split_job
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.launch.reports import Reports
from rollbench.bench.metrics.chosen_recipes import Trial, best_elsewhere
from rollbench.bench.metrics.found_runs import aggregate_found
from rollbench.learners.data import TEST

RECIPES = ["budgeted", "budgeted-decay", "budgeted-decaying-step"]
CHOICES = pd.read_csv(ROOT / "benchmarks/choices.csv", index_col=["loss", "family"])
MINE = {
    "device": "cpu",
    "datasets": ["haberman", "pima"],
    "losses": ["mine"],
    "loss_settings": {"mine": {"method": "gce", "params": {"k": 0.5}}},
    "protocols": ["tuned"],
    "protocol_settings": {"tuned": {"epochs": 6}},
    "seeds": 1,
    "noise": {"symmetric": [0.2], "asymmetric": []},
}


def recipes_of(metrics):
    return metrics.groupby("dataset").recipe.agg(set).map(set.pop).to_dict()


def test_a_tables_test_labels_cannot_change_its_recipe(tmp_path, monkeypatch):
    def run_in(name):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        return run_target(MINE)

    before = run_in("as-given")
    assert set(before.loss) == {"mine"} and len(before) == 4
    assert set(pd.read_parquet("results/curves.parquet").loss) == {"mine"}
    aggregate_found(Path("results"), Path("found/metrics.parquet"))
    assert pd.read_parquet("found/metrics.parquet").test_auc.equals(before.test_auc)

    draw_runs = split_job.runs_if_chosen

    def with_habermans_answers_reversed(data, *arguments):
        runs = draw_runs(data, *arguments)
        flipped = [replace(run, labels=run.labels ^ (run.parts == TEST)) for run in runs]
        return flipped if len(data.labels) == 306 else runs

    monkeypatch.setattr(split_job, "runs_if_chosen", with_habermans_answers_reversed)
    after = run_in("reversed")
    own = before.dataset == "haberman"
    assert after.test_auc[own].to_numpy() == pytest.approx(1 - before.test_auc[own])
    assert recipes_of(after)["haberman"] == recipes_of(before)["haberman"]
    # The other table goes by those labels, so its best recipe is now what was its worst.
    assert recipes_of(after)["pima"] != recipes_of(before)["pima"]


@pytest.mark.parametrize("seed", range(20))
def test_nothing_of_a_family_decides_its_own_recipe(seed):
    rng = np.random.default_rng(seed)
    trials = [Trial(name[0], name, Condition("swap", 0.3), 0) for name in ("a1", "a2", "b", "c")]
    offered = {recipe: {trial: rng.random() for trial in trials} for recipe in RECIPES}
    changed = {
        recipe: own | {trial: 9 * rng.random() for trial in trials[:2]} for recipe, own in offered.items()
    }
    assert best_elsewhere(changed, "a") == best_elsewhere(offered, "a")


@pytest.mark.parametrize("loss", ["bce", "roll-aoc", "pairwise-sigmoid"])
def test_a_published_loss_trains_under_the_one_recipe_that_the_other_tables_chose(loss):
    grid = new_grid(MINE, losses=[loss, "logistic"])
    means = CHOICES.loc[loss, RECIPES].dropna()
    orders = [
        (packet.dataset, order)
        for packet in Reports(grid).target("results").packets
        for order in grid.training_job(*packet).orders
    ]
    assert len(orders) == 4
    for dataset, order in orders:
        best = means.drop(dataset).mean().idxmax() if order.loss == loss else ""
        assert order.recipe == best
        assert order.training == grid.catalogue.training(best or "budgeted", dataset, order.loss).model_copy(
            update={"epochs": 6}
        )


def test_the_configs_recipes_are_those_that_the_other_families_chose():
    catalogue = new_grid().catalogue
    assert set(catalogue.config.chosen_recipes.losses) == set(CHOICES.index.levels[0])
    for loss in catalogue.config.chosen_recipes.losses:
        means = CHOICES.loc[loss, RECIPES].dropna()
        assert len(means) == 43
        for dataset in (*catalogue.members(["packaged", "adbench", "jira"]), "glass0"):
            best = means.drop(catalogue.family(dataset), errors="ignore").mean().idxmax()
            assert catalogue.chosen_recipe("tuned", dataset, loss) == best, (loss, dataset)


def test_validation_loss_picks_the_epoch_where_it_is_better_whichever_family_is_left_out():
    catalogue = new_grid().catalogue
    for loss in CHOICES.index.levels[0]:
        gains = (CHOICES.test_auc_by_loss - CHOICES.test_auc_by_auc)[loss].dropna()
        better = "loss" if (gains.sum() - gains > 0).all() else "auc"
        for protocol in ("controlled", "tuned", "tuned-brief"):
            assert catalogue.training(protocol, "pima", loss).choose_by == better, loss


@pytest.mark.parametrize("way", ["auc", "loss"])
def test_a_protocol_that_names_one_way_to_pick_the_epoch_has_it_for_every_loss(way):
    catalogue = new_grid(protocol_settings={"controlled": {"choose_by": way}}).catalogue
    assert {catalogue.training("tuned", "pima", loss).choose_by for loss in ("bce", "roll-aoc")} == {way}


def test_the_librarys_default_is_offered_every_recipe():
    grid = new_grid(MINE, losses=["roll-default"])
    jobs = [grid.training_job(*packet) for packet in Reports(grid).target("results").packets]
    assert sorted(order.recipe for job in jobs for order in job.orders) == sorted(2 * RECIPES)


@pytest.mark.parametrize(
    "change",
    [
        {"loss_settings": {"gce": {"params": {"k": 0.1}}}},
        {"protocol_settings": {"tuned": {"recipes": RECIPES[:2]}}},
    ],
)
def test_a_choice_does_not_hold_for_another_loss_or_among_other_recipes(change):
    assert new_grid(change).catalogue.chosen_recipe("tuned", "pima", "gce") is None


def test_on_a_lone_family_an_unknown_loss_takes_the_first_recipe():
    grid = new_grid(MINE, datasets=["glass0", "glass1"])
    jobs = [grid.training_job(*packet) for packet in Reports(grid).target("results").packets]
    assert [(order.loss, order.recipe) for job in jobs for order in job.orders] == [("mine", "budgeted")] * 2


def test_runs_that_another_protocol_trained_alike_are_not_trained_again(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "rollbench")
    brief = {
        "datasets": ["haberman"],
        "losses": ["bce", "logistic"],
        "protocol_settings": {"budgeted": {"epochs": 6}},
    }
    plain = run_target(MINE, brief, protocols=["budgeted"])
    caplog.clear()
    tuned = run_target(MINE, brief)
    # Cross-entropy takes another recipe, while logistic regression has none.
    assert runs_trained(caplog.text) == {"bce": 2}
    assert set(tuned.protocol) == set(pd.read_parquet("results/curves.parquet").protocol) == {"tuned"}
    same = tuned.test_auc == plain.test_auc
    assert same[tuned.loss == "logistic"].all() and not same[tuned.loss == "bce"].all()


def test_a_folder_of_budgeted_runs_is_reported_as_a_benchmark_until_tuned_ones_join_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    brief = {"datasets": ["haberman"], "protocol_settings": {"budgeted": {"epochs": 6}}}

    def main_protocols():
        aggregate_found(Path("results"), Path("found/metrics.parquet"))
        return [one.name for one in Results.parts("found")[0].plan.protocols if one.main]

    run_target(MINE, brief, losses=["roll-aoc", "roll-aoc-unscheduled"], protocols=["budgeted"])
    Path("results/metrics.parquet").unlink()
    assert main_protocols() == ["budgeted"]
    run_target(MINE, brief, losses=["roll-aoc"])
    Path("results/metrics.parquet").unlink()
    assert main_protocols() == ["tuned"]
