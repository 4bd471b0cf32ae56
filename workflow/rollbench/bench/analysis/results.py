"""The plan and its metrics, cut into the panels within which learners are compared."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.stamped import read_table
from rollbench.bench.about import About
from rollbench.bench.analysis.gaps import allowing_for_gaps, typical_of
from rollbench.bench.conditions.condition import MATCHED, Condition, Conditions
from rollbench.bench.metrics.curves import Curves, read_curves
from rollbench.bench.planning.plan import Plan, PlannedCollection, PlannedDataset, plans_in
from rollbench.bench.runs.keys import KEYS, PART
from rollbench.learners.switches import Switches
from rollbench.stats.paired import Estimate, Sample, mean_of

AUC, AVERAGE_PRECISION, EXPERT_AUC = "test_auc", "average_precision", "expert_auc"
#: The protocol that follows the thesis's own choices.
THESIS = "thesis"
#: These describe a run's labels, and so hold even where its training failed.
_OF_LABELS = ("noise_rate", "flip_rate", "flipped_positives", "flipped_negatives", "train_flip_rate")

_Cell = tuple[str, Condition]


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
        self.rows: dict[tuple[str, str], dict[_Cell, list[int]]] = {}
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

    def panel(self, protocol: str, datasets: Iterable[str]) -> "Panel | None":
        """Those of `datasets` that have runs under `protocol`, if any do."""
        present = tuple(dataset for dataset in datasets if (protocol, dataset) in self.rows)
        return Panel(self, protocol, present) if present else None

    def panels_under(self, protocol: str) -> list["Panel"]:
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
    def panels(self) -> list["Panel"]:
        """The panels of the main protocols. Users' own tables come first, as theirs is the first question.

        Runs on real noise have none, since real_noise.py groups them by their kind of data.
        """
        if self.plan.real_noise:
            return []
        panels = [panel for protocol in self.main_protocols for panel in self.panels_under(protocol)]
        order = list(self.datasets)
        return sorted(panels, key=lambda p: (not p.is_own, not p.is_pooled, order.index(p.datasets[0])))


@dataclass(frozen=True)
class Panel:
    """Some data sets under one protocol. Its arrays are (conditions, data sets, seeds), with NaN for none."""

    results: Results
    protocol: str
    datasets: tuple[str, ...]
    #: The seeds whose runs count, unless all do.
    kept_seeds: frozenset[int] | None = field(default=None, kw_only=True, compare=False)

    @cached_property
    def collections(self) -> list[PlannedCollection]:
        return list(dict.fromkeys(map(self.results.collection_of, self.datasets)))

    @property
    def is_own(self) -> bool:
        return self.collections[0].own

    @property
    def has_several(self) -> bool:
        return len(self.datasets) > 1

    @cached_property
    def tasks_of(self) -> str | None:
        """The name of all the tasks of a source, where these are several of them."""
        names = {self.results.datasets[name].tasks_of for name in self.datasets}
        return names.pop() if self.has_several and len(names) == 1 else None

    @property
    def is_pooled(self) -> bool:
        """Whether its tests count data sets. A source's tasks share their rows, so there they count seeds."""
        return self.has_several and not self.tasks_of

    @property
    def left_out(self) -> list[PlannedDataset]:
        """The data sets that would be here, but have too few positives."""
        results, first = self.results, self.results.datasets[self.datasets[0]]

        def belongs_here(dataset: PlannedDataset) -> bool:
            if first.tasks_of:
                return dataset.tasks_of == first.tasks_of
            return self.collections[0].pooled and results.collection_of(dataset.name).pooled

        return [
            dataset
            for dataset in filter(belongs_here, results.plan.datasets)
            if dataset.left_out and (self.protocol, dataset.name) not in results.rows
        ]

    @property
    def switches(self) -> Switches:
        return self.results.datasets[self.datasets[0]].switches.get(self.protocol, Switches())

    @property
    def abouts(self) -> list[About]:
        return [self.results.datasets[name].about.get(self.protocol, About()) for name in self.datasets]

    @property
    def is_sample(self) -> bool:
        return any(about.sample for about in self.abouts)

    def only(self, datasets: Iterable[str]) -> Self:
        return replace(self, datasets=tuple(datasets))

    def seeds_of(self, losses: Iterable[str], conditions: Iterable[Condition]) -> frozenset[int]:
        """Those that each of these learners has under each of these conditions, where it ran at all."""
        ran = [(self.cells[cell] >= 0).any(0) for cell in product(losses, conditions) if cell in self.cells]
        return frozenset(self.results.seeds[np.all(ran, 0)].tolist() if ran else ())

    def with_seeds(self, seeds: frozenset[int]) -> Self:
        """With only these of its own seeds. No seeds at all would leave nothing to show, so it keeps all."""
        return replace(self, kept_seeds=seeds) if 0 < len(seeds) < self.seeds else self

    def paired(self, losses: Iterable[str], conditions: Iterable[Condition]) -> Self:
        """A seed draws the split, so means can stand side by side only if they are over the same seeds."""
        return self.with_seeds(self.seeds_of(losses, conditions))

    @cached_property
    def plain(self) -> "Panel":
        """Where every loss has one recipe, if a study ran so. The other studies start from there."""
        return self.results.panel(self.results.plan.plain_protocol(self.protocol), self.datasets) or self

    @cached_property
    def singles(self) -> list[Self]:
        return [self.only([name]) for name in self.datasets] if self.has_several else [self]

    def having(self, condition: Condition) -> Self:
        """Without the data sets that lack a condition, such as those with no real noise."""
        kept = [single.datasets[0] for single in self.singles if condition in single.conditions]
        return self if len(kept) == len(self.datasets) else self.only(kept)

    @cached_property
    def cells(self) -> dict[_Cell, np.ndarray]:
        """The row of each run, as (data sets, seeds), with -1 for none."""
        results = self.results
        found: dict[_Cell, np.ndarray] = {}
        for place, dataset in enumerate(self.datasets):
            for cell, rows in results.rows[self.protocol, dataset].items():
                if cell not in found:
                    found[cell] = np.full((len(self.datasets), len(results.seeds)), -1)
                found[cell][place, results.seed_places[rows]] = rows
        if self.kept_seeds:
            is_kept = np.isin(results.seeds, list(self.kept_seeds))
            return {cell: np.where(is_kept, rows, -1) for cell, rows in found.items()}
        return found

    @cached_property
    def all_rows(self) -> np.ndarray:
        return np.concatenate([rows[rows >= 0] for rows in self.cells.values()])

    def recipes_of(self, loss: str) -> dict[str, int]:
        """On how many data sets it took each recipe, the commonest first."""
        rows = self.cells[loss, self.baseline].max(1)
        return dict(Counter(self.results.column("recipe")[rows[rows >= 0]]).most_common())

    @cached_property
    def seeds(self) -> int:
        return len(set(self.results.seed_places[self.all_rows]))

    @cached_property
    def losses(self) -> list[str]:
        present = {loss for loss, _ in self.cells}
        return [name for name in self.results.learners if name in present]

    @cached_property
    def main_losses(self) -> list[str]:
        return [loss for loss in self.losses if self.results.learners[loss].main] or self.losses

    @cached_property
    def conditions(self) -> list[Condition]:
        return sorted({condition for _, condition in self.cells}, key=lambda c: c.reading_order)

    @property
    def baseline(self) -> Condition:
        return self.conditions[0]

    @cached_property
    def headline(self) -> Conditions:
        """The conditions under which learners are ranked. docs/statistics.md gives the rule."""
        shared = [c for c in self.conditions[1:] if all((loss, c) in self.cells for loss in self.main_losses)]
        shared = [condition for condition in shared if condition.noise != MATCHED]
        if self.is_own or not shared:
            return (self.baseline,)
        shared.sort(key=lambda c: (c.noise == "worst", c == self.results.stated, c.rate, c.noise))
        of_each_kind = {condition.noise: condition for condition in shared if condition.is_injected}
        if not of_each_kind or all(collection.thesis_benchmark for collection in self.collections):
            return (shared[-1],)
        return tuple(condition for condition in self.conditions if condition in of_each_kind.values())

    def values(self, loss: str, *conditions: Condition, column: str = AUC) -> np.ndarray:
        absent = np.full((len(self.datasets), len(self.results.seeds)), -1)
        rows = np.array([self.cells.get((loss, condition), absent) for condition in conditions])
        return np.where(rows >= 0, self.results.column(column)[rows], np.nan).astype(float)

    def scores(self, loss: str, *conditions: Condition, column: str = AUC) -> np.ndarray:
        """For means that stand beside other learners'. A test takes `values`, where nothing is filled in."""
        if (key := (conditions, column)) not in self._typical:
            field = [self.values(one, *conditions, column=column) for one in self.main_losses]
            self._typical[key] = typical_of(np.array(field))
        return allowing_for_gaps(self.values(loss, *conditions, column=column), self._typical[key])

    @cached_property
    def _typical(self) -> dict[tuple[Conditions, str], np.ndarray]:
        return {}

    def curve(self, loss: str, condition: Condition, name: str) -> np.ndarray | None:
        """The mean, with the weights of `mean`, or None where the runs came without curves."""
        found = defaultdict(list)
        for dataset in self.datasets:
            if (key := (self.protocol, dataset, loss, condition, name)) in self.results.curves:
                found[self.results.datasets[dataset].family].append(self.results.curves[key])
        families = [mean_of(np.array(curves), 0) for curves in found.values()]
        return mean_of(np.array(families), 0) if families else None

    @cached_property
    def checked(self) -> "Panel | None":
        """Those of a benchmark's data sets that experts have labelled too."""
        scored = ~np.isnan(self.results.column(EXPERT_AUC))
        names = [one.datasets[0] for one in self.singles if scored[one.all_rows].any()]
        return self.only(names) if names and not self.is_own else None

    def change(self, loss: str, *conditions: Condition, column: str = AUC) -> np.ndarray:
        return self.values(loss, *conditions, column=column) - self.values(loss, self.baseline, column=column)

    @cached_property
    def families(self) -> np.ndarray:
        """A mask of (families, data sets). The data sets of a family share rows, and count once."""
        names = np.array([self.results.datasets[name].family for name in self.datasets])
        return np.unique(names)[:, None] == names

    def by_dataset(self, table: np.ndarray) -> np.ndarray:
        return mean_of(mean_of(table, 2), 0)

    def units(self, table: np.ndarray) -> np.ndarray:
        """One value for each family of data sets or, where there is only one source, for each seed."""
        if self.is_pooled:
            return mean_of(np.where(self.families, self.by_dataset(table), np.nan), 1)
        return mean_of(mean_of(table, 0), 0)

    def mean(self, table: np.ndarray) -> float:
        return float(mean_of(self.units(table)))

    @cached_property
    def _overlap(self) -> float:
        if self.abouts[0].trusted or self.abouts[0].time:
            return 1  # the seeds' test parts then share about half their rows, whatever their size
        test, train, validation = (
            self.results.column(f"n_{part}")[self.all_rows] for part in ("test", "train", "validation")
        )
        return float(np.mean(test / (train + validation)))

    def sample(self, table: np.ndarray) -> Sample:
        units, settings = self.units(table), self.results.settings
        overlap = None if self.is_pooled else self._overlap
        return Sample(units[~np.isnan(units)], settings.alpha, settings.resamples, overlap)

    def estimate(self, table: np.ndarray) -> Estimate:
        return self.sample(table).estimate
