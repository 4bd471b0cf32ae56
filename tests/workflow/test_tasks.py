"""The tasks of one source share its files, and count once."""

from pathlib import Path

import numpy as np
import pytest
from image_fixtures import make_sources
from in_process import new_grid, run_target
from made_up_results import CLEAN, grid, results_in_memory

from rollbench.base.errors import UserError
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results
from rollbench.bench.experiment.preparations import form_of, prepared_file
from rollbench.bench.launch.reports import Reports
from rollbench.bench.report.summary import plain_summary
from rollbench.bench.sources.readers.xray_labels import FINDINGS

SMALL = {"backbone": "resnet18-untrained", "image_size": 32, "protocols": {"controlled": {"epochs": 3}}}


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return {
        "losses": ["bce"],
        "device": "cpu",
        "sources": make_sources(tmp_path),
        "benchmarks": {"chestxray14": {"seeds": 2}},
        "dataset_settings": {"chestxray14-findings": SMALL},
    }


def test_all_findings_cost_one_embedding_and_one_copy_and_those_left_out_are_named(config):
    metrics = run_target(config, datasets=["chestxray14-findings"])
    # The made-up radiographs have these two findings alone.
    assert set(metrics.dataset) == {"chestxray14-edema", "chestxray14-effusion"}
    assert len(list(Path("results/embeddings").rglob("*.npz"))) == 2  # one for each archive
    (prepared,) = Path("results/prepared").rglob("*.npz")
    with np.load(prepared) as arrays:
        assert [name for name in arrays if "features" in name] == ["features"]
    results = Results.parts("results")[0]
    (panel,) = results.panels
    assert {dataset.task for dataset in panel.left_out} == set(FINDINGS) - {"Edema", "Effusion"}
    assert panel.checked.datasets == ("chestxray14-effusion",)
    summary = plain_summary([results])
    assert all(dataset.name in summary for dataset in panel.left_out) and "non-random sample" in summary

    with pytest.raises(UserError, match="chestxray14-hernia"):
        run_target(config, datasets=["chestxray14-Hernia"])


def test_the_names_of_tasks():
    catalogue = new_grid(dataset_settings={"cifar10n-dog": {"image_size": 96}}).catalogue
    assert [len(catalogue.members([name])) for name in ("cifar10n-classes", "chestxray14-findings")] == [
        10,
        14,
    ]
    (name,) = catalogue.members(["chestxray14-Pleural_Thickening"])
    assert (name, catalogue.task(name)) == ("chestxray14-pleural-thickening", "Pleural_Thickening")
    files = {
        name: prepared_file(catalogue, "controlled", f"cifar10n-{name}")
        for name in ("cat", "ship", "dog", "embedded")
    }
    assert files["cat"] == files["ship"] == files["embedded"] != files["dog"]


def test_a_name_that_a_users_config_defines_keeps_that_meaning():
    catalogue = new_grid(
        dataset_settings={"cifar10n-cat": {"extends": "cifar10n", "positive": "cat"}}
    ).catalogue
    assert form_of(catalogue, "controlled", "cifar10n-cat") == "raw"
    assert catalogue.task("cifar10n-cat") == "cat"


@pytest.mark.parametrize(
    ("given", "named"), [("x", FINDINGS), ("pleural thickening", ["Pleural_Thickening"])]
)
def test_an_unknown_finding_gets_the_nearest_one_or_all(given, named):
    reports = Reports(
        new_grid(datasets=["chestxray14"], dataset_settings={"chestxray14": {"finding": given}})
    )
    with pytest.raises(UserError) as refusal:
        reports.bundles("results")
    assert all(finding in str(refusal.value) for finding in named)


def test_more_tasks_of_a_source_are_no_more_evidence():
    def gain(tasks):
        runs = grid([f"cifar10n:{n}" for n in range(tasks)], conditions=[CLEAN, ("worst", 0.09)])
        effect = lambda run: {"test_auc": 0.01 * run["seed"] * (run["loss"] != "bce")}  # noqa: E731
        return Ranking(results_in_memory(runs, effect, jitter=0).panels[0]).gains["roll-aoc"]

    one, ten = gain(1), gain(10)
    assert ten.sample.values == pytest.approx([0, 0.01, 0.02])
    assert ten.p_value == pytest.approx(one.p_value) and ten.side == 0
