"""Each command and config in the docs that no guide's own walk-through runs.

The commands are read by Snakemake's parser. Their jobs run in this process, on one table and one seed.
"""

import re
import runpy
import shlex
import sys
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
import torch
import yaml
from in_process import new_grid, run_target
from own_tables import loans
from sklearn.metrics import roc_auc_score
from snakemake.cli import get_argument_parser, parse_config

from rollbench import cli
from rollbench.base.layers import read_layer
from rollbench.base.locations import ROOT
from rollbench.bench.experiment.config import load_config
from rollbench.bench.launch.command import find_config
from rollbench.bench.launch.reports import Reports
from rollbench.bench.planning.targets import PARTS, RERUNS, folders

README = (ROOT / "README.md").read_text(encoding="utf-8")
DOCS = "\n".join([README, *(page.read_text(encoding="utf-8") for page in sorted(ROOT.glob("docs/*.md")))])
# In a block, or in the first column of a table.
COMMANDS = re.findall(r"^(?: {4}|\| `)?((?:snakemake|roll-bench (?:run|rerun)) [^`#\n]*)", DOCS, re.MULTILINE)
#: A placeholder, and a file of the page on development, whose own test runs that line.
ELSEWHERE = re.compile(r"FILE|additions.yaml")
FOLDERS = folders(load_config())
FEW = {"datasets": ["haberman"], "seeds": 1}
SMALL = {
    **FEW,
    "starter": FEW,
    "wide": FEW,
    "quick": {"datasets": ["haberman"]},
    "versus": {"datasets": ["haberman"]},
    "device": "cpu",
}
#: `versus` refuses another protocol than the published one.
BRIEF = {"protocol_settings": {"controlled": {"epochs": 20}, "tuned": {"epochs": 5}}}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def working_folder(tmp_path_factory):
    """One for all, so that the commands share their runs."""
    folder = tmp_path_factory.mktemp("examples")
    for page in ("docs/your-own-loss.md", "docs/your-own-table.md", "docs/configuration.md"):
        guide = (ROOT / page).read_text(encoding="utf-8")
        for code in blocks(guide, "python") + blocks(guide, "yaml"):
            if code.startswith("# "):
                (folder / code.splitlines()[0].removeprefix("# ")).write_text(code)
    with chdir(folder):
        runpy.run_path("make_table.py")
    return folder


@pytest.fixture(autouse=True)
def in_the_working_folder(working_folder, monkeypatch):
    monkeypatch.chdir(working_folder)
    monkeypatch.syspath_prepend(working_folder)


def parsed(command):
    """Snakemake's arguments, the layers of config, and the folder of the report."""
    words = shlex.split(command)[1:]
    if words[0] == "rerun":
        words = [f"{RERUNS}/{words[1]}/report.html", *words[2:]]
    arguments = get_argument_parser().parse_args([one for one in words if one not in ("run", "--progress")])
    layers = [read_layer(find_config(file)) for file in arguments.configfile or []]
    (target,) = arguments.targets or ["all"]
    if target == "published":
        return arguments, [*layers, parse_config(arguments.config)], f"{PARTS}/keel"
    folder = FOLDERS.get(target) or str(Path(target).parent)
    return arguments, [*layers, parse_config(arguments.config)], folder


@pytest.mark.parametrize("command", sorted({one.strip() for one in COMMANDS if not ELSEWHERE.search(one)}))
def test_a_command_gives_what_it_selects(command):
    arguments, layers, folder = parsed(command)
    config = load_config(*layers)
    if folder in (FOLDERS["real"], f"{PARTS}/keel") or config.versus.against == "real":
        assert Reports(new_grid(*layers)).target(folder).packets
    elif arguments.dryrun or folder in (FOLDERS["everything"], FOLDERS["wide"]):
        assert Reports(new_grid(*layers, SMALL)).target(folder).packets
    else:
        layers += [SMALL] if folder == FOLDERS["versus"] else [SMALL, BRIEF]
        metrics, wanted = run_target(*layers, folder=folder), Reports(new_grid(*layers)).target(folder)
        assert set(metrics.dataset) == {*wanted.datasets, *config.tables}
        assert set(metrics.loss) >= set(wanted.losses) and set(metrics.status) == {"ok"}
        assert metrics.query("noise == 'clean'").test_auc.median() > 0.55


@pytest.mark.parametrize(
    "example", blocks((ROOT / "docs/data-sources.md").read_text(encoding="utf-8"), "yaml")
)
def test_a_config_for_downloaded_data_is_accepted(example):
    stated = yaml.safe_load(example)
    assert new_grid(stated).config.model_dump(include=set(stated)) != load_config().model_dump(
        include=set(stated)
    )


def test_the_readme_goes_from_a_table_to_predictions_and_a_review(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, new = loans(240).rename(columns={"status": "fraud"}), loans(200, seed=1)
    table.drop(columns="truth").to_csv("labelled.csv", index=False)
    new.drop(columns=["truth", "status"]).to_csv("new.csv", index=False)

    def call(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        assert stopped.value.code == 0

    for line in blocks(README, "sh")[1].splitlines():
        call(line)
    assert roc_auc_score(new.truth == "bad", pd.read_csv("scored.csv").score) > 0.75
    assert len(pd.read_csv("roll-bench-results/review.csv")) == 200


def test_the_readmes_loss_gives_a_gradient():
    model, x = torch.nn.Linear(3, 1), torch.linspace(-1, 1, 60).reshape(20, 3)
    exec(blocks(README, "python")[0], {"model": model, "x": x, "y": torch.arange(20) % 4 == 0})
    assert model.weight.grad.abs().sum() > 0
