"""The ladder from `thesis` to `controlled`: what each change does to ROLL-AOC's advantage."""

from dataclasses import dataclass

import numpy as np

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.results import Results
from rollbench.bench.analysis.studies import LADDERS
from rollbench.bench.conditions.condition import Condition
from rollbench.stats.paired import Estimate, Finding, judge_family, mean_of

_SUBJECT = "roll-aoc"


@dataclass(frozen=True)
class Rung:
    panel: Panel
    #: ROLL-AOC less the mean of the other losses: in the change, and in AUC under noise.
    change_advantage: Estimate
    auc_advantage: Estimate
    #: The advantage in the change, less that on the rung before.
    shift: Finding | None


@dataclass(frozen=True)
class Ladder:
    losses: list[str]
    condition: Condition
    rungs: list[Rung]

    @property
    def shifts(self) -> list[tuple[Rung, Finding]]:
        """The measured shifts, largest first."""
        shifts = [(rung, rung.shift) for rung in self.rungs if rung.shift and len(rung.shift.sample.values)]
        return sorted(shifts, key=lambda pair: -abs(pair[1].sample.estimate.mean))


def _advantage(tables: dict[str, np.ndarray]) -> np.ndarray:
    return tables[_SUBJECT] - mean_of(np.array([tables[loss] for loss in tables if loss != _SUBJECT]), 0)


def climb(results: Results) -> Ladder | None:
    study = next((study for study in results.plan.studies if study.name in LADDERS), None)
    if study is None or _SUBJECT not in study.losses or len(study.losses) < 2:
        return None
    losses, condition = study.losses, results.stated
    panels = [panel for protocol in study.protocols if (panel := results.panel(protocol, study.datasets))]
    if len(panels) < 2 or len({panel.datasets for panel in panels}) > 1:
        return None
    seeds = frozenset.intersection(*(panel.seeds_of(losses, (panel.baseline, condition)) for panel in panels))
    panels = [panel.with_seeds(seeds) for panel in panels]
    changes = [_advantage({loss: panel.change(loss, condition) for loss in losses}) for panel in panels]
    aucs = [_advantage({loss: panel.values(loss, condition) for loss in losses}) for panel in panels]
    shifts = judge_family([panels[k].sample(changes[k] - changes[k - 1]) for k in range(1, len(panels))])
    rungs = [
        Rung(panel, panel.estimate(change), panel.estimate(auc), shift)
        for panel, change, auc, shift in zip(panels, changes, aucs, [None, *shifts], strict=True)
    ]
    return Ladder(losses, condition, rungs)
