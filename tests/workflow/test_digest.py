"""The code digest covers what a job really imports, and a cluster's job can find its own step."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from image_fixtures import make_sources
from projects import TINY
from small_runs import DEFAULTS, catalogue

from rollbench.experiment import digest, planner
from rollbench.experiment.jobs import training_steps
from rollbench.experiment.targets import report_step

RUN_AND_LIST = """
import sys, rollbench.job
assert rollbench.job.main() == 0
print(*(name for name in sys.modules if name.partition(".")[0] in ("roll", "rollbench")))
"""


def all_steps(step):
    return {key: value for need in step.needs for key, value in all_steps(need).items()} | {step.output: step}


@pytest.fixture
def digests_list_their_modules(monkeypatch):
    monkeypatch.setattr(digest, "fingerprint", ",".join)
    digest.code_digest.cache_clear()
    yield
    digest.code_digest.cache_clear()


@pytest.mark.usefixtures("digests_list_their_modules")
@pytest.mark.parametrize(("dataset", "loss"), [("haberman", "roll-aoc"), ("cifar10n", "bce")])
def test_the_digest_covers_what_a_job_imports(dataset, loss, tmp_path):
    sources = {key: str(path) for key, path in make_sources(tmp_path).items()}
    names = catalogue(**TINY, sources=sources, dataset_settings={"cifar10n": {"epochs": 1}})
    for step in all_steps(training_steps(names, "controlled", dataset, loss)[0]).values():
        options = ["--settings", json.dumps(step.settings), "--paths", json.dumps(step.paths), "--log", "log"]
        command = [sys.executable, "-c", RUN_AND_LIST, step.module, "--output", step.output, *options]
        imported = set(subprocess.check_output(command, cwd=tmp_path, text=True).split())
        assert step.module in imported
        assert imported <= set(step.code.split(","))


def test_every_form_of_import_is_followed(tmp_path):
    sources = {
        "top.py": "import pack.one\nimport numpy\ndef f():\n    from lazy import name",
        "lazy.py": "",
        "unused.py": "",
        "pack/__init__.py": "from . import two",
        "pack/one.py": "from .three import *",
        "pack/two.py": "",
        "pack/three.py": "",
    }
    (tmp_path / "pack").mkdir()
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    used = digest.modules_used(["top"], (str(tmp_path),))
    assert set(used) == {"top", "lazy", "pack", "pack.one", "pack.two", "pack.three"}


def test_any_step_can_be_found_from_its_output_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(planner, "job_python", lambda under_conda: [])
    config = DEFAULTS | {"datasets": ["pima"], "losses": ["bce"], "sources": {"keel": "official"}}
    workflow = SimpleNamespace(deployment_settings=SimpleNamespace(deployment_method=[]), dag=None)
    steps = all_steps(report_step(catalogue(**config), "results/everything"))
    one_of_each = {
        step.output.rpartition("/")[0].split("/controlled")[0]: step for step in steps.values() if step.module
    }
    for step in one_of_each.values():
        assert planner.Planner(config, workflow).step(step.output) == step
