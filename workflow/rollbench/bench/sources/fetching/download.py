"""The job that fetches one file from its mirrors: resumed, checked, and only then given its name."""

import logging
import shutil
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import requests
import urllib3

from rollbench.base.errors import UserError, innermost_reason
from rollbench.base.files import checksum
from rollbench.base.terminal import progress_bar
from rollbench.bench.jobs.job import Job
from rollbench.bench.sources.fetching.inputs import Download, partial_of
from rollbench.embedding.hub import HubError, fetch_file

#: For no answer, or a passing error. It waits as long as `Retry-After` asks, up to a limit.
RETRY = urllib3.Retry(
    3,
    backoff_factor=3,
    status_forcelist=(408, 429, *range(500, 600)),
    raise_on_status=False,
    retry_after_max=600,
)
TIMEOUT_SECONDS = (15, 60)
#: A transfer that breaks off is resumed, until this many in a row have gained no ground.
_FRUITLESS_TRANSFERS = 3
_CHUNK_BYTES = 1 << 16

log = logging.getLogger(__name__)


class _Failed(Exception):
    """This mirror does not give the file."""


class _Cut(_Failed):
    """The transfer broke off."""


def run(settings: Download, job: Job) -> None:
    if job.output.exists() and not _fault(settings, job.output):
        return
    remedy = f"Run again to resume, or give the path of a local copy in `sources.{settings.source}`."
    tried = ""
    for url in settings.urls:
        try:
            job.output.parent.mkdir(parents=True, exist_ok=True)
            _fetch(settings, url, partial_of(job.output))
            partial_of(job.output).replace(job.output)
            log.info("Fetched %s", url)
            return
        except _Failed as failure:
            tried += f"  {url}: {failure}\n"
        except OSError as error:
            raise UserError(f"Could not write {job.output}: {error.strerror or error}. {remedy}") from None
    raise UserError(f"Could not download {job.output.name}. Tried:\n{tried}{remedy}")


def _fetch(download: Download, url: str, partial: Path) -> None:
    if not download.checksums:
        partial.unlink(missing_ok=True)
    held = _size(partial)
    if url.startswith("hf://"):
        _copy_from_hub(url.removeprefix("hf://"), partial)
    elif url.startswith("pip:"):
        _copy_from_pip(url.removeprefix("pip:"), partial)
    else:
        _transfer_until_whole(download, url, partial)
    if fault := _fault(download, partial):
        partial.unlink()
        if not held:
            raise _Failed(fault)
        # The bad bytes may be those that were held already, so the mirror gets a fresh start.
        _fetch(download, url, partial)


def _copy_from_hub(address: str, partial: Path) -> None:
    try:
        owner, repository, file = address.split("/", 2)
        cached = fetch_file(f"{owner}/{repository}", file)
    except (HubError, ValueError) as error:
        raise _Failed(str(error)) from None
    shutil.copyfile(cached, partial)


def _copy_from_pip(requirement: str, partial: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--dest", scratch]
        command = [sys.executable, "-m", "pip", "download", *options, "--", requirement]
        pip = subprocess.run(command, capture_output=True, text=True, check=False)
        if pip.returncode:
            raise _Failed(pip.stderr.strip().rpartition("\n")[2])
        shutil.copyfile(next(Path(scratch).glob("*.whl")), partial)


def _transfer_until_whole(download: Download, url: str, partial: Path) -> None:
    furthest, fruitless = _size(partial), 0
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=RETRY))
        while True:
            try:
                return _transfer(download, session, url, partial)
            except requests.RequestException as error:
                raise _Failed(innermost_reason(error)) from None
            except (_Cut, urllib3.exceptions.HTTPError) as error:
                fruitless = 0 if _size(partial) > furthest else fruitless + 1
                furthest = max(furthest, _size(partial))
                if fruitless == _FRUITLESS_TRANSFERS:
                    raise _Failed(innermost_reason(error)) from None


def _transfer(download: Download, session: requests.Session, url: str, partial: Path) -> None:
    # Only a checksum can show that two pieces belong together.
    start = _size(partial) if download.checksums else 0
    headers = {"Accept-Encoding": "identity", **({"Range": f"bytes={start}-"} if start else {})}
    with session.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        status, length = response.status_code, response.raw.length_remaining
        if status == 416 and start:
            return
        if status not in (200, 206):
            raise _Failed(f"HTTP {status} {response.reason}")
        if status == 200:
            start = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            raise _Failed("it sent another part of the file than was asked for")
        if length is None and not (response.raw.chunked or download.checksums or ".zip" in partial.suffixes):
            raise _Failed("it gave no length, and without a checksum a cut file would pass for whole")
        # Raw bytes: some servers call a .gz file's own compression a content encoding.
        chunks = response.raw.stream(_CHUNK_BYTES, decode_content=False)
        # Either of the next two answers must leave the bytes that are held alone.
        if not (first := next(chunks, b"")):
            raise _Cut("it sent an empty file")
        if not start and first.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise _Failed("it sent a web page in place of the file")
        _write(partial, chain([first], chunks), start, length and start + length)


def _write(partial: Path, chunks: Iterator[bytes], start: int, total: int | None) -> None:
    name = partial.stem.removeprefix(".")
    progress = progress_bar(desc=name, initial=start, total=total, unit="B", unit_scale=True, delay=1)
    with partial.open("ab" if start else "wb") as file, progress:
        for chunk in chunks:
            progress.update(file.write(chunk))


def _fault(download: Download, partial: Path) -> str | None:
    if download.checksums:
        found = checksum(partial, download.algorithm)
        if not found.startswith(tuple(download.checksums)):
            return f"its {download.algorithm} is {found}, and should be {' or '.join(download.checksums)}"
    elif ".zip" in partial.suffixes:
        try:
            with zipfile.ZipFile(partial) as archive:
                if damaged := archive.testzip():
                    return f"its member {damaged} is damaged"
        except (zipfile.BadZipFile, zlib.error, EOFError):
            return "it is no whole zip archive"
    return None


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
