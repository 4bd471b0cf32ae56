"""Mean absolute error on probabilities: 1 - q."""

from torch import Tensor

from rollbench.learners.neural.objective import PerRow


class Method(PerRow):
    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        return (-margins).sigmoid()
