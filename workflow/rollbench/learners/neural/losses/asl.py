"""The asymmetric loss: a focal loss with an exponent for each class, that ignores easy negatives."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from rollbench.learners.neural.losses.base import PerRow

CITATION = "Ridnik et al. 2021"
PARAMS = ("gamma_positive", "gamma_negative", "clip")


class Method(PerRow):
    def row_losses(self, margins: Tensor, labels: Tensor) -> Tensor:
        clip, gamma = self.params["clip"], self.params["gamma_positive"]
        log_q = logsigmoid(margins)
        positive = log_q * (gamma * logsigmoid(-margins)).exp() if gamma else log_q
        # For a negative, m = max(p - clip, 0) and 1 - m = q + clip. The floor keeps the power's slope finite.
        q = margins.sigmoid()
        shifted = (1 - clip - q).clamp(min=1e-8)
        log_rest = (q + clip).clamp(max=1).log() if clip else log_q
        negative = shifted ** self.params["gamma_negative"] * log_rest
        return -torch.lerp(negative, positive, labels)
