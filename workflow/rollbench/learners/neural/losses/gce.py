"""Generalised cross-entropy: (1 - q^k) / k."""

from torch import Tensor
from torch.nn.functional import logsigmoid

from rollbench.learners.neural.losses.base import PerRow

CITATION = "Zhang and Sabuncu 2018"
PARAMS = ("k",)


class Method(PerRow):
    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        k = self.params["k"]
        return (1 - (k * logsigmoid(margins)).exp()) / k
