"""The drawn rows as the checker sees them: their own cells, and nothing that gives their labels away."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.model.folder.names import IMAGES
from rollbench.model.folder.subject import Subject
from rollbench.model.folder.switch import Switch
from rollbench.model.review.checking.answers import CHECKED, ROW
from rollbench.tables.columns.image_column import path_of
from rollbench.tables.reading.cells import Column, fold

#: A word of so few values that each has only one label is the label under another name.
_FEW_VALUES = 20
_BETWEEN_PARTS = (r"[/\\._-]+", r"[/\\]+")


@dataclass(frozen=True)
class Drawn:
    #: Text, indexed by the rows' numbers in the user's file. The id comes first.
    cells: pd.DataFrame
    #: Where a path would tell the label, the cell names a copy. These are the copies' names and originals.
    copies: dict[str, Path]

    @classmethod
    def of(cls, subject: Subject, places: np.ndarray, folder: Path) -> "Drawn":
        rows, numbers = subject.rows, subject.first.rows[places]
        columns: dict[str, list[str]] = {}
        copies = {}
        for index in sorted(rows.columns, key=lambda at: rows.sheet.names[at] != subject.id_column):
            name, cells = rows.sheet.names[index], rows.texts(index, places)
            if name in subject.images and (
                subject.hides_paths or _is_filed_by_label(rows.sheet.column(index), subject.first.labels)
            ):
                for line in np.flatnonzero(cells):
                    original = path_of(rows.sheet.folder, cells[line])
                    copies[copy := f"{IMAGES}/{numbers[line]}-{index}{original.suffix}"] = original
                    cells[line] = str(folder.absolute() / copy)
            columns[_free_name(name or f"column {index + 1}", list(columns))] = cells
        return cls(pd.DataFrame(columns, index=numbers, dtype=str), copies)

    def as_sheet(self) -> pd.DataFrame:
        return self.cells.reset_index(names=ROW).assign(**{CHECKED: ""})

    def copy_images(self, switch: Switch) -> None:
        for name, original in self.copies.items():
            if not original.is_file():
                raise UserError(f"The image {original} is gone. Put it back, so that it can be checked.")
            shutil.copyfile(original, switch.path(name))


def _is_filed_by_label(paths: Column, labels: np.ndarray) -> bool:
    """Whether a word, a folder or all the letters of the paths tell the label. Classes may share a word."""
    written = pd.Series(paths.distinct.to_pylist(), dtype=str)
    words, folders = (written.str.split(marks, regex=True, expand=True) for marks in _BETWEEN_PARTS)
    letters = written.str.replace(r"\d+|\.\w+$", "", regex=True)
    parts = [*(split[place] for split in (words, folders) for place in split), letters]
    return any(_tells_label(pd.factorize(part)[0][paths.codes], labels) for part in parts)


def _tells_label(codes: np.ndarray, labels: np.ndarray) -> bool:
    pairs = pd.DataFrame({"code": codes, "label": labels}).drop_duplicates()
    fewest = pairs["label"].value_counts().min()
    return bool(pairs["code"].is_unique and fewest <= _FEW_VALUES and len(pairs) - fewest < len(codes) / 2)


def _free_name(name: str, taken: list[str]) -> str:
    while name in taken or fold(name) in (ROW, CHECKED):
        name = f"your_{name}"
    return name
