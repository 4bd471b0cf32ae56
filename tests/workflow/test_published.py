"""The target `published`."""

import shlex
import socket
from pathlib import Path

import pandas as pd
import pytest
from in_process import new_grid, run_target
from snakemake.cli import get_argument_parser, parse_config

from rollbench.base.errors import UserError
from rollbench.base.files import checksum
from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.bench.analysis.results import Results
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import load_config
from rollbench.bench.jobs.job import Job
from rollbench.bench.launch.durations import minutes_of, minutes_of_embedding
from rollbench.bench.launch.publishing import OUTPUT, Publishing
from rollbench.bench.launch.reports import Reports
from rollbench.bench.metrics.found_runs import aggregate_found
from rollbench.bench.planning.grid import Grid
from rollbench.bench.planning.targets import PARTS
from rollbench.bench.report import publication, published_docs
from rollbench.bench.runs.commit import current_commit
from rollbench.bench.runs.keys import KEYS

SMALL_KEEL = {"datasets": ["glass2"], "losses": ["logistic"], "protocols": ["controlled"], "studies": []}
ONLY_KEEL = {"device": "cpu", "published": {"only": ["keel"], "parts": {"keel": SMALL_KEEL | {"seeds": 12}}}}


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def publishing(*layers, **config):
    return Publishing(Reports(new_grid(*layers, **config), will_run=lambda: True))


def test_one_part_is_made_again_in_the_working_folder_and_the_others_are_kept(monkeypatch):
    # test_published_docs.py is about the page, which is slow.
    monkeypatch.setattr(published_docs, "write_report", lambda parts, page: page.write_text(str(len(parts))))
    shipped = {file: checksum(file) for file in [ROOT / "README.md", *PUBLISHED.parent.glob("*.*")]}
    run_target(ONLY_KEEL, folder=f"{PARTS}/keel")
    receipt = (wanted := publishing(ONLY_KEEL)).receipt()
    publication.run(wanted.publication(), Job(Path(receipt)))

    assert shipped == {file: checksum(file) for file in shipped}
    before, after = (
        pd.read_parquet(file).set_index(KEYS) for file in (PUBLISHED, OUTPUT / "metrics.parquet")
    )
    pd.testing.assert_frame_equal(
        after.query("part != 'keel'")[before.columns], before.query("part != 'keel'")
    )
    parts = {results.part: results for results in Results.parts(OUTPUT)}
    assert list(parts) == [name for name in load_config().published.parts if name in set(before.part)]
    assert len(parts["keel"].metrics) == 12 * 2 and parts["keel"].plan.commit == (current_commit() or "")

    arguments = get_argument_parser().parse_args(shlex.split(parts["keel"].plan.command)[1:])
    assert arguments.targets == ["published"]
    assert load_config(parse_config(arguments.config)).part("keel") == load_config(ONLY_KEEL).part("keel")

    assert publishing(ONLY_KEEL).receipt() == receipt
    (OUTPUT / "metrics.parquet").write_bytes(PUBLISHED.read_bytes())
    assert publishing(ONLY_KEEL).receipt() != receipt


def test_the_parts_keep_their_order_whichever_the_users_config_names_first():
    config = load_config(ONLY_KEEL)
    turned = config.published.model_copy(update={"parts": dict(reversed(config.published.parts.items()))})
    reports = Reports(Grid(Catalogue(config.model_copy(update={"published": turned}))))
    assert Publishing(reports).publication().order == list(load_config().published.parts)


def test_a_seed_that_lies_in_two_blocks_is_reported_once():
    in_one_block = run_target(ONLY_KEEL, folder=f"{PARTS}/keel")
    run_target(SMALL_KEEL, device="cpu", seeds=12, noise={"symmetric": [0.2], "asymmetric": []})
    assert len(aggregate_found(Path("results"), Path("found/metrics.parquet"))) == 2
    assert pd.read_parquet("found/metrics.parquet").test_auc.equals(in_one_block.test_auc)


def test_a_part_that_cannot_be_whole_never_replaces_the_stored_one(monkeypatch):
    """No download has the radiologists' labels, which `real` needs."""
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It asked a host."))
    assert set(publishing().folders) >= {"keel", "cifar10n"} and "real" not in publishing().folders
    with pytest.raises(UserError, match=r"real.*chestxray14"):
        publishing(published={"only": ["keel", "real"]}).receipt()
    with pytest.raises(UserError, match="'keel'"):
        publishing(published={"only": ["kel"]})


def test_every_part_has_the_librarys_default_and_the_plain_command():
    reports = Reports(new_grid(device="cpu", learners_per_job=2, published={"only": ["keel"]}))
    for name in reports.grid.config.published.parts:
        target = reports.target(f"{PARTS}/{name}")
        assert "roll-default" in target.losses and target.command == "snakemake --cores 2 published"


def test_losses_whose_times_are_compared_train_in_stacks_of_one_size():
    packets = Reports(new_grid()).target(f"{PARTS}/keel").packets
    samplings = {
        loss: one.sampling
        for one in packets
        if one.protocol == "controlled"
        for loss in one.learners.split("+")
    }
    assert samplings["roll-aoc"] == samplings["roll-aoc-10"] == samplings["roll-aoc-growing"]
    assert samplings["roll-aoc-beta"] == samplings["roll-tpr"] == "study"


def test_the_time_that_it_expects_is_that_of_the_stored_runs_that_are_still_to_train():
    def minutes(part, estimate=minutes_of, **config):
        reports = Reports(new_grid(config))
        return estimate(reports.grid, reports.waiting(f"{PARTS}/{part}"))

    stored = pd.read_parquet(PUBLISHED).query("part == 'cifar10n-network'")
    losses = {"losses": sorted(set(stored.loss))}
    expected = minutes("cifar10n-network", published={"parts": {"cifar10n-network": losses}})
    assert expected == pytest.approx(stored.seconds.sum() / 60, rel=0.05)
    keel = pd.read_parquet(PUBLISHED).query("part == 'keel'")
    assert minutes("keel") == pytest.approx(keel.seconds.sum() / 60, rel=0.1)
    assert minutes("cifar10n", minutes_of_embedding) == 4 < minutes("cifar10n-dinov2", minutes_of_embedding)
    assert minutes("keel", **ONLY_KEEL) > 0
    run_target(ONLY_KEEL, folder=f"{PARTS}/keel")
    assert minutes("keel", **ONLY_KEEL) == 0
