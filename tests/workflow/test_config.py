import importlib
import subprocess
import sys
from itertools import pairwise

import pytest
from in_process import new_grid
from projects import Project
from snakemake.common.configfile import load_configfile

from rollbench.base.errors import UserError
from rollbench.base.layers import read_layer
from rollbench.base.locations import ROOT
from rollbench.bench.experiment.schema import schema
from rollbench.bench.launch.command import snakemake_command
from rollbench.bench.launch.reports import Reports, plan_of


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def training(folder="results", **config):
    """For each folder of runs that a target wants: its learner's order, and its seeds and conditions."""
    grid = new_grid(config)
    # The forecast of `everything` would refuse a small disk.
    reports = Reports(grid, speak=folder != "results/everything")
    reports.bundles(folder)
    return {
        job.folder(order): (order, grid.split_job(*packet[:4]))
        for packet in reports.target(folder).packets
        for job in [grid.training_job(*packet)]
        for order in job.orders
    }


def run_count(jobs):
    return sum(len(splits.seeds) * len(splits.conditions) for _, splits in jobs.values())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"seed": 3}, "'seed'.*'seeds'"),
        ({"noise": {"symetric": [0.1]}}, "'symetric'.*`noise`.*'symmetric'"),
        ({"noise": {"symmetric": [0.1, 1.5]}}, r"`noise.symmetric`.*1.5.*\[0, 1\]"),
        ({"noise": {"symmetric": ["-0.1"]}}, r"-0.1.*\[0, 1\]"),
        ({"noise": {"symmetric": ["10%"]}}, "`noise.symmetric`.*'10%'"),
        ({"noise": {"symmetric": [float("nan")]}}, "`noise.symmetric`.*nan"),
        ({"noise": [0.1]}, "`noise`.*0.1"),
        ({"losses": ["roll-auc"]}, "'roll-auc'.*'roll-aoc'"),
        ({"losses": []}, "`losses`"),
        ({"losses": ["bce", "bce"]}, "`losses`.*'bce'"),
        ({"datasets": ["pmia"]}, "'pmia'.*'pima'"),
        ({"datasets": []}, "`datasets`"),
        ({"protocols": ["tesis"]}, "'thesis'"),
        ({"studies": ["lader"]}, "'ladder'"),
        ({"seeds": 0}, "`seeds`"),
        ({"seeds": 1_000_000}, r"`seeds`.*1000000.*\[1, 1,000\]"),
        ({"loss_settings": {"roll-aoc": {"params": {"thresholds": "1e9"}}}}, "thresholds.*1000000000"),
        (
            {"protocol_settings": {"thesis": {"batch": {"sise": 8}}}},
            "`protocol_settings.thesis.batch`.*'size'",
        ),
        ({"benchmarks": {"cifar10n": {"label_sets": ["worse"]}}}, "'worst'"),
        ({"datasets": "cifar10n", "losses": "forest"}, "forest.*`backbone`"),
        ({"wdie": {"seeds": 1}}, "'wide'"),
        ({"targets": {"published": {"seeds": 1}}}, "'published'"),
        ({"targets": {"mine": {"studies": ["lader"]}}}, "'ladder'"),
        ({"study_settings": {"ladder": {"target": "wdie"}}}, "'wide'"),
        ({"chosen_recipes": {"losses": {"bce": "decay"}}}, "'decay'"),
        ({"seeds": 2.5}, "`seeds`.*2.5"),
        ({"device": "gpu"}, "`device`.*'gpu'"),
        ({"sources": {"cifar": "x"}}, "'cifar10'"),
        ({"sources": {"keel": "nowhere"}}, "`sources.keel`"),
        ({"mirrors": {"cifar10/cifar-10.tar.gz": ["x"]}}, "cifar-10-binary.tar.gz"),
        ({"tables": {"a/b": {"path": "x", "target": "y"}}}, "'a/b'.*`tables`"),
        ({"tables": {"pima": {"path": "x", "target": "y"}}}, "'pima'"),
        ({"tables": {"mine": {"path": "x.csv", "target": "y"}}}, "`tables.mine.path`.*'x.csv'"),
        ({"tables": {"mine": {"path": "x.csv"}}}, "`tables.mine`.*'target'"),
        (
            {"loss_settings": {"gce": {"params": {"q": 1}}}},
            "'q'.*gce.*'k'",
        ),
        ({"loss_settings": {"gce": {"grid": {"k": [0.3, 0.7]}}}}, "gce.* 6 .* 3"),
        ({"loss_settings": {"x": {"method": "gcee"}}}, "'gce'"),
        ({"loss_settings": {"libauc": {"params": {"version": "V1"}}}}, "'version'.*'V1'.*'v1'.*'v2'"),
        ({"loss_settings": {"focal": {"params": {"gamma": "two"}}}}, "'gamma'.*focal.*'two'"),
        ({"protocol_settings": {"controlled": {"patience": 20}}}, "100.* 21"),
        ({"dataset_settings": {"pima": {"split": {"shares": [0.8, 0.2, 0]}}}}, "`split.shares`"),
        ({"loss_settings": {"a": {"extends": "b"}, "b": {"extends": "a"}}}, "a -> b -> a"),
        ({"loss_settings": {"x": {"import": "absent:f"}}, "losses": ["x"]}, "'absent'"),
        ({"protocol_settings": {"mine": {"epochs": 3}}}, "extends: controlled"),
        ({"protocol_settings": {"thesis": {"choose_by": "los"}}}, "'loss'"),
        ({"dataset_settings": {"pima": {"model": {"kind": "small"}}}}, "'pima'.*'small'"),
    ],
)
def test_a_mistake_is_named(config, message):
    with pytest.raises(UserError, match=message):
        training(**{"datasets": ["pima"]} | config)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "loses=[bce]"], "'losses'"),
        (["--config", "sources={keel: keel}"], "haberman.dat, line 5"),
    ],
)
def test_a_mistake_gets_one_message_and_starts_no_job(tmp_path, arguments, message):
    (tmp_path / "keel").mkdir()
    (tmp_path / "keel/haberman.dat").write_text("@attribute a real\n@attribute c {x, y}\n@data\n1, x\n2\n")
    printed = Project(tmp_path).run(*arguments, fails=True)
    assert message in printed.splitlines()[-1]
    assert printed.count("Error") == 1 and "Traceback" not in printed
    assert not (tmp_path / "results").exists()


def test_numbers_that_arrive_as_text_plan_the_same_jobs():
    as_text = {
        "seeds": "10",
        "noise": {"symmetric": ["0.2", "5e-2", ".1"]},
        "protocol_settings": {
            "controlled": {"grid": {"learning_rate": ["1e-3", "3e-3", "0.01"]}, "tune": "true"}
        },
        "loss_settings": {"focal": {"params": {"gamma": "2.0"}}},
    }
    assert training(**as_text) == training()


def test_the_default_grid():
    assert run_count(training()) == 12 * 9 * 5 * 10


def test_the_wide_grid():
    names = new_grid().catalogue
    learners = [loss for loss in names.config.targets["wide"].losses if names.losses[loss].is_installed]
    assert len(learners) >= 20
    # roll-default trains under all three recipes.
    assert run_count(training("results/wide")) == (len(learners) + 2) * 3 * (43 * 5 + 9)


def test_the_starter_downloads_nothing_and_shares_its_runs_with_wide(capsys):
    starter = training("results/starter")
    assert capsys.readouterr().err == ""
    wide = training("results/wide")
    assert all(wide[folder] == wanted for folder, wanted in starter.items())


def test_a_new_target_is_one_entry_of_the_config():
    entry = {"datasets": ["pima"], "losses": ["bce"], "seeds": 2, "noise": {"swap": [0.1]}}
    study = {"target": "my-own", "losses": ["gce"]}
    config = {"targets": {"my-own": entry}, "studies": ["s"], "study_settings": {"s": study}}
    jobs = training("results/my-own", **config, **{"my-own": {"seeds": 4}})
    assert {(order.loss, len(splits.seeds), *splits.conditions) for order, splits in jobs.values()} == {
        (loss, 4, ("clean", 0.0), ("swap", 0.1)) for loss in ("bce", "gce")
    }


def test_no_training_but_that_of_versus_needs_the_published_results(monkeypatch):
    for module in [module for name, module in sys.modules.items() if name.startswith("rollbench.")]:
        if hasattr(module, "PUBLISHED"):
            monkeypatch.setattr(module, "PUBLISHED", ROOT / "absent.parquet")
    recipes = {order.loss: order.recipe for order, _ in training("results/starter").values()}
    assert (recipes["bce"], recipes["roll-aoc"]) == ("budgeted-decay", "budgeted")


def test_clean_labels_always_run():
    jobs = training(datasets="pima", losses="bce", noise={"symmetric": [0], "asymmetric": []})
    assert [splits.conditions for _, splits in jobs.values()] == [[("clean", 0.0)]]


def test_every_target_shares_its_runs():
    everything = training("results/everything")
    preset = read_layer(ROOT / "workflow/presets/keel-studies.yaml")
    for jobs in (*map(training, ("results", "results/quick", "results/slices/pima")), training(**preset)):
        assert all(everything[folder] == wanted for folder, wanted in jobs.items())
    assert len({folder.parts[3] for folder in training("results/quick")}) == 3


def test_a_collections_name_selects_its_sets_and_pools_them():
    plan = plan_of(Reports(new_grid(datasets=["packaged", "glass0"], losses=["bce"])).target("results"))
    assert [dataset.collection for dataset in plan.datasets] == ["packaged"] * 25 + ["keel"]
    assert training(datasets="keel").keys() == training().keys()


def test_a_table_may_keep_a_name_that_a_new_collection_uses(tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n1,0\n2,1\n")
    tables = {"stroke": {"path": "t.csv", "target": "y"}}
    assert new_grid(tables=tables).catalogue.loader("stroke").own
    with pytest.raises(UserError, match=r"'stroke'.*packaged"):
        training(tables=tables, datasets="packaged")


def test_few_data_sets_still_give_jobs_to_run_side_by_side():
    def packs(**config):
        return [packet.learners.split("+") for packet in Reports(new_grid(config)).target("results").packets]

    assert len(packs()) == 12
    assert len(one := packs(datasets="pima")) == 4 and sum(map(len, one)) == 9
    assert len(packs(learners_per_job=1)) == 108
    names = {f"{'long-' * 18}{n}": {"extends": "bce"} for n in range(6)}
    assert all(len("+".join(pack)) < 255 for pack in packs(losses=list(names), loss_settings=names))


def test_a_grid_may_name_a_parameter_of_its_loss():
    grid = {"learning_rate": [0.003], "k": [0.3, 0.5, 0.7]}
    assert (
        new_grid(loss_settings={"gce": {"grid": grid}}).catalogue.training("controlled", "pima", "gce").grid
        == grid
    )


def test_only_a_users_loss_may_bring_a_larger_grid_and_the_plan_says_so():
    mine = {"import": "torch.nn:SmoothL1Loss", "grid": {"beta": [0.5, 1]}}
    grid = new_grid(datasets="pima", losses=["bce", "forest", "mine"], loss_settings={"mine": mine})
    assert [loss.settings for loss in plan_of(Reports(grid).target("results")).losses] == [3, 3, 6]


def test_a_data_sets_rates_leave_libauc_its_own():
    names = new_grid(dataset_settings={"pima": {"grid": {"learning_rate": [1e-5, 1e-4, 1e-3]}}}).catalogue
    rates = [names.training("controlled", "pima", loss).grid["learning_rate"] for loss in ("bce", "libauc")]
    assert rates == [[1e-5, 1e-4, 1e-3], [0.003, 0.01, 0.03]]


def test_a_protocols_grid_for_a_built_in_learner_yields_to_the_users():
    def strengths(protocol, **config):
        return new_grid(config).catalogue.training(protocol, "pima", "logistic").grid["strength"]

    assert (strengths("tuned"), strengths("tuned-brief")) == ([1, 30, 1000], [30, 1000, 30000])
    assert strengths("tuned-brief", loss_settings={"logistic": {"grid": {"strength": [2, 3, 4]}}}) == [
        2,
        3,
        4,
    ]
    with pytest.raises(UserError, match="'logistic'"):
        new_grid(protocol_settings={"tuned": {"learner_grids": {"logistik": {"strength": [1]}}}})


def test_an_entry_may_stand_for_every_task_on_another_backbone():
    names = new_grid().catalogue
    assert len(names.members(["cifar10n-dinov2"])) == len(names.members(["cifar10n-classes"])) == 10
    plain, other = (names.switches("controlled", name) for name in ("cifar10n-cat", "cifar10n-dinov2-cat"))
    assert {key for key, value in other if value != getattr(plain, key)} == {"backbone", "image_size"}
    assert (names.task("cifar10n-dinov2-cat"), names.family("cifar10n-dinov2-cat")) == ("cat", "cifar10n")
    with pytest.raises(UserError, match="every_task"):
        new_grid(dataset_settings={"many": {"extends": "pima", "every_task": True}})


@pytest.mark.parametrize(("rates", "expected"), [([0.1, 0.2, 0.3], 0.2), ([0.1, 0.3], 0.3)])
def test_a_study_runs_at_the_rate_that_claims_are_judged_at(rates, expected):
    jobs = training(datasets="pima", studies="densities", noise={"symmetric": rates})
    (splits,) = (splits for order, splits in jobs.values() if order.loss == "roll-aoc-beta")
    assert splits.conditions == [("clean", 0.0), ("symmetric", expected)]


def test_losses_whose_times_are_compared_train_in_stacks_of_one_size():
    jobs = training(datasets="pima", losses="bce", studies="thresholds")
    assert len(jobs) == 5 and len({splits.model_dump_json() for _, splits in jobs.values()}) == 1


def test_a_syntax_error_in_a_users_loss_is_named(tmp_path):
    (tmp_path / "faulty.py").write_text("import torch\ndef loss(:\n")
    with pytest.raises(UserError, match=r"faulty\.py, line 2"):
        training(losses=["x"], loss_settings={"x": {"import": "faulty:loss"}})


def test_the_ladder_runs_from_one_protocol_to_the_other():
    names = new_grid().catalogue
    rungs = names.config.study_settings["ladder"].protocols
    jobs = [names.training(rung, "pima", "roll-aoc").model_dump() for rung in rungs]
    assert (rungs[0], rungs[-1]) == ("thesis", "controlled")
    changed = [{key for key in a if a[key] != b[key]} for a, b in pairwise(jobs)]
    assert changed[:5] == [{"standardise"}, set(), {"dropout_when_scoring"}, {"choose_by"}, {"model"}]
    assert changed[-1] == {"grid"}


def test_a_name_that_is_near_none_gets_the_choices():
    with pytest.raises(UserError, match=r"'zzz'.*'controlled', "):
        training(protocols="zzz")


def test_an_empty_config_file_changes_nothing(tmp_path):
    (tmp_path / "empty.yaml").write_text("# nothing yet\n")
    command = snakemake_command(["quick", "--configfile", "empty.yaml"])
    assert load_configfile(command[-1]) == {}


def test_the_schema_is_the_configs():
    importlib.import_module("rollbench.model.fitting.choices")  # which has another `Analysis`
    assert (ROOT / "workflow/schemas/config.schema.yaml").read_text() == schema()


def test_planning_imports_nothing_heavy():
    script = """
import sys
from rollbench.bench.experiment import catalogue, config
from rollbench.bench.launch import for_rules, reports
from rollbench.bench.planning import grid
names = catalogue.Catalogue(config.load_config())
reports.Reports(grid.Grid(names), speak=False).plan_file("results/everything")
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "rollbench.bench.sources.registry" in loaded
    assert not {"pandas", "pyarrow", "sklearn", "torch"} & set(loaded)
