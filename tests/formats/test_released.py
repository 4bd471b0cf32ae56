"""What worked with version 0.1 still does. released/ holds its own files: never regenerate them."""

import logging
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from in_process import new_grid, run_target, runs_trained
from projects import TINY

from rollbench.base.errors import UserError
from rollbench.base.layers import merged, read_layer
from rollbench.base.locations import ROOT
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import checked
from rollbench.bench.launch.reports import Reports
from rollbench.bench.planning.grid import Grid
from rollbench.bench.report.from_folder import rebuild
from rollbench.bench.runs.keys import KEYS

RELEASED = Path(__file__).with_name("released")
CONFIG = read_layer(RELEASED / "config.yaml")
#: The examples of its docs/configuration.md.
EXAMPLES = {
    "names": {
        "datasets": ["pima", "pima-wide"],
        "losses": ["bce", "gce-mild"],
        "protocols": ["controlled-long"],
        "dataset_settings": {"pima-wide": {"extends": "pima", "model": {"hidden": [128, 128]}}},
        "loss_settings": {"gce-mild": {"extends": "gce", "params": {"k": 0.3}}},
        "protocol_settings": {"controlled-long": {"extends": "controlled", "epochs": 600, "patience": 200}},
    },
    "study": {
        "studies": ["focusing"],
        "loss_settings": {"focal-5": {"extends": "focal", "params": {"gamma": 5}}},
        "study_settings": {"focusing": {"description": "Does it?", "losses": ["focal", "focal-5"]}},
    },
}
#: How many runs each selected, in that version.
RUNS = {
    **{"cpu": 9 * (3 * 4 + 5), "keel-studies": 12 * 10 * (2 * 9 * 5 + 3 * 5 + (6 * 5 + 10) * 2)},
    **{"large-table": 12 * 9 * 3 * 2, "medium-table": 12 * 9 * 5 * 2, "wide-table": 12 * 9 * 3 * 2},
    **{"names": 2 * 2 * 10 * 5, "study": 5400 + 12 * 10 * 2},
}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_count(grid):
    packets = Reports(grid).target("results").packets
    jobs = [(grid.training_job(*packet), grid.split_job(*packet[:4])) for packet in packets]
    return sum(len(job.orders) * len(splits.seeds) * len(splits.conditions) for job, splits in jobs)


@pytest.mark.parametrize("name", RUNS)
def test_its_config_presets_and_examples_select_the_same_runs(name):
    layer = EXAMPLES.get(name) or read_layer(RELEASED / f"presets/{name}.yaml")
    in_place_of_ours = Grid(Catalogue(checked(merged(CONFIG, layer))))
    assert run_count(in_place_of_ours) == run_count(new_grid(CONFIG, layer)) == RUNS[name]
    assert name in EXAMPLES or (ROOT / f"workflow/presets/{name}.yaml").exists()


def test_its_commands_and_targets():
    targets = ["all", "quick", "results/slices/pima/report.html", "results/tables/degradation.csv"]
    options = [
        "--config",
        "datasets=[haberman]",
        "losses=[roll-aoc,bce]",
        "seeds=3",
        "noise={asymmetric: []}",
    ]
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        ROOT / "Snakefile",
        "--cores",
        "2",
        "--dry-run",
        *targets,
    ]
    command += ["--directory", "trial", "--configfile", RELEASED / "config.yaml", *options]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Training bce on haberman" in printed and "Training bce on pima" in printed


def test_the_pinned_grid_gives_its_aucs():
    """They are equal on the processor that made them. Others round otherwise, which training magnifies."""
    pinned = pd.read_csv(RELEASED / "pinned.csv")
    metrics = run_target(CONFIG, read_layer(RELEASED / "pinned.yaml"))
    assert metrics[KEYS].to_numpy().tolist() == pinned[KEYS].to_numpy().tolist()
    gaps = (metrics["test_auc"] - pinned["test_auc"]).abs()
    assert gaps.median() < 1e-4 and gaps.mean() < 0.003


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED / "folder", tmp_path / "old")


def test_its_results_folder_gives_the_same_metrics_and_says_whose_code_made_them(folder, capsys):
    stored = pd.read_parquet(folder / "results/metrics.parquet")
    page = rebuild(folder)
    again = pd.read_parquet(folder / "results/metrics.parquet")
    pd.testing.assert_frame_equal(again[stored.columns], stored)
    assert again["other_code"].all() and "bce, roll-aoc" in capsys.readouterr().err
    assert page == folder / "results/report.html" and "made-up" in page.read_text()
    assert (folder / "results/tables/degradation.csv").exists() and any(folder.glob("results/figures/*.pdf"))


def test_a_renamed_folder_without_its_prepared_data_still_opens(folder, tmp_path):
    kept = (folder / "results").rename(folder / "last year's")
    shutil.rmtree(kept / "prepared")
    stored = pd.read_parquet(kept / "metrics.parquet")
    assert rebuild(kept, tmp_path / "out").exists()
    assert pd.read_parquet(tmp_path / "out/metrics.parquet")["test_auc"].equals(stored["test_auc"])
    assert not (kept / "report.html").exists()


def test_a_folder_without_runs_is_refused(tmp_path):
    with pytest.raises(UserError, match=tmp_path.name):
        rebuild(tmp_path)


def test_an_upgrade_says_what_it_trains_again_and_keeps_the_old_runs(folder, monkeypatch, caplog, capsys):
    monkeypatch.chdir(folder)
    caplog.set_level(logging.INFO, "rollbench")
    old = {path.read_bytes() for path in folder.glob("results/runs/**/*.parquet")}
    run_target(TINY, read_layer(folder / "experiment.yaml"))
    assert runs_trained(caplog.text) == {"bce": 6, "roll-aoc": 6}
    assert re.search("12 .*roll-bench report", capsys.readouterr().err)
    assert {path.read_bytes() for path in folder.glob("results/superseded/**/*.parquet")} == old
