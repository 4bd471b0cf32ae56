"""The beta distribution's CDF and quantile, with their derivatives, as functions of z = logit(x).

In z both x and 1 - x keep their precision, however close to 0 or 1 they are.
"""

import math

import numpy as np

from roll.compiled.jit import Array, as_argument, entry_point, strict

_MOST_TERMS = 100_000
_MOST_STEPS = 200
# Halley's step cubes the error, so one of this size leaves only rounding.
_LAST_STEP = 3e-5
_STIRLING_FROM = 16.0


def cdf_or_quantile(a: Array, b: Array, argument: Array, inverse: bool) -> Array:
    """Rows: the value, then its derivatives in a, b and the argument. All are NaN outside the domain."""
    out = np.full((4, argument.size), np.nan)
    _elementwise(*(as_argument(array).reshape(-1) for array in (a, b, argument)), inverse, out)
    return out.reshape(4, *argument.shape)


@entry_point
def _elementwise(a: Array, b: Array, argument: Array, inverse: bool, out: Array) -> None:
    """Neighbours with equal shapes share the normalising constant."""
    normaliser = (0.0, 0.0, 0.0)
    for i in range(len(argument)):
        if not (0 < a[i] < math.inf and 0 < b[i] < math.inf):
            continue
        if i == 0 or a[i] != a[i - 1] or b[i] != b[i - 1]:
            normaliser = _log_beta(a[i], b[i])
        if inverse and 0 <= argument[i] <= 1:
            out[0, i], out[1, i], out[2, i], out[3, i] = _quantile(a[i], b[i], normaliser, argument[i])
        elif not inverse and not math.isnan(argument[i]):
            out[0, i], out[1, i], out[2, i], out[3, i], _ = _cdf(a[i], b[i], normaliser, argument[i])


@strict
def _stirling_remainder(x: float) -> tuple[float, float]:
    """What Stirling's formula leaves out of log gamma(x), and its derivative."""
    r = 1 / (x * x)
    value = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r / 1188)))) / x
    return value, -r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r * (1 / 240 - r / 132))))


@strict
def _log_rising(x: float, by: float) -> tuple[float, float]:
    """log gamma(x + by) - log gamma(x), and its derivative in x, without subtracting large numbers."""
    value = slope = 0.0
    while x < _STIRLING_FROM:
        value -= math.log1p(by / x)
        slope += by / (x + by) / x
        x += 1
    growth = math.log1p(by / x)
    upper, lower = _stirling_remainder(x + by), _stirling_remainder(x)
    value += (x - 0.5) * growth + by * (math.log(x + by) - 1) + upper[0] - lower[0]
    return value, slope + growth + 0.5 * by / (x + by) / x + (upper[1] - lower[1])


@strict
def _log_beta(a: float, b: float) -> tuple[float, float, float]:
    """log B(a, b), and its derivatives in a and b."""
    from_a, from_b = _log_rising(a, b), _log_rising(b, a)
    value = math.lgamma(b) - from_a[0] if a > b else math.lgamma(a) - from_b[0]
    return value, -from_a[1], -from_b[1]


@strict
def _continued_fraction(a: float, b: float, x: float, y: float) -> tuple[float, float, float]:
    """f in I_x(a, b) = x^a y^b / (B(a, b) f), and the derivatives of log f in a and b.

    This is the fraction of DiDonato and Morris (1992), which takes y = 1 - x separately. It is summed by
    Steed's method, with each quantity's two derivatives carried beside it.
    """
    distance = a * y - b * x + 1
    total = a / (a + 1) * distance
    total_a, total_b = distance / (a + 1) / (a + 1) + a / (a + 1) * y, -a / (a + 1) * x
    ratio = ratio_a = ratio_b = 0.0
    change, change_a, change_b = -1.0, 0.0, 0.0
    for m in range(1, _MOST_TERMS):
        before, after = 1 / (a + (2 * m - 1)), 1 / (a + (2 * m + 1))
        first, second, third = (a + (m - 1)) * before, (a + b + (m - 1)) * before, m * x * (b - m)
        top = first * second * third * x
        top_a = ((1 - first) * second + first * (1 - second)) * before * third * x
        top_b = first * (before * third + second * m * x) * x
        share, lean = (a + m) * after, distance + m * (1 + y)
        bottom = m + third * before + share * lean
        bottom_a = -third * before * before + (1 - share) * after * lean + share * y
        bottom_b = (m * before - share) * x

        carried, carried_a, carried_b = (
            top * ratio,
            top_a * ratio + top * ratio_a,
            top_b * ratio + top * ratio_b,
        )
        ratio = 1 / (bottom + carried)
        ratio_a, ratio_b = -(bottom_a + carried_a) * ratio * ratio, -(bottom_b + carried_b) * ratio * ratio
        if m == 1:
            carried, carried_a, carried_b = top, top_a, top_b
        shrink = -carried * ratio
        change_a = change_a * shrink - change * (carried_a * ratio + carried * ratio_a)
        change_b = change_b * shrink - change * (carried_b * ratio + carried * ratio_b)
        change *= shrink
        total, total_a, total_b = total + change, total_a + change_a, total_b + change_b
        if not abs(change) + abs(a * change_a) + abs(b * change_b) > 1e-14 * total:
            return total, total_a / total, total_b / total
    return math.nan, math.nan, math.nan


@strict
def _cdf(a: float, b: float, normaliser: tuple, z: float) -> tuple:
    """The CDF, its derivatives in a, b and z (the density), and those of the log density."""
    odds = math.exp(-abs(z))
    log_near, near = -math.log1p(odds), 1 / (1 + odds)
    x, y = (near, odds * near) if z > 0 else (odds * near, near)
    log_x, log_y = log_near + min(z, 0.0), log_near - max(z, 0.0)
    density = math.exp(a * log_x + b * log_y - normaliser[0])
    slopes = (log_x - normaliser[1], log_y - normaliser[2], a * y - b * x)
    # The fraction converges for the tail that lies away from the mean.
    left = (a + 1) * y > (b + 1) * x
    if density == 0:
        return (0.0 if left else 1.0), 0.0, 0.0, 0.0, slopes
    if left:
        fraction, by_a, by_b = _continued_fraction(a, b, x, y)
    else:
        fraction, by_b, by_a = _continued_fraction(b, a, y, x)
    tail = min(density / fraction, 1.0)
    by_a, by_b = tail * (slopes[0] - by_a), tail * (slopes[1] - by_b)
    return (tail, by_a, by_b, density, slopes) if left else (1 - tail, -by_a, -by_b, density, slopes)


@strict
def _first_guess(a: float, b: float, log_beta: float, level: float) -> float:
    """A point near the quantile of a level up to 1/2."""
    # The lower tail never exceeds exp(a z) / (a B), and tends to it.
    bound = (math.log(level) + math.log(a) + log_beta) / a
    if min(a, b) < 1:
        return bound
    # Abramowitz and Stegun, 26.2.22 and 26.5.22.
    root = math.sqrt(-2 * math.log(level))
    normal = root - (2.30753 + 0.27061 * root) / (1 + root * (0.99229 + 0.04481 * root))
    skew, from_a, from_b = (normal * normal - 3) / 6, 1 / (2 * a - 1), 1 / (2 * b - 1)
    harmonic = 2 / (from_a + from_b)
    shift = normal * math.sqrt(harmonic + skew) / harmonic - (from_b - from_a) * (
        skew + 5 / 6 - 2 / (3 * harmonic)
    )
    return max(bound, math.log(a / b) - 2 * shift) if level > 1e-10 else bound


@strict
def _lower_quantile(a: float, b: float, normaliser: tuple, level: float) -> tuple[float, float, float, float]:
    """Halley's method on the log of the tail. That is concave in z, so steps from the left are safe."""
    if level == 0:
        return -math.inf, 0.0, 0.0, 0.0
    z = _first_guess(a, b, normaliser[0], level)
    low, high = -math.inf, math.inf
    for _ in range(_MOST_STEPS):
        tail, by_a, by_b, density, slopes = _cdf(a, b, normaliser, z)
        shortfall, hazard = math.log(level / tail), density / tail
        if shortfall > 0:
            low = z
        else:
            high = z
        newton = shortfall / hazard
        bend = newton * (slopes[2] - hazard) / 2
        step = newton / (1 + min(max(bend, -0.5), 0.5))
        if abs(shortfall) + abs(bend) < _LAST_STEP or abs(step) <= 1e-15 * abs(z):
            # Carry the derivatives along that last step, to first order.
            by_level = (1 - step * slopes[2]) / density
            return (
                z + step,
                -by_a * by_level - step * slopes[0],
                -by_b * by_level - step * slopes[1],
                by_level,
            )
        if low < z + step < high:
            z += step
        else:
            # A tail underflowed, or the step overshot. The mode lies within reach of every quantile.
            width = 1 / a + 1 / b + 1 + abs(z - math.log(a / b))
            z = (max(low, z - 2 * width) + min(high, z + 2 * width)) / 2
    return math.nan, math.nan, math.nan, math.nan


@strict
def _quantile(a: float, b: float, normaliser: tuple, level: float) -> tuple[float, float, float, float]:
    """The quantile, and its derivatives in a, b and the level by the implicit function theorem."""
    if level <= 0.5:
        return _lower_quantile(a, b, normaliser, level)
    z, by_b, by_a, by_level = _lower_quantile(b, a, (normaliser[0], normaliser[2], normaliser[1]), 1 - level)
    return -z, -by_a, -by_b, by_level
