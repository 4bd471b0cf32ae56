"""A command builds all that it changes beside the old files, and then switches to it at once.

The switch is one rename, of the hidden folder that holds the new files. From then on they count, and moving
them to their places can be done again by whoever comes next, should the command be killed meanwhile.
"""

import itertools
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.base.files import checksum
from rollbench.base.terminal import tell
from rollbench.model.folder.names import KEPT, STUDY

_LOCK = ".compare.lock"
_STAGE, _READY = ".next", ".ready"
#: In both of those: the new files, and an empty file for each that is to go.
_PUT, _REMOVE = "put", "remove"
_CHECKSUMS = f"{STUDY}/written.json"


def current(folder: Path, name: str) -> Path:
    """Where that file is now, for a reader who changes nothing."""
    waiting = folder / _READY / _PUT / name
    return waiting if waiting.exists() else folder / name


def _files(folder: Path, name: str = "") -> list[str]:
    """Those at or below `name`, as paths from `folder` on."""
    paths = [folder / name, *(folder / name).rglob("*")]
    return sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())


class Switch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stage = folder / _STAGE
        self._removed: set[str] = set()
        #: The checksum of each file as a command wrote it.
        self._written: dict[str, str] = {}
        with suppress(FileNotFoundError, ValueError):
            self._written = json.loads((folder / _CHECKSUMS).read_bytes())

    def path(self, name: str) -> Path:
        """Where to write what will have that name."""
        path = self._stage / _PUT / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def remove(self, name: str) -> None:
        """The file, or all files in the folder, unless this switch writes them anew."""
        self._removed.update(_files(self.folder, name))

    def move(self, name: str, to: str) -> None:
        for file in _files(self.folder, name):
            shutil.copy2(self.folder / file, self.path(to + file.removeprefix(name)))
            self.take_as_untouched(file)
        self.remove(name)

    def take_as_untouched(self, name: str) -> None:
        if _can_be_typed_in(name) and (self.folder / name).is_file():
            self._written[name] = checksum(self.folder / name)

    def free_name(self, pattern: str) -> str:
        names = map(pattern.format, itertools.count(1))
        return next(name for name in names if not (self.folder / name).exists())

    def commit(self, mode: int) -> None:
        """No new file gets a permission that `mode` lacks."""
        self._keep_what_was_typed()
        put = self._stage / _PUT
        for path in put.rglob("*"):
            path.chmod(path.stat().st_mode & mode)
        for name in self._removed.difference(_files(put)):
            (marker := self._stage / _REMOVE / name).parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        self._stage.rename(self.folder / _READY)
        _finish(self.folder)

    def _keep_what_was_typed(self) -> None:
        new = [name for name in _files(self._stage / _PUT) if _can_be_typed_in(name)]
        for name in filter(_can_be_typed_in, sorted({*new, *self._removed})):
            if (old := self.folder / name).is_file() and checksum(old) != self._written.get(name):
                self.move(name, kept := self.free_name(f"{KEPT}/{old.stem}-{{}}{old.suffix}"))
                tell(f"{old} may hold something of yours, so it is kept as {self.folder / kept}.")
        written = self._written | {name: checksum(self.path(name)) for name in new}
        self.path(_CHECKSUMS).write_text(json.dumps(written, indent=1))


def _can_be_typed_in(name: str) -> bool:
    return "/" not in name or name.endswith(".csv")


def _finish(folder: Path) -> None:
    if not (ready := folder / _READY).exists():
        return
    put = ready / _PUT
    # A model's arrays are in place before the file that names them.
    for name in sorted(_files(put), key=lambda name: name.endswith(".json")):
        for parent in reversed(Path(name).parents):
            (folder / parent).mkdir((put / parent).stat().st_mode, exist_ok=True)
        (put / name).replace(folder / name)
    for name in _files(ready / _REMOVE):
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # The first that is not empty ends it.
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    shutil.rmtree(ready)


@contextmanager
def switching(folder: Path) -> Iterator[Switch]:
    """It keeps other commands out of the folder. Without a `commit`, nothing changes."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK).acquire(blocking=False):
            _finish(folder)
            shutil.rmtree(folder / _STAGE, ignore_errors=True)
            (folder / _STAGE).mkdir(0o700)
            try:
                yield Switch(folder)
            finally:
                shutil.rmtree(folder / _STAGE, ignore_errors=True)
    except Timeout:
        raise UserError(
            f"Another comparison or review is running in {folder}. Wait, or name another folder."
        ) from None
    except BrokenPipeError:  # of whoever reads our output, and no fault of the folder
        raise
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror or error}.") from None
