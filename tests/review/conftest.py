"""Folders that `compare` has filled, with the workflow's jobs run in this process."""

import shutil
import sys
from pathlib import Path

import pytest
from in_process import train_here
from own_tables import loans

import rollbench
from rollbench import cli
from rollbench.model import workflow_run


@pytest.fixture(scope="module", autouse=True)
def without_snakemake():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workflow_run, "train_and_report", train_here)
        yield


@pytest.fixture
def call(monkeypatch):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["roll-bench", *arguments])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code

    return call


@pytest.fixture(scope="session")
def table():
    """Loans with cells and a label that a page or a spreadsheet could run, and a row without a label."""
    table = loans(400, flipped=0.3).replace({"bad": "=bad"})
    table["name"] = [f"loan-{number:04}" for number in table.index]
    table["row"] = ['</script><img src=x onerror="document.title=1">, é\nand', "=1+1"] * 200
    table["copy"] = table.status.map({"=bad": "B", "ok": "A"})
    table.loc[2, "status"] = None
    return table


@pytest.fixture(scope="module")
def compared(table, tmp_path_factory, without_snakemake):
    home = tmp_path_factory.mktemp("compared")
    table.drop(columns="truth").to_csv(home / "my loans.csv", index=False)
    options = {"id": "name", "ignore": ["row", "copy"], "losses": ["logistic"], "seeds": 2}
    return rollbench.compare(home / "my loans.csv", "status", out=home / "out", **options).folder


@pytest.fixture
def folder(compared, tmp_path):
    return Path(shutil.copytree(compared, tmp_path / "out"))
