"""Published 95% intervals for a skewed mean, a ratio of means and a difference of medians."""

from math import sqrt

import numpy as np

from reportgen.stats.intervals import Interval, Z

UNBOUNDED = (-np.inf, np.inf)


def hall(mean: float, error: float, skewness: float, quantile: float) -> tuple[float, float]:
    """Student's interval after Hall's (1992) transformation, which removes the mean's skewness."""

    def untransformed(point: float) -> float:
        # (∛(1 + a x) - 1) × 3 / a, in a form that holds at a = 0.
        shifted = point - skewness / 6
        root = float(np.cbrt(1 + skewness * shifted))
        return 3 * shifted / (root**2 + root + 1)

    return mean - error * untransformed(quantile), mean - error * untransformed(-quantile)


def fieller(
    ratio: float, base: float, of_residual: float, covariance: float, of_base: float
) -> tuple[float, float]:
    """Fieller's (1954) interval for top / base, from the variances of top - ratio × base and of the base."""
    curvature = base**2 - Z**2 * of_base
    if not curvature > 0:
        return UNBOUNDED
    half = sqrt((Z**2 * covariance) ** 2 + curvature * Z**2 * of_residual) / curvature
    centre = ratio - Z**2 * covariance / curvature
    return centre - half, centre + half


def paired_square_and_add(ours: Interval, theirs: Interval, correlation: float) -> Interval:
    """Zou and Donner's (2008) interval for a difference, from those of two correlated estimates."""

    def combined(first: float, second: float) -> float:
        return float(np.sqrt(np.maximum(first**2 + second**2 - 2 * correlation * first * second, 0.0)))

    value = ours.value - theirs.value
    down = combined(ours.value - ours.low, theirs.high - theirs.value)
    return Interval(value, value - down, value + combined(ours.high - ours.value, theirs.value - theirs.low))
