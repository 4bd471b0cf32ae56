import subprocess
import sys
from itertools import pairwise

import pytest
import yaml
from projects import Project
from small_runs import DEFAULTS, catalogue

from rollbench.errors import UserError
from rollbench.locations import ROOT
from rollbench.experiment.jobs import training_steps
from rollbench.experiment.targets import report_step


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def training(folder="results", **config):
    metrics = report_step(catalogue(**config), folder).needs[0]
    return {step.output: step for step in metrics.needs if "/runs/" in step.output}


def run_count(jobs):
    return sum(len(job.settings["seeds"]) * len(job.settings["conditions"]) for job in jobs.values())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"seed": 3}, "Unknown config key 'seed'. The nearest valid name is 'seeds'"),
        ({"noise": {"symetric": [0.1]}}, "'symetric' in `noise`. The nearest valid name is 'symmetric'"),
        ({"noise": {"symmetric": [0.1, 1.5]}}, r"`noise.symmetric` holds 1.5, which is outside \[0, 1\]"),
        ({"noise": {"symmetric": ["-0.1"]}}, r"outside \[0, 1\]"),
        ({"noise": {"symmetric": ["10%"]}}, "needs a number, not '10%'"),
        ({"noise": {"symmetric": [float("nan")]}}, "needs a number, not 'nan'"),
        ({"noise": [0.1]}, "`noise` needs a mapping"),
        ({"losses": ["roll-auc"]}, "Unknown loss 'roll-auc'. The nearest valid name is 'roll-aoc'"),
        ({"losses": []}, "`losses`"),
        ({"losses": ["bce", "bce"]}, "names 'bce' twice"),
        ({"datasets": ["pmia"]}, "Unknown data set 'pmia'. The nearest valid name is 'pima'"),
        ({"datasets": []}, "selects no data"),
        ({"protocols": ["tesis"]}, "nearest valid name is 'thesis'"),
        ({"studies": ["lader"]}, "nearest valid name is 'ladder'"),
        ({"seeds": 0}, "`seeds`"),
        ({"seeds": 2.5}, "needs a whole number"),
        ({"device": "gpu"}, "must be auto, cpu, cuda or cuda:N"),
        ({"sources": {"cifar": "x"}}, "nearest valid name is 'cifar10'"),
        ({"sources": {"keel": "nowhere"}}, "no folder"),
        ({"mirrors": {"cifar10/cifar-10.tar.gz": ["x"]}}, "cifar-10-binary.tar.gz"),
        ({"tables": {"a/b": {"path": "x", "target": "y"}}}, "becomes a folder's"),
        ({"tables": {"pima": {"path": "x", "target": "y"}}}, "name of another data set"),
        ({"tables": {"mine": {"path": "x.csv", "target": "y"}}}, "no such file"),
        ({"tables": {"mine": {"path": "x.csv"}}}, "'target' is a required"),
        ({"loss_settings": {"gce": {"params": {"q": 1}}}}, "'q'. The nearest valid name is 'k'"),
        ({"loss_settings": {"gce": {"grid": {"k": [0.3, 0.7]}}}}, "gce would be tuned over 6 settings"),
        ({"loss_settings": {"x": {"method": "gce"}}, "losses": ["x"]}, "needs the parameter 'k'"),
        ({"loss_settings": {"libauc": {"params": {"version": "V1"}}}}, "version must be v1 or v2, not 'V1'"),
        ({"loss_settings": {"focal": {"grid": {"gamma": [1, "two"]}}}}, "gamma must be a number, not 'two'"),
        ({"protocol_settings": {"controlled": {"patience": 20}}}, "schedule takes 100 epochs.* after 21"),
        ({"dataset_settings": {"pima": {"split": {"shares": [0.8, 0.2, 0]}}}}, "leaves a part empty"),
        ({"loss_settings": {"a": {"extends": "b"}, "b": {"extends": "a"}}}, "extends itself"),
        ({"loss_settings": {"x": {"import": "absent:f"}}, "losses": ["x"]}, "needs the module 'absent'"),
        ({"protocol_settings": {"mine": {"epochs": 3}}}, "extends: controlled"),
        ({"protocol_settings": {"thesis": {"choose_by": "los"}}}, "nearest valid name is 'loss'"),
        ({"dataset_settings": {"pima": {"model": {"kind": "small"}}}}, "takes CIFAR images"),
    ],
)
def test_a_mistake_is_named(config, message):
    with pytest.raises(UserError, match=message):
        training(**config)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "loses=[bce]"], "nearest valid name is 'losses'"),
        (["results/slices/pmia/report.html"], "nearest valid name is 'pima'"),
        (["--config", "sources={keel: keel}"], "haberman.dat, line 5: expected 2 values, but found 1"),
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


def test_clean_labels_always_run():
    jobs = training(datasets="pima", losses="bce", noise={"symmetric": [0], "asymmetric": []})
    assert [job.settings["conditions"] for job in jobs.values()] == [[["clean", 0.0]]]


def test_every_target_shares_its_jobs():
    everything = training("results/everything")
    for folder in ("results", "results/quick", "results/slices/pima"):
        assert training(folder).items() <= everything.items()
    for preset in (ROOT / "workflow/presets").glob("keel*.yaml"):
        assert training(**yaml.safe_load(preset.read_text())).items() <= everything.items()
    assert len({job.settings["dataset"] for job in training("results/quick").values()}) == 3


def test_a_grid_may_name_a_parameter_of_its_loss():
    grid = {"learning_rate": [0.003], "k": [0.3, 0.5, 0.7]}
    jobs = training(datasets=["pima"], losses=["bce", "gce"], loss_settings={"gce": {"grid": grid}})
    assert [job.settings["training"]["grid"] for job in jobs.values()][1] == grid


def test_a_data_sets_rates_leave_libauc_its_own():
    names = catalogue(dataset_settings={"pima": {"grid": {"learning_rate": [1e-5, 1e-4, 1e-3]}}})
    rates = [
        names.settings("controlled", "pima", loss)["grid"]["learning_rate"] for loss in ("bce", "libauc")
    ]
    assert rates == [[1e-5, 1e-4, 1e-3], [0.003, 0.01, 0.03]]


@pytest.mark.parametrize(("rates", "expected"), [([0.1, 0.2, 0.3], 0.2), ([0.1, 0.3], 0.3)])
def test_a_study_runs_at_the_rate_that_claims_are_judged_at(rates, expected):
    (job,) = training_steps(catalogue(noise={"symmetric": rates}), "controlled", "pima", "roll-aoc-beta")
    assert job.settings["conditions"] == [["clean", 0.0], ["symmetric", expected]]


def test_losses_whose_times_are_compared_train_in_stacks_of_one_size():
    names = catalogue()
    jobs = [
        training_steps(names, "controlled", "pima", loss)[0] for loss in names.studies["thresholds"]["losses"]
    ]
    assert len({job.settings["splits"] for job in jobs}) == 1


def test_a_syntax_error_in_a_users_loss_is_named(tmp_path):
    (tmp_path / "faulty.py").write_text("import torch\ndef loss(:\n")
    with pytest.raises(UserError, match=r"faulty\.py, line 2"):
        training(losses=["x"], loss_settings={"x": {"import": "faulty:loss"}})


def test_the_ladder_runs_from_one_protocol_to_the_other():
    rungs = DEFAULTS["study_settings"]["ladder"]["protocols"]
    names = catalogue()
    jobs = [training_steps(names, rung, "pima", "roll-aoc")[0].settings for rung in rungs]
    assert (rungs[0], rungs[-1]) == ("thesis", "controlled")
    changed = [
        {key for key in a["training"] if a["training"][key] != b["training"][key]} for a, b in pairwise(jobs)
    ]
    assert changed[:5] == [{"standardise"}, set(), {"dropout_when_scoring"}, {"choose_by"}, {"model"}]
    assert changed[-1] == {"grid"}


def test_planning_imports_nothing_heavy():
    script = "import sys, rollbench.experiment.planner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "seaborn", "torch"} & set(loaded)
