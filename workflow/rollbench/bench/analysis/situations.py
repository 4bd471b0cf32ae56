"""A panel's learners ranked in each situation: by kind of noise, and by how rare the positives are."""

from collections import defaultdict
from dataclasses import dataclass

from rollbench.bench.analysis.labels_seen import meaning_of
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Panel, Results

#: Each band of data sets, and the share of positives at which it ends.
_BANDS = {"under 5% positives": 0.05, "5 to 15% positives": 0.15, "over 15% positives": 1.01}


@dataclass(frozen=True)
class Situation:
    name: str
    meaning: str
    ranking: Ranking


def by_noise(panel: Panel, metric: str) -> list[Situation]:
    found = []
    if len(panel.headline) > 1:
        meaning = f"the mean of the {len(panel.headline)} kinds"
        found.append(Situation(panel.name_of(*panel.headline), meaning, Ranking(panel, metric=metric)))
    for condition in panel.conditions:
        meaning = "with no noise added" if panel.is_own and condition.is_baseline else meaning_of(condition)
        ranking = Ranking(panel.having(condition), (condition,), metric)
        found.append(Situation(panel.heading_of(condition), meaning, ranking))
    return [situation for situation in found if situation.ranking.scored]


def by_rarity(panel: Panel, metric: str) -> list[Situation]:
    """Nothing, unless the data sets fall into several bands."""
    bands = defaultdict(list)
    for dataset, about in zip(panel.datasets, panel.abouts, strict=True):
        if about.rows:
            share = about.positives / about.rows
            bands[next(name for name, end in _BANDS.items() if share < end)].append(dataset)
    meaning = f"with {panel.name_of(*panel.headline)}"
    found = [
        Situation(name, meaning, Ranking(panel.only(bands[name]), panel.headline, metric))
        for name in _BANDS
        if name in bands and len(bands) > 1
    ]
    return [situation for situation in found if situation.ranking.scored]


def situations(panel: Panel, metric: str) -> list[Situation]:
    return by_noise(panel, metric) + (by_rarity(panel, metric) if panel.is_pooled else [])


def rarity_sweep(results: Results) -> dict[float, Panel]:
    """The thinned data sets by their share of positives, from the commonest down."""
    thinned = defaultdict(list)
    for dataset in results.plan.datasets:
        if dataset.thins and dataset.positive_share and not dataset.main:
            thinned[dataset.positive_share].append(dataset.name)
    protocol = next((protocol for protocol, name in results.rows if results.datasets[name].thins), "")
    panels = {share: results.panel(protocol, thinned[share]) for share in sorted(thinned, reverse=True)}
    return {share: panel for share, panel in panels.items() if panel}
