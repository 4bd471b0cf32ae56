"""The thesis's main effect: how much less AUC ROLL-AOC loses to wrong labels than the rivals it names."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.results import THESIS, Results
from rollbench.bench.thesis.claims import DEGRADES_LEAST
from rollbench.bench.thesis.literature import has_its_tables
from rollbench.bench.thesis.verdicts import Evidence, Verdict, judge
from rollbench.stats.paired import Finding, Sample


@dataclass(frozen=True)
class Effect:
    panel: Panel
    verdict: Verdict

    @property
    def by_rival(self) -> dict[str, Evidence]:
        sized = (item for item in self.verdict.evidence if item.contrast.claimed is not None)
        return {item.contrast.sides[1].loss: item for item in sized}

    @property
    def claimed(self) -> float:
        return fmean(item.contrast.claimed or 0 for item in self.by_rival.values())

    @property
    def mean(self) -> Sample:
        """Over the rivals."""
        pairs = (item.contrast.sides for item in self.by_rival.values())
        return self.panel.sample(np.mean([roll.values - rival.values for roll, rival in pairs], 0))

    def side_of(self, value: float) -> int:
        """+1 or -1 where that mean is shown to be above or below the value, and otherwise 0."""
        return Finding(self.mean, value, self.mean.p_value(value)).side


def effects(parts: Sequence[Results]) -> list[Effect]:
    """Under the thesis's own protocol, then on its tables, then on others. Empty unless its tables ran."""
    panels = [panel for results in parts if not results.is_beside_published for panel in results.panels]
    found = [Effect(panel, judge(DEGRADES_LEAST, [panel])) for panel in panels]
    found = [effect for effect in found if effect.by_rival]
    found.sort(key=lambda effect: (effect.panel.protocol != THESIS, not has_its_tables(effect.panel)))
    return found if any(has_its_tables(effect.panel) for effect in found) else []
