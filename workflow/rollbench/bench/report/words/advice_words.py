"""The advice in plain words: the report's opening, and the end of tables/summary.txt."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from rollbench.base.wording import counted, listed
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import EXPERT_AUC, Results
from rollbench.bench.analysis.situations import meaning_of
from rollbench.bench.report import text
from rollbench.bench.report.text import METRICS, number
from rollbench.stats.paired import Finding


@dataclass(frozen=True)
class Statement:
    heading: str
    #: Each paragraph, under a label of a few words.
    parts: dict[str, str]


def described(results: Results, loss: str) -> str:
    description = results.learners[loss].description
    return f"{loss} ({text.in_passing(description)})" if description else loss


def units_of(ranking: Ranking, amount: int = 0) -> str:
    """All of the ranking's tables or seeds, or so many of them."""
    panel, amount = ranking.panel, amount or ranking.units
    if not panel.is_pooled:
        return counted(amount, "seed")
    return counted(amount, "table" if ranking.units == len(panel.datasets) else "independent table")


def _setting(ranking: Ranking) -> str:
    condition, *others = ranking.conditions
    if others:
        return "When some training labels are wrong"
    is_plain = condition.is_injected or condition.noise == "clean" or ranking.panel.is_own
    labels = ranking.labels if is_plain else f"{ranking.labels} ({meaning_of(condition)})"
    return f"{'On' if condition.is_baseline else 'With'} {labels}"


def _gain(ranking: Ranking, loss: str) -> str:
    score = next(row.score.mean for row in ranking.rows if row.loss == loss)
    opening = (
        f"{_setting(ranking)}, it reaches a test {METRICS[ranking.metric]} of {number(score)}, out of 1."
    )
    if loss == ranking.comparator:
        return f"{opening} The others' gains are measured from it."
    if loss not in ranking.gains or not len((gain := ranking.gains[loss].sample).values):
        return opening
    way = "more" if gain.estimate.mean >= 0 else "less"
    won = f" It is ahead of {ranking.comparator} on {gain.wins} of {units_of(ranking, len(gain.values))}."
    rival = described(ranking.panel.results, ranking.comparator)
    return (
        f"{opening} That is {number(abs(gain.estimate.mean))} {way} than {rival}."
        + won * ranking.panel.is_pooled
    )


def _labels(ranking: Ranking) -> str:
    return "labels made wrong on purpose" if ranking.conditions[0].is_injected else ranking.labels


def field(ranking: Ranking, labels: str) -> str:
    """Who competed, on what, and how."""
    panel, networks = ranking.panel, ranking.networks
    others = [loss for loss in ranking.scored if loss not in networks]
    kinds = {"loss": (" for a neural network", networks), "other model": ("", others)}
    if not networks:
        kinds = {"model": ("", others)}
    entrants = [
        f"{counted(len(own), noun)}{use} ({', '.join(own)})" for noun, (use, own) in kinds.items() if own
    ]
    return (
        f"{listed(entrants)}{'' if others else ', and no other kind of model'}, on {panel.subject} with "
        f"{labels}, under the {panel.protocol} protocol."
    )


def owed_to_the_noise(ranking: Ranking, loss: str) -> dict[str, str]:
    """One part of a statement, or none where the learner did not run both with and without noise."""
    plain = ranking.without_noise
    if not (plain and loss in plain.gains and loss in ranking.gains):
        return {}
    return {
        "What it owes to the noise": (
            f"With {plain.labels} it gains {number(plain.gains[loss].sample.estimate.mean, True)}. Its gain "
            f"with wrong labels less that one is {text.with_interval(ranking.net_gain(loss), True)}."
        )
    }


def _label(ranking: Ranking) -> str:
    return "What it gains" if ranking.gains else "What it reaches"


def chance(ranking: Ranking, finding: Finding) -> str:
    """The end of a sentence about a difference: whether chance explains it, and its interval."""
    low, high = finding.sample.estimate.low, finding.sample.estimate.high
    if math.isnan(low):
        return "cannot be tested"
    span = f"{text.confidence(ranking.panel.results)} interval {number(low, True)} to {number(high, True)}"
    if finding.side:
        return f"is more than chance explains ({span})"
    if finding.p_value < finding.sample.alpha:
        return f"goes the same way too often for chance, but its mean may be zero ({span})"
    return f"could be chance ({span}{', before allowing for the number of comparisons' * (low * high > 0)})"


def _beats_reference(ranking: Ranking, loss: str) -> bool:
    return loss in ranking.gains and ranking.gains[loss].side > 0


def _how_sure(ranking: Ranking, loss: str) -> str:
    gain = ranking.gains.get(loss)
    sentences = [f"Its difference from {ranking.comparator} {chance(ranking, gain)}."] if gain else []
    if ranking.certainty == "clear":
        sure = f"Sure, on {ranking.panel.subject} with {_labels(ranking)}."
        return " ".join(
            [f"{sure} It is ahead of every other learner by more than chance explains.", *sentences]
        )
    level = ranking.level
    if ranking.certainty == "too-few":
        learners = counted(len(ranking.scored), "learner")
        sentences.append(f"It takes more than {units_of(ranking)} to find the best of {learners}.")
    elif len(level) + 1 == len(ranking.scored) > 2:
        sentences.append("These runs cannot tell it apart from any other learner.")
    else:
        sentences.append(f"These runs cannot tell it apart from {listed(level, 'or')}.")
    is_better = _beats_reference(ranking, loss)
    opening = (
        f"Sure that it beats {ranking.comparator}, but not that it is the best." if is_better else "Not sure."
    )
    return " ".join([opening, *sentences])


def _for_a_network(ranking: Ranking) -> str:
    best = ranking.networks[0]
    opening = f"The best loss here is {described(ranking.panel.results, best)}."
    if not (gain := ranking.gains.get(best)):
        return opening
    size = number(gain.sample.estimate.mean)
    words = f"{opening} Its gain of {size} over {ranking.comparator} {chance(ranking, gain)}."
    if shown := [loss for loss in ranking.networks if _beats_reference(ranking, loss) and gain.side <= 0]:
        words += f" The gain of {listed(shown)} is no larger, but is more than chance explains."
    if ranking.panel.results.protocols[ranking.panel.protocol].recipes:
        words += f" Every loss, {ranking.comparator} too, could have weight decay or a decaying step."
    return words


def time_of(ranking: Ranking, loss: str) -> str:
    return f"{text.seconds(ranking.seconds(loss))} a run" + ", partly on a GPU" * ranking.used_a_gpu(loss)


def _for_a_single_model(ranking: Ranking, blend: str) -> str:
    singles = ranking.of_single_models
    best = singles.scored[0]
    words = f"The best is {described(ranking.panel.results, best)}"
    if best in ranking.gains:
        words += f", which gains {number(ranking.gains[best].sample.estimate.mean)} over {ranking.comparator}"
    standing = "It is ahead of every other single model by more than chance explains."
    if singles.level:
        is_with_all = len(singles.level) == len(singles.leads) > 3
        rivals = "any other" if is_with_all else listed(singles.level, "or")
        standing = f"Among single models, it cannot be told apart from {rivals}."
    cost = f"It takes {time_of(ranking, best)}, and {blend} {time_of(ranking, blend)}."
    return f"{words}. {standing} {cost}"


def _by_experts(ranking: Ranking) -> str:
    best = ranking.rows[0]
    words = f"On {ranking.panel.subject}, {best.loss} leads with an AUC of {number(best.score.mean)}."
    if gain := ranking.gains.get(best.loss):
        size = number(gain.sample.estimate.mean)
        words += f" Its gain of {size} over {ranking.comparator} {chance(ranking, gain)}."
    return words


def _to_decide(ranking: Ranking) -> str:
    panel = ranking.panel
    if panel.is_own and ranking.certainty == "too-few":
        return "Run it again on more splits, with `--config seeds=10`."
    if panel.is_own:
        return "Label more rows, above all positive ones. More seeds help little, as they reuse the rows."
    if panel.is_sample:
        return "Run it on the whole data set. This sample is not a random one."
    if not panel.collections[0].pooled:
        return "Run more seeds: raise `seeds` under `benchmarks` in the config."
    return "Add more tables, or try the learners on your own with `roll-bench compare FILE --target COLUMN`."


def recommendation(ranking: Ranking) -> Statement:
    if not (loss := next(iter(ranking.scored), None)):
        return Statement("Every run failed, so there is nothing to rank", {})
    name, parts = described(ranking.panel.results, loss), {_label(ranking): _gain(ranking, loss)}
    if len(ranking.scored) == 1:
        return Statement(f"Only {name} has results, so there is nothing to compare", parts)
    competed = {"Who competed": field(ranking, _labels(ranking))}
    if ranking.panel.is_sample:
        return Statement(
            "This sample cannot say what to train with", competed | {"To decide": _to_decide(ranking)}
        )
    parts |= owed_to_the_noise(ranking, loss) | {"How sure": _how_sure(ranking, loss)} | competed
    if ranking.panel.results.learners[loss].method == "blend" and len(ranking.of_single_models.scored) > 1:
        parts["For a single model"] = _for_a_single_model(ranking, loss)
    if loss not in ranking.networks and len(ranking.networks) > 1:
        parts["For a neural network"] = _for_a_network(ranking)
    if ranking.panel.checked:
        parts["By the experts' labels"] = _by_experts(
            Ranking(ranking.panel.checked, ranking.conditions, EXPERT_AUC)
        )
    if ranking.certainty != "clear":
        parts["To decide"] = _to_decide(ranking)
    if ranking.certainty == "too-few":
        return Statement(f"Too few runs to choose, but {name} leads", parts)
    if not ranking.advised:
        return Statement(f"No learner is shown to be ahead, but {name} leads", parts)
    start = "Of these losses, train" if ranking.networks == ranking.scored else "Train"
    return Statement(f"{start} with {name}", parts)


def _of_own_loss(ranking: Ranking, loss: str) -> Statement:
    kind = "loss" if ranking.panel.results.learners[loss].is_network else "estimator"
    if loss not in ranking.scored:
        return Statement(f"Every run of your {kind}, {loss}, failed", {})
    rivals = ranking.against(loss)
    groups = {
        "It is behind {} by more than chance explains.": 1,
        "It is ahead of {} by more than chance explains.": -1,
        "It cannot be told apart from {}.": 0,
    }
    named = {words: [name for name in rivals if rivals[name].side == side] for words, side in groups.items()}
    parts = {"What it gains": _gain(ranking, loss)}
    if gain := ranking.gains.get(loss):
        parts["What it gains"] += f" Paired run by run, that difference {chance(ranking, gain)}."
    parts |= owed_to_the_noise(ranking, loss)
    if rivals:
        parts["How sure"] = " ".join(
            words.format(listed(names) if len(names) < max(len(rivals), 3) else "the other learners")
            for words, names in named.items()
            if names
        )
    place = ranking.scored.index(loss) + 1
    return Statement(f"Your {kind}, {loss}, ranks {text.ordinal(place)} of {len(ranking.rows)}", parts)


def statements(ranking: Ranking) -> Iterator[Statement]:
    """The reader's own losses, then what to train with."""
    learners = ranking.panel.results.learners
    yield from (_of_own_loss(ranking, row.loss) for row in ranking.rows if learners[row.loss].own)
    yield recommendation(ranking)
