"""The figures of a regression, for each kind of metric: their intervals and paired differences."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import isfinite, sqrt

import numpy as np

from reportgen.evaluation.estimates import estimate, estimate_in_range, estimates
from reportgen.evaluation.regression.regression_rows import RegressionRows
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.stats.arrays import Flags, Floats, blocks
from reportgen.stats.confusion_tables import (
    Cells,
    cross,
    paired_intervals,
    stack,
    trusted_intervals,
)
from reportgen.stats.intervals import Interval, Z, fieller, hall, paired_square_and_add
from reportgen.stats.means import Amounts, Moments, gamma_interval, moments_of, skewness_of_mean
from reportgen.stats.metrics.metric_kinds import (
    Amount,
    Largest,
    Mean,
    MeanMetric,
    OfMeans,
    Quantile,
    Rate,
)
from reportgen.stats.metrics.registry import SHIPPED, Registry
from reportgen.stats.sample import Spread, design_effect
from reportgen.stats.widening import (
    FEW_FAILURES,
    UNSEEN,
    Ends,
    Trusted,
    for_few_failures,
    for_larger_amounts,
    for_skew,
    may_be_lopsided,
    normal_interval,
    trusted,
)

_Tables = dict[str, Cells]
"""A table of hits for each share, by key. A hit is tabulated as a flag is, so it gets a rate's intervals."""

_SHARE_OF_HITS = SHIPPED.as_kind("flag_rate", Rate)
_ALONE = np.ones(1)


def measure(models: Iterable[RegressionRows], metrics: Registry) -> list[Results]:
    return _with_shares(map(_of_one, models), metrics, is_paired=False)


def differences(pairs: Iterable[tuple[RegressionRows, RegressionRows]], metrics: Registry) -> list[Results]:
    return _with_shares((_of_pair(*pair) for pair in pairs), metrics, is_paired=True)


def _of_one(rows: RegressionRows) -> tuple[Figures, _Tables]:
    figures = {metric.key: Estimate(note="on-grid") for metric in rows.applicable}
    for metric in rows.measurable:
        if isinstance(metric, MeanMetric):
            figures[metric.key] = estimate_in_range(metric, *_trusted_mean(metric, rows))
        elif isinstance(metric, Quantile):
            figures[metric.key] = estimate_in_range(metric, *rows.quantiles[metric.key])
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
    subjects: Iterable[tuple[Figures, _Tables]], metrics: Registry, *, is_paired: bool
) -> list[Results]:
    """Complete the figures of each set of rows with its shares, whose intervals are all taken in one go."""
    wholes, waiting = [], defaultdict(list)
    intervals = paired_intervals if is_paired else trusted_intervals
    for figures, tables in subjects:
        wholes.append(figures)
        for key, cells in tables.items():
            waiting[key].append((figures, cells))
    for key, entries in waiting.items():
        shares = intervals(_SHARE_OF_HITS, stack([cells for _, cells in entries]), 1.0, np.nan)
        for (figures, _), found in zip(
            entries, estimates(metrics[key], shares, is_paired=is_paired), strict=True
        ):
            figures[key] = found
    return [Results.model_construct(overall=metrics.in_order(each), at={}, classes={}) for each in wholes]


def _quantile_difference(metric: Quantile, ours: RegressionRows, theirs: RegressionRows) -> Trusted:
    """Take the two quantiles to be as correlated as the events of a case lying above each of them."""

    def is_above(rows: RegressionRows) -> Flags:
        value = rows.quantiles[metric.key].value
        return rows.values(lambda cases: metric.amount(cases) > value, np.bool_)

    cells = cross(theirs.population, [is_above(ours), is_above(theirs)])
    neither, second, first, both = cells.square[:4].tolist()
    margins = (neither + second) * (first + both) * (neither + first) * (second + both)
    correlation = (neither * both - first * second) / margins**0.5 if margins else 0.0
    own, population = ours.quantiles[metric.key], theirs.population
    published = paired_square_and_add(own, theirs.quantiles[metric.key], correlation)
    if cells.total[1:3].sum() >= FEW_FAILURES * population.case_weight.max():
        return trusted(published)
    # The quantile's interval spans a known share of the cases, which tells how far a few more would move it.
    spanned = 2 * Z * sqrt(metric.level * (1 - metric.level) / population.effective_cases)
    unseen = (own.high - own.low) / spanned * UNSEEN * _share_of_one_case(theirs) / 2
    return trusted(published, (unseen, unseen))


def _is_signed(metric: MeanMetric, amount: Amount, rows: RegressionRows) -> bool:
    """Tell whether the amount can be negative, by the rows or by the range that a Mean states."""
    return rows.lowest(amount) < 0 or (isinstance(metric, Mean) and metric.range[0] < 0)


def _means(metric: MeanMetric, rows: RegressionRows) -> Floats:
    """Return the means of the metric's amounts. Rounding must not make one of sizes negative."""
    least = [-np.inf if _is_signed(metric, amount, rows) else 0.0 for amount in metric.amounts]
    return np.maximum([rows.mean(amount) for amount in metric.amounts], least)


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


def _trusted_mean(metric: MeanMetric, rows: RegressionRows) -> Trusted:
    """Return the published interval, widened if a few large amounts dominate the figure."""
    published = _mean_interval(metric, rows)
    if not isfinite(sum(published)):
        return trusted(published)
    gradient, (value, low, high) = _gradient(metric, rows), published
    moments = rows.moments(*metric.amounts)
    variance, independent = moments.variance(gradient), float(gradient @ moments.independent @ gradient)
    step, cluster_size = _largest_influences(metric, rows)[0], rows.population.cluster_size.max()
    if independent > 0:
        # A whole cluster's step shrinks to that of as many cases as are seen to fail together.
        step *= design_effect(variance, independent, cluster_size) / cluster_size
    down, up, further = value - low, high - value, 0.0
    if isinstance(metric, OfMeans) and (spread := _spread(metric, [rows], variance)):
        down, up = np.maximum((down, up), for_skew(spread))
        further = for_larger_amounts(spread, step, has_fitted_tail=metric.needs_light_tail)
    has_tail = metric.needs_light_tail and may_be_lopsided(step, variance)
    beyond = UNSEEN * step * rows.tail(metric.amounts[0]).size_beyond if has_tail else 0.0
    # Errors that are larger than those seen move the figure one way only.
    if gradient[0] > 0:
        return trusted(published, (down, max(up, further) + beyond))
    return trusted(published, (max(down, further) + beyond, up))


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
    moments = rows.moments(amount)
    amounts = Amounts(lambda block: rows.columns([amount], block)[0], rows.highest(amount))
    variances = moments.plain_variance(_ALONE), float(moments.independent[0, 0])
    return gamma_interval(amounts, rows.mean(amount), *variances, rows.population)[1:]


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
    """Return Student's paired intervals."""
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
        variance = moments.take(positions).variance(np.concatenate([first - second, first]))
        spread = _spread(metric, [ours, theirs], variance) or Spread(variance, 0.0, np.inf)
        unseen = _for_unseen_errors(metric, ours, theirs, spread, value)
        figures[metric.key] = estimate(metric, *normal_interval(value, spread, unseen))
    return figures


def _for_unseen_errors(
    metric: MeanMetric, ours: RegressionRows, theirs: RegressionRows, spread: Spread, change: float
) -> Ends:
    """Return the room that a difference needs for errors that the sample missed.

    They are as large as the largest seen. Between copies, which differ by under ten typical errors in all,
    what was seen says nothing of what a change may do, and they are as large as the labels allow.
    """
    amount, seen = metric.amounts[0], max(_largest_influences(metric, model)[0] for model in (ours, theirs))
    per_unit = abs(_gradient(metric, theirs)[0]) * _share_of_one_case(theirs)
    wild, typical = per_unit * theirs.of_wild_error(amount), per_unit * abs(theirs.mean(amount))
    of_copies = spread._replace(pull=spread.pull * wild / typical) if typical else spread
    of_seen = for_few_failures(spread, UNSEEN * seen, UNSEEN * seen, change)
    down, up = np.maximum(of_seen, for_few_failures(of_copies, UNSEEN * wild, UNSEEN * wild))
    return down, up


def _spread(metric: MeanMetric, models: Sequence[RegressionRows], variance: float) -> Spread | None:
    """Return the spread of one model's figure, or of the first's less the second's.

    It takes a further pass over the rows, so it is None where no case is large enough to matter.
    """
    largest = sum(_largest_influences(metric, model).sum() for model in models)
    if variance and not may_be_lopsided(largest, variance):
        return None
    population = models[-1].population
    influence = np.zeros(len(population.label))
    for sign, model in zip((1, -1), models, strict=False):
        gradient, means = sign * _gradient(metric, model), model.moments(*metric.amounts).mean
        for block in blocks(len(influence)):
            influence[block] += gradient @ model.columns(metric.amounts, block) - gradient @ means
    return population.spread(influence / population.mass)._replace(variance=variance)


def _largest_influences(metric: MeanMetric, rows: RegressionRows) -> Floats:
    """Return the most that one case, or one cluster, can move the figure through each amount."""
    largest = [rows.largest(amount) for amount in metric.amounts]
    return np.asarray(np.abs(_gradient(metric, rows)) * largest * _share_of_one_case(rows))


def _share_of_one_case(rows: RegressionRows) -> float:
    return float(rows.population.unit.max()) / rows.population.mass
