"""`compare`: a table before the fit, and a folder and a page after it."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from rollbench.base.cores import usable_cores
from rollbench.base.errors import UserError
from rollbench.base.files import write_text
from rollbench.base.terminal import tell
from rollbench.embedding.placement import embedding_on
from rollbench.model.fitting.choices import Choices, chosen
from rollbench.model.fitting.contenders import entries_of
from rollbench.model.fitting.fit import announce, fit, shown_as
from rollbench.model.folder import access, migration, names
from rollbench.model.folder.rows import Rows
from rollbench.model.folder.state import State
from rollbench.model.folder.study import Study
from rollbench.model.folder.switch import switching
from rollbench.model.predicting.saved import Model
from rollbench.model.review import learning
from rollbench.model.review.carrying import Carried, carried
from rollbench.model.storing import refuse_to_replace, store
from rollbench.tables import own_table
from rollbench.tables.reading.columnar import as_pandas, read_frame
from rollbench.tables.reading.image_folder import IMAGE, LABEL
from rollbench.tables.reading.limits import check_size
from rollbench.tables.reading.options import DateOrder, Decimal, Kind, TableOptions
from rollbench.tables.table import Table

_FRAME = "The DataFrame"


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. After a dry run there is only the summary."""

    #: The text that the command prints.
    summary: str = field(repr=False)
    #: The saved model, as `load_model` opens it, and the name of the learner that it was fitted by.
    model: Model | None = None
    learner: str | None = None
    #: The results folder, and the report in it.
    folder: Path | None = None
    report: Path | None = None


def compare(
    file: Any,
    target: str | None = None,
    *,
    positive: str | float | None = None,
    id: str | None = None,
    ignore: Sequence[str] = (),
    group: str | None = None,
    trusted: str | None = None,
    time: str | None = None,
    metric: str | None = None,
    dry_run: bool = False,
    out: str | os.PathLike[str] = "roll-bench-results",
    overwrite: bool = False,
    losses: Sequence[str] = (),
    seeds: int | None = None,
    configfile: str | os.PathLike[str] | None = None,
    cores: int | None = None,
    kinds: Mapping[str, Kind] | None = None,
    embed: str | None = None,
    image_size: int | None = None,
    first_year: int | None = None,
    date_order: DateOrder | None = None,
    decimal: Decimal | None = None,
    no_header: bool = False,
    header_line: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
) -> Comparison:
    """Find the best learner for a table, and save its model, a report and the doubtful labels.

    `file` is a path, or a pandas or polars frame. `target` names the column of labels. A folder of images,
    with a subfolder for each class, needs none.

    The other arguments are the options of `roll-bench compare`, and `kinds` maps columns to what `--kind`
    would say of them. Progress goes to stderr. Bad input, and a run that fails, raise `UserError`.
    """
    frame, cores = as_pandas(file), usable_cores(cores)
    if frame is None and not isinstance(file, str | os.PathLike):
        raise UserError(f"compare takes a file's path or a DataFrame, not {type(file).__name__}.")
    path = Path(file).expanduser() if frame is None else None
    if path and path.is_dir():
        path, target, id, kinds = path.resolve(), target or LABEL, id or IMAGE, {IMAGE: "image"}
    if not target:
        raise UserError("Name the column of labels with --target.")
    options = TableOptions.checked(
        path=str(path or _FRAME),
        target=target,
        positive=positive,
        id=id,
        ignore=ignore,
        group=group,
        trusted=trusted,
        time=time,
        kinds=kinds,
        embed=embed,
        image_size=image_size,
        first_year=first_year,
        date_order=date_order,
        decimal=decimal,
        no_header=no_header,
        header_line=header_line if path else 1,
        encoding=encoding,
        separator=separator,
        sheet=sheet,
    )
    choices = chosen(Path(configfile).expanduser() if configfile else None, losses, seeds, metric, tell)
    entries_of(choices)  # A wrong name is refused before a large table is read.
    folder, notes = Path(out).expanduser(), list[str]()
    if frame is not None:
        check_size(_FRAME, *frame.shape)
    elif path and not path.exists():
        raise UserError(f"There is no file {path}.")
    elif path and not dry_run:
        refuse_to_replace(path, folder)

    cells = own_table.read_cells(options, notes.append) if frame is None else read_frame(frame)
    with embedding_on(choices.device):
        table = own_table.from_sheet(cells, options, notes, trial=dry_run)
    announcement = announce(table, choices)
    if dry_run:
        return Comparison(f"{table.explain()}\n{announcement}")
    rows = Rows.of(cells, table).off_the_heap()
    del cells
    pa.default_memory_pool().release_unused()
    return _fit_into(folder, table, rows, path, choices, announcement, overwrite, cores)


def _fit_into(
    folder: Path,
    table: Table,
    rows: Rows,
    path: Path | None,
    choices: Choices,
    announcement: str,
    overwrite: bool,
    cores: int,
) -> Comparison:
    with switching(folder) as switch:
        kept = _claim(folder, table, rows, overwrite)
        tell("\n".join([*table.about.remarks(), announcement]))
        kept.announce()
        table = kept.into(table)
        with shown_as("Fitting") as progress:
            fitted = fit(table, choices, cores, progress)
        source = str(path.absolute()) if path else None
        mode = access.widest_mode(path, folder) if path else access.ANYONE
        study = Study(table, rows, choices, fitted.card, fitted.held_out, kept.inherited, source, mode)
        state, model = State(study, fitted.held_out, kept.ledger), fitted.model
        if kept.ledger and (kept.ledger.checked >= 0).any():
            tell(f"Using the checked labels in {folder / names.LABELS}.")
            state, model = learning.learn(state, learning.estimate(study, kept.ledger), model, cores)
        write_text(switch.path(names.CONFIG), json.dumps(choices.as_config(), indent=2) + "\n")
        summary = store(switch, kept, state, fitted, model)
    return Comparison(summary, model, model.learner, folder.absolute(), folder.absolute() / names.REPORT)


def _claim(folder: Path, table: Table, rows: Rows, overwrite: bool) -> Carried:
    """A folder holds the results of one table."""
    kept, objection = Carried.nothing(table), None
    if State.is_in(folder):
        try:
            kept = carried(old := State.read(folder), table, rows)
            if not kept.is_same:
                objection = (
                    f"{folder} holds results from other rows or labels, of {old.study.table.about.title}."
                )
        except UserError as error:
            objection = str(error)
    elif not migration.is_earlier(folder):
        in_the_way = [name for name in names.OF_A_COMPARISON if (folder / name).exists()]
        objection = f"{folder} already holds {in_the_way[0]!r}, of unknown origin." if in_the_way else None
    if objection and not overwrite:
        raise UserError(f"{objection} Name another folder with --out, or add --overwrite.")
    return kept
