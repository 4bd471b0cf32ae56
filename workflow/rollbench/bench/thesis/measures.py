"""What the claims measure in a run, and how two losses are contrasted on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rollbench.bench.analysis.degradation import deviations
from rollbench.bench.analysis.panel import Panel
from rollbench.bench.conditions.condition import Condition, Conditions
from rollbench.bench.thesis.verdicts import Contrast, Side


@dataclass(frozen=True)
class Measure:
    name: str
    of: Callable[[Panel, str, Conditions], np.ndarray]
    #: Whether it is 1 for a run in which something happened, and else 0.
    is_event: bool = False
    #: Whether it is in units of AUC, to which `analysis.margin` applies.
    in_auc: bool = False

    def side(self, panel: Panel, loss: str, conditions: Conditions) -> Side:
        failed = int(np.nansum(panel.values(loss, *conditions, column="failed")))
        return Side(loss, self.of(panel, loss, conditions), failed, panel.mean_score(loss, *conditions))

    def contrast(
        self,
        panel: Panel,
        losses: Sequence[str],
        conditions: Sequence[Condition],
        direction: int,
        threshold: float = 0,
    ) -> Contrast | None:
        """Averaged over those of `conditions` under which all the losses ran. None if there are none."""
        shared = tuple(c for c in conditions if all((loss, c) in panel.cells for loss in losses))
        if not shared:
            return None
        sides = tuple(self.side(panel.paired(losses, shared), loss, shared) for loss in losses)
        margin = panel.results.settings.margin if self.in_auc and not threshold else None
        return Contrast(self.name, sides, direction, threshold, self.is_event, margin)


def _column(name: str, column: str, **kind: bool) -> Measure:
    return Measure(name, lambda panel, loss, under: panel.values(loss, *under, column=column), **kind)


def _auc_lost(panel: Panel, loss: str, under: Conditions) -> np.ndarray:
    by_auc, by_loss = (panel.values(loss, *under, column=f"test_auc_by_{way}") for way in ("auc", "loss"))
    return by_auc - by_loss


def _relative_cost(panel: Panel, loss: str, under: Conditions) -> np.ndarray:
    return STEP_TIME.of(panel, loss, under) / STEP_TIME.of(panel, "roll-aoc", under)


AUC = _column("test AUC", "test_auc", in_auc=True)
PARTIAL_AUC = _column("partial AUC", "partial_auc_fpr20", in_auc=True)
TRAIN_FPR = _column("false-positive rate in training at 90% recall", "train_fpr_at_tpr90")
TEST_FPR = _column("false-positive rate in the test at 90% recall", "fpr_at_tpr90")
DIVERGED = _column("share of runs that diverged", "diverged", is_event=True)
LOSS_GAP = _column("gap between validation loss and 1 - AUC", "loss_auc_gap")
LOSS_CORRELATION = _column("correlation of validation loss with 1 - AUC", "loss_auc_correlation")
FLIPPED_SHARE = _column("share of gradient on flipped rows", "flipped_gradient_share")
STEP_TIME = _column("microseconds a step", "step_microseconds")
CHANGE = Measure("change in AUC", lambda panel, loss, under: panel.change(loss, *under), in_auc=True)
SPREAD = Measure("spread over seeds", lambda *runs: np.abs(deviations(AUC.of(*runs))), in_auc=True)
AUC_LOST = Measure("AUC lost by choosing on the loss", _auc_lost)
RELATIVE_COST = Measure("time of a step relative to roll-aoc's", _relative_cost)
