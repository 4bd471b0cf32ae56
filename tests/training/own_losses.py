"""Losses as users write them, for `import: own_losses:NAME`."""

import torch
from torch.nn.functional import binary_cross_entropy_with_logits


def weighted(scores, labels):
    weight = (labels == 0).sum() / (labels == 1).sum()
    return binary_cross_entropy_with_logits(scores, labels, pos_weight=weight)


def reads_a_value(scores, labels):
    return weighted(scores, labels) if labels.any() else 0 * scores.sum()


class Shifted(torch.nn.Module):
    def __init__(self, start):
        super().__init__()
        self.shift = torch.nn.Parameter(torch.tensor(float(start)))

    def forward(self, scores, labels):
        return (scores + self.shift - labels).square().mean()


class EarlyLearning(torch.nn.Module):
    def __init__(self, training_rows):
        super().__init__()
        self.register_buffer("targets", torch.zeros(training_rows, 2))

    def forward(self, scores, labels, indices):
        both = torch.stack([-scores, scores], 1).sigmoid().clamp(1e-4, 1 - 1e-4)
        self.targets[indices] = 0.7 * self.targets[indices] + 0.3 * both.detach()
        penalty = (1 - (self.targets[indices] * both).sum(1)).log().mean()
        return binary_cross_entropy_with_logits(scores, labels) + 3 * penalty


def unreduced(scores, labels):
    return scores - labels


def detached(scores, labels):
    return scores.detach().abs().sum()


def broken(scores, labels):
    return 1 / 0
