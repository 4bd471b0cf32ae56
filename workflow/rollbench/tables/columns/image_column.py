"""A column of paths to images, which a frozen network turns into features."""

import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from rollbench.base.terminal import progress_bar
from rollbench.embedding.model_files import ModelFiles
from rollbench.tables.columns.column_features import Feature
from rollbench.tables.reading.cells import Column
from rollbench.tables.reading.image_folder import is_image_name

if TYPE_CHECKING:
    from rollbench.embedding.embedder import Embedder

DEFAULT_BACKBONE = "timm:resnet18.a1_in1k"
MOST_PIXELS = 64_000_000
#: Pillow would hand some other formats to outside programs.
_FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF"]
_IMAGES_AT_ONCE, _SAMPLED_CELLS = 16, 200


def names_images(column: Column) -> bool:
    levels = column.levels[1]
    return len(levels) > 2 and sum(map(is_image_name, levels)) > 0.8 * len(levels)


def finds_images(column: Column, folder: Path) -> bool:
    """Names of files that are elsewhere only identify their rows."""
    _, cells = _cells(column)
    return any(_exists(path_of(folder, cell)) for cell in cells[:: len(cells) // _SAMPLED_CELLS + 1])


def _cells(column: Column) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the different paths, or -1. Unlike categories, paths differ by their case."""
    filled = column.levels[0] >= 0
    used, among_used = np.unique(column.codes[filled], return_inverse=True)
    places = np.full(len(filled), -1)
    places[filled] = among_used
    return places, column.distinct.take(used).to_pylist()


def path_of(folder: Path, cell: str) -> Path:
    # A table that was made on Windows has backslashes.
    return folder / cell.strip().replace("\\", "/")


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # such as a cell that is too long for a path
        return False


def read_pixels(path: Path) -> np.ndarray:
    """Uint8 (3, height, width), and upright."""
    from PIL import Image, ImageOps

    too_large = f"it has more than {MOST_PIXELS:,} pixels, which is the limit"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise ValueError(too_large)
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith(("I", "F")):  # Pillow would clip these to white.
                values = np.nan_to_num(np.asarray(upright, dtype=np.float32))
                upright = Image.fromarray((values - values.min()) * 255 / (np.ptp(values) or 1))
            return np.asarray(upright.convert("RGB")).transpose(2, 0, 1)
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    except (OSError, SyntaxError, EOFError) as error:
        raise ValueError(getattr(error, "strerror", None) or "it is damaged, or no image") from None


def _images(column: Column, folder: Path) -> Iterator[np.ndarray]:
    places, cells = _cells(column)
    # All are looked for first, so that nobody waits to hear of the last.
    absent = np.array([*(not _exists(path_of(folder, cell)) for cell in cells), False])[places]
    if absent.any():
        column.refuse(
            absent,
            f"is no file, when looked for from {folder.absolute()}. Rows like it: {absent.sum():,}. "
            "Correct or empty their cells.",
        )
    for place, cell in enumerate(cells):
        try:
            yield read_pixels(path_of(folder, cell))
        except ValueError as error:
            column.refuse(places == place, f"cannot be used: {error}. Replace the file, or leave it out.")


@lru_cache(maxsize=1)
def _backbone(files: ModelFiles) -> "Embedder":
    import torch

    from rollbench.embedding.hub_embedders import load_hub_model

    return load_hub_model(files.library, files.folder(), None).to(
        "cuda" if torch.cuda.is_available() else "cpu"
    )


def _embedded(backbone: "Embedder", prepared: list[np.ndarray]) -> np.ndarray:
    import torch

    return backbone(torch.from_numpy(np.stack(prepared))).cpu().numpy()


class Images(Feature):
    form: Literal["image"] = "image"
    embedder: ModelFiles
    size: int

    @classmethod
    def fit(cls, column: Column, embedder: ModelFiles) -> "Images":
        backbone = _backbone(embedder)
        tried = _embedded(backbone, [backbone.prepare(np.zeros((3, 32, 32), dtype=np.uint8))])
        return cls(name=column.name, embedder=embedder, size=tried.shape[1])

    @property
    def names(self) -> list[str]:
        return [f"{self.name}[{index}]" for index in range(self.size)]

    def describe(self) -> str:
        return f"images, embedded by {self.embedder.name}"

    def encode(self, column: Column, folder: Path, trial: bool = False) -> np.ndarray:
        """Relative paths start from `folder`. A trial opens every image, and leaves the features empty."""
        places, cells = _cells(column)
        features = np.full((len(cells) + 1, self.size), np.nan, dtype=np.float32)
        if trial:
            for _ in _images(column, folder):
                pass
            return features[places]
        backbone = _backbone(self.embedder)
        prepared = map(backbone.prepare, _images(column, folder))
        with progress_bar(desc="Embedding", total=len(cells), unit="image", delay=2) as bar:
            for start in range(0, len(cells), _IMAGES_AT_ONCE):
                batch = list(islice(prepared, _IMAGES_AT_ONCE))
                features[start : start + len(batch)] = _embedded(backbone, batch)
                bar.update(len(batch))
        return features[places]
