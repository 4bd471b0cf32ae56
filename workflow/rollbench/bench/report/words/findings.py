"""The published results in sentences, for the README and docs/results.md."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rollbench.base.wording import counted, listed
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.situations import situations
from rollbench.bench.analysis.studies import ingredients
from rollbench.bench.experiment.config import CROSS_ENTROPY
from rollbench.bench.report import text
from rollbench.bench.report.benchmarks import Benchmark
from rollbench.bench.report.text import METRICS, STAR, Cell, Table, number
from rollbench.bench.report.words.advice_words import time_of, units_of

_ROLL, _UNSCHEDULED, _PLAIN_FOREST = "roll-aoc", "roll-aoc-unscheduled", "forest-plain"


def _gain(ranking: Ranking, loss: str) -> str:
    return text.with_interval(ranking.difference(loss, CROSS_ENTROPY).estimate, signed=True)


def coverage(ranking: Ranking) -> str:
    panel = ranking.panel
    sizes = Counter(panel.results.collection_of(name).name for name in panel.datasets)
    sources = listed([f"{size} of `{name}`" for name, size in sizes.items()])
    labels = listed([panel.heading_of(condition) for condition in panel.conditions])
    return (
        f"The wide benchmark ranks {len(ranking.rows)} learners on {panel.subject} ({sources}), with "
        f"{counted(panel.seeds, 'seed')} and {labels}."
    )


def _named(ranking: Ranking, loss: str) -> str:
    return f"`{loss}` ({text.in_passing(ranking.panel.results.learners[loss].description)})"


def _ties(ranking: Ranking) -> str:
    names = listed([f"`{loss}`" for loss in ranking.level], "or")
    return f"cannot be told apart from {names}" if names else "is ahead of all the others beyond chance"


def _of_the_best(ranking: Ranking) -> Iterator[str]:
    best, singles = ranking.scored[0], ranking.of_single_models
    yield (
        f"**On {units_of(ranking)} with labels made wrong on purpose**, the best of {len(ranking.rows)} "
        f"learners is {_named(ranking, best)}. It gains {_gain(ranking, best)} AUC over class-weighted "
        f"cross-entropy, and {_ties(ranking)}."
    )
    if (single := singles.scored[0]) != best:
        yield (
            f"The best single model is {_named(ranking, single)}, which gains {_gain(ranking, single)}. "
            f"Among single models it {_ties(singles)}. It takes {time_of(ranking, single)}, and `{best}` "
            f"{time_of(ranking, best)}."
        )
    if _PLAIN_FOREST in ranking.scored:
        yield f"A forest as scikit-learn ships it, with no shrinkage, gains {_gain(ranking, _PLAIN_FOREST)}."


def _unscheduled(ranking: Ranking) -> Ranking | None:
    """The study of ROLL's schedule, in which every loss has the plain recipe."""
    panel = ranking.panel.plain
    return (
        Ranking.among(panel, [_ROLL, _UNSCHEDULED, CROSS_ENTROPY]) if _UNSCHEDULED in panel.losses else None
    )


def _which_beat_cross_entropy(ranking: Ranking) -> str:
    gains = {loss: ranking.gains[loss] for loss in ranking.networks if loss != CROSS_ENTROPY}
    better = [f"`{loss}` ({_gain(ranking, loss)})" for loss, gain in gains.items() if gain.side > 0]
    others = f"Of the {counted(len(gains), 'other loss')} for a neural network"
    return f"{others}, {listed(better) or 'none'} {'are' if len(better) > 1 else 'is'} shown to beat it."


def _least_lead(ranking: Ranking, rival: str) -> Iterator[str]:
    """The change to training that leaves ROLL-AOC the least of its lead, if any was studied."""
    studied = (item for item, _ in ingredients(ranking.panel.plain))
    if tried := [item for item in studied if item.loss == _ROLL and CROSS_ENTROPY in item.panel.losses]:
        least = min(tried, key=lambda item: item.lead.mean)
        lead = text.with_interval(least.lead, signed=True)
        yield f"When {rival} and it both get {text.in_passing(least.description)}, its gain is {lead}."


def _of_the_losses(ranking: Ranking) -> Iterator[str]:
    panel, plain = ranking.panel, ranking.plain
    if panel.results.protocols[panel.protocol].recipes:
        yield (
            "Cross-entropy is well regularised here: like every loss, it may have weight decay or a "
            "decaying learning rate, whichever did best on the other tables."
        )
        yield _which_beat_cross_entropy(ranking)
    of_losses, of_all = (text.ordinal(among.index(_ROLL) + 1) for among in (ranking.networks, ranking.scored))
    yield f"ROLL-AOC ranks {of_losses} of the {len(ranking.networks)} losses, and {of_all} of all learners."
    chance = "" if ranking.gains[_ROLL].side else ", which could be chance among so many comparisons"
    yield (
        f"It gains {_gain(ranking, _ROLL)}{chance}, and "
        f"{_gain(Ranking(panel, (panel.baseline,)), _ROLL)} on clean labels."
    )
    if "roll-tpr" in ranking.scored:
        yield f"ROLL on a single point of the ROC curve gains {_gain(ranking, 'roll-tpr')}."
    if plain is not ranking:
        owed = text.with_interval(ranking.owed_to_recipe(CROSS_ENTROPY), signed=True)
        yield (
            f"Against an unregularised cross-entropy, ROLL-AOC gains {_gain(plain, _ROLL)}, but "
            f"regularising alone gives cross-entropy {owed}."
        )
    if study := _unscheduled(ranking):
        rival = "that unregularised one" if plain is not ranking else "cross-entropy"
        yield (
            "Without its schedule, which smooths the scores widely at first, ROLL-AOC gains "
            f"{_gain(study, _UNSCHEDULED)} over {rival}."
        )
    yield from _least_lead(ranking, "cross-entropy")


def headline(ranking: Ranking) -> str:
    """The best learner, the best single model, and whether a loss beats a regularised cross-entropy."""
    return " ".join([*_of_the_best(ranking), *_of_the_losses(ranking)])


def against_roll(ranking: Ranking) -> Iterator[str]:
    """All that is unfavourable to ROLL."""
    panel = ranking.panel
    if ahead := ranking.scored[: ranking.scored.index(_ROLL)]:
        rivals = ranking.against(_ROLL)
        gaps = [f"{loss} by {number(rivals[loss].sample.estimate.mean)}" for loss in ahead]
        shown = listed([loss for loss in ahead if rivals[loss].side > 0]) or "none of them"
        chance = f"That is more than chance explains for {shown}."
        yield f"With {ranking.labels}, {_ROLL} trails {listed(gaps)}. {chance}"
    for metric, name in METRICS.items():
        gains = {found.name: found.ranking.gains[_ROLL] for found in situations(panel, metric)}
        unshown = [
            f"{where} ({number(g.sample.estimate.mean, True)})" for where, g in gains.items() if g.side <= 0
        ]
        if unshown:
            yield f"In {name}, it is not shown to beat {CROSS_ENTROPY} with {listed(unshown, 'or')}."
    if study := _unscheduled(ranking):
        over = f" over {CROSS_ENTROPY} with the plain recipe" * (ranking.plain is not ranking)
        yield (
            f"Its gain{over}{study.panel.as_part_of(panel)} is {_gain(study, _ROLL)} with its bandwidth "
            f"schedule, and {_gain(study, _UNSCHEDULED)} without."
        )
    yield from _least_lead(ranking, CROSS_ENTROPY)
    if "roll-tpr" in ranking.scored:
        yield f"ROLL at a single threshold, roll-tpr, gains {_gain(ranking, 'roll-tpr')}."


def overview_table(benchmarks: Sequence[Benchmark]) -> Table:
    """One row for each benchmark: its leader, ROLL-AOC, and the thesis's main claim about it."""

    def standing(ranking: Ranking, loss: str, words: str) -> Cell:
        gain = ranking.gains.get(loss)
        cell = Cell(f"{words}, {text.gain_cell(gain).text}" if gain else words)
        return text.with_star(cell, loss in ranking.starred)

    rows = []
    for benchmark in benchmarks:
        ranking, best = benchmark.lead, benchmark.lead.scored[0]
        place = f"{text.ordinal(ranking.scored.index(_ROLL) + 1)} of {len(ranking.scored)}"
        verdicts = benchmark.verdicts[ranking.panel.protocol]
        claim = next(claim for claim in benchmark.claims if verdicts[claim.key].evidence)
        rows.append(
            {
                "Benchmark": Cell(benchmark.heading),
                "Trained on": Cell(ranking.labels),
                f"AUC of {CROSS_ENTROPY}": text.number_cell(
                    ranking.panel.mean(ranking.values[CROSS_ENTROPY])
                ),
                "First": Cell("") if ranking.panel.is_sample else standing(ranking, best, best),
                "ROLL-AOC": Cell("") if ranking.panel.is_sample else standing(ranking, _ROLL, place),
                "The thesis's claim": Cell(claim.text, note=verdicts[claim.key].word),
            }
        )
    caption = (
        f"Each benchmark, with the gain in test AUC over class-weighted cross-entropy (`{CROSS_ENTROPY}`). "
        f"{STAR} A sample that is not random ranks nothing."
    )
    return Table("overview", caption, rows)
