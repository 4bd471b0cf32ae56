"""The three tables that a learner leaves. docs/outputs.md describes their columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.files import canonical_json
from rollbench.base.stamped import Stamp, read_table
from rollbench.bench.conditions.runs import NoisyRun
from rollbench.bench.prepared import Prepared
from rollbench.bench.runs.keys import KEYS, run_name
from rollbench.bench.runs.shelf import TABLES
from rollbench.learners.data import TEST, TRAIN, VALIDATION, Run
from rollbench.learners.interface import Fitted

_TEXT, _WHOLE, _REAL = pa.string(), pa.int64(), pa.float64()
RUN_COLUMNS = {
    **dict(zip(KEYS, (_TEXT, _TEXT, _TEXT, _TEXT, _REAL, _WHOLE), strict=True)),
    **{"status": _TEXT, "setting": _TEXT, "learning_rate": _REAL, "diverged_settings": _WHOLE},
    **dict.fromkeys(("epoch", "epochs_trained"), _WHOLE),
    **dict.fromkeys(("validation_auc", "train_fpr_at_tpr90", "test_auc_by_loss", "test_auc_by_auc"), _REAL),
    "step_microseconds": _REAL,
    **dict.fromkeys(("flip_rate", "flipped_positives", "flipped_negatives", "train_flip_rate"), _REAL),
    **dict.fromkeys(("n_train", "n_validation", "n_test"), _WHOLE),
    "seconds": _REAL,
    **dict.fromkeys(("split_checksum", "versions", "device", "processor", "commit", "reason"), _TEXT),
}
_HISTORY_COLUMNS = {
    "epoch": np.int64,
    **dict.fromkeys(("validation_auc", "validation_loss", "flipped_gradient_share"), np.float32),
}


class Provenance(NamedTuple):
    versions: dict[str, str]
    device: str
    processor: str
    commit: str | None


class Records(NamedTuple):
    #: In the order of `TABLES`.
    tables: Sequence[pa.Table]
    stamp: Stamp

    def under(self, protocol: str) -> "Records":
        place = KEYS.index("protocol")
        tables = [
            table.set_column(place, "protocol", pa.repeat(protocol, len(table))) for table in self.tables
        ]
        return Records(tables, self.stamp)


def _rate(fitted: Fitted) -> float | None:
    """Some of scikit-learn's estimators give that name to a word, such as `adaptive`."""
    rate = fitted.point.get("learning_rate")
    return rate if isinstance(rate, int | float) else None


def _status(fitted: Fitted | None) -> str:
    if fitted is None:
        return "lost-class"
    if fitted.reason:
        return "failed"
    return "diverged" if fitted.test_scores is None else "ok"


def _describe(run: NoisyRun, fitted: Fitted | None, truth: np.ndarray) -> dict[str, Any]:
    flipped, noised = run.labels != truth, np.isin(run.parts, (TRAIN, VALIDATION))
    row: dict[str, Any] = {
        "noise": run.noise,
        "noise_rate": run.noise_rate,
        "seed": run.seed,
        "status": _status(fitted),
        "reason": fitted.reason or None if fitted else None,
        "diverged_settings": fitted.diverged_settings if fitted else 0,
        "seconds": fitted.seconds if fitted else 0.0,
        "flip_rate": flipped[noised].mean(),
        "flipped_positives": flipped[noised & (truth == 1)].mean(),
        "flipped_negatives": flipped[noised & (truth == 0)].mean(),
        "train_flip_rate": flipped[run.parts == TRAIN].mean(),
        "n_train": len(run.rows(TRAIN)),
        "n_validation": len(run.rows(VALIDATION)),
        "n_test": len(run.rows(TEST)),
        "split_checksum": run.checksum(),
    }
    if fitted and fitted.test_scores is not None:
        row |= {**fitted.measured, "validation_auc": fitted.validation_auc}
        row |= {"setting": canonical_json(fitted.point), "learning_rate": _rate(fitted)}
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


def recorded(
    names: Mapping[str, str],
    runs: Sequence[NoisyRun],
    results: Mapping[Run, Fitted],
    data: Prepared,
    provenance: Provenance,
) -> Records:
    shared = {**names, **provenance._asdict(), "versions": canonical_json(provenance.versions)}
    rows = [shared | _describe(run, results.get(run), data.labels) for run in runs]
    table = pa.Table.from_pylist(rows, pa.schema(RUN_COLUMNS))

    scores, history = {}, {}
    for position, run in enumerate(runs):
        if (fitted := results.get(run)) and fitted.test_scores is not None:
            test = run.rows(TEST)
            scores[position] = {"row": test, "label": run.labels[test], "score": fitted.test_scores}
            if data.expert_labels is not None:
                scores[position]["expert_label"] = data.expert_labels[test]
            if fitted.history:
                history[position] = fitted.history

    score_types: dict[str, Any] = {"row": np.int64, "label": np.int8, "score": np.float32}
    if data.expert_labels is not None:
        score_types["expert_label"] = np.int8
    keys = table.select(KEYS)
    tables = (table, _long_table(keys, scores, score_types), _long_table(keys, history, _HISTORY_COLUMNS))
    return Records(tables, provenance._asdict())


def rows_named(runs: pa.Table, names: set[str]) -> pa.Table:
    """The rows of `runs.parquet` with these names."""
    keys = zip(*runs.select(KEYS[3:]).to_pydict().values(), strict=True)
    return runs.filter(pa.array([run_name(*key) in names for key in keys], pa.bool_()))


def stored(folder: Path, names: set[str]) -> Records:
    """Some of the runs of a folder."""
    (runs, stamp), *long_tables = (read_table(folder / name) for name in TABLES)
    runs = rows_named(runs, names)
    wanted = pc.scalar(False)
    for noise, rate in set(zip(*runs.select(KEYS[3:5]).to_pydict().values(), strict=True)):
        alike = (pc.field("noise") == noise) & (pc.field("noise_rate") == rate)
        wanted |= alike & pc.field("seed").isin(runs.filter(alike)["seed"].combine_chunks())
    return Records([runs, *(table.filter(wanted) for table, _ in long_tables)], stamp)


def joined(pieces: Sequence[Records]) -> dict[str, pa.Table]:
    if not pieces:
        return dict.fromkeys(TABLES, pa.schema(RUN_COLUMNS).empty_table().select(KEYS))
    return {
        name: pa.concat_tables((piece.tables[n] for piece in pieces), promote_options="default")
        for n, name in enumerate(TABLES)
    }
