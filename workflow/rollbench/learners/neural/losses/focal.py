"""The focal loss: -(1 - q)^gamma log q."""

from torch import Tensor
from torch.nn.functional import logsigmoid

from rollbench.learners.neural.losses.base import PerRow

CITATION = "Lin et al. 2017"
PARAMS = ("gamma",)


class Method(PerRow):
    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        return -(self.params["gamma"] * logsigmoid(-margins)).exp() * logsigmoid(margins)
