import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up_results import grid, run_jobs, write_plan, write_results
from sklearn.metrics import roc_auc_score

from rollbench.analysis import records
from rollbench.errors import UserError
from rollbench.storage import KEYS, read_table, write_table

pytestmark = pytest.mark.usefixtures("workdir")


def aggregate():
    run_jobs("analysis.aggregate")
    return pd.read_parquet("results/metrics.parquet")


def stored(name):
    return pd.concat(map(pd.read_parquet, Path("results/runs").rglob(f"{name}.parquet")))


def overwrite_first_run(column, value):
    path = "results/runs/0/scores.parquet"
    table, stamp = read_table(path)
    frame = table.to_pandas()
    frame.loc[:59, column] = value
    write_table(path, table.from_pandas(frame), stamp)


@pytest.mark.parametrize("cells", [1 << 20, 130])
def test_stored_aucs_equal_scikit_learns_on_the_stored_scores(monkeypatch, cells):
    monkeypatch.setattr(records, "_CELLS", cells)
    write_results(grid(["pima", "chestxray14"]))
    metrics = aggregate().set_index(KEYS)
    assert len(metrics) == 24
    for key, run in stored("scores").groupby(KEYS):
        assert metrics.test_auc[key] == pytest.approx(roc_auc_score(run.label, run.score), abs=1e-12)
        read = run[run.expert_label >= 0]
        expert = roc_auc_score(read.expert_label, read.score) if len(read) else np.nan
        assert metrics.expert_auc[key] == pytest.approx(expert, nan_ok=True)


def test_columns_from_the_history_follow_their_definitions():
    write_results(grid())
    metrics = aggregate().set_index(KEYS)
    for key, run in stored("history").groupby(KEYS):
        assert metrics.flipped_gradient_share[key] == pytest.approx(run.flipped_gradient_share.mean())
    assert metrics.loss_auc_gap.to_numpy() == pytest.approx(0.03)
    assert metrics.loss_auc_correlation.to_numpy() == pytest.approx(1)


def test_rows_are_sorted_whatever_the_order_of_jobs_and_carry_provenance():
    plan = write_results(grid(["pima", "glass0"]), about={"glass0": {"sample": True}})
    metrics = aggregate()
    assert list(metrics.columns[:8]) == [*KEYS, "status", "test_auc"]
    assert metrics.equals(metrics.sort_values(KEYS, ignore_index=True))
    assert metrics.is_sample.tolist() == (metrics.dataset == "glass0").tolist()
    last = metrics.iloc[-1]
    assert (last.format_version, last.code_digest, last.data_checksum, last.device) == (
        1,
        "c0de",
        "da7a",
        "cpu",
    )
    assert json.loads(last.job_settings) == plan["jobs"][0]["settings"]
    assert json.loads(last.versions)["torch"] == "2.9"
    write_plan(plan | {"jobs": plan["jobs"][::-1]})
    assert aggregate().equals(metrics)


def test_failed_runs_keep_their_rows_and_get_no_score():
    write_results(
        grid(), lambda run: "diverged" if run["loss"] == "bce" else ["lost-class", "ok", "ok"][run["seed"]]
    )
    metrics = aggregate()
    assert metrics.status.value_counts().to_dict() == {"diverged": 6, "ok": 4, "lost-class": 2}
    assert metrics.test_auc.isna().equals(metrics.status != "ok")


@pytest.mark.parametrize(
    ("column", "value", "status"), [("score", np.inf, "diverged"), ("label", 0, "lost-class")]
)
def test_a_run_whose_test_rows_cannot_be_scored_has_failed(column, value, status):
    write_results(grid(losses=["bce"]))
    overwrite_first_run(column, value)
    metrics = aggregate()
    assert metrics.status.tolist() == [status] + ["ok"] * 5
    assert metrics.test_flip_rate.tolist() == [0.25 * (column == "label")] + [0] * 5


def test_stale_results_are_named_with_the_command_that_mends_them():
    plan = write_results(grid(["pima", "glass0"]))
    plan["jobs"][0]["code"] = "newer"
    plan["jobs"][1]["settings"]["training"] = {"epochs": 5}
    Path("results/runs/3/scores.parquet").unlink()
    write_plan(plan)
    with pytest.raises(UserError) as error:
        aggregate()
    heading, code, settings, missing, _, command = str(error.value).splitlines()
    assert heading == "3 results are stale:"
    assert code == "  results/runs/0/runs.parquet: its code has changed"
    assert settings == "  results/runs/1/runs.parquet: its settings have changed (training)"
    assert missing == "  results/runs/3/runs.parquet: a file is missing"
    assert command.split() == [
        *("snakemake", "--cores", "2", "--forcerun"),
        *(f"results/runs/{number}/runs.parquet" for number in (0, 1, 3)),
    ]
    assert not Path("results/metrics.parquet").exists()


def test_many_stale_results_are_listed_in_a_file_until_mended():
    plan = write_results(grid([f"set{n}" for n in range(7)], seeds=1))
    write_plan(plan | {"jobs": [job | {"code": "newer"} for job in plan["jobs"]]})
    with pytest.raises(UserError, match=r"--forcerun \$\(cat results/stale.txt\)"):
        aggregate()
    assert len(Path("results/stale.txt").read_text().split()) == 14
    write_plan(plan)
    aggregate()
    assert not Path("results/stale.txt").exists()


def test_a_damaged_result_is_named():
    write_results(grid())
    Path("results/runs/1/history.parquet").write_text("cut short")
    with pytest.raises(UserError, match=r"results/runs/1/history.parquet is damaged"):
        aggregate()
