"""Pulls in a score so far from the rest that it would decide the bandwidth, or overflow."""

import torch
from torch import Tensor

from roll.constants import FAR, FEWEST_FOR_RANGE, RANGE_OF_FEW, RANGE_OF_TIED


def pulled_in(scores: Tensor, present: Tensor, least_range: Tensor | float) -> Tensor:
    """Only the lowest and the highest value along the last axis can move, so the order is kept."""
    upward, downward = scores.masked_fill(~present, torch.inf), scores.masked_fill(~present, -torch.inf)
    low = upward.masked_fill(upward == upward.amin(-1, keepdim=True), torch.inf).amin(-1, keepdim=True)
    high = downward.masked_fill(downward == downward.amax(-1, keepdim=True), -torch.inf).amax(
        -1, keepdim=True
    )
    # Two values have none between them.
    nearest_zero = high.clamp(min=0).minimum(low)
    low, high = torch.where(low > high, nearest_zero, low), torch.where(low > high, nearest_zero, high)
    magnitude = low.abs().maximum(high.abs()).clamp(min=1)
    inner = torch.where(high > low, high - low, RANGE_OF_TIED * magnitude)
    few = present.sum(-1, keepdim=True) < FEWEST_FOR_RANGE
    reach = FAR * torch.where(few, RANGE_OF_FEW * magnitude, inner).clamp(min=least_range)
    return scores.clamp(low - reach, high + reach)
