"""The plan and its metrics, cut into the panels within which losses are compared."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rollbench.analysis.statistics import Sample, mean_of
from rollbench.experiment.plan import Plan
from rollbench.keys import KEYS
from rollbench.storage import read_table

_INJECTED = {
    "symmetric": "sym.",
    "asymmetric": "asym.",
    "false-positive": "false pos.",
    "swap": "swap",
    "region": "region",
}
_BASELINES = ("clean", "nlp")


class Condition(NamedTuple):
    noise: str
    rate: float

    @property
    def is_baseline(self) -> bool:
        return self.noise in _BASELINES

    @property
    def is_injected(self) -> bool:
        return self.noise in _INJECTED

    @property
    def short_kind(self) -> str:
        return _INJECTED.get(self.noise, self.noise)

    def __str__(self) -> str:
        if self.is_injected:
            return f"{100 * self.rate:g}% {self.noise} noise"
        return "NLP labels" if self.noise == "nlp" else f"{self.noise} labels"


def _reading_order(condition: Condition) -> tuple[int, float, str]:
    kind = list(_INJECTED).index(condition.noise) + 1 if condition.is_injected else 0
    return -1 if condition.is_baseline else kind, condition.rate, condition.noise


class Results:
    def __init__(self, plan: Plan, metrics: pa.Table) -> None:
        self.plan, self.metrics, self.settings = plan, metrics, plan.analysis
        self.about = {(protocol, d.name): about for d in plan.datasets for protocol, about in d.about.items()}
        #: The noise at which the claims are judged.
        self.stated = Condition("symmetric", self.settings.noise_rate)
        kinds = {c.name: "keel" if c.pooled else c.thesis_benchmark or "table" for c in plan.collections}
        self.benchmarks = {
            dataset.name: kinds[dataset.collection] for dataset in plan.datasets if dataset.main
        }
        self._columns: dict[str, np.ndarray] = {}
        #: Row numbers by protocol and data set, then by loss and condition.
        self.rows: dict[tuple[str, str], dict[tuple[str, Condition], list[int]]] = {}
        for row, key in enumerate(zip(*(metrics[name].to_pylist() for name in KEYS[:-1]), strict=True)):
            cells = self.rows.setdefault(key[:2], defaultdict(list))
            cells[key[2], Condition(*key[3:])].append(row)

    @classmethod
    def load(cls, folder: str | Path) -> "Results":
        metrics, stamp = read_table(Path(folder, "metrics.parquet"))
        return cls(Plan.model_validate(stamp["plan"]), metrics)

    def column(self, name: str) -> np.ndarray:
        """A column of the metrics. `failed` and `diverged` are 0 or 1; a failed run has no other number."""
        if name not in self._columns:
            if name in ("failed", "diverged"):
                status = self.column("status")
                values = (status != "ok" if name == "failed" else status == name).astype(float)
            else:
                values = self.metrics[name].to_numpy()
                if (
                    values.dtype.kind == "f"
                    and "flip_rate" not in name
                    and name not in ("flipped_positives", "flipped_negatives")
                ):
                    values = np.where(self.column("failed"), np.nan, values)
            self._columns[name] = values
        return self._columns[name]

    def panel(self, protocol: str, datasets: Sequence[str]) -> "Panel | None":
        """Those of `datasets` that have runs under `protocol`, if any do."""
        present = tuple(dataset for dataset in datasets if (protocol, dataset) in self.rows)
        return Panel(self, protocol, present) if present else None

    def panels_under(self, protocol: str) -> list["Panel"]:
        """The KEEL sets are pooled. Every other data set stands alone."""
        keel = [name for name, benchmark in self.benchmarks.items() if benchmark == "keel"]
        groups = [keel, *([name] for name in self.benchmarks if name not in keel)]
        return [panel for group in groups if (panel := self.panel(protocol, group))]

    @cached_property
    def main_protocols(self) -> list[str]:
        names = [protocol.name for protocol in self.plan.protocols if protocol.main]
        return sorted(names or [p.name for p in self.plan.protocols], key=lambda name: name == "thesis")

    @cached_property
    def panels(self) -> list["Panel"]:
        """The panels of the main protocols. Users' own tables come first, as theirs is the first question."""
        panels = [panel for protocol in self.main_protocols for panel in self.panels_under(protocol)]
        order = list(self.benchmarks)
        return sorted(
            panels, key=lambda p: (p.benchmark != "table", p.benchmark != "keel", order.index(p.datasets[0]))
        )


@dataclass(frozen=True)
class Panel:
    """Some data sets under one protocol. Its arrays are (data sets, seeds), with NaN for no value."""

    results: Results
    protocol: str
    datasets: tuple[str, ...]

    @property
    def benchmark(self) -> str:
        return self.results.benchmarks[self.datasets[0]]

    @property
    def is_pooled(self) -> bool:
        return len(self.datasets) > 1

    @property
    def abouts(self) -> list[Mapping[str, Any]]:
        return [self.results.about[self.protocol, dataset] for dataset in self.datasets]

    @property
    def shared_notes(self) -> list[str]:
        first, *others = (about.get("notes", []) for about in self.abouts)
        return [note for note in first if all(note in notes for notes in others)]

    @property
    def is_sample(self) -> bool:
        return any(about.get("sample") for about in self.abouts)

    @property
    def is_scored_on_noisy_labels(self) -> bool:
        return bool((self.results.column("test_flip_rate")[self._all_rows] > 0).any())

    @property
    def subject(self) -> str:
        """What to call the data wherever its figures appear."""
        name = f"{len(self.datasets)} tables" if self.is_pooled else self.datasets[0]
        return f"{name} (sample)" if self.is_sample else name

    @property
    def title(self) -> str:
        return f"{self.subject}, {self.protocol} protocol"

    @cached_property
    def singles(self) -> list["Panel"]:
        return (
            [Panel(self.results, self.protocol, (name,)) for name in self.datasets]
            if self.is_pooled
            else [self]
        )

    @cached_property
    def cells(self) -> set[tuple[str, Condition]]:
        return {cell for dataset in self.datasets for cell in self.results.rows[self.protocol, dataset]}

    @cached_property
    def losses(self) -> list[str]:
        present = {loss for loss, _ in self.cells}
        return [loss.name for loss in self.results.plan.losses if loss.name in present]

    @cached_property
    def main_losses(self) -> list[str]:
        main = {loss.name for loss in self.results.plan.losses if loss.main}
        return [loss for loss in self.losses if loss in main] or self.losses

    @cached_property
    def conditions(self) -> list[Condition]:
        """The baseline first, then label sets, then injected noise."""
        return sorted({condition for _, condition in self.cells}, key=_reading_order)

    @property
    def baseline(self) -> Condition:
        return self.conditions[0]

    @cached_property
    def headline(self) -> Condition:
        """The condition under which losses are ranked."""
        shared = [c for c in self.conditions if all((loss, c) in self.cells for loss in self.main_losses)]
        return max(
            shared,
            key=lambda c: (c.noise == "worst", c == self.results.stated, c.rate, c.noise == "symmetric"),
        )

    @cached_property
    def _all_rows(self) -> np.ndarray:
        cells = (self.results.rows[self.protocol, dataset] for dataset in self.datasets)
        return np.array([row for by_cell in cells for rows in by_cell.values() for row in rows])

    @cached_property
    def seeds(self) -> np.ndarray:
        return np.unique(self.results.column("seed")[self._all_rows])

    @cached_property
    def _overlap(self) -> float:
        test, train, validation = (
            self.results.column(f"n_{p}")[self._all_rows] for p in ("test", "train", "validation")
        )
        return float(np.mean(test / (train + validation)))

    def values(self, loss: str, condition: Condition, column: str = "test_auc") -> np.ndarray:
        table = np.full((len(self.datasets), len(self.seeds)), np.nan)
        for line, dataset in zip(table, self.datasets, strict=True):
            if rows := self.results.rows[self.protocol, dataset].get((loss, condition)):
                line[np.searchsorted(self.seeds, self.results.column("seed")[rows])] = self.results.column(
                    column
                )[rows]
        return table

    def change(self, loss: str, condition: Condition) -> np.ndarray:
        return self.values(loss, condition) - self.values(loss, self.baseline)

    def units(self, table: np.ndarray) -> np.ndarray:
        """One value for each data set or, where there is only one, for each seed."""
        return mean_of(table, axis=1) if self.is_pooled else table[0]

    def mean(self, table: np.ndarray) -> float:
        return float(mean_of(self.units(table)))

    def sample(self, table: np.ndarray) -> Sample:
        units, settings = self.units(table), self.results.settings
        overlap = None if self.is_pooled else self._overlap
        return Sample(units[~np.isnan(units)], settings.alpha, settings.resamples, overlap)
