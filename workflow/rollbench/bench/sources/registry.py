"""The collections, found as the modules of collections/, and the downloads that they declare."""

import importlib
import pkgutil
from collections.abc import Iterable, Mapping
from functools import cache
from inspect import isabstract
from itertools import filterfalse
from pathlib import Path

from rollbench.base.errors import UserError, require, suggest
from rollbench.base.wording import as_size, counted
from rollbench.bench.sources import collections as package
from rollbench.bench.sources.collection import Collection
from rollbench.bench.sources.collections.keel import Keel
from rollbench.bench.sources.embedding import backbones
from rollbench.bench.sources.fetching.inputs import DOWNLOAD_FOLDER, Download, Places, partial_of


@cache
def collections() -> dict[str, Collection]:
    modules = [
        importlib.import_module(module.name)
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    kinds = [kind for module in modules for kind in vars(module).values() if isinstance(kind, type)]
    return {kind.name: kind() for kind in kinds if issubclass(kind, Collection) and not isabstract(kind)}


def loaders(places: Places) -> dict[str, Collection]:
    """The collection that loads each name. KEEL has the last word, as `sources.keel` may hold any name."""
    ordered = sorted(collections().values(), key=lambda collection: isinstance(collection, Keel))
    return {name: collection for collection in ordered for name in collection.datasets(places)}


def members(collection: str, places: Places) -> list[str]:
    """What a collection's name stands for, which must be the same tables for everyone."""
    names = list(collections()[collection].members)
    if collection != Keel.name and (file := Keel().file_hiding(names, places)):
        raise UserError(
            f"`sources.keel` holds {file}, which would stand in for another table, {file.stem} of the "
            f"collection {collection}. Rename that file, or leave `sources.keel` out."
        )
    return names


def check_places(places: Places) -> None:
    """Refuse a misspelt key, which would otherwise be ignored."""
    keys = [key for collection in collections().values() for key in collection.source_keys]
    for key in filterfalse(backbones.hub_model, places.sources):
        require(
            "key in `sources`:", key, [*keys, *(weights.source for weights in backbones.DOWNLOADS.values())]
        )
    for name in places.mirrors:
        find_download(name)


def find_download(name: str) -> Download:
    if name.startswith(backbones.MODELS):  # Its size is not known beforehand, and this is a small model's.
        source = backbones.from_folder(name.removeprefix(backbones.MODELS))
        return Download(source=source, urls=[], megabytes=100)
    candidates = (backbones.DOWNLOADS.get(name), *(each.download(name) for each in collections().values()))
    if download := next(filter(None, candidates), None):
        return download
    names = [*backbones.DOWNLOADS, *(name for each in collections().values() for name in each.downloads)]
    raise UserError(f"There is no download called {name!r}. {suggest(name, names)}")


def still_to_download(files: Iterable[str]) -> dict[Path, Download]:
    return {
        Path(file): find_download(file.removeprefix(DOWNLOAD_FOLDER))
        for file in files
        if file.startswith(DOWNLOAD_FOLDER) and not Path(file).exists()
    }


def megabytes_left(missing: Mapping[Path, Download]) -> float:
    held = sum(partial.stat().st_size for partial in map(partial_of, missing) if partial.exists())
    return sum(download.megabytes for download in missing.values()) - held / 1e6


def announce_downloads(files: Iterable[str]) -> str | None:
    """How much of these planned files is still to be downloaded, or None if nothing is."""
    if not (missing := still_to_download(files)):
        return None
    size = as_size(megabytes_left(missing))
    keys = sorted({f"`sources.{download.source}`" for download in missing.values()})
    return (
        f"About {size} in {counted(len(missing), 'file')} will be downloaded to "
        f"{DOWNLOAD_FOLDER}. To use copies that you already have, set {', '.join(keys)}."
    )
