"""The figures of a regression, for each kind of metric: intervals, paired differences and failure bounds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import isfinite, sqrt

import numpy as np

from reportgen.evaluation.estimates import AGREE, estimate, estimate_in_range, estimates
from reportgen.evaluation.regression.regression_rows import RegressionRows
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats.arrays import Flags, Floats, blocks
from reportgen.stats.confusion_tables import (
    Cells,
    cross,
    failure_bound_of_cells,
    metric_intervals,
    paired_intervals,
    stack,
)
from reportgen.stats.intervals import Interval, Intervals, Z, fieller, gamma, hall, paired_square_and_add
from reportgen.stats.means import Moments, moments_of, skewness_of_mean
from reportgen.stats.metrics.metric_kinds import (
    Amount,
    Largest,
    Mean,
    MeanMetric,
    Metric,
    OfMeans,
    Quantile,
    Rate,
)
from reportgen.stats.metrics.registry import SHIPPED, Registry
from reportgen.stats.unseen_failure_bound import NO_WIDTH, UNSEEN, FailureBound

_Tables = dict[str, Cells]
"""A table of hits for each share, by key. A hit is tabulated as a flag is, so it gets a rate's intervals."""

_SHARE_OF_HITS = SHIPPED.as_kind("flag_rate", Rate)
_ALONE = np.ones(1)


def measure(models: Iterable[RegressionRows], metrics: Registry) -> list[Results]:
    return _with_shares(map(_of_one, models), metric_intervals, metrics)


def differences(pairs: Iterable[tuple[RegressionRows, RegressionRows]], metrics: Registry) -> list[Results]:
    return _with_shares((_of_pair(*pair) for pair in pairs), paired_intervals, metrics)


def failure_bound(metric: Metric, models: Sequence[RegressionRows]) -> FailureBound:
    """Return the bound on unseen failures for one model's figure, or for the first less the second."""
    if isinstance(metric, MeanMetric):
        return _mean_failure_bound(metric, models)
    if isinstance(metric, Quantile):
        theirs = sum(model.quantiles[metric.key].interval.value for model in models[1:])
        value, lowest, highest, _ = models[0].quantiles[metric.key].failure_bound
        return FailureBound(value - theirs, lowest - theirs, highest - theirs)
    hits = [model.hits()[metric.key] for model in models]
    return failure_bound_of_cells(_SHARE_OF_HITS, hits, models[-1].population, 1.0, np.array(np.nan))


def _of_one(rows: RegressionRows) -> tuple[Figures, _Tables]:
    figures = {metric.key: Estimate(note="on-grid") for metric in rows.applicable}
    for metric in rows.measurable:
        if isinstance(metric, MeanMetric):
            figures[metric.key] = estimate_in_range(metric, _mean_interval(metric, rows))
        elif isinstance(metric, Quantile):
            figures[metric.key] = estimate_in_range(metric, rows.quantiles[metric.key].interval)
        elif isinstance(metric, Largest):
            figures[metric.key] = estimate(metric, rows.highest(metric.amount), np.nan, np.nan)
    count = rows.sample.count
    figures["rows"] = Estimate(float(len(rows.label) if count is None else count.sum()))
    if rows.sample.weight is not None:
        figures["weight"] = Estimate(rows.population.mass)
    return figures, {key: cross(rows.population, [hits]) for key, hits in rows.hits().items()}


def _of_pair(ours: RegressionRows, theirs: RegressionRows) -> tuple[Figures, _Tables]:
    figures = {
        metric.key: Estimate(note="on-grid") for metric in ours.applicable if metric in theirs.applicable
    }
    shared = [metric for metric in ours.measurable if metric in theirs.measurable]
    figures |= _mean_differences([each for each in shared if isinstance(each, MeanMetric)], ours, theirs)
    for metric in shared:
        if isinstance(metric, Quantile):
            figures[metric.key] = estimate(metric, *_quantile_difference(metric, ours, theirs))
        elif isinstance(metric, Largest):
            gap = ours.highest(metric.amount) - theirs.highest(metric.amount)
            figures[metric.key] = estimate(metric, gap, np.nan, np.nan)
    first, second = ours.hits(), theirs.hits()
    return figures, {
        key: cross(theirs.population, [first[key], second[key]]) for key in first if key in second
    }


def _with_shares(
    subjects: Iterable[tuple[Figures, _Tables]],
    intervals: Callable[[Rate, Cells, float, float], Intervals],
    metrics: Registry,
) -> list[Results]:
    """Complete the figures of each set of rows with its shares, whose intervals are all taken in one go."""
    wholes, waiting = [], defaultdict(list)
    for figures, tables in subjects:
        wholes.append(figures)
        for key, cells in tables.items():
            waiting[key].append((figures, cells))
    for key, entries in waiting.items():
        shares = intervals(_SHARE_OF_HITS, stack([cells for _, cells in entries]), 1.0, np.nan)
        for (figures, _), found in zip(entries, estimates(metrics[key], shares), strict=True):
            figures[key] = found
    return [Results.model_construct(overall=metrics.in_order(each), at={}, classes={}) for each in wholes]


def _quantile_difference(metric: Quantile, ours: RegressionRows, theirs: RegressionRows) -> Interval:
    """Take the two quantiles to be as correlated as the events of a case lying above each of them."""

    def is_above(rows: RegressionRows) -> Flags:
        value = rows.quantiles[metric.key].interval.value
        return rows.values(lambda cases: metric.amount(cases) > value, np.bool_)

    cells = cross(theirs.population, [is_above(ours), is_above(theirs)])
    neither, second, first, both = cells.square[:4].tolist()
    margins = (neither + second) * (first + both) * (neither + first) * (second + both)
    correlation = (neither * both - first * second) / margins**0.5 if margins else 0.0
    our_interval, their_interval = (rows.quantiles[metric.key].interval for rows in (ours, theirs))
    return paired_square_and_add(our_interval, their_interval, correlation)


def _is_signed(metric: MeanMetric, amount: Amount, rows: RegressionRows) -> bool:
    """Tell whether the amount can be negative, by the rows or by the range that a Mean states."""
    return rows.lowest(amount) < 0 or (isinstance(metric, Mean) and metric.range[0] < 0)


def _means(metric: MeanMetric, rows: RegressionRows, moved_by: Floats | float = 0.0) -> Floats:
    """Return the means of the metric's amounts, each moved by so much but kept within what it can be."""
    least = [-np.inf if _is_signed(metric, amount, rows) else 0.0 for amount in metric.amounts]
    return np.maximum(np.add([rows.mean(amount) for amount in metric.amounts], moved_by), least)


def _value(metric: MeanMetric, rows: RegressionRows) -> float:
    """Return the metric's value, or NaN if it is undefined."""
    value = float(metric.value(*_means(metric, rows)))
    return value if isfinite(value) else np.nan


def _gradient(metric: MeanMetric, rows: RegressionRows) -> Floats:
    """Return the metric's slope in each of its means, by a complex step.

    An amount that is zero in every row adds no variance, so its slope, which can be infinite, is left at 0.
    """
    means, gradient = _means(metric, rows), np.zeros(len(metric.amounts))
    for at, amount in enumerate(metric.amounts):
        if step := 1e-20 * rows.largest(amount):
            gradient[at] = np.imag(metric.value(*means + 1j * step * np.eye(len(means))[at])) / step
    return gradient


def _mean_interval(metric: MeanMetric, rows: RegressionRows) -> Interval:
    value, moments = _value(metric, rows), rows.moments(*metric.amounts)
    if not isfinite(value + moments.student):
        return Interval(value, -np.inf, np.inf)
    if isinstance(metric, Mean):
        ends_of = _hall_ends if _is_signed(metric, metric.amount, rows) else _gamma_ends
        return Interval(
            value, *(float(metric.value(np.float64(end))) for end in ends_of(metric.amount, rows))
        )
    assert isinstance(metric, OfMeans)
    gradient = _gradient(metric, rows)
    if metric.interval == "ratio":
        return Interval(value, *_fieller_ends(value, gradient, moments))
    half = Z * sqrt(moments.variance(gradient))
    if metric.interval == "delta" or value >= 1:
        return Interval(value, value - half, value + half)
    factor = float(np.exp(half / (1 - value)))
    return Interval(value, 1 - (1 - value) * factor, 1 - (1 - value) / factor)


def _gamma_ends(amount: Amount, rows: RegressionRows) -> tuple[float, float]:
    """Return Fay and Feuer's interval. Its step is the most that one case, or one cluster, adds."""
    moments = rows.moments(amount)
    clustered = moments.largest_cluster
    step = rows.highest(amount) * _share_of_one_case(rows) if clustered is None else float(clustered[0])
    return gamma(rows.mean(amount), moments.plain_variance(_ALONE), step)


def _hall_ends(amount: Amount, rows: RegressionRows) -> tuple[float, float]:
    moments, population, mean = rows.moments(amount), rows.population, rows.mean(amount)
    widening = sqrt(moments.student)
    if population.cluster is None:
        # The factor n / (n - 1) belongs to the standard error, not to Student's quantile.
        widening *= sqrt(1 - 1 / population.effective_cases)
    skewness = skewness_of_mean(lambda block: rows.columns([amount], block)[0], mean, population)
    return hall(mean, sqrt(moments.variance(_ALONE)) / widening, skewness, Z * widening)


def _fieller_ends(ratio: float, gradient: Floats, moments: Moments) -> tuple[float, float]:
    variance, base, of_base = moments.variance, float(moments.mean[1]), np.array([0.0, 1.0])
    residual, step = gradient * base, ratio or 1.0
    covariance = (variance(residual + step * of_base) - variance(residual - step * of_base)) / (4 * step)
    return fieller(ratio, base, variance(residual), covariance, variance(of_base))


def _mean_differences(metrics: Sequence[MeanMetric], ours: RegressionRows, theirs: RegressionRows) -> Figures:
    """Return Student's paired intervals. Where the gap never varies, the rule of three stands in."""
    amounts = list(dict.fromkeys(amount for metric in metrics for amount in metric.amounts))

    def theirs_and_gaps(rows: slice) -> Floats:
        # Gaps are taken row by row, so that the variance between near copies is not lost to rounding.
        second = theirs.columns(amounts, rows)
        return np.concatenate([second, ours.columns(amounts, rows) - second])

    moments, figures = moments_of(theirs_and_gaps, theirs.population), {}
    for metric in metrics:
        value = _value(metric, ours) - _value(metric, theirs)
        first, second = _gradient(metric, ours), _gradient(metric, theirs)
        positions = [
            start + amounts.index(amount) for start in (0, len(amounts)) for amount in metric.amounts
        ]
        half = Z * sqrt(moments.take(positions).variance(np.concatenate([first - second, first])))
        if half <= NO_WIDTH * abs(value):
            low, high = _with_unseen_failures(metric, [ours, theirs])
            figures[metric.key] = estimate(metric, value, low, high, None if value else AGREE)
        else:
            figures[metric.key] = estimate(metric, value, value - half, value + half)
    return figures


def _mean_failure_bound(metric: MeanMetric, models: Sequence[RegressionRows]) -> FailureBound:
    population = models[-1].population
    value, influence = 0.0, np.zeros(len(population.label))
    for sign, model in zip((1, -1), models, strict=False):
        value += sign * _value(metric, model)
        gradient, means = sign * _gradient(metric, model), model.moments(*metric.amounts).mean
        for block in blocks(len(influence)):
            influence[block] += gradient @ model.columns(metric.amounts, block) - gradient @ means
    influence /= population.mass
    return FailureBound(value, *_with_unseen_failures(metric, models), population.spread(influence))


def _with_unseen_failures(metric: MeanMetric, models: Sequence[RegressionRows]) -> tuple[float, float]:
    """Return the lowest and the highest figure, had the first model also failed on a few more cases."""
    worst = max(model.unseen_error for model in models)
    exact_and_failed, most = models[-1].typical_cases(np.array([0.0, -worst, worst])), []
    for at, amount in enumerate(metric.amounts):
        exact, *failed = np.asarray(amount(exact_and_failed), np.float64)
        # A further amount that ignores the prediction, such as the label's size, is not moved by a failure.
        is_moved = at == 0 or failed != [exact, exact]
        if at == 0 and metric.unseen_amount is not None:
            failed = [metric.unseen_amount]
        most.append(is_moved * np.nanmax([*np.abs(failed), *(model.largest(amount) for model in models)]))
    reach = UNSEEN * np.array(most) * _share_of_one_case(models[-1])
    theirs = sum(_value(metric, model) for model in models[1:])
    signs = product((-1, 1), repeat=len(reach))
    figures = [metric.value(*_means(metric, models[0], reach * each)) - theirs for each in signs]
    return float(np.min(figures)), float(np.max(figures))


def _share_of_one_case(rows: RegressionRows) -> float:
    return float(rows.population.unit.max()) / rows.population.mass
