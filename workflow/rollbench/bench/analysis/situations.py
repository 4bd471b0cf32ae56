"""A panel's learners ranked in each situation: by kind of noise, and by how rare the positives are."""

from collections import defaultdict
from dataclasses import dataclass

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Panel, Results
from rollbench.bench.conditions.condition import Condition

_MEANINGS = {
    "symmetric": "{rate} of all labels are flipped at random",
    "asymmetric": "{rate} of the positives are labelled negative",
    "false-positive": "{rate} of the negatives are labelled positive",
    "swap": "{rate} of the positives, and as many negatives, trade labels at random",
    "region": "{rate} of the positives, and as many negatives, get the wrong label, and the mistakes cluster",
    "clean": "the data set's own labels, with no noise added",
    "nlp": "what a program read from the radiology reports",
    "heuristic": "real mistakes, made by a keyword search for defects",
    "given": "real mistakes, made by rules or by raters",
    "matched": "as many flips of each class as the real labels have, but at random",
    "aggregate": "real mistakes: the majority of three people's labels",
    "worst": "real mistakes: a wrong label wherever any of three people gave one",
}


def meaning_of(condition: Condition) -> str:
    words = _MEANINGS.get(condition.noise, "real mistakes: one person's labels")
    return words.format(rate=f"{100 * condition.rate:g}%")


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
