"""From a user's file or frame to a `Table`: which column plays which role, and what the rest become."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.wording import counted, quoted
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.columns.fitting import stated_kinds
from rollbench.tables.columns.roles import (
    read_groups,
    read_ids,
    read_labels,
    read_times,
    read_trusted,
    type_of_labels,
)
from rollbench.tables.columns.targets import on_small_classes
from rollbench.tables.reading.cells import tidy
from rollbench.tables.reading.false_header import refuse_data_as_header
from rollbench.tables.reading.formats import read_whole
from rollbench.tables.reading.options import TableOptions
from rollbench.tables.reading.sheet import Notify, Request, Sheet
from rollbench.tables.table import Description, Table
from rollbench.tables.ties.groups import surplus
from rollbench.tables.ties.search import FEW_ROWS, Ties, find_ties


def read_cells(options: TableOptions, notify: Notify) -> Sheet:
    path = Path(options.path)
    return read_whole(path, Request(path.name, options, [options.target], notify, whole=True))


def read(options: TableOptions, trial: bool = False) -> Table:
    """A trial embeds nothing."""
    notes = list[str]()
    return from_sheet(read_cells(options, notes.append), options, notes, trial)


def from_sheet(
    sheet: Sheet,
    options: TableOptions,
    notes: list[str],
    trial: bool = False,
    classes: tuple[np.ndarray, list[str]] | None = None,
) -> Table:
    """`classes` are the labels and their names, if the caller has read those."""
    if not len(sheet.places):
        raise UserError(f"{sheet.origin} has no rows below its header.")
    roles = _find_roles(sheet, options)
    if not options.no_header and not options.header_line:
        refuse_data_as_header(sheet, roles["target"])
    ignored = ignored_columns(sheet, options)

    target = sheet.column(roles["target"])
    is_category = stated_kinds(sheet, options).get(roles["target"]) == "category"
    labels, names = classes or read_labels(
        target, options.positive, lambda note: notes.insert(0, note), is_category
    )
    trusted = groups = times = None
    if options.trusted:
        trusted = read_trusted(sheet.column(roles["trusted"]), names, target.levels[1], notes.append)
        labels = np.where(labels < 0, trusted, labels)
    if not (labelled := labels >= 0).all():
        first = f"{sheet.place_word} {sheet.places[labelled.argmin()]}"
        notes.append(f"Left out for want of a label: {counted((~labelled).sum(), 'row')}, from {first}.")
        if marks := list(filter(tidy, target.distinct.take(np.unique(target.codes[~labelled])).to_pylist())):
            notes.append(
                f"These count as no label: {quoted(marks)}. If one is a class, give it another name."
            )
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
    # An id ties its rows though the model never sees it, since their other cells are alike too.
    unused = sorted({*ignored, *encoded.aside, *(roles[role] for role in roles.keys() & {"id"})})
    ties = find_ties(sheet, unused, encoded, labels, groups, times)
    notes += _notes_on(ties)
    readings |= encoded.readings
    about = Description(
        title=Path(options.path).name,
        options=options,
        label_names=tuple(names),
        label_type=type_of_labels(sheet.column(roles["target"]), names, sheet.typed),
        notes=notes,
        warnings=_warnings(ties, labels, names),
        readings=[(name or "(no name)", readings[index]) for index, name in enumerate(sheet.names)],
        copies=surplus(ties.copies),
        tied_by=[tie.column for tie in ties.ids],
        ordered_by=ties.order.column if ties.order else None,
        leaks=ties.leaks,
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
        copies=ties.copies if about.copies else None,
        shared=np.array([tie.groups for tie in ties.ids]) if ties.ids else None,
        order=ties.order.times if ties.order else None,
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


def _notes_on(ties: Ties) -> list[str]:
    notes = []
    if copies := surplus(ties.copies):
        notes.append(
            f"Copies or near copies of other rows: {copies:,} of {len(ties.copies):,}. Each counts as a row, "
            "and is held out with its original."
        )
    for column, _ in ties.ids:
        tied = f"share a value of {column!r}" if column else "are much alike"
        notes.append(f"Rows that {tied} are held out together, since a model learns them by heart.")
    return notes


def _warnings(ties: Ties, labels: np.ndarray, names: Sequence[str]) -> list[str]:
    warnings, sizes = [], np.bincount(labels)
    if len(names) > 2:
        warnings += on_small_classes(names, sizes, FEW_ROWS)
    elif (rarer := sizes.min()) < FEW_ROWS:
        warnings.append(f"The rarer class has only {rarer} rows, so the AUCs and their intervals say little.")
    if ties.too_alike:
        warnings.append("A class has too few different rows to test on new ones, so scores are too high.")
    return warnings
