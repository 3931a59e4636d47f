"""The metrics that are functions of means: their values, intervals, paired differences and exposure."""

from collections.abc import Sequence
from math import isfinite, sqrt
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.regression import rows as column
from reportgen.evaluation.regression.rows import COLUMNS, RegressionRows
from reportgen.stats.arrays import Floats
from reportgen.stats.blocks import blocks
from reportgen.stats.exposure import NO_WIDTH, UNSEEN, Exposure
from reportgen.stats.intervals import Interval, Z, gamma
from reportgen.stats.regression.intervals import UNBOUNDED, fieller, hall
from reportgen.stats.regression.moments import Moments, moments_of, skewness_of_mean

AVERAGED = {
    "mae": column.SIZE,
    "rmse": column.SQUARE,
    "r2": column.SQUARE,
    "bias": column.ERROR,
    "mape": column.RELATIVE,
    "wape": column.SIZE,
    "interval_width": column.WIDTH,
}
"""The column whose mean each metric follows."""

_BASES = {"r2": column.LABEL_SQUARE, "wape": column.LABEL_SIZE}
_ALONE = np.eye(len(COLUMNS))


class Linear(NamedTuple):
    """A metric's value, and its slope in each column's mean."""

    value: float
    gradient: Floats


def keys_of(*models: RegressionRows) -> list[str]:
    has_intervals = all(model.interval is not None for model in models)
    return [key for key in AVERAGED if has_intervals or key != "interval_width"]


def linear(key: str, rows: RegressionRows, moved_by: float = 0.0) -> Linear:
    """NaN where it is undefined. `moved_by` is added to the mean that it follows."""
    mean, alone = rows.moments.mean, _ALONE[AVERAGED[key]]
    top = float(mean[AVERAGED[key]]) + moved_by
    top = top if key == "bias" else max(top, 0.0)
    if key in _BASES:
        if not rows.largest[_BASES[key]]:
            return Linear(np.nan, alone)
        base = float(mean[_BASES[key]])
        gradient = (alone - top / base * _ALONE[_BASES[key]]) / base
        return Linear(1 - top / base, -gradient) if key == "r2" else Linear(top / base, gradient)
    if key == "rmse":
        return Linear(sqrt(top), alone * (0.5 / sqrt(top) if top else 0.0))
    return Linear(np.nan if key == "mape" and rows.has_zero_label else top, alone)


def interval_of(key: str, rows: RegressionRows) -> Interval:
    value, gradient = linear(key, rows)
    if not isfinite(value + rows.moments.student):
        return Interval(value, *UNBOUNDED)
    ends = {"bias": _of_bias, "r2": _of_r2, "wape": _of_wape}.get(key)
    return Interval(value, *(ends(value, gradient, rows) if ends else _of_loss(key, rows)))


def _of_loss(key: str, rows: RegressionRows) -> tuple[float, float]:
    """Fay and Feuer's step is the most that one independent unit adds: a case, or a cluster."""
    at, clustered = AVERAGED[key], rows.moments.largest_cluster
    step = float(rows.largest[at] * _share_of_one_case(rows) if clustered is None else clustered[at])
    low, high = gamma(float(rows.moments.mean[at]), rows.moments.plain_variance(_ALONE[at]), step)
    return (sqrt(low), sqrt(high)) if key == "rmse" else (low, high)


def _of_bias(value: float, gradient: Floats, rows: RegressionRows) -> tuple[float, float]:
    population = rows.population
    widening = sqrt(rows.moments.student)
    if population.cluster is None:
        # That part of it belongs to the standard error, not to the quantile.
        widening *= sqrt(1 - 1 / population.effective_cases)
    error = sqrt(rows.moments.variance(gradient)) / widening
    return hall(value, error, skewness_of_mean(rows.errors, value, population), Z * widening)


def _of_r2(value: float, gradient: Floats, rows: RegressionRows) -> tuple[float, float]:
    """Normal for the logarithm of the share that is left unexplained."""
    if not (unexplained := 1 - value):
        return value, value
    factor = float(np.exp(Z * sqrt(rows.moments.variance(gradient)) / unexplained))
    return 1 - unexplained * factor, 1 - unexplained / factor


def _of_wape(value: float, gradient: Floats, rows: RegressionRows) -> tuple[float, float]:
    variance, of_base = rows.moments.variance, _ALONE[column.LABEL_SIZE]
    base = float(rows.moments.mean[column.LABEL_SIZE])
    residual, step = gradient * base, value or 1.0
    covariance = (variance(residual + step * of_base) - variance(residual - step * of_base)) / (4 * step)
    return fieller(value, base, variance(residual), covariance, variance(of_base))


def differences_of(ours: RegressionRows, theirs: RegressionRows) -> dict[str, tuple[Interval, bool]]:
    """Student's paired interval, and whether nothing varied. The rule of three then stands in."""

    def columns(rows: slice) -> Floats:
        # Gaps are taken row by row, so that the variance between near copies is not lost to rounding.
        second = theirs.columns(rows)
        return np.concatenate([second, (ours.columns(rows) - second)[: column.LABEL_SIZE]])

    moments: Moments = moments_of(columns, theirs.population)
    found = {}
    for key in keys_of(ours, theirs):
        first, second = linear(key, ours), linear(key, theirs)
        value = first.value - second.value
        gradient = np.concatenate([first.gradient - second.gradient, first.gradient[: column.LABEL_SIZE]])
        half = Z * sqrt(moments.variance(gradient))
        if half <= NO_WIDTH * abs(value):
            found[key] = Interval(value, *_unseen(key, [ours, theirs])), True
        else:
            found[key] = Interval(value, value - half, value + half), False
    return found


def exposure_of(key: str, models: Sequence[RegressionRows]) -> Exposure:
    """Of one model, or of the first less the second."""
    population = models[-1].population
    value, influence = 0.0, np.zeros(len(population.label))
    for sign, model in zip((1, -1), models, strict=False):
        own, gradient = linear(key, model)
        value += sign * own
        for block in blocks(len(influence)):
            influence[block] += sign * (gradient @ model.columns(block) - gradient @ model.moments.mean)
    influence /= population.mass
    lowest, highest = _unseen(key, models)
    return Exposure(value, lowest, highest, population.spread(influence))


def _unseen(key: str, models: Sequence[RegressionRows]) -> list[float]:
    """The lowest and highest figure, had the first model also failed on a few more cases."""
    at, worst = AVERAGED[key], max(model.unseen_error for model in models)
    seen = max(float(model.largest[at]) for model in models)
    # As a share of the label, a failure is at least the whole of it.
    most = {column.SQUARE: worst**2, column.RELATIVE: max(seen, 1.0), column.WIDTH: seen}.get(at, worst)
    reach = UNSEEN * most * _share_of_one_case(models[-1])
    theirs = sum(linear(key, model).value for model in models[1:])
    return sorted(linear(key, models[0], step).value - theirs for step in (-reach, reach))


def _share_of_one_case(rows: RegressionRows) -> float:
    return float(rows.population.unit.max()) / rows.population.mass
