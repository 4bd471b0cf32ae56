"""From a user's file or frame to a `Table`: which column plays which role, and what the rest become."""

from pathlib import Path

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.wording import counted, quoted
from rollbench.tables.columns.copies import copy_groups
from rollbench.tables.columns.encoder import Encoded, Encoder
from rollbench.tables.columns.fitting import stated_kinds
from rollbench.tables.columns.leaks import separating_columns
from rollbench.tables.columns.roles import (
    SPLITS,
    read_groups,
    read_ids,
    read_labels,
    read_times,
    read_trusted,
    type_of_labels,
)
from rollbench.tables.reading.false_header import refuse_data_as_header
from rollbench.tables.reading.formats import read_whole
from rollbench.tables.reading.options import TableOptions
from rollbench.tables.reading.sheet import Notify, Request, Sheet
from rollbench.tables.table import Description, Table

#: With fewer rows of a class than this, the test part holds one or two, and chance may separate the classes.
_FEW_ROWS = 10


def read_cells(options: TableOptions, notify: Notify) -> Sheet:
    path = Path(options.path)
    return read_whole(path, Request(path.name, options, [options.target], notify, whole=True))


def read(options: TableOptions, trial: bool = False) -> Table:
    """A trial embeds nothing."""
    notes = list[str]()
    return from_sheet(read_cells(options, notes.append), options, notes, trial)


def from_sheet(sheet: Sheet, options: TableOptions, notes: list[str], trial: bool = False) -> Table:
    if not len(sheet.places):
        raise UserError(f"{sheet.origin} has no rows below its header.")
    roles = _find_roles(sheet, options)
    if not options.no_header and not options.header_line:
        refuse_data_as_header(sheet, roles["target"])
    ignored = ignored_columns(sheet, options)

    target = sheet.column(roles["target"])
    labels, names = read_labels(target, options.positive, lambda note: notes.insert(0, note))
    trusted = groups = times = None
    if options.trusted:
        trusted = read_trusted(sheet.column(roles["trusted"]), names, target.levels[1], notes.append)
        labels = np.where(labels < 0, trusted, labels)
    if not (labelled := labels >= 0).all():
        first = f"{sheet.place_word} {sheet.places[labelled.argmin()]}"
        notes.append(f"Left out for want of a label: {counted((~labelled).sum(), 'row')}, from {first}.")
        # Before any column is read: a row of units or of totals has no label either.
        sheet, labels = sheet.filter(labelled), labels[labelled]
    if options.group:
        groups = read_groups(sheet.column(roles["group"]), labels, notes.append)
    if options.time:
        kind = stated_kinds(sheet, options).get(roles["time"])
        times = read_times(sheet.column(roles["time"]), options, kind, notes.append)
    if ignored:
        notes.append(f"Ignored, as asked: {quoted((sheet.names[index] for index in ignored), limit=20)}.")

    readings = dict.fromkeys(ignored, "ignored") | {
        index: f"given as --{role}" for role, index in roles.items()
    }
    if "id" in roles and stated_kinds(sheet, options).get(roles["id"]) == "image":
        del readings[roles["id"]]
    inputs = [index for index in range(len(sheet.names)) if index not in readings]
    encoded = Encoder.fit(sheet, inputs, options, notes.append, trial)
    warnings, copies = _warnings(encoded, labels), 0
    if groups is None:  # With groups, a copy is in its original's already.
        groups, copies = _group_copies(encoded, labels, times, warnings.append)
    readings |= encoded.readings
    about = Description(
        title=Path(options.path).name,
        options=options,
        label_names=(names[0], names[1]),
        label_type=type_of_labels(sheet.column(roles["target"]), names, sheet.typed),
        notes=notes,
        warnings=warnings,
        readings=[(name or "(no name)", readings[index]) for index, name in enumerate(sheet.names)],
        copies=copies,
    )
    return Table(
        about,
        encoded.encoder,
        encoded.inputs,
        labels,
        rows=np.flatnonzero(labelled).astype(np.int64),
        ids=read_ids(sheet.column(roles["id"])) if "id" in roles else None,
        groups=groups,
        times=times,
        trusted=None if trusted is None else trusted[labelled],
    )


def ignored_columns(sheet: Sheet, options: TableOptions) -> list[int]:
    named = {index for name in options.ignore for index in sheet.find(name)}
    return sorted(named - set(_find_roles(sheet, options).values()))


def _find_roles(sheet: Sheet, options: TableOptions) -> dict[str, int]:
    roles: dict[str, int] = {}
    for role in ("target", "trusted", "group", "time"):
        if name := getattr(options, role):
            index = sheet.find_one(name)
            if taken := [other for other in roles if roles[other] == index and other != "group"]:
                raise UserError(f"{name!r} cannot be both the {taken[0]} and the {role} column.")
            roles[role] = index
    if options.id:
        # It may well be the group or the time too.
        roles = {"id": sheet.find_one(options.id)} | roles
        if roles["id"] == roles["target"]:
            raise UserError(f"{options.id!r} cannot be both the target and the id column.")
    return roles


def _group_copies(
    encoded: Encoded, labels: np.ndarray, times: np.ndarray | None, warn: Notify
) -> tuple[np.ndarray | None, int]:
    """The groups that keep copies together, if any are needed, and the number of copies in them."""
    columns = [values for _, values in encoded.encoder.by_column(encoded.inputs)]
    groups = copy_groups(columns if times is None else [*columns, times])
    copies = len(groups) - len(np.unique(groups))
    if not copies:
        return None, 0
    found = f"Copies of other rows: {copies:,} of {len(groups):,}."
    if any(len(np.unique(groups[labels == label])) < SPLITS for label in (0, 1)):
        warn(f"{found} A class has too few different rows to test on new ones, so scores are too high.")
        return None, 0
    warn(f"{found} A row and its copies stay in one part of every split, and each counts as a row.")
    return groups, copies


def _warnings(encoded: Encoded, labels: np.ndarray) -> list[str]:
    if (rarer := np.bincount(labels).min()) < _FEW_ROWS:
        return [f"The rarer class has only {rarer} rows, so the AUCs and their intervals say little."]
    if not (leaks := separating_columns(encoded.encoder, encoded.inputs, labels)):
        return []
    return [
        f"One column is enough to separate the classes: {quoted(dict.fromkeys(leaks))}. "
        "If it gives the label away, leave it out with --ignore."
    ]
