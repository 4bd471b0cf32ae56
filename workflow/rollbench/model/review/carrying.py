"""What becomes of a folder's review when a table is fitted into it again. Checks follow their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rollbench.base.safe_csv import write_csv
from rollbench.base.terminal import tell
from rollbench.base.wording import counted
from rollbench.model.folder import names
from rollbench.model.folder.rows import Match, Rows, match
from rollbench.model.folder.state import State
from rollbench.model.folder.switch import Switch
from rollbench.model.review.checking.answers import CHECKED
from rollbench.model.review.checking.sheet import Drawn
from rollbench.model.review.ledger import FOR_SPREADSHEETS, Ledger
from rollbench.tables.columns.joined_labels import holding
from rollbench.tables.columns.roles import find_label
from rollbench.tables.reading.cells import fold_value
from rollbench.tables.table import Table


@dataclass(frozen=True)
class Carried:
    #: What the folder holds, if that could be read.
    old: State | None
    #: Whether the folder holds the same rows with the same labels.
    is_same: bool
    #: Checks that now count as trusted labels, since they are no sample of this table.
    inherited: np.ndarray
    #: The review, if it goes on.
    ledger: Ledger | None = None
    #: Whether its rows now have other numbers, so that the sheet that is out no longer fits.
    is_renumbered: bool = False

    @classmethod
    def nothing(cls, table: Table, old: State | None = None) -> "Carried":
        return cls(old, False, np.full_like(table.labels, -1))

    def announce(self) -> None:
        if not (inherited := int((self.inherited >= 0).sum())):
            return
        tell(f"{counted(inherited, 'row')} that you checked earlier now count as trusted labels.")
        if self.old and not self.ledger and (others := int((_checks_of(self.old) >= 0).sum()) - inherited):
            tell(
                f"Not used: {counted(others, 'earlier check')}. Such a row is gone, has changed or has a "
                "copy, or its answer names none of this table's classes."
            )

    def into(self, table: Table) -> Table:
        if (self.inherited < 0).all():
            return table
        return replace(table, trusted=np.where(table.known < 0, self.inherited, table.known))


def carried(old: State, table: Table, rows: Rows) -> Carried:
    before, classes = old.study.table, _places_among(table.about.label_names, _classes_of(old))
    if (classes < 0).all():
        return Carried.nothing(table, old)
    classes = _with_renamed(classes, old, table, rows)
    found = match(old.study.rows, classes[before.labels], rows, table.labels)
    same = Carried(old, True, found.carry(old.study.inherited))
    keeps_classes = np.array_equal(classes[: before.class_count], range(table.class_count))
    if found.is_whole and keeps_classes and np.array_equal(same.into(table).known, found.carry(before.known)):
        ledger = old.ledger and old.ledger.reordered(found.places, table.rows)
        return replace(
            same, ledger=ledger, is_renumbered=bool((before.rows[found.places] != table.rows).any())
        )
    is_same = found.is_whole and before.class_count == table.class_count
    return Carried(old, is_same, _checks_found(old, table, found, classes))


def _classes_of(state: State) -> Sequence[str]:
    label_names = state.study.table.about.label_names
    return state.ledger.names(label_names) if state.ledger else label_names


def _places_among(classes: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """Each other class's place among `classes`, or -1. The last is that of no class, and is -1 too."""
    if len(classes) == len(others) == 2:  # The negative class is whatever is not positive.
        return np.array([0, 1, -1] if fold_value(classes[1]) == fold_value(others[1]) else [-1] * 3, np.int8)
    if list(classes) == [f"not {classes[1]}", classes[1]] and any(are_it := holding(classes[1], others)):
        return np.array([*are_it, -1], np.int8)
    places = (find_label(name, list(classes)) for name in others)
    return np.array([*(-1 if place is None else place for place in places), -1], np.int8)


def _with_renamed(classes: np.ndarray, old: State, table: Table, rows: Rows) -> np.ndarray:
    """A class that is gone, and whose rows now all have one other label, was renamed or merged into it."""
    before, classes = old.study.table, classes.copy()
    gone = np.flatnonzero(classes[: before.class_count] < 0)
    if len(gone) and before.class_count > 2:
        were = match(old.study.rows, classes[before.labels], rows, table.labels).carry(before.labels)
        for label in gone:
            if len(now := np.unique(table.labels[were == label])) == 1:
                classes[label] = now[0]
    return classes


def _checks_of(state: State) -> np.ndarray:
    return np.maximum(state.study.inherited, state.ledger.checked if state.ledger else -1)


def _checks_found(old: State, table: Table, found: Match, classes: np.ndarray) -> np.ndarray:
    checks = classes[_checks_of(old)]
    moved = found.carry(checks)
    # Two tables of a few rounded columns share some rows by chance.
    if 2 * (moved >= 0).sum() < (checks >= 0).sum():
        return np.full_like(moved, -1)
    # A label that was changed after its check is the later word. Either table may merge the other's classes.
    before = old.study.table
    as_before = _places_among(before.about.label_names, table.about.label_names)[table.labels]
    is_kept = (table.labels == found.carry(classes[before.labels])) | (
        as_before == found.carry(before.labels)
    )
    return np.where(is_kept | (table.labels == moved), moved, -1).astype(np.int8)


def set_aside(switch: Switch, old: State | None) -> str | None:
    """Move the folder's review out of the way, if it has one, and say where to."""
    if not (switch.folder / names.CHECKS).exists():
        return None
    aside = switch.free_name(f"{names.CHECKS}-earlier-{{}}")
    for name in names.OF_A_REVIEW:
        switch.move(name, aside if name == names.CHECKS else f"{aside}/{name}")
    if old and old.ledger and len(places := np.flatnonzero(old.ledger.checked >= 0)):
        # The table goes, and a row's number would then mean nothing.
        labels = np.array(_classes_of(old), dtype=object)[old.ledger.checked[places]]
        sheet = Drawn.of(old.study.subject, places, switch.folder).as_sheet().assign(**{CHECKED: labels})
        write_csv(switch.path(f"{aside}/checked-rows.csv"), [sheet], FOR_SPREADSHEETS)
    tell(f"The review in {switch.folder} was of other rows or labels. It is kept in {switch.folder / aside}.")
    return aside
