"""The job that embeds one part of a collection's images, in shards that outlive a killed job."""

import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from PIL import Image

from rollbench.base.device import claim_device, describe
from rollbench.base.errors import UserError
from rollbench.base.stamped import read_arrays, write_arrays
from rollbench.base.terminal import progress_bar
from rollbench.bench.jobs.job import Job
from rollbench.bench.sources.collection import Picture
from rollbench.bench.sources.embedding.backbones import BACKBONES, hub_model, revision_of
from rollbench.bench.sources.embedding.weights import load_weights
from rollbench.bench.sources.jobs import Embedding
from rollbench.bench.sources.registry import collections
from rollbench.embedding.embedder import Embedder, WholeImages, build_network, seeded_weights
from rollbench.embedding.image_models import load_image_model

SHARD_IMAGES = 2048
#: Pixels in a batch: few enough on a CPU to stay in its cache, and enough on a GPU to fill it.
_CPU_PIXELS, _GPU_PIXELS = 1 << 18, 1 << 23
_LARGEST_BATCH = 256

Item = TypeVar("Item")
Result = TypeVar("Result")


def run(settings: Embedding, job: Job) -> None:
    revision = revision_of(settings.backbone, settings.weights)
    if settings.earlier:
        arrays, stamp = read_arrays(settings.earlier)
        write_arrays(job.output, arrays, stamp | {"revision": revision})
        return
    weights = settings.weights.path if settings.weights else None
    embedder = load_embedder(settings.backbone, weights, settings.image_size)
    images = collections()[settings.collection].pictures(settings.images)
    with claim_device(settings.device) as device:
        embed_part(embedder.to(device), images, settings.images.path, job.output, job.threads, revision)


def load_embedder(backbone: str, weights: Path | None, image_size: int | None) -> Embedder:
    if model := hub_model(backbone):
        assert weights
        return load_image_model(model.library, weights, image_size)
    architecture = BACKBONES[backbone].architecture
    network = build_network(architecture)
    if weights:
        load_weights(network, weights, architecture)
    else:
        network.load_state_dict(seeded_weights(architecture), strict=False)
    assert image_size
    return WholeImages(architecture, network, image_size)


def batch_size(image_size: int, on_gpu: bool) -> int:
    return min(_LARGEST_BATCH, max(1, (_GPU_PIXELS if on_gpu else _CPU_PIXELS) // image_size**2))


def embed_part(
    embedder: Embedder,
    images: Iterator[Picture],
    origin: Path,
    output: Path,
    threads: int,
    revision: str = "",
) -> None:
    """Write the `names` and `features` of a part's images. `output` must be named after what decides it."""
    # Whole batches go to the threads, and torch gets one, so the number of threads changes no bit.
    torch.set_num_threads(1)
    folder = output.with_name(f".shards-{output.stem}")
    stamp = {"device": describe(embedder.device), "revision": revision}
    shards: list[Path] = []
    progress = progress_bar(desc=origin.name, unit=" images", delay=2)
    with progress, ThreadPoolExecutor(threads) as pool:
        for first in images:
            shards.append(folder / f"{len(shards):05}.npz")
            shard = chain([first], islice(images, SHARD_IMAGES - 1))
            if shards[-1].exists():
                progress.update(sum(1 for _ in shard))
                continue
            batches = []
            for batch in _embed(embedder, shard, origin, pool, ahead=threads + 1):
                batches.append(batch)
                progress.update(len(batch["names"]))
            write_arrays(shards[-1], _join(batches), stamp)
    if not shards:
        raise UserError(f"{origin} holds no PNG images.")
    write_arrays(output, _join([read_arrays(shard)[0] for shard in shards]), stamp)
    shutil.rmtree(folder)


def _pixels(embedder: Embedder, image: Picture, origin: Path) -> np.ndarray:
    try:
        return embedder.prepare(image.content)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        reason = "it is no PNG file" if isinstance(error, Image.UnidentifiedImageError) else error
        raise UserError(
            f"The image {image.name} in {origin} is corrupt ({reason}). Replace it or remove it."
        ) from None


def _embed(
    embedder: Embedder, images: Iterator[Picture], origin: Path, pool: ThreadPoolExecutor, ahead: int
) -> Iterator[dict[str, np.ndarray]]:
    size, on_gpu = embedder.image_size, embedder.device.type == "cuda"

    def decode(batch: list[Picture]) -> tuple[list[str], np.ndarray]:
        return [image.name for image in batch], np.stack(
            [_pixels(embedder, image, origin) for image in batch]
        )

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
