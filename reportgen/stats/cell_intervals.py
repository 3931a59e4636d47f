"""Intervals for any function of a table's cells."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.cells import Cells, cell_of, counts_of, cross, split_pair
from reportgen.stats.exposure import NO_WIDTH, UNSEEN, Exposure
from reportgen.stats.intervals import Intervals, Z, poisson_score, quantile, tango, wilson
from reportgen.stats.metric import OfCounts, Rate
from reportgen.stats.population import Population, small_sample_factor

Statistic = Callable[[Floats], Floats]
_NUDGE = 1e-9


def metric_of_cells(metric: Rate | OfCounts, beta: float, odds: Floats | float, total: Floats) -> Floats:
    """Of one model's four cells; of the eight of two models, the first's minus the second's."""
    if total.shape[-1] == 4:
        return metric.value(counts_of(total, beta, odds))
    ours, theirs = (metric.value(counts_of(each, beta, odds)) for each in split_pair(total))
    return ours - theirs


def metric_intervals(metric: Rate | OfCounts, cells: Cells, beta: float, odds: Floats | float) -> Intervals:
    """A metric of one model's four cells."""
    if not metric.has_interval:
        return Intervals(*[metric_of_cells(metric, beta, odds, cells.total)] * 3)
    if isinstance(metric, Rate):
        return share_intervals(cells, *metric.compute(counts_of(np.eye(4), beta)))
    value, low, high = square_and_add(partial(metric_of_cells, metric, beta, odds), cells)
    return Intervals(value, np.maximum(low, metric.range[0]), np.minimum(high, metric.range[1]))


def paired_intervals(metric: Rate | OfCounts, cells: Cells, beta: float, odds: Floats | float) -> Intervals:
    """Tango's interval for a share of the same cases; else the delta method, as Kosinski (2013) has it."""
    statistic = partial(metric_of_cells, metric, beta, odds)
    value, variance, span = statistic(cells.total), _variance(statistic, cells), np.ptp(metric.range)
    if not has_fixed_base(metric):
        half, unseen = Z * np.sqrt(variance), _unseen_effects(statistic, cells)
        down, up = np.where(half > NO_WIDTH, [-half, half], [unseen.min(axis=-1), unseen.max(axis=-1)])
        return Intervals(value, np.maximum(value + down, -span), np.minimum(value + up, span))
    assert isinstance(metric, Rate)
    (ours, others), (theirs, _) = (metric.compute(counts_of(each)) for each in split_pair(np.eye(8)))
    in_base = ours + others > 0
    base = cells.total @ in_base
    gained, lost = cells.total @ (ours > theirs) / base, cells.total @ (ours < theirs) / base
    size = _effective_size(gained + lost - value**2, variance, base / (cells.unit * in_base).max(axis=-1))
    return Intervals(value, *tango(gained, lost, size))


def has_fixed_base(metric: Rate | OfCounts) -> bool:
    """Whether it is a share of cases that the labels alone pick out, as recall is and precision is not."""
    if not isinstance(metric, Rate):
        return False
    cleared, flagged = np.add(*metric.compute(counts_of(np.eye(4)))).reshape(2, 2).T
    return bool((cleared == flagged).all())


def share_intervals(cells: Cells, hits: Floats, others: Floats, z: float = Z) -> Intervals:
    """Wilson's interval for hits / (hits + others), each given by its coefficient on every cell.

    Each side is first scaled to count a case once, so that F1 gives Wilson on TP / (TP + FP + FN).
    """
    per_hit, per_other = hits.max(axis=-1), others.max(axis=-1)
    hits, others = hits / per_hit[..., None], others / per_other[..., None]

    def share_of(total: Floats) -> Floats:
        return np.asarray((total * hits).sum(axis=-1) / (total * (hits + others)).sum(axis=-1))

    share, base = share_of(cells.total), (cells.total * (hits + others)).sum(axis=-1)
    unseen = np.where(share == 0, *((cells.unit * side).max(axis=-1) for side in (hits, others)))
    size = _effective_size(share * (1 - share), _variance(share_of, cells), base / unseen)
    ends = (share, *wilson(share, size, z))
    return Intervals(*(per_hit * end / (per_hit * end + per_other * (1 - end)) for end in ends))


def square_and_add(statistic: Statistic, cells: Cells) -> Intervals:
    """Move each cell in turn to the ends of its score interval, and add the effects in quadrature.

    This is Newcombe's (1998) method, as Zou and Donner (2008) extend it.
    """
    independent = (_gradient(statistic, cells) ** 2 * cells.square).sum(axis=-1)
    design_effect = np.fmax(_variance(statistic, cells) / independent, 1.0)[..., None]
    unit = np.where(cells.total > 0, cells.square / cells.total * design_effect, cells.unit)
    effects = np.stack([_effects(statistic, cells, end * unit) for end in poisson_score(cells.total / unit)])
    down, up = np.minimum(effects.min(axis=0), 0), np.maximum(effects.max(axis=0), 0)
    value = statistic(cells.total)
    return Intervals(value, value - np.linalg.norm(down, axis=-1), value + np.linalg.norm(up, axis=-1))


def is_unmoved(statistic: Statistic, cells: Cells) -> Flags:
    """Whether more cases like those seen would leave the statistic as it is."""
    unmoved: Flags = np.abs(_effects(statistic, cells, 2 * cells.total)).max(axis=-1) < 1e-14
    return unmoved


def exposure_of_cells(
    metric: Rate | OfCounts, flags: Sequence[Flags], population: Population, beta: float, odds: Floats
) -> Exposure:
    """Of one model's decisions, or of the first's less the second's."""
    statistic, cells = partial(metric_of_cells, metric, beta, odds), cross(population, flags)
    value, moves = float(statistic(cells.total)), _unseen_effects(statistic, cells)
    exposure = Exposure(value, value + moves.min(), value + moves.max())
    if population.is_plain and (len(flags) == 1 or has_fixed_base(metric)):
        return exposure
    influence = _gradient(statistic, cells).take(cell_of(population.label, flags))
    return exposure._replace(spread=population.spread(influence))


def _unseen_effects(statistic: Statistic, cells: Cells) -> Floats:
    return _effects(statistic, cells, cells.total + UNSEEN * cells.unit)


def _effective_size(per_case: Floats, variance: Floats, otherwise: Floats) -> Floats:
    """Korn and Graubard's (1998): the plain cases that would give this variance, if there is any."""
    return np.where((per_case > 0) & (variance > 0), per_case / variance, otherwise)


def _variance(statistic: Statistic, cells: Cells) -> Floats:
    """By the delta method, as `Spread.variance` is. Clusters never lower it."""
    gradient = _gradient(statistic, cells)
    independent: Floats = (gradient**2 * cells.square).sum(axis=-1)
    if cells.covariance is None:
        return independent
    freedom = np.where(gradient != 0, cells.freedom, np.inf).min(axis=-1)
    gradient = gradient * small_sample_factor(cells.freedom)
    clustered = np.einsum("...i,...ij,...j->...", gradient, cells.covariance, gradient)
    return np.asarray(np.maximum(clustered, independent) * (quantile(freedom) / Z) ** 2)


def _gradient(statistic: Statistic, cells: Cells) -> Floats:
    """By a complex step, which loses no digits to a subtraction."""
    moved = [statistic(cells.total * (1 + 1j * _NUDGE * cell)).imag for cell in np.eye(cells.total.shape[-1])]
    return np.nan_to_num(np.stack(moved, axis=-1) / (_NUDGE * cells.total), posinf=0, neginf=0)


def _effects(statistic: Statistic, cells: Cells, moved: Floats) -> Floats:
    """The change in the statistic when each cell alone takes its moved total."""
    alone = np.eye(cells.total.shape[-1], dtype=np.bool_)
    changed = [statistic(np.where(cell, moved, cells.total)) for cell in alone]
    return np.nan_to_num(np.stack(changed, axis=-1) - statistic(cells.total)[..., None])
