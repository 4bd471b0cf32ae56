"""The three tables that a training job leaves. docs/outputs.md describes their columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rollbench.prepared import Prepared
from rollbench.conditions.splits import TEST, TRAIN, VALIDATION
from rollbench.files import canonical_json
from rollbench.storage import KEYS, write_table
from rollbench.learners.neural.fit import HISTORY
from rollbench.learners.neural.features import Run
from rollbench.learners.neural.tuning import Result

_TEXT, _WHOLE, _REAL = pa.string(), pa.int64(), pa.float64()
_MEASURED = {
    **dict.fromkeys(("epoch", "epochs_trained"), _WHOLE),
    **dict.fromkeys(("validation_auc", "train_fpr_at_tpr90", "test_auc_by_loss", "test_auc_by_auc"), _REAL),
    "step_microseconds": _REAL,
}
_RUN_COLUMNS = {
    **dict(zip(KEYS, (_TEXT, _TEXT, _TEXT, _TEXT, _REAL, _WHOLE), strict=True)),
    **{"status": _TEXT, "setting": _TEXT, "learning_rate": _REAL, "diverged_settings": _WHOLE},
    **_MEASURED,
    **dict.fromkeys(("flip_rate", "flipped_positives", "flipped_negatives", "train_flip_rate"), _REAL),
    **dict.fromkeys(("n_train", "n_validation", "n_test"), _WHOLE),
    "seconds": _REAL,
}


def _describe(run: Run, result: Result | None, truth: np.ndarray) -> dict[str, Any]:
    flipped, noised = run.labels != truth, np.isin(run.parts, (TRAIN, VALIDATION))
    row: dict[str, Any] = {
        "noise": run.noise,
        "noise_rate": run.noise_rate,
        "seed": run.seed,
        "status": "lost-class" if result is None else "diverged" if result.values is None else "ok",
        "diverged_settings": result.diverged_settings if result else 0,
        "seconds": result.seconds if result else 0.0,
        "flip_rate": flipped[noised].mean(),
        "flipped_positives": flipped[noised & (truth == 1)].mean(),
        "flipped_negatives": flipped[noised & (truth == 0)].mean(),
        "train_flip_rate": flipped[run.parts == TRAIN].mean(),
        "n_train": len(run.rows(TRAIN)),
        "n_validation": len(run.rows(VALIDATION)),
        "n_test": len(run.rows(TEST)),
    }
    if result and result.values:
        row |= {name: result.values[name].item() for name in _MEASURED}
        row |= {"setting": canonical_json(result.point), "learning_rate": result.point["learning_rate"]}
    return row


def _long_table(
    keys: pa.Table, pieces: Mapping[int, Mapping[str, np.ndarray]], types: Mapping[str, Any]
) -> pa.Table:
    """Join the columns of each run, given by its position, behind that run's keys."""
    lengths = [len(next(iter(piece.values()))) for piece in pieces.values()]
    table = keys.take(np.repeat(np.array(list(pieces), dtype=np.int64), lengths))
    for name, dtype in types.items():
        values = np.concatenate([np.empty(0, dtype), *(piece[name] for piece in pieces.values())])
        table = table.append_column(name, pa.array(values.astype(dtype)))
    return table


def write_records(
    folder: Path, runs: Sequence[Run], results: Mapping[Run, Result], data: Prepared, stamp: Mapping[str, Any]
) -> None:
    settings = stamp["settings"]
    names = {key: settings[key] for key in ("protocol", "dataset", "loss")}
    rows = [names | _describe(run, results.get(run), data.labels) for run in runs]
    table = pa.Table.from_pylist(rows, pa.schema(_RUN_COLUMNS))

    scores, history = {}, {}
    every = settings["training"]["record_every"]
    for position, run in enumerate(runs):
        if run in results and (values := results[run].values):
            test = run.rows(TEST)
            scores[position] = {"row": test, "label": run.labels[test], "score": values["scores"]}
            if data.expert_labels is not None:
                scores[position]["expert_label"] = data.expert_labels[test]
            records = values["history"][: values["epochs_trained"] // every]
            epochs = every * np.arange(1, len(records) + 1)
            history[position] = {"epoch": epochs, **dict(zip(HISTORY, records.T, strict=True))}

    score_types: dict[str, Any] = {"row": np.int64, "label": np.int8, "score": np.float32}
    if data.expert_labels is not None:
        score_types["expert_label"] = np.int8
    history_types = {"epoch": np.int64, **dict.fromkeys(HISTORY, np.float32)}
    keys = table.select(KEYS)
    write_table(folder / "scores.parquet", _long_table(keys, scores, score_types), stamp)
    write_table(folder / "history.parquet", _long_table(keys, history, history_types), stamp)
    write_table(folder / "runs.parquet", table, stamp)
