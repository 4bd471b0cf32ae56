"""The losses as they are defined, written with SciPy or autograd, and sharing no code with `roll`."""

import numpy as np
import torch
from scipy import optimize, special, stats


def gaussian(scores):
    return stats.norm(scores.mean(), scores.std(ddof=1))


def beta(scores):
    s, t = special.expit(scores), special.expit(-scores)
    d = sum(np.mean(v * np.log(v)) - v.mean() * np.log(v).mean() for v in (s, t))
    return stats.beta(s.mean() / d, t.mean() / d)


class Kernels:
    def __init__(self, scores, bandwidth):
        self.scores, self.kernels = scores, stats.logistic(scores, bandwidth * np.sqrt(3) / np.pi)
        self.scale = self.kernels.args[1]

    def cdf(self, points):
        return special.expit((np.asarray(points)[..., None] - self.scores) / self.scale).mean(-1)

    def ppf(self, levels):
        return np.array(
            [optimize.brentq(lambda t, q=q: self.cdf(t) - q, -99, 99, xtol=1e-14) for q in levels]
        )


def abramson(scores, bandwidth):
    pilot = Kernels(scores, bandwidth).kernels.pdf(scores[:, None]).mean(1)
    return bandwidth * np.clip((pilot / stats.gmean(pilot)) ** -0.5, 1 / 3, 3)


def miss_rate(negatives, positives, rates, weights=None):
    return np.average(positives.cdf(negatives.ppf(1 - np.asarray(rates))), weights=weights)


def false_positive_rate(negatives, positives, tpr):
    return 1 - negatives.cdf(positives.ppf([1 - tpr]))[0]


def isj(scores):
    """Botev's fixed point on the real line, from sums over pairs in place of a cosine transform."""
    n, distances = len(scores), scores[:, None] - scores

    def norm(order, time):
        width = np.sqrt(2 * time)
        terms = special.eval_hermitenorm(2 * order, distances / width) * stats.norm.pdf(distances / width)
        return (-1) ** order * terms.mean() / width ** (2 * order + 1)

    def proposed(time):
        for s in range(6, 1, -1):
            factor = (1 + 0.5 ** (s + 0.5)) / 3 * special.factorial2(2 * s - 1) / np.sqrt(np.pi / 2)
            time = (factor / (n * norm(s + 1, time))) ** (2 / (3 + 2 * s))
        return (2 * n * np.sqrt(np.pi) * norm(2, time)) ** -0.4

    return np.sqrt(optimize.fixed_point(proposed, 0.1, xtol=1e-3, method="iteration"))


def width(scores, labels, weights, base, share):
    scores, labels, weights = (
        np.asarray(part, float)[np.asarray(weights) > 0] for part in (scores, labels, weights)
    )
    distinct = np.unique(scores)
    inner = scores.clip(distinct[1], distinct[-2]) if len(distinct) > 3 else 0 * scores
    variances = [np.cov(inner[labels == c], aweights=weights[labels == c], ddof=0) for c in (0, 1)]
    return max(base + share * np.sqrt(np.mean(variances)), np.ptp(inner) / 256)


def pairs(scores, labels, weights, rule):
    """The default loss of float64 tensors, one pair at a time, for autograd to differentiate."""
    weights = torch.ones_like(scores) if weights is None else weights.double()
    negative, positive = ((labels == label) & (weights > 0) for label in (0, 1))
    distances = (scores[negative, None] - scores[positive]) / width(scores.detach(), labels, weights, *rule)
    products = weights[negative, None] * weights[positive]
    return (products * distances.sigmoid()).sum() / products.sum()
