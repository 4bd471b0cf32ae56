"""A researcher's own loss trains alone, and is set against the published results."""

import itertools
import logging
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from image_fixtures import make_cifar10n
from in_process import new_grid, run_target, runs_trained
from projects import keel_file

from rollbench.base.errors import UserError
from rollbench.base.layers import merged
from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.bench.analysis.agreement import agreement
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.experiment import config as config_module
from rollbench.bench.experiment.config import _default_config, load_config
from rollbench.bench.experiment.preparations import preparation
from rollbench.bench.jobs.job import Job
from rollbench.bench.launch.durations import minutes_of
from rollbench.bench.launch.reports import Reports
from rollbench.bench.planning.plan import ReportJob
from rollbench.bench.planning.published import (
    older_settings,
    packaged_as_published,
    parts,
    seeds_and_conditions,
)
from rollbench.bench.planning.reproduction import drift_sentence, older_sentence, reproduction
from rollbench.bench.planning.targets import PARTS, folders
from rollbench.bench.report import table_files
from rollbench.bench.report.facts.cautions import cautions
from rollbench.bench.runs.keys import KEYS, run_name, without_recipe
from rollbench.bench.sources.prepare import prepare
from rollbench.learners.neural.optimisers import Optimiser

MINE = {
    "device": "cpu",
    "losses": ["mine", "bce"],
    "loss_settings": {"mine": {"import": "torch.nn:BCEWithLogitsLoss"}},
    "versus": {"datasets": ["haberman"]},
    "wide": {"seeds": 1},
}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_only_the_own_loss_trains_and_it_is_paired_with_every_published_learner(caplog):
    caplog.set_level(logging.INFO, "rollbench")
    metrics = run_target(MINE, folder="results/versus")
    assert runs_trained(caplog.text) == {"mine": 5}
    assert (
        set(metrics.loss) == {"mine", *parts()["wide"].losses} and len(metrics) == len(set(metrics.loss)) * 5
    )
    assert metrics.published.equals(metrics.loss != "mine")
    assert (metrics.groupby(KEYS[3:]).split_checksum.nunique() == 1).all()
    ranking = Ranking(Results.parts("results/versus")[0].panels[0])
    assert "mine" in ranking.gains and sum("mine" in str(fact) for fact in cautions(ranking)) == 1
    # It is the published `bce-unweighted` under another name.
    means = metrics.groupby("loss").test_auc.mean()
    assert means["mine"] == pytest.approx(means["bce-unweighted"], abs=0.04)


def test_gains_are_measured_from_the_baseline_that_is_named():
    own = {"losses": ["mine"], "loss_settings": {"mine": {"import": None, "method": "logistic"}}}
    metrics = run_target(MINE, own, versus={"baseline": "forest"}, wide={"seeds": 2}, folder="results/versus")
    table_files.run(
        ReportJob(folder="results/versus"), Job(Path("results/versus/tables/degradation.parquet"))
    )
    gains = pd.read_csv("results/versus/tables/gains.csv").query("metric == 'test_auc'")
    gains = gains[gains.situation == "20% symmetric noise"].set_index("loss")
    means = metrics.query("noise == 'symmetric'").groupby("loss").test_auc.mean()
    assert gains.gain.dropna().to_dict() == pytest.approx((means - means["forest"]).drop("forest").to_dict())
    assert gains.gain_low["mine"] < gains.gain["mine"] < gains.gain_high["mine"]


def test_the_time_that_it_expects_follows_the_runs_that_it_will_train(capsys):
    def minutes(**config):
        reports = Reports(grid := new_grid(MINE, config))
        reports.bundles("results/versus")
        return minutes_of(grid, reports.to_train)

    few, more = minutes(), minutes(wide={"seeds": 3}, versus={"datasets": ["packaged"]})
    assert 0 < few < 1 < 5 < more < 60 and capsys.readouterr().err.count(" min ") == 2


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            {"protocol_settings": {"budgeted": {"model": {"hidden": [8]}}}},
            "'tuned'.*`protocol_settings`",
        ),
        (
            {"protocol_settings": {"budgeted": {"split": {"shuffle": False}}}},
            "haberman.*splits",
        ),
        ({"wide": {"noise": {"swap": [0.1]}}}, "haberman.*splits"),
        ({"sources": {"keel": "keel"}}, "haberman.*rows"),
        ({"versus": {"datasets": ["zoo-3"]}}, "zoo-3"),
        ({"versus": {"datasets": ["glass0", "yeast4"]}}, "`versus.datasets`"),
        ({"versus": {"against": "kel"}}, "'keel'"),
        ({"versus": {"baseline": "roll-auc"}}, "'roll-aoc'"),
        ({"losses": ["bce"]}, "`losses`"),
    ],
)
def test_a_comparison_that_is_not_like_for_like_is_refused_before_training(config, message):
    Path("keel").mkdir()
    copy = Path(shutil.copy(keel_file("haberman"), "keel"))
    copy.write_text(copy.read_text().replace("\n38,", "\n39,"))
    with pytest.raises(UserError, match=message):
        run_target(MINE, config, folder="results/versus")
    assert not Path("results/runs").exists()


def test_the_published_results_are_whole_and_small():
    published, wide = pd.read_parquet(PUBLISHED), load_config().targets["wide"]
    main, losses = set(parts()["wide"].datasets), parts()["wide"].losses
    own = published[
        published.protocol.isin(wide.protocols) & published.loss.isin(losses) & published.dataset.isin(main)
    ]
    assert len(main) == 43 and len(own) == len(losses) * wide.seeds * (43 * 5 + 9)
    assert sum(file.stat().st_size for file in PUBLISHED.parent.glob("*.parquet")) < 8e6
    for part in parts().values():
        assert part.plan.config and part.plan.version
    assert published[["processor", "device", "code_digest", "versions"]].notna().all().all()


@pytest.mark.parametrize("name", [name for name, part in parts().items() if not part.plan.real_noise])
def test_a_parts_stored_config_selects_its_published_runs(name):
    plan = parts()[name].plan
    grid = new_grid(plan.config)
    folder = f"{PARTS}/{name}" if plan.scope == "published" else folders(grid.config)[plan.scope]
    selected, ran = set(), {dataset.name for dataset in plan.datasets if not dataset.left_out}
    for packet in Reports(grid).target(folder).packets:
        splits = grid.split_job(*packet[:4])
        assert packaged_as_published(name).shared_switches(*packet[:2]) == published_switches(name, packet)
        if packet.dataset in ran:
            names = (
                [packet.protocol],
                [packet.dataset],
                map(without_recipe, packet.learners.split("+")),
                splits.conditions,
                splits.seeds,
            )
            selected |= set(itertools.product(*names))
    runs = pd.read_parquet(PUBLISHED).query("part == @name")[KEYS].itertuples(index=False)
    assert selected == {(*run[:3], Condition.of(*run[3:5]), run.seed) for run in runs}


def published_switches(part, packet):
    return next(d for d in parts()[part].plan.datasets if d.name == packet.dataset).switches[packet.protocol]


def test_a_config_that_names_budgeted_is_set_against_that_study():
    metrics = run_target(MINE, wide={"protocols": ["budgeted"]}, folder="results/versus")
    assert set(metrics.protocol) == {"budgeted"}
    assert set(metrics.loss) == {"mine", *load_config().study_settings["controls"].losses} == {"mine", "bce"}


def test_an_own_loss_is_set_against_the_keel_part():
    metrics = run_target(MINE, versus={"datasets": ["glass2"]}, seeds=1, folder="results/versus")
    assert set(metrics.loss) == {"mine", *parts()["keel"].losses}
    assert len(metrics) == len(set(metrics.loss)) * len(seeds_and_conditions("controlled", "glass2")[1])
    assert set(metrics.protocol) == {"controlled"}
    assert (metrics.groupby(KEYS[3:]).split_checksum.nunique() == 1).all()


def test_an_own_loss_is_set_against_an_image_part_on_its_very_data_alone():
    config = MINE | {"versus": {"against": "cifar10n"}, "sources": make_cifar10n(Path.cwd())}
    grid = new_grid(config)
    jobs = [grid.training_job(*packet) for packet in Reports(grid).target("results/versus").packets]
    assert len(jobs) == len(parts()["cifar10n"].datasets) and {
        order.loss for job in jobs for order in job.orders
    } == {"mine"}
    job = next(job for job in jobs if job.task == "cat")
    runs = pd.read_parquet(PUBLISHED).query("dataset == 'cifar10n-cat' and loss == 'bce'")
    splits = {run_name(run.noise, run.noise_rate, run.seed): run.split_checksum for run in runs.itertuples()}
    about = parts()["cifar10n"].datasets["cifar10n-cat"].about["controlled"]
    # Another processor's embedding differs in its last bits.
    job.published.check(job.dataset, about.but(checksum="other").identity, splits)
    for change in ({"backbone": "resnet50"}, {"image_size": 32}, {"backbone_revision": "other"}, {"rows": 9}):
        with pytest.raises(UserError):
            job.published.check(job.dataset, about.but(**change).identity, splits)


@pytest.mark.parametrize("is_changed", [False, True])
def test_a_rerun_says_how_far_it_is_from_the_published_runs(is_changed):
    other = {"protocol_settings": {"controlled": {"split": {"shuffle": False}, "epochs": 10}}}
    metrics = run_target(other if is_changed else {}, device="cpu", seeds=1, folder="results/reruns/glass2")
    published = pd.read_parquet(PUBLISHED).set_index(KEYS).test_auc
    runs = len(parts()["keel"].losses) * len(seeds_and_conditions("controlled", "glass2")[1])
    assert len(metrics) == runs and metrics.set_index(KEYS).published_auc.equals(
        published[metrics.set_index(KEYS).index]
    )
    found = agreement(Results.parts("results/reruns/glass2")[0])
    gaps = (metrics.test_auc - metrics.published_auc).abs().groupby(metrics.loss).max()
    assert {one.loss: one.largest for one in found.distances} == pytest.approx(gaps.to_dict())
    assert found.is_like_for_like != is_changed


@pytest.mark.parametrize("name", ["wide", "real"])
def test_a_rerun_trains_each_loss_under_its_published_recipe_which_is_no_older_setting(name):
    part, catalogue = parts()[name], packaged_as_published(name)
    runs = pd.read_parquet(PUBLISHED).query("part == @name and loss == 'roll-default'")
    taken = runs[["protocol", "dataset", "loss", "recipe"]].drop_duplicates()
    assert set(taken.dataset) == set(part.datasets)
    for *run, recipe in taken.itertuples(index=False):
        assert catalogue.recipe(*run) == recipe and not catalogue.other_recipes(*run)
    assert not older_settings(part, part.protocols([]), list(part.datasets)[:3])


def test_todays_code_gives_the_published_tables_and_splits():
    """Otherwise `versus` would refuse every user."""
    published = pd.read_parquet(PUBLISHED).query("protocol == 'tuned' and loss == 'bce'")
    grid = new_grid(MINE, versus={"datasets": ["packaged"]})
    for packet in {one.dataset: one for one in Reports(grid).target("results/versus").packets}.values():
        data = prepare(preparation(grid.catalogue, packet.dataset, "raw"))
        splits = grid.split_job(*packet[:4])
        runs = draw_runs(data, splits.drawing, splits.seeds, splits.conditions)
        own = published[(published.dataset == packet.dataset) & (published.seed == 0)]
        assert set(own.data_checksum) == {data.checksum()}
        assert set(own.split_checksum) == {run.checksum() for run in runs}


def test_a_trainer_that_no_longer_gives_the_published_runs_is_reported(monkeypatch, capsys):
    monkeypatch.setattr(Optimiser, "step", Optimiser.clear)
    run_target(MINE, folder="results/versus", check_trainer=True)
    results = Results.parts("results/versus")[0]
    assert set(results.plan.drift) == {"bce", "roll-aoc"} and max(results.plan.drift.values()) < -0.05
    sentence = drift_sentence(results.plan.drift)
    assert sentence in map(str, cautions(Ranking(results.panels[0]))) and sentence in capsys.readouterr().err


def test_beside_a_part_with_older_settings_learners_train_as_its_runs_did_and_are_named(monkeypatch, capsys):
    before = new_grid(MINE).training_job("tuned", "haberman", "against-wide", "block-0", "bce+mine").orders
    moved_on = {"protocol_settings": {"budgeted": {"epochs": 7}}}
    monkeypatch.setattr(config_module, "_default_config", lambda: merged(_default_config(), moved_on))
    monkeypatch.setattr(config_module, "_packaged", config_module._packaged.__wrapped__)
    grid = new_grid(MINE)
    for sampling in ("against-wide", "rerun"):
        assert grid.training_job("tuned", "haberman", sampling, "block-0", "bce+mine").orders == before
    assert grid.training_job("tuned", "haberman", "wide", "block-0", "mine").orders[0].training.epochs == 7
    older = Reports(grid).aggregation("results/versus").plan.older_settings
    assert "roll-aoc" in older and older_sentence(older) in capsys.readouterr().err
    assert reproduction("tuned").trainings["bce"] == before[0].training
    monkeypatch.undo()
    new_grid()  # which forgets what was read meanwhile


def test_a_published_name_with_another_grid_is_trained_again():
    grid = new_grid(
        MINE, losses=["forest", "bce"], loss_settings={"forest": {"grid": {"shrinkage": [0, 1, 2]}}}
    )
    assert Reports(grid).target("results/versus").losses == ["forest"]


def test_the_guide_sets_an_estimator_against_the_published_results_in_five_lines():
    guide = (ROOT / "docs/your-own-loss.md").read_text(encoding="utf-8")
    config = re.search(r"```yaml\n# trees.yaml\n(.*?)```", guide, re.DOTALL)[1]
    assert len(config.splitlines()) <= 5
    few = {"device": "cpu", "versus": {"datasets": ["pima"]}, "wide": {"seeds": 1}}
    metrics = run_target(yaml.safe_load(config), few, folder="results/versus", check_trainer=True)
    own = metrics[~metrics.published]
    assert len(own) == 5 and set(own.status) == {"ok"} and own.test_auc.mean() > 0.7
    assert (metrics.groupby(KEYS[3:]).split_checksum.nunique() == 1).all()
    assert not Results.parts("results/versus")[0].plan.drift
