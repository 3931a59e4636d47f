"""Closed-form 95% intervals, from which the others are built."""

from math import exp, log, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from reportgen.stats.arrays import Floats

Z = NormalDist().inv_cdf(0.975)


class Interval(NamedTuple):
    """NaN where undefined."""

    value: float
    low: float
    high: float


class Intervals(NamedTuple):
    """Many at once, NaN where undefined."""

    value: Floats
    low: Floats
    high: Floats


UNDEFINED = Interval(np.nan, np.nan, np.nan)


def wilson(share: Floats | float, size: Floats | float, z: float = Z) -> tuple[Floats, Floats]:
    """Wilson's (1927) score interval."""
    share = np.clip(share, 0.0, 1.0)
    centre = (size * share + z**2 / 2) / (size + z**2)
    half = z * np.sqrt(size * share * (1 - share) + z**2 / 4) / (size + z**2)
    return np.where(share == 0, 0.0, centre - half), np.where(share == 1, 1.0, centre + half)


def student_factor(freedom: Floats | float) -> Floats | float:
    """How much larger Student's quantile is than the normal one, by Fisher's expansion."""
    return 1 + (Z**2 + 1) / (4 * freedom) + (5 * Z**4 + 16 * Z**2 + 3) / (96 * freedom**2)


def poisson_score(count: Floats) -> tuple[Floats, Floats]:
    """The score interval for a count. It is not [0, 0] for a count of zero."""
    count = np.maximum(count, 0.0)
    centre, half = count + Z**2 / 2, Z * np.sqrt(count + Z**2 / 4)
    return np.where(count == 0, 0.0, centre - half), centre + half


def effective_size(share: float, variance: float, step: float) -> float:
    """The number of coin flips that would give a share this variance.

    `step` is how far one wrong case can move the share. One such case is counted in, which keeps the size
    finite when none was seen, and leaves that of a plain proportion exactly as it is.
    """
    return (share * (1 - share) + step) / (variance + step**2)


def gamma(mean: float, variance: float, step: float) -> tuple[float, float]:
    """Fay and Feuer's (1997) interval for a skewed sum of amounts, to which one more case can add `step`."""
    return _gamma_quantile(mean, variance, -Z), _gamma_quantile(mean + step, variance + step**2, Z)


def _gamma_quantile(mean: float, variance: float, z: float) -> float:
    """Wilson and Hilferty's approximation."""
    if mean <= 0:
        return 0.0
    spread = sqrt(variance) / mean / 3
    return mean * max(1 - spread**2 + z * spread, 0.0) ** 3


def logit_wald(share: float, variance: float) -> tuple[float, float]:
    """The normal interval on the log-odds scale."""
    if not 0 < share < 1:
        return share, share
    centre, half = log(share / (1 - share)), min(Z * sqrt(variance) / (share * (1 - share)), 100.0)
    return 1 / (1 + exp(half - centre)), 1 / (1 + exp(-half - centre))


def newcombe(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """Newcombe's (2006, method 5) score interval for a ROC AUC."""
    shared = max((positives + negatives) / 2 - 1, 0.0)

    def is_plausible(truth: float) -> bool:
        shape = 1 + shared * ((1 - truth) / (2 - truth) + truth / (1 + truth))
        return (auc - truth) ** 2 * positives * negatives <= Z**2 * truth * (1 - truth) * shape

    def edge(outside: float) -> float:
        inside = auc
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return outside

    return edge(0.0), edge(1.0)


def never_disagree(variance: float, step: float) -> bool:
    return variance <= (step * 1e-9) ** 2
