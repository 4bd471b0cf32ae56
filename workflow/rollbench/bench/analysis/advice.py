"""What to train with, and how sure that is. reporting/advice_words.py puts it into sentences."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rollbench.base.locations import PUBLISHED
from rollbench.bench.about import Kind
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results


@dataclass(frozen=True)
class Advice:
    evidence: Ranking
    #: The learners with a run that did not fail: the advised one, then the others from the best down.
    ranking: list[str]
    #: `clear`: the leader is ahead of every other. `too-few`: no results on so little could have shown that.
    certainty: Literal["clear", "tie", "too-few"]
    #: The learners among which the published results chose, if they did.
    candidates: list[str]

    @property
    def learner(self) -> str | None:
        return self.ranking[0] if self.ranking else None

    @property
    def by_published(self) -> bool:
        return bool(self.candidates)


def published_order(losses: list[str], metric: str, kind: Kind = "table") -> list[str]:
    """Those of these learners that the published results have, from the best on that kind of data down."""
    if not PUBLISHED.exists():
        return []
    parts = Results.parts(PUBLISHED.parent)
    panel = parts[0].panels[0]  # of the wide benchmark, which has far more tables than `real`
    if kind != "table":
        if not (real := RealNoise.among(parts)):
            return []
        whole = real.panel_of(kind)
        # As in the report, a sample that is not random advises nothing.
        unbiased = [one.datasets[0] for one in whole.singles if not one.is_sample]
        panel = whole.only(unbiased or whole.datasets)
    known = [loss for loss in losses if loss in panel.losses]
    return Ranking.among(panel, known, metric).scored if known else []


def _candidates(ranking: Ranking) -> list[str]:
    """The leader and those within a standard error of it, in their published order.

    A test on one table leaves most learners level with the leader, even some that are far behind.
    """
    leader, margin = ranking.scored[0], ranking.panel.results.settings.margin
    gaps = {loss: ranking.difference(leader, loss) for loss in ranking.level}
    near = [loss for loss, gap in gaps.items() if gap.estimate.mean <= max(gap.standard_error, margin)]
    known = published_order([leader, *near], ranking.metric, ranking.panel.abouts[0].kind) if near else []
    # The published results cannot speak against a leader that they lack.
    return known if leader in known and len(known) > 1 else []


def advice_from(ranking: Ranking) -> Advice:
    if not ranking.scored:
        return Advice(ranking, [], "too-few", [])
    if not ranking.level:
        return Advice(ranking, ranking.scored, "clear", [])
    candidates = _candidates(ranking) if ranking.panel.is_own else []
    order = list(dict.fromkeys(candidates[:1] + ranking.scored))
    return Advice(ranking, order, "too-few" if ranking.is_too_small else "tie", candidates)


def advise(folder: str | Path) -> Advice:
    """For the data that leads a results folder's report."""
    return advice_from(Ranking(Results.load(folder).panels[0]))
