"""Published 95% intervals, from which all the others are built. docs/methods.md has the sources."""

from collections.abc import Callable
from math import exp, log, sqrt
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats

Z = NormalDist().inv_cdf(0.975)
MOST_DESIGN_EFFECT = 1.25
"""A variance that is understated by more than this factor lets over 4% of gates pass falsely."""
# A single cluster has no degrees of freedom. This floor gives it a finite but enormous quantile.
_LEAST_FREEDOM = 0.1


class Interval(NamedTuple):
    """A value with the ends of its interval. All three are NaN if the value is undefined."""

    value: float
    low: float
    high: float


class Intervals(NamedTuple):
    """Many values with the ends of their intervals, and NaN wherever a value is undefined."""

    value: Floats
    low: Floats
    high: Floats


UNDEFINED = Interval(np.nan, np.nan, np.nan)


def wilson(share: Floats | float, size: Floats | float, z: float = Z) -> tuple[Floats, Floats]:
    """Return Wilson's (1927) score interval for a share of `size` cases."""
    share = np.clip(share, 0.0, 1.0)
    centre = (size * share + z**2 / 2) / (size + z**2)
    half = z * np.sqrt(size * share * (1 - share) + z**2 / 4) / (size + z**2)
    return np.where(share == 0, 0.0, centre - half), np.where(share == 1, 1.0, centre + half)


def quantile(freedom: Floats | float) -> Floats:
    """Return the 97.5% point of Student's distribution, or of the normal one for infinite freedom."""
    from scipy.special import stdtrit

    return np.where(np.isinf(freedom), Z, stdtrit(np.maximum(freedom, _LEAST_FREEDOM), 0.975))


def tango(gained: Floats, lost: Floats, size: Floats) -> tuple[Floats, Floats]:
    """Return Tango's (1998) score interval for a paired difference, from the shares that differ each way."""

    def is_plausible(truth: Floats) -> Flags:
        slope = (2 - gained + lost) * truth - gained - lost
        likeliest_lost = (np.sqrt(np.maximum(slope**2 + 8 * lost * truth * (1 - truth), 0)) - slope) / 4
        return size * (gained - lost - truth) ** 2 <= Z**2 * (2 * likeliest_lost + truth * (1 - truth))

    return _edge(is_plausible, gained - lost, -1.0), _edge(is_plausible, gained - lost, 1.0)


def poisson_score(count: Floats) -> tuple[Floats, Floats]:
    """Return the score interval for a count. For a count of zero its upper end is still above zero."""
    count = np.maximum(count, 0.0)
    centre, half = count + Z**2 / 2, Z * np.sqrt(count + Z**2 / 4)
    return np.where(count == 0, 0.0, centre - half), centre + half


def gamma(mean: float, variance: float, step: float) -> tuple[float, float]:
    """Return Fay and Feuer's (1997) interval for a skewed sum of amounts, to which a case can add `step`."""
    return _gamma_quantile(mean, variance, -Z), _gamma_quantile(mean + step, variance + step**2, Z)


def _gamma_quantile(mean: float, variance: float, z: float) -> float:
    if mean <= 0:
        return 0.0
    spread = sqrt(variance) / mean / 3
    if spread < 1 / 45:
        # Wilson and Hilferty's formula is exact to five digits here. Stored reports hold its figures, and
        # `verify --recompute` compares them to nine, so the exact quantile would need a new method code.
        return mean * (1 - spread**2 + z * spread) ** 3
    from scipy.special import gammaincinv

    return float(gammaincinv(mean**2 / variance, NormalDist().cdf(z))) * variance / mean


def logit_wald(share: float, variance: float) -> tuple[float, float]:
    """Return the normal interval for a share, taken on the scale of log-odds."""
    if not 0 < share < 1:
        return share, share
    centre, half = log(share / (1 - share)), min(Z * sqrt(variance) / (share * (1 - share)), 100.0)
    return 1 / (1 + exp(half - centre)), 1 / (1 + exp(-half - centre))


def newcombe(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """Return Newcombe's (2006, method 5) score interval for a ROC AUC."""
    shared = max((positives + negatives) / 2 - 1, 0.0)

    def end(z: float) -> float:
        """Iterate Wilson's formula, as the effective number of cases depends a little on the end itself."""
        truth, last = auc, np.inf
        while abs(truth - last) > 1e-14:
            size = positives * negatives / (1 + shared * ((1 - truth) / (2 - truth) + truth / (1 + truth)))
            reach = z * sqrt(size * auc * (1 - auc) + z * z / 4)
            last, truth = truth, (size * auc + z * z / 2 + reach) / (size + z * z)
        return truth

    return max(end(-Z), 0.0), min(end(Z), 1.0)


def _edge(is_plausible: Callable[[Any], Any], inside: Any, limit: float) -> Any:
    """Find by bisection how far towards the limit values stay plausible. It takes numbers or arrays."""
    step = limit - inside
    for _ in range(45):
        step = step / 2
        inside = inside + step * is_plausible(inside + step)
    return inside + step


def hall(mean: float, error: float, skewness: float, quantile: float) -> tuple[float, float]:
    """Return Student's interval after Hall's (1992) transformation, which removes the mean's skewness."""

    def untransformed(point: float) -> float:
        # This is (∛(1 + a x) - 1) × 3 / a, in a form that also holds when the skewness a is 0.
        shifted = point - skewness / 6
        root = float(np.cbrt(1 + skewness * shifted))
        return 3 * shifted / (root**2 + root + 1)

    return mean - error * untransformed(quantile), mean - error * untransformed(-quantile)


def fieller(
    ratio: float, base: float, of_residual: float, covariance: float, of_base: float
) -> tuple[float, float]:
    """Return Fieller's (1954) interval for top / base.

    The residual is top - ratio × base. The last three arguments are its variance, its covariance with the
    base, and the variance of the base.
    """
    curvature = base**2 - Z**2 * of_base
    if not curvature > 0:
        return -np.inf, np.inf
    half = sqrt((Z**2 * covariance) ** 2 + curvature * Z**2 * of_residual) / curvature
    centre = ratio - Z**2 * covariance / curvature
    return centre - half, centre + half


def paired_square_and_add(ours: Interval, theirs: Interval, correlation: float) -> Interval:
    """Return Zou and Donner's (2008) interval for the difference between two correlated estimates."""

    def combined(first: float, second: float) -> float:
        return float(np.sqrt(np.maximum(first**2 + second**2 - 2 * correlation * first * second, 0.0)))

    value = ours.value - theirs.value
    down = combined(ours.value - ours.low, theirs.high - theirs.value)
    return Interval(value, value - down, value + combined(ours.high - ours.value, theirs.value - theirs.low))
