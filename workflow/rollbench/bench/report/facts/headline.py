"""The answer in three or four sentences, with which the published report and the README open."""

from collections.abc import Iterator, Sequence

from rollbench.bench.analysis.backbones import Backbones
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import THESIS, Results
from rollbench.bench.report.sentences import Fact
from rollbench.bench.thesis.effect import Effect, effects


def _of_the_thesis(found: Sequence[Effect]) -> Iterator[Fact]:
    if not (fair := [effect for effect in found if effect.panel.protocol != THESIS]):
        return
    its_own = [effect for effect in found if effect.panel.protocol == THESIS]
    if all(effect.side_of(effect.claimed) < 0 for effect in fair):
        comes_back = any(one.side_of(0) > 0 and one.side_of(one.claimed) >= 0 for one in its_own)
        is_mostly_gone = all(effect.side_of(effect.claimed / 2) < 0 for effect in fair)
        is_left = any(one.side_of(0) > 0 or any(item.holds for item in one.by_rival.values()) for one in fair)
        kind = "headline.smaller"
        if comes_back and is_mostly_gone:
            kind = "headline.mostly_its_settings" if is_left else "headline.its_settings_only"
    elif all(effect.side_of(0) > 0 and effect.side_of(effect.claimed) >= 0 for effect in fair):
        kind = "headline.holds"
    else:
        kind = "headline.open"
    yield Fact(kind)


def _of_the_leader(ranking: Ranking, real: RealNoise | None) -> Iterator[Fact]:
    leader = ranking.scored[0]
    if ranking.certainty != "clear":
        kind = "headline.tie" if ranking.advised else "headline.no_leader"
    elif real and real.whole.ranking.advised == leader:
        is_clear = real.whole.ranking.certainty == "clear"
        kind = "headline.leader_of_both" if is_clear else "headline.leader_of_both_narrowly"
    else:
        kind = "headline.leader"
    learner = ranking.panel.results.learners[leader]
    yield Fact(kind, learner=learner, rivals=len(ranking.leads), panel=ranking.panel)


def _adds_something(gain: float) -> bool:
    return round(gain, 3) > 0


def _of_labels(ranking: Ranking) -> Iterator[Fact]:
    if loss := ranking.best_other_loss:
        gain = ranking.gains[loss].sample.estimate.mean
        kind = "headline.labels" if _adds_something(gain) else "headline.labels_alone"
        yield Fact(kind, ranking=ranking, labels=ranking.cost_of_noise.estimate.mean, loss=gain)


def of_backbones(found: Backbones | None) -> Iterator[Fact]:
    if found and found.losses:
        start = found.panels[0]
        # A loss gets the backbone that is kindest to it.
        loss = max(next(iter(found.gains_of_losses(panel).values())).mean for panel in found.panels)
        yield Fact(
            "headline.backbone" if _adds_something(loss) else "headline.backbone_alone",
            backbone=found.gain_of_best_backbone(start).mean,
            labels=found.gain_of_clean_labels(start).mean,
            loss=loss,
        )


def _order_on_images(found: Backbones | None) -> Iterator[Fact]:
    """Where the intervals settle the order, it needs no figures."""
    if found and found.losses:
        backbone, labels = (
            found.gain_of_best_backbone(found.panels[0]),
            found.gain_of_clean_labels(found.panels[0]),
        )
        losses = [gain for panel in found.panels for gain in found.gains_of_losses(panel).values()]
        is_settled = backbone.low > labels.high and all(labels.low > gain.high for gain in losses)
        yield from [Fact("headline.backbone_first")] if is_settled else of_backbones(found)


def answers(parts: Sequence[Results]) -> dict[str, list[Fact]]:
    """By question, for those that these results can answer. The first tables with injected noise speak."""
    pooled = (Ranking(panel) for results in parts for panel in results.panels if panel.is_pooled)
    noisy = (one for one in pooled if one.conditions[0].is_injected and one.can_advise and one.leads)
    tables = next(noisy, None)
    found = {
        "Does the thesis hold?": [*_of_the_thesis(effects(parts))],
        "What should I train with?": [*_of_the_leader(tables, RealNoise.among(parts))] if tables else [],
        "What helps more than the loss?": [
            *(_of_labels(tables) if tables else ()),
            *_order_on_images(Backbones.among(parts)),
        ],
    }
    return {question: facts for question, facts in found.items() if facts}
