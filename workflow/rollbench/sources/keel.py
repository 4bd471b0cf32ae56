"""KEEL's imbalanced sets (Alcala-Fdez et al. 2011), from a .dat file or a zip that holds one."""

import zipfile
from collections import Counter
from pathlib import Path, PurePosixPath

import numpy as np

from rollbench.sources.keel_format import KeelTable, read_dat
from rollbench.prepared import Prepared
from rollbench.errors import UserError
from rollbench.job import Job

CREDIT = "KEEL data set repository (Alcala-Fdez et al. 2011)."


def run(job: Job) -> None:
    load(Path(job.paths["file"])).save(job.output)


def load(path: Path) -> Prepared:
    content = _unzip(path) if path.suffix.lower() == ".zip" else path.read_bytes()
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError:
        text = content.decode("latin-1")
    table = read_dat(text, str(path))
    features, names = _features(table)
    labels, notes = _labels(table, path)
    return Prepared(features, labels, about={"credit": CREDIT, "feature_names": names, "notes": notes})


def _unzip(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [PurePosixPath(name) for name in archive.namelist()]
            tables = [m for m in members if m.suffix == ".dat" and "__MACOSX" not in m.parts]
            tables = [m for m in tables if m.stem == path.stem] or tables
            if len(tables) != 1:
                raise UserError(f"{path} should hold one .dat file, but holds {len(tables)}.")
            return archive.read(str(tables[0]))
    except zipfile.BadZipFile as error:
        raise UserError(f"{path} is damaged, or is no zip archive: {error}") from None


def _features(table: KeelTable) -> tuple[np.ndarray, list[str]]:
    columns: dict[str, list[float]] = {}
    for name in table.inputs:
        position = table.names.index(name)
        cells = [row[position] for row in table.rows]
        if name in table.nominal:
            for level in table.nominal[name]:
                columns[f"{name}={level}"] = [np.nan if cell is None else cell == level for cell in cells]
        else:
            columns[name] = [np.nan if cell is None else float(cell) for cell in cells]
    return np.array(list(columns.values()), dtype=np.float32).T.copy(), list(columns)


def _labels(table: KeelTable, path: Path) -> tuple[np.ndarray, list[str]]:
    position = table.names.index(table.output)
    cells = [row[position] for row in table.rows]
    if None in cells:
        raise UserError(f"{path}: data row {cells.index(None) + 1} has no value for {table.output}.")
    counts = Counter(str(cell) for cell in cells)
    if len(counts) != 2:
        raise UserError(f"{path}: {table.output} has {len(counts)} classes, and the benchmark needs two.")
    named = [value for value in counts if value.lower() == "positive"]
    positive = named[0] if named else min(sorted(counts), key=counts.__getitem__)
    notes = [] if named else [f"The rarer class, {positive!r}, is taken as positive."]
    return np.array([cell == positive for cell in cells], dtype=np.int8), notes
