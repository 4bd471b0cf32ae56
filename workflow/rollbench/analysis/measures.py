"""What the claims measure in a run, and how two losses are contrasted on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rollbench.analysis.degradation import deviations
from rollbench.analysis.results import Condition, Panel
from rollbench.analysis.statistics import mean_of
from rollbench.analysis.verdicts import Contrast, Side


@dataclass(frozen=True)
class Measure:
    name: str
    of: Callable[[Panel, str, Condition], np.ndarray]

    def side(self, panel: Panel, loss: str, conditions: Sequence[Condition]) -> Side:
        def averaged(measure: Measure) -> np.ndarray:
            return mean_of(np.array([measure.of(panel, loss, condition) for condition in conditions]), 0)

        failed = sum(np.nansum(panel.values(loss, condition, "failed")) for condition in conditions)
        return Side(loss, averaged(self), int(failed), panel.mean(averaged(AUC)))

    def contrast(
        self,
        panel: Panel,
        losses: Sequence[str],
        conditions: Sequence[Condition],
        direction: int,
        threshold: float = 0,
    ) -> Contrast | None:
        """Averaged over those of `conditions` under which all the losses ran. None if there are none."""
        shared = [c for c in conditions if all((loss, c) in panel.cells for loss in losses)]
        if not shared:
            return None
        return Contrast(
            self.name, tuple(self.side(panel, loss, shared) for loss in losses), direction, threshold
        )


def _column(name: str, column: str) -> Measure:
    return Measure(name, lambda panel, loss, condition: panel.values(loss, condition, column))


def _auc_lost(panel: Panel, loss: str, condition: Condition) -> np.ndarray:
    return panel.values(loss, condition, "test_auc_by_auc") - panel.values(
        loss, condition, "test_auc_by_loss"
    )


def _relative_cost(panel: Panel, loss: str, condition: Condition) -> np.ndarray:
    return STEP_TIME.of(panel, loss, condition) / STEP_TIME.of(panel, "roll-aoc", condition)


AUC = _column("test AUC", "test_auc")
PARTIAL_AUC = _column("partial AUC to FPR 0.2", "partial_auc_fpr20")
TRAIN_FPR = _column("training FPR at TPR 0.9", "train_fpr_at_tpr90")
TEST_FPR = _column("test FPR at TPR 0.9", "fpr_at_tpr90")
DIVERGED = _column("share of runs that diverged", "diverged")
LOSS_GAP = _column("gap between validation loss and 1 - AUC", "loss_auc_gap")
LOSS_CORRELATION = _column("correlation of validation loss with 1 - AUC", "loss_auc_correlation")
FLIPPED_SHARE = _column("share of gradient on flipped rows", "flipped_gradient_share")
STEP_TIME = _column("microseconds a step", "step_microseconds")
CHANGE = Measure("change in AUC", Panel.change)
SPREAD = Measure("spread over seeds", lambda panel, *cell: np.abs(deviations(panel.values(*cell))))
AUC_LOST = Measure("AUC lost by choosing on the loss", _auc_lost)
RELATIVE_COST = Measure("time a step, as a share of roll-aoc's", _relative_cost)
