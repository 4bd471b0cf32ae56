"""The drawn rows as the checker sees them: their own cells, and nothing that gives their labels away."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.files import atomic
from rollbench.model.held_out import HeldOut
from rollbench.model.origin import Origin
from rollbench.model.review.answers import CHECKED, ROW
from rollbench.model.review.ledger import IMAGES
from rollbench.tables.columns.image_column import path_of
from rollbench.tables.reading.cells import Column, as_text, fold
from rollbench.tables.reading.sheet import Sheet

#: A column of so few values that each has only one label is the label under another name.
_FEW_VALUES = 20


@dataclass(frozen=True)
class Drawn:
    #: Text, indexed by the rows' numbers in the user's file. The id comes first.
    cells: pd.DataFrame
    #: The form of each column of `cells` that the model uses, such as text or image.
    kinds: dict[str, str]
    target: str
    #: All the target's values.
    classes: list[str]
    #: Where relative paths of images start.
    home: Path

    @classmethod
    def of(
        cls, folder: Path, origin: Origin, rows: HeldOut, picked: np.ndarray, kinds: dict[str, str]
    ) -> "Drawn":
        table, options, numbers = origin.sheet(folder), origin.table, rows.rows[picked]
        columns: dict[str, list[str]] = {}
        shown_kinds = {}
        for index in _shown(table, origin, rows):
            name = _free_name(table.names[index] or f"column {index + 1}", list(columns))
            columns[name] = [as_text(cell) for cell in table.cells[index].take(numbers).to_pylist()]
            shown_kinds[name] = kinds.get(table.names[index], "")
            if shown_kinds[name] == "image" and _is_filed_by_label(table.column(index), rows):
                columns[name] = [
                    _unlabelled_copy(path_of(table.folder, cell), folder / IMAGES / f"{number}-{index}")
                    if cell
                    else ""
                    for number, cell in zip(numbers, columns[name], strict=True)
                ]
        target = table.column(table.find_one(options.target))
        cells = pd.DataFrame(columns, index=numbers, dtype=str)
        return cls(cells, shown_kinds, target.name, target.levels[1], table.folder)

    def as_sheet(self) -> pd.DataFrame:
        return self.cells.reset_index(names=ROW).assign(**{CHECKED: ""})


def _shown(table: Sheet, origin: Origin, rows: HeldOut) -> list[int]:
    options = origin.table
    hidden = {table.find_one(name) for name in (options.target, options.trusted) if name}
    ignored = [index for name in options.ignore for index in table.find(name)]
    hidden |= {index for index in ignored if _gives_label_away(table.column(index), rows)}
    first = [table.find_one(options.id)] if options.id else []
    return [index for index in dict.fromkeys([*first, *range(len(table.names))]) if index not in hidden]


def _gives_label_away(column: Column, rows: HeldOut) -> bool:
    return not column.holds_lists and _tells_label(column.codes, rows)


def _is_filed_by_label(paths: Column, rows: HeldOut) -> bool:
    """Whether a folder in the paths, or a word in the files' names, tells the label."""
    words = pd.Series(paths.distinct.to_pylist(), dtype=str).str.split(r"[/\\._-]+", regex=True, expand=True)
    return any(_tells_label(pd.factorize(words[place])[0][paths.codes], rows) for place in words)


def _tells_label(codes: np.ndarray, rows: HeldOut) -> bool:
    negative, positive = (set(codes[rows.rows][rows.labels == label].tolist()) for label in (0, 1))
    return len(positive) <= _FEW_VALUES and positive.isdisjoint(negative) and len(negative) < len(codes) / 2


def _unlabelled_copy(image: Path, copy: Path) -> str:
    copy = copy.with_suffix(image.suffix).absolute()
    if not image.is_file():
        raise UserError(f"The image {image} is gone. Put it back, so that it can be checked.")
    with atomic(copy) as scratch:
        shutil.copyfile(image, scratch)
    return str(copy)


def _free_name(name: str, taken: list[str]) -> str:
    while name in taken or fold(name) in (ROW, CHECKED):
        name = f"your_{name}"
    return name
