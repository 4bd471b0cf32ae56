"""A row as a person needs it to judge its label: pictures, prose, and the weightiest cells first."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from rollbench.base.terminal import tell
from rollbench.model.folder.subject import Subject
from rollbench.pages import embedded
from rollbench.tables.columns.image_column import path_of, read_pixels

#: A cell this long is read as prose, whatever the model made of its column.
_PROSE = 60
_IN_SIGHT = 12
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{5,}([eE][-+]?\d+)?")


@dataclass
class RowView:
    number: int
    #: An empty one could not be shown.
    pictures: list[str] = field(default_factory=list)
    #: Names and cells. `more` are those that weigh least.
    prose: list[tuple[str, str]] = field(default_factory=list)
    cells: list[tuple[str, str]] = field(default_factory=list)
    more: list[tuple[str, str]] = field(default_factory=list)


def views_of(subject: Subject, places: np.ndarray, longest_side: int) -> list[RowView]:
    rows, names, levels = subject.rows, subject.rows.sheet.names, subject.images
    weights = subject.weights | {subject.id_column: 2}
    views = [RowView(number) for number in subject.first.rows[places].tolist()]
    for index in sorted(rows.columns, key=lambda at: -weights.get(names[at], -1)):
        own, cells = names[index], rows.texts(index, places)
        name, is_long = own or f"column {index + 1}", max(map(len, cells), default=0) > _PROSE
        is_prose = own in subject.texts or (is_long and own not in subject.vectors)
        for view, cell in zip(views, cells, strict=True):
            if own in levels:  # Its path is not shown, as a folder may be named after the class.
                view.pictures.append(
                    cell and _picture(path_of(rows.sheet.folder, cell), longest_side, levels[own])
                )
            elif is_prose:
                view.prose.append((name, cell))
            else:
                is_in_sight = len(view.cells) < _IN_SIGHT and len(cell) <= _PROSE
                (view.cells if is_in_sight else view.more).append((name, _rounded(cell)))
    return views


def _rounded(cell: str) -> str:
    if not _LONG_DECIMAL.fullmatch(cell):
        return cell
    return f"{float(cell):.2f}" if 100 <= abs(float(cell)) < 1e15 else f"{float(cell):.5g}"


def _picture(path: Path, longest_side: int, levels: tuple[float, float] | None) -> str:
    from PIL import Image

    try:
        upright = Image.fromarray(read_pixels(path, levels).transpose(1, 2, 0))
    except ValueError as error:
        tell(f"Warning: the page cannot show {path}: {error}.")
        return ""
    upright.thumbnail((longest_side, longest_side))
    upright.save(packed := io.BytesIO(), "JPEG", quality=88)
    return embedded(packed.getvalue(), "image/jpeg")
