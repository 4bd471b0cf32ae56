"""`PooledKDE`'s width and its sum over pairs, in a fixed number of tensor operations.

The grid is that of `roll.compiled.pairs`. It always has its largest size here, since choosing one would wait
for the device, so the sum over nodes is a convolution by FFT.
"""

import torch
from torch import Tensor

from roll.batch import Batch
from roll.constants import CUBICS, KERNEL_REACH, MOST_NODES, MOST_WIDTHS, NODES_PER_WIDTH
from roll.portable.classes import Classes


def widths(batch: Batch, rule: Tensor) -> Tensor:
    classes = Classes(batch)
    return (_width_and_inner_range(classes, rule)[0][:, 0] + classes.poison).to(batch.scores.dtype)


def areas(batch: Batch, rule: Tensor) -> tuple[Tensor, Tensor]:
    """Losses (columns,) and gradients (columns, rows). `rule` holds the base and the share."""
    classes, dtype = Classes(batch), batch.scores.dtype
    nodes, fineness = MOST_NODES[dtype.itemsize], NODES_PER_WIDTH[dtype.itemsize]
    width, low, extent = _width_and_inner_range(classes, rule)
    start = ((classes.lowest.amin(0) - low) / width).clamp(min=-KERNEL_REACH)
    places = ((classes.scores - low) / width).clamp(start, extent / width + KERNEL_REACH)
    places = (places - start) * fineness
    cells = places.nan_to_num(0.0).long()
    u = places - cells
    cubics = torch.stack([a + u * (b + u * (c + u * d)) for a, b, c, d in CUBICS], -1)
    # Both classes in one row of nodes, each with as much padding as keeps the convolution from wrapping.
    first = cells + 2 * nodes * batch.positive
    neighbours = (first.unsqueeze(-1) + torch.arange(4, device=first.device)).flatten(1)
    shares = cubics * torch.where(batch.positive, classes.mass[1], classes.mass[0]).unsqueeze(-1)
    masses = shares.new_zeros(len(shares), 4 * nodes).scatter_add(1, neighbours, shares.flatten(1))
    masses = masses.unflatten(1, (2, -1))

    distances = torch.arange(-nodes, nodes, dtype=u.dtype, device=u.device).roll(nodes) / fineness
    below, above = (-distances).sigmoid(), distances.sigmoid()
    spectra = torch.fft.rfft(masses)
    outranked = torch.fft.irfft(spectra[:, 0] * torch.fft.rfft(below))
    slopes = torch.fft.irfft(spectra * torch.fft.rfft(below * above))
    # Between far classes only the FFT's rounding is left, which a narrow width would magnify.
    slopes = torch.where(slopes.abs() > 4 * torch.finfo(u.dtype).eps, slopes, 0.0)
    pulls = torch.cat([slopes[:, 1], -slopes[:, 0]], 1).gather(1, neighbours).view_as(shares)
    gradients = torch.where(classes.has_both, (pulls * shares).sum(-1) / width, 0.0)
    losses = classes.finish((outranked * masses[:, 1]).sum(-1))
    return losses.to(dtype), (gradients + classes.poison.unsqueeze(-1)).to(dtype).contiguous()


def _width_and_inner_range(classes: Classes, rule: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The width, the lowest of the inner scores, and their extent. Each is shaped (columns, 1)."""
    scores, present = classes.scores, classes.present.any(0)
    bottom, top = classes.lowest.amin(0), classes.highest.amax(0)
    low = torch.where(present & (scores > bottom), scores, top).amin(-1, keepdim=True)
    high = torch.where(present & (scores < top), scores, bottom).amax(-1, keepdim=True).maximum(low)
    extent = high - low
    # In units of the extent, so that no square overflows.
    inner = (scores.clamp(low, high) - low) / torch.where(extent > 0, extent, 1.0)
    variances = classes.average((inner - classes.average(inner)).square())
    spread = extent * variances.mean(0).sqrt()
    return (rule[0] + rule[1] * spread).maximum(extent / MOST_WIDTHS), low, extent
