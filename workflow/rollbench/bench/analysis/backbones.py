"""The same tasks on the features of several frozen backbones: what a backbone, a loss and the labels add."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.results import THESIS, Results
from rollbench.bench.conditions.condition import Conditions
from rollbench.stats.paired import Estimate


def _tasks(panel: Panel) -> dict[str, str]:
    """A task has a data set of its own name for each backbone, but one title."""
    return {about.title: name for name, about in zip(panel.datasets, panel.abouts, strict=True)}


class Backbones:
    """Every gain is over the comparator on the wrong labels, and rests on the same tasks and seeds."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        first = panels[0]
        self.comparator, self.metric = first.results.comparator, first.results.metric
        self.conditions = first.headline
        titles = [title for title in _tasks(first) if all(title in _tasks(panel) for panel in panels)]
        shared = [panel.only(map(_tasks(panel).__getitem__, titles)) for panel in panels]
        #: The other losses that ran on every backbone.
        self.losses = [
            loss
            for loss in first.main_losses
            if first.results.learners[loss].is_network and loss != self.comparator
            if all(loss in panel.losses for panel in shared)
        ]
        runs = [self.comparator, *self.losses], (first.baseline, *self.conditions)
        self.seeds = frozenset.intersection(*(panel.seeds_of(*runs) for panel in shared))
        #: From the backbone on which the comparator scores lowest to that on which it scores highest.
        self.panels = sorted(shared, key=self.score) if self.seeds else []

    @classmethod
    def among(cls, parts: Sequence[Results]) -> "Backbones | None":
        """Of the first source that ran on several, with the same model and the same wrong labels."""
        alike: dict[tuple, dict[str, Panel]] = defaultdict(dict)
        for panel in (panel for results in parts for panel in results.panels):
            is_fair = not panel.is_sample and panel.protocol != THESIS
            has_runs = panel.results.comparator in panel.losses and panel.baseline not in panel.headline
            if (backbone := panel.abouts[0].backbone) and is_fair and has_runs and not panel.is_pooled:
                key = panel.collections[0].name, panel.protocol, panel.headline, repr(panel.switches.model)
                alike[key].setdefault(backbone, panel)
        found = (cls(list(panels.values())) for panels in alike.values() if len(panels) > 1)
        return next((one for one in found if one.panels), None)

    def _values(self, panel: Panel, loss: str = "", conditions: Conditions = ()) -> np.ndarray:
        values = panel.values(loss or self.comparator, *(conditions or self.conditions), column=self.metric)
        # Two parts of the published results need not have run the same seeds.
        return values[..., np.isin(panel.results.seeds, list(self.seeds))]

    def score(self, panel: Panel) -> float:
        return panel.with_seeds(self.seeds).mean_score(self.comparator, *self.conditions, column=self.metric)

    def gain_of_best_backbone(self, start: Panel) -> Estimate:
        return start.estimate(self._values(self.panels[-1]) - self._values(start))

    def gain_of_clean_labels(self, start: Panel) -> Estimate:
        return start.estimate(self._values(start, conditions=(start.baseline,)) - self._values(start))

    def gains_of_losses(self, start: Panel) -> dict[str, Estimate]:
        """From the largest down."""
        gains = {
            loss: start.estimate(self._values(start, loss) - self._values(start)) for loss in self.losses
        }
        return dict(sorted(gains.items(), key=lambda pair: -np.nan_to_num(pair[1].mean, nan=-1)))
