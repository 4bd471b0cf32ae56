"""The runs within which learners are compared, as arrays, and the means and intervals over them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np

from rollbench.bench.about import About
from rollbench.bench.analysis.gaps import allowing_for_gaps, typical_of
from rollbench.bench.conditions.condition import MATCHED, Condition, Conditions
from rollbench.bench.planning.plan import PlannedCollection, PlannedDataset
from rollbench.learners.switches import Switches
from rollbench.stats.paired import Estimate, Sample, mean_of

if TYPE_CHECKING:
    from rollbench.bench.analysis.results import Results

AUC, AVERAGE_PRECISION, EXPERT_AUC = "test_auc", "average_precision", "expert_auc"

CellKey = tuple[str, Condition]


@dataclass(frozen=True)
class Panel:
    """Some data sets under one protocol. Its arrays are (conditions, data sets, seeds), with NaN for none."""

    results: "Results"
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
    def cells(self) -> dict[CellKey, np.ndarray]:
        """The row of each run, as (data sets, seeds), with -1 for none."""
        results = self.results
        found: dict[CellKey, np.ndarray] = {}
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

    def mean_score(self, loss: str, *conditions: Condition, column: str = AUC) -> float:
        return self.mean(self.scores(loss, *conditions, column=column))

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
