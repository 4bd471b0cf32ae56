"""A folder of images as a table, in which the first subfolder names an image's class."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from rollbench.base.errors import UserError
from rollbench.tables.reading.sheet import Request, Sheet

IMAGE, LABEL = "image", "label"
_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff")


def is_image_name(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def images_in(folder: Path) -> list[Path]:
    """Their paths from the folder on, in order. Hidden files, such as those that macOS adds, are left out."""
    found = []
    for place, subfolders, names in os.walk(folder, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        found += [Path(place, name) for name in names if is_image_name(name) and not name.startswith(".")]
    return sorted(path.relative_to(folder) for path in found)


def read_folder(folder: Path, request: Request) -> Sheet:
    if not (images := images_in(folder)):
        raise UserError(f"{folder} is a folder without images. Name a table's file, or a folder of images.")
    labels = [image.parts[0] if len(image.parts) > 1 else "" for image in images]
    columns = ([image.as_posix() for image in images], labels)
    cells = [pa.chunked_array([pa.array(column, pa.string())]) for column in columns]
    places = np.arange(len(images)) + 1
    return Sheet(request.origin, [IMAGE, LABEL], cells, places, "image", typed=True, folder=folder)
