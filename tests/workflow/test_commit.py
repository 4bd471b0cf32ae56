"""Each run records the commit that trained it."""

import json
import subprocess
from importlib import metadata

import pytest
from in_process import run_target
from projects import TINY

from rollbench.bench.analysis.results import Results
from rollbench.bench.runs import train
from rollbench.bench.runs.commit import current_commit


@pytest.fixture
def head(tmp_path):
    for name in ("config.yaml", "README.md"):
        (tmp_path / name).write_text("first")
    git = ["git", "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in ("init", "add .", "commit -m First"):
        subprocess.run([*git, *words.split()], check=True, capture_output=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True)[:12]


@pytest.mark.parametrize(
    ("edited", "ending"), [("README.md", ""), ("config.yaml", "-modified"), ("roll/new.py", "-modified")]
)
def test_a_checkout_is_modified_only_by_what_decides_a_run(tmp_path, head, edited, ending):
    (tmp_path / "roll").mkdir()
    (tmp_path / edited).write_text("second")
    assert current_commit(tmp_path) == head + ending


def test_without_git_there_is_no_commit(tmp_path, head, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert current_commit(tmp_path) is None


@pytest.mark.parametrize(
    ("origin", "expected"), [({"vcs_info": {"commit_id": "ab" * 20}}, "ab" * 6), ({}, None)]
)
def test_an_installation_has_pips_commit_and_not_that_of_a_repository_around_it(
    tmp_path, head, monkeypatch, origin, expected
):
    (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
    assert current_commit(tmp_path / "packaged") == expected


def test_a_run_that_is_reused_keeps_the_commit_that_trained_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stated = []
    for seeds, commit in enumerate([None, "aaa", "bbb"], 1):
        monkeypatch.setattr(train, "_COMMIT", commit)
        metrics = run_target(TINY, losses=["logistic"], seeds=seeds)
        stated.append(Results.parts("results")[0].plan.commit)
    assert metrics.query("noise == 'clean'").commit.fillna("").tolist() == ["", "aaa", "bbb"]
    assert stated == ["", "aaa, unrecorded", "aaa, bbb, unrecorded"]
