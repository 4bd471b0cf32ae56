"""What the page draws itself: the gains, so that each line can wrap, and small ROC curves, for their size."""

import math
from dataclasses import dataclass

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.metrics.curves import FPR_GRID, ROC
from rollbench.bench.report.palette import drawn, looks
from rollbench.stats.paired import Estimate


@dataclass(frozen=True)
class Bar:
    loss: str
    #: The gain over the comparator or, where that did not run, the score.
    estimate: Estimate
    #: Whether it leads, or is not shown to be behind the leader.
    is_starred: bool


def bars(ranking: Ranking) -> list[Bar]:
    gains = {loss: gain.sample.estimate for loss, gain in ranking.gains.items()}
    if gains:
        gains[ranking.comparator] = Estimate(0, math.nan, math.nan)
    return [
        Bar(row.loss, gains.get(row.loss, row.score), row.loss in ranking.starred) for row in ranking.rows
    ]


class Axis:
    """From a value to its place in the chart, as a percentage of the width."""

    def __init__(self, shown: list[Bar]) -> None:
        ends = (end for bar in shown for end in (bar.estimate.low, bar.estimate.mean, bar.estimate.high))
        values = [end for end in ends if not math.isnan(end)] or [0]
        room = max(0.06 * (max(values) - min(values)), 0.001)
        self.low, self.high = min(values) - room, max(values) + room
        steps = (first * 10.0**power for power in range(-4, 3) for first in (1, 2, 5))
        step = next(step for step in steps if self.high - self.low <= 6 * step)
        self.ticks = [
            round(n * step, 4) for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]

    def __call__(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 1)


def roc_lines(ranking: Ranking) -> list[tuple[str, str, str]]:
    """Each learner's name, colour and points in a square of 200, from the top left corner."""
    panel, lines = ranking.panel, []
    for loss in drawn(ranking, ranking.scored):
        if (curve := panel.curve(loss, ranking.conditions[0], ROC)) is not None:
            points = (
                f"{200 * x:.0f},{200 * (1 - y):.0f}" for x, y in zip(FPR_GRID[::2], curve[::2], strict=True)
            )
            lines.append((loss, looks(panel.results)[loss].colour, " ".join(dict.fromkeys(points))))
    return lines
