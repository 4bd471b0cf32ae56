"""Results that a release stored must open in every later one. Never regenerate a `version-N` folder."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from rollbench import storage
from rollbench.analysis import aggregate
from rollbench.errors import UserError
from rollbench.job import Job
from rollbench.learners.neural.features import read_runs


@pytest.mark.parametrize("version", range(1, storage.FORMAT_VERSION + 1))
def test_stored_runs_still_aggregate_to_their_metrics(version, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name(f"version-{version}"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    aggregate.run(Job({"plan": "plan.json", "folder": "results"}, Path("again.parquet")))
    stored = storage.read_table("results/metrics.parquet")[0].to_pandas()
    pd.testing.assert_frame_equal(pd.read_parquet("again.parquet")[stored.columns], stored)
    assert len(read_runs(next(Path("results/splits").rglob("*.npz")))) == len(stored) == 4


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        storage.write_table(tmp_path / "new.parquet", pa.table({"a": [1]}), {})
    with pytest.raises(UserError, match="Upgrade roll-bench"):
        storage.read_table(tmp_path / "new.parquet")


def test_a_damaged_result_is_named(tmp_path):
    (tmp_path / "cut.parquet").write_bytes(b"PAR1")
    with pytest.raises(UserError, match=r"cut\.parquet is damaged"):
        storage.read_table(tmp_path / "cut.parquet")
