"""A job's source files: the copies that `sources` names, or else downloads."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.base.files import checksum
from rollbench.base.settings import Many, Settings, Text

DOWNLOAD_FOLDER = "results/downloads/"
_WHOLE_FILE_LIMIT = 1 << 30
_SAMPLE_BYTES = 1 << 20


class Places(Settings):
    """Where things are. None of it decides a result."""

    sources: dict[str, str | None] = {}
    mirrors: dict[str, Many[Text]] = {}
    device: str = "auto"

    def copy_of(self, key: str) -> Path | None:
        """The file or folder that `sources.<key>` names."""
        if not (value := self.sources.get(key)):
            return None
        path = Path(value).expanduser().absolute()
        if not path.exists():
            raise UserError(f"`sources.{key}` is {path}, which does not exist.")
        return path

    def file_of(self, key: str, *names: str) -> Path | None:
        """The file that `sources.<key>` names, itself or by its folder."""
        path = self.copy_of(key)
        if path is None or path.is_file():
            return path
        if found := first_file(path, names):
            return found
        raise UserError(f"`sources.{key}` is the folder {path}, which holds no {names[0]}.")


class Download(Settings):
    #: The key of `sources` that takes a local copy.
    source: str
    #: Mirrors, tried in turn: http(s)://, hf://OWNER/MODEL/FILE, or pip:REQUIREMENT for a wheel.
    urls: list[str]
    megabytes: float = 1
    #: In hex, or their starts, any one of which is accepted. None means that the publisher gives none.
    checksums: list[str] = []
    algorithm: str = "sha256"


class Input(Settings):
    #: Follows from the content, so that touching or moving a file reruns nothing.
    identity: str
    paths: list[str]
    #: Of a folder of images: the names of the first and the last that belong to this input.
    stretch: tuple[str, str] | None = None
    #: The download that must come first, if it is one.
    needs: list[str] = []

    @property
    def path(self) -> Path:
        return Path(self.paths[0])


def local(path: Path) -> Input:
    try:
        status = path.stat()
        return Input(
            identity=_content(path.absolute(), status.st_size, status.st_ctime_ns), paths=[str(path)]
        )
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None


def downloaded(name: str) -> Input:
    return Input(identity=name, paths=[DOWNLOAD_FOLDER + name], needs=[DOWNLOAD_FOLDER + name])


def first_file(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def partial_of(output: Path) -> Path:
    """Where an unfinished download waits. Snakemake deletes a failed job's output, but not this."""
    return output.with_name(f".{output.name}.part")


@cache
def _content(path: Path, size: int, changed: int) -> str:
    """Above 1 GiB, the size and both ends stand for the whole, since this runs at every start."""
    if size <= _WHOLE_FILE_LIMIT:
        return checksum(path)
    with path.open("rb") as file:
        head = file.read(_SAMPLE_BYTES)
        file.seek(size - _SAMPLE_BYTES)
        return hashlib.sha256(b"%d" % size + head + file.read()).hexdigest()
