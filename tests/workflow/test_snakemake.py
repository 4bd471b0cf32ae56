"""What the workflow relies on in Snakemake, on workflows that train nothing."""

import subprocess
import sys
from pathlib import Path

import pytest

from rollbench.bench.jobs.forcing import is_forced

FORCING = """
from rollbench.bench.jobs import forcing

onstart:
    forcing.pass_on(workflow.dag_settings)

rule all:
    input: "report"

rule draw_figures:
    input: "v-1.json"
    output: touch("report")

rule train_stack:
    output: touch("v-1.json"), touch("v-1.runs.parquet")
    shell: "printenv ROLL_BENCH_FORCED > forced"
"""
WAITING = """
from rollbench.bench.launch.for_rules import stop_idle_rounds

onstart:
    if config["lifted"]:
        stop_idle_rounds(workflow)

rule all:
    input: "1", "2", "3"

rule wait:
    output: touch("{number}")
    shell: "sleep 0.7"
"""


def snakemake(folder, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", "-c1", *arguments], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("-Rtrain_stack", True),
        ("--forcea", True),
        ("--profile profile", True),
        ("-pf ./v-1.runs.parquet", True),
        ("-f -R draw_figures --until train_stack", False),
    ],
)
def test_every_spelling_of_forcing_reaches_the_job(tmp_path, monkeypatch, arguments, expected):
    (tmp_path / "Snakefile").write_text(FORCING)
    (tmp_path / "profile").mkdir()
    (tmp_path / "profile/config.yaml").write_text("forcerun: [train_stack]")
    snakemake(tmp_path, *arguments.split())
    monkeypatch.setenv("ROLL_BENCH_FORCED", (tmp_path / "forced").read_text())
    assert is_forced("train_stack", Path("v-1.json")) == expected


@pytest.mark.parametrize("lifted", [False, True])
def test_the_scheduler_still_needs_its_workaround_and_still_takes_it(tmp_path, lifted):
    """If this fails without the workaround, Snakemake has mended its scheduler: delete `stop_idle_rounds`."""
    (tmp_path / "Snakefile").write_text(WAITING)
    printed = snakemake(tmp_path, "--verbose", "--scheduler", "greedy", "--config", f"lifted={lifted}")
    assert (printed.count("Resources before job selection") <= 4) == lifted


def test_snakemake_still_lists_unchanged_params_as_changed(tmp_path):
    """If this fails, Snakemake has mended that: take the warning out of docs/reproducibility.md."""
    (tmp_path / "Snakefile").write_text("rule one:\n    output: touch('made')\n    shell: 'true'\n")
    snakemake(tmp_path)
    assert "made" in snakemake(tmp_path, "--list-changes", "params").split()
