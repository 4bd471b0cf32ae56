"""What a ranking says about what to train with: a benchmark's opening, and the end of tables/summary.txt."""

import math
from collections.abc import Iterable, Iterator, Mapping

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.report.sentences import Fact
from rollbench.bench.thesis.verdicts import IMAGES, RADIOGRAPHS, TABLES
from rollbench.stats.paired import Finding

_SOURCES = {TABLES: "grounds.keel", IMAGES: "grounds.cifar", RADIOGRAPHS: "grounds.radiographs"}
#: Paragraphs, each under a label of a few words.
_Parts = Mapping[str, Iterable[Fact]]


def _not_empty(parts: _Parts | None) -> dict[str, list[Fact]]:
    return {label: facts for label, own in (parts or {}).items() if (facts := list(own))}


class Statement:
    """The page shows its `parts` above the chart of gains, and its `details` below."""

    def __init__(self, heading: Fact, parts: _Parts | None = None, details: _Parts | None = None) -> None:
        self.heading, self.parts, self.details = heading, _not_empty(parts), _not_empty(details)


def _chance(ranking: Ranking, finding: Finding) -> Fact:
    estimate = finding.sample.estimate
    if math.isnan(estimate.low):
        kind = "chance.untested"
    elif finding.side:
        kind = "chance.shown"
    elif finding.p_value < finding.sample.alpha:
        kind = "chance.skewed"
    else:
        kind = "chance.uncorrected" if estimate.low * estimate.high > 0 else "chance.unshown"
    return Fact(kind, estimate=estimate, results=ranking.panel.results)


def _gain(ranking: Ranking, loss: str) -> Iterator[Fact]:
    if (found := ranking.gains.get(loss)) and len((sample := found.sample).values):
        gain = sample.estimate.mean
        yield Fact("gain.more" if gain >= 0 else "gain.less", ranking=ranking, size=abs(gain))
        yield _chance(ranking, found)


def _standing(ranking: Ranking, loss: str) -> Iterator[Fact]:
    yield Fact("gain.score", ranking=ranking, loss=loss, score=ranking.panel.mean(ranking.scores[loss]))
    yield from _gain(ranking, loss)
    if loss == ranking.comparator and ranking.gains:
        yield Fact("gain.is_comparator")
    if loss in ranking.gains and ranking.panel.is_pooled and ranking.units > 1:
        sample = ranking.gains[loss].sample
        yield Fact("gain.wins", ranking=ranking, wins=sample.wins, count=len(sample.values))


def _without_noise(ranking: Ranking, loss: str) -> Iterator[Fact]:
    if (clean := ranking.without_noise) and loss in clean.gains and loss in ranking.gains:
        gain = clean.gains[loss].sample.estimate.mean
        yield Fact("gain.net", loss=loss, clean=clean, gain=gain, net=ranking.net_gain(loss))


def _ahead_with_a_gap(ranking: Ranking) -> Iterator[Fact]:
    ahead = (loss for loss in ranking.level if loss not in ranking.tied)
    yield from (Fact("ties.ahead_with_a_gap", loss=loss) for loss in ahead)


def _ties(ranking: Ranking) -> Iterator[Fact]:
    if ranking.certainty != "tie":
        yield Fact("ties.none" if ranking.certainty == "clear" else "ties.too_few", ranking=ranking)
    elif tied := ranking.tied:
        yield Fact("ties.all" if len(tied) == len(ranking.leads) > 1 else "ties.some", ties=tied)
    yield from _ahead_with_a_gap(ranking)


def _entrants(ranking: Ranking) -> Iterator[Fact]:
    losses = ranking.networks
    models = [loss for loss in ranking.scored if loss not in losses]
    kind = "entrants.both" if losses and models else "entrants.losses" if losses else "entrants.models"
    yield Fact(kind, losses=losses, models=models)
    if ranking.gains and ranking.can_advise and ranking.scored[0] != ranking.comparator:
        yield Fact("gain.comparator", ranking=ranking)


def _grounds(ranking: Ranking) -> Iterator[Fact]:
    panel, conditions = ranking.panel, ranking.conditions
    yield Fact("grounds.data", panel=panel)
    source, *others = {collection.thesis_benchmark for collection in panel.collections}
    if source and not others:
        yield Fact(_SOURCES[source])
    if len(conditions) > 1:
        yield Fact("grounds.injected", count=len(conditions))
    elif not panel.is_own:
        yield Fact("grounds.labels", condition=conditions[0])
    rows = panel.results.column("n_train")[panel.all_rows]
    if panel.is_pooled and ranking.units > 1 and rows.min() < rows.max():
        yield Fact("grounds.sizes", fewest=rows.min(), most=rows.max())


def _single_model(ranking: Ranking, leader: str) -> Iterator[Fact]:
    """For a reader who would not run a blend."""
    singles = ranking.of_single_models
    if ranking.advised and leader not in singles.scored and len(singles.scored) > 1:
        best = singles.scored[0]
        yield Fact("best.single", loss=best, ranking=ranking, score=singles.rows[0].score.mean)
        yield from _gain(ranking, best)
        if singles.tied:
            yield Fact("best.single_ties", ties=singles.tied)
        yield from _ahead_with_a_gap(singles)
        # Among all learners the correction is stricter, and the two sentences must not disagree.
        if not singles.level and (best not in ranking.gains or ranking.gains[best].side > 0):
            yield Fact("best.single_clear")
        if not any(map(ranking.used_a_gpu, (best, leader))):
            yield Fact("best.time", own=ranking.seconds(best), leader=leader, whole=ranking.seconds(leader))


def _least_harmed(ranking: Ranking) -> Iterator[Fact]:
    if not (clean := ranking.without_noise):
        return
    nets = {loss: ranking.net_gain(loss) for loss in ranking.networks if loss in clean.gains}
    best = max(nets, key=lambda loss: nets[loss].mean, default=None)
    if best and nets[best].low > 0:
        gain = clean.gains[best].sample.estimate.mean
        yield Fact("best.least_harmed", ranking=ranking, loss=best, net=nets[best], clean=gain)


def _network(ranking: Ranking, leader: str) -> Iterator[Fact]:
    panel, losses = ranking.panel, ranking.networks
    if ranking.advised and leader not in losses and len(losses) > 1:
        yield Fact("best.loss", loss=losses[0], ranking=ranking, score=panel.mean(ranking.scores[losses[0]]))
        yield from _gain(ranking, losses[0])
        better = [loss for loss in losses if loss in ranking.gains and ranking.gains[loss].side > 0]
        if better and losses[0] not in better:
            yield Fact("best.steadier", losses=better)
        yield from _least_harmed(ranking)
        if panel.results.protocols[panel.protocol].recipes:
            yield Fact("best.recipes", ranking=ranking)


def _by_experts(ranking: Ranking) -> Iterator[Fact]:
    if checked := ranking.by_experts:
        best = checked.rows[0]
        yield Fact("best.by_experts", panel=checked.panel, loss=best.loss, score=best.score.mean)
        yield from _gain(checked, best.loss)


def _to_decide(ranking: Ranking) -> Iterator[Fact]:
    panel = ranking.panel
    if panel.is_sample:
        yield Fact("decide.whole")
    elif ranking.certainty == "clear" or not ranking.can_advise:
        return
    elif panel.is_own:
        yield Fact("decide.splits" if ranking.certainty == "too-few" else "decide.rows")
    else:
        yield Fact("decide.data" if panel.is_pooled or panel.collections[0].pooled else "decide.seeds")


def _heading(ranking: Ranking) -> str:
    if not ranking.can_advise:
        return "advice.sample" if ranking.panel.is_sample else "advice.unequal"
    if not ranking.advised:
        return "advice.too_few" if ranking.is_too_small else "advice.tie"
    if ranking.panel.is_own:
        return "advice.own_data"
    if len(ranking.level) > max(len(ranking.leads) / 2, 1):
        return "advice.wide_tie"
    if ranking.networks == ranking.scored:
        return "advice.tied_loss" if ranking.level else "advice.loss"
    return "advice.tied_learner" if ranking.level else "advice.learner"


def recommendation(ranking: Ranking) -> Statement:
    if not ranking.scored:
        return Statement(Fact("advice.all_failed"))
    leader, results = ranking.scored[0], ranking.panel.results
    if len(ranking.scored) == 1:
        heading = Fact("advice.alone", loss=leader, results=results)
        return Statement(heading, {"The result": _standing(ranking, leader)})
    heading = Fact(_heading(ranking), loss=leader, results=results)
    field = {"Who competed": _entrants(ranking), "On which data": _grounds(ranking)}
    if not ranking.can_advise:
        return Statement(heading, {**field, "To decide": _to_decide(ranking)})
    parts = {**field, "The result": _standing(ranking, leader), "How sure": _ties(ranking)}
    details = {
        "Without the noise": _without_noise(ranking, leader),
        "For a single model": _single_model(ranking, leader),
        "For a neural network": _network(ranking, leader),
        "By the experts' labels": _by_experts(ranking),
        "To decide": _to_decide(ranking),
    }
    return Statement(heading, parts, details)


def _of_own_learner(ranking: Ranking, loss: str) -> Statement:
    noun = "loss" if ranking.panel.results.learners[loss].is_network else "estimator"
    if loss not in ranking.scored:
        return Statement(Fact("own.failed", noun=noun, loss=loss))
    rivals = ranking.against(loss)
    sides = {"own.behind": 1, "own.ahead": -1, "own.level": 0}
    named = {kind: [name for name in rivals if rivals[name].side == side] for kind, side in sides.items()}
    place = ranking.scored.index(loss) + 1
    return Statement(
        Fact("own.place", noun=noun, loss=loss, place=place, count=len(ranking.rows)),
        {
            "The result": _standing(ranking, loss),
            "Without the noise": _without_noise(ranking, loss),
            "How sure": [Fact(kind, rivals=names) for kind, names in named.items() if names],
        },
    )


def statements(ranking: Ranking) -> list[Statement]:
    """The reader's own learners, then what to train with."""
    learners = ranking.panel.results.learners
    own = [_of_own_learner(ranking, row.loss) for row in ranking.rows if learners[row.loss].own]
    return [*own, recommendation(ranking)]
