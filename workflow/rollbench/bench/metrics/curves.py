"""Mean curves over seeds: ROC, and the course of training. They are stored beside the metrics."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from rollbench.base.stamped import read_table
from rollbench.bench.conditions.condition import Condition
from rollbench.stats.paired import mean_of
from rollbench.stats.roc import RocCurves

FILE = "curves.parquet"
#: Denser at low rates, where a curve bends.
FPR_GRID = np.linspace(0, 1, 51) ** 2
#: Shares of a run's own training, since runs stop at different epochs.
PROGRESS_GRID = np.linspace(0.05, 1, 20)
ROC = "tpr"
HISTORY = ("flipped_gradient_share", "validation_loss", "validation_auc")

_TEXT = pa.string()
_SCHEMA = pa.schema(
    {"protocol": _TEXT, "dataset": _TEXT, "loss": _TEXT, "noise": _TEXT, "noise_rate": pa.float64()}
    | {"curve": _TEXT, "values": pa.list_(pa.float32())}
)
#: A protocol, a data set, a learner, a condition and the name of a curve.
_Key = tuple[str, str, str, Condition, str]
Curves = Mapping[_Key, np.ndarray]


class CurveCollector:
    def __init__(self) -> None:
        #: By seed.
        self._of_runs: dict[_Key, dict[int, np.ndarray]] = defaultdict(dict)

    def _add(self, keys: Iterable[tuple], name: str, curves: Iterable[np.ndarray]) -> None:
        for (protocol, dataset, loss, noise, rate, seed), curve in zip(keys, curves, strict=True):
            self._of_runs[protocol, dataset, loss, Condition.of(noise, rate), name].setdefault(seed, curve)

    def add_roc(self, keys: list[tuple], roc: RocCurves) -> None:
        self._add(keys, ROC, (np.interp(FPR_GRID, *run) for run in zip(roc.fpr, roc.tpr, strict=True)))

    def add_history(self, keys: list[tuple], columns: Mapping[str, np.ndarray]) -> None:
        progress = columns["epoch"] / columns["epoch"][:, -1:]
        for name in HISTORY:
            runs = zip(progress, columns[name], strict=True)
            self._add(keys, name, (np.interp(PROGRESS_GRID, *run) for run in runs))

    def rename(self, new_name: Callable[[str, str, str], str | None]) -> None:
        """Give learners other names, by protocol, data set and learner. Those without one are dropped."""
        before, self._of_runs = self._of_runs, defaultdict(dict)
        for (protocol, dataset, loss, condition, curve), runs in before.items():
            if name := new_name(protocol, dataset, loss):
                self._of_runs[protocol, dataset, name, condition, curve] = runs

    def table(self) -> pa.Table:
        rows = [
            (*names, *condition, curve, mean_of(np.array([*runs.values()]), 0))
            for (*names, condition, curve), runs in sorted(self._of_runs.items())
        ]
        return pa.Table.from_pylist([dict(zip(_SCHEMA.names, row, strict=True)) for row in rows], _SCHEMA)


def read_curves(folder: str | Path) -> Curves:
    """Empty beside metrics of a version that stored none."""
    if not (path := Path(folder, FILE)).exists():
        return {}
    columns = read_table(path, _SCHEMA.names)[0].to_pydict().values()
    return {
        (protocol, dataset, loss, Condition(noise, rate), curve): np.array(values)
        for protocol, dataset, loss, noise, rate, curve, values in zip(*columns, strict=True)
    }
