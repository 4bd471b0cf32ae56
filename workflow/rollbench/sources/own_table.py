"""A user's own table."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rollbench.prepared import Prepared
from rollbench.tables.features import encode
from rollbench.tables.formats import read_sheet
from rollbench.tables.labels import read_groups, read_labels
from rollbench.tables.sheet import listed
from rollbench.tables.values import read_values
from rollbench.errors import UserError
from rollbench.job import Job

#: With fewer rows of a class than this, the test part holds one or two, and chance may separate the classes.
_FEW_ROWS = 10


def prepare(
    path: Path,
    target: str,
    positive: str | None = None,
    ignore: Sequence[str] = (),
    group: str | None = None,
) -> Prepared:
    sheet = read_sheet(path, target, [word for word in (positive, group, *ignore) if word])
    if not len(sheet.places):
        raise UserError(f"{sheet.origin} has no rows below its header.")
    target_index = sheet.find_one(target)
    group_index = None if group is None else sheet.find_one(group)
    if group_index == target_index:
        raise UserError(f"{target!r} cannot be both the target and the group.")
    ignored = sorted({index for name in ignore for index in sheet.find(name)} - {target_index, group_index})

    labels, notes = read_labels(sheet, sheet.column(target_index), positive)
    notes += sheet.notes
    if not (labelled := labels >= 0).all():
        # Before any column is read: a row of units or of totals has no label either.
        cells = [column.filter(labelled) for column in sheet.cells]
        sheet, labels = replace(sheet, cells=cells, places=sheet.places[labelled]), labels[labelled]
    groups = None
    if group_index is not None:
        groups, group_notes = read_groups(sheet.column(group_index), labels)
        notes += group_notes
    if ignored:
        notes.append(f"Ignored, as asked: {listed((sheet.names[index] for index in ignored), limit=20)}.")

    inputs = [
        index for index in range(len(sheet.names)) if index not in (target_index, group_index, *ignored)
    ]
    columns = [
        column for column in read_values(sheet, inputs) if column.name or np.isfinite(column.rows).any()
    ]
    features, names, feature_notes = encode(columns, sheet.origin)
    about = {
        "title": path.name,
        "notes": notes + feature_notes,
        "warnings": _warnings(features, names, labels),
        "feature_names": names,
        "own_labels": True,
    }
    return Prepared(features, labels, groups=groups, about=about)


def _warnings(features: np.ndarray, names: list[str], labels: np.ndarray) -> list[str]:
    if (rarer := np.bincount(labels).min()) < _FEW_ROWS:
        return [f"The rarer class has only {rarer} rows, so the AUCs and their intervals say little."]
    positives, negatives = features[labels == 1], features[labels == 0]
    apart = (positives.min(0) > negatives.max(0)) | (positives.max(0) < negatives.min(0))
    if not apart.any():
        return []
    return [
        f"One column is enough to separate the classes: {listed(names[i] for i in np.flatnonzero(apart))}. "
        "If it gives the label away, ignore it."
    ]


def announce(prepared: Prepared) -> None:
    for note in (*prepared.about["notes"], *(f"Warning: {text}" for text in prepared.about["warnings"])):
        print(note, file=sys.stderr)


def run(job: Job) -> None:
    settings = job.settings
    file = Path(job.paths["file"])
    prepared = prepare(file, settings["target"], settings["positive"], settings["ignore"], settings["group"])
    prepared.save(job.output)
    announce(prepared)
