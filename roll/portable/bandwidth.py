"""Silverman's rule and the improved Sheather-Jones (ISJ) bandwidth, for many samples at once."""

import math

import torch
from torch import Tensor

from roll import constants
from roll.portable.classes import Sample


def estimate(sample: Sample, use_isj: bool) -> Tensor:
    """One bandwidth for each sample, whose scores must ascend; 0 where they are all equal."""
    _, deviation = sample.mean_and_deviation()
    cumulative = sample.mass.cumsum(-1)
    low, first, third, high = (
        _quantile(sample, cumulative, level) for level in (constants.TAIL, 0.25, 0.75, 1 - constants.TAIL)
    )
    core, middle = high - low, third - first
    negligible = constants.TIED_IN_DEVIATION * deviation
    untied = middle > torch.maximum(constants.TIED_IN_CORE * core, negligible)
    spread = torch.where(untied, torch.minimum(deviation, middle / constants.NORMAL_IQR), deviation)
    silverman = 0.9 * spread * sample.count**-0.2
    if not use_isj:
        return silverman

    low = torch.maximum(sample.lowest, low - constants.ISJ_OUTLIER_DISTANCE * core)
    high = torch.minimum(sample.highest, high + constants.ISJ_OUTLIER_DISTANCE * core)
    length = (high - low) * (1 + 2 * constants.ISJ_PADDING)
    time, found = _isj_time(_spectrum(sample, low, high, length), sample.count)
    usable = found & (sample.count > constants.ISJ_FEWEST_POINTS) & (core > negligible) & (deviation > 0)
    return torch.where(usable, time.sqrt() * length, silverman)


def _quantile(sample: Sample, cumulative: Tensor, level: float) -> Tensor:
    """The mean score over one row's worth of mass: NumPy's default quantile, when masses are equal."""
    start = level * (1 - 1 / sample.count)
    overlap = cumulative.minimum(start + 1 / sample.count) - (cumulative - sample.mass).maximum(start)
    return (overlap.clamp(min=0) * sample.scores).sum(-1, keepdim=True) * sample.count


def _spectrum(sample: Sample, low: Tensor, high: Tensor, length: Tensor) -> Tensor:
    """Twice the squared cosine coefficients of the linearly binned sample, from the first frequency on."""
    bins = constants.ISJ_BINS
    position = (sample.scores - (low + high) / 2) / length * bins + (bins - 1) / 2
    position = position.nan_to_num(0.0).clamp(0, bins - 2)
    mass = torch.where((sample.scores >= low) & (sample.scores <= high), sample.mass, 0.0)
    cell, upper_share = position.long(), mass * position.frac()
    histogram = mass.new_zeros(*mass.shape[:-1], bins)
    histogram = histogram.scatter_add(-1, cell, mass - upper_share).scatter_add(-1, cell + 1, upper_share)
    # The transform of a histogram and its reflection has twice the cosine coefficients as its moduli.
    transform = torch.view_as_real(torch.fft.rfft(torch.cat([histogram, histogram.flip(-1)], -1)))
    return transform[..., 1 : constants.ISJ_TERMS + 1, :].square().sum(-1) / 2


def _excess(spectrum: Tensor, count: Tensor, log_time: Tensor) -> Tensor:
    """log(proposed time / given time), which is 0 at a fixed point."""
    frequencies = torch.arange(1, constants.ISJ_TERMS + 1, dtype=spectrum.dtype, device=spectrum.device)
    squared = (math.pi * frequencies).square()
    log_squared, log_spectrum = squared.log(), spectrum.log().unsqueeze(-2)
    log_count, stage_time = count.log(), log_time
    for order in range(constants.ISJ_ORDER, 1, -1):
        # In logarithms, since the terms overflow float32.
        terms = log_spectrum + order * log_squared - squared * stage_time.exp().unsqueeze(-1)
        log_scaled_norm = terms.logsumexp(-1) + log_count
        log_factor = math.log(constants.ISJ_STAGE_FACTORS[order - 1])
        stage_time = ((log_factor - log_scaled_norm) * (2 / (1 + 2 * order))).clamp(max=0)
    return -0.4 * (math.log(2 * math.sqrt(math.pi)) + log_scaled_norm) - log_time


def _isj_time(spectrum: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
    """The largest stable fixed point, and whether there is one."""
    rungs = torch.arange(constants.ISJ_RUNGS, dtype=spectrum.dtype, device=spectrum.device)
    ladder = constants.ISJ_TOP_LOG_TIME - rungs * constants.ISJ_RUNG
    excesses = _excess(spectrum, count, ladder)
    crossings = (excesses[..., :-1] < 0) & (excesses[..., 1:] >= 0)
    rung = crossings.to(torch.uint8).argmax(-1, keepdim=True)
    high = ladder.expand_as(excesses).gather(-1, rung)
    low = high - constants.ISJ_RUNG
    high_excess, low_excess = excesses.gather(-1, rung), excesses.gather(-1, rung + 1)
    middle = low + (high - low) * low_excess / (low_excess - high_excess)
    for _ in range(constants.ISJ_REFINEMENTS):
        excess = _excess(spectrum, count, middle)
        below = excess >= 0
        low, low_excess = torch.where(below, middle, low), torch.where(below, excess, low_excess)
        high, high_excess = torch.where(below, high, middle), torch.where(below, high_excess, excess)
        middle = low + (high - low) * low_excess / (low_excess - high_excess)
    return middle.exp(), crossings.any(-1, keepdim=True)
