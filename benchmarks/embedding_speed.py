"""Embedding, from the archive to the stored features, beside the backbone's bare forward pass.

    python benchmarks/embedding_speed.py --cifar10 FOLDER_OR_ARCHIVE --radiographs PNG [PNG ...]

Speeds are images a second of CPU time on one thread: the best of a few rounds, taken in turn. "Bare" is
timm's network on tensors ready in memory. "Tuned" is that pass with the batch norms folded and
channels last, as embedding runs it. Weights do not change the speed, so the networks are untrained.
"""

import argparse
import tarfile
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch

from rollbench.bench.sources.collection import Collection, Places
from rollbench.bench.sources.collections.chestxray14 import ChestXray14
from rollbench.bench.sources.collections.cifar10n import Cifar10N, read_cifar
from rollbench.bench.sources.embedding.images import batch_size, embed_part
from rollbench.bench.sources.fetching.inputs import Input, local
from rollbench.embedding.embedder import WholeImages, build_network


def cifar_part(source: Path, count: int, folder: Path) -> Input:
    cifar = read_cifar(Cifar10N().image_parts(Places(sources={"cifar10": str(source)}))[0])
    records = np.column_stack(
        [cifar.classes[:count].astype(np.uint8), cifar.images[:count].reshape(count, -1)]
    )
    files = [folder / f"{name}.bin" for name in (*(f"data_batch_{n}" for n in range(1, 6)), "test_batch")]
    for file, batch in zip(files, np.array_split(records, len(files)), strict=True):
        batch.tofile(file)
    return Cifar10N().image_parts(Places(sources={"cifar10": str(folder)}))[0]


def radiograph_part(images: list[Path], count: int, folder: Path) -> Input:
    with tarfile.open(folder / "images.tar.gz", "w:gz", compresslevel=1) as archive:
        for number, image in enumerate(islice(cycle(images), count)):
            archive.add(image, f"images/{number}.png")
    return local(folder / "images.tar.gz")


def compare(
    source: Collection, architecture: str, size: int, part: Input, count: int, folder: Path, rounds: int
) -> None:
    embedder, plain = (
        WholeImages(architecture, build_network(architecture), size),
        build_network(architecture),
    )
    batches = torch.randn(count, 3, size, size).split(batch_size(size, on_gpu=False))
    channels_last = [batch.contiguous(memory_format=torch.channels_last) for batch in batches]
    work: dict[str, Callable[[], object]] = {
        "bare": lambda: [plain(batch) for batch in batches],
        "tuned": lambda: [embedder.network(batch) for batch in channels_last],
        "embedding": lambda: embed_part(
            embedder, source.pictures(part), part.path, folder / "features.npz", threads=1
        ),
    }
    speeds = dict.fromkeys(work, 0.0)
    for _ in range(rounds):
        for name, function in work.items():
            start = time.process_time()
            function()
            speeds[name] = max(speeds[name], count / (time.process_time() - start))
    bare, tuned, embedding = speeds.values()
    print(
        f"{source.title}, {architecture} at {size} px: bare {bare:.0f}/s, tuned {tuned:.0f}/s, embedding "
        f"{embedding:.0f}/s: {embedding / bare:.0%} of bare, {embedding / tuned:.0%} of tuned",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cifar10", type=Path, help="as `sources.cifar10`")
    parser.add_argument("--radiographs", type=Path, nargs="+", help="a few of NIH's 1,024 px images")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not (options.cifar10 or options.radiographs):
        parser.error("give --cifar10, --radiographs or both")
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch, torch.inference_mode():
        folder = Path(scratch)
        if options.cifar10:
            part = cifar_part(options.cifar10, 512, folder)
            compare(Cifar10N(), "resnet18", 64, part, 512, folder, options.rounds)
        if options.radiographs:
            part = radiograph_part(options.radiographs, 40, folder)
            for architecture in ("densenet121", "resnet18"):
                compare(ChestXray14(), architecture, 224, part, 40, folder, options.rounds)


if __name__ == "__main__":
    main()
