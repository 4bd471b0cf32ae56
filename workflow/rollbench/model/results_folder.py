"""The folder of one comparison, which holds results from one table only."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from rollbench.base.errors import UserError
from rollbench.base.files import atomic, write_text
from rollbench.base.stamped import FORMAT_VERSION
from rollbench.bench.analysis.model_card import ModelCard
from rollbench.bench.analysis.model_section import ModelSection
from rollbench.bench.prepared import Prepared
from rollbench.model import held_out, origin, saved
from rollbench.tables.columns.encoder import Encoder

CONFIG, LOG, SUSPECTS, WORKFLOW = "compare.json", "compare.log", "suspects.csv", "results"
REPORT, SUMMARY = "report.html", "summary.txt"

_MODEL = f"{saved.FOLDER}/{saved.FILE}"
_SOURCE = "results/source.json"
#: What most users want from among the workflow's many files.
_COPIES = {
    REPORT: "results/report.html",
    "metrics.parquet": "results/metrics.parquet",
    SUMMARY: "results/tables/summary.txt",
}
_OF_THE_MODEL = [f"{WORKFLOW}/{name}" for name in (ModelCard.FILE, ModelSection.FILE, held_out.FILE)]
#: All that a comparison may replace or delete.
_OURS = (*_COPIES, WORKFLOW, CONFIG, LOG, SUSPECTS, _MODEL)


def check_input(file: Path, folder: Path) -> None:
    """The table must be a file that the comparison leaves alone, and that a job can read again."""
    if not file.exists():
        raise UserError(f"There is no file {file}.")
    if not (file.is_file() or file.is_dir()):
        raise UserError(f"{file} is a pipe. Save the table to a file first, and name that.")
    places = [file.resolve(), *file.resolve().parents]
    for ours in (folder / name for name in _OURS):
        if ours.exists() and any(map(ours.samefile, places)):
            raise UserError(
                f"The results would replace {ours}, and with it the table {file}. "
                "Move the table, or name another folder with --out."
            )


@contextmanager
def blamed_for_failed_writes(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror or error}.") from None


def _checksum(prepared: Prepared) -> str:
    digest = hashlib.sha256()
    groups = None if prepared.about.copies else prepared.groups  # which then follow from the features
    for array in (prepared.features, prepared.labels, groups, prepared.expert_labels, prepared.times):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    if prepared.sparse is not None:
        digest.update(prepared.sparse.indices.astype(np.int64).data)
    return digest.hexdigest()


def _as_read_earlier(prepared: Prepared) -> Prepared:
    """Without the features that versions up to 0.2.0 did not make, so that their folders are recognised."""
    if not prepared.about.encoder:
        return prepared
    kept: list[int] = []
    for column, (first, end), _ in Encoder.model_validate(prepared.about.encoder).spans:
        kept += {"quantity": [first], "text": [], "image": []}.get(column.form, range(first, end))
    return replace(prepared, features=prepared.features[:, kept], sparse=None)


def _objection(folder: Path, prepared: Prepared, checksum: str) -> str | None:
    try:
        source = json.loads((folder / _SOURCE).read_bytes())
        if source["checksum"] == checksum:
            return None
        if not (folder / origin.FILE).exists() and source["checksum"] == _checksum(
            _as_read_earlier(prepared)
        ):
            return None
        return f"holds results from other data: {source['title']}, with other contents or options"
    except (OSError, ValueError, KeyError, TypeError):
        in_the_way = [name for name in _OURS if (folder / name).exists()]
        return f"already holds {in_the_way[0]!r}, of unknown origin" if in_the_way else None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / ".compare.lock").acquire(blocking=False)
    except Timeout:
        raise UserError(
            f"Another comparison or review is running in {folder}. Wait, or name another folder."
        ) from None
    with lock:
        yield


@contextmanager
def claimed(folder: Path, prepared: Prepared, overwrite: bool) -> Iterator[None]:
    """Make the folder this table's, and keep other comparisons out of it meanwhile."""
    checksum = _checksum(prepared)
    if (objection := _objection(folder, prepared, checksum)) and not overwrite:
        raise UserError(f"{folder} {objection}. Name another folder with --out, or add --overwrite.")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if objection:
            for name in (*_COPIES, SUSPECTS, *_OF_THE_MODEL):
                (folder / name).unlink(missing_ok=True)
            saved.discard(folder / saved.FOLDER)
            # Their names follow from the table's file, which may be the same while its images have changed.
            shutil.rmtree(folder / WORKFLOW / "trained", ignore_errors=True)
        source = {"format_version": FORMAT_VERSION, "title": prepared.about.title, "checksum": checksum}
        write_text(folder / _SOURCE, json.dumps(source))
        # A generator's locals live on, and a large table's memory is better spent on training.
        del prepared
        yield


def copy_to_top(folder: Path) -> None:
    for name, original in _COPIES.items():
        with atomic(folder / name) as scratch:
            shutil.copyfile(folder / original, scratch)
