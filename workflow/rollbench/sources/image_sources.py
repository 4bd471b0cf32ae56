"""Finding the image benchmarks' files: in the copies that `sources` names, or else as downloads."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rollbench.errors import UserError
from rollbench.files import fingerprint
from rollbench.sources.download_list import DOWNLOADS, NIH_ARCHIVES, fetch_step
from rollbench.experiment.steps import Step, content_of

Config = Mapping[str, Any]

_CIFAR_BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
_IMAGES_PER_JOB = 10_000
_IMAGES_HASHED = 16


@dataclass(frozen=True)
class Found:
    """An input of a job. Its `identity` goes into the job's settings, and `where` into its paths."""

    identity: str
    where: Any
    needs: tuple[Step, ...] = ()


def _local(path: Path) -> Found:
    try:
        return Found(content_of(path), str(path))
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None


def _downloaded(name: str, config: Config) -> Found:
    step = fetch_step(name, config)
    return Found(name, step.output, (step,))


def _source(key: str, config: Config) -> Path | None:
    value = (config.get("sources") or {}).get(key)
    if not value:
        return None
    path = Path(value).expanduser().absolute()
    if not path.exists():
        raise UserError(f"`sources.{key}` is {path}, which does not exist.")
    return path


def _first_file(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _given_file(key: str, names: list[str], config: Config) -> Path | None:
    """The file that `sources.<key>` names, itself or by its folder."""
    path = _source(key, config)
    if path is None or path.is_file():
        return path
    if found := _first_file(path, names):
        return found
    raise UserError(f"`sources.{key}` is the folder {path}, which holds no {names[0]}.")


def cifar_images(config: Config) -> Found:
    """One archive, or the six batches in their order."""
    path = _source("cifar10", config)
    if path is None:
        archive = _downloaded("cifar10/cifar-10-binary.tar.gz", config)
        return Found(archive.identity, {"cifar": [archive.where]}, archive.needs)
    files = [_local(file) for file in _cifar_files(path)]
    return Found(fingerprint([file.identity for file in files]), {"cifar": [file.where for file in files]})


def _cifar_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    for folder in (path, path / "cifar-10-batches-bin", path / "cifar-10-batches-py"):
        for suffix in (".bin", ""):
            batches = [folder / (name + suffix) for name in _CIFAR_BATCHES]
            missing = [batch.name for batch in batches if not batch.is_file()]
            if not missing:
                return batches
            if len(missing) < len(batches):
                raise UserError(f"`sources.cifar10`: {folder} lacks {', '.join(missing)}.")
    if archive := _first_file(path, ["cifar-10-binary.tar.gz", "cifar-10-python.tar.gz"]):
        return [archive]
    raise UserError(
        f"`sources.cifar10` is {path}, which holds no cifar-10-batches-bin, no cifar-10-batches-py "
        "and no archive of either."
    )


def cifar_labels(config: Config) -> Found:
    path = _given_file("cifar10n", ["CIFAR-10_human.pt", "data/CIFAR-10_human.pt"], config)
    return _local(path) if path else _downloaded("cifar10n/CIFAR-10_human.pt", config)


def weights(backbone: str, config: Config) -> Found:
    name = f"backbones/{backbone}"
    path = _given_file(backbone, [DOWNLOADS[name].urls[0].rpartition("/")[2]], config)
    return _local(path) if path else _downloaded(name, config)


def radiographs(config: Config) -> list[Found]:
    """The images in parts of one job each: an archive, or a stretch of an unpacked folder."""
    path = _source("chestxray14", config)
    if path is None:
        archives = [_downloaded(name, config) for name in NIH_ARCHIVES]
    elif path.is_file():
        archives = [_local(path)]
    else:
        names = ("images_*.tar.gz", "images_*.tar", "images_*.zip")
        files = {file.name.partition(".")[0]: file for name in names for file in sorted(path.glob(name))}
        # Those who unpack the archives often delete only some of them.
        if len(files) < len(NIH_ARCHIVES) and (unpacked := _unpacked(path, with_top=not files)):
            return unpacked
        archives = [_local(files[name]) for name in sorted(files)]
    if not archives:
        raise UserError(
            f"`sources.chestxray14` is {path}, which holds no images_*.tar.gz, and no PNG files in itself, "
            "in images/ or in images_*/images/."
        )
    return [Found(found.identity, {"archive": found.where}, found.needs) for found in archives]


@cache
def _unpacked(root: Path, with_top: bool) -> list[Found]:
    folders = [root / "images", *sorted(root.glob("images_*/images")), *([root] if with_top else [])]
    parts = []
    for folder in filter(Path.is_dir, folders):
        names = png_names(folder)
        for start in range(0, len(names), _IMAGES_PER_JOB):
            part = names[start : start + _IMAGES_PER_JOB]
            # Hashing 45 GB at every start is too slow: all the names and a few of the images stand for it.
            hashed = [_local(folder / name).identity for name in part[:: 1 + len(part) // _IMAGES_HASHED]]
            where = {"folder": str(folder), "first": part[0], "last": part[-1]}
            parts.append(Found(fingerprint([part, hashed]), where))
    return parts


def png_names(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(e.name for e in entries if e.name.endswith(".png") and not e.name.startswith("."))


def _beside_radiographs(key: str, names: list[str], config: Config) -> Path | None:
    root = _source("chestxray14", config)
    folder = root.parent if root and root.is_file() else root
    return _given_file(key, names, config) or (_first_file(folder, names) if folder else None)


def radiograph_tables(config: Config) -> dict[str, Found]:
    """The label table, the official test list and, if the user has them, the radiologists' labels."""
    tables = {}
    for role, names in {
        "labels": ["Data_Entry_2017_v2020.csv", "Data_Entry_2017.csv", "sample_labels.csv"],
        "test_list": ["test_list.txt"],
    }.items():
        path = _beside_radiographs(f"chestxray14_{role}", names, config)
        tables[role] = _local(path) if path else _downloaded(f"chestxray14/{names[0]}", config)
    if path := _beside_radiographs(
        "chestxray14_expert", ["test_labels.csv", "expert/test_labels.csv"], config
    ):
        tables["expert"] = _local(path)
    return tables
