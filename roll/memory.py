"""Recent scores of each class, which give a value to a batch that lacks a class."""

import torch
from torch import Tensor, nn

from roll.batch import Batch, widest_float


class ScoreMemory(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        # (score or weight, class, column, slot), oldest first; an empty slot has weight 0. It is no buffer,
        # because `half()` would round a buffer and DDP would overwrite it with the first process's.
        self.kept = torch.empty(2, 2, 0, size)

    def forward(self, batch: Batch, remember: bool) -> Batch:
        """The batch followed by the rows remembered before it."""
        scores = batch.scores
        columns, dtype = scores.shape[0], widest_float(scores.device)
        if self.kept.shape[2] not in (0, columns):
            raise ValueError(f"The memory holds {self.kept.shape[2]} columns of scores; found {columns}.")
        if self.kept.shape[2]:
            kept = self.kept.to(scores.device, dtype)
        else:
            kept = scores.new_zeros(2, 2, columns, self.size, dtype=dtype)
        weights = batch.class_weights(dtype)
        always = batch.positive.new_ones(columns, self.size)
        joint = Batch(
            torch.cat([scores, *kept[0].to(scores.dtype)], -1),
            torch.cat([batch.positive, ~always, always], -1),
            torch.cat([weights.sum(0), *kept[1]], -1),
        )
        if remember:
            fresh = torch.stack([scores.detach().to(dtype).expand_as(weights), weights])
            joined = torch.cat([kept, torch.where(scores.isfinite(), fresh, 0.0)], -1)
            latest = (joined[1] > 0).to(torch.uint8).argsort(dim=-1, stable=True)[..., -self.size :]
            # In place, as a CUDA graph needs.
            self.kept = kept.copy_(joined.gather(-1, latest.expand(2, -1, -1, -1)))
        return joint

    def get_extra_state(self) -> Tensor:
        return self.kept.clone()

    def set_extra_state(self, state: Tensor) -> None:
        if state.shape[-1] != self.size:
            raise ValueError(f"The state was saved with memory={state.shape[-1]}, not memory={self.size}.")
        self.kept = state.clone()

    def extra_repr(self) -> str:
        return str(self.size)
