"""Rows summed into the cells of a confusion table, and intervals for any function of those cells."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.intervals import Intervals, Z, poisson_score, quantile, tango, wilson
from reportgen.stats.metrics.metric_kinds import CountMetric, Counts, Rate
from reportgen.stats.sample import Population, Spread, small_sample_factor
from reportgen.stats.widening import (
    NO_WIDTH,
    UNSEEN,
    Ends,
    Trusted,
    for_few_failures,
    for_skew,
    normal_interval,
    trusted,
)

Statistic = Callable[[Floats], Floats]
_NUDGE = 1e-9


class Cells(NamedTuple):
    """The sums in a table's cells, with all that an interval needs.

    The last axis runs over the cells. The negatives' cells are its first half, and the positives' its second.
    """

    total: Floats
    square: Floats
    """The variance of each total if rows were independent."""
    unit: Floats = np.ones(1)
    """For each cell, the weight of a case that the sample missed."""
    covariance: Floats | None = None
    """The covariance between the totals, if rows come in clusters."""
    freedom: Floats = np.full(1, np.inf)
    """The degrees of freedom of each cell's class."""
    cluster_size: Floats = np.ones(1)


def tabulate(cell: Indices, size: int, population: Population) -> Cells:
    """Sum rows by their cell's number."""
    sample, cluster, covariance = population.sample, population.cluster, None
    total, square = (
        np.bincount(cell, each, size).astype(np.float64) for each in (sample.mass, sample.square)
    )
    if cluster is not None:
        slots = (int(cluster.max()) + 1) * size
        by_cluster = np.bincount(cluster.astype(np.intp) * size + cell, sample.mass, slots)
        table = by_cluster.astype(np.float64).reshape(-1, size)
        covariance = table.T @ table
    return _cells(total, square, population, covariance)


def _cells(total: Floats, square: Floats, population: Population, covariance: Floats | None = None) -> Cells:
    half = len(total) // 2
    by_class = (population.unit, population.freedom, np.broadcast_to(population.cluster_size, 2))
    unit, freedom, cluster_size = (each.repeat(half) for each in by_class)
    return Cells(total, square, unit, covariance, freedom, cluster_size)


def cell_of(label: Flags | Indices, flags: Sequence[Flags]) -> Indices:
    """Return each row's cell in the table of label by decisions.

    For one model the order is tn, fp, fn, tp.
    """
    cell = label.astype(np.uint8)
    for flagged in flags:
        cell += cell
        cell += flagged.view(np.uint8)
    return cell


def cross(population: Population, flags: Sequence[Flags]) -> Cells:
    """Return the table of the label by each model's decisions."""
    if population.sample.mass is not None or population.cluster is not None:
        return tabulate(cell_of(population.label, flags), 2 << len(flags), population)
    total = np.array(_counted([population.label, *flags], len(population.label)), np.float64)
    return _cells(total, total, population)


def _counted(marks: Sequence[Flags | Indices], rows: int) -> list[int]:
    """Count the rows with each combination of marks.

    Counting set bits is many times faster than numbering each row's cell, which would add a third to the time
    of evaluating ten million rows.
    """
    if not marks:
        return [rows]
    first, *rest = marks
    marked = _counted([first & each for each in rest], int(np.count_nonzero(first)))
    return [*(every - some for every, some in zip(_counted(rest, rows), marked, strict=True)), *marked]


def stack(tables: Sequence[Cells]) -> Cells:
    """Join many tables into one, along a new first axis."""
    if any(table.covariance is not None for table in tables):
        tables = [t._replace(covariance=np.diag(t.square)) if t.covariance is None else t for t in tables]
    fields: list[Any] = [None if each[0] is None else np.array(each) for each in zip(*tables, strict=True)]
    return Cells(*fields)


def counts_of(total: Floats, beta: float = 1.0, odds: Floats | float = np.nan) -> Counts:
    """Return one model's four cells by name."""
    return Counts(total[..., 3], total[..., 1], total[..., 2], total[..., 0], beta, odds)


def split_pair(total: Floats) -> tuple[Floats, Floats]:
    """Return each model's four cells, from the eight cells of a label by two decisions."""
    first = total[..., [0, 2, 4, 6]] + total[..., [1, 3, 5, 7]]
    second = total[..., [0, 1, 4, 5]] + total[..., [2, 3, 6, 7]]
    return first, second


def metric_of_cells(metric: CountMetric, beta: float, odds: Floats | float, total: Floats) -> Floats:
    """Return the metric of one model's four cells.

    Given two models' eight, return the first less the second.
    """
    if total.shape[-1] == 4:
        return metric.value(counts_of(total, beta, odds))
    ours, theirs = (metric.value(counts_of(each, beta, odds)) for each in split_pair(total))
    return ours - theirs


def metric_intervals(metric: CountMetric, cells: Cells, beta: float, odds: Floats | float) -> Intervals:
    """Return a metric of one model's four cells, with its published interval."""
    if not metric.has_interval:
        return Intervals(*[metric_of_cells(metric, beta, odds, cells.total)] * 3)
    if isinstance(metric, Rate):
        return share_intervals(cells, *metric.compute(counts_of(np.eye(4), beta)))
    value, low, high = square_and_add(partial(metric_of_cells, metric, beta, odds), cells)
    return Intervals(value, np.maximum(low, metric.range[0]), np.minimum(high, metric.range[1]))


def trusted_intervals(metric: CountMetric, cells: Cells, beta: float, odds: Floats | float) -> Trusted:
    """Return a metric of one model's four cells, with the interval that is printed."""
    published = metric_intervals(metric, cells, beta, odds)
    if not metric.has_interval:
        return trusted(published)
    return _for_sampling(published, partial(metric_of_cells, metric, beta, odds), cells)


def trusted_shares(cells: Cells) -> Trusted:
    """Return the second of two cells as a share of both, with the interval that is printed."""
    published = share_intervals(cells, np.array([0.0, 1.0]), np.array([1.0, 0.0]))
    return _for_sampling(published, lambda total: total[..., 1] / total.sum(axis=-1), cells)


def trusted_statistic(statistic: Statistic, cells: Cells) -> Trusted:
    """Return any function of the cells, with the interval that is printed."""
    return _for_sampling(square_and_add(statistic, cells), statistic, cells)


def _for_sampling(published: Intervals, statistic: Statistic, cells: Cells) -> Trusted:
    """Widen score intervals, which allow for an unseen failure only if it weighs what the others do."""
    if cells.covariance is None and np.array_equal(cells.square, cells.total):
        return trusted(published)
    spread = _spread(statistic, cells)
    return trusted(
        published, for_few_failures(spread, *_unseen(statistic, cells)), _for_weights(spread, cells)
    )


def _for_weights(spread: Spread, cells: Cells) -> Ends:
    """Allow for the skew that weights add. A score interval has only that of cases of equal weight."""
    weights = np.where(cells.total > 0, cells.square / cells.total, np.nan)
    is_weighted = np.nanmax(weights, axis=-1) > (1 + NO_WIDTH) * np.nanmin(weights, axis=-1)
    down, up = for_skew(spread)
    return is_weighted * down, is_weighted * up


def paired_intervals(metric: CountMetric, cells: Cells, beta: float, odds: Floats | float) -> Trusted:
    """Return the difference between two models, with its interval.

    A share of the same cases gets Tango's interval. Any other metric gets the delta method (Kosinski 2013).
    """
    statistic = partial(metric_of_cells, metric, beta, odds)
    value, spread = statistic(cells.total), _spread(statistic, cells)
    unseen = for_few_failures(spread, *_unseen(statistic, cells), value)
    if not has_fixed_base(metric):
        one_more = _effects(statistic, cells, cells.total + cells.unit / cells.cluster_size)
        return normal_interval(value, spread, unseen, np.abs(one_more).max(axis=-1))
    assert isinstance(metric, Rate)
    (ours, others), (theirs, _) = (metric.compute(counts_of(each)) for each in split_pair(np.eye(8)))
    in_base = ours + others > 0
    base = cells.total @ in_base
    gained, lost = cells.total @ (ours > theirs) / base, cells.total @ (ours < theirs) / base
    size = _effective_size(
        gained + lost - value**2, spread.variance, base / (cells.unit * in_base).max(axis=-1)
    )
    return trusted(Intervals(value, *tango(gained, lost, size)), unseen, _for_weights(spread, cells))


def has_fixed_base(metric: CountMetric) -> bool:
    """Tell whether the metric is a share of cases that the labels alone pick out, as recall is."""
    if not isinstance(metric, Rate):
        return False
    cleared, flagged = np.add(*metric.compute(counts_of(np.eye(4)))).reshape(2, 2).T
    return bool((cleared == flagged).all())


def share_intervals(cells: Cells, hits: Floats, others: Floats) -> Intervals:
    """Return Wilson's interval for hits / (hits + others), where each side has a coefficient on every cell.

    Each side is first scaled to count a case once, so that F1 gets Wilson's interval on TP / (TP + FP + FN).
    """
    per_hit, per_other = hits.max(axis=-1), others.max(axis=-1)
    hits, others = hits / per_hit[..., None], others / per_other[..., None]

    def share_of(total: Floats) -> Floats:
        return np.asarray((total * hits).sum(axis=-1) / (total * (hits + others)).sum(axis=-1))

    share, base = share_of(cells.total), (cells.total * (hits + others)).sum(axis=-1)
    unseen = np.where(share == 0, *((cells.unit * side).max(axis=-1) for side in (hits, others)))
    size = _effective_size(share * (1 - share), _spread(share_of, cells).variance, base / unseen)
    ends = (share, *wilson(share, size))
    return Intervals(*(per_hit * end / (per_hit * end + per_other * (1 - end)) for end in ends))


def square_and_add(statistic: Statistic, cells: Cells) -> Intervals:
    """Move each cell in turn to the ends of its score interval, and add the effects in quadrature.

    This is Newcombe's (1998) method, as Zou and Donner (2008) extend it.
    """
    independent = (_gradient(statistic, cells) ** 2 * cells.square).sum(axis=-1)
    design_effect = np.fmax(_spread(statistic, cells).variance / independent, 1.0)[..., None]
    unit = np.where(cells.total > 0, cells.square / cells.total * design_effect, cells.unit)
    effects = np.stack([_effects(statistic, cells, end * unit) for end in poisson_score(cells.total / unit)])
    down, up = np.minimum(effects.min(axis=0), 0), np.maximum(effects.max(axis=0), 0)
    value = statistic(cells.total)
    return Intervals(value, value - np.linalg.norm(down, axis=-1), value + np.linalg.norm(up, axis=-1))


def is_unmoved(statistic: Statistic, cells: Cells) -> Flags:
    """Tell whether more cases like those seen would leave the statistic as it is."""
    unmoved: Flags = np.abs(_effects(statistic, cells, 2 * cells.total)).max(axis=-1) < 1e-14
    return unmoved


def _unseen(statistic: Statistic, cells: Cells) -> Ends:
    """Return how far the statistic could fall and rise, had any one cell a few more cases."""
    effects = _effects(statistic, cells, cells.total + UNSEEN * cells.unit)
    return -effects.min(axis=-1), effects.max(axis=-1)


def _effective_size(per_case: Floats, variance: Floats, otherwise: Floats) -> Floats:
    """Return the number of plain cases that would give this variance (Korn and Graubard 1998).

    Where there is no variance to go by, return `otherwise`.
    """
    return np.where((per_case > 0) & (variance > 0), per_case / variance, otherwise)


def _spread(statistic: Statistic, cells: Cells) -> Spread:
    """Return the statistic's spread by the delta method. Clusters never lower its variance."""
    gradient = _gradient(statistic, cells)
    heaviest = (cells.unit / cells.cluster_size).max(axis=-1)
    independent = Spread.of_parts(gradient, cells.total, cells.square, heaviest)
    if cells.covariance is None:
        return independent
    freedom = np.where(gradient != 0, cells.freedom, np.inf).min(axis=-1)
    gradient = gradient * small_sample_factor(cells.freedom)
    clustered = np.einsum("...i,...ij,...j->...", gradient, cells.covariance, gradient)
    variance = np.maximum(clustered, independent.variance) * (quantile(freedom) / Z) ** 2
    return independent.in_clusters(variance, cells.cluster_size.max(axis=-1))


def _gradient(statistic: Statistic, cells: Cells) -> Floats:
    """Return the statistic's slope in each cell by a complex step, which loses no digits to a subtraction."""
    moved = [statistic(cells.total * (1 + 1j * _NUDGE * cell)).imag for cell in np.eye(cells.total.shape[-1])]
    return np.nan_to_num(np.stack(moved, axis=-1) / (_NUDGE * cells.total), posinf=0, neginf=0)


def _effects(statistic: Statistic, cells: Cells, moved: Floats) -> Floats:
    """Return the change in the statistic when each cell alone takes its moved total."""
    alone = np.eye(cells.total.shape[-1], dtype=np.bool_)
    changed = [statistic(np.where(cell, moved, cells.total)) for cell in alone]
    return np.nan_to_num(np.stack(changed, axis=-1) - statistic(cells.total)[..., None])
