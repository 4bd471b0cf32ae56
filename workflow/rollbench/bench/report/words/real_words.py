"""The answers of `real` in sentences, for its report, its summary and the README."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from rollbench.base.wording import counted, listed
from rollbench.bench.analysis.real_noise import ALL, CLEAN, MATCHED, REAL, Group, RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.report import text
from rollbench.bench.report.text import METRICS, number
from rollbench.bench.report.words.advice_words import Statement, chance, described, field, owed_to_the_noise
from rollbench.bench.report.words.cautions import run_cautions
from rollbench.stats.paired import Estimate

KINDS = {"table": "tables", "text": "text", "image": "images", ALL: "all sources"}
_ROLL = "roll-aoc"


def _ties(group: Group) -> str:
    ranking = group.ranking
    if ranking.is_too_small:
        return f"No test can tell {counted(len(ranking.scored), 'learner')} apart on {group.panel.subject}."
    if not ranking.level:
        return "It is ahead of every other learner by more than chance explains."
    if len(ranking.level) + 1 == len(ranking.scored) > 2:
        return "It cannot be told apart from any other learner."
    return f"It cannot be told apart from {listed(ranking.level, 'or')}."


def _gain(group: Group, loss: str) -> str:
    ranking = group.ranking
    score = group.panel.mean(ranking.values[loss])
    words = f"On {group.panel.subject} it reaches a test {METRICS[ranking.metric]} of {number(score)}."
    if not (gain := ranking.gains.get(loss)):
        return words
    size = number(gain.sample.estimate.mean, signed=True)
    return f"{words} Its gain of {size} over {ranking.comparator} {chance(ranking, gain)}."


def _heading(group: Group) -> str:
    ranking, where = group.ranking, f"On {KINDS[group.kind]}"
    leader = ranking.scored[0]
    name = described(group.panel.results, leader)
    if ranking.is_too_small:
        return f"{where}, there are too few sources to say what to train with"
    if not ranking.advised:
        return f"{where}, no learner is shown to be ahead, but {name} leads"
    return f"{where}, train with {name}"


def _place(group: Group, loss: str) -> str:
    ranking = group.ranking
    words = f"{loss} ranks {text.ordinal(ranking.scored.index(loss) + 1)} of {len(ranking.scored)}"
    if not (gain := ranking.gains.get(loss)):
        return f"{words}."
    return f"{words}. Its gain of {number(gain.sample.estimate.mean, True)} {chance(ranking, gain)}."


def advice(group: Group) -> Statement:
    ranking, learners = group.ranking, group.panel.results.learners
    if not ranking.scored:
        return Statement(f"On {KINDS[group.kind]}, every run failed", {})
    leader, singles = ranking.scored[0], ranking.of_single_models.scored
    parts = {"Who competed": field(ranking, "labels that were really got wrong")}
    if not ranking.is_too_small:
        parts["What it gains"] = _gain(group, leader)
        parts |= owed_to_the_noise(ranking, leader)
    if len(ranking.scored) > 1:
        parts["How sure"] = _ties(group)
    if singles and singles[0] != leader and not ranking.is_too_small:
        parts["The best single model"] = _place(group, singles[0])
    if _ROLL in ranking.scored[1:] and singles[0] != _ROLL:
        parts["ROLL"] = _place(group, _ROLL)
    for loss in (row.loss for row in ranking.rows if learners[row.loss].own):
        parts[f"Your own, {loss}"] = _place(group, loss) if loss in ranking.scored else "Every run failed."
    return Statement(_heading(group), parts)


def cost(group: Group) -> str:
    """Empty where no source has reference labels to train on."""
    lost = group.panel.sample(group.cost())
    if not len(lost.values):
        return ""
    ranking = group.ranking
    leader, metric = ranking.scored[0], METRICS[ranking.metric]
    words = (
        f"Over {counted(len(lost.values), 'source')}, real wrong labels cost {ranking.comparator} "
        f"{text.with_interval(lost.estimate)} of test {metric}."
    )
    if leader == ranking.comparator or math.isnan((share := group.won_back(leader)).mean):
        return words
    on_clean = text.with_interval(group.panel.estimate(group.gain(leader, CLEAN)), signed=True)
    return (
        f"{words} The best learner, {leader}, gains {on_clean} even on the reference labels. Beyond that it "
        f"gains {text.with_interval(ranking.net_gain(leader), True)}, or {share_cell(share)} of the cost."
    )


def share_cell(share: Estimate) -> text.Cell:
    if math.isnan(share.mean):
        return text.Cell(text.MISSING)
    span = "" if math.isnan(share.low) else f"[{share.low:.0%}, {share.high:.0%}]"
    return text.Cell(f"{share.mean:.0%}", share.mean, span, {"low": share.low, "high": share.high})


def prediction(group: Group) -> str:
    """Empty where no source has matched labels."""
    if math.isnan((alike := group.correlation(MATCHED)).mean):
        return ""
    ranking = group.ranking
    of_random = text.with_interval(group.panel.estimate(group.cost(labels=MATCHED)))
    return (
        f"As many random flips cost {ranking.comparator} {of_random}. The learners' order under them has a "
        f"rank correlation of {text.with_interval(alike)} with their order under the real labels, where the "
        f"order with no wrong labels at all has {text.with_interval(group.correlation(CLEAN))}. Under random "
        f"flips, the other learners' mean gain over {ranking.comparator} differs by "
        f"{text.with_interval(group.flattery, True)} from the real one."
    )


def elsewhere(real: RealNoise, parts: Sequence[Results]) -> Iterator[str]:
    """Why another part gives other figures for the same data and labels."""
    for group, whole in product(real.kinds, (panel for results in parts for panel in results.panels)):
        comparator, metric = group.ranking.comparator, group.ranking.metric
        if not (whole.is_pooled and set(group.panel.datasets) <= set(whole.datasets)):
            continue
        same = whole.only(group.panel.datasets)
        if own := [one for one in same.conditions[1:] if not one.is_injected]:
            here = group.panel.mean(group.scores(comparator, REAL))
            there = same.mean(same.values(comparator, own[0], column=metric))
            yield (
                f"These {group.panel.subject} also stand among the {whole.subject}, with the same {own[0]}. "
                f"There they ran under the {whole.protocol} protocol, and here under {real.protocol}, which "
                f"has another budget. {comparator} scores {number(there)} there and {number(here)} here, so "
                "the gains over it differ."
            )


def method(real: RealNoise) -> str:
    return (
        f"Brackets hold {text.confidence(real.results)} bootstrap intervals over sources, widened as those "
        "are few. A source counts once, as the mean of its tasks and of "
        f"{counted(real.whole.panel.seeds, 'seed')}. Differences get Wilcoxon's test with Holm's correction "
        "for the number of comparisons, which the intervals lack."
    )


def cautions(real: RealNoise) -> Iterator[str]:
    for source, remedy in real.results.plan.absent.items():
        yield f"Not at hand, and so not run: {source}. {remedy}"
    for name, panel in real.whole.panel.sources.items():
        title = panel.abouts[0].source or name
        if panel.is_sample:
            yield f"Of {title}, this is a sample, and not a random one."
        if CLEAN not in panel.conditions:
            yield f"{title} has reference labels for test rows only, so its cost of noise is unknown."
    yield from run_cautions(real.whole.ranking)
