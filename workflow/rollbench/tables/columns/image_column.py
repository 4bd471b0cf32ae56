"""A column of paths to images, which a frozen network turns into features."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.terminal import progress_bar
from rollbench.base.wording import counted
from rollbench.embedding.model_files import ModelFiles
from rollbench.embedding.placement import claim_embedding_device
from rollbench.tables.columns.column_features import Feature
from rollbench.tables.columns.parsing import Stored
from rollbench.tables.reading.cells import Column
from rollbench.tables.reading.image_folder import is_image_name

if TYPE_CHECKING:  # Tables without images need neither torch nor Pillow.
    from PIL.Image import Image

    from rollbench.embedding.embedder import Embedder

#: benchmarks/image_embedders.py is the reason for this model and its size.
DEFAULT_BACKBONE = "timm:vit_small_patch14_dinov2.lvd142m"
_SIDES = {"timm/vit_small_patch14_dinov2.lvd142m": 168}
_FRAMES_AT_ONCE, _SAMPLED_CELLS = 16, 200
_SKETCH_SIDE = 16
#: Missing files have one cause, such as a wrong folder, so a few of them tell enough.
_MISSING_NAMED = 20
#: Among more images of 8 bits than this, stretching the deep ones would show which they are.
_STRAY_SHARE = 0.1

Read = TypeVar("Read")


def names_images(column: Column) -> bool:
    levels = column.levels[1]
    most = 0.8 * len(levels)
    if len(levels) <= 2 or sum("." in level[-6:] for level in levels) <= most:
        return False
    return sum(map(is_image_name, levels)) > most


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


def read_pixels(path: Path, levels: tuple[float, float] | None = None) -> np.ndarray:
    """Uint8 (3, height, width): the first frame as a person sees it. An unusable file is a ValueError."""
    from rollbench.embedding import pictures

    with pictures.opened(path) as image:
        return np.asarray(pictures.as_seen(next(pictures.frames_of(image)), None, levels)).transpose(2, 0, 1)


def _read_each(column: Column, folder: Path, read: Callable[[Path], Read]) -> Iterator[Read]:
    """For each different path. After a bad file the rest are only tried, so that all bad ones are named."""
    from rollbench.embedding.pictures import UnusableImageError

    places, cells = _cells(column)
    paths = [path_of(folder, cell) for cell in cells]
    missing = dict.fromkeys(place for place, path in enumerate(paths) if not _exists(path))
    faults = dict.fromkeys(islice(missing, _MISSING_NAMED), f"it is not found from {folder.absolute()}")
    unnamed = len(missing) - len(faults)
    for place, path in enumerate(paths):
        if place in missing:
            continue
        try:
            result = read(path)
        except UnusableImageError as error:
            faults[place] = str(error)
        if not faults:
            yield result
    if faults:
        first_rows = np.unique(places, return_index=True)[1][-len(cells) :]
        lines = [
            f"  {column.where(first_rows[place])}: {cells[place][:300]!r}: {faults[place]}"
            for place in sorted(faults)
        ]
        lines += [f"  and {unnamed:,} more that are not found"] if unnamed else []
        count = counted(len(faults) + unnamed, "image")
        raise UserError("\n".join([f"{count} of {column.name!r} cannot be used. Mend or leave out:", *lines]))


def _check_all(column: Column, folder: Path) -> None:
    from rollbench.embedding.pictures import read_frames

    deque(_read_each(column, folder, lambda path: read_frames(path, (8, 8), None)), maxlen=0)


def _by_headers(column: Column, folder: Path, read: Callable[["Image"], Read]) -> list[Read]:
    """This finds most bad files at once, and before any network is loaded."""
    from rollbench.embedding.pictures import opened

    def of_file(path: Path) -> Read:
        with opened(path) as image:
            return read(image)

    try:
        return list(_read_each(column, folder, of_file))
    except UserError:
        _check_all(column, folder)  # Only decoding shows the others.
        raise


def shared_levels(column: Column, folder: Path) -> tuple[float, float] | None:
    """Sensors seldom fill their 16 bits. One range for all images keeps their contrast and their level."""
    from rollbench.embedding.pictures import frames_of, is_deep, levels_of

    found = _by_headers(
        column, folder, lambda image: [*map(levels_of, frames_of(image))] if is_deep(image) else []
    )
    if sum(not levels for levels in found) > _STRAY_SHARE * len(found):
        return None
    values = [value for levels in found for pair in levels for value in pair]
    return (min(values), max(values)) if min(values) < max(values) else None


def _sketch(frame: np.ndarray) -> np.ndarray:
    from PIL import Image

    grey = Image.fromarray(np.asarray(frame).mean(axis=0, dtype=np.float32))
    pixels = np.asarray(grey.resize((_SKETCH_SIDE, _SKETCH_SIDE), Image.Resampling.BOX)).ravel()
    # Two plain images of different greys have no pattern in common.
    return (pixels - pixels.mean()) / pixels.std() if pixels.std() > 1e-3 else pixels * np.nan


@lru_cache(maxsize=1)
def _backbone(files: ModelFiles, side: int | None) -> "Embedder":
    from rollbench.embedding.image_models import load_image_model

    return load_image_model(files.library, files.folder(), side)


class View(Stored):
    """How a whole image is shown to the network."""

    #: The side that the network is built for, if that is not its own.
    side: int | None
    #: The width and height to which every image is squeezed.
    size: tuple[int, int]
    #: The values that are black and white in an image of more than 8 bits, if not those of its format.
    levels: tuple[float, float] | None


class Images(Feature):
    form: Literal["image"] = "image"
    embedder: ModelFiles
    size: int
    #: None in models of versions 1 and 2, whose networks crop an image as they were trained to.
    view: View | None = None

    @classmethod
    def fit(
        cls, column: Column, embedder: ModelFiles, levels: tuple[float, float] | None, side: int | None = None
    ) -> "Images":
        from rollbench.embedding.image_models import input_size, trial_features

        side = side or _SIDES.get(embedder.name)
        backbone = _backbone(embedder, side)
        view = View(side=side, size=input_size(backbone), levels=levels)
        return cls(name=column.name, embedder=embedder, size=len(trial_features(backbone)), view=view)

    @property
    def names(self) -> list[str]:
        return [f"{self.name}[{index}]" for index in range(self.size)]

    @property
    def levels(self) -> tuple[float, float] | None:
        return self.view.levels if self.view else None

    def describe(self) -> str:
        size = " at {} x {} pixels".format(*self.view.size) if self.view else ""
        levels = ", with {:.6g} as black and {:.6g} as white".format(*self.levels) if self.levels else ""
        return f"images, embedded by {self.embedder.name}{size}{levels}"

    def encode(self, column: Column, folder: Path, trial: bool = False) -> np.ndarray:
        """Relative paths start from `folder`. A trial opens every image, and leaves the features empty."""
        return self.encode_and_sketch(column, folder, trial)[0]

    def encode_and_sketch(self, column: Column, folder: Path, trial: bool) -> tuple[np.ndarray, np.ndarray]:
        """A sketch is an image in a few pixels, which another size, quality or exposure hardly changes."""
        if trial:
            _check_all(column, folder)
            empty = np.full((len(column.cells), self.size), np.nan, dtype=np.float32)
            return empty, empty[:, :1]
        _by_headers(column, folder, lambda _: None)
        from rollbench.embedding.image_models import embed

        places, cells = _cells(column)
        backbone = _backbone(self.embedder, self.view.side if self.view else None)
        images = _read_each(column, folder, self._reader(backbone))
        frames = ((place, frame) for place, image in enumerate(images) for frame in image)
        sums, counts = np.zeros((len(cells) + 1, self.size), np.float32), np.zeros(len(cells) + 1, np.float32)
        sketches = np.full((len(cells) + 1, _SKETCH_SIDE**2), np.nan, dtype=np.float32)
        bar = progress_bar(desc="Embedding", total=len(cells), unit="image", delay=2)
        with claim_embedding_device() as device, bar:
            backbone.to(device)
            while batch := list(islice(frames, _FRAMES_AT_ONCE)):
                owners = [place for place, _ in batch]
                np.add.at(sums, owners, embed(backbone, [frame for _, frame in batch]))
                np.add.at(counts, owners, 1)
                sketches[owners] = [_sketch(frame) for _, frame in batch]
                bar.update(owners[-1] + 1 - bar.n)
            backbone.cpu()
        counts[-1] = np.nan  # The last place is that of an empty cell.
        return (sums / counts[:, None])[places], sketches[places]

    def _reader(self, backbone: "Embedder") -> Callable[[Path], list[np.ndarray]]:
        """From a file to its frames, as the network takes them."""
        from rollbench.embedding import pictures
        from rollbench.embedding.image_models import normaliser

        if view := self.view:
            normalise = normaliser(backbone)
            return lambda path: [*map(normalise, pictures.read_frames(path, view.size, view.levels))]

        def cropped(path: Path) -> list[np.ndarray]:
            pixels = pictures.read_plainly(path)
            shorter, longer = sorted(pixels.shape[1:])
            # The shorter side is enlarged to the network's before the crop.
            if longer / shorter * backbone.image_size**2 > 2 * pictures.MOST_PIXELS:
                raise pictures.UnusableImageError("it is too narrow for this model, which would enlarge it")
            return [backbone.prepare(pixels)]

        return cropped
