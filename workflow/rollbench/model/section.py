"""Gather the report's section on the saved model."""

from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.safe_csv import frame_as_csv
from rollbench.bench.analysis.checked_labels import Findings
from rollbench.bench.analysis.model_section import ModelSection, Suspect
from rollbench.bench.conditions.own_splits import with_trusted_labels
from rollbench.bench.prepared import Prepared
from rollbench.model.commands import next_commands
from rollbench.model.reasons import shares_by_column
from rollbench.model.refit import Refit

_SHOWN, _DOWNLOADED = 5, 1000


def describe(
    folder: Path, table: Prepared, fit: Refit, suspects: pd.DataFrame, findings: Findings | None
) -> ModelSection:
    flagged, labels = fit.probabilities >= fit.model.threshold, with_trusted_labels(table).labels
    checked = np.full_like(labels, -1) if table.expert_labels is None else table.expert_labels

    def first_of(label: int) -> list[Suspect]:
        first = suspects[((table.labels == label) & (checked < 0))[suspects.index]].head(_SHOWN)
        ids = [None] * len(first) if table.ids is None else table.ids[first.index].tolist()
        cells = zip(first["row"], ids, first["probability"], strict=True)
        return [Suspect(row=row, id=name, probability=probability) for row, name, probability in cells]

    passed, false_alarms, missed, found = np.bincount(2 * labels + flagged, minlength=4).tolist()
    return ModelSection(
        labels=fit.model.labels,
        threshold=fit.model.threshold,
        counts=((passed, false_alarms), (missed, found)),
        precision_bounds=precision_bounds(checked, flagged),
        id_column=table.about.id,
        suspects=(first_of(0), first_of(1)),
        suspects_csv=frame_as_csv(suspects.head(_DOWNLOADED)),
        findings=findings,
        commands=next_commands(folder.absolute()),
        columns=shares_by_column(fit.model),
    )


def precision_bounds(checked: np.ndarray, flagged: np.ndarray) -> tuple[float, float] | None:
    """With every unchecked alarm false, and with every one right. They hold however the rows were picked."""
    if not flagged.any() or (checked < 0).all():
        return None
    return float((checked[flagged] == 1).mean()), float((checked[flagged] != 0).mean())
