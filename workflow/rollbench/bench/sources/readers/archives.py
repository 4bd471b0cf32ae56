"""Streaming the members of an archive. Nothing is unpacked, so no member can leave its folder."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from gzip import BadGzipFile, GzipFile
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from rollbench.base.errors import UserError

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, BadGzipFile, zlib.error, EOFError)
_BLOCK_BYTES = 1 << 20


def members(path: Path) -> Iterator[tuple[str, bytes]]:
    """The base name and content of each file in a tar, tar.gz or zip, less the hidden ones."""
    try:
        with path.open("rb") as file:
            for name, content in _zip_members(file) if path.suffix.lower() == ".zip" else _tar_members(file):
                if not (base := PurePosixPath(name).name).startswith("."):
                    yield base, content
    except _DAMAGE as error:
        raise UserError(f"{path} is damaged, cut short or no archive ({error}). Fetch it again.") from None


def _zip_members(file: BinaryIO) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, archive.read(member)


def _tar_members(file: BinaryIO) -> Iterator[tuple[str, bytes]]:
    compressed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    stream = GzipFile(fileobj=file) if compressed else file
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content.read()
        # tarfile takes a cut between two members for the end, and stops short of gzip's own checksum.
        ending = stream.read(_BLOCK_BYTES)
        if not ending or any(ending[: tarfile.BLOCKSIZE]):
            raise EOFError("its end marker is missing")
        while stream.read(_BLOCK_BYTES):
            pass
