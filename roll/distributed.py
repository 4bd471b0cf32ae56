"""One batch from the batches of all processes."""

import torch
import torch.distributed as dist
from torch import Tensor

from roll.batch import widest_float


def gather(scores: Tensor, labels: Tensor, weight: Tensor | None) -> tuple[Tensor, Tensor, Tensor | None]:
    """Join tensors of shape (columns, rows) in order of rank. The numbers of rows may differ."""
    if not (dist.is_available() and dist.is_initialized()):
        return scores, labels, weight
    processes, rows = dist.get_world_size(), scores.shape[1]
    counts = [torch.zeros(1, dtype=torch.int64, device=scores.device) for _ in range(processes)]
    dist.all_gather(counts, torch.tensor([rows], device=scores.device))
    sizes = torch.cat(counts).tolist()

    local = scores.new_ones(3, scores.shape[0], max(*sizes, 1), dtype=widest_float(scores.device))
    local[0, :, :rows], local[1, :, :rows] = scores.detach(), labels.detach()
    if weight is not None:
        local[2, :, :rows] = weight
    padded = [torch.empty_like(local) for _ in range(processes)]
    dist.all_gather(padded, local)
    joint = torch.cat([part[..., :size] for part, size in zip(padded, sizes, strict=True)], -1)

    # Each process passes back the gradient of its own rows. DDP averages those, where the sum is wanted.
    own = scores.clone()
    if own.requires_grad:
        own.register_hook(lambda gradient: gradient * processes)
    start, others = sum(sizes[: dist.get_rank()]), joint[0].to(scores.dtype)
    return torch.cat([others[:, :start], own, others[:, start + rows :]], -1), joint[1], joint[2]
