"""The way from a results folder back to the user's rows."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pydantic import ValidationError

from rollbench.base.errors import DamagedError, UserError
from rollbench.base.files import write_text
from rollbench.base.settings import Settings
from rollbench.base.stamped import read_table, write_table
from rollbench.bench.prepared import Prepared
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.own_table import read_cells
from rollbench.tables.reading.options import TableOptions
from rollbench.tables.reading.sheet import Sheet

FILE, CELLS = "results/origin.json", "results/cells.parquet"


class Origin(Settings):
    #: With the absolute path.
    table: TableOptions
    #: The prepared table, from the results folder on. It outlives the user's file.
    prepared_file: str

    @classmethod
    def of(cls, table: TableOptions, prepared_file: str) -> "Origin":
        path = Path(table.path).absolute()
        return cls(
            table=table.model_copy(update={"path": str(path)}),
            prepared_file=prepared_file,
        )

    @classmethod
    def read(cls, folder: Path) -> "Origin":
        try:
            return cls.model_validate_json((folder / FILE).read_bytes())
        except FileNotFoundError:
            raise UserError(f"{folder} does not name its table. Run `roll-bench compare` again.") from None
        except ValidationError:
            raise DamagedError(folder / FILE) from None

    def write(self, folder: Path) -> None:
        self._keep_cells(folder)
        write_text(folder / FILE, self.model_dump_json(indent=2, exclude_defaults=True) + "\n")

    def prepared(self, folder: Path) -> Prepared:
        return Prepared.load(folder / self.prepared_file)

    def _keep_cells(self, folder: Path) -> None:
        """A review shows them. The user's file may be gone by then, and is far slower to read."""
        sheet = read_cells(self.table, lambda note: None)
        cells = pa.table(sheet.cells, names=[str(index) for index in range(len(sheet.names))])
        write_table(folder / CELLS, cells, {"names": sheet.names, "home": str(sheet.folder)})

    def sheet(self, folder: Path) -> Sheet:
        """Every column and row of the table, unparsed. `Prepared.file_rows` count these rows."""
        if not (folder / CELLS).exists():
            raise UserError(f"{folder / CELLS} is missing. Run `roll-bench compare` again.")
        cells, stamp = read_table(folder / CELLS)
        name, places = Path(self.table.path).name, np.arange(len(cells))
        return Sheet(name, stamp["names"], cells.columns, places, folder=Path(stamp["home"]))


def kinds_of(table: Prepared) -> dict[str, str]:
    """For each column that the model uses: text, image, categories, quantity or vector."""
    columns = Encoder.model_validate(table.about.encoder).columns
    return {column.name: column.form for column in columns}
