"""Mean absolute error on probabilities: 1 - q."""

from torch import Tensor

from rollbench.learners.neural.losses.base import PerRow

CITATION = "Ghosh, Kumar and Sastry 2017"
PARAMS = ()


class Method(PerRow):
    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        return (-margins).sigmoid()
