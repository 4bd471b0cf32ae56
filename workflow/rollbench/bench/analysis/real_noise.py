"""What the target `real` asks of its runs. Every interval and test counts a source once."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import get_args

import numpy as np
import pyarrow as pa
from scipy import stats

from rollbench.bench.about import About, Kind, Labeller
from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results
from rollbench.bench.conditions import condition
from rollbench.bench.conditions.condition import Condition, Conditions
from rollbench.bench.planning.plan import PlannedDataset
from rollbench.stats.paired import Estimate, Sample

#: The three ways in which a task is trained. `REAL` stands for each source's own wrong labels.
CLEAN, REAL, MATCHED = Condition("clean"), Condition("real"), Condition(condition.MATCHED)
#: For a group of every kind.
ALL = "all"
UNKNOWN = Estimate(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class Sources(Panel):
    """A panel whose units are always its sources, however few they are."""

    kind: str = ALL

    @property
    def is_pooled(self) -> bool:
        return True

    @property
    def headline(self) -> Conditions:
        return (REAL,)

    @cached_property
    def sources(self) -> dict[str, "Sources"]:
        """Each source alone, by its name."""
        family = {name: self.results.datasets[name].family for name in self.datasets}
        return {own: self.only(name for name in family if family[name] == own) for own in family.values()}


class Group:
    """The sources of one kind of data, or all. Where only some have reference labels to train on, whatever
    needs those rests on them alone, and without any it is unknown.
    """

    def __init__(self, panel: Sources, metric: str = "") -> None:
        self.panel, self.kind = panel, panel.kind
        self.ranking = Ranking(panel, metric=metric)

    def _values(self, loss: str, labels: Condition) -> np.ndarray:
        return self.panel.values(loss, labels, column=self.ranking.metric)

    def scores(self, loss: str, labels: Condition) -> np.ndarray:
        return self.panel.scores(loss, labels, column=self.ranking.metric)

    def gain(self, loss: str, labels: Condition = REAL) -> np.ndarray:
        return self._values(loss, labels) - self._values(self.ranking.comparator, labels)

    def cost(self, labels: Condition = REAL) -> np.ndarray:
        """How much lower the comparator scores than when it trains on the reference labels."""
        return self._values(self.ranking.comparator, CLEAN) - self._values(self.ranking.comparator, labels)

    def won_back(self, loss: str) -> float:
        """Its gain less its gain without noise, as a share of what the noise costs the comparator.

        A cost that may be zero gives no share. A few sources carry most of the cost, so the ratio has no
        interval that could be trusted.
        """
        cost = self.cost()
        gain = self.gain(loss) - self.gain(loss, CLEAN)
        whole = self.panel.estimate(np.where(np.isnan(gain), np.nan, cost))
        if not whole.mean > 0 or whole.low <= 0:
            return math.nan
        return self.panel.mean(gain) / whole.mean

    def _by_source(self, labels: Condition) -> np.ndarray:
        """Means as (sources, scored learners)."""
        return np.column_stack([self.panel.units(self.scores(loss, labels)) for loss in self.ranking.scored])

    def _sample(self, values: Sequence[float]) -> Sample:
        settings, found = self.panel.results.settings, np.array(values, dtype=float)
        return Sample(found[~np.isnan(found)], settings.alpha, settings.resamples)

    def correlation(self, labels: Condition) -> Estimate:
        """Spearman's, between the learners' order under these labels and the real ones, within a source."""
        pairs = zip(self._by_source(labels), self._by_source(REAL), strict=True)
        found = [stats.spearmanr(*pair).statistic for pair in pairs if (np.ptp(pair, axis=1) > 0).all()]
        estimate = self._sample(found).estimate
        return Estimate(estimate.mean, *np.clip([estimate.low, estimate.high], -1, 1).tolist())

    def leader_under(self, labels: Condition) -> str:
        """Empty where no source has those labels."""
        return next(iter(Ranking(self.panel, (labels,), self.ranking.metric).scored), "")

    @cached_property
    def flattery(self) -> Estimate:
        """How much more the other learners gain over the comparator, on average, under random flips."""
        others = [loss for loss in self.ranking.scored if loss != self.ranking.comparator]
        excess = [self.gain(loss, MATCHED) - self.gain(loss) for loss in others]
        return self.panel.estimate(np.concatenate(excess)) if others else UNKNOWN


class RealNoise:
    def __init__(self, results: Results) -> None:
        self.results, self.protocol = results, results.main_protocols[0]
        names = [
            name if Condition(name) in (CLEAN, MATCHED) else REAL.noise for name in results.column("noise")
        ]
        renamed = results.metrics.drop_columns("noise").append_column("noise", pa.array(names))
        ran = tuple(name for name in results.datasets if (self.protocol, name) in results.rows)
        #: Every source, a sample that is not random too.
        self.every = Sources(Results(results.plan, renamed, results.part), self.protocol, ran)
        #: Such a sample enters no ranking, unless there is nothing else.
        self._ranked = [name for name in ran if not self.about(name).sample] or list(ran)

    @classmethod
    def among(cls, parts: Sequence[Results]) -> "RealNoise | None":
        return next((cls(results) for results in parts if results.plan.real_noise), None)

    def about(self, dataset: str) -> About:
        return self.results.datasets[dataset].about.get(self.protocol, About())

    def panel_of(self, kind: str) -> Sources:
        names = (name for name in self._ranked if kind in (ALL, self.about(name).kind))
        return Sources(self.every.results, self.protocol, tuple(names), kind)

    @cached_property
    def kinds(self) -> list[Group]:
        return [Group(panel) for panel in map(self.panel_of, get_args(Kind)) if panel.datasets]

    @cached_property
    def whole(self) -> Group:
        return self.kinds[0] if len(self.kinds) == 1 else Group(self.panel_of(ALL))

    @property
    def groups(self) -> list[Group]:
        """Each kind and, if there are several, all together."""
        return list(dict.fromkeys([*self.kinds, self.whole]))

    @cached_property
    def by_labeller(self) -> dict[Labeller, list[Group]]:
        """Each kind of data apart, as far as it has reference labels to train on."""
        found = defaultdict(list)
        for labeller, kind in product(get_args(Labeller), self.kinds):
            panel = kind.panel.having(CLEAN)
            if names := [name for name in panel.datasets if self.about(name).labeller == labeller]:
                found[labeller].append(Group(kind.panel.only(names)))
        return found

    @property
    def left_out(self) -> list[PlannedDataset]:
        return [dataset for dataset in self.results.plan.datasets if dataset.left_out]
