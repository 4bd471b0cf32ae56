"""Fetching one file from its mirrors: resumed, checked, and only then given its name."""

import logging
import shutil
import sys
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import requests
import urllib3
from tqdm import tqdm

from rollbench.errors import UserError
from rollbench.files import checksum
from rollbench.job import Job
from rollbench.sources.download_list import partial_of

#: The waits between rounds over the mirrors. A round that gets further than any before it starts them anew.
PAUSE_SECONDS = (1, 4, 15)
TIMEOUT_SECONDS = (15, 60)
_CHUNK_BYTES = 1 << 16
_HUB = "hf://"

log = logging.getLogger(__name__)


class _Refused(Exception):
    """This mirror does not have the file, and asking again will not help."""


class _Interrupted(Exception):
    """This mirror may do better next time."""


@dataclass(frozen=True)
class Wanted:
    output: Path
    #: Hex digests or their starts, any one of which is accepted.
    checksums: Sequence[str] = ()
    algorithm: str = "sha256"

    @property
    def partial(self) -> Path:
        return partial_of(self.output)

    @property
    def bytes_held(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0


def run(job: Job) -> None:
    wanted = Wanted(job.output, job.settings["checksums"], job.settings["algorithm"])
    remedy = f"Run again to resume, or give the path of a local copy in `sources.{job.paths['source']}`."
    try:
        failures = fetch(wanted, job.paths["urls"])
    except OSError as error:
        raise UserError(f"Could not write {job.output}: {error.strerror or error}. {remedy}") from None
    if failures:
        tried = "".join(f"  {url}: {reason}\n" for url, reason in failures.items())
        raise UserError(f"Could not download {job.output.name}. Tried:\n{tried}{remedy}")


def fetch(wanted: Wanted, urls: Sequence[str]) -> dict[str, str]:
    """Download the file. Return nothing on success, and otherwise why each mirror failed."""
    wanted.output.parent.mkdir(parents=True, exist_ok=True)
    failures: dict[str, str] = {}
    hopeful, pauses, furthest = list(urls), iter(PAUSE_SECONDS), wanted.bytes_held
    while True:
        for url in list(hopeful):
            try:
                _attempt(wanted, url)
            except (_Refused, _Interrupted) as failure:
                log.info("%s: %s", url, failure)
                failures[url] = str(failure)
                if isinstance(failure, _Refused):
                    hopeful.remove(url)
            else:
                log.info("Fetched %s", url)
                wanted.partial.replace(wanted.output)
                return {}
            if wanted.checksums and wanted.bytes_held > furthest:
                pauses, furthest = iter(PAUSE_SECONDS), wanted.bytes_held
        pause = next(pauses, None)
        if pause is None or not hopeful:
            return failures
        time.sleep(pause)


def _attempt(wanted: Wanted, url: str) -> None:
    resumed = False
    if url.startswith(_HUB):
        _copy_from_hub(wanted, url)
    else:
        try:
            resumed = _transfer(wanted, url)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            kind = _Refused if isinstance(error, ValueError) else _Interrupted
            raise kind(_reason(error)) from None
    if fault := _fault(wanted):
        wanted.partial.unlink()
        if not resumed:
            raise _Refused(fault)
        # The bad bytes may be those that were held already, so the mirror gets a fresh start.
        _attempt(wanted, url)


def _reason(error: BaseException) -> str:
    """The innermost cause, as requests wraps it in several long ones."""
    while (cause := error.__cause__ or error.__context__) and not isinstance(error, ValueError):
        error = cause
    return str(error).partition("\n")[0] or type(error).__name__


def _copy_from_hub(wanted: Wanted, url: str) -> None:
    """The hub's own client knows the user's cache, endpoint and token, and retries by itself."""
    from huggingface_hub import hf_hub_download

    try:
        owner, repository, file = url.removeprefix(_HUB).split("/", 2)
        cached = hf_hub_download(f"{owner}/{repository}", file)
    except Exception as error:  # Its errors share no base class across its versions.
        raise _Refused(_reason(error)) from None
    shutil.copyfile(cached, wanted.partial)


def _transfer(wanted: Wanted, url: str) -> bool:
    """Complete the partial file, and tell whether bytes from an earlier attempt were kept."""
    # Only a checksum can show that two pieces belong together.
    start = wanted.bytes_held if wanted.checksums else 0
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={start}-"} if start else {})}
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        status = response.status_code
        if status == 416 and start:
            return True
        if status not in (200, 206):
            passing = status in (408, 429) or status >= 500
            raise (_Interrupted if passing else _Refused)(f"HTTP {status} {response.reason}")
        if status == 200:
            start = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            raise _Refused("it sent another part of the file than was asked for")
        length = response.raw.length_remaining
        if length is None and not (response.raw.chunked or wanted.checksums or _is_zip(wanted)):
            raise _Refused("it gave no length, and without a checksum a cut file would pass for whole")
        # Raw bytes: some servers call a .gz file's own compression a content encoding.
        chunks = response.raw.stream(_CHUNK_BYTES, decode_content=False)
        first = next(chunks, b"")
        # Either answer must leave the bytes that are held alone.
        if not first:
            raise _Interrupted("it sent an empty file")
        if not start and first.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise _Refused("it sent a web page in place of the file")
        _write(wanted, chain([first], chunks), start, None if length is None else start + length)
    return start > 0


def _write(wanted: Wanted, chunks: Iterator[bytes], start: int, total: int | None) -> None:
    progress = tqdm(
        desc=wanted.output.name,
        initial=start,
        total=total,
        unit="B",
        unit_scale=True,
        delay=1,
        mininterval=0.5 if sys.stderr.isatty() else 30,
    )
    with wanted.partial.open("ab" if start else "wb") as file, progress:
        for chunk in chunks:
            progress.update(file.write(chunk))
    if total is not None and wanted.bytes_held < total:
        raise _Interrupted(f"the connection closed after {wanted.bytes_held:,} of {total:,} bytes")


def _is_zip(wanted: Wanted) -> bool:
    return wanted.output.suffix == ".zip"


def _fault(wanted: Wanted) -> str | None:
    if wanted.checksums:
        found = checksum(wanted.partial, wanted.algorithm)
        if not found.startswith(tuple(wanted.checksums)):
            return f"its {wanted.algorithm} is {found}, and should be {' or '.join(wanted.checksums)}"
    elif _is_zip(wanted):
        try:
            with zipfile.ZipFile(wanted.partial) as archive:
                damaged = archive.testzip()
        except (zipfile.BadZipFile, zlib.error, EOFError):
            return "it is no whole zip archive"
        if damaged:
            return f"its member {damaged} is damaged"
    return None
