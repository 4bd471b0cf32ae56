"""The user's own tables, which the config names under `tables`."""

from pathlib import Path
from typing import TYPE_CHECKING

from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint
from rollbench.base.wording import quoted
from rollbench.bench.about import About
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collection import Collection, DataSettings, Files, Places
from rollbench.bench.sources.fetching.inputs import Input, local

if TYPE_CHECKING:
    from rollbench.tables.table import Table


def table_input(path: Path) -> Input:
    """A file, or a folder of images, which is known by their names and sizes."""
    if not path.is_dir():
        return local(path)
    from rollbench.tables.reading.image_folder import images_in

    listing = [[str(image), (path / image).lstat().st_size] for image in images_in(path)]
    return Input(identity=fingerprint(listing), paths=[str(path)])


class UserTables(Collection):
    name = "table"
    title = "Your tables"
    options = ("name", "table")
    pooled = False
    own = True

    def inputs(self, data: DataSettings, places: Places) -> dict[str, Input]:
        if not data.table:
            raise UserError(f"The data set {data.name!r} needs an entry under `tables`.")
        path = Path(data.table.path).expanduser()
        if not (path.is_file() or path.is_dir()):
            raise UserError(
                f"`tables.{data.name}.path` is {str(data.table.path)!r}, but there is no such file."
            )
        # The suffix says how the bytes are to be read.
        return {f"table{path.suffix.lower()}": table_input(path)}

    def load(self, data: DataSettings, files: Files) -> Prepared:
        from rollbench.tables.own_table import read

        assert data.table
        return as_prepared(read(data.table))


def _unmeasured(table: "Table") -> list[str]:
    """A benchmark has one split, so it cannot give the further figures that `compare` does."""
    warnings = []
    if leaks := table.about.leaks:
        warnings.append(f"One column alone gives the answer away: {quoted(leaks)}. `ignore` leaves it out.")
    if table.order is not None and (column := table.about.ordered_by):
        warnings.append(f"Later rows score lower than these random splits show. Give {column!r} as `time`.")
    return warnings


def as_prepared(table: "Table") -> Prepared:
    from rollbench.tables.ties.groups import surplus

    arrays, own = table.arrays, table.about
    if table.class_count > 2:
        raise UserError(
            f"The target of {own.title} has {table.class_count} values: {quoted(own.label_names, limit=5)}. "
            "The benchmark takes two, so pick one against the rest with `positive`."
        )
    about = About(
        title=own.title,
        notes=own.notes,
        warnings=[*own.warnings, *_unmeasured(table)],
        feature_names=table.encoder.feature_names,
        kind=table.kind,
        blocks=list(arrays.blocks),
        terms=list(arrays.terms),
        categories=list(arrays.categories),
        own_labels=True,
        label_names=list(own.label_names),
        label_type=own.label_type,
        copies=own.copies,
        encoder=table.encoder.model_dump(mode="json"),
        corrected=table.encoder.label_columns[1] if own.options.trusted else None,
        time=own.options.time,
        id=table.encoder.id_column,
    )
    return Prepared(
        arrays.features,
        table.labels,
        sparse=arrays.sparse,
        groups=groups if surplus(groups := table.cautious.groups) else None,
        expert_labels=table.trusted,
        times=table.times,
        file_rows=table.rows,
        ids=table.ids,
        about=about,
    )
