"""A panel's learners ranked in each situation: by kind of noise, and by how rare the positives are."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results

#: The bands of data sets, by the share of positives at which each ends.
BANDS = (0.05, 0.15, math.inf)


@dataclass(frozen=True)
class Situation:
    #: On those of the whole panel's data sets that are in this situation.
    ranking: Ranking
    whole: Panel
    #: One of `BANDS`, where the situation is a share of positives and not a kind of noise.
    band: float | None = None


def _by_noise(panel: Panel, metric: str) -> Iterator[Situation]:
    if len(panel.headline) > 1:
        yield Situation(Ranking(panel, metric=metric), panel)
    for condition in panel.conditions:
        yield Situation(Ranking(panel.having(condition), (condition,), metric), panel)


def _by_rarity(panel: Panel, metric: str) -> Iterator[Situation]:
    """Nothing, unless the data sets fall into several bands."""
    bands = defaultdict(list)
    for dataset, about in zip(panel.datasets, panel.abouts, strict=True):
        if about.rows:
            bands[next(end for end in BANDS if about.positives / about.rows < end)].append(dataset)
    for band in sorted(bands) if panel.is_pooled and len(bands) > 1 else ():
        yield Situation(Ranking(panel.only(bands[band]), panel.headline, metric), panel, band)


def situations(panel: Panel, metric: str) -> list[Situation]:
    return [one for one in (*_by_noise(panel, metric), *_by_rarity(panel, metric)) if one.ranking.scored]


def rarity_sweep(results: Results) -> dict[float, Panel]:
    """The thinned data sets by their share of positives, from the commonest down."""
    thinned = defaultdict(list)
    for dataset in results.plan.datasets:
        if dataset.thins and dataset.positive_share and not dataset.main:
            thinned[dataset.positive_share].append(dataset.name)
    protocol = next((protocol for protocol, name in results.rows if results.datasets[name].thins), "")
    panels = {share: results.panel(protocol, thinned[share]) for share in sorted(thinned, reverse=True)}
    return {share: panel for share, panel in panels.items() if panel}
