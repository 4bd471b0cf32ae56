"""CIFAR-10's images (Krizhevsky 2009), from the binary or the Python batches, packed or not."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rollbench.sources.archives import members
from rollbench.sources.pickles import load_arrays
from rollbench.errors import UserError

_BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
_SHAPE = (3, 32, 32)
_PIXELS = 3 * 32 * 32
_CLASSES = 10


class Cifar(NamedTuple):
    #: Uint8 (rows, 3, 32, 32): the training images, then the test images.
    images: np.ndarray
    classes: np.ndarray
    is_test: np.ndarray


def read_cifar(files: Sequence[str]) -> Cifar:
    """Read one archive, or the six batches."""
    paths = [Path(file) for file in files]
    contents = members(paths[0]) if len(paths) == 1 else ((path.name, path.read_bytes()) for path in paths)
    place = paths[0] if len(paths) == 1 else paths[0].parent
    batches = {
        name.removesuffix(".bin"): _read_batch(content, place / name)
        for name, content in contents
        if name.removesuffix(".bin") in _BATCHES
    }
    if missing := [name for name in _BATCHES if name not in batches]:
        raise UserError(f"{place} is not CIFAR-10: it lacks {', '.join(missing)}.")
    images, classes = zip(*(batches[name] for name in _BATCHES), strict=True)
    is_test = np.repeat([name == "test_batch" for name in _BATCHES], [len(batch) for batch in classes])
    return Cifar(np.concatenate(images).reshape(-1, *_SHAPE), np.concatenate(classes), is_test)


def _read_batch(content: bytes, path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        if path.suffix == ".bin":
            if len(content) % (1 + _PIXELS):
                raise ValueError("it ends within an image")
            records = np.frombuffer(content, np.uint8).reshape(-1, 1 + _PIXELS)
            pixels, classes = records[:, 1:], records[:, 0]
        else:
            batch = load_arrays(content)
            pixels, classes = np.asarray(batch.get("data")), np.asarray(batch.get("labels", []))
        if pixels.dtype != np.uint8 or pixels.shape != (classes.size, _PIXELS) or not classes.size:
            raise ValueError("it holds no labelled images of 32 by 32 pixels")
        if not np.isin(classes, range(_CLASSES)).all():
            raise ValueError("it has classes outside 0 to 9")
    except ValueError as error:
        raise UserError(f"{path} is damaged, or is no CIFAR-10 batch: {error}.") from None
    return pixels, classes.astype(np.int64)
