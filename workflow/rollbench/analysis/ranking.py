"""The losses of a panel in order of AUC under noise, and which of them can be told apart."""

from functools import cached_property
from itertools import combinations

import numpy as np

from rollbench.analysis.degradation import degradation
from rollbench.analysis.results import Panel
from rollbench.analysis.statistics import Finding, friedman, judge_family, mean_ranks


class Ranking:
    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        rows = [degradation(panel, loss, panel.headline) for loss in panel.main_losses]
        #: Best first. A loss that failed on a whole data set cannot lead on the strength of the others.
        self.rows = sorted(rows, key=lambda row: (-row.datasets, -np.nan_to_num(row.auc.mean)))
        #: The losses with any run that did not fail, best first.
        self.scored = [row.loss for row in self.rows if row.datasets]
        self._auc = {loss: panel.values(loss, panel.headline) for loss in self.scored}

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Finding]:
        """Higher ranked less lower ranked. All pairs are one family, since the data chose the leader."""
        pairs = list(combinations(self.scored, 2))
        samples = [self.panel.sample(self._auc[higher] - self._auc[lower]) for higher, lower in pairs]
        return dict(zip(pairs, judge_family(samples), strict=True))

    @cached_property
    def against_leader(self) -> dict[str, Finding]:
        return {loss: self.pairs[self.scored[0], loss] for loss in self.scored[1:]}

    @property
    def beaten(self) -> list[str]:
        return [loss for loss, finding in self.against_leader.items() if finding.side > 0]

    @cached_property
    def complete(self) -> np.ndarray:
        """Mean AUC as (data sets, scored losses), for the data sets on which each of them has one."""
        if not (self.panel.is_pooled and self.scored):
            return np.empty((0, len(self.scored)))
        table = np.column_stack([self.panel.units(self._auc[loss]) for loss in self.scored])
        return table[~np.isnan(table).any(1)]

    @cached_property
    def mean_ranks(self) -> dict[str, float]:
        """Empty unless there are several data sets and several losses."""
        return (
            dict(zip(self.scored, mean_ranks(self.complete), strict=True))
            if min(self.complete.shape) > 1
            else {}
        )

    @property
    def friedman(self) -> float:
        return friedman(self.complete)
