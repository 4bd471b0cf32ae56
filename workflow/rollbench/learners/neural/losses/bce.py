"""Binary cross-entropy: -log q, where q is the probability of the given label."""

from torch import Tensor
from torch.nn.functional import logsigmoid

from rollbench.learners.neural.objective import PerRow


class Method(PerRow):
    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        return -logsigmoid(margins)
