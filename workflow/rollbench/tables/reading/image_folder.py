"""A folder of images as a table, in which a subfolder names an image's class."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from rollbench.base.errors import UserError
from rollbench.base.wording import counted, quoted
from rollbench.tables.reading.sheet import Request, Sheet

IMAGE, LABEL = "image", "label"
_SPLIT = re.compile(
    r"(?<![a-z])(train(ing)?|test(ing)?|val(id|idation)?|eval(uation)?|dev|holdout)(set|data)?(?![a-z])"
)
#: What systems leave in a folder, besides their hidden files.
_CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


def is_image_name(name: str) -> bool:
    from rollbench.embedding.pictures import suffixes

    return name.lower().endswith(suffixes())


def _is_image(path: Path) -> bool:
    """One with an image's name counts even if it is damaged, so that the damage is told."""
    from rollbench.embedding.pictures import UnusableImageError, opened

    if is_image_name(path.name):
        return True
    if not path.is_file():
        return False
    try:
        with opened(path):
            return True
    except UnusableImageError:
        return False


def _files_in(folder: Path) -> Iterator[Path]:
    def is_shown(name: str) -> bool:
        return not name.startswith(".") and name.lower() not in _CLUTTER

    for place, subfolders, names in os.walk(folder, followlinks=True):
        # A link may lead back to where the walk came from.
        above = {
            each.resolve() for each in (Path(place), *Path(place).parents) if each.is_relative_to(folder)
        }
        subfolders[:] = [
            name for name in filter(is_shown, subfolders) if Path(place, name).resolve() not in above
        ]
        yield from (Path(place, name).relative_to(folder) for name in filter(is_shown, names))


def images_in(folder: Path) -> list[Path]:
    """Their paths from the folder on, in order."""
    return sorted(path for path in _files_in(folder) if _is_image(folder / path))


def read_folder(folder: Path, request: Request) -> Sheet:
    if not (images := images_in(folder)):
        raise UserError(f"{folder} is a folder without images. Name a table's file, or a folder of images.")
    if others := Counter(path.suffix.lower() for path in set(_files_in(folder)).difference(images)):
        kinds = quoted(suffix or "(no suffix)" for suffix in sorted(others))
        request.notify(
            f"Left out, as no images that Pillow reads: {counted(others.total(), 'file')} ({kinds})."
        )
    labels = _classes(images, request) if request.whole else [""] * len(images)
    columns = ([image.as_posix() for image in images], labels)
    cells = [pa.chunked_array([pa.array(column, pa.string())]) for column in columns]
    places = np.arange(len(images)) + 1
    return Sheet(request.origin, [IMAGE, LABEL], cells, places, "image", typed=True, folder=folder)


def _classes(images: Sequence[Path], request: Request) -> list[str]:
    """Each image's first folder that tells images apart, and that is no split such as train/ or test/."""
    ways = _below_shared_folders([image.parts[:-1] for image in images])
    tops = sorted({way[0] for way in ways if way})
    splits = [top for top in tops if _SPLIT.search(top.lower())]
    has_classes = any(len(way) > 1 and way[0] in splits for way in ways)
    # Beside "car", "train" is a class, and so are "positive test" and "negative test".
    kinds = {found[1][:3] for top in splits if (found := _SPLIT.search(top.lower()))}
    if len(kinds) < 2 or (splits != tops and not has_classes):
        return [way[0] if way else "" for way in ways]
    if not has_classes:
        raise UserError(
            f"{request.origin} has the splits {quoted(splits)}, but no subfolders for the classes in them. "
            "Make those, or give a table with a column of the images' paths and one of their labels."
        )
    request.notify(
        f"The classes are the subfolders of {quoted(splits)}. All these are learnt from, so to keep a test "
        "set unseen, name the training folder alone."
    )
    # An archive may unpack to train/train/.
    return [next((name for name in way if name != way[0] and way[0] in splits), "") for way in ways]


def _below_shared_folders(ways: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Without the folders that hold all the others, such as the one that an archive unpacks to."""
    while len({way[0] for way in ways if way}) == 1 and any(len(way) > 1 for way in ways):
        ways = [way[1:] for way in ways]
    return ways
