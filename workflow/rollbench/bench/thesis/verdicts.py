"""The one rule behind every verdict. docs/statistics.md gives the reasons.

A claim lists contrasts, each of which it expects on one side of a threshold. What needs every contrast is
tested on each alone. What any one contrast can show is corrected for their number.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import stats

from rollbench.bench.analysis.panel import Panel
from rollbench.stats.paired import Finding, Sample, binomial_bounds, fewest_datasets, judge_family

SUPPORTED, CONTRADICTED = "supported", "contradicted"
SMALLER, NEGLIGIBLE = "smaller than claimed", "no difference that matters"
INCONCLUSIVE, UNJUDGED, NOT_RUN = "inconclusive", "cannot be judged", "not run"
#: The chance of a verdict that an estimate of the data needed aims at.
_POWER = 0.8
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
    #: A difference that is too small to matter. None where the claim is not about the sign of one in AUC.
    margin: float | None = None
    #: The size that the thesis gives it, if it does.
    claimed: float | None = None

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
    #: Against the threshold, corrected for the number of the claim's contrasts.
    finding: Finding
    #: Against the claimed size and against the margin, where it has them, corrected likewise.
    against_claimed: Finding | None
    against_margin: Finding | None

    def _falls_short(self, finding: Finding | None) -> bool:
        return finding is not None and finding.side == -self.contrast.direction

    @property
    def is_smaller(self) -> bool:
        return self._falls_short(self.against_claimed)

    @property
    def is_under_margin(self) -> bool:
        return self._falls_short(self.against_margin)

    def is_beyond(self, value: float) -> bool:
        """Whether it is shown to lie on the claimed side of that value, when tested alone."""
        sample = self.finding.sample
        return Finding(sample, value, sample.p_value(value)).side == self.contrast.direction

    @property
    def holds(self) -> bool:
        return self.is_beyond(self.contrast.threshold)

    @property
    def is_opposite(self) -> bool:
        return self._falls_short(self.finding)

    @property
    def looks_opposite(self) -> bool:
        """By its interval alone, whatever the test says."""
        return self._falls_short(replace(self.finding, p_value=0))

    @property
    def trails_by_under_margin(self) -> bool:
        margin = self.contrast.margin
        return margin is not None and self.is_beyond(-margin * self.contrast.direction)

    @property
    def excess(self) -> float:
        """How far its mean lies on the claimed side."""
        excess = (self.finding.sample.estimate.mean - self.finding.null) * self.contrast.direction
        return math.inf if math.isnan(excess) else excess

    @property
    def never_happened(self) -> bool:
        return self.contrast.counts_events and not any(np.nansum(side.values) for side in self.contrast.sides)

    def units_to_show(self, side: int, value: float, tests: int = 1) -> float:
        """How many units like these would show it on the claimed side (+1) of a value, or the other (-1)."""
        sample = self.finding.sample
        distance = (sample.estimate.mean - value) * self.contrast.direction * side
        if len(sample.values) < 2 or distance <= 0:
            return math.inf
        variance = sample.values.var(ddof=1)
        allowed = (distance / stats.norm.isf([sample.alpha / 2 / tests, 1 - _POWER]).sum()) ** 2
        if sample.overlap is None:
            return max(variance / allowed, fewest_datasets(tests, sample.alpha))
        # Seeds share their rows, and no number of them removes that part of the variance.
        allowed -= variance * sample.overlap
        return variance / allowed if allowed > 0 else math.inf


@dataclass(frozen=True)
class Verdict:
    evidence: list[Evidence]

    @cached_property
    def _decision(self) -> tuple[str, list[Evidence]]:
        """The word, and the contrasts that it rests on."""
        evidence = self.evidence
        if not evidence:
            return NOT_RUN, []
        if all(about.sample for item in evidence for about in item.panel.abouts):
            return UNJUDGED, evidence
        if opposite := [item for item in evidence if item.is_opposite]:
            return CONTRADICTED, opposite
        if smaller := [item for item in evidence if item.is_smaller]:
            return SMALLER, smaller
        slight = [item for item in evidence if item.is_under_margin]
        if slight and all(item.trails_by_under_margin for item in evidence):
            return NEGLIGIBLE, slight
        unshown = [item for item in evidence if not item.holds]
        return (INCONCLUSIVE, unshown) if unshown else (SUPPORTED, evidence)

    @property
    def word(self) -> str:
        return self._decision[0]

    @property
    def weakest(self) -> Evidence:
        """Of the contrasts that decide it, the one that is least kind to the claim."""
        return min(self._decision[1], key=lambda item: item.excess)

    @property
    def units_needed(self) -> float:
        """For the firm verdict that is nearest, if further data is like this. Infinite if none would do."""
        items, count = self.evidence, len(self.evidence)
        supported = max(item.units_to_show(1, item.contrast.threshold) for item in items)
        routes = [supported, *(item.units_to_show(-1, item.contrast.threshold, count) for item in items)]
        sizes = [(item, size) for item in items if (size := item.contrast.claimed)]
        routes += [item.units_to_show(-1, size * item.contrast.direction, len(sizes)) for item, size in sizes]
        margins = [(item, size * item.contrast.direction) for item in items if (size := item.contrast.margin)]
        if len(margins) == count:
            slight = min(item.units_to_show(-1, margin, count) for item, margin in margins)
            routes.append(max(slight, *(item.units_to_show(1, -margin) for item, margin in margins)))
        return max(float(np.ceil(min(routes))), len(self.weakest.finding.sample.values) + 1)

    @property
    def runs_needed(self) -> int:
        """Where an event never happened: the runs of a loss that would bound its rate by the threshold."""
        item = self.weakest
        return math.ceil(math.log(item.finding.sample.alpha / 2) / math.log(1 - item.contrast.threshold))


def _tests(panel: Panel, claim: Claim) -> bool:
    collection = panel.collections[0]
    return claim.benchmark == (TABLES if collection.pooled else collection.thesis_benchmark)


def judge(claim: Claim, panels: Iterable[Panel]) -> Verdict:
    """On those of the panels that the claim is about."""
    return weigh(claim, [panel for panel in panels if _tests(panel, claim)])


def _against_sizes(
    samples: Sequence[Sample], contrasts: Sequence[Contrast], sizes: Sequence[float | None]
) -> list[Finding | None]:
    """Each size lies on the claimed side. Those that have one are one family of tests."""
    sized = {place: size * contrasts[place].direction for place, size in enumerate(sizes) if size is not None}
    findings = dict(zip(sized, judge_family([samples[n] for n in sized], [*sized.values()]), strict=True))
    return [findings.get(place) for place in range(len(contrasts))]


def weigh(claim: Claim, panels: Iterable[Panel]) -> Verdict:
    found = [(panel, contrast) for panel in panels for contrast in claim.contrasts(panel) if contrast]
    samples, contrasts = [one.sample(panel) for panel, one in found], [one for _, one in found]
    tests = zip(
        judge_family(samples, [one.threshold for one in contrasts]),
        _against_sizes(samples, contrasts, [one.claimed for one in contrasts]),
        _against_sizes(samples, contrasts, [one.margin for one in contrasts]),
        strict=True,
    )
    return Verdict([Evidence(panel, one, *own) for (panel, one), own in zip(found, tests, strict=True)])
