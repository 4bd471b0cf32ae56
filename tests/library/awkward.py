"""Batches that have troubled a KDE: name -> (scores, labels, weights), with scores in float32."""

import torch


def draw(rows, share=0.2, seed=0):
    generator = torch.Generator().manual_seed(seed)
    labels = (torch.randperm(rows, generator=generator) % round(1 / share) == 0).float()
    return torch.randn(rows, generator=generator) + labels, labels


def batches(rows=250):
    s, y = draw(rows)
    row, noise = torch.arange(rows), draw(rows, seed=1)[0]
    negative, positive, lowest = y.argmin(), y.argmax(), torch.finfo().min
    unweighted = {
        "plain": (s, y),
        "heavy tails": (s / noise, y),
        "two modes": (0.05 * s + 10 * (row % 2), y),
        "flat between clusters": (s + 300 * (y.logical_not().cumsum(0) % 2), y),
        "ties": (s.round(), y),
        "pile": (s.clamp(min=1), y),
        "bunched": (3 + 1e-4 * s, y),
        "huge": (3e4 * s, y),
        "constant": (0 * s + 3, y),
        "separated": (y.clone(), y),
        "reversed": (s - 200 * y, y),
        "far negative": (s.where(row != negative, -1e12), y),
        "masked positive": (s.where(row != positive, lowest), y),
        "far at both ends": (s.where(row != negative, 1e6).where(row != positive, -1e20), y),
        "masked among equals": ((0 * s).where(row != negative, lowest), y),
        "one positive": (s, (row == 3).float()),
        "five positives": (s, (row < 5).float()),
        "one class": (s, 0 * y),
        "NaN": (s.where(row != 7, torch.nan), y),
        "infinite": (s.where(row != 7, -torch.inf), y),
    }
    weighted = {
        "weighted": (s, y, noise.abs() * (row % 10 > 0)),
        "uneven weights": (s, y, noise.double() ** 8),
        "dropped NaN": (s.where(row % 7 > 0, torch.nan), y.where(row % 7 > 0, -1), (row % 7 > 0).float()),
        "two rows": (s, y, ((row == negative) | (row == positive)).float()),
        "no rows": (s, y, 0 * y),
    }
    return {name: (*batch, None) for name, batch in unweighted.items()} | weighted
