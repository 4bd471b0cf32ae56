"""`roll.AOCLoss()` as a user gets it. A stack is scored in one call, with a column for each run."""

from pydantic import PositiveFloat
from torch import Tensor

import roll
from rollbench.base.settings import NonNegative
from rollbench.learners.neural.objective import Context, Objective


class Method(Objective):
    class Params(Objective.Params):
        #: This and `share` are the arguments of `roll.PooledKDE`, whose own defaults hold otherwise.
        base: PositiveFloat | None = None
        share: NonNegative | None = None

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        density = roll.PooledKDE(**self.params.model_dump(exclude_none=True))
        self.in_training = roll.AOCLoss(density, reduction="none")
        self.in_evaluation = roll.AOCLoss(density, reduction="none").eval()

    def losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.in_training(scores.T, labels.T)

    def validation_losses(self, scores: Tensor, labels: Tensor) -> Tensor:
        return self.in_evaluation(scores.T, labels.T)
