"""The folder that `compare` of version 0.3.0 wrote, in which the workflow's results/ held the table."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.stamped import read_arrays
from rollbench.model.fitting.card import Card
from rollbench.model.fitting.choices import among
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder import access, names
from rollbench.model.folder.rows import Rows
from rollbench.model.folder.study import Study, inputs_of, read_cells
from rollbench.model.folder.switch import Switch
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.table import Description, Table

#: Every earlier version wrote this one.
_SOURCE = "results/source.json"
_ORIGIN, _CELLS, _HELD_OUT = "results/origin.json", "results/cells.parquet", "results/held-out.npz"
_CARD, _SECTION = "results/model-card.json", "results/model-section.json"


def is_earlier(folder: Path) -> bool:
    return (folder / _SOURCE).exists()


def has_study(folder: Path) -> bool:
    return (folder / _HELD_OUT).exists()


def read(folder: Path) -> tuple[Study, HeldOut]:
    """The study, and the held-out scores of the model that is saved."""
    try:
        origin, card, section, config = (
            json.loads((folder / name).read_bytes()) for name in (_ORIGIN, _CARD, _SECTION, names.CONFIG)
        )
        first = HeldOut(**read_arrays(folder / _HELD_OUT)[0])
        table = _table(folder, origin, first)
        cells = read_cells(folder / _CELLS, table.about.title)
    except (FileNotFoundError, ValueError, KeyError) as error:
        raise UserError(f"The comparison in {folder} is not whole: {error}.") from None
    source = Path(table.about.options.path)
    study = Study(
        table,
        Rows.of(cells, table),
        among(config | {"losses": [card["learner"]]}),
        Card(
            learner=card["learner"],
            reason=card["substitution"] or "",
            expectations=[card["estimate"]],
            columns=section["columns"],
        ),
        first,
        inherited=np.full_like(first.labels, -1),
        source=str(source),
        mode=access.widest_mode(source if source.exists() else folder / _CELLS, folder),
    )
    return study, _as_refitted(folder, first, card["threshold"]) if section["findings"] else first


def _table(folder: Path, origin: dict[str, Any], first: HeldOut) -> Table:
    arrays, stamp = read_arrays(folder / origin["prepared_file"])
    kept = {key: value for key, value in stamp["about"].items() if key in Description.model_fields}
    return Table(
        Description.model_validate({"label_type": "text", "options": origin["table"], **kept}),
        Encoder.model_validate(stamp["about"]["encoder"]),
        inputs_of(arrays["features"], arrays),
        first.labels,
        first.rows,
        ids=arrays.get("ids"),
        groups=arrays.get("groups"),
        times=arrays.get("times"),
        trusted=arrays.get("expert_labels"),
    )


def _as_refitted(folder: Path, first: HeldOut, threshold: float) -> HeldOut:
    """A refit's scores stood in suspects.csv alone. If that has been spoilt, the first model's stand in."""
    with suppress(OSError, ValueError, KeyError):
        listed = pd.read_csv(folder / names.SUSPECTS, index_col="row")["probability"]
        chances = listed.loc[first.rows].to_numpy(float).reshape(len(first.rows))
        return replace(first, scores=chances, probabilities=chances, flagged=chances >= threshold)
    return first


def retire(switch: Switch) -> None:
    """Remove the copies of the table, which hold ignored columns too. The workflow's runs stay."""
    for name in (_SOURCE, _ORIGIN, _CELLS, _HELD_OUT, _CARD, _SECTION, "results/prepared"):
        switch.remove(name)
    for name in (names.REPORT, names.METRICS, names.SUMMARY, names.CONFIG, names.PAGE, names.FINDINGS):
        switch.take_as_untouched(name)
