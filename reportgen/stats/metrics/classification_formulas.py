"""The formulas that are too long to stand inside their definitions in `classification_metrics.py`."""

from collections.abc import Sequence

import numpy as np

from reportgen.stats.arrays import Floats
from reportgen.stats.metrics.metric_kinds import ClassSums, Counts, Influence, Tally


def average_precision(tally: Tally) -> Influence:
    """Return the step sum. The trapezoid rule would be optimistic (Davis and Goadrich 2006)."""
    # The arrays are reused in place, as there can be as many bins as rows.
    precision, flagged = tally.positive.cumsum(), tally.negative.cumsum()
    positives = precision[-1]
    flagged += precision
    precision /= np.maximum(flagged, np.finfo(np.float64).tiny, out=flagged)
    value = float((tally.positive * precision).sum() / positives)
    pull = np.divide(tally.positive / positives, flagged, out=flagged)
    # A row changes the precision at its own bin and at every lower one.
    negative = _sum_from_each_on(-precision * pull)
    positive = (precision - value) / positives
    positive += _sum_from_each_on(pull)
    positive += negative
    return Influence(value, positive, negative)


def average_precision_bias(tally: Tally, square: Tally) -> float:
    """Return the bias to the first order. Each positive counts itself, and each precision is a ratio."""
    held = tally.positive > 0
    caught, alarms, of_caught, of_alarms = (side.cumsum()[held] for side in (*tally, *square))
    flagged, own = caught + alarms, square.positive[held] / tally.positive[held]
    biases = (own * alarms + (caught * of_alarms - alarms * of_caught) / flagged) / flagged**2
    return float(np.average(biases, weights=tally.positive[held]))


def _sum_from_each_on(bins: Floats) -> Floats:
    bins[::-1].cumsum(out=bins[::-1])
    return bins


def roc_auc(tally: Tally) -> Influence:
    """Return the Mann-Whitney statistic, with ties counting half. The influences are DeLong's placements."""
    positive_total, negative_total = tally.positive.sum(), tally.negative.sum()
    negatives_below = 1 - (tally.negative.cumsum() - tally.negative / 2) / negative_total
    positives_above = (tally.positive.cumsum() - tally.positive / 2) / positive_total
    value = float((tally.positive * negatives_below).sum() / positive_total)
    return Influence(
        value, (negatives_below - value) / positive_total, (positives_above - value) / negative_total
    )


def ks(tally: Tally) -> Influence:
    """Return the one-sided statistic, so that a score that points the wrong way earns nothing."""
    caught, alarms = (side.cumsum() / side.sum() for side in tally)
    best = int((caught - alarms).argmax())
    is_flagged = np.arange(len(caught)) <= best
    positive = (is_flagged - caught[best]) / tally.positive.sum()
    negative = (alarms[best] - is_flagged) / tally.negative.sum()
    return Influence(float(caught[best] - alarms[best]), positive, negative)


def average_precision_grid_error(tally: Tally) -> float:
    """Bound the error from the order within bins: positives could all come first, or one by one last."""
    caught, flagged = np.cumsum(tally.positive), np.cumsum(tally.positive + tally.negative)
    counted = caught / flagged
    at_best = caught / (flagged - tally.negative)
    at_worst = np.nan_to_num((caught - tally.positive) / (flagged - tally.positive), nan=1.0)
    gaps = (at_best - counted, counted - at_worst)
    return float(max(np.nansum(tally.positive * gap) for gap in gaps) / caught[-1])


def roc_auc_grid_error(tally: Tally) -> float:
    """Bound the error from pairs that share a bin. Each counts half, and could count anything from 0 to 1."""
    return float(np.sum(tally.positive * tally.negative) / tally.positive.sum() / tally.negative.sum() / 2)


def ks_grid_error(tally: Tally) -> float:
    """Bound the error from a gap that peaks inside a bin, as it does if its positives all come first."""
    return float(np.minimum(*(side / side.sum() for side in tally)).max())


def mcc(c: Counts) -> Floats:
    margins = (c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn)
    return (c.tp * c.tn - c.fp * c.fn) / np.sqrt(margins)


def kappa(c: Counts) -> Floats:
    chance = (c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn)
    return 2 * (c.tp * c.tn - c.fp * c.fn) / chance


def _agreement(c: Counts) -> Sequence[Floats]:
    actual, given = c.tp + c.fn, c.tp + c.fp
    return c.tp, actual, given, actual * given, actual * actual, given * given


def _multiclass_mcc(right: Floats, actual: Floats, given: Floats, both: Floats, *squares: Floats) -> Floats:
    """Return Gorodkin's (2004) form of the Matthews correlation for many classes."""
    spread = (actual * actual - squares[0]) * (given * given - squares[1])
    return np.where(spread.real > 0, (right * given - both) / np.sqrt(spread), np.nan)


def _multiclass_kappa(right: Floats, actual: Floats, given: Floats, both: Floats, *_: Floats) -> Floats:
    return (right * given - both) / (actual * given - both)


MULTICLASS_MCC = ClassSums(_agreement, _multiclass_mcc, counts_other_answers=True)
MULTICLASS_KAPPA = ClassSums(_agreement, _multiclass_kappa, counts_other_answers=True)
