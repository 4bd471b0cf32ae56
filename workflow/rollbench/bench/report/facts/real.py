"""What the runs on real noise show beyond their rankings."""

import math
from collections.abc import Iterator, Sequence

from rollbench.bench.analysis.real_noise import CLEAN, MATCHED, REAL, Group, RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.report.facts.cautions import of_runs
from rollbench.bench.report.sentences import Fact


def cost(group: Group) -> Iterator[Fact]:
    """Nothing where no source has reference labels to train on."""
    ranking, lost = group.ranking, group.panel.sample(group.cost())
    if not len(lost.values):
        return
    yield Fact("real.cost", ranking=ranking, cost=lost.estimate, count=len(lost.values))
    leader = ranking.scored[0]
    if leader != ranking.comparator and not math.isnan(share := group.won_back(leader)):
        clean = group.panel.estimate(group.gain(leader, CLEAN))
        kind = "real.won_back" if share > 0 else "real.none_won_back"
        yield Fact(kind, loss=leader, clean=clean, net=ranking.net_gain(leader), share=share)


def prediction(group: Group) -> Iterator[Fact]:
    """Nothing where no source has matched labels."""
    if not math.isnan((matched := group.correlation(MATCHED)).mean):
        yield Fact(
            "real.random_flips",
            ranking=group.ranking,
            cost=group.panel.estimate(group.cost(labels=MATCHED)),
            matched=matched,
            clean=group.correlation(CLEAN),
            flattery=group.flattery,
        )


def elsewhere(group: Group, parts: Sequence[Results]) -> Iterator[Fact]:
    """Why another part gives other figures for the same data and labels."""
    comparator, metric = group.ranking.comparator, group.ranking.metric
    for whole in (panel for results in parts for panel in results.panels):
        if not (whole.is_pooled and set(group.panel.datasets) <= set(whole.datasets)):
            continue
        same = whole.only(group.panel.datasets)
        if own := [one for one in same.conditions[1:] if not one.is_injected]:
            here = group.panel.mean(group.scores(comparator, REAL))
            there = same.mean_score(comparator, own[0], column=metric)
            yield Fact("real.elsewhere", ranking=group.ranking, whole=whole, here=here, there=there)


def cautions(real: RealNoise) -> Iterator[Fact]:
    for source, remedy in real.results.plan.absent.items():
        yield Fact("real.absent", source=source, remedy=remedy)
    for name, panel in real.every.sources.items():
        source = panel.abouts[0].source or name
        if panel.is_sample:
            yield Fact("real.only_a_sample" if real.whole.panel.is_sample else "real.sample", source=source)
        elif CLEAN not in panel.conditions:
            yield Fact("real.no_reference", source=source)
    yield from of_runs(real.whole.ranking)
