"""The answers of `real` in sentences, for its report, its summary and the README."""

import math
from collections.abc import Iterator

from rollbench.base.wording import counted, listed
from rollbench.bench.analysis.real_noise import ALL, CLEAN, MATCHED, Group, RealNoise
from rollbench.bench.analysis.results import REFERENCE
from rollbench.bench.report import text
from rollbench.bench.report.advice_words import Statement, chance, described
from rollbench.bench.report.cautions import run_cautions
from rollbench.bench.report.text import METRICS, number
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
    return f"{words} Its gain of {size} over {REFERENCE} {chance(ranking, gain)}."


def _heading(group: Group) -> str:
    ranking, where = group.ranking, f"On {KINDS[group.kind]}"
    leader = ranking.scored[0]
    name = described(group.panel.results, leader)
    if ranking.is_too_small:
        return f"{where}, there are too few sources to choose, but {name} leads"
    beats_reference = leader in ranking.gains and ranking.gains[leader].side > 0
    if len(ranking.level) + 1 == len(ranking.scored) and not beats_reference:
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
    parts = {"What it gains": _gain(group, leader)}
    if len(ranking.scored) > 1:
        parts["How sure"] = _ties(group)
    if singles and singles[0] != leader:
        parts["The best single model"] = _place(group, singles[0])
    if _ROLL in ranking.scored[1:] and singles[0] != _ROLL:
        parts["ROLL"] = _place(group, _ROLL)
    for loss in (row.loss for row in ranking.rows if learners[row.loss].own):
        parts[f"Your own, {loss}"] = _place(group, loss) if loss in ranking.scored else "Every run failed."
    return Statement(_heading(group), parts)


def brief_advice(group: Group) -> str:
    """One kind of data in a few lines of Markdown."""
    ranking = group.ranking

    def gain(loss: str) -> str:
        return text.with_interval(group.panel.estimate(group.gain(loss)), signed=True)

    leader, single = ranking.scored[0], ranking.of_single_models.scored[0]
    words = f"On {group.panel.subject}, `{leader}` leads, with a gain of {gain(leader)}. {_ties(group)}"
    if single != leader:
        words += f" The best single model is `{single}`, at {gain(single)}."
    return words + (f" ROLL-AOC gains {gain(_ROLL)}." if _ROLL not in (leader, single) else "")


def cost(group: Group) -> str:
    """Empty where no source has reference labels to train on."""
    lost = group.panel.sample(group.cost())
    if not len(lost.values):
        return ""
    leader, metric = group.ranking.scored[0], METRICS[group.ranking.metric]
    words = (
        f"Over {counted(len(lost.values), 'source')}, real wrong labels cost {REFERENCE} "
        f"{text.with_interval(lost.estimate)} of test {metric}."
    )
    if leader == REFERENCE or math.isnan((share := group.won_back(leader)).mean):
        return words
    on_clean = text.with_interval(group.panel.estimate(group.gain(leader, CLEAN)), signed=True)
    return (
        f"{words} The best learner, {leader}, wins back {share_cell(share)} of that. On the reference labels "
        f"its gain is {on_clean}, and that much of it is no cure for the noise."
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
    of_random = text.with_interval(group.panel.estimate(group.cost(labels=MATCHED)))
    return (
        f"As many random flips cost {REFERENCE} {of_random}. The learners' order under them has a rank "
        f"correlation of {text.with_interval(alike)} with their order under the real labels, where the order "
        f"with no wrong labels at all has {text.with_interval(group.correlation(CLEAN))}. Under random "
        f"flips, the other learners' mean gain over {REFERENCE} differs by "
        f"{text.with_interval(group.flattery, True)} from the real one."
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
