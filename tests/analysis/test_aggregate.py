import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from in_process import run_target
from projects import TINY
from sklearn.metrics import roc_auc_score, roc_curve

from rollbench.base.errors import DamagedError
from rollbench.base.stamped import FORMAT_VERSION, read_stamp, read_table, write_table
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.metrics import aggregate as aggregating
from rollbench.bench.metrics.aggregate import folder_rows
from rollbench.bench.metrics.curves import FPR_GRID, CurveCollector, read_curves
from rollbench.bench.metrics.found_runs import aggregate_found
from rollbench.bench.prepared import Prepared
from rollbench.bench.runs.keys import KEYS

BCE = Path("results/runs/controlled/haberman/bce/block-0")
CONFIG = {
    "losses": ["roll-aoc", "bce", "logistic"],
    "seeds": 3,
    "protocol_settings": {"controlled": {"epochs": 20}},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("trained"))
        run_target(TINY, CONFIG)
    return folder


@pytest.fixture(autouse=True)
def copy(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "copy"))


def aggregate():
    return run_target(TINY, CONFIG)


def stored(name):
    return pd.concat(map(pd.read_parquet, Path("results/runs").rglob(f"{name}.parquet")))


def with_changed_scores(change):
    """The metrics of bce's runs, as if its job had written other scores."""
    table, stamp = read_table(BCE / "scores.parquet")
    change(frame := table.to_pandas())
    write_table(BCE / "scores.parquet", pa.Table.from_pandas(frame), stamp)
    (BCE / "contents.json").unlink()
    return folder_rows(
        BCE, Prepared.load(stamp["settings"]["prepared"]), CurveCollector(), False
    ).to_pandas(), frame


@pytest.mark.parametrize("cells", [1 << 20, 130])
def test_stored_aucs_equal_scikit_learns_on_the_stored_scores(monkeypatch, cells):
    monkeypatch.setattr(aggregating, "_CELLS", cells)
    metrics = aggregate().set_index(KEYS)
    assert len(metrics) == 18 and metrics.expert_auc.isna().all()
    for key, run in stored("scores").groupby(KEYS):
        assert metrics.test_auc[key] == pytest.approx(roc_auc_score(run.label, run.score), abs=1e-12)


def test_the_experts_auc_counts_the_rows_that_they_read():
    def add_experts(frame):
        frame["expert_label"] = np.random.default_rng(0).integers(-1, 2, len(frame)).astype(np.int8)

    metrics, frame = with_changed_scores(add_experts)
    for key, run in frame[frame.expert_label >= 0].groupby(KEYS):
        assert metrics.set_index(KEYS).expert_auc[key] == pytest.approx(
            roc_auc_score(run.expert_label, run.score)
        )


def test_columns_from_the_history_follow_their_definitions():
    metrics = aggregate().set_index(KEYS)
    for key, run in stored("history").groupby(KEYS):
        row, error = metrics.loc[key], 1 - run.validation_auc
        assert row.flipped_gradient_share == pytest.approx(run.flipped_gradient_share.mean())
        assert row.loss_auc_gap == pytest.approx((run.validation_loss - error).abs().mean(), abs=1e-6)
        assert row.loss_auc_correlation == pytest.approx(
            run.validation_loss.corr(error), abs=1e-4, nan_ok=True
        )
    assert metrics.xs("logistic", level="loss").loss_auc_gap.isna().all()


def test_the_mean_curves_follow_from_the_stored_scores_and_history():
    aggregate()
    curves, key = read_curves("results"), ("controlled", "haberman", "bce", Condition("symmetric", 0.2))
    scores, history = (
        stored(name).query("loss == 'bce' and noise == 'symmetric'") for name in ("scores", "history")
    )
    rocs = [roc_curve(run.label, run.score, drop_intermediate=False)[:2] for _, run in scores.groupby("seed")]
    assert curves[*key, "tpr"] == pytest.approx(np.mean([np.interp(FPR_GRID, *roc) for roc in rocs], 0))
    assert curves[*key, "validation_auc"][-1] == pytest.approx(
        history.groupby("seed").validation_auc.last().mean()
    )


def test_rows_are_sorted_whatever_the_order_of_jobs_and_carry_provenance():
    metrics = aggregate()
    assert list(metrics.columns[:8]) == [*KEYS, "status", "test_auc"]
    assert metrics.equals(metrics.sort_values(KEYS, ignore_index=True))
    first, stamp = metrics.iloc[0], read_stamp(BCE / "runs.parquet")
    assert (first.format_version, first.device, first.folder) == (FORMAT_VERSION, "cpu", BCE.as_posix())
    assert (first.code_digest, first.data_checksum) == (stamp["code_digest"], stamp["data_checksum"])
    assert json.loads(first.job_settings)["training"]["epochs"] == 20 and json.loads(first.versions)["torch"]
    assert first.processor and not (first.is_sample or first.published or first.other_code)
    assert run_target(TINY, CONFIG, losses=CONFIG["losses"][::-1]).equals(metrics)


def test_trees_and_networks_get_the_same_rows_and_labels():
    assert (aggregate().groupby(KEYS[3:]).split_checksum.nunique() == 1).all()


def test_a_folders_runs_give_the_workflows_metrics_and_plan():
    metrics, plan = aggregate(), read_stamp("results/metrics.parquet")["plan"]
    aggregate_found(Path("results"), Path("again.parquet"))
    assert pd.read_parquet("again.parquet").equals(metrics)
    again = read_stamp("again.parquet")["plan"]
    assert all(again[key] == plan[key] for key in ("datasets", "losses", "protocols", "config"))


def test_failed_runs_keep_their_rows_and_get_no_score():
    Path("faulty.py").write_text("loss = lambda scores, labels: scores.sum() * float('nan')")
    faulty = {"losses": ["nan"], "loss_settings": {"nan": {"import": "faulty:loss"}}}
    metrics = run_target(
        TINY, faulty, loss_path=[str(Path.cwd())], noise={"symmetric": [], "asymmetric": [1]}
    )
    assert metrics.status.value_counts().to_dict() == {"diverged": 2, "lost-class": 2}
    assert metrics.test_auc.isna().all()


@pytest.mark.parametrize(
    ("column", "value", "status"), [("score", np.inf, "diverged"), ("label", 0, "lost-class")]
)
def test_a_run_whose_test_rows_cannot_be_scored_has_failed(column, value, status):
    def spoil_first_run(frame):
        frame.loc[(frame.noise == "clean") & (frame.seed == 0), column] = value

    metrics, _ = with_changed_scores(spoil_first_run)
    assert metrics.status.tolist() == [status] + ["ok"] * 5
    assert (metrics.test_flip_rate > 0).tolist() == [column == "label"] + [False] * 5


def test_a_damaged_result_is_named():
    (BCE / "history.parquet").write_text("cut short")
    with pytest.raises(DamagedError, match=r"block-0/history.parquet"):
        aggregate_found(Path("results"), Path("again.parquet"))
