"""checks/, the record of a review: how its rows were drawn, and every label that has been checked."""

import hashlib
import itertools
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.safe_csv import write_csv
from rollbench.base.stamped import read_arrays, write_arrays
from rollbench.base.terminal import tell
from rollbench.bench.analysis.checked_labels import Findings
from rollbench.model.held_out import HeldOut
from rollbench.model.review import answers
from rollbench.model.review.strata import Strata
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Sheet

FOLDER, SHEET, PAGE = "checks", "review.csv", "review.html"
LABELS, IMAGES, _DESIGN = f"{FOLDER}/labels.csv", f"{FOLDER}/images", f"{FOLDER}/design.npz"
#: What a review writes beside checks/.
FILES = (SHEET, PAGE, Findings.FILE)
#: So much of each drawn row is kept, to know it again.
_COLUMNS_KEPT, _CHARACTERS_KEPT = 20, 80


def table_identity(rows: HeldOut, names: list[str]) -> str:
    """Checks hold for these labels on these rows, whichever columns or learner a comparison uses."""
    digest = hashlib.sha256(names[1].encode())
    for array in (rows.rows, rows.labels, rows.trusted):
        digest.update(array.astype(np.int64).data)
    return digest.hexdigest()


@dataclass
class Ledger:
    folder: Path
    #: As at the first draw, so that every round adds to one sample.
    strata: Strata
    #: The negative and the positive label, and all the target's values.
    names: list[str]
    classes: list[str]
    #: The first cells of each row that has been on a sheet, by its number in the user's file.
    drawn: pd.DataFrame
    #: For each row: its checked label, or -1.
    checked: np.ndarray

    @classmethod
    def begin(cls, folder: Path, rows: HeldOut, names: list[str]) -> "Ledger":
        for name in (*FILES, LABELS):
            if (folder / name).exists():
                raise UserError(f"A review would replace {folder / name}, of unknown origin. Move it first.")
        return cls(folder, Strata.cut(rows), names, [], pd.DataFrame(), np.full_like(rows.labels, -1))

    @classmethod
    def open(cls, folder: Path, rows: HeldOut, names: list[str]) -> "Ledger | None":
        """None if nothing has been drawn from this table. A review of an earlier table is set aside."""
        if not (folder / _DESIGN).exists():
            return None
        arrays, stamp = read_arrays(folder / _DESIGN)
        of_row = arrays.pop("strata")
        strata = Strata(HeldOut(**arrays), of_row)
        if table_identity(strata.rows, stamp["names"]) != table_identity(rows, names):
            _set_aside(folder)
            return None
        drawn = pd.DataFrame(**stamp["drawn"], dtype=str)
        ledger = cls(folder, strata, names, stamp["classes"], drawn, np.full_like(rows.labels, -1))
        if (folder / LABELS).exists():
            ledger.checked = ledger.with_answers(ledger.read(folder / LABELS, FileOptions(separator=",")))
        return ledger

    def read(self, source: Path | pd.DataFrame, options: FileOptions) -> Sheet:
        return answers.open_sheet(source, options, self.names)

    def with_answers(self, sheet: Sheet) -> np.ndarray:
        """The labels checked so far, and the sheet's."""
        numbers = answers.read_rows(sheet)
        if not (is_drawn := np.isin(numbers, self.drawn.index)).all():
            sheet.column(sheet.find_one(answers.ROW)).refuse(
                ~is_drawn,
                f"was never drawn in {self.folder}. Is the file from another folder? Rows that you picked "
                "yourself go to `compare --trusted`.",
            )
        if len(numbers):
            answers.refuse_other_cells(sheet, self.drawn.loc[numbers])
        labels = answers.read_labels(sheet, self.names, self.classes)
        rows = np.searchsorted(self.strata.rows.rows, numbers)
        if (differs := (labels >= 0) & (self.checked[rows] == 1 - labels)).any():
            sheet.column(sheet.find_one(answers.CHECKED)).refuse(
                differs,
                f"contradicts the earlier check of row {numbers[differs][0]}. If that was a mistake, delete "
                f"its line from {self.folder / LABELS}.",
            )
        checked = self.checked.copy()
        checked[rows] = np.maximum(checked[rows], labels)
        return checked

    def record_draw(self, cells: pd.DataFrame, classes: list[str]) -> None:
        """`cells` are text, indexed by the rows' numbers."""
        kept = cells.iloc[:, :_COLUMNS_KEPT].map(lambda cell: cell[:_CHARACTERS_KEPT])
        self.drawn, self.classes = kept.combine_first(self.drawn).fillna(""), classes
        drawn = {
            "index": self.drawn.index.tolist(),
            "columns": self.drawn.columns.tolist(),
            "data": self.drawn.to_numpy().tolist(),
        }
        arrays = vars(self.strata.rows) | {"strata": self.strata.of_row}
        write_arrays(self.folder / _DESIGN, arrays, {"names": self.names, "classes": classes, "drawn": drawn})

    def record_checks(self, checked: np.ndarray) -> None:
        self.checked, done, names = checked, checked >= 0, np.array(self.names, dtype=object)
        columns = {answers.ROW: self.strata.rows.rows[done], answers.CHECKED: names[checked[done]]}
        write_csv(self.folder / LABELS, [pd.DataFrame(columns)])


def first_free(folder: Path, pattern: str) -> Path:
    return next(
        path for number in itertools.count(1) if not (path := folder / pattern.format(number)).exists()
    )


def _set_aside(folder: Path) -> None:
    for name in FILES:
        if (folder / name).exists():
            (folder / name).rename(folder / FOLDER / name)
    aside = (folder / FOLDER).rename(first_free(folder, f"{FOLDER}-earlier-{{}}"))
    tell(f"The review in {folder} was of other rows or labels. It is kept in {aside}.")
