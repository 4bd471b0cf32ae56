"""The learners of a panel in order, their gains over the comparator, and which can be told apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rollbench.bench.analysis.panel import EXPERT_AUC, Panel
from rollbench.bench.analysis.results import THESIS
from rollbench.bench.conditions.condition import Conditions
from rollbench.stats.paired import (
    Estimate,
    Finding,
    Sample,
    fewest_datasets,
    friedman,
    judge_family,
    mean_ranks,
)


@dataclass(frozen=True)
class Standing:
    loss: str
    score: Estimate
    #: On how many pairs of a data set and a condition it has a run that did not fail.
    covered: int
    runs: int
    failed: int


class Ranking:
    """By default, of the main learners, under the panel's headline, by the metric that the config names."""

    def __init__(
        self, panel: Panel, conditions: Conditions = (), metric: str = "", losses: list[str] | None = None
    ) -> None:
        self.conditions, self.metric = conditions or panel.headline, metric or panel.results.metric
        losses = losses or panel.main_losses
        self.panel, self.comparator = panel.paired(losses, self.conditions), panel.results.comparator
        self.values = {loss: self.panel.values(loss, *self.conditions, column=self.metric) for loss in losses}
        self.scores = {loss: self.panel.scores(loss, *self.conditions, column=self.metric) for loss in losses}
        #: Best first. A learner that failed on a whole data set cannot lead on the strength of the others.
        self.rows = sorted(
            (row for row in map(self._standing, self.values) if row.runs),
            key=lambda row: (-row.covered, -np.nan_to_num(row.score.mean)),
        )
        #: The learners with any run that did not fail, best first.
        self.scored = [row.loss for row in self.rows if row.covered]

    @classmethod
    def among(cls, panel: Panel, losses: list[str], metric: str = "") -> "Ranking":
        """Where all of these learners ran. A study's may lack some data sets, or some kinds of noise."""
        shared = [one.datasets[0] for one in panel.singles if set(losses) <= set(one.losses)]
        conditions = tuple(c for c in panel.headline if all((loss, c) in panel.cells for loss in losses))
        return cls(panel.only(shared or panel.datasets), conditions, metric, losses)

    def _standing(self, loss: str) -> Standing:
        values, failed = self.values[loss], self.panel.values(loss, *self.conditions, column="failed")
        covered, runs = (~np.isnan(values)).any(2).sum(), (~np.isnan(failed)).sum()
        score = self.panel.estimate(self.scores[loss]).clipped()
        return Standing(loss, score, covered, runs, int(np.nansum(failed)))

    @property
    def units(self) -> int:
        """How many independent tables, or how many seeds, the tests rest on."""
        return len(self.panel.families) if self.panel.is_pooled else self.panel.seeds

    def difference(self, first: str, second: str) -> Sample:
        return self.panel.sample(self.values[first] - self.values[second])

    def against(self, rival: str) -> dict[str, Finding]:
        """Each other learner minus one that was named beforehand, as one family of tests.

        A pair with the leader keeps the verdict of `leads`, so that no pair has two.
        """
        others = [loss for loss in self.scored if loss != rival] if rival in self.scored else []
        found = dict(
            zip(others, judge_family([self.difference(loss, rival) for loss in others]), strict=True)
        )
        if others and (leader := self.scored[0]) != rival:
            found[leader] = self.leads[rival]
        return found

    @cached_property
    def gains(self) -> dict[str, Finding]:
        """Over the comparator, paired by data set and seed. Empty where it did not run."""
        return self.against(self.comparator)

    @cached_property
    def without_noise(self) -> "Ranking | None":
        """The same learners on the labels as they come, unless those are this ranking's."""
        baseline = self.panel.baseline
        if self.conditions == (baseline,):
            return None
        return Ranking(self.panel, (baseline,), self.metric, list(self.values))

    def net_gain(self, loss: str) -> Estimate:
        """Its gain less its gain without noise: what it owes to bearing wrong labels better."""
        own, other = (
            self.panel.change(one, *self.conditions, column=self.metric) for one in (loss, self.comparator)
        )
        return self.panel.estimate(own - other)

    @property
    def cost_of_noise(self) -> Sample:
        """How much higher the comparator scores on the labels as they come."""
        return self.panel.sample(-self.panel.change(self.comparator, *self.conditions, column=self.metric))

    @cached_property
    def leads(self) -> dict[str, Finding]:
        """The leader minus each other learner. This one test gives the ties, the stars and the advice."""
        others = self.scored[1:]
        samples = [self.difference(self.scored[0], loss) for loss in others]
        return dict(zip(others, judge_family(samples), strict=True))

    @property
    def level(self) -> list[str]:
        """The learners that the leader is not shown to be ahead of."""
        return [loss for loss, lead in self.leads.items() if lead.side <= 0]

    @property
    def tied(self) -> list[str]:
        """Those of them that are not shown to be ahead of it, as one with a gap may be."""
        return [loss for loss, lead in self.leads.items() if not lead.side]

    @property
    def starred(self) -> list[str]:
        """The leader, and those that are level with it."""
        return [*self.scored[:1], *self.level]

    @property
    def is_too_small(self) -> bool:
        """Whether no results at all, on so few units, could show the leader to be ahead of so many."""
        needed = fewest_datasets(len(self.leads), self.panel.results.settings.alpha)
        return self.units < (needed if self.panel.is_pooled else 2)

    @property
    def certainty(self) -> Literal["clear", "tie", "too-few"]:
        """`clear`: the leader is ahead of every other. `too-few`: no results on so little could show that."""
        if self.scored and not self.level:
            return "clear"
        return "too-few" if self.is_too_small or not self.scored else "tie"

    @property
    def can_advise(self) -> bool:
        """A sample that is not random cannot, and nor can a protocol that treats the losses differently."""
        return not self.panel.is_sample and self.panel.protocol != THESIS

    @property
    def advised(self) -> str | None:
        """The leader, if it is shown to be ahead of any other. A user's own table needs one anyway."""
        if len(self.scored) < 2 or self.is_too_small or not self.can_advise:
            return None
        return self.scored[0] if len(self.level) < len(self.leads) or self.panel.is_own else None

    @property
    def networks(self) -> list[str]:
        """The losses of neural networks among the scored learners, best first."""
        return [loss for loss in self.scored if self.panel.results.learners[loss].is_network]

    @property
    def best_other_loss(self) -> str | None:
        return next((loss for loss in self.networks if loss in self.gains), None)

    @cached_property
    def of_single_models(self) -> "Ranking":
        """Without the blends, which have the budget of all their members."""
        singles = [loss for loss in self.values if self.panel.results.learners[loss].method != "blend"]
        return Ranking(self.panel, self.conditions, self.metric, singles)

    @cached_property
    def by_experts(self) -> "Ranking | None":
        """On the test rows that experts have labelled, if there are any."""
        return Ranking(self.panel.checked, self.conditions, EXPERT_AUC) if self.panel.checked else None

    @cached_property
    def plain(self) -> "Ranking":
        """With one recipe for every loss. It is this ranking, unless a study has both."""
        panel = self.panel.plain
        return self if panel == self.panel else Ranking(panel, metric=self.metric)

    def owed_to_recipe(self, loss: str) -> Estimate:
        """What its own recipe adds to a loss's score with the plain one."""
        own = self.panel.only(self.plain.panel.datasets).values(loss, *self.conditions, column=self.metric)
        plain = self.plain.panel.values(loss, *self.conditions, column=self.metric)
        return self.plain.panel.estimate(own - plain)

    def seconds(self, loss: str) -> float:
        """Of one run with its tuning, on average: processor time, or a GPU's where one trained it."""
        return self.panel.mean(self.panel.values(loss, *self.conditions, column="seconds"))

    def used_a_gpu(self, loss: str) -> bool:
        return bool(np.nansum(self.panel.values(loss, *self.conditions, column="on_gpu")))

    @cached_property
    def complete(self) -> np.ndarray:
        """Means as (families of data sets, scored learners), for the families on which each has one."""
        if not (self.panel.is_pooled and self.scored):
            return np.empty((0, len(self.scored)))
        table = np.column_stack([self.panel.units(self.scores[loss]) for loss in self.scored])
        return table[~np.isnan(table).any(1)]

    @cached_property
    def mean_ranks(self) -> dict[str, float]:
        """Empty unless there are several data sets and several learners."""
        if min(self.complete.shape) < 2:
            return {}
        return dict(zip(self.scored, mean_ranks(self.complete), strict=True))

    @property
    def friedman(self) -> float:
        return friedman(self.complete)
