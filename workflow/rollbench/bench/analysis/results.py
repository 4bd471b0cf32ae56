"""The plan and its metrics, cut into the panels within which learners are compared."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.stamped import read_table
from rollbench.bench.analysis.panel import AUC, CellKey, Panel
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.metrics.curves import Curves, read_curves
from rollbench.bench.planning.plan import Plan, PlannedCollection, plans_in
from rollbench.bench.runs.keys import KEYS, PART

#: The protocol that follows the thesis's own choices.
THESIS = "thesis"
#: These describe a run's labels, and so hold even where its training failed.
_OF_LABELS = ("noise_rate", "flip_rate", "flipped_positives", "flipped_negatives", "train_flip_rate")


class Results:
    def __init__(
        self, plan: Plan, metrics: pa.Table, part: str = "", folder: str | Path | None = None
    ) -> None:
        self.plan, self.metrics, self.settings = plan, metrics, plan.analysis
        #: Which part of the published results these are, if they are one, and where they are stored.
        self.part, self.folder = part, Path(folder) if folder else None
        #: The column by which learners are ranked.
        self.metric = AUC if self.settings.metric == "auc" else self.settings.metric
        #: The noise at which the thesis's claims are judged.
        self.stated = Condition("symmetric", self.settings.noise_rate)
        #: The learner that gains are measured from.
        self.comparator = plan.comparator
        self.datasets = {dataset.name: dataset for dataset in plan.datasets}
        self.learners = {learner.name: learner for learner in plan.losses}
        self.protocols = {protocol.name: protocol for protocol in plan.protocols}
        self._columns: dict[str, np.ndarray] = {}
        self.seeds, self.seed_places = np.unique(metrics["seed"], return_inverse=True)
        #: Row numbers by protocol and data set, then by learner and condition.
        self.rows: dict[tuple[str, str], dict[CellKey, list[int]]] = {}
        for row, key in enumerate(zip(*(metrics[name].to_pylist() for name in KEYS[:-1]), strict=True)):
            self.rows.setdefault(key[:2], defaultdict(list))[key[2], Condition.of(*key[3:])].append(row)

    @classmethod
    def parts(cls, folder: str | Path) -> list["Results"]:
        """Only the published results have more than one part."""
        metrics, stamp = read_table(Path(folder, "metrics.parquet"))
        return [
            cls(plan, metrics.filter(pc.field(PART) == name) if name else metrics, name, folder)
            for name, plan in plans_in(stamp).items()
        ]

    @cached_property
    def curves(self) -> Curves:
        return read_curves(self.folder) if self.folder else {}

    @property
    def gradients(self) -> Path | None:
        """The file of the gradient study. A published part's lies beside its metrics."""
        if not self.plan.gradients:
            return None
        return self.folder / self.plan.gradients if self.part and self.folder else Path(self.plan.gradients)

    def column(self, name: str) -> np.ndarray:
        """A column of the metrics. `failed`, `diverged` and `on_gpu` are 0 or 1. Failed runs have NaN."""
        if name not in self._columns:
            if name in ("failed", "diverged"):
                status = self.column("status")
                values = (status != "ok" if name == "failed" else status == name).astype(float)
            elif name == "on_gpu":
                values = (self.column("device") != "cpu").astype(float)
            else:
                values = self.metrics[name].to_numpy()
                if values.dtype.kind == "f" and name not in _OF_LABELS:
                    values = np.where(self.column("failed"), np.nan, values)
            self._columns[name] = values
        return self._columns[name]

    @property
    def is_beside_published(self) -> bool:
        """Whether a reader's own runs stand among published ones. The thesis's claims are then not judged."""
        return len(set(self.column("published"))) > 1

    @property
    def failed(self) -> int:
        return int(self.column("failed").sum())

    @property
    def partly_diverged(self) -> int:
        """Runs that diverged at some of their settings only."""
        return int(((self.column("diverged_settings") > 0) & (self.column("failed") == 0)).sum())

    def collection_of(self, dataset: str) -> PlannedCollection:
        return next(c for c in self.plan.collections if c.name == self.datasets[dataset].collection)

    def panel(self, protocol: str, datasets: Iterable[str]) -> Panel | None:
        """Those of `datasets` that have runs under `protocol`, if any do."""
        present = tuple(dataset for dataset in datasets if (protocol, dataset) in self.rows)
        return Panel(self, protocol, present) if present else None

    def panels_under(self, protocol: str) -> list[Panel]:
        """All pooled tables make one panel, and so do a source's tasks. Any other data set stands alone."""
        main = [dataset.name for dataset in self.plan.datasets if dataset.main] or list(self.datasets)
        pooled = [name for name in main if self.collection_of(name).pooled]
        groups: dict[str, list[str]] = {"": pooled}
        for name in (name for name in main if name not in pooled):
            groups.setdefault(self.datasets[name].tasks_of or name, []).append(name)
        return [panel for group in groups.values() if (panel := self.panel(protocol, group))]

    @cached_property
    def main_protocols(self) -> list[str]:
        names = [protocol.name for protocol in self.plan.protocols if protocol.main]
        return sorted(names or self.protocols, key=lambda name: name == THESIS)

    @cached_property
    def panels(self) -> list[Panel]:
        """The panels of the main protocols. Users' own tables come first, as theirs is the first question.

        Runs on real noise have none, since real_noise.py groups them by their kind of data.
        """
        if self.plan.real_noise:
            return []
        panels = [panel for protocol in self.main_protocols for panel in self.panels_under(protocol)]
        order = list(self.datasets)
        return sorted(panels, key=lambda p: (not p.is_own, not p.is_pooled, order.index(p.datasets[0])))
