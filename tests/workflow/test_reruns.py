"""What a change reruns, and what it leaves alone."""

import os
import shutil
import time

import pytest
from projects import METRICS, Project

from rollbench.sources.tabular import _packaged

CODE = "workflow/rollbench"
DATASETS, LOSSES = ["haberman", "iris0"], ["gce", "mine"]


def jobs(losses=LOSSES, datasets=DATASETS, block="block-0"):
    return {(loss, dataset, block) for loss in losses for dataset in datasets}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("finished"),
        own_code=True,
        datasets=DATASETS,
        losses=LOSSES,
        seeds=10,
        sources={"keel": "keel"},
        loss_settings={"mine": {"import": "mine:loss"}},
    )
    (project.folder / "keel").mkdir()
    for name in DATASETS:
        shutil.copy(_packaged()[name], project.folder / "keel")
    (project.folder / "mine.py").write_text(
        "from powers import POWER\n\nloss = lambda s, y: ((s - y) ** POWER).mean()\n"
    )
    (project.folder / "powers.py").write_text("POWER = 2\n")
    project.run(METRICS)
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy_to(tmp_path / "project")


def test_comments_dates_order_and_places_rerun_nothing(project):
    project.edit(f"{CODE}/methods/gce.py", "class Method", "# A comment.\nclass Method")
    project.edit(f"{CODE}/training/fit.py", "The one trainer", "The only trainer")
    project.edit("config.yaml", "size: 1024, drop_remainder: false", "drop_remainder: false, size: 1024")
    project.config = dict(reversed(project.config.items())) | {
        "sources": {"keel": "moved"},
        "checkpoint_seconds": 7,
    }
    (project.folder / "keel").rename(project.folder / "moved")
    later = time.time() + 10
    for pattern in ("moved/*", "**/*.py", "*.yaml", "Snakefile"):
        for path in project.folder.glob(pattern):
            os.utime(path, (later, later))
    assert "Nothing to be done" in project.run(METRICS, "--dry-run")


def test_touching_an_intermediate_file_trains_nothing(project):
    for path in project.folder.glob("results/*/*/*.npz"):
        path.touch()
    assert project.would_train() == set()


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (f"{CODE}/methods/gce.py", "exp()) / k", "exp()) / k / 2", jobs(["gce"])),
        ("config.yaml", "k: 0.7", "k: 0.5", jobs(["gce"])),
        ("powers.py", "2", "4", jobs(["mine"])),
        (f"{CODE}/training/fit.py", "_BATCH = 1024", "_BATCH = 512", jobs()),
        (f"{CODE}/data/noise.py", "< rate", "<= rate", jobs()),
        ("keel/haberman.dat", "\n38,", "\n39,", jobs(datasets=["haberman"])),
    ],
)
def test_a_change_reruns_what_depends_on_it(project, file, old, new, expected):
    project.edit(file, old, new)
    assert project.would_train() == expected


def test_code_that_a_job_does_not_use_reruns_nothing(project):
    for file in ("roll/losses.py", "methods/focal.py", "training/image_models.py", "reporting/page.py"):
        with (project.folder / ("" if file.startswith("roll") else CODE) / file).open("a") as source:
            source.write("CHANGED = True\n")
    assert project.would_train() == set()


def test_a_new_loss_and_more_seeds_only_add_jobs(project):
    project.config |= {"losses": [*LOSSES, "mae"], "seeds": 12}
    assert project.would_train() == jobs(["mae"]) | jobs([*LOSSES, "mae"], block="block-1")


def test_aggregation_names_a_stale_result_without_snakemakes_records(project):
    project.edit("config.yaml", "k: 0.7", "k: 0.5")
    shutil.rmtree(project.folder / ".snakemake")
    printed = project.run(METRICS, fails=True)
    message = printed[printed.index("Error: ") : printed.index("RuleException")]
    assert "stale" in message and "haberman/gce" in message and "iris0/gce" in message
    assert "/mine" not in message

    project.run(METRICS, *message[message.rindex("--forcerun") :].splitlines()[0].split())
    assert all('"k":0.5' in text for text in project.metrics().query("loss == 'gce'")["job_settings"])
