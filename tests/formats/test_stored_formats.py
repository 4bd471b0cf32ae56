"""Results that a release stored must open in every later one. Never regenerate a `version-N` folder."""

import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from rollbench.base import stamped
from rollbench.base.errors import DamagedError, UserError
from rollbench.bench.conditions.runs import read_runs
from rollbench.bench.metrics.found_runs import aggregate_found


@pytest.mark.parametrize("version", range(1, stamped.FORMAT_VERSION + 1))
def test_stored_runs_still_aggregate_to_their_metrics(version, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name(f"version-{version}"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    aggregate_found(Path("results"), Path("again.parquet"))
    stored = stamped.read_table("results/metrics.parquet")[0].to_pandas()
    stored = stored.drop(
        columns="other_code", errors="ignore"
    )  # which any later change of the code turns true
    pd.testing.assert_frame_equal(pd.read_parquet("again.parquet")[stored.columns], stored)
    assert len(read_runs(next(Path("results/splits").rglob("*.npz")))) == len(stored) == 4


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(stamped, "FORMAT_VERSION", stamped.FORMAT_VERSION + 1)
        stamped.write_table(tmp_path / "new.parquet", pa.table({"a": [1]}), {})
    with pytest.raises(UserError, match=r"new\.parquet"):
        stamped.read_table(tmp_path / "new.parquet")


def test_a_damaged_result_is_named(tmp_path):
    (tmp_path / "cut.parquet").write_bytes(b"PAR1")
    with pytest.raises(DamagedError, match=r"cut\.parquet"):
        stamped.read_table(tmp_path / "cut.parquet")


def test_a_changed_value_in_a_table_is_noticed(tmp_path):
    values = pa.array([n * 0.7310585786 % 1 for n in range(2000)])
    stamped.write_table(path := tmp_path / "table.parquet", pa.table({"a": values}), {})
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    with pytest.raises(DamagedError):
        stamped.read_table(path)
