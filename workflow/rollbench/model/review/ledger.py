"""checks/, the record of a review: how its rows were drawn, and every label that has been checked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.safe_csv import write_csv
from rollbench.base.settings import Settings
from rollbench.base.stamped import read_arrays, write_arrays
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder.names import CHANGES, CHECKS, LABELS
from rollbench.model.folder.subject import Subject
from rollbench.model.folder.switch import Switch
from rollbench.model.review.checking import answers
from rollbench.model.review.sampling.claims import question_of
from rollbench.model.review.sampling.question import Question
from rollbench.model.review.sampling.strata import Strata
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.table import Table

_DESIGN = f"{CHECKS}/design.npz"
#: Without a byte order mark, Excel on Windows takes a file to be in the local code page.
FOR_SPREADSHEETS = "utf-8-sig"


class Change(Settings):
    """An answer that replaced an earlier one."""

    place: int
    was: int
    became: int
    at: datetime


@dataclass(frozen=True)
class Ledger:
    #: As at the first draw, so that every round adds to one sample.
    strata: Strata
    #: For each row: whether it has been on a sheet, and its checked label or -1.
    drawn: np.ndarray
    checked: np.ndarray
    rounds: int = 0
    changes: tuple[Change, ...] = ()
    #: The places of the last round's rows, in the order of its sheet.
    order: tuple[int, ...] = ()
    #: Classes that the checker has named. Their numbers follow those of the table's own.
    added: tuple[str, ...] = ()

    @classmethod
    def begin(cls, rows: HeldOut) -> "Ledger":
        return cls(Strata.cut(rows), np.zeros(len(rows.labels), dtype=bool), np.full_like(rows.labels, -1))

    @classmethod
    def read(cls, folder: Path, subject: Subject) -> "Ledger | None":
        """None if nothing has been drawn from this table."""
        if not (folder / _DESIGN).exists():
            return None
        arrays, stamp = read_arrays(folder / _DESIGN)
        of_row = arrays.pop("strata")
        rows = Question(**arrays) if "meanings" in arrays else Question.of(HeldOut(**arrays))
        if not rows.is_about(question_of(subject.first)):
            return None
        drawn, added = np.isin(rows.rows, stamp["drawn"]["index"]), tuple(stamp.get("added", ()))
        checked = np.full_like(rows.labels, -1)
        if (folder / LABELS).exists():
            given = answers.read(folder / LABELS, FileOptions(), subject, drawn, folder, added)
            checked[given.places], added = given.labels, given.added
        # Where no new answer is on record, there were two classes.
        changes = (
            Change.model_validate({"became": 1 - each["was"]} | each) for each in stamp.get("changes", ())
        )
        rounds, order = stamp.get("rounds", 1), tuple(stamp.get("order", ()))
        return cls(Strata(rows, of_row), drawn, checked, rounds, tuple(changes), order, added)

    def names(self, label_names: Sequence[str]) -> list[str]:
        """Of every class that a check may have."""
        return [*label_names, *self.added]

    def trusted_in(self, table: Table) -> Table:
        """With the checks among its trusted labels. A row of a class that it lacks has no weight."""
        is_foreign = self.checked >= table.class_count
        table = replace(table, trusted=np.maximum(table.known, np.where(is_foreign, -1, self.checked)))
        return replace(table, weights=table.counts * ~is_foreign) if is_foreign.any() else table

    def with_draw(self, places: np.ndarray) -> "Ledger":
        drawn = self.drawn.copy()
        drawn[places] = True
        return replace(self, drawn=drawn, rounds=self.rounds + 1, order=tuple(places.tolist()))

    def with_answers(self, given: answers.Answers) -> "Ledger":
        """A changed answer counts, unless the file is older than a change that it would undo."""
        outdated = {(change.place, change.was) for change in self.changes if change.at > given.saved_at}
        checked, changes = self.checked.copy(), list(self.changes)
        for place, label in zip(given.places.tolist(), given.labels.tolist(), strict=True):
            if label >= 0 and (place, label) not in outdated:
                if (was := int(checked[place])) not in (-1, label):
                    changes.append(Change(place=place, was=was, became=label, at=datetime.now(UTC)))
                checked[place] = label
        return replace(self, checked=checked, changes=tuple(changes), added=given.added)

    def reordered(self, places: np.ndarray, numbers: np.ndarray) -> "Ledger":
        """For the same rows in another file. `places` say where each was, and `numbers` where it is."""
        rows = Question(**{name: array[places] for name, array in vars(self.strata.rows).items()})
        strata, moved_to = Strata(replace(rows, rows=numbers), self.strata.of_row[places]), np.argsort(places)
        changes = (
            change.model_copy(update={"place": int(moved_to[change.place])}) for change in self.changes
        )
        order = tuple(moved_to[list(self.order)].tolist())
        drawn, checked = self.drawn[places], self.checked[places]
        return Ledger(strata, drawn, checked, self.rounds, tuple(changes), order, self.added)

    def write(self, switch: Switch, label_names: Sequence[str]) -> None:
        numbers, names = self.strata.rows.rows, np.array(self.names(label_names), dtype=object)
        stamp = {
            "drawn": {"index": numbers[self.drawn].tolist()},
            "rounds": self.rounds,
            "order": self.order,
            "added": self.added,
            "changes": [change.model_dump(mode="json") for change in self.changes],
        }
        write_arrays(switch.path(_DESIGN), vars(self.strata.rows) | {"strata": self.strata.of_row}, stamp)
        if (done := self.checked >= 0).any():
            labels = pd.DataFrame({answers.ROW: numbers[done], answers.CHECKED: names[self.checked[done]]})
            write_csv(switch.path(LABELS), [labels], FOR_SPREADSHEETS)
        if self.changes:
            lines = [
                (numbers[each.place], names[each.was], names[each.became], each.at.isoformat(" ", "seconds"))
                for each in self.changes
            ]
            changes = pd.DataFrame(lines, columns=[answers.ROW, "was", "became", "at"])
            write_csv(switch.path(CHANGES), [changes], FOR_SPREADSHEETS)
