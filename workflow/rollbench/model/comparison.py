"""`compare`: check a table, run the workflow on it in its own folder, and save the best model."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from rollbench.base.errors import UserError
from rollbench.base.files import write_text
from rollbench.base.terminal import tell
from rollbench.bench.experiment.cache_folder import check_cache
from rollbench.bench.experiment.preparations import preparation, prepared_file
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.prepare import prepare
from rollbench.model import own_losses, results_folder, study, workflow_run
from rollbench.model.origin import Origin
from rollbench.model.saved import Model
from rollbench.tables import own_table
from rollbench.tables.reading.image_folder import IMAGE, LABEL
from rollbench.tables.reading.options import DateOrder, Decimal, Kind, TableOptions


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
    file: str | os.PathLike[str],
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
    first_year: int | None = None,
    date_order: DateOrder | None = None,
    decimal: Decimal | None = None,
    no_header: bool = False,
    header_line: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
) -> Comparison:
    """Find the best learner for the table in `file`, and save its model, a report and the doubtful labels.

    `target` names the column of labels. A folder of images, with a subfolder for each class, needs none.

    The other arguments are the options of `roll-bench compare`, and `kinds` maps columns to what `--kind`
    would say of them. Progress goes to stderr. Bad input, and a run that fails, raise `UserError`.
    """
    if not isinstance(file, str | os.PathLike):
        raise UserError(f"compare takes a file's path, not {type(file).__name__}. Save the table first.")
    if cores is not None and cores < 1:
        raise UserError(f"--cores cannot be {cores}. It must be at least 1.")
    path = Path(file).expanduser()
    if path.is_dir():
        path, target, id, kinds = path.resolve(), target or LABEL, id or IMAGE, {IMAGE: "image"}
    if not target:
        raise UserError("Name the column of labels with --target.")
    table = TableOptions.checked(
        path=str(path),
        target=target,
        positive=positive,
        id=id,
        ignore=ignore,
        group=group,
        trusted=trusted,
        time=time,
        kinds=kinds,
        embed=embed,
        first_year=first_year,
        date_order=date_order,
        decimal=decimal,
        no_header=no_header,
        header_line=header_line,
        encoding=encoding,
        separator=separator,
        sheet=sheet,
    )
    settings = study.chosen_settings(Path(configfile) if configfile else None, losses, seeds, metric)
    name, settings = study.only_table(table, settings)
    own_losses.refuse_taken_names(study.catalogue_of(settings))
    if dry_run:
        found = own_table.read(table, trial=True)
        return Comparison(f"{found.explain()}\n{study.sized(name, settings, found.prepared).announcement}")

    folder = Path(out).expanduser()
    check_cache()
    with results_folder.blamed_for_failed_writes(folder):
        results_folder.check_input(Path(table.path), folder)
        model = _run(table, name, settings, folder, overwrite, cores)
    return Comparison(
        summary=(folder / results_folder.SUMMARY).read_text(encoding="utf-8"),
        model=model,
        learner=model.learner,
        folder=folder.absolute(),
        report=folder.absolute() / results_folder.REPORT,
    )


def _run(
    table: TableOptions, name: str, settings: study.Layer, folder: Path, overwrite: bool, cores: int | None
) -> Model:
    data = prepare(preparation(study.catalogue_of(settings), name, "raw"))
    settings, catalogue, announcement = study.sized(name, settings, data)
    prepared_name = prepared_file(catalogue, catalogue.config.protocols[0], name)
    prepared_path = folder / prepared_name
    with results_folder.claimed(folder, data, overwrite):
        # Saved where the workflow would put it, so that the table is read once.
        data.save(prepared_path)
        Origin.of(table, prepared_name).write(folder)
        # JSON, which Snakemake takes as it stands. YAML may pass through a template engine.
        write_text(folder / results_folder.CONFIG, json.dumps(settings, indent=2) + "\n")
        tell("\n".join([*data.remarks(), announcement]))
        del data
        pa.default_memory_pool().release_unused()

        workflow_run.train_and_report(folder.absolute(), cores)
        # Imported only now, so that bad input is refused at once and the jobs have the memory.
        from rollbench.model.review.steps import carry_over
        from rollbench.model.winner import save_best

        try:
            with own_losses.imported_afresh(catalogue):
                model = save_best(folder, catalogue, name, Prepared.load(prepared_path))
            return carry_over(folder) or model
        finally:
            results_folder.copy_to_top(folder)
