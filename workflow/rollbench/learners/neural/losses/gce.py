"""Generalised cross-entropy: (1 - q^k) / k."""

from pydantic import PositiveFloat
from torch import Tensor
from torch.nn.functional import logsigmoid

from rollbench.learners.neural.objective import PerRow


class Method(PerRow):
    class Params(PerRow.Params):
        k: PositiveFloat = 0.7

    params: Params

    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        k = self.params.k
        return (1 - (k * logsigmoid(margins)).exp()) / k
