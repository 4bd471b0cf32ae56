"""The job that embeds one source's texts, in shards that outlive a killed job."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from rollbench.base.device import claim_device, describe
from rollbench.base.stamped import read_arrays, write_arrays
from rollbench.base.terminal import progress_bar
from rollbench.bench.jobs.job import Job
from rollbench.bench.sources.collection import Files
from rollbench.bench.sources.embedding.backbones import revision_of
from rollbench.bench.sources.jobs import TextEmbedding
from rollbench.bench.sources.readers.text_sets.cutting import checksums
from rollbench.bench.sources.registry import collections
from rollbench.embedding.sentences import BenchmarkModel

SHARD_TEXTS = 512


def run(settings: TextEmbedding, job: Job) -> None:
    texts = collections()[settings.collection].texts(settings.source, Files(settings.inputs))
    torch.set_num_threads(1)  # The number of threads would show in the last bits.
    with claim_device(settings.device) as device:
        model = BenchmarkModel(settings.weights.path).to(device)
        embed_texts(
            model, texts, settings.source, job.output, revision_of(settings.backbone, settings.weights)
        )


def embed_texts(model: BenchmarkModel, texts: Sequence[str], name: str, output: Path, revision: str) -> None:
    """Write `features`, and the texts' checksums as `names`. `output` must be named after what decides it."""
    folder = output.with_name(f".shards-{output.stem}")
    stamp = {"device": describe(model.device), "revision": revision}
    # In order of length, so that a shard's batches need little padding.
    order = np.argsort([len(text) for text in texts], kind="stable")
    features = np.empty((len(texts), model.width), dtype=np.float32)
    with progress_bar(desc=name, total=len(texts), unit=" texts", delay=2) as progress:
        for start in range(0, len(texts), SHARD_TEXTS):
            rows, shard = order[start : start + SHARD_TEXTS], folder / f"{start:08}.npz"
            if shard.exists():
                progress.update(len(rows))
            else:
                embedded = model.embed([texts[row] for row in rows], progress.update)
                write_arrays(shard, {"features": embedded}, stamp)
            features[rows] = read_arrays(shard)[0]["features"]
    write_arrays(output, {"names": checksums(texts), "features": features}, stamp)
    shutil.rmtree(folder)
