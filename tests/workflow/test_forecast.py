"""What `everything` says before it starts."""

import re
import shutil
from types import SimpleNamespace

import pytest
from in_process import new_grid

from rollbench.base.errors import UserError
from rollbench.bench.launch import forecast
from rollbench.bench.launch.reports import Reports
from rollbench.bench.thesis import literature


@pytest.fixture
def told(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(free_gigabytes=1000, gpu=None, **config):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_gigabytes * 1e9))
        monkeypatch.setattr(forecast, "_gpu_name", lambda _: gpu)
        Reports(new_grid(datasets=["pima"], losses=["bce"], **config)).bundles("results/everything")
        return capsys.readouterr().err

    return run


def figure(pattern, words):
    return float(re.search(pattern, words)[1].replace(",", ""))


def test_it_gives_the_downloads_the_disk_the_hours_the_gpu_and_the_leak(told):
    on_cpu, on_gpu = told(), told(gpu="Made-up 9000")
    assert 45 < figure(r"About (\S+) GB", on_cpu) < figure(r"needs about (\S+) GB", on_cpu) < 50
    assert figure(r"(\S+) hours", on_cpu) > 10 * figure(r"(\S+) hours", on_gpu) > 0
    assert "no GPU" in on_cpu and "Made-up 9000" in on_gpu
    (leak,) = (line for line in on_cpu.splitlines() if "leak" in line)
    assert all(name in leak for name in ("xrv-nih", "chestxray14", "thesis")) and "controlled" not in leak
    assert "leak" not in told(everything={"protocols": ["controlled"]})


def test_a_disk_that_is_too_small_is_refused(told):
    with pytest.raises(UserError, match=r"40\.0 GB"):
        told(free_gigabytes=40)


def test_the_thesis_budget_that_the_report_quotes_is_the_protocols():
    catalogue = new_grid().catalogue
    trainings = [catalogue.training("thesis", "cifar10n", loss) for loss in ("roll-aoc", "bce")]
    assert [(one.first_epoch + one.patience, one.epochs) for one in trainings] == [
        literature.ROLL_EPOCHS,
        literature.OTHER_EPOCHS,
    ]
    assert 50_000 * catalogue.drawing("thesis", "cifar10n").split.shares[0] == literature.TRAINING_IMAGES
