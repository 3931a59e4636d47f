"""Intervals for any function of a table's cells."""

from collections.abc import Callable

import numpy as np

from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.cells import Cells, counts_of
from reportgen.stats.clustering import Clustering, design_effect
from reportgen.stats.intervals import Intervals, Z, poisson_score, wilson
from reportgen.stats.metric import OfCounts, Rate

Statistic = Callable[[Floats], Floats]


def metric_intervals(metric: Rate | OfCounts, cells: Cells, beta: float, odds: Floats | float) -> Intervals:
    """A metric of one model's four cells."""
    if isinstance(metric, Rate):
        return share_intervals(cells, *metric.compute(counts_of(np.eye(4), beta)))
    value, low, high = square_and_add(lambda total: metric.value(counts_of(total, beta, odds)), cells)
    return Intervals(value, np.maximum(low, metric.range[0]), np.minimum(high, metric.range[1]))


def share_intervals(cells: Cells, hits: Floats, others: Floats, z: float = Z) -> Intervals:
    """Wilson's interval for hits / (hits + others), each given by its coefficient on every cell.

    The interval is taken on the numbers of cases behind the two sides and mapped back through their
    weights. So equal weights give plain Wilson, and F1 gives Wilson on TP / (TP + FP + FN).
    """

    def share(total: Floats) -> Floats:
        hit_total: Floats = (total * hits).sum(axis=-1)
        other_total: Floats = (total * others).sum(axis=-1)
        return hit_total / (hit_total + other_total)

    unit = cells.class_unit

    def unit_and_cases(side: Floats) -> tuple[Floats, Floats]:
        # Each cell counts one unseen case, so that a heavy cell that happens to be empty is not overlooked.
        side_unit = (side**2 * (cells.square + unit**2)).sum(axis=-1) / (side * (cells.total + unit)).sum(
            axis=-1
        )
        return side_unit, (side * cells.total).sum(axis=-1) / side_unit

    (hit_unit, hit_cases), (other_unit, other_cases) = unit_and_cases(hits), unit_and_cases(others)
    cases = hit_cases + other_cases
    size = cases / _design_effect(share, cells)
    slack = _slack(np.minimum(hit_cases, other_cases)[..., None], cells)[..., 0]
    bounds = wilson((hit_cases - slack) / cases, size, z)[0], wilson((hit_cases + slack) / cases, size, z)[1]
    low, high = (hit_unit * bound / (hit_unit * bound + other_unit * (1 - bound)) for bound in bounds)
    return Intervals(share(cells.total), low, high)


def square_and_add(statistic: Statistic, cells: Cells) -> Intervals:
    """Move each cell in turn to the ends of its score interval, and add the effects in quadrature.

    This is Newcombe's (1998) square-and-add method. For a paired rate on which two models never
    disagree it gives what Tango's interval gives.
    """
    unit = cells.class_unit
    unit = (cells.square + unit**2) / (cells.total + unit) * _design_effect(statistic, cells)[..., None]
    cases = cells.total / unit
    slack = _slack(cases, cells)
    bounds = poisson_score(cases - slack)[0], poisson_score(cases + slack)[1]
    effects = np.stack([_effects(statistic, cells, bound * unit) for bound in bounds])
    down, up = np.minimum(effects.min(axis=0), 0), np.maximum(effects.max(axis=0), 0)
    value = statistic(cells.total)
    return Intervals(value, value - np.linalg.norm(down, axis=-1), value + np.linalg.norm(up, axis=-1))


def is_unmoved(statistic: Statistic, cells: Cells) -> Flags:
    """Whether more cases like those seen would leave the statistic as it is."""
    unmoved: Flags = np.abs(_effects(statistic, cells, 2 * cells.total)).max(axis=-1) < 1e-14
    return unmoved


def _slack(cases: Floats, cells: Cells) -> Floats:
    """A continuity correction for fewer than ten cases, when one class's cases outweigh the other's."""
    unit = cells.class_unit
    imbalance = 1 - unit.min(axis=-1, keepdims=True) / unit.max(axis=-1, keepdims=True)
    return np.asarray(0.5 * imbalance * np.clip(2 - cases / 5, 0, 1))


def _effects(statistic: Statistic, cells: Cells, moved: Floats) -> Floats:
    """The change in the statistic when each cell alone takes its moved total."""
    alone = np.eye(cells.total.shape[-1], dtype=np.bool_)
    changed = [statistic(np.where(cell, moved, cells.total)) for cell in alone]
    return np.nan_to_num(np.stack(changed, axis=-1) - statistic(cells.total)[..., None])


def _design_effect(statistic: Statistic, cells: Cells) -> Floats:
    if cells.covariance is None or cells.clustering is None:
        return np.ones(cells.total.shape[:-1])
    nudge = 1e-6 * (cells.total + cells.class_unit)
    gradient = _effects(statistic, cells, cells.total + nudge) / nudge
    steps = np.abs(gradient) * cells.class_unit
    # The class in which one case matters most decides how few the clusters are.
    decisive = steps.argmax(axis=-1)[..., None]
    size, number = (
        np.take_along_axis(np.broadcast_to(figure, steps.shape), decisive, axis=-1)[..., 0]
        for figure in cells.clustering
    )
    return design_effect(
        clustered=np.einsum("...i,...ij,...j->...", gradient, cells.covariance, gradient),
        independent=(gradient**2 * cells.square).sum(axis=-1),
        step=steps.max(axis=-1),
        clustering=Clustering(size, number),
    )
