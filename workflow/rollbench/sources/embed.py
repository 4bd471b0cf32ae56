"""Embedding one archive's images with a frozen backbone, in shards that outlive a killed job."""

import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from tqdm import tqdm

from rollbench.sources import radiographs
from rollbench.sources.backbones import Embedder
from rollbench.sources.cifar10 import read_cifar
from rollbench.errors import UserError
from rollbench.job import Job
from rollbench.storage import read_arrays, write_arrays
from rollbench.device import claim_device, describe

SHARD_IMAGES = 2048
#: Pixels in a batch: few enough on a CPU to stay in its cache, and enough on a GPU to fill it.
_CPU_PIXELS, _GPU_PIXELS = 1 << 18, 1 << 23
_LARGEST_BATCH = 256

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Decoded(NamedTuple):
    name: str
    pixels: np.ndarray


_Image = _Decoded | radiographs.Radiograph


def run(job: Job) -> None:
    weights = job.paths["weights"] and Path(job.paths["weights"])
    embedder = Embedder(job.settings["architecture"], weights, job.settings["image_size"])
    with claim_device(job.paths["device"]) as device:
        embed_part(embedder.to(device), job.paths["images"], job.output, job.threads)


def batch_size(image_size: int, on_gpu: bool) -> int:
    return min(_LARGEST_BATCH, max(1, (_GPU_PIXELS if on_gpu else _CPU_PIXELS) // image_size**2))


def embed_part(embedder: Embedder, part: Mapping[str, Any], output: Path, threads: int) -> None:
    """Write the `names` and `features` of a part's images. `output` must be named after what decides it."""
    # Whole batches go to the threads, and torch gets one, so the number of threads changes no bit.
    torch.set_num_threads(1)
    folder = output.with_name(f".shards-{output.stem}")
    stamp = {"device": describe(embedder.mean.device)}
    shards: list[Path] = []
    images = _images(part)
    interval = 0.5 if sys.stderr.isatty() else 30
    progress = tqdm(desc=output.stem.rpartition("-")[0], unit=" images", delay=2, mininterval=interval)
    with progress, ThreadPoolExecutor(threads) as pool:
        for first in images:
            shards.append(folder / f"{len(shards):05}.npz")
            shard = chain([first], islice(images, SHARD_IMAGES - 1))
            if shards[-1].exists():
                progress.update(sum(1 for _ in shard))
                continue
            batches = []
            for batch in _embed(embedder, shard, pool, ahead=threads + 1):
                batches.append(batch)
                progress.update(len(batch["names"]))
            write_arrays(shards[-1], _join(batches), stamp)
    if not shards:
        raise UserError(f"{part.get('archive') or part.get('folder')} holds no PNG images.")
    write_arrays(output, _join([read_arrays(shard)[0] for shard in shards]), stamp)
    shutil.rmtree(folder)


def _images(part: Mapping[str, Any]) -> Iterator[_Image]:
    if "cifar" in part:
        return (_Decoded(str(row), pixels) for row, pixels in enumerate(read_cifar(part["cifar"]).images))
    return radiographs.stream(part)


def _embed(
    embedder: Embedder, images: Iterator[_Image], pool: ThreadPoolExecutor, ahead: int
) -> Iterator[dict[str, np.ndarray]]:
    size, on_gpu = embedder.image_size, embedder.mean.is_cuda

    def decode(batch: list[_Image]) -> tuple[list[str], np.ndarray]:
        pixels = [i.pixels if isinstance(i, _Decoded) else np.asarray(i.decode(size))[None] for i in batch]
        return [image.name for image in batch], np.stack(pixels)

    def forward(names: list[str], pixels: np.ndarray) -> dict[str, np.ndarray]:
        features = embedder(torch.from_numpy(pixels)).cpu().numpy()
        if not np.isfinite(features).all():
            raise UserError(
                f"The backbone gives NaN or infinity near the image {names[0]}. Check its weights."
            )
        return {"names": np.array(names), "features": features}

    batches = iter(lambda: list(islice(images, batch_size(size, on_gpu))), [])
    if on_gpu:
        return (forward(*decoded) for decoded in _map_ahead(decode, batches, pool, ahead))
    return _map_ahead(lambda batch: forward(*decode(batch)), batches, pool, ahead)


def _map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], pool: ThreadPoolExecutor, ahead: int
) -> Iterator[Result]:
    """As `pool.map`, which would read the whole archive into memory first."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(pool.submit(function, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _join(pieces: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in ("names", "features")}
