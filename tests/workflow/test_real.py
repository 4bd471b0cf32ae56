"""The target `real`, in this process, on made-up files."""

import socket
from pathlib import Path

import numpy as np
import pytest
from in_process import new_grid, run_target
from projects import Project
from text_fixtures import accept, make_convabuse, make_sms

from rollbench.base.errors import UserError
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.planning.targets import Target
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collections.jira import Jira
from rollbench.learners.data import TEST, TRAIN

FOLDER = "results/real"
ABUSE = ["convabuse-abuse", "convabuse-severe", "convabuse-sexist", "convabuse-racist"]


@pytest.fixture
def config(tmp_path, monkeypatch):
    """JIRA's mirror is a port of this machine on which nothing listens."""
    monkeypatch.chdir(tmp_path)
    make_sms(folder := Path("copies"))
    make_convabuse(folder, count=300)
    accept(folder, monkeypatch)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield {
            "device": "cpu",
            "sources": {"texts": "copies"},
            "mirrors": dict.fromkeys(Jira.downloads, f"http://127.0.0.1:{deaf.getsockname()[1]}/file"),
            "dataset_settings": {"texts": {"backbone": None, "split": {"fewest_positives": 2}}},
            "real": {"losses": ["logistic", "knn"], "seeds": 2},
        }


def test_what_is_at_hand_runs_three_ways_and_the_rest_is_named(config):
    datasets = ["jira", "chestxray14-findings", "sms-spam", *ABUSE]
    metrics = run_target(config, real={"datasets": datasets}, folder=FOLDER)
    spam = metrics.query("dataset == 'sms-spam'")
    assert len(spam) == 2 * 2 * 3 and set(spam.status) == {"ok"} and set(metrics.test_flip_rate) == {0}
    assert (metrics.groupby(["dataset", "noise", "seed"]).split_checksum.nunique() == 1).all()
    flips = spam.groupby("noise")[["flipped_positives", "flipped_negatives"]].mean()
    assert flips.loc["given"].equals(flips.loc["matched"]) and flips.loc["given"].all()
    scores = spam.groupby("noise").test_auc.mean()
    assert scores["clean"] > max(0.95, scores["given"])

    real = RealNoise(Results.parts(FOLDER)[0])
    assert set(real.results.plan.absent) == {"jira", "chestxray14"}
    assert "sources.jira" in real.results.plan.absent["jira"]
    assert list(real.whole.panel.sources) == ["sms", "convabuse"]
    # `abuse` is not rare, and `severe` is less rare than three tasks that have one column each.
    left_out = {dataset.name for dataset in real.left_out}
    assert left_out >= {"convabuse-abuse", "convabuse-severe"} and left_out.isdisjoint(metrics.dataset)


@pytest.mark.parametrize("datasets", [["jira"], ["pima"]])
def test_with_nothing_to_run_it_says_so(config, datasets):
    with pytest.raises(UserError, match=datasets[0]):
        Target(new_grid(config, {"real": {"datasets": datasets}}), FOLDER, ask_hosts=True)


def test_a_dry_run_asks_no_host(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as host:
        mirrors = dict.fromkeys(Jira.downloads, f"http://127.0.0.1:{host.getsockname()[1]}/file")
        project = Project(tmp_path, mirrors=mirrors, real={"datasets": ["jira"], "losses": ["logistic"]})
        assert "groovy" in project.run("real", "--dry-run")
        host.setblocking(False)
        with pytest.raises(BlockingIOError):
            host.accept()


def test_only_the_test_rows_that_experts_read_are_scored_and_by_their_labels():
    labels, rows = (np.arange(200) % 4 == 0).astype(np.int8), np.arange(200)
    expert = np.where(rows % 3, 1 - labels, -1).astype(np.int8)
    data = Prepared(np.zeros((200, 1)), labels, official_test=rows >= 100, expert_labels=expert)
    (run,) = draw_runs(data, Drawing(test_labels="expert"), [0], [Condition("nlp")])
    assert np.array_equal(run.rows(TEST), rows[(rows >= 100) & (expert >= 0)])
    assert np.array_equal(run.labels[run.rows(TEST)], expert[run.rows(TEST)])
    assert np.array_equal(run.labels[run.rows(TRAIN)], labels[run.rows(TRAIN)])


def test_versus_trains_only_ones_own_learner_under_the_published_labels(config):
    mine = {"losses": ["mine", "knn"], "loss_settings": {"mine": {"import": "torch.nn:BCEWithLogitsLoss"}}}
    versus = {"against": "real", "datasets": ["jira", "sms-spam"]}
    target = Target(grid := new_grid(config, mine, versus=versus), "results/versus", ask_hosts=True)
    assert (target.losses, target.protocols, list(target.absent)) == (["mine"], ["tuned-brief"], ["jira"])
    (packet,) = target.packets
    splits = grid.split_job(*packet[:4])
    assert [one.noise for one in splits.conditions] == ["clean", "given", "matched"]
    assert splits.seeds == list(range(config["real"]["seeds"]))
