"""The serving install: `load_model` and `predict`, without what trains."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

from rollbench.base.locations import ROOT

STORED = Path(__file__).parent / "version-2"


def test_it_follows_the_whole_projects_requirements():
    serving, whole = (
        tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        for folder in (ROOT / "serving", ROOT)
    )
    assert set(serving["dependencies"]) < set(whole["dependencies"])
    for field in ("name", "license", "requires-python", "scripts"):
        assert serving[field] == whole[field]


@pytest.mark.on_request
def test_it_predicts_from_a_table_with_text_in_under_600_megabytes(tmp_path):
    """pip needs a package index."""
    bare = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=bare, capture_output=True, text=True)

    run(sys.executable, "-m", "venv", "env").check_returncode()
    run(tmp_path / "env/bin/pip", "install", ROOT / "serving").check_returncode()
    command = tmp_path / "env/bin/roll-bench"
    rows = pd.read_csv(STORED / "rows.csv")
    rows.to_excel(tmp_path / "rows.xlsx", index=False)
    rows.to_csv(tmp_path / "rows.csv", sep=";", encoding="utf-16", index=False)
    for file in ("rows.csv", "rows.xlsx"):
        done = run(command, "predict", STORED, file, "--out", "scores.csv", "--reasons")
        assert done.returncode == 0, done.stderr
        scores = pd.read_csv(tmp_path / "scores.csv").drop(columns="reasons")
        pd.testing.assert_frame_equal(scores, pd.read_csv(STORED / "predictions.csv"), atol=1e-4)
    refused = run(command, "compare", "rows.csv", "--target", "outcome")
    assert refused.returncode == 1 and "Traceback" not in refused.stderr

    files = [path for path in (tmp_path / "env").rglob("*") if path.is_file() and not path.is_symlink()]
    size = sum(path.stat().st_size for path in files)
    print(f"{size / 1e6:.0f} MB")
    assert size < 600e6
