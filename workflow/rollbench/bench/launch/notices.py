"""What users should hear before any job starts."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rollbench.base.errors import DamagedError, UserError
from rollbench.base.stamped import read_table
from rollbench.base.wording import how_to_install, listed
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import load_config
from rollbench.bench.experiment.preparations import preparation_of
from rollbench.bench.jobs.digest import defines_callable, find_module
from rollbench.bench.runs.keys import without_recipe
from rollbench.bench.runs.orders import Order, TrainingJob
from rollbench.bench.runs.shelf import contents_of, damaged_files, versions_of
from rollbench.bench.sources.fetching.inputs import DOWNLOAD_FOLDER
from rollbench.bench.sources.jobs import Preparation
from rollbench.bench.sources.registry import announce_downloads, still_to_download
from rollbench.learners.loading import build_learner
from rollbench.learners.named import IMPORTED
from rollbench.learners.switches import Training

#: What starts a line that the progress bar must not hide.
NOTE = "Note: "
#: What starts the line with the path of a report.
PAGE = "The report: "


def _checked_part(training: Training) -> list[object]:
    """What a learner may refuse. A schedule must also end before training can."""
    budget = [training.epochs, training.patience] if "schedule_every" in training.params else []
    return [training.method, training.import_path, training.params, training.grid, *budget]


@contextmanager
def _without_bytecode() -> Iterator[None]:
    """A dry run leaves no __pycache__ beside the user's module."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


def _is_plainly_a_loss(training: Training, folders: Sequence[str]) -> bool:
    """Such a one is left to its job, since importing it would load torch and run the user's code here."""
    module, _, name = (training.import_path or "").partition(":")
    if training.method != IMPORTED:
        return False
    path = find_module(module, tuple(folders))
    return module.partition(".")[0] in ("torch", "roll") or bool(path and defines_callable(path, name))


def check_changed_learners(jobs: Sequence[TrainingJob]) -> None:
    """Build each learner that the user has brought or changed, so that a mistake in it stops no job.

    That imports torch, which the packaged parameters are not worth. Their jobs check them in any case.
    """
    if not jobs:
        return
    packaged = Catalogue(load_config())
    tried = {
        (job.protocol, without_recipe(one.loss)): (job, one.training) for job in jobs for one in job.orders
    }
    for (protocol, loss), (job, training) in tried.items():
        names = (
            protocol if protocol in packaged.protocols else "controlled",
            job.dataset if job.dataset in packaged.datasets else next(iter(packaged.datasets)),
            loss if loss in packaged.losses else next(iter(packaged.losses)),
        )
        is_changed = _checked_part(training) != _checked_part(packaged.training(*names))
        if is_changed and not _is_plainly_a_loss(training, job.resources.loss_path):
            with _without_bytecode():
                build_learner(training, job.resources)


def _runs_of_other_code(folder: Path, order: Order) -> int:
    if not (folder / "runs.parquet").exists() or any(c.code == order.code for _, c in versions_of(folder)):
        return 0
    if contents := contents_of(folder):
        return len(contents.runs) if contents.code != order.code else 0
    try:
        return len(read_table(folder / "runs.parquet", ["seed"])[0])
    except DamagedError:
        return 0


def notices(catalogue: Catalogue, jobs: Sequence[TrainingJob]) -> Iterator[str]:
    """Of the jobs that are still to run."""
    folders = {job.folder(order): order for job in jobs for order in job.orders}
    for file in (file for folder in folders for file in damaged_files(folder)):
        yield f"{file} is damaged or missing, so its runs will be trained again."
    if count := sum(_runs_of_other_code(folder, order) for folder, order in folders.items()):
        yield (
            f"{count:,} finished runs came from other code, such as an earlier release, and this command "
            "trains them again. The old ones move to results/superseded. To get the report from them as they "
            "are, with no training, run: roll-bench report results"
        )
    downloads = [file for one in pending_preparations(catalogue, jobs) for file in one.downloads]
    if sentence := announce_downloads(downloads):
        yield sentence


def of_skipped(catalogue: Catalogue, skipped: Sequence[str]) -> str:
    remedy = how_to_install(*(str(catalogue.losses[loss].extra) for loss in skipped))
    return f"This leaves out {listed(skipped)}, for want of their packages. {remedy}"


def pending_preparations(catalogue: Catalogue, jobs: Sequence[TrainingJob]) -> list[Preparation]:
    by_file = {job.prepared: job for job in jobs if not Path(job.prepared).exists()}
    return [preparation_of(catalogue, job.protocol, job.dataset) for job in by_file.values()]


def check_backbones(catalogue: Catalogue, jobs: Sequence[TrainingJob]) -> None:
    """Ask the hub for each backbone that is still to come from there, before any job starts."""
    preparations = pending_preparations(catalogue, jobs)
    for one in preparations:
        if one.lacks_a_package:
            raise UserError(f"The backbone {one.data.backbone} needs the extra hf. {how_to_install('hf')}")
    of_texts = {one.data.backbone for one in preparations if not one.parts}
    files = [file for one in preparations for file in one.downloads]
    for path, download in still_to_download(files).items():
        is_mirrored = path.as_posix().removeprefix(DOWNLOAD_FOLDER) in catalogue.places.mirrors
        if not is_mirrored and all(url.startswith("hf://") for url in download.urls):
            from rollbench.bench.sources.fetching.hub import check_available

            check_available(download.source, of_images=download.source not in of_texts)
