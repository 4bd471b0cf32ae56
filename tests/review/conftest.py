"""Folders that `compare` has filled."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from own_tables import loans

import rollbench
from rollbench.base.locations import ROOT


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
def compared(table, tmp_path_factory):
    home = tmp_path_factory.mktemp("compared")
    table.drop(columns="truth").to_csv(home / "my loans.csv", index=False)
    options = {"id": "name", "ignore": ["copy"], "losses": ["logistic"]}
    return rollbench.compare(home / "my loans.csv", "status", out=home / "out", **options).folder


@pytest.fixture
def folder(compared, tmp_path):
    return Path(shutil.copytree(compared, tmp_path / "out"))


@pytest.fixture(scope="session")
def topics():
    """A table of four classes, and the truth. Of "science", four rows in ten are labelled "business"."""
    generator, names = np.random.default_rng(0), np.array(["business", "science", "sport", "world"], object)
    truth = generator.integers(4, size=700)
    table = pd.DataFrame(2.2 * np.eye(4)[truth] + generator.normal(size=(700, 4))).add_prefix("x")
    labels = np.where((truth == 1) & (generator.random(700) < 0.4), 0, truth)
    return table.assign(topic=names[labels]), names[truth]


@pytest.fixture(scope="session")
def topics_compared(topics, tmp_path_factory):
    return rollbench.compare(
        topics[0], "topic", losses=["logistic"], out=tmp_path_factory.mktemp("topics")
    ).folder


@pytest.fixture
def topics_folder(topics_compared, tmp_path):
    return Path(shutil.copytree(topics_compared, tmp_path / "out"))


@pytest.fixture
def follow(tmp_path, monkeypatch, call, capsys):
    """Do as a guide says, and pause wherever it shows what was printed."""
    monkeypatch.chdir(tmp_path)

    def follow(name):
        guide = (ROOT / "docs" / name).read_text()
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", guide, re.DOTALL | re.MULTILINE):
            if language == "python":
                Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
            elif language == "text":
                printed = capsys.readouterr().out
                assert "".join(re.findall("[a-z]", code)) in "".join(re.findall("[a-z]", printed))
                yield
            else:
                for program, *words in map(shlex.split, code.splitlines()):
                    assert runpy.run_path(words[0]) if program == "python" else call(*words) == 0

    return follow
