"""for-review/: all that a later command needs of a comparison, even once the user's file is gone."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import ValidationError

from rollbench.base.errors import DamagedError, UserError
from rollbench.base.files import fingerprint
from rollbench.base.mixed import Inputs, Mixed, dense_of
from rollbench.base.stamped import (
    read_arrays,
    read_table,
    sparse_among,
    sparse_as_arrays,
    write_arrays,
    write_table,
)
from rollbench.model.fitting.card import Card
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder.names import STUDY
from rollbench.model.folder.rows import Rows
from rollbench.model.folder.subject import Subject
from rollbench.model.folder.switch import Switch
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.columns.image_column import Images
from rollbench.tables.reading.sheet import Sheet
from rollbench.tables.table import Description, Table

_CELLS, _ARRAYS = f"{STUDY}/cells.parquet", f"{STUDY}/table.npz"
#: Of the model that is saved now, which a review may have refitted.
_SCORES = f"{STUDY}/scores.npz"


@dataclass(frozen=True)
class Study:
    #: Its trusted labels include those that are `inherited`.
    table: Table
    rows: Rows
    choices: Choices
    card: Card
    #: Of the model as it was before any check.
    first: HeldOut
    #: Labels that the review of an earlier table checked, and -1 for the other rows.
    inherited: np.ndarray
    #: The table's file or folder, unless it was a frame.
    source: str | None
    #: The permissions that the folder's files may have at most.
    mode: int

    @cached_property
    def subject(self) -> Subject:
        encoder, names = self.table.encoder, self.table.about.label_names
        return Subject(
            self.rows,
            self.first,
            names,
            self.rows.classes,
            fingerprint([self.rows.label_columns[0], *names]),
            encoder.id_column,
            texts={column.name for column in encoder.columns if column.form == "text"},
            images={column.name: column.levels for column in encoder.columns if isinstance(column, Images)},
            weights=dict(self.card.columns),
            vectors={column.name for column in encoder.columns if column.form in ("vector", "sparse")},
        )

    @property
    def is_of_a_folder(self) -> bool:
        return bool(self.source and Path(self.source).is_dir())

    def write(self, switch: Switch) -> None:
        table = self.table
        write_cells(switch.path(_CELLS), self.rows.sheet)
        arrays = {field.name: getattr(table, field.name) for field in fields(table)}
        arrays = {name: array for name, array in arrays.items() if isinstance(array, np.ndarray)}
        arrays |= {"inputs": dense_of(table.inputs), "inherited": self.inherited}
        if isinstance(table.inputs, Mixed):
            arrays |= sparse_as_arrays(table.inputs.sparse)
        arrays |= {f"first/{name}": array for name, array in vars(self.first).items()}
        arrays |= {f"pictures/{place}": keys for place, keys in enumerate(self.rows.pictures.values())}
        stamp = {
            "about": table.about.model_dump(mode="json"),
            "encoder": table.encoder.model_dump(mode="json"),
            "choices": self.choices.as_config(),
            "card": self.card.model_dump(mode="json"),
            "pictures": list(self.rows.pictures),
            "source": self.source,
            "mode": self.mode,
        }
        write_arrays(switch.path(_ARRAYS), arrays, stamp)

    @staticmethod
    def is_in(folder: Path) -> bool:
        return (folder / _ARRAYS).exists()

    @classmethod
    def read(cls, folder: Path) -> "Study":
        try:
            return cls._of(*read_arrays(folder / _ARRAYS), folder)
        except FileNotFoundError as error:
            raise UserError(f"{error.filename or folder / _CELLS} is missing.") from None
        except (KeyError, ValidationError):
            raise DamagedError(folder / _ARRAYS) from None

    @classmethod
    def _of(cls, arrays: dict[str, np.ndarray], stamp: dict[str, Any], folder: Path) -> "Study":
        own: dict[str, Any] = {
            field.name: arrays[field.name] for field in fields(Table) if field.name in arrays
        }
        own |= {
            "about": Description.model_validate(stamp["about"]),
            "encoder": Encoder.model_validate(stamp["encoder"]),
            "inputs": inputs_of(arrays["inputs"], arrays),
        }
        table = Table(**own)
        pictures = {name: arrays[f"pictures/{place}"] for place, name in enumerate(stamp["pictures"])}
        return cls(
            table,
            Rows(read_cells(folder / _CELLS, table.about.title), table.encoder.label_columns, pictures),
            Choices.model_validate(stamp["choices"]),
            Card.model_validate(stamp["card"]),
            HeldOut(**{field.name: arrays[f"first/{field.name}"] for field in fields(HeldOut)}),
            arrays["inherited"],
            stamp["source"],
            stamp["mode"],
        )


def inputs_of(dense: np.ndarray, arrays: dict[str, np.ndarray]) -> Inputs:
    sparse = sparse_among(arrays)
    return dense if sparse is None else Mixed(dense, sparse)


def write_cells(path: Path, sheet: Sheet) -> None:
    cells = pa.table(sheet.cells, names=[str(index) for index in range(len(sheet.names))])
    write_table(path, cells, {"names": sheet.names, "home": str(sheet.folder)})


def read_cells(path: Path, title: str) -> Sheet:
    cells, stamp = read_table(path)
    return Sheet(title, stamp["names"], cells.columns, np.arange(len(cells)), folder=Path(stamp["home"]))


def write_scores(switch: Switch, held_out: HeldOut) -> None:
    write_arrays(switch.path(_SCORES), vars(held_out), {})


def read_scores(folder: Path) -> HeldOut:
    if not (folder / _SCORES).exists():
        raise UserError(f"{folder / _SCORES} is missing.")
    return HeldOut(**read_arrays(folder / _SCORES)[0])
