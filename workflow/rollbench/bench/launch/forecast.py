"""What a long run will take, said before it starts: the disk, the hours, the GPU, and any leak."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from rollbench.base.errors import UserError
from rollbench.base.wording import as_size, listed
from rollbench.bench.experiment.catalogue import grid_size
from rollbench.bench.launch.notices import pending_preparations
from rollbench.bench.planning.grid import Grid
from rollbench.bench.runs.orders import TrainingJob
from rollbench.bench.runs.shelf import contents_of
from rollbench.bench.sources.embedding.backbones import leak_warning
from rollbench.bench.sources.registry import collections, megabytes_left, still_to_download
from rollbench.learners.switches import Training


class Speeds(NamedTuple):
    """A second's work, from docs/measurements.md. A GPU's embedding speed is a guess."""

    #: Through the small network, in training.
    images: float
    #: Of an MLP, forward and backward.
    multiplications: float
    #: Through DenseNet-121 at 224 px, from their archives.
    embedded_images: float


_TWO_CORES, _GPU = Speeds(3600, 5e10, 20), Speeds(250_000, 5e11, 100)
#: Two cores' seconds for one run on a small table, where the steps cost more than the arithmetic.
_SMALL_RUN_SECONDS = 0.15
#: A pooled embedding's width, and the bytes of a test row's score and of its copy.
_FEATURES, _BYTES_A_SCORE = 1024, 16


class _Needs(NamedTuple):
    seconds: float
    megabytes: float


def _gpu_name(device: str) -> str | None:
    if device == "cpu":
        return None
    import torch

    return torch.cuda.get_device_name() if torch.cuda.is_available() else None


def _epochs(training: Training) -> float:
    """With a patience, training tends to end after about twice as many epochs."""
    return min(training.epochs, training.first_epoch + 2 * (training.patience or training.epochs))


def _seconds_a_run(training: Training, rows: float, speeds: Speeds) -> float:
    passes = rows * _epochs(training) * grid_size(training.grid)
    if training.model.kind != "mlp":
        return passes / speeds.images
    widths = [_FEATURES, *(_FEATURES if width == "input" else width for width in training.model.hidden)]
    return 3 * passes * sum(n * m for n, m in pairwise(widths)) / speeds.multiplications


def _of_training(grid: Grid, job: TrainingJob, speeds: Speeds) -> _Needs:
    splits = grid.split_job(job.protocol, job.dataset, job.sampling, job.block)
    runs, rows = len(splits.seeds) * len(splits.conditions), collections()[job.collection].full_size
    if not rows:
        return _Needs(runs * len(job.orders) * _SMALL_RUN_SECONDS, 0.01 * runs * len(job.orders))
    trained_on = rows * splits.drawing.split.shares[0]
    seconds = sum(_seconds_a_run(order.training, trained_on, speeds) for order in job.orders)
    return _Needs(runs * seconds, runs * len(job.orders) * rows / 3 * _BYTES_A_SCORE / 1e6)


def _is_shelved(job: TrainingJob) -> bool:
    """As far as can be told without the data."""
    found = ((contents_of(job.folder(order)), order) for order in job.orders)
    return all(contents and contents.code == order.code for contents, order in found)


def forecast(grid: Grid, jobs: Sequence[TrainingJob]) -> Iterator[str]:
    """Of the jobs that are still to run. A disk that is too small is refused."""
    if not jobs:
        return
    gpu = _gpu_name(grid.config.device)
    speeds = _GPU if gpu else _TWO_CORES
    needs = [_of_training(grid, job, speeds) for job in jobs if not _is_shelved(job)]
    preparations = pending_preparations(grid.catalogue, jobs)
    for preparation in preparations:
        rows = collections()[preparation.data.collection].full_size
        waiting = [file for file in preparation.embeddings if not Path(file).exists()]
        to_embed = rows * len(waiting) / max(len(preparation.embeddings), 1)
        needs.append(_Needs(to_embed / speeds.embedded_images, 4 * _FEATURES * (rows + to_embed) / 1e6))
    downloads = still_to_download(file for one in preparations for file in one.downloads)
    megabytes = megabytes_left(downloads) + sum(need.megabytes for need in needs)
    free = shutil.disk_usage("results" if Path("results").exists() else ".").free / 1e6
    if megabytes > free:
        raise UserError(
            f"This run needs about {as_size(megabytes)} of disk, and {as_size(free)} is free. Make room, run "
            "it on another disk with --directory, or name the copies that you have in `sources`."
        )
    if not downloads:
        yield "Nothing will be downloaded."
    yield f"It needs about {as_size(megabytes)} of disk, and {as_size(free)} is free."
    hours = float(f"{sum(need.seconds for need in needs) / 3600:.2g}")
    if gpu:
        yield f"It found a GPU, {gpu}. On one such as the H100, expect roughly {hours:,g} hours."
    else:
        found = "`device` is cpu" if grid.config.device == "cpu" else "It found no GPU on this machine"
        yield f"{found}. On two cores, expect roughly {hours:,g} hours."
    yield from _leaks(grid, jobs)


def _leaks(grid: Grid, jobs: Sequence[TrainingJob]) -> Iterator[str]:
    affected: dict[str, dict[str, None]] = {}
    for job in jobs:
        backbone = grid.catalogue.switches(job.protocol, job.dataset).backbone
        if backbone and (warning := leak_warning(backbone)):
            affected.setdefault(warning, {})[f"{job.dataset} under {job.protocol}"] = None
    for warning, results in affected.items():
        yield f"{warning} That concerns {listed(list(results))}."
    if not affected:
        yield "No backbone is known to have been trained on the images that it embeds."
