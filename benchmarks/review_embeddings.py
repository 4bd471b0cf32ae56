"""The frozen features that `real` gives its texts and images. Each source is embedded once, into a folder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rollbench.base.stamped import read_arrays
from rollbench.bench.sources.collection import Picture
from rollbench.embedding.model_files import ModelFiles

_ENGLISH = "all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
_MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
RESNET = ModelFiles(
    library="timm", name="timm/resnet18.a1_in1k", revision="491b427b45c94c7fb0e78b5474cc919aff584bbf"
)
_SIDE = 64


def of_texts(texts: Sequence[str], english: bool, file: Path) -> np.ndarray:
    if not file.exists():
        from rollbench.bench.sources.embedding.texts import embed_texts
        from rollbench.embedding.sentences import BenchmarkModel

        files = ModelFiles.named(_ENGLISH if english else _MULTILINGUAL)
        embed_texts(BenchmarkModel(files.folder()), texts, file.stem, file, files.revision)
    return read_arrays(file)[0]["features"]


def of_images(images: np.ndarray, file: Path) -> np.ndarray:
    if not file.exists():
        from rollbench.bench.sources.embedding.images import embed_part, load_embedder

        embedder = load_embedder("resnet18", RESNET.folder() / "model.safetensors", _SIDE)
        pictures = (Picture(str(row), pixels) for row, pixels in enumerate(images))
        embed_part(embedder, pictures, file, file, 1, RESNET.revision)
    return read_arrays(file)[0]["features"]
