"""Model selection: the choice of an epoch, from validation rows alone."""

from typing import Any

import numpy as np
import torch
from torch import Tensor


def device_auc(scores: Tensor, labels: Tensor) -> Tensor:
    """As `learners.auc`, where the scores are. On a CPU, NumPy sorts faster."""
    negatives = scores.masked_fill(labels == 1, torch.inf).sort(1).values
    twice_won = torch.searchsorted(negatives, scores) + torch.searchsorted(negatives, scores, right=True)
    positives = labels.sum(1, dtype=torch.float64)
    return (twice_won * (labels == 1)).sum(1) / (2 * positives * (scores.shape[1] - positives))


class BestEpoch:
    """For each run, the epoch with the highest merit so far, and the model as it then stood."""

    def __init__(self, snapshot: list[Tensor], later_on_ties: bool) -> None:
        runs = len(snapshot[0])
        self.later_on_ties = later_on_ties
        self.merit = np.full(runs, -np.inf)
        self.epoch = np.zeros(runs, dtype=np.int64)
        self.snapshot = [tensor.clone() for tensor in snapshot]

    def offer(self, runs: np.ndarray, merit: np.ndarray, epoch: int, snapshot: list[Tensor]) -> None:
        """`merit` and `snapshot` hold only `runs`, those still in the stack. A NaN never wins."""
        better = merit >= self.merit[runs] if self.later_on_ties else merit > self.merit[runs]
        if better.any():
            self.merit[runs[better]], self.epoch[runs[better]] = merit[better], epoch
            places = np.array([np.flatnonzero(better), runs[better]])
            source, target = torch.from_numpy(places).to(snapshot[0].device)
            for kept, current in zip(self.snapshot, snapshot, strict=True):
                kept.index_copy_(0, target, current.index_select(0, source))

    def state_dict(self) -> dict[str, Any]:
        return {"merit": self.merit.tolist(), "epoch": self.epoch.tolist(), "snapshot": self.snapshot}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.merit, self.epoch = np.array(state["merit"]), np.array(state["epoch"])
        self.snapshot = state["snapshot"]
