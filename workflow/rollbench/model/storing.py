"""Put a fit into its folder, for `compare` and `Classifier.save` alike."""

from pathlib import Path

import pyarrow as pa

from rollbench.base.errors import UserError
from rollbench.base.stamped import write_table
from rollbench.model.fitting.fit import Fit
from rollbench.model.folder import migration, names
from rollbench.model.folder.state import State, replace_model
from rollbench.model.folder.switch import Switch
from rollbench.model.predicting.saved import Model
from rollbench.model.report.writing import write_results
from rollbench.model.review.carrying import Carried, set_aside
from rollbench.model.review.checking.drawing import rewrite_round


def refuse_to_replace(file: Path, folder: Path) -> None:
    places = [file.resolve(), *file.resolve().parents]
    for ours in (folder / name for name in (*names.OF_A_COMPARISON, *names.OF_A_REVIEW)):
        if ours.exists() and any(map(ours.samefile, places)):
            raise UserError(
                f"The results would replace {ours}, and with it the table {file}. "
                "Move the table, or name another folder with --out."
            )


def store(switch: Switch, carried: Carried, new: State, fit: Fit, model: Model) -> str:
    """Switch the folder to the new state, and return its summary. `model` may be a refit of the fit's."""
    if migration.is_earlier(switch.folder):
        migration.retire(switch)
    aside = None if new.ledger else set_aside(switch, carried.old)
    # A model holds some of its table's words, so it goes where that table's checks go.
    replace_model(switch, model, f"{aside}/{names.MODEL}" if aside else names.PREVIOUS_MODEL)
    new.study.write(switch)
    write_table(switch.path(names.METRICS), pa.Table.from_pandas(fit.metrics), {})
    if new.ledger:
        new.ledger.write(switch, new.study.table.about.label_names)
        if carried.is_renumbered:
            rewrite_round(switch, new.study.subject, new.ledger)
    summary = write_results(switch, new, model)
    switch.commit(new.study.mode)
    return summary
