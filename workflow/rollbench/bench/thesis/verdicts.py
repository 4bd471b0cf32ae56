"""The one rule behind every verdict.

A claim lists contrasts, each of which it expects on one side of a threshold. It is supported if all are
shown to lie there, contradicted if any is shown to lie on the other side, and otherwise inconclusive.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from rollbench.bench.analysis.results import Panel
from rollbench.stats.paired import Finding, Sample, binomial_bounds, judge_family

SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_RUN = "supported", "contradicted", "inconclusive", "not run"
#: The thesis's three benchmarks. What it says of its tables is tested on any pooled tables.
TABLES, IMAGES, RADIOGRAPHS = "keel", "cifar10n", "chestxray14"


@dataclass(frozen=True)
class Side:
    """A measure of one loss, as a panel's array."""

    loss: str
    values: np.ndarray
    failed: int
    #: The test AUC of the same runs, since no other measure is to be read without it.
    auc: float


@dataclass(frozen=True)
class Contrast:
    """The claim expects the first side less the second, or a lone side, to lie beyond `threshold`."""

    measure: str
    sides: tuple[Side, ...]
    #: +1 where it expects a value above the threshold, and -1 where below.
    direction: int
    threshold: float
    counts_events: bool = False

    def sample(self, panel: Panel) -> Sample:
        sample = panel.sample(self.sides[0].values - (self.sides[1].values if len(self.sides) > 1 else 0))
        if not self.counts_events:
            return sample
        first, second = (binomial_bounds(side.values, sample.alpha) for side in self.sides)
        return replace(sample, covering=(first[0] - second[1], first[1] - second[0]))


@dataclass(frozen=True)
class Claim:
    key: str
    benchmark: str
    text: str
    rule: str
    #: Yields None for a contrast whose runs are absent.
    contrasts: Callable[[Panel], Iterable[Contrast | None]]


@dataclass(frozen=True)
class Evidence:
    panel: Panel
    contrast: Contrast
    finding: Finding

    @property
    def agreement(self) -> int:
        """+1 where it is shown to be as claimed, -1 where it is shown not to be, or else 0."""
        return self.finding.side * self.contrast.direction


@dataclass(frozen=True)
class Verdict:
    evidence: list[Evidence]

    @property
    def word(self) -> str:
        sides = [item.agreement for item in self.evidence]
        if not sides:
            return NOT_RUN
        return CONTRADICTED if min(sides) < 0 else SUPPORTED if min(sides) > 0 else INCONCLUSIVE

    @property
    def weakest(self) -> Evidence:
        """The contrast that is least kind to the claim, and so decides it."""

        def kindness(item: Evidence) -> tuple[int, float]:
            excess = (item.finding.sample.estimate.mean - item.finding.null) * item.contrast.direction
            return item.agreement, math.inf if math.isnan(excess) else excess

        return min(self.evidence, key=kindness)


def _tests(panel: Panel, claim: Claim) -> bool:
    collection = panel.collections[0]
    return claim.benchmark == (TABLES if collection.pooled else collection.thesis_benchmark)


def judge(claim: Claim, panels: Iterable[Panel]) -> Verdict:
    """On those of the panels that the claim is about."""
    return weigh(claim, [panel for panel in panels if _tests(panel, claim)])


def weigh(claim: Claim, panels: Iterable[Panel]) -> Verdict:
    found = [(panel, contrast) for panel in panels for contrast in claim.contrasts(panel) if contrast]
    findings = judge_family([c.sample(panel) for panel, c in found], [c.threshold for _, c in found])
    return Verdict([Evidence(*pair, finding) for pair, finding in zip(found, findings, strict=True)])
