"""What a change trains again, and what it leaves alone. Finished runs are never lost."""

import logging
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from in_process import run_target, runs_trained
from projects import METRICS, TINY, Project, keel_file

from rollbench.base.errors import DamagedError
from rollbench.bench.planning import grid

CODE = "workflow/rollbench"
MINE = "from powers import POWER\n\nloss = lambda s, y: ((s - y) ** POWER).mean()\n"
IDENTITIES = """
import sys
sys.path[:0] = [".", "workflow"]
from rollbench.bench.experiment import catalogue, config, preparations
from rollbench.bench.planning import grid
names = grid.Grid(catalogue.Catalogue(config.load_config()))
for order in names.training_job("controlled", "haberman", "main", "block-0", "gce+roll-aoc+forest").orders:
    print(order.loss, order.identity("", ""))
embedded = preparations.preparation_of(names.catalogue, "controlled", "cifar10n-cat")
print("embedding", *(need for need in embedded.needs if "embeddings" in need))
"""


@pytest.fixture
def trains(tmp_path, monkeypatch, caplog):
    """Runs a config in this process, and counts the runs that each learner trained."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "rollbench")

    def run(**config):
        caplog.clear()
        run.metrics = run_target(TINY, {"losses": ["bce", "gce"]}, config)
        return runs_trained(caplog.text)

    assert run() == {"bce": 4, "gce": 4}
    run.first = run.metrics
    return run


def test_a_new_rate_seed_or_loss_trains_only_the_new_runs(trains):
    assert trains(noise={"symmetric": [0.1, 0.2]}) == {"bce": 2, "gce": 2}
    assert trains(seeds=3, losses=["bce", "mae"]) == {"bce": 2, "mae": 6}
    assert trains(seeds=3, noise={"symmetric": [0.1, 0.2]}) == {"bce": 1, "gce": 3}
    assert len(trains.metrics) == 18
    assert trains() == {}
    pd.testing.assert_frame_equal(trains.metrics, trains.first)


def test_a_changed_setting_and_its_reversal(trains):
    assert trains(loss_settings={"gce": {"params": {"k": 0.5}}}) == {"gce": 4}
    assert trains(protocol_settings={"controlled": {"split": {"shuffle": False}}}) == {"bce": 4, "gce": 4}
    assert trains() == {}
    pd.testing.assert_frame_equal(trains.metrics, trains.first)
    scores = pd.concat(map(pd.read_parquet, Path("results/runs").rglob("scores.parquet")))
    assert len(scores) == trains.metrics["n_test"].sum()


def test_other_code_is_announced_with_the_command_that_needs_no_training(trains, monkeypatch, capsys):
    usual = grid.digest_of
    monkeypatch.setattr(grid, "digest_of", lambda one: "other" if one.method == "gce" else usual(one))
    assert trains() == {"gce": 4}
    assert re.search(r"\b4 .*roll-bench report results", capsys.readouterr().err)


def test_a_table_saved_with_crlf_trains_nothing_but_a_changed_value_does(trains):
    rows = ["a,b,y", *(f"{n % 7},{n * 0.37 % 3:.2f},{int(n % 4 == 0)}" for n in range(80))]
    config = {"datasets": [], "losses": ["bce"], "tables": {"mine": {"path": "t.csv", "target": "y"}}}
    for text, expected in (
        ("\n".join(rows), {"bce": 4}),
        ("\r\n".join(rows), {}),
        ("\n".join(rows).replace("0.37", "0.73"), {"bce": 4}),
    ):
        Path("t.csv").write_bytes(text.encode())
        assert trains(**config) == expected


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 0xFF
    path.write_bytes(content)


DAMAGE = {"flipped": flip_a_byte, "cut": lambda path: os.truncate(path, 99), "deleted": Path.unlink}


@pytest.mark.parametrize("name", ["runs.parquet", "scores.parquet", "history.parquet", "contents.json"])
def test_a_damaged_result_is_named_and_trained_again(trains, capsys, name):
    file = Path("results/runs/controlled/haberman/gce/block-0", name)
    for kind, damage in DAMAGE.items():
        damage(file)
        assert trains() == {"gce": 4}
        assert (str(file) in capsys.readouterr().err) or (kind, name) == (
            "deleted",
            "contents.json",
        )
        assert trains.metrics["test_auc"].equals(trains.first["test_auc"])


@pytest.mark.parametrize("ending", ["json", "scores.parquet"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_a_jobs_own_damaged_file_is_replaced_from_the_shelf(trains, ending, kind):
    for file in Path("results/trained").rglob(f"*.{ending}"):
        DAMAGE[kind](file)
    assert trains() == {}
    pd.testing.assert_frame_equal(trains.metrics, trains.first)


@pytest.mark.parametrize("folder", ["prepared", "splits"])
@pytest.mark.parametrize("kind", ["flipped", "cut"])
def test_a_damaged_array_file_is_noticed(trains, folder, kind):
    (file,) = Path("results", folder).rglob("*.npz")
    DAMAGE[kind](file)
    with pytest.raises(DamagedError, match=file.name):
        trains(losses=["mae"])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("finished"),
        own_code=True,
        losses=["gce", "mine"],
        sources={"keel": "keel"},
        loss_settings={"mine": {"import": "mine:loss"}},
    )
    (project.folder / "keel").mkdir()
    shutil.copy(keel_file("haberman"), project.folder / "keel")
    (project.folder / "mine.py").write_text(MINE)
    (project.folder / "powers.py").write_text("POWER = 2\n")
    assert project.trains() == {"gce": 4, "mine": 4}
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy_to(tmp_path / "project")


def test_comments_messages_dates_order_and_places_rerun_nothing(project):
    project.edit(f"{CODE}/learners/neural/losses/gce.py", "class Method", "# A comment.\nclass Method")
    project.edit(f"{CODE}/learners/neural/losses/imported.py", "has no gradient", "lacks a gradient")
    project.edit("config.yaml", "size: 1024, drop_remainder: false", "drop_remainder: false, size: 1024")
    moved = {"sources": {"keel": "moved"}, "checkpoint_seconds": 7}
    project.config = dict(reversed(project.config.items())) | moved
    (project.folder / "keel").rename(project.folder / "moved")
    later = time.time() + 10
    for pattern in ("moved/*", "**/*.py", "*.yaml", "Snakefile", "results/**/*.npz"):
        for path in project.folder.glob(pattern):
            os.utime(path, (later, later))
    assert "Nothing to be done" in project.run(METRICS, "--dry-run")


def test_a_typo_in_a_users_loss_and_its_reversal_lose_nothing(project):
    before = project.metrics()
    project.edit("mine.py", ".mean()", ".maen()")
    assert "maen" in project.run(METRICS, fails=True)
    project.edit("mine.py", ".maen()", ".mean()")
    assert project.trains() == {}
    pd.testing.assert_frame_equal(project.metrics(), before)


def test_an_edited_helper_is_noticed_without_snakemakes_records(project):
    project.edit("powers.py", "2", "4")
    shutil.rmtree(project.folder / ".snakemake")
    before = project.metrics()
    assert project.trains() == {"mine": 4}
    assert list(project.metrics()["test_auc"] == before["test_auc"])[:4] == [True] * 4
    assert not project.metrics()["test_auc"].equals(before["test_auc"])


def test_a_forced_slice_trains_again_and_the_main_metrics_follow(project):
    before = pd.read_parquet(project.folder / METRICS).seconds
    for folder in ("logs", "trained"):
        shutil.rmtree(project.folder / "results" / folder)
    project.run(
        own := "results/slices/haberman/metrics.parquet",
        "--config",
        "losses=[gce]",
        "seeds=1",
        "-Rtrain_stack",
    )
    assert project.runs_logged() == {"gce": 2}
    assert project.trains() == {}
    after = pd.read_parquet(project.folder / METRICS)
    assert list(after.seconds != before) == list((after.loss == "gce") & (after.seed == 0))
    assert set(pd.read_parquet(project.folder / own).seconds) <= set(after.seconds)


def files_of(project):
    """All but what Snakemake writes at every call."""
    kept = [*project.folder.glob("results/**/*"), *project.folder.glob(".snakemake/plans/**/*")]
    return {path: path.stat().st_mtime_ns for path in kept}


def test_a_dry_run_changes_nothing_and_a_run_then_replaces_what_is_lost(project):
    (project.folder / "results/runs/controlled/haberman/gce/block-0/scores.parquet").unlink()
    before, metrics = files_of(project), project.metrics()
    planned = project.run(METRICS, "--dry-run", "--config", "losses=[gce,mae]")
    assert set(re.findall(r"Training (\S+)", planned)) == {"gce", "mae"}
    assert files_of(project) == before
    assert project.trains() == {"gce": 4}
    pd.testing.assert_frame_equal(project.metrics(), metrics)
    assert "Nothing to be done" in project.run(METRICS, "--dry-run")


def test_a_damaged_prepared_file_is_made_again_by_repeating_the_command(project):
    (file,) = project.folder.glob("results/prepared/**/*.npz")
    flip_a_byte(file)
    project.config |= {"losses": ["gce", "logistic"]}
    assert file.name in project.run(METRICS, fails=True) and not file.exists()
    assert project.trains() == {"logistic": 4}


def identities(project):
    printed = subprocess.check_output([sys.executable, "-c", IDENTITIES], cwd=project.folder, text=True)
    return set(printed.splitlines())


def test_moving_or_renaming_a_module_trains_nothing(project):
    before, code = identities(project), project.folder / CODE
    (code / "elsewhere").mkdir()
    (code / "elsewhere/__init__.py").write_text('"""A new room."""')
    (code / "learners/neural/fit.py").rename(code / "elsewhere/trainer.py")
    (code / "learners/neural/mlp_kernels.py").rename(code / "learners/neural/a_kernels.py")
    (code / "embedding/pixels.py").rename(code / "elsewhere/decoding.py")
    renamed = {
        "learners.neural.fit ": "elsewhere.trainer ",
        "mlp_kernels": "a_kernels",
        "embedding.pixels ": "elsewhere.decoding ",
    }
    for path in code.rglob("*.py"):
        source = path.read_text()
        for old, new in renamed.items():
            source = source.replace(old, new)
        path.write_text(source)
    assert identities(project) == before


def test_code_reruns_only_what_uses_it(project):
    before = identities(project)
    for files, expected in {
        ("learners/neural/losses/focal.py", "learners/neural/image_models.py", "bench/report/page.py"): set(),
        (
            "bench/sources/fetching/download.py",
            "bench/sources/collections/keel.py",
            "bench/conditions/noise.py",
            "bench/runs/train.py",
        ): set(),
        ("learners/neural/losses/gce.py",): {"gce"},
        ("../../roll/losses.py",): {"roll-aoc"},
        ("learners/neural/fit.py",): {"gce", "roll-aoc"},
        ("learners/forest.py", "embedding/embedder.py"): {"forest", "embedding"},
    }.items():
        for file in files:
            with (project.folder / CODE / file).open("a") as source:
                source.write("CHANGED = True\n")
        after = identities(project)
        assert {line.split()[0] for line in after - before} == expected, files
        before = after
